//! The TOML scenario. Each key changes a [`Setup`], so the same keys also adjust one that came from ns-3's files.

mod algorithms;
mod dcqcn;
mod text;
mod topology;

use serde::Deserialize;
use weir_fabric::{Flow, Headroom, Marking, Setup};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::NodeId;

use self::algorithms::Algorithms;
use self::text::{Span, Text};
use crate::choices::Nodes;
use crate::scenario::MAX_FLOWS;
use crate::{Algorithm, Assignment, Placement, Registry, parse_framing};

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    pub description: String,
    seed: Option<u64>,
    framing: Option<String>,
    rtl: Option<Text<Placement>>,
    stop: Option<Text<Time>>,
    cc: Option<Text<Algorithm>>,
    rate: Option<Text<Rate>>,
    window: Option<Text<Bytes>>,
    priority: Option<u8>,
    topology: Option<topology::Shape>,
    #[serde(default)]
    switch: Switch,
    #[serde(default)]
    transport: Transport,
    #[serde(default)]
    nic: Nic,
    #[serde(default)]
    dcqcn: dcqcn::Dcqcn,
    #[serde(skip)]
    pub algorithms: Algorithms,
    #[serde(default)]
    flows: Vec<Flows>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Switch {
    buffer: Option<Text<Bytes>>,
    pfc: Option<bool>,
    headroom: Option<Text<Bytes>>,
    threshold_shift: Option<u8>,
    ecn: Option<bool>,
    kmin: Option<Text<Bytes>>,
    kmax: Option<Text<Bytes>>,
    pmax: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Transport {
    mtu: Option<u32>,
    timeout: Option<Text<Time>>,
    fetch_latency: Option<Text<Span>>,
    initial_psn: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Nic {
    grant_cap: Option<u32>,
    pacer_slack: Option<u32>,
}

/// `count` flows from each of some hosts to each of some others.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Flows {
    from: Text<Nodes>,
    to: Text<Nodes>,
    size: Text<Bytes>,
    start: Option<Text<Time>>,
    count: Option<u32>,
    cc: Option<Text<Algorithm>>,
    rate: Option<Text<Rate>>,
    window: Option<Text<Bytes>>,
    priority: Option<u8>,
}

fn set<T>(place: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *place = value;
    }
}

fn plain<T: Clone>(text: &Option<Text<T>>) -> Option<T> {
    text.as_ref().map(|text| text.0.clone())
}

impl File {
    /// Reads a scenario with some keys changed.
    pub fn parse(text: &str, assignments: &[Assignment], registry: &Registry) -> Result<Self, String> {
        let message = |error: toml::de::Error| error.to_string().trim_end().to_owned();
        let mut document: toml::Value = toml::from_str(text).map_err(message)?;
        assignments.iter().try_for_each(|assignment| text::assign(&mut document, assignment))?;
        match document.get("version") {
            Some(toml::Value::Integer(VERSION)) => {}
            Some(version) => return Err(format!("its version is {version}, but this Weir reads version {VERSION}")),
            None => return Err(format!("it must begin with `version = {VERSION}`")),
        }
        let algorithms = Algorithms::take(&mut document, registry)?;
        // Only errors from the text itself show their line.
        let file = if assignments.is_empty() {
            let mut spanned = toml::de::DeTable::parse(text).map_err(message)?;
            algorithms.named().for_each(|name| drop(spanned.get_mut().remove(name)));
            Self::deserialize(toml::Deserializer::from(spanned)).map_err(|mut error| {
                error.set_input(Some(text));
                error
            })
        } else {
            document.try_into()
        };
        Ok(Self { algorithms, ..file.map_err(message)? })
    }

    /// A scenario of nothing but these keys.
    pub fn changes(assignments: &[Assignment], registry: &Registry) -> Result<Self, String> {
        let changes = |table: &&str| assignments.iter().any(|set| set.key.split('.').next() == Some(table));
        match ["topology", "flows"].into_iter().find(changes) {
            Some(table) => Err(format!("--set cannot change the {table} of ns-3's files")),
            None => Self::parse(&format!("version = {VERSION}"), assignments, registry),
        }
    }

    /// The topology, with defaults for all else.
    pub fn base(&self) -> Result<Setup, String> {
        let shape = self.topology.as_ref().ok_or("it has no [topology]")?;
        shape.build().map(Setup::new).map_err(|error| format!("topology: {error}"))
    }

    pub fn algorithm(&self) -> Option<Algorithm> {
        plain(&self.cc)
    }

    pub fn placement(&self) -> Option<Placement> {
        plain(&self.rtl)
    }

