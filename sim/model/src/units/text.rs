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
    why: String,
}

/// Why a unit has no worth.
enum Doubt {
    Unknown,
    /// It may be either of these two units.
    BytesOrBits([String; 2]),
}

/// Reads a number and a unit. `scale` gives a unit's worth in thousandths of the result, which is rounded down.
fn parse(
    text: &str,
    what: &'static str,
    hint: &'static str,
    scale: fn(&str) -> Result<u128, Doubt>,
) -> Result<u64, ParseError> {
    let error = |why: &str| ParseError { text: text.into(), what, why: why.into() };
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
    let (Ok(digits), Ok(exponent)) = (format!("{whole}{fraction}").parse::<u128>(), exponent.parse::<i16>()) else {
        return Err(error(hint));
    };
    let scale = scale(&unit.split_whitespace().collect::<String>()).map_err(|doubt| match doubt {
        Doubt::Unknown => error(hint),
        Doubt::BytesOrBits([bytes, bits]) => {
            error(&format!("it may be bytes or bits; write {number}{bytes} or {number}{bits}"))
        }
    })?;
    let exponent = i64::from(exponent) - fraction.len() as i64 - 3;
    let power = u32::try_from(exponent.abs()).ok().and_then(|exponent| 10u128.checked_pow(exponent));
    let value = digits.checked_mul(scale).and_then(|value| match exponent {
        0.. => value.checked_mul(power?),
        _ => Some(power.map_or(0, |power| value / power)),
    });
    value.and_then(|value| value.try_into().ok()).ok_or_else(|| error("it is too large"))
}

/// A unit of data, taken apart: `Gi`, and then `B/s`.
struct DataUnit<'a> {
    prefix: &'a str,
    factor: u128,
    rest: &'a str,
}

impl<'a> DataUnit<'a> {
    fn of(unit: &'a str) -> Self {
        const PREFIXES: [&str; 4] = ["kilo ki k", "mega mi m", "giga gig gi g", "tera ti t"];
        let mut names = (1..).zip(PREFIXES).flat_map(|(power, names)| names.split(' ').map(move |name| (power, name)));
        let found = names.find_map(|(power, name)| {
            let (prefix, rest) = unit.split_at_checked(name.len())?;
            let base: u128 = if name.ends_with('i') { 1024 } else { 1000 };
            prefix.eq_ignore_ascii_case(name).then(|| Self { prefix, factor: base.pow(power), rest })
        });
        found.unwrap_or(Self { prefix: "", factor: 1, rest: unit })
    }

