//! A delay line.

use crate::common::{new_block, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

new_block! {
    /// Gives `early` back as `late` a fixed number of cycles later. A reset fills it with defaults.
    pub(super) struct Delay<T: Synth>(cycles: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub early: Signal<In, T>,
        pub late: Signal<Out, T>,
        stages: Vec<DFF<T>> = several(cycles),
        empty: Constant<T> = Constant::new(T::default()),
    }
}

impl<T: Synth> Logic for Delay<T> {
    #[hdl_gen]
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
