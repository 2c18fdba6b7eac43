//! The `[measure]` table: what a run reports. Nothing in it changes what happens.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Deserialize;
use weir_fabric::{Plan, Setup};
use weir_input::Mistake;
use weir_input::text::Text;
use weir_model::units::{Bytes, Time};
use weir_routing::{NodeId, Topology};

use super::plain;
use crate::measure::{Measure, check_size};

/// More would not fit a table.
const MAX_EDGES: usize = 100;
const EDGES: [Bytes; 2] = [Bytes(100_000), Bytes(1_000_000)];
const EVERY: Time = Time::us(10);

#[derive(Default, Deserialize)]
pub(crate) struct Keys {
    from: Option<Text<Time>>,
    to: Option<Text<Time>>,
    sizes: Option<Text<Edges>>,
    every: Option<Text<Time>>,
    queues: Option<Text<List<Ports>>>,
    rates: Option<Text<List<Numbers>>>,
    pfc: Option<Text<List<Ports>>>,
}

impl Keys {
    /// Its keys with their defaults. That of `to` is the end of the run.
    pub(crate) fn defaults() -> [(&'static str, toml::Value); 6] {
        [
            ("measure.from", Time(0).exact().into()),
            ("measure.sizes", EDGES.map(Bytes::exact).to_vec().into()),
            ("measure.every", EVERY.exact().into()),
            ("measure.queues", "none".into()),
            ("measure.rates", "none".into()),
            ("measure.pfc", "all".into()),
        ]
    }

    pub(crate) fn resolve(&self, plan: &Plan) -> Result<Measure, Mistake> {
        let (setup, first_start) = (plan.setup(), plan.first_start());
        let (from, to) = (plain(&self.from).unwrap_or_default(), plain(&self.to));
        let every = plain(&self.every).unwrap_or(EVERY);
        if from.max(every).max(to.unwrap_or_default()) > Setup::END_OF_TIME {
            return Err(Mistake::at("measure")("measure.from, .to and .every must be within four hours"));
        }
        if let Some(to) = to.filter(|to| *to <= from) {
            return Err(Mistake::at("measure.to")(format!("{to} must be after measure.from ({from})")));
        }
        if from > Time(0) && first_start + from >= setup.stop {
            return Err(Mistake::at("measure.from")(format!(
                "{from} counts from the first flow's start ({first_start}), so it is past the stop time ({})",
                setup.stop
            )));
        }
        if every == Time(0) || !every.0.is_multiple_of(Time::ns(1).0) {
            return Err(Mistake::at("measure.every")(format!("{every} must be a whole number of ns, at least 1")));
        }
        let named = |key: &str| Mistake::at(format!("measure.{key}"));
        let everywhere = List(vec![Ports { nodes: Numbers::All, peers: Numbers::All }]);
        let measure = Measure {
            from: first_start + from,
            to: to.map(|to| first_start + to),
            sizes: plain(&self.sizes).map_or(EDGES.into(), |sizes| sizes.0),
            every,
            queues: plain(&self.queues).map_or(Ok(Vec::new()), |list| list.queues(setup)).map_err(named("queues"))?,
            rates: plain(&self.rates).map_or(Ok(Vec::new()), |list| list.flows(setup)).map_err(named("rates"))?,
            pfc: plain(&self.pfc).unwrap_or(everywhere).ports(&setup.topology, false).map_err(named("pfc"))?,
        };
        check_size(plan, &measure).map(|()| measure).map_err(Mistake::at("measure"))
    }
}

/// Ascending sizes, each of which begins a class of flows.
#[derive(Clone)]
struct Edges(Vec<Bytes>);

impl FromStr for Edges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let List(sizes) = text.parse::<List<Bytes>>().map_err(|error| error.to_string())?;
        if !sizes.is_sorted_by(|a, b| a < b) || sizes.first() == Some(&Bytes(0)) {
            return Err("the sizes must ascend from above 0, as in 10KB,100KB,1MB".into());
        }
        if sizes.len() > MAX_EDGES {
            return Err(format!("there may be at most {MAX_EDGES} sizes"));
        }
        Ok(Self(sizes))
    }
}

