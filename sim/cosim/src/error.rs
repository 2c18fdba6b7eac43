//! What stops a co-simulation.

use weir_model::units::Cycles;

/// Why hardware could not be set up or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The hardware and the model disagree.
    #[error(transparent)]
    Mismatch(#[from] Box<Mismatch>),
    /// The back end failed, or the hardware broke a rule of AXI.
    #[error(transparent)]
    Bench(#[from] weir_bench::Error),
    /// The hardware cannot honour a setting.
    #[error("{0}")]
    Setting(String),
    /// A recording of test vectors waited in vain for this.
    #[error("the hardware never gave {0}")]
    Stalled(&'static str),
    /// The threads could not be started.
    #[error("cannot start {0} threads: {1}")]
    Threads(usize, String),
    /// The trace could not be stored.
    #[error("cannot write the trace: {0}")]
    Trace(std::io::Error),
}

impl From<weir_model::registers::OutOfRange> for Error {
    fn from(error: weir_model::registers::OutOfRange) -> Self {
        Self::Setting(error.to_string())
    }
}

/// The first point at which the hardware and the model disagree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("mismatch at cycle {}, {node}, {subject}: expected {expected}, but the hardware gave {actual}", cycle.0)]
#[non_exhaustive]
pub struct Mismatch {
    /// The cycle, counted from the reset.
    pub cycle: Cycles,
    /// The node, as the trace names it.
    pub node: String,
    /// The QP or port, and the value that differs.
    pub subject: String,
    /// What the model gives.
    pub expected: String,
    /// What the hardware gave.
    pub actual: String,
}
