//! A scenario's `[[flows]]` and `[[traffic]]`.

use std::path::PathBuf;

use serde::Deserialize;
use weir_fabric::traffic::{ENDLESS, Generator, MAX_FLOWS, Mix, Sizes};
use weir_fabric::{Flow, Setup};
use weir_input::number::Share;
use weir_input::text::Text;
use weir_input::{Mistake, Nodes};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;

use super::keys::{Built, need, refuse_unused};
use super::verb::VerbName;
use super::{File, cdf, plain, set, sheet};
use crate::Algorithm;
use crate::folder::Folder;
use crate::ns3::records;
use crate::origins::Origin;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Poisson,
    Incast,
    Permutation,
    AllToAll,
    RingAllReduce,
    Background,
    File,
}

/// One table of either array.
#[derive(Clone, Deserialize)]
pub(super) struct Group {
    kind: Option<Kind>,
    hosts: Option<Text<Nodes>>,
    from: Option<Text<Nodes>>,
    to: Option<Text<Nodes>>,
    size: Option<Text<Bytes>>,
    count: Option<u32>,
    sizes: Option<String>,
    load: Option<Text<Share>>,
    duration: Option<Text<Time>>,
    fan_in: Option<u32>,
    stagger: Option<Text<Time>>,
    announced: Option<bool>,
    rounds: Option<u32>,
    period: Option<Text<Time>>,
    path: Option<String>,
    // The rest apply to every kind.
    start: Option<Text<Time>>,
    cc: Option<Text<Algorithm>>,
    rate: Option<Text<Rate>>,
    window: Option<Text<Bytes>>,
    window_follows_rate: Option<bool>,
    priority: Option<u8>,
    verb: Option<Text<VerbName>>,
    qp: Option<u16>,
    background: Option<bool>,
}

impl File {
    /// Adds the file's flows, once the seed is final. `algorithm` is that of flows that name none.
    pub(crate) fn add_flows(
        &self,
        setup: &mut Setup,
        algorithm: &Algorithm,
        folder: &mut Folder,
    ) -> Result<Vec<Origin>, Mistake> {
        let (mut mix, mut origins) = (Mix::default(), Vec::new());
        for (array, groups) in [("flows", &self.flows), ("traffic", &self.traffic)] {
            for (index, group) in groups.iter().enumerate() {
                let (first, key) = (setup.flows.len(), format!("{array}.{index}"));
                let (priority, verb) = (group.priority.or(self.priority), group.verb.or(self.verb));
                let mut keys = Group { priority, verb, ..group.clone() };
                let added = self.like(&keys, algorithm, setup).and_then(|like| match array {
                    "flows" => keys.pairs(like, &mut setup.flows).map(|()| None),
                    _ => keys.generate(mix.generator(setup).like(like), folder),
                });
                let file = added.and_then(|file| keys.finish().map(|()| file)).map_err(Mistake::at(&key))?;
                origins.push(Origin { first, key: Some(key), file });
            }
        }
        Ok(origins)
    }

    /// The keys that apply to all flows, with their defaults. Stated, the last two would replace what a file lists.
    pub(super) fn flow_defaults(&self) -> Vec<(&'static str, toml::Value)> {
        let Flow { window, window_follows_rate, priority, .. } = Flow::new(NodeId(0), NodeId(0), Bytes(0));
        let mut keys = vec![("window", window.exact().into()), ("window_follows_rate", window_follows_rate.into())];
        if self.traffic.iter().all(|group| group.kind != Some(Kind::File)) {
            keys.extend([("priority", priority.into()), ("verb", "write".into())]);
        }
        keys
    }

    /// What all flows of a group have in common.
    fn like(&self, group: &Group, algorithm: &Algorithm, setup: &Setup) -> Built<Flow> {
        let algorithm = match (plain(&group.cc), group.rate) {
            (None | Some(Algorithm::Fixed), Some(_)) => Algorithm::Fixed,
            (Some(_), Some(_)) => return Err("`rate` needs cc = \"fixed\"".into()),
            (own, None) => own.unwrap_or_else(|| algorithm.clone()),
        };
        let mut like = Flow::new(NodeId(0), NodeId(0), Bytes(0));
        like.control = self.algorithms.control(&algorithm, plain(&group.rate.or(self.rate)), setup)?;
        set(&mut like.start, plain(&group.start));
        set(&mut like.window, plain(&group.window.or(self.window)));
        set(&mut like.priority, group.priority);
        set(&mut like.window_follows_rate, group.window_follows_rate.or(self.window_follows_rate));
        set(&mut like.verb, plain(&group.verb).map(|verb| verb.0));
        like.qp = group.qp.map(u32::from);
        like.background = group.is_background();
        Ok(like)
    }
}

