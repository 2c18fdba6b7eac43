//! The in-line core, and the engine in front of it.

use weir_model::inline::{Buffer, InlineSettings};
use weir_model::units::{Bytes, Cycles, Time};

/// A NIC in the wire, behind a transport that knows nothing of grants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inline {
    /// Where frames wait for their QP's rate and window.
    pub buffer: Buffer,
    /// A frame that has waited this long is sent regardless. `None` is two fifths of the shortest timeout of the host's
    /// connections, within the register's range. With the default timeout it is at least the register's reset value.
    pub hold_limit: Option<Time>,
    /// The core asks the engine to hold a QP that has more than this waiting.
    pub hold_threshold: Bytes,
    /// Whether the engine does so. If not, only a full buffer stops it.
    pub obey_hold: bool,
}

impl Inline {
    /// What an unthrottled frame gains in the core, beyond its own length.
    pub const LATENCY: Cycles = Cycles(56);
}

impl Default for Inline {
    fn default() -> Self {
        let hold_threshold = Bytes(InlineSettings::default().hold_threshold.into());
        Self { buffer: Buffer::default(), hold_limit: None, hold_threshold, obey_hold: false }
    }
}
