//! Laws that are programs drawn from a seed.

use std::cell::Cell;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_law::prelude::*;
use weir_law::{Kind, Stored};

thread_local!(pub(crate) static SEED: Cell<u64> = const { Cell::new(0) });

fields! {
    pub(crate) struct First {
        gain: Fraction = 0.3,
        limit: Rate,
        shift: Unsigned<3> = 2 in 1..=6,
    }

    pub(crate) struct FirstState {
        rate: Rate = 1000,
        slope: Signed<9, 7> = -3,
        flag: Bit,
        total: Unsigned<33>,
    }

    pub(crate) struct Second {
        span: Time = 7,
        is_on: Bit = true,
    }

    pub(crate) struct SecondState {
        level: Signed<30>,
        share: Unsigned<0, 11> = 0.5,
    }
}

/// The values that a program has so far. What it draws never depends on them.
#[derive(Clone)]
struct Program {
    random: Pcg32,
    values: Vec<Num>,
}

impl Program {
    fn new(place: u64, path: &Path, values: &[Num]) -> Self {
        let values = [values, &[path.line_rate, path.round_trip, path.mtu]].concat();
        Self { random: Pcg32::seed_from_u64(SEED.get() << 8 | place), values }
    }

    fn any(&mut self) -> Num {
        let constants = [0.0, 1.0, -1.0, 3.0, 0.5, 0.8, -0.375, 640.0, 70_001.0];
        match self.random.random_range(0..8) {
            0 => (*constants.choose(&mut self.random).unwrap()).into(),
            1..4 => *self.values.last().unwrap(),
            _ => *self.values.choose(&mut self.random).unwrap(),
        }
    }

    fn store<T: Stored>(&mut self, value: Num) -> T {
        if self.random.random() { value.saturate() } else { value.wrap() }
    }

    fn stored<T: Stored>(&mut self) -> T {
        let value = self.any();
        self.store(value)
    }

    /// Few enough bits for a product.
    fn narrow(&mut self) -> Num {
        match self.random.random_range(0..5) {
            0 => self.stored::<Unsigned<4>>().into(),
            1 => self.stored::<Signed<3, 2>>().into(),
            2 => self.stored::<Unsigned<8, 6>>().into(),
            3 => self.stored::<Signed<16, 4>>().into(),
            _ => self.stored::<Unsigned<18, 3>>().into(),
        }
    }

    fn condition(&mut self) -> Bit {
        let (a, b) = (self.any(), self.any());
        match self.random.random_range(0..8) {
            0 => a.lt(b),
            1 => a.le(b),
            2 => a.gt(b),
            3 => a.equals(b),
            4 => self.stored(),
            5 => self.stored::<Bit>() & !a.ge(b),
            6 => self.stored::<Bit>() | a.lt(b),
            _ => self.narrow().ge(self.narrow()),
        }
    }

    fn step(&mut self) {
        let (a, b) = (self.any(), self.any());
        let value = match self.random.random_range(0..15) {
            0 => a + b,
            1 => a - b,
            2 => a.min(b),
            3 => a.max(b),
            4 => a.or(b),
            5 => self.condition().select(a, b),
            6 => self.narrow() * self.narrow(),
            7 => self.narrow() * *[5.0, 0.8, -6.0, 1.5, -0.001].choose(&mut self.random).unwrap(),
            8 => a >> self.stored::<Unsigned<5>>(),
            9 => self.narrow() << self.stored::<Signed<4>>(),
            10 => self.narrow().log2(),
            11 => Reciprocal::of(self.narrow()).times(self.narrow()),
            12 => Reciprocal::of_root(self.narrow()).unless(self.condition(), Reciprocal::of(3)).times(self.narrow()),
            13 => self.condition().into(),
            _ => -a.floor(self.random.random_range(0..6)),
        };
        let value = self.store::<Signed<30, 10>>(value.floor(10));
        self.values.push(value.into());
    }

    fn run(&mut self, most: usize) {
        (0..self.random.random_range(0..=most)).for_each(|_| self.step());
    }

