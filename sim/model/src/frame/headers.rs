//! The fields of single headers.

use super::{array, be16, be32, len};
use crate::units::Psn;

/// An 802.1Q tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vlan {
    /// The priority code point, 0 to 7.
    pub priority: u8,
    /// The VLAN, 12 bits.
    pub id: u16,
}

impl Vlan {
    /// From the tag control information.
    pub const fn from_bits(bits: u16) -> Self {
        Self { priority: (bits >> 13) as u8, id: bits & 0xfff }
    }

    /// The tag control information.
    pub(super) const fn bits(self) -> u16 {
        (self.priority as u16) << 13 | self.id & 0xfff
    }
}

/// The two ECN bits of an IP header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ecn {
    /// Must not be marked.
    NotCapable = 0,
    /// ECT(1).
    Capable1 = 1,
    /// ECT(0), which RoCE senders use.
    #[default]
    Capable0 = 2,
    /// CE: a switch marked it.
    Congested = 3,
}

impl Ecn {
    /// From the low two bits of the TOS byte.
    pub const fn from_bits(tos: u8) -> Self {
        [Self::NotCapable, Self::Capable1, Self::Capable0, Self::Congested][(tos & 3) as usize]
    }

    /// Whether a switch may mark the packet.
    pub const fn is_capable(self) -> bool {
        !matches!(self, Self::NotCapable)
    }
}

/// The first byte of the base transport header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Opcode(pub u8);

impl Opcode {
    /// The first packet of an RDMA WRITE on a reliable connection.
    pub const WRITE_FIRST: Self = Self(0x06);
    /// A packet between the first and the last.
    pub const WRITE_MIDDLE: Self = Self(0x07);
    /// The last packet.
    pub const WRITE_LAST: Self = Self(0x08);
    /// An RDMA WRITE of one packet.
    pub const WRITE_ONLY: Self = Self(0x0a);
    /// An RDMA READ's request.
    pub const READ_REQUEST: Self = Self(0x0c);
    /// A response to it that is neither the first nor the last.
    pub const READ_RESPONSE_MIDDLE: Self = Self(0x0e);
    /// An ACK or a NAK.
    pub const ACKNOWLEDGE: Self = Self(0x11);
    /// A congestion notification packet.
    pub const CNP: Self = Self(0x81);
    /// A switch's notice of its load, in the range that InfiniBand leaves to manufacturers.
    pub const NOTICE: Self = Self(0xe1);
    /// A receiver's count of its senders, in the same range.
    pub const COUNT: Self = Self(0xe2);

    /// The opcode of a packet of an RDMA WRITE.
    pub const fn write(first: bool, last: bool) -> Self {
        match (first, last) {
            (true, true) => Self::WRITE_ONLY,
            (true, false) => Self::WRITE_FIRST,
            (false, false) => Self::WRITE_MIDDLE,
            (false, true) => Self::WRITE_LAST,
        }
    }

    /// The opcode of a packet of a SEND.
    pub const fn send(first: bool, last: bool) -> Self {
        Self([[0x01, 0x02], [0x00, 0x04]][first as usize][last as usize])
    }

    /// The opcode of a packet of an RDMA READ's response.
    pub const fn read_response(first: bool, last: bool) -> Self {
        Self([[0x0e, 0x0f], [0x0d, 0x10]][first as usize][last as usize])
    }

    /// Whether it is one of [`Self::read_response`]'s.
    pub const fn is_read_response(self) -> bool {
        matches!(self.0, 0x0d..=0x10)
    }

    /// Whether it carries part of a SEND, a WRITE or a READ's response, on a reliable connection.
    pub(crate) const fn is_part_of_message(self) -> bool {
        matches!(self.0, 0x00..=0x0b | 0x0d..=0x10 | 0x16 | 0x17)
    }

    /// Whether that is the first part, or the only one.
    pub const fn starts_message(self) -> bool {
        matches!(self.0, 0x00 | 0x04..=0x06 | 0x0a | 0x0b | 0x0d | 0x10 | 0x17)
    }

    /// Whether that is the last part, or the only one.
    pub const fn ends_message(self) -> bool {
        matches!(self.0, 0x02..=0x05 | 0x08..=0x0b | 0x0f | 0x10 | 0x16 | 0x17)
    }

