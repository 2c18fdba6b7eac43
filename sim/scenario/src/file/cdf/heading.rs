//! What the text above a distribution says of its columns.

use weir_model::units::Bytes;

use crate::file::words::{is_among, words};

const SIZE: &str = "size sizes flow flows flowsize message messages msg request rpc payload length len value x bin \
    upper bound max in of per each the index id no row note notes comment count";
const SHARE: &str = "cdf ecdf share percent percentage percentile pct prob probability p y fraction frac quantile \
    cumulative cum";
/// Units whose worth in bytes a file has to state.
const COUNTS: &str = "packet packets pkt pkts segment segments seg segs frame frames mss mtu mtus cell cells flit \
    flits page pages block blocks sector sectors word words thousand thousands million millions log";

/// The bits of a unit of size.
fn bits(word: &str) -> Option<u64> {
    let bytes = format!("8 {}", word.to_lowercase()).parse::<Bytes>().ok();
    bytes.filter(|_| word.starts_with(char::is_alphabetic)).map(|bytes| bytes.0)
}

pub(super) fn is_unit(word: &str) -> bool {
    bits(word).is_some()
}

/// The first word that may be a unit other than the byte. In `30 MB` and `packet size` there is none.
fn other_unit<'a>(words: &[&'a str]) -> Option<&'a str> {
    let is_other = |&(at, word): &(usize, &&str)| match bits(word) {
        Some(bits) => bits != 8 && (at == 0 || !words[at - 1].starts_with(char::is_numeric)),
        None => is_among(COUNTS, word) && words.get(at + 1).is_none_or(|next| !is_among("size length len", next)),
    };
    words.iter().enumerate().find(is_other).map(|(_, word)| *word)
}

#[derive(Default)]
pub(super) struct Heading {
    /// The bits of a size that has no unit of its own, if a heading gives them.
    pub unit: Option<u64>,
    pub has_share_first: bool,
    /// The heading of the middle one of three columns, if it may be the sizes or their shares.
    pub rival: Option<String>,
    /// Why such a size may not be bytes, and whether that is likely enough to refuse it.
    pub doubt: Option<(String, bool)>,
}

impl Heading {
    /// Takes in a title, a comment, a row of headings or one of units.
    pub(super) fn read(&mut self, text: &str, line: usize) -> Result<(), String> {
        let (all, is_comment) = (words(text), text.trim_start().starts_with('#'));
        let is_share = |word: &&str| is_among(SHARE, word);
        let shares = all.iter().take_while(|word| is_share(word)).count();
        let own: Vec<_> = all[shares..].iter().copied().take_while(|word| !is_share(word)).collect();
        let factor = own.iter().find_map(|word| word.parse::<u64>().ok());
        let unit = own.iter().copied().find(|word| is_unit(word));
        let is_known = |word: &&str| {
            is_among(SIZE, word) || is_among(COUNTS, word) || is_unit(word) || word.parse::<u64>().is_ok()
        };
        // Only a line that speaks of nothing else is sure to speak of the column.
        let is_heading = !own.is_empty() && own.iter().all(is_known);
        let names_share = all.iter().any(is_share);
        let count = other_unit(&own).filter(|word| !is_unit(word));
        let is_worth = factor.is_none() || count.is_some() || text.contains(['(', '[']);
        if shares > 0 && !is_comment && text.contains([',', ';', '\t']) && is_heading {
            self.has_share_first = true;
        }
        if let [_, middle, _] = text.split([',', ';', '\t']).collect::<Vec<_>>()[..]
            && !is_comment
        {
            let is_rival = words(middle).iter().any(|word| is_among("cdf ecdf cum cumulative to upper max high", word));
            self.rival = self.rival.take().or(is_rival.then(|| middle.trim_matches([' ', '"']).into()));
        }
        match unit {
            Some(unit) if is_heading && is_worth && (factor.is_some() || count.is_none()) => {
                // This refuses `Mb`, which may be bytes or bits.
                format!("8 {unit}").parse::<Bytes>().map_err(|why| format!("line {line}: {why}"))?;
                self.unit = bits(unit).map(|bits| bits.saturating_mul(factor.unwrap_or(1)));
            }
            _ if self.doubt.as_ref().is_some_and(|(_, is_likely)| *is_likely) => {}
            _ => match other_unit(&all) {
                Some(word) => self.doubt = Some((format!("line {line} speaks of {word:?}"), is_heading || !is_comment)),
                None if names_share && !is_comment && (!is_heading && !own.is_empty() || factor.is_some()) => {
                    self.doubt = Some((format!("line {line} calls them {:?}", own.join(" ")), false));
                }
                None => {}
            },
        }
        Ok(())
    }
}
