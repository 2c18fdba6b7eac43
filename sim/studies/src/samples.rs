//! A run's series, kept in memory: what `queues.csv` and `rates.csv` would hold.

use weir_fabric::{Fabric, Kind, Packet, View};
use weir_model::frame::len;
use weir_model::units::{Bytes, Rate, Time};
use weir_scenario::Scenario;

/// The queues and flows that a scenario measures, at one instant.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub time: Time,
    /// Those queues together, in the first flow's priority.
    pub queue: Bytes,
    pub acked: Vec<Bytes>,
    pub rates: Vec<Option<Rate>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Samples {
    pub samples: Vec<Sample>,
    /// The bytes on the wire that reached hosts within the window.
    pub data: Bytes,
    pub notices: Bytes,
}

impl Samples {
    pub(crate) fn watch<'f>(&'f mut self, scenario: &'f Scenario, fabric: Fabric<'f>) -> Fabric<'f> {
        let (Self { samples, data, notices }, measure) = (self, scenario.measure());
        let priority = scenario.plan().setup().flows.first().map_or(0, |flow| flow.priority);
        let sample = move |view: &View| {
            let queues = measure.queues.iter().filter_map(|&(node, port)| view.queue(node, port, priority));
            let flows = measure.rates.iter().map(|&flow| flow as usize);
            samples.push(Sample {
                time: view.now(),
                queue: Bytes(queues.map(|queue| queue.0).sum()),
                acked: flows.clone().map(|flow| view.flow(flow).acked).collect(),
                rates: flows.map(|flow| view.rate(flow)).collect(),
            });
        };
        let count = move |time: Time, packet: &Packet| {
            let total = match packet.kind() {
                _ if time < measure.from || measure.to.is_some_and(|to| time >= to) => return,
                Kind::Data => &mut *data,
                Kind::Notice => &mut *notices,
                _ => return,
            };
            total.0 += (packet.frame_len() + len::WIRE_OVERHEAD) as u64;
        };
        if measure.queues.is_empty() && measure.rates.is_empty() {
            return fabric;
        }
        fabric.sample(measure.times(scenario.plan()), sample).observe(count)
    }

    /// The queue that so many percent of the samples are under.
    pub(crate) fn queue(&self, percent: usize) -> Option<Bytes> {
        let mut queues: Vec<_> = self.samples.iter().map(|sample| sample.queue).collect();
        queues.sort_unstable();
        queues.get(queues.len() * percent / 100).copied()
    }
}
