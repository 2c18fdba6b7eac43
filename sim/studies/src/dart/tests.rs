//! What Dart must keep, on the study's own scenarios at full length.

use super::*;
use crate::StudyOptions;
use crate::evidence::Conclusion;

fn check(experiment: fn(&Bench, &mut Evidence) -> Result<(), Error>) {
    let mut evidence = Evidence::default();
    experiment(&Bench { options: &StudyOptions::new(""), seeds: &[1, 2, 3] }, &mut evidence).unwrap();
    assert!(evidence.findings.iter().map(|it| it.verdict).eq([Conclusion::Holds]), "{:?}", evidence.findings);
}

#[test]
fn an_incast_keeps_the_link_busy_and_its_queue_short_without_dcqcn() {
    check(kinds::at_receiver);
}

#[test]
fn look_ahead_lowers_the_peak_queue() {
    check(kinds::look_ahead);
}

#[test]
fn deflection_spares_short_messages_a_local_queue() {
    check(kinds::local);
}

#[test]
fn under_dispersed_congestion_dcqcn_governs() {
    check(kinds::spread);
}
