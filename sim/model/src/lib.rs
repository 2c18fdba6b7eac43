//! Units, frames, control laws, switch decisions and register maps of Weir. No I/O happens here.

pub mod classify;
pub mod frame;
pub mod inline;
pub mod nic;
pub mod registers;
pub mod switch;
pub mod units;
