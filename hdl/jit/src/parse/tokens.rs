//! Verilog's text, a token at a time.

use crate::evaluate::Outcome;

/// Longest first.
const OPERATORS: [&str; 19] = [
    "===", "!==", "<<<", ">>>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "+:", "-:", "~^", "^~", "~&", "~|",
    "**",
];

/// What is skipped, by its first and last characters.
const IGNORED: [(&str, &str); 5] =
    [("//", "\n"), ("/*", "*/"), ("(*", "*)"), ("`default_nettype", "\n"), ("`timescale", "\n")];

pub(super) struct Tokens<'a> {
    text: &'a str,
    /// The next token, which is empty at the end.
    pub next: &'a str,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut tokens = Self { text, next: "", rest: text };
        tokens.take();
        tokens
    }

    /// The line that the next token stands in.
    pub(super) fn line(&self) -> &'a str {
        let at = self.text.len() - self.rest.len();
        let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        self.text[start..].lines().next().unwrap_or_default().trim()
    }

    pub(super) fn take(&mut self) -> &'a str {
        let mut rest = self.rest.trim_start();
        while rest.starts_with(['/', '(', '`'])
            && !rest.strip_prefix("(*").is_some_and(|after| after.trim_start().starts_with(')'))
            && let Some((open, close)) = IGNORED.iter().find(|(open, _)| rest.starts_with(open))
        {
            rest = rest[open.len()..].split_once(close).map_or("", |(_, after)| after).trim_start();
        }
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$' | '\'' | '`');
        let length = match rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()) {
            0 => match OPERATORS.iter().find(|operator| rest.starts_with(*operator)) {
                Some(operator) => operator.len(),
                None => rest.chars().next().map_or(0, char::len_utf8),
            },
            length => length,
        };
        self.rest = &rest[length..];
        std::mem::replace(&mut self.next, &rest[..length])
    }

    /// Takes the next token if it is `token`.
    pub(super) fn accept(&mut self, token: &str) -> bool {
        self.next == token && !self.take().is_empty()
    }

    pub(super) fn expect(&mut self, token: &str) -> Outcome<()> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub(super) fn name(&mut self) -> Outcome<&'a str> {
        let is_name = self.next.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if is_name && self.next != "signed" { Ok(self.take()) } else { Err(self.unexpected()) }
    }

    /// For a token that stands where a name or a number should.
    pub(super) fn unknown(&self) -> String {
        let is_name = self.next.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if is_name { format!("`{}` is neither declared nor supported", self.next) } else { self.unexpected() }
    }

    pub(super) fn unexpected(&self) -> String {
        if self.next.is_empty() {
            "the text ends early".into()
        } else {
            format!("`{}` is not supported here", self.next)
        }
    }
}
