//! The cap on grants that the transport has yet to answer.

use super::PacerEvent;
use super::meter::Metered;
use crate::common::record;
use crate::nic::registers::PacerSettings;
use crate::nic::transmit::Handover;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A change, in two's complement, of one priority's bytes.
    struct Change {
        valid: bool,
        priority: Bits<3>,
        bytes: Bits<22>,
    }
}

/// Counts each priority's bytes on the wire that are granted and not yet answered.
///
/// `under_cap` follows a grant or an answer by three cycles. It never stalls.
#[derive(LogicBlock, Default)]
pub(super) struct Caps {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub settings: Signal<In, PacerSettings>,
    pub sized: Signal<In, Metered>,
    pub handover: Signal<In, Handover>,
    pub under_cap: Signal<Out, Bits<8>>,
    by_pacer: DFF<Change>,
    by_frame: DFF<Change>,
    outstanding: [DFF<Bits<22>>; 8],
    under: DFF<Bits<8>>,
    from_pacer: [Signal<Local, Bits<22>>; 8],
    from_frame: [Signal<Local, Bits<22>>; 8],
    is_under: Signal<Local, Bits<8>>,
}

impl Logic for Caps {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, by_pacer, by_frame, under);
        self.under_cap.next = self.under.q.val();
        self.by_pacer.d.next.valid = self.sized.val().valid
            && (self.sized.val().granted
                || self.sized.val().event == PacerEvent::Cancel
                || self.sized.val().event == PacerEvent::Void);
        self.by_pacer.d.next.priority = self.sized.val().priority;
        self.by_pacer.d.next.bytes = 0 - bit_cast::<22, 14>(self.sized.val().wire_bytes);
        if self.sized.val().granted {
            self.by_pacer.d.next.bytes = bit_cast::<22, 14>(self.sized.val().wire_bytes);
        }
        self.by_frame.d.next.valid = self.handover.val().valid && self.handover.val().allowance.any();
        self.by_frame.d.next.priority = self.handover.val().priority;
        self.by_frame.d.next.bytes = 0
            - bit_cast::<22, 13>(self.handover.val().allowance)
            - bit_cast::<22, 8>(self.settings.val().packet_overhead);

        self.is_under.next = 0.into();
        for i in 0..8 {
            self.from_pacer[i].next = 0.into();
            if self.by_pacer.q.val().valid && self.by_pacer.q.val().priority == i.to_bits::<3>() {
                self.from_pacer[i].next = self.by_pacer.q.val().bytes;
            }
            self.from_frame[i].next = 0.into();
            if self.by_frame.q.val().valid && self.by_frame.q.val().priority == i.to_bits::<3>() {
                self.from_frame[i].next = self.by_frame.q.val().bytes;
            }
            self.outstanding[i].clock.next = self.clock.val();
            self.outstanding[i].d.next =
                self.outstanding[i].q.val() + self.from_pacer[i].val() + self.from_frame[i].val();
            if self.reset.val() {
                self.outstanding[i].d.next = 0.into();
            }
            self.is_under.next = self.is_under.val().replace_bit(
                i,
                (self.outstanding[i].q.val() - bit_cast::<22, 20>(self.settings.val().grant_cap)).get_bit(21),
            );
        }
        self.under.d.next = self.is_under.val();
    }
}
