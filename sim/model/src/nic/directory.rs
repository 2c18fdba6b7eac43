//! The directory, which finds a QP by its peer. A switch sees only the far end of a connection, so a notice names that.
//! A second table of the same kind finds a QP by its own number.
//!
//! It has two sides, each with a hash of its own and a bucket of [`WAYS`] slots for every four QPs. A peer goes into
//! the emptier of its two buckets, and nothing is ever moved.

use std::net::{IpAddr, Ipv6Addr};

use super::{MAX_QPS, QpSettings};

/// The slots of a bucket.
pub const WAYS: usize = 4;

/// The bits of a hash, of which a smaller core than the largest takes the low ones.
pub const HASH_BITS: usize = (MAX_QPS / WAYS).ilog2() as usize;

/// The bits of a [`Peer`] whose parity is one `bit` of the hash of a `side`.
///
/// They are pseudo-random. With this seed, any aligned block of addresses times an aligned block of QP numbers fills
/// one side evenly, in a core of any size.
pub const fn taps(side: usize, bit: usize) -> u64 {
    const SEED: usize = 7;
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = ((SEED + side * HASH_BITS + bit) as u64).wrapping_mul(GOLDEN);
    (mixed ^ mixed >> 32).wrapping_mul(GOLDEN) >> 8
}

/// What a table finds its QPs by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keys {
    /// Their peers.
    #[default]
    Peers,
    /// Their own numbers, each as a [`Peer::local`].
    Numbers,
}

impl Keys {
    /// The bits of a key.
    pub const fn bits(self) -> usize {
        match self {
            Self::Peers => 57,
            Self::Numbers => 24,
        }
    }

    /// For each bit of a bucket on a `side`, the bits of a key whose parity it is, in a core that holds `qps` QPs.
    ///
    /// The left side folds a number onto itself, so numbers that count in any field of bits fill it evenly.
    pub fn taps(self, qps: usize, side: usize) -> [u64; HASH_BITS] {
        let width = (qps / WAYS).ilog2() as usize;
        std::array::from_fn(|bit| match (self, side) {
            _ if bit >= width => 0,
            (Self::Numbers, 0) => (bit..self.bits()).step_by(width).map(|place| 1 << place).sum(),
            _ => taps(side, bit) & ((1 << self.bits()) - 1),
        })
    }
}

/// The far end of a connection: its IPv4 address above its QP number. Over IPv6, a hash stands for the address, and the
/// bit above it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer(u64);

impl Peer {
    /// QP `qpn`, of 24 bits, at the address `ip`.
    pub const fn new(ip: u32, qpn: u32) -> Self {
        Self((ip as u64) << 24 | qpn as u64)
    }

    /// A QP of this NIC.
    pub const fn local(qpn: u32) -> Self {
        Self::new(0, qpn)
    }

    /// The peer that a QP is loaded with.
    pub const fn of(qp: &QpSettings) -> Self {
        if qp.qp_ipv6 == 1 {
            Self::hashed(qp.peer_ipv6(), qp.qp_peer_qpn)
        } else {
            Self::new(qp.qp_peer_ip, qp.qp_peer_qpn)
        }
    }

    /// QP `qpn` at an address of either version. IPv6's is hashed by a CRC, as a plain fold would give the hosts of
    /// neighbouring subnets the same value.
    pub fn at(ip: IpAddr, qpn: u32) -> Self {
        match ip {
            IpAddr::V4(ip) => Self::new(ip.into(), qpn),
            IpAddr::V6(ip) => Self::hashed(ip, qpn),
        }
    }

    /// The hash is the address's CRC-32, less that of `::`.
    const fn hashed(ip: Ipv6Addr, qpn: u32) -> Self {
        let (on_wire, mut crc, mut bit) = (u128::from_le_bytes(ip.octets()), 0, 0);
        while bit < Ipv6Addr::BITS {
            crc = crc >> 1 ^ (((crc ^ (on_wire >> bit) as u32) & 1) * 0xedb8_8320);
            bit += 1;
        }
        Self(1 << (Keys::Peers.bits() - 1) | Self::new(crc, qpn).0)
    }

    /// Its low bits are the bucket on that `side`.
    pub fn hash(self, side: usize) -> usize {
        self.bucket(&Keys::Peers.taps(MAX_QPS, side))
    }

