//! A situation under every algorithm and seed.

use itertools::Itertools;
use weir_input::Error;
use weir_lab::batch::in_parallel;

use super::optimum::Optimum;
use super::run::{GOODPUT, OF_OPTIMUM, Run};
use super::situations::Situation;
use crate::bench::{Bench, Case, simulate};
use crate::evidence::{Cell, FLOWS_FAIL};
use crate::measure::Measure;

/// The algorithms whose best goodput is a yardstick.
const CONTENDERS: [&str; 4] = ["dcqcn", "hpcc", "encc", "dart"];

/// Why an algorithm has no figures in a situation.
pub(super) enum Missing {
    /// The scenario was refused, for this reason.
    Refused(String),
    FlowsFail,
}

impl Missing {
    pub(super) fn cell(&self) -> Cell {
        Cell::without(if let Self::Refused(_) = self { "cannot run" } else { FLOWS_FAIL })
    }
}

pub(super) struct Trial {
    pub label: &'static str,
    /// By seed, without `--cc`.
    pub commands: Vec<String>,
    /// In Gb/s.
    pub optimum: Cell,
    /// Each algorithm's name, and its runs by seed.
    runs: Vec<(String, Result<Vec<Run>, Missing>)>,
}

impl Trial {
    /// Runs a situation with some more `keys`.
    pub(super) fn run(bench: &Bench, algorithms: &[String], situation: &Situation, keys: &str) -> Result<Self, Error> {
        let cases: Vec<_> = bench.seeds.iter().map(|&seed| (situation.case(seed).set(keys), seed)).collect();
        let optimum = |(case, seed): &(Case, u64)| Ok(Optimum::of(&bench.load(&case.cc("none"), *seed)?));
        let optima = in_parallel(bench.options.jobs, cases.iter().collect(), optimum)?;
        let tasks = algorithms.iter().cartesian_product(cases.iter().zip(&optima)).collect();
        let runs = bench.each(situation.scenario, tasks, |(algorithm, ((case, seed), optimum))| {
            let scenario =
                bench.load(&case.cc(algorithm), *seed).map_err(|why| Missing::Refused(cause(&why.to_string())));
            Ok(scenario.and_then(|scenario| {
                let run =
                    simulate(&scenario, |it, samples| it.failures().is_empty().then(|| Run::of(it, samples, optimum)));
                run.ok_or(Missing::FlowsFail)
            }))
        })?;
        let mut runs = runs.into_iter();
        let mut seeds = || runs.by_ref().take(cases.len()).collect_vec().into_iter().collect();
        Ok(Self {
            label: situation.label,
            commands: cases.iter().map(|(case, seed)| format!("{case} --seed {seed}")).collect(),
            optimum: Cell::of(optima.iter().map(|optimum| optimum.goodput / 1e9).collect()),
            runs: algorithms.iter().map(|algorithm| (algorithm.clone(), seeds())).collect(),
        })
    }

    pub(super) fn runs(&self, algorithm: &str) -> Result<&Vec<Run>, &Missing> {
        self.runs.iter().find(|(name, _)| name == algorithm).expect("every registry has Weir's own").1.as_ref()
    }

    pub(super) fn cell(&self, algorithm: &str, measure: &Measure<Run>) -> Cell {
        self.runs(algorithm).map_or_else(Missing::cell, |runs| {
            runs.iter().map(measure.of).collect::<Option<_>>().map_or_else(|| Cell::without(measure.missing), Cell::of)
        })
    }

    /// An algorithm's goodput in percent of the best contender's, seed by seed.
    pub(super) fn of_best(&self, algorithm: &str) -> Cell {
        let contenders = CONTENDERS.iter().map(|name| self.cell(name, &GOODPUT)).filter(|cell| cell.missing.is_none());
        let own = self.cell(algorithm, &GOODPUT);
        contenders.reduce(|best, next| best.against(&next, f64::max)).map_or(own.clone(), |best| own.percent_of(&best))
    }

    /// Whether some contender gets clearly more than the optimum.
    pub(super) fn is_best_unfair(&self) -> bool {
        CONTENDERS.iter().any(|name| self.cell(name, &OF_OPTIMUM).spread.is_some_and(|spread| spread.max > 105.0))
    }

    /// How many flows end at another time than in `twin`.
    pub(super) fn changed_flows(&self, twin: &Self, algorithm: &str) -> Cell {
        let changed =
            |(own, twin): (&Run, &Run)| own.finishes.iter().zip(&twin.finishes).filter(|(a, b)| a != b).count();
        match (self.runs(algorithm), twin.runs(algorithm)) {
            (Ok(own), Ok(twin)) => Cell::of(own.iter().zip(twin).map(|runs| changed(runs) as f64).collect()),
            (Err(missing), _) | (_, Err(missing)) => missing.cell(),
        }
    }
}

/// A refusal without the keys and the flow that it begins with, which are the study's and not the reader's.
fn cause(refusal: &str) -> String {
    let after_flow = refusal.split_once(": flow ").and_then(|(_, rest)| rest.split_once(": "));
    after_flow.map_or(refusal, |(_, cause)| cause).into()
}
