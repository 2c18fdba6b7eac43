//! The retransmission timeout that grants advise. The twin of `weir_model::nic::timeout::RtoEstimator`.

use super::ledger::Outcome;
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};
use crate::nic::registers::LossySettings;

quantities! {
    /// The low bits of a round trip, in us.
    Elapsed: ELAPSED_BITS = 16;
    /// The logarithm of a timeout.
    Level: LEVEL_BITS = 5;
}

record! {
    struct Trip {
        /// The bytes to be acknowledged until the round trip ends; 0 between two.
        ahead: Bytes,
        /// It follows a timeout, and is not timed.
        ambiguous: bool,
        /// No grant has followed the timed one, so bytes that are given back are from those ahead.
        is_last: bool,
        started: Tick,
    }

    /// An event, decoded. The first four are reports of requests.
    struct Decoded {
        acked: bool,
        refund: bool,
        rewind: bool,
        timeout: bool,
        restart: bool,
    }

    /// A round trip that may have ended.
    pub(super) struct Timing {
        is_timed: bool,
        round_trip: Tick,
    }

    /// What an event means for the level of its QP's advice.
    struct Sample {
        valid: bool,
        timing: Timing,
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
    /// `advice` follows `applied` by one cycle, and is that of its QP before the event. So does `timing`; `expiry` follows by two.
    /// `announced` and `upcoming` are the event two cycles and one before it is `applied`. It never stalls.
    pub(super) struct RtoEstimator(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The registers for a fabric that loses packets.
        pub settings: Signal<In, LossySettings>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// The event, two cycles before it is applied.
        pub announced: Signal<In, Event>,
        /// The event, one cycle before it is applied.
        pub upcoming: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// What the event that is applied did to its QP's bytes.
        pub outcome: Signal<In, Outcome>,
        /// The timeout to advise, as a logarithm; 0 for none.
        pub advice: Signal<Out, Level>,
        /// The round trip that the event ended.
        pub timing: Signal<Out, Timing>,
        /// A timeout that the transport reported.
        pub expiry: Signal<Out, Expiry>,
        trips: Table<Trip> = Table::build(qps),
        levels: Table<Level> = Table::build(qps),
        decoded: DFF<Decoded>,
        found: DFF<Sample>,
        expired: DFF<Expiry>,
        floor_is_ceiling: DFF<bool>,
        doubled_floor: DFF<Level>,
        at_ceiling: Signal<Local, bool>,
        doubled: Signal<Local, Level>,
        /// It has its borrow on top.
        left: Signal<Local, Bits<{ BYTES_BITS + 1 }>>,
        elapsed: Signal<Local, Elapsed>,
        request: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for RtoEstimator {
    fn update(&mut self) {
        dff_setup!(self, clock, decoded, found, expired, floor_is_ceiling, doubled_floor);
        clock!(self, clock, trips, levels);
        let upcoming = self.upcoming.val();
        let clear = self.clear.val();
        let applied = self.applied.val();
        let outcome = self.outcome.val();
        let decoded = self.decoded.q.val();
        let found = self.found.q.val();
        let settings = self.settings.val();

        self.expiry.next = self.expired.q.val();
        self.timing.next = found.timing;

        self.request.next = upcoming.valid && !upcoming.response;
        self.decoded.d.next.acked = self.request.val() && upcoming.event == PacerEvent::Acked;
        self.decoded.d.next.refund =
            self.request.val() && (upcoming.event == PacerEvent::Unused || upcoming.event == PacerEvent::Cancel);
        self.decoded.d.next.rewind = self.request.val() && upcoming.event == PacerEvent::Rewind;
        self.decoded.d.next.timeout = self.request.val() && upcoming.event == PacerEvent::Timeout;
        self.decoded.d.next.restart =
            upcoming.valid && (upcoming.event == PacerEvent::Reset || upcoming.event == PacerEvent::Load);

        // The round trip.
        self.trips.clear.next = clear;
        self.trips.read.next = self.announced.val().valid;
        self.trips.address.next = self.announced.val().qp;
        self.trips.write.next = applied.valid;
        let trip = self.trips.current.val();
        self.trips.updated.next = trip;

        self.left.next =
            bit_cast::<{ BYTES_BITS + 1 }, _>(trip.ahead) - bit_cast::<{ BYTES_BITS + 1 }, _>(applied.bytes);
        self.found.d.next.valid = applied.valid;
        self.found.d.next.timing.is_timed = false;
        self.found.d.next.timing.round_trip = self.now.val() - trip.started;
        self.found.d.next.falls = false;
        self.found.d.next.expires = applied.valid && applied.event == PacerEvent::Timeout;
        self.found.d.next.doubles = false;
        self.found.d.next.restarts = false;
        if outcome.granted && !applied.response {
            self.trips.updated.next.is_last = false;
            if !trip.ahead.any() || (outcome.was_idle && !trip.ambiguous) {
                self.trips.updated.next.is_last = true;
                self.trips.updated.next.ahead = outcome.in_flight;
                self.trips.updated.next.ambiguous = false;
                self.trips.updated.next.started = self.now.val();
            }
        } else if decoded.acked || (decoded.refund && trip.is_last) {
            self.trips.updated.next.ahead = bit_cast::<BYTES_BITS, _>(self.left.val());
            if self.left.val().get_bit(BYTES_BITS) {
                self.trips.updated.next.ahead = 0.into();
            }
            self.found.d.next.timing.is_timed = decoded.acked
                && trip.ahead.any()
                && !trip.ambiguous
                && (self.left.val().get_bit(BYTES_BITS) || !self.left.val().any());
        } else if decoded.rewind {
            self.trips.updated.next.ahead = 0.into();
            self.found.d.next.falls = trip.ambiguous && trip.ahead.any();
        } else if decoded.timeout {
            self.trips.updated.next.ahead = applied.bytes;
            self.trips.updated.next.ambiguous = true;
            self.trips.updated.next.is_last = false;
            self.found.d.next.doubles = true;
        } else if decoded.restart {
            // The next grant sets the rest.
            self.trips.updated.next.ahead = 0.into();
            self.found.d.next.restarts = true;
        }

        // The level.
        self.levels.clear.next = clear;
        self.levels.read.next = upcoming.valid;
        self.levels.address.next = upcoming.qp;
        self.levels.write.next = found.valid;
        let level = self.levels.current.val();
        self.floor_is_ceiling.d.next = settings.adp_retrans_min >= settings.adp_retrans_max;
        self.doubled_floor.d.next = settings.adp_retrans_min + 1;
        self.at_ceiling.next = self.floor_is_ceiling.q.val() || level >= settings.adp_retrans_max;
        if self.at_ceiling.val() {
            self.advice.next = settings.adp_retrans_max;
            self.doubled.next = settings.adp_retrans_max;
        } else if level < settings.adp_retrans_min {
            self.advice.next = settings.adp_retrans_min;
            self.doubled.next = self.doubled_floor.q.val();
        } else {
            self.advice.next = level;
            self.doubled.next = level + 1;
        }

        self.expired.d.next.valid = found.expires && !clear.active;
        self.expired.d.next.below_ceiling = false;
        self.expired.d.next.at_ceiling = false;
        if !settings.roce_adp_retrans_en.any() {
            self.advice.next = 0.into();
        } else if found.doubles && !clear.active {
            self.expired.d.next.below_ceiling = !self.at_ceiling.val();
            self.expired.d.next.at_ceiling = self.at_ceiling.val();
        }

        self.elapsed.next = found.timing.round_trip.get_bits::<ELAPSED_BITS>(TICK_FRACTION) | 1;
        self.levels.updated.next = level;
        if found.doubles {
            self.levels.updated.next = self.doubled.val();
        } else if found.timing.is_timed && (self.elapsed.val() & (!bits::<ELAPSED_BITS>(0) << level)).any() {
            // The round trip's logarithm is more than one level less.
            for i in 0..ELAPSED_BITS {
                if self.elapsed.val().get_bit(i) {
                    self.levels.updated.next = i.to_bits();
                }
            }
        } else if found.timing.is_timed || (found.falls && level.any()) {
            self.levels.updated.next = level - 1;
        } else if found.restarts {
            self.levels.updated.next = 0.into();
        }
    }
}
