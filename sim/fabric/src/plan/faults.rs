//! What faults must satisfy, and the tables that outages lead to.

use std::collections::{BTreeSet, HashMap};

use weir_input::ensure;
use weir_model::units::Time;
use weir_routing::{NodeId, Table, Tables, Topology};

use super::{Error, Plan};
use crate::{ChosenLoss, Fault, Kind, Links, Outage, Setup, Verb, Victim};

impl Plan {
    pub(super) fn check_faults(&self) -> Result<(), Error> {
        let mut faults = self.setup.faults.iter().enumerate();
        faults.try_for_each(|(index, fault)| check(&self.setup, fault).map_err(|why| Error::Fault(index, why)))
    }

    /// The outages, each with its place among the faults.
    pub(crate) fn outages(&self) -> impl Iterator<Item = (usize, &Outage)> {
        let faults = self.setup.faults.iter().enumerate();
        faults.filter_map(|(index, fault)| if let Fault::Outage(outage) = fault { Some((index, outage)) } else { None })
    }

    /// Routes the fabric once for each set of outages that the switches avoid together.
    pub(super) fn plan_reroutes(&mut self) {
        let Setup { topology, routing, framing, stop, .. } = &self.setup;
        let (mut detours, mut known) = (Vec::new(), HashMap::new());
        let spans = self.outages().filter_map(|(_, outage)| outage.detour());
        let times = spans.flat_map(|span| [span.start, span.end]).filter(|time| time <= stop);
        let reroutes = times.map(|time| {
            let avoided = self.outages().filter(|(_, outage)| outage.is_avoided(time));
            let dead: BTreeSet<_> = avoided.flat_map(|(_, outage)| outage.links.receivers(topology)).collect();
            let route = |dead: &BTreeSet<_>| {
                let (hosts, dead) = (self.setup.active_hosts(), dead.iter().copied());
                detours.push(routing.reroute(topology, framing.spread(), &hosts, &self.tables, dead));
                detours.len() - 1
            };
            (time, (!dead.is_empty()).then(|| *known.entry(dead).or_insert_with_key(route)))
        });
        (self.reroutes, self.detours) = (reroutes.collect(), detours);
    }

    /// When the switches get new tables.
    pub(crate) fn reroutes(&self) -> impl Iterator<Item = Time> {
        self.reroutes.keys().copied()
    }

    /// The tables that are in force at `time`.
    pub(crate) fn tables_at(&self, time: Time) -> &Tables {
        let detour = self.reroutes.range(..=time).next_back().and_then(|(_, detour)| *detour);
        detour.map_or(&self.tables, |detour| &self.detours[detour])
    }

    /// A node's table at `time`, with the reroutes until then.
    pub fn table_at(&self, node: NodeId, time: Time) -> &Table {
        self.tables_at(time).of(node)
    }

    /// A node's first table, and then each that a reroute may give it.
    pub fn tables_of(&self, node: NodeId) -> impl Iterator<Item = &Table> {
        self.all_tables().map(move |tables| tables.of(node))
    }

    /// The first tables, and then those of the reroutes.
    pub(super) fn all_tables(&self) -> impl Iterator<Item = &Tables> {
        [&self.tables].into_iter().chain(&self.detours)
    }

    /// How many packets of its connection come before a flow's first.
    pub(crate) fn packets_before(&self, flow: usize) -> u64 {
        let earlier = self.flows_of(self.requester_of(flow)).iter().take_while(|&&other| other as usize != flow);
        earlier.map(|&other| self.setup.flows[other as usize].packets(self.setup.mtu)).sum()
    }
}

fn check(setup: &Setup, fault: &Fault) -> Result<(), String> {
    fault.links().map_or(Ok(()), |links| check_links(&setup.topology, links))?;
    let chance = |name, value: f64| {
        ensure((0.0..=1.0).contains(&value), || format!("its {name} is {value}, but must be from 0 to 1"))
    };
    match fault {
        Fault::Loss(loss) => {
            ensure(!loss.kinds.is_empty(), || "it names no kind of packet".into())?;
            ensure(!loss.kinds.contains(&Kind::Pfc), || "PFC frames are lost only on a link that is down".into())?;
            chance("probability", loss.probability)
        }
        Fault::Corruption(corruption) => chance("bit error rate", corruption.bit_error_rate),
        Fault::Chosen(chosen) => check_chosen(setup, chosen),
        &Fault::Outage(Outage { down, up, reroute_after, .. }) => {
            let latest = [up, reroute_after].into_iter().flatten().fold(down, Time::max);
            ensure(latest <= Setup::END_OF_TIME, || "its times must be within four hours".into())?;
            up.map_or(Ok(()), |up| {
                ensure(up > down, || format!("the link is up again at {up}, which is not after it goes down at {down}"))
            })
        }
    }
}

fn check_links(topology: &Topology, links: Links) -> Result<(), String> {
    let Some([one, other]) = links.ends else {
        return ensure(links == Links::ALL, || "a direction or a parallel link needs the link's two ends".into());
    };
    [one, other].into_iter().try_for_each(|node| topology.check(node)).map_err(|error| error.to_string())?;
    let count = topology.ports(one).iter().filter(|port| port.peer == other).count();
    ensure(count > 0, || {
        let peers: BTreeSet<_> = topology.ports(one).iter().map(|port| port.peer).collect();
        let mut names: Vec<_> = peers.iter().take(16).map(ToString::to_string).collect();
        names.extend((peers.len() > names.len()).then(|| "...".into()));
        let names = if names.is_empty() { "nothing".into() } else { names.join(", ") };
        format!("no link joins nodes {one} and {other}; node {one} is joined to {names}")
    })?;
    let parallel = links.parallel.unwrap_or(0);
    ensure(usize::from(parallel) < count, || {
        format!("nodes {one} and {other} have no parallel link {parallel}: their last is {}", count - 1)
    })
}

fn check_chosen(
    setup: &Setup,
    &ChosenLoss { flow: index, victim, packet, times, .. }: &ChosenLoss,
) -> Result<(), String> {
    let missing = || format!("there is no flow {index}: the run has {}, numbered from 0", setup.flows.len());
    let flow = setup.flows.get(index).ok_or_else(missing)?;
    let (last, is_read) = (flow.packets(setup.mtu) - 1, flow.verb == Verb::Read);
    ensure(victim == Victim::Cnp || packet <= last, || {
        format!("flow {index} has no packet {packet}: its packets are numbered from 0 to {last}")
    })?;
    ensure(victim != Victim::Request || is_read, || format!("flow {index} is no READ, so it has no request"))?;
    ensure(victim != Victim::Ack || !is_read, || format!("flow {index} is a READ, whose data draws no ACK"))?;
    ensure(times > 0, || "the packet must be lost at least once".into())
}
