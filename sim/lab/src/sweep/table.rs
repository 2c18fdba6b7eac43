//! What a sweep found, for people.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::store::Point;
use super::{Fate, Sweep};
use crate::compare::{self, findings};
use crate::layout::{write_aligned, write_findings};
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
    /// The combinations that are made under every seed, the best first, and the number of each.
    pub(super) ranking: Vec<Contender>,
    pub(super) numbers: Vec<usize>,
}

impl<'a> Swept<'a> {
    pub(super) fn new(sweep: &'a Sweep, fates: Vec<Fate>) -> Self {
        let contender = |(number, fates): (usize, &[Fate])| {
            let trial = |fate: &Fate| if let Fate::Made(point) = fate { Some(point.trial.clone()) } else { None };
            let runs: Vec<_> = fates.iter().map(trial).collect::<Option<_>>()?;
            Some((number, Contender::new(sweep.label(&sweep.combinations[number]), runs)))
        };
        let rank = |contender: &Contender| {
            let mean = |name| contender.figure(name).and_then(|figure| figure.spread).map(|spread| spread.mean);
            (
                contender.has_failed(),
                mean("slowdown_mean").unwrap_or(f64::MAX),
                -mean("goodput_bps").unwrap_or_default(),
            )
        };
        let contenders = fates.chunks(sweep.seeds.len()).enumerate().filter_map(contender);
        let (numbers, ranking) =
            contenders.sorted_by(|a, b| rank(&a.1).partial_cmp(&rank(&b.1)).unwrap_or(Ordering::Equal)).unzip();
        Self { sweep, fates, ranking, numbers }
    }

    /// How many points are still to be made.
    pub fn pending(&self) -> usize {
        self.fates.iter().filter(|fate| matches!(fate, Fate::Pending | Fate::Outdated(_))).count()
    }

    fn made(&self, point: usize) -> Option<&Point> {
        if let Fate::Made(point) = &self.fates[point] { Some(point) } else { None }
    }

    /// Whether all steps of a variation gave the same results, wherever they can be compared.
    fn is_idle(&self, axis: usize) -> bool {
        let Sweep { variations, combinations, seeds, .. } = self.sweep;
        let stride = seeds.len() * variations[axis + 1..].iter().map(|it| it.steps.len()).product::<usize>();
        let later = (0..self.fates.len()).filter(|point| combinations[point / seeds.len()][axis] > 0);
        let pairs = later.filter_map(|point| self.made(point).zip(self.made(point - stride)));
        pairs.map(|(own, before)| own.trial.summary == before.trial.summary).all_equal_value() == Ok(true)
    }

    /// The first failed check of each point that has one, after its command.
    pub fn failures(&self) -> Vec<String> {
        let points = (0..self.fates.len()).filter_map(|point| self.made(point));
        let failure = |failure: &String| failure.lines().next().unwrap_or_default().to_owned();
        points.filter_map(|it| Some(format!("{}: {}", it.command, failure(it.trial.failures.first()?)))).collect()
    }

    /// What the scenario's author should know, and which points are missing.
    pub fn warnings(&self) -> Vec<String> {
        let refusals =
            self.fates.iter().filter_map(|fate| if let Fate::Refused(why) = fate { Some(why) } else { None });
        let (count, points) = (refusals.clone().count(), self.fates.len());
        let refused = refusals.take(1).map(|why| format!("{count} of {points} points were refused; the first: {why}"));
        let outdated = self.fates.iter().filter(|fate| matches!(fate, Fate::Outdated(_))).count();
        let is_foreign = (0..points).filter_map(|point| self.made(point)).any(|made| made.build != self.sweep.build);
        let anew = "run the sweep without --gather to make them anew";
        let builds = [
            is_foreign.then(|| format!("the points that are ranked are from another build of this program; {anew}")),
            (outdated > 0)
                .then(|| format!("{outdated} of {points} points are not ranked, as another build made them; {anew}")),
        ];
        let pending = Some(self.pending() - outdated).filter(|&count| count > 0).map(|count| {
            format!(
                "{count} of {points} points are not made yet, or are damaged, or were made from files that have changed"
            )
        });
        let idle = self.sweep.variations.iter().enumerate().filter(|(axis, _)| self.is_idle(*axis));
        let idle = idle.map(|(_, variation)| format!("varying {} changed no result", variation.keys.join(" and ")));
        let own = (0..points)
            .filter_map(|point| Some((point, self.made(point)?)))
            .flat_map(|(point, made)| made.trial.warnings.iter().map(move |warning| (point, warning)));
        let own = own.unique_by(|(_, warning)| *warning).take(PRINTED).map(|(point, warning)| {
            format!(
                "{warning} (first with {})",
                self.sweep.label(&self.sweep.combinations[point / self.sweep.seeds.len()])
            )
        });
        refused.chain(builds.into_iter().flatten()).chain(pending).chain(idle).chain(own).collect()
    }

    /// The command for the best combination's own report.
    pub(super) fn closer_look(&self) -> Option<String> {
        self.numbers.first().map(|best| self.sweep.command(best * self.sweep.seeds.len()) + " --out first-row")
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
        format!(
            "{shown} of {all} combinations, by mean slowdown and then goodput. {}",
            compare::table::seeds(&self.sweep.seeds)
        )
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
