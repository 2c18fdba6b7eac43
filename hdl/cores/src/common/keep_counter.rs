//! `tkeep` to a number.

use rust_hdl_core::prelude::*;

/// The number of bytes that a `tkeep` keeps, without a clock.
#[derive(Module)]
pub(crate) struct KeepCounter {
    pub keep: Signal<In, Bits<64>>,
    pub count: Signal<Out, Bits<7>>,
    /// For each bit of the count, the top bytes that set it.
    sets_bit: [Constant<Bits<64>>; 7],
    top_byte: Signal<Local, Bits<64>>,
}

impl Default for KeepCounter {
    fn default() -> Self {
        let sets_bit = |bit: usize| (0..64).filter(|byte| (byte + 1) >> bit & 1 == 1).map(|byte| 1 << byte).sum();
        Self {
            keep: Signal::default(),
            count: Signal::default(),
            sets_bit: std::array::from_fn(|bit| Constant::new(bits(sets_bit(bit)))),
            top_byte: Signal::default(),
        }
    }
}

impl Logic for KeepCounter {
    #[hdl_gen]
    fn update(&mut self) {
        self.top_byte.next = self.keep.val() & !(self.keep.val() >> 1);
        self.count.next = 0.into();
        for i in 0..7 {
            self.count.next = self.count.val().replace_bit(i, (self.top_byte.val() & self.sets_bit[i].val()).any());
        }
    }
}
