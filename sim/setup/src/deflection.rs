//! Deflection: switches send a short message round a long queue, by another port of its route.

use weir_model::switch::deflection::ENTRIES;
use weir_model::units::{Bytes, Time};

/// Which messages switches deflect, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deflection {
    /// Whether those of all flows may be, or of none. `None` is those whose algorithm
    /// [asks for it](crate::algorithm::Algorithm::DEFLECTS).
    pub enabled: Option<bool>,
    /// The longest message that gets tokens.
    pub short: Bytes,
    /// How many times a message may be deflected: 1 to 7.
    pub tokens: u8,
    /// A queue is long above this. `None` is 15 KB, or two thirds of its port's Kmin if that is less.
    pub threshold: Option<Bytes>,
    /// How many messages an input can have under way on a detour.
    pub entries: usize,
    /// An entry without packets is dropped after this long, or up to twice that. No packet may be held up for longer.
    pub ageing: Time,
}

impl Default for Deflection {
    fn default() -> Self {
        let (short, ageing) = (Bytes(16 << 10), Time::us(10_000));
        Self { enabled: None, short, tokens: 4, threshold: None, entries: ENTRIES, ageing }
    }
}
