//! The usual topologies. In each, hosts are numbered first, switch by switch, and take their switch's first ports.

use std::collections::HashSet;

use rand::{Rng, SeedableRng};

use crate::{Error, Link, NodeId, NodeKind, Topology};

/// The counts of a tree of three tiers: leaves and spines in pods, and cores between the pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FatTree {
    /// The pods.
    pub pods: u32,
    /// The switches of a pod that have hosts.
    pub leaves_per_pod: u32,
    /// The hosts of each of those.
    pub hosts_per_leaf: u32,
    /// The switches of a pod that join its leaves.
    pub spines_per_pod: u32,
    /// The switches that join the pods. They are divided equally among a pod's spines.
    pub cores: u32,
}

impl FatTree {
    /// The tree of switches with `k` ports each, which has k^3/4 hosts.
    pub fn k_ary(k: u32) -> Result<Self, Error> {
        require(k > 0 && k.is_multiple_of(2), "a fat tree's k must be even, and at least 2")?;
        let half = k / 2;
        let cores = half.saturating_mul(half);
        Ok(Self { pods: k, leaves_per_pod: half, hosts_per_leaf: half, spines_per_pod: half, cores })
    }
}

fn require(holds: bool, rule: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Shape(rule)) }
}

impl Topology {
    /// Hosts and then switches, without links.
    pub fn unconnected(hosts: u32, switches: u32) -> Result<Self, Error> {
        if u64::from(hosts) + u64::from(switches) > Self::MAX_NODES as u64 {
            return Err(Error::TooManyNodes);
        }
        let mut topology = Self::default();
        for (count, kind) in [(hosts, NodeKind::Host), (switches, NodeKind::Switch)] {
            (0..count).try_for_each(|_| topology.add(kind).map(drop))?;
        }
        Ok(topology)
    }

    /// Hosts, and one switch whose port i leads to host i.
    pub fn star(hosts: u32, link: Link) -> Result<Self, Error> {
        Ok(Racks::new(1, hosts, 0, link)?.topology)
    }

    /// Two switches, each with its hosts, and one link between them.
    pub fn dumbbell(hosts_per_side: u32, edge: Link, trunk: Link) -> Result<Self, Error> {
        let mut racks = Racks::new(2, hosts_per_side, 0, edge)?;
        racks.join(0, 1, trunk)?;
        Ok(racks.topology)
    }

    /// Hosts, leaves and then spines. Every leaf has a link to every spine.
    pub fn leaf_spine(leaves: u32, hosts_per_leaf: u32, spines: u32, edge: Link, uplink: Link) -> Result<Self, Error> {
        let mut racks = Racks::new(leaves, hosts_per_leaf, spines, edge)?;
        for leaf in 0..leaves {
            (0..spines).try_for_each(|spine| racks.join(leaf, leaves + spine, uplink))?;
        }
        Ok(racks.topology)
    }

    /// Hosts, leaves, spines and then cores. An `uplink` joins each leaf to every spine of its pod, and a `core` link
    /// joins the i-th spine of each pod to every core of the i-th share.
    pub fn fat_tree(tree: FatTree, edge: Link, uplink: Link, core: Link) -> Result<Self, Error> {
        let FatTree { pods, leaves_per_pod, hosts_per_leaf, spines_per_pod, cores } = tree;
        let (leaves, spines) = (pods.saturating_mul(leaves_per_pod), pods.saturating_mul(spines_per_pod));
        let mut racks = Racks::new(leaves, hosts_per_leaf, spines.saturating_add(cores), edge)?;
        require(spines > 0 && cores > 0, "a fat tree needs spines and cores")?;
        require(cores.is_multiple_of(spines_per_pod), "a fat tree's cores must be a multiple of a pod's spines")?;
        for leaf in 0..leaves {
            let first = leaves + leaf / leaves_per_pod * spines_per_pod;
            (first..first + spines_per_pod).try_for_each(|spine| racks.join(leaf, spine, uplink))?;
        }
        let share = cores / spines_per_pod;
        for spine in 0..spines {
            let first = leaves + spines + spine % spines_per_pod * share;
            (first..first + share).try_for_each(|top| racks.join(leaves + spine, top, core))?;
        }
        Ok(racks.topology)
    }

