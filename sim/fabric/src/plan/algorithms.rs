//! The algorithms of a run: which have flows, and what they are told of the fabric.

use std::collections::BTreeSet;

use weir_model::units::{Rate, Time};
use weir_routing::NodeId;
use weir_setup::algorithm::{AnyAlgorithm, MAX_LAWS, Network, Path};

use super::Plan;
use super::checks::ensure;
use crate::{Control, Flow, IdlePath, RoundTrip, Setup};

/// What the cores' pipelines and an ACK's time on the wire add to a round trip.
const PIPELINES: Time = Time::ns(500);

/// Those that have flows, and their fallbacks, in the setup's order.
pub(super) fn in_use(setup: &Setup) -> Result<Vec<Control>, String> {
    let has_flows = |(control, _): &(Control, _)| setup.flows.iter().any(|flow| flow.control == *control);
    let names = setup.controls().filter(has_flows).flat_map(|(control, algorithm)| {
        [Some(control), algorithm.traits.fallback.and_then(|name| setup.control(name))]
    });
    let named: Vec<_> = names.flatten().collect();
    ensure(named.len() <= MAX_LAWS, || format!("a run's flows can be under at most {MAX_LAWS} algorithms"))?;
    Ok(setup.controls().map(|(control, _)| control).filter(|control| named.contains(control)).collect())
}

impl Plan {
    /// Shows each algorithm the fabric, and takes its advice.
    pub(super) fn prepare_algorithms(&mut self) -> Result<(), String> {
        let (setup, topology) = (&self.setup, self.topology());
        let line_rates = topology.hosts().flat_map(|host| topology.ports(host)).map(|port| port.link.rate).collect();
        let (mut algorithms, mut advice) = (setup.algorithms.clone(), Vec::new());
        let names: Vec<_> = algorithms.iter().map(|algorithm| algorithm.name.clone()).collect();
        for ((control, given), prepared) in setup.controls().zip(&mut algorithms) {
            if !self.controls.contains(&control) {
                continue;
            }
            let fallback = given.traits.fallback.and_then(|name| setup.algorithm(setup.control(name)?));
            let network = Network {
                topology,
                flows: &setup.flows,
                control,
                framing: setup.framing,
                mtu: setup.mtu,
                line_rates: &line_rates,
                line_rates_in_use: &self.line_rates_in_use(),
                longest_turnaround: &|| setup.turnaround(self.longest_path()) + PIPELINES,
                names: &names,
                fallback: fallback.map(|fallback| fallback.as_any()),
            };
            *prepared = given.prepared(&network)?;
            advice.extend(prepared.advice(&network));
        }
        (self.setup.algorithms, self.advice) = (algorithms, advice);
        Ok(())
    }

    /// The algorithms that have flows, and their fallbacks, as they are prepared for this fabric.
    pub fn algorithms(&self) -> impl Iterator<Item = (Control, &AnyAlgorithm)> {
        self.controls.iter().filter_map(|&control| Some((control, self.setup.algorithm(control)?)))
    }

    /// Their warnings.
    pub fn advice(&self) -> &[String] {
        &self.advice
    }

    /// The rates of the hosts' links that packets can cross.
    pub fn line_rates_in_use(&self) -> BTreeSet<Rate> {
        let ports =
            |host: NodeId| (0..).zip(self.topology().ports(host)).filter(move |(at, _)| self.is_in_use(host, *at));
        self.topology().hosts().flat_map(ports).map(|(_, port)| port.link.rate).collect()
    }

    /// What a flow's algorithm is told of the fabric.
    pub fn told(&self, flow: usize) -> Path {
        self.told_at(flow, self.line_rate(flow))
    }

    /// The same for a sender on a link of this rate.
    pub(crate) fn told_at(&self, flow: usize, line_rate: Rate) -> Path {
        let (Flow { from, to, control, .. }, mut path) = (self.setup.flows[flow], Path::new(line_rate));
        if self.setup.algorithm(control).is_some_and(|algorithm| algorithm.traits.reads_path) {
            let longest = (self.setup.round_trip == RoundTrip::Longest).then(|| self.longest_path()).flatten();
            let first_choice = || IdlePath::between(self.topology(), &self.tables, from, to, self.setup.mtu);
            let own = self.idle_path(self.source_of(flow));
            let chosen = longest.or_else(first_choice).unwrap_or(own);
            (path.round_trip, path.window, path.own_round_trip) = (chosen.round_trip, chosen.window, own.round_trip);
        }
        path
    }

    fn longest_path(&self) -> Option<IdlePath> {
        *self.longest_path.get_or_init(|| IdlePath::longest(self.topology(), &self.tables, self.setup.mtu))
    }

    /// The bytes that a control adds to each data packet and ACK.
    pub(crate) fn header(&self, control: Control) -> u16 {
        self.setup.algorithm(control).map_or(0, |algorithm| algorithm.header(self.setup.framing))
    }
}
