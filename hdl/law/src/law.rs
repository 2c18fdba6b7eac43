//! The trait that a law implements, and the QP that it acts on.

use std::ops::{Deref, DerefMut};

use weir_model::nic::{Algorithm, PacedRate, Tick};

use crate::declare::Fields;
use crate::event::{Event, FRACTION, known};
use crate::number::{Bit, Num, Number, Unsigned};
use crate::op::Op;
use crate::word::Word;

/// The most parameters of one law.
pub(crate) const MOST_PARAMETERS: usize = 32;
/// Where the registers of the laws after Dart begin.
const FIRST_ADDRESS: u32 = 0x800;
/// What a `qp_round_trip` of 0 stands for, in us, unless the law fills one in.
const USUAL_ROUND_TRIP: i32 = 5;

/// A sender's control law. The implementing type holds its parameters, and is declared by [`fields!`](crate::fields!).
#[allow(unused_variables, reason = "the names document the functions")]
pub trait Law: Fields {
    /// Its name on the command line, and the beginning of its registers' names.
    const NAME: &'static str;
    /// Its value of `qp_algorithm`. Weir's own laws leave 9 to 15 free.
    const NUMBER: u8 = 9;
    /// The address of its first parameter's register. The others follow.
    const ADDRESS: u32 =
        FIRST_ADDRESS + 4 * MOST_PARAMETERS as u32 * Self::NUMBER.wrapping_sub(Algorithm::Law as u8) as u32;
    /// Whether DCQCN runs beside it, and the QP is paced at the lower of the two rates.
    const BESIDE_DCQCN: bool = false;
    /// Whether each marked packet draws a CNP, whatever `min_time_between_cnps` is.
    const EACH_MARK: bool = false;

    /// What it keeps for each QP.
    type State: Fields;

    /// What must hold for a QP once its parameters are filled in, each with the words for a scenario that breaks it.
    fn rules(&self, path: &Path) -> Vec<(Bit, &'static str)> {
        Vec::new()
    }

    /// Works out, for a QP on `path`, the parameters that are left at 0.
    fn fill_in(&mut self, path: &mut Path) {}

    /// Takes an event. The law is told only of the kinds that can change something.
    fn on(&self, qp: &mut Qp<Self::State>, event: Event);

    /// How fast the QP may send in this state.
    fn pace(&self, qp: &Qp<Self::State>) -> Pace;
}

/// What a QP is loaded with.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Path {
    /// The most that it may send, in Mb/s: `qp_rate`, or the link's rate.
    pub line_rate: Num,
    /// The time from a grant to its ACK when nothing waits, in us: `qp_round_trip`.
    pub round_trip: Num,
    /// The bytes of a full packet, as windows count them.
    pub mtu: Num,
}

impl Path {
    /// One of these values.
    pub fn new(line_rate: PacedRate, round_trip: Tick, mtu: u32) -> Self {
        let round_trip = known(round_trip.0 as i64, FRACTION);
        Self { line_rate: known(line_rate.0, FRACTION), round_trip, mtu: known(mtu, 0) }
    }

    /// The bytes that a round trip holds at `rate`.
    #[inline(always)]
    #[track_caller]
    pub fn bytes_at(&self, rate: impl Into<Num>) -> Num {
        (rate.into() * self.round_trip * 0.125).floor(0)
    }
}

/// A law and a path with their defaults filled in.
#[inline]
pub(crate) fn filled_in<L: Law>(mut law: L, mut path: Path) -> (L, Path) {
    law.fill_in(&mut path);
    (law, Path { round_trip: path.round_trip.or(USUAL_ROUND_TRIP), ..path })
}

/// How fast a QP may send.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// On the wire, in Mb/s. The NIC holds it between 1 and the line rate.
    pub rate: Num,
    /// The QP waits while this many bytes are unacknowledged. 0 stands for `qp_window`.
    pub window: Num,
    /// DCQCN, if it runs beside the law, is not to hear of CNPs and losses.
    pub is_excused: Bit,
}

impl Pace {
    /// A rate, with no window of the law's own.
    #[inline(always)]
    pub fn at(rate: impl Into<Num>) -> Self {
        Self { rate: rate.into(), ..Self::default() }
    }

