//! What each of the NIC's features for a lossy fabric contributes.

use super::USUAL;
use super::measures::{DROPS, GOODPUT, RESENT, TIMEOUTS};
use super::sweep::Run;
use crate::Error;
use crate::study::bench::{Bench, Case};
use crate::study::evidence::{Column, Row, Section, Table};

/// Each one's key under `recovery`, and its name.
const FEATURES: [(&str, &str); 3] = [
    ("slow_restart", "slow restart"),
    ("cnp_on_gap", "the CNP on a gap"),
    ("adaptive_timeout", "the adaptive timeout"),
];

/// The incast's bandwidth-delay product.
const WINDOW: &str = "window=52KB";

/// Changes every feature but the one that is spared.
fn all(is_on: bool, spared: Option<&str>) -> String {
    let keys = FEATURES.iter().filter(|(key, _)| Some(*key) != spared);
    keys.map(|(key, _)| format!("recovery.{key}={is_on}")).collect::<Vec<_>>().join(" ")
}

pub(super) fn section(bench: &Bench, incast: &Case) -> Result<Section, Error> {
    let mut changes = vec![("Lossy, with all three".to_owned(), String::new())];
    changes.extend(FEATURES.map(|(key, name)| (format!("Lossy, without {name}"), format!("recovery.{key}=false"))));
    changes.extend(FEATURES.map(|(key, name)| (format!("Lossy, with only {name}"), all(false, Some(key)))));
    changes.extend([
        ("Lossy, with none".into(), all(false, None)),
        ("Lossy, with all three and a window".into(), WINDOW.into()),
        ("PFC, with none".into(), "switch.pfc=true".into()),
        ("PFC, with all three".into(), format!("switch.pfc=true {}", all(true, None))),
        ("PFC, with only a window".into(), format!("switch.pfc=true {WINDOW}")),
    ]);
    let cases: Vec<_> = changes.iter().map(|(_, change)| incast.set(change)).collect();
    let measures = [GOODPUT, DROPS, RESENT, TIMEOUTS];
    let rows = changes.into_iter().zip(&cases).zip(bench.run(&cases, Run::of)?).map(|(((label, _), case), runs)| Row {
        label,
        command: Some(case.to_string()),
        cells: measures.map(|measure| runs.cell(measure.of)).into(),
    });
    let table = Table {
        name: "features".into(),
        title: format!("The incast at {USUAL}, under DCQCN and go-back-N"),
        columns: measures.map(|it| Column { label: it.label.into(), decimals: it.decimals, flags: None }).into(),
        rows: rows.collect(),
    };
    let method = "Slow restart, the CNP on a gap and the adaptive timeout are on by default without PFC, and off with \
                  it. The window is one bandwidth-delay product for each QP.";
    Ok(Section { title: "The NIC's features".into(), method: method.into(), tables: vec![table], plots: Vec::new() })
}
