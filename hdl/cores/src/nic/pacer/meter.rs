//! Bytes to time, DCQCN's byte counter, and what the pacer tells other blocks.

use super::ledger::Outcome;
use super::{Event, Feedback, PacerEvent};
use crate::common::{Clear, Multiplier, Table, new_block, record};
use crate::nic::Load;
use crate::nic::reaction::LawEvent;
use crate::nic::registers::LossySettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Reading {
        /// The paces of DCQCN and of the limit, or 0 for none. Each is a shift above a mantissa, so the slower is the greater.
        pace: Bits<21>,
        limit: Bits<21>,
        last_wire_bytes: Bits<14>,
        /// Payload since the byte counter last restarted.
        counted: Bits<27>,
    }

    /// An event, with all that the later stages need of it.
    pub(super) struct Metered {
        valid: bool,
        qp: Bits<16>,
        event: PacerEvent,
        granted: bool,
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
    /// `sized` and `feedback` follow `applied` by one cycle, `upcoming` by two, and `timed` and `gap` by three.
    /// `announced` is the event two cycles before it is `applied`. It never stalls.
    pub(super) struct Meter(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub packet_overhead: Signal<In, Bits<8>>,
        pub rpg_byte_reset: Signal<In, Bits<20>>,
        pub lossy: Signal<In, LossySettings>,
        pub load: Signal<In, Load>,
        pub announced: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub sized: Signal<Out, Metered>,
        pub feedback: Signal<Out, Feedback>,
        pub upcoming: Signal<Out, Metered>,
        pub timed: Signal<Out, Metered>,
        pub gap: Signal<Out, Bits<36>>,
        readings: Table<Reading> = Table::new(qps),
        unshifted: Multiplier<14, 16, 30>,
        sizing: DFF<Metered>,
        multiplied: DFF<Metered>,
        shifted: DFF<Metered>,
        fed_back: DFF<Feedback>,
        slower: DFF<Bits<21>>,
        later_shift: DFF<Bits<5>>,
        duration: DFF<Bits<36>>,
        reading: Signal<Local, Reading>,
        pace: Signal<Local, Bits<21>>,
        limit: Signal<Local, Bits<21>>,
        new_pace: Signal<Local, Bits<21>>,
        packet: Signal<Local, Bits<14>>,
        counted: Signal<Local, Bits<27>>,
        refunded: Signal<Local, Bits<28>>,
    }
}

