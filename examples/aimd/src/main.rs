//! The `weir` command with one more law.

use weir_law::prelude::*;

fields! {
    /// A CNP cuts the rate, at most once in a period, and each period without one raises it.
    struct Aimd {
        /// The share of the rate that a cut leaves.
        keep: Fraction = 0.75 in 0.01..=1,
        /// What an increase adds, and the lowest rate.
        step: Rate = 500 in 1..=100_000,
        /// The time between changes.
        period: Time = 20 in 1..=1000,
    }

    struct State {
        rate: Rate,
        is_cut: Bit,
    }
}

impl Law for Aimd {
    const NAME: &str = "aimd";
    type State = State;

    fn on(&self, qp: &mut Qp<State>, event: Event) {
        let line_rate = qp.path.line_rate;
        match event {
            Event::Start => qp.rate = line_rate.fit(),
            Event::Cnp { .. } => qp.when(!qp.is_cut, |qp| {
                qp.rate = (qp.rate * self.keep).max(self.step).fit();
                qp.is_cut = Bit::TRUE;
                qp.set_timer(self.period);
            }),
            Event::Timer => {
                qp.rate = (qp.rate + qp.is_cut.select(0, self.step)).min(line_rate).fit();
                qp.is_cut = Bit::FALSE;
                qp.when(qp.rate.lt(line_rate), |qp| qp.set_timer(self.period));
            }
            _ => {}
        }
    }

    fn pace(&self, qp: &Qp<State>) -> Pace {
        Pace::at(qp.rate).within(qp.path.bytes_at(2 * qp.rate))
    }
}

fn main() -> std::process::ExitCode {
    weir_cli::main_with::<Aimd>()
}
