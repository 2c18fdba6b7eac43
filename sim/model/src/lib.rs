//! Units, frames, control laws, switch decisions and register maps of Weir. No I/O happens here.

pub mod frame;
pub mod units;
