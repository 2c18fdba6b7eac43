//! Quantities as people write them: `100Gbps`, `1.5 us`, `4MiB`. Decimal fractions are read exactly.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de;

use super::{Bytes, Rate, Time};

/// Why text is not a quantity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {what}: {why}")]
pub struct ParseError {
    text: String,
    what: &'static str,
    why: &'static str,
}

/// Reads a number and a unit. `scale` gives a unit's worth in thousandths of the result, which is rounded down.
fn parse(
    text: &str,
    what: &'static str,
    hint: &'static str,
    scale: fn(&str) -> Option<u128>,
) -> Result<u64, ParseError> {
    let error = |why| ParseError { text: text.into(), what, why };
    let trimmed = text.trim();
    let (number, unit) =
        trimmed.split_at(trimmed.rfind(|c: char| c.is_ascii_digit() || c == '.').map_or(0, |at| at + 1));
    if number.starts_with('-') {
        return Err(error("it is negative"));
    }
    if number.contains(',') {
        return Err(error("write a decimal point as '.', and no comma"));
    }
    let number = number.replace('_', "");
    let (decimal, exponent) = number.split_once(['e', 'E']).unwrap_or((&number, "0"));
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let (Ok(digits), Ok(exponent), Some(scale)) =
        (format!("{whole}{fraction}").parse::<u128>(), exponent.parse::<i16>(), scale(unit.trim_start()))
    else {
        return Err(error(hint));
    };
    let exponent = i64::from(exponent) - fraction.len() as i64 - 3;
    let power = u32::try_from(exponent.abs()).ok().and_then(|exponent| 10u128.checked_pow(exponent));
    let value = digits.checked_mul(scale).and_then(|value| match exponent {
        0.. => value.checked_mul(power?),
        _ => Some(power.map_or(0, |power| value / power)),
    });
    value.and_then(|value| value.try_into().ok()).ok_or_else(|| error("it is too large"))
}

/// Splits a decimal or binary prefix off a unit.
fn prefix(unit: &str) -> (u128, &str) {
    let Some(index) = unit.chars().next().and_then(|letter| "kmgt".find(letter.to_ascii_lowercase())) else {
        return (1, unit);
    };
    let (base, rest) = unit[1..].strip_prefix('i').map_or((1000u128, &unit[1..]), |rest| (1024, rest));
    (base.pow(index as u32 + 1), rest)
}

/// Reads a quantity from its text. A bare number goes the same way, to be taken or refused as its digits would be.
struct Written<T>(PhantomData<T>);

impl<T: FromStr<Err = ParseError>> de::Visitor<'_> for Written<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number and its unit")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! deserialize_from_text {
    ($($quantity:ty),*) => {$(
        impl<'de> de::Deserialize<'de> for $quantity {
            fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Written(PhantomData))
            }
        }
    )*};
}
deserialize_from_text!(Time, Rate, Bytes);

impl FromStr for Time {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let scale = |unit: &str| {
            let power = match unit {
                "s" | "sec" => 5,
                "ms" | "msec" => 4,
                "us" | "usec" | "µs" | "μs" => 3,
                "ns" | "nsec" => 2,
                "ps" => 1,
                "fs" => 0,
                _ => return None,
            };
            Some(1000u128.pow(power))
        };
        if text.trim() == "0" {
            return Ok(Self(0));
        }
        parse(text, "a time", "write a number and s, ms, us, ns or ps, as in 1.5us", scale).map(Self)
    }
}

impl FromStr for Rate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let scale = |unit: &str| match prefix(unit) {
            (1, "") => None,
            (factor, "" | "bps" | "b/s" | "bit/s" | "bit" | "b") => Some(1000 * factor),
            (factor, "Bps" | "B/s") => Some(8000 * factor),
            _ => None,
        };
        parse(text, "a rate", "write a number and a unit, as in 100Gbps or 40Mb/s", scale).map(Self)
    }
}

impl FromStr for Bytes {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let scale = |unit: &str| match prefix(unit) {
            (1, "" | "bytes") => Some(1000),
            (factor, "B") => Some(1000 * factor),
            _ => None,
        };
        if text.trim().trim_end_matches(['B', ' ']).parse::<f64>().is_ok_and(|bytes| bytes > 0.0 && bytes.fract() > 0.0)
        {
            return Err(ParseError {
                text: text.into(),
                what: "a size",
                why: "it is no whole number of bytes; is a unit missing?",
            });
        }
        parse(text, "a size", "write a number and B, KB, MB, GB (powers of 1000) or KiB, MiB, GiB", scale).map(Self)
    }
}

/// Prints in the largest unit that fits, with at most three decimals.
/// With three decimals at most, or under `{:#}` with nine.
fn show(value: u64, units: &[&str], out: &mut fmt::Formatter) -> fmt::Result {
    let power = (value.max(1).ilog10() as usize / 3).min(units.len() - 1);
    let number = format!("{:.*}", if out.alternate() { 9 } else { 3 }, value as f64 / 1000f64.powi(power as i32));
    out.pad(&format!("{} {}", number.trim_end_matches('0').trim_end_matches('.'), units[power]))
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        show(self.0, if self.0 == 0 { &["s"] } else { &["ps", "ns", "us", "ms", "s"] }, out)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        show(self.0, &["b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s"], out)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            bytes if bytes > 0 && bytes % (1 << 20) == 0 => out.pad(&format!("{} MiB", bytes >> 20)),
            bytes => show(bytes, &["B", "KB", "MB", "GB", "TB"], out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_quantity_agree() {
        for text in ["1us", "0.001ms", "1000ns", " 1 µs ", "1e-6s", "1_000_000ps", "1.us", ".001 ms"] {
            assert_eq!(text.parse(), Ok(Time::us(1)), "{text}");
        }
        for text in ["100Gbps", "100G", "100 Gb/s", "12.5GB/s", "100000Mbps", "100gbps", "0.1 Tbit/s"] {
            assert_eq!(text.parse(), Ok(Rate::gbps(100)), "{text}");
        }
        for text in ["4MiB", "4096 KiB", "4194304", "4.194304MB", "4194304 B"] {
            assert_eq!(text.parse(), Ok(Bytes(4 << 20)), "{text}");
        }
    }

    #[test]
    fn a_time_can_be_shown_to_the_nanosecond() {
        assert_eq!(format!("{0}, {0:#}", Time::us(2_000_020)), "2 s, 2.00002 s");
    }

    #[test]
    fn what_is_ambiguous_or_out_of_range_is_refused() {
        for text in ["5", "", "us", "1,5us", "-1us", "1e30s", "1.2.3us", "1 hour", "NaNs"] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
        assert!("100".parse::<Rate>().is_err());
        for text in ["4Mb", "4M", "1,000", "1 000"] {
            assert!(text.parse::<Bytes>().is_err(), "{text}");
        }
    }

    #[test]
    fn quantities_print_in_the_unit_that_fits() {
        assert_eq!(Time(1_500_000).to_string(), "1.5 us");
        assert_eq!(Time(0).to_string(), "0 s");
        assert_eq!(Rate::gbps(100).to_string(), "100 Gb/s");
        assert_eq!(Bytes(400_000).to_string(), "400 KB");
        assert_eq!(Bytes(32 << 20).to_string(), "32 MiB");
    }
}
