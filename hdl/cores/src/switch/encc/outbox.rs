//! The notices that wait for their port, and their beats.

use super::{Notice, NoticeWord};
use crate::common::layout::{IP, TAG, bth, ethernet, ipv4, length, wire};
use crate::common::prelude::*;
use crate::common::{Ram, icrc, new_block, templates};
use crate::switch::records::Slot;
use weir_model::switch::encc::MOST_WAITING;

/// The bytes of a notice without a tag.
const LENGTH: u64 = length::ETHERNET + length::IPV4 + length::CONTROL_UDP;
/// Where the IP header lies, counted from the EtherType.
const DATAGRAM: usize = IP - ethernet::TYPE;
/// Where the ICRC lies in the second beat without a tag, and where it ends with one.
const ICRC: usize = IP + ipv4::BTH + bth::CONTROL_ICRC - DATA_BITS;
const END: usize = TAG + ICRC + CRC_BITS;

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
        rest: Signal<Local, Data>,
        template_icrc: Constant<Crc> = Constant::new(icrc::of(templates::notice()).to_bits()),
        template: Constant<Data> = Constant::new(
            [8, 0].into_iter().chain(templates::notice()).rfold(bits(0), |rest, byte| (rest << 8) | u64::from(byte)),
        ),
    }
}

#[kernel]
impl Logic for Outbox {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, seconds, leaving);
        clock!(self, clock, notices);
        let slot = self.slot.val();
        let leaving = self.leaving.q.val();

        self.waiting.next = self.count.q.val().any();
        self.room.next = self.count.q.val() < self.most.val();
        self.reads.next = slot.valid && slot.notice && slot.first;
        self.count.d.next = self.count.q.val() + self.built.val() - bits::<4>(0).replace_bit(0, self.reads.val());

        self.notices.write.next = self.built.val();
        self.notices.write_address.next = bit_cast::<9, _>(self.write_at.q.val());
        self.notices.write_data.next = self.notice.val();
        self.write_at.d.next = self.write_at.q.val() + self.built.val();
        self.notices.read.next = self.reads.val();
        self.notices.read_address.next = bit_cast::<9, _>(self.read_at.q.val());
        self.read_at.d.next = self.read_at.q.val() + self.reads.val();
        self.leaving.d.next = self.notices.read_data.val();
        self.seconds.d.next = (self.seconds.q.val() << 1).replace_bit(0, !slot.first);

        self.rest.next = self.template.val()
            | placed_at::<DATA_BITS>(leaving.priority, DATAGRAM + ipv4::PRIORITY)
            | placed_at::<DATA_BITS>(!leaving.sum, DATAGRAM + ipv4::CHECKSUM)
            | placed_at::<DATA_BITS>(leaving.addresses, DATAGRAM + ipv4::SOURCE)
            | placed_at::<DATA_BITS>(leaving.body, DATAGRAM + ipv4::BTH + bth::PSN);
        self.word.next.length = LENGTH.into();
        if leaving.link.tagged {
            self.word.next.length = (LENGTH + length::TAG).into();
            self.rest.next = placed_at::<DATA_BITS>(self.rest.val(), TAG)
                | placed_at::<DATA_BITS>(leaving.link.tag, ethernet::TAG_CONTROL - ethernet::TYPE)
                | wire::TYPE_VLAN;
        }
        self.word.next.data = placed_at::<DATA_BITS>(self.rest.val(), ethernet::TYPE)
            | placed_at::<DATA_BITS>(leaving.link.source_mac, ethernet::SOURCE)
            | placed_at::<DATA_BITS>(leaving.link.dest_mac, ethernet::DESTINATION);
        // The second beat is zeros and the ICRC. The bytes that are not kept stay as they were, which takes no logic.
        if self.seconds.q.val().get_bit(1) {
            self.rest.next = placed_at::<DATA_BITS>(leaving.icrc ^ self.template_icrc.val(), ICRC);
            if leaving.link.tagged {
                self.rest.next = placed_at::<DATA_BITS>(self.rest.val(), TAG);
            }
            self.word.next.data =
                placed_at::<DATA_BITS>(self.word.val().data.get_bits::<{ DATA_BITS - END }>(END), END)
                    | self.rest.val();
        }

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
        }
    }
}
