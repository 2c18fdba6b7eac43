//! From stored words to the transmit stream.

use super::encc::NoticeWord;
use super::pause_frame::PauseFrame;
use super::records::{Slot, Transfer};
use super::registers::SwitchRegisters;
use super::rewriter::Rewriter;
use crate::common::layout::length;
use crate::common::prelude::*;
use crate::common::{Fifo, TxPort, new_block, record};
use weir_model::frame::len::WIRE_OVERHEAD;

record! {
    struct Outgoing {
        data: Data,
        keep: Keep,
        last: bool,
    }
}

new_block! {
    /// Joins stored frames, notices and PFC frames, applies marks, and absorbs the MAC's back-pressure.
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
        /// The port sends PAUSE frames in the place of PFC.
        pub sends_global_pause: Signal<In, bool>,
        /// Another slot may come.
        pub room: Signal<Out, bool>,
        /// The beat that is read now.
        pub slot: Signal<In, Slot>,
        /// The slot of the cycle before began a data frame.
        pub draws: Signal<Out, bool>,
        /// Its word, from a window. The two are zeros unless it is theirs.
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
        has_beat: DFF<bool>,
        pause_frame: PauseFrame = PauseFrame::build(),
        rewriter: Rewriter,
        beats: Fifo<Outgoing> = Fifo::build(16, 8),
        under_way: DFF<Bits<4>>,
        /// It reaches every input, so it is a register.
        departs: DFF<bool>,
        stored_length: DFF<Length>,
        wire_bytes: DFF<Length>,
        length: Signal<Local, Length>,
        sent: Signal<Local, bool>,
        all_bytes: Constant<Keep> = Constant::new(Bits::mask()),
        overhead: Constant<Length> = Constant::new(WIRE_OVERHEAD.to_bits()),
    }
}

#[kernel]
impl Logic for Transmitter {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, fetched, beat, has_beat, under_way, departs, stored_length, wire_bytes);
        clock!(self, clock, rewriter, beats);
        let reading = self.reading.q.val();
        let fetched = self.fetched.q.val();
        let word = self.word.val();
        let next_beat = self.beats.head.val();

        self.reading.d.next = self.slot.val();
        self.fetched.d.next = reading;
        self.draws.next = reading.valid && reading.first && reading.class.any();

        self.departure.next.valid = self.departs.q.val();
        self.departs.d.next = reading.valid && reading.first && !reading.pfc.valid && !reading.notice;
        self.departure.next.port = fetched.input;
        self.departure.next.class = fetched.class;
        self.departure.next.cells = 0.into();
        self.departure.next.bytes = self.stored_length.q.val();
        self.stored_length.d.next = bit_cast::<LENGTH_BITS, _>(reading.label.last_byte) + 1;

        self.has_beat.d.next = fetched.valid;
        self.pause_frame.settings.next = self.settings.val();
        self.pause_frame.pfc.next = fetched.pfc;
        self.pause_frame.is_global.next = self.sends_global_pause.val();
        self.started.next = self.wire_bytes.q.val();
        self.wire_bytes.d.next = 0.into();
        self.length.next = self.stored_length.q.val();
        if fetched.notice {
            self.length.next = self.notice.val().length;
        }
        if fetched.valid && fetched.first && !fetched.pfc.valid {
            self.wire_bytes.d.next = self.length.val() + self.overhead.val();
        }
        if fetched.pfc.valid {
            self.length.next = length::MIN_FRAME.into();
        }
        self.beat.d.next.data = word | self.notice.val().data | bit_cast::<DATA_BITS, _>(self.pause_frame.frame.val());
        self.beat.d.next.last = fetched.last;
        self.beat.d.next.keep = self.all_bytes.val();
        if fetched.last && self.length.val().get_bits::<BEAT_SHIFT>(0).any() {
            self.beat.d.next.keep = !(self.all_bytes.val() << bit_cast::<BEAT_SHIFT, _>(self.length.val()));
        }

        self.rewriter.reset.next = self.reset.val();
        self.rewriter.slot.next = fetched;
        self.rewriter.word.next = word;
        self.rewriter.marks.next = self.marks.val();
        self.marked.next = self.rewriter.marked.val();
        self.beats.reset.next = self.reset.val();
        self.beats.push.next = self.has_beat.q.val();
        self.beats.entry.next = self.beat.q.val();
        self.beats.entry.next.data = self.beat.q.val().data ^ self.rewriter.flips.val();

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
            self.departs.d.next = false;
            self.has_beat.d.next = false;
            self.under_way.d.next = 0.into();
        }
    }
}
