//! The study's yardstick, against runs of every situation.

use std::sync::LazyLock;

use itertools::Itertools;

use super::run::{OF_OPTIMUM, WORST_OFF};
use super::situations::ALL;
use super::*;
use crate::StudyOptions;

static TRIALS: LazyLock<Trials> =
    LazyLock::new(|| Trials::run(&Bench { options: &StudyOptions::new(""), seeds: &[4] }).unwrap());

/// To give any flow more than its fair share, another must get less. The margin is for the window's edges.
#[test]
fn only_unfairness_beats_the_optimum() {
    for (trial, algorithm) in TRIALS.all.iter().cartesian_product(&TRIALS.algorithms) {
        let [all, least] = [OF_OPTIMUM, WORST_OFF].map(|measure| trial.cell(algorithm, &measure).mean());
        let is_explained = all < Some(100.5) || least.is_some_and(|least| least < 99.5);
        assert!(is_explained && least < Some(100.5), "{algorithm}, {}: {all:?} {least:?}", trial.label);
    }
}

/// A yardstick that is too generous, or a situation that nothing can run, would show here.
#[test]
fn in_every_situation_some_algorithm_comes_near_the_optimum() {
    for trial in &TRIALS.all {
        assert!(TRIALS.algorithms.iter().any(|it| trial.cell(it, &OF_OPTIMUM).is_at_least(85.0)), "{}", trial.label);
    }
}

#[test]
fn seeds_vary_every_situation_and_all_that_they_draw_can_run() {
    let bench = Bench { options: &StudyOptions::new(""), seeds: &[] };
    for situation in &ALL {
        assert!(!(1..=8).map(|seed| situation.case(seed).to_string()).all_equal(), "{}", situation.label);
        (1..=8).for_each(|seed| drop(bench.load(&situation.case(seed), seed).unwrap()));
    }
}
