//! Swift (Kumar et al., SIGCOMM 2020), with the constants of Falcon's public simulator. Its window is in bytes.

use crate::prelude::*;

/// The flow term is `flow_range` at a window of 0.1 KiB, and 0 at 256 KiB. This is 1 over (1/sqrt(0.1) - 1/sqrt(256)).
const FLOW_SCALE: f64 = 0.3226;

fields! {
    /// The window grows by a packet in each round trip whose delay is under the target, and else shrinks with the excess.
    pub struct Swift {
        /// The target is the idle round trip, this, and the flow term.
        base_delay: RoundTrip = 20,
        /// The most that the flow term adds. It falls with the root of the window, so that many flows get a longer queue.
        flow_range: RoundTrip = 100,
        /// A cut takes this times the share of the delay that is over the target.
        beta: Unsigned<1, 10> = 0.8 in 0..=1,
        /// The smallest window. Below a packet, a window is paced over the round trip.
        min_window: Bytes = 10 in 1..=4095,
    }

    /// What Swift keeps for a QP.
    pub struct State {
        window: Bytes,
        /// The last round trip that was timed.
        delay: Unsigned<14, 2>,
        /// The bytes that are to be acknowledged before the next increase.
        credit: Bytes,
        is_over_target: Bit,
        /// It has had this round trip's cut.
        is_cut: Bit,
    }
}

impl Swift {
    fn target(&self, qp: &Qp<State>) -> Num {
        let scale = (self.flow_range * FLOW_SCALE).floor(2);
        let flow_term = Reciprocal::of_root(qp.window.max(64)).times(32 * scale).floor(2) - (scale >> 4);
        (qp.path.round_trip + self.base_delay).floor(2) + flow_term.max(0).min(self.flow_range.floor(2))
    }

    /// Takes the round trip's one sample.
    fn judge(&self, qp: &mut Qp<State>, round_trip: Num) {
        qp.delay = round_trip.saturate();
        let excess = (qp.delay - self.target(qp)).saturate::<Unsigned<14, 2>>();
        let share = Reciprocal::of(qp.delay).times(excess).saturate::<Unsigned<0, 10>>() * self.beta;
        qp.is_over_target = excess.gt(0);
        qp.window = (qp.window - (qp.window * share.floor(10).min(0.5)).floor(0)).max(self.min_window).fit();
        qp.is_cut = qp.is_over_target;
    }

    /// A window may be four times what the idle path holds, so that a QP with little to send stores up no larger burst.
    fn grow(qp: &mut Qp<State>, bytes: Num) {
        let is_earned = bytes.ge(qp.credit);
        let has_room = (qp.window >> 2).lt(qp.path.bytes_at(qp.path.line_rate));
        qp.credit = is_earned.select(qp.window, qp.credit - bytes).fit();
        qp.when(is_earned & has_room & !qp.is_over_target, |qp| qp.window = (qp.window + qp.path.mtu).saturate());
    }
}

impl Law for Swift {
    const NAME: &str = "swift";
    const NUMBER: u8 = 7;
    type State = State;

    fn rules(&self, path: &Path) -> Vec<(Bit, &'static str)> {
        vec![
            (path.bytes_at(path.line_rate).lt(1 << 24), "the idle path must hold less than 16 MiB"),
            (path.round_trip.le(10_000), "the idle round trip must be at most 10 ms"),
        ]
    }

    #[inline(always)]
    fn on(&self, qp: &mut Qp<State>, event: Event) {
        match event {
            Event::Start => {
                qp.window = qp.path.bytes_at(qp.path.line_rate).saturate();
                qp.delay = qp.path.round_trip.saturate();
            }
            Event::Ack { bytes, is_timed, round_trip, .. } => {
                qp.when(is_timed, |qp| self.judge(qp, round_trip));
                Self::grow(qp, bytes);
            }
            Event::Loss { is_timeout } => qp.when(is_timeout | !qp.is_cut, |qp| {
                qp.window = (qp.window >> 1).max(self.min_window).fit();
                // What is sent again gives no sample, so the last one must not hold the window down.
                (qp.credit, qp.is_cut, qp.is_over_target) = (qp.window, Bit::TRUE, Bit::FALSE);
            }),
            _ => {}
        }
    }

    #[inline(always)]
    fn pace(&self, qp: &Qp<State>) -> Pace {
        let paced = Reciprocal::of(qp.delay).times(8 * qp.window.wrap::<Unsigned<13>>()).floor(4);
        Pace::at(qp.window.lt(qp.path.mtu).select(paced, qp.path.line_rate)).within(qp.window)
    }
}
