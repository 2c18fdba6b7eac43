//! The length that a WRITE's first packet gives for its message.

use crate::common::Beat;
use crate::common::layout::{IP, TAG, bth, ethernet, ipv4, ipv6};
use crate::common::prelude::*;

/// Where it lies in the second beat of an untagged frame.
const OVER_IPV4: usize = IP + ipv4::BTH + bth::RETH_LENGTH - DATA_BITS;
const OVER_IPV6: usize = IP + ipv6::BTH + bth::RETH_LENGTH - DATA_BITS;
/// The byte of that beat with which it ends in a tagged one.
const IPV4_LAST_BYTE: usize = (OVER_IPV4 + TAG) / 8 + 3;
const IPV6_LAST_BYTE: usize = (OVER_IPV6 + TAG) / 8 + 3;
/// The bits of a length below a [`WriteLength`].
const DROPPED: usize = 11;

/// Reads what stands at the place of the length in a RETH, or 0 if the frame is too short to have one.
///
/// `length` follows a frame's last `beat` by three cycles, as the parser's summary does. It never stalls.
#[derive(Module, Default)]
pub(super) struct RethParser {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The received beat.
    pub beat: Signal<In, Beat>,
    /// The next beat is its frame's first.
    pub at_first: Signal<In, bool>,
    /// The next beat is its frame's second.
    pub at_second: Signal<In, bool>,
    /// The message's length.
    pub length: Signal<Out, WriteLength>,
    is_ipv6: DFF<bool>,
    /// In the wire's byte order.
    field: DFF<Bytes>,
    rounded: DFF<WriteLength>,
    delayed: DFF<WriteLength>,
    bytes: Signal<Local, Bytes>,
}

#[kernel]
impl Logic for RethParser {
    fn update(&mut self) {
        dff_setup!(self, clock, is_ipv6, field, rounded, delayed);
        let beat = self.beat.val();
        let is_ipv6 = self.is_ipv6.q.val();

        self.length.next = self.delayed.q.val();
        if beat.valid && self.at_first.val() {
            self.field.d.next = 0.into();
            self.is_ipv6.d.next = beat.data.get_bit(ethernet::IS_IPV6);
            if beat.tagged {
                self.is_ipv6.d.next = beat.data.get_bit(TAG + ethernet::IS_IPV6);
            }
        } else if beat.valid && self.at_second.val() && !is_ipv6 && beat.keep.get_bit(IPV4_LAST_BYTE) {
            self.field.d.next = beat.data.get_bits::<BYTES_BITS>(OVER_IPV4);
            if beat.tagged {
                self.field.d.next = beat.data.get_bits::<BYTES_BITS>(OVER_IPV4 + TAG);
            }
        } else if beat.valid && self.at_second.val() && is_ipv6 && beat.keep.get_bit(IPV6_LAST_BYTE) {
            self.field.d.next = beat.data.get_bits::<BYTES_BITS>(OVER_IPV6);
            if beat.tagged {
                self.field.d.next = beat.data.get_bits::<BYTES_BITS>(OVER_IPV6 + TAG);
            }
        }
        self.bytes.next = swap_bytes::<32>(self.field.q.val());
        self.rounded.d.next = self.bytes.val().get_bits::<WRITE_LENGTH_BITS>(DROPPED);
        if self.bytes.val().get_bits::<{ BYTES_BITS - DROPPED - WRITE_LENGTH_BITS }>(DROPPED + WRITE_LENGTH_BITS).any()
        {
            self.rounded.d.next = !bits::<WRITE_LENGTH_BITS>(0);
        }
        self.delayed.d.next = self.rounded.q.val();
    }
}
