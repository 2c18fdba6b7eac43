//! The model's switch: output queues over a shared buffer. Its decisions are those of `weir_model::switch`.

use weir_model::frame::{CONTROL_PRIORITY, PRIORITIES, Pfc};
use weir_model::switch::{Account, Admission, Pool};
use weir_model::units::{Bytes, Time};
use weir_routing::{NodeId, Table};

use super::port::Owner;
use super::queues::{Cell, PacketId};
use super::{Action, Fabric, NEVER, PortId};
use crate::packet::{CONGESTED, Pause};
use crate::{DropCause, Kind, Packet, Peak, SwitchPlan, SwitchPort};

/// A pause asks for the longest time, and is renewed when half of that has passed.
const PAUSE_QUANTA: u16 = u16::MAX;

pub(super) struct Switch<'a> {
    table: &'a Table,
    first_port: PortId,
    hash_seed: u32,
    pool: Pool,
}

/// The switch's side of one port: the buffer held by what came in by it, and the marking of what leaves by it.
pub(super) struct Ingress {
    port: PortId,
    settings: SwitchPort,
    refresh_at: Time,
    accounts: [Account; PRIORITIES],
}

impl Ingress {
    fn paused(&self) -> u8 {
        self.accounts.iter().rfold(0, |paused, account| paused << 1 | u8::from(account.is_paused()))
    }
}

impl Fabric<'_> {
    pub(super) fn add_switch_port(&mut self, node: NodeId, plan: &SwitchPlan, index: u16) -> Owner {
        let port = self.port_id(node, index);
        if index == 0 {
            let table = self.plan.table(node);
            self.switches.push(Switch { table, first_port: port, hash_seed: plan.hash_seed, pool: plan.pool });
        }
        let settings = plan.ports[usize::from(index)];
        self.ingresses.push(Ingress { port, settings, refresh_at: NEVER, accounts: Default::default() });
        Owner::Switch { switch: self.switches.len() as u32 - 1, ingress: self.ingresses.len() as u32 - 1 }
    }

    /// Takes a packet that has arrived.
    #[inline]
    pub(super) fn forward(&mut self, switch: u32, ingress: u32, id: PacketId) {
        let output = match self.admit(switch, ingress, id) {
            Ok(output) => output,
            Err(cause) => {
                self.store.take(id);
                self.counters.drops[cause as usize] += 1;
                return;
            }
        };
        self.store[id].ingress = ingress;
        let (port, priority) = (&mut self.ports[output as usize], self.store[id].packet.priority);
        let is_held = port.pfc_owed | port.queues.sendable(port.paused) | port.paused & 1 << priority != 0;
        if let (false, true, Owner::Switch { ingress: egress, .. }) = (is_held, port.free_at <= self.now, port.owner) {
            return self.depart(output, switch, egress, id);
        }
        port.queues.push(&mut self.store, priority, id);
        if priority != CONTROL_PRIORITY && port.queues.bytes(priority) > self.peak.bytes {
            self.peak = Peak { node: port.node, port: port.index, bytes: port.queues.bytes(priority) };
        }
        let free_at = port.free_at;
        self.serve_at(output, free_at.max(self.now));
    }

    /// Routes a packet and charges it to the buffer. Returns its output.
    #[inline]
    fn admit(&mut self, switch: u32, ingress: u32, id: PacketId) -> Result<PortId, DropCause> {
        let (Switch { table, first_port, hash_seed, pool }, packet) =
            (&mut self.switches[switch as usize], &self.store[id].packet);
        let output = self.setup.framing.choose(table.route(packet.dest).ports(), packet, *hash_seed);
        let (output, priority) = (*first_port + PortId::from(output.ok_or(DropCause::NoRoute)?), packet.priority);
        if priority != CONTROL_PRIORITY {
            let Ingress { port, settings: SwitchPort { allowance, .. }, accounts, .. } =
                &mut self.ingresses[ingress as usize];
            let account = &mut accounts[usize::from(priority)];
            if account.admit(Bytes(packet.len.into()), pool.threshold(allowance), allowance, pool) == Admission::Dropped
            {
                return Err(if allowance.lossless { DropCause::HeadroomFull } else { DropCause::BufferFull });
            }
            if account.pause(pool.threshold(allowance), allowance) {
                let port = *port;
                self.owe_pfc(port, 1 << priority);
            }
        }
        Ok(output)
    }

    #[inline]
    pub(super) fn serve_switch_port(&mut self, id: PortId, switch: u32, ingress: u32) {
        let port = &mut self.ports[id as usize];
        if port.free_at <= self.now {
            if port.pfc_owed != 0 {
                self.send_pfc(id, ingress);
            } else if let Some(packet) = port.queues.pop(&mut self.store, port.paused) {
                self.depart(id, switch, ingress, packet);
            }
        }
        let port = &self.ports[id as usize];
        if port.pfc_owed | port.queues.sendable(port.paused) != 0 {
            self.serve_at(id, port.free_at);
        }
    }

    /// Marks and sends a packet, and frees its share of the buffer.
    #[inline]
    fn depart(&mut self, port: PortId, switch: u32, egress: u32, id: PacketId) {
        self.transmit(port, self.now, id);
        let Cell { packet, ingress, .. } = &mut self.store[id];
        let (priority, ingress) = (packet.priority, *ingress);
        if priority == CONTROL_PRIORITY {
            return;
        }
        let SwitchPort { ecn, random, .. } = &mut self.ingresses[egress as usize].settings;
        if packet.kind == Kind::Data && ecn.marks(self.ports[port as usize].queues.bytes(priority), random.draw()) {
            packet.marks |= CONGESTED;
        }

        let pool = &mut self.switches[switch as usize].pool;
        let Ingress { port, settings: SwitchPort { allowance, .. }, accounts, .. } =
            &mut self.ingresses[ingress as usize];
        let account = &mut accounts[usize::from(priority)];
        account.release(Bytes(packet.len.into()), allowance, pool);
        if account.resume(pool.threshold(allowance), allowance) {
            let port = *port;
            self.owe_pfc(port, 1 << priority);
        }
    }

    #[cold]
    fn owe_pfc(&mut self, id: PortId, priorities: u8) {
        let port = &mut self.ports[id as usize];
        port.pfc_owed |= priorities;
        let free_at = port.free_at;
        self.serve_at(id, free_at.max(self.now));
    }

    /// Tells the peer the present state of each priority that is owed a frame.
    #[cold]
    fn send_pfc(&mut self, id: PortId, ingress: u32) {
        let (port, ingress) = (&mut self.ports[id as usize], &mut self.ingresses[ingress as usize]);
        // Every pause in force is repeated, so that one timer serves them all.
        let paused = ingress.paused();
        let pause = Pause {
            named: std::mem::take(&mut port.pfc_owed) | paused,
            paused,
            quanta: if paused == 0 { 0 } else { PAUSE_QUANTA },
        };
        if paused != 0 {
            ingress.refresh_at = self.now + Pfc::duration(PAUSE_QUANTA / 2, port.rate);
            self.calendar.push(ingress.refresh_at, Action::Refresh.on(id));
        }
        let packet = Packet::pfc(self.plan.topology().lid(port.node), self.setup.framing.pfc_len(), pause);
        let packet = self.store.add(packet);
        self.launch(id, self.now, packet);
    }

    pub(super) fn refresh_pauses(&mut self, id: PortId) {
        if let Owner::Switch { ingress, .. } = self.ports[id as usize].owner {
            let ingress = &self.ingresses[ingress as usize];
            if ingress.refresh_at == self.now {
                self.owe_pfc(id, ingress.paused());
            }
        }
    }
}
