//! Values that a scenario gives as text.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use toml::Value;
use weir_model::units::{ParseError, Time};

use super::lenient::text;

/// A value read by its `FromStr`. A number is read as its digits, and an array as its items with commas between.
#[derive(Clone, Copy, Debug)]
pub(super) struct Text<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text(&Value::deserialize(deserializer)?).parse().map(Self).map_err(serde::de::Error::custom)
    }
}

/// The word for a value that follows from the fabric.
pub(super) const AUTO: &str = "auto";

/// A value, or [`AUTO`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Auto<T>(pub Option<T>);

impl<T: FromStr> FromStr for Auto<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (!text.trim().eq_ignore_ascii_case(AUTO)).then(|| text.parse()).transpose().map(Self)
    }
}

/// One time, or a range such as `0.5us..2us`.
#[derive(Clone, Debug)]
pub(super) struct Span(pub RangeInclusive<Time>);

impl FromStr for Span {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        Ok(Self(least.parse()?..=most.parse()?))
    }
}

/// A count, or `unlimited`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit(pub Option<u32>);

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = (!text.trim().eq_ignore_ascii_case("unlimited")).then(|| text.trim().parse()).transpose();
        count.map(Self).map_err(|_| format!("{text:?} is neither a count nor \"unlimited\""))
    }
}

/// A fraction, or a percentage such as `30%`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share(pub f64);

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
