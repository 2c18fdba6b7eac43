//! A delay line.

use super::prelude::*;
use super::{new_block, several};

new_block! {
    /// Gives `early` back as `late` a fixed number of cycles later. A reset fills it with defaults.
    pub(crate) struct Delay<T: Synth>(cycles: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// What goes in.
        pub early: Signal<In, T>,
        /// What comes out.
        pub late: Signal<Out, T>,
        stages: Vec<DFF<T>> = several(cycles),
        empty: Constant<T> = Constant::new(T::default()),
    }
}

#[kernel]
impl<T: Synth> Logic for Delay<T> {
    fn update(&mut self) {
        self.late.next = self.early.val();
        for i in 0..self.stages.len() {
            self.stages[i].clock.next = self.clock.val();
            self.stages[i].d.next = self.late.val();
            self.late.next = self.stages[i].q.val();
            if self.reset.val() {
                self.stages[i].d.next = self.empty.val();
            }
        }
    }
}
