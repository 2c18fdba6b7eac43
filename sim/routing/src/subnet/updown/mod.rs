//! Up*/down* for tables that see only the destination.
//!
//! No path may go up after it has gone down, which leaves no cycle of channels. A switch cannot tell how a packet came, so
//! once any route to a LID comes down into it, it is *forced*: its own route to that LID must go down too.

mod order;

pub use self::order::Order;
use super::{Endpoint, Lfts, Subnet, Verdict};

/// Each LID is routed again so many times in all, against the load of all the others.
const PASSES: usize = 3;
/// The channels that a search may look at, summed over its LIDs and candidates.
const EFFORT: usize = 100_000_000;
const MOST_ROOTS: usize = 64;

/// What a switch does for packets that have begun to descend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// It sends them further down, though its own packets might have had a shorter way up.
    #[default]
    Forced,
    /// It takes its own shortest legal path. That can deadlock.
    Uncorrected,
}

/// Hops, and then the squares of the loads along them.
type Cost = (u32, u64);
const UNREACHED: Cost = (u32::MAX, 0);

struct Router<'a> {
    subnet: &'a Subnet,
    rule: Rule,
    order: Vec<usize>,
    ranks: Vec<usize>,
    /// The flows on each channel.
    loads: Vec<u64>,
}

/// The routes to one LID: each switch that has one and its channel, those that are furthest first.
type Tree = Vec<(usize, usize)>;

impl Router<'_> {
    /// The cheapest channel from a switch, given the cost from its far end downwards or, if it may go up, at all.
    fn best(&self, switch: usize, down: &[Cost], any: Option<&[Cost]>) -> Option<(Cost, usize)> {
        let through = |channel: usize| {
            let to = self.subnet.channels[channel].to;
            let (hops, load) = if self.ranks[to] > self.ranks[switch] { down[to] } else { any?[to] };
            (to != switch && hops != UNREACHED.0)
                .then(|| ((hops + 1, load + (self.loads[channel] + 1).pow(2)), channel))
        };
        self.subnet.exits(switch).filter_map(through).min()
    }

    fn tree(&self, home: usize) -> Tree {
        let mut down = vec![UNREACHED; self.order.len()];
        down[home] = (0, 0);
        for &switch in self.order[..self.ranks[home]].iter().rev() {
            down[switch] = self.best(switch, &down, None).map_or(UNREACHED, |(cost, _)| cost);
        }
        let (mut any, mut is_forced, mut tree) = (down.clone(), vec![false; down.len()], Tree::new());
        for &switch in self.order.iter().filter(|&&switch| switch != home) {
            let Some((cost, channel)) = self.best(switch, &down, (!is_forced[switch]).then_some(&any)) else {
                continue;
            };
            let next = self.subnet.channels[channel].to;
            is_forced[next] |= self.rule == Rule::Forced && self.ranks[next] > self.ranks[switch];
            any[switch] = cost;
            tree.push((switch, channel));
        }
        tree.sort_by_key(|&(switch, _)| std::cmp::Reverse(any[switch]));
        tree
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

impl Subnet {
    /// Tables of shortest legal paths under one order, with ties broken towards the least load.
    pub fn up_down(&self, order: Order, rule: Rule) -> Lfts {
        let (order, mut ranks) = (self.order(order), vec![0; self.switches.len()]);
        order.iter().enumerate().for_each(|(rank, &switch)| ranks[switch] = rank);
        let mut router = Router { subnet: self, rule, order, ranks, loads: vec![0; self.channels.len()] };
        let mut tables = Lfts::empty(self);
        let mut enter = |endpoint: &Endpoint, lid, tree: &Tree| {
            tables.set(endpoint.switch, lid, endpoint.port);
            tree.iter().for_each(|&(switch, channel)| tables.set(switch, lid, self.channels[channel].port));
        };
        let lids = self.hosts.iter().flat_map(|host| host.lids.clone().map(move |lid| (host, lid, Tree::new())));
        let mut routed: Vec<_> = lids.collect();
        for _ in 0..PASSES {
            for (host, _, tree) in &mut routed {
                router.weigh(tree, u64::wrapping_sub);
                *tree = router.tree(host.switch);
                router.weigh(tree, u64::wrapping_add);
            }
        }
        routed.iter().for_each(|(host, lid, tree)| enter(host, *lid, tree));
        for switch in &self.switches {
            switch.lids.clone().for_each(|lid| enter(switch, lid, &router.tree(switch.switch)));
        }
        tables
    }

    /// Tries orders of each kind, and keeps the sound tables with the least load on their busiest channel, and then the
    /// fewest hops. A large fabric gets fewer roots. The order is found under the forced rule, and then used with `rule`.
    pub fn route(&self, rule: Rule) -> (Order, Lfts, Verdict) {
        let work = self.channels.len() * self.endpoints().map(|endpoint| endpoint.lids.len()).sum::<usize>();
        let count = (EFFORT / (2 * PASSES * work.max(1))).clamp(1, MOST_ROOTS.min(self.switches.len()));
        let roots = (0..count).map(|index| index * self.switches.len() / count);
        let orders = roots.flat_map(|root| [Order::BreadthFirst(root), Order::DepthFirst(root)]).chain([Order::Tiers]);
        let judged = |order, rule| {
            let tables = self.up_down(order, rule);
            let verdict = self.check(&tables);
            (order, tables, verdict)
        };
        let candidates = orders.map(|order| judged(order, Rule::Forced));
        // The bits of positive numbers sort as the numbers do.
        let rank = |verdict: &Verdict| (!verdict.is_sound(), verdict.max_load, verdict.mean_hops.to_bits());
        let best = candidates.min_by_key(|(.., verdict)| rank(verdict)).expect("there is a candidate");
        if rule == Rule::Forced { best } else { judged(best.0, rule) }
    }
}
