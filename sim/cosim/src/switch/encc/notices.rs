//! One port's own notices: which are dropped, when each may be chosen, and by when it must leave.

use std::collections::VecDeque;

use weir_model::frame::Roce;
use weir_model::switch::encc::MOST_WAITING;

use crate::Error;
use crate::checker::Checker;
use crate::switch::probe::Choice;

/// From a frame's last beat to the cycle in which its notice is begun or dropped.
pub(in crate::switch) const DUE: u64 = 14;
/// From there to the next notice that can be begun, over IPv4 and over IPv6. It can be chosen in the cycle after.
const BUILD: [u64; 2] = [12, 19];
/// The most cycles from a frame's last beat to its notice's first, not counting those of frames that are already leaving.
pub(in crate::switch) const DEADLINE: u64 = 48;
/// The same from the last cycle in which the link is paused.
const RESTART: u64 = 8;

/// A notice whose first beat has not been offered.
struct Promise {
    ready: u64,
    deadline: u64,
}

#[derive(Default)]
pub(in crate::switch) struct Notices {
    builder_free: u64,
    /// Those that have been begun and not chosen, and the first cycle in which each can be.
    unchosen: VecDeque<(u64, Roce)>,
    /// One has been chosen, and its first beat not read.
    is_unread: bool,
    promises: VecDeque<Promise>,
}

impl Notices {
    /// Begins a notice that is due `now`, unless it is one too many.
    pub(crate) fn begin(&mut self, now: u64, notice: Roce) -> bool {
        let waiting = self.unchosen.iter().filter(|(ready, _)| *ready <= now).count() + usize::from(self.is_unread);
        let begins = now >= self.builder_free && waiting < MOST_WAITING;
        if begins {
            self.builder_free = now + BUILD[usize::from(notice.path.source_ip.is_ipv6())];
            let ready = self.builder_free + 1;
            self.unchosen.push_back((ready, notice));
            self.promises.push_back(Promise { ready, deadline: now - DUE + DEADLINE });
        }
        begins
    }

    /// Whether all have begun to leave.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.promises.is_empty()
    }

    /// Whether one can be chosen now.
    #[inline]
    pub(crate) fn is_ready(&self, now: u64) -> bool {
        self.unchosen.front().is_some_and(|(ready, _)| *ready <= now)
    }

    /// The oldest, and when it became ready.
    pub(crate) fn choose(&mut self) -> Option<(u64, Roce)> {
        self.is_unread = true;
        self.unchosen.pop_front()
    }

    /// The first beat of the chosen one is read.
    pub(crate) fn read(&mut self) {
        self.is_unread = false;
    }

    /// Holds each notice to its deadline. `offered` is the frame on the stream, with the cycle in which it was chosen or,
    /// for a notice, became ready.
    ///
    /// Once a notice is ready, its time stands still only for PFC frames, earlier notices and frames chosen before then,
    /// and while the link `is_paused`.
    #[inline]
    pub(crate) fn check_deadlines(
        &mut self,
        checker: &mut Checker,
        port: usize,
        offered: Option<(Choice, u64)>,
        is_paused: bool,
    ) -> Result<(), Error> {
        let now = checker.cycle.0;
        for promise in &mut self.promises {
            let subject = format_args!("port {port}, the start of a notice");
            checker.holds(
                now <= promise.deadline,
                subject,
                format_args!("cycle {}", promise.deadline),
                "a later one",
            )?;
            let is_excused = offered.is_some_and(|(choice, since)| choice == Choice::Pfc || since < promise.ready);
            promise.deadline += u64::from(now >= promise.ready && is_excused);
            if is_paused {
                promise.deadline = promise.deadline.max(now + RESTART);
            }
        }
        if self.promises.front().is_some_and(|promise| offered == Some((Choice::Notice, promise.ready))) {
            self.promises.pop_front();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use weir_model::frame::{Bth, Lid, Path};
    use weir_model::units::Cycles;

    use super::*;

    /// The cycle in which a notice is found late, if its frame's last beat came in cycle 100 and another frame is offered.
    fn late_behind(offered: Option<(Choice, u64)>) -> Option<u64> {
        let (mut notices, mut checker) = (Notices::default(), Checker::new("s0"));
        assert!(notices.begin(100 + DUE, Roce::new(Path::between(Lid(0), Lid(1), 0), Bth::default())));
        (100 + DUE..1000).find(|&now| {
            checker.cycle = Cycles(now);
            notices.check_deadlines(&mut checker, 0, offered, false).is_err()
        })
    }

    #[test]
    fn only_a_frame_that_was_chosen_first_excuses_a_late_notice() {
        let data = |chosen| Some((Choice::Frame { input: 1, class: 1 }, chosen));
        assert_eq!([None, data(127), data(126)].map(late_behind), [Some(149), Some(149), None]);
    }
}
