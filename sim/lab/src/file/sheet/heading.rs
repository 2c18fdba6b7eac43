//! What the columns of a sheet of flows hold, going by their headings.

use weir_model::units::{Bytes, Time};

use crate::names::same;

/// A longer cell is a title.
const LONGEST: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    From,
    To,
    Size,
    Start,
    Priority,
    Port,
    Verb,
    Background,
}

impl Field {
    pub const NEEDED: [Self; 3] = [Self::From, Self::To, Self::Size];
    pub const ALL: [Self; 8] =
        [Self::From, Self::To, Self::Size, Self::Start, Self::Priority, Self::Port, Self::Verb, Self::Background];

    /// Its own comes first.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::From => &["from", "src", "source", "sender"],
            Self::To => &["to", "dst", "dest", "destination", "receiver"],
            Self::Size => &["size", "bytes", "flow size", "message size", "length", "payload"],
            Self::Start => &["start", "start time", "time", "timestamp", "arrival", "arrival time", "begin"],
            Self::Priority => &["priority", "prio", "priority group", "pg"],
            Self::Port => &["dport", "dst port", "dest port", "destination port"],
            Self::Verb => &["verb"],
            Self::Background => &["background"],
        }
    }

    /// Whether this word may follow its name.
    fn takes(self, word: &str) -> bool {
        match self {
            Self::From | Self::To => ["id", "host", "node", "host id", "node id"].iter().any(|it| same(it, word)),
            // An unclear `Mb` is still a unit, which the first cell refuses.
            Self::Size => format!("8 {}", word.to_lowercase()).parse::<Bytes>().is_ok(),
            Self::Start => format!("1 {word}").parse::<Time>().is_ok(),
            _ => false,
        }
    }
}

/// The field and the unit of a heading such as `src`, `Size (KB)` or `start_us`.
pub(super) fn read(heading: &str) -> Option<(Field, &str)> {
    let heading = Some(heading.trim_start_matches(['#', ' '])).filter(|heading| heading.len() <= LONGEST)?;
    let is_border = |&(at, letter): &(usize, char)| {
        !letter.is_alphanumeric() || letter.is_uppercase() && heading[..at].ends_with(char::is_lowercase)
    };
    let borders = heading.char_indices().filter(is_border).map(|(at, _)| at);
    borders.chain([heading.len()]).rev().find_map(|border| {
        let (name, rest) = heading.split_at(border);
        let field = Field::ALL.into_iter().find(|field| field.names().iter().any(|it| same(it, name)))?;
        let unit = rest.trim_matches(|letter: char| !letter.is_alphanumeric());
        let unit = ["in ", "in_"].iter().find_map(|word| unit.strip_prefix(word)).unwrap_or(unit);
        (unit.is_empty() || rest.trim_start().starts_with(['(', '[']) || field.takes(unit)).then_some((field, unit))
    })
}
