//! The cap on grants that the transport has yet to answer.

use super::PacerEvent;
use super::meter::Metered;
use crate::common::record;
use crate::nic::registers::PacerSettings;
use crate::nic::transmit::Handover;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A change, in two's complement, of the bytes of the priority whose bit is set.
    struct Change {
        priority: Bits<8>,
        bytes: Bits<20>,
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
    outstanding: [DFF<Bits<20>>; 8],
    under: DFF<Bits<8>>,
    cap: DFF<Bits<20>>,
    change: Signal<Local, Bits<20>>,
    /// The pacer's change, with the frame's if both are of one priority, so that each count needs one adder.
    joint: Signal<Local, Bits<20>>,
    is_under: Signal<Local, Bits<8>>,
}

impl Logic for Caps {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, by_pacer, by_frame, under, cap);
        self.cap.d.next = bit_cast::<20, 10>(self.settings.val().grant_cap) << 8;
        self.under_cap.next = self.under.q.val();
        self.by_pacer.d.next.priority = 0.into();
        if self.sized.val().valid
            && (self.sized.val().granted
                || self.sized.val().event == PacerEvent::Cancel
                || self.sized.val().event == PacerEvent::Void)
        {
            self.by_pacer.d.next.priority = bits::<8>(0).replace_bit(self.sized.val().priority.index(), true);
        }
        self.by_pacer.d.next.bytes = 0 - bit_cast::<20, 14>(self.sized.val().wire_bytes);
        if self.sized.val().granted {
            self.by_pacer.d.next.bytes = bit_cast::<20, 14>(self.sized.val().wire_bytes);
        }
        self.by_frame.d.next.priority = 0.into();
        if self.handover.val().valid && self.handover.val().allowance.any() {
            self.by_frame.d.next.priority = bits::<8>(0).replace_bit(self.handover.val().priority.index(), true);
        }
        self.by_frame.d.next.bytes = 0
            - bit_cast::<20, 13>(self.handover.val().allowance)
            - bit_cast::<20, 8>(self.settings.val().packet_overhead);

        self.joint.next = self.by_pacer.q.val().bytes;
        if (self.by_pacer.q.val().priority & self.by_frame.q.val().priority).any() {
            self.joint.next = self.by_pacer.q.val().bytes + self.by_frame.q.val().bytes;
        }
        self.is_under.next = 0.into();
        for i in 0..8 {
            self.change.next = self.by_frame.q.val().bytes;
            if self.by_pacer.q.val().priority.get_bit(i) {
                self.change.next = self.joint.val();
            }
            self.outstanding[i].clock.next = self.clock.val();
            self.outstanding[i].d.next = self.outstanding[i].q.val();
            if self.reset.val() {
                self.outstanding[i].d.next = 0.into();
            } else if self.by_pacer.q.val().priority.get_bit(i) || self.by_frame.q.val().priority.get_bit(i) {
                self.outstanding[i].d.next = self.outstanding[i].q.val() + self.change.val();
            }
            self.is_under.next = self.is_under.val().replace_bit(
                i,
                self.outstanding[i].q.val().get_bit(19) || (self.outstanding[i].q.val() & 0x7_ff00) < self.cap.q.val(),
            );
        }
        self.under.d.next = self.is_under.val();
    }
}
