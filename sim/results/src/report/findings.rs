//! What a run shows, and why, in a few sentences.

use weir_fabric::Framing;
use weir_model::units::{Bytes, Time};
use weir_report::layout::count;
use weir_report::page::{Finding, NO_HARDWARE, Tone};
use weir_routing::NodeId;

use crate::{BUSY, Hop, LinkLoad, MostPaused, Results, Rtl, Slowdown, losses};

pub(super) fn of(results: &Results) -> Vec<Finding> {
    let failures = results.failures().into_iter().map(|failure| Finding::new("Failed", Tone::Bad, failure));
    let warnings = Finding::warnings(results.scenario().warnings().iter().chain(results.warnings()));
    let [flows, pauses, drops, lockstep] = [flows, pauses, drops, lockstep].map(|finding| Some(finding(results)));
    let causes = results.diagnosis().into_iter().map(|(title, text)| Some(Finding::new(title, Tone::Doubtful, text)));
    let findings =
        [flows, bottleneck(results)].into_iter().chain(causes).chain([marks(results), pauses, drops, lockstep]);
    failures.chain(findings.flatten()).chain(warnings).collect()
}

/// What tells a figure of the measurement window from one of the whole run, if the two differ.
fn spans(results: &Results) -> [&'static str; 2] {
    if results.is_measured_whole() { ["", ""] } else { [" in the window measured", " of the whole run"] }
}

fn flows(results: &Results) -> Finding {
    let summary = results.summary();
    let (flows, duration) = (count(summary.flows, "flow", "flows"), Time::ns(summary.duration_ns));
    let mut text = format!("{} of {flows} completed within {duration}.", summary.completed);
    // The flows that did not finish are the slowest, so a figure of the others would flatter the run.
    let (class, [window, _]) = (summary.measured.all_sizes, spans(results));
    if let Some(Slowdown { mean, p99, .. }) = class.slowdown.filter(|_| class.completed == class.flows) {
        text += &format!(
            " A flow{window} took {mean:.2} times as long as alone on average, and {p99:.2} at the 99th percentile."
        );
    }
    if summary.background > 0 {
        text += &format!(" The run does not wait for the {} in the background.", summary.background);
    }
    Finding::new("Flows", if summary.unfinished == 0 { Tone::Good } else { Tone::Bad }, text)
}

fn bottleneck(results: &Results) -> Option<Finding> {
    let summary = results.summary();
    let rate = |hop: Hop| results.setup().topology.ports(NodeId(hop.node))[usize::from(hop.port)].link.rate;
    let LinkLoad { hop, load } = summary.measured.busiest_link?;
    let ([window, whole], percent) = (spans(results), 100.0 * load);
    let busiest = format!("busiest link{window} is from {}, at {percent:.0}% of its {}.", results.link(hop), rate(hop));
    let mut text =
        if load < BUSY { format!("There is no bottleneck: the {busiest}") } else { format!("The {busiest}") };
    text += &match (Bytes(summary.peak_queue_bytes), summary.peak_queue) {
        (bytes @ Bytes(1..), Some(peak)) => {
            let place = if peak.hop == hop { "there too".into() } else { format!("from {}", results.link(peak.hop)) };
            format!(
                " The longest queue{whole} was {place}: {bytes}, which takes {} to send.",
                rate(peak.hop).time_for(bytes)
            )
        }
        _ if results.setup().framing == Framing::Ns3 && results.setup().flows.iter().any(|flow| flow.priority == 0) => {
            " ns-3's framing neither measures, marks nor pauses the queues of priority 0.".into()
        }
        _ => " No data waited in a switch.".into(),
    };
    Some(Finding::new(if load < BUSY { "Links" } else { "Bottleneck" }, Tone::Plain, text))
}

