//! Which values a setting takes, in general and in one export.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

/// What one export fixes, by name: its sizes, and the reset value of each setting that follows from them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters(BTreeMap<&'static str, u32>);

impl Parameters {
    /// The parameter of this name, if the export has one.
    pub fn get(&self, name: &str) -> Option<u32> {
        self.0.get(name).copied()
    }
}

impl FromIterator<(&'static str, u32)> for Parameters {
    fn from_iter<I: IntoIterator<Item = (&'static str, u32)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

/// What a description says after `in`. A name is that of one of the export's [`Parameters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Allowed {
    /// From the first to the second, as far as the register's bits go.
    Range(u32, u32),
    /// From the number to the parameter.
    UpTo(u32, &'static str),
    /// From the number to one less than the parameter.
    Below(u32, &'static str),
    /// These alone.
    OneOf(&'static [u32]),
    /// The number of any bit that is set in the parameter.
    BitOf(&'static str),
    /// Any value of which no hexadecimal digit exceeds the parameter.
    DigitsUpTo(&'static str),
}

impl Allowed {
    /// Whatever the register's bits hold.
    pub const ANY: Self = Self::Range(0, u32::MAX);

    /// The parameter that it depends on.
    pub fn parameter(self) -> Option<&'static str> {
        match self {
            Self::Range(..) | Self::OneOf(_) => None,
            Self::UpTo(_, name) | Self::Below(_, name) | Self::BitOf(name) | Self::DigitsUpTo(name) => Some(name),
        }
    }

    /// The values up to `max` that it allows. A parameter that `export` lacks restricts nothing.
    pub(super) fn values(self, max: u32, export: &Parameters) -> Values {
        let parameter = self.parameter().and_then(|name| export.get(name)).unwrap_or(u32::MAX);
        match self {
            Self::Range(least, most) => Values::Range(least..=most.min(max)),
            Self::UpTo(least, _) => Values::Range(least..=parameter.min(max)),
            Self::Below(least, _) => Values::Range(least..=parameter.saturating_sub(1).min(max)),
            Self::OneOf(values) => Values::OneOf(values.into()),
            Self::BitOf(_) => Values::OneOf((0..=max.min(31)).filter(|bit| parameter >> bit & 1 == 1).collect()),
            Self::DigitsUpTo(_) => Values::Digits(parameter.min(15)),
        }
    }

    /// In Markdown, for any export.
    pub(super) fn in_words(self, max: u32) -> String {
        match self {
            Self::ANY => "any".into(),
            Self::Range(..) | Self::OneOf(_) => self.values(max, &Parameters::default()).to_string(),
            Self::UpTo(least, name) => format!("{least} to `{name}`"),
            Self::Below(least, name) => format!("{least} to `{name}` - 1"),
            Self::BitOf(name) => format!("those in `{name}`"),
            Self::DigitsUpTo(name) => format!("hex digits up to `{name}`"),
        }
    }
}

/// The values that a setting takes in one export.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Values {
    /// All of these.
    Range(RangeInclusive<u32>),
    /// These alone.
    OneOf(Vec<u32>),
    /// Those of which no hexadecimal digit exceeds this.
    Digits(u32),
}

impl Values {
    /// Whether `value` is among them.
    pub fn contains(&self, value: u32) -> bool {
        match self {
            Self::Range(range) => range.contains(&value),
            Self::OneOf(values) => values.contains(&value),
            Self::Digits(most) => (0..8).all(|digit| value >> (4 * digit) & 15 <= *most),
        }
    }
}

impl fmt::Display for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Range(range) => write!(formatter, "{} to {}", range.start(), range.end()),
            Self::OneOf(values) => values.iter().enumerate().try_for_each(|(index, value)| match index {
                0 => write!(formatter, "{value}"),
                _ if index + 1 == values.len() => write!(formatter, " or {value}"),
                _ => write!(formatter, ", {value}"),
            }),
            Self::Digits(most) => write!(formatter, "hex digits up to {most}"),
        }
    }
}

/// The [`Allowed`] that a description gives after `in`.
#[doc(hidden)]
#[macro_export]
macro_rules! allowed {
    () => { $crate::registers::Allowed::ANY };
    (($least:literal..)) => { $crate::registers::Allowed::Range($least, u32::MAX) };
    (($least:literal..=$most:literal)) => { $crate::registers::Allowed::Range($least, $most) };
    (($least:literal..=$name:ident)) => { $crate::registers::Allowed::UpTo($least, stringify!($name)) };
    (($least:literal..$name:ident)) => { $crate::registers::Allowed::Below($least, stringify!($name)) };
    ([$($value:literal),+]) => { $crate::registers::Allowed::OneOf(&[$($value),+]) };
    ((bits of $name:ident)) => { $crate::registers::Allowed::BitOf(stringify!($name)) };
    ((digits to $name:ident)) => { $crate::registers::Allowed::DigitsUpTo(stringify!($name)) };
}
