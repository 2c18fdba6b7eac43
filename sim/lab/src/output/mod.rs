//! A run's results, and the files that hold them.

mod capture;
mod diagnosis;
mod failures;
mod faults;
mod flows;
mod holds;
pub(crate) mod progress;
mod series;
mod slowdown;
mod summary;
mod text;
mod timeline;
mod window;

use std::path::Path;

use weir_fabric::Outcome;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

pub(crate) use self::capture::Capture;
pub use self::failures::{Deadlock, FailedFlow, Hop};
use self::flows::Flows;
pub use self::flows::Status;
pub(crate) use self::holds::{BUSY, Holds};
pub(crate) use self::series::{Series, check_size};
pub use self::slowdown::{SizeClass, Slowdown};
pub use self::summary::{PeakQueue, Rtl, Summary};
pub(crate) use self::text::losses;
pub(crate) use self::timeline::{Moment, Timeline};
pub use self::window::{LinkLoad, Measured, MostPaused};
pub(crate) use self::window::{Meter, jain_index};
use crate::staging::{write_file, write_json};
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
    pub(crate) holds: Holds,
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
        Self { scenario, flows, summary, holds: Holds::default(), warnings }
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

    /// The size and slowdown of each flow in the window's classes.
    pub(crate) fn measured_flows(&self) -> impl Iterator<Item = (Bytes, Option<f64>)> {
        self.flows.rows().filter(|row| row.measured).map(|row| (Bytes(row.size_bytes), row.slowdown))
    }

    /// Every port's load within the window.
    pub(crate) fn loads(&self) -> impl Iterator<Item = LinkLoad> {
        self.flows.window.loads(self.scenario.plan())
    }

    /// Whether the measurement window is the whole run.
    pub(crate) fn is_measured_whole(&self) -> bool {
        let measure = self.scenario.measure();
        measure.from == self.scenario.plan().first_start() && measure.to.is_none()
    }

    pub(crate) fn node(&self, node: u32) -> String {
        format!("{} {node}", if self.setup().topology.is_switch(NodeId(node)) { "switch" } else { "host" })
    }

    pub(crate) fn link(&self, hop: Hop) -> String {
        format!("{} to {}", self.node(hop.node), self.node(hop.peer))
    }

    pub(crate) fn scenario(&self) -> &Scenario {
        self.scenario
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
