//! A checked setup, and all that follows from it before the run: tables, QPs and each switch's settings.

mod algorithms;
mod checks;
mod connections;
mod cut_off;
mod deflection;
mod faults;
mod inline;
mod pacer;
mod paths;
mod recovery;
mod standalone;
mod switches;
mod ways;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use weir_model::registers::OutOfRange;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{NodeId, Table, Tables, Topology};
use weir_setup::CONTROL_LANE;

use self::connections::Connection;
pub use self::connections::{QPN_BASE, Qp};
pub(crate) use self::recovery::Cap;
pub use self::switches::{SwitchPlan, SwitchPort};
use crate::packet::End;
use crate::{Control, IdlePath, Setup};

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
    /// One for each set of dead links that the switches avoid at some time.
    detours: Vec<Tables>,
    /// When the switches get new tables, and which of those, if not the first again.
    reroutes: BTreeMap<Time, Option<usize>>,
    pub(crate) connections: Vec<Connection>,
    /// The flows, connection by connection.
    pub(crate) messages: Vec<u32>,
    flow_connections: Vec<u32>,
    /// For each node, the end that each of its QPs is.
    pub(crate) ends: Vec<Vec<End>>,
    /// The algorithms that have flows, and their fallbacks.
    controls: Vec<Control>,
    advice: Vec<String>,
    /// It takes a search of all paths, which many runs can do without.
    longest_path: OnceLock<Option<IdlePath>>,
    /// For each connection's ends.
    ways: Vec<[ways::Way; 2]>,
    /// No frame takes more than this on the wire.
    pub(crate) longest_frame: Bytes,
    /// For each node.
    timeouts: Vec<recovery::Timeouts>,
    in_use: Vec<bool>,
    hash_seeds: Vec<u32>,
    /// The lane of all data, if that is one and the same, and not the control lane. Detours tie a switch's ports together
    /// as several lanes do, so with those there is none.
    pub(crate) only_lane: Option<u8>,
    switches: Vec<Option<SwitchPlan>>,
    deflects: bool,
}

impl Plan {
    /// Checks a setup and routes it.
    pub fn new(mut setup: Setup) -> Result<Self, Error> {
        setup.pacer.packet_overhead = setup.framing.overhead();
        checks::settings(&setup)?;
        setup.inline.iter().try_for_each(|it| inline::check(&setup, it)).map_err(Error::Setting)?;
        let topology = &setup.topology;
        let route = || setup.routing.tables(topology, setup.framing.spread(), &setup.active_hosts());
        let tables = setup.tables.clone().unwrap_or_else(route);

        for index in 0..setup.flows.len() {
            checks::flow(&setup, &tables, index).map_err(|why| Error::Flow(index, why))?;
        }
        let controls = algorithms::in_use(&setup).map_err(Error::Setting)?;
        let header = controls.iter().filter_map(|&it| setup.algorithm(it)).map(|it| it.header(setup.framing)).max();
        let deflects = deflection::check(&setup, &tables).map_err(Error::Setting)?;
        let mut lanes = setup.flows.iter().map(|flow| setup.framing.lanes(flow.priority)[0]);
        let only_lane = lanes.next().filter(|&first| first != CONTROL_LANE && lanes.all(|lane| lane == first));
        let mut plan = Self {
            timeouts: Vec::new(),
            in_use: Vec::new(),
            hash_seeds: switches::hash_seeds(&setup),
            only_lane: only_lane.filter(|_| !deflects),
            deflects,
            connections: Vec::new(),
            messages: Vec::new(),
            flow_connections: Vec::new(),
            ends: vec![Vec::new(); topology.nodes().len()],
            controls,
            advice: Vec::new(),
            longest_path: OnceLock::new(),
            ways: Vec::new(),
            detours: Vec::new(),
            reroutes: BTreeMap::new(),
            longest_frame: Bytes(u64::from(setup.mtu) + u64::from(header.unwrap_or(0)) + 128),
            switches: Vec::new(),
            setup,
            tables,
        };
        plan.connect()?;
        plan.check_faults()?;
        plan.plan_reroutes();
        plan.ways = plan.plan_ways();
        (plan.timeouts, plan.in_use) = (plan.plan_timeouts(), plan.nodes_in_use());
        plan.prepare_algorithms().map_err(Error::Setting)?;
        plan.switches = switches::plan(&plan)?;
        for &node in &plan.setup.external {
            let qps = plan.ends.get(node.index()).map_or(0, Vec::len);
            checks::external(plan.topology(), node, qps).map_err(|why| Error::Node(node, why))?;
        }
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

    /// Whether any message may be deflected.
    pub fn deflects(&self) -> bool {
        self.deflects
    }

    /// When the first flow starts, or time 0 if there is none.
    pub fn first_start(&self) -> Time {
        self.setup.flows.iter().map(|flow| flow.start).min().unwrap_or_default()
    }
}
