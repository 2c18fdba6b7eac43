//! Setups and flows under the cores' algorithms. The tests of `weir-cosim` share this file.

use weir_algorithms::{Dart, Dcqcn, Encc};
use weir_fabric::{Control, Flow, Setup};
use weir_model::units::Bytes;
use weir_routing::{NodeId, Topology};

/// A setup that has the cores' algorithms.
pub(crate) fn setup_of(topology: Topology) -> Setup {
    let mut setup = Setup::new(topology);
    setup.add_algorithm("dcqcn", Dcqcn::default());
    setup.add_algorithm("encc", Encc::default());
    setup.add_algorithm("dart", Dart::default());
    setup
}

/// What puts a flow of such a setup under one of them.
pub(crate) fn named(algorithm: &str) -> Control {
    setup_of(Topology::default()).control(algorithm).unwrap()
}

/// One under DCQCN.
pub(crate) fn new_flow(from: NodeId, to: NodeId, size: Bytes) -> Flow {
    let mut flow = Flow::new(from, to, size);
    flow.control = named("dcqcn");
    flow
}
