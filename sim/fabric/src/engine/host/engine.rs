//! A transport in front of an in-line core, the model's or an external one. It offers one frame at a time, and the next as
//! soon as the core has taken that: ACKs first, and then a packet of each QP in turn.

use std::collections::VecDeque;

use weir_model::nic::{Doorbell, Report, ReportKind};

use super::unsent::Backlog;
use super::{Context, Input, Qp, Qps, Timer};
use crate::Packet;
use crate::packet::End;

/// One port's.
#[derive(Default)]
pub(super) struct Engine {
    /// Those that keep their places among a QP's responses are not here.
    acks: VecDeque<Packet>,
    turns: VecDeque<End>,
    /// A frame is on offer, or is about to be.
    is_busy: bool,
}

fn backlog(qp: &mut Qp) -> &mut Backlog {
    qp.backlog.as_mut().expect("each QP of an engine has one")
}

impl Context<'_, '_> {
    /// Adds to what a QP has to send, as a doorbell would in a NIC.
    pub(super) fn ring_engine(&mut self, qp: &mut Qp, doorbell: Doorbell) {
        backlog(qp).ledger.ring(doorbell);
        self.enlist(qp);
    }

    /// The same for a report. A retransmission ends a hold, since only it tells the core that its frames are stale.
    pub(super) fn report_to_engine(&mut self, qp: &mut Qp, report: Report) {
        let backlog = backlog(qp);
        backlog.ledger.report(report);
        backlog.is_held &= !matches!(report.kind, ReportKind::Rewind | ReportKind::Timeout);
        self.enlist(qp);
    }

    /// The core asks that a QP be held, or no longer.
    pub(super) fn hold(&mut self, qp: &mut Qp, is_held: bool) {
        if self.plan.setup().inline.is_some_and(|inline| inline.obey_hold) {
            backlog(qp).is_held = is_held;
            self.enlist(qp);
        }
    }

    pub(super) fn offer_ack(&mut self, port: u16, ack: Packet) {
        self.host.engines[usize::from(port)].acks.push_back(ack);
        self.start_engine(port);
    }

    fn enlist(&mut self, qp: &mut Qp) {
        let backlog = backlog(qp);
        if !backlog.is_listed && !backlog.is_held && backlog.ledger.may_send() {
            backlog.is_listed = true;
            self.host.engines[usize::from(qp.nic)].turns.push_back(qp.end);
            self.start_engine(qp.nic);
        }
    }

    fn start_engine(&mut self, port: u16) {
        if !std::mem::replace(&mut self.host.engines[usize::from(port)].is_busy, true) {
            self.host.set_timer(self.host.now, Timer::Offer(port));
        }
    }

    /// The core has taken all that was offered before.
    #[inline(never)]
    pub(super) fn offer(&mut self, qps: &mut Qps, port: u16) {
        match self.host.engines[usize::from(port)].acks.pop_front().or_else(|| self.next_in_turn(qps, port)) {
            Some(packet) if self.host.is_external => self.tell(Input::Ready { packet, grant: None }),
            Some(packet) => self.begin_intake(port, packet),
            None => self.host.engines[usize::from(port)].is_busy = false,
        }
    }

    fn next_in_turn(&mut self, qps: &mut Qps, port: u16) -> Option<Packet> {
        loop {
            let end = self.host.engines[usize::from(port)].turns.pop_front()?;
            // It may have ended, or been held, since it was listed.
            let Some(qp) = qps[end.index()].as_deref_mut() else { continue };
            let backlog = backlog(qp);
            backlog.is_listed = false;
            let grant = if backlog.is_held { None } else { backlog.ledger.grant(0) };
            let packet = grant.and_then(|grant| self.answer(qp, grant.allowance, false));
            self.enlist(qp);
            if packet.is_some() {
                return packet;
            }
        }
    }
}
