//! What a bench's ports carried, and a Verilog test bench that holds the exported block to it.

use std::fmt::Write;
use std::sync::Arc;

use verilator_bindgen::Values;
use weir_export::{Direction, Top};

use crate::ports::{Ports, hexadecimal};

/// Of the format of the vectors.
const VERSION: u32 = 1;

/// The values of a bench's ports in each cycle; see [`Bench::record`](crate::Bench::record).
pub struct Recording {
    ports: Arc<Ports>,
    previous: Values,
    /// The module that the test bench is for.
    top: String,
    /// The ports that it has, by their places in `ports.top`.
    kept: Vec<usize>,
    /// Each cycle in which a port changed, with those ports' places and values.
    changes: Vec<(u64, Vec<(usize, String)>)>,
    cycles: u64,
}

impl Recording {
    pub(crate) fn new(ports: Arc<Ports>, mut values: Values) -> Self {
        ports.top.iter().for_each(|&(_, handle)| values.set(handle, 0));
        let (top, kept) = (ports.top_name.clone(), (0..ports.top.len()).collect());
        Self { ports, previous: values, top, kept, changes: Vec::new(), cycles: 0 }
    }

    pub(crate) fn add(&mut self, values: &Values) {
        let handles = self.ports.top.iter().map(|&(_, handle)| handle).enumerate();
        let changed = handles.filter(|&(_, port)| values.words(port) != self.previous.words(port));
        let changed: Vec<_> = changed.map(|(place, port)| (place, hexadecimal(values.words(port)))).collect();
        if !changed.is_empty() {
            self.changes.push((self.cycles, changed));
            self.previous.clone_from(values);
        }
        self.cycles += 1;
    }

    /// The same for another export of the block, which may have another name and fewer outputs.
    pub fn for_top(mut self, top: &Top) -> Self {
        self.kept.retain(|&place| top.ports.iter().any(|port| port.name == self.ports.top[place].0.name));
        Self { top: top.name.clone(), ..self }
    }

    /// The text of the file `TOP.vectors`, whose first line is `title` and the format's version.
    pub fn vectors(&self, title: &str) -> String {
        let mut text = format!("{title} Vectors, version {VERSION}.\n");
        for (cycle, changed) in &self.changes {
            let numbered =
                |(place, value): &(usize, String)| Some(format!("{} {value}", self.kept.binary_search(place).ok()?));
            let changed: Vec<_> = changed.iter().filter_map(numbered).collect();
            if !changed.is_empty() {
                let _ = writeln!(text, "{cycle} {} {}", changed.len(), changed.join(" "));
            }
        }
        text + &format!("{} 0\n", self.cycles)
    }

    /// The Verilog-2005 module `TOP_tb`, which replays the [`vectors`](Self::vectors) and compares every output.
    pub fn test_bench(&self) -> String {
        let (mut wires, mut loads, mut checks) = (String::new(), String::new(), String::new());
        let mut connections: Vec<_> = self.ports.clocks.iter().map(|name| format!("        .{name}(clock)")).collect();
        let ports = self.kept.iter().map(|&place| &self.ports.top[place].0);
        for (number, port) in ports.clone().enumerate() {
            let (name, bits) = (&port.name, format!("[{}:0]", port.width - 1));
            connections.push(format!("        .{name}({name})"));
            if port.direction == Direction::Output {
                let _ = writeln!(wires, "    wire {bits} {name};");
                let _ = writeln!(checks, "            compare(\"{name}\", {name}, recorded[{number}]);");
            } else {
                let _ = writeln!(wires, "    reg {bits} {name};");
                let _ = writeln!(loads, "        {name} <= recorded[{number}]{bits};");
            }
        }
        let most = |of: fn(&weir_export::Port) -> usize| ports.clone().map(of).max();
        [
            ("@TOP@", self.top.clone()),
            ("@CYCLES@", self.cycles.to_string()),
            ("@PORTS@", self.kept.len().to_string()),
            ("@WIDTH@", most(|port| port.width).unwrap_or(1).to_string()),
            ("@LETTERS@", most(|port| port.name.len()).unwrap_or(1).to_string()),
            ("@WIRES@", wires),
            ("@CONNECTIONS@", connections.join(",\n")),
            ("@LOADS@\n", loads),
            ("@CHECKS@\n", checks),
        ]
        .iter()
        .fold(include_str!("test_bench.v.in").into(), |text: String, (gap, filling)| text.replace(gap, filling))
    }
}
