//! When a QP in the set is told its share, and what it has sent in between. The twin of `weir_model::nic::dart`'s
//! `Notifier`.

use super::sender_count::SenderCount;
use super::{DartSettings, Request, SendersEvent, TIME_BITS, Time, WAIT_BITS, Wait};
use crate::common::prelude::*;
use crate::common::{Clear, Multiplier, Table, new_block, record};
use crate::nic::Arrival;
use weir_model::nic::dart::{NEAR_BIT, PACKETS_PER_COUNT, READ_BONUS};

/// Credit is in packets. Its top bits are the counts that it pays for.
const CREDIT_BITS: usize = 8;
const COST: u64 = PACKETS_PER_COUNT as u64;
const PACKET_BITS: usize = PACKETS_PER_COUNT.ilog2() as usize;
const COUNT_BITS: usize = CREDIT_BITS - PACKET_BITS;
/// What an expected QP gains, and a READ's middle response.
const ADVANCE: u64 = 2 * COST;
const READ_CREDIT: u64 = 1 + READ_BONUS as u64;

record! {
    /// What Dart's receiver did in the cycle before. A timer's request shows only for a QP that was in the set.
    pub struct SendersCommit {
        /// It took an event.
        valid: bool,
        /// For which QP.
        qp: Qp,
        /// The event, from 0: timer, packet, expect, load.
        event: SendersEvent,
        /// The QP is in the set.
        is_member: bool,
        /// The queue of counts had room.
        room: bool,
        /// A count joined it.
        sent: bool,
        /// The hosts that it tells of.
        hosts: QpCount,
        /// The QPs of this one's host, among which it divides that host's share.
        qps: QpCount,
    }

    /// What a count has to go by, beside the senders.
    pub(super) struct Basis {
        /// The QP is new, or its past is of no use.
        is_new: bool,
        /// A measurement has ended. The rest mean something only then.
        is_review: bool,
        ticks: Wait,
        /// On the wire: the QP's own, and all that the link has carried.
        bytes: Bytes,
        link_bytes: Bytes,
        /// It was without a message for some of that time.
        has_rested: bool,
        has_marks: bool,
        /// The last packet was from the middle of a READ.
        is_read: bool,
        /// How often 8 us doubles within its round trip.
        distance: Bits<3>,
    }

    struct Account {
        credit: Bits<CREDIT_BITS>,
        /// What the QP was last told since it joined, and when.
        is_told: bool,
        hosts: QpCount,
        qps: QpCount,
        at: Time,
        /// Its bytes on the wire since its measurement began, and what the link's stood at then.
        is_measured: bool,
        since: Time,
        bytes: Bytes,
        link_bytes: Bytes,
        /// It has been without a message for some of that time.
        has_rested: bool,
        has_marks: bool,
    }

    /// What a request's QP is held against.
    struct Limits {
        /// A count from then or earlier is old enough to be followed by news.
        spaced_by: Time,
        uncrowded_by: Time,
        /// A measurement from then or earlier is long enough.
        refreshed_by: Time,
        two_trips_by: Time,
    }
}

new_block! {
    /// Sends a count if its QP has the credit: as it joins, for news once `dart_spacing` has passed and
    /// `dart_spacing_per_qp` for all `members`, and for a packet that ends a measurement.
    ///
    /// `announced` is a request one cycle before its `arrival` and two before its `count`, which its `commit` and `basis`
    /// follow by one. It never stalls.
    pub(super) struct RateNotifier(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Dart's registers.
        pub settings: Signal<In, DartSettings>,
        /// A request, two cycles before its count.
        pub announced: Signal<In, Request>,
        /// A good frame. It is the request's, if that is for a packet.
        pub arrival: Signal<In, Arrival>,
        /// The QPs in the set.
        pub members: Signal<In, QpCount>,
        /// What the request's QP shares this receiver with.
        pub count: Signal<In, SenderCount>,
        /// The queue of counts has room.
        pub room: Signal<In, bool>,
        /// What became of a request, and the count that it drew.
        pub commit: Signal<Out, SendersCommit>,
        /// What that count has to go by.
        pub basis: Signal<Out, Basis>,
        accounts: Table<Account> = Table::build(qps),
        crowding: Multiplier<QP_COUNT_BITS, 14, { QP_COUNT_BITS + 14 }>,
        reading: DFF<Request>,
        deciding: DFF<Request>,
        limits: DFF<Limits>,
        /// When `dart_settling` will have passed since a QP last joined or left, and whether it has.
        settles_at: DFF<Time>,
        is_settled: DFF<bool>,
        /// All bytes on the wire, which wrap.
        link_bytes: DFF<Bytes>,
        /// What the request adds to its QP's bytes and credit.
        frame_bytes: DFF<Length>,
        earned: DFF<Bits<{ CREDIT_BITS + 1 }>>,
        /// The request's packet is from the middle of a READ, and whether it is marked.
        is_read: DFF<bool>,
        has_marks: DFF<bool>,
        decided: DFF<SendersCommit>,
        found: DFF<Basis>,
        crowded: Signal<Local, Wait>,
        elapsed: Signal<Local, Time>,
        sum: Signal<Local, Bits<{ CREDIT_BITS + 1 }>>,
        /// The counts that the QP can pay for.
        counts: Signal<Local, Bits<COUNT_BITS>>,
        is_news: Signal<Local, bool>,
        ends_measurement: Signal<Local, bool>,
        send: Signal<Local, bool>,
        /// The account after the event, and before any count.
        taken: Signal<Local, Account>,
    }
}

