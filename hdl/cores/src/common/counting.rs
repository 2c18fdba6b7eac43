//! For a simulator that skips idle cycles: a way to the registers that count them. None of this is hardware.

use super::prelude::*;

/// A block with registers that run on while it is idle.
pub trait Counting {
    /// Adds to the one at this path in the Verilog, in rust-hdl's simulator.
    fn advance(&mut self, path: &str, amount: u64);
}

impl<const N: usize> Counting for DFF<Bits<N>> {
    fn advance(&mut self, _: &str, amount: u64) {
        self.q.next = self.q.val() + amount % (1 << N);
    }
}

/// Implements [`Counting`] for a block, given the fields that are such registers or have some.
macro_rules! counting {
    ($block:ty: $($field:ident),*) => {
        impl $crate::common::Counting for $block {
            fn advance(&mut self, path: &str, amount: u64) {
                let (name, rest) = path.split_once('.').unwrap_or((path, ""));
                match name.trim_start_matches("u_") {
                    $(stringify!($field) => $crate::common::Counting::advance(&mut self.$field, rest, amount),)*
                    _ => unreachable!("{path} is no counter"),
                }
            }
        }
    };
}
pub(crate) use counting;
