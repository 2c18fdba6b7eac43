//! A switch's forwarding table, behind a cache of its answers: a connection's packets all go the same way.

use std::borrow::Cow;

use weir_model::frame::Lid;
use weir_routing::{NodeId, Table};
use weir_setup::CONTROL_LANE;

use crate::{Packet, Plan, SwitchPlan};

const CACHED_PER_PORT: usize = 64;
const UNKNOWN: (u32, u16) = (u32::MAX, 0);

pub(super) struct Routes<'a> {
    plan: &'a Plan,
    table: Cow<'a, Table>,
    hash_seed: u32,
    /// A packet's [`key`] and its exit. A CNP has a source port of its own, so a path of its own.
    cache: Vec<(u32, u16)>,
}

#[inline(always)]
fn key(packet: &Packet) -> u32 {
    8 * packet.to.0 + packet.kind as u32
}

impl<'a> Routes<'a> {
    pub(super) fn new(plan: &'a Plan, node: NodeId, switch: &SwitchPlan) -> Self {
        let size = (CACHED_PER_PORT * switch.ports.len()).min(2 * plan.connections.len()).next_power_of_two();
        Self { plan, table: Cow::Borrowed(plan.table(node)), hash_seed: switch.hash_seed, cache: vec![UNKNOWN; size] }
    }

    pub(super) fn load(&mut self, table: Table) {
        self.table = Cow::Owned(table);
        self.cache.fill(UNKNOWN);
    }

    /// Every port that a packet for `dest` may take.
    pub(super) fn ports(&self, dest: Lid) -> &[u16] {
        self.table.route(dest).ports()
    }

    #[inline(always)]
    pub(super) fn output(&mut self, packet: &Packet) -> Option<usize> {
        Some(self.exit(packet)? / 2)
    }

    /// Twice the packet's output, plus one if it takes the control lane.
    #[inline(always)]
    pub(super) fn exit(&mut self, packet: &Packet) -> Option<usize> {
        let place = packet.to.index() & (self.cache.len() - 1);
        if self.cache[place].0 != key(packet) {
            self.cache[place] = (key(packet), self.look_up(packet)?);
        }
        Some(self.cache[place].1.into())
    }

    #[cold]
    fn look_up(&self, packet: &Packet) -> Option<u16> {
        let addresses = self.plan.addresses(packet.to, packet.kind);
        let output = self.plan.setup().framing.choose(self.ports(addresses.dest), addresses, self.hash_seed)?;
        Some(2 * output + u16::from(packet.lane == CONTROL_LANE))
    }
}
