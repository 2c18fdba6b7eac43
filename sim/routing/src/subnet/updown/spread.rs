//! ECMP groups beside a subnet's tables, for switches that can hash flows over several ports.

use super::{Order, ranks};
use crate::subnet::{Endpoint, Lfts, Subnet};

/// The ports that each switch may take to a host, among which is the one in its table.
///
/// Those are all that begin a legal path which is as short as the table's. A switch whose own route goes down keeps to
/// ports that do, and a port goes down only into such a switch, so no path goes up after it has gone down.
pub(in crate::subnet) struct Spread<'a> {
    subnet: &'a Subnet,
    ranks: Vec<usize>,
    /// For each host that has one LID, and each switch: its hops to the host, and whether its route only goes down.
    paths: Vec<Vec<(u16, bool)>>,
}

impl<'a> Spread<'a> {
    /// The tables must be those of this order, under the forced rule.
    pub(in crate::subnet) fn new(subnet: &'a Subnet, tables: &Lfts, order: &Order) -> Self {
        let order = subnet.order(order, &subnet.remoteness());
        let ranks = ranks(&order);
        let paths_to = |host: &Endpoint| {
            // Several LIDs are there to take distinct paths, which a group would mix again.
            if host.lids.len() != 1 {
                return Vec::new();
            }
            let next = |switch| Some(subnet.channels[subnet.next_channel(tables, switch, host.lids.start)?].to);
            let mut paths = vec![(0, true); order.len()];
            // In this sequence each switch comes after the next one on its route.
            let downwards = order.iter().rev().map(|&switch| (switch, true));
            for (switch, goes_down) in downwards.chain(order.iter().map(|&switch| (switch, false))) {
                if let Some(to) = next(switch).filter(|&to| (ranks[to] > ranks[switch]) == goes_down) {
                    paths[switch] = (paths[to].0 + 1, goes_down);
                }
            }
            paths
        };
        Self { subnet, paths: subnet.hosts.iter().map(paths_to).collect(), ranks }
    }

    /// The channels from a switch to a host, by their numbers. There are none if the host has several LIDs.
    pub(in crate::subnet) fn channels(&self, switch: usize, host: usize) -> impl Iterator<Item = usize> {
        let paths = &self.paths[host];
        self.subnet.exits(switch).filter(move |&channel| {
            let to = self.subnet.channels[channel].to;
            let (Some(&(hops, descends)), Some(&(onward, goes_on_down))) = (paths.get(switch), paths.get(to)) else {
                return false;
            };
            onward + 1 == hops && if self.ranks[to] > self.ranks[switch] { goes_on_down } else { !descends }
        })
    }
}
