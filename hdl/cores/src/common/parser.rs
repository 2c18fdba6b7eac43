//! Received frames to their headers.

use super::layout::{IP, LATE_BTH, TAG, TAGGED_IP, arp, bth, ethernet, ipv4, ipv6, length, mac_control, udp, wire};
use super::prelude::*;
use super::{KeepCounter, RxPort, choice, new_block, record};

/// The headers that are parsed lie in this much of a datagram, and so in a frame's first beat.
const HEAD_BITS: usize = ipv4::BTH + bth::NOTICE_END;
const _: () = assert!(TAGGED_IP + HEAD_BITS <= DATA_BITS);

/// The last byte of IPv6's UDP destination port, behind a tag.
const LAST_PORT_BYTE: usize = (TAGGED_IP + ipv6::UDP + udp::DESTINATION_PORT) / 8 + 1;
/// The last four bytes of an IPv6 address.
const LOW_WORD: usize = IPV6_BITS - IPV4_BITS;

/// The eight times of a PFC frame.
const TIMES_BITS: usize = PRIORITIES_BITS * QUANTA_BITS;
/// An IP datagram's length with the headers before it.
pub(crate) const IP_END_BITS: usize = IP_LENGTH_BITS + 1;

choice! {
    /// As `weir_model::classify::Verdict`.
    pub(crate) enum Integrity {
        Good,
        Errored,
        Oversized,
        Truncated,
    }

    /// As `weir_model::classify::Kind`.
    pub(crate) enum Kind {
        Other,
        Pause,
        Ip,
        Roce,
        Arp,
    }
}

record! {
    /// A received beat.
    pub(crate) struct Beat {
        valid: bool,
        last: bool,
        flagged: bool,
        /// Its frame has a VLAN tag.
        tagged: bool,
        keep: Keep,
        data: Data,
    }

    /// The 46 bytes after the EtherType, byte 0 lowest, and whether the frame has just `ended`.
    pub(crate) struct Datagram {
        ended: bool,
        tagged: bool,
        tag_priority: Priority,
        is_ipv6: bool,
        head: Bits<HEAD_BITS>,
    }

    /// As `weir_model::classify::Summary`, with the frame's `length`, which stops growing past 16,320. Over IPv6
    /// it has the last four bytes of each address, and of the transport's fields only those up to `qpn`. ARP's
    /// `destination` is the address that it asks for.
    pub(crate) struct Summary {
        valid: bool,
        integrity: Integrity,
        kind: Kind,
        length: Length,
        tagged: bool,
        is_ipv6: bool,
        /// It is for many hosts: a multicast or a broadcast.
        is_for_group: bool,
        /// It asks for the owner of its `destination`: ARP, or a solicitation to IPv6's group for that address.
        is_query: bool,
        priority: Priority,
        ecn: Bits<2>,
        ip_length: IpLength,
        source: Ipv4,
        destination: Ipv4,
        source_port: Bits<16>,
        opcode: BthOpcode,
        tokens: Bits<3>,
        qpn: Qpn,
        psn: Psn,
        syndrome: Bits<8>,
    }

    /// As `weir_model::frame::Notice`. It means something only in a notice.
    pub(crate) struct NoticeBody {
        load: LinkLoad,
        share: Rate,
    }

    /// A good PFC frame: the priorities that it names, and their eight times as they are on the wire.
    pub(crate) struct Pause {
        valid: bool,
        priorities: Priorities,
        times: Bits<TIMES_BITS>,
    }

    /// What is known of the frame so far, beside its [`Datagram`].
    struct Progress {
        is_ip: bool,
        is_arp: bool,
        /// The first beat reaches the end of IPv6's UDP ports.
        has_ports: bool,
        is_pause: bool,
        /// A PFC frame has no tag, so its fields need no aligning.
        pause_priorities: Priorities,
        pause_times: Bits<TIMES_BITS>,
        flagged: bool,
        full_beats: Beats,
        last_bytes: KeptBytes,
    }

