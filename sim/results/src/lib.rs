//! A run's results, and the files that hold them.

mod capture;
mod diagnosis;
mod failures;
mod faults;
mod flows;
mod holds;
mod hop;
mod interval;
mod max_min;
mod measured;
mod overhead;
mod progress;
mod record;
mod report;
mod series;
mod slowdown;
mod starvation;
mod summary;
mod text;
mod timeline;
mod window;

use std::path::Path;

use weir_fabric::Outcome;
use weir_folder::{write_file, write_json};
use weir_input::Error;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;
use weir_scenario::Scenario;

pub use self::failures::{Deadlock, FailedFlow};
use self::flows::Flows;
pub use self::flows::Status;
pub(crate) use self::holds::Holds;
pub use self::hop::Hop;
pub(crate) use self::interval::BUSY;
pub use self::max_min::max_min_rates;
pub use self::measured::{Measured, MostPaused, jain_index};
pub use self::record::{Simulated, record};
pub use self::report::{Curves, RunReport};
pub use self::slowdown::{SizeClass, Slowdown};
pub use self::starvation::Starvation;
pub use self::summary::{PeakQueue, Rtl, Summary};
pub(crate) use self::text::losses;
pub(crate) use self::timeline::{Moment, Timeline};
pub use self::window::{LinkLoad, Meter};

/// The version of every file of results.
pub const VERSION: u32 = 1;

/// What a run found. It prints as a report for people.
#[derive(Clone, Debug)]
pub struct Results<'a> {
    scenario: &'a Scenario,
    flows: Flows<'a>,
    summary: Summary,
    holds: Holds,
    warnings: Vec<String>,
}

impl<'a> Results<'a> {
    /// Those of a run that `meter` has watched.
    pub fn new(scenario: &'a Scenario, outcome: Outcome, meter: Meter, rtl: Option<Rtl>) -> Self {
        let (window, measure) = (meter.finish(&outcome), scenario.measure());
        let mut warnings = Vec::new();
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
    pub fn goodput_bps(&self, flow: usize) -> Option<u64> {
        self.flows.row(flow).goodput_bps
    }

    /// The size and slowdown of each flow in the window's classes.
    pub fn measured_flows(&self) -> impl Iterator<Item = (Bytes, Option<f64>)> {
        self.flows.rows().filter(|row| row.measured).map(|row| (Bytes(row.size_bytes), row.slowdown))
    }

    /// Every port's load within the window.
    pub fn loads(&self) -> impl Iterator<Item = LinkLoad> {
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

    /// What was run.
    pub fn scenario(&self) -> &Scenario {
        self.scenario
    }

    /// Its setup.
    pub fn setup(&self) -> &weir_fabric::Setup {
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
