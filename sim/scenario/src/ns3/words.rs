//! ns-3's files are words between white space; line breaks mean nothing.

use std::fmt::Display;
use std::iter::Peekable;
use std::str::FromStr;

use weir_input::lines;
use weir_model::units::{ParseError, Rate};

/// A word, with its line for messages; 0 if it is from the command line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl Word<'_> {
    pub(super) fn parse<T: FromStr>(&self, what: &str) -> Result<T, String> {
        self.text.parse().map_err(|_| self.unexpected(what))
    }

    pub(super) fn quantity<T: FromStr<Err = ParseError>>(&self) -> Result<T, String> {
        self.text.parse().map_err(|why| self.placed(why))
    }

    /// The same, where ns-3 takes a bare number to be in `unit`.
    pub(super) fn quantity_in<T: FromStr<Err = ParseError>>(&self, unit: &str) -> Result<T, String> {
        let unit = if self.text.parse::<f64>().is_ok() { unit } else { "" };
        Word { text: &format!("{}{unit}", self.text), ..*self }.quantity()
    }

    pub(super) fn rate(&self) -> Result<Rate, String> {
        self.quantity_in("bps")
    }

    pub(super) fn unexpected(&self, what: &str) -> String {
        self.placed(format_args!("expected {what}, but found {:?}", self.text))
    }

    pub(super) fn placed(&self, why: impl Display) -> String {
        if self.line == 0 { why.to_string() } else { format!("line {}: {why}", self.line) }
    }
}

pub(super) struct Words<'a>(Peekable<Box<dyn Iterator<Item = Word<'a>> + 'a>>);

impl<'a> Words<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let words = lines(text).flat_map(|(text, line)| text.split_whitespace().map(move |text| Word { text, line }));
        Self::of(Box::new(words))
    }

    /// The words of a value on the command line, where a lone value, such as a path, may hold spaces.
    pub(super) fn given(value: &'a str, is_lone: bool) -> Self {
        let words = value.split(move |letter: char| letter.is_whitespace() && !is_lone).filter(|text| !text.is_empty());
        Self::of(Box::new(words.map(|text| Word { text, line: 0 })))
    }

    fn of(words: Box<dyn Iterator<Item = Word<'a>> + 'a>) -> Self {
        Self(words.peekable())
    }

    pub(super) fn peek(&mut self) -> Option<Word<'a>> {
        self.0.peek().copied()
    }

    pub(super) fn word(&mut self, what: &str) -> Result<Word<'a>, String> {
        self.0.next().ok_or_else(|| format!("the file ends where {what} is expected"))
    }

    pub(super) fn read<T: FromStr>(&mut self, what: &str) -> Result<T, String> {
        self.word(what)?.parse(what)
    }

    /// How many words a line has.
    pub(super) fn count_on(self, line: usize) -> usize {
        self.0.take_while(|word| word.line <= line).filter(|word| word.line == line).count()
    }

    /// The warning for records beyond the declared count. Prose draws none.
    pub(super) fn surplus(&mut self, count: usize, records: &str) -> Option<String> {
        let Word { line, .. } = self.peek().filter(|word| word.text.parse::<u64>().is_ok())?;
        Some(format!("it declares {count} {records}, so those from line {line} on are ignored, as in ns-3"))
    }
}