    /// What the BTH of IPv6 says, which lies across two beats.
    struct LateBth {
        opcode: BthOpcode,
        tokens: Bits<3>,
        qpn: Qpn,
    }
}

new_block! {
    /// Parses Ethernet, a VLAN tag, IPv4, UDP, BTH, AETH, a notice and PFC; its twin is `weir_model::classify`. One
    /// that is `for_switch` also parses IPv6 and ARP, as `weir_model::switch::classify` does.
    ///
    /// Counted from a frame's last beat at `rx`: `beat` follows by one cycle, `datagram` by two, and `summary`,
    /// `notice_body` and `pause` by four. It takes a beat in each cycle, and never stalls. What is left of a frame
    /// after a reset is a frame of its own.
    #[module(suffix = |parser| if parser.for_switch.val() { "for_switch" } else { "ipv4" })]
    pub(crate) struct Parser(for_switch: bool) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// Frames from the MAC.
        pub rx: RxPort,
        /// The longest frame that is not oversized, in bytes.
        pub max_frame: Signal<In, MaxFrame>,
        /// The received beat.
        pub beat: Signal<Out, Beat>,
        /// It is its frame's first.
        pub is_first: Signal<Out, bool>,
        /// The start of that frame's datagram.
        pub datagram: Signal<Out, Datagram>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<Out, Summary>,
        /// What a notice or a count says.
        pub notice_body: Signal<Out, NoticeBody>,
        /// A good PFC frame has ended.
        pub pause: Signal<Out, Pause>,
        rx_is_first: DFF<bool>,
        received: DFF<Beat>,
        received_first: DFF<bool>,
        received_second: DFF<bool>,
        late_bth: DFF<LateBth>,
        progress: DFF<Progress>,
        body: DFF<Datagram>,
        fields: DFF<Summary>,
        pause_fields: DFF<Pause>,
        checked: DFF<Summary>,
        checked_pause: DFF<Pause>,
        notice_fields: DFF<NoticeBody>,
        keep_counter: KeepCounter,
        notice: DFF<NoticeBody>,
        /// The length that an IP frame must at least have; 0 for others.
        ip_end: DFF<Bits<IP_END_BITS>>,
        is_runt: DFF<bool>,
        has_no_bth: DFF<bool>,
        is_roce: Signal<Local, bool>,
        ip_length: Signal<Local, IpLength>,
        /// Of the headers that `ip_length` leaves out.
        headers_length: Signal<Local, Bits<IP_END_BITS>>,
        after_ip: Signal<Local, Bits<{ IP_END_BITS + 1 }>>,
        ethertype: Signal<Local, Bits<24>>,
        for_switch: Constant<bool> = Constant::new(for_switch),
        mac_control_address: Constant<Mac> = Constant::new(bits(wire::MAC_CONTROL_ADDRESS)),
    }
}

