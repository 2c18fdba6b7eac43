//! A control frame's words to its two beats.

use super::{Contents, IPV6_WORDS, UDP_WORDS};
use crate::common::layout::{IP, ethernet, ipv4, length, wire};
use crate::common::new_block;
use crate::common::prelude::*;
use crate::nic::transmit::Word;

/// The words after the first EtherType in the longest frame, which has a tag and goes over IPv6.
const WORDS: usize = 1 + IPV6_WORDS + UDP_WORDS;
const FRAME_BITS: usize = IP + 32 * WORDS;
/// What of that the second beat holds.
const REST_BITS: usize = FRAME_BITS - DATA_BITS;
/// The word whose upper half is the IPv4 checksum, without a tag.
const CHECKSUM: usize = ipv4::CHECKSUM / 32;

/// The second beat's `tkeep`, without a tag and with one.
fn keeps(ip_header: u64) -> [Constant<Keep>; 2] {
    let rest = length::ETHERNET + ip_header + length::CONTROL_UDP - BEAT_BYTES as u64;
    [rest, rest + length::TAG].map(|bytes| Constant::new(!(Keep::mask() << bytes)))
}

new_block! {
    /// Puts each word in its register behind an Ethernet header, so the four layouts differ only in which takes it.
    ///
    /// `beat` is the frame's first until one `pop`, and its second until the next.
    pub(super) struct Assembler() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// What the frame says.
        pub contents: Signal<In, Contents>,
        /// The first `word` comes in the next cycle.
        pub begins: Signal<In, bool>,
        /// The next four bytes of the datagram.
        pub word: Signal<In, Bits<32>>,
        /// They are the last.
        pub ends: Signal<In, bool>,
        /// The IPv4 checksum, in the wire's byte order.
        pub checksum: Signal<In, Checksum>,
        /// It is to be put in its place, whose word has come.
        pub checksum_is_ready: Signal<In, bool>,
        /// One of the frame's beats.
        pub beat: Signal<Out, Word>,
        /// That beat is taken.
        pub pop: Signal<In, bool>,
        words: [DFF<Bits<32>>; WORDS],
        /// A bit for the register that takes `word`. All are 0 when none does.
        place: DFF<Bits<WORDS>>,
        at_second: DFF<bool>,
        ethertype: Signal<Local, Bits<16>>,
        frame: Signal<Local, Bits<FRAME_BITS>>,
        ipv4_keeps: [Constant<Keep>; 2] = keeps(length::IPV4),
        ipv6_keeps: [Constant<Keep>; 2] = keeps(length::IPV6),
    }
}

#[kernel]
impl Logic for Assembler {
    fn update(&mut self) {
        dff_setup!(self, clock, place, at_second);
        let contents = self.contents.val();

        self.place.d.next = self.place.q.val() << 1;
        if self.ends.val() {
            self.place.d.next = 0.into();
        } else if self.begins.val() {
            self.place.d.next = 1.into();
            if contents.tagged {
                self.place.d.next = 2.into();
            }
        }
        for i in 0..WORDS {
            self.words[i].clock.next = self.clock.val();
            self.words[i].d.next = self.words[i].q.val();
            if self.place.q.val().get_bit(i) {
                self.words[i].d.next = self.word.val();
            }
        }

        self.ethertype.next = wire::TYPE_IPV4.into();
        if contents.peer.is_ipv6 {
            self.ethertype.next = wire::TYPE_IPV6.into();
        }
        if contents.tagged {
            self.words[0].d.next =
                placed_at::<32>(self.ethertype.val(), 16) | bit_cast::<32, _>(swap_bytes::<16>(contents.tag));
            self.ethertype.next = wire::TYPE_VLAN.into();
        }
        if self.checksum_is_ready.val() && contents.tagged {
            self.words[CHECKSUM + 1].d.next =
                (self.words[CHECKSUM + 1].q.val() & 0xffff) | placed_at::<32>(self.checksum.val(), 16);
        } else if self.checksum_is_ready.val() {
            self.words[CHECKSUM].d.next =
                (self.words[CHECKSUM].q.val() & 0xffff) | placed_at::<32>(self.checksum.val(), 16);
        }

        self.frame.next = placed_at::<FRAME_BITS>(swap_bytes::<48>(contents.peer.mac), ethernet::DESTINATION)
            | placed_at::<FRAME_BITS>(swap_bytes::<48>(contents.own_mac), ethernet::SOURCE)
            | placed_at::<FRAME_BITS>(self.ethertype.val(), ethernet::TYPE);
        for i in 0..WORDS {
            self.frame.next = self.frame.val() | placed_at::<FRAME_BITS>(self.words[i].q.val(), IP + 32 * i);
        }

        self.beat.next.last = self.at_second.q.val();
        self.beat.next.keep = !bits::<BEAT_BYTES>(0);
        self.beat.next.data = self.frame.val().get_bits::<DATA_BITS>(0);
        if self.at_second.q.val() {
            // The bytes that are not kept stay as they were, which takes no logic.
            self.beat.next.data = self.frame.val().get_bits::<DATA_BITS>(DATA_BITS)
                | placed_at::<DATA_BITS>(self.frame.val().get_bits::<{ DATA_BITS - REST_BITS }>(REST_BITS), REST_BITS);
            if contents.peer.is_ipv6 && contents.tagged {
                self.beat.next.keep = self.ipv6_keeps[1].val();
            } else if contents.peer.is_ipv6 {
                self.beat.next.keep = self.ipv6_keeps[0].val();
            } else if contents.tagged {
                self.beat.next.keep = self.ipv4_keeps[1].val();
            } else {
                self.beat.next.keep = self.ipv4_keeps[0].val();
            }
        }
        if self.pop.val() {
            self.at_second.d.next = !self.at_second.q.val();
        }
        if self.reset.val() {
            self.at_second.d.next = false;
        }
    }
}
