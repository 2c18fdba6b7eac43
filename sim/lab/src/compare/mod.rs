//! The same flows under several algorithms, over several seeds.

pub(crate) mod columns;
mod criteria;
mod figures;
pub(crate) mod findings;
mod page;
pub(crate) mod ranking;
pub(crate) mod table;

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use weir_folder::{Claim, Maker, Staging, write_file, write_json};
use weir_input::Error;
use weir_report::page::Section;
use weir_report::shell::command;
use weir_results::{Results, Summary, VERSION};
use weir_scenario::{Overrides, Registry, Scenario};

pub use self::criteria::{Criteria, Requirement};
pub use self::figures::Figure;
pub use self::ranking::Rank;
use crate::Options;
use crate::batch::{Progress, in_parallel, seeds};
use crate::run::{self, record};

const JSON: &str = "compare.json";
const CSV: &str = "compare.csv";

/// What to compare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contest {
    /// The algorithms, by name. Each takes the place of [`Overrides::cc`] in turn.
    pub algorithms: Vec<String>,
    /// How many seeds each runs with, counting up from the scenario's.
    pub seeds: u64,
    /// How many runs are made at a time; 0 for one on each core. It does not change the results.
    pub jobs: usize,
    /// How they are ranked.
    pub criteria: Criteria,
}

impl Contest {
    /// Three seeds, on all cores.
    pub fn new(algorithms: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            algorithms: algorithms.into_iter().map(Into::into).collect(),
            seeds: 3,
            jobs: 0,
            criteria: Criteria::default(),
        }
    }

    /// The names as results spell them.
    fn names(&self, registry: &Registry) -> Result<Vec<String>, Error> {
        let names = self.algorithms.iter().map(|name| Ok(registry.find(&name.parse()?)?.to_string()));
        let names: Vec<_> = names.collect::<Result<_, String>>().map_err(Error::Input)?;
        let repeated = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name));
        match repeated {
            Some((_, name)) => Err(Error::Input(format!("--cc names {name:?} twice"))),
            None if names.is_empty() => Err(Error::Input("--cc names no algorithm".into())),
            None => Ok(names),
        }
    }
}

/// One run of a comparison or a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// Where its files are, within the comparison's folder. A sweep's runs have none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// Its [failed checks](weir_results::Results::failures).
    pub failures: Vec<String>,
    /// Its [warnings](weir_results::Results::warnings).
    pub warnings: Vec<String>,
    /// Its totals.
    pub summary: Summary,
}

impl Trial {
    pub(crate) fn of(folder: String, results: &Results) -> Self {
        Self {
            folder,
            failures: results.failures(),
            warnings: results.warnings().into(),
            summary: results.summary().clone(),
        }
    }
}

/// How one algorithm did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contender {
    /// Its name.
    pub cc: String,
    /// Where it stands among the others.
    pub rank: Rank,
    /// Its figures over all seeds. Every contender has the same ones, in the same order.
    pub figures: Vec<Figure>,
    /// Its runs, by seed.
    pub runs: Vec<Trial>,
}

impl Contender {
    pub(crate) fn new(cc: String, runs: Vec<Trial>) -> Self {
        Self { cc, rank: Rank::NoFigure, figures: Figure::over(&runs), runs }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.runs.iter().any(|trial| !trial.failures.is_empty())
    }

    pub(crate) fn figure(&self, name: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.name == name)
    }

    fn mean(&self, name: &str) -> Option<f64> {
        Some(self.figure(name)?.spread?.mean)
    }
}

/// What a comparison found: the content of `compare.json`. It prints as a table for people.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of the file's format.
    pub version: u32,
    /// The scenario's name or path.
    pub scenario: String,
    /// The seeds.
    pub seeds: Vec<u64>,
    /// What the scenario's author should know.
    pub warnings: Vec<String>,
    /// The algorithms, in the order given.
    pub algorithms: Vec<Contender>,
    #[serde(skip)]
    criteria: Criteria,
}

