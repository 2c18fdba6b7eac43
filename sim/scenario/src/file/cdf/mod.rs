//! Files of flow sizes: on each line a size in bytes, and the share of flows up to it.

mod heading;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use weir_fabric::traffic::Sizes;
use weir_input::names::{same, suggestion};
use weir_input::{lines, number};
use weir_model::units::Bytes;

use self::heading::Heading;
use super::words::{is_among, is_error};
use crate::folder::Folder;

/// How far from the whole the last share may be: as rounded digits leave it, and at most.
const ROUNDING: f64 = 1.01e-4;
const SHORTFALL: f64 = 5e-3;

const STATE_UNIT: &str = "a heading such as `bytes`, `size (KB)` or `packets (1460 B)` gives their unit";

/// A built-in distribution, or else the file of this name.
pub(super) fn named(name: &str, folder: &mut Folder) -> Result<Sizes, String> {
    let built_in: [(_, fn() -> Sizes); _] =
        [("websearch", Sizes::web_search), ("hadoop", Sizes::hadoop), ("storage", Sizes::storage)];
    match built_in.iter().find(|(own, _)| same(own, name)) {
        Some((_, sizes)) => Ok(sizes()),
        None if folder.locate(name).exists() => folder.read(name, parse),
        None => {
            let (path, hint) = (folder.locate(name), suggestion(name, built_in.map(|(own, _)| own)));
            Err(format!("{} is neither a file nor one of websearch, hadoop and storage{hint}", path.display()))
        }
    }
}

/// A line's number, and its numbers.
type Row = (usize, Vec<String>);

/// The distribution, and its warnings.
fn parse(text: &str) -> Result<(Sizes, Vec<String>), String> {
    let (mut heading, mut rows) = (Heading::default(), Vec::<Row>::new());
    for (line, number) in lines(text) {
        if let Some(error) = line.split([',', ';', '\t', ' ']).next().filter(|cell| is_error(cell)) {
            return Err(format!("line {number}: expected a size in bytes, but found {error:?}"));
        }
        let fields = fields(line.split('#').next().unwrap_or(line));
        let is_share = |field: &str| field.parse().is_ok_and(|share: f64| share <= 100.0);
        let has_size = fields.first().is_some_and(|field| is_number(field));
        if rows.is_empty() && !has_size && !matches!(fields[..], [_, share] if is_share(share)) {
            heading.read(line, number)?;
        } else if !fields.is_empty() {
            rows.push((number, numbers(&fields)));
        }
    }
    let width = rows.first().map_or(2, |(_, numbers)| numbers.len().clamp(2, 3));
    if let Some((line, numbers)) = rows.iter().find(|(_, numbers)| !fits(numbers, width)) {
        let (middle, found) = (if width == 3 { ", a number" } else { "" }, numbers.join(" "));
        return Err(format!(
            "line {line}: expected a size in bytes{middle} and a cumulative share, but found {found:?}"
        ));
    }
    let first = usize::from(width == 3 && is_numbered(&rows));
    if let Some(middle) = heading.rival.filter(|_| width == 3 && first == 0) {
        return Err(format!(
            "it is unclear whether {middle:?} is meant; keep only the sizes and their share of the flows"
        ));
    }
    let (size, share) = if heading.has_share_first { (width - 1, first) } else { (first, width - 1) };
    let marks = rows.iter().flat_map(|(_, numbers)| numbers).filter_map(|field| number::decimal_mark(field));
    let mark = marks.dedup().exactly_one().ok();
    let point = |(line, numbers): &Row| {
        point(&numbers[size], &numbers[share], heading.unit, mark).map_err(|why| format!("line {line}: {why}"))
    };
    let mut points = rows.iter().map(point).collect::<Result<Vec<_>, _>>()?;

    let mut warnings = Vec::new();
    let bare: Vec<f64> = rows.iter().filter_map(|(_, numbers)| amount(&numbers[size], mark)).collect();
    let hint = if width == 3 && first == 0 {
        Some("ns-2's files of three columns often count packets")
    } else {
        bare.iter().any(|size| *size < 64.0 && size.fract() > 0.0).then_some("some are small fractions")
    };
    match heading.doubt.or(hint.map(|hint| (hint.into(), false))) {
        _ if heading.unit.is_some() || bare.iter().all(|size| *size == 0.0) => {}
        Some((why, true)) => return Err(format!("{why}, so its sizes may not be bytes; {STATE_UNIT}")),
        Some((why, false)) => warnings.push(format!("its sizes are read as bytes, though {why}; {STATE_UNIT}")),
        None => {}
    }
    warnings.extend(make_whole(&mut points));
    Ok((Sizes::new(&points).map_err(|error| error.to_string())?, warnings))
}

