//! The TOML scenario. Each key changes a [`Setup`], so the same keys also adjust one that came from ns-3's files.

mod algorithms;
mod cdf;
mod deflection;
mod document;
mod faults;
mod flows;
mod keys;
mod measure;
mod nic;
mod recovery;
mod resolved;
mod routing;
mod sheet;
mod switch;
mod topology;
mod verb;
mod words;

use serde::Deserialize;
use weir_algorithms::Entry;
use weir_fabric::{Framing, RoundTrip, Setup};
use weir_input::names::choose;
use weir_input::text::{Auto, Limit, Span, Text};
use weir_input::{Mistake, lenient};
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::subnet::Subnet;

use self::algorithms::Algorithms;
pub(crate) use self::document::Document;
use crate::folder::Folder;
use crate::origins::Origin;
use crate::{Algorithm, Placement, parse_framing};

const VERSION: i64 = 1;
const ROUND_TRIPS: [(&str, RoundTrip); 2] = [("longest", RoundTrip::Longest), ("own-path", RoundTrip::OwnPath)];

#[derive(Deserialize)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    pub description: String,
    seed: Option<u64>,
    framing: Option<String>,
    rtl: Option<Text<Placement>>,
    stop: Option<Text<Time>>,
    cc: Option<Text<Algorithm>>,
    rate: Option<Text<Rate>>,
    window: Option<Text<Bytes>>,
    window_follows_rate: Option<bool>,
    priority: Option<u8>,
    verb: Option<Text<verb::VerbName>>,
    topology: Option<topology::Shape>,
    #[serde(default)]
    routing: routing::Keys,
    #[serde(default)]
    pub switch: switch::Switch,
    #[serde(default)]
    transport: Transport,
    #[serde(default)]
    pub nic: nic::Keys,
    #[serde(default)]
    pub recovery: recovery::Keys,
    #[serde(default)]
    pub measure: measure::Keys,
    #[serde(default)]
    deflection: deflection::Keys,
    #[serde(skip)]
    pub algorithms: Algorithms,
    #[serde(default)]
    flows: Vec<flows::Group>,
    #[serde(default)]
    traffic: Vec<flows::Group>,
    #[serde(default)]
    faults: Vec<faults::Keys>,
}

#[derive(Default, Deserialize)]
struct Transport {
    mtu: Option<Text<Bytes>>,
    timeout: Option<Text<Auto<Time>>>,
    retries: Option<Text<Limit>>,
    ack_every: Option<u32>,
    ack_delay: Option<Text<Time>>,
    fetch_latency: Option<Text<Span>>,
    round_trip: Option<String>,
    initial_psn: Option<u32>,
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
    /// Reads a scenario of its own, which must state its version.
    pub(crate) fn read(document: &Document, entries: &[Entry]) -> Result<Self, Mistake> {
        let version = document::get(&document.root, "version");
        let version = version.ok_or_else(|| format!("it must begin with `version = {VERSION}`"))?;
        if lenient::read(version).ok() != Some(VERSION) {
            return Err(Mistake::at("version")(format!("it is {version}, but this Weir reads version {VERSION}")));
        }
        Self::keys(document, entries)
    }

    /// Reads changes to ns-3's files.
    pub(crate) fn changes(document: &Document, entries: &[Entry]) -> Result<Self, Mistake> {
        let is_set = |table: &&str| document::get(&document.root, table).is_some();
        match ["topology", "flows", "traffic"].into_iter().find(is_set) {
            Some(table) => Err(format!("--set cannot change the {table} of ns-3's files").into()),
            None => Self::keys(document, entries),
        }
    }

    fn keys(document: &Document, entries: &[Entry]) -> Result<Self, Mistake> {
        let file = lenient::read_beside(&document.root, &entries.iter().map(|entry| &*entry.name).collect::<Vec<_>>())?;
        Ok(Self { algorithms: Algorithms::read(document, entries)?, ..file })
    }

