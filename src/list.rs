//! `weir list`.

use std::process::ExitCode;

use serde_json::{Value, json};
use weir_lab::Registry;
use weir_scenario::BuiltIn;
use weir_studies::Study;

use crate::terminal::Terminal;

fn row(name: &str, text: &str) -> String {
    format!("  {name:<17}{text}\n")
}

/// The studies, as text and as JSON.
pub(crate) fn studies() -> (String, Vec<Value>) {
    Study::all()
        .map(|it| (row(it.name(), it.question()), json!({ "name": it.name(), "question": it.question() })))
        .unzip()
}

pub(crate) fn run(registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let (scenarios, (studies, listed)): (Vec<_>, _) = (BuiltIn::all().collect(), studies());
    let rows: String = scenarios.iter().map(|scenario| row(scenario.name, &scenario.description)).collect();
    let algorithms: Vec<_> = registry.algorithms().map(|algorithm| algorithm.to_string()).collect();
    let text = format!(
        "Scenarios, for `weir run NAME` and `weir new --from NAME`:\n{rows}\nAlgorithms, for `--cc NAME`:\n  {}\n\n\
         Studies, for `weir study NAME`:\n{studies}",
        algorithms.join(", ")
    );
    terminal.print(text, &json!({ "scenarios": scenarios, "algorithms": algorithms, "studies": listed }))?;
    Ok(ExitCode::SUCCESS)
}
