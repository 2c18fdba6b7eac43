//! One event at a time for each QP.

use super::merger::Slot;
use crate::common::prelude::*;
use crate::common::{new_block, several};
use crate::nic::ForQp;

quantities! {
    /// Bit k is for the event that was chosen 2 (k + 1) cycles before the newest.
    Ages: AGES_BITS = 64;
}

/// A merge is written five cycles before the wait ends, at the latest.
const MERGING_CYCLES: usize = 5;

/// How long an event waits whose QP's last is still in laws of so many `stages`, and for how much of that time it takes
/// others in. The wait is odd, so that it ends between two new events. One that is too late to merge waits long enough.
pub const fn merging_delay(stages: usize) -> (usize, usize) {
    let delay = (stages + MERGING_CYCLES - 1) | 1;
    (delay, delay - MERGING_CYCLES)
}

/// The events that are at most so many cycles old.
fn within(cycles: usize) -> Constant<Ages> {
    Constant::new(((1u64 << (cycles / 2)) - 1).to_bits())
}

new_block! {
    /// Compares each new event's QP with those that wait or are in the laws, which have so many `stages`.
    ///
    /// `qp` comes in an even cycle. Two cycles later `meets`, `merges` and `slot` say what becomes of its event, and
    /// `is_heard` whether it counts. An event that waits is `due` in an odd cycle, with its `slot`. It never stalls.
    pub(super) struct HazardUnit(stages: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// This is an even cycle.
        pub is_even: Signal<In, bool>,
        /// The QP of a new event.
        pub qp: Signal<In, Qp>,
        /// There was one, and it counts.
        pub is_heard: Signal<In, bool>,
        /// It must wait.
        pub meets: Signal<Out, bool>,
        /// It does so with one that waits already.
        pub merges: Signal<Out, bool>,
        /// Where it waits, or where the one that is due has.
        pub slot: Signal<Out, Slot>,
        /// The event whose wait ends.
        pub due: Signal<Out, ForQp>,
        qps: Vec<DFF<Qp>> = several((merging_delay(stages).0 + stages) / 2),
        matches: DFF<Ages>,
        /// The events that went on at once, and those that began a wait.
        went: DFF<Ages>,
        waited: DFF<Ages>,
        newest_slot: DFF<Slot>,
        does_meet: DFF<bool>,
        does_merge: DFF<bool>,
        found_slot: DFF<Slot>,
        earlier: Signal<Local, Qp>,
        same: Signal<Local, Ages>,
        open: Signal<Local, Ages>,
        distance: Signal<Local, Slot>,
        in_laws: Constant<Ages> = within(stages),
        in_either: Constant<Ages> = within(merging_delay(stages).0 + stages),
        takes_others: Constant<Ages> = within(merging_delay(stages).1),
        /// How many events have come after one that is due.
        wait: Constant<Slot> = Constant::new((merging_delay(stages).0 / 2).to_bits()),
    }
}

#[kernel]
impl Logic for HazardUnit {
    fn update(&mut self) {
        dff_setup!(self, clock, matches, went, waited, newest_slot, does_meet, does_merge, found_slot);
        let is_even = self.is_even.val();
        let matches = self.matches.q.val();
        let waited = self.waited.q.val();
        let meets = self.does_meet.q.val();
        let wait = self.wait.val();

        self.meets.next = meets;
        self.merges.next = self.does_merge.q.val();
        self.slot.next = self.found_slot.q.val();
        self.due.next.valid = !is_even && (waited << 1).get_bit(wait.index());
        self.due.next.qp = self.qps[wait.index()].q.val();

        self.earlier.next = self.qp.val();
        self.same.next = 0.into();
        for i in 0..self.qps.len() {
            self.qps[i].clock.next = self.clock.val();
            self.qps[i].d.next = self.qps[i].q.val();
            if is_even {
                self.qps[i].d.next = self.earlier.val();
            }
            self.earlier.next = self.qps[i].q.val();
            self.same.next = self.same.val().replace_bit(i, self.earlier.val() == self.qp.val());
        }
        self.matches.d.next = self.same.val();

        // At most one event of a QP takes others in.
        self.open.next = matches & waited & self.takes_others.val();
        self.distance.next = 0.into();
        for i in 1..32 {
            if self.open.val().get_bit(i - 1) {
                self.distance.next = self.distance.val() | i.to_bits::<5>();
            }
        }
        self.does_merge.d.next = self.open.val().any();
        self.does_meet.d.next = (matches & (self.went.q.val() | waited)).any();
        self.found_slot.d.next = self.newest_slot.q.val() - self.distance.val();
        if is_even {
            self.went.d.next =
                (self.went.q.val() << 1).replace_bit(0, self.is_heard.val() && !meets) & self.in_laws.val();
            self.waited.d.next = (waited << 1).replace_bit(0, self.is_heard.val() && meets && !self.does_merge.q.val())
                & self.in_either.val();
            self.newest_slot.d.next = self.newest_slot.q.val() + 1;
            self.found_slot.d.next = self.newest_slot.q.val() - (wait - 1);
        }
        if self.reset.val() {
            self.went.d.next = 0.into();
            self.waited.d.next = 0.into();
        }
    }
}
