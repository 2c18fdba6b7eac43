//! A delay line.

use super::records::{block, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Gives `early` back as `late` a fixed number of cycles later. A reset fills it with defaults.
#[derive(LogicBlock)]
pub(super) struct Delay<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub early: Signal<In, T>,
    pub late: Signal<Out, T>,
    stages: Vec<DFF<T>>,
    empty: Constant<T>,
}

impl<T: Synth> Delay<T> {
    pub fn new(cycles: usize) -> Self {
        block! { stages: several(cycles), empty: Constant::new(T::default()), ..clock, reset, early, late }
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
