//! TIMELY (Mittal et al., SIGCOMM 2015), in the form that the HPCC project's simulator gives it.

use crate::prelude::*;

/// Increases in a row after which the step is the larger one.
const HYPER_AFTER: i32 = 5;
/// The published `t_low` in us, which was chosen for paths that are shorter.
const T_LOW: i32 = 50;

fields! {
    /// Once in each round trip, the rate follows the round-trip time and its gradient.
    pub struct Timely {
        /// The weight of the newest difference between round trips in the gradient.
        alpha: Fraction = 0.875 in 0..=1,
        /// How deep a cut is.
        beta: Fraction = 0.8 in 0..=1,
        /// Below this round trip the rate always rises. The default is 50 us, or 9/8 of the idle round trip if that is more.
        t_low: Time,
        /// Above this one it always falls. The default is ten times that of `t_low`.
        t_high: Time,
        /// The gradient is the smoothed difference over this. The default is 2/5 of that of `t_low`.
        min_rtt: Time,
        /// The step of an increase. The default is 0.1% of the line rate.
        rate_ai: Rate,
        /// The step after five increases in a row. The default is 0.5% of the line rate.
        rate_hai: Rate,
        /// The lowest rate. The default is 1% of the line rate.
        min_rate: Rate,
    }

    /// What TIMELY keeps for a QP.
    pub struct State {
        rate: Rate,
        /// The last round trip, or 0.
        previous: Time,
        difference: Signed<21, 8>,
        increases: Unsigned<3>,
    }
}

impl Timely {
    fn adjust(&self, qp: &mut Qp<State>, round_trip: Num) {
        qp.difference = (qp.difference + (round_trip - qp.previous - qp.difference) * self.alpha).fit();
        let is_high = round_trip.gt(self.t_high);
        let (excess, scale) =
            (is_high.select(round_trip - self.t_high, qp.difference), is_high.select(round_trip, self.min_rtt));
        qp.either(
            round_trip.lt(self.t_low) | excess.le(0),
            |qp| {
                let step = qp.increases.ge(HYPER_AFTER).select(self.rate_hai, self.rate_ai);
                (qp.rate, qp.increases) =
                    ((qp.rate + step).min(qp.path.line_rate).fit(), (qp.increases + 1).saturate());
            },
            |qp| {
                let cut =
                    Reciprocal::of(scale).times((excess.max(0) * self.beta).floor(8)).saturate::<Unsigned<0, 16>>();
                qp.rate = (qp.rate - (qp.rate * cut).floor(4)).max(self.min_rate).fit();
                qp.increases = Default::default();
            },
        );
    }
}

impl Law for Timely {
    const NAME: &str = "timely";
    const NUMBER: u8 = 8;
    type State = State;

    fn rules(&self, _: &Path) -> Vec<(Bit, &'static str)> {
        vec![(self.t_low.le(self.t_high), "t_low must be at most t_high")]
    }

    fn fill_in(&mut self, path: &mut Path) {
        // With less, the idle path itself would look congested.
        let usual = (path.round_trip * 1.125).floor(4).max(T_LOW);
        self.t_high = self.t_high.or((10 * usual).max(self.t_low)).saturate();
        self.t_low = self.t_low.or(usual.min(self.t_high)).fit();
        self.min_rtt = self.min_rtt.or((usual * 0.4).floor(4)).saturate();
        self.rate_ai = self.rate_ai.or((path.line_rate * 0.001).floor(4)).fit();
        self.rate_hai = self.rate_hai.or((path.line_rate * 0.005).floor(4)).fit();
        self.min_rate = self.min_rate.or((path.line_rate * 0.01).floor(4)).fit();
    }

    #[inline(always)]
    fn on(&self, qp: &mut Qp<State>, event: Event) {
        match event {
            Event::Start => qp.rate = qp.path.line_rate.fit(),
            Event::Ack { is_timed, round_trip, .. } => qp.when(is_timed, |qp| {
                qp.when(qp.previous.gt(0), |qp| self.adjust(qp, round_trip));
                qp.previous = round_trip.fit();
            }),
            // What is sent again gives no sample. A NAK on a path without a queue is taken for a link's error.
            Event::Loss { is_timeout } => qp.when(is_timeout | qp.previous.gt(2 * qp.path.round_trip), |qp| {
                (qp.rate, qp.increases) = ((qp.rate >> 1).max(self.min_rate).fit(), Default::default());
            }),
            _ => {}
        }
    }

    #[inline(always)]
    fn pace(&self, qp: &Qp<State>) -> Pace {
        Pace::at(qp.rate)
    }
}
