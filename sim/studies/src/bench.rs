//! The runs of a study. Each is one that `weir run` makes too.

use std::fmt::{self, Display, Formatter};

use weir_fabric::Fabric;
use weir_input::Error;
use weir_lab::batch::{Progress, in_parallel};
use weir_results::{Meter, Results};
use weir_scenario::{Overrides, Scenario};

use super::StudyOptions;
use super::evidence::{Cell, FLOWS_FAIL};
use super::measure::Measure;
use super::samples::Samples;

/// The value of a key that follows the run's seed, as in `--seed N`.
pub(super) const SEED: &str = "N";

/// Assignments or a command, with the seed in the place of each [`SEED`].
pub(super) fn seeded(text: &str, seed: u64) -> String {
    let word = |word: &str| match word.split_once('=') {
        Some((key, SEED)) => format!("{key}={seed}"),
        _ => word.into(),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// A built-in scenario with some changes. It prints as its command, without the seed.
#[derive(Clone, Debug)]
pub(super) struct Case {
    scenario: &'static str,
    cc: Option<String>,
    assignments: Vec<String>,
}

impl Case {
    pub(crate) fn new(scenario: &'static str) -> Self {
        Self { scenario, cc: None, assignments: Vec::new() }
    }

    pub(crate) fn cc(&self, name: &str) -> Self {
        Self { cc: Some(name.into()), ..self.clone() }
    }

    /// Adds a `--set` for each word.
    pub(crate) fn set(&self, assignments: &str) -> Self {
        let mut case = self.clone();
        case.assignments.extend(assignments.split_whitespace().map(String::from));
        case
    }
}

impl Display for Case {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "weir run {}", self.scenario)?;
        self.cc.iter().try_for_each(|name| write!(out, " --cc {name}"))?;
        self.assignments.iter().try_for_each(|assignment| write!(out, " --set {assignment}"))
    }
}

/// What was kept of a case's run under each seed, or nothing if any of them [failed](Results::failures).
#[derive(Clone, Debug)]
pub(super) struct Runs<T>(Option<Vec<T>>);

impl<T> Runs<T> {
    pub(crate) fn measure(&self, measure: &Measure<T>) -> Cell {
        let Some(runs) = &self.0 else { return Cell::without(FLOWS_FAIL) };
        runs.iter().map(measure.of).collect::<Option<_>>().map_or_else(|| Cell::without(measure.missing), Cell::of)
    }
}

/// What a study works with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bench<'a> {
    pub options: &'a StudyOptions,
    pub seeds: &'a [u64],
}

impl Bench<'_> {
    /// One value for the whole study, and another for a quick one.
    pub(crate) fn either<T>(&self, whole: T, quick: T) -> T {
        if self.options.quick { quick } else { whole }
    }

    pub(crate) fn load(&self, case: &Case, seed: u64) -> Result<Scenario, Error> {
        let set = case.assignments.iter().map(|assignment| seeded(assignment, seed).parse()).collect::<Result<_, _>>();
        let mut overrides = Overrides::default();
        overrides.cc = case.cc.as_deref().map(str::parse).transpose().map_err(Error::Input)?;
        (overrides.seed, overrides.set) = (Some(seed), set.map_err(Error::Input)?);
        overrides.registry = self.options.registry.clone();
        Scenario::load(case.scenario.as_ref(), &overrides)
    }

    /// Runs each case under each seed, in the model. A case that measures queues or rates has samples of them.
    pub(crate) fn run<T: Send>(
        &self,
        cases: &[Case],
        keep: impl Fn(&Results, &Samples) -> T + Sync,
    ) -> Result<Vec<Runs<T>>, Error> {
        let runs =
            self.run_all(cases, |results, samples| Ok(results.failures().is_empty().then(|| keep(results, samples))))?;
        Ok(runs.into_iter().map(|seeds| Runs(seeds.into_iter().collect())).collect())
    }

    /// The same, by case and seed, for a study that looks at failed runs too.
    pub(crate) fn run_all<T: Send>(
        &self,
        cases: &[Case],
        keep: impl Fn(&Results, &Samples) -> Result<T, Error> + Sync,
    ) -> Result<Vec<Vec<T>>, Error> {
        let tasks: Vec<_> = cases.iter().flat_map(|case| self.seeds.iter().map(move |&seed| (case, seed))).collect();
        let Some(first) = cases.first() else { return Ok(Vec::new()) };
        let runs = self.each(first.scenario, tasks, |(case, seed)| simulate(&self.load(case, seed)?, &keep));
        let mut runs = runs?.into_iter();
        Ok(cases.iter().map(|_| runs.by_ref().take(self.seeds.len()).collect()).collect())
    }

    /// Does tasks that each make a run of a scenario, side by side, and tells of their progress.
    pub(crate) fn each<Task: Send, T: Send>(
        &self,
        scenario: &str,
        tasks: Vec<Task>,
        work: impl Fn(Task) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        (self.options.on_runs)(scenario, tasks.len());
        let progress = Progress::new(tasks.len(), self.options.on_progress);
        in_parallel(self.options.jobs, tasks, |task| progress.after(work(task)))
    }
}

/// Runs a scenario in the model.
pub(super) fn simulate<T>(scenario: &Scenario, keep: impl FnOnce(&Results, &Samples) -> T) -> T {
    let (mut meter, mut samples) = (Meter::new(scenario.plan(), scenario.measure()), Samples::default());
    let outcome = samples.watch(scenario, meter.watch(Fabric::new(scenario.plan()))).run();
    keep(&Results::new(scenario, outcome, meter, None), &samples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_whose_flows_fail_has_no_figure_and_the_next_keeps_its_own() {
        let bench = Bench { options: &StudyOptions::new(""), seeds: &[4, 5] };
        let case = Case::new("incast").set("flows.0.size=10KB");
        let runs = bench.run(&[case.set("stop=1us"), case], |results, _| results.summary().seed).unwrap();
        let cells: Vec<_> =
            runs.iter().map(|runs| runs.measure(&Measure::new("", 0, |&seed| Some(seed as f64)))).collect();
        assert_eq!(cells, [Cell::without(FLOWS_FAIL), Cell::of(vec![4.0, 5.0])]);
    }
}
