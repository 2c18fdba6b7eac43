//! Where each header's fields lie, in bits from the header's start, and what some of them hold.
//!
//! Bits count as on the bus: bit 0 is the lowest of the first byte. A field of several bytes therefore has them
//! swapped, and so have the values in [`wire`].

use weir_model::frame::len;

const fn byte(number: usize) -> usize {
    8 * number
}

/// Where the IP header lies in a frame.
pub(crate) const IP: usize = byte(len::ETHERNET);
/// How far a VLAN tag moves the EtherType, and all that follows it.
pub(crate) const TAG: usize = byte(len::VLAN);
pub(crate) const TAGGED_IP: usize = IP + TAG;

pub(crate) mod ethernet {
    use super::byte;

    pub(crate) const DESTINATION: usize = 0;
    pub(crate) const SOURCE: usize = byte(6);
    pub(crate) const TYPE: usize = byte(12);
    /// The EtherType's top bit, which tells IPv6 from IPv4.
    pub(crate) const IS_IPV6: usize = TYPE + 7;
    /// A VLAN tag's two bytes of control information, and the priority in them.
    pub(crate) const TAG_CONTROL: usize = byte(14);
    pub(crate) const TAG_PRIORITY: usize = TAG_CONTROL + 5;
}

/// PAUSE and PFC. These count from the frame's start, as it has no tag.
pub(crate) mod mac_control {
    use super::byte;

    pub(crate) const PAUSE_TIME: usize = byte(16);
    pub(crate) const PFC_PRIORITIES: usize = byte(17);
    pub(crate) const PFC_TIMES: usize = byte(18);
    pub(crate) const PFC_END: usize = byte(34);
}

pub(crate) mod ipv4 {
    use super::{byte, len};

    pub(crate) const TOS: usize = byte(1);
    pub(crate) const ECN: usize = TOS;
    /// The top three bits of the DSCP.
    pub(crate) const PRIORITY: usize = byte(1) + 5;
    pub(crate) const LENGTH: usize = byte(2);
    pub(crate) const FRAGMENT: usize = byte(6);
    pub(crate) const PROTOCOL: usize = byte(9);
    pub(crate) const CHECKSUM: usize = byte(10);
    pub(crate) const SOURCE: usize = byte(12);
    pub(crate) const DESTINATION: usize = byte(16);
    /// The headers that follow.
    pub(crate) const UDP: usize = byte(len::IPV4);
    pub(crate) const BTH: usize = UDP + byte(len::UDP);
}

pub(crate) mod ipv6 {
    use super::{byte, len};

    /// The halves of the traffic class.
    pub(crate) const CLASS_HIGH: usize = 0;
    pub(crate) const CLASS_LOW: usize = byte(1) + 4;
    pub(crate) const ECN: usize = CLASS_LOW;
    pub(crate) const PAYLOAD_LENGTH: usize = byte(4);
    pub(crate) const NEXT_HEADER: usize = byte(6);
    pub(crate) const SOURCE: usize = byte(8);
    pub(crate) const DESTINATION: usize = byte(24);
    /// The headers that follow.
    pub(crate) const UDP: usize = byte(len::IPV6);
    pub(crate) const BTH: usize = UDP + byte(len::UDP);
}

pub(crate) mod arp {
    use super::byte;

    /// The protocol, and the lengths of both kinds of address.
    pub(crate) const FORMAT: usize = byte(2);
    pub(crate) const TARGET: usize = byte(24);
}

pub(crate) mod udp {
    use super::byte;

    pub(crate) const SOURCE_PORT: usize = 0;
    pub(crate) const DESTINATION_PORT: usize = byte(2);
}

/// The base transport header, and what may follow it.
pub(crate) mod bth {
    use super::{byte, len};

