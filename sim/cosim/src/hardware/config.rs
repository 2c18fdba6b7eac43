//! From a fabric's plan to the cores that it needs.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use weir_bench::{Backend, Design, Waves};
use weir_fabric::{Plan, QPN_BASE};
use weir_law::Algorithms;
use weir_model::inline::Buffer;
use weir_model::nic::directory::{Directory, Peer};
use weir_model::nic::{MAX_QPS, QpSettings};
use weir_model::registers::Group;
use weir_model::switch::{Capacity, Settings};
use weir_model::units::{Cycles, Rate};
use weir_routing::NodeId;

use super::threads::Threads;
use super::{Hardware, Part};
use crate::nic::{self, InlineSetup, NicSetup};
use crate::{Error, switch};

/// One node's core, and what its registers are loaded with.
#[derive(Clone)]
pub(super) enum Core {
    Nic(NicSetup),
    Switch(Capacity, Settings),
}

type Notify = fn(&str);

/// What tells designs apart.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    /// With the buffer of an in-line core.
    Nic(usize, Algorithms, Option<Buffer>),
    Switch(Capacity),
}

impl Core {
    fn of(plan: &Plan, node: NodeId) -> Result<Self, Error> {
        for (index, port) in plan.topology().ports(node).iter().enumerate() {
            let rate = port.link.rate;
            if !(Rate::gbps(1)..=Rate::gbps(100)).contains(&rate) || rate.0 % Rate::mbps(1).0 != 0 {
                let rule = "a hardware port takes a whole number of Mb/s from 1 to 100 Gb/s";
                return Err(Error::Setting(format!("the rate of port {index} is {rate}, but {rule}")));
            }
        }
        if !plan.topology().is_switch(node) {
            let setup = nic_setup(plan, node);
            setup.qps.iter().try_for_each(|qp| qp.writes().map(drop))?;
            let (slack, least) = (setup.pacer.pacer_slack, nic::least_slack(setup.qps.len().min(MAX_QPS)));
            if slack < least {
                let why =
                    format!("pacer_slack is {slack}, but its {} QPs need {least} to keep their rates", setup.qps.len());
                return Err(Error::Setting(why));
            }
            setup.check_peers(nic::capacity(setup.qps.len()), &algorithms_of(plan))?;
            check_lookup(&setup)?;
            return Ok(Self::Nic(setup));
        }
        let settings = switch::settings_of(plan, node)?;
        let capacity = settings.capacity()?;
        settings.writes(&capacity)?;
        Ok(Self::Switch(capacity, settings))
    }

    fn size(&self, plan: &Plan) -> Size {
        match self {
            Self::Nic(setup) => {
                Size::Nic(nic::capacity(setup.qps.len()), algorithms_of(plan), plan.setup().inline.map(|it| it.buffer))
            }
            Self::Switch(capacity, _) => Size::Switch(*capacity),
        }
    }

    /// What traces, mismatches and wave files call it.
    pub(super) fn name(&self, node: NodeId) -> String {
        match self {
            Self::Nic(_) => format!("nic{node}"),
            Self::Switch(..) => format!("switch{node}"),
        }
    }
}

/// Those of the default export, or if the flows need another law, only those that the flows need.
fn algorithms_of(plan: &Plan) -> Algorithms {
    let all = || plan.algorithms().map(|(_, algorithm)| algorithm.traits);
    if all().all(|traits| traits.law.is_none()) {
        return Algorithms::default();
    }
    all().filter_map(|traits| traits.law).fold(Algorithms::of(all().filter_map(|traits| traits.core)), Algorithms::with)
}

/// The settings under which hardware does what the fabric's own NIC would do at `host`.
fn nic_setup(plan: &Plan, host: NodeId) -> NicSetup {
    let qps = (0..).zip(plan.qps(host)).map(|(index, qp)| {
        let mut settings = QpSettings::default();
        (settings.qp_load, settings.qp_algorithm, settings.qp_rate) = (index, qp.algorithm as u32, qp.mbps);
        (settings.qp_window, settings.qp_mtu, settings.qp_priority) = (qp.window, qp.mtu, qp.priority.into());
        (settings.qp_peer_mac_high, settings.qp_peer_mac_low) = qp.peer.mac().halves();
        (settings.qp_peer_ip, settings.qp_peer_qpn) = (qp.peer.ip().into(), qp.peer_qpn);
        settings.qp_peer_index = qp.peer_index.into();
        plan.program_qp(host, index as usize, &mut settings);
        settings
    });
    let (fabric, lid) = (plan.setup(), plan.topology().lid(host));
    let mut setup = NicSetup { qps: qps.collect(), laws: algorithms_of(plan).laws().collect(), ..NicSetup::default() };
    let rate = plan.topology().ports(host)[0].link.rate;
    (setup.pacer, setup.notification) = (plan.pacer(rate), fabric.notification);
    (setup.lossy, setup.algorithms) = (plan.lossy(host), plan.program_nic(host));
    setup.inline = plan.inline(host).map(|settings| InlineSetup { settings, ..InlineSetup::default() });
    let port = &mut setup.port;
    port.line_rate = (rate.0 / Rate::mbps(1).0) as u32;
    (port.mac_high, port.mac_low) = lid.mac().halves();
    (port.ip_address, port.qpn_base, port.qp_count) = (lid.ip().into(), QPN_BASE, setup.qps.len() as u32);
    setup
}

