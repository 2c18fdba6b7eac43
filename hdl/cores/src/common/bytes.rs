//! The two functions that a kernel may call. In Verilog both are only wires.

use rust_hdl_core::prelude::*;

/// From the wire's byte order, in which the first byte is the lowest, to a number, or back.
pub(crate) fn swap_bytes<const N: usize>(value: Bits<N>) -> Bits<N> {
    (0..N / 8).fold(Bits::default(), |swapped, byte| (swapped << 8) | ((value >> (8 * byte as u64)) & 0xff))
}

/// `N` bits that hold `value` from bit `offset` on, and are otherwise 0.
pub(crate) fn placed_at<const N: usize>(value: impl Resize, offset: usize) -> Bits<N> {
    value.resize() << offset as u64
}

/// Lets [`placed_at`] infer its value's width.
pub(crate) trait Resize {
    fn resize<const N: usize>(self) -> Bits<N>;
}

impl<const M: usize> Resize for Bits<M> {
    fn resize<const N: usize>(self) -> Bits<N> {
        bit_cast(self)
    }
}
