//! Whether a full buffer may be keeping the engine's ACKs or retransmissions from their peer.

use crate::common::prelude::*;
use crate::common::{OpcodeDecoder, new_block};
use crate::nic::Packet;
use weir_model::inline::{JAM_CYCLES, STUCK_CYCLES};

const JAM_BIT: usize = JAM_CYCLES.ilog2() as usize;
const STALL_BITS: usize = STUCK_CYCLES.ilog2() as usize + 1;

new_block! {
    /// A peer in the same state would wait for those ACKs as this core waits for the peer's. So windows must give way.
    ///
    /// It `is_jammed` once the buffer has been full for 128 cycles, if a request has come since that was last empty, and
    /// otherwise for 2^18.
    pub(super) struct JamDetector() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// A packet has come from a QP's peer.
        pub packet: Signal<In, Packet>,
        /// The buffer holds something.
        pub has_frames: Signal<In, bool>,
        /// It can take more.
        pub room: Signal<In, bool>,
        /// Frames that windows wait for may be stuck in the engine.
        pub is_jammed: Signal<Out, bool>,
        opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        has_request: DFF<bool>,
        jammed: DFF<bool>,
        /// It stops growing once its top bit is set.
        stalled: DFF<Bits<STALL_BITS>>,
    }
}

#[kernel]
impl Logic for JamDetector {
    fn update(&mut self) {
        dff_setup!(self, clock, has_request, jammed, stalled);
        let opcode = self.opcodes.sets.val();
        let stalled = self.stalled.q.val();

        self.is_jammed.next = self.jammed.q.val();
        self.opcodes.opcode.next = self.packet.val().opcode;
        self.has_request.d.next = self.has_frames.val()
            && (self.has_request.q.val()
                || (self.packet.val().valid && opcode.is_connected && !(opcode.is_response || opcode.is_ack)));
        self.jammed.d.next = stalled.get_bit(STALL_BITS - 1)
            || (self.has_request.q.val() && stalled.get_bits::<{ STALL_BITS - JAM_BIT }>(JAM_BIT).any());
        if self.room.val() {
            self.stalled.d.next = 0.into();
        } else if !stalled.get_bit(STALL_BITS - 1) {
            self.stalled.d.next = stalled + 1;
        }
    }
}
