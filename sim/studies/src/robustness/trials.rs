//! All the study's runs.

use weir_input::Error;
use weir_scenario::Algorithm;

use super::run::TAIL;
use super::situations::{self, IDLE, LONG_HAUL, QUICK};
use super::trial::Trial;
use crate::bench::Bench;
use crate::evidence::Cell;

pub(super) struct Trials {
    /// All that are registered.
    pub algorithms: Vec<String>,
    pub all: Vec<Trial>,
    /// Of the situations that have one, under their labels.
    pub twins: Vec<Trial>,
}

impl Trials {
    pub(super) fn run(bench: &Bench) -> Result<Self, Error> {
        let registered = bench.options.registry.algorithms().filter(|it| matches!(it, Algorithm::Registered(_)));
        let algorithms: Vec<_> = registered.map(|algorithm| algorithm.to_string()).collect();
        let (mut all, mut twins) = (Vec::new(), Vec::new());
        for situation in situations::ALL.iter().filter(|it| bench.either(true, QUICK.contains(&it.label))) {
            all.push(Trial::run(bench, &algorithms, situation, "")?);
            twins.extend(situation.twin.map(|keys| Trial::run(bench, &algorithms, situation, keys)).transpose()?);
        }
        Ok(Self { algorithms, all, twins })
    }

    /// A situation that even the quick study has.
    pub(super) fn named(&self, label: &str) -> &Trial {
        self.all.iter().find(|trial| trial.label == label).expect("every study runs it")
    }

    /// Those with something idle, each with its twin.
    pub(super) fn idle(&self) -> impl Iterator<Item = (&Trial, &Trial)> {
        self.twins.iter().filter(|twin| IDLE.contains(&twin.label)).map(|twin| (self.named(twin.label), twin))
    }

    /// The long-haul situation, and its twin.
    pub(super) fn long_haul(&self) -> [&Trial; 2] {
        [self.named(LONG_HAUL), self.twins.iter().find(|twin| twin.label == LONG_HAUL).expect("it has a twin")]
    }

    /// By how many percent the long-haul flow raises the local flows' p99 slowdown.
    pub(super) fn local_rise(&self, algorithm: &str) -> Cell {
        let [with, without] = self.long_haul().map(|trial| trial.cell(algorithm, &TAIL));
        with.against(&without, |with, without| 100.0 * (with / without - 1.0))
    }
}