#[kernel]
impl Logic for Parser {
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            rx_is_first,
            received,
            received_first,
            received_second,
            late_bth,
            progress,
            body,
            fields,
            pause_fields,
            checked,
            checked_pause,
            notice_fields,
            notice,
            ip_end,
            is_runt,
            has_no_bth
        );
        let received = self.received.q.val();
        let progress = self.progress.q.val();
        let body = self.body.q.val();
        let late_bth = self.late_bth.q.val();
        let fields = self.fields.q.val();

        self.beat.next = received;
        self.is_first.next = self.received_first.q.val();
        self.datagram.next = body;
        self.summary.next = self.checked.q.val();
        self.notice_body.next = self.notice.q.val();
        self.pause.next = self.checked_pause.q.val();

        self.received.d.next.valid = self.rx.tvalid.val();
        self.received_first.d.next = self.rx.tvalid.val() && self.rx_is_first.q.val();
        if self.rx.tvalid.val() {
            self.received.d.next.last = self.rx.tlast.val();
            self.received.d.next.flagged = self.rx.tuser.val();
            if self.rx_is_first.q.val() {
                self.received.d.next.tagged = self.rx.tdata.val().get_bits::<16>(ethernet::TYPE) == wire::TYPE_VLAN;
            }
            self.rx_is_first.d.next = self.rx.tlast.val();
            self.received.d.next.keep = self.rx.tkeep.val();
            self.received.d.next.data = self.rx.tdata.val();
        }

        // Gather.
        self.keep_counter.keep.next = received.keep;
        self.body.d.next.ended = received.valid && received.last;
        if received.valid {
            self.progress.d.next.flagged = received.flagged;
            self.progress.d.next.last_bytes = self.keep_counter.count.val();
            if !progress.full_beats.all() {
                self.progress.d.next.full_beats = progress.full_beats + 1;
            }
        }
        self.ethertype.next = received.data.get_bits::<24>(ethernet::TYPE);
        if received.tagged {
            self.ethertype.next = received.data.get_bits::<24>(TAG + ethernet::TYPE);
        }
        if self.received_first.q.val() {
            self.progress.d.next.full_beats = 0.into();
            self.body.d.next.tag_priority = received.data.get_bits::<PRIORITY_BITS>(ethernet::TAG_PRIORITY);
            self.progress.d.next.pause_priorities =
                received.data.get_bits::<PRIORITIES_BITS>(mac_control::PFC_PRIORITIES);
            self.progress.d.next.pause_times = received.data.get_bits::<TIMES_BITS>(mac_control::PFC_TIMES);
            self.progress.d.next.is_pause = received.data.get_bits::<MAC_BITS>(ethernet::DESTINATION)
                == self.mac_control_address.val()
                && received.data.get_bits::<32>(ethernet::TYPE) == wire::PFC;
            self.body.d.next.tagged = received.tagged;
            self.body.d.next.head = received.data.get_bits::<HEAD_BITS>(IP);
            if received.tagged {
                self.body.d.next.head = received.data.get_bits::<HEAD_BITS>(TAGGED_IP);
            }
            self.progress.d.next.is_ip = self.ethertype.val() == wire::PLAIN_IPV4;
            self.progress.d.next.is_arp = self.for_switch.val() && (self.ethertype.val() & 0xffff) == wire::TYPE_ARP;
            self.body.d.next.is_ipv6 =
                self.for_switch.val() && (self.ethertype.val() & wire::VERSION_MASK) == wire::VERSION_6;
            self.progress.d.next.has_ports = !received.tagged || received.keep.get_bit(LAST_PORT_BYTE);
            self.late_bth.d.next.opcode = received.data.get_bits::<OPCODE_BITS>(IP + ipv6::BTH + bth::OPCODE);
        }
        if received.valid {
            self.received_second.d.next = self.received_first.q.val() && !received.last;
        }
        if received.valid && self.received_second.q.val() {
            self.late_bth.d.next.tokens = received.data.get_bits::<3>(LATE_BTH + bth::TOKENS - TAG);
            self.late_bth.d.next.qpn = received.data.get_bits::<QPN_BITS>(LATE_BTH + bth::QPN - TAG);
            if received.tagged {
                self.late_bth.d.next.opcode = received.data.get_bits::<OPCODE_BITS>(LATE_BTH + bth::OPCODE);
                self.late_bth.d.next.tokens = received.data.get_bits::<3>(LATE_BTH + bth::TOKENS);
                self.late_bth.d.next.qpn = received.data.get_bits::<QPN_BITS>(LATE_BTH + bth::QPN);
            }
        }

        // Decode.
        self.is_roce.next = progress.is_ip
            && (body.head.get_bits::<16>(ipv4::FRAGMENT) & wire::FRAGMENT_MASK) == 0
            && body.head.get_bits::<8>(ipv4::PROTOCOL) == wire::UDP
            && body.head.get_bits::<16>(ipv4::UDP + udp::DESTINATION_PORT) == wire::ROCE;
        self.ip_length.next = swap_bytes::<16>(body.head.get_bits::<IP_LENGTH_BITS>(ipv4::LENGTH));
        self.headers_length.next = length::ETHERNET.into();
        if body.tagged {
            self.headers_length.next = (length::ETHERNET + length::TAG).into();
        }
        if body.is_ipv6 {
            self.ip_length.next = swap_bytes::<16>(body.head.get_bits::<IP_LENGTH_BITS>(ipv6::PAYLOAD_LENGTH));
            self.headers_length.next = (length::ETHERNET + length::IPV6).into();
            if body.tagged {
                self.headers_length.next = (length::ETHERNET + length::TAG + length::IPV6).into();
            }
        }
        self.fields.d.next.valid = body.ended;
        if body.ended {
            self.fields.d.next.integrity = Integrity::Good;
            if progress.flagged {
                self.fields.d.next.integrity = Integrity::Errored;
            }
            if self.is_roce.val() {
                self.fields.d.next.kind = Kind::Roce;
            } else if progress.is_ip {
                self.fields.d.next.kind = Kind::Ip;
            } else if progress.is_pause {
                self.fields.d.next.kind = Kind::Pause;
            } else {
                self.fields.d.next.kind = Kind::Other;
            }
            self.fields.d.next.length = placed_at::<LENGTH_BITS>(progress.full_beats, BEAT_SHIFT)
                + bit_cast::<LENGTH_BITS, _>(progress.last_bytes);
            self.ip_end.d.next = 0.into();
            if progress.is_ip || body.is_ipv6 {
                self.ip_end.d.next = bit_cast::<IP_END_BITS, _>(self.ip_length.val()) + self.headers_length.val();
            }
            self.is_runt.d.next = !progress.full_beats.any() && progress.last_bytes < length::MIN_FRAME;
            self.has_no_bth.d.next = body.head.get_bits::<8>(ipv4::LENGTH) == 0
                && body.head.get_bits::<8>(ipv4::LENGTH + 8) < length::IPV4 + length::MIN_UDP;
            self.fields.d.next.tagged = body.tagged;
            self.fields.d.next.priority = body.head.get_bits::<PRIORITY_BITS>(ipv4::PRIORITY);
            if body.tagged {
                self.fields.d.next.priority = body.tag_priority;
            }
            self.fields.d.next.ecn = body.head.get_bits::<2>(ipv4::ECN);
            self.fields.d.next.ip_length = self.ip_length.val();
            self.fields.d.next.source = body.head.get_bits::<IPV4_BITS>(ipv4::SOURCE);
            self.fields.d.next.destination = body.head.get_bits::<IPV4_BITS>(ipv4::DESTINATION);
            self.fields.d.next.source_port = body.head.get_bits::<16>(ipv4::UDP + udp::SOURCE_PORT);
            self.fields.d.next.opcode = body.head.get_bits::<OPCODE_BITS>(ipv4::BTH + bth::OPCODE);
            self.fields.d.next.tokens = body.head.get_bits::<3>(ipv4::BTH + bth::TOKENS);
            self.fields.d.next.qpn = body.head.get_bits::<QPN_BITS>(ipv4::BTH + bth::QPN);
            self.fields.d.next.psn = body.head.get_bits::<PSN_BITS>(ipv4::BTH + bth::PSN);
            self.fields.d.next.syndrome = body.head.get_bits::<8>(ipv4::BTH + bth::AETH_SYNDROME);
            self.notice_fields.d.next.load = body.head.get_bits::<LOAD_BITS>(ipv4::BTH + bth::NOTICE_LOAD);
            self.notice_fields.d.next.share = body.head.get_bits::<24>(ipv4::BTH + bth::NOTICE_SHARE);
            self.pause_fields.d.next.priorities = progress.pause_priorities;
            self.pause_fields.d.next.times = progress.pause_times;

            self.fields.d.next.is_ipv6 = body.is_ipv6;
            self.fields.d.next.is_query = progress.is_arp;
            self.fields.d.next.is_for_group = progress.is_ip && body.head.get_bits::<3>(ipv4::DESTINATION + 5).all();
            if progress.is_arp && body.head.get_bits::<32>(arp::FORMAT) == wire::ARP_FORMAT {
                self.fields.d.next.kind = Kind::Arp;
            }
            if progress.is_arp {
                self.fields.d.next.destination = body.head.get_bits::<IPV4_BITS>(arp::TARGET);
            }
            if body.is_ipv6 {
                self.fields.d.next.kind = Kind::Ip;
                if progress.has_ports
                    && body.head.get_bits::<8>(ipv6::NEXT_HEADER) == wire::UDP
                    && body.head.get_bits::<16>(ipv6::UDP + udp::DESTINATION_PORT) == wire::ROCE
                {
                    self.fields.d.next.kind = Kind::Roce;
                }
                self.fields.d.next.is_for_group = body.head.get_bits::<8>(ipv6::DESTINATION).all();
                self.fields.d.next.is_query = body.head.get_bits::<16>(ipv6::DESTINATION) == wire::LINK_MULTICAST
                    && body.head.get_bits::<16>(ipv6::DESTINATION + 88) == wire::SOLICITED;
                self.has_no_bth.d.next = body.head.get_bits::<8>(ipv6::PAYLOAD_LENGTH) == 0
                    && body.head.get_bits::<8>(ipv6::PAYLOAD_LENGTH + 8) < length::MIN_UDP;
                self.fields.d.next.ecn = body.head.get_bits::<2>(ipv6::ECN);
                self.fields.d.next.source = body.head.get_bits::<IPV4_BITS>(ipv6::SOURCE + LOW_WORD);
                self.fields.d.next.destination = body.head.get_bits::<IPV4_BITS>(ipv6::DESTINATION + LOW_WORD);
                self.fields.d.next.source_port = body.head.get_bits::<16>(ipv6::UDP + udp::SOURCE_PORT);
                self.fields.d.next.opcode = late_bth.opcode;
                self.fields.d.next.tokens = late_bth.tokens;
                self.fields.d.next.qpn = late_bth.qpn;
            }
        }

        // Check, and turn the numbers most significant byte first.
        self.checked.d.next.valid = false;
        self.checked_pause.d.next.valid = false;
        self.after_ip.next =
            bit_cast::<{ IP_END_BITS + 1 }, _>(fields.length) - bit_cast::<{ IP_END_BITS + 1 }, _>(self.ip_end.q.val());
        if fields.valid {
            self.checked.d.next = fields;
            self.checked.d.next.source = swap_bytes::<32>(fields.source);
            self.checked.d.next.destination = swap_bytes::<32>(fields.destination);
            self.checked.d.next.source_port = swap_bytes::<16>(fields.source_port);
            self.checked.d.next.qpn = swap_bytes::<24>(fields.qpn);
            self.checked.d.next.psn = swap_bytes::<24>(fields.psn);
            self.notice.d.next.load = swap_bytes::<16>(self.notice_fields.q.val().load);
            self.notice.d.next.share = swap_bytes::<24>(self.notice_fields.q.val().share);
            self.checked_pause.d.next = self.pause_fields.q.val();
            if fields.integrity == Integrity::Errored {
                self.checked.d.next.integrity = Integrity::Errored;
            } else if (bit_cast::<LENGTH_BITS, _>(self.max_frame.val()) - fields.length).get_bit(MAX_FRAME_BITS) {
                self.checked.d.next.integrity = Integrity::Oversized;
            } else if self.is_runt.q.val()
                || (fields.kind == Kind::Roce && self.has_no_bth.q.val())
                || self.after_ip.val().get_bit(IP_END_BITS)
            {
                self.checked.d.next.integrity = Integrity::Truncated;
            } else {
                self.checked_pause.d.next.valid = fields.kind == Kind::Pause;
            }
        }

        if self.reset.val() {
            self.received.d.next.valid = false;
            self.rx_is_first.d.next = true;
            self.received_first.d.next = false;
            self.received_second.d.next = false;
            self.body.d.next.ended = false;
            self.fields.d.next.valid = false;
            self.checked.d.next.valid = false;
            self.checked_pause.d.next.valid = false;
        }
    }
}
