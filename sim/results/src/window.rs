//! What happened within the measurement window.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_fabric::{Counters, Fabric, Outcome, Plan, PortPause, View};
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;
use weir_scenario::measure::Measure;

use super::Hop;
use super::starvation::{Contests, Starvation};

/// The running totals at one instant.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    pub time: Time,
    pub counters: Counters,
    /// Each flow's; none before the first starts.
    pub acked: Vec<Bytes>,
    pub pauses: BTreeMap<(NodeId, u16), Time>,
    /// Each port's, likewise.
    sent: Vec<Bytes>,
}

impl Reading {
    fn new(
        time: Time,
        counters: &Counters,
        acked: impl Iterator<Item = Bytes>,
        pauses: &[PortPause],
        sent: Vec<Bytes>,
    ) -> Self {
        let pauses = pauses.iter().map(|pause| ((pause.node, pause.port), pause.time)).collect();
        Self { time, counters: counters.clone(), acked: acked.collect(), pauses, sent }
    }
}

/// Takes readings at the window's edges, as far as the run gets, and between them where algorithms share a priority.
#[derive(Debug)]
pub struct Meter<'a> {
    plan: &'a Plan,
    measure: &'a Measure,
    readings: Vec<Reading>,
    contests: Contests<'a>,
}

impl<'a> Meter<'a> {
    /// One for a run of `plan`.
    pub fn new(plan: &'a Plan, measure: &'a Measure) -> Self {
        let at_rest =
            (measure.from == plan.first_start()).then(|| Reading { time: measure.from, ..Reading::default() });
        Self { plan, measure, readings: at_rest.into_iter().collect(), contests: Contests::default() }
    }

    /// Has the fabric take its readings.
    pub fn watch<'f>(&'f mut self, fabric: Fabric<'f>) -> Fabric<'f> {
        let edges = [self.measure.from].into_iter().chain(self.measure.to).skip(self.readings.len());
        self.contests.watch(self.plan, self.measure, fabric).sample(edges, |view: &View| {
            let acked = (0..self.plan.setup().flows.len()).map(|flow| view.flow(flow).acked);
            let sent = self.plan.topology().all_ports().map(|(node, port)| view.sent(node, port)).collect();
            self.readings.push(Reading::new(view.now(), view.counters(), acked, &view.pauses(), sent));
        })
    }

    /// The run's end stands for any edge that it did not reach.
    pub(super) fn finish(self, outcome: &Outcome) -> Window {
        let last = || {
            let acked = outcome.flows.iter().map(|flow| flow.acked);
            Reading::new(outcome.end, &outcome.counters, acked, &outcome.pauses, outcome.sent.clone())
        };
        let mut readings = self.readings.into_iter().filter(|reading| reading.time <= outcome.end);
        let [opening, closing] = [(); 2].map(|()| readings.next().unwrap_or_else(last));
        Window {
            from: self.measure.from,
            to: self.measure.to,
            opening,
            closing,
            starved: self.contests.starvations(self.plan),
        }
    }
}

/// The span that was measured.
#[derive(Clone, Debug)]
pub(super) struct Window {
    from: Time,
    to: Option<Time>,
    pub opening: Reading,
    pub closing: Reading,
    pub starved: Vec<Starvation>,
}

impl Window {
    /// Whether a flow that starts then belongs to it. One that the run's end kept from starting does.
    pub(crate) fn includes(&self, start: Time) -> bool {
        self.from <= start && self.to.is_none_or(|to| start < to)
    }

    /// What a flow had acknowledged within it.
    pub(crate) fn acked(&self, flow: usize) -> Bytes {
        self.closing.acked[flow] - self.opening.acked.get(flow).copied().unwrap_or_default()
    }

    /// Every port's, unless the window is empty.
    pub(crate) fn loads(&self, plan: &Plan) -> impl Iterator<Item = LinkLoad> {
        let Self { opening, closing, .. } = self;
        plan.topology().all_ports().enumerate().filter_map(move |(index, (node, port))| {
            let bytes = closing.sent[index].0.saturating_sub(opening.sent.get(index).map_or(0, |sent| sent.0));
            let rate = plan.topology().ports(node)[usize::from(port)].link.rate;
            let load = bits_per_second(Bytes(bytes), closing.time - opening.time)? as f64 / rate.0 as f64;
            Some(LinkLoad { hop: Hop::new(plan, node, port), load: load.min(1.0) })
        })
    }

    /// A flow's goodput over the part of the window in which it ran, if there is one.
    pub(crate) fn goodput(&self, flow: usize, start: Time, finish: Option<Time>) -> Option<u64> {
        let (start, end) = (start.max(self.opening.time), finish.into_iter().fold(self.closing.time, Time::min));
        bits_per_second(self.acked(flow), Time(end.0.saturating_sub(start.0)))
    }
}

pub(super) fn bits_per_second(bytes: Bytes, time: Time) -> Option<u64> {
    (time.0 > 0).then(|| (bytes.0 as f64 * 8e12 / time.0 as f64).round() as u64)
}

/// How busy a port was.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkLoad {
    /// Which it is.
    #[serde(flatten)]
    pub hop: Hop,
    /// The share of the time in which it sent, from 0 to 1.
    pub load: f64,
}
