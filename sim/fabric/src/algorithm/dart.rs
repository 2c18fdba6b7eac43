//! Dart's sender: its share and a window of it, with DCQCN beside them.

use weir_model::frame::Count;
use weir_model::nic::{PacedRate, dart};
use weir_model::units::{Bytes, Time};

use super::dcqcn::{self, ReactionPoint};
use super::{Algorithm, Path, Sent, Throttle};

#[derive(Clone, Debug)]
pub(super) struct Dart {
    /// In ticks.
    pub round_trip: u32,
    pub dcqcn: ReactionPoint,
}

pub(super) struct Sender {
    share: PacedRate,
    ceiling: PacedRate,
    dcqcn: dcqcn::Sender,
}

impl Dart {
    /// Must follow each change, and overrides what DCQCN has made of the throttle's rate.
    fn settle(&self, Sender { share, dcqcn, .. }: &Sender, throttle: &mut Throttle) {
        throttle.rate = dcqcn.state.rate.min(*share).rate();
        throttle.window = Bytes(share.window(self.round_trip).into());
    }
}

impl Algorithm for Dart {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Sender {
        let ceiling = PacedRate::of(path.line_rate);
        let sender = Sender { share: ceiling, ceiling, dcqcn: self.dcqcn.start(path, throttle) };
        throttle.window_follows_rate = false;
        self.settle(&sender, throttle);
        sender
    }

    fn on_send(&self, sender: &mut Sender, sent: &Sent, feedback: &mut (), throttle: &mut Throttle) {
        self.dcqcn.on_send(&mut sender.dcqcn, sent, feedback, throttle);
        self.settle(sender, throttle);
    }

    fn on_count(&self, sender: &mut Sender, count: Count, throttle: &mut Throttle) {
        sender.share = dart::allowed(count, sender.ceiling);
        self.settle(sender, throttle);
    }

    fn on_cnp(&self, sender: &mut Sender, now: Time, throttle: &mut Throttle) {
        self.dcqcn.on_cnp(&mut sender.dcqcn, now, throttle);
        self.settle(sender, throttle);
    }

    fn on_loss(&self, sender: &mut Sender, now: Time, throttle: &mut Throttle) {
        self.dcqcn.on_loss(&mut sender.dcqcn, now, throttle);
        self.settle(sender, throttle);
    }

    fn on_timer(&self, sender: &mut Sender, now: Time, throttle: &mut Throttle) {
        self.dcqcn.on_timer(&mut sender.dcqcn, now, throttle);
        self.settle(sender, throttle);
    }
}
