//! A scenario under every combination of some keys' values, and several seeds.

mod files;
mod page;
mod store;
mod table;
mod variation;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use weir_folder::{Claim, Maker, Staging};
use weir_input::{Error, names};
use weir_model::units::Bytes;
use weir_report::shell::{command, operand};
use weir_scenario::{Overrides, Scenario};

use self::store::{Point, Store};
pub use self::table::Swept;
pub use self::variation::Variation;
use crate::batch::{Progress, in_parallel, seeds};
use crate::{Criteria, Options, Trial, run};

const MAX_POINTS: usize = 100_000;

/// A sweep that has been checked, and can be run whole or in shares. While it lives, only the same sweep can write to its
/// folder.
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
    criteria: Criteria,
    /// Each set of edges that its classes of size have.
    class_edges: BTreeSet<Vec<Bytes>>,
    build: String,
    inputs: BTreeSet<PathBuf>,
    /// Keeps others out between its steps.
    _hold: Option<Arc<Staging>>,
}

/// What became of a combination under one seed.
#[derive(Clone, Debug)]
enum Fate {
    Made(Box<Point>),
    /// It is from another build than the points that are ranked.
    Outdated(Box<Point>),
    /// Its values do not go together.
    Refused(String),
    Pending,
}

impl Fate {
    fn point(&self) -> Option<&Point> {
        if let Self::Made(point) | Self::Outdated(point) = self { Some(point) } else { None }
    }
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
        if source.to_str().is_none() {
            return Err(Error::Input(format!("{}: a sweep's files can hold only names in UTF-8", source.display())));
        }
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
        let (mut proven, mut sample, mut inputs) = (BTreeSet::new(), None, BTreeSet::new());
        let mut class_edges = BTreeSet::new();
        let mut note = |scenario: &Scenario| {
            inputs.extend(run::inputs(scenario, options));
            class_edges.insert(scenario.measure().sizes.clone());
        };
        for (axis, variation) in variations.iter().enumerate() {
            for step in 0..variation.steps.len() {
                if proven.contains(&(axis, step)) {
                    continue;
                }
                let candidates = combinations.iter().filter(|steps| steps[axis] == step);
                let loaded = candidates.map(|steps| load(steps).map(|scenario| (steps, scenario)));
                let (steps, scenario) = loaded.find_or_first(Result::is_ok).expect("each step is in a combination")?;
                proven.extend(steps.iter().copied().enumerate());
                note(&scenario);
                sample.get_or_insert(scenario);
            }
        }
        let sample = sample.map_or_else(|| load(&[]), Ok)?;
        note(&sample);
        let sweep = Self {
            source: source.into(),
            overrides: overrides.clone(),
            seeds: seeds(sample.plan().setup().seed, seed_count)?,
            options: options.clone(),
            build: store::this_build()?,
            _hold: None,
            criteria: Criteria::default(),
            class_edges,
            variations,
            combinations,
            sample,
            inputs,
        };
        Ok(Self { _hold: Some(Arc::new(sweep.stage(&[])?)), ..sweep })
    }

    /// The same, ranked in another way. Its points stay the same ones.
    pub fn ranked(self, criteria: &Criteria) -> Result<Self, Error> {
        Ok(Self { criteria: criteria.resolve(&self.class_edges.iter().map(Vec::as_slice).collect_vec())?, ..self })
    }

    /// A place to write its results and these files. All shares of it can have one at once.
    pub fn stage(&self, others: &[&str]) -> Result<Staging, Error> {
        let team = [self.build.clone()].into_iter().chain(self.arguments_of_runs()).join("\n");
        let claim = Claim::new(Maker::Sweep, [files::CSV, weir_report::page::FILE].iter().chain(others).copied());
        Staging::new(&self.options.out, claim.reading(&self.inputs).shared(team, store::FOLDER))
    }

    /// How many runs it has.
    pub fn points(&self) -> usize {
        self.combinations.len() * self.seeds.len()
    }

    /// The words after `weir sweep` that give it, without `--out`.
    pub fn arguments(&self) -> Vec<String> {
        self.arguments_of_runs().into_iter().chain(self.criteria.flags()).collect()
    }

    fn arguments_of_runs(&self) -> Vec<String> {
        let varied = self.variations.iter().flat_map(|variation| ["--vary".into(), variation.to_string()]);
        let seeds = ["--seeds".into(), self.seeds.len().to_string()];
        [operand(self.sample.name())].into_iter().chain(self.overrides.flags()).chain(varied).chain(seeds).collect()
    }

    /// Makes the points that `is_mine` takes by their number from 0, `jobs` at a time or one on each core if that is 0.
    /// Each is stored as it ends, and one that this build has stored is not made again. Returns how many were made.
    pub fn run(&self, jobs: usize, is_mine: impl Fn(usize) -> bool) -> Result<usize, Error> {
        let (store, staging) = (Store::new(&self.options.out), self.stage(&[])?);
        let points: Vec<_> = (0..self.points()).filter(|&point| is_mine(point)).collect();
        let progress = Progress::new(points.len(), self.options.on_progress);
        let made = in_parallel(jobs, points, |point| progress.after(self.make(&store, &staging, point)))?;
        Ok(made.into_iter().filter(|is_new| *is_new).count())
    }

    /// Whether this build has stored every point, but for those that are refused.
    pub fn is_complete(&self) -> Result<bool, Error> {
        let is_done = |fate: Fate| matches!(fate, Fate::Made(_) | Fate::Refused(_));
        self.fates().flatten_ok().process_results(|mut fates| fates.all(is_done))
    }

    /// What is stored of it so far, unless that is nothing. One build's points are ranked: this one's if it has made any,
    /// and otherwise those of the build that has made most.
    pub fn gather(&self) -> Result<Swept<'_>, Error> {
        let mut fates: Vec<_> = self.fates().flatten_ok().try_collect()?;
        let builds = fates.iter().filter_map(Fate::point).map(|point| point.build.clone()).counts();
        let rank = |(build, count): &(String, usize)| (*build == self.build, *count, build.clone());
        let Some((build, _)) = builds.into_iter().max_by_key(rank) else {
            let out = self.options.out.display();
            return Err(Error::Input(format!(
                "{out} holds no point of this sweep that was made from its files as they are now"
            )));
        };
        for fate in &mut fates {
            if let Fate::Outdated(point) = fate
                && point.build == build
            {
                *fate = Fate::Made(point.clone());
            }
        }
        Ok(Swept::new(self, fates))
    }

    /// By combination, and then by seed.
    fn fates(&self) -> impl Iterator<Item = Result<Vec<Fate>, Error>> {
        let store = Store::new(&self.options.out);
        (0..self.points()).step_by(self.seeds.len()).map(move |first| {
            let numbers = first..first + self.seeds.len();
            let points: Vec<_> = numbers.map(|point| store.find(&self.identity(point))).try_collect()?;
            let is_current = |point: &Point| point.build == self.build;
            // This build may refuse what another has run.
            let refusal = if points.iter().flatten().any(is_current) { None } else { self.load(first).err() };
            let fate = |point: Option<Point>| match (point, &refusal) {
                (_, Some(error)) => Fate::Refused(error.to_string()),
                (Some(point), _) if is_current(&point) => Fate::Made(point.into()),
                (Some(point), _) => Fate::Outdated(point.into()),
                (None, _) => Fate::Pending,
            };
            Ok(points.into_iter().map(fate).collect())
        })
    }

    fn make(&self, store: &Store, staging: &Staging, point: usize) -> Result<bool, Error> {
        let identity = self.identity(point);
        if store.find(&identity)?.is_some_and(|stored| stored.build == self.build) {
            return Ok(false);
        }
        // `gather` tells of values that do not go together.
        let Ok(scenario) = self.load(point) else { return Ok(false) };
        let mut trial = Trial::of(String::new(), &run::measure(&scenario, &self.options)?);
        trial.warnings.splice(..0, scenario.warnings().iter().cloned());
        let made = Point::new(self.build.clone(), self.command(point), scenario.inputs(), trial);
        Store::add(staging, &identity, &made).map(|()| true)
    }

    fn load(&self, point: usize) -> Result<Scenario, Error> {
        load(&self.source, &self.overrides_of(point), &self.options)
    }

    /// The arguments of a point's run, the same for `./a.toml` and `a.toml`.
    fn identity(&self, point: usize) -> Vec<String> {
        let path: PathBuf =
            Path::new(self.sample.name()).components().filter(|part| *part != Component::CurDir).collect();
        [path.display().to_string()].into_iter().chain(self.overrides_of(point).flags()).collect()
    }

    fn overrides_of(&self, point: usize) -> Overrides {
        let (steps, seed) = (&self.combinations[point / self.seeds.len()], self.seeds[point % self.seeds.len()]);
        let overrides = changed(&self.overrides, &self.variations, steps).expect("each step has been applied before");
        overrides.with_seed(seed)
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
        if steps.is_empty() { "the scenario as it is".into() } else { pairs.map(word).join(" ") }
    }

    /// The `weir run` that makes a point.
    fn command(&self, point: usize) -> String {
        command("run", self.sample.name(), self.overrides_of(point).flags())
    }
}

fn changed(overrides: &Overrides, variations: &[Variation], steps: &[usize]) -> Result<Overrides, Error> {
    let (fixed, mut overrides) = (overrides.set.len(), overrides.clone());
    for (variation, &step) in variations.iter().zip(steps) {
        variation.apply(step, &mut overrides).map_err(|why| Error::Input(format!("--vary {variation}: {why}")))?;
    }
    // A point stays the same one when the variations come in another order.
    overrides.set[fixed..].sort_by(|a, b| a.key.cmp(&b.key));
    Ok(overrides)
}

fn load(source: &Path, overrides: &Overrides, options: &Options) -> Result<Scenario, Error> {
    let scenario = Scenario::load(source, overrides)?;
    run::check(&scenario, options).map(|()| scenario)
}
