//! Runs a rust-hdl block on rust-hdl's simulator, as machine code, or under Verilator.
//!
//! A [`Design`] is a block, exported once. It makes any number of [`Bench`]es, on any [`Backend`].
//!
//! ```
//! use rust_hdl_core::prelude::*;
//! use rust_hdl_widgets::prelude::*;
//! use weir_bench::{Backend, Design, inputs};
//!
//! #[derive(LogicBlock, Default)]
//! struct Total {
//!     clock: Signal<In, Clock>,
//!     step: Signal<In, Bits<8>>,
//!     sum: Signal<Out, Bits<8>>,
//!     total: DFF<Bits<8>>,
//! }
//!
//! impl Logic for Total {
//!     #[hdl_gen]
//!     fn update(&mut self) {
//!         dff_setup!(self, clock, total);
//!         self.total.d.next = self.total.q.val() + self.step.val();
//!         self.sum.next = self.total.q.val();
//!     }
//! }
//!
//! let design = Design::new("weir_total", Total::default, inputs!(clock, step))?;
//! let mut bench = design.bench(Backend::Compiled)?;
//! let (step, sum) = (bench.port("step")?, bench.port("sum")?);
//! bench.set(step, 5);
//! bench.tick()?;
//! assert_eq!(bench.get(sum), 0, "the cycle in which the step is offered");
//! bench.tick()?;
//! assert_eq!(bench.get(sum), 5, "one cycle later");
//! # Ok::<(), weir_bench::Error>(())
//! ```

mod axi;
mod backend;
mod bench;
mod design;
mod inputs;
mod native;
mod ports;
mod recording;
mod stimulus;
mod waves;

use std::path::PathBuf;

pub use axi::{AxiLite, Beat, Completion, FrameSink, FrameSource, Queued, Received};
pub use backend::Backend;
pub use bench::Bench;
pub use design::{Counters, Design};
#[doc(hidden)]
pub use inputs::reach;
pub use inputs::{Input, Inputs, one_of};
pub use recording::Recording;
pub use stimulus::Stimulus;
pub use verilator_bindgen::{Port, time_inside as time_inside_verilator};
pub use waves::Waves;

/// Why a bench could not be made or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The block cannot be exported.
    #[error(transparent)]
    Export(#[from] weir_export::Error),
    /// Verilator could not build or run the block.
    #[error(transparent)]
    Verilator(#[from] verilator_bindgen::Error),
    /// The compiled back end could not build or run the block.
    #[error(transparent)]
    Compiled(#[from] weir_jit::Error),
    /// A file could not be written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The test bench asked for something that the block lacks, such as a port.
    #[error("{0}")]
    Usage(String),
    /// rust-hdl's simulator found no stable state.
    #[error("cycle {cycle}: the logic does not settle, so it holds a combinational loop")]
    Unsettled {
        /// The cycle, counted from 0.
        cycle: u64,
    },
    /// The back ends disagree.
    #[error("cycle {cycle}: `{port}` is {} and {}", values[0], values[1])]
    Differs {
        /// The cycle, counted from 0.
        cycle: u64,
        /// The most deeply nested output that differs, or failing that an input.
        port: String,
        /// Its two values, each with its back end: `0x9 under Verilator`.
        values: [String; 2],
    },
    /// The block broke a rule of AXI, or answered with an error.
    #[error("cycle {cycle}: {interface}: {fault}")]
    Protocol {
        /// The cycle, counted from 0.
        cycle: u64,
        /// The prefix of the interface's ports.
        interface: String,
        /// What it did.
        fault: String,
    },
}
