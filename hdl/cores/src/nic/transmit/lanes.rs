//! The store-and-forward buffer.

use super::{Placement, Word};
use crate::common::prelude::*;
use crate::common::{LutRam, Ram, new_block};
use weir_model::nic::MAX_FRAME;

/// A lane holds 8 KiB.
const LANE_BEATS: usize = 8192 / BEAT_BYTES;
/// Up to four beats land after `full` is due, and two that are fetched may be unread.
const FULL_AT: u64 = LANE_BEATS as u64 - 8;
/// That leaves room for the longest frame, and 6 beats for the intake.
const ROOM_BELOW: u64 = FULL_AT - (MAX_FRAME / BEAT_BYTES) as u64 - 6;

quantities! {
    /// A beat's place in its lane.
    Place: PLACE_BITS = clog2(LANE_BEATS);
    /// That below the lane's number.
    BeatAddress: BEAT_ADDRESS_BITS = PRIORITY_BITS + PLACE_BITS;
}

/// The pointers of one lane.
#[derive(Module, Default)]
struct Lane {
    /// The clock.
    clock: Signal<In, Clock>,
    /// Synchronous and active high.
    reset: Signal<In, bool>,
    /// The placement is for this lane.
    placed: Signal<In, bool>,
    /// What to do with the beat.
    placement: Signal<In, Placement>,
    /// The beat is its frame's last.
    ends_frame: Signal<In, bool>,
    /// The transmit pipeline moves in this cycle.
    advance: Signal<In, bool>,
    /// The merge will send this lane's next frame.
    claim: Signal<In, bool>,
    /// A beat lies one past its place, which is where `read_at` will be.
    write_at: Signal<Out, BeatAddress>,
    /// While it is `sending`, one past the beat that is sent.
    read_at: Signal<Out, BeatAddress>,
    /// One of its beats is being read.
    sending: Signal<Out, bool>,
    /// Another follows.
    continues: Signal<Out, bool>,
    /// It holds a whole frame that is not claimed.
    waiting: Signal<Out, bool>,
    /// It can take no more.
    full: Signal<Out, bool>,
    /// It can take the longest frame without a stall.
    room: Signal<Out, bool>,
    /// Which beats end a frame.
    ends: LutRam<bool, PLACE_BITS>,
    written: DFF<Place>,
    committed: DFF<Place>,
    fetched: DFF<Place>,
    /// Whole frames that the merge has not claimed.
    frames: DFF<Place>,
    has_frame: DFF<bool>,
    has_beat: DFF<bool>,
    has_more: DFF<bool>,
    is_full: DFF<bool>,
    has_room: DFF<bool>,
    commit: Signal<Local, bool>,
    fetch: Signal<Local, bool>,
}

#[kernel]
impl Logic for Lane {
    fn update(&mut self) {
        dff_setup!(self, clock, written, committed, fetched, frames, has_frame, has_beat, has_more, is_full, has_room);
        clock!(self, clock, ends);
        let written = self.written.q.val();
        let fetched = self.fetched.q.val();
        let placed = self.placed.val();
        let placement = self.placement.val();
        let claim = self.claim.val();

        self.write_at.next = bit_cast::<BEAT_ADDRESS_BITS, _>(written + 1);
        self.read_at.next = bit_cast::<BEAT_ADDRESS_BITS, _>(fetched);
        self.sending.next = self.has_beat.q.val();
        self.continues.next = self.has_more.q.val();
        self.waiting.next = self.has_frame.q.val();
        self.full.next = self.is_full.q.val();
        self.room.next = self.has_room.q.val();

        self.ends.write.next = placed && placement.store;
        self.ends.write_address.next = written;
        self.ends.write_data.next = self.ends_frame.val();
        self.commit.next = placed && placement.commit;
        if placed && placement.discard {
            self.written.d.next = self.committed.q.val();
        } else if placed && placement.store {
            self.written.d.next = written + 1;
        }
        if self.commit.val() {
            self.committed.d.next = written + 1;
        }

        self.ends.read_address.next = fetched;
        self.fetch.next = claim || (self.advance.val() && self.has_more.q.val());
        if self.advance.val() {
            self.has_beat.d.next = self.fetch.val();
        }
        if self.fetch.val() {
            self.fetched.d.next = fetched + 1;
            self.has_more.d.next = !self.ends.read_data.val();
        }
        self.has_frame.d.next =
            self.commit.val() || (self.frames.q.val() >> 1).any() || (self.has_frame.q.val() && !claim);
        if self.commit.val() && !claim {
            self.frames.d.next = self.frames.q.val() + 1;
        } else if claim && !self.commit.val() {
            self.frames.d.next = self.frames.q.val() - 1;
        }
        self.is_full.d.next = written - fetched >= FULL_AT;
        self.has_room.d.next = written - fetched < ROOM_BELOW;
        if self.reset.val() {
            self.written.d.next = 0.into();
            self.committed.d.next = 0.into();
            self.fetched.d.next = 0.into();
            self.frames.d.next = 0.into();
            self.has_frame.d.next = false;
            self.has_beat.d.next = false;
            self.has_more.d.next = false;
            self.is_full.d.next = false;
            self.has_room.d.next = false;
        }
    }
}

