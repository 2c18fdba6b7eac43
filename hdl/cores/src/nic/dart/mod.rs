//! Dart's receiver, which tells each sender its share. Its twin is `weir_model::nic::dart`.

mod classifier;
mod divider;
mod rate_notifier;
mod receiver;
mod registers;
mod sender_count;
mod sender_set;
mod shares;

pub use classifier::Congestion;
pub use rate_notifier::SendersCommit;
pub(super) use receiver::DartReceiver;
pub(super) use registers::DartRegisters;
use registers::DartSettings;

use crate::common::prelude::*;
use crate::common::{choice, record};

quantities! {
    /// One of the receiver's waits, in 1/16 us.
    Wait: WAIT_BITS = 19;
    /// The low bits of the time: two more than the longest wait.
    Time: TIME_BITS = WAIT_BITS + 2;
}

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
    /// An event, with the time at which it is applied.
    struct Request {
        valid: bool,
        qp: Qp,
        event: SendersEvent,
        now: Time,
        /// From the set of senders on: the QP was in the set before it, and is after it.
        was_member: bool,
        is_member: bool,
        /// Its `qp_round_trip`.
        round_trip: RoundTrip,
    }
}
