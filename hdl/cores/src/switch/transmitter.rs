//! From stored words to the transmit stream.

use super::encc::NoticeWord;
use super::records::{Slot, Transfer};
use super::registers::SwitchRegisters;
use crate::common::layout::{IP, TAG, TAGGED_IP, bth, ethernet, ipv4, length, mac_control, wire};
use crate::common::prelude::*;
use crate::common::{Fifo, TxPort, new_block, record};
use weir_model::frame::len::WIRE_OVERHEAD;

/// A PFC frame without its padding.
const PFC_BITS: usize = mac_control::PFC_END;
/// Where the tokens lie in a frame without a tag.
const TOKENS: usize = IP + ipv4::BTH + bth::TOKENS;

record! {
    struct Outgoing {
        data: Data,
        keep: Keep,
        last: bool,
    }

    /// The bits that a mark would flip in the beat beside it.
    struct Patch {
        valid: bool,
        markable: bool,
        tagged: bool,
        ecn: Bits<2>,
        checksum: Checksum,
    }
}

new_block! {
    /// Builds PFC frames, applies marks, and absorbs the MAC's back-pressure.
    ///
    /// A `slot`'s `word`, or its `notice`, must come two cycles after it, and `marks` three; the beat is offered after
    /// five. There is `room` while fewer than eight beats are under way, which is enough for a frame to have no gap,
    /// and little for a control frame to wait behind.
    pub(super) struct Transmitter() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The registers that all ports share.
        pub settings: Signal<In, SwitchRegisters>,
        /// Another slot may come.
        pub room: Signal<Out, bool>,
        /// The beat that is read now.
        pub slot: Signal<In, Slot>,
        /// The slot of the cycle before began a data frame.
        pub draws: Signal<Out, bool>,
        /// Its word, from a window.
        pub word: Signal<In, Data>,
        /// Its word, if it is a notice's.
        pub notice: Signal<In, NoticeWord>,
        /// The frame that this output has begun to send.
        pub departure: Signal<Out, Transfer>,
        /// The bytes on the wire of the frame, other than PFC, whose first slot was three cycles before; or 0.
        pub started: Signal<Out, Length>,
        /// The frame is to be marked.
        pub marks: Signal<In, bool>,
        /// A frame's ECN bits are changed.
        pub marked: Signal<Out, bool>,
        /// Frames to the MAC.
        pub tx: TxPort,
        reading: DFF<Slot>,
        fetched: DFF<Slot>,
        beat: DFF<Outgoing>,
        patch: DFF<Patch>,
        beats: Fifo<Outgoing> = Fifo::build(16, 8),
        under_way: DFF<Bits<4>>,
        stored_length: DFF<Length>,
        wire_bytes: DFF<Length>,
        tokens: Signal<Local, Bits<3>>,
        length: Signal<Local, Length>,
        pause_frame: Signal<Local, Bits<PFC_BITS>>,
        ecn: Signal<Local, Bits<2>>,
        checksum: Signal<Local, Checksum>,
        adjusted: Signal<Local, Bits<{ CHECKSUM_BITS + 1 }>>,
        sent: Signal<Local, bool>,
        /// The destination, EtherType and opcode of a PFC frame.
        pause_header: Constant<Bits<PFC_BITS>> =
            Constant::new(bits(wire::MAC_CONTROL_ADDRESS) | placed_at(bits::<32>(wire::PFC), ethernet::TYPE)),
        all_bytes: Constant<Keep> = Constant::new(Bits::mask()),
        overhead: Constant<Length> = Constant::new(WIRE_OVERHEAD.to_bits()),
    }
}

