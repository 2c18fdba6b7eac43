//! Times of any size, such as Unix times, read exactly.

use std::str::FromStr;

use weir_fabric::Setup;
use weir_model::units::{ParseError, Time};

/// In picoseconds, of which a [`Time`] holds only 213 days.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Instant(pub u128);

impl Instant {
    /// The time from `origin`, if a run lasts as long.
    pub(super) fn since(self, origin: Self) -> Option<Time> {
        u64::try_from(self.0.checked_sub(origin.0)?).ok().map(Time).filter(|time| *time <= Setup::END_OF_TIME)
    }

    fn of_large(text: &str) -> Option<Self> {
        let (number, unit) = text.split_at(text.rfind(|letter: char| letter.is_ascii_digit())? + 1);
        let (decimal, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
        let (digits, unit): (u128, Time) =
            (format!("{whole}{fraction}").parse().ok()?, format!("1{unit}").parse().ok()?);
        let [up, down] = [exponent.parse().ok()?, fraction.len() as u32].map(|power| 10u128.checked_pow(power));
        Some(Self(digits.checked_mul(unit.0.into())?.checked_mul(up?.div_ceil(down?))? / down?.div_ceil(up?)))
    }
}

impl FromStr for Instant {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse()
            .map(|time: Time| Self(time.0.into()))
            .or_else(|why| Self::of_large(text).filter(|it| it.0 > u64::MAX.into()).ok_or(why))
    }
}
