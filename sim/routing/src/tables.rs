//! Linear forwarding tables.

use std::collections::HashMap;

use weir_model::frame::Lid;
use weir_model::switch::Route;

use crate::{NodeId, Port, Topology};

/// One node's table: a route for each destination LID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// For each LID, an index into `routes`.
    entries: Vec<u16>,
    /// Distinct, with [`Route::None`] first.
    routes: Vec<Route>,
}

impl Default for Table {
    fn default() -> Self {
        Self { entries: Vec::new(), routes: vec![Route::None] }
    }
}

impl Table {
    /// The route to a destination.
    #[inline]
    pub fn route(&self, lid: Lid) -> &Route {
        &self.routes[self.entries.get(usize::from(lid.0)).map_or(0, |&entry| entry.into())]
    }

    /// Every destination that has a route, by LID.
    pub fn entries(&self) -> impl Iterator<Item = (Lid, &Route)> {
        let known = (0..).zip(&self.entries).filter(|(_, entry)| **entry != 0);
        known.map(|(lid, &entry)| (Lid(lid), &self.routes[usize::from(entry)]))
    }
}

/// A table that is being filled.
#[derive(Default)]
pub(crate) struct TableBuilder {
    table: Table,
    /// The entry of each route. An irregular fabric's switch can have thousands.
    entries: HashMap<Box<[u16]>, u16>,
    last: u16,
}

impl TableBuilder {
    pub(crate) fn set(&mut self, lids: impl IntoIterator<Item = Lid>, ports: &[u16]) {
        let Table { entries, routes } = &mut self.table;
        // In a tree, most destinations have the route of the one before.
        if routes[usize::from(self.last)].ports() != ports {
            self.last = self.entries.get(ports).copied().unwrap_or(routes.len() as u16);
            if usize::from(self.last) == routes.len() {
                routes.push(Route::over(ports));
                self.entries.insert(ports.into(), self.last);
            }
        }
        for lid in lids.into_iter().map(|lid| usize::from(lid.0)) {
            entries.resize(entries.len().max(lid + 1), 0);
            entries[lid] = self.last;
        }
    }

    pub(crate) fn finish(mut self) -> Table {
        self.table.entries.shrink_to_fit();
        self.table
    }
}

/// The tables of a whole fabric.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tables(pub(crate) Vec<Table>);

impl Tables {
    /// The table of a switch, or of a host with several ports. Other hosts have no choice to make, and an empty table.
    #[inline]
    pub fn of(&self, node: NodeId) -> &Table {
        &self.0[node.index()]
    }

    /// Whether there is a table for each node of `topology`, with only ports that the node has.
    pub fn fit(&self, topology: &Topology) -> bool {
        let has_ports = |(node, table): (NodeId, &Table)| {
            table.routes.iter().flat_map(Route::ports).all(|&port| usize::from(port) < topology.ports(node).len())
        };
        self.0.len() == topology.nodes().len() && topology.nodes().zip(&self.0).all(has_ports)
    }

    /// The ports by which `node` may send towards the host `to`.
    pub fn next_hops(&self, topology: &Topology, node: NodeId, to: NodeId) -> &[u16] {
        match topology.ports(node) {
            [_] if !topology.is_switch(node) => &[0],
            _ => self.of(node).route(topology.lid(to)).ports(),
        }
    }

    /// The ports that a packet leaves by if it always takes the first choice, or `None` if it would not arrive.
    pub fn path(&self, topology: &Topology, from: NodeId, to: NodeId) -> Option<Vec<Port>> {
        let (mut node, mut path) = (from, Vec::new());
        while node != to {
            if path.len() > topology.nodes().len() || !path.is_empty() && !topology.is_switch(node) {
                return None;
            }
            let port = topology.ports(node)[usize::from(*self.next_hops(topology, node, to).first()?)];
            path.push(port);
            node = port.peer;
        }
        Some(path)
    }
}
