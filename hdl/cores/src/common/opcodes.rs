//! What a BTH's opcode says of its packet.

use super::prelude::*;
use super::{new_block, record};

record! {
    /// The sets that an opcode is in.
    pub(crate) struct OpcodeSets {
        /// It is RC's, and part of a SEND, a WRITE or a READ's response. The next three mean something only then.
        is_part: bool,
        starts: bool,
        ends: bool,
        is_response: bool,
        /// It is a connection's, and no ACK, so a mark on it may draw a CNP.
        is_connected_data: bool,
        /// It is RC's or XRC's. The next two mean something only then.
        is_reliable: bool,
        is_ack: bool,
        /// It asks for a READ or an atomic operation.
        is_fetch: bool,
        /// It is one of those two services', or UC's.
        is_connected: bool,
    }
}

fn set<const N: usize>(members: &[usize]) -> Constant<Bits<N>> {
    Constant::new(members.iter().fold(Bits::default(), |set, &member| set.replace_bit(member, true)))
}

/// Operations, which are an opcode's low five bits, by their packet's place in its message.
const FIRST: &[usize] = &[0, 6, 13];
const MIDDLE: &[usize] = &[1, 7, 14];
const LAST: &[usize] = &[2, 3, 8, 9, 15, 22];
const ONLY: &[usize] = &[4, 5, 10, 11, 16, 23];

new_block! {
    /// Sorts an opcode, without a clock.
    pub(crate) struct OpcodeDecoder() {
        /// A BTH's first byte.
        pub opcode: Signal<In, BthOpcode>,
        /// The sets that it is in.
        pub sets: Signal<Out, OpcodeSets>,
        service: Signal<Local, Bits<3>>,
        operation: Signal<Local, Bits<5>>,
        parts: Constant<Bits<32>> = set(&[FIRST, MIDDLE, LAST, ONLY].concat()),
        firsts: Constant<Bits<32>> = set(&[FIRST, ONLY].concat()),
        lasts: Constant<Bits<32>> = set(&[LAST, ONLY].concat()),
        responses: Constant<Bits<32>> = set(&[13, 14, 15, 16]),
        /// The ACK and the atomic ACK.
        acks: Constant<Bits<32>> = set(&[17, 18]),
        fetches: Constant<Bits<32>> = set(&[12, 19, 20]),
        connected_services: Constant<Bits<8>> = set(&[0, 1, 5]),
        /// RC and XRC, which have those ACKs.
        reliable_services: Constant<Bits<8>> = set(&[0, 5]),
        /// RD and UD, whose QPs have no one peer, and the range of CNPs.
        unconnected_services: Constant<Bits<8>> = set(&[2, 3, 4]),
    }
}

#[kernel]
impl Logic for OpcodeDecoder {
    fn update(&mut self) {
        self.service.next = self.opcode.val().get_bits::<3>(5);
        self.operation.next = self.opcode.val().get_bits::<5>(0);
        self.sets.next.is_part = !self.service.val().any() && self.parts.val().get_bit(self.operation.val().index());
        self.sets.next.starts = self.firsts.val().get_bit(self.operation.val().index());
        self.sets.next.ends = self.lasts.val().get_bit(self.operation.val().index());
        self.sets.next.is_response = self.responses.val().get_bit(self.operation.val().index());
        self.sets.next.is_reliable = self.reliable_services.val().get_bit(self.service.val().index());
        self.sets.next.is_ack = self.acks.val().get_bit(self.operation.val().index());
        self.sets.next.is_fetch = self.fetches.val().get_bit(self.operation.val().index());
        self.sets.next.is_connected = self.connected_services.val().get_bit(self.service.val().index());
        self.sets.next.is_connected_data = !(self.unconnected_services.val().get_bit(self.service.val().index())
            || (self.reliable_services.val().get_bit(self.service.val().index())
                && self.acks.val().get_bit(self.operation.val().index())));
    }
}
