//! Prints rust-hdl blocks as width-exact Verilog, and synthesizes it.
//!
//! rust-hdl's own printer leaves widths and precedence to Verilog's rules, which differ from Rust's. [`Export`] prints
//! from the same syntax tree, and refuses what it cannot print exactly.
//!
//! A block goes through four steps: `tree` reads its signals and children, `lower` unrolls its kernel into statements
//! over sized expressions, `drivers` regroups those by the net that they set, and `print` writes the module.

mod about;
mod design;
mod drafts;
mod drivers;
mod error;
mod expr;
mod lower;
mod names;
mod netlist;
mod ports;
mod print;
mod stack;
mod synth;
mod tree;

pub use design::{Export, Module};
pub use error::{Error, Refusal};
pub use ports::{Direction, Field, Port, Top};
pub use stack::on_large_stack;
pub use synth::{Area, Depth, LogicPath, Route, RouteStep};
