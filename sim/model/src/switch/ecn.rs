//! ECN marking and its random source.

use crate::frame;
use crate::units::Bytes;

/// One output port's random source, a 32-bit xorshift generator. It steps once for each data frame that leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random(u32);

impl Random {
    /// The source of one port of a switch. Neighbouring seeds and ports give unrelated sequences.
    pub fn new(seed: u64, port: usize) -> Self {
        let mix = |word: u64| (word ^ word >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let state = (mix(mix(mix(!seed) ^ port as u64)) >> 32) as u32;
        // Zero is the one state that xorshift never leaves.
        Self(state.max(1))
    }

    /// The next draw, which is also what the port's seed register takes.
    pub(super) fn state(self) -> u32 {
        self.0
    }

    /// Takes a draw.
    #[inline]
    pub fn draw(&mut self) -> u32 {
        let draw = self.0;
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        draw
    }
}

/// The marking curve of an output queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ecn {
    /// No frame is marked up to this queue length.
    pub kmin: Bytes,
    /// Every frame is marked above this queue length.
    pub kmax: Bytes,
    /// The probability at `kmax`, in 65,536ths.
    pub pmax: u32,
}

impl Ecn {
    /// Never marks.
    pub const OFF: Self = Self { kmin: Bytes(u32::MAX as u64), kmax: Bytes(u32::MAX as u64), pmax: 0 };

    /// The curve, or `None` unless `kmin <= kmax < 4 GiB` and `pmax` is a probability.
    pub fn new(kmin: Bytes, kmax: Bytes, pmax: f64) -> Option<Self> {
        let valid = kmin <= kmax && kmax <= Self::OFF.kmax && (0.0..=1.0).contains(&pmax);
        valid.then(|| Self { kmin, kmax, pmax: (pmax * 65_536.0).round() as u32 })
    }

    /// Whether to mark a frame that leaves `queue` bytes of its priority behind it.
    ///
    /// Half of the draw passes with probability `pmax`, and the other half picks a point between `kmin` and `kmax`
    /// that the queue must exceed. Together they give the ramp without a division.
    #[inline]
    pub fn marks(&self, queue: Bytes, draw: u32) -> bool {
        let point = self.kmin + Bytes(((self.kmax - self.kmin).0 * u64::from(draw & 0xffff)) >> 16);
        queue > self.kmax || (draw >> 16 < self.pmax && queue > point)
    }
}

/// Turns ECT into CE in an IPv4 header, and tells whether it did.
///
/// The checksum is adjusted as in RFC 1624, so a right one equals a fresh computation and a wrong one stays wrong.
pub fn mark(header: &mut [u8; 20]) -> bool {
    let rise = u16::from(!header[1] & 3);
    let capable = rise == 1 || rise == 2;
    if capable {
        let (sum, carry) = (!u16::from_be_bytes([header[10], header[11]])).overflowing_add(rise);
        header[1] |= 3;
        header[10..12].copy_from_slice(&(!(sum + u16::from(carry))).to_be_bytes());
    }
    capable
}

/// The same in a whole frame of either version of IP.
pub fn mark_frame(frame: &mut [u8]) -> bool {
    let Ok(start) = frame::ip_start(frame) else { return false };
    let header = &mut frame[start..];
    if !frame::is_ipv6(header) {
        return header.first_chunk_mut().is_some_and(mark);
    }
    let capable = matches!(header[1] >> 4 & 3, 1 | 2);
    header[1] |= u8::from(capable) * 0x30;
    capable
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::ipv4_checksum;

    #[test]
    fn a_mark_leaves_the_checksum_of_a_fresh_computation() {
        for (identification, ecn) in (0..=u16::MAX).flat_map(|number| (0..4).map(move |ecn| (number, ecn))) {
            let mut header = [0; 20];
            header[..2].copy_from_slice(&[0x45, ecn]);
            header[4..6].copy_from_slice(&identification.to_be_bytes());
            let fresh = ipv4_checksum(&header);
            header[10..12].copy_from_slice(&fresh.to_be_bytes());
            assert_eq!(mark(&mut header), ecn == 1 || ecn == 2);
            assert_eq!(header[1], if ecn == 0 { 0 } else { 3 });
            assert_eq!(header[10..12], ipv4_checksum(&header).to_be_bytes());
        }
    }

    fn share_marked(ecn: Ecn, queue: u64) -> f64 {
        let mut random = Random::new(1, 0);
        (0..200_000).filter(|_| ecn.marks(Bytes(queue), random.draw())).count() as f64 / 200_000.0
    }

    #[test]
    fn marking_follows_the_published_ramp() {
        for (kmin, kmax, pmax) in [(400_000, 1_600_000, 0.2), (5_000, 200_000, 0.01), (0, 1000, 1.0)] {
            let ecn = Ecn::new(Bytes(kmin), Bytes(kmax), pmax).unwrap();
            assert_eq!((share_marked(ecn, kmin), share_marked(ecn, kmax + 1)), (0.0, 1.0));
            for quarter in 1..=4 {
                let expected = pmax * quarter as f64 / 4.0;
                let share = share_marked(ecn, kmin + (kmax - kmin) * quarter / 4);
                assert!((share - expected).abs() < 4.0 * (expected / 200_000.0).sqrt(), "{share} for {expected}");
            }
        }
    }

    #[test]
    fn equal_thresholds_make_a_step() {
        let ecn = Ecn::new(Bytes(40_000), Bytes(40_000), 1.0).unwrap();
        assert_eq!((share_marked(ecn, 40_000), share_marked(ecn, 40_001)), (0.0, 1.0));
    }

    #[test]
    fn a_curve_that_makes_no_sense_is_refused() {
        assert_eq!(Ecn::new(Bytes(2), Bytes(1), 0.5), None);
        assert_eq!(Ecn::new(Bytes(1), Bytes(2), 1.5), None);
        assert_eq!(Ecn::new(Bytes(1), Bytes(2), f64::NAN), None);
    }
}
