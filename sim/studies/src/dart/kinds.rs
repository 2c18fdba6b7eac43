//! One scenario for each kind of congestion, and which mechanism acts in it.

use weir_input::Error;

use super::run::{ACTIONS, GOODPUT, MEDIAN, Run, TAIL};
use super::{DART, DASR, DCQCN, contenders};
use crate::bench::{Bench, Case};
use crate::evidence::{Evidence, Finding, Table};
use crate::grid::Grid;
use crate::receiver::{BDP_KB, BUSY, LAST_END, MEDIAN_QUEUE, PAUSES, PEAK, Receiver, SPREAD};

pub(super) fn at_receiver(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let cases = contenders(&Case::new("incast").set("measure.queues=17to0 measure.every=1us"));
    let measures = [BUSY, SPREAD, MEDIAN_QUEUE, PEAK, PAUSES];
    let table = Grid::list(bench, cases.clone(), Receiver::of)?.by_measure("receiver", "16 to 1", &measures);
    let actions = Grid::list(bench, cases, Run::of)?.by_measure("receiver-actions", "What acted", &ACTIONS);
    let (own, cnps) = (table.row(DART), &actions.row(DART)[4]);
    let cases = [
        (own[0].is_at_least(95.0), format!("for the link ({}%)", own[0].show(1))),
        (own[1].is_at_most(5.0), format!("for the ends ({}%)", own[1].show(1))),
        (own[2].is_at_most(BDP_KB), format!("for the queue ({} KB)", own[2].show(1))),
        (cnps.is_at_most(0.0), format!("for CNPs ({})", cnps.show(0))),
    ];
    let statement = "In the incast, Dart keeps the link 95% busy, its flows end within 5% of each other, the median \
                     queue is under one bandwidth-delay product, and DCQCN has no part.";
    evidence.findings.push(Finding::of(statement.into(), cases));
    let method = "16 hosts write 1 MB each to one, at 100 Gb/s. A bandwidth-delay product is 52.5 KB.";
    evidence.section("Congestion at the receiver", method, vec![table, actions], Vec::new());
    Ok(())
}

pub(super) fn look_ahead(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let workload = Case::new("staggered").set("measure.queues=17to0");
    let cases = [("Unannounced", workload.set("traffic.0.announced=false")), ("Announced", workload)];
    let grid = Grid::list(bench, cases.map(|(label, case)| (label.into(), case)).into(), Receiver::of)?;
    let table = grid.by_measure("look-ahead", "A staggered incast under Dart", &[PEAK, LAST_END]);
    let peak = table.row("Announced")[0].percent_of(&table.row("Unannounced")[0]);
    let case = (peak.is_at_most(99.0), format!("(to {}%)", peak.show(0)));
    evidence.findings.push(Finding::of("Look-ahead lowers the peak queue of a staggered incast.".into(), [case]));
    let method = "16 hosts write 256 KB each to one, and start 2 us apart. If the incast is announced, its first packet \
                  tells the receiver of all 16.";
    evidence.section("Look-ahead", method, vec![table], Vec::new());
    Ok(())
}

/// The latencies and goodput in a scenario whose last generator makes the short messages, and what acted.
fn in_network(bench: &Bench, kind: &str, scenario: &'static str, generator: usize) -> Result<[Table; 2], Error> {
    let workload = Case::new(scenario).set(bench.either("", &format!("traffic.{generator}.duration=500us")));
    let grid = Grid::list(bench, contenders(&workload), Run::of)?;
    let results = grid.by_measure(kind, "Short messages and long flows", &[MEDIAN, TAIL, GOODPUT]);
    Ok([results, grid.by_measure(&format!("{kind}-actions"), "What acted", &ACTIONS)])
}

pub(super) fn local(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let tables = in_network(bench, "local", "dart-local", 0)?;
    let tail = tables[0].row(DART)[1].percent_of(&tables[0].row(DASR)[1]);
    let case = (tail.is_at_most(99.0), format!("(to {}%)", tail.show(0)));
    let statement = "With local congestion, deflection lowers the p99 latency against DASR alone.";
    evidence.findings.push(Finding::of(statement.into(), [case]));
    let method = "An endless flow from a host of 100 Gb/s takes one of eight uplinks of 40 Gb/s. Seven other hosts send \
                  messages of 8 KB over them, at 5% load for 10 ms.";
    evidence.section("Local congestion", method, tables.into(), Vec::new());
    Ok(())
}

pub(super) fn spread(bench: &Bench, evidence: &mut Evidence) -> Result<(), Error> {
    let tables = in_network(bench, "spread", "dart-spread", 1)?;
    let (goodput, fallbacks) = (tables[0].row(DART)[2].percent_of(&tables[0].row(DCQCN)[2]), &tables[1].row(DART)[3]);
    let cases = [
        (fallbacks.is_at_least(1.0), format!("for falling back ({} times)", fallbacks.show(0))),
        (goodput.is_at_least(95.0), format!("for throughput ({}%)", goodput.show(1))),
    ];
    let statement = "With dispersed congestion, receivers fall back and throughput is at least 95% of DCQCN's.";
    evidence.findings.push(Finding::of(statement.into(), cases));
    let method = "32 endless flows of 100 Gb/s, each to its own receiver, share four uplinks of 100 Gb/s. Their hosts also \
                  send messages of 8 KB, at 0.5% load for 10 ms.";
    evidence.section("Dispersed congestion", method, tables.into(), Vec::new());
    Ok(())
}
