//! A scenario's `[switch]`.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use toml::Value;
use weir_fabric::{Headroom, Marking, Setup};
use weir_input::names::{choose, truth};
use weir_input::text::Text;
use weir_input::{Mistake, Nodes};
use weir_model::frame::PRIORITIES;
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Rate};
use weir_routing::Topology;

use super::{plain, set};

pub(super) const HEADROOMS: [(&str, Headroom); 3] =
    [("standard", Headroom::Standard), ("least", Headroom::Least), ("ns3", Headroom::ThreeDelays)];

#[derive(Default, Deserialize)]
pub(crate) struct Switch {
    buffer: Option<Text<Bytes>>,
    pfc: Option<Lossless>,
    headroom: Option<Text<Room>>,
    threshold_shift: Option<u8>,
    threshold_rate: Option<Text<Rate>>,
    ecn: Option<bool>,
    kmin: Option<Text<Bytes>>,
    kmax: Option<Text<Bytes>>,
    pmax: Option<f64>,
    #[serde(default)]
    curves: Vec<Curve>,
}

/// A bit for each priority that has PFC: all or none for a boolean, or those of a list.
#[derive(Clone, Copy)]
struct Lossless(u8);

impl<'de> Deserialize<'de> for Lossless {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let text = weir_input::text::text(&value);
        if let (false, Ok(is_on)) = (value.is_array(), truth(&text)) {
            return Ok(Self(if is_on { u8::MAX } else { 0 }));
        }
        let bit = |priority: u32| (priority < PRIORITIES as u32).then(|| 1 << priority);
        let bits = |list: Nodes| list.iter().try_fold(0, |bits, number| Some(bits | bit(number.0)?));
        let bits = if value.as_array().is_some_and(Vec::is_empty) { Some(0) } else { text.parse().ok().and_then(bits) };
        let why = || format!("{text:?} is neither true nor false, nor a list of priorities from 0 to 7 such as [3, 5]");
        bits.map(Self).ok_or_else(|| serde::de::Error::custom(why()))
    }
}

/// A size, or one of [`HEADROOMS`].
#[derive(Clone)]
struct Room(Headroom);

impl FromStr for Room {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().starts_with(char::is_alphabetic) {
            return choose(text, "headroom", &HEADROOMS).map(Self).map_err(|why| why + ", or a size");
        }
        text.parse().map(|size| Self(Headroom::Fixed(size))).map_err(|why| format!("{why}"))
    }
}

/// How the marking of some ports differs from the rest.
#[derive(Clone, Copy, Deserialize)]
struct Curve {
    rate: Option<Text<Rate>>,
    tier: Option<usize>,
    kmin: Option<Text<Bytes>>,
    kmax: Option<Text<Bytes>>,
    pmax: Option<f64>,
}

/// The tier and the rate of each kind of port that switches have.
pub(super) fn kinds_of_port(topology: &Topology) -> BTreeSet<(usize, Rate)> {
    let switches = topology.nodes().zip(topology.tiers()).filter(|(node, _)| topology.is_switch(*node));
    switches.flat_map(|(node, tier)| topology.ports(node).iter().map(move |port| (tier, port.link.rate))).collect()
}

impl Switch {
    pub(super) fn apply(&self, setup: &mut Setup) {
        let switch = &mut setup.switch;
        set(&mut switch.buffer, plain(&self.buffer));
        if let Some(Lossless(bits)) = self.pfc {
            (switch.pfc, switch.lossy_priorities) = (bits != 0, if bits == 0 { 0 } else { !bits });
        }
        set(&mut switch.headroom, plain(&self.headroom).map(|room| room.0));
        set(&mut switch.shift, self.threshold_shift);
        if self.threshold_shift.is_some() || self.threshold_rate.is_some() {
            switch.shift_rate = plain(&self.threshold_rate);
        }
    }

