//! The notices that wait for their port, and their beats.

use super::Notice;
use crate::common::{Ram, icrc, new_block, templates};
use crate::switch::records::{Slot, Word};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::encc::MOST_WAITING;

new_block! {
    /// A queue of built notices. One is `waiting` from the cycle after it is `built` until its first `slot`.
    ///
    /// As with a store, a slot's `word` follows it by two cycles. There is `room` to begin another while fewer than
    /// `MOST_WAITING` wait.
    pub(in crate::switch) struct Outbox() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub built: Signal<In, bool>,
        pub notice: Signal<In, Notice>,
        pub room: Signal<Out, bool>,
        pub waiting: Signal<Out, bool>,
        pub slot: Signal<In, Slot>,
        pub word: Signal<Out, Word>,
        /// This depth makes it block RAM.
        notices: Ram<Notice, 9> = Ram::new(512),
        write_at: DFF<Bits<4>>,
        read_at: DFF<Bits<4>>,
        count: DFF<Bits<4>>,
        most: Constant<Bits<4>> = Constant::new(MOST_WAITING.to_bits()),
        /// Bit n says that the slot of n + 1 cycles ago was not a frame's first.
        seconds: DFF<Bits<2>>,
        leaving: DFF<Notice>,
        reads: Signal<Local, bool>,
        /// The frame from its EtherType on, without the ICRC.
        rest: Signal<Local, Bits<512>>,
        template_icrc: Constant<Bits<32>> = Constant::new(icrc::of(templates::notice()).to_bits()),
        template: Constant<Bits<512>> = Constant::new(
            [8, 0].into_iter().chain(templates::notice()).rfold(bits(0), |rest, byte| (rest << 8) | u64::from(byte)),
        ),
    }
}

impl Logic for Outbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, seconds, leaving);
        clock!(self, clock, notices);
        self.waiting.next = self.count.q.val().any();
        self.room.next = self.count.q.val() < self.most.val();
        self.reads.next = self.slot.val().valid && self.slot.val().notice && self.slot.val().first;
        self.count.d.next = self.count.q.val() + self.built.val() - bits::<4>(0).replace_bit(0, self.reads.val());

        self.notices.write.next = self.built.val();
        self.notices.write_address.next = bit_cast::<9, 4>(self.write_at.q.val());
        self.notices.write_data.next = self.notice.val();
        self.write_at.d.next = self.write_at.q.val() + self.built.val();
        self.notices.read.next = self.reads.val();
        self.notices.read_address.next = bit_cast::<9, 4>(self.read_at.q.val());
        self.read_at.d.next = self.read_at.q.val() + self.reads.val();
        self.leaving.d.next = self.notices.read_data.val();
        self.seconds.d.next = (self.seconds.q.val() << 1).replace_bit(0, !self.slot.val().first);

        self.rest.next = self.template.val()
            | (bit_cast::<512, 3>(self.leaving.q.val().priority) << 29)
            | (bit_cast::<512, 16>(!self.leaving.q.val().sum) << 96)
            | (bit_cast::<512, 64>(self.leaving.q.val().addresses) << 112)
            | (bit_cast::<512, 72>(self.leaving.q.val().body) << 312);
        self.word.next.final_beat = 1.into();
        self.word.next.tagged = self.leaving.q.val().link.tagged;
        self.word.next.length = 74.into();
        if self.leaving.q.val().link.tagged {
            self.word.next.length = 78.into();
            self.rest.next =
                (self.rest.val() << 32) | (bit_cast::<512, 16>(self.leaving.q.val().link.tag) << 16) | 0x81;
        }
        self.word.next.data = (self.rest.val() << 96)
            | (bit_cast::<512, 48>(self.leaving.q.val().link.source_mac) << 48)
            | bit_cast::<512, 48>(self.leaving.q.val().link.dest_mac);
        // The second beat is zeros and the ICRC. The bytes that are not kept stay as they were, which takes no logic.
        if self.seconds.q.val().get_bit(1) {
            self.rest.next = bit_cast::<512, 32>(self.leaving.q.val().icrc ^ self.template_icrc.val()) << 48;
            if self.leaving.q.val().link.tagged {
                self.rest.next = self.rest.val() << 32;
            }
            self.word.next.data = ((self.word.val().data >> 112) << 112) | self.rest.val();
        }

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
        }
    }
}
