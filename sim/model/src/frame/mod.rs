//! Frames as they are on the wire: RoCEv2 over IPv4 or IPv6, and priority flow control.
//!
//! A frame runs from the Ethernet destination address to the last byte before the FCS, as a MAC presents it. Nothing
//! here allocates. IPv4 options, IPv6 extension headers, fragments and RoCE v1 are not supported, and parse as
//! [`Error::NotRoce`].

mod address;
mod checksum;
mod count;
mod headers;
mod notice;
mod pfc;
mod roce;

pub use address::{Lid, Mac};
pub use checksum::{icrc, icrc_is_valid, ipv4_checksum, ipv4_checksum_is_valid};
pub use count::Count;
pub use headers::{Aeth, Bth, Ecn, Opcode, Reth, Vlan};
pub use notice::Notice;
pub use pfc::Pfc;
pub use roce::{Path, Roce};

/// The EtherType of IPv4.
pub const ETHERTYPE_IPV4: u16 = 0x0800;
/// The EtherType of IPv6.
pub const ETHERTYPE_IPV6: u16 = 0x86dd;
/// The EtherType of ARP.
pub const ETHERTYPE_ARP: u16 = 0x0806;
/// The EtherType that announces a VLAN tag.
pub(crate) const ETHERTYPE_VLAN: u16 = 0x8100;
/// The EtherType of MAC control frames, PFC among them.
pub(crate) const ETHERTYPE_MAC_CONTROL: u16 = 0x8808;
/// The IP protocol number of UDP.
pub const PROTOCOL_UDP: u8 = 17;
/// The UDP destination port of RoCEv2.
pub const ROCE_PORT: u16 = 4791;
/// The time to live of the frames built here.
pub const TTL: u8 = 64;

/// How many priorities Ethernet has.
pub const PRIORITIES: usize = 8;
/// The priority of ACKs, NAKs and CNPs.
pub const CONTROL_PRIORITY: u8 = 6;
/// The DSCP of ACKs, NAKs and CNPs.
pub const CONTROL_DSCP: u8 = CONTROL_PRIORITY << 3;

/// Lengths in bytes.
pub mod len {
    /// An untagged Ethernet header.
    pub const ETHERNET: usize = 14;
    /// A VLAN tag.
    pub const VLAN: usize = 4;
    /// An IPv4 header without options.
    pub const IPV4: usize = 20;
    /// An IPv6 header without extensions.
    pub const IPV6: usize = 40;
    /// A UDP header.
    pub const UDP: usize = 8;
    /// The base transport header.
    pub const BTH: usize = 12;
    /// The RDMA extended transport header.
    pub const RETH: usize = 16;
    /// The ACK extended transport header.
    pub const AETH: usize = 4;
    /// The body of a CNP, which is reserved, or of a notice.
    pub const CNP_BODY: usize = 16;
    /// The invariant CRC.
    pub const ICRC: usize = 4;
    /// What every untagged RoCEv2 frame over IPv4 carries besides extended headers and payload.
    pub const ROCE_OVERHEAD: usize = ETHERNET + IPV4 + UDP + BTH + ICRC;
    /// What a frame costs on the wire beyond its bytes: FCS, preamble and the gap between frames.
    pub const WIRE_OVERHEAD: usize = 4 + 8 + 12;
    /// The shortest Ethernet frame.
    pub const MIN_FRAME: usize = 60;
    /// The largest path MTU.
    pub const MAX_PAYLOAD: usize = 4096;
    /// The longest frame that a payload of [`MAX_PAYLOAD`] makes over IPv4.
    pub const MAX_FRAME: usize = ROCE_OVERHEAD + VLAN + RETH + MAX_PAYLOAD;
}

/// Why bytes are not a [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It ends before its headers say it does.
    #[error("the frame is shorter than its headers say")]
    Truncated,
    /// It is some other protocol.
    #[error("the frame is neither RoCEv2 nor PFC")]
    NotRoce,
}

/// A parsed frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// Data, an ACK, a NAK, a CNP or a notice.
    Roce(Roce),
    /// A pause or a resume.
    Pfc(Pfc),
}

impl Frame {
    /// Reads the headers. Checksums are left to [`icrc_is_valid`] and [`ipv4_checksum_is_valid`].
    pub fn parse(frame: &[u8]) -> Result<Self, Error> {
        match be16(frame.first_chunk::<{ len::ETHERNET }>().ok_or(Error::Truncated)?, 12) {
            ETHERTYPE_MAC_CONTROL => Pfc::parse(frame).map(Self::Pfc),
            _ => Roce::parse(frame).map(Self::Roce),
        }
    }

    /// Writes the frame at the start of `buffer` and returns its length.
    ///
    /// # Panics
    /// If `buffer` is too short for it.
    pub fn emit(&self, buffer: &mut [u8]) -> usize {
        match self {
            Self::Roce(roce) => roce.emit(buffer),
            Self::Pfc(pfc) => pfc.emit(buffer),
        }
    }

    /// The frame in a buffer of its own.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut buffer = match self {
            Self::Roce(roce) => vec![0; roce.frame_len()],
            Self::Pfc(_) => vec![0; len::MIN_FRAME],
        };
        self.emit(&mut buffer);
        buffer
    }
}

fn be16(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

fn be32(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(array(bytes, at))
}

fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|i| bytes[at + i])
}

/// Where the IP header starts, if the frame holds a whole one.
pub(crate) fn ip_start(frame: &[u8]) -> Result<usize, Error> {
    let ethertype = |start: usize| frame.get(start - 2..start).map(|field| be16(field, 0)).ok_or(Error::Truncated);
    let start = len::ETHERNET + if ethertype(len::ETHERNET)? == ETHERTYPE_VLAN { len::VLAN } else { 0 };
    let (header_len, first_bytes) = match ethertype(start)? {
        ETHERTYPE_IPV4 => (len::IPV4, 0x45..=0x45),
        ETHERTYPE_IPV6 => (len::IPV6, 0x60..=0x6f),
        _ => return Err(Error::NotRoce),
    };
    let header = frame.get(start..start + header_len).ok_or(Error::Truncated)?;
    if first_bytes.contains(&header[0]) { Ok(start) } else { Err(Error::NotRoce) }
}

pub(crate) fn is_ipv6(header: &[u8]) -> bool {
    header[0] >> 4 == 6
}

pub(crate) fn ip_header_len(header: &[u8]) -> usize {
    if is_ipv6(header) { len::IPV6 } else { len::IPV4 }
}

/// As much of `ip` as its header says is the datagram.
fn datagram(ip: &[u8]) -> Result<&[u8], Error> {
    let length = if is_ipv6(ip) { len::IPV6 + usize::from(be16(ip, 4)) } else { be16(ip, 2).into() };
    ip.get(..length).ok_or(Error::Truncated)
}

#[cfg(test)]
mod tests;
