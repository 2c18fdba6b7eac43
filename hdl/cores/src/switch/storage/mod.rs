//! Where frames wait: in one memory at each input, and for their last stretch in a window at their output.
//!
//! ```text
//!            the store of each input                                  each output
//!
//! beats --> intake --> cell memory ---------------------> crossbar --> windows --> beats
//!                                                            ^           |
//!                                                            v           |
//! fates -+-> stamper --> lists --------------------------> mover         |
//!        |      ^           ^                                ^           |
//!        |      +-----------+--- tails and limits -----------|-----------+
//!        +-> discards ---------------------------------------+
//! ```
//!
//! The frames of one output and class form a *queue*. Its cells are numbered in order of arrival, and a cell's number
//! is also its place in the output's window. So frames may cross in any order, and still leave in the right one. A
//! frame crosses only once the window has room for all of it, so an output that stalls holds up no input.

mod arbiter;
mod crossbar;
mod discards;
mod intake;
mod lists;
mod mover;
mod poller;
mod stamper;
mod store;
mod window;
mod windows;

pub(super) use crossbar::Crossbar;
pub(super) use mover::Start;
pub(super) use store::Store;
pub(super) use window::Head;
pub(super) use windows::Windows;

use super::records::{FrameCells, Label};
use crate::common::prelude::*;
use crate::common::record;
use weir_model::switch::{CELL_WORDS, Capacity, WINDOW_WORDS};

quantities! {
    /// A cell's number in its queue, which wraps.
    Offset: OFFSET_BITS = PORT_BITS + CELLS_BITS + 1;
}

/// A frame's last cell is its last byte without this many bits.
const LAST_CELL_SHIFT: usize = BEAT_SHIFT + clog2(CELL_WORDS);

/// The bits of an [`Offset`] that a switch needs: two of one queue differ by less than half their range.
fn offset_mask(capacity: &Capacity) -> Offset {
    let longest_queue =
        (capacity.ports() * capacity.class_words(1).max(capacity.class_words(0)) + WINDOW_WORDS) / CELL_WORDS;
    (2 * (longest_queue + 1).next_power_of_two() - 1).to_bits()
}

record! {
    /// What an output tells all inputs of one class.
    pub(super) struct Span {
        /// The number after the queue's last cell.
        tail: Offset,
        /// The number after the last that its window has room for.
        limit: Offset,
    }

    /// One of an input's lists: that of the frames for one queue.
    pub(super) struct List {
        valid: bool,
        port: PortNumber,
        class: Class,
    }

    /// A frame in an input's memory.
    pub(super) struct Queued {
        cell: Cell,
        /// The number after its last cell.
        end: Offset,
        label: Label,
    }

    /// A frame that crosses to an output.
    pub(super) struct Crossing {
        valid: bool,
        /// The crossbar fills this in.
        input: PortNumber,
        class: Class,
        /// The low bits of its `end`: a place in the window, below the lap.
        end: FrameCells,
        label: Label,
    }

    /// What an input asks of the crossbar, with a bit for each output.
    pub(super) struct Bid {
        /// It has a frame for these, and could start it in the next cycle.
        offers: Ports,
        /// It takes up the grant of this one.
        accepts: Ports,
        /// It is sending to this one, and will not be done in the next cycle.
        holds: Ports,
    }
}
