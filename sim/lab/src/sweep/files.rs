//! `sweep.csv`, and the same rows as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use weir_folder::write_file;
use weir_input::Error;
use weir_report::page;
use weir_results::VERSION;

use super::{Fate, Swept};
use crate::Figure;

pub(super) const CSV: &str = "sweep.csv";

impl Swept<'_> {
    /// Writes `sweep.csv` and the report.
    pub fn write(&self) -> Result<(), Error> {
        let staging = self.sweep.stage(&[])?;
        write_file(&staging.path().join(CSV), |out| self.write_csv(out))?;
        staging.write(page::FILE, &self.page().html())?;
        staging.publish()
    }

    fn figures(fate: &Fate) -> Vec<Figure> {
        fate.point().map_or(Vec::new(), |point| Figure::of(&point.trial.summary))
    }

    /// The heads, and a row for each point. Points may differ in their figures, as in their classes of size.
    fn sheet(&self) -> (Vec<String>, impl Iterator<Item = Vec<Value>>) {
        let sweep = self.sweep;
        let names: Vec<_> = self.fates.iter().flat_map(Self::figures).map(|figure| figure.name).unique().collect();
        let keys = sweep.variations.iter().flat_map(|variation| variation.keys.clone());
        let [first, middle, last] = [&["version"][..], &["seed", "status"], &["rank", "message", "command", "weir"]]
            .map(|heads| heads.iter().map(|&head| head.to_owned()));
        let heads = first.chain(keys).chain(middle).chain(names.clone()).chain(last).collect();
        let ranks: BTreeMap<_, _> =
            self.numbers.iter().zip(&self.ranking).map(|(&number, it)| (number, it.rank)).collect();
        let rows = self.fates.iter().enumerate().map(move |(point, fate)| {
            let (steps, seed) =
                (&sweep.combinations[point / sweep.seeds.len()], sweep.seeds[point % sweep.seeds.len()]);
            let values = sweep.variations.iter().zip(steps).flat_map(|(variation, &step)| &variation.steps[step]);
            let (status, message, weir) = match fate {
                Fate::Made(made) => {
                    let failure = made.trial.failures.first().and_then(|failure| failure.lines().next());
                    (
                        if failure.is_some() { "failed" } else { "ok" },
                        failure.or(made.trial.warnings.first().map(String::as_str)),
                        Some(&made.weir),
                    )
                }
                Fate::Outdated(made) => ("outdated", Some("another build made it"), Some(&made.weir)),
                Fate::Refused(why) => ("refused", Some(why.as_str()), None),
                Fate::Pending => ("pending", None, None),
            };
            let own = Self::figures(fate);
            let figure =
                |name: &String| own.iter().find(|figure| figure.name == *name).and_then(|figure| figure.values[0]);
            let mut row = vec![json!(VERSION)];
            row.extend(values.map(|value| json!(value)).chain([json!(seed), json!(status)]));
            row.extend(names.iter().map(|name| figure(name).map_or(Value::Null, number)));
            row.extend([
                json!(ranks.get(&(point / sweep.seeds.len()))),
                json!(message),
                json!(sweep.command(point)),
                json!(weir),
            ]);
            row
        });
        (heads, rows)
    }

    fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let (mut table, (heads, rows)) = (csv::Writer::from_writer(out), self.sheet());
        table.write_record(heads.iter().map(|head| as_text(head)))?;
        for row in rows {
            table.write_record(row.iter().map(|cell| match cell {
                Value::String(text) => as_text(text),
                Value::Null => String::new(),
                other => other.to_string(),
            }))?;
        }
        table.flush()
    }
}

/// Counts have no decimal point.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { json!(value as u64) } else { json!(value) }
}

/// Keeps a spreadsheet from taking a user's text for a formula.
fn as_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}

/// An object for each row of `sweep.csv`.
impl Serialize for Swept<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (heads, rows) = self.sheet();
        serializer.collect_seq(rows.map(|row| heads.iter().cloned().zip(row).collect::<serde_json::Map<_, _>>()))
    }
}
