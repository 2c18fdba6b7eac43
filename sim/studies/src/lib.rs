//! Studies: a paper's claim, set beside what Weir measures.
//!
//! A study is a module with a [`Study`], listed in [`STUDIES`]. It turns a [`Bench`] into plain [`Evidence`], by runs
//! of the fabric or in any other way, and neither prints nor writes.

mod bench;
mod dart;
mod encc;
mod evidence;
mod files;
mod grid;
mod lids;
mod lines;
mod lossy;
mod measure;
mod page;
mod receiver;
mod robustness;
mod samples;
mod text;
mod updown;

use std::path::PathBuf;

use serde::Serialize;
use weir_input::{Error, names};
use weir_lab::batch;
use weir_results::VERSION;
use weir_scenario::Registry;

use self::bench::Bench;
use self::evidence::Evidence;

static STUDIES: [Study; 6] = [lossy::STUDY, encc::STUDY, dart::STUDY, updown::STUDY, lids::STUDY, robustness::STUDY];

/// A paper's claim, and the experiments that test it.
#[derive(Clone, Copy, Debug)]
pub struct Study {
    name: &'static str,
    question: &'static str,
    paper: &'static str,
    claim: &'static str,
    /// How many it runs by default.
    seeds: u64,
    gather: fn(&Bench) -> Result<Evidence, Error>,
}

/// How a study is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StudyOptions {
    /// The folder for its files.
    pub out: PathBuf,
    /// Whether it makes fewer and shorter runs, to be tried out.
    pub quick: bool,
    /// The seed that the others count up from.
    pub first_seed: u64,
    /// How many seeds it runs. The default is the study's own, or 1 if it is quick.
    pub seeds: Option<u64>,
    /// How many runs are made at a time; 0 for one on each core. It does not change the results.
    pub jobs: usize,
    /// The algorithms that it may name.
    pub registry: Registry,
    /// Called with a scenario's name and a number of runs, before they are made.
    pub on_runs: fn(&str, usize),
    /// Called with how many of those are made, and their number.
    pub on_progress: fn(u64, u64),
}

impl StudyOptions {
    /// The whole study from seed 1, on all cores.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        let (out, registry) = (out.into(), Registry::default());
        Self {
            out,
            quick: false,
            first_seed: 1,
            seeds: None,
            jobs: 0,
            registry,
            on_runs: |_, _| (),
            on_progress: |_, _| (),
        }
    }
}

/// What a study found. It serializes as `study.json`, and prints as text for people.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    version: u32,
    study: &'static str,
    question: &'static str,
    paper: &'static str,
    claim: &'static str,
    quick: bool,
    seeds: Vec<u64>,
    #[serde(flatten)]
    evidence: Evidence,
}

impl Study {
    /// Every study.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        STUDIES.iter()
    }

    /// The study of that name, in any case.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|study| names::same(study.name, name))
    }

    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        self.name
    }

    /// What it asks, in a line.
    pub fn question(&self) -> &str {
        self.question
    }

    /// Makes its experiments and writes its files. A claim that fails is a result, not an error.
    pub fn run(&self, options: &StudyOptions) -> Result<Report, Error> {
        let seeds = options.seeds.unwrap_or(if options.quick { 1 } else { self.seeds });
        let seeds = batch::seeds(options.first_seed, seeds)?;
        let staging = self.stage(options)?;
        let report = self.report(options, seeds)?;
        report.write(&staging)?;
        staging.publish()?;
        Ok(report)
    }

    fn report(&self, options: &StudyOptions, seeds: Vec<u64>) -> Result<Report, Error> {
        let Self { name, question, paper, claim, gather, .. } = *self;
        let evidence = gather(&Bench { options, seeds: &seeds })?;
        Ok(Report { version: VERSION, study: name, question, paper, claim, quick: options.quick, seeds, evidence })
    }
}