/// Runs a scenario under each algorithm and seed. Each run's files go in a folder under `runs/` in `options.out`.
pub fn compare(
    source: &Path,
    overrides: &Overrides,
    contest: &Contest,
    options: &Options,
) -> Result<Comparison, Error> {
    let names = contest.names(&overrides.registry)?;
    let load = |name: &str, seed: Option<u64>| {
        let mut overrides = overrides.clone();
        (overrides.cc, overrides.seed) = (Some(name.parse().map_err(Error::Input)?), seed);
        Scenario::load(source, &overrides)
    };

    // A scenario can be large, so these are only checked, and each run loads its own.
    let (mut first_seed, mut warnings, mut inputs, mut files) = (0, Vec::new(), Vec::new(), Vec::new());
    let mut criteria = Criteria::default();
    for name in &names {
        let scenario = load(name, overrides.seed)?;
        run::check(&scenario, options)?;
        inputs.extend(run::inputs(&scenario, options));
        (files, criteria) = (run::files(&scenario, options), contest.criteria.resolve(&[&scenario.measure().sizes])?);
        first_seed = scenario.plan().setup().seed;
        let new: Vec<_> = scenario.warnings().iter().filter(|warning| !warnings.contains(*warning)).cloned().collect();
        warnings.extend(new);
        let setup = scenario.plan().setup();
        if setup.flows.iter().all(|flow| setup.control_name(flow.control) != name) {
            warnings.push(format!("no flow runs {name}: each names an algorithm or a rate of its own"));
        }
    }
    let seeds = seeds(first_seed, contest.seeds)?;

    let runs: Vec<_> = names.iter().flat_map(|name| seeds.iter().map(move |&seed| (name, seed))).collect();
    let folder = |name: &str, seed: u64| format!("runs/{name}-{seed}");
    let files =
        runs.iter().cartesian_product(&files).map(|((name, seed), file)| format!("{}/{file}", folder(name, *seed)));
    let claim =
        Claim::new(Maker::Compare, [JSON, CSV, weir_report::page::FILE].map(String::from).into_iter().chain(files));
    let (staging, progress) =
        (Staging::new(&options.out, claim.reading(inputs))?, Progress::new(runs.len(), options.on_progress));
    let trials = in_parallel(contest.jobs, runs, |(name, seed)| {
        let (scenario, folder) = (load(name, Some(seed))?, folder(name, seed));
        let options = Options { out: staging.path().join(&folder), on_progress: |_, _| (), ..options.clone() };
        let (results, report) = progress.after(record(&scenario, &options))?;
        Ok((Trial::of(folder, &results), (seed == seeds[0]).then_some(report)))
    })?;
    let (trials, reports): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
    let own = ["--cc".into(), names.join(","), "--seeds".into(), seeds.len().to_string()];
    let mut common = overrides.clone();
    common.cc = None;
    let flags = common.flags().into_iter().chain(own).chain(criteria.flags()).collect();
    let reproduction = Section::reproduction(&command("compare", &source.to_string_lossy(), flags))
        .text("Each algorithm's own run, above, ends with its scenario as resolved.");

    for Trial { folder, warnings: own, .. } in &trials {
        warnings.extend(own.iter().map(|warning| format!("{folder}: {warning}")));
    }
    let contender = |(cc, runs): (String, &[Trial])| Contender::new(cc, runs.into());
    let mut algorithms = names.into_iter().zip(trials.chunks(seeds.len())).map(contender).collect_vec();
    ranking::rank(&mut algorithms, &criteria);
    let comparison =
        Comparison { version: VERSION, scenario: source.display().to_string(), seeds, warnings, algorithms, criteria };
    write_json(&staging.path().join(JSON), &comparison)?;
    write_file(&staging.path().join(CSV), |out| comparison.write_csv(out))?;
    staging.write(
        weir_report::page::FILE,
        &comparison.page(reports.into_iter().flatten().collect(), reproduction).html(),
    )?;
    staging.publish()?;
    Ok(comparison)
}

impl Comparison {
    /// The checks that failed in any run, each with its algorithm and seed; and whether the requirements left none.
    pub fn failures(&self) -> Vec<String> {
        let failures = self.trials().flat_map(|(cc, trial)| {
            trial.failures.iter().map(move |failure| format!("{cc}, seed {}: {failure}", trial.summary.seed))
        });
        failures.chain(ranking::failure(&self.algorithms, &self.criteria)).collect()
    }

    fn trials(&self) -> impl Iterator<Item = (&str, &Trial)> {
        self.algorithms.iter().flat_map(|contender| contender.runs.iter().map(|trial| (contender.cc.as_str(), trial)))
    }

    /// A row for each run, and a column for each figure.
    fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        let names = self.algorithms[0].figures.iter().map(|figure| figure.name.as_str());
        table.write_record(["version", "cc", "seed", "failed"].into_iter().chain(names).chain(["rank"]))?;
        for Contender { cc, rank, figures, runs } in &self.algorithms {
            for (index, Trial { summary, failures, .. }) in runs.iter().enumerate() {
                let run =
                    [VERSION.to_string(), cc.clone(), summary.seed.to_string(), (!failures.is_empty()).to_string()];
                let values = figures.iter().map(|figure| figure.values[index].map(|value| value.to_string()));
                table
                    .write_record(run.into_iter().chain(values.map(Option::unwrap_or_default)).chain([rank.word()]))?;
            }
        }
        table.flush()
    }
}
