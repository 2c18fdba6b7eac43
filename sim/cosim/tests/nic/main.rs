//! `weir_nic` in lockstep with the model. Every cycle of every test here is checked; the assertions come on top.

mod behaviour;
mod damage;
mod dart;
mod encc;
mod faults;
mod ipv6;
mod line_rate;
mod lossy;
mod random;
mod rig;
#[path = "../../src/soak.rs"]
mod soak;
mod soaking;
#[path = "../../src/wait.rs"]
mod wait;

use weir_cosim::Error;
