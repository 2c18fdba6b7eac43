//! The search for the order that leaves the least load on the busiest channel.

use super::{Order, Rule};
use crate::subnet::Subnet;

/// The channels that the search may look at, summed over its hosts and candidates.
const EFFORT: usize = 200_000_000;
/// The forced rule should add at most this percentage to the hops.
const MOST_ADDED_HOPS: u64 = 1;
/// To that end, the busiest channel may carry this percentage more than the least that was found.
const MOST_ADDED_LOAD: u64 = 10;

/// What an order does to the flows to base LIDs. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    max_load: u64,
    total_hops: u64,
}

fn is_within(percent: u64, value: u64, of: u64) -> bool {
    100 * value <= (100 + percent) * of
}

impl Subnet {
    /// Tries orders of each kind, and keeps one that leaves little load on the busiest channel. That carries the most
    /// where no link is ever paused. A large fabric gets fewer roots.
    pub fn least_load_order(&self) -> Order {
        let remoteness = self.remoteness();
        let score = |order: &Order, rule| {
            let loads = self.loads(&self.order(order, &remoteness), rule);
            Score { max_load: loads.iter().copied().max().unwrap_or(0), total_hops: loads.iter().sum() }
        };
        let roots = self.roots(self.affordable_orders(EFFORT) / 2);
        let orders = roots.flat_map(|root| [Order::BreadthFirst(root), Order::DepthFirst(root)]);
        let mut ranking: Vec<_> = orders.chain([Order::Tiers]).map(|it| (score(&it, Rule::Forced), it)).collect();
        ranking.sort_by_key(|&(score, _)| score);
        let least = ranking[0].0.max_load;
        let mut close = ranking.iter().take_while(|(it, _)| is_within(MOST_ADDED_LOAD, it.max_load, least));
        let cheaply_corrected = close.position(|(forced, order)| {
            is_within(MOST_ADDED_HOPS, forced.total_hops, score(order, Rule::Uncorrected).total_hops)
        });
        ranking.swap_remove(cheaply_corrected.unwrap_or(0)).1
    }
}
