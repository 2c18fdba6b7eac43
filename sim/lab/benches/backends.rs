//! The three back ends against each other, on `demo` and on a 16-to-1 incast that is all hardware.
//!
//! A run holds the configuration, the fabric, the lockstep checks and the writing of the trace.

use std::num::NonZero;
use std::time::Instant;

use cpu_time::ProcessTime;
use weir_cosim::Backend::{Compiled, Native, Verilator};
use weir_cosim::{Backend, HardwareConfig};
use weir_fabric::{Fabric, Plan};
use weir_lab::{Overrides, Scenario};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times are in seconds.
struct Sample {
    cycles: u64,
    set_up: f64,
    cpu: f64,
    wall: f64,
}

fn sample(config: &HardwareConfig, plan: &Plan) -> Result<Sample> {
    let start = Instant::now();
    let hardware = config.build()?;
    let (set_up, mut trace) = (start.elapsed().as_secs_f64(), tempfile::tempfile()?);
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    let (_, verdict) = hardware.run(Fabric::new(plan), &mut trace)?;
    let (cpu, wall) = (cpu.elapsed().as_secs_f64(), wall.elapsed().as_secs_f64());
    verdict.mismatch.map_or(Ok(Sample { cycles: verdict.cycles.0, set_up, cpu, wall }), |mismatch| Err(mismatch.into()))
}

fn median(config: &HardwareConfig, plan: &Plan, runs: usize) -> Result<Sample> {
    let mut samples = (0..runs).map(|_| sample(config, plan)).collect::<Result<Vec<_>>>()?;
    samples.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    Ok(samples.swap_remove(runs / 2))
}

/// Prints and returns the cycles in a second of CPU, when one thread simulates every cycle.
fn speed(plan: &Plan, backend: Backend, runs: usize) -> Result<f64> {
    let config = HardwareConfig::new(plan, backend)?.threads(NonZero::<usize>::MIN).every_cycle(true);
    let Sample { cycles, set_up, cpu, .. } = median(&config, plan, runs)?;
    let speed = cycles as f64 / cpu;
    println!(
        "  {backend:<10} {cycles} cycles in {cpu:.3} s, {speed:.0} a second, after {set_up:.2} s to export and load"
    );
    Ok(speed)
}

fn load(name: &str, settings: &[&str]) -> Result<Scenario> {
    let mut overrides = Overrides::default();
    overrides.rtl = Some("all".parse()?);
    overrides.set = settings.iter().map(|setting| setting.parse()).collect::<std::result::Result<_, _>>()?;
    Ok(Scenario::load(name.as_ref(), &overrides)?)
}

fn compare(title: &str, scenario: &Scenario, others: &[Backend], runs: usize) -> Result<()> {
    println!("{title}, every cycle on one thread");
    let compiled = speed(scenario.plan(), Compiled, runs)?;
    for &other in others {
        let ratio = compiled / speed(scenario.plan(), other, if other == Native { 1 } else { runs })?;
        println!("  compiled makes {ratio:.2} times the cycles a second of {other}");
    }
    Ok(())
}

fn main() -> Result<()> {
    compare("demo", &load("demo", &[])?, &[Verilator, Native], 11)?;
    // rust-hdl's simulator would take hours for all of it.
    compare("The incast's first 10 us", &load("incast", &["stop=10us"])?, &[Native], 3)?;
    let incast = load("incast", &[])?;
    compare("The incast", &incast, &[Verilator], 1)?;
    println!("The incast, on all cores and with idle time skipped");
    for backend in [Compiled, Verilator] {
        let Sample { set_up, wall, .. } = sample(&HardwareConfig::new(incast.plan(), backend)?, incast.plan())?;
        println!("  {backend:<10} {wall:.1} s of wall time, after {set_up:.2} s to export and load");
    }
    Ok(())
}
