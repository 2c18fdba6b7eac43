//! Every registered algorithm in ordinary situations, against the max-min fair optimum.

mod findings;
mod limit;
mod optimum;
mod run;
mod situations;
mod tables;
#[cfg(test)]
mod tests;
mod trial;
mod trials;

use weir_input::Error;

use self::trials::Trials;
use super::Study;
use super::bench::Bench;
use super::evidence::Evidence;

pub(super) const STUDY: Study = Study {
    name: "robustness",
    question: "How does each algorithm hold up on ordinary traffic?",
    paper: "None: the situations and the thresholds are Weir's own",
    claim: "An algorithm that wins on the workloads of its paper also fills the links, shares them fairly and costs \
            little in the ordinary situations beside them.",
    seeds: 3,
    gather,
};

fn gather(bench: &Bench) -> Result<Evidence, Error> {
    let trials = Trials::run(bench)?;
    let mut evidence = Evidence { findings: findings::of(&trials), sections: Vec::new() };
    trials.worst_cases(&mut evidence);
    trials.situations(&mut evidence);
    trials.distance(&mut evidence);
    Ok(evidence)
}
