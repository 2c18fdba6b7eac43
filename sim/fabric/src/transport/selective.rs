//! What selective repeat adds to a requester.

use super::cursor::Cursor;
use super::holes::Holes;
use super::scoreboard::Scoreboard;
use super::{News, Refusal, Segment};
use crate::plan::Cap;
use crate::{Plan, Verb};

/// The scoreboard of requests, the holes in responses, and the cap on new packets. The NIC is rung only for packets
/// within the cap, so that its own window stays free to count what is really in flight.
pub(super) struct Selective {
    pub board: Scoreboard,
    holes: Holes,
    /// The NIC has been rung for all before this.
    pub rung: Cursor,
    cap: Cap,
}

impl Selective {
    pub(super) fn new(start: Cursor, cap: Cap) -> Self {
        Self { board: Scoreboard::default(), holes: Holes::new(start), rung: start, cap }
    }

    /// Whether [`Self::ring`] may have bytes.
    pub(super) fn may_ring(&self, posted: u64) -> bool {
        self.rung.packet < posted || self.holes.unrung > 0
    }

    /// The bytes to ring for new holes, and for what is posted and has come within the cap.
    pub(super) fn ring(&mut self, plan: &Plan, posted: u64) -> u32 {
        let room = self.cap.span.min(self.cap.in_flight.saturating_add(self.board.arrived));
        let limit = posted.min(self.board.base.saturating_add(room));
        let mut bytes = std::mem::take(&mut self.holes.unrung);
        while let Some((start, _)) = self.rung.pass_message(plan, limit) {
            // One request asks for a whole READ.
            if start.verb == Verb::Read {
                self.rung.packet = start.message_end();
            }
            bytes += start.requests_until(self.rung.packet) as u32;
        }
        bytes
    }

    /// The packet to send again, if there is one.
    pub(super) fn resend(&mut self, plan: &Plan, allowance: u32) -> Option<Result<Segment, Refusal>> {
        let Some(lost) = self.board.first_lost() else { return self.holes.ask(plan).map(Ok) };
        let again = Segment { is_retransmission: true, has_tokens: false, ..lost };
        Some(again.within(allowance).inspect(|_| self.board.resend()))
    }

    /// Takes an ACK of all before `expected`, or a NAK that also names a request which came `early`.
    pub(super) fn acknowledge(&mut self, plan: &Plan, expected: u64, early: Option<u64>) -> News {
        self.holes.reach(plan, expected);
        let arrived = self.board.advance(expected) + early.map_or(0, |packet| self.board.note_arrival(packet));
        News { arrived, lost: self.board.find_losses(), is_progress: arrived > 0 }
    }

    /// Takes a response, which shows that its request and all before that have arrived.
    pub(super) fn take_response(&mut self, plan: &Plan, packet: u64) -> News {
        self.holes.reach(plan, packet);
        let news = self.holes.fill(plan, packet);
        News { arrived: news.arrived + self.board.advance_by_response(packet + 1), ..news }
    }

    /// Gives up on all that is in flight, and returns its bytes.
    pub(super) fn time_out(&mut self, plan: &Plan) -> u32 {
        self.board.time_out() + self.holes.time_out(plan, self.board.base)
    }

    /// Gives up on as little as will draw a reply, and returns its bytes.
    pub(super) fn probe(&mut self, plan: &Plan) -> u32 {
        if self.board.in_flight > 0 { self.board.give_up_last() } else { self.holes.time_out(plan, self.board.base) }
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.board.in_flight > 0 || self.holes.is_waiting(self.board.base)
    }
}
