//! What the in-line core has around the NIC: its queues, what it tells the pacer, and what it passes to the engine.

mod answers;
mod queues;
mod received;

use super::Cycle;
use super::pacer::PacerCheck;
use super::transmit::TransmitCheck;
use crate::Error;
use crate::nic::{Hold, InlineSetup};
use answers::AnswerCheck;
use queues::QueueCheck;
use received::ReceivedCheck;
use weir_bench::Bench;
use weir_model::frame::Opcode;
use weir_model::inline::{Class, InlineCounters, InlineSettings};
use weir_model::units::Psn;

pub(in crate::nic) struct InlineCheck {
    /// `buffer_full_cycles` is the most that it can be.
    pub counters: InlineCounters,
    settings: InlineSettings,
    pub(super) queues: QueueCheck,
    answers: AnswerCheck,
    received: ReceivedCheck,
}

impl InlineCheck {
    pub(super) fn new(bench: &Bench, setup: &InlineSetup) -> Result<Self, Error> {
        Ok(Self {
            counters: InlineCounters::default(),
            settings: setup.settings,
            queues: QueueCheck::new(bench)?,
            answers: AnswerCheck::new(bench)?,
            received: ReceivedCheck::new(bench)?,
        })
    }

    pub(in crate::nic) fn set_capacity(&mut self, qps: usize, buffer: usize) {
        self.queues.set_capacity(qps, buffer);
        self.answers.set_capacity(qps);
    }

    pub(super) fn will_receive(&mut self, frame: &[u8]) {
        self.received.will_receive(&self.settings, frame, &mut self.counters);
    }

    /// A packet from a QP's peer commits now.
    pub(super) fn packet_came(&mut self, now: u64, qp: u16, opcode: Opcode, psn: Psn, syndrome: u8) {
        self.queues.has_request |= Class::of(opcode) == Some(Class::Request);
        self.answers.packet_came(&self.settings, now, qp, opcode, psn, syndrome);
    }

    /// Whether anything is under way in it.
    pub(super) fn is_busy(&self) -> bool {
        self.queues.is_busy() || self.answers.is_busy()
    }

    /// Checks the cycle, and returns what `m_axis_hold` says.
    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        pacer: &mut PacerCheck,
        transmit: &mut TransmitCheck,
    ) -> Result<Option<Hold>, Error> {
        self.received.check(cycle)?;
        self.answers.check(cycle, pacer, &mut self.counters)?;
        let mut shared = queues::Shared {
            settings: &self.settings,
            counters: &mut self.counters,
            answers: &mut self.answers,
            pacer,
            transmit,
        };
        self.queues.check(cycle, &mut shared)
    }
}
