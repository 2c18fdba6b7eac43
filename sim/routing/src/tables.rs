//! Linear forwarding tables.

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

    pub(crate) fn set(&mut self, lids: impl IntoIterator<Item = Lid>, ports: &[u16]) {
        let entry = self.routes.iter().position(|route| route.ports() == ports).unwrap_or_else(|| {
            self.routes.push(Route::over(ports));
            self.routes.len() - 1
        });
        for lid in lids.into_iter().map(|lid| usize::from(lid.0)) {
            self.entries.resize(self.entries.len().max(lid + 1), 0);
            self.entries[lid] = entry as u16;
        }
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
