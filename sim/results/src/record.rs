//! Watching a run, for its results.

use std::io::Write;
use std::path::Path;

use weir_fabric::{Fabric, Outcome};
use weir_folder::write_file;
use weir_input::Error;
use weir_report::page;
use weir_scenario::Scenario;

use crate::capture::Capture;
use crate::holds::Holds;
use crate::series::Series;
use crate::timeline::Timeline;
use crate::window::Meter;
use crate::{Results, Rtl, RunReport, progress};

/// What became of a fabric, and what its hardware did if it has any.
pub type Simulated = Result<(Outcome, Option<Rtl>), Error>;

/// Has `simulate` run a scenario's fabric, and writes its files to `out`: with `pcap`, its frames too.
pub fn record<'a>(
    scenario: &'a Scenario,
    out: &Path,
    pcap: bool,
    on_progress: fn(u64, u64),
    simulate: impl FnOnce(Fabric) -> Simulated,
) -> Result<(Results<'a>, RunReport), Error> {
    let (plan, measure) = (scenario.plan(), scenario.measure());
    let mut capture = pcap.then(|| Capture::create(plan, out.join("frames.pcap"))).transpose()?;
    let (mut series, mut meter) = (Series::create(plan, measure, out)?, Meter::new(plan, measure));
    let (mut timeline, mut holds) = (Timeline::new(plan, measure), Holds::default());
    let fabric = progress::watch(plan, on_progress, Fabric::new(plan));
    let mut fabric = holds.watch(plan, measure, timeline.watch(plan, measure, series.watch(meter.watch(fabric))));
    if let Some(capture) = &mut capture {
        fabric = fabric.observe(|time, packet| capture.record(time, packet));
    }
    let (outcome, rtl) = simulate(fabric)?;
    capture.map(Capture::finish).transpose()?;
    let mut results = Results::new(scenario, outcome, meter, rtl);
    results.warnings.splice(..0, series.finish()?);
    results.holds = holds;
    let report = RunReport::new(&results, &timeline);
    results.write(out)?;
    write_file(&out.join(page::FILE), |file| file.write_all(report.page.html().as_bytes()))?;
    Ok((results, report))
}
