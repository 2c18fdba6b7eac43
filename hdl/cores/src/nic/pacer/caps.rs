//! The cap on each priority's grants that the transport has yet to answer.

use super::unanswered::Change;
use crate::common::prelude::*;
use crate::common::{Clear, LutRam};

/// `grant_cap` counts 256 bytes.
const CAP_SHIFT: usize = 8;
const CAP_BITS: usize = OUTSTANDING_BITS + 1 - CAP_SHIFT;

/// Holds each priority's bytes on the wire that are granted and not yet answered against the cap.
///
/// One priority is looked at in each cycle: that of the `change`, or else the next in turn. `under_cap` follows a
/// `change` by two cycles. It never stalls.
#[derive(Module, Default)]
pub(super) struct Caps {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The walk that zeroes the tables after a reset.
    pub clear: Signal<In, Clear>,
    /// The cap, in units of 256 bytes.
    pub grant_cap: Signal<In, Bits<10>>,
    /// What a priority's unanswered bytes change by.
    pub change: Signal<In, Change>,
    /// The priorities that are below it.
    pub under_cap: Signal<Out, Priorities>,
    totals: LutRam<Bits<{ OUTSTANDING_BITS + 1 }>, PRIORITY_BITS>,
    turn: DFF<Priority>,
    probe: DFF<Priority>,
    total: DFF<Bits<{ OUTSTANDING_BITS + 1 }>>,
    under: DFF<Priorities>,
    priority: Signal<Local, Priority>,
    sum: Signal<Local, Bits<{ OUTSTANDING_BITS + 1 }>>,
}

#[kernel]
impl Logic for Caps {
    fn update(&mut self) {
        dff_setup!(self, clock, turn, probe, total, under);
        clock!(self, clock, totals);
        let change = self.change.val();

        self.under_cap.next = self.under.q.val();

        self.priority.next = change.priority;
        if !change.valid {
            self.priority.next = self.turn.q.val();
            self.turn.d.next = self.turn.q.val() + 1;
        }
        self.totals.read_address.next = self.priority.val();
        self.totals.write.next = true;
        self.totals.write_address.next = self.priority.val();
        self.sum.next = self.totals.read_data.val() + change.bytes + change.is_negative;
        self.probe.d.next = self.priority.val();
        self.under.d.next = self.under.q.val().replace_bit(
            self.probe.q.val().index(),
            self.total.q.val().get_bits::<CAP_BITS>(CAP_SHIFT) < bit_cast::<CAP_BITS, _>(self.grant_cap.val()),
        );
        if self.clear.val().active {
            self.totals.write_address.next = bit_cast::<PRIORITY_BITS, _>(self.clear.val().address);
            self.sum.next = 0.into();
            self.turn.d.next = 0.into();
            self.probe.d.next = 0.into();
            self.under.d.next = 0xff.into();
        }
        self.totals.write_data.next = self.sum.val();
        self.total.d.next = self.sum.val();
    }
}
