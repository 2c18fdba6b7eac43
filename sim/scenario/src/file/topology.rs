//! A scenario's `[topology]`.

use serde::Deserialize;
use weir_fabric::Setup;
use weir_input::text::Text;
use weir_model::units::{Rate, Time};
use weir_routing::subnet::Subnet;
use weir_routing::{FatTree, Link, NodeId, NodeKind, Topology};

use super::keys::{Built, need, refuse_unused};
use crate::folder::Folder;
use crate::ns3::records;

/// The default of an irregular topology's seed.
const SEED: u32 = 1;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Star,
    Dumbbell,
    LeafSpine,
    FatTree,
    Torus,
    Irregular,
    Links,
    File,
}

/// The keys of all kinds. A kind takes those that it reads, and any that are left are refused.
#[derive(Clone, Deserialize)]
pub(super) struct Shape {
    kind: Kind,
    rate: Option<Text<Rate>>,
    delay: Option<Text<Time>>,
    uplink_rate: Option<Text<Rate>>,
    uplink_delay: Option<Text<Time>>,
    core_rate: Option<Text<Rate>>,
    core_delay: Option<Text<Time>>,
    hosts: Option<u32>,
    hosts_per_side: Option<u32>,
    hosts_per_leaf: Option<u32>,
    hosts_per_switch: Option<u32>,
    switches: Option<u32>,
    leaves: Option<u32>,
    spines: Option<u32>,
    k: Option<u32>,
    pods: Option<u32>,
    leaves_per_pod: Option<u32>,
    spines_per_pod: Option<u32>,
    cores: Option<u32>,
    dimensions: Option<Vec<u32>>,
    degree: Option<u32>,
    seed: Option<u64>,
    links: Option<Vec<Cable>>,
    path: Option<String>,
}

#[derive(Clone, Deserialize)]
struct Cable {
    a: u32,
    b: u32,
    rate: Option<Text<Rate>>,
    delay: Option<Text<Time>>,
}

/// A link that is like another but for what is given.
fn link(like: Link, rate: Option<Text<Rate>>, delay: Option<Text<Time>>) -> Link {
    Link::new(rate.map_or(like.rate, |rate| rate.0), delay.map_or(like.delay, |delay| delay.0))
}

impl Shape {
    /// The topology with the losses that one of ns-3's files gives its links, and the subnet of one of InfiniBand's.
    pub(super) fn build(&self, folder: &mut Folder) -> Built<(Setup, Option<Subnet>)> {
        let mut keys = self.clone();
        let built = keys.take(folder)?;
        refuse_unused!(keys: rate delay uplink_rate uplink_delay core_rate core_delay hosts hosts_per_side hosts_per_leaf
            hosts_per_switch switches leaves spines k pods leaves_per_pod spines_per_pod cores dimensions degree seed
            links path)?;
        Ok(built)
    }

    /// The keys that its kind has a default for, with those.
    pub(super) fn defaults(&self) -> Vec<(&'static str, toml::Value)> {
        let mut keys = Vec::new();
        let Ok((_, uplink)) = self.clone().edge_and_uplink() else { return keys };
        if !matches!(self.kind, Kind::Star | Kind::Links | Kind::File) {
            keys.push(("topology.uplink_rate", uplink.rate.exact().into()));
            keys.push(("topology.uplink_delay", uplink.delay.exact().into()));
        }
        match self.kind {
            Kind::FatTree => keys.extend([
                ("topology.core_rate", uplink.rate.exact().into()),
                ("topology.core_delay", uplink.delay.exact().into()),
            ]),
            Kind::Irregular => keys.push(("topology.seed", SEED.into())),
            _ => {}
        }
        keys
    }

