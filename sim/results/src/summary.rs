//! `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_fabric::{Counters, DropCause, Ending, Outcome, Plan};
use weir_model::switch::Ecn;
use weir_model::units::Bytes;
use weir_scenario::measure::Measure;

use super::flows::{Flows, Row};
use super::{Deadlock, FailedFlow, Hop, Measured, SizeClass, Slowdown, Starvation, VERSION, faults, ns, overhead};

/// The most failed flows that are listed. `flows.csv` has them all.
const LISTED: usize = 1000;

/// What the hardware did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rtl {
    /// The back end that ran.
    pub backend: String,
    /// The clock cycles simulated.
    pub cycles: u64,
    /// How many of its decisions were compared with the model's.
    pub checks: u64,
    /// How many differed. The first stops the run.
    pub mismatches: u64,
    /// The mismatch that stopped the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<String>,
}

/// Where the longest queue was, and the thresholds that held there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeakQueue {
    /// The switch's port.
    #[serde(flatten)]
    pub hop: Hop,
    /// The queue above which some packets are marked, unless ECN is off.
    pub kmin_bytes: Option<u64>,
    /// The queue above which all are.
    pub kmax_bytes: Option<u64>,
    /// The least that another port of that switch holds when it is paused, or drops, if it fills alone.
    pub input_limit_bytes: u64,
    /// The most, which is more if their rates differ.
    pub greatest_input_limit_bytes: u64,
    /// The most that they can hold together, with their headroom.
    pub all_inputs_limit_bytes: u64,
}

impl PeakQueue {
    /// If nothing ever waited, any port's thresholds still tell why nothing was marked.
    fn new(plan: &Plan, outcome: &Outcome) -> Option<Self> {
        let topology = plan.topology();
        let first_port =
            topology.all_ports().find(|&(node, port)| topology.is_switch(node) && plan.is_in_use(node, port));
        let (node, port) = outcome.peak.map(|peak| (peak.node, peak.port)).or(first_port)?;
        let switch = plan.switch(node)?;
        let settings = &switch.ports[usize::from(port)];
        let ecn = (settings.ecn != Ecn::OFF).then_some(settings.ecn);
        let others = switch.ports.iter().enumerate().filter(|(index, it)| *index != usize::from(port) && it.is_in_use);
        let others = others.map(|(_, input)| input);
        let alone = others.clone().map(|input| input.limit(&switch.pool, 1).0);
        // They hold the most if they fill one after another, each taking its share of what is still free.
        let left: f64 = others.clone().map(|input| 1.0 - 1.0 / (1 + (1u64 << input.allowance.shift)) as f64).product();
        // Without PFC, a frame for a short queue is let in over any limit.
        let beyond = u64::from(plan.setup().mtu) + settings.allowance.reserve.0;
        let reserved = beyond + others.map(|input| input.allowance.set_aside().0).sum::<u64>();
        Some(Self {
            hop: Hop::new(plan, node, port),
            kmin_bytes: ecn.map(|ecn| ecn.kmin.0),
            kmax_bytes: ecn.map(|ecn| ecn.kmax.0),
            input_limit_bytes: alone.clone().min()?,
            greatest_input_limit_bytes: alone.max()?,
            all_inputs_limit_bytes: reserved + (switch.pool.size.0 as f64 * (1.0 - left)) as u64,
        })
    }

    /// What one input may hold alone, in words.
    pub(crate) fn input_limits(&self) -> String {
        match [self.input_limit_bytes, self.greatest_input_limit_bytes].map(Bytes) {
            [least, most] if least < most => format!("{least} to {most}, by its rate"),
            [only, _] => only.to_string(),
        }
    }
}

/// The content of `summary.json`. The manual's page on output defines each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the file")]
pub struct Summary {
    pub version: u32,
    pub seed: u64,
    pub ending: String,
    pub flows: usize,
    pub completed: usize,
    pub background: usize,
    pub unfinished: usize,
    pub failed: usize,
    pub duration_ns: u64,
    pub last_completion_ns: Option<u64>,
    pub mean_fct_ns: Option<f64>,
    pub slowdown: Option<Slowdown>,
    pub packets_sent: u64,
    pub packets_delivered: u64,
    pub data_packets: u64,
    pub marks: u64,
    pub cnps: u64,
    pub notices: u64,
    pub counts: u64,
    pub marks_withheld: u64,
    #[serde(default)]
    pub control_share: f64,
    #[serde(default)]
    pub notice_share: f64,
    /// The algorithms' own counters. One that is named as a field has `algorithm_` before its name.
    #[serde(flatten)]
    pub counters: BTreeMap<String, u64>,
    /// How often a switch deflected a message.
    pub deflections: u64,
    pub pause_frames: u64,
    pub drops: u64,
    pub drops_by_cause: BTreeMap<String, u64>,
    pub fault_losses: Vec<u64>,
    pub out_of_order: u64,
    pub retransmissions: u64,
    pub timeouts: u64,
    pub nic_counters: BTreeMap<String, u64>,
    pub peak_queue_bytes: u64,
    pub peak_queue: Option<PeakQueue>,
    pub measured: Measured,
    #[serde(default)]
    pub starved: Vec<Starvation>,
    pub deadlock: Option<Deadlock>,
    pub failed_flows: Vec<FailedFlow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rtl: Option<Rtl>,
}

