//! ENCC's sender: the hardware's law, from `weir_model`, behind the hooks, with DCQCN beside it.

use weir_model::frame::Notice;
use weir_model::nic::encc::{RoundCounter, State};
use weir_model::nic::{EnccSettings, PacedRate};
use weir_model::units::{Bytes, Time};

use super::dcqcn::{self, ReactionPoint};
use super::{Algorithm, Path, Sent, Throttle};

#[derive(Clone, Debug)]
pub(super) struct Encc {
    pub settings: EnccSettings,
    pub dcqcn: ReactionPoint,
}

pub(super) struct Sender {
    state: State,
    round: RoundCounter,
    dcqcn: dcqcn::Sender,
}

impl Encc {
    /// Must follow each change, and overrides what DCQCN has made of the throttle's rate.
    fn settle(&self, Sender { state, dcqcn, .. }: &Sender, throttle: &mut Throttle) {
        throttle.rate = state.rate.min(dcqcn.state.rate).rate();
        throttle.window = Bytes(state.window(&self.settings).into());
    }
}

impl Algorithm for Encc {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Sender {
        let (state, dcqcn) = (State::new(PacedRate::of(path.line_rate)), self.dcqcn.start(path, throttle));
        let sender = Sender { state, round: RoundCounter::default(), dcqcn };
        throttle.window_follows_rate = false;
        self.settle(&sender, throttle);
        sender
    }

    fn on_send(&self, sender: &mut Sender, sent: &Sent, feedback: &mut (), throttle: &mut Throttle) {
        self.dcqcn.on_send(&mut sender.dcqcn, sent, feedback, throttle);
        if sender.round.count(throttle.window.0 as u32, sent.payload.0 as u32) {
            sender.state.end_round(&self.settings);
        }
        self.settle(sender, throttle);
    }

    fn on_notice(&self, sender: &mut Sender, notice: Notice, throttle: &mut Throttle) {
        if sender.state.notice(&self.settings, notice) {
            (sender.dcqcn.state, throttle.timer) = (sender.dcqcn.state.restarted(), None);
        }
        self.settle(sender, throttle);
    }

    fn on_cnp(&self, sender: &mut Sender, now: Time, throttle: &mut Throttle) {
        if sender.state.needs_dcqcn() {
            self.dcqcn.on_cnp(&mut sender.dcqcn, now, throttle);
            self.settle(sender, throttle);
        }
    }

    fn on_loss(&self, sender: &mut Sender, now: Time, throttle: &mut Throttle) {
        if sender.state.needs_dcqcn() {
            self.dcqcn.on_loss(&mut sender.dcqcn, now, throttle);
            self.settle(sender, throttle);
        }
    }

    fn on_timer(&self, sender: &mut Sender, now: Time, throttle: &mut Throttle) {
        self.dcqcn.on_timer(&mut sender.dcqcn, now, throttle);
        self.settle(sender, throttle);
    }
}
