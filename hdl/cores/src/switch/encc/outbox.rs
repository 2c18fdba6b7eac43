//! The notices that wait for their port, and their beats.

use super::layout::NoticeLayout;
use super::{Notice, NoticeWord};
use crate::common::prelude::*;
use crate::common::{Ram, new_block};
use crate::switch::records::Slot;
use weir_model::inline::Memory;
use weir_model::switch::encc::MOST_WAITING;

new_block! {
    /// A queue of built notices. One is `waiting` from the cycle after it is `built` until its first `slot`.
    ///
    /// As with a window, a slot's `word` follows it by two cycles. There is `room` to begin another while fewer than
    /// `MOST_WAITING` wait.
    pub(in crate::switch) struct Outbox() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A notice is finished.
        pub built: Signal<In, bool>,
        /// That notice.
        pub notice: Signal<In, Notice>,
        /// Another may be begun.
        pub room: Signal<Out, bool>,
        /// One waits to be sent.
        pub waiting: Signal<Out, bool>,
        /// The beat that the port reads now.
        pub slot: Signal<In, Slot>,
        /// That beat, if it is a notice's.
        pub word: Signal<Out, NoticeWord>,
        /// It is so wide that it would take 300 LUTs.
        notices: Ram<Notice, 4> = Ram::new(16).in_memory(Memory::Block),
        write_at: DFF<Bits<4>>,
        read_at: DFF<Bits<4>>,
        count: DFF<Bits<4>>,
        most: Constant<Bits<4>> = Constant::new(MOST_WAITING.to_bits()),
        /// Bit n says that the slot of n + 1 cycles ago was not a frame's first.
        seconds: DFF<Bits<2>>,
        leaving: DFF<Notice>,
        reads: Signal<Local, bool>,
        layout: NoticeLayout = NoticeLayout::build(),
    }
}

#[kernel]
impl Logic for Outbox {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, seconds, leaving);
        clock!(self, clock, notices);
        let slot = self.slot.val();

        self.waiting.next = self.count.q.val().any();
        self.room.next = self.count.q.val() < self.most.val();
        self.reads.next = slot.valid && slot.notice && slot.first;
        self.count.d.next = self.count.q.val() + self.built.val() - bits::<4>(0).replace_bit(0, self.reads.val());

        self.notices.write.next = self.built.val();
        self.notices.write_address.next = self.write_at.q.val();
        self.notices.write_data.next = self.notice.val();
        self.write_at.d.next = self.write_at.q.val() + self.built.val();
        self.notices.read.next = self.reads.val();
        self.notices.read_address.next = self.read_at.q.val();
        self.read_at.d.next = self.read_at.q.val() + self.reads.val();
        self.leaving.d.next = self.notices.read_data.val();
        self.seconds.d.next = (self.seconds.q.val() << 1).replace_bit(0, !slot.first);

        self.layout.notice.next = self.leaving.q.val();
        self.layout.is_second.next = self.seconds.q.val().get_bit(1);
        self.word.next = self.layout.word.val();

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
        }
    }
}
