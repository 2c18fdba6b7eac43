//! Bytes to time.

use super::ledger::Outcome;
use super::reciprocal::Update;
use super::{Event, PacerEvent};
use crate::common::{Clear, Multiplier, Table, new_block, record};
use crate::nic::Load;
use crate::nic::registers::PacerSettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Reading {
        /// The paces of DCQCN and of the limit, or 0 for none. Each is a shift above a mantissa, so the slower is the
        /// greater.
        pace: Bits<21>,
        limit: Bits<21>,
        last_wire_bytes: Bits<14>,
    }

    /// An event, decoded.
    struct Orders {
        sets_pace: bool,
        drops_pace: bool,
        sets_limit: bool,
        drops_limit: bool,
        rebooks: bool,
        lacks_overhead: bool,
    }

    /// An event, with all that the later stages need of it.
    pub(super) struct Metered {
        valid: bool,
        qp: Bits<16>,
        event: PacerEvent,
        granted: bool,
        /// It moves the last packet's end, or gives time back.
        rebooks: bool,
        refunds: bool,
        whole: bool,
        may_send: bool,
        priority: Bits<3>,
        wire_bytes: Bits<14>,
    }
}

new_block! {
    /// Finds the time of the bytes that an event books, gives back or, with a new pace, books again, at the slower of
    /// the QP's two paces.
    ///
    /// `sized` follows `applied` by one cycle, `upcoming` by two, and `timed` and `gap` by three; other events' `gap`
    /// is 0. `announced` and `imminent` are the event two cycles and one before it is `applied`. It never stalls.
    pub(super) struct Meter(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub settings: Signal<In, PacerSettings>,
        pub load: Signal<In, Load>,
        pub announced: Signal<In, Event>,
        pub imminent: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        /// With a limit that is `applied`.
        pub limit_pace: Signal<In, Update>,
        pub sized: Signal<Out, Metered>,
        pub upcoming: Signal<Out, Metered>,
        pub timed: Signal<Out, Metered>,
        pub gap: Signal<Out, Bits<36>>,
        readings: Table<Reading> = Table::build(qps),
        unshifted: Multiplier<14, 16, 30>,
        sizing: DFF<Metered>,
        multiplied: DFF<Metered>,
        shifted: DFF<Metered>,
        orders: DFF<Orders>,
        slower: DFF<Bits<21>>,
        later_shift: DFF<Bits<5>>,
        duration: DFF<Bits<36>>,
        reading: Signal<Local, Reading>,
        updated: Signal<Local, Reading>,
        is_new_rate: Signal<Local, bool>,
        overhead: Signal<Local, Bits<8>>,
        packet: Signal<Local, Bits<14>>,
    }
}

impl Logic for Meter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sizing, multiplied, shifted, orders, slower, later_shift, duration);
        clock!(self, clock, readings, unshifted);
        self.sized.next = self.sizing.q.val();
        self.upcoming.next = self.multiplied.q.val();
        self.timed.next = self.shifted.q.val();
        self.gap.next = self.duration.q.val();

        self.readings.clear.next = self.clear.val();
        self.readings.read.next = self.announced.val().valid;
        self.readings.address.next = self.announced.val().qp;

        self.is_new_rate.next = self.imminent.val().valid
            && (self.imminent.val().event == PacerEvent::Rate
                || self.imminent.val().event == PacerEvent::Cut
                || self.imminent.val().event == PacerEvent::Load);
        self.orders.d.next.sets_pace = self.is_new_rate.val() && !self.imminent.val().is_limit;
        self.orders.d.next.sets_limit = self.is_new_rate.val() && self.imminent.val().is_limit;
        self.orders.d.next.drops_pace = self.is_new_rate.val() && self.imminent.val().lifts_dcqcn;
        self.orders.d.next.drops_limit =
            self.imminent.val().valid && self.imminent.val().event == PacerEvent::Load && !self.load.val().limited;
        self.orders.d.next.rebooks = self.is_new_rate.val();
        self.orders.d.next.lacks_overhead = self.imminent.val().event == PacerEvent::Unused;

        self.reading.next = self.readings.current.val();
        self.updated.next = self.reading.val();
        if self.orders.q.val().drops_pace {
            self.updated.next.pace = 0.into();
        } else if self.orders.q.val().sets_pace {
            self.updated.next.pace =
                (bit_cast::<21, 5>(self.applied.val().shift) << 16) | bit_cast::<21, 16>(self.applied.val().mantissa);
        }
        if self.orders.q.val().drops_limit {
            self.updated.next.limit = 0.into();
        } else if self.orders.q.val().sets_limit {
            self.updated.next.limit = (bit_cast::<21, 5>(self.limit_pace.val().shift) << 16)
                | bit_cast::<21, 16>(self.limit_pace.val().mantissa);
        }
        self.slower.d.next = self.updated.val().pace;
        if (bit_cast::<22, 21>(self.updated.val().pace) - bit_cast::<22, 21>(self.updated.val().limit)).get_bit(21) {
            self.slower.d.next = self.updated.val().limit;
        }
        self.overhead.next = self.settings.val().packet_overhead;
        if self.outcome.val().ipv6 {
            self.overhead.next = self.settings.val().packet_overhead_ipv6;
        }
        self.packet.next =
            bit_cast::<14, 32>(self.applied.val().bytes & 0x1fff) + bit_cast::<14, 8>(self.overhead.val());
        if self.outcome.val().granted {
            self.updated.next.last_wire_bytes = self.packet.val();
        }
        self.readings.write.next = self.applied.val().valid;
        self.readings.updated.next = self.updated.val();

        self.sizing.d.next.valid = self.applied.val().valid;
        self.sizing.d.next.qp = self.applied.val().qp;
        self.sizing.d.next.event = self.applied.val().event;
        self.sizing.d.next.granted = self.outcome.val().granted;
        self.sizing.d.next.rebooks = self.orders.q.val().rebooks;
        self.sizing.d.next.refunds = self.applied.val().valid
            && (self.applied.val().event == PacerEvent::Unused || self.applied.val().event == PacerEvent::Cancel);
        self.sizing.d.next.whole = self.outcome.val().whole;
        self.sizing.d.next.may_send = self.outcome.val().may_send;
        self.sizing.d.next.priority = self.outcome.val().priority;
        self.sizing.d.next.wire_bytes = self.packet.val();
        if self.orders.q.val().rebooks {
            self.sizing.d.next.wire_bytes = self.reading.val().last_wire_bytes;
        } else if self.orders.q.val().lacks_overhead {
            self.sizing.d.next.wire_bytes = bit_cast::<14, 32>(self.applied.val().bytes & 0x1fff);
        }

        self.unshifted.a.next = self.sizing.q.val().wire_bytes;
        self.unshifted.b.next = self.slower.q.val().get_bits::<16>(0);
        self.multiplied.d.next = self.sizing.q.val();
        self.later_shift.d.next = self.slower.q.val().get_bits::<5>(16);
        self.shifted.d.next = self.multiplied.q.val();
        self.duration.d.next = 0.into();
        if self.multiplied.q.val().granted || self.multiplied.q.val().rebooks || self.multiplied.q.val().refunds {
            self.duration.d.next =
                (bit_cast::<50, 30>(self.unshifted.product.val()) << self.later_shift.q.val()).get_bits::<36>(14);
        }

        if self.clear.val().active {
            self.sizing.d.next.valid = false;
            self.multiplied.d.next.valid = false;
            self.shifted.d.next.valid = false;
        }
    }
}
