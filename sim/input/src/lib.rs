//! Reads users' text as they really write it, and says where it is wrong.

mod error;
pub mod lenient;
mod mistake;
pub mod names;
mod nodes;
pub mod number;
mod read;
pub mod text;

pub use error::Error;
pub use mistake::Mistake;
pub use nodes::Nodes;
pub use read::{lines, read_bytes, read_text};

/// Refuses what does not hold, with the reason.
pub fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}
