//! Reads stored traces, and finds where two of them part.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use weir_model::units::Cycles;

use super::{FORMAT, VERSION};

/// The lines that are shown before a difference, and of each trace from there on.
const CONTEXT: usize = 4;
/// Far longer than any decision, so that a file of another kind is not read whole.
const LONGEST_LINE: u64 = 4096;

/// Why a trace could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {why}")]
pub struct ReadError {
    name: String,
    why: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Line {
    number: u64,
    cycle: Cycles,
    text: String,
}

/// A stored trace. A byte order mark, line endings, empty lines and the spacing of words mean nothing in it.
pub struct Reader<'a> {
    name: String,
    source: Box<dyn BufRead + 'a>,
    lines_read: u64,
}

impl<'a> Reader<'a> {
    /// Opens a file, and checks that it is a trace of a known version.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let name = path.display().to_string();
        match File::open(path) {
            Ok(file) => Self::new(name, BufReader::new(file)),
            Err(error) => Err(ReadError { name, why: error.to_string() }),
        }
    }

    /// The same for any source, which messages call `name`.
    pub fn new(name: impl Into<String>, source: impl BufRead + 'a) -> Result<Self, ReadError> {
        let mut reader = Self { name: name.into(), source: Box::new(source), lines_read: 0 };
        let header = reader.next_text()?.unwrap_or_default();
        match header.strip_prefix(FORMAT).and_then(|version| version.strip_prefix(' ')?.parse::<u32>().ok()) {
            Some(VERSION) => Ok(reader),
            Some(version) if version > VERSION => {
                Err(reader
                    .error(format!("it is a trace of version {version}, but this Weir reads only version {VERSION}")))
            }
            _ => Err(reader.error(format!("it is not a trace, whose first line is `{FORMAT} {VERSION}`"))),
        }
    }

    /// Gives it another name in messages.
    pub fn called(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Reads both traces as far as they agree.
    pub fn compare(mut self, mut other: Reader) -> Result<Comparison, ReadError> {
        let (mut before, mut decisions) = (VecDeque::new(), 0);
        loop {
            match (self.next_line()?, other.next_line()?) {
                (None, None) => return Ok(Comparison::Same { decisions }),
                (Some(line), Some(its)) if line.text == its.text => before.push_back(line.text),
                (line, its) => {
                    let sides = [self.side(line)?, other.side(its)?];
                    return Ok(Comparison::Different(Difference { before: before.into(), sides }));
                }
            }
            decisions += 1;
            before.drain(..before.len().saturating_sub(CONTEXT));
        }
    }

    fn side(&mut self, first: Option<Line>) -> Result<Side, ReadError> {
        let mut lines = Vec::from_iter(first);
        while lines.len() < CONTEXT
            && let Some(line) = self.next_line()?
        {
            lines.push(line);
        }
        Ok(Side { name: self.name.clone(), lines })
    }

    fn next_line(&mut self) -> Result<Option<Line>, ReadError> {
        let Some(text) = self.next_text()? else { return Ok(None) };
        let mut words = text.split(' ');
        match (words.next().and_then(|cycle| cycle.parse().ok()), words.nth(1)) {
            (Some(cycle), Some(_)) => Ok(Some(Line { number: self.lines_read, cycle: Cycles(cycle), text })),
            _ => Err(self.error(format!("line {} is not `CYCLE NODE DECISION`: {text:?}", self.lines_read))),
        }
    }

    /// The next line that has any words, with one space between them.
    fn next_text(&mut self) -> Result<Option<String>, ReadError> {
        loop {
            let mut text = String::new();
            self.lines_read += 1;
            match self.source.by_ref().take(LONGEST_LINE).read_line(&mut text) {
                Ok(0) => return Ok(None),
                Ok(length) if length as u64 == LONGEST_LINE => {
                    return Err(self.error(format!("it is not a trace: line {} is too long", self.lines_read)));
                }
                Ok(_) => {}
                Err(error) => return Err(self.error(format!("it cannot be read as a trace: {error}"))),
            }
            let words: Vec<_> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
            if !words.is_empty() {
                return Ok(Some(words.join(" ")));
            }
        }
    }

    fn error(&self, why: String) -> ReadError {
        ReadError { name: self.name.clone(), why }
    }
}

