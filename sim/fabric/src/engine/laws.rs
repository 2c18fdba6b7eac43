//! The algorithms at work in one run.

use weir_model::units::Rate;
use weir_setup::algorithm::{FeedbackHandle, HopRecord, Law, Path, SenderHandle, Throttle};

use crate::{Control, Plan};

/// Handles count them from 1.
pub(super) struct Laws {
    /// Those that hear switches come first.
    all: Vec<Box<dyn Law>>,
    controls: Vec<Control>,
    /// How many hear switches.
    listeners: usize,
}

impl Laws {
    pub fn new(plan: &Plan, ports: usize) -> Self {
        let (mut algorithms, others): (Vec<_>, Vec<_>) =
            plan.algorithms().partition(|(_, it)| it.traits.hears_switches);
        let listeners = algorithms.len();
        algorithms.extend(others);
        let laws = algorithms.into_iter().zip(1..);
        let (controls, all) =
            laws.map(|((control, it), number)| (control, it.law(number, plan.connections.len(), ports))).unzip();
        Self { all, controls, listeners }
    }

    #[inline]
    pub fn hear_switches(&self) -> bool {
        self.listeners > 0
    }

    /// Starts a sender, unless its rate never changes.
    pub fn start(&mut self, control: Control, path: &Path, throttle: &mut Throttle) -> Option<SenderHandle> {
        let index = self.controls.iter().position(|own| *own == control)?;
        Some(self.all[index].start(path, throttle))
    }

    #[inline]
    pub fn of_sender(&mut self, sender: SenderHandle) -> &mut dyn Law {
        &mut *self.all[sender.law() - 1]
    }

    #[inline]
    pub fn of_feedback(&mut self, feedback: FeedbackHandle) -> Option<&mut dyn Law> {
        Some(&mut **self.all.get_mut(feedback.law().wrapping_sub(1))?)
    }

    /// Tells of packets that leave by a port, which is numbered across the fabric.
    #[inline]
    pub fn on_forward(&mut self, port: usize, rate: Rate, hops: &[HopRecord]) {
        self.all[..self.listeners].iter_mut().for_each(|law| law.on_forward(port, rate, hops));
    }

    #[inline]
    pub fn discard(&mut self, feedback: FeedbackHandle) {
        if let Some(law) = self.of_feedback(feedback) {
            law.discard(feedback);
        }
    }

    #[cfg(test)]
    pub fn feedback_in_flight(&self) -> usize {
        self.all.iter().map(|law| law.feedback_in_flight()).sum()
    }
}