fn marks(results: &Results) -> Option<Finding> {
    let summary = results.summary();
    let (marks, packets, peak) = (summary.marks, summary.data_packets, Bytes(summary.peak_queue_bytes));
    let text = match summary.peak_queue?.kmin_bytes.map(Bytes) {
        _ if marks > 0 => format!("ECN marked {marks} of {packets} data packets, which drew {} CNPs.", summary.cnps),
        None => "Nothing was marked: ECN is off.".into(),
        Some(kmin) if peak <= kmin => format!("Nothing was marked: the longest queue stayed within Kmin, {kmin}."),
        Some(kmin) => format!("No marked packet arrived, though the longest queue passed Kmin, {kmin}."),
    };
    Some(Finding::new("Marks", Tone::Plain, text))
}

/// Why no input of a switch reached its limit, at which the switch does `what`.
fn below_limit(results: &Results, what: &str) -> String {
    let summary = results.summary();
    let Some(thresholds) = summary.peak_queue else { return "there is no switch.".into() };
    let (peak, limits) = (Bytes(summary.peak_queue_bytes), thresholds.input_limits());
    match peak.0 {
        bytes if bytes < thresholds.input_limit_bytes => {
            format!("the longest queue, {peak}, stayed under what one input must hold before {what} it: {limits}.")
        }
        bytes if bytes > thresholds.greatest_input_limit_bytes => {
            format!(
                "the longest queue, {peak}, was spread over inputs, and {what} only one that itself holds {limits}."
            )
        }
        _ => format!("the longest queue was {peak}, and {what} only an input that itself holds {limits}."),
    }
}

fn pauses(results: &Results) -> Finding {
    let (summary, measured) = (results.summary(), &results.summary().measured);
    let (tone, text) = match (summary.pause_frames, measured.most_paused) {
        _ if !results.setup().switch.pfc => (Tone::Plain, "Nothing paused: PFC is off.".into()),
        (0, _) if results.at_limit(["pauses", ""]).is_empty() => {
            (Tone::Plain, "Nothing paused: no flow has a priority with PFC.".into())
        }
        (0, _) => (Tone::Good, format!("Nothing paused: {}", below_limit(results, "PFC pauses"))),
        (frames, None) => (Tone::Doubtful, format!("PFC sent {frames} pauses, but none held in the window measured.")),
        (frames, Some(MostPaused { hop, time_ns })) => {
            let share = 100.0 * time_ns as f64 / (measured.end_ns - measured.start_ns).max(1) as f64;
            let (ports, link) = (count(measured.paused_ports, "link", "links"), results.link(hop));
            let most = format!("That from {link} stood still the longest, {share:.1}% of the time.");
            (
                Tone::Doubtful,
                format!("Inputs filled their share of a buffer, so PFC sent {frames} pauses, to {ports}. {most}"),
            )
        }
    };
    Finding::new("Pauses", tone, text)
}

fn drops(results: &Results) -> Finding {
    let summary = results.summary();
    let (tone, text) = match (summary.drops, summary.retransmissions) {
        (0, 0) if results.setup().has_lossy_flow() => {
            (Tone::Good, format!("Nothing was dropped: {}", below_limit(results, "the switch drops from")))
        }
        (0, 0) => (Tone::Good, "Nothing was dropped.".into()),
        _ => (
            Tone::Doubtful,
            format!("Packets dropped: {}.", losses(&summary.drops_by_cause, summary.retransmissions, summary.timeouts)),
        ),
    };
    Finding::new("Drops", tone, text)
}

fn lockstep(results: &Results) -> Finding {
    let (tone, text) = match &results.summary().rtl {
        None => (Tone::Plain, NO_HARDWARE.into()),
        Some(Rtl { mismatches: 0, checks, .. }) => {
            (Tone::Good, format!("The hardware agreed with the model in all {checks} checks: {}.", results.hardware()))
        }
        Some(_) => (Tone::Bad, format!("The hardware differed from the model: {}.", results.hardware())),
    };
    Finding::new("Lockstep", tone, text)
}
