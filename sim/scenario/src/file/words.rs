//! The words of a heading.

use itertools::Itertools;

/// Whether it may be part of a word. Another encoding leaves one of the last two for `µ`, and without it `µs` is seconds.
pub(super) fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '?' | char::REPLACEMENT_CHARACTER)
}

/// Whether a cell is a spreadsheet's error, which begins as a comment does.
pub(super) fn is_error(cell: &str) -> bool {
    is_among("#N/A #DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC! #ERROR!", cell)
}

/// Those of `start_us`, `startUs`, `Size (KiB)` and `1460B`.
pub(super) fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in
        text.split(|letter| !is_letter(letter)).map(|run| run.trim_end_matches('?')).filter(|run| !run.is_empty())
    {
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