impl Logic for Meter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sizing, multiplied, shifted, fed_back, slower, later_shift, duration);
        clock!(self, clock, readings, unshifted);
        self.sized.next = self.sizing.q.val();
        self.feedback.next = self.fed_back.q.val();
        self.upcoming.next = self.multiplied.q.val();
        self.timed.next = self.shifted.q.val();
        self.gap.next = self.duration.q.val();

        self.readings.clear.next = self.clear.val();
        self.readings.read.next = self.announced.val().valid && self.announced.val().event != PacerEvent::Refused;
        self.readings.address.next = self.announced.val().qp;
        self.readings.write.next = self.applied.val().valid && self.applied.val().event != PacerEvent::Refused;
        self.reading.next = self.readings.current.val();
        self.readings.updated.next = self.reading.val();

        self.pace.next = self.reading.val().pace;
        self.limit.next = self.reading.val().limit;
        self.new_pace.next =
            (bit_cast::<21, 5>(self.applied.val().shift) << 16) | bit_cast::<21, 16>(self.applied.val().mantissa);
        if self.applied.val().is_limit {
            self.limit.next = self.new_pace.val();
            if self.applied.val().lifts_dcqcn {
                self.pace.next = 0.into();
            }
        } else if self.applied.val().event == PacerEvent::Rate
            || self.applied.val().event == PacerEvent::Cut
            || self.applied.val().event == PacerEvent::Load
        {
            self.pace.next = self.new_pace.val();
            if self.applied.val().event == PacerEvent::Load && !self.load.val().limited {
                self.limit.next = 0.into();
            }
        }

        self.packet.next =
            bit_cast::<14, 32>(self.applied.val().bytes & 0x1fff) + bit_cast::<14, 8>(self.packet_overhead.val());
        self.counted.next = self.reading.val().counted + bit_cast::<27, 32>(self.applied.val().bytes & 0x1fff);
        self.refunded.next =
            bit_cast::<28, 27>(self.reading.val().counted) - bit_cast::<28, 32>(self.applied.val().bytes & 0x1fff);
        self.sizing.d.next.valid = self.applied.val().valid;
        self.sizing.d.next.granted = self.outcome.val().granted;
        self.fed_back.d.next.valid = false;
        if self.applied.val().valid {
            self.sizing.d.next.qp = self.applied.val().qp;
            self.sizing.d.next.event = self.applied.val().event;
            self.sizing.d.next.whole = self.outcome.val().whole;
            self.sizing.d.next.may_send = self.outcome.val().may_send;
            self.sizing.d.next.priority = self.outcome.val().priority;
            self.sizing.d.next.wire_bytes = self.packet.val();
            self.readings.updated.next.pace = self.pace.val();
            self.readings.updated.next.limit = self.limit.val();
            self.slower.d.next = self.pace.val();
            if (bit_cast::<22, 21>(self.pace.val()) - bit_cast::<22, 21>(self.limit.val())).get_bit(21) {
                self.slower.d.next = self.limit.val();
            }
            self.fed_back.d.next.qp = self.applied.val().qp;
            self.fed_back.d.next.event = LawEvent::Bytes;
            self.fed_back.d.next.gap = self.applied.val().event == PacerEvent::Gap;
            self.fed_back.d.next.expected = self.applied.val().event == PacerEvent::Expect;
            if self.outcome.val().granted {
                self.readings.updated.next.last_wire_bytes = self.packet.val();
                self.readings.updated.next.counted = self.counted.val();
                if !(bit_cast::<22, 21>(self.counted.val().get_bits::<21>(6))
                    - bit_cast::<22, 20>(self.rpg_byte_reset.val()))
                .get_bit(21)
                {
                    self.readings.updated.next.counted = 0.into();
                    self.fed_back.d.next.valid = self.rpg_byte_reset.val().any();
                }
            } else if self.applied.val().event == PacerEvent::Unused || self.applied.val().event == PacerEvent::Cancel {
                self.readings.updated.next.counted = bit_cast::<27, 28>(self.refunded.val());
                if self.refunded.val().get_bit(27) {
                    self.readings.updated.next.counted = 0.into();
                }
                if self.applied.val().event == PacerEvent::Unused {
                    self.sizing.d.next.wire_bytes = bit_cast::<14, 32>(self.applied.val().bytes & 0x1fff);
                }
            } else if self.applied.val().event == PacerEvent::Reset {
                self.readings.updated.next.counted = 0.into();
                self.fed_back.d.next.valid = true;
                self.fed_back.d.next.event = LawEvent::Restart;
            } else if self.applied.val().event == PacerEvent::Rewind || self.applied.val().event == PacerEvent::Timeout
            {
                self.fed_back.d.next.valid = self.lossy.val().roce_slow_restart_en.any();
                self.fed_back.d.next.event = LawEvent::Loss;
            } else if self.applied.val().event == PacerEvent::Gap {
                self.fed_back.d.next.valid = self.lossy.val().cnp_on_out_of_sequence.any();
            } else if self.applied.val().event == PacerEvent::Expect {
                self.fed_back.d.next.valid = true;
            } else if self.applied.val().event == PacerEvent::Rate
                || self.applied.val().event == PacerEvent::Cut
                || self.applied.val().event == PacerEvent::Load
            {
                self.sizing.d.next.wire_bytes = self.reading.val().last_wire_bytes;
                if self.applied.val().event != PacerEvent::Rate {
                    self.readings.updated.next.counted = 0.into();
                }
            }
        }

        self.unshifted.a.next = self.sizing.q.val().wire_bytes;
        self.unshifted.b.next = self.slower.q.val().get_bits::<16>(0);
        self.multiplied.d.next = self.sizing.q.val();
        self.later_shift.d.next = self.slower.q.val().get_bits::<5>(16);
        self.shifted.d.next = self.multiplied.q.val();
        if self.multiplied.q.val().valid {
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
