//! What happened within the measurement window.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_fabric::{Counters, DropCause, Fabric, Outcome, Plan, PortPause, View};
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

use super::flows::Flows;
use super::{Hop, Measure, SizeClass, ns};

/// The running totals at one instant.
#[derive(Clone, Debug, Default)]
struct Reading {
    time: Time,
    counters: Counters,
    /// Each flow's; none before the first starts.
    acked: Vec<Bytes>,
    pauses: BTreeMap<(NodeId, u16), Time>,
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

/// Takes readings at the window's edges, as far as the run gets.
#[derive(Debug)]
pub(crate) struct Meter<'a> {
    plan: &'a Plan,
    measure: &'a Measure,
    readings: Vec<Reading>,
}

impl<'a> Meter<'a> {
    pub fn new(plan: &'a Plan, measure: &'a Measure) -> Self {
        let at_rest =
            (measure.from == plan.first_start()).then(|| Reading { time: measure.from, ..Reading::default() });
        Self { plan, measure, readings: at_rest.into_iter().collect() }
    }

    pub fn watch<'f>(&'f mut self, fabric: Fabric<'f>) -> Fabric<'f> {
        let edges = [self.measure.from].into_iter().chain(self.measure.to).skip(self.readings.len());
        fabric.sample(edges, |view: &View| {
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
        Window { from: self.measure.from, to: self.measure.to, opening, closing }
    }
}

/// The span that was measured.
#[derive(Clone, Debug)]
pub(super) struct Window {
    from: Time,
    to: Option<Time>,
    opening: Reading,
    closing: Reading,
}

impl Window {
    /// Whether a flow that starts then belongs to it. One that the run's end kept from starting does.
    pub fn includes(&self, start: Time) -> bool {
        self.from <= start && self.to.is_none_or(|to| start < to)
    }

    /// What a flow had acknowledged within it.
    pub fn acked(&self, flow: usize) -> Bytes {
        self.closing.acked[flow] - self.opening.acked.get(flow).copied().unwrap_or_default()
    }

    /// Every port's, unless the window is empty.
    pub fn loads(&self, plan: &Plan) -> impl Iterator<Item = LinkLoad> {
        let Self { opening, closing, .. } = self;
        plan.topology().all_ports().enumerate().filter_map(move |(index, (node, port))| {
            let bytes = closing.sent[index].0.saturating_sub(opening.sent.get(index).map_or(0, |sent| sent.0));
            let rate = plan.topology().ports(node)[usize::from(port)].link.rate;
            let load = bits_per_second(Bytes(bytes), closing.time - opening.time)? as f64 / rate.0 as f64;
            Some(LinkLoad { hop: Hop::new(plan, node, port), load: load.min(1.0) })
        })
    }

    /// A flow's goodput over the part of the window in which it ran, if there is one.
    pub fn goodput(&self, flow: usize, start: Time, finish: Option<Time>) -> Option<u64> {
        let (start, end) = (start.max(self.opening.time), finish.into_iter().fold(self.closing.time, Time::min));
        bits_per_second(self.acked(flow), Time(end.0.saturating_sub(start.0)))
    }
}

pub(super) fn bits_per_second(bytes: Bytes, time: Time) -> Option<u64> {
    (time.0 > 0).then(|| (bytes.0 as f64 * 8e12 / time.0 as f64).round() as u64)
}

/// The port that was paused longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MostPaused {
    /// Which it is.
    #[serde(flatten)]
    pub hop: Hop,
    /// How long it was paused.
    pub time_ns: u64,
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

/// The figures of the measurement window. The manual's page on output defines each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the file")]
pub struct Measured {
    pub start_ns: u64,
    pub end_ns: u64,
    pub all_sizes: SizeClass,
    pub by_size: Vec<SizeClass>,
    pub goodput_bps: Option<u64>,
    pub jain_index: Option<f64>,
    pub busiest_link: Option<LinkLoad>,
    pub pause_time_ns: u64,
    pub paused_ports: usize,
    pub most_paused: Option<MostPaused>,
    pub pause_frames: u64,
    pub drops: u64,
    pub drops_by_cause: BTreeMap<String, u64>,
    pub retransmissions: u64,
    pub timeouts: u64,
}

impl Measured {
    pub(super) fn new(flows: &Flows, measure: &Measure) -> Self {
        let Window { opening, closing, .. } = &flows.window;
        let within = |total: &dyn Fn(&Counters) -> u64| total(&closing.counters) - total(&opening.counters);
        let pauses = closing
            .pauses
            .iter()
            .map(|(port, &time)| (*port, time - opening.pauses.get(port).copied().unwrap_or_default()));
        let pauses = pauses.filter(|(_, time)| *time > Time(0));
        let most_paused = pauses.clone().min_by_key(|(_, time)| Reverse(*time));
        let measured = flows.rows().filter(|row| row.measured);
        let acked = Bytes((0..closing.acked.len()).map(|flow| flows.window.acked(flow).0).sum());
        Self {
            start_ns: ns(opening.time),
            end_ns: ns(closing.time),
            all_sizes: SizeClass::of_all(measured.clone()),
            by_size: SizeClass::split(measured, &measure.sizes),
            goodput_bps: bits_per_second(acked, closing.time - opening.time),
            jain_index: jain_index(flows.rows().filter_map(|row| row.goodput_bps)),
            busiest_link: flows.window.loads(flows.plan).min_by(|a, b| b.load.total_cmp(&a.load)),
            pause_time_ns: pauses.clone().map(|(_, time)| ns(time)).sum(),
            paused_ports: pauses.count(),
            most_paused: most_paused
                .map(|((node, port), time)| MostPaused { hop: Hop::new(flows.plan, node, port), time_ns: ns(time) }),
            pause_frames: within(&|counters| counters.pause_frames),
            drops: within(&Counters::drops),
            drops_by_cause: DropCause::ALL
                .iter()
                .map(|&cause| (cause.name().into(), within(&|counters| counters.dropped(cause))))
                .collect(),
            retransmissions: within(&|counters| counters.retransmissions),
            timeouts: within(&|counters| counters.timeouts),
        }
    }
}

pub(crate) fn jain_index(rates: impl Iterator<Item = u64>) -> Option<f64> {
    let add = |(count, sum, squares), rate: f64| (count + 1.0, sum + rate, squares + rate * rate);
    let (count, sum, squares): (f64, f64, f64) = rates.map(|rate| rate as f64).fold((0.0, 0.0, 0.0), add);
    (sum > 0.0).then(|| (sum * sum / (count * squares)).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jains_index_runs_from_one_over_the_count_to_one() {
        let index = |rates: &[u64]| jain_index(rates.iter().copied());
        assert_eq!([index(&[7, 7, 7]), index(&[1, 3]), index(&[0, 0, 0, 9])], [Some(1.0), Some(0.8), Some(0.25)]);
        assert_eq!([index(&[]), index(&[0, 0])], [None, None]);
    }
}
