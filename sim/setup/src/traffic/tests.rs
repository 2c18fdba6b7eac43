use std::collections::BTreeMap;

use weir_model::units::Rate;
use weir_routing::{Link, Topology};

use super::*;

const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));
const SIZE: Bytes = Bytes(1000);

struct Rig(Mix, Setup);

impl Rig {
    fn generator(&mut self) -> Generator<'_> {
        self.0.generator(&mut self.1)
    }
}

fn nodes(numbers: impl IntoIterator<Item = u32>) -> impl Iterator<Item = NodeId> {
    numbers.into_iter().map(NodeId)
}

fn on(topology: Topology, seed: u64, fill: impl FnOnce(&mut Rig) -> Result<(), Error>) -> Result<Vec<Flow>, Error> {
    let mut rig = Rig(Mix::default(), Setup::new(topology));
    rig.1.seed = seed;
    fill(&mut rig).map(|()| rig.1.flows)
}

/// The flows of a mix on a star of eight hosts.
fn mixed(seed: u64, fill: impl FnOnce(&mut Rig) -> Result<(), Error>) -> Vec<Flow> {
    on(Topology::star(8, LINK).unwrap(), seed, fill).unwrap()
}

fn tally<K: Ord>(flows: &[Flow], key: impl Fn(&Flow) -> K) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    flows.iter().for_each(|flow| *counts.entry(key(flow)).or_default() += 1);
    counts
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value / expected - 1.0).abs() < tolerance, "{value} is not within {tolerance} of {expected}");
}

#[test]
fn the_built_in_sizes_have_their_published_means_and_offer_the_load() {
    for (sizes, mean) in
        [(Sizes::web_search(), 1_711_250.0), (Sizes::hadoop(), 120_421.0), (Sizes::storage(), 40_870.0)]
    {
        assert_eq!(sizes.mean().round(), mean);
        // Time for 400,000 flows, over which the mean's standard error is under 1%.
        let seconds = 400_000.0 * mean * 8.0 / (0.4 * 8.0 * 100e9);
        let flows = mixed(1, |mix| mix.generator().poisson(&sizes, 0.4, Time((seconds * 1e12) as u64)));
        let bytes = flows.iter().map(|flow| flow.size.0).sum::<u64>() as f64;
        assert_near(flows.len() as f64, 400_000.0, 0.005);
        assert_near(bytes / flows.len() as f64, mean, 0.025);
        assert_near(bytes * 8.0 / seconds / (8.0 * 100e9), 0.4, 0.025);
    }
}

#[test]
fn sizes_are_linear_between_points_and_never_empty() {
    let sizes = Sizes::new(&[(Bytes(0), 0.1), (Bytes(1000), 0.1), (Bytes(2000), 0.5), (Bytes(2000), 1.0)]).unwrap();
    let mut random = Pcg64::seed_from_u64(1);
    let draws: Vec<_> = (0..100_000).map(|_| sizes.draw(&mut random).0).collect();
    let share = |range: std::ops::Range<u64>| draws.iter().filter(|size| range.contains(*size)).count() as f64 / 1e5;
    assert_eq!((share(0..1), share(2..1000), share(0..2001)), (0.0, 0.0, 1.0));
    for (range, expected) in [(1..2, 0.1), (1000..1250, 0.1), (1250..2000, 0.3), (2000..2001, 0.5)] {
        assert_near(share(range), expected, 0.03);
    }
}

#[test]
fn each_hosts_gaps_are_exponential_and_its_receivers_uniform() {
    let sizes = Sizes::new(&[(SIZE, 1.0)]).unwrap();
    let flows = mixed(2, |mix| mix.generator().poisson(&sizes, 0.5, Time::us(4000)));
    let pairs = tally(&flows, |flow| (flow.from, flow.to));
    assert!(pairs.len() == 8 * 7 && pairs.keys().all(|(from, to)| from != to));
    pairs.values().for_each(|&count| assert_near(count as f64, 25_000.0 / 7.0, 0.06));

    let starts: Vec<_> = flows.iter().filter(|flow| flow.from == NodeId(3)).map(|flow| flow.start).collect();
    for means in [0.5, 1.0, 2.0] {
        let longer = starts.windows(2).filter(|pair| (pair[1] - pair[0]).0 as f64 > means * 160_000.0).count();
        assert_near(longer as f64 / starts.len() as f64, f64::exp(-means), 0.05);
    }
}

#[test]
fn a_host_with_faster_links_offers_more() {
    let mut topology = Topology::unconnected(3, 1).unwrap();
    for (host, gbps) in [(0, 25), (1, 100), (2, 100), (2, 100)] {
        topology.connect(NodeId(host), NodeId(3), Link::new(Rate::gbps(gbps), Time(0))).unwrap();
    }
    let sizes = Sizes::new(&[(SIZE, 1.0)]).unwrap();
    let flows = on(topology, 1, |mix| mix.generator().poisson(&sizes, 0.8, Time::us(4000))).unwrap();
    for (count, expected) in tally(&flows, |flow| flow.from).into_values().zip([10_000.0, 40_000.0, 80_000.0]) {
        assert_near(count as f64, expected, 0.03);
    }
}

