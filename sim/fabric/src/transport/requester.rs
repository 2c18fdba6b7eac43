//! The end that posts messages.

use std::ops::Range;

use weir_model::frame::Opcode;
use weir_model::nic::Gap;
use weir_model::units::{Bytes, Psn};

use super::cursor::{Cursor, MESSAGE_PACKETS};
use super::gaps::Gaps;
use super::selective::Selective;
use super::{News, Refusal, Segment};
use crate::packet::End;
use crate::{Kind, Packet, Plan, Verb};

/// What a READ's response is to the requester.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Response {
    /// It is the next, and acknowledges this many bytes of requests.
    Next(u32),
    /// It has come before.
    Stale,
    /// It is this packet, and follows a gap, of which it is or is not the first sign.
    AfterGap { packet: u64, is_first: bool },
}

/// `acked <= next <= posted`
pub(crate) struct Requester {
    next: Cursor,
    acked: Cursor,
    /// The bytes between the two.
    in_flight: u32,
    /// Up to here, the packets from `next` on are full ones in the middle of a message, and need no scoreboard.
    middle_until: u64,
    /// The furthest that `next` was before any rewind.
    furthest: u64,
    /// The responder has every request before this packet. `acked` follows, but passes a READ only with its data,
    /// which may have been lost.
    confirmed: u64,
    /// Whether `posted` is short of the flows that are ready.
    has_more: bool,
    has_seen_gap: bool,
    /// A message that may be deflected ends here. Nothing follows it until it is acknowledged, so nothing overtakes it.
    alone_until: u64,
    /// Its packets still get tokens. They do not after a rewind, which would mix them with packets that have none.
    has_tokens: bool,
    /// The places, in [`Plan::messages`], of its flows that are not yet ready.
    unready: Range<u32>,
    posted: Cursor,
    /// Under selective repeat, in which `next` never goes back.
    selective: Option<Box<Selective>>,
    /// Those in its responses, from the first on.
    gaps: Option<Box<Gaps>>,
}

impl Requester {
    pub(crate) fn new(plan: &Plan, end: End) -> Self {
        let (start, unready) = (Cursor::new(plan, end), plan.connections[end.connection()].messages.clone());
        Self {
            next: start,
            acked: start,
            in_flight: 0,
            middle_until: 0,
            furthest: 0,
            confirmed: 0,
            has_more: false,
            has_seen_gap: false,
            alone_until: 0,
            has_tokens: false,
            unready,
            posted: start,
            selective: plan.cap_of(end).map(|cap| Box::new(Selective::new(start, cap))),
            gaps: None,
        }
    }

    /// Takes on the next flow if it `is_ready`, and returns it.
    pub(crate) fn accept(&mut self, plan: &Plan, is_ready: impl Fn(u32) -> bool) -> Option<u32> {
        let flow =
            self.unready.clone().next().map(|place| plan.messages[place as usize]).filter(|&flow| is_ready(flow))?;
        (self.unready.start, self.has_more) = (self.unready.start + 1, true);
        Some(flow)
    }

    /// Whether [`Self::post`] may have something to do.
    #[inline]
    pub(crate) fn may_post(&self) -> bool {
        self.has_room() || self.selective.as_ref().is_some_and(|selective| selective.may_ring(self.posted.packet))
    }

    /// Whether there is a message to post, and room for it.
    #[inline]
    fn has_room(&self) -> bool {
        self.has_more
            && self.posted.packet - self.acked.packet <= MESSAGE_PACKETS
            && self.acked.packet >= self.alone_until
    }

    /// The next bytes to ring, if there are any.
    pub(crate) fn post(&mut self, plan: &Plan) -> Option<u32> {
        while self.has_room() {
            let posted = &mut self.posted;
            let is_idle = posted.packet == self.acked.packet;
            posted.enter(plan);
            let end = posted.message_end();
            let bytes = posted.requests_until(end) as u32;
            posted.packet = end;
            self.has_more = !posted.is_at_end() || posted.place + 1 < self.unready.start;
            self.has_tokens = plan.deflects() && is_idle && !self.has_more && plan.may_deflect(posted.flow as usize);
            self.alone_until = if self.has_tokens { end } else { 0 };
            if self.selective.is_none() {
                return Some(bytes);
            }
        }
        Some(self.selective.as_mut()?.ring(plan, self.posted.packet)).filter(|bytes| *bytes > 0)
    }

