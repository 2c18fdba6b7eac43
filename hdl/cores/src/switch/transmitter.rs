//! From stored words to the transmit stream.

use super::records::{Slot, Transfer, Word};
use super::registers::SwitchRegisters;
use crate::common::{Fifo, TxPort, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::frame::len::WIRE_OVERHEAD;

record! {
    struct Outgoing {
        data: Bits<512>,
        keep: Bits<64>,
        last: bool,
    }

    /// The bits that a mark would flip in the beat beside it.
    struct Patch {
        valid: bool,
        markable: bool,
        tagged: bool,
        ecn: Bits<2>,
        checksum: Bits<16>,
    }
}

new_block! {
    /// Builds PFC frames, applies marks, and absorbs the MAC's back-pressure.
    ///
    /// A `slot`'s `word`, or its `notice`, must come two cycles after it, and `marks` three; the beat is offered after
    /// five. There is `room` while fewer than eight beats are under way, which is enough for a frame to have no gap,
    /// and little for a control frame to wait behind.
    pub(super) struct Transmitter() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, SwitchRegisters>,
        pub room: Signal<Out, bool>,
        pub slot: Signal<In, Slot>,
        /// The slot of the cycle before began a data frame.
        pub draws: Signal<Out, bool>,
        pub word: Signal<In, Word>,
        pub notice: Signal<In, Word>,
        pub departure: Signal<Out, Transfer>,
        /// The bytes on the wire of the frame, other than PFC, whose first slot was three cycles before; or 0.
        pub started: Signal<Out, Bits<15>>,
        pub marks: Signal<In, bool>,
        /// A frame's ECN bits are changed.
        pub marked: Signal<Out, bool>,
        pub tx: TxPort,
        reading: DFF<Slot>,
        fetched: DFF<Slot>,
        beat: DFF<Outgoing>,
        patch: DFF<Patch>,
        beats: Fifo<Outgoing>,
        under_way: DFF<Bits<4>>,
        wire_bytes: DFF<Bits<15>>,
        length: Signal<Local, Bits<15>>,
        pause_frame: Signal<Local, Bits<272>>,
        ecn: Signal<Local, Bits<2>>,
        checksum: Signal<Local, Bits<16>>,
        adjusted: Signal<Local, Bits<17>>,
        sent: Signal<Local, bool>,
        /// The destination, EtherType and opcode of a PFC frame.
        pause_header: Constant<Bits<272>> =
            Constant::new(bits::<272>(0x0100_00c2_8001) | (bits::<272>(0x0101_0888) << 96)),
        all_bytes: Constant<Bits<64>> = Constant::new(Bits::mask()),
        overhead: Constant<Bits<15>> = Constant::new(WIRE_OVERHEAD.to_bits()),
    }
}

