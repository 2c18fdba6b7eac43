//! What runs a block.

use std::fmt;

use verilator_bindgen::Values;

use crate::Error;
use crate::native::Native;

/// What runs a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// rust-hdl's simulator, which is slow, and the reference for the Rust source.
    Native,
    /// Machine code that is made from the exported Verilog at run time. It needs no outside tool.
    Compiled,
    /// Verilator, which is the reference for the exported Verilog.
    Verilator,
    /// The two references [side by side](crate::Design::side_by_side).
    Both,
}

impl Backend {
    /// The three simulators.
    pub const ALL: [Self; 3] = [Self::Native, Self::Compiled, Self::Verilator];

    /// Says why this back end cannot run here, if it cannot.
    pub fn check(self) -> Result<(), Error> {
        if matches!(self, Self::Verilator | Self::Both) {
            verilator_bindgen::verilator_version()?;
        }
        Ok(())
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Native => "native",
            Self::Compiled => "compiled",
            Self::Verilator => "verilator",
            Self::Both => "both",
        })
    }
}

/// One instance on one simulator.
pub(crate) enum Engine {
    Native(Box<Native>),
    Compiled(weir_jit::Model),
    Verilator(verilator_bindgen::Model),
}

impl Engine {
    /// The two references give a cycle's closing edge at the start of the next, so that each takes one evaluation.
    #[inline]
    pub(crate) fn step(&mut self, cycle: u64, values: &mut Values) -> Result<(), Error> {
        match self {
            Self::Native(native) => native.step(cycle > 0, values, cycle),
            Self::Compiled(model) => Ok(model.step(values)?),
            Self::Verilator(model) => Ok(model.step(cycle > 0, values)?),
        }
    }

    /// For a sentence about a value.
    pub(crate) fn place(&self) -> &'static str {
        match self {
            Self::Native(_) => "on rust-hdl's simulator",
            Self::Compiled(_) => "on the compiled back end",
            Self::Verilator(_) => "under Verilator",
        }
    }
}
