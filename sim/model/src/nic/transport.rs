//! What passes between a RoCE transport and the NIC. Bytes are payload bytes; an empty message counts as one.

use crate::units::Time;

/// A timeout as InfiniBand codes it, in five bits: 4.096 us times two to this power. 0 stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timeout(pub u8);

impl Timeout {
    /// The shortest that is no less than `time`.
    pub fn at_least(time: Time) -> Self {
        Self(time.0.div_ceil(Time::ns(4096).0).next_power_of_two().ilog2().clamp(1, 31) as u8)
    }

    /// How long it is.
    #[inline]
    pub fn time(self) -> Option<Time> {
        (self.0 > 0).then(|| Time(Time::ns(4096).0 << self.0.min(31)))
    }
}

/// The transport has more to send. A QP's bytes rung and not yet acknowledged must stay under 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doorbell {
    /// The QP's index on this NIC.
    pub qp: u16,
    /// The bytes added.
    pub bytes: u32,
    /// They are READ responses: paced, but outside the window.
    pub response: bool,
}

impl Doorbell {
    /// A doorbell for requests.
    pub const fn new(qp: u16, bytes: u32) -> Self {
        Self { qp, bytes, response: false }
    }
}

/// Leave to send one packet. It is answered by one frame, or by a [`ReportKind::Cancel`] or [`ReportKind::Void`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grant {
    /// The QP's index on this NIC.
    pub qp: u16,
    /// The most payload that the packet may carry.
    pub allowance: u32,
    /// It is for a READ response.
    pub response: bool,
    /// Flips at each [`ReportKind::Reset`] of the QP, so that the transport can tell the grants that one has overtaken.
    pub epoch: bool,
    /// How long the transport should now wait for progress before it sends again.
    pub timeout: Timeout,
}

impl Grant {
    /// A grant for a request.
    pub const fn new(qp: u16, allowance: u32) -> Self {
        Self { qp, allowance, response: false, epoch: false, timeout: Timeout(0) }
    }
}

/// What a [`Report`] says. The numbers are those on the core's port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportKind {
    /// The peer has acknowledged these bytes.
    Acked = 0,
    /// A NAK sends these bytes, which were in flight, back to the backlog.
    Rewind = 1,
    /// A timeout does the same.
    Timeout = 2,
    /// The QP starts afresh: no backlog, nothing in flight, full rate.
    Reset = 3,
    /// A packet left these bytes of its grant unused. They go back to the backlog, and their time is refunded.
    Unused = 4,
    /// A grant of these bytes carries no packet. They go back to the backlog, and its time is refunded.
    Cancel = 5,
    /// A grant of these bytes carries no packet, because a reset has overtaken it.
    Void = 6,
    /// The QP has received a packet that follows a gap. The bytes hold a [`Gap`].
    Gap = 7,
    /// A message is about to come for the QP, which counts in the set of senders from now. The bytes are ignored.
    Expect = 8,
}

impl ReportKind {
    /// Every one, by number.
    pub const ALL: [Self; 9] = {
        use ReportKind::*;
        [Acked, Rewind, Timeout, Reset, Unused, Cancel, Void, Gap, Expect]
    };
}

/// A gap in the packets that a QP receives. Both counts saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gap {
    /// How many packets it lacks; 0 from a transport that does not count.
    pub missing: u16,
    /// How many have arrived since the gap before it, discarded or not.
    pub arrived: u16,
}

impl Gap {
    /// The gap in a report's bytes.
    pub const fn of(bytes: u32) -> Self {
        Self { missing: (bytes >> 16) as u16, arrived: bytes as u16 }
    }

    /// A report's bytes for it.
    pub const fn bytes(self) -> u32 {
        (self.missing as u32) << 16 | self.arrived as u32
    }
}

/// The transport tells what became of bytes that were granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The QP's index on this NIC.
    pub qp: u16,
    /// What happened.
    pub kind: ReportKind,
    /// To how many bytes.
    pub bytes: u32,
    /// They are READ responses.
    pub response: bool,
}

impl Report {
    /// A report about requests.
    pub const fn new(qp: u16, kind: ReportKind, bytes: u32) -> Self {
        Self { qp, kind, bytes, response: false }
    }
}
