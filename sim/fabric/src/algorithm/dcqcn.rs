//! DCQCN's reaction point: the hardware's law, from `weir_model`, behind the hooks.

use weir_model::nic::dcqcn::{ByteCounter, Dcqcn, Event, State};
use weir_model::nic::{DcqcnSettings, PacedRate, Tick};
use weir_model::units::Time;

use super::{Algorithm, Path, Sent, Throttle};

#[derive(Clone, Debug)]
pub(super) struct ReactionPoint(Dcqcn);

impl ReactionPoint {
    pub fn new(settings: DcqcnSettings) -> Self {
        Self(Dcqcn::new(settings))
    }

    #[inline(never)]
    fn react(&self, (state, bytes): &mut (State, ByteCounter), now: Time, event: Event, throttle: &mut Throttle) {
        let now = Tick::at(now);
        if self.0.advance(state, now) | self.0.visit(state, now, event) {
            *bytes = ByteCounter::default();
        }
        (throttle.rate, throttle.timer) = (state.rate.rate(), state.next_rate_change().map(Tick::time));
    }
}

impl Algorithm for ReactionPoint {
    type Sender = (State, ByteCounter);
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;

    fn start(&self, path: &Path, _: &mut Throttle) -> Self::Sender {
        (State::new(PacedRate::of(path.line_rate)), ByteCounter::default())
    }

    fn on_send(&self, sender: &mut Self::Sender, sent: &Sent, _: &mut (), throttle: &mut Throttle) {
        if sender.1.count(self.0.settings(), sent.payload.0 as u32) {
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
