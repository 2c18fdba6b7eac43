//! How a run is made.

use std::num::NonZero;
use std::path::PathBuf;

use crate::Backend;

/// How a run is made and what it records. Nothing here changes its results.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder for its files.
    pub out: PathBuf,
    /// Files beside the scenario's own that the caller reads, and that the results must not replace.
    pub inputs: Vec<PathBuf>,
    /// What simulates hardware nodes.
    pub backend: Backend,
    /// The threads that share them. By default there is one for each core, which runs made side by side divide up.
    pub threads: Option<NonZero<usize>>,
    /// Whether their idle cycles are simulated too, which adds to the number of checks.
    pub every_cycle: bool,
    /// Whether to write `frames.pcap`.
    pub pcap: bool,
    /// Whether to record the hardware's waveforms.
    pub waves: bool,
    /// Whether they are VCD rather than FST, as they always are on rust-hdl's simulator.
    pub vcd: bool,
    /// Called with a core's name before Verilator compiles it, which can take minutes.
    pub on_compile: fn(&str),
    /// Called now and then with how much is done, and of how much: of one run, or of the runs of a comparison or sweep.
    pub on_progress: fn(u64, u64),
}

impl Options {
    /// Writes the usual files to `out`.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            inputs: Vec::new(),
            backend: Backend::Auto,
            threads: None,
            every_cycle: false,
            pcap: false,
            waves: false,
            vcd: false,
            on_compile: |_| (),
            on_progress: |_, _| (),
        }
    }
}
