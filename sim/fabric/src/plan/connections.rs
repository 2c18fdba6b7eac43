//! Flows gathered into reliable connections.

use std::collections::HashMap;
use std::ops::Range;

use weir_input::ensure;
use weir_model::frame::Lid;
use weir_model::nic::Algorithm;
use weir_model::units::Rate;
use weir_routing::NodeId;
use weir_setup::{Addresses, AlgorithmId};

use super::{Error, Plan};
use crate::packet::End;
use crate::{Control, Flow, Framing, Kind, Verb};

/// The QP number on the wire of every host's QP 0.
pub const QPN_BASE: u32 = 0x100;

/// One end of a connection. Both ends have the same settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Qp {
    /// The other end's LID, from which its MAC and IP addresses follow.
    pub peer: Lid,
    /// The other end's QP number on the wire.
    pub peer_qpn: u32,
    /// A number for the other end's host, from 0, that is the same for all of this host's QPs to it.
    pub peer_index: u16,
    /// The priority of its data.
    pub priority: u8,
    /// The largest allowance.
    pub mtu: u32,
    /// Its window in bytes; 0 for none.
    pub window: u32,
    /// What sets its rate.
    pub algorithm: Algorithm,
    /// The fixed rate in Mb/s; 0 stands for the line rate.
    pub mbps: u32,
}

/// Two QPs. Each pair is the requester's and then the responder's.
#[derive(Clone, Debug)]
pub(crate) struct Connection {
    pub lids: [Lid; 2],
    pub qps: [u32; 2],
    pub algorithm: Option<AlgorithmId>,
    udp_ports: [u16; 2],
    ns3_ports: [u16; 2],
    /// Where its flows are in [`Plan::messages`].
    pub messages: Range<u32>,
    first_read: Option<u32>,
}

impl Plan {
    /// Fills in the connections, in the order of their first flows in the setup.
    pub(super) fn connect(&mut self) -> Result<(), Error> {
        let flows = &self.setup.flows;
        let (mut labelled, mut earlier_of_pair) = (HashMap::new(), HashMap::<_, u16>::new());
        let shared = |flow: &Flow| (flow.priority, flow.control, flow.window, flow.window_follows_rate);
        for (index, flow) in flows.iter().enumerate() {
            let (hosts, new) = (flow.hosts(), self.connections.len());
            let (connection, first) =
                flow.qp.map_or((new, index), |label| *labelled.entry((hosts, label)).or_insert((new, index)));
            self.flow_connections.push(connection as u32);
            let differs = || format!("it shares a QP with flow {first}, but not its priority, control or window");
            ensure(shared(flow) == shared(&flows[first]), differs).map_err(|why| Error::Flow(index, why))?;
            if connection < new {
                continue;
            }
            let qps = [End::requester(new), End::requester(new).peer()].map(|end| {
                let ends = &mut self.ends[hosts[end.side()].index()];
                ends.push(end);
                ends.len() as u32 - 1
            });
            let earlier = earlier_of_pair.entry(hosts).and_modify(|count| *count = count.wrapping_add(1)).or_default();
            let ns3_ports = [earlier.wrapping_add(10_000), flow.dest_port];
            let udp_ports = if self.setup.framing == Framing::Ns3 { ns3_ports } else { [0xc000 | new as u16; 2] };
            // A host's QPs take its LIDs in turn.
            let lids = [0, 1].map(|side| {
                let mut lids = self.setup.topology.lids(hosts[side]);
                lids.nth(qps[side] as usize % lids.len()).expect("a host has a LID")
            });
            let (algorithm, messages) = (flow.control.algorithm(), 0..0);
            self.connections.push(Connection {
                lids,
                qps,
                algorithm,
                udp_ports,
                ns3_ports,
                messages,
                first_read: None,
            });
        }
        self.messages = (0..flows.len() as u32).collect();
        self.messages.sort_by_key(|&flow| (self.flow_connections[flow as usize], flows[flow as usize].start));
        for (place, &flow) in (0..).zip(&self.messages) {
            let Connection { messages, first_read, .. } =
                &mut self.connections[self.flow_connections[flow as usize] as usize];
            *first_read = first_read.or((flows[flow as usize].verb == Verb::Read).then_some(flow));
            *messages = if messages.end == 0 { place } else { messages.start }..place + 1;
        }
        Ok(())
    }

