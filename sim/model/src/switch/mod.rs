//! What a switch decides about a frame: where it goes, whether it is admitted, whom to pause and whether to mark it.
//!
//! The fabric and the lockstep checker call these functions, and the blocks of `weir_switch` compute the same values.
//! A frame's life is [`Route::port`], [`Account::admit`] and [`Account::pause`] when it arrives, then
//! [`Account::release`], [`Account::resume`] and [`Ecn::marks`] when its transmission starts. Frames on the control
//! priority are routed, and skip the rest.

mod buffer;
mod capacity;
pub mod deflection;
mod ecn;
pub mod encc;
mod forwarding;
mod headers;
mod outline;
pub mod registers;
mod reset_values;
mod settings;
mod tables;

pub use buffer::{Account, Admission, Allowance, Pool};
pub use capacity::{CELL_WORDS, Capacity, PATIENCE, Refusal, WINDOW_WORDS, WORD, stored_words};
pub use ecn::{Ecn, Random, mark, mark_frame};
pub use forwarding::{FlowKey, Route, ecmp_hash, ecmp_member};
pub use headers::{Audience, Headers, classify};
pub use outline::{Cable, Outline, slowest_response};
pub use settings::{Port, Settings};
pub use tables::{Groups, forwarding_writes};
