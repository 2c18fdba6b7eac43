//! Verilog as people write it in a primitive, which the export itself never prints.

mod refusals;
mod rules;
mod waves;

use verilator_bindgen::{Layout, Port};
use weir_jit::{Build, Error, Program};

const PORTS: &str = "module top(input wire clock, input wire [7:0] a, input wire [7:0] b, output reg [99:0] y);";

fn layout() -> (Layout, [Port; 3]) {
    let mut layout = Layout::new();
    layout.clock("clock");
    let ports = [layout.input("a", 8), layout.input("b", 8), layout.output("y", 100)];
    (layout, ports)
}

fn source(body: &str) -> String {
    format!("{PORTS}\n{body}\nendmodule\n")
}

fn compile(body: &str) -> Result<Program, Error> {
    Build::new("top", &layout().0).source(&source(body)).compile()
}

/// `y` in each cycle, for each `a` and `b`.
fn run<const N: usize>(body: &str, inputs: [[u64; 2]; N]) -> [u128; N] {
    let (layout, [a, b, y]) = layout();
    let (mut model, mut values) = (compile(body).unwrap().model().unwrap(), layout.values());
    inputs.map(|[first, second]| {
        values.set(a, first);
        values.set(b, second);
        model.step(&mut values).unwrap();
        u128::from_le_bytes(values.bytes(y))
    })
}
