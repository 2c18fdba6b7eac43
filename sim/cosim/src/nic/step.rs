//! A NIC's outputs.

use weir_model::nic::{Grant, PacedRate};
use weir_model::units::Cycles;

/// What a NIC gave in one cycle.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Step<'a> {
    /// A grant for the transport.
    pub grant: Option<Grant>,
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
