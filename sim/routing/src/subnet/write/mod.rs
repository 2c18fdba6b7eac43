//! Writes a routed subnet for other tools than OpenSM.

mod picture;
mod records;
mod registers;
#[cfg(test)]
mod tests;

pub use self::registers::{Cores, Registers};
