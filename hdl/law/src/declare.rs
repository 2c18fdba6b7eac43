//! The structs that hold a law's parameters and a QP's state, and their description.

use std::fmt::Debug;

use crate::number::{Format, Unit};
use crate::op::Range;
use crate::word::Word;

/// A parameter, or a part of a QP's state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// Its name, which is a parameter's key in a scenario.
    pub name: &'static str,
    /// What it means.
    pub doc: &'static str,
    /// Its layout.
    pub format: Format,
    /// Its value to begin with. Without one it is 0, which for a parameter stands for what the law fills in.
    pub default: Option<f64>,
    /// The least and the most that a parameter may be, if not all that its bits hold.
    pub bounds: Option<(f64, f64)>,
}

impl Field {
    /// The integer that stands for `value`.
    pub fn encode(&self, value: f64) -> i64 {
        (value * self.steps()).round() as i64
    }

    /// The value that an integer stands for.
    pub fn decode(&self, integer: i64) -> f64 {
        integer as f64 / self.steps()
    }

    fn steps(&self) -> f64 {
        (1u64 << self.format.fraction) as f64
    }

    /// The integer that it begins with.
    pub fn reset(&self) -> i64 {
        self.default.map_or(0, |value| self.encode(value))
    }

    /// The least and the greatest integer that it takes.
    pub fn limits(&self) -> (i64, i64) {
        let Range(least, most) = self.format.range();
        let (low, high) = self.bounds.unwrap_or((f64::MIN, f64::MAX));
        (self.encode(low).max(least as i64), self.encode(high).min(most as i64))
    }

    pub(crate) fn range(&self) -> Range {
        Range(self.limits().0.into(), self.limits().1.into())
    }

    /// What one step of the integer is, for a register's description.
    pub(crate) fn step(&self) -> Option<String> {
        let unit = match self.format.unit {
            Unit::Rate => " Mb/s",
            Unit::Time => " us",
            _ => "",
        };
        (self.format.fraction > 0).then(|| format!("1/{}{unit}", self.steps()))
    }
}

/// A struct that [`fields!`](crate::fields!) has declared.
pub trait Fields: Copy + Debug + Default + Send + Sync + 'static {
    /// Its description.
    fn fields() -> Vec<Field>;

    #[doc(hidden)]
    fn words(&mut self) -> impl Iterator<Item = &mut Word>;
}

/// The struct that holds these words.
pub(crate) fn from_words<T: Fields>(words: impl IntoIterator<Item = Word>) -> T {
    let mut fields = T::default();
    fields.words().zip(words).for_each(|(place, word)| *place = word);
    fields
}

/// Declares a law's parameters, or a QP's state, as structs of [stored](crate::Stored) numbers.
///
/// A field is `name: Type`, which begins as 0, or `name: Type = value`. A parameter may go on with `in least..=most`.
#[macro_export]
macro_rules! fields {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[doc = $doc:literal])* $field:ident: $kind:ty $(= $default:literal $(in $least:literal..=$most:literal)?)?),* $(,)?
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name {
            $($(#[doc = $doc])* $field: $kind,)*
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self { $($field: $crate::Stored::nearest([$(f64::from($default),)? 0.0][0]),)* }
            }
        }

        impl $crate::Fields for $name {
            fn fields() -> Vec<$crate::Field> {
                vec![$($crate::Field {
                    name: stringify!($field),
                    doc: concat!($($doc),*),
                    format: <$kind as $crate::Stored>::FORMAT,
                    default: [$(Some(f64::from($default)),)? None][0],
                    bounds: [$($(Some((f64::from($least), f64::from($most))),)?)? None][0],
                }),*]
            }

            #[inline(always)]
            fn words(&mut self) -> impl Iterator<Item = &mut $crate::Word> {
                [$($crate::Stored::word(&mut self.$field)),*].into_iter()
            }
        }
    )*};
}
