//! Puts the packets of one slice of time in order.

use weir_model::units::{Bytes, Time};

use super::arrival::Arrival;
use super::fifo::Fifo;

/// A slice is never longer, so that a time within it fits a key.
pub(super) const LONGEST_SLICE: Time = Time(1 << 24);

/// More packets than this are left to the standard sort.
const RANKED: usize = 64;

#[derive(Clone)]
#[repr(C)]
pub(super) struct Sorter {
    arrivals: Vec<Arrival>,
    bytes: u64,
    /// Each one's time before the slice's end, and under that its place in `arrivals`.
    keys: [i32; RANKED],
}

impl Default for Sorter {
    fn default() -> Self {
        Self { arrivals: Vec::new(), bytes: 0, keys: [0; RANKED] }
    }
}

impl Sorter {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.arrivals.len()
    }

    /// Adds a packet of the slice that ends at `end`. They must be added port by port.
    #[inline(always)]
    pub(super) fn add(&mut self, arrival: &Arrival, end: Time) {
        let place = self.arrivals.len() % RANKED;
        self.keys[place] = arrival.stamp.time().0.wrapping_sub(end.0) as i32 * RANKED as i32 + place as i32;
        self.bytes += u64::from(arrival.packet.len);
        self.arrivals.extend_from_slice(std::slice::from_ref(arrival));
    }

    /// Moves the packets to the back of `queue`, in order of their stamps, and returns their bytes.
    #[inline(always)]
    pub(super) fn empty_into(&mut self, queue: &mut Fifo) -> Bytes {
        let places = queue.room(self.len());
        match self.len() {
            0..=8 => self.rank::<8>(places),
            9..=20 => self.rank::<20>(places),
            21..=32 => self.rank::<32>(places),
            33..=RANKED => self.rank::<RANKED>(places),
            _ => self.sort(places),
        }
        queue.add(self.len());
        self.arrivals.clear();
        Bytes(std::mem::take(&mut self.bytes))
    }

    /// Sorts keys, which are a quarter of the size of what they stand for.
    #[inline(never)]
    fn sort(&self, places: &mut [Arrival]) {
        let origin = self.arrivals[0].stamp.time().0.saturating_sub(LONGEST_SLICE.0);
        let key = |(arrival, place): (&Arrival, u64)| (arrival.stamp.time().0 - origin) << 32 | place;
        let mut keys: Vec<_> = self.arrivals.iter().zip(0..).map(key).collect();
        keys.sort();
        places.iter_mut().zip(keys).for_each(|(place, key)| *place = self.arrivals[key as u32 as usize]);
    }

    /// Finds each one's place by counting those before it. That has no branch to mispredict, and compiles to vector code.
    #[inline(never)]
    fn rank<const N: usize>(&self, places: &mut [Arrival]) {
        let (keys, mut ranks): ([i32; N], _) = (std::array::from_fn(|place| self.keys[place]), [0u32; N]);
        for &key in &self.keys[..self.len()] {
            ranks.iter_mut().zip(keys).for_each(|(rank, other)| *rank += u32::from(key < other));
        }
        ranks.iter().zip(&self.arrivals).for_each(|(&rank, arrival)| places[rank as usize] = *arrival);
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use weir_model::frame::Opcode;

    use super::*;
    use crate::engine::arrival::Stamp;
    use crate::packet::End;
    use crate::{Kind, Packet, Setup};

    #[test]
    fn arrivals_come_out_by_time_and_then_as_listed() {
        let (mut random, mut sorter) = (rand_pcg::Pcg32::seed_from_u64(1), Sorter::default());
        for count in (0..80).cycle().take(1200) {
            let end = Time(random.random_range(LONGEST_SLICE.0..Setup::END_OF_TIME.0));
            let spread = LONGEST_SLICE.0 >> random.random_range(0..24);
            let arrival = |index: u16| Arrival {
                stamp: Stamp::new(end - Time(random.random_range(1..=spread)), index / 3),
                packet: Packet::new(Kind::Data, End(0), Opcode(0), index),
            };
            let (mut arrivals, mut queue): (Vec<_>, _) = ((0..count).map(arrival).collect(), Fifo::default());
            arrivals.iter().for_each(|arrival| sorter.add(arrival, end));
            assert_eq!(sorter.empty_into(&mut queue).0, (0..count).map(u64::from).sum::<u64>());
            arrivals.sort_by_key(|arrival| arrival.stamp);
            assert_eq!(queue.waiting(), arrivals);
        }
    }
}
