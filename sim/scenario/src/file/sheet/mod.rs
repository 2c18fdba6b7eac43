//! Flows from a spreadsheet's CSV: a row of headings, and then a row for each flow.

mod heading;
mod instant;

use std::str::FromStr;

use csv::StringRecord;
use weir_fabric::Flow;
use weir_fabric::traffic::MAX_FLOWS;
use weir_input::names::{suggestion, truth};
use weir_input::number;
use weir_model::units::{Bytes, ParseError};
use weir_routing::NodeId;

use self::heading::Field;
use self::instant::Instant;
use super::verb::VerbName;
use crate::origins::Listing;

/// How many rows may come before the headings.
const MAX_TITLES: usize = 100;

/// The flows, and a warning that names the columns that are not read.
pub(super) fn flows(text: &str) -> Result<(Listing, Option<String>), String> {
    let mut sheet = Sheet::find(text)?;
    sheet.learn_start();
    sheet.check_columns().map_err(|why| format!("line {}: {why}", sheet.line))?;
    sheet.learn_units();
    sheet.learn_decimal_marks();
    sheet.learn_origin();
    let mut listing = Listing::default();
    for row in sheet.body() {
        let (line, cells) = row?;
        if listing.flows.len() == MAX_FLOWS {
            return Err(format!("line {line}: a scenario holds at most {MAX_FLOWS} flows"));
        }
        listing.push(sheet.flow(&cells).map_err(|why| format!("line {line}: {why}"))?, line);
    }
    Ok((listing, sheet.ignored()))
}

struct Sheet<'a> {
    text: &'a str,
    delimiter: u8,
    headings: StringRecord,
    /// The last line of the headings.
    line: usize,
    columns: Vec<Column>,
    /// What start times count from.
    origin: Instant,
}

struct Column {
    field: Field,
    index: usize,
    /// That of cells without their own.
    unit: String,
    /// The one that its cells show, unless they show none or both.
    decimal_mark: Option<char>,
}

/// The rows that are not empty, each with its line.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Result<(usize, StringRecord), String>> {
    let mut format = csv::ReaderBuilder::new();
    let mut reader = format.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // The reader's own count leaves out empty lines, and those that end in a carriage return alone.
    let (bytes, mut counted, mut line) = (text.as_bytes(), 0, 1);
    let rows = std::iter::from_fn(move || {
        let (mut cells, end_of_last) = (StringRecord::new(), reader.position().byte() as usize);
        reader.read_record(&mut cells).expect("text in memory is UTF-8, and can be read").then_some(())?;
        let start = end_of_last + bytes[end_of_last..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        (line, counted) = (line + (counted..start).filter(ends_line).count(), start);
        let quotes = || bytes[start..reader.position().byte() as usize].iter().filter(|&&byte| byte == b'"').count();
        let is_open = cells.as_slice().contains(['\r', '\n']) && quotes() % 2 == 1;
        Some(if is_open { Err(format!("line {line}: a quote is never closed")) } else { Ok((line, cells)) })
    });
    rows.filter(|row| !row.as_ref().is_ok_and(|(_, cells)| cells.as_slice().trim().is_empty()))
}

/// A quote after a space is none to CSV, but is to people.
fn cell(cells: &StringRecord, index: usize) -> &str {
    cells.get(index).unwrap_or_default().trim().trim_matches('"').trim()
}

impl<'a> Sheet<'a> {
    /// The headings are the first row, under any delimiter, that names the most of the needed fields.
    fn find(text: &'a str) -> Result<Self, String> {
        let candidates = [b',', b';', b'\t'].into_iter().flat_map(|delimiter| {
            let rows = rows(text, delimiter).take(MAX_TITLES + 1).flatten();
            rows.map(move |(line, headings)| {
                let column = |index| {
                    let (field, unit) = heading::read(cell(&headings, index))?;
                    Some(Column { field, index, unit: unit.into(), decimal_mark: None })
                };
                let columns = (0..headings.len()).filter_map(column).collect();
                Self { text, delimiter, line, columns, headings, origin: Instant(0) }
            })
        });
        let sheet = candidates.min_by_key(|sheet| (sheet.lacking().count(), sheet.line));
        sheet.filter(|sheet| sheet.lacking().count() < Field::NEEDED.len()).ok_or_else(|| {
            "it begins neither with a count of flows, as ns-3's files do, nor with headings such as from,to,size,start_us"
                .into()
        })
    }

