//! The search for the order that carries the most under back-pressure.
//!
//! In a lossless fabric, a full channel stalls those that feed it, and they stall theirs. Throughput therefore falls with
//! the load along a whole chain of channels, as well as with that on the busiest one.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::order::ranks;
use super::{Order, Rule};
use crate::subnet::Subnet;

/// The channels that each half of the search may look at, summed over its hosts and candidates.
const EFFORT: usize = 100_000_000;
const MOVES_PER_SWITCH: usize = 4;

/// What an order does to the flows to base LIDs.
#[derive(Clone, Copy)]
struct Score {
    max_load: u128,
    /// The load summed along the heaviest legal path.
    chain: u128,
    total_hops: u64,
}

impl Score {
    /// The least is the best to start from. Its busiest channel bounds the result's, so that counts most.
    fn start_cost(self) -> (u128, u64) {
        (self.max_load.pow(2) * self.chain, self.total_hops)
    }

    /// The least is the best to end with.
    fn cost(self) -> u128 {
        self.max_load * self.chain.pow(2)
    }
}

impl Subnet {
    /// Tries breadth-first orders and tiers, and then improves the best of them by moving one switch at a time. A large
    /// fabric gets fewer roots and moves.
    pub fn best_order(&self) -> Order {
        let remoteness = self.remoteness();
        let roots = self.roots(self.affordable_orders(EFFORT)).chain([self.main_leaf()]);
        let starts = roots.map(Order::BreadthFirst).chain([Order::Tiers]).map(|order| {
            let switches = self.order(&order, &remoteness);
            (self.score(&switches), order, switches)
        });
        let start = starts.min_by_key(|(score, ..)| score.start_cost());
        let (first, start, mut switches) = start.expect("tiers is always tried");
        let (mut best, random) = (first, &mut Pcg32::seed_from_u64(0));
        for _ in 0..self.affordable_orders(EFFORT).min(MOVES_PER_SWITCH * switches.len()) {
            let mut channels = (0..self.channels.len()).map(|_| random.random_range(0..self.channels.len() as u32));
            let Some(moved) = channels.find_map(|channel| self.turned(&switches, channel as usize)) else { break };
            let score = self.score(&moved);
            if (score.cost(), score.total_hops) <= (best.cost(), best.total_hops) && score.max_load <= first.max_load {
                (best, switches) = (score, moved);
            }
        }
        if best.cost() < first.cost() { Order::Tuned { switches } } else { start }
    }

    /// The order with a channel's switch moved just past its peer, unless that makes a second root.
    fn turned(&self, order: &[usize], channel: usize) -> Option<Vec<usize>> {
        let (channel, old, mut order) = (self.channels[channel], ranks(order), order.to_vec());
        order.remove(old[channel.from]);
        order.insert(old[channel.to], channel.from);
        let new = ranks(&order);
        let leads_up = |&switch: &usize| self.neighbours(switch).any(|peer| new[peer] < new[switch]);
        order[1..].iter().all(leads_up).then_some(order)
    }

    fn score(&self, order: &[usize]) -> Score {
        let (loads, ranks) = (self.loads(order, Rule::Forced), ranks(order));
        // The heaviest chain from each switch: first of those that only go down, and then of those that may go up before.
        let mut chains = vec![0; order.len()];
        let downwards = order.iter().rev().map(|&switch| (switch, true));
        for (switch, descends) in downwards.chain(order.iter().map(|&switch| (switch, false))) {
            for (channel, peer) in self.exits(switch).zip(self.neighbours(switch)) {
                if peer != switch && (ranks[peer] > ranks[switch]) == descends {
                    chains[switch] = chains[switch].max(loads[channel] + chains[peer]);
                }
            }
        }
        let [max_load, chain] = [&loads, &chains].map(|it| it.iter().copied().max().unwrap_or(0).into());
        Score { max_load, chain, total_hops: loads.iter().sum() }
    }
}
