//! One QP under any law: what its events must make of its limit.

use crate::nic::check::Cycle;
use crate::nic::check::merged::{Input, Merged};
use weir_law::{AnyLaw, AnySender, Kind, Paced, Path, Timer};
use weir_model::frame::{Count, Notice};
use weir_model::nic::{QpSettings, Tick};

/// The widest window that the pacer holds.
const MOST_WINDOW: u32 = (1 << 24) - 1;

pub(super) struct Sender {
    law: AnyLaw,
    pub sender: Box<dyn AnySender>,
    qp_window: u32,
    pub timer: Option<Tick>,
    /// With the window that holds.
    pub paced: Paced,
}

/// What the commit must say.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    pub update: bool,
    pub restarts_dcqcn: bool,
}

impl Sender {
    /// `overhead` is what the core adds to `qp_mtu`.
    pub(super) fn new(cycle: &Cycle, law: AnyLaw, qp: &QpSettings, overhead: u32) -> Self {
        let settings = &cycle.setup.algorithms;
        let follows_receiver = qp.qp_round_trip == 0 && law.hears(Kind::Count);
        let round_trip = if follows_receiver { settings.dart.dart_round_trip } else { qp.qp_round_trip };
        let path = Path::new(qp.ceiling(&cycle.setup.port), Tick(round_trip.into()), qp.qp_mtu + overhead);
        let sender = law.sender(&settings.values_of(law.registers()), path);
        Self { law, sender, qp_window: qp.qp_window, timer: None, paced: Paced::default() }
    }

    /// Gives the law events that it took at the time `now`.
    pub(super) fn apply(&mut self, cycle: &mut Cycle, index: u16, events: &Merged, now: Tick) -> Verdict {
        let (starts, state, before) = (events.inputs[Kind::Start as usize].is_some(), self.sender.state(), self.paced);
        let is_due = !starts && self.timer.is_some_and(|due| due <= now);
        let (mut restarts_dcqcn, mut last) = (false, None);
        for input in events.inputs.into_iter().flatten().filter(|input| is_due || input.kind() != Kind::Timer) {
            let effects = self.sender.on(input.event());
            (restarts_dcqcn, last) = (restarts_dcqcn || effects.restarts_dcqcn, Some(input));
            match effects.timer {
                Timer::Left => {}
                Timer::Stopped => self.timer = None,
                Timer::Set(delay) => self.timer = Some(Tick(now.0 + delay.0)),
            }
        }
        self.paced = self.sender.pace();
        self.paced.window = if self.paced.window == 0 { self.qp_window } else { self.paced.window.min(MOST_WINDOW) };

        let (mbps, window) = (self.paced.rate.0 >> 4, self.paced.window);
        let is_changed = (self.paced.rate, window) != (before.rate, before.window);
        match last {
            Some(Input::Notice(Notice { load, share, .. })) => {
                let share = share.0 >> 4;
                cycle.note(format_args!("notice qp={index} load={load} share={share} mbps={mbps} window={window}"));
            }
            Some(Input::Count(Count { senders, .. })) => {
                cycle.note(format_args!("count qp={index} senders={senders} mbps={mbps} window={window}"));
            }
            Some(input) if is_changed && events.load.is_none() => {
                let cause = ["reset", "timer", "round", "ack", "cnp", "loss"][input.kind() as usize];
                cycle.note(format_args!("limit qp={index} on={cause} mbps={mbps} window={window}"));
            }
            _ => {}
        }
        let mut fields = state.into_iter().zip(self.sender.state()).zip(self.law.paced_by());
        let has_moved = is_changed || fields.any(|((old, new), matters)| *matters && old != new);
        Verdict { update: starts || restarts_dcqcn || has_moved, restarts_dcqcn }
    }
}
