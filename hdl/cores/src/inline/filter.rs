//! Keeps CNPs, notices and counts from the engine. The twin of `weir_model::inline::is_feedback`.

use crate::common::layout::{IP, LATE_BTH, TAG, TAGGED_IP, bth, ethernet, ipv4, ipv6, udp, wire};
use crate::common::prelude::*;
use crate::common::{RxTap, record};
use weir_model::frame::Opcode;

const CNP: u64 = Opcode::CNP.0 as u64;
const NOTICE: u64 = Opcode::NOTICE.0 as u64;
const COUNT: u64 = Opcode::COUNT.0 as u64;

record! {
    /// A received beat.
    pub(super) struct Received {
        valid: bool,
        last: bool,
        flagged: bool,
        keep: Keep,
        data: Data,
    }

    /// What a first beat says, in each of the layouts that it may have.
    struct Layouts {
        is_roce: Bits<4>,
        /// But for tagged IPv6, whose opcode is in the second beat.
        is_feedback: Bits<3>,
    }
}

/// Passes the received frames on, but for those. All of them have two beats, and one's opcode is in its second, so a first
/// beat waits for that.
///
/// A beat leaves two cycles after it came, or a first beat one after the second. It never stalls.
#[derive(Module, Default)]
pub(super) struct Filter {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// Otherwise every frame passes.
    pub is_on: Signal<In, bool>,
    /// A beat from the MAC.
    pub beat: Signal<In, Received>,
    /// Frames for the engine.
    pub frames: RxTap,
    /// One is kept from it.
    pub filtered: Signal<Out, bool>,
    held: DFF<Received>,
    inside: DFF<bool>,
    /// The beat that is held is the first of several.
    awaits_second: DFF<bool>,
    layouts: DFF<Layouts>,
    is_dropping: DFF<bool>,
    has_dropped: DFF<bool>,
    passed: DFF<Received>,
    opcodes: [Signal<Local, BthOpcode>; 4],
    is_roce: Signal<Local, Bits<4>>,
    is_feedback: Signal<Local, Bits<4>>,
    drops: Signal<Local, bool>,
}

#[kernel]
impl Logic for Filter {
    fn update(&mut self) {
        dff_setup!(self, clock, held, inside, awaits_second, layouts, is_dropping, has_dropped, passed);
        let beat = self.beat.val();
        let held = self.held.q.val();
        let passed = self.passed.q.val();
        let layouts = self.layouts.q.val();
        let awaits_second = self.awaits_second.q.val();

        self.frames.tvalid.next = passed.valid;
        self.frames.tdata.next = passed.data;
        self.frames.tkeep.next = passed.keep;
        self.frames.tlast.next = passed.last;
        self.frames.tuser.next = passed.flagged;
        self.filtered.next = self.has_dropped.q.val();

        // The layouts are IPv4 and then IPv6, each without a tag and with one.
        self.opcodes[0].next = beat.data.get_bits::<OPCODE_BITS>(IP + ipv4::BTH + bth::OPCODE);
        self.opcodes[1].next = beat.data.get_bits::<OPCODE_BITS>(TAGGED_IP + ipv4::BTH + bth::OPCODE);
        self.opcodes[2].next = beat.data.get_bits::<OPCODE_BITS>(IP + ipv6::BTH + bth::OPCODE);
        self.opcodes[3].next = beat.data.get_bits::<OPCODE_BITS>(LATE_BTH + bth::OPCODE);
        self.is_feedback.next = 0.into();
        self.is_roce.next = 0.into();
        if beat.valid {
            for i in 0..4 {
                self.is_feedback.next = self.is_feedback.val().replace_bit(
                    i,
                    self.opcodes[i].val() == CNP || self.opcodes[i].val() == NOTICE || self.opcodes[i].val() == COUNT,
                );
            }
            for i in 0..2 {
                self.is_roce.next = self.is_roce.val().replace_bit(
                    i,
                    beat.data.get_bits::<24>(TAG * i + ethernet::TYPE) == wire::PLAIN_IPV4
                        && (beat.data.get_bits::<16>(TAG * i + IP + ipv4::FRAGMENT) & wire::FRAGMENT_MASK) == 0
                        && beat.data.get_bits::<8>(TAG * i + IP + ipv4::PROTOCOL) == wire::UDP
                        && beat.data.get_bits::<16>(TAG * i + IP + ipv4::UDP + udp::DESTINATION_PORT) == wire::ROCE,
                );
                self.is_roce.next = self.is_roce.val().replace_bit(
                    i + 2,
                    (beat.data.get_bits::<24>(TAG * i + ethernet::TYPE) & wire::VERSION_MASK) == wire::VERSION_6
                        && beat.data.get_bits::<8>(TAG * i + IP + ipv6::NEXT_HEADER) == wire::UDP
                        && beat.data.get_bits::<16>(TAG * i + IP + ipv6::UDP + udp::DESTINATION_PORT) == wire::ROCE,
                );
            }
            self.layouts.d.next.is_roce = self.is_roce.val();
            if beat.data.get_bits::<16>(ethernet::TYPE) != wire::TYPE_VLAN {
                self.layouts.d.next.is_roce = self.is_roce.val() & 0b0101;
            }
            self.layouts.d.next.is_feedback = self.is_feedback.val().get_bits::<3>(0);
            self.inside.d.next = !beat.last;
            self.awaits_second.d.next = !self.inside.q.val() && !beat.last;
            self.held.d.next = beat;
        } else if !awaits_second {
            self.held.d.next.valid = false;
        }

        self.drops.next = awaits_second
            && beat.valid
            && self.is_on.val()
            && ((layouts.is_roce.get_bits::<3>(0) & layouts.is_feedback).any()
                || (layouts.is_roce.get_bit(3) && self.is_feedback.val().get_bit(3)));
        self.has_dropped.d.next = self.drops.val();
        self.is_dropping.d.next = self.drops.val() || (self.is_dropping.q.val() && !(held.valid && held.last));
        if held.valid {
            self.passed.d.next = held;
        }
        self.passed.d.next.valid =
            held.valid && (beat.valid || !awaits_second) && !self.drops.val() && !self.is_dropping.q.val();

        if self.reset.val() {
            self.held.d.next.valid = false;
            self.inside.d.next = false;
            self.awaits_second.d.next = false;
            self.is_dropping.d.next = false;
            self.passed.d.next.valid = false;
        }
    }
}
