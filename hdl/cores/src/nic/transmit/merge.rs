//! Lanes and built frames to the MAC.

use super::Word;
use crate::common::{RoundRobin, TxPort, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// Where a frame comes from.
    struct Source {
        valid: bool,
        built: bool,
        lane: Bits<3>,
    }
}

/// Sends CNPs and counts first, then the control priority, then the other priorities that are not paused, a frame each
/// in turn.
///
/// A waiting frame's first beat is at the MAC five cycles later. Frames of two beats or more follow each other without
/// a gap, and those of one beat at every second cycle. The whole pipeline stands still while the MAC holds up a beat.
#[derive(Module, Default)]
pub(in crate::nic) struct Merge {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub control_priority: Signal<In, Bits<3>>,
    pub paused: Signal<In, Bits<8>>,
    pub waiting: Signal<In, Bits<8>>,
    pub claim: Signal<Out, bool>,
    pub claim_lane: Signal<Out, Bits<3>>,
    pub advance: Signal<Out, bool>,
    pub lane_continues: Signal<In, bool>,
    pub fetched: Signal<In, Word>,
    pub built_offered: Signal<In, bool>,
    pub built_taken: Signal<Out, bool>,
    pub built_word: Signal<In, Word>,
    pub built_pop: Signal<Out, bool>,
    pub tx: TxPort,
    /// The MAC takes a frame's last beat.
    pub sent: Signal<Out, bool>,
    turns: RoundRobin,
    last_turn: DFF<Bits<3>>,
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

impl Logic for Merge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, last_turn, candidate, current, built_continues, addressed, arriving, offered, beat);
        self.tx.tvalid.next = self.offered.q.val();
        self.tx.tdata.next = self.beat.q.val().data;
        self.tx.tkeep.next = self.beat.q.val().keep;
        self.tx.tlast.next = self.beat.q.val().last;
        self.sent.next = self.offered.q.val() && self.beat.q.val().last && self.tx.tready.val();

        self.advance.next = self.tx.tready.val() || !self.offered.q.val();
        self.between_frames.next = !self.lane_continues.val() && !self.built_continues.q.val();
        self.start.next = self.advance.val() && self.between_frames.val() && self.candidate.q.val().valid;
        self.claim.next = self.start.val() && !self.candidate.q.val().built;
        self.claim_lane.next = self.candidate.q.val().lane;
        self.built_taken.next = self.start.val() && self.candidate.q.val().built;

        self.built_pop.next = self.advance.val() && self.arriving.q.val().valid && self.arriving.q.val().built;

        self.turns.requests.next = self.waiting.val() & !self.paused.val();
        self.turns.last.next = self.last_turn.q.val();
        self.candidate.d.next.valid =
            !self.start.val() && (self.built_offered.val() || (self.waiting.val() & !self.paused.val()).any());
        self.candidate.d.next.built = self.built_offered.val();
        self.candidate.d.next.lane = self.turns.pick.val();
        if self.waiting.val().get_bit(self.control_priority.val().index()) {
            self.candidate.d.next.lane = self.control_priority.val();
        }
        if self.claim.val() && self.candidate.q.val().lane != self.control_priority.val() {
            self.last_turn.d.next = self.candidate.q.val().lane;
        }

        if self.advance.val() {
            self.built_continues.d.next = self.built_taken.val();
            if self.between_frames.val() {
                self.current.d.next = self.candidate.q.val();
            }
            self.addressed.d.next = self.current.q.val();
            self.arriving.d.next = self.addressed.q.val();
            self.offered.d.next = self.arriving.q.val().valid;
            if self.arriving.q.val().valid && self.arriving.q.val().built {
                self.beat.d.next = self.built_word.val();
            } else if self.arriving.q.val().valid {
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
