//! What the columns of a sheet of flows hold, going by their headings.

use weir_input::names::{folded, same};
use weir_model::units::{Bytes, Time};

use crate::file::verb::VerbName;
use crate::file::words::{is_among, is_letter, words};

/// A longer cell is a title.
const LONGEST: usize = 60;

/// Words that make a heading a start time's, and others that may stand beside them.
const START: &str = "start starts started starting begin arrival arrive launch timestamp time t ts tstart epoch";
const BESIDE_START: &str = "flow msg message send tx issue post sim unix since at in of 0";
/// Words of a heading that gives something else than a field: an outcome, or the sender's port.
const OTHER: &str = "end finish finished stop completion complete done fct duration elapsed deadline latency rtt \
    standalone src source";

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
    pub(super) const NEEDED: [Self; 3] = [Self::From, Self::To, Self::Size];
    pub(super) const ALL: [Self; 8] =
        [Self::From, Self::To, Self::Size, Self::Start, Self::Priority, Self::Port, Self::Verb, Self::Background];

    /// Its own comes first.
    pub(super) fn names(self) -> &'static [&'static str] {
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

    /// Whether a column that has none of its names may hold it all the same, going by its heading and a cell.
    pub(super) fn resembles(self, heading: &str, cell: &str) -> bool {
        let (words, letters) = (words(heading), folded(heading).collect::<String>());
        let has = |list| words.iter().any(|word| is_among(list, word));
        let is_misspelt = |name: &&str| {
            let name: String = folded(name).collect();
            let is_near = |word: &str| strsim::damerau_levenshtein(&word.to_lowercase(), &name) <= 1;
            name.len() > 4 && (is_near(&letters) || words.iter().any(|word| is_near(word)))
        };
        let is_number = cell.starts_with(char::is_numeric);
        let is_alike = match self {
            Self::Start => {
                let is_timed = words.iter().any(|word| self.takes(word)) || cell != "0" && cell.parse::<Time>().is_ok();
                is_timed || has(START) || letters.contains("time") || has("at when date offset delay gap iat")
            }
            Self::Priority => is_number && has("prio pri pg class tc tclass cos qos pcp dscp sl vl queue"),
            Self::Port => has("port"),
            Self::Verb => has("verb op opcode operation") || cell.parse::<VerbName>().is_ok(),
            Self::Background => has("bg"),
            _ => false,
        };
        heading.len() <= LONGEST && !has(OTHER) && (is_alike || self.names().iter().any(is_misspelt))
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
        let unit =
            rest.trim_end_matches(|letter: char| !letter.is_alphanumeric()).trim_start_matches(|it| !is_letter(it));
        let unit = ["in ", "in_"].iter().find_map(|word| unit.strip_prefix(word)).unwrap_or(unit);
        (unit.is_empty() || rest.trim_start().starts_with(['(', '[']) || field.takes(unit)).then_some((field, unit))
    })
}

/// The unit of a heading such as `t_start_us` or `Unix time (ms)`, if it can only mean a flow's start.
pub(super) fn start_unit(heading: &str) -> Option<&str> {
    let words = words(heading);
    let rest = words.iter().filter(|word| !is_among(START, word) && !is_among(BESIDE_START, word));
    let names_start = words.iter().any(|word| is_among(START, word));
    match rest.collect::<Vec<_>>()[..] {
        [] if names_start => Some(""),
        [unit] if names_start && Field::Start.takes(unit) => Some(unit),
        _ => None,
    }
}
