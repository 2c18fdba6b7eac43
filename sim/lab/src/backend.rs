//! The choice of a back end, by name.

use std::fmt;
use std::str::FromStr;

use weir_input::names::{choose, name_of};

/// What simulates the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The fastest, which is the compiled back end.
    #[default]
    Auto,
    /// The exported Verilog, as machine code that is made at run time.
    Compiled,
    /// The exported Verilog, under Verilator.
    Verilator,
    /// rust-hdl's own simulator.
    Native,
}

impl Backend {
    const NAMES: [(&str, Self); 4] =
        [("auto", Self::Auto), ("compiled", Self::Compiled), ("verilator", Self::Verilator), ("native", Self::Native)];

    /// The one that runs.
    pub fn resolve(self) -> weir_cosim::Backend {
        match self {
            Self::Auto | Self::Compiled => weir_cosim::Backend::Compiled,
            Self::Verilator => weir_cosim::Backend::Verilator,
            Self::Native => weir_cosim::Backend::Native,
        }
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, "back end", &Self::NAMES)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(name_of(*self, &Self::NAMES))
    }
}
