//! Finds paused queues that wait for each other.

use std::collections::{BTreeMap, BTreeSet};

use weir_model::units::Time;
use weir_routing::NodeId;

use super::holdings::Lane;
use super::{Fabric, Holdings, Node};
use crate::Deadlock;

/// A switch, one of its ports and a priority.
type Queue = (NodeId, u16, u8);

impl Fabric<'_> {
    /// Starts from every paused queue, and takes out those whose pause would end if all the others drained. What remains
    /// can never move. Pauses that began after `settled` may still be on their way, and are left for the next look.
    /// So are those that an outage may end within `horizon`.
    pub(super) fn find_deadlock(&self, settled: Time, horizon: Time) -> Option<Deadlock> {
        let switches = self.shared.plan.topology().switches();
        let holdings: BTreeMap<_, _> = switches.filter_map(|node| Some((node, self.holdings(node)?))).collect();
        let mut stuck = BTreeSet::new();
        for (&node, holdings) in &holdings {
            let is_paused = |&(port, priority): &Lane| self.nodes[node.index()].port(port).paused >> priority & 1 != 0;
            stuck.extend(holdings.queues().filter(is_paused).map(|(port, priority)| (node, port, priority)));
        }
        stuck.retain(|&(node, port, _)| !self.pause_may_lapse(node, port, horizon));
        loop {
            let switches: BTreeSet<_> = stuck.iter().map(|(node, ..)| *node).collect();
            let mut held = BTreeSet::new();
            for node in switches {
                let inputs = holdings[&node].held_by(queues_of(&stuck, node).map(lane), settled);
                held.extend(inputs.into_iter().map(|(port, priority)| self.across((node, port, priority))));
            }
            if stuck.is_subset(&held) {
                return self.cycle_in(&stuck, &holdings);
            }
            stuck.retain(|queue| held.contains(queue));
        }
    }

    /// Follows packets from queue to queue until one comes round again.
    fn cycle_in(&self, stuck: &BTreeSet<Queue>, holdings: &BTreeMap<NodeId, Holdings>) -> Option<Deadlock> {
        let mut path = vec![*stuck.first()?];
        loop {
            let (node, ingress, priority) = self.across(*path.last()?);
            let is_fed = |queue: &Queue| queue.2 == priority && holdings[&node].is_fed(lane(*queue), ingress);
            let next = queues_of(stuck, node).find(is_fed)?;
            if let Some(start) = path.iter().position(|queue| *queue == next) {
                return Some(Deadlock {
                    priority,
                    links: path[start..].iter().map(|&(node, port, _)| (node, port)).collect(),
                });
            }
            path.push(next);
        }
    }

    /// The same priority at the link's other end.
    fn across(&self, (node, port, priority): Queue) -> Queue {
        let port = self.shared.plan.topology().ports(node)[usize::from(port)];
        (port.peer, port.peer_port, priority)
    }

    /// What a switch holds, unless none of it can be stuck.
    fn holdings(&self, node: NodeId) -> Option<Holdings> {
        match &self.nodes[node.index()] {
            Node::Switch(switch) => switch.holdings(),
            _ => self.external_holdings.get(&node).cloned(),
        }
    }
}

fn lane((_, port, priority): Queue) -> Lane {
    (port, priority)
}

fn queues_of(queues: &BTreeSet<Queue>, node: NodeId) -> impl Iterator<Item = Queue> {
    queues.range((node, 0, 0)..=(node, u16::MAX, u8::MAX)).copied()
}
