//! `weir_nic` in lockstep with the model. Every cycle of every test here is checked; the assertions come on top.

mod behaviour;
mod connections;
mod damage;
mod dart;
mod encc;
mod faults;
mod ipv6;
mod laws;
mod line_rate;
mod lossy;
mod numbers;
mod random;
mod ranges;
mod rig;
#[path = "../../src/soak.rs"]
mod soak;
mod soaking;
mod strangers;
#[path = "../../src/wait.rs"]
mod wait;

use weir_cosim::Error;
