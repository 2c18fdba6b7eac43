//! What studies measure of a run in which all data goes to one host.

use weir_results::Results;

use super::measure::Measure;
use super::samples::Samples;

/// The bandwidth-delay product of two hosts on one switch, at 100 Gb/s and with links of 1 us.
pub(super) const BDP_KB: f64 = 52.5;

pub(super) struct Receiver {
    busy: f64,
    notices: f64,
    /// When the first and the last flow ended, in microseconds.
    ends: Option<(f64, f64)>,
    pauses: u64,
    /// In KB.
    peak: f64,
    median_queue: Option<f64>,
    tail_queue: Option<f64>,
}

impl Receiver {
    pub(crate) fn of(results: &Results, samples: &Samples) -> Self {
        let (summary, setup) = (results.summary(), results.setup());
        let seconds = (summary.measured.end_ns - summary.measured.start_ns) as f64 / 1e9;
        let rate = setup.topology.ports(setup.flows[0].to)[0].link.rate;
        let ends = results.outcome().flows.iter().filter_map(|flow| flow.finish).map(|end| end.0 as f64 / 1e6);
        Self {
            busy: 100.0 * 8.0 * samples.data.0 as f64 / (rate.0 as f64 * seconds),
            notices: 100.0 * samples.notices.0 as f64 / samples.data.0 as f64,
            ends: ends.clone().reduce(f64::min).zip(ends.reduce(f64::max)),
            pauses: summary.measured.pause_frames,
            peak: summary.peak_queue_bytes as f64 / 1e3,
            median_queue: samples.queue(50).map(|queue| queue.0 as f64 / 1e3),
            tail_queue: samples.queue(99).map(|queue| queue.0 as f64 / 1e3),
        }
    }
}

pub(super) const BUSY: Measure<Receiver> = Measure::new("Link busy (%)", 1, |it| Some(it.busy));
pub(super) const NOTICES: Measure<Receiver> = Measure::new("Notices (% of data)", 2, |it| Some(it.notices));
pub(super) const SPREAD: Measure<Receiver> =
    Measure::new("Last end after first (%)", 1, |it| it.ends.map(|(first, last)| 100.0 * (last / first - 1.0)));
pub(super) const LAST_END: Measure<Receiver> = Measure::new("Last end (us)", 0, |it| Some(it.ends?.1));
pub(super) const PAUSES: Measure<Receiver> = Measure::new("Pause frames", 0, |it| Some(it.pauses as f64));
pub(super) const PEAK: Measure<Receiver> = Measure::new("Peak queue (KB)", 0, |it| Some(it.peak));
pub(super) const MEDIAN_QUEUE: Measure<Receiver> = Measure::new("Median queue (KB)", 1, |it| it.median_queue);
pub(super) const TAIL_QUEUE: Measure<Receiver> = Measure::new("p99 queue (KB)", 0, |it| it.tail_queue);
