//! The paper's setting across loads, and other readings of it.

use weir_input::Error;

use super::run::{GOODPUT, MEDIAN, Run, TAIL};
use super::{DART, DCQCN, TIMELY, contenders};
use crate::bench::{Bench, Case};
use crate::evidence::{Evidence, Finding, Table};
use crate::grid::Grid;
use crate::lines::Rows;

/// In percent of what the uplinks carry.
const LOADS: [u32; 4] = [20, 40, 60, 80];

/// TIMELY's own `t_low` leaves only 6 us for queues in this fabric.
const RETUNED: &str = "TIMELY, retuned";
const ALONE: &str = "Incasts alone";

const SETTINGS: [(&str, &str); 4] = [
    ("Marks from 225 KB", "switch.kmin=225KB switch.kmax=900KB"),
    ("DCQCN of 2015", "dcqcn.variant=paper dcqcn.rpg_ai_rate=10 dcqcn.rpg_hai_rate=100"),
    ("Increases every 55 us", "dcqcn.rpg_time_reset=55"),
    ("Long flows of 10 MB", "traffic.0.size=10MB traffic.0.period=52us traffic.0.rounds=385"),
];

fn workload(bench: &Bench) -> Case {
    let early =
        "traffic.0.period=1us traffic.1.start=500us traffic.2.start=500us traffic.3.start=500us measure.from=400us";
    Case::new("dart-clos").set(bench.either("", early))
}

/// The keys that scale `dart-clos` from its 40% to a load.
fn offer(bench: &Bench, load: u32) -> String {
    let period_ns = 7000 * 40 / load;
    let rounds = bench.either(15_000_000, 200_000) / period_ns;
    let incasts = (1..=3).map(|index| format!(" traffic.{index}.period={period_ns}ns traffic.{index}.rounds={rounds}"));
    format!("traffic.0.rounds={}{}", (77 * load).div_ceil(40), incasts.collect::<String>())
}

/// For each baseline, a row's best change in percent over the loads, and whether it reaches `target`, whose sign says
/// which way is better.
fn best(table: &Table, row: &str, target: f64) -> impl Iterator<Item = (bool, String)> {
    [DCQCN, TIMELY, RETUNED].into_iter().filter_map(move |baseline| {
        let cells = table.columns.iter().zip(table.row(row).iter().zip(table.row(baseline)));
        let changes = cells.filter_map(|(column, (own, other))| Some((column, own.mean()? / other.mean()? - 1.0)));
        let (column, change) = changes.max_by(|one, other| (one.1 / target).total_cmp(&(other.1 / target)))?;
        let figures = format!("against {baseline} ({:+.0}%, at a load of {})", 100.0 * change, column.label);
        Some((100.0 * change / target >= 1.0, figures))
    })
}

pub(super) fn loads(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let (loads, workload) = (bench.either(&LOADS[..], &LOADS[..2]), workload(bench));
    let mut cases = contenders(&workload);
    cases.insert(2, (RETUNED.into(), workload.cc("timely").set("timely.t_low=100us timely.min_rtt=45us")));
    cases.push((ALONE.into(), workload.cc("none").set("traffic.0.size=1")));
    let changes = loads.iter().map(|&load| (format!("{load}%"), offer(bench, load))).collect();
    let grid = Grid::run(bench, cases, changes, Run::of)?;
    let tables = [("tail", TAIL), ("goodput", GOODPUT), ("median", MEDIAN)];
    let mut tables = tables.map(|(name, measure)| grid.by_change(&format!("clos-{name}"), &measure));
    tables[1].rows.retain(|row| row.label != ALONE);

    let [tail, goodput, _] = &tables;
    let findings = [
        ("At some load, Dart's p99 latency is 79% below a baseline's.", best(tail, DART, -79.0)),
        ("There is room for that: at some load, the incasts alone have such a p99.", best(tail, ALONE, -79.0)),
        ("At some load, Dart's long flows have 58% more throughput than a baseline's.", best(goodput, DART, 58.0)),
    ];
    evidence.findings.extend(findings.map(|(statement, cases)| Finding::of(statement.into(), cases)));
    let places = loads.iter().map(|&load| f64::from(load));
    let plots = tables.iter().zip(["Short messages", "Long flows"]);
    let plots = plots.map(|(table, title)| table.plot(title, "Load", places.clone(), Rows::Apart)).collect();
    let method = "1024 hosts at 10 Gb/s, on a leaf-spine that is oversubscribed 4 to 1, with links of 5 us. The load is \
                  a share of what the uplinks carry. Three quarters of it are flows of 1 GB, counted at their line \
                  rate, and the rest announced incasts of 16 messages of 2, 4 or 8 KB. Latency is a message's \
                  completion time, and goodput the mean of the long flows'. Both are measured from 10 to 20 ms. The \
                  incasts alone are the same messages, with no long flows and no control.";
    evidence.section("The paper's setting", method, tables.into(), plots);
    Ok(())
}

pub(super) fn settings(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let workload = workload(bench).set(&offer(bench, 80));
    let dcqcn = workload.cc("dcqcn");
    let cases = [(DCQCN, dcqcn.clone()), ("DCQCN, windowed", dcqcn.set("window=56KB")), (DART, workload.cc("dart"))];
    let cases = cases.map(|(label, case)| (label.into(), case)).into();
    let changes = bench.either(&SETTINGS[..], &SETTINGS[..1]).iter().map(|&(label, keys)| (label.into(), keys.into()));
    let grid = Grid::run(bench, cases, changes.collect(), Run::of)?;
    let tables = vec![grid.by_change("settings-tail", &TAIL), grid.by_change("settings-goodput", &GOODPUT)];
    let method = "The same at 80% load, with one change each, which applies to Dart too. These show what the gains \
                  depend on, and do not test the claim. The window is a bandwidth-delay product, as Dart's is. The \
                  flows of 10 MB arrive throughout the run.";
    evidence.section("Other settings", method, tables, Vec::new());
    Ok(())
}
