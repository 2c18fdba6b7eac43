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
    /// How long the slowest of them takes to send what it holds.
    pub wait: Time,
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
            let queues = measure.queues.iter().filter_map(|&(node, port)| {
                let rate = scenario.plan().topology().ports(node)[usize::from(port)].link.rate;
                Some((view.queue(node, port, priority)?, rate))
            });
            let flows = measure.rates.iter().map(|&flow| flow as usize);
            samples.push(Sample {
                time: view.now(),
                queue: Bytes(queues.clone().map(|(queue, _)| queue.0).sum()),
                wait: queues.map(|(queue, rate)| rate.time_for(queue)).max().unwrap_or_default(),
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
        self.percentile(percent, |sample| sample.queue)
    }

    /// The same for any figure of a sample.
    pub(crate) fn percentile<T: Ord + Copy>(&self, percent: usize, figure: impl Fn(&Sample) -> T) -> Option<T> {
        let mut figures: Vec<_> = self.samples.iter().map(figure).collect();
        figures.sort_unstable();
        figures.get(figures.len() * percent / 100).copied()
    }
}