    fn take(&mut self, folder: &mut Folder) -> Built<(Setup, Option<Subnet>)> {
        let topology = match self.kind {
            Kind::Star => Topology::star(need!(self.hosts)?, self.edge()?)?,
            Kind::Dumbbell => {
                let (edge, trunk) = self.edge_and_uplink()?;
                Topology::dumbbell(need!(self.hosts_per_side)?, edge, trunk)?
            }
            Kind::LeafSpine => {
                let (edge, uplink) = self.edge_and_uplink()?;
                let (leaves, spines) = (need!(self.leaves)?, need!(self.spines)?);
                Topology::leaf_spine(leaves, need!(self.hosts_per_leaf)?, spines, edge, uplink)?
            }
            Kind::FatTree => {
                let (edge, uplink) = self.edge_and_uplink()?;
                let core = link(uplink, self.core_rate.take(), self.core_delay.take());
                Topology::fat_tree(self.tree()?, edge, uplink, core)?
            }
            Kind::Torus => {
                let (edge, trunk) = self.edge_and_uplink()?;
                Topology::torus(&need!(self.dimensions)?, need!(self.hosts_per_switch)?, edge, trunk)?
            }
            Kind::Irregular => {
                let (edge, trunk) = self.edge_and_uplink()?;
                let (switches, hosts) = (need!(self.switches)?, need!(self.hosts_per_switch)?);
                Topology::irregular(
                    switches,
                    hosts,
                    need!(self.degree)?,
                    self.seed.take().unwrap_or(SEED.into()),
                    edge,
                    trunk,
                )?
            }
            Kind::Links => {
                let usual = self.edge()?;
                let mut topology = Topology::unconnected(need!(self.hosts)?, need!(self.switches)?)?;
                for (index, cable) in need!(self.links)?.into_iter().enumerate() {
                    let joined =
                        topology.connect(NodeId(cable.a), NodeId(cable.b), link(usual, cable.rate, cable.delay));
                    joined.map_err(|why| format!("links.{index}: {why}"))?;
                }
                topology
            }
            Kind::File => return Ok(folder.read(&need!(self.path)?, |text| self.read(text))?),
        };
        Ok((Setup::new(topology), None))
    }

    #[allow(clippy::type_complexity, reason = "what `build` gives, and a warning")]
    fn read(&mut self, text: &str) -> Result<((Setup, Option<Subnet>), Option<String>), String> {
        if records::is_topology(text) {
            return records::topology(text, 0.0).map(|(setup, warning)| ((setup, None), warning));
        }
        let subnet = Subnet::parse(text).map_err(|error| error.to_string())?;
        let edge =
            (self.rate.take(), need!(self.delay).map_err(|_| "it has no delays, so the topology needs `delay`")?);
        let uplink = (self.uplink_rate.take().or(edge.0), self.uplink_delay.take().unwrap_or(edge.1));
        let topology = subnet.topology(|peer, own| {
            let (rate, delay) = if peer == NodeKind::Host { edge } else { uplink };
            Some(Link::new(rate.map(|rate| rate.0).or(own)?, delay.0))
        });
        Ok(((Setup::new(topology.map_err(|error| error.to_string())?), Some(subnet)), None))
    }

    fn edge(&mut self) -> Result<Link, String> {
        Ok(Link::new(need!(self.rate)?.0, need!(self.delay)?.0))
    }

    fn edge_and_uplink(&mut self) -> Result<(Link, Link), String> {
        let edge = self.edge()?;
        Ok((edge, link(edge, self.uplink_rate.take(), self.uplink_delay.take())))
    }

    /// `k` gives every count that is not itself given.
    fn tree(&mut self) -> Built<FatTree> {
        let k_ary = self.k.take().map(FatTree::k_ary).transpose()?;
        let mut tree = k_ary.unwrap_or_default();
        for (name, given, count) in [
            ("pods", &mut self.pods, &mut tree.pods),
            ("leaves_per_pod", &mut self.leaves_per_pod, &mut tree.leaves_per_pod),
            ("hosts_per_leaf", &mut self.hosts_per_leaf, &mut tree.hosts_per_leaf),
            ("spines_per_pod", &mut self.spines_per_pod, &mut tree.spines_per_pod),
            ("cores", &mut self.cores, &mut tree.cores),
        ] {
            *count = given.take().or(k_ary.and(Some(*count))).ok_or_else(|| format!("it needs `k` or `{name}`"))?;
        }
        Ok(tree)
    }
}