    /// A grid of switches that wraps around, numbered along the first dimension first. One dimension makes a ring.
    pub fn torus(dimensions: &[u32], hosts_per_switch: u32, edge: Link, trunk: Link) -> Result<Self, Error> {
        require(!dimensions.is_empty(), "a torus needs a dimension")?;
        let switches = dimensions.iter().copied().fold(1, u32::saturating_mul);
        let mut racks = Racks::new(switches, hosts_per_switch, 0, edge)?;
        let mut stride = 1;
        for &length in dimensions {
            for switch in 0..switches {
                let place = switch / stride % length;
                if place + 1 < length {
                    racks.join(switch, switch + stride, trunk)?;
                } else if length > 2 {
                    racks.join(switch, switch - place * stride, trunk)?;
                }
            }
            stride *= length;
        }
        Ok(racks.topology)
    }

    /// Switches joined at random into one fabric, each to at most `degree` others and never twice to one. Links are
    /// added until no more fit.
    pub fn irregular(
        switches: u32,
        hosts_per_switch: u32,
        degree: u32,
        seed: u64,
        edge: Link,
        trunk: Link,
    ) -> Result<Self, Error> {
        let mut racks = Racks::new(switches, hosts_per_switch, 0, edge)?;
        require(degree >= 2.min(switches - 1), "the degree is too low to join all the switches")?;
        require(degree < switches, "the degree must be less than the number of switches")?;
        let mut random = rand_pcg::Pcg64::seed_from_u64(seed);
        let mut neighbours = vec![HashSet::new(); switches as usize];
        let mut join = |a: u32, open: &mut Vec<u32>, random: &mut rand_pcg::Pcg64| {
            let is_full = |neighbours: &HashSet<u32>| neighbours.len() == degree as usize;
            if open.is_empty() || is_full(&neighbours[a as usize]) {
                return Ok(false);
            }
            let first = random.random_range(0..open.len() as u32) as usize;
            let mut places = (first..open.len()).chain(0..first);
            let Some(place) = places.find(|&place| !neighbours[a as usize].contains(&open[place])) else {
                return Ok(false);
            };
            let b = open[place];
            neighbours[a as usize].insert(b);
            neighbours[b as usize].insert(a);
            if is_full(&neighbours[b as usize]) {
                open.swap_remove(place);
            }
            racks.join(a, b, trunk).map(|()| true)
        };
        // The switches with ports to spare. A spanning tree comes first, so that the fabric is connected.
        let mut open = Vec::new();
        for switch in 0..switches {
            join(switch, &mut open, &mut random)?;
            open.push(switch);
        }
        while !open.is_empty() {
            let switch = open.swap_remove(random.random_range(0..open.len() as u32) as usize);
            while join(switch, &mut open, &mut random)? {}
        }
        Ok(racks.topology)
    }
}

/// A topology whose hosts are joined to their switches, while its switches are being joined to each other.
struct Racks {
    topology: Topology,
    hosts: u32,
}

impl Racks {
    /// The switches with hosts come before the `others`.
    fn new(racks: u32, hosts_per_rack: u32, others: u32, edge: Link) -> Result<Self, Error> {
        let hosts = racks.saturating_mul(hosts_per_rack);
        require(hosts > 0, "a count of 0 leaves it without hosts")?;
        let mut topology = Topology::unconnected(hosts, racks.saturating_add(others))?;
        (0..hosts).try_for_each(|host| topology.connect(NodeId(host), NodeId(hosts + host / hosts_per_rack), edge))?;
        Ok(Self { topology, hosts })
    }

    /// Joins two switches, counted from the first switch.
    fn join(&mut self, a: u32, b: u32, link: Link) -> Result<(), Error> {
        self.topology.connect(NodeId(self.hosts + a), NodeId(self.hosts + b), link)
    }
}

#[cfg(test)]
mod tests {
    use weir_model::units::{Rate, Time};

    use super::*;
    use crate::{Spread, Tables};

