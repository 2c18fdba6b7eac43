//! What a sweep found, for people.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Fate, Sweep};
use crate::batch::{write_aligned, write_findings};
use crate::compare::{self, findings};

use crate::{Contender, Figure};

/// The figures that tables and plots show. `sweep.csv` has all.
pub(super) const FIGURES: [(&str, &str); 6] = [
    ("slowdown_mean", "Mean slowdown"),
    ("slowdown_p99", "p99 slowdown"),
    ("goodput_bps", "Goodput (Gb/s)"),
    ("peak_queue_bytes", "Peak queue (KB)"),
    ("pause_frames", "Pause frames"),
    ("drops", "Drops"),
];
const PRINTED: usize = 20;

/// The points of a sweep, as far as they are made. It prints as a table for people.
#[derive(Clone, Debug)]
pub struct Swept<'a> {
    pub(super) sweep: &'a Sweep,
    /// By combination, and then by seed.
    pub(super) fates: Vec<Fate>,
    /// The combinations that are made under every seed, the least mean slowdown first, and the number of each.
    pub(super) ranking: Vec<Contender>,
    pub(super) numbers: Vec<usize>,
}

impl<'a> Swept<'a> {
    pub(super) fn new(sweep: &'a Sweep, fates: Vec<Fate>) -> Self {
        let contender = |(number, fates): (usize, &[Fate])| {
            let trial = |fate: &Fate| if let Fate::Made(point) = fate { Some(point.trial.clone()) } else { None };
            let runs: Vec<_> = fates.iter().map(trial).collect::<Option<_>>()?;
            let label = Some(sweep.label(&sweep.combinations[number])).filter(|label| !label.is_empty());
            Some((number, Contender::new(label.unwrap_or_else(|| "the scenario as it is".into()), runs)))
        };
        let slowdown = |contender: &Contender| {
            let spread = contender.figure("slowdown_mean").and_then(|figure| figure.spread);
            spread.filter(|_| !contender.has_failed()).map_or(f64::INFINITY, |spread| spread.mean)
        };
        let contenders = fates.chunks(sweep.seeds.len()).enumerate().filter_map(contender);
        let (numbers, ranking) = contenders.sorted_by(|a, b| slowdown(&a.1).total_cmp(&slowdown(&b.1))).unzip();
        Self { sweep, fates, ranking, numbers }
    }

    /// How many points are still to be made.
    pub fn pending(&self) -> usize {
        self.fates.iter().filter(|fate| matches!(fate, Fate::Pending)).count()
    }

    /// The first failed check of each point that has one, after its command.
    pub fn failures(&self) -> Vec<String> {
        let points = self.fates.iter().filter_map(|fate| if let Fate::Made(point) = fate { Some(point) } else { None });
        let failure = |failure: &String| failure.lines().next().unwrap_or_default().to_owned();
        points.filter_map(|it| Some(format!("{}: {}", it.command, failure(it.trial.failures.first()?)))).collect()
    }

    /// What the scenario's author should know, and which points are missing.
    pub fn warnings(&self) -> Vec<String> {
        let refusals =
            self.fates.iter().filter_map(|fate| if let Fate::Refused(why) = fate { Some(why) } else { None });
        let (count, points) = (refusals.clone().count(), self.fates.len());
        let refused = refusals.take(1).map(|why| format!("{count} of {points} points were refused; the first: {why}"));
        let pending = (self.pending() > 0).then(|| format!("{} of {points} points are not made yet", self.pending()));
        self.sweep.warnings.iter().cloned().chain(refused).chain(pending).collect()
    }

    /// The command for the best combination's own report.
    pub(super) fn closer_look(&self) -> Option<String> {
        self.numbers.first().map(|best| self.sweep.command(best * self.sweep.seeds.len()))
    }

    /// The heads, and then at most so many of the best combinations.
    pub(super) fn rows(&self, most: usize) -> Vec<Vec<String>> {
        let heads = [""].into_iter().chain(FIGURES.map(|(_, label)| label)).map(String::from).collect();
        let row = |contender: &Contender| {
            let label = format!("{}{}", contender.cc, if contender.has_failed() { " (FAILED)" } else { "" });
            let cells = FIGURES.map(|(name, _)| contender.figure(name).map(Figure::mean_cell).unwrap_or_default());
            [label].into_iter().chain(cells).collect()
        };
        [heads].into_iter().chain(self.ranking.iter().take(most).map(row)).collect()
    }

    pub(super) fn caption(&self, most: usize) -> String {
        let (shown, all) = (self.ranking.len().min(most), self.sweep.combinations.len());
        format!("{shown} of {all} combinations, by their mean slowdown. {}", compare::table::seeds(&self.sweep.seeds))
    }
}

impl Display for Swept<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "Scenario    {}\n{}\n", self.sweep.sample.name(), self.caption(PRINTED))?;
        write_aligned(out, &self.rows(PRINTED))?;
        writeln!(out)?;
        write_findings(out, &findings::of(&self.ranking))?;
        self.closer_look().map_or(Ok(()), |command| writeln!(out, "First row   {command}"))
    }
}
