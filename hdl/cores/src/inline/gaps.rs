//! The gaps among the packets that each QP receives. The twin of `weir_model::inline::GapFinder`.

use super::Gap;
use crate::common::prelude::*;
use crate::common::{Clear, OpcodeDecoder, Table, new_block, record};
use crate::nic::Packet;
use weir_model::frame::Opcode;
use weir_model::inline::LONGEST_GAP_BITS;

const READ_REQUEST: u64 = Opcode::READ_REQUEST.0 as u64;

record! {
    struct Arrival {
        valid: bool,
        /// Twice its QP, and one more for a response.
        stream: Index,
        psn: Psn,
        /// The next packet's number need not follow its own.
        is_open_ended: bool,
    }

    struct Stream {
        is_expecting: bool,
        expected: Psn,
        /// The packets since the last gap, which are 1 if the last `followed_gap`. Counting anew at once would take too long.
        followed_gap: bool,
        arrived: Bits<16>,
    }
}

new_block! {
    /// Follows each QP's requests, and its READ responses, by their sequence numbers.
    ///
    /// A `gap` follows its `packet` by four cycles. It never stalls.
    pub(super) struct GapFinder(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Peers repeat all packets from a lost one on, and not just that.
        pub go_back_n: Signal<In, bool>,
        /// A packet has come from a QP's peer.
        pub packet: Signal<In, Packet>,
        /// Some are missing before it.
        pub gap: Signal<Out, Gap>,
        streams: Table<Stream> = Table::build(2 * qps),
        opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        sorted: DFF<Arrival>,
        reading: DFF<Arrival>,
        applying: DFF<Arrival>,
        found: DFF<Gap>,
        is_response: Signal<Local, bool>,
        missing: Signal<Local, Psn>,
        is_gap: Signal<Local, bool>,
        is_repair: Signal<Local, bool>,
        last_stream: Constant<Index> = Constant::new((2 * qps - 1).to_bits()),
    }
}

#[kernel]
impl Logic for GapFinder {
    fn update(&mut self) {
        dff_setup!(self, clock, sorted, reading, applying, found);
        clock!(self, clock, streams);
        let packet = self.packet.val();
        let opcode = self.opcodes.sets.val();
        let applying = self.applying.q.val();
        let stream = self.streams.current.val();

        self.gap.next = self.found.q.val();

        self.opcodes.opcode.next = packet.opcode;
        self.is_response.next = opcode.is_reliable && opcode.is_response;
        self.sorted.d.next.valid = packet.valid && opcode.is_connected && !(opcode.is_reliable && opcode.is_ack);
        if packet.valid {
            self.sorted.d.next.stream =
                (packet.qp << 1).replace_bit(0, self.is_response.val()) & self.last_stream.val();
            self.sorted.d.next.psn = packet.psn;
            self.sorted.d.next.is_open_ended =
                (self.is_response.val() && opcode.ends) || packet.opcode.get_bits::<5>(0) == READ_REQUEST;
        }
        self.streams.clear.next = self.clear.val();
        self.streams.read.next = self.sorted.q.val().valid;
        self.streams.address.next = self.sorted.q.val().stream;
        self.reading.d.next = self.sorted.q.val();
        self.applying.d.next = self.reading.q.val();

        self.missing.next = applying.psn - stream.expected;
        self.is_gap.next = applying.valid
            && stream.is_expecting
            && self.missing.val().get_bits::<LONGEST_GAP_BITS>(0).any()
            && !self.missing.val().get_bits::<{ PSN_BITS - LONGEST_GAP_BITS }>(LONGEST_GAP_BITS).any();
        self.streams.write.next = applying.valid;
        self.streams.updated.next = stream;
        self.is_repair.next = !self.go_back_n.val()
            && self.missing.val().get_bits::<{ PSN_BITS - LONGEST_GAP_BITS }>(LONGEST_GAP_BITS).all();
        if applying.valid && !self.is_repair.val() {
            self.streams.updated.next.is_expecting = !applying.is_open_ended;
            self.streams.updated.next.expected = applying.psn + 1;
        }
        if applying.valid {
            self.streams.updated.next.followed_gap = self.is_gap.val();
            if stream.followed_gap {
                self.streams.updated.next.arrived = 2.into();
            } else if !stream.arrived.all() {
                self.streams.updated.next.arrived = stream.arrived + 1;
            }
        }
        self.found.d.next.valid = self.is_gap.val();
        self.found.d.next.qp = applying.stream >> 1;
        self.found.d.next.missing = bit_cast::<16, _>(self.missing.val().get_bits::<LONGEST_GAP_BITS>(0));
        self.found.d.next.arrived = stream.arrived;
        if stream.followed_gap {
            self.found.d.next.arrived = 1.into();
        }

        if self.clear.val().active {
            self.sorted.d.next.valid = false;
        }
    }
}
