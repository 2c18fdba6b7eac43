//! MAC addresses, IP addresses of either version and QP numbers, to and from their registers.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Algorithm, PortSettings, QpSettings};
use crate::frame::Mac;

fn to_mac(high: u32, low: u32) -> Mac {
    let [_, _, bytes @ ..] = (u64::from(high) << 32 | u64::from(low)).to_be_bytes();
    Mac(bytes)
}

fn to_words(address: Ipv6Addr) -> [u32; 4] {
    [96, 64, 32, 0].map(|shift| (address.to_bits() >> shift) as u32)
}

const fn from_words([a, b, c, d]: [u32; 4]) -> Ipv6Addr {
    Ipv6Addr::from_bits((a as u128) << 96 | (b as u128) << 64 | (c as u128) << 32 | d as u128)
}

impl PortSettings {
    /// The port's address of the same version as `other`.
    pub fn address_like(&self, other: IpAddr) -> IpAddr {
        let ipv6 = [self.ipv6_address_0, self.ipv6_address_1, self.ipv6_address_2, self.ipv6_address_3];
        if other.is_ipv6() { from_words(ipv6).into() } else { IpAddr::V4(self.ip_address.into()) }
    }

    /// The port's MAC address.
    pub fn mac(&self) -> Mac {
        to_mac(self.mac_high, self.mac_low)
    }

    /// Sets the port's address of that version, and leaves the other.
    pub fn set_address(&mut self, address: IpAddr) {
        match address {
            IpAddr::V4(address) => self.ip_address = address.into(),
            IpAddr::V6(address) => {
                [self.ipv6_address_0, self.ipv6_address_1, self.ipv6_address_2, self.ipv6_address_3] =
                    to_words(address);
            }
        }
    }
}

impl QpSettings {
    /// The MAC address of the next hop to the peer.
    pub fn peer_mac(&self) -> Mac {
        to_mac(self.qp_peer_mac_high, self.qp_peer_mac_low)
    }

    /// The QP's number on the wire.
    pub fn number(&self, port: &PortSettings) -> u32 {
        if self.qp_local_qpn == 0 { (port.qpn_base + self.qp_load) & 0xff_ffff } else { self.qp_local_qpn }
    }

    /// Whether it answers to `qp_local_qpn`, and so not to `qpn_base` plus its index. A closed QP does not.
    pub fn has_own_number(&self) -> bool {
        self.qp_local_qpn != 0 && self.algorithm() != Algorithm::Closed
    }

    pub(super) const fn peer_ipv6(&self) -> Ipv6Addr {
        from_words([self.qp_peer_ipv6_0, self.qp_peer_ipv6_1, self.qp_peer_ipv6_2, self.qp_peer_ipv6_3])
    }

    /// The address that the QP's CNPs go to.
    pub fn peer_address(&self) -> IpAddr {
        if self.qp_ipv6 == 1 { self.peer_ipv6().into() } else { IpAddr::V4(self.qp_peer_ip.into()) }
    }

    /// Whether the QP's CNPs and data may come from `source`. One that is closed, or whose peer is 0.0.0.0, cannot tell.
    pub fn takes_from(&self, source: IpAddr) -> bool {
        self.algorithm() == Algorithm::Closed || [source, Ipv4Addr::UNSPECIFIED.into()].contains(&self.peer_address())
    }

    /// Sets the peer's address, and `qp_ipv6` to suit it.
    pub fn set_peer_address(&mut self, address: IpAddr) {
        self.qp_ipv6 = address.is_ipv6().into();
        match address {
            IpAddr::V4(address) => self.qp_peer_ip = address.into(),
            IpAddr::V6(address) => {
                [self.qp_peer_ipv6_0, self.qp_peer_ipv6_1, self.qp_peer_ipv6_2, self.qp_peer_ipv6_3] =
                    to_words(address);
            }
        }
    }
}
