//! `report.html`.

use std::fs;
use std::path::Path;

use crate::common::{printed, shell, summary, text, weir};

const MARKUP: &str = r#"<img src=x><script>document.title="run"</script>&amp;"#;

fn report(folder: &Path) -> String {
    fs::read_to_string(folder.join("weir-out/report.html")).unwrap()
}

/// The text of the first finding with that label.
fn finding(report: &str, label: &str) -> String {
    let rest = report.split(&format!("<dt>{label}</dt><dd>")).nth(1).unwrap_or_else(|| panic!("no finding {label}"));
    rest.split("</dd>").next().unwrap().replace("&#x2f;", "/").replace("&#x27;", "'")
}

#[test]
fn its_findings_say_what_happened_and_why() {
    let folder = tempfile::tempdir().unwrap();
    let dumbbell =
        "version = 1\ncc = 'none'\nswitch.buffer = '8MiB'\nflows = [{ from = '0-3,5', to = 4, size = '500KB' }]
        topology = { kind = 'dumbbell', hosts_per_side = 4, rate = '100G', uplink_rate = '400G', delay = '1us' }";
    let fast_uplink = "dumbbell.toml";
    fs::write(folder.path().join(fast_uplink), dumbbell).unwrap();
    for (run, label, said) in [
        ("incast", "Bottleneck", "The busiest link is from switch 17 to host 0, at 90% of its 100 Gb/s"),
        ("incast", "Pauses", "pauses, to 16 links"),
        ("incast --set flows.0.from=1", "Bottleneck", "at 95% of its 100 Gb/s"),
        ("incast --set flows.0.from=1", "Marks", "Nothing was marked: the longest queue stayed within Kmin, 100 KB"),
        ("incast --set switch.ecn=false", "Marks", "ECN is off"),
        ("incast --set switch.buffer=64MiB", "Pauses", "stayed under what one input"),
        ("incast --cc encc", "Pauses", "was spread over inputs"),
        (fast_uplink, "Pauses", "only an input that itself holds 904.94 KB to 2.707 MB, by its rate"),
        ("incast --set flows.0.from=1 --set flows.0.rate=10G", "Links", "There is no bottleneck"),
        ("incast --set measure.to=100us", "Bottleneck", "The longest queue of the whole run"),
        ("lossy-incast", "Pauses", "Nothing paused: PFC is off"),
        ("lossy-incast", "Drops", "buffer full"),
        ("ring-deadlock", "Failed", "PFC deadlock on priority 3"),
        ("incast --set stop=1ns", "Flows", "0 of 16 flows completed"),
        ("incast --set measure.from=1s", "Warning", "nothing was measured"),
        ("demo --rtl 1 --backend compiled --set flows.0.size=64", "Lockstep", "agreed with the model in all"),
    ] {
        assert!(matches!(weir(folder.path(), &format!("run {run}")).status.code(), Some(0 | 1)), "{run}");
        let finding = finding(&report(folder.path()), label);
        assert!(finding.contains(said), "{run}: {finding}");
    }
}

#[test]
fn a_plot_without_a_point_gives_way_to_words() {
    let folder = tempfile::tempdir().unwrap();
    weir(folder.path(), "run ring-deadlock");
    assert_eq!(report(folder.path()).matches("nothing to plot").count(), 1);
    assert!(report(folder.path()).contains("all of 10 MB: nothing to plot."));
}

#[test]
fn a_comparison_names_no_winner_of_a_tie() {
    let folder = tempfile::tempdir().unwrap();
    let compare = |flags: &str| {
        printed(folder.path(), &format!("weir compare incast --seeds 1 --set flows.0.size=20KB {flags}"));
        report(folder.path())
    };
    assert!(finding(&compare("--cc none,DC_QCN,hpcc"), "All flows").contains("with none or dcqcn"));
    let tied = compare("--cc none,dcqcn");
    assert!(finding(&tied, "All flows").ends_with("with each.") && !tied.contains("<dt>Why"));
}

