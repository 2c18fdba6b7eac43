//! When each node next has something to do, and which may run.

use weir_model::units::Time;
use weir_routing::Topology;

use super::NEVER;

const GROUP: usize = 64;

/// Most fabrics have two sides, such that every link joins one to the other: hosts and spines, and leaves. A node then
/// hears from its own side only after two links, so the sides can take turns at slices of twice the length.
pub(super) struct Agenda {
    nodes: Vec<Time>,
    /// All are on side 0 if the fabric has no two sides.
    sides: Vec<u8>,
    /// The earliest time on each side in each group of nodes, so that idle parts of a large fabric cost little.
    groups: Vec<[Time; 2]>,
    /// The least time from one node to another.
    latency: Time,
    /// The longest slice.
    pub reach: Time,
}

/// A slice that the nodes of one side can each run alone.
pub(super) struct Slice {
    side: usize,
    pub start: Time,
    pub end: Time,
}

impl Agenda {
    pub(super) fn new(topology: &Topology, latency: Time) -> Self {
        let (count, sides) = (topology.nodes().len(), two_sides(topology));
        let reach = if sides.is_some() { latency + latency } else { latency };
        Self {
            nodes: vec![NEVER; count],
            sides: sides.unwrap_or(vec![0; count]),
            groups: vec![[NEVER; 2]; count.div_ceil(GROUP)],
            latency,
            reach,
        }
    }

    /// Has the node run at `time` or earlier.
    #[inline]
    pub(super) fn wake(&mut self, node: usize, time: Time) {
        let first = &mut self.groups[node / GROUP][usize::from(self.sides[node]) % 2];
        (self.nodes[node], *first) = (self.nodes[node].min(time), time.min(*first));
    }

    /// The next slice. It starts with the first thing to do.
    #[inline]
    pub(super) fn next_slice(&self) -> Slice {
        let firsts =
            self.groups.iter().fold([NEVER; 2], |firsts, group| [0, 1].map(|side| firsts[side].min(group[side])));
        let side = usize::from(firsts[1] < firsts[0]);
        let end = firsts[side].0.saturating_add(self.reach.0).min(firsts[1 - side].0.saturating_add(self.latency.0));
        Slice { side, start: firsts[side], end: Time(end) }
    }

    /// Moves the nodes that have something to do in a slice into `due`, in ascending order.
    pub(super) fn take(&mut self, &Slice { side, end, .. }: &Slice, due: &mut Vec<usize>) {
        let groups = self.groups.iter_mut().map(|group| &mut group[side]).zip(self.nodes.chunks_mut(GROUP)).enumerate();
        for (group, (first, nodes)) in groups.filter(|(_, (first, _))| **first < end) {
            *first = NEVER;
            for (node, time) in (group * GROUP..).zip(nodes).filter(|(node, _)| usize::from(self.sides[*node]) == side)
            {
                if *time < end {
                    due.push(node);
                    *time = NEVER;
                }
                *first = (*first).min(*time);
            }
        }
    }
}

/// Each node's side, if every link joins the two.
fn two_sides(topology: &Topology) -> Option<Vec<u8>> {
    let mut sides = vec![None; topology.nodes().len()];
    for root in topology.nodes() {
        let mut reached = vec![(root, sides[root.index()].unwrap_or(0))];
        while let Some((node, side)) = reached.pop() {
            match sides[node.index()].replace(side) {
                None => reached.extend(topology.ports(node).iter().map(|port| (port.peer, 1 - side))),
                Some(earlier) if earlier != side => return None,
                Some(_) => {}
            }
        }
    }
    sides.into_iter().collect()
}
