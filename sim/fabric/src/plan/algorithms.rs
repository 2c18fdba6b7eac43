//! The algorithms of a run: which have flows, and what they are told of the fabric.

use std::collections::BTreeSet;

use weir_input::ensure;
use weir_model::nic::{AlgorithmSettings, QpSettings};
use weir_model::units::{Bytes, Rate};
use weir_routing::NodeId;
use weir_setup::algorithm::{AnyAlgorithm, MAX_LAWS, Network, Path, Peer, ReceiverSite};

use super::Plan;
use super::ways::Way;
use crate::packet::End;
use crate::{Control, IdlePath, RoundTrip, Setup};

/// Those that have flows, and their fallbacks, in the setup's order.
pub(super) fn in_use(setup: &Setup) -> Result<Vec<Control>, String> {
    let has_flows = |(control, _): &(Control, _)| setup.flows.iter().any(|flow| flow.control == *control);
    let names = setup.controls().filter(has_flows).flat_map(|(control, algorithm)| {
        [Some(control), algorithm.traits.fallback.and_then(|name| setup.control(name))]
    });
    let named: Vec<_> = names.flatten().collect();
    let used: Vec<_> = setup.controls().map(|(control, _)| control).filter(|control| named.contains(control)).collect();
    ensure(used.len() <= MAX_LAWS, || format!("a run's flows can be under at most {MAX_LAWS} algorithms"))?;
    Ok(used)
}

impl Plan {
    /// Shows each algorithm the fabric, and takes its advice.
    pub(super) fn prepare_algorithms(&mut self) -> Result<(), String> {
        let (setup, topology) = (&self.setup, self.topology());
        let line_rates = topology.hosts().flat_map(|host| topology.ports(host)).map(|port| port.link.rate).collect();
        let line_rates_in_use = self.line_rates_in_use();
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
                line_rates_in_use: &line_rates_in_use,
                shortest_turnaround: &|| self.ways_under(control).map(|way| way.turnaround).min().unwrap_or_default(),
                own_paths: &|| self.flows_under(control).map(|flow| self.told(flow)).collect(),
                mean_switches: &|| self.mean_switches(control),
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

    /// Whether any of those hears CNPs.
    pub fn hears_cnps(&self) -> bool {
        self.algorithms().any(|(_, algorithm)| algorithm.traits.hears_cnps)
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
        self.told_at(self.source_of(flow), self.line_rate(flow))
    }

    /// The same for an end that sends on a link of this rate.
    pub(crate) fn told_at(&self, from: End, line_rate: Rate) -> Path {
        let mut path = Path::new(line_rate);
        if self.setup.algorithm(self.first_flow(from).control).is_some_and(|algorithm| algorithm.traits.reads_path) {
            let longest = (self.setup.round_trip == RoundTrip::Longest).then(|| self.longest_path()).flatten();
            let Way { idle: own, turnaround, .. } = self.longest_way(from);
            let IdlePath { round_trip, window, .. } = longest.unwrap_or(own);
            (path.round_trip, path.window, path.own_round_trip) = (round_trip, window, own.round_trip);
            (path.turnaround, path.mtu) = (turnaround, Bytes(self.largest_grant(self.first_flow(from).control).into()));
        }
        path
    }

    fn flows_under(&self, control: Control) -> impl Iterator<Item = usize> {
        (0..self.setup.flows.len()).filter(move |&flow| self.is_under(self.source_of(flow), control))
    }

    /// The way of each flow under a control.
    fn ways_under(&self, control: Control) -> impl Iterator<Item = Way> {
        self.flows_under(control).map(|flow| self.longest_way(self.source_of(flow)))
    }

    fn mean_switches(&self, control: Control) -> f64 {
        let (flows, switches) =
            self.ways_under(control).fold((0, 0), |(flows, sum), way| (flows + 1, sum + way.switches));
        switches as f64 / f64::from(flows).max(1.0)
    }

    /// Whether an end's connection is under a control's algorithm.
    #[inline]
    pub(crate) fn is_under(&self, end: End, control: Control) -> bool {
        self.connections[end.connection()].algorithm == control.algorithm()
    }

    /// Shows `visit` a host's port as the algorithm of `control` sees it.
    pub(crate) fn at_site<T>(
        &self,
        node: NodeId,
        port: u16,
        control: Control,
        visit: impl FnOnce(&ReceiverSite) -> T,
    ) -> T {
        let peer = |end: End, index| Peer { index, turnaround: self.longest_way(end.peer()).turnaround };
        let qps = || self.ends[node.index()].iter().zip(self.qps(node));
        let peers = || qps().map(|(&end, qp)| self.is_under(end, control).then(|| peer(end, qp.peer_index))).collect();
        let line_rate = self.topology().ports(node)[usize::from(port)].link.rate;
        visit(&ReceiverSite { node, line_rate, peers: &peers })
    }

    /// The algorithms' registers in a host's NIC core.
    pub fn program_nic(&self, host: NodeId) -> AlgorithmSettings {
        let mut settings = AlgorithmSettings::default();
        for (control, algorithm) in self.algorithms() {
            self.at_site(host, 0, control, |site| algorithm.program_nic(site, &mut settings));
        }
        settings
    }

    /// Sets what its algorithm has to say of one of that core's QPs.
    pub fn program_qp(&self, host: NodeId, index: usize, settings: &mut QpSettings) {
        let (end, line_rate) = (self.ends[host.index()][index], self.topology().ports(host)[0].link.rate);
        if let Some(algorithm) = self.setup.algorithm(self.first_flow(end).control) {
            algorithm.program_qp(&self.told_at(end, line_rate), settings);
        }
    }

    fn longest_path(&self) -> Option<IdlePath> {
        *self.longest_path.get_or_init(|| IdlePath::longest(self.topology(), &self.tables, self.setup.mtu))
    }

    /// A packet's payload, or in an in-line core its bytes on the wire.
    pub(crate) fn largest_grant(&self, control: Control) -> u32 {
        let overhead = self.setup.framing.overhead() + u32::from(self.header(control));
        self.setup.mtu + if self.setup.inline.is_some() { overhead } else { 0 }
    }

    /// The bytes that a control adds to each data packet and ACK.
    pub(crate) fn header(&self, control: Control) -> u16 {
        self.setup.algorithm(control).map_or(0, |algorithm| algorithm.header(self.setup.framing))
    }
}
