//! A NIC's outputs.

use weir_model::nic::{Grant, PacedRate};
use weir_model::units::Cycles;

/// What the in-line core asks of an engine that can hold a QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hold {
    /// The QP.
    pub qp: u16,
    /// This is about its READ responses, and not its requests.
    pub response: bool,
    /// More of them wait than `hold_threshold`.
    pub is_long: bool,
}

/// What a NIC gave in one cycle.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Step<'a> {
    /// A grant for the transport.
    pub grant: Option<Grant>,
    /// What an in-line core asks of its engine.
    pub hold: Option<Hold>,
    /// A frame that has left, and the cycle in which it began on the wire.
    pub sent: Option<(&'a [u8], Cycles)>,
    /// A QP, and the rate that it is now paced at.
    pub rate: Option<(u16, PacedRate)>,
    /// A loss has lowered that rate.
    pub is_slow_restart: bool,
    /// The receiver has taken a mark for its own congestion.
    pub withheld_mark: bool,
    /// It has found congestion in the network.
    pub fell_back: bool,
}
