//! The frame inside a switch's mirror or a tunnel.

use etherparse::{IpNumber, Ipv6ExtensionSlice, LaxIpSlice};
use weir_model::frame::{ETHERTYPE_IPV4, ETHERTYPE_IPV6};

/// EtherTypes, which GRE and Geneve use too.
mod kind {
    pub(super) const ETHERNET: u16 = 0x6558;
    pub(super) const VLAN_TAG: u16 = 0x8100;
    pub(super) const SERVICE_TAG: u16 = 0x88a8;
    pub(super) const OLD_SERVICE_TAG: u16 = 0x9100;
    pub(super) const VN_TAG: u16 = 0x8926;
    pub(super) const E_TAG: u16 = 0x893f;
    pub(super) const ARISTA_TIMESTAMP: u16 = 0xd28b;
    pub(super) const MPLS: u16 = 0x8847;
    pub(super) const ERSPAN: u16 = 0x88be;
    pub(super) const ERSPAN_III: u16 = 0x22eb;
    pub(super) const SPECTRUM_MIRROR: u16 = 0x8949;
}

/// UDP ports.
mod port {
    pub(super) const GRE: u16 = 4754;
    pub(super) const VXLAN: u16 = 4789;
    pub(super) const VXLAN_GPE: u16 = 4790;
    pub(super) const GENEVE: u16 = 6081;
    pub(super) const MPLS: u16 = 6635;
    pub(super) const LINUX_VXLAN: u16 = 8472;
    pub(super) const TZSP: u16 = 37008;
}

/// As SRv6 carries it.
const ETHERNET_IN_IP: IpNumber = IpNumber(143);

/// An EtherType, and what follows it.
type Packet<'a> = (u16, &'a [u8]);

/// The innermost frame, with its last VLAN tag alone, unless `frame` is that already. A bare IP packet gets the
/// Ethernet header around it.
pub(super) fn innermost(frame: &[u8]) -> Option<Vec<u8>> {
    let (mut macs, mut tag, mut packet) = (&[][..], Vec::new(), (kind::ETHERNET, frame));
    while let Some(inner) = inside(packet) {
        match packet {
            (kind::ETHERNET, bytes) => (macs, tag) = (&bytes[..12], Vec::new()),
            (kind::VLAN_TAG | kind::SERVICE_TAG | kind::OLD_SERVICE_TAG, bytes) => {
                tag = [&kind::VLAN_TAG.to_be_bytes(), &bytes[..2]].concat();
            }
            _ => {}
        }
        packet = inner;
    }
    Some([macs, &tag, &packet.0.to_be_bytes(), packet.1].concat()).filter(|inner| !macs.is_empty() && inner != frame)
}

fn word(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_be_bytes)
}

fn typed(bytes: &[u8], at: usize) -> Option<Packet<'_>> {
    Some((word(bytes, at)?, &bytes[at + 2..]))
}

fn ethernet(bytes: &[u8], at: usize) -> Option<Packet<'_>> {
    Some((kind::ETHERNET, bytes.get(at..)?))
}

pub(super) fn ip(bytes: &[u8]) -> Option<Packet<'_>> {
    match bytes.first()? >> 4 {
        4 => Some((ETHERTYPE_IPV4, bytes)),
        6 => Some((ETHERTYPE_IPV6, bytes)),
        _ => None,
    }
}

fn inside((kind, bytes): Packet) -> Option<Packet> {
    match kind {
        kind::ETHERNET => typed(bytes, 12),
        kind::VLAN_TAG | kind::SERVICE_TAG | kind::OLD_SERVICE_TAG => typed(bytes, 2),
        kind::VN_TAG => typed(bytes, 4),
        kind::E_TAG => typed(bytes, 6),
        // Its version says whether the time has 48 bits or 64.
        kind::ARISTA_TIMESTAMP => typed(bytes, if *bytes.get(3)? == 0x20 { 10 } else { 12 }),
        kind::MPLS => mpls(bytes),
        ETHERTYPE_IPV4 | ETHERTYPE_IPV6 => {
            // A first fragment has all the headers, and so is read as a frame that was cut.
            let packet = Some(LaxIpSlice::from_slice(bytes).ok()?.0).filter(|packet| !is_later_fragment(packet))?;
            let payload = packet.payload().payload;
            match packet.payload().ip_number {
                IpNumber::GRE => gre(payload),
                IpNumber::UDP => udp(word(payload, 2)?, payload.get(8..)?),
                IpNumber::IPV4 | IpNumber::IPV6 => ip(payload),
                ETHERNET_IN_IP => ethernet(payload, 0),
                _ => None,
            }
        }
        _ => None,
    }
}

