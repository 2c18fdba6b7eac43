//! Turns among the eight priorities.

use rust_hdl_core::prelude::*;

/// Picks the highest request below `last`, or else the highest of all, without a clock.
#[derive(Module, Default)]
pub(crate) struct RoundRobin {
    pub requests: Signal<In, Bits<8>>,
    pub last: Signal<In, Bits<3>>,
    pub pick: Signal<Out, Bits<3>>,
}

impl Logic for RoundRobin {
    #[hdl_gen]
    fn update(&mut self) {
        self.pick.next = 0.into();
        for i in 1..8 {
            if self.requests.val().get_bit(i) {
                self.pick.next = i.to_bits();
            }
        }
        for i in 0..7 {
            if self.requests.val().get_bit(i) && self.last.val() > i.to_bits::<3>() {
                self.pick.next = i.to_bits();
            }
        }
    }
}
