//! A block that has never seen its reset is in the state that a reset gives.

use rust_hdl_core::prelude::*;
use weir_cores::common::AxiLiteCrossing;
use weir_cores::nic::Nic;
use weir_cores::switch::Switch;
use weir_model::nic::Algorithms;
use weir_model::switch::Capacity;

/// Every signal of a block and of those within it, with its path.
#[derive(Default)]
struct State {
    path: Vec<String>,
    signals: Vec<(String, VCDValue)>,
}

impl Probe for State {
    fn visit_start_scope(&mut self, name: &str, _: &dyn Block) {
        self.path.push(name.into());
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        self.signals.push((format!("{}.{name}", self.path.join(".")), atom.vcd()));
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.path.pop();
    }
}

/// The state after one clock edge, at which the reset is as given. `drive` sets the clock and the reset.
fn after_an_edge<B: Block>(make: fn() -> B, drive: fn(&mut B, Clock, bool), reset: bool) -> State {
    let (mut block, mut state) = (Box::new(make()), State::default());
    for (clk, reset) in [(false, reset), (true, reset), (false, false)] {
        drive(&mut block, Clock { clk }, reset);
        assert!(simulate(&mut *block, 1000));
    }
    block.accept("top", &mut state);
    state
}

fn starts_as_if_reset<B: Block + 'static>(make: fn() -> B, drive: fn(&mut B, Clock, bool)) {
    let compare = move || {
        let [never, once] = [false, true].map(|reset| after_an_edge(make, drive, reset).signals);
        let differing: Vec<_> = never.iter().zip(&once).filter(|(a, b)| a != b).map(|((path, _), _)| path).collect();
        assert!(never.len() > 100 && differing.is_empty(), "{differing:?}");
    };
    // A core is built on the stack.
    std::thread::Builder::new().stack_size(512 << 20).spawn(compare).unwrap().join().unwrap();
}

#[test]
fn the_nic_starts_as_if_reset() {
    starts_as_if_reset(
        || Nic::with_algorithms(64, Algorithms::default()).unwrap(),
        |nic, clock, reset| (nic.clock.next, nic.reset.next) = (clock, reset),
    );
}

#[test]
fn the_switch_starts_as_if_reset() {
    starts_as_if_reset(
        || Switch::new(&Capacity::default()),
        |switch, clock, reset| (switch.clock.next, switch.reset.next) = (clock, reset),
    );
}

#[test]
fn the_crossing_starts_as_if_reset() {
    starts_as_if_reset(AxiLiteCrossing::default, |crossing, clock, reset| {
        (crossing.clock.next, crossing.reset.next) = (clock, reset);
        (crossing.s_axil_aclk.next, crossing.s_axil_aresetn.next) = (clock, !reset);
    });
}