    /// The default curves follow from what drops would cost, so the flows and their recovery must be set first.
    pub(crate) fn apply_marking(&self, setup: &mut Setup) -> Result<(), Mistake> {
        let switch = &mut setup.switch;
        if self.ecn == Some(false) {
            switch.marking = Marking::All(Ecn::OFF);
            return Ok(());
        }
        let has_curve = self.kmin.or(self.kmax).is_some() || self.pmax.is_some() || !self.curves.is_empty();
        if switch.marking == Marking::All(Ecn::OFF) && (self.ecn == Some(true) || has_curve) {
            return Err("ENABLE_QCN 0 turns marking off; change it with --set ENABLE_QCN=1".to_owned().into());
        }
        if has_curve {
            setup.switch.marking = self.marking(setup)?;
        }
        Ok(())
    }

    /// What its keys make of the setup's curves, for each tier and rate.
    fn marking(&self, setup: &Setup) -> Result<Marking, Mistake> {
        let (kinds, base) = (kinds_of_port(&setup.topology), setup.curves());
        for (index, curve) in self.curves.iter().enumerate() {
            curve.check(&kinds).map_err(Mistake::at(format!("switch.curves.{index}")))?;
        }
        let mut tiers = Vec::new();
        for &(tier, rate) in &kinds {
            let common = Curve { rate: None, tier: None, kmin: self.kmin, kmax: self.kmax, pmax: self.pmax };
            let own = self.curves.iter().enumerate().filter(|(_, curve)| curve.is_for(tier, rate));
            let key = own.clone().next_back().map_or("switch".into(), |(index, _)| format!("switch.curves.{index}"));
            let curve = own.fold(common, |below, (_, curve)| curve.over(below));
            let ecn = base(rate, tier).and_then(|ecn| curve.adjust(ecn, setup.switch.marking == Marking::Scaled));
            tiers.resize(tiers.len().max(tier + 1), Vec::new());
            tiers[tier].push((rate, ecn.map_err(Mistake::at(key))?));
        }
        Ok(Marking::ByTier(tiers.into_iter().map(Marking::ByRate).collect()))
    }
}

impl Curve {
    fn is_for(&self, tier: usize, rate: Rate) -> bool {
        self.tier.is_none_or(|own| own == tier) && plain(&self.rate).is_none_or(|own| own == rate)
    }

    fn check(&self, kinds: &BTreeSet<(usize, Rate)>) -> Result<(), String> {
        let last = kinds.last().map_or(0, |(tier, _)| *tier);
        match (plain(&self.rate), self.tier) {
            (None, None) => Err("it needs `rate`, `tier` or both".into()),
            _ if kinds.iter().any(|&(tier, rate)| self.is_for(tier, rate)) => Ok(()),
            (Some(rate), None) => Err(format!("no switch has a port of {rate}")),
            (Some(rate), Some(tier)) if tier <= last => Err(format!("no switch of tier {tier} has a port of {rate}")),
            (_, Some(tier)) => Err(format!("there is no tier {tier}: they run from 0 to {last}")),
        }
    }

    fn over(&self, below: Self) -> Self {
        Self { kmin: self.kmin.or(below.kmin), kmax: self.kmax.or(below.kmax), pmax: self.pmax.or(below.pmax), ..below }
    }

    /// A threshold that `is_default` gives way to one that is given.
    fn adjust(&self, ecn: Ecn, is_default: bool) -> Result<Ecn, String> {
        let (kmin, kmax) = match (plain(&self.kmin), plain(&self.kmax)) {
            (Some(kmin), None) if is_default && kmin > ecn.kmax => (kmin, Bytes(kmin.0.saturating_mul(4))),
            (None, Some(kmax)) if is_default && kmax < ecn.kmin => (Bytes(kmax.0 / 4), kmax),
            (kmin, kmax) => (kmin.unwrap_or(ecn.kmin), kmax.unwrap_or(ecn.kmax)),
        };
        let pmax = self.pmax.unwrap_or(f64::from(ecn.pmax) / 65_536.0);
        Ecn::new(kmin, kmax, pmax).ok_or_else(|| {
            if kmin > kmax {
                format!("kmin ({kmin}) must be at most kmax ({kmax})")
            } else if (0.0..=1.0).contains(&pmax) {
                format!("kmax ({kmax}) must be under 4 GiB")
            } else {
                format!("pmax ({pmax}) must be from 0 to 1, or a percentage such as \"20%\"")
            }
        })
    }
}
