//! What a switch makes of a received frame.

use std::net::IpAddr;

use super::Settings;
use crate::classify::{Kind, Summary, classify_dual_stack, global_pause, head};
use crate::frame::{ETHERTYPE_ARP, len};

/// ARP's protocol and the lengths of its addresses, for IPv4 over Ethernet.
const ARP_FORMAT: [u8; 4] = [0x08, 0, 6, 4];

/// Whom a frame is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// One host.
    #[default]
    Host,
    /// The owner of its destination, unless that is its sender: it is ARP, or goes to IPv6's solicited-node group.
    Owner,
    /// Any other multicast, or the broadcast. Nothing floods, so it is dropped.
    Group,
}

/// A frame's headers, as a switch forwards by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Headers {
    /// With the mapped priority, and as its `source` and `destination` the last four bytes of IPv6 addresses. ARP's
    /// `destination` is the address that it asks for or answers to, and its priority the control priority.
    pub summary: Summary,
    /// Whom it is for.
    pub audience: Audience,
    /// The quanta of a PAUSE frame, whose kind is [`Kind::Pause`].
    pub global_pause: Option<u16>,
}

/// Classifies `frame`, which has no FCS and which the MAC may have `flagged` as bad.
pub fn classify(frame: &[u8], flagged: bool, settings: &Settings) -> Headers {
    let mut summary = classify_dual_stack(frame, flagged, settings.max_frame.0 as usize);
    let (beat, start) = (head::<64>(frame), len::ETHERNET + if summary.tagged { len::VLAN } else { 0 });
    let (body, global_pause) = (&beat[start..], global_pause(frame, settings.mac));
    let audience = match summary.addresses() {
        _ if beat[start - 2..start] == ETHERTYPE_ARP.to_be_bytes() && body[2..6] == ARP_FORMAT => {
            (summary.kind, summary.destination) = (Kind::Arp, u32::from_be_bytes(head(&body[24..])));
            Audience::Owner
        }
        [IpAddr::V6(source), IpAddr::V6(destination)] => {
            (summary.source, summary.destination) = (source.to_bits() as u32, destination.to_bits() as u32);
            match destination.octets() {
                [0xff, 2, .., 1, 0xff, _, _, _] => Audience::Owner,
                [0xff, ..] => Audience::Group,
                _ => Audience::Host,
            }
        }
        _ if summary.destination >> 29 == 7 => Audience::Group,
        _ => Audience::Host,
    };
    if summary.kind == Kind::Arp {
        summary.priority = settings.control_priority;
    } else if global_pause.is_some() {
        summary.kind = Kind::Pause;
    } else if !summary.tagged {
        let dscp = if summary.ipv6.is_some() { (body[0] << 4 | body[1] >> 4) >> 2 } else { body[1] >> 2 };
        summary.priority = settings.dscp_map[usize::from(dscp)];
    }
    Headers { summary, audience, global_pause }
}