/// The counters of loss and recovery under mlx5's names, summed over all hosts.
fn nic_counters(plan: &Plan, counters: &Counters) -> BTreeMap<String, u64> {
    let full_timeouts = counters.timeouts - counters.adaptive_timeouts;
    let counts = [
        ("out_of_sequence", counters.gaps),
        ("duplicate_request", counters.duplicates),
        ("packet_seq_err", counters.naks_obeyed),
        ("implied_nak_seq_err", counters.implied_naks),
        ("local_ack_timeout_err", full_timeouts),
        ("roce_adp_retrans", counters.adaptive_timeouts),
        ("roce_adp_retrans_to", full_timeouts * u64::from(plan.setup().lossy.roce_adp_retrans_en)),
        ("roce_slow_restart_trans", counters.slow_restarts),
    ];
    counts.into_iter().map(|(name, count)| (name.into(), count)).collect()
}

impl Summary {
    pub(super) fn new(flows: &Flows, measure: &Measure, rtl: Option<Rtl>) -> Self {
        let Flows { plan, outcome, .. } = flows;
        let (all, counters) = (SizeClass::of_all(flows.rows()), &outcome.counters);
        let failed = flows.rows().filter(|row| row.status.is_error());
        let [control_share, notice_share] = overhead::greatest_shares(plan, outcome);
        let mut summary = Self {
            version: VERSION,
            seed: plan.setup().seed,
            ending: match outcome.ending {
                Ending::Completed => "completed",
                Ending::Stopped => "stopped",
                Ending::Stalled(_) => "stalled",
                Ending::Failed => "failed",
                Ending::Deadlocked => "deadlocked",
                _ => "aborted",
            }
            .into(),
            flows: all.flows,
            completed: all.completed,
            background: plan.setup().flows.iter().filter(|flow| flow.background).count(),
            unfinished: flows.rows().filter(Row::is_unfinished).count(),
            failed: failed.clone().count(),
            duration_ns: ns(outcome.end).saturating_sub(ns(plan.first_start())),
            last_completion_ns: (outcome.flows.iter().zip(&plan.setup().flows))
                .filter_map(|(outcome, flow)| outcome.finish.filter(|_| !flow.background))
                .max()
                .map(|last| ns(last).saturating_sub(ns(plan.first_start()))),
            mean_fct_ns: all.mean_fct_ns,
            slowdown: all.slowdown,
            packets_sent: counters.sent,
            packets_delivered: counters.delivered,
            data_packets: counters.data_packets,
            marks: outcome.flows.iter().map(|flow| flow.marks).sum(),
            cnps: counters.cnps_sent,
            notices: counters.notices_sent,
            counts: counters.counts_sent,
            marks_withheld: counters.marks_withheld,
            control_share,
            notice_share,
            counters: BTreeMap::new(),
            deflections: counters.deflections,
            pause_frames: counters.pause_frames,
            drops: counters.drops(),
            drops_by_cause: DropCause::ALL
                .iter()
                .map(|&cause| (cause.name().into(), counters.dropped(cause)))
                .collect(),
            fault_losses: outcome.fault_losses.clone(),
            out_of_order: counters.out_of_order,
            retransmissions: counters.retransmissions,
            timeouts: counters.timeouts,
            nic_counters: nic_counters(plan, counters),
            peak_queue_bytes: outcome.peak.map_or(0, |peak| peak.bytes.0),
            peak_queue: PeakQueue::new(plan, outcome),
            measured: Measured::new(flows, measure),
            starved: flows.window.starved.clone(),
            deadlock: outcome.deadlock.as_ref().map(|deadlock| Deadlock {
                priority: deadlock.priority,
                links: deadlock.links.iter().map(|&(node, port)| Hop::new(plan, node, port)).collect(),
            }),
            failed_flows: failed
                .take(LISTED)
                .map(|Row { flow, from, to, status, .. }| {
                    let dead_link = faults::cut_off(outcome, flow).map(|cut_off| cut_off.link.map(|node| node.0));
                    FailedFlow { flow, from, to, status, dead_link }
                })
                .collect(),
            rtl,
        };
        let fields = serde_json::to_value(&summary).expect("a summary is JSON");
        let key = |name: &str| {
            if name == "rtl" || fields.get(name).is_some() { format!("algorithm_{name}") } else { name.into() }
        };
        summary.counters = counters.algorithms.iter().map(|(name, count)| (key(name), count)).collect();
        summary
    }
}
