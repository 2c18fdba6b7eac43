//! LIDs for ports that each need several, packed so that the linear forwarding tables stay short.

use std::cmp::Reverse;
use std::ops::Range;

use crate::Topology;

/// The highest unicast LID.
pub(crate) const LAST_LID: usize = Topology::MAX_NODES;
pub(crate) const MOST_LMC: u8 = 7;
/// The most LIDs of one port.
pub(crate) const WINDOW: usize = 1 << MOST_LMC;
/// Tables are written in blocks of this many entries.
const BLOCK: usize = 64;

/// How ports get their LIDs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    /// Each port in turn gets the next aligned block of a power of two.
    ArrivalOrder,
    /// The largest first, each the lowest aligned block that is free.
    #[default]
    SortedBlocks,
    /// The largest first, each the lowest free run of exactly its count within a multiple of 128. Masks then cover other
    /// ports' LIDs, so stock InfiniBand cannot use it.
    SharedWindows,
}

/// Why ports cannot get their LIDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum LidError {
    #[error("port {port} needs {count} LIDs, but a port has from 1 to {WINDOW}")]
    Count { port: usize, count: usize },
    #[error("the ports need {needed} LIDs, which with their alignment is more than the {LAST_LID} unicast ones")]
    Exhausted { needed: usize },
}

/// Each port's LIDs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LidMap(pub(crate) Vec<Range<u16>>);

impl LidMap {
    /// Gives each port as many LIDs as `counts` says.
    pub fn new(counts: &[usize], packing: Packing) -> Result<Self, LidError> {
        if let Some(port) = counts.iter().position(|count| !(1..=WINDOW).contains(count)) {
            return Err(LidError::Count { port, count: counts[port] });
        }
        Self(counts.iter().map(|&count| 0..count as u16).collect()).filled(packing, vec![false; LAST_LID + 1])
    }

    /// The same but for new LIDs where they begin at 0, are misaligned or are an earlier port's. If those that stay leave no
    /// room for the others, all are new.
    pub(crate) fn mended(&self) -> Result<Self, LidError> {
        let (mut map, mut is_taken) = (self.clone(), vec![false; LAST_LID + 1]);
        for range in &mut map.0 {
            let (base, size) = (usize::from(range.start), range.len().next_power_of_two());
            match is_taken.get_mut(base..base + size) {
                Some(block) if base != 0 && base % size == 0 && !block.contains(&true) => block.fill(true),
                _ => *range = 0..range.len() as u16,
            }
        }
        let (counts, packing): (Vec<_>, _) = (self.0.iter().map(Range::len).collect(), Packing::SortedBlocks);
        map.filled(packing, is_taken).or_else(|_| Self::new(&counts, packing))
    }

    /// Moves each range that begins at 0 to LIDs that are not taken.
    fn filled(self, packing: Packing, mut is_taken: Vec<bool>) -> Result<Self, LidError> {
        let (counts, mut ranges): (Vec<_>, _) = (self.0.iter().map(Range::len).collect(), self.0);
        let mut ports: Vec<_> = (0..counts.len()).filter(|&port| ranges[port].start == 0).collect();
        if packing != Packing::ArrivalOrder {
            ports.sort_by_key(|&port| Reverse(counts[port]));
        }
        // What was too small for one port is so for the next of its size, so the search goes on from there.
        let (mut from, mut last_size) = (1, 0);
        for port in ports {
            let block = counts[port].next_power_of_two();
            let (size, step) = if packing == Packing::SharedWindows { (counts[port], 1) } else { (block, block) };
            if size != std::mem::replace(&mut last_size, size) && packing != Packing::ArrivalOrder {
                from = 1;
            }
            let fits = |&base: &usize| base % WINDOW + size <= WINDOW && !is_taken[base..base + size].contains(&true);
            let base = (usize::next_multiple_of(from, step)..=LAST_LID).step_by(step).find(fits);
            let base = base.ok_or_else(|| LidError::Exhausted { needed: counts.iter().sum() })?;
            is_taken[base..base + size].fill(true);
            (from, ranges[port]) = (base + size, base as u16..(base + counts[port]) as u16);
        }
        Ok(Self(ranges))
    }

