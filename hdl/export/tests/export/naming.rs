//! The names and comments of blocks that derive `Module`.

use rust_hdl_core::prelude::*;
use weir_derive::{FieldDocs, Module};
use weir_export::Export;

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct, FieldDocs)]
struct Total {
    /// It has wrapped.
    sum: Bits<8>,
}

/// Adds a constant, for a [`Chain`].
#[derive(Module)]
struct Adder {
    /// A byte.
    byte: Signal<In, Bits<8>>,
    /// The result.
    total: Signal<Out, Total>,
    /// No port.
    step: Constant<Bits<8>>,
}

impl Adder {
    fn new(step: u64) -> Self {
        Self { byte: Signal::default(), total: Signal::default(), step: Constant::new(bits(step)) }
    }
}

impl Logic for Adder {
    #[hdl_gen]
    fn update(&mut self) {
        self.total.next.sum = self.byte.val() + self.step.val();
    }
}

#[derive(Module)]
struct Chain {
    byte: Signal<In, Bits<8>>,
    total: Signal<Out, Total>,
    first: Adder,
    second: Adder,
}

impl Logic for Chain {
    #[hdl_gen]
    fn update(&mut self) {
        self.first.byte.next = self.byte.val();
        self.second.byte.next = self.first.total.val().sum;
        self.total.next = self.second.total.val();
    }
}

fn export(steps: [u64; 2]) -> Export {
    let ([first, second], mut export) = (steps.map(Adder::new), Export::with_prefix("my").unwrap());
    export.add("chain", &Chain { byte: Signal::default(), total: Signal::default(), first, second }).unwrap();
    export
}

#[test]
fn a_module_has_its_types_name_and_its_fields_too_only_if_the_type_yields_several() {
    let names = |steps| export(steps).modules().iter().map(|module| module.name.clone()).collect::<Vec<_>>();
    assert_eq!(names([1, 1]), ["my_adder", "chain"]);
    assert_eq!(names([1, 2]), ["my_adder_first", "my_adder_second", "chain"]);
}

#[test]
fn a_module_carries_the_comments_of_its_block_and_its_ports() {
    let header = "
// Adds a constant, for a `Chain`.
module my_adder (
    // A byte.
    input  wire [7:0] byte_,
    // The result.
    //
    // It has wrapped.
    output wire [7:0] total_sum
);";
    let text = export([1, 1]).modules()[0].text.clone();
    assert!(text.contains(header) && !text.contains("No port"), "{text}");
}
