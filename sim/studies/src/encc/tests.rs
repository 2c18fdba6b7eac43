//! What ENCC must keep, on the study's own scenarios at full length.

use super::*;
use crate::StudyOptions;
use crate::evidence::Conclusion;

/// Holds an experiment to all of its findings, under the first so many algorithms.
fn check(algorithms: usize, findings: usize, experiment: impl Fn(&mut Encc) -> Result<(), Error>) {
    let bench = Bench { options: &StudyOptions::new(""), seeds: &[1, 2, 3] };
    let mut study = Encc { bench: &bench, algorithms: &ALGORITHMS[..algorithms], evidence: Evidence::default() };
    experiment(&mut study).unwrap();
    assert_eq!(study.evidence.findings.len(), findings);
    study.evidence.findings.iter().for_each(|finding| assert_eq!(finding.verdict, Conclusion::Holds, "{finding:?}"));
}

#[test]
fn an_incast_keeps_the_link_busy_and_ends_together_and_falls_back_on_dcqcn() {
    check(2, 2, |study| study.incast());
}

#[test]
fn a_thousand_senders_keep_a_short_queue_even_if_notices_are_lost() {
    check(1, 1, |study| study.crowd());
}

#[test]
fn up_to_sixteen_flows_are_soon_fair_again() {
    check(1, 2, |study| study.fairness(&Vec::from_iter(1..=16)));
}
