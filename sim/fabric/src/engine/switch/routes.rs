//! A switch's forwarding table, behind a cache of its answers: a connection's packets all go the same way.

use weir_routing::{NodeId, Table};

use crate::packet::End;
use crate::{Kind, Packet, Plan, SwitchPlan};

const CACHED_PER_PORT: usize = 64;

pub(super) struct Routes<'a> {
    plan: &'a Plan,
    table: &'a Table,
    hash_seed: u32,
    cache: Vec<(End, u16)>,
}

impl<'a> Routes<'a> {
    pub fn new(plan: &'a Plan, node: NodeId, switch: &SwitchPlan) -> Self {
        let size = (CACHED_PER_PORT * switch.ports.len()).min(2 * plan.connections.len()).next_power_of_two();
        Self { plan, table: plan.table(node), hash_seed: switch.hash_seed, cache: vec![(End(u32::MAX), 0); size] }
    }

    #[inline(always)]
    pub fn output(&mut self, packet: &Packet) -> Option<usize> {
        let place = packet.to.index() & (self.cache.len() - 1);
        match self.cache[place] {
            (to, output) if to == packet.to && packet.kind != Kind::Cnp => Some(output.into()),
            _ => self.look_up(packet, place),
        }
    }

    #[cold]
    fn look_up(&mut self, packet: &Packet, place: usize) -> Option<usize> {
        let addresses = self.plan.addresses(packet.to, packet.kind);
        let output =
            self.plan.setup().framing.choose(self.table.route(addresses.dest).ports(), addresses, self.hash_seed)?;
        // A CNP has a source port of its own, and so a path of its own.
        if packet.kind != Kind::Cnp {
            self.cache[place] = (packet.to, output);
        }
        Some(output.into())
    }
}
