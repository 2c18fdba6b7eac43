//! `demo` on both back ends: how much faster Verilator is, and how much of its run is spent outside the Verilated code.
//!
//! A run holds the configuration, the fabric, the lockstep checks and the writing of the trace. Times are CPU times.

use std::time::Duration;

use cpu_time::ProcessTime;
use weir_bench::time_inside_verilator;
use weir_cosim::{Backend, Blueprint};
use weir_fabric::{Fabric, Plan};
use weir_lab::{Overrides, Scenario};

/// A run under Verilator is short, so its figures are the medians of this many.
const RUNS: usize = 21;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Sample {
    cycles: u64,
    set_up: Duration,
    run: Duration,
    inside: Duration,
}

fn sample(plan: &Plan, backend: Backend) -> Result<Sample> {
    let start = ProcessTime::now();
    let hardware = Blueprint::new(plan, backend)?.build()?;
    let (set_up, mut trace) = (start.elapsed(), tempfile::tempfile()?);
    let (start, before) = (ProcessTime::now(), time_inside_verilator());
    let (_, verdict) = hardware.run(Fabric::new(plan), &mut trace)?;
    let sample =
        Sample { cycles: verdict.cycles.0, set_up, run: start.elapsed(), inside: time_inside_verilator() - before };
    verdict.mismatch.map_or(Ok(sample), |mismatch| Err(mismatch.into()))
}

fn median(samples: &[Sample], figure: fn(&Sample) -> f64) -> f64 {
    let mut figures: Vec<_> = samples.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Prints a back end's figures, and returns its cycles a second and its share outside the Verilated code.
fn measure(plan: &Plan, backend: Backend, runs: usize) -> Result<(f64, f64)> {
    // The time inside is sampled on the wall clock. A sample that spans another process's turn on the CPU, multiplied
    // up, exceeds the whole run.
    let is_spoilt = |sample: &Result<Sample>| sample.as_ref().is_ok_and(|sample| sample.inside > sample.run);
    let attempts = (0..10 * runs).map(|_| sample(plan, backend));
    let samples = attempts.filter(|sample| !is_spoilt(sample)).take(runs).collect::<Result<Vec<_>>>()?;
    if samples.len() < runs {
        return Err("the machine is too busy to measure on".into());
    }
    let set_up = median(&samples, |sample| sample.set_up.as_secs_f64());
    let run = median(&samples, |sample| sample.run.as_secs_f64());
    let (cycles, speed) = (samples[0].cycles, samples[0].cycles as f64 / run);
    println!(
        "{backend:<10} {cycles} cycles in {run:.3} s, {speed:.0} a second, after {set_up:.3} s to export and load"
    );
    Ok((speed, median(&samples, |sample| 1.0 - sample.inside.div_duration_f64(sample.run))))
}

fn main() -> Result<()> {
    let scenario = Scenario::load("demo".as_ref(), &Overrides::default())?;
    let (verilator, share_outside) = measure(scenario.plan(), Backend::Verilator, RUNS)?;
    let (native, _) = measure(scenario.plan(), Backend::Native, 1)?;
    println!("Verilator runs {:.0} times the cycles a second (target: at least 30)", verilator / native);
    println!("{:.1}% of its run is outside the Verilated code (target: at most 25%)", 100.0 * share_outside);
    Ok(())
}
