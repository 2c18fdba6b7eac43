//! What the in-line core puts around the NIC core, for an engine that knows nothing of doorbells and grants.
//!
//! It holds each outgoing frame in a [`Queue`] of its QP, and rings for the frame's bytes on the wire. Grants pay for
//! those bytes in order. From the ACKs and NAKs that come back, a [`Flight`] works out what to report.

mod flight;
mod gaps;
mod header;
mod queue;
mod registers;

pub use flight::{Answer, Flight, LEAST_REPORT, MEAN_SHIFT, PROMPT_STAMPS, STAMP_SHIFT};
pub use gaps::{GapFinder, LONGEST_GAP_BITS};
pub use header::{Class, Header, LONG_READ_BITS, is_feedback, mark};
pub use queue::{Admission, FORGIVEN_BITS, Frame, Queue};
pub use registers::*;

/// The buffer is handed out in cells of this many bytes. A frame takes whole ones.
pub const CELL: usize = 256;
/// The engine is stalled while fewer cells than this are free.
pub const SPARE_CELLS: usize = 16;
/// While more cells than this hold frames, the engine may send [`METERED_BYTES`] in the link's time for 64. Otherwise a
/// fast one would fill the buffer with frames that nothing throttles, and each loss would waste them all.
pub const UNMETERED_CELLS: usize = 64;
/// The same unless its last frame, ACKs aside, was a connection's and a [`CELL`] or more on the wire. Short frames and jumbo
/// frames need more cells to fill the link.
pub const MORE_UNMETERED_CELLS: usize = 256;
/// A little less than the link carries, so that the buffer drains.
pub const METERED_BYTES: u64 = 63;
/// The core is *jammed* once its buffer has been full for this many cycles, if a request has come since that was last
/// empty. The engine's ACKs may then be stuck behind its data, so the sweep [opens](Flight::open) the windows.
pub const JAM_CYCLES: u64 = 128;
/// So it is after this many without a request, as a window whose packets are lost would otherwise keep out their repeats.
pub const STUCK_CYCLES: u64 = 1 << 18;
/// The longest frame, without FCS, that passes.
pub const MAX_JUMBO: usize = 16_320;

/// The low bits of `line_rate` and `hold_limit` that [`usable_cells`] ignores.
pub const COARSE_BITS: usize = 7;
/// From the product of the rest to cells.
pub const USABLE_SHIFT: usize = 3;
/// The cells of the smallest buffer.
pub const LEAST_CELLS: usize = (32 << 10) / CELL;

/// The engine is stalled while more cells than this hold frames, however large the buffer. They are what a link of
/// `line_rate` Mb/s carries in 1/64 of `hold_limit`, since a host sends all that it holds in each of those.
pub fn usable_cells(line_rate: u32, hold_limit: u32) -> usize {
    LEAST_CELLS.max((((line_rate >> COARSE_BITS) * (hold_limit >> COARSE_BITS)) >> USABLE_SHIFT) as usize)
}

/// How the NIC core meets its transport engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attach {
    /// The engine rings doorbells and waits for grants.
    #[default]
    Grants,
    /// The core sits in the wire. Its pacer then counts bytes on the wire: it adds no overhead to a grant, its largest
    /// grant is `qp_mtu` with that overhead, and no window is below [`LEAST_REPORT`].
    Inline,
}

/// The kind of RAM that holds the buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    /// Block RAM, which every FPGA has.
    #[default]
    Block,
    /// The UltraRAM of AMD's UltraScale+ and Versal parts.
    Ultra,
}

/// The size and kind of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    bytes: usize,
    memory: Memory,
}

/// A size that a buffer cannot have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a buffer holds a power of two from 32KiB to 8MiB, not {0} bytes")]
pub struct BadBufferSize(u64);

impl Buffer {
    /// The cells of the largest.
    pub const MOST_CELLS: usize = (8 << 20) / CELL;

    /// One of so many bytes. The smallest has room for the longest frame.
    pub fn new(bytes: u64, memory: Memory) -> Result<Self, BadBufferSize> {
        let fits = bytes.is_power_of_two() && (LEAST_CELLS..=Self::MOST_CELLS).contains(&(bytes as usize / CELL));
        fits.then_some(Self { bytes: bytes as usize, memory }).ok_or(BadBufferSize(bytes))
    }

    /// Its size.
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The same in cells.
    pub fn cells(self) -> usize {
        self.bytes / CELL
    }

    /// Its kind.
    pub fn memory(self) -> Memory {
        self.memory
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self { bytes: 1 << 20, memory: Memory::Block }
    }
}
