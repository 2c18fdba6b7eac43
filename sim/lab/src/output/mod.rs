//! A run's results, and the files that hold them.

mod capture;
mod failures;
mod faults;
mod flows;
mod series;
mod slowdown;
mod summary;
mod text;
mod window;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use weir_fabric::Outcome;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

pub(crate) use self::capture::Capture;
pub use self::failures::{Deadlock, FailedFlow, Hop};
use self::flows::Flows;
pub use self::flows::Status;
pub(crate) use self::series::{Series, check_size};
pub use self::slowdown::{SizeClass, Slowdown};
pub use self::summary::{PeakQueue, Rtl, Summary};
pub use self::window::{Measured, MostPaused};
pub(crate) use self::window::{Meter, jain_index};
use crate::{Error, Scenario};

/// The version of every file of results.
pub(crate) const VERSION: u32 = 1;

/// What a scenario wants measured.
#[derive(Clone, Debug)]
pub(crate) struct Measure {
    /// The window's start, on the run's clock.
    pub from: Time,
    /// Its end, if that is not the run's.
    pub to: Option<Time>,
    /// Where one class of flow sizes ends and the next begins.
    pub sizes: Vec<Bytes>,
    /// The time between samples.
    pub every: Time,
    /// The ports of `queues.csv`, in order.
    pub queues: Vec<(NodeId, u16)>,
    /// The flows of `rates.csv`, in order.
    pub rates: Vec<u32>,
    /// The ports of `pfc.txt`, in order.
    pub pfc: Vec<(NodeId, u16)>,
}

/// What a run found. It prints as a report for people.
#[derive(Clone, Debug)]
pub struct Results<'a> {
    scenario: &'a Scenario,
    flows: Flows<'a>,
    summary: Summary,
    warnings: Vec<String>,
}

impl<'a> Results<'a> {
    pub(crate) fn new(
        scenario: &'a Scenario,
        outcome: Outcome,
        meter: Meter,
        rtl: Option<Rtl>,
        mut warnings: Vec<String>,
    ) -> Self {
        let (window, measure) = (meter.finish(&outcome), scenario.measure());
        let flows = Flows::new(scenario.plan(), outcome, window);
        let summary = Summary::new(&flows, measure, rtl);
        if measure.from > scenario.plan().first_start() && measure.from >= flows.outcome.end {
            let duration = Time::ns(summary.duration_ns);
            warnings.push(format!(
                "nothing was measured: the run ended {duration} after its first flow began, before measure.from"
            ));
        }
        warnings.extend(faults::missed(scenario.plan(), &flows.outcome));
        Self { scenario, flows, summary, warnings }
    }

    /// What did not happen, or could not be recorded, as the scenario asked.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The totals.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The fabric's own record.
    pub fn outcome(&self) -> &Outcome {
        &self.flows.outcome
    }

    /// A flow's goodput within the window, as in `flows.csv`.
    pub(crate) fn goodput_bps(&self, flow: usize) -> Option<u64> {
        self.flows.row(flow).goodput_bps
    }

    pub(crate) fn setup(&self) -> &weir_fabric::Setup {
        self.scenario.plan().setup()
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<(), Error> {
        write_json(&folder.join("summary.json"), &self.summary)?;
        write_file(&folder.join("flows.csv"), |out| self.flows.write_csv(out))?;
        write_file(&folder.join("fct.txt"), |out| self.flows.write_fct(out))
    }
}

fn ns(time: Time) -> u64 {
    time.0 / 1000
}

fn create(path: &Path) -> Result<BufWriter<File>, Error> {
    Ok(BufWriter::with_capacity(1 << 16, File::create(path).map_err(Error::file(path))?))
}

/// Writes a file whole or not at all: one that is there already stays as it is until the new one is complete.
pub fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
    let mut partial = path.as_os_str().to_owned();
    partial.push(format!(".{}.partial", std::process::id()));
    let mut file = BufWriter::with_capacity(1 << 16, File::create(&partial).map_err(Error::file(path))?);
    let written = write(&mut file).and_then(|()| file.flush()).and_then(|()| std::fs::rename(&partial, path));
    written.inspect_err(|_| _ = std::fs::remove_file(&partial)).map_err(Error::file(path))
}

pub(crate) fn write_json(path: &Path, content: &impl Serialize) -> Result<(), Error> {
    write_file(path, |out| {
        serde_json::to_writer_pretty(&mut *out, content)?;
        writeln!(out)
    })
}
