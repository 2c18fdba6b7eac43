//! Max-min fair rates, by progressive filling.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What stops rates from rising further.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    Flow(usize),
    Link(usize),
}

/// The max-min fair rate of each flow: none can get more unless one that has no more gets less. A flow is the links
/// that it crosses, as indexes of `capacities`, and a limit of its own, which may be infinite.
pub fn max_min_rates(capacities: &[f64], flows: &[(&[usize], f64)]) -> Vec<f64> {
    let mut crossing = vec![Vec::new(); capacities.len()];
    for (flow, (links, _)) in flows.iter().enumerate() {
        links.iter().for_each(|&link| crossing[link].push(flow));
    }
    let (mut free, mut rising) = (capacities.to_vec(), crossing.iter().map(Vec::len).collect::<Vec<_>>());
    // The bits of numbers that are not negative sort as the numbers do.
    let level = |free: f64, flows: usize| if free > 0.0 { (free / flows as f64).to_bits() } else { 0 };
    let links = (0..free.len()).filter(|&it| rising[it] > 0).map(|it| (level(free[it], rising[it]), Bound::Link(it)));
    let limits = flows.iter().enumerate().filter(|(_, (_, limit))| limit.is_finite());
    let limits = limits.map(|(flow, (_, limit))| (level(*limit, 1), Bound::Flow(flow)));
    let (mut bounds, mut rates) =
        (links.chain(limits).map(Reverse).collect::<BinaryHeap<_>>(), vec![None; flows.len()]);

    while let Some(Reverse((reached, bound))) = bounds.pop() {
        let stopped = match &bound {
            Bound::Flow(flow) => std::slice::from_ref(flow),
            &Bound::Link(link) if rising[link] == 0 => continue,
            // Flows that have stopped elsewhere have left it more room.
            &Bound::Link(link) if level(free[link], rising[link]) > reached => {
                bounds.push(Reverse((level(free[link], rising[link]), bound)));
                continue;
            }
            &Bound::Link(link) => &crossing[link],
        };
        for &flow in stopped {
            if rates[flow].is_none() {
                let rate = *rates[flow].insert(f64::from_bits(reached));
                flows[flow]
                    .0
                    .iter()
                    .for_each(|&link| (free[link], rising[link]) = (free[link] - rate, rising[link] - 1));
            }
        }
    }
    rates.into_iter().map(|rate| rate.unwrap_or(f64::INFINITY)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANY: f64 = f64::INFINITY;

    #[test]
    fn what_a_limited_flow_leaves_goes_to_the_others() {
        assert_eq!(max_min_rates(&[90.0], &[(&[0], ANY), (&[0], 10.0), (&[0], 45.0)]), [40.0, 10.0, 40.0]);
        assert_eq!(max_min_rates(&[90.0, 20.0], &[(&[0], ANY), (&[0, 1], ANY), (&[1, 0], ANY)]), [70.0, 10.0, 10.0]);
    }

    #[test]
    fn a_long_flow_has_the_share_of_its_most_crowded_link() {
        let flows: [(&[usize], _); 4] = [(&[0, 1], ANY), (&[0], ANY), (&[1], ANY), (&[1], ANY)];
        assert_eq!(max_min_rates(&[90.0, 90.0, 5.0], &flows), [30.0, 60.0, 30.0, 30.0]);
    }

    /// That is the definition, in another form.
    #[test]
    fn each_flow_is_among_the_fastest_on_some_full_link() {
        let capacities: Vec<_> = (0..11).map(|link| f64::from(10 + link * 37 % 90)).collect();
        let paths: Vec<_> = (0..40).map(|flow| [flow * flow % 5, 5 + flow * 7 % 13 % 6]).collect();
        let rates = max_min_rates(&capacities, &paths.iter().map(|path| (&path[..], ANY)).collect::<Vec<_>>());
        let on = |link| paths.iter().zip(&rates).filter(move |(path, _)| path.contains(&link)).map(|(_, rate)| *rate);
        let room = |link: usize| capacities[link] - on(link).sum::<f64>();
        for (path, rate) in paths.iter().zip(&rates) {
            assert!(path.iter().all(|&link| room(link) > -1e-9));
            assert!(path.iter().any(|&link| room(link) < 1e-9 && on(link).all(|other| other < rate + 1e-9)));
        }
    }
}
