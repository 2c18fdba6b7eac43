//! What each of the NIC's features for a lossy fabric contributes.

use weir_input::Error;

use super::USUAL;
use super::measures::{DROPS, GOODPUT, RESENT, TIMEOUTS};
use super::sweep::Run;
use crate::bench::{Bench, Case};
use crate::evidence::Section;
use crate::grid::Grid;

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
    let cases = changes.into_iter().map(|(label, change)| (label, incast.set(&change))).collect();
    let title = format!("The incast at {USUAL}, under DCQCN and go-back-N");
    let measures = [GOODPUT, DROPS, RESENT, TIMEOUTS].map(|(_, measure)| measure);
    let table = Grid::list(bench, cases, Run::of)?.by_measure("features", &title, &measures);
    let method = "Slow restart, the CNP on a gap and the adaptive timeout are on by default without PFC, and off with \
                  it. The window is one bandwidth-delay product for each QP.";
    Ok(Section { title: "The NIC's features".into(), method: method.into(), tables: vec![table], plots: Vec::new() })
}