    fn bucket(self, taps: &[u64; HASH_BITS]) -> usize {
        taps.iter().enumerate().map(|(bit, taps)| ((self.0 & taps).count_ones() as usize & 1) << bit).sum()
    }
}

/// Why a QP could not be listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Overflow {
    /// There is no room.
    #[error("both buckets of its peer's address and QP number are full")]
    Full,
    /// This QP is listed for the same peer.
    #[error("QP {0} has the same peer address and QP number")]
    Taken(u16),
}

/// The QPs that are listed.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    /// By bucket, then way, then side.
    slots: Vec<Option<(Peer, u16)>>,
    /// Each QP's slot.
    places: Vec<Option<usize>>,
    /// Whether that only keeps its key from other QPs.
    is_reserved: Vec<bool>,
    /// Those of each side.
    taps: [[u64; HASH_BITS]; 2],
}

impl Directory {
    /// The empty directory of a core that holds `qps` QPs, a power of two from 64.
    pub fn new(qps: usize) -> Self {
        Self::of(Keys::Peers, qps)
    }

    /// The same for any kind of `keys`.
    pub fn of(keys: Keys, qps: usize) -> Self {
        let taps = [0, 1].map(|side| keys.taps(qps, side));
        Self { slots: vec![None; 2 * qps], places: vec![None; qps], is_reserved: vec![false; qps], taps }
    }

    /// The QP that is listed for `peer`.
    pub fn find(&self, peer: Peer) -> Option<u16> {
        self.holder(peer).filter(|qp| !self.is_reserved[usize::from(*qp)])
    }

    fn holder(&self, peer: Peer) -> Option<u16> {
        self.slots_of(peer).find_map(|slot| self.slots[slot].filter(|(listed, _)| *listed == peer)).map(|(_, qp)| qp)
    }

    /// Takes a QP out, if it is listed.
    pub fn remove(&mut self, qp: u16) {
        if let Some(slot) = self.places[usize::from(qp)].take() {
            self.slots[slot] = None;
        }
    }

    /// Lists a QP, in place of any earlier entry of its own.
    pub fn insert(&mut self, qp: u16, peer: Peer) -> Result<(), Overflow> {
        self.remove(qp);
        if let Some(other) = self.holder(peer) {
            return Err(Overflow::Taken(other));
        }
        let slot = self.slots_of(peer).find(|slot| self.slots[*slot].is_none()).ok_or(Overflow::Full)?;
        (self.slots[slot], self.places[usize::from(qp)]) = (Some((peer, qp)), Some(slot));
        self.is_reserved[usize::from(qp)] = false;
        Ok(())
    }

    /// The same, but the entry only keeps `peer` from other QPs, and is not found.
    pub fn reserve(&mut self, qp: u16, peer: Peer) -> Result<(), Overflow> {
        self.insert(qp, peer).map(|()| self.is_reserved[usize::from(qp)] = true)
    }