impl Logic for Transmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reading, fetched, beat, patch, under_way, wire_bytes);
        clock!(self, clock, beats);
        self.reading.d.next = self.slot.val();
        self.fetched.d.next = self.reading.q.val();
        self.draws.next = self.reading.q.val().valid && self.reading.q.val().first && self.reading.q.val().class.any();

        self.departure.next.valid =
            self.fetched.q.val().valid && !self.fetched.q.val().pfc.valid && !self.fetched.q.val().notice;
        self.departure.next.port = self.fetched.q.val().input;
        self.departure.next.class = self.fetched.q.val().class;
        self.departure.next.beats = 0.into();
        self.departure.next.bytes = 0.into();
        if self.fetched.q.val().first {
            self.departure.next.bytes = self.word.val().length;
        }

        self.patch.d.next.valid = self.fetched.q.val().valid;
        self.patch.d.next.markable = false;
        self.pause_frame.next = self.pause_header.val();
        self.started.next = self.wire_bytes.q.val();
        self.wire_bytes.d.next = 0.into();
        self.length.next = self.word.val().length;
        if self.fetched.q.val().valid && !self.fetched.q.val().pfc.valid {
            self.beat.d.next.last = self.fetched.q.val().last;
            self.beat.d.next.data = self.word.val().data;
            if self.fetched.q.val().notice {
                self.beat.d.next.data = self.notice.val().data;
                self.length.next = self.notice.val().length;
            }
            if self.fetched.q.val().first {
                self.wire_bytes.d.next = self.length.val() + self.overhead.val();
            }
            self.beat.d.next.keep = self.all_bytes.val();
            if self.fetched.q.val().last && (self.length.val() & 63).any() {
                self.beat.d.next.keep = !(self.all_bytes.val() << bit_cast::<6, 15>(self.length.val()));
            }
        } else if self.fetched.q.val().valid {
            self.pause_frame.next =
                self.pause_frame.val() | (bit_cast::<272, 8>(self.fetched.q.val().pfc.named) << 136);
            // The source address, in the wire's byte order.
            self.pause_frame.next = self.pause_frame.val()
                | (bit_cast::<272, 8>(self.settings.val().mac_high.get_bits::<8>(8)) << 48)
                | (bit_cast::<272, 8>(self.settings.val().mac_high.get_bits::<8>(0)) << 56)
                | (bit_cast::<272, 8>(self.settings.val().mac_low.get_bits::<8>(24)) << 64)
                | (bit_cast::<272, 8>(self.settings.val().mac_low.get_bits::<8>(16)) << 72)
                | (bit_cast::<272, 8>(self.settings.val().mac_low.get_bits::<8>(8)) << 80)
                | (bit_cast::<272, 8>(self.settings.val().mac_low.get_bits::<8>(0)) << 88);
            for priority in 0..8 {
                if self.fetched.q.val().pfc.paused.get_bit(priority) {
                    self.pause_frame.next =
                        self.pause_frame.val() | (bits::<272>(0xffff) << (144 + 16 * priority).to_bits::<9>());
                }
            }
            self.beat.d.next.last = true;
            self.beat.d.next.data = bit_cast::<512, 272>(self.pause_frame.val());
            self.beat.d.next.keep = self.all_bytes.val() >> 4;
        }

        // CE is 3, so a mark adds the complement of the ECN bits to the header, and takes it off the checksum, whose
        // bytes are swapped here. In ones' complement a borrow is taken off again.
        self.ecn.next = 0.into();
        self.checksum.next = 0.into();
        self.adjusted.next = 0.into();
        if self.fetched.q.val().valid && self.fetched.q.val().first && self.fetched.q.val().class.any() {
            if self.word.val().tagged {
                self.ecn.next = self.word.val().data.get_bits::<2>(152);
                self.checksum.next = self.word.val().data.get_bits::<16>(224);
            } else {
                self.ecn.next = self.word.val().data.get_bits::<2>(120);
                self.checksum.next = self.word.val().data.get_bits::<16>(192);
            }
            self.adjusted.next = bit_cast::<17, 16>((self.checksum.val() << 8) | (self.checksum.val() >> 8))
                - bit_cast::<17, 2>(!self.ecn.val());
            if self.adjusted.val().get_bit(16) {
                self.adjusted.next = self.adjusted.val() - 1;
            }
            self.patch.d.next.markable = self.ecn.val().xor();
            self.patch.d.next.tagged = self.word.val().tagged;
            self.patch.d.next.ecn = !self.ecn.val();
            self.patch.d.next.checksum = self.checksum.val()
                ^ bit_cast::<16, 17>((self.adjusted.val() << 8) | ((self.adjusted.val() >> 8) & 0xff));
        }

        self.marked.next = self.patch.q.val().markable && self.marks.val();
        self.beats.reset.next = self.reset.val();
        self.beats.push.next = self.patch.q.val().valid;
        self.beats.entry.next = self.beat.q.val();
        if self.marked.val() && self.patch.q.val().tagged {
            self.beats.entry.next.data = self.beat.q.val().data
                ^ (bit_cast::<512, 2>(self.patch.q.val().ecn) << 152)
                ^ (bit_cast::<512, 16>(self.patch.q.val().checksum) << 224);
        } else if self.marked.val() {
            self.beats.entry.next.data = self.beat.q.val().data
                ^ (bit_cast::<512, 2>(self.patch.q.val().ecn) << 120)
                ^ (bit_cast::<512, 16>(self.patch.q.val().checksum) << 192);
        }

        self.tx.tvalid.next = self.beats.valid.val();
        self.tx.tlast.next = self.beats.head.val().last;
        self.tx.tkeep.next = self.beats.head.val().keep;
        self.tx.tdata.next = self.beats.head.val().data;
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
