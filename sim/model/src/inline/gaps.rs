//! The gaps among the packets that a QP receives.

use super::Class;
use crate::frame::Opcode;
use crate::nic::Gap;
use crate::units::Psn;

/// A jump of 2^this packets or more is a new connection's first number, and no gap.
pub const LONGEST_GAP_BITS: usize = 12;

/// Follows a QP's requests, or its READ responses, by their sequence numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GapFinder {
    /// The last packet, unless the next one's number need not follow its own.
    last: Option<Psn>,
    /// The packets since the last gap.
    arrived: u16,
}

impl GapFinder {
    /// Takes a packet that is no ACK, and returns the gap before it. A READ takes the numbers of all its responses, and
    /// other requests take those between two READs.
    pub fn take(&mut self, opcode: Opcode, psn: Psn) -> Option<Gap> {
        let is_open_ended = match Class::of(opcode) {
            Some(Class::Response) => matches!(opcode.0 & 31, 15 | 16),
            _ => opcode.0 & 31 == Opcode::READ_REQUEST.0,
        };
        let last = std::mem::replace(&mut self.last, Some(psn).filter(|_| !is_open_ended));
        let missing = last.map(|last| psn.since(last) - 1).filter(|it| (1..1 << LONGEST_GAP_BITS).contains(it));
        let gap = missing.map(|missing| Gap { missing: missing as u16, arrived: self.arrived });
        self.arrived = if gap.is_some() { 1 } else { self.arrived.saturating_add(1) };
        gap
    }
}
