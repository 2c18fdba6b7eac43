//! Beats from the buffer to the NIC's merge.

use super::DROPPED;
use crate::common::prelude::*;
use crate::common::{Delay, Fetch, Fifo, LUT_DEPTH, new_block, record};
use crate::nic::Word;

/// So many beats outlast the way from `ready` to a new one.
const AHEAD: usize = 10;

record! {
    struct Beat {
        last: bool,
        /// In a last beat, its bytes modulo 64. Otherwise 0.
        bytes: Bits<BEAT_SHIFT>,
        data: Data,
    }
}

new_block! {
    /// A short queue, so that the MAC's stalls need not reach the buffer's RAM. It is a lane to the merge: a frame is
    /// `waiting` from the cycle after its first `fetch`, and its first beat is `fetched` three cycles after its `claim`.
    /// Only cycles with `advance` count.
    pub(super) struct Outlet() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// More beats may be fetched.
        pub ready: Signal<Out, bool>,
        /// A beat that is being read.
        pub fetch: Signal<In, Fetch>,
        /// That beat, three cycles later.
        pub data: Signal<In, Data>,
        /// There is a frame that is not claimed.
        pub waiting: Signal<Out, bool>,
        /// The merge will send it.
        pub claim: Signal<In, bool>,
        /// The transmit pipeline moves in this cycle.
        pub advance: Signal<In, bool>,
        /// The next cycle is taken by the frame that was claimed last.
        pub continues: Signal<Out, bool>,
        /// A beat of that frame.
        pub fetched: Signal<Out, Word>,
        arriving: Delay<Fetch> = Delay::build(3),
        beats: Fifo<Beat> = Fifo::build(LUT_DEPTH, AHEAD),
        /// Which beats end a frame. It runs three cycles ahead of them.
        ends: Fifo<bool> = Fifo::build(LUT_DEPTH, AHEAD),
        frames: DFF<Bits<5>>,
        has_frame: DFF<bool>,
        has_more: DFF<bool>,
        /// A bit for each of the merge's stages that has one of these beats.
        under_way: DFF<Bits<3>>,
        is_kept: Signal<Local, bool>,
        begins: Signal<Local, bool>,
        takes: Signal<Local, bool>,
        keep: Signal<Local, Keep>,
    }
}

#[kernel]
impl Logic for Outlet {
    fn update(&mut self) {
        dff_setup!(self, clock, frames, has_frame, has_more, under_way);
        clock!(self, clock, arriving, beats, ends);
        let fetch = self.fetch.val();
        let arriving = self.arriving.late.val();
        let oldest = self.beats.head.val();
        let frames = self.frames.q.val();
        let claim = self.claim.val();
        let advance = self.advance.val();

        self.ready.next = self.beats.ready.val();
        self.waiting.next = self.has_frame.q.val();
        self.continues.next = self.has_more.q.val();
        self.keep.next = !bits::<BEAT_BYTES>(0);
        for i in 1..BEAT_BYTES {
            self.keep.next =
                self.keep.val().replace_bit(i, !oldest.bytes.any() || oldest.bytes > i.to_bits::<BEAT_SHIFT>());
        }
        self.fetched.next.data = oldest.data;
        self.fetched.next.keep = self.keep.val();
        self.fetched.next.last = oldest.last;

        self.is_kept.next = fetch.valid && !fetch.tag.get_bit(DROPPED);
        self.arriving.reset.next = self.reset.val();
        self.arriving.early.next = fetch;
        self.arriving.early.next.valid = self.is_kept.val();
        self.beats.reset.next = self.reset.val();
        self.beats.push.next = arriving.valid;
        self.beats.entry.next.last = arriving.last;
        self.beats.entry.next.bytes = 0.into();
        if arriving.last {
            self.beats.entry.next.bytes = arriving.bytes;
        }
        self.beats.entry.next.data = self.data.val();
        self.beats.pop.next = advance && self.under_way.q.val().get_bit(2);

        self.takes.next = claim || (advance && self.has_more.q.val());
        self.ends.reset.next = self.reset.val();
        self.ends.push.next = self.is_kept.val();
        self.ends.entry.next = fetch.last;
        self.ends.pop.next = self.takes.val();
        if self.takes.val() {
            self.has_more.d.next = !self.ends.head.val();
        }
        if advance {
            self.under_way.d.next = (self.under_way.q.val() << 1).replace_bit(0, self.takes.val());
        }

        self.begins.next = self.is_kept.val() && fetch.first;
        self.has_frame.d.next = self.begins.val() || (frames >> 1).any() || (self.has_frame.q.val() && !claim);
        if self.begins.val() && !claim {
            self.frames.d.next = frames + 1;
        } else if claim && !self.begins.val() {
            self.frames.d.next = frames - 1;
        }

        if self.reset.val() {
            self.frames.d.next = 0.into();
            self.has_frame.d.next = false;
            self.has_more.d.next = false;
            self.under_way.d.next = 0.into();
        }
    }
}
