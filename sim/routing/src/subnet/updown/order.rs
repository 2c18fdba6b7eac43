//! Orders of the switches. A channel to an earlier switch goes up.

use std::cmp::Reverse;

use crate::subnet::Subnet;

/// How the switches are ordered. Switches are counted in order of GUID, around and around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By distance from this root.
    BreadthFirst(usize),
    /// Along branches that begin at this switch and keep close to what they have visited.
    DepthFirst(usize),
    /// The furthest from any host first, so that all of a fat tree's top switches are roots. In other fabrics this may
    /// leave hosts without a route. Only traffic between hosts is sure to be free of cycles.
    Tiers,
}

impl Subnet {
    /// The sum of each switch's distances to the others.
    pub(in crate::subnet) fn remoteness(&self) -> Vec<usize> {
        (0..self.switches.len()).map(|switch| self.distances([switch]).iter().sum()).collect()
    }

    pub(in crate::subnet) fn order(&self, order: Order, remoteness: &[usize]) -> Vec<usize> {
        let mut switches: Vec<_> = (0..self.switches.len()).collect();
        match order {
            Order::BreadthFirst(root) => {
                let hops = self.distances([root % switches.len()]);
                switches.sort_by_key(|&switch| hops[switch]);
            }
            Order::DepthFirst(start) => return self.branches(start % switches.len(), remoteness),
            Order::Tiers => {
                let hops = self.distances(self.hosts.iter().map(|host| host.switch));
                switches.sort_by_key(|&switch| Reverse(hops[switch]));
            }
        }
        switches
    }

    fn branches(&self, start: usize, remoteness: &[usize]) -> Vec<usize> {
        let mut is_visited = vec![false; self.switches.len()];
        is_visited[start] = true;
        let mut branch_from = |from: usize| -> Vec<usize> {
            let step = |&last: &usize| {
                let ties = |switch| self.neighbours(switch).filter(|&it| is_visited[it]).count();
                let unvisited = self.neighbours(last).filter(|&it| !is_visited[it]);
                let next = unvisited.max_by_key(|&it| (ties(it), remoteness[it], Reverse(it)))?;
                is_visited[next] = true;
                Some(next)
            };
            std::iter::successors(Some(from), step).skip(1).collect()
        };
        let mut walked = [vec![start], branch_from(start)].concat();
        let mut order: Vec<_> = walked.iter().rev().copied().collect();
        while let Some(&fork) = walked.last() {
            let branch = branch_from(fork);
            if branch.is_empty() {
                walked.pop();
                continue;
            }
            let after = order.iter().position(|&switch| switch == fork).map_or(0, |place| place + 1);
            order.splice(after..after, branch.iter().copied());
            walked.extend(branch);
        }
        order
    }
}