#[kernel]
impl Logic for Transmitter {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, fetched, beat, patch, under_way, stored_length, wire_bytes);
        clock!(self, clock, beats);
        let reading = self.reading.q.val();
        let fetched = self.fetched.q.val();
        let word = self.word.val();
        let patch = self.patch.q.val();
        let next_beat = self.beats.head.val();

        self.reading.d.next = self.slot.val();
        self.fetched.d.next = reading;
        self.draws.next = reading.valid && reading.first && reading.class.any();

        self.departure.next.valid = fetched.valid && fetched.first && !fetched.pfc.valid && !fetched.notice;
        self.departure.next.port = fetched.input;
        self.departure.next.class = fetched.class;
        self.departure.next.cells = 0.into();
        self.departure.next.bytes = self.stored_length.q.val();
        self.stored_length.d.next = bit_cast::<LENGTH_BITS, _>(reading.label.last_byte) + 1;

        self.patch.d.next.valid = fetched.valid;
        self.patch.d.next.markable = false;
        self.pause_frame.next = self.pause_header.val();
        self.started.next = self.wire_bytes.q.val();
        self.wire_bytes.d.next = 0.into();
        self.length.next = self.stored_length.q.val();
        if fetched.valid && !fetched.pfc.valid {
            self.beat.d.next.last = fetched.last;
            self.beat.d.next.data = word;
            if fetched.notice {
                self.beat.d.next.data = self.notice.val().data;
                self.length.next = self.notice.val().length;
            }
            if fetched.first {
                self.wire_bytes.d.next = self.length.val() + self.overhead.val();
            }
            self.beat.d.next.keep = self.all_bytes.val();
            if fetched.last && self.length.val().get_bits::<BEAT_SHIFT>(0).any() {
                self.beat.d.next.keep = !(self.all_bytes.val() << bit_cast::<BEAT_SHIFT, _>(self.length.val()));
            }
        } else if fetched.valid {
            self.pause_frame.next = self.pause_frame.val()
                | placed_at::<PFC_BITS>(swap_bytes::<16>(self.settings.val().mac_high), ethernet::SOURCE)
                | placed_at::<PFC_BITS>(swap_bytes::<32>(self.settings.val().mac_low), ethernet::SOURCE + 16)
                | placed_at::<PFC_BITS>(fetched.pfc.named, mac_control::PFC_PRIORITIES);
            for priority in 0..PRIORITIES_BITS {
                if fetched.pfc.paused.get_bit(priority) {
                    self.pause_frame.next = self.pause_frame.val()
                        | placed_at::<PFC_BITS>(
                            !bits::<QUANTA_BITS>(0),
                            mac_control::PFC_TIMES + QUANTA_BITS * priority,
                        );
                }
            }
            self.beat.d.next.last = true;
            self.beat.d.next.data = bit_cast::<DATA_BITS, _>(self.pause_frame.val());
            self.beat.d.next.keep = !(self.all_bytes.val() << length::MIN_FRAME);
        }

        self.tokens.next = 0.into();
        if fetched.valid && fetched.first && fetched.label.is_deflected && !fetched.pfc.valid && !fetched.notice {
            if fetched.label.tagged {
                self.tokens.next = word.get_bits::<3>(TAG + TOKENS);
                self.beat.d.next.data = word ^ placed_at::<DATA_BITS>(self.tokens.val() ^ (self.tokens.val() - 1), TAG + TOKENS);
            } else {
                self.tokens.next = word.get_bits::<3>(TOKENS);
                self.beat.d.next.data = word ^ placed_at::<DATA_BITS>(self.tokens.val() ^ (self.tokens.val() - 1), TOKENS);
            }
        }

        // CE is 3, so a mark adds the complement of the ECN bits to the header, and takes it off the checksum, whose
        // bytes are swapped here. In ones' complement a borrow is taken off again.
        self.ecn.next = 0.into();
        self.checksum.next = 0.into();
        self.adjusted.next = 0.into();
        if fetched.valid && fetched.first && fetched.class.any() {
            if fetched.label.tagged {
                self.ecn.next = word.get_bits::<2>(TAGGED_IP + ipv4::ECN);
                self.checksum.next = word.get_bits::<CHECKSUM_BITS>(TAGGED_IP + ipv4::CHECKSUM);
            } else {
                self.ecn.next = word.get_bits::<2>(IP + ipv4::ECN);
                self.checksum.next = word.get_bits::<CHECKSUM_BITS>(IP + ipv4::CHECKSUM);
            }
            self.adjusted.next = bit_cast::<{ CHECKSUM_BITS + 1 }, _>(swap_bytes::<16>(self.checksum.val()))
                - bit_cast::<{ CHECKSUM_BITS + 1 }, _>(!self.ecn.val());
            if self.adjusted.val().get_bit(CHECKSUM_BITS) {
                self.adjusted.next = self.adjusted.val() - 1;
            }
            self.patch.d.next.markable = self.ecn.val().xor();
            self.patch.d.next.tagged = fetched.label.tagged;
            self.patch.d.next.ecn = !self.ecn.val();
            self.patch.d.next.checksum =
                self.checksum.val() ^ swap_bytes::<16>(bit_cast::<CHECKSUM_BITS, _>(self.adjusted.val()));
        }

        self.marked.next = patch.markable && self.marks.val();
        self.beats.reset.next = self.reset.val();
        self.beats.push.next = patch.valid;
        self.beats.entry.next = self.beat.q.val();
        if self.marked.val() && patch.tagged {
            self.beats.entry.next.data = self.beat.q.val().data
                ^ placed_at::<DATA_BITS>(patch.ecn, TAGGED_IP + ipv4::ECN)
                ^ placed_at::<DATA_BITS>(patch.checksum, TAGGED_IP + ipv4::CHECKSUM);
        } else if self.marked.val() {
            self.beats.entry.next.data = self.beat.q.val().data
                ^ placed_at::<DATA_BITS>(patch.ecn, IP + ipv4::ECN)
                ^ placed_at::<DATA_BITS>(patch.checksum, IP + ipv4::CHECKSUM);
        }

        self.tx.tvalid.next = self.beats.valid.val();
        self.tx.tlast.next = next_beat.last;
        self.tx.tkeep.next = next_beat.keep;
        self.tx.tdata.next = next_beat.data;
        self.beats.pop.next = self.tx.tready.val();
        self.sent.next = self.beats.valid.val() && self.tx.tready.val();
        self.room.next = !self.under_way.q.val().get_bit(3);
        if self.slot.val().valid && !self.sent.val() {
            self.under_way.d.next = self.under_way.q.val() + 1;
        } else if self.sent.val() && !self.slot.val().valid {
            self.under_way.d.next = self.under_way.q.val() - 1;
        }

        if self.reset.val() {
            self.reading.d.next.valid = false;
            self.fetched.d.next.valid = false;
            self.patch.d.next.valid = false;
            self.patch.d.next.markable = false;
            self.under_way.d.next = 0.into();
        }
    }
}
