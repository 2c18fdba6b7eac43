//! A packet at the end of a link, and the order in which a node takes those.

use weir_model::units::Time;
use weir_routing::Topology;

use crate::{Packet, Setup};

const PORT_BITS: u32 = 10;
const _: () = assert!(Topology::MAX_PORTS <= 1 << PORT_BITS && Setup::END_OF_TIME.0 < Stamp::LAST.time().0 / 8 * 7);

/// A slice of time is never longer, so that a time within it fits the keys of [`append_in_order`].
pub(super) const LONGEST_SLICE: Time = Time(1 << 24);

/// When a packet's last bit arrives, and at which port. A node takes packets in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp(u64);

impl Stamp {
    pub const LAST: Self = Self(u64::MAX);

    #[inline]
    pub const fn new(time: Time, port: u16) -> Self {
        Self(time.0 << PORT_BITS | port as u64)
    }

    #[inline]
    pub const fn later(self, by: Time) -> Self {
        Self(self.0 + (by.0 << PORT_BITS))
    }

    #[inline]
    pub const fn time(self) -> Time {
        Time(self.0 >> PORT_BITS)
    }

    #[inline]
    pub const fn port(self) -> u16 {
        self.0 as u16 % (1 << PORT_BITS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(16))]
pub(super) struct Arrival {
    pub stamp: Stamp,
    pub packet: Packet,
}

/// Appends arrivals of the slice that ends at `end`, which are listed port by port, in order of their stamps.
#[inline(always)]
pub(super) fn append_in_order(list: &mut Vec<Arrival>, arrivals: &[Arrival], end: Time) {
    match arrivals.len() {
        0 => {}
        1..=12 => append_ranked::<12>(list, arrivals, end),
        13..=24 => append_ranked::<24>(list, arrivals, end),
        25..=48 => append_ranked::<48>(list, arrivals, end),
        _ => {
            let first = list.len();
            list.extend_from_slice(arrivals);
            list[first..].sort_by_key(|arrival| arrival.stamp);
        }
    }
}

/// Finds each one's place by counting those before it. That has no branch to mispredict, and compiles to vector code.
#[inline]
fn append_ranked<const N: usize>(list: &mut Vec<Arrival>, arrivals: &[Arrival], end: Time) {
    let (mut keys, mut ranks, mut order) = ([0; N], [0; N], [0u8; 64]);
    for ((key, arrival), index) in keys.iter_mut().zip(arrivals).zip(0..) {
        *key = (arrival.stamp.time().0.wrapping_sub(end.0) as i32) << 6 | index;
    }
    for &key in &keys[..arrivals.len()] {
        ranks.iter_mut().zip(keys).for_each(|(rank, other)| *rank += i32::from(key < other));
    }
    for (&rank, index) in ranks[..arrivals.len()].iter().zip(0..) {
        order[rank as usize % 64] = index;
    }
    list.extend(order[..arrivals.len()].iter().map(|&index| arrivals[usize::from(index)]));
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use weir_model::frame::Opcode;

    use super::*;
    use crate::Kind;
    use crate::packet::End;

    #[test]
    fn arrivals_come_out_by_time_and_then_as_listed() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        for count in (0..60).cycle().take(1200) {
            let end = Time(random.random_range(LONGEST_SLICE.0..Setup::END_OF_TIME.0));
            let spread = LONGEST_SLICE.0 >> random.random_range(0..24);
            let arrival = |index: u16| Arrival {
                stamp: Stamp::new(end - Time(random.random_range(1..=spread)), index / 3),
                packet: Packet::new(Kind::Data, End(0), Opcode(0), index),
            };
            let (mut arrivals, mut list): (Vec<_>, _) = ((0..count).map(arrival).collect(), Vec::new());
            append_in_order(&mut list, &arrivals, end);
            arrivals.sort_by_key(|arrival| arrival.stamp);
            assert_eq!(list, arrivals);
        }
    }
}
