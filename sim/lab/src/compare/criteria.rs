//! What a user wants of the best run: `--rank-by` and `--require`.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use weir_input::{Error, names};
use weir_model::units::{Bytes, Rate, Time};

use super::{Contender, Figure};

/// The endings of figures' names that give their unit.
const UNITS: [&str; 3] = ["_ns", "_bps", "_bytes"];

/// Each operator, and the orders of a value against its bound that it allows. None begins one that comes later.
const OPERATORS: [(&str, &[Ordering]); 8] = {
    use Ordering::{Equal, Greater, Less};
    [
        ("<=", &[Less, Equal]),
        ("≤", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("≥", &[Greater, Equal]),
        ("==", &[Equal]),
        ("=", &[Equal]),
        ("<", &[Less]),
        (">", &[Greater]),
    ]
};

/// How the choices of a comparison or a sweep are ranked. It changes no run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Criteria {
    /// A figure's name. The default is the mean slowdown, or goodput if no flow has a slowdown.
    pub rank_by: Option<String>,
    /// What every run of a choice must meet, for it to be ranked.
    pub require: Vec<Requirement>,
}

impl Criteria {
    /// The same with each figure named as in the files, given where the classes of size begin.
    pub(crate) fn resolve(&self, class_edges: &[&[Bytes]]) -> Result<Self, Error> {
        let known = Figure::names(class_edges);
        let find = |flag: &str, text: &str| {
            let is_meant = |name: &&String| UNITS.iter().any(|unit| names::same(name, &format!("{text}{unit}")));
            let whole = known.iter().find(is_meant).map_or(text, String::as_str);
            let found = names::find(whole, "figure", known.iter().map(String::as_str));
            found.map(String::from).map_err(|why| Error::Input(format!("{flag}: {why}")))
        };
        let requirement = |it: &Requirement| Ok(Requirement { figure: find("--require", &it.figure)?, ..it.clone() });
        let require: Vec<_> = self.require.iter().map(requirement).collect::<Result<_, Error>>()?;
        for (given, resolved) in self.require.iter().zip(&require) {
            let says_unit = names::same(&given.figure, &resolved.figure);
            resolved.check(says_unit).map_err(|why| Error::Input(format!("--require {given}: {why}")))?;
        }
        Ok(Self { rank_by: self.rank_by.as_ref().map(|text| find("--rank-by", text)).transpose()?, require })
    }

    /// Whether the user has said how much goodput is enough.
    pub(super) fn has_least_goodput(&self) -> bool {
        self.require.iter().any(|it| it.figure == super::figures::GOODPUT && !it.operator.1.contains(&Ordering::Less))
    }

    /// The figures that they name.
    pub(crate) fn figures(&self) -> impl Iterator<Item = &str> {
        self.rank_by.iter().chain(self.require.iter().map(|it| &it.figure)).map(String::as_str)
    }

    /// The words of the flags that give them, unquoted.
    pub(crate) fn flags(&self) -> impl Iterator<Item = String> {
        let rank_by = self.rank_by.iter().map(|figure| ["--rank-by".into(), figure.clone()]);
        rank_by.chain(self.require.iter().map(|it| ["--require".into(), it.to_string()])).flatten()
    }
}

/// A bound on a figure, such as `pause_frames<=0` or `goodput_bps>=80Gbps`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    figure: String,
    operator: (&'static str, &'static [Ordering]),
    bound: String,
}

impl Requirement {
    /// Whether every run has the figure, and within the bound.
    pub(super) fn is_met_by(&self, contender: &Contender) -> bool {
        let order = |value: &Option<f64>| value.as_ref()?.partial_cmp(&self.bound().ok()?);
        let is_within = |value| order(value).is_some_and(|order| self.operator.1.contains(&order));
        contender.figure(&self.figure).is_some_and(|figure| figure.values.iter().all(is_within))
    }

