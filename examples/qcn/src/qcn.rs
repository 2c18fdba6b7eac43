//! QCN (IEEE 802.1Qau), simplified: it samples at even steps, and recovers by its byte counter alone.
//! A switch tells the sender of a sampled packet how far its queue is from the target, and how fast that grows.

use serde::Deserialize;
use weir_fabric::algorithm::{Algorithm, Counters, Enqueued, Path, Sent, SwitchAgent, SwitchSite, Throttle};
use weir_model::frame::Notice;
use weir_model::nic::PacedRate;
use weir_model::units::{Bytes, Rate};

/// The counter of packets that switches have sampled.
const SAMPLES: &str = "qcn_samples";
/// The greatest feedback, which takes away about half of a rate.
const MOST_FEEDBACK: i64 = 63;
/// How much more the growth of a queue counts than its excess.
const GROWTH_WEIGHT: i64 = 2;
/// A rate rises each time that so much is sent.
const CYCLE: Bytes = Bytes(150_000);
/// The cycles after a cut in which the target stays as it is.
const FAST_RECOVERY: u32 = 5;

/// The parameters, which a scenario's `[qcn]` sets.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default)]
pub(crate) struct Qcn {
    /// The queue that switches aim for.
    target: Bytes,
    /// An output samples one packet in so many.
    sample_every: u32,
    /// What each later cycle adds to a sender's target.
    rate_ai: Rate,
}

impl Default for Qcn {
    fn default() -> Self {
        Self { target: Bytes(100_000), sample_every: 32, rate_ai: Rate::mbps(500) }
    }
}

/// One QP's state.
pub(crate) struct Sender {
    target: Rate,
    sent: Bytes,
    cycles: u32,
}

impl Algorithm for Qcn {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const COUNTERS: &[&str] = &[SAMPLES];

    fn check(&self) -> Result<(), String> {
        let is_sound = (Bytes(1)..=Bytes(1 << 40)).contains(&self.target) && self.sample_every > 0;
        if is_sound { Ok(()) } else { Err("target must be from 1 byte to 1 TiB, and sample_every above 0".into()) }
    }

    fn switch_agent(&self, site: &SwitchSite) -> Option<Box<dyn SwitchAgent>> {
        Some(Box::new(CongestionPoint { qcn: *self, outputs: vec![Output::default(); site.ports.len()] }))
    }

    fn start(&self, path: &Path, _: &mut Throttle) -> Sender {
        Sender { target: path.line_rate, sent: Bytes(0), cycles: 0 }
    }

    fn on_notice(&self, sender: &mut Sender, notice: Notice, throttle: &mut Throttle) {
        *sender = Sender { target: throttle.rate, sent: Bytes(0), cycles: 0 };
        throttle.rate = Rate(throttle.rate.0 / 128 * (128 - u64::from(notice.load).min(MOST_FEEDBACK as u64)));
    }

    fn on_send(&self, sender: &mut Sender, sent: &Sent, _: &mut (), throttle: &mut Throttle) {
        sender.sent += sent.payload;
        if sender.sent >= CYCLE {
            (sender.sent, sender.cycles) = (Bytes(0), sender.cycles.saturating_add(1));
            if sender.cycles > FAST_RECOVERY {
                sender.target = Rate(sender.target.0.saturating_add(self.rate_ai.0));
            }
            throttle.rate = Rate(throttle.rate.0.midpoint(sender.target.0));
        }
    }
}

/// QCN in one switch.
struct CongestionPoint {
    qcn: Qcn,
    outputs: Vec<Output>,
}

#[derive(Clone, Default)]
struct Output {
    /// The packets since the last sample, and the queue then.
    packets: u32,
    queue: i64,
}

impl SwitchAgent for CongestionPoint {
    fn on_enqueue(&mut self, packet: &Enqueued, counters: &mut Counters) -> Option<Notice> {
        let output = &mut self.outputs[usize::from(packet.output)];
        output.packets += u32::from(packet.is_own);
        if output.packets < self.qcn.sample_every {
            return None;
        }
        counters.add(SAMPLES, 1);
        let (queue, target) = (packet.queue.0 as i64, self.qcn.target.0 as i64);
        let excess = queue - target + GROWTH_WEIGHT * (queue - output.queue);
        *output = Output { packets: 0, queue };
        let feedback = (excess * MOST_FEEDBACK / ((2 * GROWTH_WEIGHT + 1) * target)).min(MOST_FEEDBACK);
        (feedback > 0).then(|| Notice::new(feedback as u16, PacedRate(0)))
    }
}
