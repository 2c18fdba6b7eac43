//! A law at work on integers.

use weir_model::nic::{PacedRate, Tick};

use crate::declare::{Fields, from_words};
use crate::event::Event;
use crate::law::{Law, Path, Qp, Requests, filled_in};
use crate::word::{Overflow, Word};

/// One QP under the law `L`.
#[derive(Clone, Copy, Debug)]
pub struct Sender<L: Law> {
    law: L,
    qp: Qp<L::State>,
    overflow: Option<Overflow>,
}

/// A [`Pace`](crate::Pace) as the pacer takes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "a pace describes them")]
pub struct Paced {
    pub rate: PacedRate,
    pub window: u32,
    pub is_excused: bool,
}

/// What an event has done besides changing the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    /// DCQCN is to start afresh.
    pub restarts_dcqcn: bool,
    /// What becomes of the QP's timer.
    pub timer: Timer,
}

/// What a law does to a QP's timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// Nothing.
    Left,
    /// It is stopped.
    Stopped,
    /// It is to run out after this long.
    Set(Tick),
}

impl<L: Law> Sender<L> {
    /// One with these values in the law's registers, which is yet to be given its [`Event::Start`].
    pub fn new(registers: &[u32], path: Path) -> Self {
        Overflow::take();
        let (law, path) = filled_in(from_words(registers.iter().map(|&value| Word::new(value.into()))), path);
        Self {
            law,
            qp: Qp { path, state: L::State::default(), requests: Requests::default() },
            overflow: Overflow::take(),
        }
    }

    /// Takes an event.
    #[inline(always)]
    pub fn on(&mut self, event: Event) -> Effects {
        self.qp.take(&self.law, event);
        self.note_overflow();
        let [restarts, moves, arms, delay] = std::mem::take(&mut self.qp.requests).words().map(|word| word.integer());
        let timer = match (moves, arms) {
            (0, _) => Timer::Left,
            (_, 0) => Timer::Stopped,
            _ => Timer::Set(Tick(delay as u64)),
        };
        Effects { restarts_dcqcn: L::BESIDE_DCQCN && restarts != 0, timer }
    }

    /// How fast it may send now.
    #[inline(always)]
    pub fn pace(&mut self) -> Paced {
        let pace = self.law.pace(&self.qp);
        let [rate, window] = pace.bounded(&self.qp.path).map(|word| word.integer().min(u32::MAX.into()) as u32);
        self.note_overflow();
        Paced { rate: PacedRate(rate), window, is_excused: pace.is_excused.0 != Word::ZERO }
    }

    #[inline(always)]
    fn note_overflow(&mut self) {
        if let Some(overflow) = Overflow::take() {
            self.overflow.get_or_insert(overflow);
        }
    }

    /// The first of the law's [rules](Law::rules) that this QP breaks.
    pub fn broken_rule(&self) -> Option<&'static str> {
        self.law.rules(&self.qp.path).into_iter().find(|(holds, _)| holds.0 == Word::ZERO).map(|(_, rule)| rule)
    }

    /// Its first overflow.
    pub fn overflow(&self) -> Option<Overflow> {
        self.overflow
    }

    /// The integers of its parameters, with the defaults that the law has filled in.
    pub fn parameters(&self) -> Vec<i64> {
        { self.law }.words().map(|word| word.integer()).collect()
    }

    /// Those of its state.
    pub fn state(&self) -> Vec<i64> {
        { self.qp.state }.words().map(|word| word.integer()).collect()
    }
}
