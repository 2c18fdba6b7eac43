//! A control frame's IPv4 checksum.

use super::{Contents, Turn};
use crate::common::prelude::*;
use crate::common::templates::IPV4_SUM;
use crate::nic::contexts::IPV4_IN_PEER;

/// Adds the traffic class and the addresses to the sum of the template's header, a half-word in each `turn`.
#[derive(Module, Default)]
pub(super) struct Ipv4Checksum {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// A frame's first turn is next.
    pub start: Signal<In, bool>,
    /// The word that is being made.
    pub turn: Signal<In, Turn>,
    /// What the frame says.
    pub contents: Signal<In, Contents>,
    /// The checksum, in the wire's byte order.
    pub value: Signal<Out, Checksum>,
    /// For one cycle: it is complete, and the frame has one.
    pub is_ready: Signal<Out, bool>,
    /// The sum, below a carry.
    sum: DFF<Bits<17>>,
    addend: DFF<Checksum>,
    done: DFF<bool>,
}

#[kernel]
impl Logic for Ipv4Checksum {
    fn update(&mut self) {
        dff_setup!(self, clock, sum, addend, done);
        let turn = self.turn.val();
        let contents = self.contents.val();

        self.value.next = swap_bytes::<16>(!self.sum.q.val().get_bits::<CHECKSUM_BITS>(0));
        self.is_ready.next = self.done.q.val();

        self.sum.d.next = (self.sum.q.val() & 0xffff)
            + bit_cast::<17, _>(self.addend.q.val())
            + self.sum.q.val().get_bit(CHECKSUM_BITS);
        if self.start.val() {
            self.sum.d.next = IPV4_SUM.to_bits();
        }
        self.addend.d.next = 0.into();
        if turn.ipv4.get_bit(0) {
            self.addend.d.next = bit_cast::<CHECKSUM_BITS, _>(contents.traffic_class);
        } else if turn.ipv4.get_bit(1) {
            self.addend.d.next = contents.own_ipv4.get_bits::<16>(0);
        } else if turn.ipv4.get_bit(2) {
            self.addend.d.next = contents.own_ipv4.get_bits::<16>(16);
        } else if turn.ipv4.get_bit(3) {
            self.addend.d.next = contents.peer.ip.get_bits::<16>(IPV4_IN_PEER);
        } else if turn.ipv4.get_bit(4) {
            self.addend.d.next = contents.peer.ip.get_bits::<16>(IPV4_IN_PEER + 16);
        }
        // By then the last carry has gone round.
        self.done.d.next = turn.udp.get_bit(5) && !contents.peer.is_ipv6;
    }
}