    /// A connection's flows, in the order in which they are posted.
    pub(crate) fn flows_of(&self, end: End) -> &[u32] {
        let Range { start, end } = self.connections[end.connection()].messages;
        &self.messages[start as usize..end as usize]
    }

    /// A connection's first flow, which has the settings of all.
    pub(crate) fn first_flow(&self, end: End) -> &Flow {
        &self.setup.flows[self.flows_of(end)[0] as usize]
    }

    /// A connection's first READ, if it carries any.
    pub(crate) fn first_read(&self, end: End) -> Option<u32> {
        self.connections[end.connection()].first_read
    }

    pub(crate) fn requester_of(&self, flow: usize) -> End {
        End::requester(self.flow_connections[flow] as usize)
    }

    /// The end that a flow's data leaves.
    pub(crate) fn source_of(&self, flow: usize) -> End {
        let requester = self.requester_of(flow);
        if self.setup.flows[flow].verb == Verb::Read { requester.peer() } else { requester }
    }

    /// The addresses of a packet on its way `to` an end.
    pub(crate) fn addresses(&self, to: End, kind: Kind) -> Addresses {
        let (connection, near, far) = (&self.connections[to.connection()], to.peer().side(), to.side());
        Addresses {
            source: connection.lids[near],
            dest: connection.lids[far],
            source_port: if matches!(kind, Kind::Cnp | Kind::Notice | Kind::Count) {
                0
            } else {
                connection.udp_ports[near]
            },
            dest_port: connection.udp_ports[far],
        }
    }

    /// An end's QP number on the wire.
    pub(crate) fn qpn(&self, end: End) -> u32 {
        QPN_BASE + self.qp_index(end)
    }

    /// Its index on its host.
    #[inline]
    pub(crate) fn qp_index(&self, end: End) -> u32 {
        self.connections[end.connection()].qps[end.side()]
    }

    /// The port by which an end sends.
    pub(crate) fn exit(&self, end: End) -> u16 {
        let hosts = self.first_flow(end).hosts();
        let (host, peer) = (hosts[end.side()], hosts[end.peer().side()]);
        let ports = self.tables.next_hops(self.topology(), host, peer);
        let framing = self.setup.framing;
        framing
            .choose(ports, self.addresses(end.peer(), Kind::Data), framing.host_seed(host))
            .expect("the plan has found a path")
    }

    /// A host's QPs, by index.
    pub fn qps(&self, host: NodeId) -> impl ExactSizeIterator<Item = Qp> {
        let mut peers = HashMap::new();
        self.ends[host.index()].iter().map(move |&end| {
            let (flow, connection) = (self.first_flow(end), &self.connections[end.connection()]);
            let (algorithm, mbps) = match flow.control {
                Control::Fixed(rate) => (Algorithm::Fixed, (rate.0 / Rate::mbps(1).0) as u32),
                control => (self.setup.algorithm(control).and_then(|it| it.traits.core).unwrap_or(Algorithm::None), 0),
            };
            let next_index = peers.len() as u16;
            Qp {
                peer: connection.lids[end.peer().side()],
                peer_qpn: self.qpn(end.peer()),
                peer_index: *peers.entry(flow.hosts()[end.peer().side()]).or_insert(next_index),
                priority: flow.priority,
                mtu: self.setup.mtu,
                window: self.window_of(end).0 as u32,
                algorithm,
                mbps,
            }
        })
    }

    /// The source and destination ports by which ns-3 would know a flow.
    pub fn ns3_ports(&self, flow: usize) -> [u16; 2] {
        self.connections[self.flow_connections[flow] as usize].ns3_ports
    }
}
