//! A scenario's `[switch]`.

use std::collections::BTreeSet;

use serde::Deserialize;
use weir_fabric::{Headroom, Marking, Setup};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Rate};

use super::text::Text;
use super::{Mistake, plain, set};

#[derive(Default, Deserialize)]
pub(super) struct Switch {
    buffer: Option<Text<Bytes>>,
    pfc: Option<bool>,
    headroom: Option<Text<Bytes>>,
    threshold_shift: Option<u8>,
    ecn: Option<bool>,
    kmin: Option<Text<Bytes>>,
    kmax: Option<Text<Bytes>>,
    pmax: Option<f64>,
    #[serde(default)]
    curves: Vec<Curve>,
}

/// How the marking of some ports differs from the rest.
#[derive(Deserialize)]
struct Curve {
    rate: Option<Text<Rate>>,
    tier: Option<usize>,
    kmin: Option<Text<Bytes>>,
    kmax: Option<Text<Bytes>>,
    pmax: Option<f64>,
}

impl Switch {
    pub fn apply(&self, setup: &mut Setup) -> Result<(), Mistake> {
        let switch = &mut setup.switch;
        set(&mut switch.buffer, plain(&self.buffer));
        set(&mut switch.pfc, self.pfc);
        set(&mut switch.headroom, plain(&self.headroom).map(Headroom::Fixed));
        set(&mut switch.shift, self.threshold_shift);
        if self.ecn == Some(false) {
            switch.marking = Marking::All(Ecn::OFF);
            return Ok(());
        }
        let has_curve = self.kmin.or(self.kmax).is_some() || self.pmax.is_some() || !self.curves.is_empty();
        if switch.marking == Marking::All(Ecn::OFF) && (self.ecn == Some(true) || has_curve) {
            return Err("ENABLE_QCN 0 turns marking off; change it with --set ENABLE_QCN=1".to_owned().into());
        }
        let common = Curve { rate: None, tier: None, kmin: self.kmin, kmax: self.kmax, pmax: self.pmax };
        match &mut switch.marking {
            Marking::All(ecn) => common.adjust(ecn),
            Marking::ByRate(curves) => curves.iter_mut().try_for_each(|(_, ecn)| common.adjust(ecn)),
            _ => unreachable!("no reader makes another kind of marking"),
        }
        .map_err(Mistake::at("switch"))?;
        for (index, curve) in self.curves.iter().enumerate() {
            let ecn = curve.select(setup);
            ecn.and_then(|ecn| curve.adjust(ecn)).map_err(Mistake::at(format!("switch.curves.{index}")))?;
        }
        Ok(())
    }
}

impl Curve {
    /// The curve of the ports that this one is for, set apart from the others'.
    fn select<'a>(&self, setup: &'a mut Setup) -> Result<&'a mut Ecn, String> {
        let (topology, marking) = (&setup.topology, &mut setup.switch.marking);
        if let Marking::All(ecn) = *marking {
            *marking = if self.tier.is_some() {
                Marking::ByTier(vec![ecn; topology.tiers().into_iter().max().unwrap_or_default() + 1])
            } else {
                let ports = topology.switches().flat_map(|switch| topology.ports(switch));
                let rates: BTreeSet<_> = ports.map(|port| port.link.rate).collect();
                Marking::ByRate(rates.into_iter().map(|rate| (rate, ecn)).collect())
            };
        }
        match (marking, plain(&self.rate), self.tier) {
            (_, None, None) | (_, Some(_), Some(_)) => Err("it needs either `rate` or `tier`".into()),
            (Marking::ByRate(curves), Some(rate), _) => {
                let curve = curves.iter_mut().find(|(of, _)| *of == rate);
                curve.map(|(_, ecn)| ecn).ok_or_else(|| format!("no switch has a port of {rate}"))
            }
            (Marking::ByTier(curves), _, Some(tier)) => {
                let last = curves.len() - 1;
                curves.get_mut(tier).ok_or_else(|| format!("there is no tier {tier}: they run from 0 to {last}"))
            }
            _ => Err("curves go either all by rate, as ns-3's do, or all by tier".into()),
        }
    }

    fn adjust(&self, ecn: &mut Ecn) -> Result<(), String> {
        let (kmin, kmax) = (plain(&self.kmin).unwrap_or(ecn.kmin), plain(&self.kmax).unwrap_or(ecn.kmax));
        let pmax = self.pmax.unwrap_or(f64::from(ecn.pmax) / 65_536.0);
        *ecn = Ecn::new(kmin, kmax, pmax).ok_or_else(|| {
            if kmin > kmax {
                format!("kmin ({kmin}) must be at most kmax ({kmax})")
            } else if (0.0..=1.0).contains(&pmax) {
                format!("kmax ({kmax}) must be under 4 GiB")
            } else {
                format!("pmax ({pmax}) must be from 0 to 1, or a percentage such as \"20%\"")
            }
        })?;
        Ok(())
    }
}
