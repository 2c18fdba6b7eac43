//! What every block's file uses.

pub(crate) use super::bytes::{placed_at, swap_bytes};
pub(crate) use super::widths::*;
pub(crate) use rust_hdl_core::prelude::*;
pub(crate) use rust_hdl_widgets::prelude::{DFF, DFFWithInit, SyncROM, dff_setup};
pub(crate) use weir_kernel::kernel;