fn is_later_fragment(packet: &LaxIpSlice) -> bool {
    match packet {
        LaxIpSlice::Ipv4(packet) => packet.header().fragments_offset().value() > 0,
        LaxIpSlice::Ipv6(packet) => packet.extensions().clone().into_iter().any(
            |extension| matches!(extension, Ipv6ExtensionSlice::Fragment(header) if header.fragment_offset().value() > 0),
        ),
    }
}

fn udp(port: u16, bytes: &[u8]) -> Option<Packet<'_>> {
    match port {
        port::VXLAN_GPE if matches!(bytes.get(3), Some(1 | 2)) => ip(bytes.get(8..)?),
        port::VXLAN | port::VXLAN_GPE | port::LINUX_VXLAN => ethernet(bytes, 8),
        port::GENEVE => Some((word(bytes, 2)?, bytes.get(8 + 4 * usize::from(bytes[0] & 0x3f)..)?)),
        port::GRE => gre(bytes),
        port::MPLS => mpls(bytes),
        port::TZSP => tzsp(bytes),
        _ => None,
    }
}

fn gre(bytes: &[u8]) -> Option<Packet<'_>> {
    const SEQUENCE: u16 = 0x1000;
    let (flags, kind) = (word(bytes, 0)?, word(bytes, 2)?);
    // A checksum, a key and a sequence number take four bytes each.
    let bytes = bytes.get(4 + 4 * (flags & 0xb000).count_ones() as usize..)?;
    match kind {
        // Type I has no header of its own.
        kind::ERSPAN if flags & SEQUENCE == 0 => ethernet(bytes, 0),
        kind::ERSPAN | kind::ERSPAN_III if bytes.first()? >> 4 == 1 => ethernet(bytes, 8),
        kind::ERSPAN | kind::ERSPAN_III => {
            let last = word(bytes, 10)?;
            let (is_ip, start) = (last >> 10 & 0x1f == 2, if last & 1 == 1 { 20 } else { 12 });
            if is_ip { ip(bytes.get(start..)?) } else { ethernet(bytes, start) }
        }
        kind::SPECTRUM_MIRROR => ethernet(bytes, 22),
        _ => Some((kind, bytes)),
    }
}

/// Nothing names what follows the labels: an IP packet, or a frame with or without a control word.
fn mpls(bytes: &[u8]) -> Option<Packet<'_>> {
    let labels = bytes.chunks_exact(4).position(|label| label[2] & 1 == 1)? + 1;
    let rest = &bytes[4 * labels..];
    ip(rest).or_else(|| ethernet(rest, if word(rest, 0)? == 0 { 4 } else { 0 }))
}

fn tzsp(bytes: &[u8]) -> Option<Packet<'_>> {
    let mut tags = bytes.get(4..).filter(|_| word(bytes, 2) == Some(1))?;
    loop {
        tags = match *tags {
            [1, ..] => return ethernet(tags, 1),
            [0, ..] => &tags[1..],
            _ => tags.get(2 + usize::from(*tags.get(1)?)..)?,
        };
    }
}

#[cfg(test)]
mod tests {
    use etherparse::Ipv4Header;

    use super::*;

    #[test]
    fn only_the_first_fragment_is_unwrapped() {
        let inner = [7; 60];
        let unwrapped = |offset: u16| {
            let mut ip = Ipv4Header::new(64, 64, IpNumber::GRE, [1; 4], [2; 4]).unwrap();
            (ip.dont_fragment, ip.more_fragments, ip.fragment_offset) = (false, true, offset.try_into().unwrap());
            innermost(&[&[0; 12][..], &[8, 0], &ip.to_bytes(), &[0, 0, 0x65, 0x58], &inner].concat())
        };
        assert_eq!([0, 185].map(unwrapped), [Some(inner.to_vec()), None]);
    }
}
