//! Beats from the engine.

use super::EnginePort;
use crate::common::layout::{ethernet, wire};
use crate::common::prelude::*;
use crate::common::record;
use weir_model::inline::MAX_JUMBO;

const LAST_BEAT: u64 = (MAX_JUMBO / BEAT_BYTES) as u64 - 1;

record! {
    /// A beat to store and parse.
    pub(super) struct Taken {
        valid: bool,
        first: bool,
        second: bool,
        last: bool,
        /// On the last beat: the frame is bad, or has been cut off here.
        is_dropped: bool,
        /// The beats before it.
        before: Beats,
        tagged: bool,
        keep: Keep,
        data: Data,
    }
}

/// Numbers each frame's beats, and cuts off a frame that is too long.
///
/// `beat` follows by a cycle. It takes none in the cycle after `hold`, nor after a frame of one beat, so that each frame
/// has two cycles for its lookup.
#[derive(Module, Default)]
pub(super) struct Intake {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// Frames from the engine.
    pub frames: EnginePort,
    /// They wait.
    pub hold: Signal<In, bool>,
    /// The beat that was taken.
    pub beat: Signal<Out, Taken>,
    ready: DFF<bool>,
    taken: DFF<Taken>,
    beats: DFF<Beats>,
    inside: DFF<bool>,
    is_cut_off: DFF<bool>,
    takes: Signal<Local, bool>,
}

#[kernel]
impl Logic for Intake {
    fn update(&mut self) {
        dff_setup!(self, clock, ready, taken, beats, inside, is_cut_off);
        let beats = self.beats.q.val();
        let inside = self.inside.q.val();
        let last = self.frames.tlast.val();

        self.frames.tready.next = self.ready.q.val();
        self.beat.next = self.taken.q.val();

        self.takes.next = self.frames.tvalid.val() && self.ready.q.val();
        self.ready.d.next = !(self.hold.val() || (self.takes.val() && last && !inside));
        self.taken.d.next.valid = self.takes.val() && !self.is_cut_off.q.val();
        if self.takes.val() {
            self.taken.d.next.first = !inside;
            self.taken.d.next.second = beats == 1;
            self.taken.d.next.last = last || beats == LAST_BEAT;
            self.taken.d.next.is_dropped = self.frames.tuser.val() || !last;
            self.taken.d.next.before = beats;
            self.taken.d.next.keep = self.frames.tkeep.val();
            self.taken.d.next.data = self.frames.tdata.val();
            if !inside {
                self.taken.d.next.tagged = self.frames.tdata.val().get_bits::<16>(ethernet::TYPE) == wire::TYPE_VLAN;
            }
            self.inside.d.next = !last;
            self.is_cut_off.d.next = !last && (self.is_cut_off.q.val() || beats == LAST_BEAT);
            self.beats.d.next = beats + 1;
        }
        if (self.takes.val() && last) || self.reset.val() {
            self.beats.d.next = 0.into();
        }
        if self.reset.val() {
            self.ready.d.next = false;
            self.taken.d.next.valid = false;
            self.inside.d.next = false;
            self.is_cut_off.d.next = false;
        }
    }
}
