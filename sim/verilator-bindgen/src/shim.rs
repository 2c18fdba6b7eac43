//! Generates the Verilog harness and the C shim around a top.
//!
//! Verilator re-evaluates all logic that depends on a top-level input at every `eval`, and a synchronous reset makes
//! that nearly all logic. So the harness puts a register before each input. The design's logic then runs once a cycle.

use std::fmt::Write;

use crate::ports::{Layout, Port};

/// The harness's module name, which `shim.cpp` knows as the class `Vharness`.
pub(crate) const HARNESS: &str = "bindgen_harness";

pub(crate) fn harness(top: &str, layout: &Layout) -> String {
    let mut ports = vec!["input wire clock".to_string(), "input wire load".into()];
    let mut connections: Vec<_> = layout.clocks.iter().map(|name| format!(".{name}(clock)")).collect();
    let mut body = String::new();
    for (name, port) in &layout.inputs {
        let (wire, range) = (member(*port), range(*port));
        ports.push(format!("input wire {range} {wire}"));
        connections.push(format!(".{name}({wire}_held)"));
        let _ = writeln!(body, "reg {range} {wire}_held = 0;\nalways @(posedge load) {wire}_held <= {wire};");
    }
    // One event serves all leads, since Verilator looks for each event in every evaluation.
    let (mut gains, mut sums) = (String::new(), String::new());
    for (counters, port) in &layout.leads {
        let wire = member(*port);
        ports.push(format!("input wire [63:0] {wire}"));
        let _ = writeln!(body, "reg [63:0] {wire}_held = 0, {wire}_gain = 0;");
        let _ = writeln!(gains, "{wire}_held <= {wire};\n{wire}_gain <= {wire} - {wire}_held;");
        let _ = writeln!(gains, "if ({wire} != {wire}_held) moved <= !moved;");
        for path in counters {
            let _ = writeln!(sums, "{top}.{path} <= {top}.{path} + {wire}_gain;");
        }
    }
    if !layout.leads.is_empty() {
        let _ = writeln!(body, "reg moved = 0;\nalways @(posedge load) begin\n{gains}end");
        let _ = writeln!(body, "always @(posedge moved or negedge moved) begin\n{sums}end");
    }
    for (name, port) in &layout.outputs {
        connections.push(format!(".{name}({})", member(*port)));
    }
    for (path, port) in &layout.probes {
        let _ = writeln!(body, "assign {} = {top}.{path};", member(*port));
    }
    ports.extend(readable(layout).map(|port| format!("output wire {} {}", range(port), member(port))));
    format!(
        "// verilator coverage_off\n// verilator tracing_off\nmodule {HARNESS} (\n{}\n);\n{body}\
         // verilator tracing_on\n{top} {top} (\n{}\n);\nendmodule\n",
        ports.join(",\n"),
        connections.join(",\n")
    )
}

pub(crate) fn shim(layout: &Layout) -> String {
    let copy =
        |function: &str, port: Port| format!("    {function}(top.{}, words + {});\n", member(port), port.words().start);
    let inputs = layout.inputs.iter().map(|(_, port)| port).chain(layout.leads.iter().map(|(_, port)| port));
    let inputs: String = inputs.map(|port| copy("put", *port)).collect();
    let outputs: String = readable(layout).map(|port| copy("take", port)).collect();
    include_str!("shim.cpp").replace("    // INPUTS\n", &inputs).replace("    // OUTPUTS\n", &outputs)
}

fn readable(layout: &Layout) -> impl Iterator<Item = Port> {
    layout.outputs.iter().chain(&layout.probes).map(|(_, port)| *port)
}

/// Numbered names are ones that Verilator does not mangle.
fn member(port: Port) -> String {
    format!("port{}", port.words().start)
}

fn range(port: Port) -> String {
    format!("[{}:0]", port.width() - 1)
}