    /// Whether a [`Reth`] follows the BTH.
    pub const fn has_reth(self) -> bool {
        matches!(self.0, 0x06 | 0x0a..=0x0c)
    }

    /// Whether an [`Aeth`] follows the BTH.
    pub const fn has_aeth(self) -> bool {
        matches!(self.0, 0x0d | 0x0f..=0x12)
    }

    /// The bytes between the BTH and the payload. Headers that are not parsed here count as payload.
    pub const fn extension_len(self) -> usize {
        match self {
            Self::CNP | Self::NOTICE | Self::COUNT => len::CNP_BODY,
            _ if self.has_reth() => len::RETH,
            _ if self.has_aeth() => len::AETH,
            _ => 0,
        }
    }
}

/// The base transport header. It is sent with the default partition key, and with BECN set on a CNP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bth {
    /// What the packet is.
    pub opcode: Opcode,
    /// The receiver's QP number, 24 bits.
    pub dest_qp: u32,
    /// Whether the receiver must acknowledge.
    pub ack_request: bool,
    /// The sequence number.
    pub psn: Psn,
    /// How many more times switches may deflect the packet. They are the low three bits of byte 4, which are reserved
    /// and outside the ICRC.
    pub tokens: u8,
}

impl Bth {
    /// The most tokens that a packet can have.
    pub const MOST_TOKENS: u8 = 7;

    /// The header and its pad count.
    pub(super) fn parse(bytes: &[u8]) -> (Self, usize) {
        let bth = Self {
            opcode: Opcode(bytes[0]),
            dest_qp: be32(bytes, 4) & 0xff_ffff,
            ack_request: bytes[8] & 0x80 != 0,
            psn: Psn::new(be32(bytes, 8)),
            tokens: bytes[4] & Self::MOST_TOKENS,
        };
        (bth, usize::from(bytes[1] >> 4 & 3))
    }

    pub(super) fn emit(&self, pad: usize, bytes: &mut [u8]) {
        let becn = u32::from(self.opcode == Opcode::CNP) << 30;
        bytes[..4].copy_from_slice(&[self.opcode.0, (pad as u8) << 4, 0xff, 0xff]);
        bytes[4..8].copy_from_slice(&(becn | self.dest_qp & 0xff_ffff).to_be_bytes());
        bytes[4] |= self.tokens & Self::MOST_TOKENS;
        bytes[8..12].copy_from_slice(&(u32::from(self.ack_request) << 31 | self.psn.value()).to_be_bytes());
    }
}

/// The RDMA extended transport header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reth {
    /// Where the message goes in the receiver's memory.
    pub address: u64,
    /// The key to that memory.
    pub key: u32,
    /// The length of the whole message.
    pub length: u32,
}

impl Reth {
    pub(super) fn parse(bytes: &[u8]) -> Self {
        Self { address: u64::from_be_bytes(array(bytes, 0)), key: be32(bytes, 8), length: be32(bytes, 12) }
    }

    pub(super) fn emit(&self, bytes: &mut [u8]) {
        bytes[..8].copy_from_slice(&self.address.to_be_bytes());
        bytes[8..12].copy_from_slice(&self.key.to_be_bytes());
        bytes[12..16].copy_from_slice(&self.length.to_be_bytes());
    }
}

/// The ACK extended transport header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aeth {
    /// ACK or the kind of NAK.
    pub syndrome: u8,
    /// How many messages the receiver has completed, 24 bits.
    pub messages: u32,
}

impl Aeth {
    /// The syndrome of an ACK that sets no credit limit.
    pub const ACK: u8 = 0x1f;
    /// The syndrome of a NAK for a gap in sequence numbers.
    pub const SEQUENCE_ERROR: u8 = 0x60;

    /// Whether it is an ACK, whatever credit it gives.
    pub const fn is_ack(self) -> bool {
        self.syndrome >> 5 == 0
    }

    pub(super) fn parse(bytes: &[u8]) -> Self {
        Self { syndrome: bytes[0], messages: u32::from(bytes[1]) << 16 | u32::from(be16(bytes, 2)) }
    }

    pub(super) fn emit(&self, bytes: &mut [u8]) {
        bytes[..4].copy_from_slice(&(u32::from(self.syndrome) << 24 | self.messages & 0xff_ffff).to_be_bytes());
    }
}
