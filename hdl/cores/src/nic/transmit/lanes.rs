//! The store-and-forward buffer.

use super::{Placement, Word};
use crate::common::{LutRam, Ram, new_block};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The pointers of one lane of 128 beats.
#[derive(LogicBlock, Default)]
struct Lane {
    clock: Signal<In, Clock>,
    reset: Signal<In, bool>,
    /// The placement is for this lane.
    placed: Signal<In, bool>,
    placement: Signal<In, Placement>,
    claim: Signal<In, bool>,
    fetch: Signal<In, bool>,
    write_at: Signal<Out, Bits<10>>,
    read_at: Signal<Out, Bits<10>>,
    waiting: Signal<Out, bool>,
    full: Signal<Out, bool>,
    room: Signal<Out, bool>,
    written: DFF<Bits<7>>,
    committed: DFF<Bits<7>>,
    fetched: DFF<Bits<7>>,
    /// Whole frames that the merge has not claimed.
    frames: DFF<Bits<7>>,
    is_full: DFF<bool>,
    has_room: DFF<bool>,
    commit: Signal<Local, bool>,
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, written, committed, fetched, frames, is_full, has_room);
        self.write_at.next = bit_cast::<10, 7>(self.written.q.val());
        self.read_at.next = bit_cast::<10, 7>(self.fetched.q.val());
        self.waiting.next = self.frames.q.val().any();
        self.full.next = self.is_full.q.val();
        self.room.next = self.has_room.q.val();

        self.commit.next = self.placed.val() && self.placement.val().commit;
        if self.placed.val() && self.placement.val().discard {
            self.written.d.next = self.committed.q.val();
        } else if self.placed.val() && self.placement.val().store {
            self.written.d.next = self.written.q.val() + 1;
        }
        if self.commit.val() {
            self.committed.d.next = self.written.q.val() + 1;
        }
        if self.fetch.val() {
            self.fetched.d.next = self.fetched.q.val() + 1;
        }
        if self.commit.val() && !self.claim.val() {
            self.frames.d.next = self.frames.q.val() + 1;
        } else if self.claim.val() && !self.commit.val() {
            self.frames.d.next = self.frames.q.val() - 1;
        }
        // Up to three beats land after `full` is due. `room` leaves 66 for the longest frame, and 6 for the intake.
        self.is_full.d.next = self.written.q.val() - self.fetched.q.val() >= 120;
        self.has_room.d.next = self.written.q.val() - self.fetched.q.val() < 48;
        if self.reset.val() {
            self.written.d.next = 0.into();
            self.committed.d.next = 0.into();
            self.fetched.d.next = 0.into();
            self.frames.d.next = 0.into();
            self.is_full.d.next = false;
            self.has_room.d.next = false;
        }
    }
}

new_block! {
    /// A queue of frames for each priority, all in one RAM, so that a paused priority holds up no other.
    ///
    /// A frame is `waiting` from the cycle after its last beat is placed. A `fetch` gives the next beat of `fetch_lane` on
    /// `fetched` one cycle later, and `fetch_is_last` tells at once whether that beat ends its frame.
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
        pub fetch: Signal<In, bool>,
        pub fetch_lane: Signal<In, Bits<3>>,
        pub fetch_is_last: Signal<Out, bool>,
        pub fetched: Signal<Out, Word>,
        lane: [Lane; 8],
        beats: Ram<Word, 10> = Ram::new(1024),
        /// Which beats end a frame, 16 to a word: a copy to change them, and one to look them up.
        ends: [LutRam<Bits<16>, 6>; 2],
        write_address: Signal<Local, Bits<10>>,
        read_address: Signal<Local, Bits<10>>,
        store: Signal<Local, bool>,
        end_word: Signal<Local, Bits<6>>,
        end_bits: Signal<Local, Bits<16>>,
    }
}

impl Logic for Lanes {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, beats);
        self.full.next = 0.into();
        self.room.next = 0.into();
        self.waiting.next = 0.into();
        self.write_address.next = 0.into();
        self.read_address.next = 0.into();
        for i in 0..8 {
            self.lane[i].clock.next = self.clock.val();
            self.lane[i].reset.next = self.reset.val();
            self.lane[i].placed.next = self.placement.val().lane == i.to_bits::<3>();
            self.lane[i].placement.next = self.placement.val();
            self.lane[i].claim.next = self.claim.val() && self.claim_lane.val() == i.to_bits::<3>();
            self.lane[i].fetch.next = self.fetch.val() && self.fetch_lane.val() == i.to_bits::<3>();
            self.full.next = self.full.val().replace_bit(i, self.lane[i].full.val());
            self.room.next = self.room.val().replace_bit(i, self.lane[i].room.val());
            self.waiting.next = self.waiting.val().replace_bit(i, self.lane[i].waiting.val());
            if self.placement.val().lane == i.to_bits::<3>() {
                self.write_address.next = self.lane[i].write_at.val() | (128 * i).to_bits::<10>();
            }
            if self.fetch_lane.val() == i.to_bits::<3>() {
                self.read_address.next = self.lane[i].read_at.val() | (128 * i).to_bits::<10>();
            }
        }
        self.beats.write.next = self.placement.val().store;
        self.beats.write_address.next = self.write_address.val();
        self.beats.write_data.next = self.word.val();
        self.beats.read.next = self.fetch.val();
        self.beats.read_address.next = self.read_address.val();
        self.fetched.next = self.beats.read_data.val();
        self.ends[0].read_address.next = bit_cast::<6, 10>(self.write_address.val());
        self.ends[1].read_address.next = bit_cast::<6, 10>(self.read_address.val());
        self.fetch_is_last.next =
            self.ends[1].read_data.val().get_bit(self.read_address.val().get_bits::<4>(6).index());
        self.end_word.next = bit_cast::<6, 10>(self.write_address.val());
        self.end_bits.next = self.ends[0]
            .read_data
            .val()
            .replace_bit(self.write_address.val().get_bits::<4>(6).index(), self.word.val().last);
        self.store.next = self.placement.val().store;
        for i in 0..2 {
            self.ends[i].clock.next = self.clock.val();
            self.ends[i].write.next = self.store.val();
            self.ends[i].write_address.next = self.end_word.val();
            self.ends[i].write_data.next = self.end_bits.val();
        }
    }
}
