//! Dart's parameters.

use weir_model::switch::deflection::ENTRIES;
use weir_model::units::{Bytes, Time};

/// What NICs do under Dart. Times that are `None` follow from the round trip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Apportioning {
    /// A QP's window is this at its share. `None` is that of the longest path, with the fetch latency, held ACKs and
    /// 0.5 us more.
    pub round_trip: Option<Time>,
    /// How long a QP still counts after its message's last packet. `None` is an eighth of the round trip.
    pub linger: Option<Time>,
    /// How long it counts after any other packet. `None` is 2048 round trips, and at most 32 ms.
    pub ageing: Option<Time>,
    /// The least time between two counts for one QP. `None` is half the round trip.
    pub spacing: Option<Time>,
    /// That time is also at least this for each QP in the set. `None` is the time of a full packet on the link.
    pub spacing_per_qp: Option<Time>,
    /// After this long a packet draws a count, even an unchanged one. `None` is 8 round trips.
    pub refresh: Option<Time>,
    /// How long after a mark a receiver watches its link. `None` is the time of 16 full packets on it.
    pub probe: Option<Time>,
    /// The share of that time for which a full link is busy.
    pub full: f64,
    /// How long after the last mark there is no congestion. `None` is 8 round trips.
    pub hold: Option<Time>,
    /// Shares add up to the line rate, less that shifted right by this.
    pub drain_shift: u32,
}

impl Default for Apportioning {
    fn default() -> Self {
        let [round_trip, linger, ageing, spacing, spacing_per_qp, refresh, probe, hold] = [None; _];
        Self { round_trip, linger, ageing, spacing, spacing_per_qp, refresh, probe, full: 0.875, hold, drain_shift: 6 }
    }
}

/// Which messages switches deflect, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deflection {
    /// Whether those of all flows may be, or of none. `None` is those of flows under Dart.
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
