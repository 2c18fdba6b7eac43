//! A packet at the end of a link.

use weir_model::frame::Opcode;
use weir_model::units::Time;
use weir_routing::Topology;

use crate::packet::End;
use crate::{Kind, Packet, Setup};

const PORT_BITS: u32 = 10;
const _: () = assert!(Topology::MAX_PORTS <= 1 << PORT_BITS && Setup::END_OF_TIME.0 < Stamp::LAST.time().0 / 8 * 7);

/// When a packet's last bit arrives, and at which port. A node takes packets in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp(u64);

impl Stamp {
    pub(super) const LAST: Self = Self(u64::MAX);

    #[inline]
    pub(super) const fn new(time: Time, port: u16) -> Self {
        Self(time.0 << PORT_BITS | port as u64)
    }

    #[inline]
    pub(super) const fn later(self, by: Time) -> Self {
        Self(self.0 + (by.0 << PORT_BITS))
    }

    #[inline]
    pub(super) const fn time(self) -> Time {
        Time(self.0 >> PORT_BITS)
    }

    #[inline]
    pub(super) const fn port(self) -> u16 {
        self.0 as u16 % (1 << PORT_BITS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(16))]
pub(super) struct Arrival {
    pub stamp: Stamp,
    pub packet: Packet,
}

impl Arrival {
    /// Fills a slot that holds no packet.
    pub(super) const NONE: Self = Self { stamp: Stamp::LAST, packet: Packet::new(Kind::Pfc, End(0), Opcode(0), 0) };
}
