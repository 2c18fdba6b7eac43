//! Finds paused queues that wait for each other.

use std::collections::BTreeSet;

use weir_model::frame::PRIORITIES;
use weir_model::units::Time;
use weir_routing::NodeId;

use super::arrival::Arrival;
use super::switch::Switch;
use super::{Fabric, Node};
use crate::Deadlock;

/// A switch, one of its ports and a priority.
type Queue = (NodeId, u16, u8);

impl<'a> Fabric<'a> {
    /// Starts from every paused queue, and takes out those whose pause would end if all the others drained. What remains
    /// can never move. Pauses that began after `settled` may still be on their way, and are left for the next look.
    /// So are those that an outage may end within `horizon`.
    pub(super) fn find_deadlock(&self, settled: Time, horizon: Time) -> Option<Deadlock> {
        let mut stuck = BTreeSet::new();
        for (node, switch) in self.shared.plan.topology().nodes().filter_map(|node| Some((node, self.switch(node)?))) {
            for (index, port) in (0..).zip(&switch.outputs.ports) {
                let held = (0..PRIORITIES as u8).filter(|priority| (port.waiting & port.paused) >> priority & 1 != 0);
                stuck.extend(held.map(|priority| (node, index, priority)));
            }
        }
        stuck.retain(|&(node, port, _)| !self.pause_may_lapse(node, port, horizon));
        loop {
            let switches: BTreeSet<_> = stuck.iter().map(|(node, ..)| *node).collect();
            let mut held = BTreeSet::new();
            for node in switches {
                let packets = queues_of(&stuck, node).flat_map(|queue| self.packets(queue));
                let inputs = self.switch(node)?.pressure.as_ref()?.held_by(packets, settled);
                held.extend(inputs.into_iter().map(|(port, priority)| self.across((node, port, priority))));
            }
            if stuck.is_subset(&held) {
                return self.cycle_in(&stuck);
            }
            stuck.retain(|queue| held.contains(queue));
        }
    }

    /// Follows packets from queue to queue until one comes round again.
    fn cycle_in(&self, stuck: &BTreeSet<Queue>) -> Option<Deadlock> {
        let mut path = vec![*stuck.first()?];
        loop {
            let (node, ingress, priority) = self.across(*path.last()?);
            let is_fed = |queue: &Queue| {
                queue.2 == priority && self.packets(*queue).any(|queued| queued.stamp.port() == ingress)
            };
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

    fn packets(&self, (node, port, priority): Queue) -> impl Iterator<Item = &Arrival> {
        self.nodes[node.index()].port(port).lanes[usize::from(priority)].packets.waiting().iter()
    }

    pub(super) fn switch(&self, node: NodeId) -> Option<&Switch<'a>> {
        if let Node::Switch(switch) = &self.nodes[node.index()] { Some(switch) } else { None }
    }
}

fn queues_of(queues: &BTreeSet<Queue>, node: NodeId) -> impl Iterator<Item = Queue> {
    queues.range((node, 0, 0)..=(node, u16::MAX, u8::MAX)).copied()
}
