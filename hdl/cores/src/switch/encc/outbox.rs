//! The notices that wait for their port, and their beats.

use super::layout::NoticeLayout;
use super::{Notice, NoticeWord};
use crate::common::layout::length;
use crate::common::prelude::*;
use crate::common::{LutRam, Ram, new_block, several};
use crate::switch::records::Slot;
use weir_model::inline::Memory;
use weir_model::switch::encc::MOST_WAITING;

/// The forms of a notice: the higher bit for IPv6, and the lower for a tag.
const FORMS: usize = 4;

fn length_of(form: usize) -> u64 {
    let ip_header = [length::IPV4, length::IPV6][form / 2];
    length::ETHERNET + length::TAG * (form as u64 % 2) + ip_header + length::CONTROL_UDP
}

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
        /// That beat if it is a notice's, and otherwise zeros.
        pub word: Signal<Out, NoticeWord>,
        /// It is so wide that it would take 300 LUTs.
        notices: Ram<Notice, 4> = Ram::new(16).in_memory(Memory::Block),
        write_at: DFF<Bits<4>>,
        read_at: DFF<Bits<4>>,
        count: DFF<Bits<4>>,
        most: Constant<Bits<4>> = Constant::new(MOST_WAITING.to_bits()),
        /// Each notice's form, which is needed a cycle before the rest; and that of the last to be read.
        forms: LutRam<Bits<2>, 4>,
        leaving_form: DFF<Bits<2>>,
        length: DFF<Length>,
        lengths: Vec<Constant<Length>> = (0..FORMS).map(|form| Constant::new(bits(length_of(form)))).collect(),
        layouts: Vec<NoticeLayout> = (0..FORMS).map(|form| NoticeLayout::build(form >= 2, form % 2 == 1)).collect(),
        /// Each form's beats, which are 0 but in their own slots. A flip-flop's reset input selects for nothing.
        firsts: Vec<DFF<Data>> = several(FORMS),
        seconds: Vec<DFF<Data>> = several(FORMS),
        /// A bit for each form whose beat is not due.
        other_firsts: DFF<Bits<FORMS>>,
        other_seconds: DFF<Bits<FORMS>>,
        reads: Signal<Local, bool>,
        data: Signal<Local, Data>,
    }
}

#[kernel]
impl Logic for Outbox {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, leaving_form, length, other_firsts, other_seconds);
        clock!(self, clock, notices, forms);
        let origin = self.notice.val().origin;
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

        self.forms.write.next = self.built.val();
        self.forms.write_address.next = self.write_at.q.val();
        self.forms.write_data.next = bits::<2>(0).replace_bit(1, origin.is_ipv6).replace_bit(0, origin.link.tagged);
        self.forms.read_address.next = self.read_at.q.val();
        self.other_firsts.d.next = !bits::<FORMS>(0);
        self.other_seconds.d.next = !bits::<FORMS>(0);
        if self.reads.val() {
            self.leaving_form.d.next = self.forms.read_data.val();
            self.other_firsts.d.next = !(bits::<FORMS>(1) << self.forms.read_data.val());
        } else if slot.valid && slot.notice {
            self.other_seconds.d.next = !(bits::<FORMS>(1) << self.leaving_form.q.val());
        }
        self.length.d.next = self.lengths[self.leaving_form.q.val().index()].val();

        self.data.next = 0.into();
        for form in 0..self.layouts.len() {
            self.layouts[form].notice.next = self.notices.read_data.val();
            self.firsts[form].clock.next = self.clock.val();
            self.firsts[form].d.next = self.layouts[form].first.val();
            if self.other_firsts.q.val().get_bit(form) {
                self.firsts[form].d.next = 0.into();
            }
            self.seconds[form].clock.next = self.clock.val();
            self.seconds[form].d.next = self.layouts[form].second.val();
            if self.other_seconds.q.val().get_bit(form) {
                self.seconds[form].d.next = 0.into();
            }
            self.data.next = self.data.val() | self.firsts[form].q.val() | self.seconds[form].q.val();
        }
        self.word.next.data = self.data.val();
        self.word.next.length = self.length.q.val();

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
        }
    }
}