/// How two traces compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// They agree to the end.
    Same {
        /// How many decisions each holds.
        decisions: u64,
    },
    /// They part.
    Different(Difference),
}

/// One trace from the first difference on. It has no lines if it ends there.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Side {
    name: String,
    lines: Vec<Line>,
}

/// Where two traces part. It prints with the lines around that point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    before: Vec<String>,
    sides: [Side; 2],
}

impl Difference {
    /// The first cycle in which their decisions differ.
    pub fn cycle(&self) -> Cycles {
        let firsts = self.sides.iter().filter_map(|side| side.lines.first());
        firsts.map(|line| line.cycle).min().expect("one of the traces goes on")
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the traces part at cycle {}", self.cycle().0)?;
        self.before.iter().try_for_each(|text| write!(out, "\n  {text}"))?;
        for (sign, Side { name, lines }) in ['-', '+'].into_iter().zip(&self.sides) {
            match lines.first() {
                Some(first) => write!(out, "\n{name}, from line {}:", first.number)?,
                None => write!(out, "\n{name} ends there.")?,
            }
            lines.iter().try_for_each(|line| write!(out, "\n{sign} {}", line.text))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRACE: &str = "weir-trace 1\n5 nic0 grant qp=0\n9 nic0 send cnp\n12 switch1 pfc port=0\n";

    fn compare(a: &str, b: impl AsRef<[u8]>) -> Result<Comparison, ReadError> {
        Reader::new("a", a.as_bytes())?.compare(Reader::new("b", b.as_ref())?)
    }

    fn difference(a: &str, b: &str) -> Difference {
        let Ok(Comparison::Different(difference)) = compare(a, b) else { panic!("{b:?} should differ") };
        difference
    }

    #[test]
    fn the_way_that_a_trace_was_saved_changes_nothing() {
        let windows = format!("\u{feff}{}", TRACE.replace('\n', "\r\n"));
        for saved in [TRACE, &windows, TRACE.trim_end(), &TRACE.replace('\n', " \n\n"), &TRACE.replace(' ', "\t")] {
            assert_eq!(compare(TRACE, saved), Ok(Comparison::Same { decisions: 3 }), "{saved:?}");
        }
    }

    #[test]
    fn traces_part_at_the_earlier_of_the_first_lines_that_differ() {
        let lacking = TRACE.replace("9 nic0 send cnp\n", "");
        let (changed, later, longer) = (TRACE.replace("=0", "=1"), TRACE.replace('9', "10"), format!("{TRACE}20 a b"));
        for (other, cycle) in [(lacking, 9), (changed, 5), (later, 9), (longer, 20)] {
            assert_eq!([difference(TRACE, &other).cycle(), difference(&other, TRACE).cycle()], [Cycles(cycle); 2]);
        }
    }

    #[test]
    fn a_difference_is_shown_with_its_context() {
        insta::assert_snapshot!(difference(TRACE, "weir-trace 1\n5 nic0 grant qp=0\n"), @r"
        the traces part at cycle 9
          5 nic0 grant qp=0
        a, from line 3:
        - 9 nic0 send cnp
        - 12 switch1 pfc port=0
        b ends there.
        ");
    }

    #[test]
    fn what_is_no_trace_of_a_known_version_is_refused() {
        let cases: [(&[u8], _); _] = [
            (b"", "b: it is not a trace"),
            (b"flow,from,to\n", "b: it is not a trace"),
            (b"weir-trace 2\n", "version 2"),
            (b"\xff\xfew\0", "UTF-8"),
            (&[0; 5000], "line 1 is too long"),
            (b"weir-trace 1\n\nnic0 5 grant\n", "line 3 is not"),
        ];
        for (text, message) in cases {
            let error = compare(TRACE, text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
