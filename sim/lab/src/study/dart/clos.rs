//! The paper's setting, across loads.

use super::run::{GOODPUT, MEDIAN, Run, TAIL};
use super::{DART, DCQCN, TIMELY, contenders};
use crate::Error;
use crate::study::bench::{Bench, Case};
use crate::study::evidence::{Evidence, Finding, Table};
use crate::study::grid::Grid;
use crate::study::lines::Rows;

/// In percent of what the uplinks carry.
const LOADS: [u32; 4] = [20, 40, 60, 80];

/// The keys that scale `dart-clos` from its 40% to a load, with short messages for so many microseconds.
fn offer(load: u32, span_us: u32) -> String {
    let period_ns = 7000 * 40 / load;
    let rounds = span_us * 1000 / period_ns;
    let incasts = (1..=3).map(|index| format!(" traffic.{index}.period={period_ns}ns traffic.{index}.rounds={rounds}"));
    format!("traffic.0.load={}{}", f64::from(load) * 3.0 / 1600.0, incasts.collect::<String>())
}

/// For each baseline, Dart's best change in percent over the loads, where `sign` says which way is better.
fn best(table: &Table, sign: f64, target: f64) -> impl Iterator<Item = (bool, String)> {
    [DCQCN, TIMELY].into_iter().filter_map(move |baseline| {
        let cells = table.columns.iter().zip(table.row(DART).iter().zip(table.row(baseline)));
        let changes = cells.filter_map(|(column, (own, other))| Some((column, own.mean()? / other.mean()? - 1.0)));
        let (column, change) = changes.max_by(|one, other| (sign * one.1).total_cmp(&(sign * other.1)))?;
        let figures = format!("against {baseline} ({:+.0}%, at a load of {})", 100.0 * change, column.label);
        Some((100.0 * sign * change >= target, figures))
    })
}

pub(super) fn loads(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let (loads, span_us) = bench.either((&LOADS[..], 20_000), (&LOADS[..2], 200));
    let starts = "traffic.1.start=1ms traffic.2.start=1ms traffic.3.start=1ms measure.from=500us";
    let workload = Case::new("dart-clos").set(bench.either("", starts));
    let changes = loads.iter().map(|&load| (format!("{load}%"), offer(load, span_us))).collect();
    let grid = Grid::run(bench, contenders(&workload), changes, Run::of)?;
    let tables = [("tail", TAIL), ("goodput", GOODPUT), ("median", MEDIAN)];
    let tables = tables.map(|(name, measure)| grid.by_change(&format!("clos-{name}"), &measure));

    let statement = "At some load, Dart's p99 latency is 79% below a baseline's.";
    evidence.findings.push(Finding::of(statement.into(), best(&tables[0], -1.0, 79.0)));
    let statement = "At some load, Dart's long flows have 58% more throughput than a baseline's.";
    evidence.findings.push(Finding::of(statement.into(), best(&tables[1], 1.0, 58.0)));
    let places = loads.iter().map(|&load| f64::from(load));
    let plots = tables.iter().zip(["Short messages", "Long flows"]);
    let plots = plots.map(|(table, title)| table.plot(title, "Load", places.clone(), Rows::Apart)).collect();
    let method = "1024 hosts at 10 Gb/s, on a leaf-spine that is oversubscribed 4 to 1, with links of 5 us. The load is \
                  a share of what the uplinks carry. Three quarters of it are flows of 10 MB, and the rest incasts of \
                  16 messages of 2, 4 or 8 KB. Latency is a message's completion time, and goodput the mean of the \
                  long flows' while they run. Both are measured from 10 to 25 ms.";
    evidence.section("The paper's setting", method, tables.into(), plots);
    Ok(())
}
