//! The rounds of QPs under ENCC. The twin of `weir_model::nic::encc::RoundCounter`.

use super::ledger::Outcome;
use super::{Event, PacerEvent};
use crate::common::{Clear, Table, new_block, record};
use crate::nic::Load;
use crate::nic::limits::LimitsEvent;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A round's end, or a reset.
    pub(in crate::nic) struct Round {
        valid: bool,
        qp: Bits<16>,
        event: LimitsEvent,
    }

    struct Count {
        encc: bool,
        granted: Bits<24>,
    }
}

new_block! {
    /// Ends a QP's round with the grant that completes a window.
    ///
    /// `round` follows `applied` by one cycle. `announced` is the event two cycles before it is `applied`. It never stalls.
    pub(super) struct Rounds(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub load: Signal<In, Load>,
        pub announced: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub round: Signal<Out, Round>,
        counts: Table<Count> = Table::new(qps),
        ended: DFF<Round>,
        sum: Signal<Local, Bits<26>>,
    }
}

impl Logic for Rounds {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ended);
        clock!(self, clock, counts);
        self.round.next = self.ended.q.val();
        self.counts.clear.next = self.clear.val();
        self.counts.read.next = self.announced.val().valid && self.announced.val().event != PacerEvent::Refused;
        self.counts.address.next = self.announced.val().qp;
        self.counts.write.next = self.applied.val().valid && self.applied.val().event != PacerEvent::Refused;
        self.counts.updated.next = self.counts.current.val();

        self.sum.next = bit_cast::<26, 24>(self.counts.current.val().granted)
            + bit_cast::<26, 32>(self.applied.val().bytes & 0x1fff);
        self.ended.d.next.valid = false;
        self.ended.d.next.qp = self.applied.val().qp;
        self.ended.d.next.event = LimitsEvent::Round;
        if self.applied.val().valid && self.outcome.val().granted {
            self.counts.updated.next.granted = bit_cast::<24, 26>(self.sum.val());
            if !(self.sum.val() - bit_cast::<26, 24>(self.outcome.val().window)).get_bit(25) {
                self.counts.updated.next.granted = 0.into();
                self.ended.d.next.valid = self.counts.current.val().encc;
            }
        } else if self.applied.val().valid && self.applied.val().event == PacerEvent::Reset {
            self.counts.updated.next.granted = 0.into();
            self.ended.d.next.valid = self.counts.current.val().encc;
            self.ended.d.next.event = LimitsEvent::Restart;
        } else if self.applied.val().valid && self.applied.val().event == PacerEvent::Load {
            self.counts.updated.next.granted = 0.into();
            self.counts.updated.next.encc = self.load.val().encc;
        }
    }
}