    /// The same with a window. That is made odd, so that it is never 0 and one packet may always leave.
    #[inline(always)]
    #[track_caller]
    pub fn within(self, window: impl Into<Num>) -> Self {
        let halves = window.into().floor(0).max(0) >> 1;
        Self { window: Num::new(halves.word.binary(Op::Join(1), Word::new(1)), 0), ..self }
    }

    /// Its rate and its window in whole steps.
    #[inline(always)]
    pub(crate) fn floored(self) -> [Num; 2] {
        [self.rate.floor(FRACTION), self.window.floor(0)]
    }

    /// Their words, as the pacer takes them.
    #[inline(always)]
    pub(crate) fn bounded(self, path: &Path) -> [Word; 2] {
        let [rate, window] = self.floored();
        [rate.max(1).min(path.line_rate).word, window.max(0).word]
    }
}

/// What a law asks of the NIC besides a pace.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Requests {
    pub restarts_dcqcn: Word,
    /// It has set the timer or stopped it.
    pub moves_timer: Word,
    pub arms_timer: Word,
    pub delay: Word,
}

impl Requests {
    #[inline(always)]
    pub(crate) fn words(&mut self) -> [&mut Word; 4] {
        [&mut self.restarts_dcqcn, &mut self.moves_timer, &mut self.arms_timer, &mut self.delay]
    }
}

/// One QP. The fields of its state are its own.
#[derive(Clone, Copy, Debug)]
pub struct Qp<State> {
    /// What it is loaded with.
    pub path: Path,
    pub(crate) state: State,
    pub(crate) requests: Requests,
}

impl<State: Fields> Qp<State> {
    /// Gives an event to `law`.
    #[inline(always)]
    pub(crate) fn take(&mut self, law: &impl Law<State = State>, event: Event) {
        if let Event::Start = event {
            self.state = State::default();
        }
        if let Event::Start | Event::Timer = event {
            self.stop_timer();
        }
        law.on(self, event);
    }

    /// Makes the changes of `then` only if `condition` holds. It can change nothing but the QP, as hardware runs it
    /// either way:
    ///
    /// ```compile_fail,E0594
    /// # use weir_law::prelude::*;
    /// # fields! { struct State { rate: Rate } }
    /// fn halved(qp: &mut Qp<State>, condition: Bit, mut rate: Num) {
    ///     qp.when(condition, |_| rate = rate >> 1);
    /// }
    /// ```
    #[inline(always)]
    pub fn when(&mut self, condition: Bit, then: impl Fn(&mut Self)) {
        self.either(condition, then, |_| ());
    }

    /// Makes those of `then` if it holds, and else those of `otherwise`.
    #[inline(always)]
    pub fn either(&mut self, Bit(condition): Bit, then: impl Fn(&mut Self), otherwise: impl Fn(&mut Self)) {
        match condition.known() {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => self.both(condition, then, otherwise),
        }
    }

    #[cold]
    #[inline(never)]
    fn both(&mut self, condition: Word, then: impl Fn(&mut Self), otherwise: impl Fn(&mut Self)) {
        let mut taken = *self;
        then(&mut taken);
        otherwise(self);
        self.words().zip(taken.words()).for_each(|(word, taken)| *word = condition.select(*taken, *word));
    }

    fn words(&mut self) -> impl Iterator<Item = &mut Word> {
        self.state.words().chain(self.requests.words())
    }

    /// Asks for an [`Event::Timer`] after `delay` us, at most half a second, in the place of any that is set.
    #[inline(always)]
    #[track_caller]
    pub fn set_timer(&mut self, delay: impl Into<Num>) {
        let delay = Num::from(delay.into().saturate::<Unsigned<19, FRACTION>>()).word;
        self.requests = Requests { moves_timer: Bit::TRUE.0, arms_timer: Bit::TRUE.0, delay, ..self.requests };
    }

    /// Takes that back.
    #[inline(always)]
    pub fn stop_timer(&mut self) {
        (self.requests.moves_timer, self.requests.arms_timer) = (Bit::TRUE.0, Bit::FALSE.0);
    }

    /// Starts DCQCN afresh at the line rate, if it runs beside the law. Any event may do so but a CNP.
    #[inline(always)]
    pub fn restart_dcqcn(&mut self) {
        self.requests.restarts_dcqcn = Bit::TRUE.0;
    }
}

impl<State> Deref for Qp<State> {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        &self.state
    }
}

impl<State> DerefMut for Qp<State> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}