    /// The sides alternate, so the first free slot is in the emptier bucket.
    fn slots_of(&self, peer: Peer) -> impl Iterator<Item = usize> + use<> {
        let buckets = self.taps.each_ref().map(|taps| peer.bucket(taps));
        (0..2 * WAYS).map(move |slot| buckets[slot % 2] * 2 * WAYS + slot)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn holds_all(qps: usize, peer: impl FnMut(u32) -> Peer) -> bool {
        holds_all_of(Keys::Peers, qps, peer)
    }

    fn holds_all_of(keys: Keys, qps: usize, mut peer: impl FnMut(u32) -> Peer) -> bool {
        let mut directory = Directory::of(keys, qps);
        (0..qps as u16).all(|qp| {
            let peer = peer(qp.into());
            directory.insert(qp, peer).is_ok() && directory.find(peer) == Some(qp)
        })
    }

    #[test]
    fn a_full_core_of_consecutive_peers_fits() {
        for (qps, first_ip, first_qpn) in [(64, 0, 0), (1024, 0, 0), (1024, 0x0a00_0001, 0x123), (MAX_QPS, 0, 0)] {
            for hosts in (0..=qps.ilog2()).map(|power| 1 << power) {
                assert!(
                    holds_all(qps, |qp| Peer::new(first_ip + qp % hosts, first_qpn + qp / hosts)),
                    "{qps}, {hosts}"
                );
            }
        }
    }

    #[test]
    fn a_full_core_of_consecutive_ipv6_addresses_or_subnets_fits_and_most_other_grids_do() {
        let fits = |&(shift, hosts): &(usize, u32)| {
            let ip = |host: u32| Ipv6Addr::from_bits((0x2001_0db8 << 96 | 1) + (u128::from(host) << shift));
            holds_all(1024, |qp| Peer::at(ip(qp % hosts).into(), 0x11 + qp / hosts))
        };
        let grids = (0..=112).step_by(8).flat_map(|shift| (0..=10).map(move |power| (shift, 1 << power)));
        let overflows: Vec<_> = grids.filter(|grid| !fits(grid)).collect();
        println!("{} of 165 grids of IPv6 peers overflow: {overflows:?}", overflows.len());
        assert!(overflows.len() <= 12 && overflows.iter().all(|(shift, _)| ![0, 64].contains(shift)));
    }

    #[test]
    fn an_ipv6_peer_is_known_by_its_crc_and_is_no_ipv4_one() {
        let (ip, mut qp) = (Ipv6Addr::new(0x2001, 0xdb8, 3, 4, 5, 6, 7, 0xfedc), QpSettings::default());
        let crc = crc32fast::hash(&ip.octets()) ^ crc32fast::hash(&[0; 16]);
        qp.set_peer_address(ip.into());
        qp.qp_peer_qpn = 9;
        assert_eq!([Peer::of(&qp), Peer::at(ip.into(), 9)], [Peer(1 << 56 | Peer::new(crc, 9).0); 2]);
    }

    #[test]
    fn a_full_core_of_random_peers_nearly_always_fits() {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
        let mut peer = |_| Peer::new(random.random(), random.random_range(0..1 << 24));
        let overflows = (0..1000).filter(|_| !holds_all(1024, &mut peer)).count();
        println!("{overflows} of 1000 overflow");
        assert!(overflows <= 2);
    }

    #[test]
    fn a_full_core_of_numbers_that_count_in_any_field_fits() {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
        for qps in (6..=MAX_QPS.ilog2()).map(|power| 1_usize << power) {
            let firsts = [1, 0x11].into_iter().chain((0..16_384 / qps).map(|_| random.random_range(0..1 << 24)));
            for (first, shift) in firsts.flat_map(|first| (0..=24 - qps.ilog2()).map(move |shift| (first, shift))) {
                let number = |qp| Peer::local((first + (qp << shift)) & 0xff_ffff);
                assert!(holds_all_of(Keys::Numbers, qps, number), "{qps}, {first:#x}, {shift}");
            }
        }
    }

    #[test]
    fn a_full_core_of_random_numbers_nearly_always_fits() {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
        let overflows = (0..1000).filter(|_| {
            let numbers = rand::seq::index::sample(random, 1 << 24, 1024);
            !holds_all_of(Keys::Numbers, 1024, |qp| Peer::local(numbers.index(qp as usize) as u32))
        });
        let overflows = overflows.count();
        println!("{overflows} of 1000 sets of numbers overflow");
        assert!(overflows <= 2);
    }

    #[test]
    fn a_reserved_number_is_taken_and_finds_nothing() {
        let (mut numbers, number) = (Directory::of(Keys::Numbers, 64), Peer::local(7));
        assert_eq!([numbers.reserve(3, number), numbers.insert(4, number)], [Ok(()), Err(Overflow::Taken(3))]);
        assert_eq!((numbers.find(number), numbers.insert(3, number), numbers.find(number)), (None, Ok(()), Some(3)));
    }

    #[test]
    fn a_peer_has_one_qp_and_a_qp_one_peer() {
        let (mut directory, [first, second]) = (Directory::new(64), [1, 2].map(|qpn| Peer::new(9, qpn)));
        assert_eq!([directory.insert(3, first), directory.insert(4, first)], [Ok(()), Err(Overflow::Taken(3))]);
        assert_eq!([directory.insert(3, second), directory.insert(4, first)], [Ok(()); 2]);
        directory.remove(4);
        assert_eq!([first, second].map(|peer| directory.find(peer)), [None, Some(3)]);
    }
}
