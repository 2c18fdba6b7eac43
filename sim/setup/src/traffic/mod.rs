//! Generators of flows.
//!
//! ```
//! use weir_setup::Setup;
//! use weir_setup::traffic::{Mix, Sizes};
//! use weir_model::units::{Bytes, Rate, Time};
//! use weir_routing::{Link, Topology};
//!
//! let mut setup = Setup::new(Topology::star(16, Link::new(Rate::gbps(100), Time::us(1)))?);
//! let mut mix = Mix::default();
//! mix.generator(&mut setup).poisson(&Sizes::hadoop(), 0.3, Time::us(1000))?;
//! mix.generator(&mut setup).rounds(10, Time::us(100)).incast(Some(8), Bytes(64_000))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod patterns;
mod sizes;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64;
use weir_input::ensure;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

pub use self::sizes::Sizes;
use crate::{Flow, Setup};

/// The most flows that generators leave in a setup.
pub const MAX_FLOWS: usize = 10_000_000;

/// The size of a background flow that is to last as long as the run.
pub const ENDLESS: Bytes = Flow::MAX_SIZE;

/// Generators label their own QPs from here on, clear of any label that fits 16 bits.
const FIRST_OWN_QP: u32 = 1 << 16;

/// Why traffic cannot be generated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<String> for Error {
    fn from(why: String) -> Self {
        Self(why)
    }
}

/// Adds generators' flows to a setup.
///
/// A generator's random numbers follow from the setup's seed and from its own pattern, hosts and start, so it makes the
/// same flows whatever else is in the mix. Generators that agree in all of those are told apart by their order.
#[derive(Debug, Default)]
pub struct Mix {
    /// How many generators have had each key.
    uses: HashMap<u64, u64>,
}

impl Mix {
    /// A generator of one round of default flows among all hosts. The setup's topology and seed must be final.
    pub fn generator<'a>(&'a mut self, setup: &'a mut Setup) -> Generator<'a> {
        let hosts: Vec<_> = setup.topology.hosts().collect();
        Generator {
            setup,
            uses: &mut self.uses,
            like: Flow::new(NodeId(0), NodeId(0), Bytes(0)),
            senders: hosts.clone(),
            receivers: hosts,
            rounds: 1,
            period: Time(0),
            stagger: Time(0),
            is_announced: false,
        }
    }
}

/// One part of a [`Mix`]: first its options, and then the pattern that adds its flows. An error adds none.
#[derive(Debug)]
#[must_use = "a generator adds flows only when it is given a pattern"]
pub struct Generator<'a> {
    setup: &'a mut Setup,
    uses: &'a mut HashMap<u64, u64>,
    like: Flow,
    senders: Vec<NodeId>,
    receivers: Vec<NodeId>,
    rounds: u32,
    period: Time,
    stagger: Time,
    is_announced: bool,
}

impl Generator<'_> {
    /// Its flows are like this one but for their hosts and sizes, and begin at its start.
    pub fn like(self, like: Flow) -> Self {
        Self { like, ..self }
    }

    /// The hosts that may send.
    pub fn senders(self, hosts: impl IntoIterator<Item = NodeId>) -> Self {
        Self { senders: self.collect(hosts), ..self }
    }

    /// The hosts that may receive.
    pub fn receivers(self, hosts: impl IntoIterator<Item = NodeId>) -> Self {
        Self { receivers: self.collect(hosts), ..self }
    }

    /// The pattern occurs this many times, `period` apart, and is drawn anew each time.
    pub fn rounds(self, rounds: u32, period: Time) -> Self {
        Self { rounds, period, ..self }
    }

    /// In an incast, each sender starts this long after the one before.
    pub fn stagger(self, stagger: Time) -> Self {
        Self { stagger, ..self }
    }

    /// Whether each incast is [announced](Flow::announced) to its receiver.
    pub fn announced(self, is_announced: bool) -> Self {
        Self { is_announced, ..self }
    }

    /// A list of more hosts than there are nodes has already shown its fault.
    fn collect(&self, hosts: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        hosts.into_iter().take(self.setup.topology.nodes().len() + 1).collect()
    }

    /// Checks the options. Afterwards every sender has a receiver other than itself.
    fn check(&mut self) -> Result<(), Error> {
        let topology = &self.setup.topology;
        for hosts in [&self.senders, &self.receivers] {
            let mut seen = HashSet::new();
            for &host in hosts {
                self.setup.check_host(host).map_err(Error)?;
                ensure(!topology.ports(host).is_empty(), || format!("host {host} has no link"))?;
                ensure(seen.insert(host), || format!("host {host} is listed twice"))?;
            }
        }
        if let [only] = self.receivers[..] {
            self.senders.retain(|&host| host != only);
        }
        ensure(!self.senders.is_empty() && !self.receivers.is_empty(), || "it needs two different hosts".into())?;
        self.check_rounds(Time(0))
    }

    /// Refuses rounds that, lasting this long, would pass the end of time.
    fn check_rounds(&self, duration: Time) -> Result<(), Error> {
        ensure(self.rounds > 0, || "it needs at least one round".into())?;
        let last = self.period.0.saturating_mul((self.rounds - 1).into()).saturating_add(self.like.start.0);
        ensure(last.saturating_add(duration.0) <= Setup::END_OF_TIME.0, || {
            "its flows must start within four hours".into()
        })?;
        Ok(())
    }

    /// Refuses rounds of this many flows if they would not fit.
    fn check_room(&self, per_round: usize) -> Result<(), Error> {
        let flows = per_round.saturating_mul(self.rounds as usize);
        ensure(flows.saturating_add(self.setup.flows.len()) <= MAX_FLOWS, || {
            format!("it makes {flows} flows, but a scenario holds at most {MAX_FLOWS} flows")
        })?;
        Ok(())
    }

    /// When each round starts.
    fn starts(&self) -> impl Iterator<Item = Time> + use<> {
        let (first, period) = (self.like.start, self.period);
        (0..u64::from(self.rounds)).map(move |round| first + Time(period.0 * round))
    }

    /// The random numbers of the pattern with this name and these parameters.
    fn random(&mut self, pattern: &str, parameters: &[u64]) -> Pcg64 {
        let absorb = |key: u64, word: u64| Pcg64::seed_from_u64(key ^ word).next_u64();
        let hosts = [&self.senders, &self.receivers]
            .into_iter()
            .flat_map(|hosts| hosts.iter().map(|host| u64::from(host.0)).chain([u64::MAX]));
        let words = pattern.bytes().map(u64::from).chain(hosts).chain(parameters.iter().copied());
        let key = words.chain([self.like.start.0, self.period.0, self.setup.seed]).fold(0, absorb);
        let uses = self.uses.entry(key).or_default();
        *uses += 1;
        Pcg64::seed_from_u64(absorb(key, *uses))
    }

    fn flow(&self, from: NodeId, to: NodeId, size: Bytes, start: Time) -> Flow {
        Flow { from, to, size, start, ..self.like }
    }
}