/// Items with commas between, or `none`.
#[derive(Clone)]
struct List<T>(Vec<T>);

impl<T: FromStr> FromStr for List<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        let items = if text.trim().eq_ignore_ascii_case("none") { "" } else { text.trim() };
        items.split_terminator(',').map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

/// `all`, `4` or `8-15`.
#[derive(Clone)]
enum Numbers {
    All,
    Range(RangeInclusive<u32>),
}

impl Numbers {
    /// Those of `count` things that it names.
    fn among(&self, count: usize, thing: &str) -> Result<std::ops::Range<u32>, String> {
        match self {
            Self::All => Ok(0..count as u32),
            Self::Range(range) if (*range.end() as usize) < count => Ok(*range.start()..range.end() + 1),
            Self::Range(range) => Err(format!("there is no {thing} {}: there are {count}, from 0", range.end())),
        }
    }
}

impl FromStr for Numbers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if first <= last => Ok(Self::Range(first..=last)),
            _ if text.trim().eq_ignore_ascii_case("all") => Ok(Self::All),
            _ => Err(format!("{text:?} is not `all`, a number or a range such as 8-15")),
        }
    }
}

/// The ports of some nodes, or after `to` only those that lead to some others: `32-35 to 0`.
#[derive(Clone)]
struct Ports {
    nodes: Numbers,
    peers: Numbers,
}

impl FromStr for Ports {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let (nodes, peers) = text.split_once("to").unwrap_or((&text, "all"));
        let parse = |part: &str| part.parse().map_err(|why| format!("{why}; node 17's port to node 0 is 17to0"));
        Ok(Self { nodes: parse(nodes)?, peers: parse(peers)? })
    }
}

impl List<Ports> {
    fn ports(&self, topology: &Topology, switches_only: bool) -> Result<Vec<(NodeId, u16)>, String> {
        let mut chosen = BTreeSet::new();
        for (index, Ports { nodes, peers }) in self.0.iter().enumerate() {
            let count = topology.nodes().len();
            let (nodes, peers) = (nodes.among(count, "node")?, peers.among(count, "node")?);
            let nodes = nodes.map(NodeId).filter(|&node| !switches_only || topology.is_switch(node));
            let ports =
                nodes.flat_map(|node| (0..).zip(topology.ports(node)).map(move |(index, port)| (node, index, port)));
            let mut ports = ports.filter(|(.., port)| peers.contains(&port.peer.0)).peekable();
            if ports.peek().is_none() {
                let owner = if switches_only { " of a switch" } else { "" };
                return Err(format!("item {} of the list matches no port{owner}", index + 1));
            }
            chosen.extend(ports.map(|(node, index, _)| (node, index)));
        }
        Ok(chosen.into_iter().collect())
    }

    fn queues(&self, setup: &Setup) -> Result<Vec<(NodeId, u16)>, String> {
        let ports = self.ports(&setup.topology, true)?;
        match ports.iter().find(|(node, _)| setup.external.contains(node)) {
            Some((node, _)) => Err(format!("switch {node} is hardware, whose queues only --waves records")),
            None => Ok(ports),
        }
    }
}

impl List<Numbers> {
    fn flows(&self, setup: &Setup) -> Result<Vec<u32>, String> {
        let mut is_chosen = vec![false; setup.flows.len()];
        for numbers in &self.0 {
            let flows = numbers.among(setup.flows.len(), "flow")?;
            is_chosen[flows.start as usize..flows.end as usize].fill(true);
        }
        Ok((0..).zip(is_chosen).filter_map(|(flow, is_chosen)| is_chosen.then_some(flow)).collect())
    }
}
