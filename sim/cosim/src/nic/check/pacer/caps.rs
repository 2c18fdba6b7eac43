//! The grants that the transport has yet to answer, of each QP and of each priority.

use crate::Error;
use crate::nic::check::Cycle;
use std::collections::VecDeque;
use weir_bench::Port;
use weir_model::frame::PRIORITIES;
use weir_model::nic::Grant;
use weir_model::nic::pacer::Unanswered;

/// The most cycles from the grant that reaches a cap to the last that was already under way.
const CAP_RESPONSE: u64 = 20;

/// From a frame's last beat to the first cycle in which its answer can take its place among the pacer's commits.
const ANSWER_LATENCY: u64 = 12;

/// So many frames' answers may stall the transport's frames.
const PILE: usize = 16;

/// The most cells of the frames that the in-line core has just released or started, and so does not count.
const UNCOUNTED_CELLS: usize = 128;

#[derive(Clone, Copy, Default)]
struct Cap {
    outstanding: u32,
    reached_at: Option<u64>,
    left_at: u64,
}

impl Cap {
    fn set(&mut self, now: u64, is_reached: bool) {
        if is_reached {
            self.reached_at.get_or_insert(now);
        } else if self.reached_at.take().is_some() {
            self.left_at = now;
        }
    }
}

#[derive(Default)]
pub(super) struct Caps {
    priorities: [Cap; PRIORITIES],
    /// Each with its priority.
    qps: Vec<(Unanswered, u8)>,
    /// The grants that frames have answered, each with the cycle from which it may count.
    answers: VecDeque<(u64, Grant)>,
    /// The in-line core's cap is on the frames that wait for the link.
    pub port: Option<Port>,
}

impl Caps {
    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, Default::default());
    }

    pub(super) fn unanswered(&self, qp: u16) -> u32 {
        self.qps[usize::from(qp)].0.grants
    }

    pub(super) fn grant(&mut self, cycle: &Cycle, grant: Grant) {
        self.change(cycle, grant.qp, |account| account.grant(&cycle.setup.pacer, grant.allowance));
    }

    pub(super) fn answer(&mut self, cycle: &mut Cycle, qp: u16, allowance: u32) {
        let is_awaited = usize::from(qp) < self.qps.len()
            && self.change(cycle, qp, |account| account.answer(&cycle.setup.pacer, allowance));
        cycle.counters.transport_surplus_answers += u32::from(!is_awaited);
    }

    pub(super) fn flush(&mut self, cycle: &Cycle, qp: u16) {
        self.change(cycle, qp, std::mem::take);
    }

    /// The grants of a QP's old priority are written off.
    pub(super) fn set_priority(&mut self, cycle: &Cycle, qp: u16, priority: u8) {
        if self.qps[usize::from(qp)].1 != priority {
            self.flush(cycle, qp);
            self.qps[usize::from(qp)].1 = priority;
        }
    }

    /// The core has taken the last beat of a frame that answers `grant`.
    pub(super) fn frame_came(&mut self, now: u64, grant: Grant) {
        self.answers.push_back((now + ANSWER_LATENCY, grant));
    }

    /// Takes a cycle whose event, if any, leaves the unanswered grants to a frame.
    #[inline]
    pub(super) fn serve_frame(&mut self, cycle: &mut Cycle) {
        if let Some(&(_, grant)) = self.answers.front().filter(|(from, _)| *from <= cycle.now) {
            self.answers.pop_front();
            self.answer(cycle, grant.qp, grant.allowance);
        }
    }

    pub(super) fn answers_pile_up(&self) -> bool {
        self.answers.len() >= PILE
    }

    fn change<T>(&mut self, cycle: &Cycle, qp: u16, change: impl FnOnce(&mut Unanswered) -> T) -> T {
        let (account, priority) = &mut self.qps[usize::from(qp)];
        let cap = &mut self.priorities[usize::from(*priority)];
        cap.outstanding -= account.wire_bytes;
        let result = change(account);
        cap.outstanding += account.wire_bytes;
        if self.port.is_none() {
            cap.set(cycle.now, cap.outstanding >= cycle.setup.pacer.grant_cap << 8);
        }
        result
    }

    /// Reads which priorities the in-line core has capped. It counts a frame until it starts it, which is its own choice,
    /// so the model's `backlogs` bound its own.
    pub(super) fn follow(
        &mut self,
        cycle: &mut Cycle,
        grant_cap: usize,
        backlogs: [usize; PRIORITIES],
    ) -> Result<(), Error> {
        let capped = self.port.map_or(0, |port| cycle.bench.get(port));
        for (priority, (cap, backlog)) in self.priorities.iter_mut().zip(backlogs).enumerate() {
            let is_reached = capped >> priority & 1 == 1;
            cap.set(cycle.now, is_reached);
            if is_reached && backlog < grant_cap || !is_reached && backlog > grant_cap + UNCOUNTED_CELLS {
                let subject = format_args!("whether priority {priority} is capped, with {backlog} cells");
                return cycle.checker.same(subject, !is_reached, is_reached);
            }
        }
        Ok(())
    }

    pub(super) fn forbids(&self, priority: u8, now: u64) -> bool {
        self.priorities[usize::from(priority)].reached_at.is_some_and(|then| now > then + CAP_RESPONSE)
    }

    /// The last cycle in which the priority was at its cap.
    pub(super) fn last_reached(&self, priority: u8, now: u64) -> u64 {
        let cap = self.priorities[usize::from(priority)];
        cap.reached_at.map_or(cap.left_at, |_| now)
    }
}
