//! The reliable connection: RDMA WRITE with cumulative ACKs, NAKs and go-back-N.
//!
//! It knows nothing of rates or of time, so the same code serves the model's NIC and an external one. Packets are
//! counted from the start of the flow; only the wire has sequence numbers that wrap.

use weir_model::frame::Opcode;
use weir_model::units::{Bytes, Psn};

/// A longer flow is sent as several messages, of which two are posted at a time. That keeps a message within the 2 GiB
/// of a WRITE, a QP's bytes within the NIC's 32 bits, and its packets within half of the sequence numbers.
const MESSAGE_PACKETS: u64 = 1 << 18;

/// A packet that a [`Requester`] sends.
pub(crate) struct Segment {
    pub opcode: Opcode,
    pub psn: Psn,
    pub payload: u16,
    /// The message's length in its first packet, else 0.
    pub message_len: u32,
    /// The bytes of its grant that it leaves unused.
    pub unused: u32,
    pub is_retransmission: bool,
}

/// The sending end. The byte counts that it returns are the NIC's, in which an empty message is one byte.
pub(crate) struct Requester {
    size: u64,
    mtu: u64,
    first_psn: Psn,
    packets: u64,
    /// `acked <= next <= furthest <= posted <= packets`
    acked: u64,
    next: u64,
    furthest: u64,
    posted: u64,
}

impl Requester {
    pub fn new(size: Bytes, mtu: u32, first_psn: Psn) -> Self {
        let packets = size.0.div_ceil(mtu.into()).max(1);
        Self { size: size.0, mtu: mtu.into(), first_psn, packets, acked: 0, next: 0, furthest: 0, posted: 0 }
    }

    /// Posts the next message if there is room for it, and returns the bytes to ring.
    pub fn post(&mut self) -> Option<u32> {
        (self.posted < self.packets && self.posted - self.acked <= MESSAGE_PACKETS).then(|| {
            let start = self.posted;
            self.posted = self.packets.min(start + MESSAGE_PACKETS);
            self.charge(start, self.posted)
        })
    }

    /// The packet for a grant. There is none if a rewind has put a larger packet first.
    pub fn send(&mut self, allowance: u32) -> Option<Segment> {
        let index = self.next;
        if index == self.posted {
            return None;
        }
        let unused = allowance.checked_sub(self.charge(index, index + 1))?;
        let is_retransmission = index < self.furthest;
        self.next += 1;
        self.furthest = self.furthest.max(self.next);
        let first = index.is_multiple_of(MESSAGE_PACKETS);
        Some(Segment {
            opcode: Opcode::write(first, self.next == self.packets || self.next.is_multiple_of(MESSAGE_PACKETS)),
            psn: self.first_psn.advanced(index as u32),
            payload: self.payload(index, self.next) as u16,
            message_len: if first { self.payload(index, index + MESSAGE_PACKETS) as u32 } else { 0 },
            unused,
            is_retransmission,
        })
    }

    /// Learns that the peer has every packet before `expected`. Returns the bytes newly acknowledged, or `None` if the
    /// news is stale. What a rewind has returned to the NIC's backlog cannot be taken out again, so it is sent anyway.
    pub fn acknowledge(&mut self, expected: Psn) -> Option<u32> {
        let progress = u64::try_from(expected.since(self.first_psn.advanced(self.acked as u32))).ok()?;
        let start = self.acked;
        self.acked = self.next.min(start + progress);
        Some(self.charge(start, self.acked))
    }

    /// Goes back to the oldest unacknowledged packet, and returns the bytes to send again.
    pub fn rewind(&mut self) -> u32 {
        let end = std::mem::replace(&mut self.next, self.acked);
        self.charge(self.acked, end)
    }

    pub fn is_waiting(&self) -> bool {
        self.acked < self.next
    }

    pub fn is_done(&self) -> bool {
        self.acked == self.packets
    }

