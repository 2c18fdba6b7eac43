//! The response to PAUSE frames (IEEE 802.3, annex 31B). Its twin is `weir_model::classify::global_pause`.

use super::registers::PortSettings;
use crate::common::{Beat, Summary, Verdict, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What a frame's first beat says.
    struct Request {
        is_pause: bool,
        quanta: Bits<16>,
    }
}

/// Finds PAUSE frames, to the reserved address or to the port's own, and counts their time down.
///
/// `is_pause` comes with the frame's `summary`, and `paused` two cycles later. As under PFC, a pause may be up to one
/// `quantum` short. It never stalls.
#[derive(Module, Default)]
pub(super) struct GlobalPause {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub port: Signal<In, PortSettings>,
    pub quantum: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    /// The next beat is its frame's first.
    pub at_first: Signal<In, bool>,
    pub summary: Signal<In, Summary>,
    pub is_pause: Signal<Out, bool>,
    pub paused: Signal<Out, bool>,
    found: DFF<Request>,
    delayed: DFF<Request>,
    judged: DFF<Request>,
    left: DFF<Bits<16>>,
    running: DFF<bool>,
    /// The destination in the wire's byte order, and as a number.
    on_wire: Signal<Local, Bits<48>>,
    destination: Signal<Local, Bits<48>>,
}

impl Logic for GlobalPause {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, found, delayed, judged, left, running);
        self.is_pause.next = self.judged.q.val().is_pause;
        self.paused.next = self.running.q.val();

        self.on_wire.next = self.beat.val().data.get_bits::<48>(0);
        self.destination.next = 0.into();
        if self.beat.val().valid && self.at_first.val() {
            for i in 0..6 {
                self.destination.next = (self.destination.val() << 8) | ((self.on_wire.val() >> (8 * i)) & 0xff);
            }
            // EtherType 0x8808 and opcode 1, in the wire's byte order.
            self.found.d.next.is_pause = self.beat.val().data.get_bits::<32>(96) == 0x0100_0888
                && (self.destination.val() == 0x0180_c200_0001_u64
                    || (self.destination.val().get_bits::<16>(32) == self.port.val().mac_high
                        && self.destination.val().get_bits::<32>(0) == self.port.val().mac_low));
            self.found.d.next.quanta =
                (self.beat.val().data.get_bits::<16>(128) << 8) | (self.beat.val().data.get_bits::<16>(128) >> 8);
        }
        self.delayed.d.next = self.found.q.val();
        self.judged.d.next = self.delayed.q.val();

        if self.summary.val().valid && self.summary.val().verdict == Verdict::Good && self.judged.q.val().is_pause {
            self.left.d.next = self.judged.q.val().quanta;
        } else if self.quantum.val() && self.left.q.val().any() {
            self.left.d.next = self.left.q.val() - 1;
        }
        self.running.d.next = self.left.q.val().any() && self.port.val().global_pause_enable.any();
        if self.reset.val() {
            self.left.d.next = 0.into();
            self.running.d.next = false;
        }
    }
}
