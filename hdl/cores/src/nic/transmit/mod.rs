//! The transmit side.
//!
//! ```text
//! transport --> intake --> a lane for each priority --> merge --> MAC
//!                   CNPs, counts --> control builder ----^
//! ```

mod control_builder;
mod intake;
mod lanes;
mod merge;

pub(super) use control_builder::ControlBuilder;
pub(super) use intake::FrameIntake;
pub(crate) use intake::Handover;
pub(super) use lanes::Lanes;
pub(super) use merge::Merge;

use crate::common::prelude::*;
use crate::common::record;

record! {
    /// One beat of a frame.
    pub(crate) struct Word {
        data: Data,
        keep: Keep,
        last: bool,
    }

    /// What to do with a [`Word`] from the transport.
    pub(super) struct Placement {
        lane: Priority,
        store: bool,
        /// It ends a good frame.
        commit: bool,
        /// It ends a frame that is dropped.
        discard: bool,
    }
}
