//! Values that a scenario gives as text.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use toml::Value;
use weir_model::units::{ParseError, Time};

/// A value as text. A number gives its digits, and a list its items with commas between.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// A value read by its `FromStr`. A number is read as its digits, and an array as its items with commas between.
#[derive(Clone, Copy, Debug)]
pub struct Text<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text(&Value::deserialize(deserializer)?).parse().map(Self).map_err(serde::de::Error::custom)
    }
}

/// The word for a value that follows from the fabric.
pub const AUTO: &str = "auto";

/// A value, or [`AUTO`].
#[derive(Clone, Copy, Debug)]
pub struct Auto<T>(pub Option<T>);

impl<T: FromStr> FromStr for Auto<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (!text.trim().eq_ignore_ascii_case(AUTO)).then(|| text.parse()).transpose().map(Self)
    }
}

/// One time, or a range such as `0.5us..2us`.
#[derive(Clone, Debug)]
pub struct Span(pub RangeInclusive<Time>);

impl FromStr for Span {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        Ok(Self(least.parse()?..=most.parse()?))
    }
}

/// A count, or `unlimited`.
#[derive(Clone, Copy, Debug)]
pub struct Limit(pub Option<u32>);

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = (!text.trim().eq_ignore_ascii_case("unlimited")).then(|| text.trim().parse()).transpose();
        count.map(Self).map_err(|_| format!("{text:?} is neither a count nor \"unlimited\""))
    }
}
