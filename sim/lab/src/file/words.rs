//! The words of a heading.

use itertools::Itertools;

/// Those of `start_us`, `startUs`, `Size (KiB)` and `1460B`.
pub(super) fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in text.split(|letter: char| !letter.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut start = 0;
        for ((_, last), (at, letter)) in run.char_indices().tuple_windows() {
            // A prefix, as in `kB` and `KiB`, is no word of its own.
            let is_prefix = letter == 'B'
                && at - start <= 4
                && ["k", "m", "g", "ki", "mi", "gi", "kilo", "mega"].contains(&run[start..at].to_lowercase().as_str());
            if last.is_numeric() != letter.is_numeric() || last.is_lowercase() && letter.is_uppercase() && !is_prefix {
                words.push(&run[start..at]);
                start = at;
            }
        }
        words.push(&run[start..]);
    }
    words
}

/// Whether a word is one of a list that spaces part, in any letter case.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}
