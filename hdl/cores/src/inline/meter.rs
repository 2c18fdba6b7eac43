//! Keeps an engine that is faster than the link from filling the buffer.

use super::Header;
use crate::common::prelude::*;
use weir_model::inline::{METERED_BYTES, MORE_UNMETERED_CELLS, UNMETERED_CELLS};

/// Room for what the frames that are under way cost, and a sign.
const CREDIT_BITS: usize = MAX_FRAME_BITS + 2;
/// Credit stops growing at two to this power.
const FULL_BIT: usize = 10;
const EARNED: u64 = METERED_BYTES;
const UNMETERED: u64 = UNMETERED_CELLS as u64;
const MORE_UNMETERED: u64 = MORE_UNMETERED_CELLS as u64;

/// Once the buffer holds more than a little, lets the engine send 63 bytes in the link's time for 64, as a MAC would hold
/// it to the link's rate. `hold` follows a `header` by one cycle.
#[derive(Module, Default)]
pub(super) struct Meter {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The cells that hold frames.
    pub used: Signal<In, Cells>,
    /// The link has had the time for 64 bytes.
    pub quantum: Signal<In, bool>,
    /// A frame has come.
    pub header: Signal<In, Header>,
    /// The engine waits.
    pub hold: Signal<Out, bool>,
    /// The last frame, ACKs aside, is of those that fill the link with few cells.
    needs_few: DFF<bool>,
    is_on: DFF<bool>,
    earns: DFF<bool>,
    credit: DFF<Bits<CREDIT_BITS>>,
    earned: Signal<Local, Bits<CREDIT_BITS>>,
    spent: Signal<Local, Bits<CREDIT_BITS>>,
}

#[kernel]
impl Logic for Meter {
    fn update(&mut self) {
        dff_setup!(self, clock, needs_few, is_on, earns, credit);
        let header = self.header.val();
        let credit = self.credit.q.val();

        self.hold.next = credit.get_bit(CREDIT_BITS - 1);
        if header.valid && !(header.is_connected && header.is_ack) {
            self.needs_few.d.next =
                header.is_connected && header.wire_bytes.get_bits::<{ MAX_FRAME_BITS - CELL_SHIFT }>(CELL_SHIFT).any();
        }
        self.is_on.d.next = self.used.val() > MORE_UNMETERED || (self.needs_few.q.val() && self.used.val() > UNMETERED);
        self.earns.d.next = self.quantum.val() && (credit.get_bit(CREDIT_BITS - 1) || !credit.get_bit(FULL_BIT));
        self.earned.next = 0.into();
        if self.earns.q.val() {
            self.earned.next = EARNED.into();
        }
        self.spent.next = 0.into();
        if header.valid {
            self.spent.next = bit_cast::<CREDIT_BITS, _>(header.wire_bytes);
        }
        self.credit.d.next = credit + self.earned.val() - self.spent.val();
        if !self.is_on.q.val() {
            self.credit.d.next = 0.into();
        }
    }
}
