//! AXI interfaces, found by the prefix of their ports' names.
//!
//! Each helper has a `drive` to call before a tick and a `sample` to call after it, so any number can share a bench.
//! Neither allocates once its buffers have grown.

mod lite;
mod sink;
mod source;

pub use lite::{AxiLite, Completion};
pub use sink::{FrameSink, Received};
pub use source::{Beat, FrameSource, Queued};

use crate::{Bench, Error, Port};

const BEAT_BYTES: usize = 64;

/// A fault in the cycle that `bench` has just run.
#[cold]
fn protocol_error(bench: &Bench, interface: &str, fault: String) -> Error {
    Error::Protocol { cycle: bench.cycles().saturating_sub(1), interface: interface.into(), fault }
}

/// The ports of a 512-bit AXI4-Stream.
struct Stream {
    valid: Port,
    data: Port,
    keep: Port,
    last: Port,
    ready: Option<Port>,
    id: Option<Port>,
    user: Option<Port>,
}

impl Stream {
    fn find(bench: &Bench, prefix: &str) -> Result<Self, Error> {
        let port = |name| bench.port(&format!("{prefix}_{name}"));
        let (data, keep) = (port("tdata")?, port("tkeep")?);
        if (data.width(), keep.width()) != (8 * BEAT_BYTES, BEAT_BYTES) {
            return Err(Error::Usage(format!("{prefix} must have 512 bits of tdata and 64 of tkeep")));
        }
        let [ready, id, user] = ["tready", "tid", "tuser"].map(|name| port(name).ok());
        Ok(Self { valid: port("tvalid")?, data, keep, last: port("tlast")?, ready, id, user })
    }

    #[inline]
    fn is_ready(&self, bench: &Bench) -> bool {
        self.ready.is_none_or(|ready| bench.get_bit(ready))
    }
}
