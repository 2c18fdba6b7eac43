//! Scenarios read and run through the library.

mod dart;
mod defaults;
mod encc;
mod faults;
mod findings;
mod fuzz;
mod lossy_claims;
mod ns3;
mod properties;
mod recovery;
mod registry;
mod results;
mod routing;
mod sheet;
mod spelling;
mod starvation;
mod toml;
mod traffic;

use std::fs;
use std::path::Path;

use weir_algorithms::Dcqcn;
use weir_fabric::{Control, Setup};
use weir_lab::{Options, Overrides, Scenario, Summary};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;

/// `--set` for each word.
fn sets(assignments: &str) -> Overrides {
    let mut overrides = Overrides::default();
    overrides.set = assignments.split_whitespace().map(|assignment| assignment.parse().unwrap()).collect();
    overrides
}

fn load(source: impl AsRef<Path>, overrides: &Overrides) -> Result<Scenario, String> {
    Scenario::load(source.as_ref(), overrides).map_err(|error| error.to_string())
}

fn setup(source: impl AsRef<Path>, overrides: &Overrides) -> Setup {
    load(source, overrides).unwrap().plan().setup().clone()
}

fn dcqcn(setup: &Setup) -> Dcqcn {
    setup.algorithm(setup.control("dcqcn").unwrap()).unwrap().as_any().downcast_ref::<Dcqcn>().unwrap().clone()
}

/// Reads a scenario that lacks only its version.
#[track_caller]
fn scenario(text: &str, assignments: &str) -> Scenario {
    let read = Scenario::parse("any.toml".as_ref(), &format!("version = 1\n{text}"), &sets(assignments));
    read.unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

fn summary(scenario: &Scenario) -> Summary {
    let folder = tempfile::tempdir().unwrap();
    weir_lab::run(scenario, &Options::new(folder.path())).unwrap().summary().clone()
}

/// Runs a scenario and returns one of its files.
fn output(scenario: &Scenario, file: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    weir_lab::run(scenario, &Options::new(folder.path())).unwrap();
    fs::read_to_string(folder.path().join(file)).unwrap()
}

#[track_caller]
fn assert_refused(result: Result<Scenario, String>, cause: &str) {
    let error = result.map(drop).expect_err(cause);
    assert!(error.contains(cause), "{error:?} does not name {cause:?}");
}
