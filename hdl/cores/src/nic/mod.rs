//! The NIC core.

#[allow(dead_code)]
mod registers;
