//! The gaps in what one end receives, for the NIC to tell an overflow from random loss.

use weir_model::nic::Gap;

use super::cursor::Cursor;
use crate::packet::End;
use crate::{Plan, Recovery, Verb};

/// Follows the packets that come out of order. Go-back-N discards those, but they still show how many are lost.
pub(super) struct Gaps {
    /// After the last of them.
    next: Cursor,
    /// The packet that was expected then.
    expected: u64,
    /// The packets since the last gap.
    arrived: u64,
}

impl Gaps {
    pub(super) fn new(expected: Cursor) -> Self {
        Self { next: expected, expected: expected.packet, arrived: expected.packet }
    }

    /// Takes a packet that reaches `end` ahead of the `expected` one, and returns the new gap before it, if any.
    pub(super) fn before(&mut self, plan: &Plan, end: End, expected: &Cursor, packet: u64) -> Option<Gap> {
        let (was_expected, next) = (std::mem::replace(&mut self.expected, expected.packet), &mut self.next);
        let (is_selective, went_back) = (plan.setup().recovery != Recovery::GoBackN, packet < next.packet);
        if is_selective && went_back {
            return None;
        }
        self.arrived += expected.packet.saturating_sub(if is_selective { next.packet } else { was_expected });
        if went_back || expected.packet > next.packet {
            *next = *expected;
        }
        let (takes_requests, mut missing) = (end.side() == 1, 0);
        while let Some((start, packets)) = next.pass_message(plan, packet) {
            missing += match (start.verb == Verb::Read, takes_requests) {
                (true, true) => 1,
                (false, false) => 0,
                _ => packets,
            };
        }
        // A responder may go back to a later READ than the expected one, and so skip packets without losing them.
        let missing = if went_back && !takes_requests { missing.min(1) } else { missing };
        next.enter(plan);
        next.packet = if next.verb == Verb::Read && takes_requests { next.message_end() } else { packet + 1 };
        let narrow = |packets: u64| packets.try_into().unwrap_or(u16::MAX);
        let gap = (missing > 0).then(|| Gap { missing: narrow(missing), arrived: narrow(self.arrived) });
        self.arrived = if gap.is_some() { 1 } else { self.arrived + 1 };
        gap
    }
}
