//! Numbers as people and spreadsheets write them: `1,234.5`, `1.234,5`, `1 234`.

use std::borrow::Cow;
use std::str::FromStr;

/// Besides the point or the comma that is not the decimal mark.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The digits and marks that begin `text`, and the rest.
fn split(text: &str) -> (&str, &str) {
    let is_part = |letter: char| letter.is_ascii_digit() || ".,".contains(letter) || GROUP_MARKS.contains(&letter);
    let digits = text[..text.find(|letter| !is_part(letter)).unwrap_or(text.len())].trim_end_matches(GROUP_MARKS);
    text.split_at(digits.len())
}

/// The decimal mark of whoever wrote this number, if it shows that.
pub fn decimal_mark(text: &str) -> Option<char> {
    let (digits, rest) = split(text);
    let (before, after) = digits.rsplit_once(['.', ','])?;
    let (last, other) = if digits[before.len()..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let may_group = (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3;
    let is_decimal = !may_group || rest.starts_with(['e', 'E']);
    if before.contains(last) { Some(other) } else { is_decimal.then_some(last) }
}

/// The same text with no groups, and with a decimal point. `1,000` and `1.000` go by the `usual` decimal mark.
pub fn plain(text: &str, usual: Option<char>) -> Result<Cow<'_, str>, String> {
    let (digits, rest) = split(text);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(text.into());
    }
    let mark = decimal_mark(text).or(usual);
    if let (None, Some((before, after))) = (mark, digits.split_once(['.', ','])) {
        let (whole, small) = (format!("{before}{after}{rest}"), format!("{before}.{after}0{rest}"));
        return Err(format!("{text:?} may have a decimal mark or a mark of thousands; write {whole} or {small}"));
    }
    let (whole, fraction) = mark.and_then(|mark| digits.split_once(mark)).unwrap_or((digits, ""));
    let groups: Vec<_> = whole.split(|letter: char| !letter.is_ascii_digit()).collect();
    // India's groups have two digits, but for the last.
    let is_grouped = match groups[..] {
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len()) && middle.iter().all(|it| matches!(it.len(), 2 | 3)) && last.len() == 3
        }
        _ => true,
    };
    if !is_grouped || !fraction.bytes().all(|byte| byte.is_ascii_digit()) || whole.is_empty() && fraction.is_empty() {
        return Err(format!("{text:?} is not a number"));
    }
    let whole = if whole.is_empty() { "0".into() } else { groups.concat() };
    let number = format!("{whole}.{}", fraction.trim_end_matches('0'));
    Ok(format!("{}{rest}", number.trim_end_matches('.')).into())
}

/// Such as `1000`, `1_000`, `1,000,000`, `1000.0` or `1e3`.
pub fn whole(text: &str) -> Option<i128> {
    let digits = plain(text.trim(), None).ok()?.replace('_', "");
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() < 2f64.powi(53);
    digits.parse().ok().or_else(|| digits.parse().ok().filter(exact).map(|number| number as i128))
}

/// A fraction, or a percentage such as `30%`.
#[derive(Clone, Copy, Debug)]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Dividing by 100 would not always give the number that the fraction's digits do.
        let hundredth = |percent: &str| {
            let (digits, exponent) = percent.split_once(['e', 'E']).unwrap_or((percent, "0"));
            format!("{digits}e{}", i32::from(exponent.parse::<i16>().ok()?) - 2).parse().ok()
        };
        let share = text.trim().strip_suffix('%').map_or(text.trim().parse().ok(), |percent| hundredth(percent.trim()));
        share.map(Self).ok_or_else(|| format!("{text:?} is not a share or a number, such as 0.3 or \"30%\""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_and_decimal_marks_are_told_apart_or_refused() {
        for text in ["1234567", "1,234,567", "1.234.567,00", "1 234 567", "1'234'567.0", "12,34,567", "1,234567E+06"] {
            assert_eq!(whole(text), Some(1_234_567), "{text}");
        }
        for text in ["1,000", "1.000", "1,5", "1,2,3", "12 34", "1.2.3", ".", "1e300", ""] {
            assert_eq!(whole(text), None, "{text}");
        }
        assert_eq!([Some('.'), Some(',')].map(|usual| plain("1,250 KB", usual).unwrap()), ["1250 KB", "1.25 KB"]);
        assert!(plain("1,250 KB", None).unwrap_err().ends_with("write 1250 KB or 1.2500 KB"));
    }
}
