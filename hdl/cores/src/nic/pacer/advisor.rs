//! The retransmission timeout that grants advise. The twin of `weir_model::nic::timeout::Advisor`.

use super::ledger::Outcome;
use super::{Event, PacerEvent};
use crate::common::{Clear, Table, new_block, record};
use crate::nic::registers::LossySettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Trip {
        /// The bytes to be acknowledged until the round trip ends; 0 between two.
        ahead: Bits<32>,
        /// It follows a timeout, and is not timed.
        ambiguous: bool,
        /// In us.
        started: Bits<16>,
    }

    /// An event, decoded. The first three are reports of requests.
    struct Orders {
        acked: bool,
        rewind: bool,
        timeout: bool,
        restart: bool,
    }

    /// What an event means for the level of its QP's advice.
    struct Finding {
        valid: bool,
        /// A round trip has ended, after `elapsed` us.
        timed: bool,
        elapsed: Bits<16>,
        /// A loss has followed a timeout.
        falls: bool,
        /// A timeout, and one of requests.
        expires: bool,
        doubles: bool,
        restarts: bool,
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
    /// `advice` follows `applied` by one cycle, and is that of its QP before the event; `expiry` follows by two.
    /// `announced` and `upcoming` are the event two cycles and one before it is `applied`. It never stalls.
    pub(super) struct Advisor(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub settings: Signal<In, LossySettings>,
        /// In us.
        pub now: Signal<In, Bits<16>>,
        pub announced: Signal<In, Event>,
        pub upcoming: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub advice: Signal<Out, Bits<5>>,
        pub expiry: Signal<Out, Expiry>,
        trips: Table<Trip> = Table::build(qps),
        levels: Table<Bits<5>> = Table::build(qps),
        orders: DFF<Orders>,
        found: DFF<Finding>,
        expired: DFF<Expiry>,
        floor_is_ceiling: DFF<bool>,
        doubled_floor: DFF<Bits<5>>,
        trip: Signal<Local, Trip>,
        level: Signal<Local, Bits<5>>,
        at_ceiling: Signal<Local, bool>,
        doubled: Signal<Local, Bits<5>>,
        /// It has its borrow on top.
        left: Signal<Local, Bits<33>>,
        request: Signal<Local, bool>,
    }
}

impl Logic for Advisor {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, orders, found, expired, floor_is_ceiling, doubled_floor);
        clock!(self, clock, trips, levels);
        self.expiry.next = self.expired.q.val();

        self.request.next = self.upcoming.val().valid && !self.upcoming.val().response;
        self.orders.d.next.acked = self.request.val() && self.upcoming.val().event == PacerEvent::Acked;
        self.orders.d.next.rewind = self.request.val() && self.upcoming.val().event == PacerEvent::Rewind;
        self.orders.d.next.timeout = self.request.val() && self.upcoming.val().event == PacerEvent::Timeout;
        self.orders.d.next.restart = self.upcoming.val().valid
            && (self.upcoming.val().event == PacerEvent::Reset || self.upcoming.val().event == PacerEvent::Load);

        // The round trip.
        self.trips.clear.next = self.clear.val();
        self.trips.read.next = self.announced.val().valid;
        self.trips.address.next = self.announced.val().qp;
        self.trips.write.next = self.applied.val().valid;
        self.trip.next = self.trips.current.val();
        self.trips.updated.next = self.trip.val();

        self.left.next = bit_cast::<33, 32>(self.trip.val().ahead) - bit_cast::<33, 32>(self.applied.val().bytes);
        self.found.d.next.valid = self.applied.val().valid;
        self.found.d.next.timed = false;
        self.found.d.next.elapsed = (self.now.val() - self.trip.val().started) | 1;
        self.found.d.next.falls = false;
        self.found.d.next.expires = self.applied.val().valid && self.applied.val().event == PacerEvent::Timeout;
        self.found.d.next.doubles = false;
        self.found.d.next.restarts = false;
        if self.outcome.val().granted && !self.applied.val().response {
            if !self.trip.val().ahead.any() || (self.outcome.val().was_idle && !self.trip.val().ambiguous) {
                self.trips.updated.next.ahead = self.outcome.val().in_flight;
                self.trips.updated.next.ambiguous = false;
                self.trips.updated.next.started = self.now.val();
            }
        } else if self.orders.q.val().acked {
            self.trips.updated.next.ahead = bit_cast::<32, 33>(self.left.val());
            if self.left.val().get_bit(32) {
                self.trips.updated.next.ahead = 0.into();
            }
            self.found.d.next.timed = self.trip.val().ahead.any()
                && !self.trip.val().ambiguous
                && (self.left.val().get_bit(32) || !self.left.val().any());
        } else if self.orders.q.val().rewind {
            self.trips.updated.next.ahead = 0.into();
            self.found.d.next.falls = self.trip.val().ambiguous && self.trip.val().ahead.any();
        } else if self.orders.q.val().timeout {
            self.trips.updated.next.ahead = self.applied.val().bytes;
            self.trips.updated.next.ambiguous = true;
            self.found.d.next.doubles = true;
        } else if self.orders.q.val().restart {
            // The next grant sets the rest.
            self.trips.updated.next.ahead = 0.into();
            self.found.d.next.restarts = true;
        }

        // The level.
        self.levels.clear.next = self.clear.val();
        self.levels.read.next = self.upcoming.val().valid;
        self.levels.address.next = self.upcoming.val().qp;
        self.levels.write.next = self.found.q.val().valid;
        self.level.next = self.levels.current.val();
        self.floor_is_ceiling.d.next = self.settings.val().adp_retrans_min >= self.settings.val().adp_retrans_max;
        self.doubled_floor.d.next = self.settings.val().adp_retrans_min + 1;
        self.at_ceiling.next = self.floor_is_ceiling.q.val() || self.level.val() >= self.settings.val().adp_retrans_max;
        if self.at_ceiling.val() {
            self.advice.next = self.settings.val().adp_retrans_max;
            self.doubled.next = self.settings.val().adp_retrans_max;
        } else if self.level.val() < self.settings.val().adp_retrans_min {
            self.advice.next = self.settings.val().adp_retrans_min;
            self.doubled.next = self.doubled_floor.q.val();
        } else {
            self.advice.next = self.level.val();
            self.doubled.next = self.level.val() + 1;
        }

        self.expired.d.next.valid = self.found.q.val().expires && !self.clear.val().active;
        self.expired.d.next.below_ceiling = false;
        self.expired.d.next.at_ceiling = false;
        if !self.settings.val().roce_adp_retrans_en.any() {
            self.advice.next = 0.into();
        } else if self.found.q.val().doubles && !self.clear.val().active {
            self.expired.d.next.below_ceiling = !self.at_ceiling.val();
            self.expired.d.next.at_ceiling = self.at_ceiling.val();
        }

        self.levels.updated.next = self.level.val();
        if self.found.q.val().timed && (self.found.q.val().elapsed & (!bits::<16>(0) << self.level.val())).any() {
            // The round trip's logarithm is more than one level less.
            for i in 0..16 {
                if self.found.q.val().elapsed.get_bit(i) {
                    self.levels.updated.next = i.to_bits();
                }
            }
        } else if self.found.q.val().timed || (self.found.q.val().falls && self.level.val().any()) {
            self.levels.updated.next = self.level.val() - 1;
        } else if self.found.q.val().doubles {
            self.levels.updated.next = self.doubled.val();
        } else if self.found.q.val().restarts {
            self.levels.updated.next = 0.into();
        }
    }
}
