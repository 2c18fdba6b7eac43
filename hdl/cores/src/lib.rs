//! Weir's NIC, in-line and switch cores, in rust-hdl.

// A kernel's statements are hardware: there is no `let`, `+=`, iterator or range test to simplify them with.
#![allow(clippy::needless_range_loop, clippy::manual_range_contains)]
// `LogicStruct` derives public methods without docs.
#![allow(missing_docs)]

#[macro_use]
extern crate weir_derive;

pub mod common;
pub mod inline;
pub mod nic;
pub mod switch;
