//! Bytes to time.

use super::ledger::Outcome;
use super::reciprocal::Update;
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Multiplier, Table, new_block, record};
use crate::nic::Load;
use crate::nic::registers::PacerSettings;

quantities! {
    /// A shift above a mantissa, so that the slower of two is the greater.
    Pace: PACE_BITS = SHIFT_BITS + MANTISSA_BITS;
}

/// The bits of a gap's product that lie below a [`Moment`].
const GAP_FRACTION: usize = 14;

record! {
    struct Reading {
        /// The paces of DCQCN and of the limit, or 0 for none.
        pace: Pace,
        limit: Pace,
        last_wire_bytes: WireBytes,
    }

    /// An event, decoded.
    struct Decoded {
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
        qp: Qp,
        event: PacerEvent,
        granted: bool,
        /// It moves the last packet's end, or gives time back.
        rebooks: bool,
        refunds: bool,
        whole: bool,
        may_send: bool,
        priority: Priority,
        wire_bytes: WireBytes,
    }
}

new_block! {
    /// Finds the time of the bytes that an event books, gives back or, with a new pace, books again, at the slower of
    /// the QP's two paces.
    ///
    /// `sized` follows `applied` by one cycle, `upcoming` by two, and `timed` and `gap` by three; other events' `gap`
    /// is 0. `announced` and `imminent` are the event two cycles and one before it is `applied`. It never stalls.
    pub(super) struct Meter(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The pacer's registers.
        pub settings: Signal<In, PacerSettings>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The event, two cycles before it is applied.
        pub announced: Signal<In, Event>,
        /// The event, one cycle before it is applied.
        pub imminent: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// What the event that is applied did to its QP's bytes.
        pub outcome: Signal<In, Outcome>,
        /// With a limit that is `applied`.
        pub limit_pace: Signal<In, Update>,
        /// The event with its bytes on the wire.
        pub sized: Signal<Out, Metered>,
        /// The same, a cycle before it is timed.
        pub upcoming: Signal<Out, Metered>,
        /// The same, with its gap.
        pub timed: Signal<Out, Metered>,
        /// The time that those bytes take.
        pub gap: Signal<Out, Moment>,
        readings: Table<Reading> = Table::build(qps),
        unshifted: Multiplier<WIRE_BYTES_BITS, MANTISSA_BITS, { WIRE_BYTES_BITS + MANTISSA_BITS }>,
        sizing: DFF<Metered>,
        multiplied: DFF<Metered>,
        shifted: DFF<Metered>,
        decoded: DFF<Decoded>,
        slower: DFF<Pace>,
        later_shift: DFF<Shift>,
        duration: DFF<Moment>,
        updated: Signal<Local, Reading>,
        is_new_rate: Signal<Local, bool>,
        overhead: Signal<Local, Overhead>,
        packet: Signal<Local, WireBytes>,
    }
}

