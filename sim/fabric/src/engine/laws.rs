//! The algorithms at work in one run.
//!
//! Each region of nodes has their state to itself, and a packet takes its feedback along from one region to the next. So
//! regions share nothing of the algorithms'. Within one, only a handle moves, which is far cheaper.

use std::num::NonZero;

use weir_model::units::Rate;
use weir_setup::algorithm::{FeedbackHandle, HopRecord, Law, Path, SenderHandle, Throttle};

use crate::{Control, Plan};

/// Handles count them from 1. Those that hear switches come first.
type Region = Vec<Box<dyn Law>>;

pub(super) struct Laws {
    /// Those of the node that is running, and their place among the `regions`, which is empty meanwhile.
    all: Region,
    place: usize,
    /// Nodes are dealt to these in turn.
    regions: Vec<Region>,
    controls: Vec<Control>,
    /// How many hear switches.
    listeners: usize,
}

impl Laws {
    pub(super) fn new(plan: &Plan, ports: usize, regions: NonZero<usize>) -> Self {
        let (mut algorithms, others): (Vec<_>, Vec<_>) =
            plan.algorithms().partition(|(_, it)| it.traits.hears_switches);
        let listeners = algorithms.len();
        algorithms.extend(others);
        let numbered = || algorithms.iter().zip(1..);
        let region = |_| numbered().map(|((_, it), number)| it.law(number, plan.connections.len(), ports)).collect();
        let mut regions: Vec<Region> = (0..regions.get()).map(region).collect();
        let controls = algorithms.iter().map(|(control, _)| *control).collect();
        Self { all: std::mem::take(&mut regions[0]), place: 0, regions, controls, listeners }
    }

    #[inline]
    pub(super) fn has_borders(&self) -> bool {
        self.regions.len() > 1
    }

    /// Turns to a node's region, which must precede all work on that node and on the links that lead to it.
    #[inline]
    pub(super) fn enter(&mut self, node: usize) {
        if self.has_borders() {
            std::mem::swap(&mut self.all, &mut self.regions[self.place]);
            self.place = node % self.regions.len();
            std::mem::swap(&mut self.all, &mut self.regions[self.place]);
        }
    }

    /// Moves the feedback of a packet that is now on a link to `peer`.
    pub(super) fn carry(&mut self, feedback: &mut FeedbackHandle, peer: usize) {
        let place = peer % self.regions.len();
        if place != self.place && *feedback != FeedbackHandle::NONE {
            let law = feedback.law() - 1;
            *feedback = self.regions[place][law].keep(self.all[law].give(*feedback));
        }
    }

    #[inline]
    pub(super) fn hear_switches(&self) -> bool {
        self.listeners > 0
    }

    /// Starts a sender, unless its rate never changes.
    pub(super) fn start(&mut self, control: Control, path: &Path, throttle: &mut Throttle) -> Option<SenderHandle> {
        let index = self.controls.iter().position(|own| *own == control)?;
        Some(self.all[index].start(path, throttle))
    }

    #[inline]
    pub(super) fn of_sender(&mut self, sender: SenderHandle) -> &mut dyn Law {
        &mut *self.all[sender.law() - 1]
    }

    #[inline]
    pub(super) fn of_feedback(&mut self, feedback: FeedbackHandle) -> Option<&mut dyn Law> {
        Some(&mut **self.all.get_mut(feedback.law().wrapping_sub(1))?)
    }

    /// Tells of packets that leave by a port, which is numbered across the fabric.
    #[inline]
    pub(super) fn on_forward(&mut self, port: usize, rate: Rate, hops: &[HopRecord]) {
        self.all[..self.listeners].iter_mut().for_each(|law| law.on_forward(port, rate, hops));
    }

    #[inline]
    pub(super) fn discard(&mut self, feedback: FeedbackHandle) {
        if let Some(law) = self.of_feedback(feedback) {
            law.discard(feedback);
        }
    }

    pub(super) fn fault(&self) -> Option<String> {
        self.all.iter().chain(self.regions.iter().flatten()).filter_map(|law| law.fault()).min()
    }

    #[cfg(test)]
    pub(super) fn feedback_in_flight(&self) -> usize {
        self.all.iter().chain(self.regions.iter().flatten()).map(|law| law.feedback_in_flight()).sum()
    }
}
