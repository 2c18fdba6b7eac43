//! HPCC (Li et al., SIGCOMM 2019): switches write their load into each packet, and the sender steers the busiest link
//! on its path towards a target just short of full.

use serde::Deserialize;
use smallvec::SmallVec;
use weir_model::units::{Bytes, Rate};
use weir_setup::Framing;
use weir_setup::algorithm::{Ack, Algorithm, Hop, Path, Throttle};

/// HPCC's parameters.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hpcc {
    /// The utilisation to aim for.
    pub eta: f64,
    /// How many round trips of additive increase come before a multiplicative one.
    pub max_stage: u32,
    /// The additive step; by default 40 Mb/s for each 100 Gb/s of line rate.
    pub rate_ai: Option<Rate>,
    /// The lowest rate; by default a hundredth of the line rate.
    pub min_rate: Option<Rate>,
    /// Whether it reacts to every ACK, or only once in a round trip.
    pub fast_react: bool,
    /// Whether its window shrinks with its rate. The window is the flow's, or else a round trip's bytes.
    pub window_follows_rate: bool,
    /// Whether it keeps a rate for each hop and sends at the lowest, rather than one for whichever is busiest.
    pub per_hop: bool,
    /// Whether a hop without a queue is heard only once in a round trip.
    pub sample_feedback: bool,
    /// Switches count bytes sent in units of 128 times this, and queues in units of 80 times this; 0 for exact counts.
    pub telemetry_scale: u16,
}

impl Default for Hpcc {
    fn default() -> Self {
        Self {
            eta: 0.95,
            max_stage: 0,
            rate_ai: None,
            min_rate: None,
            fast_react: true,
            window_follows_rate: true,
            per_hop: false,
            sample_feedback: false,
            telemetry_scale: 0,
        }
    }
}

/// One switch's telemetry. Only differences count, so the clock and the counter may wrap.
#[derive(Clone, Copy)]
pub struct Record {
    ns: u32,
    sent: u32,
    queue: u32,
    /// The nanoseconds that a byte takes.
    byte_time: f32,
}

/// The header has room for five switches. A longer path is measured whole, at no further cost on the wire.
type Telemetry = SmallVec<[Record; 5]>;

/// One QP's state. Rates are in bits per second, and times in nanoseconds.
pub struct Sender {
    previous: Telemetry,
    /// The packets sent when this round trip began; 0 before the first ACK.
    round_began: u64,
    path: Estimate,
    /// With `per_hop`, these stand in for `path`.
    hops: Vec<Estimate>,
    scales: Scales,
}

/// What is known of a path or of one hop.
#[derive(Clone, Copy)]
struct Estimate {
    utilisation: f64,
    /// The rate at the start of this round trip. Each ACK's rate is reckoned from it, so that cuts do not compound.
    reference: f64,
    stage: u32,
}

struct Scales {
    per_round_trip: f64,
    /// One over the time that the window takes at the line rate.
    per_window_time: f32,
    step: f64,
    min_rate: f64,
    line_rate: f64,
}

/// A hop's utilisation between two packets.
#[derive(Clone, Copy, Default)]
struct Load {
    utilisation: f32,
    interval: f32,
}

impl Record {
    /// Moves on to a later record of the same hop.
    #[inline]
    fn advance(&mut self, next: &Self, scales: &Scales) -> Load {
        let interval = next.ns.wrapping_sub(self.ns).max(1) as f32;
        let sending = next.sent.wrapping_sub(self.sent) as f32 / interval;
        let waiting = next.queue.min(self.queue) as f32 * scales.per_window_time;
        *self = *next;
        Load { utilisation: (sending + waiting) * next.byte_time, interval }
    }
}

impl Hpcc {
    /// The additive step and the lowest rate.
    fn rates(&self, path: &Path) -> [Rate; 2] {
        [path.rate_or_scaled(self.rate_ai, Rate::mbps(40)), path.rate_or_scaled(self.min_rate, Rate::mbps(1000))]
    }

