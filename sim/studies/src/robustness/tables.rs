//! The study's sections and their tables.

use super::limit::Worse;
use super::run::{self, Run};
use super::trial::Trial;
use super::trials::Trials;
use crate::evidence::{Cell, Column, Evidence, Row, Table};
use crate::measure::Measure;

/// Each table's name and measure.
const MEASURES: [(&str, Measure<Run>, Worse); 7] = [
    ("of-optimum", run::OF_OPTIMUM, Worse::Low),
    ("fairness", run::FAIRNESS, Worse::Low),
    ("least-share", run::WORST_OFF, Worse::Low),
    ("slowdown", run::TAIL, Worse::High),
    ("queue", run::WAIT, Worse::High),
    ("control-packets", run::CONTROL_PACKETS, Worse::High),
    ("control-bytes", run::CONTROL_BYTES, Worse::High),
];

/// A row that no command gives.
fn derived(label: String, cells: Vec<Cell>) -> Row {
    Row { label, command: None, commands: Vec::new(), cells }
}

impl Trials {
    pub(super) fn worst_cases(&self, evidence: &mut Evidence) {
        let tables = MEASURES.iter().map(|(name, measure, worse)| {
            let rows = self.algorithms.iter().filter_map(|algorithm| {
                let (trial, cell) = worse.rank(self.all.iter().map(|it| (it, it.cell(algorithm, measure)))).next()?;
                // Where there is none of it, no situation is the worst.
                let is_none = matches!(worse, Worse::High) && cell.is_at_most(0.0);
                let label = if is_none { algorithm.clone() } else { format!("{algorithm}: {}", trial.label) };
                Some(derived(label, vec![worse.seed(&cell), cell]))
            });
            let column = |label: &str| Column { label: label.into(), decimals: measure.decimals, flags: None };
            let (name, columns) = (format!("worst-{name}"), ["Worst seed", "Mean"].map(column).into());
            Table { name, title: measure.label.into(), columns, rows: rows.collect() }
        });
        let method = "For each figure and algorithm, the situation that has its worst run. The next section defines the \
                      figures, and has them all.";
        evidence.section("Worst cases", method, tables.collect(), Vec::new());
    }

    pub(super) fn situations(&self, evidence: &mut Evidence) {
        let optima = self.all.iter().map(|trial| derived(trial.label.into(), vec![trial.optimum.clone()]));
        let columns = vec![Column { label: "Goodput (Gb/s)".into(), decimals: 1, flags: None }];
        let optimum = Table { name: "optimum".into(), title: "The optimum".into(), columns, rows: optima.collect() };
        let rows = self.all.iter().map(|trial| self.row(trial.label, trial, |algorithm| trial.of_best(algorithm)));
        let best = self.table("of-best", "Goodput (% of the best of dcqcn, hpcc, encc and dart)", 1, rows);
        let header = self.row("Every situation", &self.all[0], |algorithm| self.all[0].cell(algorithm, &run::HEADER));

        let mut tables = vec![optimum, self.measured("goodput", &run::GOODPUT), best];
        tables.extend(MEASURES.iter().map(|(name, measure, _)| self.measured(name, measure)));
        tables.push(self.table("header", run::HEADER.label, 0, [header]));
        let method = "Each seed draws a situation's sizes and rates. Goodput is the payload acknowledged in the \
                      scenario's measurement window, or up to the last completion. The optimum is that of fluid flows \
                      that share the same paths max-min fairly at every instant, with RoCE's headers and ACKs. Only \
                      unfairness can beat it. Fairness is Jain's index of the long flows' goodputs, each over its \
                      goodput in the optimum. Slowdown is of the flows that end. The longest queue is that of any \
                      switch port, as the time that it takes to send, every 10 us. A link's bytes are those of both \
                      directions.";
        evidence.section("The situations", method, tables, Vec::new());
    }

    pub(super) fn distance(&self, evidence: &mut Evidence) {
        let idle = self.idle().map(|(trial, twin)| self.row(trial.label, twin, |it| trial.changed_flows(twin, it)));
        let [with, without] = self.long_haul();
        let long_haul = [
            self.row(run::FIRST_FLOW.label, with, |algorithm| with.cell(algorithm, &run::FIRST_FLOW)),
            self.row("Local p99 slowdown with it", with, |algorithm| with.cell(algorithm, &run::TAIL)),
            self.row("Local p99 slowdown without it", without, |algorithm| without.cell(algorithm, &run::TAIL)),
        ];
        let tables = vec![
            self.table("idle", "Flows whose completion time changes", 0, idle),
            self.table("long-haul", "A long-haul flow", 2, long_haul),
        ];
        let method = "The situations with an idle host or link are run again with that as near and as fast as the \
                      others, which is what their commands here do. The long-haul situation is run again without its \
                      long-haul flow.";
        evidence.section("What should make no difference", method, tables, Vec::new());
    }

    fn measured(&self, name: &str, measure: &Measure<Run>) -> Table {
        let rows =
            self.all.iter().map(|trial| self.row(trial.label, trial, |algorithm| trial.cell(algorithm, measure)));
        self.table(name, measure.label, measure.decimals, rows)
    }

    /// With a column for each algorithm.
    fn table(&self, name: &str, title: &str, decimals: usize, rows: impl IntoIterator<Item = Row>) -> Table {
        let column = |name: &String| Column { label: name.clone(), decimals, flags: Some(format!("--cc {name}")) };
        let columns = self.algorithms.iter().map(column).collect();
        Table { name: name.into(), title: title.into(), columns, rows: rows.into_iter().collect() }
    }

    fn row(&self, label: &str, trial: &Trial, cell: impl Fn(&str) -> Cell) -> Row {
        let cells = self.algorithms.iter().map(|algorithm| cell(algorithm)).collect();
        Row { label: label.into(), command: None, commands: trial.commands.clone(), cells }
    }
}
