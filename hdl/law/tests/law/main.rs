//! Laws as integers, as real numbers and as hardware.

mod numbers;
mod pipeline;
mod random;
mod real;
mod refusals;
