//! Selective repeat at the receiver, which keeps what follows a gap until that is filled.

use super::{Context, Qps};
use crate::packet::End;
use crate::transport::Receipt;
use crate::{Kind, Packet};

impl Context<'_, '_> {
    /// Keeps a request that follows a gap, and answers with a NAK that names it.
    #[cold]
    pub(super) fn keep_early(&mut self, qps: &mut Qps, packet: &Packet, number: u64, flow: u32) {
        let early = &mut self.rest.early[packet.to.connection()];
        let is_new_gap = early.last_key_value().is_none_or(|(last, _)| last + 1 < number);
        match early.insert(number, *packet) {
            Some(_) => self.shared.records.counters.duplicates += 1,
            None => self.shared.records.counters.out_of_order += 1,
        }
        if is_new_gap {
            self.take_gap(packet.to, flow);
        }
        self.acknowledge(qps, packet.to, Kind::Nak, Some(packet.psn));
    }

    /// Delivers the kept requests that are now in order, and acknowledges them.
    #[cold]
    pub(super) fn close_gap(&mut self, qps: &mut Qps, end: End) {
        while let responder = &mut self.rest.receivers[end.connection()].responder
            && let Some(packet) = self.rest.early[end.connection()].remove(&responder.packets())
        {
            let (receipt, flow) = (responder.receive(self.plan, packet.opcode, packet.psn), responder.flow());
            self.shared.records.note_delivered(self.host.now, &packet);
            if receipt == (Receipt::Whole { ends_flow: true }) {
                self.release_followers(flow);
            }
        }
        self.acknowledge(qps, end, Kind::Ack, None);
    }
}