    pub fn acked(&self) -> Bytes {
        Bytes(self.payload(0, self.acked))
    }

    fn payload(&self, start: u64, end: u64) -> u64 {
        self.size.min(end * self.mtu) - self.size.min(start * self.mtu)
    }

    fn charge(&self, start: u64, end: u64) -> u32 {
        self.payload(start, end).max(end - start) as u32
    }
}

/// What a [`Responder`] makes of a packet.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    /// It was the next or a duplicate. The number is the last received in order.
    Ack(Psn),
    /// It is the first after a gap. The number is the one expected.
    Nak(Psn),
    /// It follows a gap that has had its NAK.
    Silence,
}

/// The receiving end.
pub(crate) struct Responder {
    expected: Psn,
    messages: u32,
    has_sent_nak: bool,
}

impl Responder {
    pub fn new(first_psn: Psn) -> Self {
        Self { expected: first_psn, messages: 0, has_sent_nak: false }
    }

    pub fn receive(&mut self, opcode: Opcode, psn: Psn) -> Reply {
        match psn.since(self.expected) {
            1.. if std::mem::replace(&mut self.has_sent_nak, true) => return Reply::Silence,
            1.. => return Reply::Nak(self.expected),
            0 => {
                let ends_message = matches!(opcode, Opcode::WRITE_LAST | Opcode::WRITE_ONLY);
                *self = Self { messages: self.messages + u32::from(ends_message), ..Self::new(psn.advanced(1)) };
            }
            _ => {}
        }
        Reply::Ack(self.expected.advanced(u32::MAX))
    }

    /// How many messages are complete, as the 24 bits of an AETH.
    pub fn messages(&self) -> u32 {
        self.messages & 0xff_ffff
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAST: Psn = Psn::new(0xff_ffff);

    #[test]
    fn a_gap_draws_one_nak_and_a_duplicate_an_ack() {
        let mut responder = Responder::new(LAST);
        let replies = [0, 2, 3, 0, 1, 3].map(|index| responder.receive(Opcode::WRITE_MIDDLE, LAST.advanced(index)));
        let (zero, one) = (Psn::new(0), Psn::new(1));
        use Reply::*;
        assert_eq!(replies, [Ack(LAST), Nak(zero), Silence, Ack(LAST), Ack(zero), Nak(one)]);
    }

    #[test]
    fn a_grant_that_a_rewind_overtakes_is_cancelled_or_partly_used() {
        let mut requester = Requester::new(Bytes(1500), 1000, LAST);
        assert_eq!(requester.post(), Some(1500));
        requester.send(1000).unwrap();
        assert_eq!(requester.rewind(), 1000);
        assert!(requester.send(500).is_none());
        assert!(requester.send(1000).unwrap().is_retransmission);
        assert_eq!(requester.send(1000).unwrap().unused, 500);
        assert_eq!(requester.acknowledge(LAST.advanced(2)), Some(1500));
        assert_eq!(requester.acknowledge(LAST.advanced(1)), None);
        assert!(requester.is_done());
    }

    #[test]
    fn a_huge_flow_is_rung_in_pieces_that_fit_the_nics_counters() {
        let size = (5 << 30) + 7;
        let (mut requester, mut responder) = (Requester::new(Bytes(size), 4096, LAST), Responder::new(LAST));
        let (mut rung, mut announced) = (0, 0);
        while !requester.is_done() {
            rung += std::iter::from_fn(|| requester.post()).map(u64::from).sum::<u64>();
            assert!(rung - requester.acked().0 < 1 << 32);
            let segment = requester.send(4096).unwrap();
            announced += u64::from(segment.message_len);
            let Reply::Ack(psn) = responder.receive(segment.opcode, segment.psn) else { panic!("out of order") };
            requester.acknowledge(psn.advanced(1));
        }
        assert_eq!((rung, announced, responder.messages()), (size, size, 6));
    }
}
