//! In-order deflection: a short message that meets a long queue takes another port of its route, all of it.
//!
//! Only packets with [tokens](crate::frame::Bth::tokens) are deflected. A sender gives them to a message only while its
//! QP has no other in the fabric, so a message that stays in order keeps the whole QP in order.

use crate::frame::{Bth, Lid};

/// The messages that one input of the hardware can have under way on a detour.
pub const ENTRIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    /// A QP is known by its far end.
    key: (Lid, u32),
    port: u16,
    /// The period of its last packet.
    period: u64,
}

/// A packet's way round a long queue. It costs a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detour {
    /// The output.
    pub port: u16,
    /// The packet is its message's first.
    pub is_new: bool,
}

/// One input's table of deflected messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deflector {
    entries: Vec<Entry>,
    capacity: usize,
    /// Detours take turns, from the first port after this one.
    last_port: u16,
}

impl Deflector {
    /// An empty table with room for so many messages.
    pub fn new(capacity: usize) -> Self {
        Self { entries: Vec::new(), capacity, last_port: 0 }
    }

    /// Whether a packet without tokens can make no difference to it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Takes a packet for `dest` that would leave by `usual`, one of its route's `ports`.
    ///
    /// An entry lasts until its message's last packet, or one of its QP that shows the message to be over. If those are
    /// lost, it lasts until a whole `period` of the ageing time has had no packet. None is ever evicted.
    pub fn route(
        &mut self,
        period: u64,
        (dest, bth): (Lid, &Bth),
        usual: u16,
        ports: &[u16],
        is_long: impl Fn(u16) -> bool,
    ) -> Option<Detour> {
        let (key, opcode) = ((dest, bth.dest_qp), bth.opcode);
        if !opcode.is_part_of_message() || opcode.is_read_response() {
            return None;
        }
        self.entries.retain(|entry| period <= entry.period + 1);
        let known = self.entries.iter().position(|entry| entry.key == key).map(|at| self.entries.swap_remove(at));
        let port = if bth.tokens == 0 {
            return None;
        } else if opcode.starts_message() {
            let has_room = opcode.ends_message() || known.is_some() || self.entries.len() < self.capacity;
            let detours = ports.iter().copied().filter(|&port| has_room && is_long(usual) && !is_long(port));
            self.last_port = detours.min_by_key(|&port| (port <= self.last_port, port))?;
            self.last_port
        } else {
            known?.port
        };
        self.entries.extend((!opcode.ends_message()).then_some(Entry { key, port, period }));
        Some(Detour { port, is_new: opcode.starts_message() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Opcode;

    const FIRST: Opcode = Opcode::WRITE_FIRST;
    const MIDDLE: Opcode = Opcode::WRITE_MIDDLE;
    const LAST: Opcode = Opcode::WRITE_LAST;
    const ONLY: Opcode = Opcode::WRITE_ONLY;

    /// A table of two entries, for a route of ports 1 to 4 whose usual one is 2. It takes the period, the QP, the
    /// opcode, the tokens and the ports with long queues.
    fn table() -> impl FnMut(u64, u32, Opcode, u8, &[u16]) -> Option<u16> {
        let mut deflector = Deflector::new(2);
        move |period, dest_qp, opcode, tokens, long| {
            let bth = Bth { opcode, dest_qp, tokens, ..Bth::default() };
            Some(deflector.route(period, (Lid(7), &bth), 2, &[1, 2, 3, 4], |port| long.contains(&port))?.port)
        }
    }

    #[test]
    fn only_the_first_packet_looks_at_the_queues() {
        let mut route = table();
        assert_eq!(
            [route(0, 1, FIRST, 1, &[2]), route(0, 1, MIDDLE, 1, &[1]), route(0, 1, LAST, 1, &[])],
            [Some(1); 3]
        );
        assert_eq!([route(0, 1, FIRST, 1, &[]), route(0, 1, MIDDLE, 1, &[2]), route(0, 1, LAST, 1, &[2])], [None; 3]);
    }

    #[test]
    fn short_queues_take_turns_and_a_detour_needs_one_and_a_token() {
        let mut route = table();
        assert_eq!([(); 3].map(|()| route(0, 1, ONLY, 1, &[2, 3])), [Some(1), Some(4), Some(1)]);
        assert_eq!([route(0, 1, ONLY, 1, &[1, 2, 3, 4]), route(0, 1, ONLY, 0, &[2])], [None; 2]);
    }

    #[test]
    fn a_full_table_deflects_only_single_packets_until_an_entry_ends_or_ages() {
        let mut route = table();
        assert_eq!([1, 2, 3].map(|qp| route(0, qp, FIRST, 1, &[2])), [Some(1), Some(3), None]);
        assert_eq!([route(1, 4, ONLY, 1, &[2]), route(1, 4, FIRST, 1, &[2])], [Some(4), None]);
        assert_eq!(route(1, 1, MIDDLE, 1, &[]), Some(1));
        assert_eq!([4, 5].map(|qp| route(2, qp, FIRST, 1, &[2])), [Some(1), None]);
        assert_eq!([route(2, 1, LAST, 1, &[]), route(2, 6, FIRST, 1, &[2])], [Some(1), Some(3)]);
    }

    #[test]
    fn a_retransmission_frees_the_entry_but_a_response_or_an_ack_does_not() {
        let mut route = table();
        route(0, 1, FIRST, 1, &[2]);
        assert_eq!(
            [Opcode::ACKNOWLEDGE, Opcode::read_response(true, true)].map(|it| route(0, 1, it, 0, &[])),
            [None; 2]
        );
        assert_eq!([1, 0, 1].map(|tokens| route(0, 1, MIDDLE, tokens, &[])), [Some(1), None, None]);
    }
}