new_block! {
    /// A queue of frames for each priority, all in one RAM, so that a paused priority holds up no other.
    ///
    /// A frame is `waiting` from the cycle after its last beat is placed. Its first beat is `fetched` three cycles
    /// after its `claim`, and the others follow. Only cycles with `advance` count.
    pub(in crate::nic) struct Lanes() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A beat for a lane.
        pub word: Signal<In, Word>,
        /// What to do with the beat.
        pub placement: Signal<In, Placement>,
        /// The lanes that can take no more.
        pub full: Signal<Out, Priorities>,
        /// The lanes that can take the longest frame without a stall.
        pub room: Signal<Out, Priorities>,
        /// The lanes that hold a whole frame.
        pub waiting: Signal<Out, Priorities>,
        /// The merge will send the next frame of `claim_lane`.
        pub claim: Signal<In, bool>,
        /// The lane whose frame is claimed.
        pub claim_lane: Signal<In, Priority>,
        /// The transmit pipeline moves in this cycle.
        pub advance: Signal<In, bool>,
        /// The next cycle is taken by the frame that was claimed last.
        pub continues: Signal<Out, bool>,
        /// A beat of the frame that was claimed.
        pub fetched: Signal<Out, Word>,
        lane: [Lane; PRIORITIES_BITS],
        beats: Ram<Word, BEAT_ADDRESS_BITS> = Ram::without_collisions(PRIORITIES_BITS * LANE_BEATS),
        /// The RAM is as wide as a die, so each of its inputs comes from a register.
        storing: DFF<bool>,
        stored: DFF<Word>,
        write_address: DFF<BeatAddress>,
        read_address: DFF<BeatAddress>,
        write_at: Signal<Local, BeatAddress>,
        read_at: Signal<Local, BeatAddress>,
    }
}

#[kernel]
impl Logic for Lanes {
    fn update(&mut self) {
        dff_setup!(self, clock, storing, stored, write_address, read_address);
        clock!(self, clock, beats);
        let placement = self.placement.val();

        self.full.next = 0.into();
        self.room.next = 0.into();
        self.waiting.next = 0.into();
        self.continues.next = false;
        self.write_at.next = 0.into();
        self.read_at.next = 0.into();
        for i in 0..PRIORITIES_BITS {
            self.lane[i].clock.next = self.clock.val();
            self.lane[i].reset.next = self.reset.val();
            self.lane[i].placed.next = placement.lane == i.to_bits::<PRIORITY_BITS>();
            self.lane[i].placement.next = placement;
            self.lane[i].claim.next = self.claim.val() && self.claim_lane.val() == i.to_bits::<PRIORITY_BITS>();
            self.lane[i].ends_frame.next = self.word.val().last;
            self.lane[i].advance.next = self.advance.val();
            self.continues.next = self.continues.val() || self.lane[i].continues.val();
            self.full.next = self.full.val().replace_bit(i, self.lane[i].full.val());
            self.room.next = self.room.val().replace_bit(i, self.lane[i].room.val());
            self.waiting.next = self.waiting.val().replace_bit(i, self.lane[i].waiting.val());
            if placement.lane == i.to_bits::<PRIORITY_BITS>() {
                self.write_at.next = self.lane[i].write_at.val();
            }
            if self.lane[i].sending.val() {
                self.read_at.next =
                    self.read_at.val() | self.lane[i].read_at.val() | (LANE_BEATS * i).to_bits::<BEAT_ADDRESS_BITS>();
            }
        }

        self.storing.d.next = placement.store;
        self.stored.d.next = self.word.val();
        self.write_address.d.next = placed_at::<BEAT_ADDRESS_BITS>(placement.lane, PLACE_BITS) | self.write_at.val();
        if self.advance.val() {
            self.read_address.d.next = self.read_at.val();
        }
        self.beats.write.next = self.storing.q.val();
        self.beats.write_address.next = self.write_address.q.val();
        self.beats.write_data.next = self.stored.q.val();
        self.beats.read.next = self.advance.val();
        self.beats.read_address.next = self.read_address.q.val();
        self.fetched.next = self.beats.read_data.val();
    }
}