/// Refuses a QP whose frames an in-line core would not know, and so not pace.
fn check_lookup(setup: &NicSetup) -> Result<(), Error> {
    let mut table = Directory::new(nic::capacity(setup.qps.len()));
    setup.qps.iter().filter(|_| setup.inline.is_some()).try_for_each(|qp| {
        let overflow = |why| Error::Setting(format!("QP {} overflows the table of outgoing frames: {why}", qp.qp_load));
        table.insert(qp.qp_load as u16, Peer::of(qp)).map(drop).map_err(overflow)
    })
}

/// The process keeps each size, so that the runs of a comparison or a sweep need not export and compile it again.
fn design(size: Size, on_compile: Notify) -> Result<Arc<Design>, Error> {
    static DESIGNS: Mutex<Vec<(Size, Notify, Arc<Design>)>> = Mutex::new(Vec::new());
    let designs = || DESIGNS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., design)) = designs().iter().find(|it| it.0 == size && std::ptr::fn_addr_eq(it.1, on_compile)) {
        return Ok(design.clone());
    }
    let design = match size {
        Size::Nic(qps, algorithms, None) => nic::design_with(qps, algorithms)?,
        Size::Nic(qps, algorithms, Some(buffer)) => nic::inline_design(qps, algorithms, buffer)?,
        Size::Switch(capacity) => switch::design(capacity)?,
    };
    let design = Arc::new(design.on_compile(on_compile));
    designs().push((size, on_compile, design.clone()));
    Ok(design)
}

/// The hardware for a plan's external nodes, checked to be possible and not yet built.
pub struct HardwareConfig<'a> {
    plan: &'a Plan,
    backend: Backend,
    cores: Vec<(NodeId, Core)>,
    /// The folder, and the files' extension.
    waves: Option<(PathBuf, &'static str)>,
    on_compile: fn(&str),
    threads: Option<NonZero<usize>>,
    every_cycle: bool,
}

impl<'a> HardwareConfig<'a> {
    /// Refuses, by node and name, any setting that the hardware cannot honour, and a back end that is not installed.
    pub fn new(plan: &'a Plan, backend: Backend) -> Result<Self, Error> {
        let cores = plan.setup().external.iter().map(|&node| match Core::of(plan, node) {
            Ok(core) => Ok((node, core)),
            Err(why) => Err(Error::Setting(format!("node {node} cannot be hardware: {why}"))),
        });
        let cores = cores.collect::<Result<_, _>>()?;
        backend.check()?;
        Ok(Self { plan, backend, cores, waves: None, on_compile: |_| (), threads: None, every_cycle: false })
    }

    /// Writes a wave file for each node to `folder`, which must exist: VCD if `vcd` or on rust-hdl's simulator, else FST.
    pub fn waves(self, folder: impl Into<PathBuf>, vcd: bool) -> Self {
        let extension = if vcd || self.backend == Backend::Native { "vcd" } else { "fst" };
        Self { waves: Some((folder.into(), extension)), ..self }
    }

    /// Calls `notify` with a core's name before Verilator compiles it.
    pub fn on_compile(self, notify: fn(&str)) -> Self {
        Self { on_compile: notify, ..self }
    }

    /// Runs the nodes on so many threads, rather than on one for each core. That changes no result.
    pub fn threads(self, count: NonZero<usize>) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Says whether to simulate idle cycles too, as it does with waves. That changes only the number of checks.
    pub fn every_cycle(self, every_cycle: bool) -> Self {
        Self { every_cycle, ..self }
    }

    /// What will run the hardware.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Makes an instance for each node.
    pub fn build(&self) -> Result<Hardware<'a>, Error> {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let mut sizes = Vec::new();
        for size in self.cores.iter().map(|(_, core)| core.size(self.plan)) {
            if !sizes.contains(&size) {
                sizes.push(size);
            }
        }
        // Verilator compiles one design on all cores.
        let builders = Threads::new(if self.backend == Backend::Verilator { 1 } else { threads.min(sizes.len()) })?;
        let parts = builders.map(sizes, |size| self.parts_of(size)).into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut parts: Vec<_> = parts.into_iter().flatten().collect();
        parts.sort_by_key(|(place, _)| *place);
        let parts = parts.into_iter().map(|(_, part)| part).collect();
        Ok(Hardware { plan: self.plan, parts, threads, skips: !self.every_cycle && self.waves.is_none() })
    }

    /// The nodes of one size, each with its place among all.
    fn parts_of(&self, size: Size) -> Result<Vec<(usize, Part)>, Error> {
        let design = design(size, self.on_compile)?;
        let cores = self.cores.iter().enumerate().filter(|(_, (_, core))| core.size(self.plan) == size);
        let parts = cores.map(|(place, (node, core))| {
            let bench = match &self.waves {
                Some((folder, extension)) => {
                    let waves = Waves::new(folder.join(core.name(*node)).with_extension(extension));
                    design.bench_with_waves(self.backend, &waves.period(Cycles(1).time().0))?
                }
                None => design.bench(self.backend)?,
            };
            Ok((place, (*node, core.clone(), bench)))
        });
        parts.collect()
    }
}