#[kernel]
impl Logic for Meter {
    fn update(&mut self) {
        dff_setup!(self, clock, sizing, multiplied, shifted, decoded, slower, later_shift, duration);
        clock!(self, clock, readings, unshifted);
        let multiplied = self.multiplied.q.val();
        let imminent = self.imminent.val();
        let decoded = self.decoded.q.val();
        let applied = self.applied.val();
        let outcome = self.outcome.val();

        self.sized.next = self.sizing.q.val();
        self.upcoming.next = multiplied;
        self.timed.next = self.shifted.q.val();
        self.gap.next = self.duration.q.val();

        self.readings.clear.next = self.clear.val();
        self.readings.read.next = self.announced.val().valid;
        self.readings.address.next = self.announced.val().qp;

        self.is_new_rate.next = imminent.valid
            && (imminent.event == PacerEvent::Rate
                || imminent.event == PacerEvent::Cut
                || imminent.event == PacerEvent::Load);
        self.decoded.d.next.sets_pace = self.is_new_rate.val() && !imminent.is_limit;
        self.decoded.d.next.sets_limit = self.is_new_rate.val() && imminent.is_limit;
        self.decoded.d.next.drops_pace = self.is_new_rate.val() && imminent.lifts_dcqcn;
        self.decoded.d.next.drops_limit =
            imminent.valid && imminent.event == PacerEvent::Load && !self.load.val().setup.algorithm.law.any();
        self.decoded.d.next.rebooks = self.is_new_rate.val();
        self.decoded.d.next.lacks_overhead = imminent.event == PacerEvent::Unused;

        let reading = self.readings.current.val();
        self.updated.next = reading;
        if decoded.drops_pace {
            self.updated.next.pace = 0.into();
        } else if decoded.sets_pace {
            self.updated.next.pace =
                placed_at::<PACE_BITS>(applied.shift, MANTISSA_BITS) | bit_cast::<PACE_BITS, _>(applied.mantissa);
        }
        if decoded.drops_limit {
            self.updated.next.limit = 0.into();
        } else if decoded.sets_limit {
            self.updated.next.limit = placed_at::<PACE_BITS>(self.limit_pace.val().shift, MANTISSA_BITS)
                | bit_cast::<PACE_BITS, _>(self.limit_pace.val().mantissa);
        }
        self.slower.d.next = self.updated.val().pace;
        if (bit_cast::<{ PACE_BITS + 1 }, _>(self.updated.val().pace)
            - bit_cast::<{ PACE_BITS + 1 }, _>(self.updated.val().limit))
        .get_bit(PACE_BITS)
        {
            self.slower.d.next = self.updated.val().limit;
        }
        self.overhead.next = self.settings.val().packet_overhead;
        if outcome.ipv6 {
            self.overhead.next = self.settings.val().packet_overhead_ipv6;
        }
        self.packet.next = bit_cast::<WIRE_BYTES_BITS, _>(applied.bytes & PAYLOAD_MASK)
            + bit_cast::<WIRE_BYTES_BITS, _>(self.overhead.val());
        if outcome.granted {
            self.updated.next.last_wire_bytes = self.packet.val();
        }
        self.readings.write.next = applied.valid;
        self.readings.updated.next = self.updated.val();

        self.sizing.d.next.valid = applied.valid;
        self.sizing.d.next.qp = applied.qp;
        self.sizing.d.next.event = applied.event;
        self.sizing.d.next.granted = outcome.granted;
        self.sizing.d.next.rebooks = decoded.rebooks;
        self.sizing.d.next.refunds =
            applied.valid && (applied.event == PacerEvent::Unused || applied.event == PacerEvent::Cancel);
        self.sizing.d.next.whole = outcome.whole;
        self.sizing.d.next.may_send = outcome.may_send;
        self.sizing.d.next.priority = outcome.priority;
        self.sizing.d.next.wire_bytes = self.packet.val();
        if decoded.rebooks {
            self.sizing.d.next.wire_bytes = reading.last_wire_bytes;
        } else if decoded.lacks_overhead {
            self.sizing.d.next.wire_bytes = bit_cast::<WIRE_BYTES_BITS, _>(applied.bytes & PAYLOAD_MASK);
        }

        self.unshifted.a.next = self.sizing.q.val().wire_bytes;
        self.unshifted.b.next = self.slower.q.val().get_bits::<MANTISSA_BITS>(0);
        self.multiplied.d.next = self.sizing.q.val();
        self.later_shift.d.next = self.slower.q.val().get_bits::<SHIFT_BITS>(MANTISSA_BITS);
        self.shifted.d.next = multiplied;
        self.duration.d.next = 0.into();
        if multiplied.granted || multiplied.rebooks || multiplied.refunds {
            self.duration.d.next = (bit_cast::<{ MOMENT_BITS + GAP_FRACTION }, _>(self.unshifted.product.val())
                << self.later_shift.q.val())
            .get_bits::<MOMENT_BITS>(GAP_FRACTION);
        }

        if self.clear.val().active {
            self.sizing.d.next.valid = false;
            self.multiplied.d.next.valid = false;
            self.shifted.d.next.valid = false;
        }
    }
}
