//! One run of a scenario.

use std::fs;
use std::path::{Path, PathBuf};

use weir_cosim::Blueprint;
use weir_fabric::{Fabric, Framing};

use crate::output::{Capture, Meter, Series};
use crate::{Backend, Error, Results, Scenario, hardware};

/// How a run is made and what it records. Nothing here changes its results.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder for its files.
    pub out: PathBuf,
    /// What simulates hardware nodes.
    pub backend: Backend,
    /// Whether to write `frames.pcap`.
    pub pcap: bool,
    /// Whether to record the hardware's waveforms.
    pub waves: bool,
    /// Whether they are VCD under Verilator too, rather than FST.
    pub vcd: bool,
    /// Called with a core's name before Verilator compiles it, which can take minutes.
    pub on_compile: fn(&str),
}

impl Options {
    /// Writes the usual files to `out`.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self { out: out.into(), backend: Backend::Auto, pcap: false, waves: false, vcd: false, on_compile: |_| () }
    }
}

/// Every file that a run may write, but for its waves.
const FILES: [&str; 8] =
    ["summary.json", "flows.csv", "fct.txt", "queues.csv", "rates.csv", "pfc.txt", "trace.txt", "frames.pcap"];

pub(crate) fn make_folder(out: &Path) -> Result<(), Error> {
    if out.is_file() {
        return Err(Error::Input(format!("--out {} is a file, not a folder", out.display())));
    }
    fs::create_dir_all(out).map_err(Error::file(out))
}

/// What a folder holds, if it exists.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(crate) fn remove(files: impl Iterator<Item = PathBuf>) -> Result<(), Error> {
    files.filter(|file| file.is_file()).try_for_each(|file| fs::remove_file(&file).map_err(Error::file(&file)))
}

/// Removes an earlier run's files, and no others.
pub(crate) fn clear(out: &Path) -> Result<(), Error> {
    let is_waves = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        (name.starts_with("nic") || name.starts_with("switch")) && (name.ends_with(".fst") || name.ends_with(".vcd"))
    };
    remove(entries(&out.join("waves")).filter(is_waves).chain(FILES.map(|name| out.join(name))))
}

/// Refuses a run that cannot be made, before anything is written. Gives the hardware that it needs, if any.
pub(crate) fn check<'a>(scenario: &'a Scenario, options: &Options) -> Result<Option<Blueprint<'a>>, Error> {
    let plan = scenario.plan();
    let has_hardware = !plan.setup().external.is_empty();
    if options.pcap && plan.setup().framing != Framing::Roce {
        return Err(Error::Input("--pcap needs --framing roce: ns-3's packets are not real frames".into()));
    }
    if options.waves && !has_hardware {
        return Err(Error::Input("--waves needs hardware nodes; choose some with --rtl".into()));
    }
    has_hardware.then(|| hardware::blueprint(plan, options)).transpose()
}

/// Runs a scenario and writes its files.
pub fn run<'a>(scenario: &'a Scenario, options: &Options) -> Result<Results<'a>, Error> {
    let (plan, blueprint) = (scenario.plan(), check(scenario, options)?);
    make_folder(&options.out)?;
    clear(&options.out)?;
    let mut capture = options.pcap.then(|| Capture::create(plan, options.out.join("frames.pcap"))).transpose()?;
    let mut series = Series::create(plan, scenario.measure(), &options.out)?;
    let mut meter = Meter::new(plan, scenario.measure());
    let mut fabric = series.watch(meter.watch(Fabric::new(plan)));
    if let Some(capture) = &mut capture {
        fabric = fabric.observe(|time, packet| capture.record(time, packet));
    }
    let (outcome, rtl) = if let Some(blueprint) = blueprint {
        hardware::run(&blueprint, fabric, options).map(|(outcome, rtl)| (outcome, Some(rtl)))?
    } else {
        (fabric.run(), None)
    };
    capture.map(Capture::finish).transpose()?;
    let results = Results::new(scenario, outcome, meter, rtl, series.finish()?);
    results.write(&options.out)?;
    Ok(results)
}
