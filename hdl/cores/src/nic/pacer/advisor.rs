//! The retransmission timeout that grants advise. The twin of `weir_model::nic::timeout::Advisor`.

use super::ledger::Outcome;
use super::{Event, PacerEvent};
use crate::common::{Clear, Table, new_block, record};
use crate::nic::registers::LossySettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Trip {
        level: Bits<5>,
        /// The bytes to be acknowledged until the round trip ends; 0 between two.
        ahead: Bits<32>,
        /// It follows a timeout, and is not timed.
        ambiguous: bool,
        /// In us.
        started: Bits<16>,
    }

    /// A timeout that the transport reported, and the advice that its requests had. Without advice, neither is set.
    pub(in crate::nic) struct Expiry {
        valid: bool,
        below_ceiling: bool,
        at_ceiling: bool,
    }
}

new_block! {
    /// Times one round trip of each QP at a time, from a grant to the report that acknowledges its bytes.
    ///
    /// `advice` is for the QP that is `applied`, before that event, and `expiry` follows by one cycle. `announced` is the
    /// event two cycles before it is `applied`. It never stalls.
    pub(super) struct Advisor(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub settings: Signal<In, LossySettings>,
        /// In us.
        pub now: Signal<In, Bits<16>>,
        pub announced: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub advice: Signal<Out, Bits<5>>,
        pub expiry: Signal<Out, Expiry>,
        trips: Table<Trip> = Table::new(qps),
        expired: DFF<Expiry>,
        floor_is_ceiling: DFF<bool>,
        doubled_floor: DFF<Bits<5>>,
        trip: Signal<Local, Trip>,
        at_ceiling: Signal<Local, bool>,
        doubled: Signal<Local, Bits<5>>,
        /// It has its borrow on top.
        left: Signal<Local, Bits<33>>,
        elapsed: Signal<Local, Bits<16>>,
        request: Signal<Local, bool>,
        expires: Signal<Local, bool>,
    }
}

impl Logic for Advisor {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, expired, floor_is_ceiling, doubled_floor);
        clock!(self, clock, trips);
        self.expiry.next = self.expired.q.val();
        self.trips.clear.next = self.clear.val();
        self.trips.read.next = self.announced.val().valid && self.announced.val().event != PacerEvent::Refused;
        self.trips.address.next = self.announced.val().qp;
        self.trips.write.next = self.applied.val().valid && self.applied.val().event != PacerEvent::Refused;
        self.trip.next = self.trips.current.val();
        self.trips.updated.next = self.trip.val();

        self.floor_is_ceiling.d.next = self.settings.val().adp_retrans_min >= self.settings.val().adp_retrans_max;
        self.doubled_floor.d.next = self.settings.val().adp_retrans_min + 1;
        self.at_ceiling.next =
            self.floor_is_ceiling.q.val() || self.trip.val().level >= self.settings.val().adp_retrans_max;
        if self.at_ceiling.val() {
            self.advice.next = self.settings.val().adp_retrans_max;
            self.doubled.next = self.settings.val().adp_retrans_max;
        } else if self.trip.val().level < self.settings.val().adp_retrans_min {
            self.advice.next = self.settings.val().adp_retrans_min;
            self.doubled.next = self.doubled_floor.q.val();
        } else {
            self.advice.next = self.trip.val().level;
            self.doubled.next = self.trip.val().level + 1;
        }

        self.request.next = self.applied.val().valid && !self.applied.val().response;
        self.expires.next =
            self.applied.val().valid && self.applied.val().event == PacerEvent::Timeout && !self.clear.val().active;
        self.expired.d.next.valid = self.expires.val();
        self.expired.d.next.below_ceiling = false;
        self.expired.d.next.at_ceiling = false;
        if !self.settings.val().roce_adp_retrans_en.any() {
            self.advice.next = 0.into();
        } else if self.request.val() && self.expires.val() {
            self.expired.d.next.below_ceiling = !self.at_ceiling.val();
            self.expired.d.next.at_ceiling = self.at_ceiling.val();
        }

        self.left.next = bit_cast::<33, 32>(self.trip.val().ahead) - bit_cast::<33, 32>(self.applied.val().bytes);
        self.elapsed.next = (self.now.val() - self.trip.val().started) | 1;
        if self.request.val() && self.outcome.val().granted {
            if !self.trip.val().ahead.any() || (self.outcome.val().was_idle && !self.trip.val().ambiguous) {
                self.trips.updated.next.ahead = self.outcome.val().in_flight;
                self.trips.updated.next.ambiguous = false;
                self.trips.updated.next.started = self.now.val();
            }
        } else if self.request.val() && self.applied.val().event == PacerEvent::Acked {
            self.trips.updated.next.ahead = bit_cast::<32, 33>(self.left.val());
            if self.left.val().get_bit(32) {
                self.trips.updated.next.ahead = 0.into();
            }
            if self.trip.val().ahead.any()
                && !self.trip.val().ambiguous
                && (self.left.val().get_bit(32) || !self.left.val().any())
            {
                // The greater of the round trip's logarithm and one level less, without a comparator after the adder.
                self.trips.updated.next.level = self.trip.val().level - 1;
                if (self.elapsed.val() & (!bits::<16>(0) << self.trip.val().level)).any() {
                    for i in 0..16 {
                        if self.elapsed.val().get_bit(i) {
                            self.trips.updated.next.level = i.to_bits();
                        }
                    }
                }
            }
        } else if self.request.val() && self.applied.val().event == PacerEvent::Rewind {
            self.trips.updated.next.ahead = 0.into();
            if self.trip.val().ambiguous && self.trip.val().ahead.any() && self.trip.val().level.any() {
                self.trips.updated.next.level = self.trip.val().level - 1;
            }
        } else if self.request.val() && self.applied.val().event == PacerEvent::Timeout {
            self.trips.updated.next.level = self.doubled.val();
            self.trips.updated.next.ahead = self.applied.val().bytes;
            self.trips.updated.next.ambiguous = true;
        } else if self.applied.val().valid
            && (self.applied.val().event == PacerEvent::Reset || self.applied.val().event == PacerEvent::Load)
        {
            // The next grant sets the rest.
            self.trips.updated.next.level = 0.into();
            self.trips.updated.next.ahead = 0.into();
        }
    }
}
