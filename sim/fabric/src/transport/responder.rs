//! The end that receives requests, and sends what READs ask for.

use std::collections::VecDeque;

use weir_model::frame::Opcode;
use weir_model::nic::Gap;
use weir_model::units::Psn;

use super::cursor::Cursor;
use super::gaps::Gaps;
use super::repeats::Repeats;
use super::{Refusal, Segment};
use crate::packet::End;
use crate::{Kind, Packet, Plan, Verb};

/// What the NIC is rung for an ACK that keeps its place among responses.
pub(crate) const ACK_BYTES: u32 = 1;

/// What a [`Responder`] makes of a request.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Receipt {
    /// It is the next, and more of its message follows.
    Part,
    /// It ends a message, and perhaps its flow.
    Whole { ends_flow: bool },
    /// It asks for this many bytes.
    Read(u32),
    /// It has come before.
    Duplicate,
    /// It asks again for the responses from this packet on.
    Reread(u64),
    /// It is this packet, and follows a gap. Under go-back-N only the first such draws a NAK.
    AfterGap { packet: u64, is_first: bool },
}

pub(crate) struct Responder {
    expected: Cursor,
    /// Up to here, the packets expected are in the middle of a message.
    middle_until: u64,
    messages: u32,
    has_sent_nak: bool,
    /// Those in its requests, from the first on.
    gaps: Option<Box<Gaps>>,
}

impl Responder {
    pub(crate) fn new(plan: &Plan, end: End) -> Self {
        Self { expected: Cursor::new(plan, end), middle_until: 0, messages: 0, has_sent_nak: false, gaps: None }
    }

    #[inline]
    pub(crate) fn receive(&mut self, plan: &Plan, opcode: Opcode, psn: Psn) -> Receipt {
        if psn == self.expected.psn(plan) && self.expected.packet < self.middle_until {
            (self.expected.packet, self.has_sent_nak) = (self.expected.packet + 1, false);
            return Receipt::Part;
        }
        self.receive_any(plan, opcode, psn)
    }

    #[inline(never)]
    fn receive_any(&mut self, plan: &Plan, opcode: Opcode, psn: Psn) -> Receipt {
        let (expected, is_read) = (&mut self.expected, opcode == Opcode::READ_REQUEST);
        match expected.distance_to(plan, psn) {
            0 => self.has_sent_nak = false,
            ahead @ 1.. => {
                let is_first = !std::mem::replace(&mut self.has_sent_nak, true);
                return Receipt::AfterGap { packet: expected.packet + ahead as u64, is_first };
            }
            back if is_read => return Receipt::Reread(expected.packet.saturating_add_signed(back)),
            _ => return Receipt::Duplicate,
        }
        expected.enter(plan);
        let end = expected.message_end();
        if !is_read && expected.packet + 1 < end {
            (expected.packet, self.middle_until) = (expected.packet + 1, end - 1);
            return Receipt::Part;
        }
        let bytes = expected.data_until(end) as u32;
        (expected.packet, self.messages) = (end, self.messages + 1);
        if is_read { Receipt::Read(bytes) } else { Receipt::Whole { ends_flow: expected.is_at_end() } }
    }

    /// The new gap before a request that has come out of order to `end`, if there is one.
    pub(crate) fn gap_before(&mut self, plan: &Plan, end: End, packet: u64) -> Option<Gap> {
        self.gaps.get_or_insert_with(|| Box::new(Gaps::new(self.expected))).before(plan, end, &self.expected, packet)
    }

    /// The flow of the last request that came in order, or else the first.
    pub(crate) fn flow(&self) -> u32 {
        self.expected.flow
    }

    #[inline]
    pub(crate) fn expected(&self, plan: &Plan) -> Psn {
        self.expected.psn(plan)
    }

    /// How many packets have come in order.
    pub(crate) fn packets(&self) -> u64 {
        self.expected.packet
    }

    /// How many messages are complete, as the 24 bits of an AETH.
    #[inline]
    pub(crate) fn messages(&self) -> u32 {
        self.messages & 0xff_ffff
    }
}

