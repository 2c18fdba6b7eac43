//! DCTCP (Alizadeh et al., SIGCOMM 2010) with a rate in place of its window, as the HPCC project's simulator has it.
//! Each ACK says whether its packet was marked, and a cut is as deep as marks have been frequent.

use serde::Deserialize;
use weir_fabric::algorithm::{Ack, Algorithm, Delivery, Path, Throttle};
use weir_model::units::Rate;

/// The parameters, which a scenario's `[dctcp]` sets.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Dctcp {
    /// The weight of the newest round trip in alpha.
    gain: f64,
    /// The increase in each round trip; by default 615 Mb/s for each 100 Gb/s of line rate.
    rate_ai: Option<Rate>,
    /// The lowest rate; by default a hundredth of the line rate.
    min_rate: Option<Rate>,
}

impl Default for Dctcp {
    fn default() -> Self {
        Self { gain: 1.0 / 16.0, rate_ai: None, min_rate: None }
    }
}

impl Dctcp {
    fn rates(&self, path: &Path) -> [Rate; 2] {
        [path.rate_or_scaled(self.rate_ai, Rate::mbps(615)), path.rate_or_scaled(self.min_rate, Rate::mbps(1000))]
    }
}

/// One QP's state.
#[derive(Default)]
pub(crate) struct Sender {
    step: Rate,
    min_rate: Rate,
    /// The smoothed share of packets that are marked.
    alpha: f64,
    /// The packets sent when this round trip began, and the ACKs and marks since.
    round_began: u64,
    acks: u32,
    marks: u32,
    /// The packets sent at the last cut. Their marks tell of the rate before it.
    sent_at_cut: u64,
}

impl Algorithm for Dctcp {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    /// Whether the packet was marked.
    type Feedback = bool;

    const HEARS_SWITCHES: bool = false;

    fn check(&self) -> Result<(), String> {
        if self.gain > 0.0 && self.gain <= 1.0 { Ok(()) } else { Err("gain must be above 0 and at most 1".into()) }
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        let [rate_ai, min_rate] = self.rates(path).map(Rate::exact);
        vec![("gain", self.gain.to_string()), ("rate_ai", rate_ai), ("min_rate", min_rate)]
    }

    fn start(&self, path: &Path, _: &mut Throttle) -> Sender {
        let [step, min_rate] = self.rates(path);
        Sender { step, min_rate, alpha: 1.0, ..Sender::default() }
    }

    fn on_receive(&self, _: &mut (), delivery: &Delivery, is_marked: &mut bool) {
        *is_marked = delivery.is_marked;
    }

    fn on_ack(&self, sender: &mut Sender, ack: &Ack, &is_marked: &bool, throttle: &mut Throttle) {
        sender.acks += 1;
        sender.marks += u32::from(is_marked);
        let is_new_round = ack.acked > sender.round_began;
        if is_new_round {
            // The first ACK only begins a round trip.
            if sender.round_began > 0 {
                sender.alpha += self.gain * (f64::from(sender.marks) / f64::from(sender.acks) - sender.alpha);
                (sender.acks, sender.marks) = (0, 0);
            }
            sender.round_began = ack.sent;
        }
        if ack.acked <= sender.sent_at_cut {
            return;
        }
        if is_marked {
            throttle.rate = Rate((throttle.rate.0 as f64 * (1.0 - sender.alpha / 2.0)) as u64).max(sender.min_rate);
            sender.sent_at_cut = ack.sent;
        } else if is_new_round {
            throttle.rate += sender.step;
        }
    }
}