#[test]
fn a_longer_duration_only_adds_flows() {
    let flows = |us| mixed(1, |mix| mix.generator().poisson(&Sizes::storage(), 0.5, Time::us(us)));
    let (short, long) = (flows(100), flows(200));
    assert!(short.len() > 50 && long.starts_with(&short) && long[short.len()].start >= Time::us(100));
}

#[test]
fn a_generator_makes_the_same_flows_whatever_else_is_in_the_mix() {
    let poisson = |mix: &mut Rig, load| mix.generator().poisson(&Sizes::hadoop(), load, Time::us(200));
    let alone = mixed(1, |mix| poisson(mix, 0.3));
    let last = mixed(1, |mix| mix.generator().permutation(SIZE).and(poisson(mix, 0.2)).and(poisson(mix, 0.3)));
    assert!(alone.len() > 20 && last.ends_with(&alone));
    let twice = mixed(1, |mix| poisson(mix, 0.3).and(poisson(mix, 0.3)));
    assert!(twice.starts_with(&alone) && !twice.ends_with(&alone));
    assert_ne!(mixed(2, |mix| poisson(mix, 0.3)), alone);
}

/// Users' results depend on these draws, so neither a platform nor a new version of a library may change them.
#[test]
fn a_seeds_flows_never_change() {
    let flows = mixed(1, |mix| {
        mix.generator().poisson(&Sizes::hadoop(), 0.3, Time::us(10))?;
        mix.generator().incast(Some(2), SIZE)?;
        mix.generator().senders(nodes(0..3)).permutation(SIZE)
    });
    let flows: Vec<_> = flows.iter().map(|flow| (flow.from.0, flow.to.0, flow.size.0, flow.start.0)).collect();
    assert_eq!(flows[..3], [(4, 5, 1958, 1_755_151), (7, 4, 608, 1_981_426), (3, 6, 46_188, 7_915_817)]);
    assert_eq!(flows[3..], [(0, 1, 1000, 0), (5, 1, 1000, 0), (0, 3, 1000, 0), (1, 2, 1000, 0), (2, 4, 1000, 0)]);
}

#[test]
fn each_round_of_an_incast_has_one_receiver_and_different_senders() {
    for (fan_in, senders) in [(Some(3), 3), (Some(7), 7), (None, 7)] {
        let flows = mixed(1, |mix| mix.generator().rounds(100, Time::us(5)).incast(fan_in, SIZE));
        assert_eq!((flows.len(), tally(&flows, |flow| flow.to).len()), (100 * senders, 8));
        for (round, flows) in (0..).zip(flows.chunks(senders)) {
            assert!(flows.iter().all(|flow| flow.to == flows[0].to && flow.from != flow.to));
            assert!(flows.iter().all(|flow| flow.start == Time::us(5 * round)));
            assert_eq!(tally(flows, |flow| flow.from).len(), senders);
        }
    }
}

#[test]
fn a_permutation_loads_its_receivers_evenly_and_no_host_sends_to_itself() {
    for (senders, receivers, loads) in
        [(0..8, 0..8, 1..=1), (0..2, 0..2, 1..=1), (0..8, 0..3, 2..=3), (2..5, 0..8, 1..=1)]
    {
        let flows = mixed(1, |mix| {
            let generator = mix.generator().senders(nodes(senders.clone())).receivers(nodes(receivers.clone()));
            generator.rounds(50, Time(1)).permutation(SIZE)
        });
        assert_eq!(tally(&flows, |flow| flow.to).into_keys().collect::<Vec<_>>(), Vec::from_iter(nodes(receivers)));
        for round in flows.chunks(senders.len()) {
            assert!(round.iter().map(|flow| flow.from).eq(nodes(senders.clone())));
            assert!(round.iter().all(|flow| flow.from != flow.to));
            assert!(tally(round, |flow| flow.to).values().all(|load| loads.contains(load)));
        }
    }
}

#[test]
fn all_to_all_has_each_pair_once_and_begins_with_a_permutation() {
    let flows = mixed(1, |mix| mix.generator().all_to_all(SIZE));
    assert!(flows.iter().all(|flow| flow.from != flow.to));
    assert_eq!((flows.len(), tally(&flows, |flow| (flow.from, flow.to)).len()), (56, 56));
    assert_eq!(tally(&flows[..8], |flow| flow.to).len(), 8);
}

#[test]
fn an_all_reduce_passes_each_chunk_on_after_receiving_it() {
    let flows = mixed(1, |mix| {
        mix.generator().permutation(SIZE)?;
        mix.generator().senders(nodes([5, 1, 3])).rounds(2, Time(0)).ring_all_reduce(Bytes(1001))
    });
    let ring = &flows[8..];
    assert_eq!(tally(ring, |flow| (flow.from.0, flow.to.0)), [((5, 1), 8), ((1, 3), 8), ((3, 5), 8)].into());
    assert_eq!(ring.iter().map(|flow| flow.size.0).sum::<u64>(), 2 * 4 * 1001);
    assert!(ring.iter().all(|flow| flow.qp.is_some() && flow.qp == ring[0].qp));
    assert!(ring[..3].iter().all(|flow| flow.after.is_none()));
    for (index, flow) in ring.iter().enumerate().skip(3) {
        let before = flow.after.unwrap() as usize - 8;
        assert_eq!((before / 3 + 1, ring[before].to), (index / 3, flow.from));
        assert!(ring[before].size == flow.size || index / 3 == 4, "only a new round begins with other data");
    }
}
