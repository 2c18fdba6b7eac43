//! A scenario's `[topology]`.

use serde::Deserialize;
use weir_model::units::{Rate, Time};
use weir_routing::{Error, Link, NodeId, NodeKind, Topology};

use super::text::Text;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Shape {
    Star {
        hosts: u32,
        rate: Text<Rate>,
        delay: Text<Time>,
    },
    LeafSpine {
        leaves: u32,
        hosts_per_leaf: u32,
        spines: u32,
        rate: Text<Rate>,
        delay: Text<Time>,
        uplink_rate: Option<Text<Rate>>,
        uplink_delay: Option<Text<Time>>,
    },
    Links {
        hosts: u32,
        switches: u32,
        rate: Text<Rate>,
        delay: Text<Time>,
        links: Vec<Cable>,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Cable {
    a: u32,
    b: u32,
    rate: Option<Text<Rate>>,
    delay: Option<Text<Time>>,
}

impl Shape {
    pub fn build(&self) -> Result<Topology, Error> {
        let link = |rate: Text<Rate>, delay: Text<Time>| Link::new(rate.0, delay.0);
        match *self {
            Self::Star { hosts, rate, delay } => Topology::star(hosts, link(rate, delay)),
            Self::LeafSpine { leaves, hosts_per_leaf, spines, rate, delay, uplink_rate, uplink_delay } => {
                let uplink = link(uplink_rate.unwrap_or(rate), uplink_delay.unwrap_or(delay));
                Topology::leaf_spine(leaves, hosts_per_leaf, spines, link(rate, delay), uplink)
            }
            Self::Links { hosts, switches, rate, delay, ref links } => {
                let mut topology = Topology::default();
                for (count, kind) in [(hosts, NodeKind::Host), (switches, NodeKind::Switch)] {
                    (0..count).try_for_each(|_| topology.add(kind).map(drop))?;
                }
                for cable in links {
                    let link = link(cable.rate.unwrap_or(rate), cable.delay.unwrap_or(delay));
                    topology.connect(NodeId(cable.a), NodeId(cable.b), link)?;
                }
                Ok(topology)
            }
        }
    }
}
