//! Where a receiver's marks come from. The twin of `weir_model::nic::dart::Classifier`.

use crate::common::{choice, record};
use crate::nic::registers::DartSettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

choice! {
    /// A receiver's state.
    pub enum Congestion {
        /// No marks come.
        None,
        /// Marks come, and its own link is full.
        AtReceiver,
        /// Marks come, and its link has room.
        InNetwork,
    }
}

record! {
    /// A good frame.
    pub(in crate::nic) struct Arrival {
        valid: bool,
        marked: bool,
        wire_bytes: Bits<15>,
    }

    struct Probe {
        active: bool,
        ends: Bits<21>,
        /// It stops growing once its top bit is set.
        bytes: Bits<25>,
    }
}

/// Begins a probe at a mark, and judges by the bytes that follow. `congestion` follows an `arrival` by one cycle. It
/// never stalls.
#[derive(Module, Default)]
pub(super) struct Judge {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub settings: Signal<In, DartSettings>,
    pub now: Signal<In, Bits<21>>,
    pub arrival: Signal<In, Arrival>,
    pub congestion: Signal<Out, Congestion>,
    pub fell_back: Signal<Out, bool>,
    state: DFF<Congestion>,
    was_in_network: DFF<bool>,
    probe: DFF<Probe>,
    held_until: DFF<Bits<21>>,
    probing: Signal<Local, bool>,
    verdict: Signal<Local, Congestion>,
}

impl Logic for Judge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, was_in_network, probe, held_until);
        self.congestion.next = self.state.q.val();
        self.fell_back.next = self.state.q.val() == Congestion::InNetwork && !self.was_in_network.q.val();
        self.was_in_network.d.next = self.state.q.val() == Congestion::InNetwork;

        self.probing.next = self.probe.q.val().active && (self.now.val() - self.probe.q.val().ends).get_bit(20);
        self.verdict.next = self.state.q.val();
        if !self.probing.val() && !(self.now.val() - self.held_until.q.val()).get_bit(20) {
            self.verdict.next = Congestion::None;
        } else if !self.probing.val() && self.probe.q.val().active {
            self.verdict.next = Congestion::AtReceiver;
            if (bit_cast::<26, 25>(self.probe.q.val().bytes) - bit_cast::<26, 24>(self.settings.val().dart_full_bytes))
                .get_bit(25)
            {
                self.verdict.next = Congestion::InNetwork;
            }
        }
        self.state.d.next = self.verdict.val();
        if self.arrival.val().marked {
            self.held_until.d.next = self.now.val() + bit_cast::<21, 19>(self.settings.val().dart_hold);
            if self.verdict.val() == Congestion::None {
                self.state.d.next = Congestion::AtReceiver;
            }
        }

        self.probe.d.next.active = self.probing.val() || self.arrival.val().marked;
        if !self.probing.val() {
            self.probe.d.next.ends = self.now.val() + bit_cast::<21, 19>(self.settings.val().dart_probe);
            self.probe.d.next.bytes = 0.into();
        } else if self.arrival.val().valid && !self.probe.q.val().bytes.get_bit(24) {
            self.probe.d.next.bytes = self.probe.q.val().bytes + bit_cast::<25, 15>(self.arrival.val().wire_bytes);
        }

        if self.reset.val() {
            self.state.d.next = Congestion::None;
            self.probe.d.next.active = false;
        }
    }
}
