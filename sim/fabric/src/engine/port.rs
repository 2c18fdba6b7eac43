//! Ports and their wires: who sends next, how long it takes, and obeying PFC.

use weir_model::frame::{PRIORITIES, Pfc};
use weir_model::units::{Rate, Time};
use weir_routing::NodeId;

use super::nic::Nic;
use super::queues::{PacketId, Queues};
use super::{Action, Fabric, NEVER, PortId};
use crate::Kind;
use crate::packet::{ECHO, Pause};

/// What a port belongs to, with the indices of its state there.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Switch { switch: u32, ingress: u32 },
    Nic(u32),
    ExternalSwitch,
    ExternalNic,
}

/// The fields are laid out in this order, so that a packet that does not wait touches few cache lines.
#[repr(C, align(64))]
pub(super) struct Port {
    /// When the packet last sent is wholly on the wire.
    pub free_at: Time,
    /// When the `Serve` event that counts is due.
    wake_at: Time,
    delay: Time,
    /// In 2^-16 ps.
    byte_time: u64,
    peer: PortId,
    pub owner: Owner,
    pub node: NodeId,
    pub index: u16,
    /// A bit for each priority that the peer has paused.
    pub paused: u8,
    /// A bit for each priority whose pause or resume the peer has yet to be told.
    pub pfc_owed: u8,
    pub queues: Queues,
    pub rate: Rate,
    paused_until: [Time; PRIORITIES],
}

impl Fabric<'_> {
    pub(super) fn add_ports(&mut self) {
        let topology = self.plan.topology();
        let mut is_external = vec![false; topology.nodes().len()];
        self.setup.external.iter().for_each(|node| is_external[node.index()] = true);
        let mut count = 0;
        for node in topology.nodes() {
            self.first_ports.push(count);
            count += topology.ports(node).len() as PortId;
        }
        self.ports.reserve_exact(count as usize);
        for node in topology.nodes() {
            for (index, port) in (0..).zip(topology.ports(node)) {
                let owner = match (self.plan.switch(node), is_external[node.index()]) {
                    (Some(_), true) => Owner::ExternalSwitch,
                    (None, true) => Owner::ExternalNic,
                    (Some(plan), false) => self.add_switch_port(node, plan, index),
                    (None, false) => {
                        self.nics.push(Nic::default());
                        Owner::Nic(self.nics.len() as u32 - 1)
                    }
                };
                self.ports.push(Port {
                    free_at: Time(0),
                    wake_at: NEVER,
                    delay: port.link.delay,
                    byte_time: (8_000_000_000_000 << 16) / port.link.rate.0,
                    peer: self.port_id(port.peer, port.peer_port),
                    owner,
                    node,
                    index,
                    paused: 0,
                    pfc_owed: 0,
                    queues: Queues::default(),
                    rate: port.link.rate,
                    paused_until: [Time(0); PRIORITIES],
                });
            }
        }
    }

    pub(super) fn port_id(&self, node: NodeId, port: u16) -> PortId {
        self.first_ports[node.index()] + PortId::from(port)
    }

    /// Puts a packet on the wire from `start`, when the wire must be free.
    #[inline]
    pub(super) fn transmit(&mut self, port: PortId, start: Time, id: PacketId) {
        let port = &mut self.ports[port as usize];
        let bytes = u64::from(self.store[id].packet.len) + self.setup.framing.gap();
        port.free_at = start + Time((bytes * port.byte_time) >> 16);
        self.calendar.push(self.now.max(port.free_at + port.delay), Action::Arrive.with(port.peer, id));
    }

    /// Counts and transmits a packet that may be on its first link.
    #[inline]
    pub(super) fn launch(&mut self, port: PortId, start: Time, id: PacketId) {
        self.transmit(port, start, id);
        let (packet, port) = (&self.store[id].packet, &self.ports[port as usize]);
        let counters = &mut self.counters;
        match (packet.kind, port.owner) {
            (Kind::Pfc, _) if packet.pause().paused != 0 => counters.pause_frames += 1,
            (Kind::Pfc, _) => counters.resume_frames += 1,
            (kind, Owner::Nic(_) | Owner::ExternalNic) => {
                counters.sent += 1;
                counters.cnps_sent += u64::from(kind == Kind::Cnp || packet.marks & ECHO != 0);
                counters.naks_sent += u64::from(kind == Kind::Nak);
            }
            _ => {}
        }
    }

    /// Lets a port of the model send if it can, and sees to it that it is served again when it next might.
    #[inline]
    pub(super) fn serve(&mut self, port: PortId) {
        match self.ports[port as usize].owner {
            Owner::Switch { switch, ingress } => self.serve_switch_port(port, switch, ingress),
            Owner::Nic(nic) => self.serve_nic(port, nic),
            Owner::ExternalSwitch | Owner::ExternalNic => {}
        }
    }

    #[inline]
    pub(super) fn serve_at(&mut self, id: PortId, time: Time) {
        let port = &mut self.ports[id as usize];
        if time < port.wake_at {
            port.wake_at = time;
            self.calendar.push(time, Action::Serve.on(id));
        }
    }

    #[inline]
    pub(super) fn wake(&mut self, id: PortId) {
        let port = &mut self.ports[id as usize];
        if port.wake_at == self.now {
            port.wake_at = NEVER;
            self.serve(id);
        }
    }

    /// A new time replaces the running one, so a resume is a pause of no time.
    pub(super) fn obey(&mut self, id: PortId, pause: Pause) {
        let port = &mut self.ports[id as usize];
        let end = self.now + Pfc::duration(pause.quanta, port.rate);
        for priority in (0..PRIORITIES).filter(|priority| pause.named >> priority & 1 != 0) {
            port.paused_until[priority] = if pause.paused >> priority & 1 != 0 { end } else { self.now };
        }
        if pause.paused != 0 {
            self.calendar.push(end, Action::PauseEnd.on(id));
        }
        self.end_pauses(id);
    }

    pub(super) fn end_pauses(&mut self, id: PortId) {
        let port = &mut self.ports[id as usize];
        port.paused = port.paused_until.iter().rfold(0, |paused, &end| paused << 1 | u8::from(end > self.now));
        self.serve(id);
    }
}
