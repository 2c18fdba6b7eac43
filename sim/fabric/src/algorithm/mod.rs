//! Congestion control algorithms for the model: the trait that one implements, and two baselines.

mod dart;
mod dcqcn;
mod encc;
mod hpcc;
mod laws;
mod timely;

use std::fmt::Debug;

use weir_model::frame::{Count, Notice};
use weir_model::units::{Bytes, Rate, Time};

pub use self::hpcc::Hpcc;
pub(crate) use self::laws::{Law, Laws, MAX_PLUGINS, Note, Passage, Plugin, Seat};
pub use self::timely::Timely;
use crate::Framing;

/// The most bytes that an algorithm may add to a packet.
pub const MAX_HEADER: u16 = 1024;

/// An algorithm. The implementing type holds its parameters; its state is in the associated types.
///
/// Each data packet carries a [`Self::Feedback`] from [`Self::on_send`] through [`Self::on_forward`] at every switch to
/// [`Self::on_receive`], and its ACK brings it back to [`Self::on_ack`]. Of packets that are acknowledged together, the
/// last one's comes back. The sender's hooks act by changing a [`Throttle`].
///
/// The hooks of one sender, receiver or port are called in order of time. Those of different nodes are not, so they
/// must share no state.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait Algorithm: Clone + Debug + Send + Sync + 'static {
    /// What a sending QP keeps.
    type Sender: Send;
    /// What a receiving QP keeps.
    type Receiver: Default + Send;
    /// What a switch keeps for each output port.
    type Port: Default + Send;
    /// What travels with a packet and its ACK.
    type Feedback: Default + Send;

    /// Whether packets carry feedback. If not, `on_forward`, `on_receive` and `on_ack` are never called. If so, the
    /// algorithm cannot control a READ, whose data is not acknowledged.
    const HEARS_ACKS: bool = true;
    /// Whether it has an [`Self::on_forward`]. A run is faster without.
    const HEARS_SWITCHES: bool = true;
    /// Whether the receiver's NIC answers marks with CNPs, for [`Self::on_cnp`].
    const HEARS_CNPS: bool = false;

    /// Says what is wrong with the parameters, before any run.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Each parameter's key, and its value for a sender on `path` as a scenario would give it, defaults included. The
    /// resolved scenario shows them.
    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The bytes that its feedback adds to each data packet and ACK, up to [`MAX_HEADER`].
    fn header(&self, framing: Framing) -> u16 {
        0
    }

    /// A QP is about to send for the first time, at the line rate and with its flow's window.
    fn start(&self, path: &Path, throttle: &mut Throttle) -> Self::Sender;

    /// It sends a data packet.
    fn on_send(&self, sender: &mut Self::Sender, sent: &Sent, feedback: &mut Self::Feedback, throttle: &mut Throttle) {}

    /// The packet starts to leave a switch.
    fn on_forward(&self, port: &mut Self::Port, hop: &Hop, feedback: &mut Self::Feedback) {}

    /// The packet reaches its receiver.
    fn on_receive(&self, receiver: &mut Self::Receiver, delivery: &Delivery, feedback: &mut Self::Feedback) {}

    /// Its ACK, or a NAK, reaches the sender.
    fn on_ack(&self, sender: &mut Self::Sender, ack: &Ack, feedback: &Self::Feedback, throttle: &mut Throttle) {}

    /// A CNP reaches the sender.
    fn on_cnp(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {}

    /// A switch's notice reaches the sender. Switches send them only on the priorities of flows under ENCC.
    fn on_notice(&self, sender: &mut Self::Sender, notice: Notice, throttle: &mut Throttle) {}

    /// A receiver's count reaches the sender. It is hidden because only QPs under Dart get them, never an added algorithm.
    #[doc(hidden)]
    fn on_count(&self, sender: &mut Self::Sender, count: Count, throttle: &mut Throttle) {}

    /// The sender has found a packet lost, by a NAK or a timeout, and its NIC has slow restart on.
    fn on_loss(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {}

    /// The time in [`Throttle::timer`] has come, and has been cleared.
    fn on_timer(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {}
}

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
    /// When to call [`Algorithm::on_timer`].
    pub timer: Option<Time>,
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
}

impl Path {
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
    /// Its payload.
    pub payload: Bytes,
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
