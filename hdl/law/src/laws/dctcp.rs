//! DCTCP (Alizadeh et al., SIGCOMM 2010). Its window is kept as the rate that fills it in an idle round trip.

use crate::prelude::*;

fields! {
    /// A mark cuts the window, at most once in a round trip, and as deeply as marks have been frequent.
    pub struct Dctcp {
        /// The weight of the newest round trip in alpha, which is the smoothed share of packets that are marked.
        gain: Fraction = 0.0625 in 0.0001..=1,
        /// The increase in each round trip. The default adds one packet to the window.
        rate_ai: Rate,
        /// The lowest rate. The default is 0.1% of the line rate.
        min_rate: Rate,
        /// Whether the window follows the rate. If not, the flow's own holds.
        own_window: Bit = true,
    }

    /// What DCTCP keeps for a QP.
    pub struct State {
        rate: Rate,
        alpha: Fraction = 1,
        /// The bytes acknowledged in this round trip, and the packets marked.
        acked: Bytes,
        marks: Unsigned<16>,
        in_flight: Bytes,
        /// What is left of the bytes that were in flight at the last cut. Their marks tell of the rate before it.
        stale: Bytes,
    }
}

impl Dctcp {
    fn end_round_trip(&self, qp: &mut Qp<State>) {
        let marked = Reciprocal::of(qp.acked).times((qp.marks * qp.path.mtu).saturate::<Bytes>()).min(1);
        qp.alpha = (qp.alpha + (marked - qp.alpha) * self.gain).fit();
        (qp.acked, qp.marks) = Default::default();
        qp.when(qp.stale.equals(0), |qp| qp.rate = (qp.rate + self.rate_ai).min(qp.path.line_rate).fit());
    }

    /// Takes this share off the rate.
    fn cut(&self, qp: &mut Qp<State>, share: Num) {
        qp.rate = (qp.rate - (qp.rate * share).floor(4)).max(self.min_rate).fit();
        qp.stale = qp.in_flight;
    }
}

impl Law for Dctcp {
    const NAME: &str = "dctcp";
    const NUMBER: u8 = 6;
    const EACH_MARK: bool = true;
    type State = State;

    fn fill_in(&mut self, path: &mut Path) {
        let one_packet = Reciprocal::of(path.round_trip.or(5)).times(8 * path.mtu).floor(4);
        self.rate_ai = self.rate_ai.or(one_packet).saturate();
        self.min_rate = self.min_rate.or((path.line_rate * 0.001).floor(4)).fit();
    }

    #[inline(always)]
    fn on(&self, qp: &mut Qp<State>, event: Event) {
        match event {
            Event::Start => qp.rate = qp.path.line_rate.fit(),
            Event::Ack { bytes, in_flight, is_timed, .. } => {
                (qp.acked, qp.in_flight) = ((qp.acked + bytes).saturate(), in_flight.saturate());
                qp.when(is_timed, |qp| self.end_round_trip(qp));
                qp.stale = (qp.stale - bytes).saturate();
            }
            Event::Cnp { count } => {
                qp.marks = (qp.marks + count).saturate();
                qp.when(qp.stale.equals(0), |qp| {
                    self.cut(qp, qp.alpha * 0.5);
                    // Before the first ACK nothing is known to be in flight.
                    qp.stale = qp.stale.max(1).fit();
                });
            }
            Event::Loss { is_timeout } => qp.when(qp.stale.equals(0) | is_timeout, |qp| self.cut(qp, 0.5.into())),
            _ => {}
        }
    }

    #[inline(always)]
    fn pace(&self, qp: &Qp<State>) -> Pace {
        let pace = Pace::at(qp.rate).within(qp.path.bytes_at(qp.rate));
        Pace { window: self.own_window.select(pace.window, 0), ..pace }
    }
}
