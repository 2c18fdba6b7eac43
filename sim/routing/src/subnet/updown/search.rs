//! The search for the best order.

use super::router::{PASSES, Router};
use super::{Order, Rule};
use crate::subnet::{Lfts, Subnet};

/// The channels that a search may look at, summed over its hosts and candidates.
const EFFORT: usize = 200_000_000;
const MOST_ROOTS: usize = 64;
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
    pub(super) fn best_order(&self) -> Order {
        let (remoteness, no_tables) = (self.remoteness(), Lfts::empty(self));
        let score = |order, rule| self.score(&self.order(order, &remoteness), rule, &no_tables);
        // Of equals the first wins, and only under the last can switches' own traffic deadlock.
        let orders = self.roots().flat_map(|root| [Order::BreadthFirst(root), Order::DepthFirst(root)]);
        let mut ranking: Vec<_> =
            orders.chain([Order::Tiers]).filter_map(|order| Some((order, score(order, Rule::Forced)?))).collect();
        ranking.sort_by_key(|&(_, score)| score);
        let (first, least) = ranking[0];
        let mut close = ranking.iter().take_while(|(_, it)| is_within(MOST_ADDED_LOAD, it.max_load, least.max_load));
        let cheaply_corrected = close.find(|(order, forced)| {
            score(*order, Rule::Uncorrected)
                .is_some_and(|it| is_within(MOST_ADDED_HOPS, forced.total_hops, it.total_hops))
        });
        cheaply_corrected.map_or(first, |&(order, _)| order)
    }

    /// As many as the effort allows. Switches with hosts come first: from a leaf, a breadth-first order leaves every
    /// shortest path of a fat tree legal.
    fn roots(&self) -> impl Iterator<Item = usize> {
        let work = 2 * PASSES * self.channels.len() * self.hosts.len();
        let count = (EFFORT / work.max(1)).clamp(1, MOST_ROOTS);
        let (leaves, others): (Vec<_>, Vec<_>) = (0..self.switches.len()).partition(|&it| self.senders[it] > 0);
        let spread = move |switches: Vec<usize>| {
            let count = count.min(switches.len());
            (0..count).map(move |index| switches[index * switches.len() / count])
        };
        spread(leaves).chain(spread(others)).take(count)
    }

    /// An order that leaves a host without a route has none.
    fn score(&self, order: &[usize], rule: Rule, no_tables: &Lfts) -> Option<Score> {
        let (mut router, hosts) = (Router::new(self, order, rule), Vec::from_iter(&self.hosts));
        let trees = router.layer(&hosts, 0, no_tables);
        hosts.iter().zip(&trees).all(|(host, tree)| self.serves_all_hosts(host, tree)).then(|| Score {
            max_load: router.loads.iter().copied().max().unwrap_or(0),
            total_hops: router.loads.iter().sum(),
        })
    }
}