    fn lacking(&self) -> impl Iterator<Item = Field> {
        Field::NEEDED.into_iter().filter(|&field| self.column(field).is_none())
    }

    fn column(&self, field: Field) -> Option<&Column> {
        self.columns.iter().find(|column| column.field == field)
    }

    fn check_columns(&self) -> Result<(), String> {
        for Column { field, index, .. } in &self.columns {
            if let Some(first) = self.column(*field).filter(|first| first.index != *index) {
                let (one, other) = (cell(&self.headings, first.index), cell(&self.headings, *index));
                return Err(format!("both {one:?} and {other:?} give `{}`; rename one", field.names()[0]));
            }
        }
        if let Some(field) = self.lacking().next() {
            let ignored = self.ignored().map_or(String::new(), |ignored| format!("; {ignored}"));
            return Err(format!("no column is called any of {}{ignored}", field.names().join(", ")));
        }
        // A warning would leave every flow with the field's default, which is hardly what such a column means.
        let sample = self.sample();
        for index in self.unread() {
            let (heading, cell) = (cell(&self.headings, index), sample.last().map_or("", |row| cell(row, index)));
            if let Some(field) = self.absent().find(|field| field.resembles(heading, cell)) {
                let (column, name) = (self.name(index), field.names()[0]);
                return Err(format!(
                    "{column} looks like `{name}`; call it so to have it read, or else remove it or add a `{name}` column"
                ));
            }
        }
        Ok(())
    }

    fn absent(&self) -> impl Iterator<Item = Field> {
        Field::ALL.into_iter().filter(|&field| self.column(field).is_none())
    }

    /// The first rows, of which the last is no row of units.
    fn sample(&self) -> Vec<StringRecord> {
        self.body().flatten().take(2).map(|(_, cells)| cells).collect()
    }

    /// The columns that are not read, but for those without a heading that are empty or only count the rows.
    fn unread(&self) -> Vec<usize> {
        let sample = self.sample();
        let says_something = |&index: &usize| {
            let cells: Vec<_> = sample.iter().map(|row| cell(row, index)).collect();
            let is_idle = [["", ""], ["0", "1"], ["1", "2"]].iter().any(|idle| idle.starts_with(&cells));
            !cell(&self.headings, index).is_empty() || !is_idle
        };
        let is_unread = |index: &usize| self.columns.iter().all(|column| column.index != *index);
        (0..self.headings.len()).filter(is_unread).filter(says_something).collect()
    }

    fn name(&self, index: usize) -> String {
        match cell(&self.headings, index) {
            "" => format!("column {} (without a heading)", index + 1),
            heading => format!("{heading:?}"),
        }
    }

    fn ignored(&self) -> Option<String> {
        let hint = |index| suggestion(cell(&self.headings, index), self.absent().flat_map(Field::names).copied());
        let named = self.unread().into_iter().take(30).map(|index| self.name(index) + &hint(index));
        let list = named.collect::<Vec<_>>().join(", ");
        (!list.is_empty()).then(|| format!("these columns are not read: {list}"))
    }

    /// Where no column has one of the start's names, the only one that can mean nothing else is taken.
    fn learn_start(&mut self) {
        let start = |index| Some((index, heading::start_unit(cell(&self.headings, index))?.to_string()));
        let starts: Vec<_> = self.unread().into_iter().filter_map(start).collect();
        if let (None, Ok([(index, unit)])) = (self.column(Field::Start), <[_; 1]>::try_from(starts)) {
            self.columns.push(Column { field: Field::Start, index, unit, decimal_mark: None });
            self.columns.sort_by_key(|column| column.index);
        }
    }

    /// Times that no run reaches, such as Unix times, count from the earliest.
    fn learn_origin(&mut self) {
        let Some(column) = self.column(Field::Start) else { return };
        let rows = self.body().flatten().take(MAX_FLOWS);
        let mut starts = rows.filter_map(|(_, cells)| column.start(cell(&cells, column.index)).ok());
        let first = starts.next().filter(|first| first.since(Instant(0)).is_none());
        let earliest = first.map(|first| starts.fold(first, Instant::min));
        self.origin = earliest.filter(|earliest| earliest.since(Instant(0)).is_none()).unwrap_or(Instant(0));
    }

