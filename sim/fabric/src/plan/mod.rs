//! A checked setup, and all that follows from it before the run: tables, QPs and each switch's settings.

mod checks;
mod connections;
mod cut_off;
mod dart;
mod encc;
mod faults;
mod headroom;
mod nics;
mod paths;
mod recovery;
mod standalone;
mod switches;

use weir_model::nic::{DartSettings, Tick};
use weir_model::registers::OutOfRange;
use weir_model::units::{Rate, Time};
use weir_routing::{NodeId, Table, Tables, Topology};

use self::connections::Connection;
pub use self::connections::{QPN_BASE, Qp};
pub use self::switches::{SwitchPlan, SwitchPort};
use crate::algorithm::Path;
use crate::packet::{CONTROL_LANE, End};
use crate::{Control, Flow, IdlePath, RoundTrip, Setup};

/// Why a setup cannot run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or at odds with another.
    #[error("{0}")]
    Setting(String),
    /// A flow, counted from 0, cannot be carried.
    #[error("flow {0}: {1}")]
    Flow(usize, String),
    /// A fault, counted from 0, cannot happen.
    #[error("fault {0}: {1}")]
    Fault(usize, String),
    /// A node cannot be built.
    #[error("node {0}: {1}")]
    Node(NodeId, String),
    /// A parameter does not fit its register.
    #[error(transparent)]
    Register(#[from] OutOfRange),
}

/// A setup that can run.
#[derive(Clone, Debug)]
pub struct Plan {
    setup: Setup,
    tables: Tables,
    pub(crate) connections: Vec<Connection>,
    /// The flows, connection by connection.
    pub(crate) messages: Vec<u32>,
    flow_connections: Vec<u32>,
    /// For each node, the end that each of its QPs is.
    pub(crate) ends: Vec<Vec<End>>,
    /// What added algorithms are told in place of their own path.
    longest_path: Option<IdlePath>,
    /// For each node.
    timeouts: Vec<recovery::Timeouts>,
    in_use: Vec<bool>,
    hash_seeds: Vec<u32>,
    /// The lane of all data, if that is one and the same, and not the control lane. Notices and detours tie a switch's ports
    /// together as several lanes do, so with those there is none.
    pub(crate) only_lane: Option<u8>,
    switches: Vec<Option<SwitchPlan>>,
    /// If a flow is under Dart, the settings for each rate of hosts' links.
    dart: Vec<(Rate, DartSettings)>,
    deflects: bool,
}

impl Plan {
    /// Checks a setup and routes it.
    pub fn new(mut setup: Setup) -> Result<Self, Error> {
        setup.pacer.packet_overhead = setup.framing.overhead();
        checks::settings(&setup)?;
        let topology = &setup.topology;
        let route = || setup.routing.tables(topology, setup.framing.spread(), &setup.active_hosts());
        let tables = setup.tables.clone().unwrap_or_else(route);

        for index in 0..setup.flows.len() {
            checks::flow(&setup, &tables, index).map_err(|why| Error::Flow(index, why))?;
        }
        let needs_longest = setup.round_trip == RoundTrip::Longest && !setup.plugins.is_empty();
        let has_encc = encc::priorities(&setup) != 0;
        let has_dart = setup.flows.iter().any(|flow| flow.control == Control::Dart);
        let longest =
            (needs_longest || has_encc || has_dart).then(|| IdlePath::longest(topology, &tables, setup.mtu)).flatten();
        if has_encc {
            setup.encc.encc_round_trip = encc::round_trip(&setup, longest).map_err(Error::Setting)?;
        }
        let dart = if has_dart { dart::settings(&setup, longest).map_err(Error::Setting)? } else { Vec::new() };
        let deflects = dart::deflects(&setup, &tables).map_err(Error::Setting)?;
        let mut lanes = setup.flows.iter().map(|flow| setup.framing.lanes(flow.priority)[0]);
        let only_lane = lanes.next().filter(|&first| first != CONTROL_LANE && lanes.all(|lane| lane == first));
        let mut plan = Self {
            timeouts: Vec::new(),
            in_use: Vec::new(),
            hash_seeds: switches::hash_seeds(&setup),
            only_lane: only_lane.filter(|_| !has_encc && !deflects),
            dart,
            deflects,
            connections: Vec::new(),
            messages: Vec::new(),
            flow_connections: Vec::new(),
            ends: vec![Vec::new(); topology.nodes().len()],
            longest_path: longest.filter(|_| needs_longest),
            switches: Vec::new(),
            setup,
            tables,
        };
        plan.connect()?;
        (plan.timeouts, plan.in_use) = (plan.plan_timeouts(), plan.nodes_in_use());
        plan.switches = switches::plan(&plan)?;
        for &node in &plan.setup.external {
            let qps = plan.ends.get(node.index()).map_or(0, Vec::len);
            checks::external(plan.topology(), node, qps).map_err(|why| Error::Node(node, why))?;
        }
        plan.check_faults()?;
        Ok(plan)
    }

    /// The setup.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The nodes and links.
    pub fn topology(&self) -> &Topology {
        &self.setup.topology
    }

    /// Every node's forwarding table, before any reroute.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// A switch's forwarding table.
    pub fn table(&self, node: NodeId) -> &Table {
        self.tables.of(node)
    }

    /// The node's settings, if it is a switch.
    pub fn switch(&self, node: NodeId) -> Option<&SwitchPlan> {
        self.switches[node.index()].as_ref()
    }

    /// The rate of the link by which a flow's data leaves its host.
    pub fn line_rate(&self, flow: usize) -> Rate {
        self.topology().ports(self.setup.flows[flow].from)[usize::from(self.exit(self.source_of(flow)))].link.rate
    }

    /// What a flow's algorithm is told of the fabric.
    pub fn told(&self, flow: usize) -> Path {
        let (Flow { from, to, .. }, own) = (self.setup.flows[flow], self.idle_path(self.source_of(flow)));
        let first_choice = || IdlePath::between(self.topology(), &self.tables, from, to, self.setup.mtu);
        let IdlePath { round_trip, window, .. } = self.longest_path.or_else(first_choice).unwrap_or(own);
        Path { line_rate: self.line_rate(flow), round_trip, window, own_round_trip: own.round_trip }
    }

    /// The round trip that ENCC's senders and switches agree on.
    pub fn encc_round_trip(&self) -> Tick {
        Tick(self.setup.encc.encc_round_trip.into())
    }

    /// Dart's registers for a host's link of this rate, if any flow is under Dart.
    pub fn dart(&self, line_rate: Rate) -> Option<DartSettings> {
        self.dart.iter().find(|(rate, _)| *rate == line_rate).map(|(_, settings)| *settings)
    }

    /// The one of those that is the same for all rates.
    pub(crate) fn dart_round_trip(&self) -> u32 {
        self.dart.first().map_or(0, |(_, settings)| settings.dart_round_trip)
    }

    /// Whether any message may be deflected.
    pub fn deflects(&self) -> bool {
        self.deflects
    }

    /// When the first flow starts, or time 0 if there is none.
    pub fn first_start(&self) -> Time {
        self.setup.flows.iter().map(|flow| flow.start).min().unwrap_or_default()
    }
}
