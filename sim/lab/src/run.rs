//! One run of a scenario.

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use weir_fabric::{Fabric, Framing, Outcome, Plan};

use crate::output::{Capture, Holds, Meter, Series, Timeline, progress};
use crate::portrait::Portrait;
use crate::staging::write_file;
use crate::{Backend, Claim, Error, Maker, Results, Rtl, Scenario, Staging, hardware, page};

/// How a run is made and what it records. Nothing here changes its results.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder for its files.
    pub out: PathBuf,
    /// Files beside the scenario's own that the caller reads, and that the results must not replace.
    pub inputs: Vec<PathBuf>,
    /// What simulates hardware nodes.
    pub backend: Backend,
    /// The threads that share them. By default there is one for each core, which runs made side by side divide up.
    pub threads: Option<NonZero<usize>>,
    /// Whether their idle cycles are simulated too, which adds to the number of checks.
    pub every_cycle: bool,
    /// Whether to write `frames.pcap`.
    pub pcap: bool,
    /// Whether to record the hardware's waveforms.
    pub waves: bool,
    /// Whether they are VCD under Verilator too, rather than FST.
    pub vcd: bool,
    /// Called with a core's name before Verilator compiles it, which can take minutes.
    pub on_compile: fn(&str),
    /// Called now and then with how much is done, and of how much: of one run, or of the runs of a comparison or sweep.
    pub on_progress: fn(u64, u64),
}

impl Options {
    /// Writes the usual files to `out`.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            inputs: Vec::new(),
            backend: Backend::Auto,
            threads: None,
            every_cycle: false,
            pcap: false,
            waves: false,
            vcd: false,
            on_compile: |_| (),
            on_progress: |_, _| (),
        }
    }
}

/// The files that a run writes.
pub(crate) fn files(scenario: &Scenario, options: &Options) -> Vec<String> {
    let (plan, measure) = (scenario.plan(), scenario.measure());
    let chosen = [
        ("queues.csv", !measure.queues.is_empty()),
        ("rates.csv", !measure.rates.is_empty()),
        ("pfc.txt", !measure.pfc.is_empty()),
        ("trace.txt", has_hardware(plan)),
        ("frames.pcap", options.pcap),
    ];
    let chosen = chosen.into_iter().filter_map(|(name, is_written)| is_written.then_some(name));
    let waves = plan.setup().external.iter().filter(|_| options.waves).map(|&node| {
        let format =
            if options.vcd || options.backend.resolve() == weir_cosim::Backend::Native { "vcd" } else { "fst" };
        format!("waves/{}{node}.{format}", if plan.topology().is_switch(node) { "switch" } else { "nic" })
    });
    ["summary.json", "flows.csv", "fct.txt", page::FILE]
        .into_iter()
        .chain(chosen)
        .map(String::from)
        .chain(waves)
        .collect()
}

/// The files that it reads.
pub(crate) fn inputs<'a>(scenario: &'a Scenario, options: &'a Options) -> impl Iterator<Item = PathBuf> {
    scenario.inputs().iter().map(|(input, _)| input).chain(&options.inputs).cloned()
}

/// Refuses a run that cannot be made, before anything is written.
pub(crate) fn check(scenario: &Scenario, options: &Options) -> Result<(), Error> {
    let plan = scenario.plan();
    if options.pcap && plan.setup().framing != Framing::Roce {
        return Err(Error::Input("--pcap needs --framing roce: ns-3's packets are not real frames".into()));
    }
    if options.waves && !has_hardware(plan) {
        return Err(Error::Input("--waves needs hardware nodes; choose some with --rtl".into()));
    }
    has_hardware(plan).then(|| hardware::blueprint(plan, options)).transpose().map(drop)
}

fn has_hardware(plan: &Plan) -> bool {
    !plan.setup().external.is_empty()
}

fn stage(scenario: &Scenario, options: &Options) -> Result<Staging, Error> {
    check(scenario, options)?;
    Staging::new(&options.out, Claim::new(Maker::Run, files(scenario, options)).reading(inputs(scenario, options)))
}

/// Refuses what [`run`] would refuse before it starts, such as a folder with other files in the results' way.
pub fn check_folder(scenario: &Scenario, options: &Options) -> Result<(), Error> {
    stage(scenario, options).map(drop)
}

/// Runs a scenario and writes its files. An earlier run's stay until all of them are complete.
pub fn run<'a>(scenario: &'a Scenario, options: &Options) -> Result<Results<'a>, Error> {
    let staging = stage(scenario, options)?;
    let (results, _) = record(scenario, &Options { out: staging.path().into(), ..options.clone() })?;
    staging.publish()?;
    Ok(results)
}

/// Runs a scenario, and writes its files straight to `options.out`.
pub(crate) fn record<'a>(scenario: &'a Scenario, options: &Options) -> Result<(Results<'a>, Portrait), Error> {
    let (plan, measure, out) = (scenario.plan(), scenario.measure(), &options.out);
    let mut capture = options.pcap.then(|| Capture::create(plan, out.join("frames.pcap"))).transpose()?;
    let (mut series, mut meter) = (Series::create(plan, measure, out)?, Meter::new(plan, measure));
    let (mut timeline, mut holds) = (Timeline::new(plan, measure), Holds::default());
    let fabric = progress::watch(plan, options.on_progress, Fabric::new(plan));
    let mut fabric = holds.watch(plan, measure, timeline.watch(plan, measure, series.watch(meter.watch(fabric))));
    if let Some(capture) = &mut capture {
        fabric = fabric.observe(|time, packet| capture.record(time, packet));
    }
    let (outcome, rtl) = simulate(plan, fabric, options, Some(&out.join("trace.txt")))?;
    capture.map(Capture::finish).transpose()?;
    let mut results = Results::new(scenario, outcome, meter, rtl, series.finish()?);
    results.holds = holds;
    let portrait = Portrait::new(&results, &timeline);
    results.write(out)?;
    write_file(&out.join(page::FILE), |file| file.write_all(portrait.page.html().as_bytes()))?;
    Ok((results, portrait))
}

/// Runs a scenario for its figures alone.
pub(crate) fn measure<'a>(scenario: &'a Scenario, options: &Options) -> Result<Results<'a>, Error> {
    let mut meter = Meter::new(scenario.plan(), scenario.measure());
    let (outcome, rtl) = simulate(scenario.plan(), meter.watch(Fabric::new(scenario.plan())), options, None)?;
    Ok(Results::new(scenario, outcome, meter, rtl, Vec::new()))
}

fn simulate(
    plan: &Plan,
    fabric: Fabric,
    options: &Options,
    trace: Option<&Path>,
) -> Result<(Outcome, Option<Rtl>), Error> {
    if !has_hardware(plan) {
        return Ok((fabric.run(), None));
    }
    hardware::run(plan, fabric, options, trace).map(|(outcome, rtl)| (outcome, Some(rtl)))
}
