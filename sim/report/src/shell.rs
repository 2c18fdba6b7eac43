//! Commands that can be pasted into a shell.

/// A line for a POSIX shell. Each word stays text, whatever it holds.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./=,:%+@".contains(letter);
    let quote = |word: &str| match shlex::Quoter::new().allow_nul(true).quote(word) {
        // The quoter would not let `=` or `,` stand bare.
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.into(),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A file's name, so that it cannot be taken for a flag.
pub fn operand(name: &str) -> String {
    if name.starts_with('-') { format!("./{name}") } else { name.into() }
}

/// The line that runs a subcommand on a scenario.
pub fn command(subcommand: &str, scenario: &str, flags: Vec<String>) -> String {
    shell_line(["weir".into(), subcommand.into(), operand(scenario)].into_iter().chain(flags))
}
