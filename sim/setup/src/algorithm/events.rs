//! What the hooks of a QP and of its packets are told, and what they change.

use weir_model::nic::{ReportKind, Tick};
use weir_model::units::{Bytes, Rate, Time};

/// What holds a QP back. A change takes effect as the hook returns, also on the packet that waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Throttle {
    /// Its rate on the wire. The NIC keeps it between 1 Mb/s and the line rate.
    pub rate: Rate,
    /// It waits while this much payload is unacknowledged; 0 for no window.
    pub window: Bytes,
    /// Whether the window is scaled by the rate's share of the line rate.
    pub window_follows_rate: bool,
    /// When to call [`Algorithm::on_timer`](super::Algorithm::on_timer).
    pub timer: Option<Time>,
    /// The time of the hook.
    pub now: Time,
}

impl Throttle {
    /// One with no timer.
    #[inline]
    pub const fn new(rate: Rate, window: Bytes, window_follows_rate: bool) -> Self {
        Self { rate, window, window_follows_rate, timer: None, now: Time(0) }
    }
}

/// What a QP knows of the fabric. [`RoundTrip`](crate::RoundTrip) says whose round trip it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Path {
    /// The rate of its own link.
    pub line_rate: Rate,
    /// The round trip when nothing waits.
    pub round_trip: Time,
    /// The bandwidth-delay product.
    pub window: Bytes,
    /// The round trip of its own path when nothing waits, whatever the one above is.
    pub own_round_trip: Time,
    /// From a grant to its ACK on its own path: that round trip, the fetch latency, held ACKs, a frame ahead of the ACK
    /// on each link, and the cores' pipelines. A window of this long at the QP's rate never holds it back on an idle path.
    pub turnaround: Time,
    /// The most that one grant allows: a packet's payload, or in an in-line core its bytes on the wire.
    pub mtu: Bytes,
}

impl Path {
    /// One of which only the line rate is known.
    pub const fn new(line_rate: Rate) -> Self {
        let (time, bytes) = (Time(0), Bytes(0));
        Self { line_rate, round_trip: time, window: bytes, own_round_trip: time, turnaround: time, mtu: bytes }
    }

    /// A parameter's rate, up to the line rate: the one `given`, or else a default that was chosen for links of
    /// 100 Gb/s, in proportion to this one's rate.
    pub fn rate_or_scaled(&self, given: Option<Rate>, default: Rate) -> Rate {
        let scaled = u128::from(default.0) * u128::from(self.line_rate.0) / u128::from(Rate::gbps(100).0);
        given.unwrap_or(Rate(scaled as u64)).min(self.line_rate)
    }
}

/// A data packet at its sender.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sent {
    /// When the transport hands it to the port. Without fetch latency, that is when its first bit leaves.
    pub now: Time,
    /// Its payload, or in an in-line core its bytes on the wire.
    pub payload: Bytes,
}

impl Sent {
    /// One of these values.
    #[inline]
    pub const fn new(now: Time, payload: Bytes) -> Self {
        Self { now, payload }
    }
}

/// A report that the NIC has taken.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "a law's events describe them")]
pub struct Reported {
    pub now: Time,
    /// An ACK, a rewind or a timeout.
    pub kind: ReportKind,
    pub bytes: u32,
    pub in_flight: u32,
    pub round_trip: Option<Tick>,
}

/// A data packet at a switch's output port.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hop {
    /// When its first bit leaves.
    pub now: Time,
    /// The port's rate.
    pub rate: Rate,
    /// The bytes on the wire of all that the port has sent before it.
    pub sent: Bytes,
    /// The bytes that still wait for the port, on all priorities.
    pub queue: Bytes,
}

impl Hop {
    /// One of these values.
    #[inline]
    pub const fn new(now: Time, rate: Rate, sent: Bytes, queue: Bytes) -> Self {
        Self { now, rate, sent, queue }
    }
}

/// A data packet at its receiver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Delivery {
    /// When its last bit arrives.
    pub now: Time,
    /// Its payload.
    pub payload: Bytes,
    /// Whether a switch has marked it.
    pub is_marked: bool,
}

impl Delivery {
    /// One of these values.
    #[inline]
    pub const fn new(now: Time, payload: Bytes, is_marked: bool) -> Self {
        Self { now, payload, is_marked }
    }
}

/// An ACK at the sender. A round trip has passed when `acked` exceeds what `sent` was at its start.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ack {
    /// When its last bit arrives.
    pub now: Time,
    /// How many of the QP's packets are now acknowledged.
    pub acked: u64,
    /// How many are sent.
    pub sent: u64,
}

impl Ack {
    /// One of these values.
    #[inline]
    pub const fn new(now: Time, acked: u64, sent: u64) -> Self {
        Self { now, acked, sent }
    }
}
