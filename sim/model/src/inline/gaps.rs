//! The gaps among the packets that a QP receives.

use super::{Class, InlineSettings};
use crate::frame::Opcode;
use crate::nic::Gap;
use crate::units::Psn;

/// A jump of 2^this packets or more is a new connection's first number, and no gap.
pub const LONGEST_GAP_BITS: usize = 12;

/// Follows a QP's requests, or its READ responses, by their sequence numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GapFinder {
    /// The number after the last packet's, and whether the next must have it.
    expected: Psn,
    is_expecting: bool,
    /// The packets since the last gap.
    arrived: u16,
}

impl GapFinder {
    /// Takes a packet that is no ACK, and returns the gap before it. A READ takes the numbers of all its responses, and
    /// other requests take those between two READs.
    pub fn take(&mut self, settings: &InlineSettings, opcode: Opcode, psn: Psn) -> Option<Gap> {
        let is_open_ended = match Class::of(opcode) {
            Some(Class::Response) => matches!(opcode.0 & 31, 15 | 16),
            _ => opcode.0 & 31 == Opcode::READ_REQUEST.0,
        };
        let ahead = psn.since(self.expected);
        let missing = Some(ahead).filter(|it| self.is_expecting && (1..1 << LONGEST_GAP_BITS).contains(it));
        // Under selective repeat an earlier packet fills a gap, and the later ones do not come again.
        if settings.go_back_n == 1 || !(-(1 << LONGEST_GAP_BITS)..0).contains(&ahead) {
            (self.expected, self.is_expecting) = (psn.advanced(1), !is_open_ended);
        }
        let gap = missing.map(|missing| Gap { missing: missing as u16, arrived: self.arrived });
        self.arrived = if gap.is_some() { 1 } else { self.arrived.saturating_add(1) };
        gap
    }
}