    fn number(&self) -> Option<f64> {
        self.bound.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// In the unit of the figure's name.
    fn bound(&self) -> Result<f64, String> {
        let Self { figure, bound, .. } = self;
        if let Some(number) = self.number() {
            return Ok(number);
        }
        let quantity = match figure.rsplit('_').next() {
            Some("ns") => bound.parse().map(|Time(picoseconds)| picoseconds as f64 / 1e3),
            Some("bps") => bound.parse().map(|Rate(rate)| rate as f64),
            Some("bytes") => bound.parse().map(|Bytes(bytes)| bytes as f64),
            _ => {
                let percent = bound.strip_suffix('%').filter(|_| self.is_share());
                let share = percent.and_then(|number| number.trim().parse().ok()).map(|number: f64| number / 100.0);
                return share.filter(|share| share.is_finite()).ok_or_else(|| format!("{bound:?} is not a number"));
            }
        };
        quantity.map_err(|error| error.to_string())
    }

    fn is_share(&self) -> bool {
        ["busiest_link_load", "jain_index"].contains(&self.figure.as_str())
    }

    /// The tables show other units than the files have, so a bare number must leave no doubt.
    fn check(&self, says_unit: bool) -> Result<(), String> {
        match self.bound()? {
            bound if bound > 1.0 && self.is_share() => Err("that figure runs from 0 to 1, or to 100%".into()),
            bound if bound != 0.0 && !says_unit && self.number().is_some() => Err("the number needs a unit".into()),
            _ => Ok(()),
        }
    }
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.find(['<', '>', '=', '≤', '≥']).map(|at| text.split_at(at)).and_then(|(figure, rest)| {
            OPERATORS.iter().find_map(|it| Some((figure.trim(), *it, rest.strip_prefix(it.0)?.trim())))
        });
        let (figure, operator, bound) = parts
            .filter(|(figure, _, bound)| !figure.is_empty() && !figure.ends_with('!') && !bound.is_empty())
            .ok_or("write a figure, one of <=, <, ==, > and >=, and a bound, in quotes, as in 'pause_frames<=0'")?;
        Ok(Self { figure: figure.into(), operator, bound: bound.into() })
    }
}

impl Display for Requirement {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}{}", self.figure, self.operator.0, self.bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<(String, f64), String> {
        let criteria = Criteria { rank_by: None, require: vec![text.parse()?] };
        let requirement = criteria.resolve(&[&[Bytes(1000)]]).map_err(|error| error.to_string())?.require.remove(0);
        Ok((requirement.figure.clone(), requirement.bound()?))
    }

    #[test]
    fn a_bound_is_read_as_people_write_it() {
        for (text, figure, bound) in [
            ("pause_frames<=0", "pause_frames", 0.0),
            (" Pause frames == 0 ", "pause_frames", 0.0),
            ("goodput >= 80 Gb/s", "goodput_bps", 8e10),
            ("goodput_bps>8e10", "goodput_bps", 8e10),
            ("last-completion<1.5ms", "last_completion_ns", 1.5e6),
            ("pause_time≤0", "pause_time_ns", 0.0),
            ("peak_queue_bytes<1MiB", "peak_queue_bytes", 1048576.0),
            ("busiest_link_load>50%", "busiest_link_load", 0.5),
            ("slowdown_p99_under_1000<2.5", "slowdown_p99_under_1000", 2.5),
        ] {
            assert_eq!(read(text), Ok((figure.into(), bound)), "{text}");
        }
    }

    #[test]
    fn a_doubtful_one_is_refused() {
        for (text, cause) in [
            ("pause_frames", "in quotes"),
            ("drops!=0", "in quotes"),
            ("drops<", "in quotes"),
            ("pause_frame<1", "did you mean \"pause_frames\""),
            ("slowdown_p99_under_5<2", "no figure"),
            ("goodput>80", "needs a unit"),
            ("goodput>80ms", "not a rate"),
            ("drops<NaN", "not a number"),
            ("drops<1%", "not a number"),
            ("busiest_link_load>90", "from 0 to 1"),
        ] {
            assert!(read(text).unwrap_err().contains(cause), "{text}: {:?}", read(text));
        }
    }
}
