//! The response to PFC frames.

use super::prelude::*;
use super::{Multiplier, Pause, counting};

/// Counts down each priority's pause time, in quanta of 512 bit times.
///
/// `paused` follows a `pause` by two cycles. All priorities share one `quantum` pulse, so a pause may be up to one
/// quantum short. Above 512 bits a cycle, a quantum lasts one cycle.
#[derive(Module, Default)]
pub(crate) struct PauseTimers {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The clock's period, in 2^-32 us.
    pub clock_period: Signal<In, ClockPeriod>,
    /// The line rate, in Mb/s.
    pub line_rate: Signal<In, Mbps>,
    /// The priorities that obey.
    pub enabled: Signal<In, Priorities>,
    /// A good PFC frame has ended.
    pub pause: Signal<In, Pause>,
    /// The priorities that are paused.
    pub paused: Signal<Out, Priorities>,
    /// High for one cycle in each quantum.
    pub quantum: Signal<Out, bool>,
    /// Bits a cycle, in 2^-23; so quanta a cycle, in 2^-32.
    speed: Multiplier<17, 17, 34>,
    /// The fraction of a quantum that has passed, below a carry.
    phase: DFF<Bits<17>>,
    /// The quanta left, inverted: counting up takes less logic than counting down.
    spent: [DFF<Quanta>; PRIORITIES_BITS],
    running: DFF<Priorities>,
    nonzero: Signal<Local, Priorities>,
}

counting!(PauseTimers: phase);

#[kernel]
impl Logic for PauseTimers {
    fn update(&mut self) {
        dff_setup!(self, clock, phase, running);
        clock!(self, clock, speed);
        let pause = self.pause.val();

        self.paused.next = self.running.q.val();
        self.quantum.next = self.phase.q.val().get_bit(16);
        self.speed.a.next = self.line_rate.val();
        self.speed.b.next = self.clock_period.val().get_bits::<17>(9);
        self.phase.d.next =
            (self.phase.q.val() & 0xffff) + bit_cast::<17, _>(self.speed.product.val().get_bits::<16>(16));
        if self.speed.product.val().get_bits::<2>(32).any() {
            self.phase.d.next = 0x1_0000.into();
        }

        self.nonzero.next = 0.into();
        for i in 0..PRIORITIES_BITS {
            self.spent[i].clock.next = self.clock.val();
            self.spent[i].d.next = self.spent[i].q.val();
            self.nonzero.next = self.nonzero.val().replace_bit(i, !self.spent[i].q.val().all());
            if self.reset.val() {
                self.spent[i].d.next = 0xffff.into();
            } else if pause.valid && pause.priorities.get_bit(i) {
                self.spent[i].d.next = !swap_bytes::<16>(pause.times.get_bits::<QUANTA_BITS>(QUANTA_BITS * i));
            } else if self.phase.q.val().get_bit(16) && !self.spent[i].q.val().all() {
                self.spent[i].d.next = self.spent[i].q.val() + 1;
            }
        }
        self.running.d.next = self.nonzero.val() & self.enabled.val();
        if self.reset.val() {
            self.phase.d.next = 0.into();
            self.running.d.next = 0.into();
        }
    }
}
