//! Packets that follow a gap. Go-back-N discards them, and selective repeat keeps them until the gap is filled.

use weir_model::nic::{Gap, ReportKind};

use super::{Context, Qps};
use crate::packet::End;
use crate::transport::{Receipt, Requester, Response};
use crate::{Kind, Packet, Recovery};

impl Context<'_, '_> {
    /// Takes a request that follows a gap. Selective repeat answers each with a NAK that names it, and go-back-N the first.
    #[cold]
    pub(super) fn take_early_request(&mut self, qps: &mut Qps, packet: &Packet, number: u64, is_first: bool) {
        let (end, receiver) = (packet.to, &mut self.rest.receivers[packet.to.connection()]);
        let (gap, flow) = (receiver.responder.gap_before(self.plan, end, number), receiver.responder.flow());
        if self.take_early(packet, number, flow, gap, is_first) {
            self.acknowledge(qps, end, Kind::Nak, Some(packet.psn));
        } else if is_first {
            self.acknowledge(qps, end, Kind::Nak, None);
        }
    }

    /// The same for a response.
    #[cold]
    pub(super) fn take_early_response(
        &mut self,
        requester: &mut Requester,
        packet: &Packet,
        number: u64,
        is_first: bool,
    ) {
        let gap = requester.gap_before(self.plan, packet.to, number);
        let is_kept = self.take_early(packet, number, requester.head(self.plan).0, gap, is_first);
        self.shared.records.counters.implied_naks += u64::from(is_kept && gap.is_some());
    }

    /// Returns whether the packet is kept.
    fn take_early(&mut self, packet: &Packet, number: u64, flow: u32, gap: Option<Gap>, is_first: bool) -> bool {
        let (end, now, records) = (packet.to, self.host.now, &mut self.shared.records);
        let is_kept = self.plan.setup().recovery != Recovery::GoBackN;
        if !is_kept {
            records.note_discarded(now, packet);
        } else if self.rest.early[end.index()].insert(number, *packet).is_none() {
            records.counters.out_of_order += 1;
        } else {
            records.counters.duplicates += end.side() as u64;
        }
        if let Some(gap) = gap {
            records.counters.gaps += u64::from(is_kept || is_first);
            records.losses.note(Some(end), now);
            self.report_gap(end, flow, gap);
        }
        is_kept
    }

    fn report_gap(&mut self, end: End, flow: u32, gap: Gap) {
        if self.host.is_direct {
            self.take_gap(end, flow, gap);
        } else if self.host.engines.is_empty() {
            self.report_outside(end, ReportKind::Gap, gap.bytes());
        }
    }

    /// The model's NIC has learnt of a gap. An in-line core finds them for itself.
    pub(super) fn take_gap(&mut self, end: End, flow: u32, gap: Gap) {
        if self.host.lossy.cnp_on_out_of_sequence == 1 && self.rest.buckets.entry(end).or_default().take(gap) {
            self.signal_congestion(end, flow);
        }
    }

    /// Delivers the kept requests that are now in order, and acknowledges them.
    #[cold]
    pub(super) fn close_gap(&mut self, qps: &mut Qps, end: End) {
        while let responder = &mut self.rest.receivers[end.connection()].responder
            && let Some(packet) = self.rest.early[end.index()].remove(&responder.packets())
        {
            let (receipt, flow) = (responder.receive(self.plan, packet.opcode, packet.psn), responder.flow());
            match receipt {
                Receipt::Read(_) => self.respond(qps, &packet, &receipt),
                _ => self.shared.records.note_delivered(self.host.now, &packet),
            }
            if receipt == (Receipt::Whole { ends_flow: true }) {
                self.release_followers(flow);
            }
        }
        self.acknowledge(qps, end, Kind::Ack, None);
    }

    /// Delivers the kept responses that are now in order.
    #[inline]
    pub(super) fn deliver_responses(&mut self, requester: &mut Requester, end: End) {
        while let Some(early) = self.rest.early.get_mut(end.index())
            && let Some(packet) = early.remove(&requester.progress().0)
        {
            let response = requester.take_response(self.plan, packet.psn, |flow| self.complete(flow));
            debug_assert!(matches!(response, Response::Next(_)));
            self.shared.records.note_delivered(self.host.now, &packet);
        }
    }
}
