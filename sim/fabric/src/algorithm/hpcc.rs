//! HPCC (Li et al., SIGCOMM 2019): switches write their load into each packet, and the sender steers the busiest link
//! on its path towards a target just short of full.

use serde::Deserialize;
use smallvec::SmallVec;
use weir_model::units::{Bytes, Rate};

use super::{Ack, Algorithm, Hop, Path, Throttle};
use crate::Framing;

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
    /// Whether its window shrinks with its rate. The window is the flow's, or else the bandwidth-delay product.
    pub window_follows_rate: bool,
}

impl Default for Hpcc {
    fn default() -> Self {
        Self { eta: 0.95, max_stage: 0, rate_ai: None, min_rate: None, fast_react: true, window_follows_rate: true }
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
    /// The packets sent when `reference` was stored; 0 before the first ACK.
    stored_at: u64,
    reference: f64,
    stage: u32,
    utilisation: f64,
    per_round_trip: f64,
    /// One over the time that the window takes at the line rate.
    per_window_time: f32,
    step: f64,
    min_rate: f64,
    line_rate: f64,
}

impl Algorithm for Hpcc {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = Telemetry;

    fn check(&self) -> Result<(), String> {
        if self.eta > 0.0 && self.eta <= 1.0 { Ok(()) } else { Err("eta must be above 0 and at most 1".into()) }
    }

    fn header(&self, _: Framing) -> u16 {
        42
    }

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Sender {
        if throttle.window == Bytes(0) {
            throttle.window = path.window.max(Bytes(1));
        }
        throttle.window_follows_rate = self.window_follows_rate;
        let or_scaled = |rate: Option<Rate>, mbps| rate.unwrap_or(path.scaled(Rate::mbps(mbps))).0 as f64;
        let line_rate = path.line_rate.0 as f64;
        Sender {
            previous: Telemetry::new(),
            stored_at: 0,
            reference: line_rate,
            stage: 0,
            utilisation: 1.0,
            per_round_trip: 1000.0 / path.round_trip.0.max(1) as f64,
            per_window_time: (line_rate / 8e9 / throttle.window.0 as f64) as f32,
            step: or_scaled(self.rate_ai, 40),
            min_rate: or_scaled(self.min_rate, 1000),
            line_rate,
        }
    }

    fn on_forward(&self, _: &mut (), hop: &Hop, telemetry: &mut Telemetry) {
        telemetry.push(Record {
            ns: (hop.now.0 / 1000) as u32,
            sent: hop.sent.0 as u32,
            queue: hop.queue.0.min(u32::MAX.into()) as u32,
            byte_time: 8e9 / hop.rate.0 as i64 as f32,
        });
    }

    fn on_ack(&self, sender: &mut Sender, ack: &Ack, telemetry: &Telemetry, throttle: &mut Throttle) {
        if sender.stored_at == 0 {
            (sender.previous, sender.stored_at) = (telemetry.clone(), ack.sent);
            return;
        }
        let is_new_round = ack.acked > sender.stored_at;
        if !is_new_round && !self.fast_react {
            return;
        }
        let (mut busiest, mut its_interval) = (0.0, 0.0);
        for (record, previous) in telemetry.iter().zip(&mut sender.previous) {
            let interval = record.ns.wrapping_sub(previous.ns).max(1) as f32;
            let sending = record.sent.wrapping_sub(previous.sent) as f32 / interval;
            let waiting = record.queue.min(previous.queue) as f32 * sender.per_window_time;
            let utilisation = (sending + waiting) * record.byte_time;
            (busiest, its_interval) =
                if utilisation > busiest { (utilisation, interval) } else { (busiest, its_interval) };
            *previous = *record;
        }
        let weight = (f64::from(its_interval) * sender.per_round_trip).min(1.0);
        sender.utilisation += weight * (f64::from(busiest) - sender.utilisation);

        let multiplies = sender.stage >= self.max_stage || sender.utilisation >= self.eta;
        let base = if multiplies { sender.reference * self.eta / sender.utilisation } else { sender.reference };
        let rate = (base + sender.step).max(sender.min_rate).min(sender.line_rate);
        throttle.rate = Rate(rate as i64 as u64);
        if is_new_round {
            (sender.reference, sender.stored_at) = (rate, ack.sent);
            sender.stage = if multiplies { 0 } else { sender.stage + 1 };
        }
    }
}