    /// The packet for a grant.
    #[inline(always)]
    pub(crate) fn send(&mut self, plan: &Plan, allowance: u32) -> Result<Segment, Refusal> {
        let next = &mut self.next;
        if next.packet >= self.middle_until || allowance != plan.setup().mtu {
            return self.send_any(plan, allowance);
        }
        let segment = Segment {
            flow: next.flow,
            opcode: if next.verb == Verb::Write { Opcode::write(false, false) } else { Opcode::send(false, false) },
            psn: next.psn(plan),
            payload: allowance as u16,
            detail: 0,
            is_retransmission: next.packet < self.furthest,
            has_tokens: self.has_tokens,
            #[cfg(test)]
            offset: next.payload_before(next.packet),
        };
        next.packet += 1;
        self.in_flight += allowance;
        Ok(segment)
    }

    #[inline(never)]
    fn send_any(&mut self, plan: &Plan, allowance: u32) -> Result<Segment, Refusal> {
        if let Some(again) = self.selective.as_mut().and_then(|selective| selective.resend(plan, allowance)) {
            return again;
        }
        let next = &mut self.next;
        if next.packet == self.selective.as_ref().map_or(self.posted.packet, |selective| selective.rung.packet) {
            return Err(Refusal::Needless);
        }
        next.enter(plan);
        let (first, message_end) = (next.starts_message(), next.message_end());
        let last = next.packet + 1 == message_end;
        let (opcode, end, payload) = match next.verb {
            Verb::Write => (Opcode::write(first, last), next.packet + 1, next.payload_until(next.packet + 1)),
            Verb::Send => (Opcode::send(first, last), next.packet + 1, next.payload_until(next.packet + 1)),
            Verb::Read => (Opcode::READ_REQUEST, message_end, 0),
        };
        let segment = Segment {
            flow: next.flow,
            opcode,
            psn: next.psn(plan),
            payload: payload as u16,
            detail: if opcode.has_reth() { next.payload_until(message_end) as u32 } else { 0 },
            is_retransmission: next.packet < self.furthest,
            has_tokens: self.has_tokens,
            #[cfg(test)]
            offset: next.payload_before(next.packet),
        }
        .within(allowance)?;
        next.packet = end;
        self.in_flight += segment.bytes();
        match &mut self.selective {
            Some(selective) => selective.board.add(segment, end),
            None => self.middle_until = message_end - 1,
        }
        Ok(segment)
    }

    /// Learns that the peer has every request before `expected`. Returns the bytes newly acknowledged, or `None` if the
    /// news is stale. What a rewind has returned to the NIC's backlog cannot be taken out again, so it is sent anyway.
    #[inline]
    pub(crate) fn acknowledge(&mut self, plan: &Plan, expected: Psn, complete: impl FnMut(u32)) -> Option<u32> {
        let progress = u64::try_from(self.acked.distance_to(plan, expected)).ok()?;
        self.confirmed = self.confirmed.max(self.acked.packet + progress);
        let limit = self.confirmed.min(self.next.packet);
        if limit >= self.acked.end || self.acked.verb == Verb::Read {
            return Some(self.settle(plan, complete));
        }
        // All but a flow's last packet are full.
        let bytes = (limit - std::mem::replace(&mut self.acked.packet, limit)) as u32 * plan.setup().mtu;
        self.in_flight -= bytes;
        Some(bytes)
    }

    /// Under selective repeat, takes the rest of a reply after [`Self::acknowledge`], in place of whose bytes it tells.
    #[inline]
    pub(crate) fn acknowledge_selectively(&mut self, plan: &Plan, reply: &Packet) -> Option<News> {
        let selective = self.selective.as_mut()?;
        let number = |psn| self.acked.packet.checked_add_signed(self.acked.distance_to(plan, psn));
        if reply.kind != Kind::Data {
            let early = if reply.kind == Kind::Nak { number(Psn::new(reply.detail)) } else { None };
            return Some(selective.acknowledge(plan, self.confirmed, early));
        }
        let packet = number(reply.psn)?;
        self.confirmed = self.confirmed.max(packet + 1);
        Some(selective.take_response(plan, packet))
    }

    /// The new gap before a response that has come out of order to `end`, if there is one.
    pub(crate) fn gap_before(&mut self, plan: &Plan, end: End, packet: u64) -> Option<Gap> {
        self.gaps.get_or_insert_with(|| Box::new(Gaps::new(self.acked))).before(plan, end, &self.acked, packet)
    }

