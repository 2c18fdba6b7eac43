//! ENCC's sender. Its twin is `weir_model::nic::encc`.

mod law;
mod offers;
mod registers;

pub(super) use law::{EnccLaw, Rounds};
pub(super) use registers::{EnccRegisters, EnccSettings};
