//! Up*/down* for tables that see only the destination.
//!
//! No path may go up after it has gone down, which leaves no cycle of channels. A switch cannot tell how a packet came, so
//! once any route to a LID comes down into it, it is *forced*: its own route to that LID must go down too.

mod order;
mod router;
mod search;
#[cfg(test)]
mod tests;

pub use self::order::Order;
use self::router::{Router, Tree};
use super::{Endpoint, Lfts, Subnet, Verdict};

/// What a switch does for packets that have begun to descend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// It sends them further down, though its own packets might have had a shorter way up.
    #[default]
    Forced,
    /// It takes its own shortest legal path. That can deadlock.
    Uncorrected,
    /// It takes any shortest path, whatever the order. That can deadlock too, and is the baseline.
    Unrestricted,
}

impl Subnet {
    /// Tables of shortest legal paths under one order. Among those, each LID of a port avoids the paths of its lower
    /// ones, and then load.
    pub fn up_down(&self, order: Order, rule: Rule) -> Lfts {
        let order = self.order(order, &self.remoteness());
        let (mut router, mut tables) = (Router::new(self, &order, rule), Lfts::empty(self));
        let last = order[order.len() - 1];
        // Most traffic goes to base LIDs, so each offset is balanced by itself.
        for offset in 0..self.endpoints().map(|port| port.lids.len() as u16).max().unwrap_or(0) {
            let has_offset = |port: &&Endpoint| usize::from(offset) < port.lids.len();
            let hosts: Vec<_> = self.hosts.iter().filter(has_offset).collect();
            for (host, tree) in hosts.iter().zip(router.layer(&hosts, offset, &tables)) {
                self.enter(&mut tables, host, offset, &tree);
                // A detour that hosts took to each other could close a cycle.
                if self.serves_all_hosts(host, &tree) {
                    self.add_detours(&mut tables, host, offset, last);
                }
            }
            for switch in self.switches.iter().filter(has_offset) {
                let tree = router.tree(switch, offset, &tables);
                self.enter(&mut tables, switch, offset, &tree);
                self.add_detours(&mut tables, switch, offset, last);
            }
        }
        tables
    }

    /// Tries orders of each kind, and keeps one that leaves little load on the busiest channel. A large fabric gets
    /// fewer roots. The order is found under the forced rule, and then used with `rule`.
    pub fn route(&self, rule: Rule) -> (Order, Lfts, Verdict) {
        let order = self.best_order();
        let tables = self.up_down(order, rule);
        let verdict = self.check(&tables);
        (order, tables, verdict)
    }

    fn serves_all_hosts(&self, port: &Endpoint, tree: &Tree) -> bool {
        let served: u64 = tree.iter().map(|&(switch, _)| self.senders[switch]).sum();
        served + self.senders[port.switch] == self.hosts.len() as u64
    }

    fn enter(&self, tables: &mut Lfts, port: &Endpoint, offset: u16, tree: &Tree) {
        let lid = port.lids.start + offset;
        tables.set(port.switch, lid, port.port);
        tree.iter().for_each(|&(switch, channel)| tables.set(switch, lid, self.channels[channel].port));
    }

    /// Under several roots, some switches have no legal path to a LID. They send towards `pivot` until they meet one
    /// that has, which keeps the forbidden turns together, or straight to the LID if `pivot` has none either.
    fn add_detours(&self, tables: &mut Lfts, port: &Endpoint, offset: u16, pivot: usize) {
        let lid = port.lids.start + offset;
        let stranded: Vec<_> = (0..self.switches.len()).filter(|&it| tables.port(it, lid).is_none()).collect();
        if stranded.is_empty() {
            return;
        }
        let hops = self.distances([if stranded.contains(&pivot) { port.switch } else { pivot }]);
        for switch in stranded {
            let nearer = self.channels[self.exits(switch)].iter().find(|channel| hops[channel.to] < hops[switch]);
            tables.set(switch, lid, nearer.expect("a subnet is connected").port);
        }
    }
}
