//! One run of a scenario.

use std::path::{Path, PathBuf};

use weir_fabric::{Fabric, Framing, Plan};
use weir_folder::{Claim, Maker, Staging};
use weir_input::Error;
use weir_report::page;
use weir_results::{Meter, Results, RunReport, Simulated};
use weir_scenario::Scenario;

use crate::{Options, hardware};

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
    has_hardware(plan).then(|| hardware::config(plan, options)).transpose().map(drop)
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
pub(crate) fn record<'a>(scenario: &'a Scenario, options: &Options) -> Result<(Results<'a>, RunReport), Error> {
    let (Options { out, pcap, on_progress, .. }, trace) = (options, options.out.join("trace.txt"));
    let simulate = |fabric: Fabric| simulate(scenario.plan(), fabric, options, Some(&trace));
    weir_results::record(scenario, out, *pcap, *on_progress, simulate)
}

/// Runs a scenario for its figures alone.
pub(crate) fn measure<'a>(scenario: &'a Scenario, options: &Options) -> Result<Results<'a>, Error> {
    let mut meter = Meter::new(scenario.plan(), scenario.measure());
    let (outcome, rtl) = simulate(scenario.plan(), meter.watch(Fabric::new(scenario.plan())), options, None)?;
    Ok(Results::new(scenario, outcome, meter, rtl))
}

fn simulate(plan: &Plan, fabric: Fabric, options: &Options, trace: Option<&Path>) -> Simulated {
    let (mut outcome, rtl) = if has_hardware(plan) {
        hardware::run(plan, fabric, options, trace).map(|(outcome, rtl)| (outcome, Some(rtl)))?
    } else {
        (fabric.run(), None)
    };
    outcome.algorithm_fault.take().map_or(Ok((outcome, rtl)), |fault| Err(Error::Input(fault)))
}
