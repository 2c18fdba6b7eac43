//! A scenario under every combination of some keys' values, and several seeds.

mod files;
mod page;
mod store;
mod table;
mod variation;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::store::{Point, Store};
pub use self::table::Swept;
pub use self::variation::Variation;
use crate::batch::{Tally, command, in_parallel, seeds};
use crate::{Error, Options, Overrides, Scenario, Trial, names, run};

const MAX_POINTS: usize = 100_000;

/// A sweep that has been checked, and can be run whole or in shares.
#[derive(Clone, Debug)]
pub struct Sweep {
    source: PathBuf,
    overrides: Overrides,
    variations: Vec<Variation>,
    /// For each combination, its step of each variation.
    combinations: Vec<Vec<usize>>,
    seeds: Vec<u64>,
    options: Options,
    /// The first scenario that can run.
    sample: Scenario,
    warnings: Vec<String>,
}

/// What became of a combination under one seed.
#[derive(Clone, Debug)]
enum Fate {
    Made(Box<Point>),
    /// Its values do not go together.
    Refused(String),
    Pending,
}

impl Sweep {
    /// Checks that each value can run in some combination. The seeds count up from the scenario's.
    pub fn new(
        source: &Path,
        overrides: &Overrides,
        variations: Vec<Variation>,
        seed_count: u64,
        options: &Options,
    ) -> Result<Self, Error> {
        let keys = variations.iter().flat_map(|variation| &variation.keys);
        if let Some(key) = keys.duplicates_by(|key| names::folded(key).collect::<String>()).next() {
            return Err(Error::Input(format!("{key} is varied twice")));
        }
        let counts = variations.iter().map(|variation| variation.steps.len());
        let points = counts.clone().fold(seeds(0, seed_count)?.len(), usize::saturating_mul);
        if points > MAX_POINTS {
            return Err(Error::Input(format!("that is {points} runs, but a sweep has at most {MAX_POINTS}")));
        }
        let combinations: Vec<Vec<_>> = counts.map(|count| 0..count).multi_cartesian_product().collect();

        let load = |steps: &[usize]| load(source, &changed(overrides, &variations, steps)?, options);
        let (mut proven, mut sample, mut warnings) = (BTreeSet::new(), None, Vec::new());
        for (axis, variation) in variations.iter().enumerate() {
            for step in 0..variation.steps.len() {
                if proven.contains(&(axis, step)) {
                    continue;
                }
                let candidates = combinations.iter().filter(|steps| steps[axis] == step);
                let loaded = candidates.map(|steps| load(steps).map(|scenario| (steps, scenario)));
                let (steps, scenario) = loaded.find_or_first(Result::is_ok).expect("each step is in a combination")?;
                proven.extend(steps.iter().copied().enumerate());
                warnings.extend(scenario.warnings().iter().cloned());
                sample.get_or_insert(scenario);
            }
        }
        let sample = sample.map_or_else(|| load(&[]), Ok)?;
        Ok(Self {
            source: source.into(),
            overrides: overrides.clone(),
            seeds: seeds(sample.plan().setup().seed, seed_count)?,
            options: options.clone(),
            warnings: sample.warnings().iter().cloned().chain(warnings).unique().collect(),
            variations,
            combinations,
            sample,
        })
    }

    /// How many runs it has.
    pub fn points(&self) -> usize {
        self.combinations.len() * self.seeds.len()
    }

    /// The words after `weir sweep` that give it, without `--out`.
    pub fn arguments(&self) -> Vec<String> {
        let varied = self.variations.iter().flat_map(|variation| ["--vary".into(), variation.to_string()]);
        let seeds = ["--seeds".into(), self.seeds.len().to_string()];
        [self.sample.name().into()].into_iter().chain(self.overrides.flags()).chain(varied).chain(seeds).collect()
    }

