//! The study's thresholds.

use itertools::Itertools;

use super::limit::Worse;
use super::run::{FIRST_FLOW, GOODPUT, NOTICE_BYTES, NOTICE_PACKETS, OF_OPTIMUM};
use super::situations::ALL_TO_ALL;
use super::trial::{Missing, Trial};
use super::trials::Trials;
use crate::evidence::{Cell, Finding};

/// The algorithms that steer by notices and counts.
const STEERED: [&str; 2] = ["encc", "dart"];
/// Those that are told a round trip.
const TOLD: [&str; 3] = ["encc", "dart", "hpcc"];

pub(super) fn of(trials: &Trials) -> Vec<Finding> {
    let mut findings = vec![worst_cases(trials)];
    findings.extend(STEERED.map(|algorithm| {
        let statement =
            format!("Everywhere, {algorithm} gets 85% of the goodput of the best of dcqcn, hpcc, encc and dart.");
        let cells = trials.all.iter().map(|trial| {
            let remark = if trial.is_best_unfair() { ", where the best beats the optimum by unfairness" } else { "" };
            (format!("{}{remark}", trial.label), trial.of_best(algorithm))
        });
        Worse::Low.finding(statement, (85.0, "%"), cells)
    }));
    findings.push(fallbacks(trials));
    findings.extend(overhead(trials));
    findings.extend(distance(trials));
    findings.push(refusals(trials));
    findings
}

fn place(algorithm: &str, trial: &Trial) -> String {
    format!("{algorithm}: {}", trial.label)
}

fn worst_cases(trials: &Trials) -> Finding {
    let cases = trials.algorithms.iter().filter_map(|algorithm| {
        let (trial, cell) =
            Worse::Low.rank(trials.all.iter().map(|it| (it, it.cell(algorithm, &OF_OPTIMUM)))).next()?;
        let (holds, figure) = Worse::Low.judge(&cell, 75.0, "%");
        Some((holds, format!("for {algorithm} ({figure}: {})", trial.label)))
    });
    Finding::of("In its worst situation and seed, an algorithm still gets 75% of the optimum's goodput.".into(), cases)
}

fn fallbacks(trials: &Trials) -> Finding {
    let cells = trials.all.iter().filter_map(|trial| {
        let percents = trial.cell("dart", &GOODPUT).percent_of(&trial.cell("dcqcn", &GOODPUT)).values;
        let runs = trial.runs("dart").ok()?.iter().zip(percents);
        let percents: Vec<_> = runs.filter(|(run, _)| run.has_fallen_back()).map(|(_, percent)| percent).collect();
        (!percents.is_empty()).then(|| (trial.label.into(), Cell::of(percents)))
    });
    Worse::Low.finding("In a run in which dart falls back, it gets 95% of dcqcn's goodput.".into(), (95.0, "%"), cells)
}

fn overhead(trials: &Trials) -> [Finding; 2] {
    let packets = STEERED.iter().map(|&it| (it.into(), trials.named(ALL_TO_ALL).cell(it, &NOTICE_PACKETS)));
    let bytes = STEERED.iter().cartesian_product(&trials.all);
    let bytes = bytes.map(|(algorithm, trial)| (place(algorithm, trial), trial.cell(algorithm, &NOTICE_BYTES)));
    [
        Worse::High.finding(
            "In all-to-all, notices and counts are at most 15% of the data packets.".into(),
            (15.0, "%"),
            packets,
        ),
        Worse::High.finding("Notices and counts are at most 5% of any link's bytes.".into(), (5.0, "%"), bytes),
    ]
}

fn distance(trials: &Trials) -> [Finding; 3] {
    let idle = trials.idle().flat_map(|(trial, twin)| {
        trials.algorithms.iter().map(|algorithm| (place(algorithm, trial), trial.changed_flows(twin, algorithm)))
    });
    let own = TOLD.iter().map(|&it| (it.into(), trials.long_haul()[0].cell(it, &FIRST_FLOW)));
    let others = TOLD.iter().map(|&it| (it.into(), trials.local_rise(it)));
    let rise = "It raises the p99 slowdown of local flows that share no link with it by at most 10%.";
    [
        Worse::High.finding(
            "An idle host or link, however far or slow, changes no completion time.".into(),
            (0.0, " flows"),
            idle,
        ),
        Worse::Low.finding("A flow over a link of 400 us gets 85% of its path.".into(), (85.0, "%"), own),
        Worse::High.finding(rise.into(), (10.0, "%"), others),
    ]
}

fn refusals(trials: &Trials) -> Finding {
    let cases = trials.algorithms.iter().map(|algorithm| {
        let mut refusals = trials.all.iter().filter_map(|trial| match trial.runs(algorithm) {
            Err(Missing::Refused(why)) => Some((trial.label, why)),
            _ => None,
        });
        let Some((label, why)) = refusals.next() else { return (true, format!("for {algorithm}")) };
        let others = refusals.map(|(label, _)| format!("; {label}")).join("");
        (false, format!("for {algorithm} ({label}: {why}{others})"))
    });
    Finding::of("An algorithm can run every situation.".into(), cases)
}
