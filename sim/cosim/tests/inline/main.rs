//! `weir_inline` in lockstep with the model. Every cycle of every test here is checked; the assertions come on top.

mod faults;
mod line_rate;
mod order;
mod pacing;
mod passing;
mod random;
mod rig;
