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
pub(super) use intake::{FrameIntake, Handover};
pub(super) use lanes::Lanes;
pub(super) use merge::Merge;

use crate::common::record;
use rust_hdl_core::prelude::*;

record! {
    /// One beat of a frame.
    pub(super) struct Word {
        data: Bits<512>,
        keep: Bits<64>,
        last: bool,
    }

    /// What to do with a [`Word`] from the transport.
    pub(super) struct Placement {
        lane: Bits<3>,
        store: bool,
        /// It ends a good frame.
        commit: bool,
        /// It ends a frame that is dropped.
        discard: bool,
    }
}
