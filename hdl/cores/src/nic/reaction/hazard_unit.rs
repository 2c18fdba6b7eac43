//! One request at a time for each QP.

use super::Request;
use crate::common::prelude::*;

/// One for the RAM's address, one for its data, six for the timers and five for the rate.
const STAGES: usize = 13;

/// Follows the requests through the law's pipeline, and settles each meeting of two for one QP without a stall.
///
/// The stronger event wins, and between equals the earlier request. That loses nothing but the loser's own event,
/// because every request applies the QP's timers. A request is `admitted` two cycles after it is `chosen`, and
/// `finished` 12 cycles after that, as `superseded` if it lost.
///
/// From the strongest, the events are: load, reset, notice, timeout, loss, CNP, byte counter, timer. A request takes 14
/// cycles, so CNPs and losses within 13 cycles of each other count as one.
#[derive(Module, Default)]
pub(super) struct HazardUnit {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// A new request.
    pub chosen: Signal<In, Request>,
    /// The request whose QP's state is to be read.
    pub admitted: Signal<Out, Request>,
    /// The request whose QP's state is to be written.
    pub finished: Signal<Out, Request>,
    newest: DFF<Request>,
    stages: [HazardStage; STAGES],
    settled: Signal<Local, Request>,
}

/// One cycle of a request's way. It compares the request with the one `chosen`, and acts on that a cycle later.
#[derive(Module, Default)]
struct HazardStage {
    /// The clock.
    clock: Signal<In, Clock>,
    /// Synchronous and active high.
    reset: Signal<In, bool>,
    /// The request of the stage before.
    entering: Signal<In, Request>,
    /// A new request.
    chosen: Signal<In, Request>,
    /// This stage's request.
    leaving: Signal<Out, Request>,
    /// It supersedes the one that was chosen a cycle before.
    beats_newest: Signal<Out, bool>,
    request: DFF<Request>,
    meets: DFF<bool>,
    stronger: DFF<bool>,
    rank: Signal<Local, Bits<3>>,
    chosen_rank: Signal<Local, Bits<3>>,
}

#[kernel]
impl Logic for HazardStage {
    fn update(&mut self) {
        dff_setup!(self, clock, request, meets, stronger);
        let entering = self.entering.val();
        let chosen = self.chosen.val();

        self.leaving.next = self.request.q.val();
        self.leaving.next.superseded =
            self.request.q.val().superseded || (self.meets.q.val() && !self.stronger.q.val());
        self.beats_newest.next = self.meets.q.val() && self.stronger.q.val() && !self.request.q.val().superseded;
        self.request.d.next = entering;
        self.meets.d.next = entering.valid && chosen.valid && entering.qp == chosen.qp;
        self.rank.next = entering.event.into();
        self.chosen_rank.next = chosen.event.into();
        self.stronger.d.next = self.rank.val() >= self.chosen_rank.val();
        if self.reset.val() {
            self.request.d.next.valid = false;
        }
    }
}

#[kernel]
impl Logic for HazardUnit {
    fn update(&mut self) {
        dff_setup!(self, clock, newest);
        self.admitted.next = self.stages[0].leaving.val();
        self.finished.next = self.stages[STAGES - 1].leaving.val();
        self.newest.d.next = self.chosen.val();
        self.settled.next = self.newest.q.val();
        for i in 0..STAGES {
            self.stages[i].clock.next = self.clock.val();
            self.stages[i].reset.next = self.reset.val();
            self.stages[i].chosen.next = self.chosen.val();
            if self.stages[i].beats_newest.val() {
                self.settled.next.superseded = true;
            }
        }
        self.stages[0].entering.next = self.settled.val();
        for i in 1..STAGES {
            self.stages[i].entering.next = self.stages[i - 1].leaving.val();
        }
    }
}
