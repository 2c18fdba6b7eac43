//! The ECMP hash.

use crate::common::prelude::*;
use crate::common::record;

record! {
    struct Mix {
        left: Bits<16>,
        right: Bits<16>,
    }
}

/// Hashes a flow as `weir_model::switch::ecmp_hash` does, two rounds a cycle. `hash` follows its inputs by three
/// cycles; it never stalls.
#[derive(Module, Default)]
pub(super) struct EcmpHash {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The source's LID.
    pub source: Signal<In, Bits<16>>,
    /// The destination's LID.
    pub destination: Signal<In, Bits<16>>,
    /// The UDP source port.
    pub source_port: Signal<In, Bits<16>>,
    /// `ecmp_seed`.
    pub seed: Signal<In, Bits<32>>,
    /// The flow's hash.
    pub hash: Signal<Out, Bits<16>>,
    stages: [DFF<Mix>; 3],
    mix: Signal<Local, Mix>,
    words: [Signal<Local, Bits<16>>; 6],
}

#[kernel]
impl Logic for EcmpHash {
    fn update(&mut self) {
        self.words[0].next = self.destination.val();
        self.words[1].next = bit_cast::<16, _>(self.seed.val());
        for round in 2..6 {
            self.words[round].next = 0.into();
        }
        self.mix.next.left = self.source_port.val() ^ self.seed.val().get_bits::<16>(16);
        self.mix.next.right = self.source.val();
        for stage in 0..3 {
            self.stages[stage].clock.next = self.clock.val();
            for round in 0..2 {
                // The first stage is the deepest, so it leaves the end of its second round to the next.
                if 2 * stage + round == 2 {
                    self.mix.next.right =
                        ((self.mix.val().right << 2) | (self.mix.val().right >> 14)) ^ self.mix.val().left;
                }
                self.mix.next.left = (((self.mix.val().left >> 7) | (self.mix.val().left << 9)) + self.mix.val().right)
                    ^ self.words[2 * stage + round].val();
                if 2 * stage + round != 1 {
                    self.mix.next.right =
                        ((self.mix.val().right << 2) | (self.mix.val().right >> 14)) ^ self.mix.val().left;
                }
            }
            self.stages[stage].d.next = self.mix.val();
            self.mix.next = self.stages[stage].q.val();
        }
        self.hash.next = self.mix.val().right;
    }
}
