//! ns-3's error rates and `LINK_DOWN`.

use std::collections::HashMap;

use weir_fabric::{Fault, Links, Loss, Outage, Setup};
use weir_model::units::Time;
use weir_routing::{NodeId, Topology};

use super::config::Config;
use super::words::Word;

/// `LINK_DOWN` counts from here, where ns-3's traffic starts by custom.
const ORIGIN: Time = Time::us(2_000_000);

pub(super) fn error_rate(word: Word) -> Result<f64, String> {
    let what = "an error rate from 0 to 1";
    Some(word.parse(what)?).filter(|rate| (0.0..=1.0).contains(rate)).ok_or_else(|| word.unexpected(what))
}

pub(super) fn usual_error_rate(config: &Config) -> Result<f64, String> {
    Ok(config.with("ERROR_RATE_PER_LINK", error_rate)?.unwrap_or(0.0))
}

/// The faults of a topology, given the ends and the error rate of each of its links in order.
pub(super) fn losses(links: &[([NodeId; 2], f64)]) -> Vec<Fault> {
    let loss = |links, rate| (rate > 0.0).then(|| Fault::Loss(Loss::new(links, rate)));
    if let [(_, rate), rest @ ..] = links
        && rest.iter().all(|(_, other)| other == rate)
    {
        return loss(Links::ALL, *rate).into_iter().collect();
    }
    let (pair, mut counts) = (|[a, b]: [NodeId; 2]| (a.min(b), a.max(b)), HashMap::<_, u16>::new());
    let places = links.iter().map(|&(ends, _)| *counts.entry(pair(ends)).and_modify(|last| *last += 1).or_default());
    let places: Vec<_> = places.collect();
    let faults = links.iter().zip(places).filter_map(|(&(ends, rate), place)| {
        let mut links = Links::between(ends[0], ends[1]);
        links.parallel = (counts[&pair(ends)] > 0).then_some(place);
        loss(links, rate)
    });
    faults.collect()
}

pub(super) fn link_down(config: &Config, topology: &Topology) -> Result<Option<Fault>, String> {
    let [time, one, other] = config.words("LINK_DOWN") else { return Ok(None) };
    let us = match time.parse("a whole number of microseconds")? {
        0 => return Ok(None),
        us if us > (Setup::END_OF_TIME - ORIGIN).0 / Time::us(1).0 => {
            return Err(time.unexpected("a time within four hours"));
        }
        us => us,
    };
    let (one, other) = (NodeId(one.parse("a node")?), NodeId(other.parse("a node")?));
    if topology.check(one).is_err() || topology.ports(one).iter().all(|port| port.peer != other) {
        return Err(format!("no link joins nodes {one} and {other}"));
    }
    let mut outage = Outage::new(Links::between(one, other), ORIGIN + Time::us(us));
    outage.reroute_after = Some(Time(0));
    Ok(Some(Fault::Outage(outage)))
}
