//! How much of the buffer the engine may fill. The twin of `weir_model::inline::usable_cells`.

use crate::common::Multiplier;
use crate::common::prelude::*;
use weir_model::inline::{COARSE_BITS, LEAST_CELLS, USABLE_SHIFT};

const RATE_STEPS: usize = MBPS_BITS - COARSE_BITS;
const LIMIT_STEPS: usize = 19 - COARSE_BITS;
const USABLE_BITS: usize = RATE_STEPS + LIMIT_STEPS - USABLE_SHIFT;
const LEAST: u64 = LEAST_CELLS as u64;

/// `room` follows `used` by a cycle, as the buffer's own does, and the settings by three.
#[derive(Module, Default)]
pub(super) struct Room {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The link's rate, in Mb/s.
    pub line_rate: Signal<In, Mbps>,
    /// The longest wait, in us.
    pub hold_limit: Signal<In, Bits<19>>,
    /// The cells that hold frames.
    pub used: Signal<In, Cells>,
    /// The buffer can take more.
    pub has_free_cells: Signal<In, bool>,
    /// The engine may send more.
    pub room: Signal<Out, bool>,
    /// The registers lie far from the multiplier.
    rate: DFF<Bits<RATE_STEPS>>,
    limit: DFF<Bits<LIMIT_STEPS>>,
    carried: Multiplier<RATE_STEPS, LIMIT_STEPS, { RATE_STEPS + LIMIT_STEPS }>,
    is_within: DFF<bool>,
}

#[kernel]
impl Logic for Room {
    fn update(&mut self) {
        dff_setup!(self, clock, rate, limit, is_within);
        clock!(self, clock, carried);
        let used = self.used.val();

        self.room.next = self.has_free_cells.val() && self.is_within.q.val();
        self.rate.d.next = self.line_rate.val().get_bits::<RATE_STEPS>(COARSE_BITS);
        self.limit.d.next = self.hold_limit.val().get_bits::<LIMIT_STEPS>(COARSE_BITS);
        self.carried.a.next = self.rate.q.val();
        self.carried.b.next = self.limit.q.val();
        self.is_within.d.next = used <= LEAST
            || bit_cast::<USABLE_BITS, _>(used) <= self.carried.product.val().get_bits::<USABLE_BITS>(USABLE_SHIFT);
    }
}
