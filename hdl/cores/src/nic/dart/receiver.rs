//! Who sends to this NIC, and what each is told.
//!
//! ```text
//! frames --+--> congestion classifier --> notification point
//!          +------------------------------------------------------+
//!                                                                 v
//! packets, expected QPs --> sender set --> sender counter --> rate notifier --> shares --> control builder
//! ```
//!
//! Each of the three in the middle owns one table and changes an entry within a cycle, so any event may follow any
//! other.

use super::classifier::CongestionClassifier;
use super::rate_notifier::RateNotifier;
use super::sender_count::SenderCounter;
use super::sender_set::SenderSet;
use super::shares::Shares;
use super::{Congestion, DartSettings, SendersCommit, TIME_BITS};
use crate::common::prelude::*;
use crate::common::{Clearer, Delay, new_block};
use crate::nic::{Arrival, Count, ForQp, Load, Part, Sizing};

new_block! {
    /// Keeps the set of QPs that send to this NIC, and tells each its share of the link.
    ///
    /// A `commit` follows a `part` by eight cycles, and `congestion` an `arrival` by one. It takes one of each in every
    /// cycle and never stalls: a count that finds no room stays due.
    pub(in crate::nic) struct DartReceiver(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// Dart's registers.
        pub settings: Signal<In, DartSettings>,
        /// The line rate, in Mb/s.
        pub line_rate: Signal<In, Mbps>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// A good frame has come.
        pub arrival: Signal<In, Arrival>,
        /// A packet of a message has come.
        pub part: Signal<In, Part>,
        /// A QP to which the transport expects a message.
        pub expected: Signal<In, ForQp>,
        /// That QP is taken.
        pub expected_taken: Signal<Out, bool>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// Where the congestion is.
        pub congestion: Signal<Out, Congestion>,
        /// `congestion` has just become that of the network.
        pub fell_back: Signal<Out, bool>,
        /// The hosts in the set.
        pub hosts: Signal<Out, QpCount>,
        /// What became of a request, and the count that it drew.
        pub commit: Signal<Out, SendersCommit>,
        /// A count to send. It stays until it is taken.
        pub count: Signal<Out, Count>,
        /// That count is taken.
        pub count_taken: Signal<In, bool>,
        clearer: Clearer = Clearer::build(qps),
        classifier: CongestionClassifier,
        senders: SenderSet = SenderSet::build(qps),
        counter: SenderCounter = SenderCounter::build(qps),
        notifier: RateNotifier = RateNotifier::build(qps),
        /// A frame waits here for its packet's request.
        arrivals: Delay<Arrival> = Delay::build(6),
        shares: Shares = Shares::build(qps),
    }
}

#[kernel]
impl Logic for DartReceiver {
    fn update(&mut self) {
        clock!(self, clock, clearer, classifier, senders, counter, arrivals, notifier, shares);
        let clear = self.clearer.clear.val();
        let settings = self.settings.val();

        self.clearer.reset.next = self.reset.val();
        self.expected_taken.next = self.senders.expected_taken.val();
        self.congestion.next = self.classifier.congestion.val();
        self.fell_back.next = self.classifier.fell_back.val();
        self.hosts.next = self.counter.in_set.val();
        self.commit.next = self.notifier.commit.val();
        self.count.next = self.shares.count.val();

        self.classifier.reset.next = clear.active;
        self.classifier.settings.next = settings;
        self.classifier.now.next = bit_cast::<TIME_BITS, _>(self.now.val());
        self.classifier.arrival.next = self.arrival.val();

        self.senders.clear.next = clear;
        self.senders.settings.next = settings;
        self.senders.sizing.next = self.sizing.val();
        self.senders.now.next = bit_cast::<TIME_BITS, _>(self.now.val());
        self.senders.part.next = self.part.val();
        self.senders.load.next = self.load.val();
        self.senders.expected.next = self.expected.val();
        self.senders.has_any.next = self.counter.in_set.val().any();

        self.counter.clear.next = clear;
        self.counter.request.next = self.senders.request.val();
        self.counter.peer.next = self.senders.peer.val();

        self.arrivals.reset.next = false;
        self.arrivals.early.next = self.arrival.val();
        self.notifier.clear.next = clear;
        self.notifier.settings.next = settings;
        self.notifier.announced.next = self.counter.upcoming.val();
        self.notifier.arrival.next = self.arrivals.late.val();
        self.notifier.members.next = self.counter.members.val();
        self.notifier.count.next = self.counter.count.val();
        self.notifier.room.next = self.shares.room.val();

        self.shares.reset.next = clear.active;
        self.shares.line_rate.next = self.line_rate.val();
        self.shares.dart_drain_shift.next = settings.dart_drain_shift;
        self.shares.decided.next = self.notifier.commit.val();
        self.shares.basis.next = self.notifier.basis.val();
        self.shares.taken.next = self.count_taken.val();
    }
}