    pub(crate) const OPCODE: usize = 0;
    /// How many more times the packet may be deflected.
    pub(crate) const TOKENS: usize = byte(4);
    pub(crate) const QPN: usize = byte(5);
    pub(crate) const ACK_REQUEST: usize = byte(8) + 7;
    pub(crate) const PSN: usize = byte(9);
    pub(crate) const END: usize = byte(len::BTH);
    pub(crate) const AETH_SYNDROME: usize = END;
    pub(crate) const RETH_LENGTH: usize = END + byte(12);
    pub(crate) const NOTICE_LOAD: usize = END;
    pub(crate) const NOTICE_SHARE: usize = END + byte(3);
    pub(crate) const NOTICE_END: usize = END + byte(6);
    /// That of a CNP, a notice or a count.
    pub(crate) const CONTROL_ICRC: usize = END + byte(len::CNP_BODY);
}

/// Where the BTH of IPv6 lies in the second beat, behind a tag. Without one it begins in the first, with its opcode.
pub(crate) const LATE_BTH: usize = TAGGED_IP + ipv6::BTH - super::widths::DATA_BITS;

/// Lengths in bytes, to compare and add as a kernel does.
pub(crate) mod length {
    use super::len;

    pub(crate) const ETHERNET: u64 = len::ETHERNET as u64;
    pub(crate) const TAG: u64 = len::VLAN as u64;
    pub(crate) const IPV4: u64 = len::IPV4 as u64;
    pub(crate) const IPV6: u64 = len::IPV6 as u64;
    pub(crate) const WIRE_OVERHEAD: u64 = len::WIRE_OVERHEAD as u64;
    pub(crate) const MIN_FRAME: u64 = len::MIN_FRAME as u64;
    /// From the UDP header to the ICRC's end: the least, and that of a CNP, a notice or a count.
    pub(crate) const MIN_UDP: u64 = (len::UDP + len::BTH + len::ICRC) as u64;
    pub(crate) const CONTROL_UDP: u64 = MIN_UDP + len::CNP_BODY as u64;
}

pub(crate) mod wire {
    use weir_model::frame::{ETHERTYPE_ARP, ETHERTYPE_IPV4, ETHERTYPE_IPV6, PROTOCOL_UDP, ROCE_PORT};

    const fn swapped(value: u16) -> u64 {
        value.swap_bytes() as u64
    }

    pub(crate) const TYPE_VLAN: u64 = swapped(0x8100);
    pub(crate) const TYPE_IPV4: u64 = swapped(ETHERTYPE_IPV4);
    pub(crate) const TYPE_IPV6: u64 = swapped(ETHERTYPE_IPV6);
    pub(crate) const TYPE_ARP: u64 = swapped(ETHERTYPE_ARP);
    /// ARP for IPv4 over Ethernet.
    pub(crate) const ARP_FORMAT: u64 = TYPE_IPV4 | 6 << 16 | 4 << 24;
    /// Bytes 0 and 1, and 11 and 12, of a solicited-node address.
    pub(crate) const LINK_MULTICAST: u64 = swapped(0xff02);
    pub(crate) const SOLICITED: u64 = swapped(0x01ff);
    pub(crate) const TYPE_MAC_CONTROL: u64 = swapped(0x8808);
    /// An EtherType and the byte after it: IPv4 without options, and IPv6 under the mask of its version.
    pub(crate) const PLAIN_IPV4: u64 = TYPE_IPV4 | 0x45 << 16;
    pub(crate) const VERSION_6: u64 = TYPE_IPV6 | 0x60 << 16;
    pub(crate) const VERSION_MASK: u64 = 0xf0_ffff;
    /// MAC control's EtherType, and the opcode after it.
    pub(crate) const PAUSE: u64 = TYPE_MAC_CONTROL | swapped(0x0001) << 16;
    pub(crate) const PFC: u64 = TYPE_MAC_CONTROL | swapped(0x0101) << 16;
    /// 01:80:c2:00:00:01. A kernel takes it as a `Constant`, since it is wider than 32 bits.
    pub(crate) const MAC_CONTROL_ADDRESS: u64 = 0x0100_00c2_8001;
    /// The offset, and the flag that more fragments follow.
    pub(crate) const FRAGMENT_MASK: u64 = swapped(0x3fff);
    pub(crate) const UDP: u64 = PROTOCOL_UDP as u64;
    pub(crate) const ROCE: u64 = swapped(ROCE_PORT);
}
