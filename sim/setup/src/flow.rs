//! The messages that a fabric carries.

use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;

/// What sets a QP's rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Nothing: it sends at the line rate.
    #[default]
    None,
    /// It sends at this rate on the wire, a whole number of Mb/s.
    Fixed(Rate),
    /// An algorithm that [`Setup::add_algorithm`](crate::Setup::add_algorithm) has added.
    Algorithm(AlgorithmId),
}

impl Control {
    /// Its algorithm, if it is one.
    #[inline]
    pub const fn algorithm(self) -> Option<AlgorithmId> {
        if let Self::Algorithm(id) = self { Some(id) } else { None }
    }

    pub(crate) fn name<'a>(self, of_algorithm: impl FnOnce(AlgorithmId) -> Option<&'a str>) -> &'a str {
        match self {
            Self::None => "none",
            Self::Fixed(_) => "fixed",
            Self::Algorithm(id) => of_algorithm(id).unwrap_or("unknown"),
        }
    }
}

/// One of a setup's algorithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlgorithmId(pub(crate) u16);

impl AlgorithmId {
    /// Its place among them.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The operation that moves a flow's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verb {
    /// RDMA WRITE.
    #[default]
    Write,
    /// SEND, for which a receive buffer is always posted.
    Send,
    /// RDMA READ, which the receiving host posts.
    Read,
}

/// One message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    /// The sending host.
    pub from: NodeId,
    /// The receiving host.
    pub to: NodeId,
    /// The payload.
    pub size: Bytes,
    /// When it is posted, unless it has to wait for another.
    pub start: Time,
    /// Its priority: 0 to 7. Hardware keeps 6 for ACKs and CNPs.
    pub priority: u8,
    /// What sets its rate.
    pub control: Control,
    /// It waits while this much payload is unacknowledged; 0 for no window.
    pub window: Bytes,
    /// ns-3's destination port. Only that framing's ECMP hash reads it.
    pub dest_port: u16,
    /// How its data is moved.
    pub verb: Verb,
    /// Flows with the same label, poster and peer are the messages of one QP, in order of start. They must agree in
    /// priority, control and window. A flow without a label has a QP of its own.
    pub qp: Option<u32>,
    /// It waits until this earlier flow is complete at its own posting host: acknowledged if that host posted it, and
    /// otherwise received.
    pub after: Option<u32>,
    /// The run does not wait for it.
    pub background: bool,
    /// Its window shrinks in proportion to its rate, as with ns-3's `VAR_WIN`.
    pub window_follows_rate: bool,
    /// Flows with the same label and receiver are an announced incast: its first packet tells the receiver of them all.
    pub announced: Option<u32>,
}

impl Flow {
    /// The largest size.
    pub const MAX_SIZE: Bytes = Bytes(1 << 50);

    /// A WRITE that starts at time 0, on priority 3, with no control and no window.
    pub fn new(from: NodeId, to: NodeId, size: Bytes) -> Self {
        Self {
            from,
            to,
            size,
            start: Time(0),
            priority: 3,
            control: Control::None,
            window: Bytes(0),
            dest_port: 100,
            verb: Verb::Write,
            qp: None,
            after: None,
            background: false,
            window_follows_rate: false,
            announced: None,
        }
    }

    /// The packets that its data takes, each with up to `mtu` bytes of payload. An empty message takes one.
    #[inline]
    pub fn packets(&self, mtu: u32) -> u64 {
        self.size.0.div_ceil(mtu.into()).max(1)
    }

    /// The host that posts it, and then the other.
    #[inline]
    pub fn hosts(&self) -> [NodeId; 2] {
        if self.verb == Verb::Read { [self.to, self.from] } else { [self.from, self.to] }
    }
}