    /// Whether scenarios have a key or a table of this name.
    pub(crate) fn has_key(name: &str) -> bool {
        let alone = toml::Table::from_iter([(name.into(), toml::Table::new().into())]);
        !lenient::read::<Self>(&alone.into()).is_err_and(|mistake| mistake.why.starts_with("there is no key"))
    }

    /// The topology, with defaults for all else, and the subnet that it is from.
    pub(crate) fn base(&self, folder: &mut Folder) -> Result<(Setup, Option<Subnet>), Mistake> {
        let shape = self.topology.as_ref().ok_or("it has no [topology]".to_owned())?;
        shape.build(folder).map_err(Mistake::at("topology"))
    }

    /// Gives `setup`, whose switches are set, its LIDs and tables.
    pub(crate) fn route(&self, setup: &mut Setup, subnet: Option<Subnet>, folder: &mut Folder) -> Result<(), Mistake> {
        self.routing.apply(setup, subnet, folder).map_err(Mistake::at("routing"))
    }

    /// Says where the scenario has what the fabric refuses.
    pub(crate) fn blame(&self, error: weir_fabric::Error, origins: &[Origin]) -> Mistake {
        match error {
            weir_fabric::Error::Flow(flow, _) => Origin::blame(origins, flow, error.to_string()),
            weir_fabric::Error::Fault(fault, why) if fault < self.faults.len() => {
                Mistake::at(format!("faults.{fault}"))(why)
            }
            _ => Mistake::anywhere(error),
        }
    }

    pub(crate) fn algorithm(&self) -> Option<Algorithm> {
        plain(&self.cc)
    }

    pub(crate) fn placement(&self) -> Option<Placement> {
        plain(&self.rtl)
    }

    /// Whether it gives a `rate` that this algorithm has no use for.
    pub(crate) fn has_stray_rate(&self, algorithm: &Algorithm) -> bool {
        self.rate.is_some()
            && *algorithm != Algorithm::Fixed
            && !self.flows.iter().chain(&self.traffic).any(flows::Group::is_fixed)
    }

    pub(crate) fn framing(&self) -> Result<Option<Framing>, Mistake> {
        self.framing.as_deref().map(parse_framing).transpose().map_err(Mistake::at("framing"))
    }

    /// Changes `setup` and the flows that it has. `algorithm` is that of flows that name none.
    pub(crate) fn apply(&self, setup: &mut Setup, algorithm: &Algorithm) -> Result<(), Mistake> {
        let Self { transport, nic, .. } = self;
        faults::apply(&self.faults, setup)?;
        set(&mut setup.seed, self.seed);
        set(&mut setup.stop, plain(&self.stop));
        set(&mut setup.mtu, plain(&transport.mtu).map(|mtu| mtu.0.try_into().unwrap_or(u32::MAX)));
        set(&mut setup.timeout, plain(&transport.timeout).map(|timeout| timeout.0));
        set(&mut setup.retries, plain(&transport.retries).map(|limit| limit.0));
        set(&mut setup.ack_every, transport.ack_every);
        set(&mut setup.ack_delay, plain(&transport.ack_delay));
        set(&mut setup.fetch_latency, plain(&transport.fetch_latency).map(|span| span.0));
        if let Some(name) = &transport.round_trip {
            setup.round_trip = choose(name, "round trip", &ROUND_TRIPS).map_err(Mistake::at("transport.round_trip"))?;
        }
        if transport.initial_psn >= Some(1 << 24) {
            return Err(Mistake::at("transport.initial_psn")("it must fit 24 bits"));
        }
        set(&mut setup.initial_psn, transport.initial_psn.map(Psn::new));
        nic.apply(setup)?;
        self.switch.apply(setup);
        self.deflection.apply(setup);

        // A name is checked even if every flow has its own.
        let is_unused = setup.flows.is_empty() && *algorithm == Algorithm::Fixed;
        let control =
            self.algorithms.control(if is_unused { &Algorithm::None } else { algorithm }, plain(&self.rate), setup);
        let control = control.map_err(Mistake::anywhere)?;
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
