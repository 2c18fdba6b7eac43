//! The shared pool.

use crate::common::{new_block, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

new_block! {
    /// Sums every account's use of the pool, four at a time. `used` follows `shares` by two cycles and `free` by three.
    pub(super) struct Pool(accounts: usize) {
        pub clock: Signal<In, Clock>,
        pub size: Signal<In, Bits<29>>,
        pub shares: Vec<Signal<In, Bits<32>>> = several(accounts),
        pub used: Signal<Out, Bits<32>>,
        pub free: Signal<Out, Bits<29>>,
        parts: Vec<DFF<Bits<32>>> = several(accounts.div_ceil(4)),
        total: DFF<Bits<32>>,
        left: DFF<Bits<29>>,
        sums: Vec<Signal<Local, Bits<32>>> = several(accounts.div_ceil(4)),
        sum: Signal<Local, Bits<32>>,
        difference: Signal<Local, Bits<32>>,
    }
}

impl Logic for Pool {
    #[hdl_gen]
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
        self.difference.next = bit_cast::<32, 29>(self.size.val()) - self.total.q.val();
        self.left.d.next = bit_cast::<29, 32>(self.difference.val());
        if self.difference.val().get_bit(31) {
            self.left.d.next = 0.into();
        }
    }
}
