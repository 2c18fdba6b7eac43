//! The ICRC of a CNP, as parities of its bits.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// A CNP from its IPv4 header to its ICRC.
pub(super) type CnpDatagram = [u8; 60];

/// The right ICRC of `datagram`, XOR the one that it carries. This is affine in the datagram's bits, which is what
/// lets the hardware compute it in one step.
fn syndrome(mut datagram: CnpDatagram) -> u32 {
    // TOS, TTL, both checksums and the BTH's congestion byte may change on the way.
    for variant in [1, 8, 10, 11, 26, 27, 32] {
        datagram[variant] = 0xff;
    }
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let crc = [0xff; 8].iter().chain(&datagram[..56]).fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), step));
    !crc ^ u32::from_le_bytes([datagram[56], datagram[57], datagram[58], datagram[59]])
}

/// The syndrome of a datagram of which `N` bits vary, one cycle after `enable`. It is 0 if the ICRC is right, and is
/// the ICRC if that field is 0.
#[derive(LogicBlock)]
pub(super) struct Syndrome<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, bool>,
    pub varying: Signal<In, Bits<N>>,
    pub syndrome: Signal<Out, Bits<32>>,
    parities: DFF<Bits<32>>,
    fresh: Signal<Local, Bits<32>>,
    taps: [Constant<Bits<N>>; 32],
    of_template: Constant<Bits<32>>,
}

impl<const N: usize> Syndrome<N> {
    /// For `template`, in which the bytes at `varying` are 0.
    pub fn new(template: CnpDatagram, varying: impl Iterator<Item = usize>) -> Self {
        let effect = |byte: usize, bit: usize| {
            let mut flipped = template;
            flipped[byte] ^= 1 << bit;
            syndrome(flipped) ^ syndrome(template)
        };
        let effects: Vec<u32> = varying.flat_map(|byte| (0..8).map(move |bit| effect(byte, bit))).collect();
        let taps = |output: usize| {
            (0..N).fold(Bits::default(), |taps, input| taps.replace_bit(input, effects[input] >> output & 1 == 1))
        };
        Self {
            clock: Signal::default(),
            enable: Signal::default(),
            varying: Signal::default(),
            syndrome: Signal::default(),
            parities: DFF::default(),
            fresh: Signal::default(),
            taps: std::array::from_fn(|output| Constant::new(taps(output))),
            of_template: Constant::new(syndrome(template).to_bits()),
        }
    }
}

impl<const N: usize> Logic for Syndrome<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, parities);
        self.syndrome.next = self.parities.q.val() ^ self.of_template.val();
        self.fresh.next = 0.into();
        if self.enable.val() {
            for i in 0..32 {
                self.fresh.next = self.fresh.val().replace_bit(i, (self.varying.val() & self.taps[i].val()).xor());
            }
            self.parities.d.next = self.fresh.val();
        }
    }
}
