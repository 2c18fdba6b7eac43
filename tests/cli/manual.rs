//! The parts of the manual that are made from the code, or must keep up with it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use weir_law::{Algorithms, laws};
use weir_model::inline;
use weir_model::registers::table;
use weir_model::switch::registers as switch;

use crate::common::{ROOT, printed, summary};

/// The README and the pages, by their paths.
pub(crate) fn pages() -> BTreeMap<String, String> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let paths = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display())).chain(["README.md".into()]);
    let read = |path: String| (path.clone(), fs::read_to_string(Path::new(ROOT).join(path)).unwrap());
    paths.filter(|path| path.ends_with(".md")).map(read).collect()
}

fn is_updating() -> bool {
    std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always")
}

#[test]
fn the_register_tables_are_current() {
    let tables = [
        ("docs/nic.md".into(), table(Algorithms::default().registers())),
        ("docs/switch.md".into(), table(switch::registers())),
        ("docs/switch.md".into(), table(switch::port_registers())),
        ("docs/inline.md".into(), table(inline::registers())),
    ];
    let optional = laws::built_in().iter().filter(|law| Algorithms::default().laws().all(|usual| usual != **law));
    let of_laws = optional.map(|law| (format!("docs/{}.md", law.name()), table(law.registers().iter())));
    for (page, table) in tables.into_iter().chain(of_laws) {
        let page = page.as_str();
        if is_updating() {
            // The table's first row, as far as its name, finds the paragraph.
            let first: String = table.lines().nth(2).unwrap().split_inclusive('|').take(3).collect();
            let text = &pages()[page];
            let stale = text.split("\n\n").find(|paragraph| paragraph.contains(&first)).unwrap();
            fs::write(Path::new(ROOT).join(page), text.replace(stale.trim_end(), table.trim_end())).unwrap();
        }
        assert!(pages()[page].contains(&format!("\n\n{table}")), "{page}: run this test with INSTA_UPDATE=always");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let (pages, mut broken) = (pages(), Vec::new());
    let anchor = |line: &str| {
        let heading = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        Some(heading.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""))
    };
    for (name, page) in &pages {
        assert!(name == "README.md" || pages["README.md"].contains(&format!("({name})")), "the README lacks {name}");
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.starts_with("https:")) {
            let (file, wanted) = target.split_once('#').unwrap_or((target, ""));
            let own = Path::new(ROOT).join(name);
            let path = if file.is_empty() { own } else { own.with_file_name(file) };
            let has_anchor = |text: String| text.lines().filter_map(anchor).any(|anchor| anchor == wanted);
            if !path.exists() || !wanted.is_empty() && !fs::read_to_string(path).is_ok_and(has_anchor) {
                broken.push(format!("{name}: {target}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_page_on_output_names_every_field_and_column() {
    let (folder, pages) = (tempfile::tempdir().unwrap(), pages());
    printed(folder.path(), "weir run incast --set measure.queues=all --set measure.rates=all");
    let summary = summary(folder.path());
    let objects = [&summary, &summary["peak_queue"], &summary["measured"], &summary["measured"]["all_sizes"]];
    let fields = objects.into_iter().flat_map(|object| object.as_object().unwrap().keys().map(String::as_str));
    let files = ["flows.csv", "queues.csv", "rates.csv"];
    let files = files.map(|name| fs::read_to_string(folder.path().join("weir-out").join(name)).unwrap());
    for name in fields.chain(files.iter().flat_map(|file| file.lines().next().unwrap().split(','))) {
        assert!(pages["docs/output.md"].contains(&format!("`{name}`")), "docs/output.md does not define {name}");
    }
}

/// The README's plot is the queue's from this report.
#[test]
fn the_readmes_plot_is_current() {
    let folder = tempfile::tempdir().unwrap();
    printed(folder.path(), "weir run demo --rtl none");
    let report = fs::read_to_string(folder.path().join("weir-out/report.html")).unwrap();
    let plot = report.split("figure>").find(|part| part.contains("The queue that grew longest")).unwrap();
    let (plot, path) = (plot.trim_end_matches("</"), Path::new(ROOT).join("docs/queue.svg"));
    if is_updating() {
        fs::write(&path, plot).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == plot, "run this test with INSTA_UPDATE=always");
}
