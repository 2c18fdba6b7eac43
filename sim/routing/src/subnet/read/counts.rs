//! Reads how many LIDs hosts need, as a person types it or a spreadsheet saves it.

use std::collections::HashMap;

use super::{Error, Subnet, hex, rows};
use crate::lids::WINDOW;

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || ",;:=|".contains(letter)
}

fn unquoted(field: &str) -> String {
    let field = field.trim_matches(is_separator);
    let inner = ['"', '\''].iter().find_map(|&quote| field.strip_prefix(quote)?.strip_suffix(quote));
    inner.map_or(field.into(), |inner| inner.trim().replace("\"\"", "\""))
}

/// A row's last field and all before it, since a name may hold any separator.
fn fields(row: &str) -> (String, String) {
    let row = row.trim_end_matches(|letter| is_separator(letter) || letter == '"');
    let (host, count) = row.rsplit_once(is_separator).unwrap_or((row, ""));
    (unquoted(host), unquoted(count.trim_start_matches('"')))
}

/// The cells of a spreadsheet's row.
fn cells(row: &str, delimiter: char) -> Vec<String> {
    let mut is_quoted = false;
    let is_border = |letter| {
        is_quoted ^= letter == '"';
        letter == delimiter && !is_quoted
    };
    row.split(is_border).map(unquoted).collect()
}

/// The delimiter of a heading, and the column that it says holds the counts.
fn count_column(heading: &str) -> Option<(char, usize)> {
    let delimiter = ['\t', ';', ','].into_iter().find(|&delimiter| heading.contains(delimiter))?;
    let titles = cells(&heading.to_lowercase().replace(['_', '-'], " "), delimiter);
    let column = |name: &str| titles.iter().position(|title| title.strip_suffix('s').unwrap_or(title) == name);
    Some((delimiter, column("lid count").or(titles.iter().position(|it| it == "lids")).or(column("count"))?))
}

impl Subnet {
    /// The counts for [`Self::readdress`], from rows of a host and a count. Hosts without a row get `others`.
    ///
    /// A row names one port by its GUID, or all ports that have a name, or whose name begins with a word. Headings and
    /// comments after `#` are passed over. The count comes last, unless a heading calls a column `count` or `lids`.
    pub fn lid_counts(&self, text: &str, others: usize) -> Result<Vec<usize>, Error> {
        let (mut by_name, mut by_word) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (host, name) in self.hosts.iter().map(|host| host.name.trim().to_lowercase()).enumerate() {
            by_word.entry(name.split(' ').next().unwrap_or_default().to_owned()).or_default().push(host);
            by_name.entry(name).or_default().push(host);
        }
        let by_guid = |key: &str| {
            let host = self.hosts.binary_search_by_key(&hex(&key.replace(':', ""))?, |host| host.guid).ok()?;
            Some(vec![host])
        };
        let find = |key: &str| {
            let name = key.to_lowercase();
            by_name.get(&name).or(by_word.get(&name)).cloned().or_else(|| by_guid(key))
        };
        let (mut given, mut has_begun, mut column) = (vec![None; self.hosts.len()], false, None);
        for (line, row) in rows(text).filter(|(_, row)| !row.trim_start().starts_with('#')) {
            let table = column.map(|(delimiter, column)| (cells(row, delimiter), column));
            let (key, count, hosts) = if let Some((mut cells, column)) = table.filter(|(cells, _)| cells.len() > 1) {
                cells.resize(cells.len().max(column + 1), String::new());
                let count = cells.remove(column).split(" #").next().unwrap_or_default().to_owned();
                // Of a GUID and a name, the GUID says which port.
                let hosts = cells.iter().filter_map(|cell| find(cell)).min_by_key(Vec::len);
                (cells.into_iter().find(|cell| !cell.is_empty()).unwrap_or_default(), count, hosts)
            } else {
                // A name may hold a `#` too, so the comment begins at the last one that leaves a host before it.
                let ends = [row.len()].into_iter().chain(row.rmatch_indices('#').map(|(end, _)| end).take(8));
                let found = ends.map(|end| fields(&row[..end])).find(|(key, _)| find(key).is_some());
                let (key, count) = found.unwrap_or_else(|| fields(row.split(" #").next().unwrap_or(row)));
                (key.clone(), count, find(&key))
            };
            let Some(hosts) = hosts else {
                let is_heading = !has_begun && !count.starts_with(|it: char| it.is_ascii_digit());
                if is_heading {
                    column = count_column(row).or(column);
                    if column.is_none() && count.eq_ignore_ascii_case("lmc") {
                        return Err(Error::Line(line, "expected counts of LIDs, not LMCs: LMC 2 is 4 LIDs".into()));
                    }
                } else if !key.is_empty() || !count.is_empty() {
                    let cause = format!("expected a host and then a count, but no host is called {key:?}");
                    return Err(Error::Line(line, cause));
                }
                continue;
            };
            let whole = count.parse::<f64>().ok().filter(|it| it.fract() == 0.0 && (1.0..=WINDOW as f64).contains(it));
            let fault = || Error::Line(line, format!("the count is {count:?}, but a port has 1 to {WINDOW} LIDs"));
            let count = whole.ok_or_else(fault)? as usize;
            for host in hosts {
                if let Some((_, first)) = given[host].replace((count, line)).filter(|&(other, _)| other != count) {
                    let name = &self.hosts[host].name;
                    return Err(Error::Line(line, format!("line {first} gives {name:?} another count")));
                }
            }
            has_begun = true;
        }
        let counts = given.into_iter().map(|given| given.map_or(others, |(count, _)| count));
        has_begun.then(|| counts.collect()).ok_or(Error::Missing("row of a host's name or GUID and then its count"))
    }
}
