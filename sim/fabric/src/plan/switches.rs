//! Each switch's settings.

use rand::{RngCore, SeedableRng};
use weir_model::frame::len;
use weir_model::nic::Tick;
use weir_model::switch::encc::Scale;
use weir_model::switch::{Allowance, Ecn, Pool, Random};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{Link, NodeId};

use super::Error;
use crate::{Framing, Headroom, Marking, Setup};

/// The settings of one port of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchPort {
    /// Its cable.
    pub link: Link,
    /// What it may hold of the frames that arrive on it.
    pub allowance: Allowance,
    /// How it marks the frames that leave by it.
    pub ecn: Ecn,
    /// The random source for that.
    pub random: Random,
    /// How it measures its load, under ENCC.
    pub scale: Scale,
    /// Short messages go round a queue for it that is longer than this.
    pub deflection_threshold: Bytes,
}

/// The settings of one switch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchPlan {
    /// Its ports.
    pub ports: Vec<SwitchPort>,
    /// Its shared pool, empty.
    pub pool: Pool,
    /// The seed of its ECMP hash.
    pub hash_seed: u32,
    /// A bit for each priority whose packets draw notices.
    pub notice_priorities: u8,
}

impl SwitchPort {
    /// The bytes that the port holds when it is paused, or drops, if `busy` ports of its kind fill `pool` together.
    pub fn limit(&self, pool: &Pool, busy: u64) -> Bytes {
        self.allowance.reserve + Bytes(pool.size.0 / ((1 << self.allowance.shift) + busy))
    }
}

/// The settings of every node that is a switch.
pub(super) fn plan(setup: &Setup) -> Result<Vec<Option<SwitchPlan>>, Error> {
    let topology = &setup.topology;
    let first_host = topology.hosts().find_map(|host| topology.ports(host).first()).map(|port| port.link.rate);
    let noticed = super::encc::priorities(setup);
    let switches = topology.nodes().zip(topology.tiers()).map(|(node, tier)| {
        let plan = topology.is_switch(node).then(|| plan_switch(setup, node, tier, first_host, noticed));
        plan.transpose().map_err(|why| Error::Node(node, why))
    });
    switches.collect()
}

fn plan_switch(
    setup: &Setup,
    node: NodeId,
    tier: usize,
    first_host: Option<Rate>,
    noticed: u8,
) -> Result<SwitchPlan, String> {
    let switch = &setup.switch;
    let mut seeds = rand_pcg::Pcg64::seed_from_u64(setup.seed.rotate_left(16) ^ u64::from(node.0));
    let (marking_seed, hash_seed) = (seeds.next_u64(), seeds.next_u32());
    let ports = setup.topology.ports(node).iter().enumerate().map(|(index, port)| {
        let Link { rate, delay, .. } = port.link;
        let mut allowance = Allowance::for_link(rate, delay);
        allowance.lossless = switch.pfc;
        let doublings = rate.0.div_ceil(first_host.unwrap_or(rate).0).next_power_of_two().ilog2();
        allowance.shift = switch.shift.saturating_sub(doublings as u8);
        allowance.headroom = match switch.headroom {
            Headroom::Enough => {
                let on_the_way = u128::from(rate.0) * u128::from((delay + delay + Time::ns(500)).0) / 8_000_000_000_000;
                Bytes(on_the_way as u64 + 3 * setup.longest_frame().0)
            }
            Headroom::ThreeDelays => allowance.headroom,
            Headroom::Fixed(bytes) if bytes <= switch.buffer => bytes,
            Headroom::Fixed(bytes) => return Err(format!("a headroom of {bytes} is more than its whole buffer")),
        };
        let ecn = match &switch.marking {
            Marking::All(ecn) => *ecn,
            Marking::ByRate(curves) => {
                let curve = curves.iter().find(|(of, _)| *of == rate);
                curve.ok_or_else(|| format!("no ECN thresholds are given for its ports of {rate}"))?.1
            }
            Marking::ByTier(curves) => {
                *curves.get(tier).ok_or_else(|| format!("no ECN thresholds are given for its tier, {tier}"))?
            }
        };
        let frame = Bytes(u64::from(setup.mtu) + len::ROCE_OVERHEAD as u64);
        let scale = Scale::new(rate, Tick(setup.encc.encc_round_trip.into()), frame);
        let deflection_threshold = setup.deflection.threshold.unwrap_or(Bytes(15_000.min(ecn.kmin.0 / 3 * 2)));
        Ok(SwitchPort {
            link: port.link,
            scale,
            deflection_threshold,
            allowance,
            ecn,
            random: Random::new(marking_seed, index),
        })
    });
    let ports = ports.collect::<Result<Vec<_>, _>>()?;
    let pool = Pool::left_of(switch.buffer, ports.iter().map(|port| &port.allowance)).ok_or_else(|| {
        let needed = Bytes(ports.iter().map(|port| port.allowance.set_aside().0).sum());
        format!("its buffer of {} is less than the {needed} that its ports' reserves and headroom take", switch.buffer)
    })?;
    let notice_priorities = if setup.silent.contains(&node) { 0 } else { noticed };
    Ok(SwitchPlan {
        ports,
        pool,
        notice_priorities,
        hash_seed: if setup.framing == Framing::Ns3 { node.0 } else { hash_seed },
    })
}