/// The responses to a connection's READs, and its ACKs among them. A requester would take an ACK that overtook a response
/// for a sign that the response was lost.
pub(crate) struct Responses {
    /// Where the last READ that was asked for ends.
    pub asked: u64,
    /// The ACKs and NAKs that wait, each until the responses before a place are sent.
    acks: VecDeque<(u64, Packet)>,
    next: Cursor,
    furthest: u64,
    /// Whether the next answers a repeated request.
    restarts: bool,
    /// Under selective repeat, in which `next` never goes back. They go first.
    repeats: Repeats,
}

impl Responses {
    pub(crate) fn new(plan: &Plan, end: End) -> Self {
        let (next, repeats) = (Cursor::new(plan, end), Repeats::default());
        Self { asked: 0, acks: VecDeque::new(), next, furthest: 0, restarts: false, repeats }
    }

    /// Queues an ACK or a NAK behind all that has been asked for. Returns false if it took the place of an earlier ACK.
    pub(crate) fn queue(&mut self, ack: Packet) -> bool {
        let is_plain = |packet: &Packet| packet.kind == Kind::Ack && packet.marks == 0;
        let replaces =
            self.acks.back().is_some_and(|(after, last)| *after == self.asked && is_plain(last) && is_plain(&ack));
        self.acks.truncate(self.acks.len() - usize::from(replaces));
        self.acks.push_back((self.asked, ack));
        !replaces
    }

    /// The ACK or NAK for a grant, if it is the turn of one.
    pub(crate) fn next_ack(&mut self) -> Option<Packet> {
        self.acks.front().filter(|(after, _)| *after <= self.next.packet)?;
        self.acks.pop_front().map(|(_, ack)| ack)
    }

    /// The packet for a grant, which only a request brings about.
    pub(crate) fn send(&mut self, plan: &Plan, allowance: u32) -> Result<Segment, Refusal> {
        if let Some(again) = self.repeats.first() {
            return self.response(plan, &again).within(allowance).inspect(|_| self.repeats.pop());
        }
        let next = &mut self.next;
        next.enter(plan);
        while next.verb != Verb::Read {
            next.packet = next.end;
            next.enter(plan);
        }
        let segment = self.response(plan, &self.next).within(allowance)?;
        self.next.packet += 1;
        (self.furthest, self.restarts) = (self.furthest.max(self.next.packet), false);
        Ok(segment)
    }

    fn response(&self, plan: &Plan, place: &Cursor) -> Segment {
        let end = place.packet + 1;
        let opcode = Opcode::read_response(self.restarts || place.starts_message(), end == place.message_end());
        Segment {
            flow: place.flow,
            opcode,
            psn: place.psn(plan),
            payload: place.payload_until(end) as u16,
            detail: if opcode.has_aeth() { place.message_number() & 0xff_ffff } else { 0 },
            is_retransmission: place.packet < self.furthest,
            has_tokens: false,
            #[cfg(test)]
            offset: place.payload_before(place.packet),
        }
    }

    /// Takes a repeated request for `length` bytes from `packet` on, and returns the bytes to send again: only those that
    /// it names, and that have been sent. A request for the rest of a message may be a probe, while all of that waits in a
    /// queue. So it gets only the first and the last, which show whether those between are lost.
    pub(crate) fn repeat(&mut self, plan: &Plan, packet: u64, length: u32) -> u32 {
        let mut start = self.next;
        if packet >= start.packet {
            return 0;
        }
        while start.packet > packet {
            start.retreat(plan, packet);
        }
        let end = packet + u64::from(length.div_ceil(plan.setup().mtu).max(1));
        if end < start.message_end() {
            return self.repeats.add(plan, start, end.min(self.next.packet));
        }
        let bytes = self.repeats.add(plan, start, packet + 1);
        start.packet = end - 1;
        bytes + self.repeats.add(plan, start, end.min(self.next.packet))
    }

    /// Goes back to `packet` if that has been sent, and returns the bytes to send again.
    pub(crate) fn rewind(&mut self, plan: &Plan, packet: u64) -> u32 {
        let mut bytes = 0;
        while self.next.packet > packet {
            let data = self.next.retreat(plan, packet);
            bytes += if self.next.verb == Verb::Read { data } else { 0 };
            self.restarts = true;
        }
        bytes as u32
    }
}
