//! Dart's receiver: who sends to it, and what each is told. Its twin is `weir_model::nic::dart`.
//!
//! ```text
//! frames --> judge -----------------+--> notification point
//!                                   v
//! packets, expected QPs --> members --> census --> herald --> shares --> control builder
//! ```
//!
//! Each of the three in the middle owns one table and changes an entry within a cycle, so any event may follow any
//! other.

mod census;
mod herald;
mod judge;
mod members;
mod shares;

pub use herald::SendersCommit;
pub(super) use judge::Arrival;
pub use judge::Congestion;
pub(super) use members::Part;
pub(super) use shares::Count;

use super::registers::DartSettings;
use super::{ForQp, Load, Sizing};
use crate::common::{Clearer, choice, new_block, record};
use rust_hdl_core::prelude::*;

choice! {
    /// Why Dart's receiver looks at a QP.
    pub enum SendersEvent {
        /// In turn.
        Timer,
        /// Part of a message has come.
        Packet,
        /// The transport expects a message.
        Expect,
        /// `qp_load` was written.
        Load,
    }
}

record! {
    /// An event, with the time at which it is applied. That has two bits more than the longest wait.
    struct Visit {
        valid: bool,
        qp: Bits<16>,
        event: SendersEvent,
        now: Bits<21>,
        /// From the members on: the QP was in the set before it, and is after it.
        was_member: bool,
        is_member: bool,
    }
}

new_block! {
    /// A `commit` follows a `part` by eight cycles, and `congestion` an `arrival` by one. It takes one of each in every
    /// cycle and never stalls: a count that finds no room stays due.
    pub(super) struct Dart(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, DartSettings>,
        pub line_rate: Signal<In, Bits<17>>,
        pub sizing: Signal<In, Sizing>,
        pub now: Signal<In, Bits<21>>,
        pub arrival: Signal<In, Arrival>,
        pub part: Signal<In, Part>,
        pub expected: Signal<In, ForQp>,
        pub expected_taken: Signal<Out, bool>,
        pub load: Signal<In, Load>,
        pub congestion: Signal<Out, Congestion>,
        /// `congestion` has just become that of the network.
        pub fell_back: Signal<Out, bool>,
        /// The hosts in the set.
        pub hosts: Signal<Out, Bits<15>>,
        pub commit: Signal<Out, SendersCommit>,
        pub count: Signal<Out, Count>,
        pub count_taken: Signal<In, bool>,
        clearer: Clearer = Clearer::build(qps),
        judge: judge::Judge,
        members: members::Members = members::Members::build(qps),
        census: census::Census = census::Census::build(qps),
        herald: herald::Herald = herald::Herald::build(qps),
        shares: shares::Shares,
    }
}

impl Logic for Dart {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, clearer, judge, members, census, herald, shares);
        self.clearer.reset.next = self.reset.val();
        self.expected_taken.next = self.members.expected_taken.val();
        self.congestion.next = self.judge.congestion.val();
        self.fell_back.next = self.judge.fell_back.val();
        self.hosts.next = self.census.in_set.val();
        self.commit.next = self.herald.commit.val();
        self.count.next = self.shares.count.val();

        self.judge.reset.next = self.clearer.clear.val().active;
        self.judge.settings.next = self.settings.val();
        self.judge.now.next = self.now.val();
        self.judge.arrival.next = self.arrival.val();

        self.members.clear.next = self.clearer.clear.val();
        self.members.settings.next = self.settings.val();
        self.members.sizing.next = self.sizing.val();
        self.members.now.next = self.now.val();
        self.members.part.next = self.part.val();
        self.members.load.next = self.load.val();
        self.members.expected.next = self.expected.val();
        self.members.has_any.next = self.census.in_set.val().any();

        self.census.clear.next = self.clearer.clear.val();
        self.census.visit.next = self.members.visit.val();
        self.census.peer.next = self.members.peer.val();
        self.census.alone.next = self.judge.congestion.val() == Congestion::InNetwork;

        self.herald.clear.next = self.clearer.clear.val();
        self.herald.settings.next = self.settings.val();
        self.herald.announced.next = self.census.upcoming.val();
        self.herald.members.next = self.census.members.val();
        self.herald.company.next = self.census.company.val();
        self.herald.room.next = self.shares.room.val();

        self.shares.reset.next = self.clearer.clear.val().active;
        self.shares.line_rate.next = self.line_rate.val();
        self.shares.dart_drain_shift.next = self.settings.val().dart_drain_shift;
        self.shares.decided.next = self.herald.commit.val();
        self.shares.taken.next = self.count_taken.val();
    }
}
