//! Which dead link kept a flow from finishing.

use std::collections::{BTreeSet, HashMap};

use weir_model::units::Time;
use weir_routing::{NodeId, Tables};

use super::Plan;
use crate::packet::End;
use crate::{CutOff, Outage};

/// A node and one of its ports.
type Place = (NodeId, u16);

impl Plan {
    /// Of flows that each gave up at a time, those whose path had a dead link then, or within the timeout before.
    pub(crate) fn cut_off(&self, flows: impl Iterator<Item = (usize, Time)>) -> Vec<CutOff> {
        let mut outages = HashMap::<_, Vec<_>>::new();
        for (index, outage) in self.outages() {
            for receiver in outage.links.receivers(self.topology()) {
                outages.entry(receiver).or_default().push((index, outage));
            }
        }
        if outages.is_empty() {
            return Vec::new();
        }
        let search = Search { plan: self, outages };
        let repairs: BTreeSet<_> = self.outages().flat_map(|(_, outage)| outage.repairs()).collect();
        let found = flows.filter_map(|(flow, time)| {
            let recent = repairs.range(Time(time.0.saturating_sub(self.timeout(flow).0).max(1))..=time.max(Time(1)));
            let mut times = [time].into_iter().chain(recent.rev().map(|&repair| repair - Time(1)));
            times.find_map(|time| search.dead_link(flow, time))
        });
        let mut found: Vec<_> = found.collect();
        found.sort_unstable_by_key(|cut_off| cut_off.flow);
        found
    }

    /// For each flow, the node and port of each link that its data crosses at `time`, and of each that its ACKs cross.
    /// A flow that a dead link cuts off then has none.
    pub fn paths_at(&self, time: Time) -> impl Iterator<Item = Option<[Vec<(NodeId, u16)>; 2]>> {
        let down = self.outages().filter(|(_, outage)| outage.overlaps(time, time));
        let dead: BTreeSet<_> = down.flat_map(|(_, outage)| outage.links.receivers(self.topology())).collect();
        let tables = self.tables_at(time);
        (0..self.setup.flows.len()).map(move |flow| {
            let way = |from| {
                let (path, arrives) = self.walk(tables, from);
                (arrives && !path.iter().any(|&exit| dead.contains(&self.far_end(exit)))).then_some(path)
            };
            Some([way(self.source_of(flow))?, way(self.source_of(flow).peer())?])
        })
    }

    /// The ports by which an end's packets leave each node, and whether they arrive.
    fn walk(&self, tables: &Tables, from: End) -> (Vec<Place>, bool) {
        let path: Vec<_> = self.exits(tables, from).collect();
        let arrives = path.last().is_some_and(|&exit| !self.topology().is_switch(self.far_end(exit).0));
        (path, arrives)
    }

    fn far_end(&self, (node, port): Place) -> Place {
        let port = self.topology().ports(node)[usize::from(port)];
        (port.peer, port.peer_port)
    }
}

struct Search<'a> {
    plan: &'a Plan,
    /// By the port that receives from their link, with their places among the faults.
    outages: HashMap<Place, Vec<(usize, &'a Outage)>>,
}

impl Search<'_> {
    fn dead_link(&self, flow: usize, time: Time) -> Option<CutOff> {
        let Self { plan, outages } = self;
        let find = |receiver: Place, is_meant: &dyn Fn(&Outage) -> bool| {
            let &(fault, _) = outages.get(&receiver)?.iter().find(|(_, outage)| is_meant(outage))?;
            Some(CutOff { flow, link: [plan.far_end(receiver).0, receiver.0], fault })
        };
        let source = plan.source_of(flow);
        [source, source.peer()].into_iter().find_map(|from| {
            let (path, arrives) = plan.walk(plan.tables_at(time), from);
            if arrives {
                return path
                    .into_iter()
                    .find_map(|exit| find(plan.far_end(exit), &|outage| outage.overlaps(time, time)));
            }
            // No path is left, so the one that it had at first has a link that the switches avoid.
            let mut ports = plan.walk(plan.tables(), from).0.into_iter().flat_map(|exit| [plan.far_end(exit), exit]);
            ports.find_map(|port| find(port, &|outage| outage.is_avoided(time)))
        })
    }
}
