//! What selective repeat adds to a requester.

use weir_model::units::Psn;

use super::cursor::Cursor;
use super::scoreboard::Scoreboard;
use crate::Plan;

/// The scoreboard, and the cap on new packets. The NIC is rung only for packets within the cap, so that its own window
/// stays free to count what is really in flight.
pub(super) struct Selective {
    pub board: Scoreboard,
    /// The NIC has been rung for all before this.
    pub rung: Cursor,
    cap: u64,
}

impl Selective {
    pub(super) fn new(start: Cursor, cap: u64) -> Self {
        Self { board: Scoreboard::default(), rung: start, cap }
    }

    /// The bytes to ring for what is posted and has come within the cap.
    pub(super) fn ring(&mut self, plan: &Plan, acked: u64, posted: u64) -> u32 {
        let (limit, mut bytes) = (posted.min(acked.saturating_add(self.cap)), 0);
        while self.rung.packet < limit {
            self.rung.enter(plan);
            let end = limit.min(self.rung.end);
            bytes += self.rung.data_until(end) as u32;
            self.rung.packet = end;
        }
        bytes
    }

    /// Takes an ACK, or a NAK that names a packet which has `arrived`. Returns the bytes that have left the fabric, and
    /// those found lost.
    pub(super) fn acknowledge(&mut self, plan: &Plan, acked: &Cursor, arrived: Option<Psn>) -> (u32, u32) {
        let early = arrived.and_then(|psn| acked.packet.checked_add_signed(acked.distance_to(plan, psn)));
        let bytes = self.board.advance(acked.packet) + early.map_or(0, |packet| self.board.note_arrival(packet));
        (bytes, self.board.find_losses())
    }
}