    /// The rows of flows. Comments, and the headings of files that were joined, are left out.
    fn body(&self) -> impl Iterator<Item = Result<(usize, StringRecord), String>> {
        // In a column that is not read, `#3` may be a flow's name.
        let is_comment = |cells: &StringRecord| {
            cell(cells, 0).starts_with('#')
                && !super::words::is_error(cell(cells, 0))
                && (cells.len() < 3 || self.columns[0].index == 0 || cell(cells, 1).is_empty())
        };
        rows(self.text, self.delimiter).filter(move |row| match row {
            Ok((line, cells)) => *line > self.line && *cells != self.headings && !is_comment(cells),
            Err(_) => true,
        })
    }

    /// A row without a digit under the headings has their units.
    fn learn_units(&mut self) {
        let first = self.body().next().and_then(Result::ok);
        let Some((line, cells)) = first.filter(|(_, cells)| !cells.as_slice().contains(char::is_numeric)) else {
            return;
        };
        self.line = line;
        for column in self.columns.iter_mut().filter(|column| column.unit.is_empty()) {
            column.unit = cell(&cells, column.index).trim_matches(['(', ')', '[', ']', '-']).into();
        }
    }

    fn learn_decimal_marks(&mut self) {
        let mut shown = vec![[false; 2]; self.columns.len()];
        for (_, cells) in self.body().flatten().take(MAX_FLOWS) {
            for (column, shown) in self.columns.iter().zip(&mut shown) {
                number::decimal_mark(cell(&cells, column.index))
                    .inspect(|&mark| shown[usize::from(mark == ',')] = true);
            }
        }
        for (column, [point, comma]) in self.columns.iter_mut().zip(shown) {
            column.decimal_mark = (point != comma).then_some(if point { '.' } else { ',' });
        }
    }

    fn flow(&self, cells: &StringRecord) -> Result<Flow, String> {
        // Such a cell is what remains of `1,000` without quotes. A note beside the table does no harm.
        let is_stray = |&index: &usize| match self.headings.get(index) {
            None => !cell(cells, index).is_empty(),
            Some(heading) => heading.trim().is_empty() && cell(cells, index).starts_with(char::is_numeric),
        };
        if let Some(index) = (self.columns[0].index..cells.len()).find(is_stray) {
            return Err(format!("{:?} is under no heading; has a number a comma in it?", cell(cells, index)));
        }
        let mut flow = Flow::new(NodeId(0), NodeId(0), Bytes(0));
        for column in &self.columns {
            let read = column.read(cell(cells, column.index), self.origin, &mut flow);
            read.map_err(|why| format!("column {:?}: {why}", cell(&self.headings, column.index)))?;
        }
        Ok(flow)
    }
}

impl Column {
    fn read(&self, text: &str, origin: Instant, flow: &mut Flow) -> Result<(), String> {
        match self.field {
            field if text.is_empty() && Field::NEEDED.contains(&field) => return Err("its cell is empty".into()),
            Field::Start if text.is_empty() && origin != Instant(0) => return Err("its cell is empty".into()),
            _ if text.is_empty() => {}
            Field::From => flow.from = NodeId(whole(text, "a host's number")?),
            Field::To => flow.to = NodeId(whole(text, "a host's number")?),
            Field::Size => flow.size = self.quantity(text, "size (KB)")?,
            Field::Start => flow.start = self.start(text)?.since(origin).ok_or("flows must start within four hours")?,
            Field::Priority => flow.priority = whole(text, "a priority")?,
            Field::Port => flow.dest_port = whole(text, "a port")?,
            Field::Verb => flow.verb = text.parse::<VerbName>()?.0,
            Field::Background => flow.background = truth(text)?,
        }
        Ok(())
    }

    fn start(&self, text: &str) -> Result<Instant, String> {
        self.quantity(text, "start (us)")
    }

    fn quantity<T: FromStr<Err = ParseError>>(&self, text: &str, example: &str) -> Result<T, String> {
        let plain = number::plain(text, self.decimal_mark)?;
        match (plain.ends_with(|last: char| last.is_ascii_digit()), self.unit.as_str()) {
            (false, _) => plain.parse().map_err(|why: ParseError| why.to_string()),
            (true, "") => plain.parse().map_err(|why| format!("{why}; a heading such as {example:?} gives all a unit")),
            (true, unit) => format!("{plain} {unit}").parse().map_err(|why: ParseError| why.to_string()),
        }
    }
}

fn whole<T: TryFrom<i128>>(text: &str, what: &str) -> Result<T, String> {
    number::whole(text).and_then(|number| number.try_into().ok()).ok_or_else(|| format!("{text:?} is not {what}"))
}
