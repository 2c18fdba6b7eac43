//! Checks any tables: whether they reach every host, whether they can deadlock on one lane, and what load they leave.

use std::collections::BTreeSet;

use super::{Endpoint, Lfts, Subnet};
use crate::cycle::cycle;

/// What tables do to traffic between hosts. Hops and load count one flow for each ordered pair, to its base LID.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// The pairs of a sending host and another's LID that do not arrive.
    pub lost_routes: u64,
    /// Channels that wait for each other in a circle, as a switch's name and its output port. Empty if there are none.
    pub cycle: Vec<(String, u8)>,
    /// The mean number of channels between switches that a flow crosses.
    pub mean_hops: f64,
    /// The flows on the busiest channel.
    pub max_load: u64,
    /// The mean number of distinct paths by which a host reaches the LIDs of one on another switch, or 1 if there is none.
    pub mean_paths: f64,
    /// The pairs of a switch and a LID that do not arrive, other than those that hosts take to each other. Management
    /// needs them, but hosts' traffic does not, so they leave tables sound.
    pub lost_switch_routes: u64,
    /// A circle that traffic to or from switches closes, where that between hosts has none. It leaves tables sound too.
    pub switch_cycle: Vec<(String, u8)>,
}

impl Audit {
    /// Whether every route between hosts arrives and none can deadlock.
    pub fn is_sound(&self) -> bool {
        self.lost_routes == 0 && self.cycle.is_empty()
    }
}

impl Subnet {
    /// Follows the tables from every switch to every LID.
    pub fn check(&self, tables: &Lfts) -> Audit {
        let (mut loads, mut wants) = (vec![0; self.channels.len()], vec![BTreeSet::new(); self.channels.len()]);
        let (mut lost_routes, mut delivered, mut distinct, mut pairs_apart) = (0, 0, 0, 0);
        for host in &self.hosts {
            for (source, flows) in (0..self.switches.len()).map(|it| (it, self.flows(it, host))).filter(|it| it.1 > 0) {
                let mut paths = BTreeSet::new();
                for lid in host.lids.clone() {
                    let (path, arrives) = self.walk(tables, source, host, lid);
                    path.windows(2).for_each(|turn| _ = wants[turn[0]].insert(turn[1]));
                    if !arrives {
                        lost_routes += flows;
                        continue;
                    }
                    if lid == host.lids.start {
                        delivered += flows;
                        path.iter().for_each(|&channel| loads[channel] += flows);
                    }
                    paths.insert(path);
                }
                if source != host.switch {
                    (distinct, pairs_apart) = (distinct + flows * paths.len() as u64, pairs_apart + flows);
                }
            }
        }
        let host_cycle = self.named_cycle(&wants);
        let lost_switch_routes = self.follow_switch_routes(tables, &mut wants);
        Audit {
            lost_routes,
            lost_switch_routes,
            switch_cycle: if host_cycle.is_empty() { self.named_cycle(&wants) } else { Vec::new() },
            cycle: host_cycle,
            mean_hops: loads.iter().sum::<u64>() as f64 / delivered.max(1) as f64,
            max_load: loads.into_iter().max().unwrap_or(0),
            mean_paths: if pairs_apart == 0 { 1.0 } else { distinct as f64 / pairs_apart as f64 },
        }
    }

    /// The hosts on a switch that send to this one.
    fn flows(&self, source: usize, host: &Endpoint) -> u64 {
        self.senders[source] - u64::from(source == host.switch)
    }

    /// Adds the turns of the routes that hosts do not take to each other, and returns how many of those are lost.
    fn follow_switch_routes(&self, tables: &Lfts, wants: &mut [BTreeSet<usize>]) -> u64 {
        let mut lost = 0;
        for source in 0..self.switches.len() {
            for port in self.hosts.iter().filter(|host| self.flows(source, host) == 0).chain(&self.switches) {
                for lid in port.lids.clone() {
                    let (path, arrives) = self.walk(tables, source, port, lid);
                    path.windows(2).for_each(|turn| _ = wants[turn[0]].insert(turn[1]));
                    lost += u64::from(!arrives);
                }
            }
        }
        lost
    }

    fn named_cycle(&self, wants: &[BTreeSet<usize>]) -> Vec<(String, u8)> {
        let channels = cycle(wants).into_iter().map(|channel| self.channels[channel]);
        channels.map(|channel| (self.switches[channel.from].name.clone(), channel.port)).collect()
    }

    /// The channels from a switch towards a port's LID, up to the first that repeats, and whether they lead there.
    fn walk(&self, tables: &Lfts, mut switch: usize, port: &Endpoint, lid: u16) -> (Vec<usize>, bool) {
        let mut path = Vec::new();
        while let Some(channel) = self.next_channel(tables, switch, lid) {
            let repeats = path.contains(&channel);
            path.push(channel);
            if repeats {
                return (path, false);
            }
            switch = self.channels[channel].to;
        }
        (path, switch == port.switch && tables.port(switch, lid) == Some(port.port))
    }

    /// The channel by which a switch sends to a LID, if it is to another switch.
    pub(super) fn next_channel(&self, tables: &Lfts, switch: usize, lid: u16) -> Option<usize> {
        let (exits, port) = (self.exits(switch), tables.port(switch, lid)?);
        Some(exits.start + self.channels[exits].binary_search_by_key(&port, |channel| channel.port).ok()?)
    }
}
