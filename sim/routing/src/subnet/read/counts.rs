//! Reads how many LIDs hosts need, as a person types it or a spreadsheet saves it.

use std::collections::HashMap;

use super::{Error, Subnet, hex, lines};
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

impl Subnet {
    /// The counts for [`Self::readdress`], from rows of a host and a count. Hosts without a row get `others`.
    ///
    /// A row names one port by its GUID, or all ports that have a name, or whose name begins with a word. Headings and
    /// comments after `#` are passed over.
    pub fn lid_counts(&self, text: &str, others: usize) -> Result<Vec<usize>, Error> {
        let (mut by_name, mut by_word) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (host, name) in self.hosts.iter().map(|host| host.name.trim().to_lowercase()).enumerate() {
            by_word.entry(name.split(' ').next().unwrap_or_default().to_owned()).or_default().push(host);
            by_name.entry(name).or_default().push(host);
        }
        let find = |key: &str| {
            let by_guid = || self.hosts.binary_search_by_key(&hex(&key.replace(':', ""))?, |host| host.guid).ok();
            let key = key.to_lowercase();
            by_name.get(&key).or(by_word.get(&key)).cloned().or_else(|| by_guid().map(|host| vec![host]))
        };
        let (mut given, mut has_begun) = (vec![None; self.hosts.len()], false);
        for (line, row) in lines(text).filter(|(_, row)| !row.starts_with('#')) {
            // A name may hold a `#` too, so the comment begins at the last one that leaves a host before it.
            let ends = [row.len()].into_iter().chain(row.rmatch_indices('#').map(|(end, _)| end).take(8));
            let found = ends.map(|end| fields(&row[..end])).find_map(|(key, count)| Some((find(&key)?, count)));
            let Some((hosts, count)) = found else {
                let (key, count) = fields(row.split(" #").next().unwrap_or(row));
                let is_heading = !has_begun && !count.starts_with(|it: char| it.is_ascii_digit());
                if is_heading || key.is_empty() && count.is_empty() {
                    continue;
                }
                return Err(Error::Line(line, format!("expected a host and a count, but no host is called {key:?}")));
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
