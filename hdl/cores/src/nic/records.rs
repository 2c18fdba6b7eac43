//! What the NIC's blocks say to one another.

use super::algorithm::QpAlgorithm;
use crate::common::prelude::*;
use crate::common::{choice, record};

choice! {
    /// Why the shell looks at a QP. `weir_law::Event` says what each means to a law.
    pub enum ShellEvent {
        /// `qp_load` was written.
        Load,
        /// The transport reset it.
        Reset,
        Timer,
        Round,
        Ack,
        Cnp,
        Loss,
        Count,
        Notice,
    }
}

record! {
    /// An event that says no more than its QP.
    pub(super) struct ForQp {
        valid: bool,
        qp: Qp,
    }

    /// How many QPs there are.
    pub(crate) struct Sizing {
        capacity: Qp,
        /// The capacity less one. Masking an index with it spares the logic of its upper bits.
        last_qp: Qp,
        /// `qp_count`, at most the capacity.
        in_use: Qp,
        /// That less one, or 0.
        last_in_use: Qp,
    }

    /// A write that names a QP.
    pub(super) struct Command {
        qp: Qp,
        loads: bool,
        updates: bool,
        flushes: bool,
        watches: bool,
    }

    /// A QP's settings but for its peer's addresses, with their defaults filled in.
    pub(super) struct QpSetup {
        algorithm: QpAlgorithm,
        ipv6: bool,
        peer_index: StoredQp,
        rate: Ceiling,
        window: Window,
        /// In 1/16 us, or 0 for its algorithm's register.
        round_trip: RoundTrip,
        mtu: Payload,
        priority: Priority,
    }

    /// A QP starts afresh.
    pub(super) struct Load {
        valid: bool,
        qp: Qp,
        /// The QP's connection ends or begins.
        flushes: bool,
        setup: QpSetup,
    }

    /// A good frame.
    pub(super) struct Arrival {
        valid: bool,
        marked: bool,
        wire_bytes: Length,
        /// If it is a WRITE's first packet, its message's length.
        write_length: WriteLength,
        /// It is neither the first nor the last of a READ's responses.
        is_inside_read: bool,
    }

    /// A packet of a SEND, a WRITE or a READ's response.
    pub(super) struct Part {
        valid: bool,
        qp: Qp,
        ends_message: bool,
        is_response: bool,
        psn: Psn,
    }

    /// What a receiver tells a sender.
    pub(super) struct Count {
        valid: bool,
        qp: Qp,
        senders: QpCount,
        /// In 1/16 Mb/s.
        share: Share,
    }

    /// A QP gets a new window, and a rate that it may not exceed whatever DCQCN allows.
    pub(super) struct Limit {
        valid: bool,
        qp: Qp,
        /// DCQCN is being restarted, so its rate holds no longer.
        lifts_dcqcn: bool,
    }

    /// A reset, a round, an ACK or a loss, with the values of `weir_law::Event`.
    pub(super) struct Happening {
        valid: bool,
        qp: Qp,
        event: ShellEvent,
        /// The round is whole, the ACK is timed, or the loss is a timeout.
        condition: bool,
        packets: RoundPackets,
        window: Window,
        bytes: Bytes,
        in_flight: Bytes,
        round_trip: Tick,
    }

    /// What a QP's limit means for its DCQCN.
    pub(super) struct Excuse {
        /// `excused` holds from now on.
        valid: bool,
        qp: Qp,
        /// CNPs and losses do not count.
        excused: bool,
        /// DCQCN starts afresh.
        restarts: bool,
    }
}
