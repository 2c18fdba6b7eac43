//! The bytes of a notice.

use super::{ADDRESSES_BITS, IPV4_DESTINATION, IPV4_SOURCE, Notice};
use crate::common::layout::{IP, TAG, bth, ethernet, ipv4, ipv6, wire};
use crate::common::prelude::*;
use crate::common::{icrc, new_block, templates};

/// Where the IP header lies, counted from the EtherType.
const DATAGRAM: usize = IP - ethernet::TYPE;
/// Of the longest notice.
const FRAME_BITS: usize = IP + TAG + ipv6::BTH + bth::CONTROL_ICRC + CRC_BITS;

type Frame = Bits<FRAME_BITS>;

/// A datagram behind its EtherType.
fn template(ethertype: u64, datagram: impl DoubleEndedIterator<Item = u8>) -> Constant<Frame> {
    Constant::new(
        placed_at(datagram.rfold(Frame::default(), |rest, byte| (rest << 8) | u64::from(byte)), 16) | ethertype,
    )
}

new_block! {
    /// Lays out a notice of one form, with nothing but wires. It has its data frame's addresses, reversed.
    #[module(suffix = |it| ["ipv4", "ipv6"][usize::from(it.is_ipv6.val())].to_owned() + ["", "_tagged"][usize::from(it.tagged.val())])]
    pub(super) struct NoticeLayout(is_ipv6: bool, tagged: bool) {
        /// The notice.
        pub notice: Signal<In, Notice>,
        /// Its first beat.
        pub first: Signal<Out, Data>,
        /// Its second.
        pub second: Signal<Out, Data>,
        is_ipv6: Constant<bool> = Constant::new(is_ipv6),
        tagged: Constant<bool> = Constant::new(tagged),
        addresses: Signal<Local, Bits<ADDRESSES_BITS>>,
        /// The frame from its EtherType on.
        rest: Signal<Local, Frame>,
        frame: Signal<Local, Frame>,
        ipv4_template: Constant<Frame> = template(wire::TYPE_IPV4, templates::ipv4_notice().into_iter()),
        ipv6_template: Constant<Frame> = template(wire::TYPE_IPV6, templates::ipv6_notice().into_iter()),
        ipv4_icrc: Constant<Crc> = Constant::new(icrc::of(templates::ipv4_notice()).to_bits()),
        ipv6_icrc: Constant<Crc> = Constant::new(icrc::of(templates::ipv6_notice()).to_bits()),
    }
}

#[kernel]
impl Logic for NoticeLayout {
    fn update(&mut self) {
        let notice = self.notice.val();
        let link = self.notice.val().origin.link;

        self.addresses.next = notice.origin.addresses;
        if self.tagged.val() {
            self.addresses.next =
                placed_at::<ADDRESSES_BITS>(notice.origin.addresses.get_bits::<{ ADDRESSES_BITS - TAG }>(TAG), 0)
                    | placed_at::<ADDRESSES_BITS>(notice.origin.addresses.get_bits::<TAG>(0), ADDRESSES_BITS - TAG);
        }
        if self.is_ipv6.val() {
            self.rest.next = self.ipv6_template.val()
                | placed_at::<FRAME_BITS>(notice.priority, DATAGRAM + ipv6::CLASS_HIGH + 1)
                | placed_at::<FRAME_BITS>(
                    self.addresses.val().get_bits::<IPV6_BITS>(IPV6_BITS),
                    DATAGRAM + ipv6::SOURCE,
                )
                | placed_at::<FRAME_BITS>(self.addresses.val().get_bits::<IPV6_BITS>(0), DATAGRAM + ipv6::DESTINATION)
                | placed_at::<FRAME_BITS>(notice.body, DATAGRAM + ipv6::BTH + bth::PSN)
                | placed_at::<FRAME_BITS>(notice.icrc ^ self.ipv6_icrc.val(), DATAGRAM + ipv6::BTH + bth::CONTROL_ICRC);
        } else {
            self.rest.next = self.ipv4_template.val()
                | placed_at::<FRAME_BITS>(notice.priority, DATAGRAM + ipv4::PRIORITY)
                | placed_at::<FRAME_BITS>(!notice.sum, DATAGRAM + ipv4::CHECKSUM)
                | placed_at::<FRAME_BITS>(
                    self.addresses.val().get_bits::<IPV4_BITS>(IPV4_DESTINATION),
                    DATAGRAM + ipv4::SOURCE,
                )
                | placed_at::<FRAME_BITS>(
                    self.addresses.val().get_bits::<IPV4_BITS>(IPV4_SOURCE),
                    DATAGRAM + ipv4::DESTINATION,
                )
                | placed_at::<FRAME_BITS>(notice.body, DATAGRAM + ipv4::BTH + bth::PSN)
                | placed_at::<FRAME_BITS>(notice.icrc ^ self.ipv4_icrc.val(), DATAGRAM + ipv4::BTH + bth::CONTROL_ICRC);
        }
        if self.tagged.val() {
            self.rest.next = placed_at::<FRAME_BITS>(self.rest.val(), TAG)
                | placed_at::<FRAME_BITS>(link.tag, ethernet::TAG_CONTROL - ethernet::TYPE)
                | wire::TYPE_VLAN;
        }
        self.frame.next = placed_at::<FRAME_BITS>(self.rest.val(), ethernet::TYPE)
            | placed_at::<FRAME_BITS>(link.dest_mac, ethernet::SOURCE)
            | placed_at::<FRAME_BITS>(link.source_mac, ethernet::DESTINATION);
        self.first.next = self.frame.val().get_bits::<DATA_BITS>(0);
        self.second.next =
            placed_at::<DATA_BITS>(self.frame.val().get_bits::<{ FRAME_BITS - DATA_BITS }>(DATA_BITS), 0);
    }
}