    /// Changes a QP in one of two ways, of which `change` draws each.
    fn act<S: weir_law::Fields>(mut self, kind: Kind, qp: &mut Qp<S>, change: fn(&mut Self, &mut Qp<S>)) {
        if self.random.random_ratio(1, 2) {
            return;
        }
        self.run(3);
        let condition = self.condition();
        let [then, otherwise] =
            [(); 2].map(|()| Self { random: Pcg32::from_rng(&mut self.random), values: self.values.clone() });
        qp.either(condition, |qp| change(&mut then.clone(), qp), |qp| change(&mut otherwise.clone(), qp));
        match self.random.random_range(0..8) {
            0 => qp.set_timer(self.narrow()),
            1 => qp.when(condition, |qp| qp.set_timer(1)),
            2 => qp.when(self.condition(), Qp::stop_timer),
            3 if kind != Kind::Cnp => qp.when(self.condition(), Qp::restart_dcqcn),
            _ => {}
        }
    }

    /// A pace whose window shows every bit of `state`.
    fn pace(mut self, state: &[Num]) -> Pace {
        self.run(2);
        let fold = |sum: Num, &field: &Num| sum + (field * 4096).wrap::<Bytes>() + (field >> 12).wrap::<Bytes>();
        let window = state.iter().fold(Num::from(0), fold).wrap::<Bytes>();
        let pace = Pace { is_excused: self.condition(), ..Pace::at(self.any()) };
        if self.random.random() { pace.within(window) } else { Pace { window: window.into(), ..pace } }
    }
}

fn values_of(event: Event) -> (Kind, Vec<Num>) {
    match event {
        Event::Start => (Kind::Start, vec![]),
        Event::Timer => (Kind::Timer, vec![]),
        Event::Round { packets, window, is_whole } => (Kind::Round, vec![packets, is_whole.into(), window]),
        Event::Ack { bytes, in_flight, is_timed, round_trip } => {
            (Kind::Ack, vec![bytes, in_flight, is_timed.into(), round_trip])
        }
        Event::Cnp { count } => (Kind::Cnp, vec![count]),
        Event::Loss { is_timeout } => (Kind::Loss, vec![is_timeout.into()]),
        Event::Count { senders, share } => (Kind::Count, vec![senders, share]),
        Event::Notice { load, share } => (Kind::Notice, vec![load, share]),
    }
}

impl FirstState {
    fn values(&self) -> [Num; 4] {
        [self.rate.into(), self.slope.into(), self.flag.into(), self.total.into()]
    }
}

impl Law for First {
    const NAME: &str = "first";
    const BESIDE_DCQCN: bool = true;
    type State = FirstState;

    fn fill_in(&mut self, path: &mut Path) {
        let mut program = Program::new(20, path, &[self.gain.into(), self.shift.into()]);
        program.run(1);
        self.limit = self.limit.or(program.any()).saturate();
    }

    fn on(&self, qp: &mut Qp<FirstState>, event: Event) {
        let (kind, given) = values_of(event);
        let values = [&[self.gain.into(), self.limit.into(), self.shift.into()], &qp.values()[..], &given].concat();
        Program::new(kind as u64, &qp.path, &values).act(kind, qp, |program, qp| {
            program.run(1);
            match program.random.random_range(0..4) {
                0 => qp.rate = program.stored(),
                1 => (qp.slope, qp.flag) = (program.stored(), program.condition()),
                2 => qp.total = (qp.total + program.any()).wrap(),
                _ => {}
            }
        });
    }

    fn pace(&self, qp: &Qp<FirstState>) -> Pace {
        Program::new(21, &qp.path, &qp.values()).pace(&qp.values())
    }
}

impl Law for Second {
    const NAME: &str = "second";
    const NUMBER: u8 = 15;
    type State = SecondState;

    fn on(&self, qp: &mut Qp<SecondState>, event: Event) {
        let (kind, given) = values_of(event);
        let values = [&[self.span.into(), self.is_on.into(), qp.level.into(), qp.share.into()], &given[..]].concat();
        Program::new(8 + kind as u64, &qp.path, &values).act(kind, qp, |program, qp| {
            if program.random.random() { qp.level = program.stored() } else { qp.share = program.stored() }
        });
    }

    fn pace(&self, qp: &Qp<SecondState>) -> Pace {
        let state = [qp.level.into(), qp.share.into()];
        Program::new(22, &qp.path, &state).pace(&state)
    }
}
