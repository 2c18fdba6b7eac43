//! A sender's control law, written once.
//!
//! A [`Law`] is ordinary Rust over fixed-point [numbers](Number). A number is an integer, or it stands for a wire. The
//! fabric calls a law with integers. Called with wires, the same code leaves a graph of its operations, which
//! [`hardware`] cuts into the stages of a rust-hdl block.
//!
//! ```
//! use weir_law::prelude::*;
//!
//! fields! {
//!     /// Each CNP cuts the rate, and each round trip raises it.
//!     pub struct Aimd {
//!         /// The share of the rate that a cut leaves.
//!         keep: Fraction = 0.5,
//!     }
//!
//!     pub struct State {
//!         rate: Rate,
//!     }
//! }
//!
//! impl Law for Aimd {
//!     const NAME: &str = "aimd";
//!     type State = State;
//!
//!     fn on(&self, qp: &mut Qp<State>, event: Event) {
//!         let rate = match event {
//!             Event::Start => qp.path.line_rate,
//!             Event::Cnp { .. } => qp.rate * self.keep,
//!             Event::Ack { is_timed, .. } => qp.rate + is_timed.select(100, 0),
//!             _ => return,
//!         };
//!         qp.rate = rate.min(qp.path.line_rate).saturate();
//!     }
//!
//!     fn pace(&self, qp: &Qp<State>) -> Pace {
//!         Pace::at(qp.rate)
//!     }
//! }
//!
//! let law = weir_law::AnyLaw::of::<Aimd>().unwrap();
//! assert!(law.hears(weir_law::Kind::Cnp) && !law.hears(weir_law::Kind::Notice));
//! ```

mod algorithms;
mod any;
mod declare;
mod event;
mod graph;
pub mod hardware;
mod law;
pub mod laws;
mod number;
mod op;
mod reciprocal;
mod refusal;
mod sender;
mod survey;
mod word;

pub use algorithms::Algorithms;
pub use any::{AnyLaw, AnySender};
pub use declare::{Field, Fields};
pub use event::Kind;
pub use number::{Fixed, Format, Stored, Unit};
pub use prelude::*;
pub use refusal::Refusal;
pub use sender::{Effects, Paced, Sender, Timer};
pub use word::{Overflow, Word};

/// All that a law's file needs.
pub mod prelude {
    pub use crate::event::Event;
    pub use crate::fields;
    pub use crate::law::{Law, Pace, Path, Qp};
    pub use crate::number::{Bit, Bytes, Fraction, Num, Number, Rate, RoundTrip, Signed, Time, Unsigned};
    pub use crate::reciprocal::Reciprocal;
}
