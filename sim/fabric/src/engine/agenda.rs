//! When each node next has something to do.

use weir_model::units::Time;

use super::NEVER;

const GROUP: usize = 64;

/// The earliest time of each group of nodes is kept too, so that idle parts of a large fabric cost little.
pub(super) struct Agenda {
    nodes: Vec<Time>,
    groups: Vec<Time>,
}

impl Agenda {
    pub fn new(nodes: usize) -> Self {
        Self { nodes: vec![NEVER; nodes], groups: vec![NEVER; nodes.div_ceil(GROUP)] }
    }

    /// Has the node run at `time` or earlier.
    #[inline]
    pub fn wake(&mut self, node: usize, time: Time) {
        self.nodes[node] = self.nodes[node].min(time);
        self.groups[node / GROUP] = self.groups[node / GROUP].min(time);
    }

    #[inline]
    pub fn first(&self) -> Time {
        self.groups.iter().copied().min().unwrap_or(NEVER)
    }

    /// Moves the nodes that are due before `end` into `due`, in ascending order.
    pub fn take(&mut self, end: Time, due: &mut Vec<usize>) {
        let groups = self.groups.iter_mut().zip(self.nodes.chunks_mut(GROUP)).enumerate();
        for (group, (first, nodes)) in groups.filter(|(_, (first, _))| **first < end) {
            *first = NEVER;
            for (node, time) in (group * GROUP..).zip(nodes) {
                if *time < end {
                    due.push(node);
                    *time = NEVER;
                }
                *first = (*first).min(*time);
            }
        }
    }
}