#[test]
fn a_links_load_is_what_it_carried_in_the_window() {
    let folder = tempfile::tempdir().unwrap();
    printed(
        folder.path(),
        "weir run incast --set flows.0.from=1-2 --set flows.0.rate=25G --set measure.from=100us --set measure.to=300us",
    );
    let link = &summary(folder.path())["measured"]["busiest_link"];
    assert!(
        (&link["node"], &link["peer"]) == (&17.into(), &0.into())
            && (link["load"].as_f64().unwrap() - 0.5).abs() < 0.002,
        "{link}"
    );
    assert!(report(folder.path()).contains(r##"stroke="#fdc070" stroke-width="3"><title>host 1 to switch 17: 25%"##));
}

#[test]
fn its_command_gives_the_same_report_again() {
    let folder = tempfile::tempdir().unwrap();
    printed(folder.path(), "weir new \"Ann's fabric.toml\" --from incast");
    let changes = "--set 'flows.0.size=50 KB' --set flows.0.from=1,3 --seed 4";
    for command in ["run", "compare --cc encc,hpcc --seeds 2", "sweep --vary 'switch.buffer=2 MiB,4MiB' --seeds 1"] {
        printed(folder.path(), &format!("rm -rf weir-out; weir {command} \"Ann's fabric.toml\" {changes}"));
        let first = report(folder.path());
        let shown = first.rsplit("same results:</p>\n<pre>").next().unwrap().split("</pre>").next().unwrap();
        printed(folder.path(), &format!("rm -r weir-out; {}", shown.replace("&#x27;", "'").replace("&quot;", "\"")));
        assert!(report(folder.path()) == first, "{shown}");
    }
}

#[test]
#[ignore = "is slow"]
fn a_million_flows_fit_in_five_megabytes() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = "version = 1\ncc = 'none'
        topology = { kind = 'fat-tree', k = 16, rate = '100G', delay = '1us' }
        traffic = [{ kind = 'poisson', size = 100, load = 0.02, duration = '400us' }]";
    fs::write(folder.path().join("many.toml"), scenario).unwrap();
    printed(folder.path(), "weir run many.toml");
    let (flows, bytes) = (summary(folder.path())["completed"].as_u64().unwrap(), report(folder.path()).len());
    assert!(flows > 1_000_000 && bytes < 5_000_000, "{bytes} bytes for {flows} flows");
}

/// Opens the report alone in an empty folder, and returns the page as Chromium has parsed it.
fn open(folder: &Path) -> String {
    let browser = tempfile::tempdir().unwrap();
    fs::copy(folder.join("weir-out/report.html"), browser.path().join("report.html")).unwrap();
    let page = chromium(browser.path(), 940);
    let screenshot = fs::metadata(browser.path().join("page.png")).unwrap().len();
    assert!(screenshot > 100_000, "a screenshot of {screenshot} bytes is nearly blank");
    page
}

/// Draws a folder's `report.html` to `page.png`, in a window of that width, and returns the page as parsed.
pub(crate) fn chromium(folder: &Path, width: u32) -> String {
    // It will not start its sandbox as root.
    let line = format!(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync $([ $EUID = 0 ] && echo --no-sandbox) --user-data-dir=profile \
        --enable-logging=stderr --window-size={width},4000 --screenshot=page.png --dump-dom \"file://$PWD/report.html\""
    );
    let output = shell(folder, &line);
    assert!(output.status.success() && !text(&output.stderr).contains("CONSOLE"), "{}", text(&output.stderr));
    text(&output.stdout).into()
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_draws_each_kind_of_report_and_takes_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    printed(folder.path(), "weir new '<b>.toml' --from demo");
    let scenario = format!("'<b>.toml' --set 'description={MARKUP}'");
    let run =
        ["Slowdown of the flows", "Paced rate", "ECN's Kmin: 10 KB", "PFC, from one input", "Pauses and drops so far"];
    for (command, pictures, shown) in [
        (format!("run {scenario}"), 6, &[&run[..], &["agreed with the model", "switch 4 to host 0"]].concat()),
        (format!("compare {scenario} --rtl none --cc dcqcn,hpcc"), 15, &[&run[..], &["is best at"]].concat()),
        (format!("sweep '<b>.toml' --rtl none --vary 'description={MARKUP},b'"), 5, &vec!["Mean slowdown"]),
        ("study lids --quick".into(), 1, &vec!["Claim", "weir study lids --quick"]),
    ] {
        printed(folder.path(), &format!("weir {command}"));
        let page = open(folder.path());
        assert_eq!(page.matches("<figure><svg").count(), pictures, "{command}");
        shown.iter().for_each(|words| assert!(page.contains(words), "{command} lacks {words}"));
        assert!(["<img", "<script", "<b>", "<link"].iter().all(|element| !page.contains(element)), "{command}");
        assert_eq!(page.contains("&lt;img src=x&gt;"), !command.starts_with("study"), "{command}");
    }
}
