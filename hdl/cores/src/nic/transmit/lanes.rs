//! The store-and-forward buffer.

use super::{Placement, Word};
use crate::common::{LutRam, Ram, new_block};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The pointers of one lane of 128 beats.
#[derive(Module, Default)]
struct Lane {
    clock: Signal<In, Clock>,
    reset: Signal<In, bool>,
    /// The placement is for this lane.
    placed: Signal<In, bool>,
    placement: Signal<In, Placement>,
    ends_frame: Signal<In, bool>,
    advance: Signal<In, bool>,
    claim: Signal<In, bool>,
    /// A beat lies one past its place, which is where `read_at` will be.
    write_at: Signal<Out, Bits<10>>,
    /// While it is `sending`, one past the beat that is sent.
    read_at: Signal<Out, Bits<10>>,
    sending: Signal<Out, bool>,
    continues: Signal<Out, bool>,
    waiting: Signal<Out, bool>,
    full: Signal<Out, bool>,
    room: Signal<Out, bool>,
    /// Which beats end a frame.
    ends: LutRam<bool, 7>,
    written: DFF<Bits<7>>,
    committed: DFF<Bits<7>>,
    fetched: DFF<Bits<7>>,
    /// Whole frames that the merge has not claimed.
    frames: DFF<Bits<7>>,
    has_frame: DFF<bool>,
    has_beat: DFF<bool>,
    has_more: DFF<bool>,
    is_full: DFF<bool>,
    has_room: DFF<bool>,
    commit: Signal<Local, bool>,
    fetch: Signal<Local, bool>,
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, written, committed, fetched, frames, has_frame, has_beat, has_more, is_full, has_room);
        clock!(self, clock, ends);
        self.write_at.next = bit_cast::<10, 7>(self.written.q.val() + 1);
        self.read_at.next = bit_cast::<10, 7>(self.fetched.q.val());
        self.sending.next = self.has_beat.q.val();
        self.continues.next = self.has_more.q.val();
        self.waiting.next = self.has_frame.q.val();
        self.full.next = self.is_full.q.val();
        self.room.next = self.has_room.q.val();

        self.ends.write.next = self.placed.val() && self.placement.val().store;
        self.ends.write_address.next = self.written.q.val();
        self.ends.write_data.next = self.ends_frame.val();
        self.commit.next = self.placed.val() && self.placement.val().commit;
        if self.placed.val() && self.placement.val().discard {
            self.written.d.next = self.committed.q.val();
        } else if self.placed.val() && self.placement.val().store {
            self.written.d.next = self.written.q.val() + 1;
        }
        if self.commit.val() {
            self.committed.d.next = self.written.q.val() + 1;
        }

        self.ends.read_address.next = self.fetched.q.val();
        self.fetch.next = self.claim.val() || (self.advance.val() && self.has_more.q.val());
        if self.advance.val() {
            self.has_beat.d.next = self.fetch.val();
        }
        if self.fetch.val() {
            self.fetched.d.next = self.fetched.q.val() + 1;
            self.has_more.d.next = !self.ends.read_data.val();
        }
        self.has_frame.d.next =
            self.commit.val() || (self.frames.q.val() >> 1).any() || (self.has_frame.q.val() && !self.claim.val());
        if self.commit.val() && !self.claim.val() {
            self.frames.d.next = self.frames.q.val() + 1;
        } else if self.claim.val() && !self.commit.val() {
            self.frames.d.next = self.frames.q.val() - 1;
        }
        // Up to four beats land after `full` is due, and two that are fetched may be unread.
        // `room` leaves 66 for the longest frame, and 6 for the intake.
        self.is_full.d.next = self.written.q.val() - self.fetched.q.val() >= 120;
        self.has_room.d.next = self.written.q.val() - self.fetched.q.val() < 48;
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
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub word: Signal<In, Word>,
        pub placement: Signal<In, Placement>,
        pub full: Signal<Out, Bits<8>>,
        /// The lanes that can take the longest frame without a stall.
        pub room: Signal<Out, Bits<8>>,
        pub waiting: Signal<Out, Bits<8>>,
        /// The merge will send the next frame of `claim_lane`.
        pub claim: Signal<In, bool>,
        pub claim_lane: Signal<In, Bits<3>>,
        pub advance: Signal<In, bool>,
        /// The next cycle is taken by the frame that was claimed last.
        pub continues: Signal<Out, bool>,
        pub fetched: Signal<Out, Word>,
        lane: [Lane; 8],
        beats: Ram<Word, 10> = Ram::without_collisions(1024),
        /// The RAM is as wide as a die, so each of its inputs comes from a register.
        storing: DFF<bool>,
        stored: DFF<Word>,
        write_address: DFF<Bits<10>>,
        read_address: DFF<Bits<10>>,
        write_at: Signal<Local, Bits<10>>,
        read_at: Signal<Local, Bits<10>>,
    }
}

impl Logic for Lanes {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, storing, stored, write_address, read_address);
        clock!(self, clock, beats);
        self.full.next = 0.into();
        self.room.next = 0.into();
        self.waiting.next = 0.into();
        self.continues.next = false;
        self.write_at.next = 0.into();
        self.read_at.next = 0.into();
        for i in 0..8 {
            self.lane[i].clock.next = self.clock.val();
            self.lane[i].reset.next = self.reset.val();
            self.lane[i].placed.next = self.placement.val().lane == i.to_bits::<3>();
            self.lane[i].placement.next = self.placement.val();
            self.lane[i].claim.next = self.claim.val() && self.claim_lane.val() == i.to_bits::<3>();
            self.lane[i].ends_frame.next = self.word.val().last;
            self.lane[i].advance.next = self.advance.val();
            self.continues.next = self.continues.val() || self.lane[i].continues.val();
            self.full.next = self.full.val().replace_bit(i, self.lane[i].full.val());
            self.room.next = self.room.val().replace_bit(i, self.lane[i].room.val());
            self.waiting.next = self.waiting.val().replace_bit(i, self.lane[i].waiting.val());
            if self.placement.val().lane == i.to_bits::<3>() {
                self.write_at.next = self.lane[i].write_at.val();
            }
            if self.lane[i].sending.val() {
                self.read_at.next = self.read_at.val() | self.lane[i].read_at.val() | (128 * i).to_bits::<10>();
            }
        }

        self.storing.d.next = self.placement.val().store;
        self.stored.d.next = self.word.val();
        self.write_address.d.next = (bit_cast::<10, 3>(self.placement.val().lane) << 7) | self.write_at.val();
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
