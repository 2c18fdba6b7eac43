//! Checks any tables: whether they reach every host, whether they can deadlock on one lane, and what load they leave.

use std::collections::BTreeSet;

use super::{Lfts, Subnet};

/// What tables do to traffic between hosts. Hops and load count one flow for each ordered pair, to its base LID.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The pairs of a sending host and another's LID that do not arrive.
    pub lost_routes: u64,
    /// Channels that wait for each other in a circle, as a switch's name and its output port. Empty if there are none.
    pub cycle: Vec<(String, u8)>,
    /// The mean number of channels between switches that a flow crosses.
    pub mean_hops: f64,
    /// The flows on the busiest channel.
    pub max_load: u64,
}

impl Verdict {
    /// Whether every route arrives and none can deadlock.
    pub fn is_sound(&self) -> bool {
        self.lost_routes == 0 && self.cycle.is_empty()
    }
}

impl Subnet {
    /// Follows the tables from every switch that has hosts to every LID of a host.
    pub fn check(&self, tables: &Lfts) -> Verdict {
        let (mut loads, mut wants) = (vec![0; self.channels.len()], vec![BTreeSet::new(); self.channels.len()]);
        let (mut lost_routes, mut delivered, mut path) = (0, 0, Vec::<usize>::new());
        for (host, lid) in self.hosts.iter().flat_map(|host| host.lids.clone().map(move |lid| (host, lid))) {
            for (source, &senders) in self.senders.iter().enumerate() {
                let (flows, mut switch) = (senders - u64::from(source == host.switch), source);
                if flows == 0 {
                    continue;
                }
                path.clear();
                while let Some(channel) = tables.port(switch, lid).and_then(|port| self.channel(switch, port)) {
                    path.last().into_iter().for_each(|&held| _ = wants[held].insert(channel));
                    if path.contains(&channel) {
                        break;
                    }
                    path.push(channel);
                    switch = self.channels[channel].to;
                }
                if switch != host.switch || tables.port(switch, lid) != Some(host.port) {
                    lost_routes += flows;
                } else if lid == host.lids.start {
                    delivered += flows;
                    path.iter().for_each(|&channel| loads[channel] += flows);
                }
            }
        }
        let name =
            |channel: usize| (self.switches[self.channels[channel].from].name.clone(), self.channels[channel].port);
        Verdict {
            lost_routes,
            cycle: cycle(&wants).into_iter().map(name).collect(),
            mean_hops: loads.iter().sum::<u64>() as f64 / delivered.max(1) as f64,
            max_load: loads.into_iter().max().unwrap_or(0),
        }
    }

    fn channel(&self, switch: usize, port: u8) -> Option<usize> {
        let exits = self.exits(switch);
        Some(exits.start + self.channels[exits].binary_search_by_key(&port, |channel| channel.port).ok()?)
    }
}

/// A cycle among channels that each want some others, by a search in depth.
fn cycle(wants: &[BTreeSet<usize>]) -> Vec<usize> {
    let (mut is_seen, mut is_open) = (vec![false; wants.len()], vec![false; wants.len()]);
    let (mut roots, mut path) = (0..wants.len(), Vec::<(usize, std::collections::btree_set::Iter<usize>)>::new());
    loop {
        let next = path.last_mut().map_or_else(|| roots.next(), |(_, wanted)| wanted.next().copied());
        match next {
            Some(next) if is_open[next] => {
                return path.iter().map(|(it, _)| *it).skip_while(|&it| it != next).collect();
            }
            Some(next) if is_seen[next] => {}
            Some(next) => {
                (is_seen[next], is_open[next]) = (true, true);
                path.push((next, wants[next].iter()));
            }
            None => match path.pop() {
                Some((done, _)) => is_open[done] = false,
                None => return Vec::new(),
            },
        }
    }
}