impl Group {
    /// Whether it takes the scenario's `rate`.
    pub(super) fn is_fixed(&self) -> bool {
        plain(&self.cc) == Some(Algorithm::Fixed) && self.rate.is_none()
    }

    fn is_background(&self) -> bool {
        self.background.unwrap_or(self.kind == Some(Kind::Background))
    }

    fn size(&mut self) -> Built<Bytes> {
        Ok(if self.size.is_none() && self.is_background() { ENDLESS } else { need!(self.size)?.0 })
    }

    fn finish(self) -> Built<()> {
        Ok(
            refuse_unused!(self: hosts from to size count sizes load duration fan_in stagger announced rounds period path)?,
        )
    }

    /// `count` flows from each of some hosts to each of some others.
    fn pairs(&mut self, mut flow: Flow, flows: &mut Vec<Flow>) -> Built<()> {
        if self.kind.is_some() {
            return Err("a table with a `kind` belongs in [[traffic]]".into());
        }
        let (senders, receivers) = (need!(self.from)?.0, need!(self.to)?.0);
        let (pairs, count) =
            (senders.count().saturating_mul(receivers.count()), self.count.take().unwrap_or(1) as usize);
        flow.size = self.size()?;
        if count == 0 {
            return Err("`count` must be at least 1".into());
        }
        if pairs.saturating_mul(count) > MAX_FLOWS - flows.len() {
            return Err(format!("a scenario holds at most {MAX_FLOWS} flows").into());
        }
        for from in senders.iter() {
            // A lone pair is kept even so, for the plan to refuse.
            for to in receivers.iter().filter(|&to| to != from || pairs == 1) {
                (flow.from, flow.to) = (from, to);
                flows.extend(std::iter::repeat_n(flow, count));
            }
        }
        Ok(())
    }

    /// Returns the file that lists the flows, if one does, and the line of each.
    fn generate(&mut self, generator: Generator, folder: &mut Folder) -> Built<Option<(PathBuf, Vec<u32>)>> {
        match self.kind.ok_or("it needs `kind`")? {
            Kind::Poisson => {
                let sizes = match (self.sizes.take(), self.size.take()) {
                    (Some(name), None) => cdf::named(&name, folder)?,
                    (None, Some(size)) => Sizes::new(&[(size.0, 1.0)])?,
                    _ => return Err("it needs either `sizes` or `size`".into()),
                };
                self.place(generator)?.poisson(&sizes, need!(self.load)?.0.0, need!(self.duration)?.0)
            }
            Kind::Incast => {
                let generator = self.place(generator)?.stagger(plain(&self.stagger.take()).unwrap_or_default());
                generator.announced(self.announced.take() == Some(true)).incast(self.fan_in.take(), self.size()?)
            }
            Kind::Permutation | Kind::Background => self.place(generator)?.permutation(self.size()?),
            Kind::AllToAll => self.place(generator)?.all_to_all(self.size()?),
            Kind::RingAllReduce if self.from.is_some() || self.to.is_some() => {
                return Err("a ring takes `hosts`, not `from` and `to`".into());
            }
            Kind::RingAllReduce => self.place(generator)?.ring_all_reduce(self.size()?),
            Kind::File => return self.replay(generator, folder).map(Some),
        }?;
        Ok(None)
    }

    fn replay(&mut self, generator: Generator, folder: &mut Folder) -> Built<(PathBuf, Vec<u32>)> {
        let name = need!(self.path)?;
        let read = |text: &str| if records::is_flows(text) { records::flows(text) } else { sheet::flows(text) };
        let mut listing = folder.read(&name, read)?;
        // Without a `start`, flows keep their own times.
        let first = self.start.and(listing.flows.iter().map(|flow| flow.start).min()).unwrap_or_default();
        for flow in &mut listing.flows {
            flow.start -= first;
            set(&mut flow.priority, self.priority);
            set(&mut flow.verb, plain(&self.verb).map(|verb| verb.0));
            set(&mut flow.background, self.background);
        }
        generator.replay(&listing.flows)?;
        Ok((folder.locate(name), listing.lines))
    }

    /// Gives a generator its hosts and rounds.
    fn place<'a>(&mut self, mut generator: Generator<'a>) -> Built<Generator<'a>> {
        let hosts = self.hosts.take();
        if let Some(from) = self.from.take().or(hosts.clone()) {
            generator = generator.senders(from.0.iter());
        }
        if let Some(to) = self.to.take().or(hosts) {
            generator = generator.receivers(to.0.iter());
        }
        match (self.rounds.take(), plain(&self.period.take())) {
            (None, Some(_)) => Err("`period` needs `rounds`".into()),
            (rounds, period) => Ok(generator.rounds(rounds.unwrap_or(1), period.unwrap_or_default())),
        }
    }
}
