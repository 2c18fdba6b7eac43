//! The routes to one LID under one order, and the load that routes leave.

use std::cmp::Reverse;

use super::{Rule, ranks};
use crate::subnet::{Endpoint, Lfts, Subnet};

/// Each LID is routed so many times, against the load of all the others.
pub(super) const PASSES: usize = 3;

/// The routes to one LID: each other switch and its channel, those that are furthest first.
pub(super) type Tree = Vec<(usize, usize)>;

/// A set of one port's LIDs, with a bit for each offset from its base.
type Siblings = u128;

/// A path from some switch to a LID. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Path {
    hops: u32,
    /// How many of the port's lower LIDs have this very path.
    repeats: u32,
    /// Which those are. Preferring the earliest makes a switch take its paths in turn, so that those before it get to
    /// combine each with each of theirs.
    twins: Siblings,
    /// How many take each of its channels, summed.
    overlap: u32,
    /// The squares of its channels' loads, summed.
    load: u64,
    channel: usize,
}

const HOME: Path = Path { hops: 0, repeats: 0, overlap: 0, load: 0, channel: 0, twins: Siblings::MAX };
const UNREACHED: Path = Path { hops: u32::MAX, ..HOME };

/// Channels from one switch, each with the switch at its far end.
type Exits = Vec<(usize, usize)>;

pub(super) struct Router<'a> {
    subnet: &'a Subnet,
    rule: Rule,
    order: &'a [usize],
    ranks: Vec<usize>,
    ups: Vec<Exits>,
    downs: Vec<Exits>,
    /// The flows on each channel.
    pub loads: Vec<u64>,
    /// The lower LIDs, of the port that is being routed, that take each channel.
    siblings: Vec<Siblings>,
}

impl<'a> Router<'a> {
    pub(super) fn new(subnet: &'a Subnet, order: &'a [usize], rule: Rule) -> Self {
        let ranks = ranks(order);
        let exits = |leads: fn(&usize, &usize) -> bool| {
            let of = |switch: usize| {
                let exits = subnet.exits(switch).zip(subnet.neighbours(switch));
                exits.filter(|&(_, to)| leads(&ranks[to], &ranks[switch])).collect()
            };
            (0..order.len()).map(of).collect()
        };
        let (ups, downs, channels) = (exits(usize::lt), exits(usize::gt), subnet.channels.len());
        Self { subnet, rule, order, ranks, ups, downs, loads: vec![0; channels], siblings: vec![0; channels] }
    }

    /// Routes one LID of each port, balanced among themselves and away from its lower LIDs, which `tables` has.
    pub(super) fn layer(&mut self, ports: &[&Endpoint], offset: u16, tables: &Lfts) -> Vec<Tree> {
        let mut trees = vec![Tree::new(); ports.len()];
        self.loads.fill(0);
        for _ in 0..PASSES {
            for (port, tree) in ports.iter().zip(&mut trees) {
                self.weigh(tree, u64::wrapping_sub);
                *tree = self.tree(port, offset, tables);
                self.weigh(tree, u64::wrapping_add);
            }
        }
        trees
    }

    pub(super) fn tree(&mut self, port: &Endpoint, offset: u16, tables: &Lfts) -> Tree {
        self.recall(port, offset, tables);
        let (home, mut paths) = (port.switch, vec![UNREACHED; self.order.len()]);
        paths[home] = HOME;
        match self.rule {
            Rule::Forced | Rule::Uncorrected => self.find_legal(home, &mut paths),
            Rule::Unrestricted => self.find_any(home, &mut paths),
        }
        let routed = (0..paths.len()).filter(|&switch| switch != home);
        let mut tree: Tree = routed.map(|switch| (switch, paths[switch].channel)).collect();
        tree.sort_by_key(|&(switch, _)| Reverse(paths[switch].hops));
        tree
    }

    fn find_legal(&self, home: usize, paths: &mut [Path]) {
        for &switch in self.order[..self.ranks[home]].iter().rev() {
            paths[switch] = self.best(UNREACHED, &self.downs[switch], paths);
        }
        let mut is_forced = vec![false; paths.len()];
        for &switch in self.order.iter().filter(|&&switch| switch != home) {
            // Earlier switches have their last word by now, and this one still has its way down.
            if !is_forced[switch] {
                paths[switch] = self.best(paths[switch], &self.ups[switch], paths);
            }
            let next = self.subnet.channels[paths[switch].channel].to;
            is_forced[next] |= self.rule == Rule::Forced && self.ranks[next] > self.ranks[switch];
        }
    }

    fn find_any(&self, home: usize, paths: &mut [Path]) {
        let (hops, mut switches) = (self.subnet.distances([home]), self.order.to_vec());
        switches.sort_by_key(|&switch| hops[switch]);
        for &switch in &switches[1..] {
            paths[switch] = self.best(self.best(UNREACHED, &self.ups[switch], paths), &self.downs[switch], paths);
        }
    }

    /// Notes which channels the port's LIDs below `offset` take.
    fn recall(&mut self, port: &Endpoint, offset: u16, tables: &Lfts) {
        self.siblings.fill(0);
        for lower in 0..offset {
            let taken = |switch| self.subnet.next_channel(tables, switch, port.lids.start + lower);
            (0..self.order.len()).filter_map(taken).for_each(|channel| self.siblings[channel] |= 1 << lower);
        }
    }

    /// The best of a path and those that begin with one of `exits`.
    fn best(&self, mut best: Path, exits: &Exits, onward: &[Path]) -> Path {
        for &(channel, to) in exits {
            let rest = &onward[to];
            if rest.hops < best.hops {
                let (siblings, load) = (self.siblings[channel], rest.load + (self.loads[channel] + 1).pow(2));
                let mut path =
                    Path { hops: rest.hops + 1, repeats: 0, load, channel, twins: siblings & rest.twins, ..*rest };
                if siblings != 0 {
                    (path.repeats, path.overlap) = (path.twins.count_ones(), rest.overlap + siblings.count_ones());
                }
                best = best.min(path);
            }
        }
        best
    }

    /// Changes each channel's load by the flows that the tree puts on it.
    fn weigh(&mut self, tree: &Tree, change: fn(u64, u64) -> u64) {
        let mut flows = self.subnet.senders.clone();
        for &(switch, channel) in tree {
            self.loads[channel] = change(self.loads[channel], flows[switch]);
            flows[self.subnet.channels[channel].to] += flows[switch];
        }
    }
}
