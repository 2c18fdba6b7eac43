//! Lanes and built frames to the MAC.

use super::Word;
use crate::common::prelude::*;
use crate::common::{RoundRobin, TxPort, record};

record! {
    /// Where a frame comes from.
    struct Source {
        valid: bool,
        built: bool,
        lane: Priority,
    }
}

/// Sends CNPs and counts first, then the control priority, then the other priorities that are not paused, a frame each
/// in turn.
///
/// A waiting frame's first beat is at the MAC five cycles later. Frames of two beats or more follow each other without
/// a gap, and those of one beat at every second cycle. The whole pipeline stands still while the MAC holds up a beat.
#[derive(Module, Default)]
pub(in crate::nic) struct Merge {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The priority of ACKs, CNPs and other control frames.
    pub control_priority: Signal<In, Priority>,
    /// The priorities that are paused.
    pub paused: Signal<In, Priorities>,
    /// The lanes that hold a whole frame.
    pub waiting: Signal<In, Priorities>,
    /// A lane's next frame will be sent.
    pub claim: Signal<Out, bool>,
    /// The lane whose frame is claimed.
    pub claim_lane: Signal<Out, Priority>,
    /// The transmit pipeline moves in this cycle.
    pub advance: Signal<Out, bool>,
    /// The next cycle is taken by the frame that was claimed last.
    pub lane_continues: Signal<In, bool>,
    /// A beat of the frame that was claimed.
    pub fetched: Signal<In, Word>,
    /// The control builder has a frame.
    pub built_offered: Signal<In, bool>,
    /// That frame will be sent.
    pub built_taken: Signal<Out, bool>,
    /// One of its beats.
    pub built_word: Signal<In, Word>,
    /// That beat is taken.
    pub built_pop: Signal<Out, bool>,
    /// Frames to the MAC.
    pub tx: TxPort,
    /// The MAC takes a frame's last beat.
    pub sent: Signal<Out, bool>,
    turns: RoundRobin,
    last_turn: DFF<Priority>,
    /// Chosen anew in each cycle, so that it is never older than the last pause.
    candidate: DFF<Source>,
    current: DFF<Source>,
    built_continues: DFF<bool>,
    addressed: DFF<Source>,
    arriving: DFF<Source>,
    offered: DFF<bool>,
    beat: DFF<Word>,
    between_frames: Signal<Local, bool>,
    start: Signal<Local, bool>,
}

#[kernel]
impl Logic for Merge {
    fn update(&mut self) {
        dff_setup!(self, clock, last_turn, candidate, current, built_continues, addressed, arriving, offered, beat);
        let beat = self.beat.q.val();
        let candidate = self.candidate.q.val();
        let arriving = self.arriving.q.val();

        self.tx.tvalid.next = self.offered.q.val();
        self.tx.tdata.next = beat.data;
        self.tx.tkeep.next = beat.keep;
        self.tx.tlast.next = beat.last;
        self.sent.next = self.offered.q.val() && beat.last && self.tx.tready.val();

        self.advance.next = self.tx.tready.val() || !self.offered.q.val();
        self.between_frames.next = !self.lane_continues.val() && !self.built_continues.q.val();
        self.start.next = self.advance.val() && self.between_frames.val() && candidate.valid;
        self.claim.next = self.start.val() && !candidate.built;
        self.claim_lane.next = candidate.lane;
        self.built_taken.next = self.start.val() && candidate.built;

        self.built_pop.next = self.advance.val() && arriving.valid && arriving.built;

        self.turns.requests.next = self.waiting.val() & !self.paused.val();
        self.turns.last.next = self.last_turn.q.val();
        self.candidate.d.next.valid =
            !self.start.val() && (self.built_offered.val() || (self.waiting.val() & !self.paused.val()).any());
        self.candidate.d.next.built = self.built_offered.val();
        self.candidate.d.next.lane = self.turns.pick.val();
        if self.waiting.val().get_bit(self.control_priority.val().index()) {
            self.candidate.d.next.lane = self.control_priority.val();
        }
        if self.claim.val() && candidate.lane != self.control_priority.val() {
            self.last_turn.d.next = candidate.lane;
        }

        if self.advance.val() {
            self.built_continues.d.next = self.built_taken.val();
            if self.between_frames.val() {
                self.current.d.next = candidate;
            }
            self.addressed.d.next = self.current.q.val();
            self.arriving.d.next = self.addressed.q.val();
            self.offered.d.next = arriving.valid;
            if arriving.valid && arriving.built {
                self.beat.d.next = self.built_word.val();
            } else if arriving.valid {
                self.beat.d.next = self.fetched.val();
            }
        }
        if self.reset.val() {
            self.last_turn.d.next = 0.into();
            self.candidate.d.next.valid = false;
            self.current.d.next.valid = false;
            self.built_continues.d.next = false;
            self.addressed.d.next.valid = false;
            self.arriving.d.next.valid = false;
            self.offered.d.next = false;
        }
    }
}
