//! When a QP in the set is told its share.

use super::sender_count::SenderCount;
use super::{DartSettings, Request, SendersEvent, TIME_BITS, Time, WAIT_BITS, Wait};
use crate::common::prelude::*;
use crate::common::{Clear, Multiplier, Table, new_block, record};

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

    /// What a QP was last told since it joined, and when.
    struct LastCount {
        valid: bool,
        hosts: QpCount,
        qps: QpCount,
        at: Time,
    }
}

new_block! {
    /// Sends news once `dart_spacing` has passed, and `dart_spacing_per_qp` for all `members`,
    /// and old news for a packet after `dart_refresh`.
    ///
    /// `announced` is a request two cycles before its `count`, which its `commit` follows by one. It never stalls.
    pub(super) struct RateNotifier(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Dart's registers.
        pub settings: Signal<In, DartSettings>,
        /// A request, two cycles before its count.
        pub announced: Signal<In, Request>,
        /// The QPs in the set.
        pub members: Signal<In, QpCount>,
        /// What the request's QP shares this receiver with.
        pub count: Signal<In, SenderCount>,
        /// The queue of counts has room.
        pub room: Signal<In, bool>,
        /// What became of a request, and the count that it drew.
        pub commit: Signal<Out, SendersCommit>,
        last_counts: Table<LastCount> = Table::build(qps),
        crowding: Multiplier<QP_COUNT_BITS, 14, { QP_COUNT_BITS + 14 }>,
        reading: DFF<Request>,
        deciding: DFF<Request>,
        /// A count from then or earlier is old enough to be followed, or repeated.
        spaced_by: DFF<Time>,
        uncrowded_by: DFF<Time>,
        stale_by: DFF<Time>,
        decided: DFF<SendersCommit>,
        crowded: Signal<Local, Wait>,
        is_news: Signal<Local, bool>,
        send: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for RateNotifier {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, deciding, spaced_by, uncrowded_by, stale_by, decided);
        clock!(self, clock, last_counts, crowding);
        let reading = self.reading.q.val();
        let settings = self.settings.val();
        let count = self.count.val();
        let deciding = self.deciding.q.val();

        self.commit.next = self.decided.q.val();
        self.last_counts.clear.next = self.clear.val();
        self.last_counts.read.next = self.announced.val().valid;
        self.last_counts.address.next = self.announced.val().qp;
        self.reading.d.next = self.announced.val();
        self.deciding.d.next = reading;
        self.spaced_by.d.next = reading.now - bit_cast::<TIME_BITS, _>(settings.dart_spacing);
        self.crowding.a.next = self.members.val();
        self.crowding.b.next = settings.dart_spacing_per_qp;
        self.crowded.next = self.crowding.product.val().get_bits::<WAIT_BITS>(4);
        if self.crowding.product.val().get_bits::<{ QP_COUNT_BITS + 14 - 4 - WAIT_BITS }>(4 + WAIT_BITS).any() {
            self.crowded.next = !bits::<WAIT_BITS>(0);
        }
        self.uncrowded_by.d.next = reading.now - bit_cast::<TIME_BITS, _>(self.crowded.val());
        self.stale_by.d.next = reading.now - bit_cast::<TIME_BITS, _>(settings.dart_refresh);

        let last = self.last_counts.current.val();
        self.is_news.next = last.hosts != count.hosts || last.qps != count.qps;
        self.send.next = deciding.valid
            && deciding.is_member
            && self.room.val()
            && (!last.valid
                || (self.is_news.val()
                    && !(self.spaced_by.q.val() - last.at).get_bit(TIME_BITS - 1)
                    && !(self.uncrowded_by.q.val() - last.at).get_bit(TIME_BITS - 1))
                || (deciding.event != SendersEvent::Timer
                    && !(self.stale_by.q.val() - last.at).get_bit(TIME_BITS - 1)));
        self.last_counts.write.next = deciding.valid;
        self.last_counts.updated.next = last;
        if self.send.val() {
            self.last_counts.updated.next.valid = true;
            self.last_counts.updated.next.hosts = count.hosts;
            self.last_counts.updated.next.qps = count.qps;
            self.last_counts.updated.next.at = deciding.now;
        } else if deciding.valid && !deciding.is_member {
            self.last_counts.updated.next.valid = false;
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
