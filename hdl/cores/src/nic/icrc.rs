//! The ICRC of a CNP, as parities of its bits.

use crate::common::{Beat, new_block};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// A CNP from its IPv4 header to its ICRC.
pub(super) type CnpDatagram = [u8; 60];

/// TOS, TTL, both checksums and the BTH's congestion byte may change on the way, and count as all ones.
const VARIANT: [usize; 7] = [1, 8, 10, 11, 26, 27, 32];

/// The register after the eight bytes of ones with which an ICRC starts, and also after a right ICRC.
const RESIDUE: u32 = 0xdebb_20e3;

/// The CRC-32 register after `bytes`.
fn crc(register: u32, bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    bytes.iter().fold(register, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), step))
}

/// The register after `bytes` of a datagram.
fn invariant_crc(mut datagram: CnpDatagram, bytes: usize) -> u32 {
    VARIANT.iter().for_each(|byte| datagram[*byte] = 0xff);
    crc(RESIDUE, &datagram[..bytes])
}

/// What one bit adds to the register, `bytes` after the start of its byte.
fn effect(bit: usize, bytes: usize) -> u32 {
    crc(crc(0, &[1 << bit]), &vec![0; bytes - 1])
}

fn constant<const N: usize>(bit: impl Fn(usize) -> bool) -> Constant<Bits<N>> {
    Constant::new((0..N).fold(Bits::default(), |bits, index| bits.replace_bit(index, bit(index))))
}

/// The XOR of the effects of those of `N` bits that are set, one cycle after `enable`. A CRC is such a sum.
#[derive(LogicBlock)]
pub(super) struct Parities<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, bool>,
    pub terms: Signal<In, Bits<N>>,
    pub sum: Signal<Out, Bits<32>>,
    parities: DFF<Bits<32>>,
    fresh: Signal<Local, Bits<32>>,
    taps: [Constant<Bits<N>>; 32],
}

impl<const N: usize> Parities<N> {
    fn new(effect: impl Fn(usize) -> u32) -> Self {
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

impl<const N: usize> Logic for Parities<N> {
    #[hdl_gen]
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

/// For a CNP made from `template`: what its addresses and QP number add to its ICRC, and the ICRC without them.
pub(super) fn for_template(template: CnpDatagram) -> (Parities<88>, Constant<Bits<32>>) {
    let varying: Vec<usize> = (12..20).chain(33..36).collect();
    (
        Parities::new(|bit| effect(bit % 8, 56 - varying[bit / 8])),
        Constant::new((!invariant_crc(template, 56)).to_bits()),
    )
}

/// The bits of the half of a datagram from byte `start` that the ICRC covers.
fn covered(start: usize) -> Constant<Bits<240>> {
    constant(|bit| !VARIANT.contains(&(start + bit / 8)))
}

new_block! {
    /// Checks the ICRC of each frame whose opcode is a CNP's. A CNP has two beats, so one set of parities takes the
    /// first 30 bytes of its datagram and then the other 30.
    ///
    /// `good` follows the second `beat` by three cycles, and holds for two. It never stalls.
    pub(super) struct IcrcCheck() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub beat: Signal<In, Beat>,
        pub good: Signal<Out, bool>,
        /// Two sums of 120 bits are shallower than one of 240.
        early: Parities<120> = Parities::new(|bit| effect(bit % 8, 30 - bit / 8)),
        late: Parities<120> = Parities::new(|bit| effect(bit % 8, 15 - bit / 8)),
        carry: Parities<32> = Parities::new(|bit| crc(1 << bit, &[0; 30])),
        inside: DFF<bool>,
        awaits_second: DFF<bool>,
        tagged: DFF<bool>,
        /// The first beat from byte 44 on.
        rest: DFF<Bits<160>>,
        half: DFF<Bits<240>>,
        /// Which half is in `half`, and in the parities: bit 0 for the first, bit 1 for the second.
        holding: DFF<Bits<2>>,
        summed: DFF<Bits<2>>,
        matches: DFF<bool>,
        has_tag: Signal<Local, bool>,
        first_covered: Constant<Bits<240>> = covered(0),
        second_covered: Constant<Bits<240>> = covered(30),
        expected: Constant<Bits<32>> = Constant::new((invariant_crc([0; 60], 60) ^ RESIDUE).to_bits()),
    }
}

impl Logic for IcrcCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, inside, awaits_second, tagged, rest, half, holding, summed, matches);
        clock!(self, clock, early, late, carry);
        self.good.next = self.matches.q.val();

        self.has_tag.next = false;
        self.holding.d.next = 0.into();
        if self.beat.val().valid {
            self.inside.d.next = !self.beat.val().last;
            self.awaits_second.d.next = false;
        }
        if self.beat.val().valid && !self.inside.q.val() {
            self.has_tag.next = self.beat.val().data.get_bits::<16>(96) == 0x0081;
            self.tagged.d.next = self.has_tag.val();
            self.rest.d.next = self.beat.val().data.get_bits::<160>(352);
            self.half.d.next = self.beat.val().data.get_bits::<240>(112) & self.first_covered.val();
            if self.has_tag.val() {
                self.half.d.next = self.beat.val().data.get_bits::<240>(144) & self.first_covered.val();
            }
            if !self.beat.val().last
                && ((self.has_tag.val() && self.beat.val().data.get_bits::<8>(368) == 0x81)
                    || (!self.has_tag.val() && self.beat.val().data.get_bits::<8>(336) == 0x81))
            {
                self.awaits_second.d.next = true;
                self.holding.d.next = 1.into();
            }
        } else if self.beat.val().valid && self.awaits_second.q.val() {
            self.holding.d.next = 2.into();
            self.half.d.next = ((self.beat.val().data.get_bits::<240>(0) << 160)
                | bit_cast::<240, 160>(self.rest.q.val()))
                & self.second_covered.val();
            if self.tagged.q.val() {
                self.half.d.next = ((self.beat.val().data.get_bits::<240>(0) << 128)
                    | bit_cast::<240, 160>(self.rest.q.val() >> 32))
                    & self.second_covered.val();
            }
        }

        self.early.enable.next = self.holding.q.val().any();
        self.early.terms.next = self.half.q.val().get_bits::<120>(0);
        self.late.enable.next = self.holding.q.val().any();
        self.late.terms.next = self.half.q.val().get_bits::<120>(120);
        self.summed.d.next = self.holding.q.val();
        self.carry.enable.next = self.summed.q.val().get_bit(0);
        self.carry.terms.next = self.early.sum.val() ^ self.late.sum.val();
        if self.summed.q.val().get_bit(1) {
            self.matches.d.next =
                (self.early.sum.val() ^ self.late.sum.val() ^ self.carry.sum.val()) == self.expected.val();
        }
        if self.reset.val() {
            self.inside.d.next = false;
        }
    }
}
