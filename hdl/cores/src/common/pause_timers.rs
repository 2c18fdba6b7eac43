//! The response to PFC frames.

use super::{Multiplier, Pause, counting};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Counts down each priority's pause time, in quanta of 512 bit times.
///
/// `paused` follows a `pause` by two cycles. All priorities share one `quantum` pulse, so a pause may be up to one
/// quantum short. Above 512 bits a cycle, a quantum lasts one cycle.
#[derive(Module, Default)]
pub(crate) struct PauseTimers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// In 2^-32 us.
    pub clock_period: Signal<In, Bits<26>>,
    /// In Mb/s.
    pub line_rate: Signal<In, Bits<17>>,
    /// The priorities that obey.
    pub enabled: Signal<In, Bits<8>>,
    pub pause: Signal<In, Pause>,
    pub paused: Signal<Out, Bits<8>>,
    /// High for one cycle in each quantum.
    pub quantum: Signal<Out, bool>,
    /// Bits a cycle, in 2^-23; so quanta a cycle, in 2^-32.
    speed: Multiplier<17, 17, 34>,
    /// The fraction of a quantum that has passed, below a carry.
    phase: DFF<Bits<17>>,
    /// The quanta left, inverted: counting up takes less logic than counting down.
    spent: [DFF<Bits<16>>; 8],
    running: DFF<Bits<8>>,
    nonzero: Signal<Local, Bits<8>>,
}

counting!(PauseTimers: phase);

impl Logic for PauseTimers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, running);
        clock!(self, clock, speed);
        self.paused.next = self.running.q.val();
        self.quantum.next = self.phase.q.val().get_bit(16);
        self.speed.a.next = self.line_rate.val();
        self.speed.b.next = self.clock_period.val().get_bits::<17>(9);
        self.phase.d.next =
            (self.phase.q.val() & 0xffff) + bit_cast::<17, 16>(self.speed.product.val().get_bits::<16>(16));
        if self.speed.product.val().get_bits::<2>(32).any() {
            self.phase.d.next = 0x1_0000.into();
        }

        self.nonzero.next = 0.into();
        for i in 0..8 {
            self.spent[i].clock.next = self.clock.val();
            self.spent[i].d.next = self.spent[i].q.val();
            self.nonzero.next = self.nonzero.val().replace_bit(i, !self.spent[i].q.val().all());
            if self.reset.val() {
                self.spent[i].d.next = 0xffff.into();
            } else if self.pause.val().valid && self.pause.val().priorities.get_bit(i) {
                self.spent[i].d.next = !((self.pause.val().times.get_bits::<16>(16 * i) << 8)
                    | (self.pause.val().times.get_bits::<16>(16 * i) >> 8));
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
