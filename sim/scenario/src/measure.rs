//! What a scenario wants measured, and the limit on its series.

use std::collections::BTreeSet;

use weir_fabric::Plan;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

/// What a scenario wants measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measure {
    /// The window's start, on the run's clock.
    pub from: Time,
    /// Its end, if that is not the run's.
    pub to: Option<Time>,
    /// Where one class of flow sizes ends and the next begins.
    pub sizes: Vec<Bytes>,
    /// The time between samples.
    pub every: Time,
    /// The ports of `queues.csv`, in order.
    pub queues: Vec<(NodeId, u16)>,
    /// The flows of `rates.csv`, in order.
    pub rates: Vec<u32>,
    /// The ports of `pfc.txt`, in order.
    pub pfc: Vec<(NodeId, u16)>,
}

/// The most rows in a file, and the most samples: about half a gigabyte.
pub const MAX_ROWS: u64 = 20_000_000;

const ADVICE: &str = "choose fewer, or change measure.every, measure.from or measure.to";

/// Refuses series that would be too large even if every flow went as fast as it can alone.
pub(crate) fn check_size(plan: &Plan, measure: &Measure) -> Result<(), String> {
    if measure.queues.is_empty() && measure.rates.is_empty() {
        return Ok(());
    }
    let setup = plan.setup();
    let soonest_end =
        |flow: usize| Time(setup.flows[flow].start.0.saturating_add(plan.standalone_ns(flow).saturating_mul(1000)));
    let awaited = (0..setup.flows.len()).filter(|&flow| !setup.flows[flow].background).map(soonest_end).max();
    let end = [awaited, measure.to].into_iter().flatten().fold(setup.stop, Time::min);
    let samples = |from: Time, to: Time| to.min(end).0.saturating_sub(from.max(measure.from).0) / measure.every.0;
    let all_samples = samples(measure.from, end);
    let flows = measure.rates.iter().map(|&flow| flow as usize);
    let rate_rows = flows.map(|flow| samples(setup.flows[flow].start, soonest_end(flow))).fold(0, u64::saturating_add);
    let queue_rows = all_samples.saturating_mul((measure.queues.len() * priorities(plan).len()) as u64);
    for (key, rows) in [("queues", queue_rows), ("rates", rate_rows.max(all_samples))] {
        if rows > MAX_ROWS {
            return Err(format!("measure.{key} would take {rows} rows or more, but the limit is {MAX_ROWS}; {ADVICE}"));
        }
    }
    Ok(())
}

impl Measure {
    /// When samples are taken: one more time than fit a file, so that its sheet knows that it was cut.
    pub fn times(&self, plan: &Plan) -> impl Iterator<Item = Time> + Clone + use<> {
        let (Time(from), Time(every), last) = (self.from, self.every, self.to.unwrap_or(plan.setup().stop));
        let times = (0..=MAX_ROWS).map(move |sample| Time(from.saturating_add(sample.saturating_mul(every))));
        times.take_while(move |&time| time <= last)
    }
}

/// The priorities that carry data.
pub fn priorities(plan: &Plan) -> BTreeSet<u8> {
    let mut priorities = BTreeSet::new();
    priorities.extend(plan.setup().flows.iter().map(|flow| flow.priority));
    priorities
}
