//! The manual's page on results.

mod common;

use std::fs;

use common::{summary, text, weir};

const PAGE: &str = include_str!("../docs/results.md");

#[test]
fn its_commands_run_and_it_names_every_field_and_column() {
    let folder = tempfile::tempdir().unwrap();
    let commands: Vec<_> = PAGE.lines().filter_map(|line| line.strip_prefix("    weir ")).collect();
    assert!(!commands.is_empty());
    for command in commands {
        let output = weir(folder.path(), command);
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""), "weir {command}");
    }

    assert!(weir(folder.path(), "run incast --set measure.queues=all --set measure.rates=all").status.success());
    let summary = summary(folder.path());
    let objects = [&summary, &summary["peak_queue"], &summary["measured"], &summary["measured"]["all_sizes"]];
    let fields = objects.into_iter().flat_map(|object| object.as_object().unwrap().keys().map(String::as_str));
    let files = ["flows.csv", "queues.csv", "rates.csv"];
    let files = files.map(|name| fs::read_to_string(folder.path().join("weir-out").join(name)).unwrap());
    for name in fields.chain(files.iter().flat_map(|file| file.lines().next().unwrap().split(','))) {
        assert!(PAGE.contains(&format!("`{name}`")), "docs/results.md does not define {name}");
    }
}
