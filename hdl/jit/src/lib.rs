//! Compiles synchronous Verilog to machine code at run time, and runs it cycle by cycle.
//!
//! It takes what `weir-export` prints, and binds ports as `verilator-bindgen` does. A cycle runs only the logic whose
//! inputs have changed.
//!
//! ```
//! use verilator_bindgen::Layout;
//! use weir_jit::Build;
//!
//! let mut layout = Layout::new();
//! layout.clock("clock");
//! let (d, q) = (layout.input("d", 8), layout.output("q", 8));
//! let source = "module delay(input clock, input [7:0] d, output reg [7:0] q); always @(posedge clock) q <= d; endmodule";
//! let mut model = Build::new("delay", &layout).source(source).compile()?.model()?;
//! let mut values = layout.values();
//! values.set(d, 7);
//! model.step(&mut values)?;
//! model.step(&mut values)?;
//! assert_eq!(values.get(q), 7);
//! # Ok::<(), weir_jit::Error>(())
//! ```
//!
//! The text goes through four steps:
//!
//! 1. `parse` reads its modules.
//! 2. `elaborate` flattens them into one graph of operations on 64-bit words, working back from the outputs. Constants are
//!    folded, and slices and concatenations cost nothing until an operator needs their bits.
//! 3. `schedule` groups registers that tend to change together into tasks. Logic that several tasks need gets tasks of its
//!    own. A task whose registers share an enable is passed over while that is low.
//! 4. `generate` makes each task code that compares what it stores with what was there, and marks the tasks that read a
//!    changed value as due.

#[allow(unsafe_code)]
mod code;
mod elaborate;
mod evaluate;
mod generate;
mod graph;
mod model;
mod netlist;
mod operators;
mod parse;
mod schedule;
mod state;
mod syntax;
mod vector;
mod waves;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use verilator_bindgen::Layout;

use crate::code::Code;
use crate::elaborate::{Elaborated, elaborate};
use crate::generate::Generator;
#[doc(hidden)]
pub use crate::graph::Op;
use crate::model::Compiled;
pub use crate::model::{Model, Program};
use crate::schedule::Schedule;
use crate::state::Map;

/// Compiling recurses as deep as the logic is. Pages that stay untouched cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// Why a design could not be compiled or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Verilog holds something that is not supported.
    #[error("the compiled back end cannot run {module}: {cause}. Another back end may")]
    Unsupported {
        /// The module.
        module: String,
        /// What it holds.
        cause: String,
    },
    /// No machine code can be made here.
    #[error("cannot generate machine code: {0}")]
    Cranelift(String),
    /// The system has no room for an instance.
    #[error("cannot map the {bytes} bytes of a design's registers and memories: {cause}")]
    Memory {
        /// What the instance needs.
        bytes: usize,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file could not be written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The caller asked for something that cannot be done.
    #[error("{0}")]
    Usage(String),
}

impl Error {
    fn unsupported(module: &syntax::Module, cause: String) -> Self {
        Self::Unsupported { module: module.name.clone(), cause }
    }
}

/// A description of one program to compile.
pub struct Build<'a> {
    top: &'a str,
    layout: &'a Layout,
    sources: Vec<&'a str>,
    has_waves: bool,
    fault: Option<(Op, Op)>,
}

impl<'a> Build<'a> {
    /// Starts a build of the module `top`, all of whose inputs `layout` lists.
    pub fn new(top: &'a str, layout: &'a Layout) -> Self {
        Self { top, layout, sources: Vec::new(), has_waves: false, fault: None }
    }

    /// Adds the text of a Verilog file.
    pub fn source(mut self, text: &'a str) -> Self {
        self.sources.push(text);
        self
    }

    /// Makes the program able to write waves, which slows it.
    pub fn waves(self) -> Self {
        Self { has_waves: true, ..self }
    }

    /// Has one operation generated as another, for a test of the tests.
    #[doc(hidden)]
    pub fn plant(self, fault: Option<(Op, Op)>) -> Self {
        Self { fault, ..self }
    }

    /// Compiles the design, on all cores.
    pub fn compile(self) -> Result<Program, Error> {
        let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        let threads = threads.map_err(|error| Error::Cranelift(error.to_string()))?;
        // A caller in another pool would take on that pool's jobs as it waits, whatever locks it holds.
        let waited = std::thread::scope(|scope| scope.spawn(|| threads.install(|| self.translate())).join());
        waited.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn translate(&self) -> Result<Program, Error> {
        let files: Vec<_> = self.sources.par_iter().map(|text| parse::modules(text)).collect();
        let modules: Vec<_> = files.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        let Elaborated { mut netlist, mut leads, signals } =
            elaborate(&modules, self.top, self.layout, self.has_waves)?;
        if self.fault.is_some() && !netlist.memories.is_empty() {
            return Err(Error::Usage("a planted fault could take an address out of its memory".into()));
        }
        let schedule = Schedule::new(&mut netlist)?;
        for (_, counters) in &mut leads {
            counters.extend(Vec::from_iter(counters.iter().filter_map(|slot| schedule.shadows.get(slot).copied())));
        }
        let map = Map::new(&netlist, &schedule);
        let generator = Generator { graph: &netlist.graph, schedule: &schedule, map: &map, fault: self.fault };
        let code = Code::compile(&generator, self.layout.values().as_words_mut().len())?;
        Ok(Program(Arc::new(Compiled { code, map, leads, signals })))
    }
}
