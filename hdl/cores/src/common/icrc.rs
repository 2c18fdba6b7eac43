//! The ICRC of a short control frame, as parities of its bits.

use super::prelude::*;

/// The bits of a datagram's byte that may change on the way, and count as ones: the traffic class, the flow label, the
/// hop limit, the checksums and the BTH's congestion byte.
pub(crate) fn variant_bits(datagram: &[u8], byte: usize) -> u8 {
    match (datagram[0] >> 4, byte) {
        (6, 0) => 0x0f,
        (4, 1 | 8 | 10 | 11 | 26 | 27 | 32) | (6, 1..=3 | 7 | 46 | 47 | 52) => 0xff,
        _ => 0,
    }
}

/// The CRC-32 register after `bytes`.
fn crc(register: u32, bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    bytes.iter().fold(register, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), step))
}

/// What one bit adds to the register, `bytes` after the start of its byte.
pub(crate) fn effect(bit: usize, bytes: usize) -> u32 {
    crc(crc(0, &[1 << bit]), &vec![0; bytes - 1])
}

pub(crate) fn constant<const N: usize>(bit: impl Fn(usize) -> bool) -> Constant<Bits<N>> {
    Constant::new((0..N).fold(Bits::default(), |bits, index| bits.replace_bit(index, bit(index))))
}

/// The XOR of the effects of those of `N` bits that are set, one cycle after `enable`. A CRC is such a sum.
#[derive(Module)]
pub(crate) struct Parities<const N: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Takes the terms.
    pub enable: Signal<In, bool>,
    /// The bits to sum.
    pub terms: Signal<In, Bits<N>>,
    /// The XOR of their effects.
    pub sum: Signal<Out, Crc>,
    parities: DFF<Crc>,
    fresh: Signal<Local, Crc>,
    taps: [Constant<Bits<N>>; 32],
}

impl<const N: usize> Parities<N> {
    pub(crate) fn new(effect: impl Fn(usize) -> u32) -> Self {
        let effects: Vec<u32> = (0..N).map(effect).collect();
        Self {
            clock: Signal::default(),
            enable: Signal::default(),
            terms: Signal::default(),
            sum: Signal::default(),
            parities: DFF::default(),
            fresh: Signal::default(),
            taps: std::array::from_fn(|output| constant(|input| effects[input] >> output & 1 == 1)),
        }
    }
}

#[kernel]
impl<const N: usize> Logic for Parities<N> {
    fn update(&mut self) {
        dff_setup!(self, clock, parities);
        self.sum.next = self.parities.q.val();
        self.fresh.next = 0.into();
        if self.enable.val() {
            for i in 0..32 {
                self.fresh.next = self.fresh.val().replace_bit(i, (self.terms.val() & self.taps[i].val()).xor());
            }
            self.parities.d.next = self.fresh.val();
        }
    }
}

/// One step of the register over four bytes, which are XORed into it first.
pub(crate) fn word_step() -> Parities<32> {
    Parities::new(|bit| crc(1 << bit, &[0; 4]))
}

/// The CRC of an IPv6 address in the wire's byte order, less that of `::`.
pub(crate) fn address_hash() -> Parities<128> {
    Parities::new(|bit| effect(bit % 8, 16 - bit / 8))
}

/// The ICRC of `datagram`, whose last four bytes are its place.
pub(crate) fn of<const N: usize>(datagram: [u8; N]) -> u32 {
    let masked: [u8; N] = std::array::from_fn(|byte| datagram[byte] | variant_bits(&datagram, byte));
    !crc(crc(!0, &[0xff; 8]), &masked[..N - 4])
}
