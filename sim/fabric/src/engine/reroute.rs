//! The change-over from one set of tables to the next.
//!
//! Packets that the old tables have routed keep their outputs, and follow the new ones from the next switch on. So they
//! can close a cycle of channels that neither set has, and are then discarded.

use std::collections::BTreeSet;

use weir_routing::{NodeId, Routing, Transit};
use weir_setup::CONTROL_LANE;

use super::arrival::Arrival;
use super::{Fabric, NEVER, Node, Shared};
use crate::{DropCause, Input, Kind};

impl Fabric<'_> {
    /// Gives the switches the tables of the next reroute, whose time all nodes have reached.
    #[cold]
    pub(super) fn reroute(&mut self) {
        let Some(time) = self.faults.reroutes.pop_first() else { return };
        let (plan, mut packets) = (self.shared.plan, BTreeSet::new());
        let tables = plan.tables_at(time);
        if plan.setup().routing == Routing::DeadlockFree && plan.setup().switch.pfc {
            self.retain_in_transit(|packet| {
                packets.insert(packet);
                true
            });
            let strays = tables.strays(plan.topology(), &plan.setup().active_hosts(), &packets);
            self.retain_in_transit(|packet| !strays.contains(&packet));
        }
        for (id, node) in plan.topology().nodes().zip(&mut self.nodes) {
            match node {
                Node::Switch(switch) => switch.load(tables.of(id).clone()),
                Node::ExternalSwitch(_) => self.shared.inputs.push_back((time, id, Input::Reroute(time))),
                _ => {}
            }
        }
    }

    /// Asks `keep` about each packet that PFC can hold, in a switch's queues or on its links, and drops those it refuses.
    fn retain_in_transit(&mut self, mut keep: impl FnMut(Transit) -> bool) {
        let Shared { plan, wires, records, laws, .. } = &mut self.shared;
        let mut keep = |switch: NodeId, holder: NodeId, input, output, arrival @ Arrival { packet, .. }: &Arrival| {
            let is_kept = packet.kind == Kind::Pfc
                || packet.lane == CONTROL_LANE
                || keep(Transit { dest: plan.destination(packet), switch, input, output });
            if !is_kept {
                laws.enter(holder.index());
                records.drop(laws, arrival, DropCause::NoRoute);
            }
            is_kept
        };
        for id in plan.topology().switches() {
            for (output, port) in (0..).zip(plan.topology().ports(id)) {
                let wire = &mut wires.wires[self.first_ports[port.peer.index()] + usize::from(port.peer_port)];
                wire.retain_before(NEVER, |arrival| keep(id, port.peer, None, output, arrival));
            }
            if let Node::Switch(switch) = &mut self.nodes[id.index()]
                && switch.retain(self.now, |output, it| keep(id, id, Some(it.stamp.port()), output, it))
            {
                // It may have a pause to end.
                wires.agenda.wake(id.index(), self.now);
            }
        }
    }
}
