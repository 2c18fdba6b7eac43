//! TIMELY (Mittal et al., SIGCOMM 2015) as the HPCC project's simulator has it, in floats and with a timestamp in each
//! packet. It stands in for `weir_law::laws::Timely` under ns-3's framing.

use serde::Deserialize;
use weir_model::units::{Rate, Time};
use weir_setup::Framing;
use weir_setup::algorithm::{Ack, Algorithm, Path, Sent, Throttle};

/// Increases in a row after which the step is the larger one.
const HYPER_AFTER: u32 = 5;
/// The published `t_low`, which was chosen for paths that are shorter.
const T_LOW: Time = Time::us(50);

/// TIMELY's parameters.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Timely {
    /// The weight of the newest difference between round trips.
    pub alpha: f64,
    /// How deep a cut is.
    pub beta: f64,
    /// Below this round trip the rate always rises; by default 50 us, or an eighth more than the path's own if that is more.
    pub t_low: Option<Time>,
    /// Above this one it always falls; by default ten times the default of `t_low`.
    pub t_high: Option<Time>,
    /// The gradient is the smoothed difference divided by this; by default two fifths of the default of `t_low`.
    pub min_rtt: Option<Time>,
    /// The step of an increase; by default a thousandth of the line rate.
    pub rate_ai: Option<Rate>,
    /// The step after five increases in a row; by default five thousandths.
    pub rate_hai: Option<Rate>,
    /// The lowest rate; by default a hundredth of the line rate.
    pub min_rate: Option<Rate>,
}

impl Default for Timely {
    fn default() -> Self {
        Self {
            alpha: 0.875,
            beta: 0.8,
            t_low: None,
            t_high: None,
            min_rtt: None,
            rate_ai: None,
            rate_hai: None,
            min_rate: None,
        }
    }
}

/// One QP's state.
pub struct Sender {
    t_low: Time,
    t_high: Time,
    min_rtt: Time,
    steps: [Rate; 2],
    min_rate: Rate,
    /// The packets sent at the last update, and the round trip then.
    last: Option<(u64, Time)>,
    difference: f64,
    increases: u32,
}

impl Timely {
    fn sender(&self, path: &Path) -> Sender {
        // With less, the idle path itself would look congested.
        let usual = T_LOW.max(Time(path.own_round_trip.0 / 8 * 9));
        let t_high = self.t_high.unwrap_or(Time(10 * usual.0).max(self.t_low.unwrap_or_default()));
        let t_low = self.t_low.unwrap_or(usual.min(t_high));
        Sender {
            t_low,
            t_high,
            min_rtt: self.min_rtt.unwrap_or(Time(usual.0 / 5 * 2)),
            steps: [
                path.rate_or_scaled(self.rate_ai, Rate::mbps(100)),
                path.rate_or_scaled(self.rate_hai, Rate::mbps(500)),
            ],
            min_rate: path.rate_or_scaled(self.min_rate, Rate::mbps(1000)),
            last: None,
            difference: 0.0,
            increases: 0,
        }
    }
}

impl Algorithm for Timely {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    /// When the packet was sent.
    type Feedback = Time;

    const HEARS_SWITCHES: bool = false;

    fn check(&self) -> Result<(), String> {
        let sound = (0.0..=1.0).contains(&self.alpha) && (0.0..=1.0).contains(&self.beta);
        let rules = [
            (sound, "alpha and beta must be from 0 to 1"),
            (self.t_low.unwrap_or(T_LOW) <= self.t_high.unwrap_or(Time(u64::MAX)), "t_low must be at most t_high"),
            (self.min_rtt != Some(Time(0)), "min_rtt must not be 0"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(rule.into()))
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        let Sender { t_low, t_high, min_rtt, steps: [rate_ai, rate_hai], min_rate, .. } = self.sender(path);
        vec![
            ("alpha", self.alpha.to_string()),
            ("beta", self.beta.to_string()),
            ("t_low", t_low.exact()),
            ("t_high", t_high.exact()),
            ("min_rtt", min_rtt.exact()),
            ("rate_ai", rate_ai.exact()),
            ("rate_hai", rate_hai.exact()),
            ("min_rate", min_rate.exact()),
        ]
    }

    /// A real NIC keeps its timestamps to itself. ns-3 puts them in the packet.
    fn header(&self, framing: Framing) -> u16 {
        if framing == Framing::Ns3 { 8 } else { 0 }
    }

    fn start(&self, path: &Path, _: &mut Throttle) -> Sender {
        self.sender(path)
    }

    fn on_send(&self, _: &mut Sender, sent: &Sent, sent_at: &mut Time, _: &mut Throttle) {
        *sent_at = sent.now;
    }

    #[inline]
    fn on_ack(&self, sender: &mut Sender, ack: &Ack, sent_at: &Time, throttle: &mut Throttle) {
        if sender.last.is_some_and(|(sent, _)| ack.acked <= sent) {
            return;
        }
        let round_trip = ack.now - *sent_at;
        let Some((_, previous)) = sender.last.replace((ack.sent, round_trip)) else { return };
        let difference = round_trip.0 as f64 - previous.0 as f64;
        sender.difference = (1.0 - self.alpha) * sender.difference + self.alpha * difference;
        let excess = if round_trip > sender.t_high {
            1.0 - sender.t_high.0 as f64 / round_trip.0 as f64
        } else {
            sender.difference / sender.min_rtt.0 as f64
        };
        if round_trip < sender.t_low || excess <= 0.0 {
            throttle.rate += sender.steps[usize::from(sender.increases >= HYPER_AFTER)];
            sender.increases = sender.increases.saturating_add(1);
        } else {
            throttle.rate = Rate((throttle.rate.0 as f64 * (1.0 - self.beta * excess)) as u64).max(sender.min_rate);
            sender.increases = 0;
        }
    }
}
