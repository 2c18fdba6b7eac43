//! Up*/down* for tables that see only the destination.
//!
//! No path may go up after it has gone down, which leaves no cycle of channels. A switch cannot tell how a packet came, so
//! once any route to a LID comes down into it, it is *forced*: its own route to that LID must go down too.

mod best;
mod least_load;
mod order;
mod router;
mod spread;
#[cfg(test)]
mod tests;

pub use self::order::Order;
pub(super) use self::order::ranks;
use self::router::{PASSES, Router, Tree};
pub(super) use self::spread::Spread;
use super::{Audit, Endpoint, Lfts, Subnet};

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
    pub fn up_down(&self, order: &Order, rule: Rule) -> Lfts {
        let order = self.order(order, &self.remoteness());
        let (mut router, mut tables) = (Router::new(self, &order, rule), Lfts::empty(self));
        // Most traffic goes to base LIDs, so each offset is balanced by itself.
        for offset in 0..self.endpoints().map(|port| port.lids.len() as u16).max().unwrap_or(0) {
            let has_offset = |port: &&Endpoint| usize::from(offset) < port.lids.len();
            let hosts: Vec<_> = self.hosts.iter().filter(has_offset).collect();
            for (host, tree) in hosts.iter().zip(router.layer(&hosts, offset, &tables)) {
                self.enter(&mut tables, host, offset, &tree);
            }
            for switch in self.switches.iter().filter(has_offset) {
                let tree = router.tree(switch, offset, &tables);
                self.enter(&mut tables, switch, offset, &tree);
            }
        }
        tables
    }

    /// Tables under [the best order](Self::best_order), which is found under the forced rule, and then used with `rule`.
    pub fn route(&self, rule: Rule) -> (Order, Lfts, Audit) {
        let order = self.best_order();
        let tables = self.up_down(&order, rule);
        let verdict = self.check(&tables);
        (order, tables, verdict)
    }

    /// The flows to base LIDs on each channel.
    fn loads(&self, order: &[usize], rule: Rule) -> Vec<u64> {
        let mut router = Router::new(self, order, rule);
        router.layer(&Vec::from_iter(&self.hosts), 0, &Lfts::default());
        router.loads
    }

    /// For how many orders the loads can be found by looking at so many channels.
    fn affordable_orders(&self, effort: usize) -> usize {
        effort / (PASSES * self.channels.len() * self.hosts.len()).max(1)
    }

    fn enter(&self, tables: &mut Lfts, port: &Endpoint, offset: u16, tree: &Tree) {
        let lid = port.lids.start + offset;
        tables.set(port.switch, lid, port.port);
        tree.iter().for_each(|&(switch, channel)| tables.set(switch, lid, self.channels[channel].port));
    }
}
