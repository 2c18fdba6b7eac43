//! DCQCN's reaction point: the hardware's law, from `weir_model`, behind the hooks.

use weir_model::nic::dcqcn::{ByteCounter, Dcqcn, Event, State};
use weir_model::nic::{PacedRate, Tick};
use weir_model::units::{Rate, Time};

use super::{Algorithm, Path, Sent, Throttle};
use crate::Setup;

/// The law for each rate of hosts' links, in ascending order.
#[derive(Clone, Debug)]
pub(super) struct ReactionPoint(Vec<(Rate, Dcqcn)>);

pub(super) struct Sender {
    pub state: State,
    bytes: ByteCounter,
    /// Which of the laws is its link's.
    law: usize,
}

impl ReactionPoint {
    pub fn new(setup: &Setup) -> Self {
        Self(setup.line_rates().into_iter().map(|rate| (rate, Dcqcn::new(setup.dcqcn_at(rate)))).collect())
    }

    #[inline(never)]
    fn react(&self, Sender { state, bytes, law }: &mut Sender, now: Time, event: Event, throttle: &mut Throttle) {
        let (now, (_, law)) = (Tick::at(now), &self.0[*law]);
        if law.advance(state, now) | law.apply(state, now, event) {
            *bytes = ByteCounter::default();
        }
        (throttle.rate, throttle.timer) = (state.rate.rate(), state.next_rate_change().map(Tick::time));
    }
}

impl Algorithm for ReactionPoint {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;

    fn start(&self, path: &Path, _: &mut Throttle) -> Self::Sender {
        let law = self.0.partition_point(|(rate, _)| *rate < path.line_rate);
        Sender { state: State::new(PacedRate::of(path.line_rate)), bytes: ByteCounter::default(), law }
    }

    fn on_send(&self, sender: &mut Self::Sender, sent: &Sent, _: &mut (), throttle: &mut Throttle) {
        if sender.bytes.count(self.0[sender.law].1.settings(), sent.payload.0 as u32) {
            self.react(sender, sent.now, Event::Bytes, throttle);
        }
    }

    fn on_cnp(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Cnp, throttle);
    }

    fn on_loss(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Loss, throttle);
    }

    fn on_timer(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Timer, throttle);
    }
}
