//! A node's addresses, all of which follow from its LID.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

/// An Ethernet address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mac(pub [u8; 6]);

impl Mac {
    /// Its first two bytes and its last four, as a pair of registers holds them.
    pub const fn halves(self) -> (u32, u32) {
        let Self([a, b, low @ ..]) = self;
        (u32::from_be_bytes([0, 0, a, b]), u32::from_be_bytes(low))
    }
}

/// A local identifier: the number by which forwarding tables know a destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lid(pub u16);

impl Lid {
    /// 10.0.0.0 plus the LID.
    pub const fn ip(self) -> Ipv4Addr {
        Ipv4Addr::from_bits(0x0a00_0000 | self.0 as u32)
    }

    /// 02:00:00:00 and the LID: a locally administered address.
    pub const fn mac(self) -> Mac {
        let [high, low] = self.0.to_be_bytes();
        Mac([0x02, 0, 0, 0, high, low])
    }

    /// The low 16 bits of an address.
    pub fn of(ip: impl Into<IpAddr>) -> Self {
        match ip.into() {
            IpAddr::V4(ip) => Self(ip.to_bits() as u16),
            IpAddr::V6(ip) => Self(ip.to_bits() as u16),
        }
    }
}

impl fmt::Display for Lid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}
