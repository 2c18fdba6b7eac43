//! Dart and its two halves against DCQCN and TIMELY, on the same flows.

mod clos;
mod kinds;
mod run;
#[cfg(test)]
mod tests;

use weir_input::Error;

use super::Study;
use super::bench::{Bench, Case};
use super::evidence::Evidence;

pub(super) const STUDY: Study = Study {
    name: "dart",
    question: "What is gained by treating each kind of congestion in its own way?",
    paper: "Xue, Chaudhry, Vamanan, Vijaykumar and Thottethodi, Dart: Divide and Specialize for Fast Response to \
            Congestion in RDMA-Based Datacenter Networks, IEEE/ACM ToN 28, 2020",
    claim: "With rates apportioned by receivers and short messages deflected round local congestion, the p99 latency is \
            79% lower and throughput 58% higher than under TIMELY and DCQCN. The details of the mechanisms and the \
            workloads that test this here are Weir's own.",
    seeds: 3,
    gather,
};

const DCQCN: &str = "DCQCN";
const TIMELY: &str = "TIMELY";
const DASR: &str = "DASR alone";
const DART: &str = "Dart";

/// A workload under each contender. Both halves have DCQCN behind them.
fn contenders(workload: &Case) -> Vec<(String, Case)> {
    let (dcqcn, dart) = (workload.cc("dcqcn"), workload.cc("dart"));
    let (dasr, iofd) = (dart.set("deflection.enabled=false"), dcqcn.set("deflection.enabled=true"));
    let cases = [(DCQCN, dcqcn), (TIMELY, workload.cc("timely")), (DASR, dasr), ("IOFD alone", iofd), (DART, dart)];
    cases.map(|(label, case)| (label.into(), case)).into()
}

fn gather(bench: &Bench) -> Result<Evidence, Error> {
    let mut evidence = Evidence::default();
    for experiment in [clos::loads, clos::settings, kinds::at_receiver, kinds::look_ahead, kinds::local, kinds::spread]
    {
        experiment(bench, &mut evidence)?;
    }
    Ok(evidence)
}
