//! The settings that all switches of a run have in common.

use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Rate};

/// The rate of the ports for which the default thresholds are stated.
const REFERENCE: Rate = Rate::gbps(100);

/// The room that a switch keeps, for each port that data can reach, for what arrives while a pause takes effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Headroom {
    /// Enough for a peer that takes all the time to stop that IEEE 802.3 allows it. In a buffer that cannot hold that, as
    /// much as fits, and no less than the next.
    #[default]
    Standard,
    /// Enough for Weir's own nodes: the link's round trip, half a microsecond to react, and three frames.
    Least,
    /// Three times the link's delay on every port, as in ns-3. That is too little on a short link.
    ThreeDelays,
    /// This much.
    Fixed(Bytes),
}

/// Which ECN curve each switch port has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marking {
    /// From 400 KB to 1.6 MB at 100 Gb/s, and at other rates from and to queues that take as long to send. A
    /// small buffer that drops [lowers both](crate::Setup::curves).
    #[default]
    Scaled,
    /// The same on every port.
    All(Ecn),
    /// One for each link rate.
    ByRate(Vec<(Rate, Ecn)>),
    /// A choice for each tier: first the switches that have hosts, then their neighbours, and so on.
    ByTier(Vec<Marking>),
}

impl Marking {
    /// The curve of a port of this rate, on a switch of this tier.
    pub fn curve(&self, rate: Rate, tier: usize) -> Result<Ecn, String> {
        match self {
            Self::Scaled => Ok(scaled(rate, Bytes(u64::MAX))),
            Self::All(ecn) => Ok(*ecn),
            Self::ByRate(curves) => {
                let curve = curves.iter().find(|(of, _)| *of == rate);
                curve.map(|(_, ecn)| *ecn).ok_or_else(|| format!("no ECN thresholds are given for its ports of {rate}"))
            }
            Self::ByTier(tiers) => tiers
                .get(tier)
                .ok_or_else(|| format!("no ECN thresholds are given for its tier, {tier}"))?
                .curve(rate, tier),
        }
    }
}

/// The default curve of a port, with `kmin` at most this.
pub(crate) fn scaled(rate: Rate, most: Bytes) -> Ecn {
    // A queue of one or two frames is no congestion, however slow the port.
    let kmin = (rate.0 / (REFERENCE.0 / 400_000)).min(most.0).clamp(10_000, 1_000_000_000);
    Ecn::new(Bytes(kmin), Bytes(4 * kmin), 0.2).expect("the curve is valid")
}

/// What all switches have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchSetup {
    /// The size of each one's buffer.
    pub buffer: Bytes,
    /// Whether a port over its threshold is paused. If not, its frames are dropped.
    pub pfc: bool,
    /// A bit for each priority whose frames are dropped even so.
    pub lossy_priorities: u8,
    /// Each port's headroom.
    pub headroom: Headroom,
    /// A port's threshold is the free buffer shifted right by this, less one for each doubling of its rate over the next.
    pub shift: u8,
    /// The rate up to which that shift holds. `None` is that of the slowest link of a host that has a flow.
    pub shift_rate: Option<Rate>,
    /// The ECN curves.
    pub marking: Marking,
}

impl Default for SwitchSetup {
    fn default() -> Self {
        Self {
            buffer: Bytes(32 << 20),
            pfc: true,
            lossy_priorities: 0,
            headroom: Headroom::Standard,
            shift: 3,
            shift_rate: Some(REFERENCE),
            marking: Marking::Scaled,
        }
    }
}

impl SwitchSetup {
    /// A `kmin` that one input reaches before it drops, in whole KB. At a shift of 3 an input may hold a ninth of the
    /// buffer. A lesser shift leaves it as it is, so that `kmax` stays within a third.
    pub(crate) fn kmin_before_drops(&self) -> Bytes {
        Bytes((self.buffer.0 / 12_000).unbounded_shr(self.shift.saturating_sub(3).into()) * 1000)
    }

    /// Whether PFC guards a priority.
    #[inline]
    pub fn is_lossless(&self, priority: u8) -> bool {
        self.pfc && self.lossy_priorities.checked_shr(priority.into()).is_some_and(|lossy| lossy & 1 == 0)
    }
}
