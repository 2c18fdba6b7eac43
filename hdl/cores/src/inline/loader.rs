//! The in-line core's part in what software asks of a QP.

use super::Outcome;
use super::arbiter::Call;
use crate::common::choice;
use crate::common::prelude::*;
use crate::nic::QpChange;

choice! {
    enum Step {
        Idle,
        Drain,
        Relist,
        AwaitListing,
        FlushRequests,
        AwaitRequests,
        FlushResponses,
        AwaitResponses,
    }
}

/// Stalls the engine until the frames under way have reached their queues, and the NIC has done its part. Then it lists the
/// QP anew, and empties its queues if the pacer has flushed it. So no frame meets a QP that is half loaded. The QP's next
/// frames may have another priority, so the engine also waits for those that are released to be started.
///
/// It is `busy` from the cycle after a `change`, for at least 32, and never waits for the MAC meanwhile.
#[derive(Module, Default)]
pub(super) struct Loader {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// What software asks of a QP.
    pub change: Signal<In, QpChange>,
    /// The write is not to be answered yet, and the engine waits.
    pub busy: Signal<Out, bool>,
    /// Released frames wait that no pause holds.
    pub has_released: Signal<In, bool>,
    /// The engine waits for them.
    pub awaits_link: Signal<Out, bool>,
    /// Gives the QP the staged settings.
    pub relist: Signal<Out, bool>,
    /// That is done.
    pub listed: Signal<In, bool>,
    /// A queue to flush. It stays until it is taken.
    pub flush: Signal<Out, Call>,
    /// That flush is taken.
    pub flush_taken: Signal<In, bool>,
    /// What a queue has done.
    pub outcome: Signal<In, Outcome>,
    step: DFF<Step>,
    is_busy: DFF<bool>,
    is_awaiting_link: DFF<bool>,
    is_flushing: DFF<bool>,
    is_emptied: DFF<bool>,
    loads: DFF<bool>,
    waited: DFF<Bits<5>>,
    queue: Signal<Local, Index>,
}

#[kernel]
impl Logic for Loader {
    fn update(&mut self) {
        dff_setup!(self, clock, step, is_busy, is_awaiting_link, is_flushing, is_emptied, loads, waited);
        let outcome = self.outcome.val();
        let change = self.change.val();
        let step = self.step.q.val();

        self.busy.next = self.is_busy.q.val();
        self.awaits_link.next = self.is_awaiting_link.q.val();
        self.relist.next = step == Step::Relist;
        self.flush.next.valid = self.is_flushing.q.val();
        self.queue.next =
            (change.listing.qp << 1).replace_bit(0, step == Step::FlushResponses || step == Step::AwaitResponses);
        self.flush.next.queue = self.queue.val();
        self.flush.next.allowance = 0.into();

        self.is_busy.d.next = step != Step::Idle || change.loads || change.only_flushes;
        self.is_awaiting_link.d.next =
            self.is_busy.q.val() || (self.is_awaiting_link.q.val() && self.has_released.val());
        self.is_emptied.d.next =
            outcome.request.valid && outcome.request.queue == self.queue.val() && !outcome.queued.any();
        self.is_flushing.d.next =
            (step == Step::FlushRequests || step == Step::FlushResponses) && !self.flush_taken.val();
        match step {
            Step::Idle => {
                self.loads.d.next = change.loads;
                self.waited.d.next = 0.into();
                if change.loads || change.only_flushes {
                    self.step.d.next = Step::Drain;
                }
            }
            Step::Drain => {
                if !self.waited.q.val().all() {
                    self.waited.d.next = self.waited.q.val() + 1;
                } else if !change.is_busy && self.loads.q.val() {
                    self.step.d.next = Step::Relist;
                } else if !change.is_busy {
                    self.step.d.next = Step::FlushRequests;
                }
            }
            Step::Relist => self.step.d.next = Step::AwaitListing,
            Step::AwaitListing => {
                if self.listed.val() && change.flushes {
                    self.step.d.next = Step::FlushRequests;
                } else if self.listed.val() {
                    self.step.d.next = Step::Idle;
                }
            }
            Step::FlushRequests => {
                if self.flush_taken.val() {
                    self.step.d.next = Step::AwaitRequests;
                }
            }
            Step::AwaitRequests => {
                if self.is_emptied.q.val() {
                    self.step.d.next = Step::FlushResponses;
                }
            }
            Step::FlushResponses => {
                if self.flush_taken.val() {
                    self.step.d.next = Step::AwaitResponses;
                }
            }
            Step::AwaitResponses => {
                if self.is_emptied.q.val() {
                    self.step.d.next = Step::Idle;
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = Step::Idle;
        }
    }
}
