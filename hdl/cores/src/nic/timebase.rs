//! The NIC's time.

use crate::common::{counting, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::RESET_TIME_US;

record! {
    /// The low bits of the model's `Moment` and `Tick`.
    pub(super) struct Now {
        moment: Bits<36>,
        tick: Bits<24>,
    }
}

new_block! {
    /// Adds the clock's period in each cycle after reset, so that every law works in microseconds at any frequency.
    pub(super) struct Timebase() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        /// In 2^-32 us.
        pub clock_period: Signal<In, Bits<26>>,
        pub now: Signal<Out, Now>,
        elapsed: DFF<Bits<52>>,
        start: Constant<Bits<52>> = Constant::new(bits(RESET_TIME_US << 32)),
    }
}

counting!(Timebase: elapsed);

impl Logic for Timebase {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, elapsed);
        self.now.next.moment = self.elapsed.q.val().get_bits::<36>(14);
        self.now.next.tick = self.elapsed.q.val().get_bits::<24>(28);
        self.elapsed.d.next = self.elapsed.q.val() + bit_cast::<52, 26>(self.clock_period.val());
        if self.reset.val() {
            self.elapsed.d.next = self.start.val();
        }
    }
}