    const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));
    const FAST: Link = Link::new(Rate::gbps(400), Time::us(1));

    fn peers(topology: &Topology, node: u32) -> Vec<u32> {
        topology.ports(NodeId(node)).iter().map(|port| port.peer.0).collect()
    }

    /// The links from host 0 to each host, all of which must be in reach.
    fn distances(topology: &Topology) -> Vec<usize> {
        let tables = Tables::shortest_paths(topology, Spread::Ports);
        topology.hosts().map(|host| tables.path(topology, NodeId(0), host).unwrap().len()).collect()
    }

    #[test]
    fn a_dumbbell_has_one_trunk() {
        let topology = Topology::dumbbell(2, LINK, FAST).unwrap();
        assert_eq!((peers(&topology, 4), peers(&topology, 5)), (vec![0, 1, 5], vec![2, 3, 4]));
        assert_eq!(topology.ports(NodeId(4))[2].link, FAST);
    }

    #[test]
    fn every_switch_of_a_k_ary_tree_has_k_ports() {
        for (k, hosts, switches) in [(2, 2, 5), (4, 16, 20), (32, 8192, 1280)] {
            let topology = Topology::fat_tree(FatTree::k_ary(k).unwrap(), LINK, LINK, LINK).unwrap();
            assert_eq!((topology.hosts().count(), topology.switches().count()), (hosts, switches));
            assert!(topology.switches().all(|switch| topology.ports(switch).len() == k as usize));
        }
        let topology = Topology::fat_tree(FatTree::k_ary(4).unwrap(), LINK, LINK, LINK).unwrap();
        assert_eq!(distances(&topology), [&[0, 2, 4, 4][..], &[6; 12]].concat());
    }

    #[test]
    fn each_spine_of_a_pod_has_its_own_share_of_the_cores() {
        let tree = FatTree { pods: 5, leaves_per_pod: 4, hosts_per_leaf: 16, spines_per_pod: 4, cores: 16 };
        let topology = Topology::fat_tree(tree, LINK, LINK, FAST).unwrap();
        assert_eq!(peers(&topology, 324)[15..], [79, 344, 345, 346, 347]);
        assert_eq!(peers(&topology, 345), [324, 325, 326, 327, 364, 365, 366, 367]);
        assert_eq!(peers(&topology, 375), [343, 347, 351, 355, 359]);
        let links: Vec<_> = topology.ports(NodeId(345)).iter().map(|port| port.link).collect();
        assert_eq!(links, [[LINK; 4], [FAST; 4]].concat());
    }

    #[test]
    fn a_torus_wraps_around_without_doubling_a_link() {
        let torus = |dimensions| Topology::torus(dimensions, 1, LINK, LINK).unwrap();
        assert_eq!(distances(&torus(&[5])), [0, 3, 4, 4, 3]);
        assert_eq!(distances(&torus(&[4, 3])), [0, 3, 4, 3, 3, 4, 5, 4, 3, 4, 5, 4]);
        assert_eq!(peers(&torus(&[2, 1, 3]), 6), [0, 7, 8, 10]);
    }

    #[test]
    fn an_irregular_fabric_is_connected_simple_and_as_full_as_its_degree_allows() {
        for seed in 0..200 {
            let switches = 1 + seed % 23;
            let degree = (2 + seed % 5).min(switches - 1);
            let topology = Topology::irregular(switches, 1, degree, seed.into(), LINK, LINK).unwrap();
            assert_eq!(distances(&topology).len(), switches as usize);
            let mut spare = Vec::new();
            for switch in switches..2 * switches {
                let peers = peers(&topology, switch);
                assert!(peers.len() <= 1 + degree as usize && HashSet::<_>::from_iter(&peers).len() == peers.len());
                if peers.len() <= degree as usize {
                    assert!(spare.iter().all(|other| peers.contains(other)), "seed {seed}: another link fits");
                    spare.push(switch);
                }
            }
        }
    }

    #[test]
    fn the_seed_alone_decides_an_irregular_fabric() {
        let fabric = |seed| Topology::irregular(16, 2, 3, seed, LINK, LINK).unwrap();
        assert!(fabric(1) == fabric(1) && fabric(1) != fabric(2));
    }

    #[test]
    fn an_oversized_shape_is_refused() {
        let huge = FatTree::k_ary(u32::MAX - 1).unwrap();
        assert_eq!(Topology::fat_tree(huge, LINK, LINK, LINK), Err(Error::TooManyNodes));
        assert_eq!(Topology::torus(&[u32::MAX; 3], 1, LINK, LINK), Err(Error::TooManyNodes));
        assert_eq!(Topology::torus(&[150, 150], 1, LINK, LINK), Err(Error::TooManyRoutes));
        assert_eq!(Topology::leaf_spine(1000, 1, 1000, LINK, LINK), Err(Error::TooManyLinks));
        assert_eq!(Topology::irregular(10_000, 1, 500, 1, LINK, LINK), Err(Error::TooManyLinks));
    }
}