fn is_number(field: &str) -> bool {
    field.trim_start_matches('.').starts_with(char::is_numeric)
}

/// Commas part the fields only where nothing else does, since they may also be decimal points.
fn fields(line: &str) -> Vec<&str> {
    // Between semicolons, a space may part thousands.
    let cells: Vec<_> = line.split(';').map(|cell| cell.trim_matches([' ', '"', '%'])).collect();
    if cells.len() > 1 && cells.iter().all(|cell| is_number(cell)) {
        return cells.into_iter().map(str::trim).collect();
    }
    if line.contains("\",") || line.contains(",\"") {
        // Every second part is between quotes.
        let parts = line.split('"').zip([true, false].into_iter().cycle());
        let fields =
            parts.flat_map(|(part, is_bare)| part.split(move |it: char| it.is_whitespace() || is_bare && it == ','));
        return fields.map(|field| field.trim_matches('%')).filter(|field| !field.is_empty()).collect();
    }
    let split = |by_comma: bool| {
        let parts =
            line.split(|letter: char| letter.is_whitespace() || "\";|".contains(letter) || by_comma && letter == ',');
        parts.map(|field| field.trim_matches([',', '%'])).filter(|field| !field.is_empty()).collect::<Vec<_>>()
    };
    let has_cells = |field: &&str| field.split(',').skip(1).any(|part| !is_number(part));
    Some(split(false)).filter(|fields| fields.len() > 1 && !fields.iter().any(has_cells)).unwrap_or_else(|| split(true))
}

/// A row without the marks of empty cells and the remarks at its end. A unit joins its number.
fn numbers(fields: &[&str]) -> Vec<String> {
    let mut numbers = Vec::<String>::new();
    for field in fields.iter().filter(|field| fields.len() == 2 || !is_among("- na n/a nan null none", field)) {
        match &mut numbers[..] {
            [.., last] if heading::is_unit(field) => last.push_str(field),
            [_, _, ..] if !is_number(field) => break,
            _ => numbers.push(field.to_string()),
        }
    }
    numbers
}

/// ns-2 skips the middle one of three numbers. If that is `000`, it is the rest of the first.
fn fits(numbers: &[String], width: usize) -> bool {
    match numbers {
        [_, middle, _] => width == 3 && is_number(middle) && !middle.starts_with("00"),
        _ => numbers.len() == width,
    }
}

/// Whether the first of three columns only counts the rows, as pandas and R write it.
fn is_numbered(rows: &[Row]) -> bool {
    let counts_from = |first: usize| rows.iter().zip(first..).all(|((_, row), number)| row[0] == number.to_string());
    (counts_from(0) || counts_from(1)) && rows.iter().any(|(_, row)| row[1] != rows[0].1[1])
}

fn amount(text: &str, mark: Option<char>) -> Option<f64> {
    number::plain(text, mark).ok()?.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

/// `unit` is the bits of a size that has none, and `mark` the file's decimal mark.
fn point(size: &str, share: &str, unit: Option<u64>, mark: Option<char>) -> Result<(Bytes, f64), String> {
    let bare = amount(size, mark).map(|size| Bytes((size * unit.unwrap_or(8) as f64 / 8.0 + 1e-6) as u64));
    let bytes = bare.or_else(|| number::plain(size, mark).ok()?.parse().ok());
    let bytes = bytes.ok_or_else(|| format!("expected a size in bytes, in plain digits, but found {size:?}"))?;
    let parsed = share.replace(',', ".").parse().ok().filter(|share: &f64| share.is_finite() && *share >= 0.0);
    Ok((bytes, parsed.ok_or_else(|| format!("expected a share, but found {share:?}"))?))
}

/// Scales shares that end near 1 or 100 to end there. More than rounding explains draws a warning.
fn make_whole(points: &mut [(Bytes, f64)]) -> Option<String> {
    let last = points.last()?.1;
    let whole = [1.0, 100.0].into_iter().find(|whole| last != *whole && (last / whole - 1.0).abs() <= SHORTFALL)?;
    points.iter_mut().for_each(|(_, share)| *share = *share / last * whole);
    ((last / whole - 1.0).abs() > ROUNDING)
        .then(|| format!("its shares end at {last}, and are scaled to end at {whole}"))
}