    /// Changes `setup` and adds the file's flows. `algorithm` is that of flows that name none; see
    /// [`dcqcn::Dcqcn::apply`] for `is_newcomer`.
    pub fn apply(&self, setup: &mut Setup, algorithm: &Algorithm, is_newcomer: bool) -> Result<(), String> {
        let Self { transport, nic, .. } = self;
        set(&mut setup.seed, self.seed);
        set(&mut setup.framing, self.framing.as_deref().map(parse_framing).transpose()?);
        set(&mut setup.stop, plain(&self.stop));
        set(&mut setup.mtu, transport.mtu);
        set(&mut setup.timeout, plain(&transport.timeout));
        set(&mut setup.fetch_latency, plain(&transport.fetch_latency).map(|span| span.0));
        if transport.initial_psn >= Some(1 << 24) {
            return Err("transport.initial_psn must fit 24 bits".into());
        }
        set(&mut setup.initial_psn, transport.initial_psn.map(Psn::new));
        set(&mut setup.pacer.grant_cap, nic.grant_cap);
        set(&mut setup.pacer.pacer_slack, nic.pacer_slack);
        self.switch.apply(setup)?;
        self.dcqcn.apply(setup, is_newcomer && *algorithm == Algorithm::Dcqcn)?;

        if self.rate.is_some() && *algorithm != Algorithm::Fixed && !is_newcomer {
            return Err("`rate` needs cc = \"fixed\"".into());
        }
        // A name is checked even if every flow has its own.
        let is_unused = setup.flows.is_empty() && *algorithm == Algorithm::Fixed;
        let control =
            self.algorithms.control(if is_unused { &Algorithm::None } else { algorithm }, plain(&self.rate), setup)?;
        for flow in &mut setup.flows {
            flow.control = control;
            set(&mut flow.window, plain(&self.window));
            set(&mut flow.priority, self.priority);
        }
        for (index, flows) in self.flows.iter().enumerate() {
            self.add(flows, algorithm, setup).map_err(|error| format!("flows.{index}: {error}"))?;
        }
        Ok(())
    }

    fn add(&self, flows: &Flows, algorithm: &Algorithm, setup: &mut Setup) -> Result<(), String> {
        let algorithm = match (plain(&flows.cc), flows.rate) {
            (None | Some(Algorithm::Fixed), Some(_)) => Algorithm::Fixed,
            (Some(_), Some(_)) => return Err("`rate` needs cc = \"fixed\"".into()),
            (own, None) => own.unwrap_or_else(|| algorithm.clone()),
        };
        let mut flow = Flow::new(NodeId(0), NodeId(0), flows.size.0);
        flow.control = self.algorithms.control(&algorithm, plain(&flows.rate.or(self.rate)), setup)?;
        set(&mut flow.start, plain(&flows.start));
        set(&mut flow.window, plain(&flows.window.or(self.window)));
        set(&mut flow.priority, flows.priority.or(self.priority));

        let (senders, receivers, count) = (&flows.from.0, &flows.to.0, flows.count.unwrap_or(1) as usize);
        let pairs = senders.len().saturating_mul(receivers.len());
        if count == 0 {
            return Err("`count` must be at least 1".into());
        }
        if pairs.saturating_mul(count) > MAX_FLOWS - setup.flows.len() {
            return Err(format!("a scenario holds at most {MAX_FLOWS} flows"));
        }
        for from in senders.iter() {
            // A lone pair is kept even so, for the plan to refuse.
            for to in receivers.iter().filter(|&to| to != from || pairs == 1) {
                (flow.from, flow.to) = (from, to);
                setup.flows.extend(std::iter::repeat_n(flow, count));
            }
        }
        Ok(())
    }
}

impl Switch {
    fn apply(&self, setup: &mut Setup) -> Result<(), String> {
        let switch = &mut setup.switch;
        set(&mut switch.buffer, plain(&self.buffer));
        set(&mut switch.pfc, self.pfc);
        set(&mut switch.headroom, plain(&self.headroom).map(Headroom::Fixed));
        set(&mut switch.shift, self.threshold_shift);
        match &mut switch.marking {
            marking if self.ecn == Some(false) => *marking = Marking::All(Ecn::OFF),
            Marking::All(ecn) => self.adjust(ecn)?,
            Marking::ByRate(curves) => curves.iter_mut().try_for_each(|(_, ecn)| self.adjust(ecn))?,
            _ => unreachable!("no reader makes another kind of marking"),
        }
        Ok(())
    }

    fn adjust(&self, ecn: &mut Ecn) -> Result<(), String> {
        let (kmin, kmax) = (plain(&self.kmin).unwrap_or(ecn.kmin), plain(&self.kmax).unwrap_or(ecn.kmax));
        let pmax = self.pmax.unwrap_or(f64::from(ecn.pmax) / 65_536.0);
        if *ecn == Ecn::OFF && (self.ecn == Some(true) || self.kmin.or(self.kmax).is_some() || self.pmax.is_some()) {
            return Err("ENABLE_QCN 0 turns marking off; change it with --set ENABLE_QCN=1".into());
        }
        *ecn = Ecn::new(kmin, kmax, pmax).ok_or_else(|| {
            if kmin > kmax {
                format!("switch: kmin ({kmin}) must be at most kmax ({kmax})")
            } else if (0.0..=1.0).contains(&pmax) {
                format!("switch: kmax ({kmax}) must be under 4 GiB")
            } else {
                format!("switch: pmax ({pmax}) must be from 0 to 1")
            }
        })?;
        Ok(())
    }
}
