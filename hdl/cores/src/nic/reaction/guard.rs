//! One visit at a time for each QP.

use super::Visit;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Follows the visits through the law's pipeline, and settles each meeting of two for one QP without a stall.
///
/// The stronger event wins, and between equals the earlier visit. That loses nothing but the loser's own event, because
/// every visit applies the QP's timers. A visit is `admitted` two cycles after it is `chosen`, and `finished` 12 cycles
/// after that, as `superseded` if it lost.
#[derive(Module, Default)]
pub(super) struct Guard {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub chosen: Signal<In, Visit>,
    pub admitted: Signal<Out, Visit>,
    pub finished: Signal<Out, Visit>,
    newest: DFF<Visit>,
    /// One for the RAM's address, one for its data, six for the timers and five for the rate.
    stages: [Stage; 13],
    settled: Signal<Local, Visit>,
}

/// One cycle of a visit's way. It compares the visit with the one `chosen`, and acts on that a cycle later.
#[derive(Module, Default)]
struct Stage {
    clock: Signal<In, Clock>,
    reset: Signal<In, bool>,
    entering: Signal<In, Visit>,
    chosen: Signal<In, Visit>,
    leaving: Signal<Out, Visit>,
    beats_newest: Signal<Out, bool>,
    visit: DFF<Visit>,
    meets: DFF<bool>,
    stronger: DFF<bool>,
    rank: Signal<Local, Bits<3>>,
    chosen_rank: Signal<Local, Bits<3>>,
}

impl Logic for Stage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, visit, meets, stronger);
        self.leaving.next = self.visit.q.val();
        self.leaving.next.superseded = self.visit.q.val().superseded || (self.meets.q.val() && !self.stronger.q.val());
        self.beats_newest.next = self.meets.q.val() && self.stronger.q.val() && !self.visit.q.val().superseded;
        self.visit.d.next = self.entering.val();
        self.meets.d.next =
            self.entering.val().valid && self.chosen.val().valid && self.entering.val().qp == self.chosen.val().qp;
        self.rank.next = self.entering.val().event.into();
        self.chosen_rank.next = self.chosen.val().event.into();
        self.stronger.d.next = self.rank.val() >= self.chosen_rank.val();
        if self.reset.val() {
            self.visit.d.next.valid = false;
        }
    }
}

impl Logic for Guard {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, newest);
        self.admitted.next = self.stages[0].leaving.val();
        self.finished.next = self.stages[12].leaving.val();
        self.newest.d.next = self.chosen.val();
        self.settled.next = self.newest.q.val();
        for i in 0..13 {
            self.stages[i].clock.next = self.clock.val();
            self.stages[i].reset.next = self.reset.val();
            self.stages[i].chosen.next = self.chosen.val();
            if self.stages[i].beats_newest.val() {
                self.settled.next.superseded = true;
            }
        }
        self.stages[0].entering.next = self.settled.val();
        for i in 1..13 {
            self.stages[i].entering.next = self.stages[i - 1].leaving.val();
        }
    }
}
