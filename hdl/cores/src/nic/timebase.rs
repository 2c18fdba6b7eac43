//! The NIC's time.

use crate::common::prelude::*;
use crate::common::{counting, new_block, record};
use weir_model::nic::RESET_TIME_US;

const ELAPSED_BITS: usize = TICK_BITS - TICK_FRACTION + PERIOD_FRACTION;

record! {
    /// The low bits of the model's `Moment` and `Tick`.
    pub(super) struct Now {
        moment: Moment,
        tick: Tick,
    }
}

new_block! {
    /// Adds the clock's period in each cycle after reset, so that every law works in microseconds at any frequency.
    pub(super) struct Timebase() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The clock's period, in 2^-32 us.
        pub clock_period: Signal<In, ClockPeriod>,
        /// The time.
        pub now: Signal<Out, Now>,
        elapsed: DFF<Bits<ELAPSED_BITS>>,
        start: Constant<Bits<ELAPSED_BITS>> = Constant::new(bits(RESET_TIME_US << PERIOD_FRACTION)),
    }
}

counting!(Timebase: elapsed);

#[kernel]
impl Logic for Timebase {
    fn update(&mut self) {
        dff_setup!(self, clock, elapsed);
        self.now.next.moment = self.elapsed.q.val().get_bits::<MOMENT_BITS>(PERIOD_FRACTION - MOMENT_FRACTION);
        self.now.next.tick = self.elapsed.q.val().get_bits::<TICK_BITS>(PERIOD_FRACTION - TICK_FRACTION);
        self.elapsed.d.next = self.elapsed.q.val() + bit_cast::<ELAPSED_BITS, _>(self.clock_period.val());
        if self.reset.val() {
            self.elapsed.d.next = self.start.val();
        }
    }
}
