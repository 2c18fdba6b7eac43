//! The bytes of a PFC or PAUSE frame.

use super::records::Pfc;
use super::registers::SwitchRegisters;
use crate::common::layout::{ethernet, mac_control, wire};
use crate::common::new_block;
use crate::common::prelude::*;

/// A PFC frame without its padding.
const PFC_BITS: usize = mac_control::PFC_END;

new_block! {
    /// Lays the frame out, without a clock. A pause asks for the longest time.
    pub(super) struct PauseFrame() {
        /// The registers that all ports share.
        pub settings: Signal<In, SwitchRegisters>,
        /// What it is to say. Unless that is valid, the frame is zeros.
        pub pfc: Signal<In, Pfc>,
        /// It is a PAUSE frame, which stops the whole link while any priority is paused.
        pub is_global: Signal<In, bool>,
        /// The frame.
        pub frame: Signal<Out, Bits<PFC_BITS>>,
        body: Signal<Local, Bits<PFC_BITS>>,
        destination: Constant<Bits<PFC_BITS>> = Constant::new(bits(wire::MAC_CONTROL_ADDRESS)),
        /// The EtherType and the opcode of either kind.
        pfc_type: Constant<Bits<PFC_BITS>> = Constant::new(placed_at(bits::<32>(wire::PFC), ethernet::TYPE)),
        pause_type: Constant<Bits<PFC_BITS>> = Constant::new(placed_at(bits::<32>(wire::PAUSE), ethernet::TYPE)),
    }
}

#[kernel]
impl Logic for PauseFrame {
    fn update(&mut self) {
        let settings = self.settings.val();
        let pfc = self.pfc.val();

        self.body.next = self.pfc_type.val() | placed_at::<PFC_BITS>(pfc.named, mac_control::PFC_PRIORITIES);
        for priority in 0..PRIORITIES_BITS {
            if pfc.paused.get_bit(priority) {
                self.body.next = self.body.val()
                    | placed_at::<PFC_BITS>(!bits::<QUANTA_BITS>(0), mac_control::PFC_TIMES + QUANTA_BITS * priority);
            }
        }
        if self.is_global.val() {
            self.body.next = self.pause_type.val();
            if pfc.paused.any() {
                self.body.next =
                    self.body.val() | placed_at::<PFC_BITS>(!bits::<QUANTA_BITS>(0), mac_control::PAUSE_TIME);
            }
        }
        self.frame.next = self.destination.val()
            | placed_at::<PFC_BITS>(swap_bytes::<16>(settings.mac_high), ethernet::SOURCE)
            | placed_at::<PFC_BITS>(swap_bytes::<32>(settings.mac_low), ethernet::SOURCE + 16)
            | self.body.val();
        if !pfc.valid {
            self.frame.next = 0.into();
        }
    }
}
