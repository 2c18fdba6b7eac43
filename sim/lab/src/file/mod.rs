//! The TOML scenario. Each key changes a [`Setup`], so the same keys also adjust one that came from ns-3's files.

mod algorithms;
mod built_in;
mod cdf;
mod dart;
mod dcqcn;
mod encc;
mod faults;
mod flows;
mod folder;
mod keys;
mod measure;
mod recovery;
mod resolved;
mod routing;
mod switch;
mod text;
mod topology;

use serde::Deserialize;
use weir_fabric::{RoundTrip, Setup};
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::subnet::Subnet;

use self::algorithms::Algorithms;
pub(crate) use self::built_in::BUILT_IN;
pub(crate) use self::folder::Folder;
use self::text::{Limit, Span, Text};
use crate::choices::choose;
use crate::{Algorithm, Assignment, Placement, Registry, parse_framing};

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    pub description: String,
    seed: Option<Text<u64>>,
    framing: Option<String>,
    rtl: Option<Text<Placement>>,
    stop: Option<Text<Time>>,
    cc: Option<Text<Algorithm>>,
    rate: Option<Text<Rate>>,
    window: Option<Text<Bytes>>,
    window_follows_rate: Option<bool>,
    priority: Option<u8>,
    verb: Option<Text<flows::VerbName>>,
    topology: Option<topology::Shape>,
    #[serde(default)]
    routing: routing::Keys,
    #[serde(default)]
    switch: switch::Switch,
    #[serde(default)]
    transport: Transport,
    #[serde(default)]
    nic: Nic,
    #[serde(default)]
    pub recovery: recovery::Keys,
    #[serde(default)]
    pub measure: measure::Keys,
    #[serde(default)]
    dcqcn: dcqcn::Dcqcn,
    #[serde(default)]
    encc: encc::Keys,
    #[serde(default)]
    dart: dart::Apportioning,
    #[serde(default)]
    deflection: dart::Deflection,
    #[serde(skip)]
    pub algorithms: Algorithms,
    #[serde(skip)]
    written: toml::Table,
    #[serde(default)]
    flows: Vec<flows::Group>,
    #[serde(default)]
    traffic: Vec<flows::Group>,
    #[serde(default)]
    faults: Vec<faults::Keys>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Transport {
    mtu: Option<u32>,
    timeout: Option<Text<Time>>,
    retries: Option<Text<Limit>>,
    ack_every: Option<u32>,
    ack_delay: Option<Text<Time>>,
    fetch_latency: Option<Text<Span>>,
    round_trip: Option<String>,
    initial_psn: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Nic {
    grant_cap: Option<u32>,
    pacer_slack: Option<u32>,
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
        if document.get("faults").is_some_and(toml::Value::is_table) {
            return Err("faults are a list: write [[faults]] above each, or --set faults.0.KEY=VALUE".into());
        }
        let written = document.as_table().cloned().unwrap_or_default();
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
        Ok(Self { algorithms, written, ..file.map_err(message)? })
    }

    /// Whether scenarios have a key or a table of this name.
    pub fn has_key(name: &str) -> bool {
        let alone = toml::Table::from_iter([(name.into(), toml::Table::new().into())]);
        !alone.try_into::<Self>().is_err_and(|error| error.message().starts_with(&format!("unknown field `{name}`")))
    }

    /// A scenario of nothing but these keys.
    pub fn changes(assignments: &[Assignment], registry: &Registry) -> Result<Self, String> {
        let changes = |table: &&str| assignments.iter().any(|set| set.key.split('.').next() == Some(table));
        match ["topology", "flows", "traffic"].into_iter().find(changes) {
            Some(table) => Err(format!("--set cannot change the {table} of ns-3's files")),
            None => Self::parse(&format!("version = {VERSION}"), assignments, registry),
        }
    }

    /// The topology, with defaults for all else, and the subnet that it is from.
    pub fn base(&self, folder: &mut Folder) -> Result<(Setup, Option<Subnet>), String> {
        let shape = self.topology.as_ref().ok_or("it has no [topology]")?;
        shape.build(folder).map_err(|error| format!("topology: {error}"))
    }

    /// Gives `setup`, whose switches are set, its LIDs and tables.
    pub fn route(&self, setup: &mut Setup, subnet: Option<Subnet>, folder: &mut Folder) -> Result<(), String> {
        self.routing.apply(setup, subnet, folder).map_err(|error| format!("routing: {error}"))
    }

    pub fn algorithm(&self) -> Option<Algorithm> {
        plain(&self.cc)
    }

    pub fn placement(&self) -> Option<Placement> {
        plain(&self.rtl)
    }

    /// Whether it gives a `rate` that this algorithm has no use for.
    pub fn has_stray_rate(&self, algorithm: &Algorithm) -> bool {
        self.rate.is_some()
            && *algorithm != Algorithm::Fixed
            && !self.flows.iter().chain(&self.traffic).any(flows::Group::is_fixed)
    }

    /// Changes `setup` and the flows that it has. `algorithm` is that of flows that name none; see
    /// [`dcqcn::Dcqcn::apply`] for `is_newcomer`.
    pub fn apply(&self, setup: &mut Setup, algorithm: &Algorithm, is_newcomer: bool) -> Result<(), String> {
        let Self { transport, nic, .. } = self;
        faults::apply(&self.faults, setup)?;
        set(&mut setup.seed, plain(&self.seed));
        set(&mut setup.framing, self.framing.as_deref().map(parse_framing).transpose()?);
        set(&mut setup.stop, plain(&self.stop));
        set(&mut setup.mtu, transport.mtu);
        set(&mut setup.timeout, plain(&transport.timeout));
        set(&mut setup.retries, plain(&transport.retries).map(|limit| limit.0));
        set(&mut setup.ack_every, transport.ack_every);
        set(&mut setup.ack_delay, plain(&transport.ack_delay));
        set(&mut setup.fetch_latency, plain(&transport.fetch_latency).map(|span| span.0));
        if let Some(name) = &transport.round_trip {
            let choices = [("longest", RoundTrip::Longest), ("own-path", RoundTrip::OwnPath)];
            setup.round_trip = choose(name, "round trip", &choices)?;
        }
        if transport.initial_psn >= Some(1 << 24) {
            return Err("transport.initial_psn must fit 24 bits".into());
        }
        set(&mut setup.initial_psn, transport.initial_psn.map(Psn::new));
        set(&mut setup.pacer.grant_cap, nic.grant_cap);
        set(&mut setup.pacer.pacer_slack, nic.pacer_slack);
        self.switch.apply(setup)?;
        self.recovery.apply(setup)?;
        self.dcqcn.apply(setup, is_newcomer)?;
        self.encc.apply(setup);
        self.dart.apply(setup);
        self.deflection.apply(setup);

        // A name is checked even if every flow has its own.
        let is_unused = setup.flows.is_empty() && *algorithm == Algorithm::Fixed;
        let control =
            self.algorithms.control(if is_unused { &Algorithm::None } else { algorithm }, plain(&self.rate), setup)?;
        for flow in &mut setup.flows {
            flow.control = control;
            set(&mut flow.window, plain(&self.window));
            set(&mut flow.window_follows_rate, self.window_follows_rate);
            set(&mut flow.priority, self.priority);
            set(&mut flow.verb, plain(&self.verb).map(|verb| verb.0));
        }
        Ok(())
    }
}
