//! The subcommands that write files.

/// The subcommand that a file is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are the subcommands")]
pub enum Maker {
    Run,
    Compare,
    Sweep,
    Study,
    Route,
    Export,
    Synth,
}

impl Maker {
    pub(crate) const NAMES: [(&str, Self); 7] = [
        ("run", Self::Run),
        ("compare", Self::Compare),
        ("sweep", Self::Sweep),
        ("study", Self::Study),
        ("route", Self::Route),
        ("export", Self::Export),
        ("synth", Self::Synth),
    ];
}
