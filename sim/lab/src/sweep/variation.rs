//! What a sweep varies.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use itertools::Itertools;
use weir_input::names;
use weir_scenario::{Assignment, Overrides};

/// A key of a scenario and its values, `KEY=A,B,C`; or keys that change together, `KEY:KEY=A:A,B:B`. A value that has
/// commas stands in double quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    text: String,
    pub(super) keys: Vec<String>,
    /// Each has a value for every key.
    pub(super) steps: Vec<Vec<String>>,
}

impl FromStr for Variation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (keys, values) = text.split_once('=').ok_or("write KEY=A,B,C, as in switch.buffer=2MiB,4MiB,8MiB")?;
        let keys: Vec<_> = keys.split(':').map(|key| key.trim().to_owned()).collect();
        let values = values.split(',').map(str::trim_start).join(",");
        let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(values.as_bytes());
        let records: Vec<_> = reader.records().try_collect().map_err(|error| error.to_string())?;
        let step = |step: &str| {
            let values: Vec<_> = step.splitn(keys.len(), ':').map(|value| value.trim().to_owned()).collect();
            let is_whole = values.len() == keys.len() && !values.contains(&String::new());
            is_whole.then_some(values).ok_or_else(|| format!("{step:?} lacks a value for {}", keys.join(" or ")))
        };
        let steps: Vec<_> = records.iter().flatten().map(step).try_collect()?;
        if let Some(step) = steps.iter().duplicates().next() {
            return Err(format!("{:?} comes twice; a value that has commas stands in double quotes", step.join(":")));
        }
        if steps.is_empty() {
            return Err(format!("it gives {} no values", keys.join(" and ")));
        }
        Ok(Self { text: text.into(), keys, steps })
    }
}

impl Display for Variation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Variation {
    /// Changes a scenario to one of the steps. The keys that have flags are set as those would, and so replace them.
    pub(super) fn apply(&self, step: usize, overrides: &mut Overrides) -> Result<(), String> {
        for (key, value) in self.keys.iter().zip(&self.steps[step]) {
            match names::folded(key).collect::<String>().as_str() {
                "cc" => overrides.cc = Some(value.parse()?),
                "rtl" => overrides.rtl = Some(value.parse()?),
                "framing" => overrides.framing = Some(weir_scenario::parse_framing(value)?),
                "seed" | "randomseed" => return Err("--seeds and --seed choose the seeds".into()),
                _ => overrides.set.push(format!("{key}={value}").parse::<Assignment>()?),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(text: &str) -> Result<Vec<Vec<String>>, String> {
        text.parse().map(|variation: Variation| variation.steps)
    }

    #[test]
    fn values_may_have_spaces_commas_and_partners() {
        assert_eq!(steps("switch.buffer = 2 MiB, 4MiB").unwrap(), [["2 MiB"], ["4MiB"]]);
        assert_eq!(steps(r#"flows.0.from="1,2", "3,4""#).unwrap(), [["1,2"], ["3,4"]]);
        assert_eq!(steps("kmin:kmax=1KB:4KB,2KB:8KB").unwrap(), [["1KB", "4KB"], ["2KB", "8KB"]]);
    }

    #[test]
    fn a_missing_or_repeated_value_is_refused() {
        for (text, cause) in
            [("a", "KEY=A,B,C"), ("a=", "no values"), ("a=1,", "lacks"), ("a:b=1:2,3", "lacks"), ("a=1,1", "twice")]
        {
            assert!(steps(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