    /// The LIDs of each port, in the order of the counts.
    pub fn ranges(&self) -> &[Range<u16>] {
        &self.0
    }

    /// The highest LID in use.
    pub fn top(&self) -> u16 {
        self.0.iter().map(|range| range.end - 1).max().unwrap_or(0)
    }

    /// The share of the LIDs up to the top that no port uses.
    pub fn fragmentation(&self) -> f64 {
        let used: usize = self.0.iter().map(Range::len).sum();
        usize::from(self.top()).saturating_sub(used) as f64 / f64::from(self.top().max(1))
    }

    /// The blocks of 64 entries in each switch's table.
    pub fn table_blocks(&self) -> usize {
        usize::from(self.top()) / BLOCK + 1
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    const PACKINGS: [Packing; 3] = [Packing::ArrivalOrder, Packing::SortedBlocks, Packing::SharedWindows];

    #[test]
    fn each_packing_places_a_small_mix() {
        let bases = PACKINGS.map(|packing| {
            let map = LidMap::new(&[1, 5, 2, 3, 1, 8], packing).unwrap();
            (map.ranges().iter().map(|range| range.start).collect::<Vec<_>>(), map.top())
        });
        assert_eq!(bases[0], (vec![1, 8, 16, 20, 24, 32], 39));
        assert_eq!(bases[1], (vec![1, 16, 2, 4, 24, 8], 24));
        assert_eq!(bases[2], (vec![19, 9, 17, 14, 20, 1], 20));
    }

    #[test]
    fn ranges_are_disjoint_and_each_lies_under_one_mask() {
        let random = &mut Pcg32::seed_from_u64(1);
        for packing in PACKINGS.into_iter().cycle().take(300) {
            let most = random.random_range(1..=WINDOW);
            let counts: Vec<_> = (0..100).map(|_| random.random_range(1..=most)).collect();
            let mut ranges = LidMap::new(&counts, packing).unwrap().ranges().to_vec();
            assert!(ranges.iter().map(Range::len).eq(counts));
            if packing != Packing::SharedWindows {
                for range in &mut ranges {
                    let block = range.len().next_power_of_two() as u16;
                    assert_eq!(range.start % block, 0);
                    range.end = range.start + block;
                }
            }
            ranges.sort_by_key(|range| range.start);
            assert!(ranges[0].start > 0 && ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
            assert!(ranges.iter().all(|range| range.start / 128 == (range.end - 1) / 128));
        }
    }

    #[test]
    fn sorting_and_sharing_keep_the_waste_small() {
        let waste = |packing, choices: &[usize]| {
            let random = &mut Pcg32::seed_from_u64(1);
            let mut draw = || [(); 256].map(|()| choices[random.random_range(0..choices.len())]);
            (0..50).map(|_| LidMap::new(&draw(), packing).unwrap().fragmentation()).sum::<f64>() / 50.0
        };
        let up_to_16: Vec<_> = (1..=16).collect();
        assert!(waste(Packing::ArrivalOrder, &[1, 2, 4, 8]) > 0.15);
        assert!(waste(Packing::SortedBlocks, &[1, 2, 4, 8]) < 0.005);
        assert!(waste(Packing::SortedBlocks, &up_to_16[..8]) < 0.2);
        assert!(waste(Packing::SharedWindows, &up_to_16) < 0.01);
    }

    #[test]
    fn every_unicast_lid_can_be_used_and_no_more() {
        for packing in PACKINGS {
            let map = LidMap::new(&vec![1; LAST_LID], packing).unwrap();
            assert_eq!((map.top(), map.table_blocks(), map.fragmentation()), (0xbfff, 768, 0.0));
            assert_eq!(LidMap::new(&[128; 384], packing), Err(LidError::Exhausted { needed: 49_152 }));
            assert_eq!(LidMap::new(&[1, 129], packing), Err(LidError::Count { port: 1, count: 129 }));
        }
    }
}
