//! The text of ns-3's config file.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::keys::is_known;
use super::words::{Word, Words};
use crate::Assignment;

/// Each key's words. The last setting of a key wins, or of a rate in a map.
pub(super) struct Config<'a>(BTreeMap<&'a str, Vec<Word<'a>>>);

impl<'a> Config<'a> {
    pub fn parse(text: &'a str, assignments: &[&'a Assignment], warnings: &mut Vec<String>) -> Result<Self, String> {
        let (mut config, mut words) = (Self(BTreeMap::new()), Words::new(text));
        let (mut comment, mut skipped) = (0, Vec::<Word>::new());
        while let Ok(word) = words.word("a key") {
            let Word { text: key, line } = word;
            if is_known(key) {
                if line == comment {
                    warnings.push(format!("line {line}: ns-3 has no comments, so {key} takes effect"));
                }
                config.read(key, &mut words)?;
            } else if key.starts_with(['#', '/']) {
                comment = line;
            } else if line != comment && skipped.last().is_none_or(|last| last.line != line) {
                skipped.push(word);
            }
        }
        if !skipped.is_empty() {
            let names: Vec<_> =
                skipped.iter().take(20).map(|word| format!("{:?} (line {})", word.text, word.line)).collect();
            warnings.push(format!("these are not keys that Weir knows, and are skipped: {}", names.join(", ")));
        }
        for Assignment { key, value } in assignments {
            if !is_known(key) {
                return Err(format!("--set {key}: ns-3's config has no such key"));
            }
            let mut words = Words::given(value, key.ends_with("_FILE"));
            config.read(key, &mut words).map_err(|error| format!("--set {error}"))?;
            if let Some(word) = words.peek() {
                return Err(format!("--set {key}: {:?} is one word too many", word.text));
            }
        }
        Ok(config)
    }

    fn read(&mut self, key: &'a str, words: &mut Words<'a>) -> Result<(), String> {
        let values = match key {
            "LINK_DOWN" => Ok(3),
            _ if key.ends_with("_MAP") => words.read("the number of rates").map(|pairs: u16| 2 * usize::from(pairs)),
            _ => Ok(1),
        };
        let values =
            values.and_then(|count| (0..count).map(|_| words.word("its value")).collect::<Result<Vec<_>, _>>());
        let values = values.map_err(|error| format!("{key}: {error}"))?;
        if let Some(word) = values.iter().find(|word| is_known(word.text)) {
            return Err(format!("{key}: {}", word.unexpected("its value")));
        }
        let words = self.0.entry(key).or_default();
        if !key.ends_with("_MAP") {
            words.clear();
        }
        words.extend(values);
        Ok(())
    }

    pub fn word(&self, key: &str) -> Option<Word<'a>> {
        self.words(key).first().copied()
    }

    pub fn words(&self, key: &str) -> &[Word<'a>] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Result<Option<T>, String> {
        let what = if key.contains("RATE_AI") || key.contains("RATE_HAI") || key == "MIN_RATE" {
            "a rate"
        } else {
            "a number"
        };
        self.word(key).map(|word| word.parse(what)).transpose().map_err(|error| format!("{key}: {error}"))
    }

    /// The key's value, or else ns-3's default if it has a usable one.
    pub fn value<T: FromStr>(&self, key: &str, default: Option<T>) -> Result<T, String> {
        self.get(key)?.or(default).ok_or_else(|| format!("{key} is missing"))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool, String> {
        Ok(self.value(key, Some(u32::from(default)))? != 0)
    }

    /// A value for each link rate.
    pub fn map<T: FromStr>(&self, key: &str) -> Result<BTreeMap<u64, T>, String> {
        let pairs = self.0.get(key).into_iter().flat_map(|words| words.chunks(2));
        let pairs = pairs.map(|pair| Ok((pair[0].parse("a rate in bit/s")?, pair[1].parse("a number")?)));
        pairs.collect::<Result<_, String>>().map_err(|error| format!("{key}: {error}"))
    }
}
