//! A block that has never seen its reset is in the state that a reset gives, and a core's reset is registered.

use rust_hdl_core::prelude::*;
use weir_cores::common::AxiLiteCrossing;
use weir_cores::nic::Nic;
use weir_cores::switch::Switch;
use weir_law::Algorithms;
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

/// Sets a block's clock and its reset.
type Drive<B> = fn(&mut B, Clock, bool);

/// The state after a clock edge with each of `resets`, and with the reset then at `last`.
fn after_edges<B: Block>(make: fn() -> B, drive: Drive<B>, resets: &[bool], last: bool) -> Vec<(String, VCDValue)> {
    let (mut block, mut state) = (Box::new(make()), State::default());
    for (clk, reset) in resets.iter().flat_map(|&reset| [(false, reset), (true, reset)]).chain([(false, last)]) {
        drive(&mut block, Clock { clk }, reset);
        assert!(simulate(&mut *block, 1000));
    }
    block.accept("top", &mut state);
    assert!(state.signals.len() > 100);
    state.signals
}

fn differing([one, other]: [Vec<(String, VCDValue)>; 2]) -> Vec<String> {
    one.into_iter().zip(other).filter(|(a, b)| a != b).map(|((path, _), _)| path).collect()
}

fn has_a_registered_reset<B: Block>(make: fn() -> B, drive: Drive<B>, registers: &[&str]) {
    let check = || {
        let after = |resets, last| after_edges(make, drive, resets, last);
        let inner_reset = |resets| after(resets, false).into_iter().find(|(path, _)| path == "top.control.reset");
        let [at_power_up, once_reset, running] = [&[][..], &[false, true], &[false]].map(inner_reset);
        assert!(at_power_up == once_reset && at_power_up != running);
        let inputs = registers.iter().flat_map(|name| [format!("top.{name}.d"), format!("top.{name}.dff.d")]);
        let reached: Vec<_> = ["top.reset".into()].into_iter().chain(inputs).collect();
        assert_eq!(differing([false, true].map(|last| after(&[false], last))), reached);
    };
    weir_export::on_large_stack(check).unwrap();
}

#[test]
fn the_nic_starts_as_if_reset_and_its_reset_reaches_only_its_registers() {
    has_a_registered_reset(
        || Nic::with_algorithms(64, Algorithms::default()).unwrap(),
        |nic, clock, reset| (nic.clock.next, nic.reset.next) = (clock, reset),
        &["in_reset", "clearer_reset", "receive_reset", "dart_reset", "dcqcn_reset", "shell_reset", "pacer_reset"],
    );
}

#[test]
fn the_switch_starts_as_if_reset_and_its_reset_reaches_one_flip_flop() {
    has_a_registered_reset(
        || Switch::new(&Capacity::default()),
        |switch, clock, reset| (switch.clock.next, switch.reset.next) = (clock, reset),
        &["in_reset"],
    );
}

#[test]
fn the_crossing_starts_as_if_reset() {
    let drive: Drive<AxiLiteCrossing> = |crossing, clock, reset| {
        (crossing.clock.next, crossing.reset.next) = (clock, reset);
        (crossing.s_axil_aclk.next, crossing.s_axil_aresetn.next) = (clock, !reset);
    };
    let states = [false, true].map(|reset| after_edges(AxiLiteCrossing::default, drive, &[reset], false));
    assert_eq!(differing(states), [""; 0]);
}
