//! The text of ns-3's config file.

use std::collections::BTreeMap;
use std::str::FromStr;

use weir_input::names::{suggestion, truth};
use weir_model::units::Rate;

use super::keys::{KEYS, known};
use super::words::{Word, Words};
use crate::Assignment;

/// How many unknown keys a warning names.
const MOST_NAMED: usize = 20;

/// Each key's words. The last setting of a key wins, or of a rate in a map.
pub(super) struct Config<'a>(BTreeMap<&'a str, Vec<Word<'a>>>);

fn missing(key: &str) -> String {
    format!("{key} is missing")
}

impl<'a> Config<'a> {
    pub(super) fn parse(
        text: &'a str,
        assignments: &'a [Assignment],
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        let (mut config, mut words) = (Self(BTreeMap::new()), Words::new(text));
        let (mut comment, mut previous, mut skipped) = (0, 0, Vec::<Word>::new());
        while let Ok(word) = words.word("a key") {
            let Word { text, line } = word;
            // Prose may have the word `load`, but begins no line with `buffer_size`.
            let may_differ = line != previous && text.contains(['_', '-']);
            previous = line;
            if let Some(key) = known(text).filter(|key| *key == text || may_differ) {
                if line == comment {
                    warnings.push(format!("line {line}: ns-3 has no comments, so {key} takes effect"));
                } else if key != text {
                    warnings.push(format!("line {line}: {text} is read as {key}, but ns-3 would skip it"));
                }
                config.read(key, &mut words)?;
            } else if let Some((key, value)) =
                text.split_once('=').filter(|(key, _)| KEYS.contains(key) && line != comment)
            {
                return Err(word.placed(format_args!("ns-3 would skip {text:?}; write `{key} {value}`")));
            } else if text.starts_with(['#', '/']) {
                comment = line;
            } else if line != comment && skipped.len() < MOST_NAMED && skipped.last().is_none_or(|it| it.line != line) {
                skipped.push(word);
            }
        }
        let hint = |text| suggestion(text, KEYS.iter().copied());
        if !skipped.is_empty() {
            let names = skipped.iter().map(|Word { text, line }| format!("{text:?} (line {line}){}", hint(text)));
            let names = names.collect::<Vec<_>>().join(", ");
            warnings.push(format!("these are not keys that Weir knows, and are skipped: {names}"));
        }
        for Assignment { key, value } in assignments {
            let key = known(key).ok_or_else(|| format!("--set {key}: ns-3's config has no such key{}", hint(key)))?;
            let mut words = Words::given(value, !key.ends_with("_MAP") && key != "LINK_DOWN");
            config.read(key, &mut words).map_err(|error| format!("--set {error}"))?;
            if let Some(word) = words.peek() {
                return Err(format!("--set {key}: {:?} is one word too many", word.text));
            }
        }
        Ok(config)
    }

    /// Adds to a message the line or the flag of the key that it names first, unless it has a line.
    pub(super) fn locate(&self, why: String) -> String {
        let mut words = why.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        match words.find_map(|key| Some((key, self.words(key).last()?))).filter(|_| !why.contains("line ")) {
            Some((key, Word { line: 0, .. })) if why.starts_with(key) => format!("--set {why}"),
            Some((key, Word { line: 0, .. })) => format!("--set {key}: {why}"),
            Some((_, word)) => word.placed(&why),
            None => why,
        }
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
        if let Some(word) = values.iter().find(|word| KEYS.contains(word.text)) {
            return Err(format!("{key}: {}", word.unexpected("its value")));
        }
        let words = self.0.entry(key).or_default();
        if !key.ends_with("_MAP") {
            words.clear();
        }
        words.extend(values);
        Ok(())
    }

    pub(super) fn word(&self, key: &str) -> Option<Word<'a>> {
        self.words(key).first().copied()
    }

    pub(super) fn words(&self, key: &str) -> &[Word<'a>] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// A key's value by `read`.
    pub(super) fn with<T>(&self, key: &str, read: impl FnOnce(Word) -> Result<T, String>) -> Result<Option<T>, String> {
        self.word(key).map(read).transpose().map_err(|error| format!("{key}: {error}"))
    }

    pub(super) fn get<T: FromStr>(&self, key: &str) -> Result<Option<T>, String> {
        self.with(key, |word| word.parse("a plain number"))
    }

    /// The key's value, or else ns-3's default if it has a usable one.
    pub(super) fn value<T: FromStr>(&self, key: &str, default: Option<T>) -> Result<T, String> {
        self.get(key)?.or(default).ok_or_else(|| missing(key))
    }

    pub(super) fn rate(&self, key: &str, default: Option<Rate>) -> Result<Rate, String> {
        self.with(key, |word| word.rate())?.or(default).ok_or_else(|| missing(key))
    }

    pub(super) fn flag(&self, key: &str, default: bool) -> Result<bool, String> {
        let read = |word: Word| truth(word.text).or_else(|_| word.parse("0 or 1").map(|number: u32| number != 0));
        Ok(self.with(key, read)?.unwrap_or(default))
    }

    /// A value for each link rate.
    pub(super) fn map<T: FromStr>(&self, key: &str) -> Result<BTreeMap<u64, T>, String> {
        let pairs = self.words(key).chunks(2);
        let pairs = pairs.map(|pair| Ok((pair[0].rate()?.0, pair[1].parse("a plain number")?)));
        pairs.collect::<Result<_, String>>().map_err(|error| format!("{key}: {error}"))
    }
}
