//! From a subnet to a topology that can be simulated, and back. Hosts, switches and each switch's ports keep their order.

use weir_model::frame::Lid;
use weir_model::units::Rate;

use super::{Channel, Endpoint, Error, Lfts, Subnet};
use crate::tables::TableBuilder;
use crate::{Link, NodeId, NodeKind, Port, Tables, Topology};

/// Made-up GUIDs are those of ibsim: a switch's follows from its node's number, and a host's port's from twice that.
const SWITCH_GUIDS: u64 = 0x20_0000;
const HOST_GUIDS: u64 = 0x10_0001;
/// In a table, 255 stands for no route.
const MOST_PORTS: usize = 254;

impl Subnet {
    /// The subnet of a topology, with its LIDs. Port 1 is its port 0.
    pub fn of(topology: &Topology) -> Result<Self, Error> {
        let nodes: Vec<_> = topology.switches().collect();
        let place = |node| nodes.binary_search(&node).ok();
        let endpoint = |node: NodeId, guid, kind| {
            let (first, name) = (topology.lid(node).0, format!("{kind} {node}"));
            Endpoint {
                guid,
                name,
                lids: first..first + topology.lids(node).len() as u16,
                switch: 0,
                port: 0,
                rate: None,
                delay: None,
            }
        };
        let (mut switches, mut channels) = (Vec::new(), Vec::new());
        for (from, &node) in nodes.iter().enumerate() {
            if topology.ports(node).len() > MOST_PORTS {
                return Err(Error::Unfit(format!("switch {node} has more than InfiniBand's {MOST_PORTS} ports")));
            }
            switches.push(Endpoint { switch: from, ..endpoint(node, SWITCH_GUIDS + u64::from(node.0), "switch") });
            channels.extend(topology.ports(node).iter().zip(1..).filter_map(|(far, port)| {
                let (peer_port, rate) = ((far.peer_port + 1) as u8, Some(far.link.rate));
                Some(Channel { from, port, to: place(far.peer)?, peer_port, rate, delay: Some(far.link.delay) })
            }));
        }
        let hosts = topology.hosts().map(|node| match topology.ports(node) {
            [far] if topology.is_switch(far.peer) => Ok(Endpoint {
                switch: nodes.partition_point(|&switch| switch < far.peer),
                port: far.peer_port as u8 + 1,
                rate: Some(far.link.rate),
                delay: Some(far.link.delay),
                ..endpoint(node, HOST_GUIDS + 2 * u64::from(node.0), "host")
            }),
            _ => Err(Error::Unfit(format!("host {node} must have one link, to a switch, as an InfiniBand port has"))),
        });
        Self::new(switches, hosts.collect::<Result<_, _>>()?, channels)
    }

    /// Its hosts and then its switches, with LIDs that follow their numbers. Cables from a switch to itself are left out.
    /// `link` is told what a switch's cable leads to, and its rate if that is known.
    pub fn topology(&self, link: impl Fn(NodeKind, Option<Rate>) -> Option<Link>) -> Result<Topology, Error> {
        let mut topology = Topology::unconnected(self.hosts.len() as u32, self.switches.len() as u32)?;
        let (ports, node) = (self.cabled_ports(), |switch: usize| NodeId((self.hosts.len() + switch) as u32));
        let index = |switch: usize, port: u8| ports[switch].partition_point(|&other| other < port) as u16;
        let link = |kind, rate, switch: usize, port| {
            let name = &self.switches[switch].name;
            link(kind, rate).ok_or_else(|| {
                Error::Unfit(format!("the rate of port {port} of {name:?} is not known; give the topology a `rate`"))
            })
        };
        let mut ends = Vec::new();
        for (host, &Endpoint { switch, port, rate, .. }) in (0..).map(NodeId).zip(&self.hosts) {
            ends.push(([(host, 0), (node(switch), index(switch, port))], link(NodeKind::Host, rate, switch, port)?));
        }
        for &Channel { from, port, to, peer_port, rate, .. } in self.channels.iter().filter(|it| it.from < it.to) {
            let cable = [(node(from), index(from, port)), (node(to), index(to, peer_port))];
            ends.push((cable, link(NodeKind::Switch, rate, from, port)?));
        }
        ends.extend(ends.clone().into_iter().map(|([near, far], link)| ([far, near], link)));
        ends.sort_by_key(|(cable, _)| *cable);
        for ([(node, _), (peer, peer_port)], link) in ends {
            topology.add_port(node, Port { peer, peer_port, link })?;
        }
        Ok(topology)
    }

