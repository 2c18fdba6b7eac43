//! Orders of the switches. A channel to an earlier switch goes up.
//!
//! Every switch but the first has an earlier neighbour, so there is a legal path between any two.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::subnet::Subnet;

const MOST_ROOTS: usize = 64;

/// How the switches are ordered. Switches are counted in order of GUID, around and around.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By distance from this root.
    BreadthFirst(usize),
    /// Along branches that begin at this switch and keep close to what they have visited.
    DepthFirst(usize),
    /// For fat trees: a leaf and the switches above it, and then always the neighbour that is furthest from the leaves.
    Tiers,
    /// What [`Subnet::best_order`] made of one of the others. It is for that subnet alone.
    #[non_exhaustive]
    Tuned {
        /// All of them, from the root on.
        switches: Vec<usize>,
    },
}

/// Each switch's place in an order.
pub(in crate::subnet) fn ranks(order: &[usize]) -> Vec<usize> {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &switch)| ranks[switch] = rank);
    ranks
}

impl Subnet {
    /// The sum of each switch's distances to the others.
    pub(in crate::subnet) fn remoteness(&self) -> Vec<usize> {
        (0..self.switches.len()).map(|switch| self.distances([switch]).iter().sum()).collect()
    }

    /// Tells the switches that serve hosts from those above them, each of which may have an adapter built in.
    fn leaf_test(&self) -> impl Fn(usize) -> bool {
        let (fewest, most) = self.senders.iter().fold((u64::MAX, 0), |(low, high), &it| (low.min(it), high.max(it)));
        move |switch| self.senders[switch] >= most.min(fewest.max(1) + 1)
    }

    /// The leaf with the most hosts and neighbours. From one that has all its cables, every shortest path of a fat tree is
    /// legal.
    pub(super) fn main_leaf(&self) -> usize {
        let (is_leaf, peers) = (self.leaf_test(), |switch| BTreeSet::from_iter(self.neighbours(switch)).len() as u64);
        let leaves = (0..self.switches.len()).filter(|&switch| is_leaf(switch));
        leaves.min_by_key(|&leaf| Reverse(self.senders[leaf] * peers(leaf))).unwrap_or(0)
    }

    /// About so many switches from all over the fabric, leaves rather than others. Those with hosts come first.
    pub(super) fn roots(&self, count: usize) -> impl Iterator<Item = usize> {
        let (count, is_leaf) = (count.clamp(1, MOST_ROOTS), self.leaf_test());
        let (leaves, others): (Vec<_>, Vec<_>) = (0..self.switches.len()).partition(|&it| is_leaf(it));
        let spread = move |switches: Vec<usize>| {
            let count = count.min(switches.len());
            (0..count).map(move |index| switches[index * switches.len() / count])
        };
        let mut roots: Vec<_> = spread(leaves).chain(spread(others)).take(count).collect();
        roots.sort_by_key(|&root| (self.senders[root] == 0, root));
        roots.into_iter()
    }

    pub(in crate::subnet) fn order(&self, order: &Order, remoteness: &[usize]) -> Vec<usize> {
        let count = self.switches.len();
        match order {
            Order::BreadthFirst(root) => {
                let (mut switches, hops) = (Vec::from_iter(0..count), self.distances([root % count]));
                switches.sort_by_key(|&switch| hops[switch]);
                switches
            }
            Order::DepthFirst(start) => self.branches(start % count, remoteness),
            Order::Tiers => self.tiers(),
            Order::Tuned { switches } => switches.clone(),
        }
    }

    fn tiers(&self) -> Vec<usize> {
        let (count, is_leaf) = (self.switches.len(), self.leaf_test());
        let tiers = self.distances((0..count).filter(|&switch| is_leaf(switch)));
        let (mut order, mut is_placed) = (Vec::new(), vec![false; count]);
        // Those above the root go first, from the lowest tier. Of equals, the one that was met first does.
        let mut frontier = BinaryHeap::from([(Some(Reverse(0)), 0, Reverse(0), Reverse(self.main_leaf()))]);
        while let Some((above_root, tier, _, Reverse(switch))) = frontier.pop() {
            if !std::mem::replace(&mut is_placed[switch], true) {
                order.push(switch);
                frontier.extend(self.neighbours(switch).map(|peer| {
                    let above_root = above_root.filter(|_| tiers[peer] > tier).map(|_| Reverse(tiers[peer]));
                    (above_root, tiers[peer], Reverse(order.len()), Reverse(peer))
                }));
            }
        }
        order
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
