//! The shared pool.

use crate::common::prelude::*;
use crate::common::{new_block, several};

new_block! {
    /// Sums every account's use of the pool, four at a time. `used` follows `shares` by two cycles and `free` by three.
    pub(super) struct Pool(accounts: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The pool's bytes.
        pub size: Signal<In, PoolBytes>,
        /// What each account holds of it.
        pub shares: Vec<Signal<In, Bytes>> = several(accounts),
        /// Their sum.
        pub used: Signal<Out, Bytes>,
        /// What is left.
        pub free: Signal<Out, PoolBytes>,
        parts: Vec<DFF<Bytes>> = several(accounts.div_ceil(4)),
        total: DFF<Bytes>,
        left: DFF<PoolBytes>,
        sums: Vec<Signal<Local, Bytes>> = several(accounts.div_ceil(4)),
        sum: Signal<Local, Bytes>,
        difference: Signal<Local, Bytes>,
    }
}

#[kernel]
impl Logic for Pool {
    fn update(&mut self) {
        dff_setup!(self, clock, total, left);
        self.used.next = self.total.q.val();
        self.free.next = self.left.q.val();
        self.sum.next = 0.into();
        for part in 0..self.parts.len() {
            self.sums[part].next = 0.into();
            self.sum.next = self.sum.val() + self.parts[part].q.val();
        }
        for i in 0..self.shares.len() {
            self.sums[i / 4].next = self.sums[i / 4].val() + self.shares[i].val();
        }
        for part in 0..self.parts.len() {
            self.parts[part].clock.next = self.clock.val();
            self.parts[part].d.next = self.sums[part].val();
        }
        self.total.d.next = self.sum.val();
        self.difference.next = bit_cast::<BYTES_BITS, _>(self.size.val()) - self.total.q.val();
        self.left.d.next = bit_cast::<POOL_BITS, _>(self.difference.val());
        if self.difference.val().get_bit(BYTES_BITS - 1) {
            self.left.d.next = 0.into();
        }
    }
}
