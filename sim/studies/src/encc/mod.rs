//! ENCC against DCQCN, TIMELY and HPCC, on the same flows.

mod fairness;
mod incast;
mod loads;
mod reaction;
#[cfg(test)]
mod tests;
mod throughput;

use weir_input::Error;

use super::Study;
use super::bench::{Bench, Case};
use super::evidence::Evidence;

pub(super) const STUDY: Study = Study {
    name: "encc",
    question: "What do senders gain if switches tell them their load directly?",
    paper: "Wang, Liu, Chen and Li, ENCC: Explicit Notification Congestion Control in RDMA, IEEE TNSM 23, 2026, \
            doi:10.1109/TNSM.2026.3656015",
    claim: "Precise load, sent straight to the sender on a path that does not queue, is fair and stable, and gives up \
            to 16.6 times the baselines' throughput with little added latency. The control law, workloads and \
            thresholds that test this here are Weir's own.",
    seeds: 3,
    gather,
};

const ENCC: &str = "ENCC";
const DCQCN: &str = "DCQCN";
const HPCC: &str = "HPCC";
/// ENCC's senders, behind switches that send no notices.
const SILENT: &str = "ENCC, no notices";
/// Each one's label and name.
const ALGORITHMS: [(&str, &str); 4] = [(ENCC, "encc"), (DCQCN, "dcqcn"), ("TIMELY", "timely"), (HPCC, "hpcc")];

/// The idle round trip of two hosts on one switch.
const ROUND_TRIP: &str = "4200ns";

/// The study as far as it has got.
struct Encc<'a> {
    bench: &'a Bench<'a>,
    algorithms: &'a [(&'static str, &'static str)],
    evidence: Evidence,
}

impl Encc<'_> {
    fn under_each(&self, workload: &Case) -> Vec<(String, Case)> {
        self.algorithms.iter().map(|&(label, name)| (label.into(), workload.cc(name))).collect()
    }

    /// The same, and then ENCC with these switches silent.
    fn under_each_and_silent(&self, workload: &Case, switches: &str) -> Vec<(String, Case)> {
        let silent = (SILENT.into(), workload.cc("encc").set(&format!("encc.silent={switches}")));
        self.under_each(workload).into_iter().chain([silent]).collect()
    }
}

/// Makes `long-flows` one of so many endless flows, each from its own host, after so many that join.
fn long_flows(joining: u32, endless: u32) -> String {
    let hosts = 1 + joining + endless;
    format!("topology.hosts={hosts} flows.0.from=1-{joining} flows.1.from={}-{}", joining + 1, hosts - 1)
}

fn gather(bench: &Bench) -> Result<Evidence, Error> {
    let mut study = Encc { bench, algorithms: &ALGORITHMS, evidence: Evidence::default() };
    study.reaction()?;
    study.incast()?;
    study.crowd()?;
    study.fairness(bench.either(&[1, 2, 4, 8, 16, 64, 256][..], &[2, 16]))?;
    study.throughput()?;
    study.web_search()?;
    study.hadoop()?;
    Ok(study.evidence)
}
