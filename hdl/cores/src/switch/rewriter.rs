//! The bits that a switch changes in a frame: a mark, and a token.

use super::records::Slot;
use crate::common::layout::{IP, LATE_BTH, TAG, bth, ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::record;

/// Where the tokens lie without a tag: in IPv4's first beat, and in IPv6's second.
const IPV4_TOKENS: usize = IP + ipv4::BTH + bth::TOKENS;
const IPV6_TOKENS: usize = LATE_BTH + bth::TOKENS - TAG;

record! {
    /// The bits that a mark would flip, and those that a token does, for either version of IP.
    struct Patch {
        markable: bool,
        tagged: bool,
        ipv4_ecn: Bits<2>,
        ipv6_ecn: Bits<2>,
        checksum: Checksum,
        ipv4_tokens: Bits<3>,
        ipv6_tokens: Bits<3>,
    }
}

/// Turns ECT into CE in a data frame, as `weir_model::switch::mark` does, and takes a token from a deflected one.
///
/// `marks` must follow a frame's first `word` by one cycle, and a word's `flips` come in that cycle.
#[derive(Module, Default)]
pub(super) struct Rewriter {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// A beat on its way out.
    pub slot: Signal<In, Slot>,
    /// Its word.
    pub word: Signal<In, Data>,
    /// The frame is to be marked.
    pub marks: Signal<In, bool>,
    /// Its ECN bits are changed.
    pub marked: Signal<Out, bool>,
    /// The bits to flip.
    pub flips: Signal<Out, Data>,
    patch: DFF<Patch>,
    is_second: DFF<bool>,
    /// The word, as if it had no tag.
    untagged: Signal<Local, Data>,
    is_stored: Signal<Local, bool>,
    ecn: Signal<Local, Bits<2>>,
    checksum: Signal<Local, Checksum>,
    adjusted: Signal<Local, Bits<{ CHECKSUM_BITS + 1 }>>,
    tokens: Signal<Local, Bits<3>>,
}

#[kernel]
impl Logic for Rewriter {
    fn update(&mut self) {
        dff_setup!(self, clock, patch, is_second);
        let slot = self.slot.val();
        let patch = self.patch.q.val();

        self.is_stored.next = slot.valid && !slot.pfc.valid && !slot.notice;
        if slot.valid {
            self.is_second.d.next = slot.first;
        }
        self.untagged.next = self.word.val();
        if slot.label.tagged {
            self.untagged.next = bit_cast::<DATA_BITS, _>(self.word.val().get_bits::<{ DATA_BITS - TAG }>(TAG));
        }
        self.patch.d.next.tagged = slot.label.tagged;

        // CE is 3, so a mark adds the complement of the ECN bits to the header, and takes it off the checksum, whose
        // bytes are swapped here. In ones' complement a borrow is taken off again.
        self.ecn.next = self.untagged.val().get_bits::<2>(IP + ipv4::ECN);
        self.checksum.next = self.untagged.val().get_bits::<CHECKSUM_BITS>(IP + ipv4::CHECKSUM);
        self.adjusted.next = bit_cast::<{ CHECKSUM_BITS + 1 }, _>(swap_bytes::<16>(self.checksum.val()))
            - bit_cast::<{ CHECKSUM_BITS + 1 }, _>(!self.ecn.val());
        if self.adjusted.val().get_bit(CHECKSUM_BITS) {
            self.adjusted.next = self.adjusted.val() - 1;
        }
        self.patch.d.next.ipv4_ecn = !self.ecn.val();
        self.patch.d.next.ipv6_ecn = 0.into();
        self.patch.d.next.checksum =
            self.checksum.val() ^ swap_bytes::<16>(bit_cast::<CHECKSUM_BITS, _>(self.adjusted.val()));
        self.tokens.next = self.untagged.val().get_bits::<3>(IPV4_TOKENS);
        if slot.label.is_ipv6 {
            self.ecn.next = self.untagged.val().get_bits::<2>(IP + ipv6::ECN);
            self.patch.d.next.ipv4_ecn = 0.into();
            self.patch.d.next.ipv6_ecn = !self.ecn.val();
            self.patch.d.next.checksum = 0.into();
            self.tokens.next = self.untagged.val().get_bits::<3>(IPV6_TOKENS);
        }
        self.patch.d.next.markable =
            slot.valid && slot.class.any() && slot.first && self.ecn.val().xor() && !self.reset.val();

        self.patch.d.next.ipv4_tokens = 0.into();
        self.patch.d.next.ipv6_tokens = 0.into();
        if self.is_stored.val() && slot.label.is_deflected {
            if slot.first && !slot.label.is_ipv6 {
                self.patch.d.next.ipv4_tokens = self.tokens.val() ^ (self.tokens.val() - 1);
            } else if !slot.first && self.is_second.q.val() && slot.label.is_ipv6 {
                self.patch.d.next.ipv6_tokens = self.tokens.val() ^ (self.tokens.val() - 1);
            }
        }

        self.marked.next = patch.markable && self.marks.val();
        self.flips.next = placed_at::<DATA_BITS>(patch.ipv4_tokens, IPV4_TOKENS)
            | placed_at::<DATA_BITS>(patch.ipv6_tokens, IPV6_TOKENS);
        if self.marked.val() {
            self.flips.next = self.flips.val()
                | placed_at::<DATA_BITS>(patch.ipv4_ecn, IP + ipv4::ECN)
                | placed_at::<DATA_BITS>(patch.ipv6_ecn, IP + ipv6::ECN)
                | placed_at::<DATA_BITS>(patch.checksum, IP + ipv4::CHECKSUM);
        }
        if patch.tagged {
            self.flips.next = placed_at::<DATA_BITS>(self.flips.val(), TAG);
        }
    }
}
