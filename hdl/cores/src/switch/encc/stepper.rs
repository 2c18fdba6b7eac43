//! ENCC's time.

use super::{STEP_BITS, Step, Steps};
use crate::common::prelude::*;
use crate::common::{Clear, Clearer, Counting, new_block};
use crate::switch::registers::SwitchRegisters;
use weir_model::switch::encc::{FIRST_STEP, SLOTS};

/// A clock period's bits below a sixteenth of a microsecond.
const PHASE_BITS: usize = PERIOD_FRACTION - TICK_FRACTION;
const PHASE_MASK: u64 = (1 << PHASE_BITS) - 1;

new_block! {
    /// Ends a step every `encc_step` sixteenths of a microsecond, and clears the inputs' slots after a reset.
    ///
    /// ENCC is on, and its time runs, from the cycle after the slots are clear, a priority draws notices and forwarding
    /// has started. A step must last six cycles, as it does from 100 MHz up.
    pub(in crate::switch) struct Stepper(classes: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The registers that all ports share.
        pub settings: Signal<In, SwitchRegisters>,
        /// The walk that zeroes the slots of flows after a reset.
        pub clear: Signal<Out, Clear>,
        /// The steps in which loads are measured.
        pub steps: Signal<Out, Steps>,
        clearer: Clearer = Clearer::build(SLOTS),
        time: DFF<Steps>,
        /// The fraction of a sixteenth that has passed, below a carry.
        phase: DFF<Bits<{ PHASE_BITS + 1 }>>,
        /// The number of this sixteenth in its step, from 1.
        tick: DFF<Bits<12>>,
        first_step: Constant<Step> = Constant::new(FIRST_STEP.to_bits()),
        last_turn: Constant<Class> = Constant::new(classes.to_bits()),
    }
}

impl Counting for Stepper {
    fn advance(&mut self, path: &str, amount: u64) {
        match path {
            "phase" => self.phase.advance("", amount),
            "time_now" => self.time.q.next.now = self.time.q.val().now + amount % (1 << STEP_BITS),
            _ => unreachable!("{path} is no counter"),
        }
    }
}

#[kernel]
impl Logic for Stepper {
    fn update(&mut self) {
        dff_setup!(self, clock, time, phase, tick);
        clock!(self, clock, clearer);
        let settings = self.settings.val();

        self.clearer.reset.next = self.reset.val();
        self.clear.next = self.clearer.clear.val();
        self.steps.next = self.time.q.val();

        self.time.d.next.off =
            self.clear.val().active || !settings.notice_priorities.any() || !settings.lid_count.any();
        self.time.d.next.ends = false;
        if !self.steps.val().off {
            self.phase.d.next =
                (self.phase.q.val() & PHASE_MASK) + bit_cast::<{ PHASE_BITS + 1 }, _>(settings.clock_period);
            if self.phase.q.val().get_bit(PHASE_BITS) {
                self.tick.d.next = self.tick.q.val() + 1;
                if !(self.tick.q.val() - bit_cast::<12, _>(settings.encc_step)).get_bit(11) {
                    self.tick.d.next = 1.into();
                    self.time.d.next.ends = true;
                }
            }
            self.time.d.next.turn = self.steps.val().turn + 1;
        } else {
            self.phase.d.next = 0.into();
            self.tick.d.next = 1.into();
        }
        if self.steps.val().off || self.steps.val().turn == self.last_turn.val() {
            self.time.d.next.turn = 0.into();
        }
        if self.steps.val().ends {
            self.time.d.next.now = self.steps.val().now + 1;
        }
        if self.clear.val().active {
            self.time.d.next.now = self.first_step.val();
        }
    }
}
