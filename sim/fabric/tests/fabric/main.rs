//! Whole runs of the fabric.

mod algorithms;
mod dart;
mod deflection;
mod external;
mod faults;
mod fixtures;
mod inline;
mod model;
mod outages;
mod pfc;
mod recovery;
mod routing;
mod transport;

use weir_algorithms::{Dart, Dcqcn};
use weir_fabric::{Control, Counters, Ending, Fabric, Flow, Marking, Outcome, Plan, Setup};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{Link, NodeId, Topology};

use self::fixtures::{named, new_flow, setup_of};

const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));

/// Hosts 1 to `senders` each send `size` bytes to host 0, through one switch.
fn incast(senders: u32, size: u64) -> Setup {
    let mut setup = setup_of(Topology::star(senders + 1, LINK).unwrap());
    setup.flows = (1..=senders).map(|host| new_flow(NodeId(host), NodeId(0), Bytes(size))).collect();
    setup
}

fn mark_above(setup: &mut Setup, bytes: u64) {
    setup.switch.marking = Marking::All(Ecn::new(Bytes(bytes), Bytes(bytes), 1.0).unwrap());
}

/// Runs the model, and checks what holds however a run ends.
fn run(setup: Setup) -> Outcome {
    let outcome = Fabric::new(&Plan::new(setup).unwrap()).run();
    check_conserved(&outcome.counters);
    outcome
}

/// The same for a run that must complete.
fn complete(setup: Setup) -> Outcome {
    let plan = Plan::new(setup).unwrap();
    let outcome = Fabric::new(&plan).run();
    check_complete(&plan, &outcome);
    outcome
}

fn check_complete(plan: &Plan, outcome: &Outcome) {
    assert_eq!(outcome.ending, Ending::Completed);
    for (flow, result) in plan.setup().flows.iter().zip(&outcome.flows) {
        assert!(result.finish > result.start && result.start >= Some(flow.start));
        assert_eq!(result.acked, flow.size);
    }
    check_conserved(&outcome.counters);
}

fn check_conserved(counters: &Counters) {
    assert_eq!(counters.sent, counters.delivered + counters.drops() + counters.in_flight);
}