    /// Makes the points that `is_mine` takes by their number from 0, `jobs` at a time or one on each core if that is 0.
    /// Each is stored as it ends, and one that is stored already is not made again. Returns how many were made.
    pub fn run(&self, jobs: usize, is_mine: impl Fn(usize) -> bool) -> Result<usize, Error> {
        let store = Store::new(&self.options.out);
        let points: Vec<_> = (0..self.points()).filter(|&point| is_mine(point)).collect();
        let tally = Tally::new(points.len(), self.options.on_progress);
        let made = in_parallel(jobs, points, |point| tally.after(self.make(&store, point)))?;
        Ok(made.into_iter().filter(|is_new| *is_new).count())
    }

    /// What is stored of it so far.
    pub fn gather(&self) -> Result<Swept<'_>, Error> {
        let store = Store::new(&self.options.out);
        let mut fates = Vec::new();
        for (combination, steps) in self.combinations.iter().enumerate() {
            let numbers = (0..self.seeds.len()).map(|seed| combination * self.seeds.len() + seed);
            let points: Vec<_> = numbers.map(|point| store.find(&self.command(point))).try_collect()?;
            let refusal = || load(&self.source, &changed(&self.overrides, &self.variations, steps)?, &self.options);
            let missing = match points.iter().all(Option::is_none).then(refusal) {
                Some(Err(error)) => Fate::Refused(error.to_string()),
                _ => Fate::Pending,
            };
            fates.extend(points.into_iter().map(|point| point.map_or(missing.clone(), |it| Fate::Made(Box::new(it)))));
        }
        Ok(Swept::new(self, fates))
    }

    fn make(&self, store: &Store, point: usize) -> Result<bool, Error> {
        let command = self.command(point);
        if store.find(&command)?.is_some() {
            return Ok(false);
        }
        // `gather` tells of values that do not go together.
        let Ok(scenario) = load(&self.source, &self.overrides_of(point), &self.options) else { return Ok(false) };
        let trial = Trial::of(String::new(), &run::measure(&scenario, &self.options)?);
        store.add(&Point::new(command, scenario.inputs(), trial)).map(|()| true)
    }

    fn overrides_of(&self, point: usize) -> Overrides {
        let (steps, seed) = (&self.combinations[point / self.seeds.len()], self.seeds[point % self.seeds.len()]);
        let overrides = changed(&self.overrides, &self.variations, steps).expect("each step has been applied before");
        Overrides { seed: Some(seed), ..overrides }
    }

    /// The steps of the first variations, in words. A key goes by its last part, unless another ends the same.
    fn label(&self, steps: &[usize]) -> String {
        let last = |key: &str| key.rsplit('.').next().unwrap_or(key).to_owned();
        let are_apart = self.variations.iter().flat_map(|variation| &variation.keys).map(|key| last(key)).all_unique();
        let pairs = self.variations.iter().zip(steps).flat_map(|(it, &step)| it.keys.iter().zip(&it.steps[step]));
        let word = |(key, value): (&String, &String)| match key.as_str() {
            "cc" => value.clone(),
            _ => format!("{}={value}", if are_apart { last(key) } else { key.clone() }),
        };
        pairs.map(word).join(" ")
    }

    /// The `weir run` that makes a point.
    fn command(&self, point: usize) -> String {
        command("run", self.sample.name(), self.overrides_of(point).flags())
    }
}

fn changed(overrides: &Overrides, variations: &[Variation], steps: &[usize]) -> Result<Overrides, Error> {
    let mut overrides = overrides.clone();
    for (variation, &step) in variations.iter().zip(steps) {
        variation.apply(step, &mut overrides).map_err(|why| Error::Input(format!("--vary {variation}: {why}")))?;
    }
    Ok(overrides)
}

fn load(source: &Path, overrides: &Overrides, options: &Options) -> Result<Scenario, Error> {
    let scenario = Scenario::load(source, overrides)?;
    run::check(&scenario, options).map(|()| scenario)
}