#[kernel]
impl Logic for RateNotifier {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, deciding, limits, settles_at, is_settled, link_bytes, frame_bytes, earned);
        dff_setup!(self, clock, is_read, has_marks, decided, found);
        clock!(self, clock, accounts, crowding);
        let announced = self.announced.val();
        let reading = self.reading.q.val();
        let arrival = self.arrival.val();
        let settings = self.settings.val();
        let count = self.count.val();
        let deciding = self.deciding.q.val();
        let limits = self.limits.q.val();
        let account = self.accounts.current.val();

        self.commit.next = self.decided.q.val();
        self.basis.next = self.found.q.val();

        // Fetch the account.
        self.accounts.clear.next = self.clear.val();
        self.accounts.read.next = announced.valid;
        self.accounts.address.next = announced.qp;
        self.reading.d.next = announced;
        if !announced.round_trip.any() {
            self.reading.d.next.round_trip = settings.dart_round_trip;
        }
        if announced.valid && announced.is_member != announced.was_member {
            self.settles_at.d.next = announced.now + bit_cast::<TIME_BITS, _>(settings.dart_settling);
        }
        self.crowding.a.next = self.members.val();
        self.crowding.b.next = settings.dart_spacing_per_qp;

        // Work out what does not depend on it.
        self.deciding.d.next = reading;
        self.crowded.next = self.crowding.product.val().get_bits::<WAIT_BITS>(4);
        if self.crowding.product.val().get_bits::<{ QP_COUNT_BITS + 14 - 4 - WAIT_BITS }>(4 + WAIT_BITS).any() {
            self.crowded.next = !bits::<WAIT_BITS>(0);
        }
        if reading.valid {
            self.limits.d.next.spaced_by = reading.now - bit_cast::<TIME_BITS, _>(settings.dart_spacing);
            self.limits.d.next.uncrowded_by = reading.now - bit_cast::<TIME_BITS, _>(self.crowded.val());
            self.limits.d.next.refreshed_by = reading.now - bit_cast::<TIME_BITS, _>(settings.dart_refresh);
            self.limits.d.next.two_trips_by = reading.now - placed_at::<TIME_BITS>(reading.round_trip, 1);
            self.is_settled.d.next = (self.is_settled.q.val() && reading.is_member == reading.was_member)
                || !(reading.now - self.settles_at.q.val()).get_bit(TIME_BITS - 1);
        }
        if arrival.valid {
            self.link_bytes.d.next = self.link_bytes.q.val() + bit_cast::<BYTES_BITS, _>(arrival.wire_bytes);
        }
        self.frame_bytes.d.next = 0.into();
        self.earned.d.next = 0.into();
        self.has_marks.d.next = false;
        if reading.event == SendersEvent::Packet {
            self.frame_bytes.d.next = arrival.wire_bytes;
            self.earned.d.next = bit_cast::<{ CREDIT_BITS + 1 }, _>(arrival.write_length) + 1;
            if arrival.is_inside_read {
                self.earned.d.next = READ_CREDIT.into();
            }
            self.is_read.d.next = arrival.is_inside_read;
            self.has_marks.d.next = arrival.marked;
        } else if reading.event == SendersEvent::Expect {
            self.earned.d.next = ADVANCE.into();
        }

        // Take the event.
        self.elapsed.next = deciding.now - account.since;
        self.sum.next = bit_cast::<{ CREDIT_BITS + 1 }, _>(account.credit) + self.earned.q.val();
        self.taken.next = account;
        self.taken.next.is_measured = account.is_measured
            && !self.elapsed.val().get_bits::<{ TIME_BITS - WAIT_BITS }>(WAIT_BITS).any()
            && deciding.event != SendersEvent::Expect;
        self.taken.next.has_rested = account.has_rested || deciding.event == SendersEvent::Expect;
        self.taken.next.bytes = account.bytes + bit_cast::<BYTES_BITS, _>(self.frame_bytes.q.val());
        self.taken.next.has_marks = account.has_marks || self.has_marks.q.val();
        self.taken.next.credit = bit_cast::<CREDIT_BITS, _>(self.sum.val());
        if self.sum.val().get_bit(CREDIT_BITS) {
            self.taken.next.credit = !bits::<CREDIT_BITS>(0);
        }
        self.counts.next = self.taken.val().credit.get_bits::<COUNT_BITS>(PACKET_BITS);

        // Decide. News of a set that is still changing takes the credit for three counts, and a review that for four.
        self.is_news.next = (account.hosts != count.hosts || account.qps != count.qps)
            && !(limits.spaced_by - account.at).get_bit(TIME_BITS - 1)
            && !(limits.uncrowded_by - account.at).get_bit(TIME_BITS - 1);
        self.ends_measurement.next = deciding.event == SendersEvent::Packet
            && !(limits.refreshed_by - account.since).get_bit(TIME_BITS - 1)
            && !(limits.two_trips_by - account.since).get_bit(TIME_BITS - 1);
        self.send.next = deciding.valid
            && deciding.is_member
            && self.room.val()
            && ((self.counts.val().any() && !(account.is_told && self.taken.val().is_measured))
                || (self.counts.val().any() && self.is_news.val() && self.is_settled.q.val())
                || (self.counts.val() == 3 && self.is_news.val())
                || (self.counts.val().get_bit(2) && (self.is_news.val() || self.ends_measurement.val())));

        self.accounts.write.next = deciding.valid;
        self.accounts.updated.next = account;
        if deciding.valid && deciding.is_member {
            self.accounts.updated.next = self.taken.val();
        } else if deciding.valid {
            self.accounts.updated.next.is_told = false;
            self.accounts.updated.next.has_rested = deciding.event != SendersEvent::Load;
            if deciding.event == SendersEvent::Load {
                self.accounts.updated.next.credit = 0.into();
                self.accounts.updated.next.is_measured = false;
            }
        }
        if self.send.val() {
            self.accounts.updated.next.credit = self.taken.val().credit - COST;
            self.accounts.updated.next.is_told = true;
            self.accounts.updated.next.hosts = count.hosts;
            self.accounts.updated.next.qps = count.qps;
            self.accounts.updated.next.at = deciding.now;
            if self.ends_measurement.val() || !self.taken.val().is_measured {
                self.accounts.updated.next.is_measured = true;
                self.accounts.updated.next.since = deciding.now;
                self.accounts.updated.next.bytes = 0.into();
                self.accounts.updated.next.has_marks = false;
                self.accounts.updated.next.link_bytes = self.link_bytes.q.val();
                self.accounts.updated.next.has_rested =
                    self.taken.val().has_rested && deciding.event != SendersEvent::Packet;
            }
        }

        if deciding.valid {
            self.found.d.next.is_new = !self.taken.val().is_measured;
            self.found.d.next.is_review = self.taken.val().is_measured && self.ends_measurement.val();
            self.found.d.next.ticks = bit_cast::<WAIT_BITS, _>(self.elapsed.val());
            self.found.d.next.bytes = self.taken.val().bytes;
            self.found.d.next.link_bytes = self.link_bytes.q.val() - account.link_bytes;
            self.found.d.next.has_rested = account.has_rested;
            self.found.d.next.has_marks = self.taken.val().has_marks;
            self.found.d.next.is_read = self.is_read.q.val();
            self.found.d.next.distance = 0.into();
            for i in NEAR_BIT..ROUND_TRIP_BITS {
                if deciding.round_trip.get_bit(i) {
                    self.found.d.next.distance = (i - NEAR_BIT).to_bits();
                }
            }
        }
        self.decided.d.next.valid = deciding.valid;
        self.decided.d.next.qp = deciding.qp;
        self.decided.d.next.event = deciding.event;
        self.decided.d.next.is_member = deciding.is_member;
        self.decided.d.next.room = self.room.val();
        self.decided.d.next.sent = self.send.val();
        self.decided.d.next.hosts = count.hosts;
        self.decided.d.next.qps = count.qps;

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.deciding.d.next.valid = false;
            self.decided.d.next.valid = false;
            self.decided.d.next.sent = false;
        }
    }
}
