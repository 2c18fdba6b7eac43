//! What stands for a loaded QP's IPv6 peer in a directory.

use crate::common::icrc::{Parities, word_step};
use crate::common::new_block;
use crate::common::prelude::*;

new_block! {
    /// Gives what `address_hash` does, but a word at a time, which takes less logic.
    ///
    /// `hash` follows `start` by five cycles, and holds until the next. `address` stands still in between.
    pub(in crate::nic) struct PeerHash() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// A load or an update begins.
        pub start: Signal<In, bool>,
        /// The peer's address.
        pub address: Signal<In, Ipv6>,
        /// Its CRC, less that of `::`.
        pub hash: Signal<Out, Crc>,
        crc: Parities<32> = word_step(),
        /// A bit for the word that is summed, from the top.
        turn: DFF<Bits<4>>,
        word: Signal<Local, Bits<32>>,
    }
}

#[kernel]
impl Logic for PeerHash {
    fn update(&mut self) {
        dff_setup!(self, clock, turn);
        clock!(self, clock, crc);
        let turn = self.turn.q.val();

        self.hash.next = self.crc.sum.val();
        self.turn.d.next = (turn << 1).replace_bit(0, self.start.val());
        self.word.next = 0.into();
        for i in 0..4 {
            if turn.get_bit(3 - i) {
                self.word.next = self.word.val() | self.address.val().get_bits::<32>(32 * i);
            }
        }
        self.crc.enable.next = turn.any();
        self.crc.terms.next = swap_bytes::<32>(self.word.val());
        if !turn.get_bit(0) {
            self.crc.terms.next = swap_bytes::<32>(self.word.val()) ^ self.crc.sum.val();
        }
    }
}
