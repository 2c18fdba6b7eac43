//! Selective repeat for READs, at the requester: the responses that are missing, and the requests that ask for them again.
//!
//! A responder sends responses and ACKs in order, and what is asked for again in the order of asking. So a reply shows that
//! the responses before it are lost, and a repeated response does the same for the repeated requests before its own.

use std::collections::VecDeque;

use weir_model::frame::Opcode;

use super::cursor::Cursor;
use super::{News, Segment};
use crate::{Plan, Verb};

/// Responses of one message, from `start` up to `end`. Its request is one byte to the NIC, in flight until it is filled.
#[derive(Clone, Copy)]
struct Hole {
    start: Cursor,
    end: u64,
}

impl Hole {
    fn has(&self, packet: u64) -> bool {
        (self.start.packet..self.end).contains(&packet)
    }
}

pub(super) struct Holes {
    /// Each response before this has arrived, or is in a hole.
    seen: Cursor,
    /// Those whose request waits for a grant, and those whose request is sent, each in that order.
    wanted: VecDeque<Hole>,
    asked: VecDeque<Hole>,
    /// How many of the first the NIC has yet to be rung for.
    pub unrung: u32,
}

impl Holes {
    pub(super) fn new(start: Cursor) -> Self {
        Self { seen: start, wanted: VecDeque::new(), asked: VecDeque::new(), unrung: 0 }
    }

    fn want(&mut self, start: Cursor, end: u64) {
        self.wanted.push_back(Hole { start, end });
        self.unrung += 1;
    }

    /// Learns that the responder has sent all responses before `packet`.
    pub(super) fn reach(&mut self, plan: &Plan, packet: u64) {
        while let Some((start, packets)) = self.seen.pass_message(plan, packet) {
            if start.verb == Verb::Read {
                self.want(start, start.packet + packets);
            }
        }
    }

    /// Takes a response, after [`Self::reach`] has got there.
    pub(super) fn fill(&mut self, plan: &Plan, packet: u64) -> News {
        let mut news = News { is_progress: true, ..News::default() };
        if packet == self.seen.packet {
            self.seen.pass_message(plan, packet + 1);
        } else if let Some(place) = self.asked.iter().position(|hole| hole.has(packet)) {
            self.wanted.extend(self.asked.drain(..place));
            let hole = self.asked[0];
            news.lost = place as u32;
            news.arrived = trim(&mut self.asked, 0, packet).into();
            self.want_before(hole, packet);
        } else if let Some(place) = self.wanted.iter().position(|hole| hole.has(packet)) {
            let hole = self.wanted[place];
            trim(&mut self.wanted, place, packet);
            self.want_before(hole, packet);
        } else {
            news.is_progress = false;
        }
        news
    }

    fn want_before(&mut self, hole: Hole, packet: u64) {
        if hole.start.packet < packet {
            self.want(hole.start, packet);
        }
    }

    /// The next request, if one is wanted. For a hole that nothing has followed, it asks for all the rest of the message.
    pub(super) fn ask(&mut self, plan: &Plan) -> Option<Segment> {
        let Hole { start, end } = *self.wanted.front()?;
        self.asked.extend(self.wanted.pop_front());
        Some(Segment {
            flow: start.flow,
            opcode: Opcode::READ_REQUEST,
            psn: start.psn(plan),
            payload: 0,
            detail: start.payload_until(if end == self.seen.packet { start.message_end() } else { end }) as u32,
            is_retransmission: true,
            has_tokens: false,
            #[cfg(test)]
            offset: start.payload_before(start.packet),
        })
    }

    /// Gives up on the requests that are sent, and returns their bytes. The next response is lost too, if it is `owed`.
    pub(super) fn time_out(&mut self, plan: &Plan, owed: u64) -> u32 {
        let bytes = self.asked.len() as u32;
        self.wanted.append(&mut self.asked);
        if self.wanted.iter().all(|hole| hole.end < self.seen.packet) {
            self.reach(plan, owed.min(self.seen.packet + 1));
        }
        bytes
    }

    /// Whether a request is in flight, or else none is wanted and a response before `owed` has yet to come.
    pub(super) fn is_waiting(&self, owed: u64) -> bool {
        !self.asked.is_empty() || self.wanted.is_empty() && self.seen.packet < owed
    }
}

/// Has a hole begin after `packet`, and returns whether that is the end of it.
fn trim(holes: &mut VecDeque<Hole>, place: usize, packet: u64) -> bool {
    holes[place].start.packet = packet + 1;
    holes[place].end == packet + 1 && holes.remove(place).is_some()
}
