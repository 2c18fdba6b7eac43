//! `weir_inline` in lockstep with the model. Every cycle of every test here is checked; the assertions come on top.

mod both_ways;
mod faults;
mod guide;
mod line_rate;
mod order;
mod pacing;
mod passing;
mod random;
mod rig;
#[path = "../../src/soak.rs"]
mod soak;
mod stale;
#[path = "../../src/wait.rs"]
mod wait;

use weir_cosim::Error;
