//! Back-pressure that comes from a register.

use super::prelude::*;
use super::{Fifo, new_block};

new_block! {
    /// A [`Fifo`] whose `ready` comes from a register, so that no path leads from its reader to its writer.
    ///
    /// `ready` is a cycle late, and the places above the threshold take what the writer sends before it stops.
    pub(crate) struct SkidBuffer<T: Synth>(depth: usize, ready_below: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// Adds `entry` to the queue.
        pub push: Signal<In, bool>,
        /// What is added.
        pub entry: Signal<In, T>,
        /// The writer may go on. It is low in the cycle after a reset.
        pub ready: Signal<Out, bool>,
        /// There is a head.
        pub valid: Signal<Out, bool>,
        /// The oldest entry.
        pub head: Signal<Out, T>,
        /// Drops the head, if there is one.
        pub pop: Signal<In, bool>,
        queue: Fifo<T> = Fifo::build(depth, ready_below),
        was_ready: DFF<bool>,
    }
}

#[kernel]
impl<T: Synth> Logic for SkidBuffer<T> {
    fn update(&mut self) {
        dff_setup!(self, clock, was_ready);
        clock!(self, clock, queue);
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = self.push.val();
        self.queue.entry.next = self.entry.val();
        self.queue.pop.next = self.pop.val();
        self.valid.next = self.queue.valid.val();
        self.head.next = self.queue.head.val();
        self.ready.next = self.was_ready.q.val();
        self.was_ready.d.next = self.queue.ready.val() && !self.reset.val();
    }
}
