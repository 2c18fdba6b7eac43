//! The results as text for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use weir_fabric::{Framing, Plan, Recovery, Setup};
use weir_model::frame::PRIORITIES;
use weir_model::nic::timeout::Timeout;
use weir_model::units::{Bytes, Rate, Time};
use weir_report::layout::{count, write_aligned};

use super::flows::Row;
use super::{Hop, LinkLoad, Measured, MostPaused, PeakQueue, Results, Rtl, SizeClass, Slowdown, Summary};

/// The most flows that are listed.
const LISTED: usize = 16;

fn line(out: &mut Formatter, label: &str, text: impl Display) -> fmt::Result {
    writeln!(out, "{label:<12}{text}")
}

impl Display for Results<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.introduce(out)?;
        writeln!(out)?;
        self.list_flows(out)?;
        writeln!(out)?;
        self.sum_up_flows(out)?;
        self.sum_up_congestion(out)?;
        self.sum_up_queue(out)?;
        writeln!(out)?;
        self.sum_up_window(out)?;
        for (title, text) in self.diagnosis() {
            line(out, title, textwrap::fill(&text, 108).replace('\n', &format!("\n{:12}", "")))?;
        }
        write_aligned(out, &self.size_table())?;
        writeln!(out)
    }
}

impl Results<'_> {
    pub(crate) fn fabric(&self) -> String {
        let setup = self.setup();
        let hosts = count(setup.topology.hosts().count(), "host", "hosts");
        let switches = count(setup.topology.switches().count(), "switch", "switches");
        let lossless = (0..PRIORITIES as u8).filter(|&priority| setup.switch.is_lossless(priority));
        let losses = match lossless.clone().count() {
            0 => "PFC off".into(),
            PRIORITIES => "PFC on".into(),
            _ => format!("PFC on priority {}", lossless.format(" and ")),
        };
        let framing = if setup.framing == Framing::Ns3 { "ns-3's packets" } else { "RoCEv2" };
        format!("{hosts}, {switches}, {framing}, {losses}, seed {}", setup.seed)
    }

    /// Of the words for a switch that pauses and for one that drops, those that fit the run's flows.
    pub(crate) fn at_limit(&self, words: [&str; 2]) -> String {
        let setup = self.setup();
        let occurs =
            [true, false].map(|is_so| setup.flows.iter().any(|flow| setup.switch.is_lossless(flow.priority) == is_so));
        words.into_iter().zip(occurs).filter(|(_, occurs)| *occurs).map(|(words, _)| words).join(" or ")
    }

    pub(crate) fn hardware(&self) -> String {
        let Some(Rtl { backend, cycles, .. }) = &self.summary.rtl else {
            return "none: every node is the software model".into();
        };
        let Setup { external, topology, .. } = self.setup();
        let switches = external.iter().filter(|node| topology.is_switch(**node)).count();
        let (nics, switches) = (count(external.len() - switches, "NIC", "NICs"), count(switches, "switch", "switches"));
        format!("{nics} and {switches}, run for {cycles} cycles on the {backend} back end")
    }

    /// The heads, and a row for each class of sizes.
    pub(crate) fn size_table(&self) -> Vec<Vec<String>> {
        let heads = ["Slowdown by size", "flows", "completed", "mean", "median", "p95", "p99"].map(String::from).into();
        let row = |class @ SizeClass { flows, completed, slowdown, .. }: &SizeClass| {
            let figures = slowdown.map(|it| [it.mean, it.p50, it.p95, it.p99].map(|value| format!("{value:.2}")));
            let counts = [format!("  {class}"), flows.to_string(), completed.to_string()];
            counts.into_iter().chain(figures.unwrap_or_default()).collect()
        };
        [heads].into_iter().chain(self.summary.measured.by_size.iter().map(row)).collect()
    }

    fn introduce(&self, out: &mut Formatter) -> fmt::Result {
        let name = self.scenario.name();
        match self.scenario.description() {
            "" => line(out, "Scenario", name)?,
            description => line(out, "Scenario", format_args!("{name}: {description}"))?,
        }
        line(out, "Fabric", self.fabric())?;
        if let Some(text) = recovery(self.scenario.plan()) {
            line(out, "Recovery", text)?;
        }
        for (index, fault) in super::faults::lines(self.scenario.plan(), self.outcome()).iter().enumerate() {
            line(out, if index == 0 { "Faults" } else { "" }, fault)?;
        }
        line(out, "Hardware", self.hardware())?;
        let Some(Rtl { checks, mismatches, .. }) = &self.summary.rtl else { return Ok(()) };
        line(
            out,
            "",
            format_args!(
                "{checks} checks against the model, {}",
                count(*mismatches as usize, "mismatch", "mismatches")
            ),
        )
    }

    fn list_flows(&self, out: &mut Formatter) -> fmt::Result {
        let mut listed: Vec<_> = (0..self.summary.flows).collect();
        if listed.len() > LISTED {
            // The bits of positive numbers sort as the numbers do.
            let slowdown = |row: Row| if row.is_unfinished() { f64::INFINITY } else { row.slowdown.unwrap_or(0.0) };
            let rank = |row: Row| (Reverse(slowdown(row).to_bits()), row.flow);
            let mut ranks: Vec<_> = self.flows.rows().map(rank).collect();
            let (worst, ..) = ranks.select_nth_unstable(LISTED);
            worst.sort_unstable();
            listed = worst.iter().map(|&(_, flow)| flow).collect();
            writeln!(out, "The {LISTED} flows that were slowed most:")?;
        }
        writeln!(
            out,
            "  flow   from     to  control        size   completed in  slowdown   marks    CNPs   lowest rate"
        )?;
        for row @ Row {
            flow, from, to, cc, fct_ns, slowdown, marks, cnps, lowest_rate_bps, status, background, ..
        } in listed.into_iter().map(|flow| self.flows.row(flow))
        {
            let time = match fct_ns {
                Some(ns) => Time::ns(ns).to_string(),
                None if status.is_error() => "failed".into(),
                None if background => "background".into(),
                None => "unfinished".into(),
            };
            let slowdown = slowdown.map_or(String::new(), |slowdown| format!("{slowdown:.2}"));
            let (size, rate) = (row.size(), Rate(lowest_rate_bps));
            writeln!(
                out,
                "{flow:>6} {from:>6} {to:>6}  {cc:<7} {size:>11} {time:>14} {slowdown:>9} {marks:>7} {cnps:>7} {rate:>13}"
            )?;
        }
        Ok(())
    }

    fn sum_up_flows(&self, out: &mut Formatter) -> fmt::Result {
        let Summary { flows, completed, background, duration_ns, mean_fct_ns, slowdown, .. } = self.summary;
        let mean = mean_fct_ns.map_or(String::new(), |ns| format!("; they took {} on average", Time::ns(ns as u64)));
        line(out, "Flows", format_args!("{completed} of {flows} completed within {}{mean}", Time::ns(duration_ns)))?;
        if background > 0 {
            line(out, "", format_args!("{background} in the background, which the run does not wait for"))?;
        }
        let Some(Slowdown { mean, p50, p99, .. }) = slowdown else { return Ok(()) };
        line(
            out,
            "Slowdown",
            format_args!("mean {mean:.2}, median {p50:.2}, 99th percentile {p99:.2} (1 is as fast as a flow alone)"),
        )
    }

    fn sum_up_algorithms(&self, out: &mut Formatter) -> fmt::Result {
        let (plan, totals, deflections) =
            (self.scenario.plan(), self.outcome().counters.totals(), self.summary.deflections);
        for (heading, text) in plan.algorithms().flat_map(|(_, algorithm)| algorithm.report(&totals)) {
            line(out, heading, text)?;
        }
        if plan.deflects() {
            line(out, "Detours", format_args!("a short message was deflected round a long queue {deflections} times"))?;
        }
        Ok(())
    }

    fn sum_up_congestion(&self, out: &mut Formatter) -> fmt::Result {
        let Summary { data_packets, marks, cnps, pause_frames, retransmissions, timeouts, .. } = self.summary;
        let setup = self.scenario.plan().setup();
        line(
            out,
            "Marks",
            format_args!("{marks} of {data_packets} data packets met a long queue and were marked (ECN)"),
        )?;
        let signals = if setup.framing == Framing::Ns3 { "ACKs echoed a mark" } else { "congestion notifications" };
        line(out, "CNPs", format_args!("{cnps} {signals}, asking senders to slow down"))?;
        self.sum_up_algorithms(out)?;
        let slowed =
            self.flows.rows().filter(|row| !matches!(row.cc, "none" | "fixed") && row.acked_bytes > 0).map(|row| {
                let line_rate = self.scenario.plan().line_rate(row.flow);
                (Rate(row.lowest_rate_bps), line_rate)
            });
        let slowed: Vec<_> = slowed.filter(|(lowest, line_rate)| lowest < line_rate).collect();
        match slowed.iter().min() {
            Some((lowest, from)) => {
                line(
                    out,
                    "Rates",
                    format_args!("{} slowed, the most from {from} to {lowest}", count(slowed.len(), "flow", "flows")),
                )?;
            }
            None => line(out, "Rates", "no flow was slowed")?,
        }
        line(out, "Pauses", format_args!("{pause_frames} PFC frames paused a link"))?;
        line(out, "Drops", losses(&self.summary.drops_by_cause, retransmissions, timeouts))
    }

    fn sum_up_queue(&self, out: &mut Formatter) -> fmt::Result {
        let Some(peak @ PeakQueue { hop: Hop { node, peer, .. }, .. }) = self.summary.peak_queue else { return Ok(()) };
        match Bytes(self.summary.peak_queue_bytes) {
            Bytes(0) => line(out, "Peak queue", "0 B: no data waited in a switch")?,
            bytes => line(out, "Peak queue", format_args!("{bytes}, in switch {node} on the port to node {peer}"))?,
        }
        match peak.kmin_bytes.map(Bytes).zip(peak.kmax_bytes.map(Bytes)) {
            Some((kmin, kmax)) => {
                line(out, "", format_args!("ECN marks some packets above {kmin}, and all above {kmax}"))?
            }
            None => line(out, "", "ECN is off")?,
        }
        let acts = self.at_limit(["PFC pauses", "the switch drops from"]);
        let all = Bytes(peak.all_inputs_limit_bytes);
        line(
            out,
            "",
            format_args!(
                "{acts} an input that holds {}; together they can fill this queue to {all}",
                peak.input_limits()
            ),
        )
    }

    fn sum_up_window(&self, out: &mut Formatter) -> fmt::Result {
        let measured = &self.summary.measured;
        let Measured { start_ns, end_ns, goodput_bps, jain_index, pause_time_ns, paused_ports, .. } = *measured;
        let Some(goodput) = goodput_bps.map(Rate) else { return line(out, "Measured", "nothing: the window is empty") };
        let first_start = self.scenario.plan().first_start();
        let is_whole = self.is_measured_whole();
        if is_whole {
            line(out, "Measured", "over the whole run")?;
        } else {
            let [from, to] = [start_ns, end_ns].map(|time| Time::ns(time - super::ns(first_start)));
            line(out, "Measured", format_args!("from {from} to {to} after the first flow's start"))?;
        }
        let fairness =
            jain_index.map_or(String::new(), |index| format!("; Jain's index {index:.3} (1 is an even share)"));
        line(out, "Goodput", format_args!("{goodput} in all{fairness}"))?;
        if let Some(LinkLoad { hop: Hop { node, peer, .. }, load }) = measured.busiest_link {
            line(
                out,
                "Busiest",
                format_args!("the link from node {node} to {peer}, {:.1}% of the time", 100.0 * load),
            )?;
        }
        match measured.most_paused {
            Some(MostPaused { hop: Hop { node, peer, .. }, time_ns }) => {
                let (total, ports) = (Time::ns(pause_time_ns), count(paused_ports, "port", "ports"));
                let share = 100.0 * time_ns as f64 / (end_ns - start_ns).max(1) as f64;
                let most = format!("the most was {share:.1}% of the time, from node {node} to {peer}");
                line(out, "Pause time", format_args!("{total} over {ports}; {most}"))?;
            }
            None => line(out, "Pause time", "none")?,
        }
        if is_whole {
            return Ok(());
        }
        line(out, "Drops", losses(&measured.drops_by_cause, measured.retransmissions, measured.timeouts))
    }
}

