//! `tkeep` to a number.

use super::icrc::constant;
use super::prelude::*;

/// The number of bytes that a `tkeep` keeps, without a clock.
#[derive(Module)]
pub(crate) struct KeepCounter {
    /// A `tkeep` without holes.
    pub keep: Signal<In, Keep>,
    /// Its ones.
    pub count: Signal<Out, KeptBytes>,
    /// For each bit of the count, the top bytes that set it.
    sets_bit: [Constant<Keep>; KEPT_BITS],
    top_byte: Signal<Local, Keep>,
}

impl Default for KeepCounter {
    fn default() -> Self {
        Self {
            keep: Signal::default(),
            count: Signal::default(),
            sets_bit: std::array::from_fn(|bit| constant(|byte| (byte + 1) >> bit & 1 == 1)),
            top_byte: Signal::default(),
        }
    }
}

#[kernel]
impl Logic for KeepCounter {
    fn update(&mut self) {
        self.top_byte.next = self.keep.val() & !(self.keep.val() >> 1);
        self.count.next = 0.into();
        for i in 0..KEPT_BITS {
            self.count.next = self.count.val().replace_bit(i, (self.top_byte.val() & self.sets_bit[i].val()).any());
        }
    }
}