    /// Takes a load into an estimate, and returns the rate that it calls for.
    #[inline]
    fn steer(&self, estimate: &mut Estimate, load: Load, scales: &Scales, is_new_round: bool) -> f64 {
        let weight = (f64::from(load.interval) * scales.per_round_trip).min(1.0);
        estimate.utilisation += weight * (f64::from(load.utilisation) - estimate.utilisation);
        let multiplies = estimate.stage >= self.max_stage || estimate.utilisation >= self.eta;
        let base = if multiplies { estimate.reference * self.eta / estimate.utilisation } else { estimate.reference };
        let rate = (base + scales.step).max(scales.min_rate).min(scales.line_rate);
        if is_new_round {
            (estimate.reference, estimate.stage) = (rate, if multiplies { 0 } else { estimate.stage + 1 });
        }
        rate
    }

    #[inline(never)]
    fn steer_each_hop(&self, sender: &mut Sender, telemetry: &Telemetry, least_queue: u32, is_new_round: bool) -> f64 {
        let Sender { previous, hops, scales, path, .. } = sender;
        hops.resize(previous.len(), *path);
        let rates = telemetry.iter().zip(previous).zip(hops).map(|((record, previous), hop)| {
            if record.queue < least_queue {
                return hop.reference;
            }
            self.steer(hop, previous.advance(record, scales), scales, is_new_round)
        });
        rates.fold(scales.line_rate, f64::min)
    }
}

impl Algorithm for Hpcc {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = Telemetry;

    fn check(&self) -> Result<(), String> {
        if self.eta > 0.0 && self.eta <= 1.0 { Ok(()) } else { Err("eta must be above 0 and at most 1".into()) }
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        let [rate_ai, min_rate] = self.rates(path);
        vec![
            ("eta", self.eta.to_string()),
            ("max_stage", self.max_stage.to_string()),
            ("rate_ai", rate_ai.exact()),
            ("min_rate", min_rate.exact()),
            ("fast_react", self.fast_react.to_string()),
            ("window_follows_rate", self.window_follows_rate.to_string()),
            ("per_hop", self.per_hop.to_string()),
            ("sample_feedback", self.sample_feedback.to_string()),
            ("telemetry_scale", self.telemetry_scale.to_string()),
        ]
    }

    fn header(&self, _: Framing) -> u16 {
        42
    }

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Sender {
        if throttle.window == Bytes(0) {
            // One that follows the rate is a round trip at it, also where the path is slower than the QP's link.
            let whole = if self.window_follows_rate { path.line_rate.bytes_in(path.round_trip) } else { Bytes(0) };
            throttle.window = path.window.max(whole).max(Bytes(1));
        }
        throttle.window_follows_rate = self.window_follows_rate;
        let (line_rate, [step, min_rate]) = (path.line_rate.0 as f64, self.rates(path).map(|rate| rate.0 as f64));
        let scales = Scales {
            per_round_trip: 1000.0 / path.round_trip.0.max(1) as f64,
            per_window_time: (line_rate / 8e9 / throttle.window.0 as f64) as f32,
            step,
            min_rate,
            line_rate,
        };
        let path = Estimate { utilisation: 1.0, reference: line_rate, stage: 0 };
        Sender { previous: Telemetry::new(), round_began: 0, path, hops: Vec::new(), scales }
    }

    #[inline]
    fn on_forward(&self, _: &mut (), hop: &Hop, telemetry: &mut Telemetry) {
        let (mut sent, mut queue) = (hop.sent.0 as u32, hop.queue.0.min(u32::MAX.into()) as u32);
        if self.telemetry_scale > 0 {
            sent -= sent % (128 * u32::from(self.telemetry_scale));
            queue -= queue % (80 * u32::from(self.telemetry_scale));
        }
        telemetry.push(Record {
            ns: (hop.now.0 / 1000) as u32,
            sent,
            queue,
            byte_time: 8e9 / hop.rate.0 as i64 as f32,
        });
    }

