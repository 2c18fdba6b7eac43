//! The cores' registers, with no model beside them. No bench here is ever reset.

mod lossless;
mod ranges;
