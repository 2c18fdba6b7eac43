//! What can go wrong in an export.

use std::path::PathBuf;

/// Why an export or a synthesis failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A block holds something that cannot be printed exactly.
    #[error("cannot export {block}: {reason}")]
    Refused {
        /// The block's place in the design, such as `weir_nic.pacer`.
        block: String,
        /// What it holds.
        reason: Refusal,
    },
    /// A top's name cannot be a module's, or is taken.
    #[error("`{0}` cannot name a top: it must be a Verilog identifier that no other module of the export has")]
    TopName(String),
    /// A prefix cannot begin the names of modules, files and macros.
    #[error("a prefix is a lowercase letter and up to 31 more lowercase letters, digits and underscores, not `{0}`")]
    Prefix(String),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Yosys is missing, or failed.
    #[error("Yosys {0}")]
    Yosys(String),
    /// A routed design has no frequency.
    #[error("nextpnr found no path between two registers")]
    NoClockedPath,
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

/// Something in a block that has no exact Verilog. Each variant holds the signal or construct at fault.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// An output, or a child's input, is set on some paths only.
    #[error("`{0}` is not set on every path, so it would be a latch; give it a default first")]
    Latch(String),
    /// An output, or a child's input, is never set.
    #[error("nothing drives `{0}`")]
    Undriven(String),
    /// A local or an output is read where it may still hold an earlier pass's value.
    #[error("`{0}` is read before it is written")]
    ReadBeforeWrite(String),
    /// A child's input is computed from itself.
    #[error("`{0}` is computed from itself: reading a child's input gives its final value, so use a Local")]
    Loop(String),
    /// The kernel sets something that is driven from elsewhere.
    #[error("`{0}` is an input, a constant or a child's output, and cannot be set here")]
    NotWritable(String),
    /// A name is no signal, loop variable or enum variant.
    #[error(
        "`{0}` is not a signal here; the syntax tree lacks the value of a Rust `const`, so hold it in a `Constant`"
    )]
    UnknownName(String),
    /// A name could mean two things.
    #[error("`{0}` names two things; rename one")]
    NameClash(String),
    /// A value's width is not the one that its place needs.
    #[error("{0}; use `bit_cast`, `get_bits` or `bits::<N>` to state the width")]
    Width(String),
    /// Anything else.
    #[error("{0} is not supported")]
    Unsupported(String),
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Unsupported(what.into()))
}