/// How lost packets are made up for, unless none can be lost and nothing is chosen.
fn recovery(plan: &Plan) -> Option<String> {
    let (setup, longest) = (plan.setup(), plan.longest_timeout());
    let floor = setup.flows.iter().map(|flow| plan.lossy(flow.from).adp_retrans_min).min().unwrap_or_default();
    let floor = Timeout(floor as u8).time().unwrap_or_default().min(longest);
    let adaptive = format!("a timeout that adapts from {floor} to {longest}");
    let features = [
        (setup.lossy.roce_slow_restart_en, "slow restart"),
        (setup.lossy.cnp_on_out_of_sequence, "a CNP on a gap"),
        (setup.lossy.roce_adp_retrans_en, &adaptive),
    ];
    let goes_back = setup.recovery == Recovery::GoBackN;
    let mut parts = vec![if goes_back { "go-back-N" } else { "selective repeat" }];
    parts.extend(features.into_iter().filter(|(is_on, _)| *is_on == 1).map(|(_, name)| name));
    let matters = parts.len() > 1 || !goes_back || setup.has_lossy_flow() || !setup.faults.is_empty();
    matters.then(|| parts.join(", "))
}

pub(crate) fn losses(drops_by_cause: &BTreeMap<String, u64>, retransmissions: u64, timeouts: u64) -> String {
    let drops: u64 = drops_by_cause.values().sum();
    let causes = drops_by_cause.iter().filter(|(_, drops)| **drops > 0);
    let causes: Vec<_> = causes.map(|(cause, drops)| format!("{drops} {}", cause.replace('_', " "))).collect();
    let causes = if drops == 0 { String::new() } else { format!(" ({})", causes.join(", ")) };
    format!("{drops}{causes}; {retransmissions} packets sent again, {timeouts} timeouts")
}
