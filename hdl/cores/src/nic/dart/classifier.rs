//! Where a receiver's marks come from. The twin of `weir_model::nic::dart::Classifier`.

use super::{DartSettings, TIME_BITS, Time};
use crate::common::prelude::*;
use crate::common::{choice, record};
use crate::nic::Arrival;

/// A probe's bytes have a bit more than `dart_full_bytes`.
const PROBE_BITS: usize = 25;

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
    struct Probe {
        active: bool,
        ends: Time,
        /// It stops growing once its top bit is set.
        bytes: Bits<PROBE_BITS>,
    }
}

/// Begins a probe at a mark, and classifies by the bytes that follow. `congestion` follows an `arrival` by one cycle.
/// It never stalls.
#[derive(Module, Default)]
pub(super) struct CongestionClassifier {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// Dart's registers.
    pub settings: Signal<In, DartSettings>,
    /// The time.
    pub now: Signal<In, Time>,
    /// A good frame has come.
    pub arrival: Signal<In, Arrival>,
    /// Where the congestion is.
    pub congestion: Signal<Out, Congestion>,
    /// The congestion has just become the network's.
    pub fell_back: Signal<Out, bool>,
    state: DFF<Congestion>,
    was_in_network: DFF<bool>,
    probe: DFF<Probe>,
    held_until: DFF<Time>,
    probing: Signal<Local, bool>,
    classified: Signal<Local, Congestion>,
}

#[kernel]
impl Logic for CongestionClassifier {
    fn update(&mut self) {
        dff_setup!(self, clock, state, was_in_network, probe, held_until);
        let state = self.state.q.val();
        let probe = self.probe.q.val();
        let now = self.now.val();
        let settings = self.settings.val();
        let arrival = self.arrival.val();

        self.congestion.next = state;
        self.fell_back.next = state == Congestion::InNetwork && !self.was_in_network.q.val();
        self.was_in_network.d.next = state == Congestion::InNetwork;

        self.probing.next = probe.active && (now - probe.ends).get_bit(TIME_BITS - 1);
        self.classified.next = state;
        if !self.probing.val() && !(now - self.held_until.q.val()).get_bit(TIME_BITS - 1) {
            self.classified.next = Congestion::None;
        } else if !self.probing.val() && probe.active {
            self.classified.next = Congestion::AtReceiver;
            if (bit_cast::<{ PROBE_BITS + 1 }, _>(probe.bytes)
                - bit_cast::<{ PROBE_BITS + 1 }, _>(settings.dart_full_bytes))
            .get_bit(PROBE_BITS)
            {
                self.classified.next = Congestion::InNetwork;
            }
        }
        self.state.d.next = self.classified.val();
        if arrival.marked {
            self.held_until.d.next = now + bit_cast::<TIME_BITS, _>(settings.dart_hold);
            if self.classified.val() == Congestion::None {
                self.state.d.next = Congestion::AtReceiver;
            }
        }

        self.probe.d.next.active = self.probing.val() || arrival.marked;
        if !self.probing.val() {
            self.probe.d.next.ends = now + bit_cast::<TIME_BITS, _>(settings.dart_probe);
            self.probe.d.next.bytes = 0.into();
        } else if arrival.valid && !probe.bytes.get_bit(PROBE_BITS - 1) {
            self.probe.d.next.bytes = probe.bytes + bit_cast::<PROBE_BITS, _>(arrival.wire_bytes);
        }

        if self.reset.val() {
            self.state.d.next = Congestion::None;
            self.probe.d.next.active = false;
        }
    }
}
