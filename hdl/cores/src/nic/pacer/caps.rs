//! The cap on each priority's grants that the transport has yet to answer.

use super::unanswered::Change;
use crate::common::{Clear, LutRam};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Holds each priority's bytes on the wire that are granted and not yet answered against the cap.
///
/// One priority is looked at in each cycle: that of the `change`, or else the next in turn. `under_cap` follows a
/// `change` by two cycles. It never stalls.
#[derive(Module, Default)]
pub(super) struct Caps {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, Clear>,
    pub grant_cap: Signal<In, Bits<10>>,
    pub change: Signal<In, Change>,
    pub under_cap: Signal<Out, Bits<8>>,
    totals: LutRam<Bits<20>, 3>,
    turn: DFF<Bits<3>>,
    probe: DFF<Bits<3>>,
    total: DFF<Bits<20>>,
    under: DFF<Bits<8>>,
    priority: Signal<Local, Bits<3>>,
    sum: Signal<Local, Bits<20>>,
}

impl Logic for Caps {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, probe, total, under);
        clock!(self, clock, totals);
        self.under_cap.next = self.under.q.val();

        self.priority.next = self.change.val().priority;
        if !self.change.val().valid {
            self.priority.next = self.turn.q.val();
            self.turn.d.next = self.turn.q.val() + 1;
        }
        self.totals.read_address.next = self.priority.val();
        self.totals.write.next = true;
        self.totals.write_address.next = self.priority.val();
        self.sum.next = self.totals.read_data.val() + self.change.val().bytes + self.change.val().is_negative;
        self.probe.d.next = self.priority.val();
        self.under.d.next = self.under.q.val().replace_bit(
            self.probe.q.val().index(),
            self.total.q.val().get_bits::<12>(8) < bit_cast::<12, 10>(self.grant_cap.val()),
        );
        if self.clear.val().active {
            self.totals.write_address.next = bit_cast::<3, 16>(self.clear.val().address);
            self.sum.next = 0.into();
            self.turn.d.next = 0.into();
            self.probe.d.next = 0.into();
            self.under.d.next = 0xff.into();
        }
        self.totals.write_data.next = self.sum.val();
        self.total.d.next = self.sum.val();
    }
}
