//! What a sweep found, for people.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use weir_report::layout::write_findings;

use super::store::Point;
use super::{Fate, Sweep};
use crate::compare::{self, columns, findings, ranking};
use crate::{Contender, Figure};

/// The figures that tables and plots always show. `sweep.csv` has all.
const FIGURES: [&str; 7] =
    ["slowdown_mean", "slowdown_p99", "last_completion_ns", "goodput_bps", "peak_queue_bytes", "pause_frames", "drops"];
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
        let (numbers, mut contenders): (Vec<_>, Vec<_>) =
            fates.chunks(sweep.seeds.len()).enumerate().filter_map(contender).unzip();
        let order = ranking::rank(&mut contenders, &sweep.criteria);
        let mut entries = numbers.into_iter().zip(contenders).map(Some).collect_vec();
        let (numbers, ranking) = order.into_iter().filter_map(|index| entries[index].take()).unzip();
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

    /// Whether the requirements left no combination; and the first failed check of each point that has one, after its command.
    pub fn failures(&self) -> Vec<String> {
        let points = (0..self.fates.len()).filter_map(|point| self.made(point));
        let failure = |failure: &String| failure.lines().next().unwrap_or_default().to_owned();
        let own = points.filter_map(|it| Some(format!("{}: {}", it.command, failure(it.trial.failures.first()?))));
        ranking::failure(&self.ranking, &self.sweep.criteria).into_iter().chain(own).collect()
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

    /// The command for the first row's own report.
    pub(super) fn closer_look(&self) -> Option<String> {
        self.numbers.first().map(|best| self.sweep.command(best * self.sweep.seeds.len()) + " --out first-row")
    }

    /// That figure of the first combination that has it.
    fn figure(&self, name: &str) -> Option<&Figure> {
        self.ranking.iter().find_map(|contender| contender.figure(name))
    }

    /// The name and the title of the usual figures, and of those that the criteria name.
    pub(super) fn figures_shown(&self) -> Vec<(&str, &str)> {
        let names = FIGURES.into_iter().chain(self.sweep.criteria.figures()).unique();
        names.filter_map(|name| Some((name, self.figure(name)?.title()))).collect()
    }

    /// The heads, and then at most so many of the first combinations.
    pub(super) fn rows(&self, most: usize) -> Vec<Vec<String>> {
        let figures = self.figures_shown();
        let heads = [""].into_iter().chain(figures.iter().map(|(_, title)| *title)).chain(["Rank"]).map(String::from);
        let row = |contender: &Contender| {
            let cells = figures.iter().map(|(name, _)| contender.figure(name).map_or("-".into(), Figure::mean_cell));
            [contender.cc.clone()].into_iter().chain(cells).chain([contender.rank.cell()]).collect()
        };
        [heads.collect()].into_iter().chain(self.ranking.iter().take(most).map(row)).collect()
    }

    pub(super) fn caption(&self, most: usize) -> String {
        let (shown, all) = (self.ranking.len().min(most), self.sweep.combinations.len());
        let measure = self.figure(ranking::measure(&self.ranking, &self.sweep.criteria));
        let order = measure.map_or(String::new(), |figure| format!(", by {}", figure.phrase()));
        format!("{shown} of {all} combinations{order}. {}", compare::table::seeds(&self.sweep.seeds))
    }
}

impl Display for Swept<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "Scenario    {}\n{}\n", self.sweep.sample.name(), self.caption(PRINTED))?;
        columns::write(out, &self.rows(PRINTED))?;
        writeln!(out)?;
        write_findings(out, &findings::of(&self.ranking, &self.sweep.criteria))?;
        self.closer_look().map_or(Ok(()), |command| writeln!(out, "First row   {command}"))
    }
}