    /// Takes a response, after [`Self::acknowledge`] has taken its sequence number.
    pub(crate) fn take_response(&mut self, plan: &Plan, psn: Psn, mut complete: impl FnMut(u32)) -> Response {
        match self.acked.distance_to(plan, psn) {
            ahead @ 1.. => {
                let is_first = !std::mem::replace(&mut self.has_seen_gap, true);
                Response::AfterGap { packet: self.acked.packet + ahead as u64, is_first }
            }
            0 if self.acked.packet < self.next.packet => {
                self.has_seen_gap = false;
                self.acked.enter(plan);
                Response::Next(self.pass(self.acked.packet + 1, &mut complete) + self.settle(plan, complete))
            }
            // The request is about to be sent again, for what is left. If nothing is, its grant will be needless.
            0 => {
                self.has_seen_gap = false;
                self.acked.enter(plan);
                self.in_flight += self.acked.requests_until(self.acked.packet + 1) as u32;
                self.pass(self.acked.packet + 1, complete);
                self.next = self.acked;
                Response::Next(0)
            }
            _ => Response::Stale,
        }
    }

    #[inline(never)]
    fn settle(&mut self, plan: &Plan, mut complete: impl FnMut(u32)) -> u32 {
        let (limit, mut bytes) = (self.confirmed.min(self.next.packet), 0);
        while self.acked.packet < limit {
            self.acked.enter(plan);
            if self.acked.verb == Verb::Read {
                break;
            }
            bytes += self.pass(limit.min(self.acked.end), &mut complete);
        }
        bytes
    }

    #[inline]
    fn pass(&mut self, packet: u64, mut complete: impl FnMut(u32)) -> u32 {
        let bytes = self.acked.requests_until(packet) as u32;
        self.acked.packet = packet;
        self.in_flight -= bytes;
        if self.acked.is_at_end() {
            complete(self.acked.flow);
        }
        bytes
    }

    /// The sequence number of an ACK that came after a rewind, if it covers what has been sent again since.
    pub(crate) fn late_ack(&self, plan: &Plan) -> Option<Psn> {
        let mut head = self.acked;
        (self.is_waiting() && self.confirmed > head.packet).then(|| head.enter(plan))?;
        (head.verb != Verb::Read).then(|| head.psn(plan))
    }

    /// The flow and the sequence number of the last packet posted, unless the responder is known to have it.
    pub(crate) fn last_unconfirmed(&self, plan: &Plan) -> Option<(u32, Psn)> {
        let is_open = self.confirmed.max(self.acked.packet) < self.posted.packet;
        is_open.then(|| (self.posted.flow, self.posted.psn(plan).advanced(u32::MAX)))
    }

    /// Gives up on all that is in flight, and returns the bytes to send again.
    pub(crate) fn rewind(&mut self, plan: &Plan) -> u32 {
        self.has_tokens = false;
        if let Some(selective) = &mut self.selective {
            return selective.time_out(plan);
        }
        (self.furthest, self.middle_until) = (self.furthest(), 0);
        self.next = self.acked;
        std::mem::take(&mut self.in_flight)
    }

    /// Under selective repeat, prepares to find a lost tail, and returns the bytes to send again for that. A message that
    /// may be deflected is left alone, since the probe could overtake it.
    pub(crate) fn probe(&mut self, plan: &Plan) -> u32 {
        self.selective.as_mut().filter(|_| !self.has_tokens).map_or(0, |selective| selective.probe(plan))
    }

    /// Whether anything is in flight.
    #[inline]
    pub(crate) fn is_waiting(&self) -> bool {
        self.selective.as_ref().map_or(self.acked.packet < self.next.packet, |selective| selective.is_waiting())
    }

    /// Whether anything that is posted has yet to be sent.
    pub(crate) fn has_unsent(&self) -> bool {
        self.next.packet < self.posted.packet
    }

    /// Whether it has reached `window`, where 0 is none, or selective repeat's cap.
    pub(crate) fn fills(&self, window: u32) -> bool {
        let in_flight = self.selective.as_ref().map_or(self.in_flight, |selective| selective.board.in_flight);
        (1..=in_flight).contains(&window)
            || self.selective.as_ref().is_some_and(|selective| selective.rung.packet == self.next.packet)
    }

    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        self.acked.is_at_end() && self.acked.place + 1 == self.unready.end
    }

    /// How many packets are acknowledged, and how many sent.
    #[inline]
    pub(crate) fn progress(&self) -> (u64, u64) {
        (self.acked.packet, self.next.packet)
    }

    /// How many have ever been sent.
    pub(crate) fn furthest(&self) -> u64 {
        self.furthest.max(self.next.packet)
    }

    /// The oldest flow that is not complete, or else the last, and how much of it is acknowledged.
    pub(crate) fn head(&self, plan: &Plan) -> (u32, Bytes) {
        let mut head = self.acked;
        if !self.is_done() {
            head.enter(plan);
        }
        (head.flow, Bytes(head.payload_before(head.packet)))
    }
}