    #[inline]
    fn on_ack(&self, sender: &mut Sender, ack: &Ack, telemetry: &Telemetry, throttle: &mut Throttle) {
        if sender.round_began == 0 {
            (sender.previous, sender.round_began) = (telemetry.clone(), ack.sent);
            return;
        }
        let (is_new_round, mut least_queue) = (ack.acked > sender.round_began, 0);
        if is_new_round {
            sender.round_began = ack.sent;
        } else if !self.fast_react || self.sample_feedback && telemetry.iter().all(|record| record.queue == 0) {
            return;
        } else if self.sample_feedback {
            least_queue = 1;
        }
        let rate = if self.per_hop {
            self.steer_each_hop(sender, telemetry, least_queue, is_new_round)
        } else {
            let mut busiest = Load::default();
            for (record, previous) in telemetry.iter().zip(&mut sender.previous) {
                if record.queue >= least_queue {
                    let load = previous.advance(record, &sender.scales);
                    busiest = if load.utilisation > busiest.utilisation { load } else { busiest };
                }
            }
            self.steer(&mut sender.path, busiest, &sender.scales, is_new_round)
        };
        throttle.rate = Rate(rate as i64 as u64);
    }
}

#[cfg(test)]
mod tests {
    use weir_model::units::Time;

    use super::*;

    /// The rate in Gb/s after an ACK in each microsecond, all in one round trip of 10 us. Each of two hops of 100 Gb/s
    /// has the given percentage of load, and no queue.
    fn gbps(hpcc: Hpcc, loads: &[[u64; 2]]) -> f64 {
        let mut path = Path::new(Rate::gbps(100));
        (path.round_trip, path.window) = (Time::us(10), Bytes(125_000));
        let mut throttle = Throttle::new(path.line_rate, Bytes(0), false);
        let hpcc = Hpcc { rate_ai: Some(Rate(0)), ..hpcc };
        let (mut sender, mut sent) = (hpcc.start(&path, &mut throttle), [Bytes(0); 2]);
        for (loads, us) in [[0; 2]].iter().chain(loads).zip(1..) {
            let (now, mut telemetry) = (Time::us(us), Telemetry::new());
            for (sent, percent) in sent.iter_mut().zip(loads) {
                sent.0 += 125 * percent;
                hpcc.on_forward(&mut (), &Hop::new(now, path.line_rate, *sent, Bytes(0)), &mut telemetry);
            }
            hpcc.on_ack(&mut sender, &Ack::new(now, us, 100), &telemetry, &mut throttle);
        }
        (throttle.rate.0 as f64 / 1e8).round() / 10.0
    }

    #[test]
    fn hops_that_are_full_by_turns_look_full_unless_each_has_its_own_rate() {
        let by_turns = [[100, 90], [90, 100]];
        assert_eq!(gbps(Hpcc::default(), &by_turns), 95.0);
        // The first hop's utilisation goes 1, 1, 0.99 and the second's 1, 0.99, 0.991.
        assert_eq!(gbps(Hpcc { per_hop: true, ..Hpcc::default() }, &by_turns), 95.9);
    }

    #[test]
    fn coarse_telemetry_rounds_the_bytes_sent_down() {
        // 12,500 bytes count as 6,400, which is a load of 0.512 for a tenth of the round trip.
        assert_eq!(gbps(Hpcc { telemetry_scale: 50, ..Hpcc::default() }, &[[100, 100]]), 99.9);
    }

    #[test]
    fn sampling_or_slow_reaction_waits_for_the_round_trips_end() {
        assert_eq!(gbps(Hpcc { sample_feedback: true, ..Hpcc::default() }, &[[100, 100]]), 100.0);
        assert_eq!(gbps(Hpcc { fast_react: false, ..Hpcc::default() }, &[[100, 100]]), 100.0);
    }
}