    fn either(&self, bytes: &str, bits: &str) -> Doubt {
        Doubt::BytesOrBits([bytes, bits].map(|unit| format!("{}{unit}", self.prefix)))
    }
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

macro_rules! exact_text {
    ($($quantity:ty: $unit:literal),*) => {$(
        impl $quantity {
            /// Text that reads back as the same: what it prints as, unless that is rounded.
            pub fn exact(self) -> String {
                let short = self.to_string();
                if short.parse() == Ok(self) { short } else { format!("{} {}", self.0, $unit) }
            }
        }
    )*};
}
exact_text!(Time: "ps", Rate: "bps", Bytes: "B");

impl FromStr for Time {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let scale = |unit: &str| {
            let unit = unit.to_lowercase();
            let second = 1000u128.pow(5);
            let part = ["seconds", "second", "secs", "sec", "s"].iter().find_map(|name| unit.strip_suffix(name));
            Ok(match (part, unit.as_str()) {
                (_, "h" | "hr" | "hour" | "hours") => 3600 * second,
                (_, "min" | "mins" | "minute" | "minutes") => 60 * second,
                (Some(""), _) => second,
                (Some("m" | "milli"), _) => 1000u128.pow(4),
                (Some("u" | "µ" | "μ" | "micro"), _) => 1000u128.pow(3),
                (Some("n" | "nano"), _) => 1000u128.pow(2),
                (Some("p" | "pico"), _) => 1000,
                (Some("f" | "femto"), _) => 1,
                _ => return Err(Doubt::Unknown),
            })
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
        let scale = |unit: &str| {
            let unit = DataUnit::of(unit);
            let rest = unit.rest.to_ascii_lowercase();
            let per_second = ["ps", "/s", "/sec", "/second", "persecond"].iter().find_map(|it| rest.strip_suffix(it));
            let bits = match (unit.rest, per_second.unwrap_or(&rest)) {
                ("", _) if unit.factor == 1 => return Err(Doubt::Unknown),
                ("Bps" | "B/s" | "B/sec", _) => 8,
                (_, "byte" | "bytes") if per_second.is_some() => 8,
                // Capitals throughout say nothing, but bps is bits by custom.
                (written, "b") if written.starts_with('B') && written != "BPS" => {
                    return Err(unit.either("B/s", "bps"));
                }
                (_, "b" | "bit" | "bits") | ("", _) => 1,
                (_, "e" | "be") if unit.factor > 1 => 1,
                _ => return Err(Doubt::Unknown),
            };
            Ok(1000 * bits * unit.factor)
        };
        parse(text, "a rate", "write a number and a unit, as in 100Gbps or 40Mb/s", scale).map(Self)
    }
}

impl FromStr for Bytes {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let scale = |unit: &str| {
            let unit = DataUnit::of(unit);
            match unit.rest.to_ascii_lowercase().as_str() {
                // Whoever writes 4Mb tells capitals apart.
                "b" if unit.rest == "b" && unit.prefix.starts_with(char::is_uppercase) => Err(unit.either("B", "bit")),
                "" | "b" | "byte" | "bytes" => Ok(1000 * unit.factor),
                "bit" | "bits" => Ok(125 * unit.factor),
                _ => Err(Doubt::Unknown),
            }
        };
        let error = |why: &str| Err(ParseError { text: text.into(), what: "a size", why: why.into() });
        let lower = text.trim().to_ascii_lowercase();
        let bare = ["bytes", "byte", "b"].iter().find_map(|unit| lower.strip_suffix(unit)).unwrap_or(&lower).trim();
        match bare.parse::<f64>() {
            Ok(1.0..1000.0) if bare.ends_with(".000") => return error("write thousands without a point"),
            Ok(bytes) if bytes.fract() > 0.0 => return error("it is no whole number of bytes; is a unit missing?"),
            _ => {}
        }
        parse(text, "a size", "write a number and B, KB, MB, GB (powers of 1000) or KiB, MiB, GiB", scale).map(Self)
    }
}

/// Prints in the largest unit that fits, with three decimals at most, or under `{:#}` with nine.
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
    fn units_are_read_in_any_case_and_in_words() {
        for text in ["1.5 US", "1.5uS", "1.5 microseconds", "1500 nsecs", "0.0015 Milli Seconds", "2.5e-8min"] {
            assert_eq!(text.parse(), Ok(Time::ns(1500)), "{text}");
        }
        for unit in "GBPS|GbE|GBE|GE|GigE|gig|g|gb/s|GBit/s|Gbits/sec|gigabits per second".split('|') {
            assert_eq!(format!("100 {unit}").parse(), Ok(Rate::gbps(100)), "{unit}");
        }
        for text in ["1GBps", "1 GB/sec", "1 gbyte/s", "1000 MEGABYTES/S"] {
            assert_eq!(text.parse(), Ok(Rate::gbps(8)), "{text}");
        }
        for text in ["64kb", "64K", "64 kB", "0.064m", "64 Kilobytes", "512Kbit", "64000b", "62.5kib", "62.5 KIB"] {
            assert_eq!(text.parse(), Ok(Bytes(64_000)), "{text}");
        }
    }

    #[test]
    fn what_may_be_bits_or_bytes_is_shown_both_ways() {
        assert!("4 Mb".parse::<Bytes>().unwrap_err().to_string().ends_with("write 4MB or 4Mbit"));
        for text in ["100GB", "100 GB/S"] {
            assert!(text.parse::<Rate>().unwrap_err().to_string().ends_with("write 100GB/s or 100Gbps"));
        }
    }

    #[test]
    fn a_time_can_be_shown_to_the_nanosecond() {
        assert_eq!(format!("{0}, {0:#}", Time::us(2_000_020)), "2 s, 2.00002 s");
    }

    #[test]
    fn what_is_ambiguous_or_out_of_range_is_refused() {
        for text in ["5", "", "us", "1,5us", "-1us", "1e30s", "1.2.3us", "1 m", "1uss", "NaNs"] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
        assert!("100".parse::<Rate>().is_err());
        for text in ["4Mbps", "1,000", "1.000", "1 000", "1.5", "2.5 bytes"] {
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
