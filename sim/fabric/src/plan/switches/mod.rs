//! Each switch's settings.

mod headroom;

use rand::{RngCore, SeedableRng};
use weir_model::switch::{Allowance, Ecn, Pool, Random};
use weir_model::units::{Bytes, Rate};
use weir_routing::{Link, NodeId};

use super::{Error, Plan};
use crate::{Framing, Headroom, Setup};

/// The settings of one port of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchPort {
    /// Its cable.
    pub link: Link,
    /// Whether the buffer keeps room for it, which it does not if no data can come by it.
    pub is_in_use: bool,
    /// What it may hold of the frames that arrive on it.
    pub allowance: Allowance,
    /// How it marks the frames that leave by it.
    pub ecn: Ecn,
    /// The random source for that.
    pub random: Random,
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
    /// How far its buffer falls short of [`Headroom::Standard`], if that was asked for.
    pub missing_headroom: Bytes,
    /// The seed of its ECMP hash.
    pub hash_seed: u32,
}

impl SwitchPort {
    /// The bytes that the port holds when it is paused, or drops, if `busy` ports of its kind fill `pool` together.
    pub fn limit(&self, pool: &Pool, busy: u64) -> Bytes {
        self.allowance.reserve + Bytes(pool.size.0 / ((1 << self.allowance.shift) + busy))
    }
}

/// The seeds of a switch's marks and of its ECMP hash.
fn seeds(setup: &Setup, node: NodeId) -> (u64, u32) {
    let mut seeds = rand_pcg::Pcg64::seed_from_u64(setup.seed.rotate_left(16) ^ u64::from(node.0));
    (seeds.next_u64(), if setup.framing == Framing::Ns3 { node.0 } else { seeds.next_u32() })
}

/// The settings of every node that is a switch.
pub(super) fn plan(plan: &Plan) -> Result<Vec<Option<SwitchPlan>>, Error> {
    let (topology, shift_rate, curves) = (plan.topology(), plan.shift_rate(), plan.setup.curves());
    let switches = topology.nodes().zip(topology.tiers()).map(|(node, tier)| {
        let switch = topology.is_switch(node).then(|| plan_switch(plan, node, |rate| curves(rate, tier), shift_rate));
        switch.transpose().map_err(|why| Error::Node(node, why))
    });
    switches.collect()
}

/// The seed of each node's ECMP hash, which only switches have a use for.
pub(super) fn hash_seeds(setup: &Setup) -> Vec<u32> {
    setup.topology.nodes().map(|node| seeds(setup, node).1).collect()
}

impl Plan {
    /// The rate up to which the threshold's shift holds.
    pub fn shift_rate(&self) -> Rate {
        let hosts = self.topology().hosts().filter(|host| self.in_use[host.index()]);
        let slowest = || hosts.flat_map(|host| self.topology().ports(host)).map(|port| port.link.rate).min();
        self.setup.switch.shift_rate.or_else(slowest).unwrap_or(Rate(u64::MAX))
    }
}

fn plan_switch(
    plan: &Plan,
    node: NodeId,
    curve: impl Fn(Rate) -> Result<Ecn, String>,
    shift_rate: Rate,
) -> Result<SwitchPlan, String> {
    let (setup, switch) = (&plan.setup, &plan.setup.switch);
    let (marking_seed, hash_seed) = seeds(setup, node);
    let ports = setup.topology.ports(node).iter().enumerate().map(|(index, port)| {
        let Link { rate, delay, .. } = port.link;
        let mut allowance = Allowance::for_link(rate, delay);
        allowance.lossless = switch.pfc;
        let doublings = rate.0.div_ceil(shift_rate.0).next_power_of_two().ilog2();
        allowance.shift = switch.shift.saturating_sub(doublings as u8);
        let ecn = curve(rate)?;
        let deflection_threshold = setup.deflection.threshold.unwrap_or(Bytes(15_000.min(ecn.kmin.0 / 3 * 2)));
        Ok(SwitchPort {
            link: port.link,
            is_in_use: switch.headroom == Headroom::ThreeDelays || plan.is_in_use(node, index as u16),
            deflection_threshold,
            allowance,
            ecn,
            random: Random::new(marking_seed, index),
        })
    });
    let mut ports = ports.collect::<Result<Vec<_>, String>>()?;
    let (pool, missing_headroom) = headroom::set_aside(plan, &mut ports)?;
    Ok(SwitchPlan { ports, pool, missing_headroom, hash_seed })
}