    /// Gives its LIDs to the topology that it was made [of](Self::of), or that was made [of it](Self::topology).
    pub fn address(&self, topology: &mut Topology) -> Result<(), Error> {
        self.ensure_same(topology)?;
        let mut lids = vec![0..0; topology.nodes().len()];
        for (node, endpoint) in topology.hosts().chain(topology.switches()).zip(self.endpoints()) {
            lids[node.index()] = endpoint.lids.clone();
        }
        Ok(topology.set_lids(lids)?)
    }

    /// The routes of `lfts` to hosts, as tables for that topology.
    pub fn tables(&self, lfts: &Lfts, topology: &Topology) -> Result<Tables, Error> {
        self.ensure_same(topology)?;
        let mut tables: Vec<_> = topology.nodes().map(|_| TableBuilder::default()).collect();
        for ((switch, node), ports) in topology.switches().enumerate().zip(self.cabled_ports()) {
            for lid in self.hosts.iter().flat_map(|host| host.lids.clone()) {
                if let Some(index) = lfts.port(switch, lid).and_then(|port| ports.binary_search(&port).ok()) {
                    tables[node.index()].set([Lid(lid)], &[index as u16]);
                }
            }
        }
        Ok(Tables(tables.into_iter().map(TableBuilder::finish).collect()))
    }

    fn ensure_same(&self, topology: &Topology) -> Result<(), Error> {
        let degrees = topology.switches().map(|node| topology.ports(node).len());
        let is_same =
            topology.hosts().count() == self.hosts.len() && degrees.eq(self.cabled_ports().iter().map(Vec::len));
        is_same.then_some(()).ok_or_else(|| Error::Unfit("the topology is not the subnet's".into()))
    }

    /// Each switch's ports that lead to another node, ascending.
    fn cabled_ports(&self) -> Vec<Vec<u8>> {
        let mut ports = vec![Vec::new(); self.switches.len()];
        self.hosts.iter().for_each(|host| ports[host.switch].push(host.port));
        self.channels.iter().filter(|it| it.from != it.to).for_each(|it| ports[it.from].push(it.port));
        ports.iter_mut().for_each(|ports| ports.sort_unstable());
        ports
    }
}

#[cfg(test)]
mod tests {
    use weir_model::units::Time;

    use super::*;
    use crate::Packing;
    use crate::subnet::Rule;

    const EDGE: Link = Link::new(Rate::gbps(25), Time::us(1));
    const TRUNK: Link = Link::new(Rate::gbps(100), Time::us(1));

    #[test]
    fn a_topology_survives_the_way_there_and_back_and_its_tables_reach_every_lid() {
        for seed in 0..20 {
            let mut topology = Topology::irregular(9, 2, 3, seed, EDGE, TRUNK).unwrap();
            let mut subnet = Subnet::of(&topology).unwrap();
            assert_eq!(subnet.topology(|_, rate| Some(Link::new(rate?, Time::us(1)))).as_ref(), Ok(&topology));

            subnet.readdress(&(1..=18).collect::<Vec<_>>(), Packing::SharedWindows).unwrap();
            subnet.address(&mut topology).unwrap();
            let tables = subnet.tables(&subnet.route(Rule::Forced).1, &topology).unwrap();
            for (host, lid) in topology.hosts().flat_map(|host| topology.lids(host).map(move |lid| (host, lid))) {
                assert_eq!((topology.node_of(lid), topology.lids(host).len()), (Some(host), host.index() + 1));
                let step = |&node: &NodeId| {
                    Some(topology.ports(node)[usize::from(*tables.of(node).route(lid).ports().first()?)].peer)
                };
                for switch in topology.switches() {
                    assert_eq!(std::iter::successors(Some(switch), step).take(20).last(), Some(host));
                }
            }
        }
    }

    #[test]
    fn what_infiniband_cannot_be_is_refused() {
        let mut star = Topology::star(2, EDGE).unwrap();
        let subnet = Subnet::of(&star).unwrap();
        star.connect(NodeId(0), NodeId(2), EDGE).unwrap();
        assert!(Subnet::of(&star).unwrap_err().to_string().contains("host 0 must have one link"));
        assert!(subnet.address(&mut star).unwrap_err().to_string().contains("not the subnet's"));
        assert!(Subnet::of(&Topology::star(255, EDGE).unwrap()).unwrap_err().to_string().contains("254 ports"));
    }
}
