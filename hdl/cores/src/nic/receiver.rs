//! Received frames to events for QPs.

use super::contexts::Peer;
use super::directory::{Numbered, Query};
use super::icrc::IcrcCheck;
use super::ipv6::{Ipv6Parser, Transport};
use super::notice::NoticeParser;
use super::registers::PortSettings;
use super::reth::RethParser;
use super::source_check::SourceCheck;
use super::wrapper::Packet;
use super::{Arrival, ForQp, Load, Part, Sizing};
use crate::common::GlobalPause;
use crate::common::layout::length;
use crate::common::prelude::*;
use crate::common::{
    Beat, Clear, Delay, IP_END_BITS, Integrity, Kind, NoticeBody, OpcodeDecoder, Optional, Summary, choice, new_block,
    record,
};
use weir_model::frame::{Opcode, len};

choice! {
    /// What became of a frame.
    pub enum Fate {
        /// No frame ended.
        None,
        /// It is RoCEv2 for this NIC, and says nothing of congestion.
        Passed,
        /// It counts in `rx_errored`.
        Errored,
        /// It counts in `rx_oversized`.
        Oversized,
        /// It counts in `rx_truncated`.
        Truncated,
        /// It counts in `rx_not_roce`.
        NotRoce,
        /// It is a PFC or a PAUSE frame, and goes to its timer.
        Pause,
        /// It counts in `rx_unknown_destination`.
        UnknownDestination,
        /// It counts in `rx_icrc_errors`.
        BadIcrc,
        /// It counts in `rx_unknown_qp`.
        UnknownQp,
        /// It goes to the reaction point.
        Cnp,
        /// It goes to the notification point.
        Marked,
        /// It goes to the directory, and then to its QP's limit.
        Notice,
        /// It goes the same way.
        Count,
        /// It counts in `rx_not_from_peer`.
        NotFromPeer,
    }
}

record! {
    /// A frame whose last beat came nine cycles before. The numbers mean something only for RoCEv2.
    pub struct FrameCommit {
        /// What became of it, from 0: none, passed, errored, oversized, truncated, not RoCE, pause, unknown destination,
        /// bad ICRC, unknown QP, CNP, marked, notice, count, not from the peer.
        fate: Fate,
        /// The QP whose `qp_local_qpn` it has, or else its QP number less `qpn_base`.
        qp: Qpn,
        /// The BTH's opcode.
        opcode: BthOpcode,
        /// The BTH's sequence number.
        psn: Psn,
        /// The AETH's syndrome.
        syndrome: Bits<8>,
    }

    /// All that a frame's fate depends on, beside its QP. Each flag takes most of a cycle to find.
    struct Facts {
        valid: bool,
        integrity: Integrity,
        /// It is shorter than its IPv6 header says, which the integrity does not cover.
        is_cut_short: bool,
        is_pause: bool,
        is_roce: bool,
        is_for_us: bool,
        is_cnp: bool,
        /// It is a notice or a count, so far as its BTH goes.
        is_feedback: bool,
        is_count: bool,
        is_intact: bool,
        /// It is marked, and is a connection's data.
        is_marked: bool,
        opcode: BthOpcode,
        psn: Psn,
        syndrome: Bits<8>,
        wire_bytes: Length,
        reth_length: WriteLength,
    }
}

new_block! {
    /// Sorts each frame, checks its source and the ICRC of a CNP, a notice or a count, and maps QP numbers to indices.
    ///
    /// `query` comes two cycles before a `summary`. `body` follows that by one, `source` by three, `is_told` by four, and
    /// the outputs that need the frame's QP by five. It takes one in each cycle, and never stalls.
    /// Unless it `finds_qps`, all RoCEv2 for this NIC is passed.
    pub(super) struct Receiver(qps: usize, finds_qps: bool, has_directory: bool) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The QP in `load` has this `peer` from now on.
        pub store: Signal<In, bool>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The addresses of that QP's peer.
        pub peer: Signal<In, Peer>,
        /// High for one cycle in each pause quantum.
        pub quantum: Signal<In, bool>,
        /// A PAUSE frame holds the whole link.
        pub link_is_paused: Signal<Out, bool>,
        /// The port's registers.
        pub port: Signal<In, PortSettings>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// What a notice or a count says.
        pub notice_body: Signal<In, NoticeBody>,
        /// The QP number of a frame whose last `beat` this is.
        pub number: Signal<Out, Query>,
        /// That number's QP, four cycles later.
        pub numbered: Signal<In, Numbered>,
        /// What became of the frame.
        pub commit: Signal<Out, FrameCommit>,
        /// A CNP has come for this QP.
        pub cnp: Signal<Out, ForQp>,
        /// A marked packet has come for this QP.
        pub mark: Signal<Out, ForQp>,
        /// The peer that a notice or a count comes from, before the frame is known to be good.
        pub query: Signal<Out, Query>,
        /// The frame's IPv6 source, in the wire's byte order.
        pub source: Signal<Out, Ipv6>,
        /// It is an intact notice or count for this NIC.
        pub is_told: Signal<Out, bool>,
        /// What a notice or a count says.
        pub body: Signal<Out, NoticeBody>,
        /// That is a count, and not a notice.
        pub is_count: Signal<Out, bool>,
        /// A good frame has come.
        pub arrival: Signal<Out, Arrival>,
        /// A packet of a message has come.
        pub part: Signal<Out, Part>,
        /// Any packet has come from a QP's peer.
        pub packet: Signal<Out, Packet>,
        ipv6_parser: Ipv6Parser,
        reth_parser: RethParser,
        notice_parser: Optional<NoticeParser> = Optional::new(has_directory, NoticeParser::build()),
        icrc_check: Optional<IcrcCheck> = Optional::new(finds_qps, IcrcCheck::build()),
        source_check: Optional<SourceCheck> = Optional::new(finds_qps, SourceCheck::build(qps)),
        passes_all: Constant<bool> = Constant::new(!finds_qps),
        global_pause: GlobalPause = GlobalPause::build(),
        /// One for the frame whose facts are found, and one for that which is sorted.
        early_opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        inside: DFF<bool>,
        at_second: DFF<bool>,
        facts: DFF<Facts>,
        /// They wait for the frame's QP.
        waiting: Delay<Facts> = Delay::build(3),
        /// Its fate is the one for a known QP.
        sorted: DFF<FrameCommit>,
        had_unknown_qp: DFF<bool>,
        had_wrong_source: DFF<bool>,
        is_cnp: DFF<bool>,
        is_packet: DFF<bool>,
        notice: DFF<NoticeBody>,
        arrived: DFF<Arrival>,
        parted: DFF<Part>,
        transport: Signal<Local, Transport>,
        after_ipv6: Signal<Local, Bits<{ IP_END_BITS + 1 }>>,
        is_good: Signal<Local, bool>,
        is_ours: Signal<Local, bool>,
        is_from_peer: Signal<Local, bool>,
        cuts: Signal<Local, bool>,
        marks: Signal<Local, bool>,
        cnp_opcode: Constant<BthOpcode> = Constant::new(Opcode::CNP.0.to_bits()),
        notice_opcode: Constant<BthOpcode> = Constant::new(Opcode::NOTICE.0.to_bits()),
        count_opcode: Constant<BthOpcode> = Constant::new(Opcode::COUNT.0.to_bits()),
        write_opcode: Constant<BthOpcode> = Constant::new(Opcode::WRITE_FIRST.0.to_bits()),
        wire_overhead: Constant<Length> = Constant::new(len::WIRE_OVERHEAD.to_bits()),
    }
}

#[kernel]
impl Logic for Receiver {
    fn update(&mut self) {
        dff_setup!(self, clock, inside, at_second, facts, sorted, had_unknown_qp, is_cnp, notice);
        dff_setup!(self, clock, had_wrong_source, arrived, parted, is_packet);
        clock!(self, clock, ipv6_parser, reth_parser, icrc_check, source_check, global_pause, waiting);
        clock!(self, clock, notice_parser);
        let found = self.facts.q.val();
        let facts = self.waiting.late.val();
        let origin = self.source_check.origin.val();
        let beat = self.beat.val();
        let inside = self.inside.q.val();
        let port = self.port.val();
        let summary = self.summary.val();
        let ipv6 = self.ipv6_parser.summary.val();
        let opcode = self.opcodes.sets.val();

        self.commit.next = self.sorted.q.val();
        if self.had_unknown_qp.q.val() {
            self.commit.next.fate = Fate::UnknownQp;
        } else if self.had_wrong_source.q.val() {
            self.commit.next.fate = Fate::NotFromPeer;
        }
        self.link_is_paused.next = self.global_pause.paused.val();
        self.cnp.next.valid = self.is_cnp.q.val();
        self.cnp.next.qp = bit_cast::<QP_BITS, _>(self.sorted.q.val().qp);
        self.mark.next.valid = self.arrived.q.val().marked;
        self.mark.next.qp = bit_cast::<QP_BITS, _>(self.sorted.q.val().qp);
        self.number.next = self.source_check.query.val();
        self.query.next = self.notice_parser.query.val();
        self.source.next = self.source_check.late_source.val();
        self.body.next = self.notice.q.val();
        self.is_count.next = found.is_count;
        self.arrival.next = self.arrived.q.val();
        self.part.next = self.parted.q.val();
        self.packet.next.valid = self.is_packet.q.val();
        self.packet.next.qp = self.parted.q.val().qp;
        self.packet.next.opcode = self.sorted.q.val().opcode;
        self.packet.next.psn = self.sorted.q.val().psn;
        self.packet.next.syndrome = self.sorted.q.val().syndrome;

        if beat.valid {
            self.inside.d.next = !beat.last;
            self.at_second.d.next = !inside && !beat.last;
        }
        self.ipv6_parser.port.next = port;
        self.ipv6_parser.beat.next = beat;
        self.ipv6_parser.at_first.next = !inside;
        self.ipv6_parser.at_second.next = self.at_second.q.val();
        self.reth_parser.beat.next = beat;
        self.reth_parser.at_first.next = !inside;
        self.reth_parser.at_second.next = self.at_second.q.val();
        self.notice_parser.beat.next = beat;
        self.notice_parser.at_first.next = !inside;
        self.notice_parser.at_second.next = self.at_second.q.val();
        self.notice_parser.source.next = self.source_check.source.val();
        self.icrc_check.beat.next = beat;
        self.icrc_check.at_first.next = !inside;
        self.icrc_check.at_second.next = self.at_second.q.val();
        self.source_check.clear.next = self.clear.val();
        self.source_check.store.next = self.store.val();
        self.source_check.load.next = self.load.val();
        self.source_check.peer.next = self.peer.val();
        self.source_check.sizing.next = self.sizing.val();
        self.source_check.numbered.next = self.numbered.val();
        self.source_check.beat.next = beat;
        self.source_check.at_first.next = !inside;
        self.source_check.at_second.next = self.at_second.q.val();
        self.global_pause.reset.next = self.reset.val();
        self.global_pause.enabled.next = port.global_pause_enable.any();
        self.global_pause.mac_high.next = port.mac_high;
        self.global_pause.mac_low.next = port.mac_low;
        self.global_pause.quantum.next = self.quantum.val();
        self.global_pause.beat.next = beat;
        self.global_pause.at_first.next = !inside;
        self.global_pause.summary.next = summary;

        // Find the facts.
        self.after_ipv6.next =
            bit_cast::<{ IP_END_BITS + 1 }, _>(summary.length) - bit_cast::<{ IP_END_BITS + 1 }, _>(ipv6.end);
        if ipv6.is_ipv6 {
            self.transport.next = ipv6.transport;
            self.facts.d.next.is_cut_short = ipv6.is_too_short || self.after_ipv6.val().get_bit(IP_END_BITS);
            self.facts.d.next.is_roce = ipv6.is_roce;
            self.facts.d.next.is_for_us = ipv6.is_for_us;
            self.facts.d.next.is_intact = ipv6.has_cnp_length && self.icrc_check.good.val();
            self.facts.d.next.is_marked = ipv6.is_marked;
        } else {
            self.transport.next.opcode = summary.opcode;
            self.transport.next.psn = summary.psn;
            self.transport.next.syndrome = summary.syndrome;
            self.transport.next.is_for_qp_0 = !summary.qpn.any();
            self.transport.next.notice = self.notice_body.val();
            self.facts.d.next.is_cut_short = false;
            self.facts.d.next.is_roce = summary.kind == Kind::Roce;
            self.facts.d.next.is_for_us = summary.destination == port.ip_address;
            self.facts.d.next.is_intact =
                summary.ip_length == length::IPV4 + length::CONTROL_UDP && self.icrc_check.good.val();
            self.facts.d.next.is_marked = summary.ecn.all();
        }
        self.facts.d.next.reth_length = self.reth_parser.length.val();
        self.early_opcodes.opcode.next = self.transport.val().opcode;
        if !self.early_opcodes.sets.val().is_connected_data {
            self.facts.d.next.is_marked = false;
        }
        self.facts.d.next.valid = summary.valid;
        self.facts.d.next.integrity = summary.integrity;
        self.facts.d.next.is_pause = summary.kind == Kind::Pause || self.global_pause.is_pause.val();
        self.facts.d.next.is_cnp = self.transport.val().opcode == self.cnp_opcode.val();
        self.facts.d.next.is_count = self.transport.val().opcode == self.count_opcode.val();
        self.facts.d.next.is_feedback = (self.transport.val().opcode == self.notice_opcode.val()
            || self.transport.val().opcode == self.count_opcode.val())
            && self.transport.val().is_for_qp_0;
        if self.passes_all.val() {
            self.facts.d.next.is_marked = false;
            self.facts.d.next.is_cnp = false;
            self.facts.d.next.is_feedback = false;
        }
        if summary.valid {
            self.facts.d.next.wire_bytes = summary.length + self.wire_overhead.val();
            self.notice.d.next = self.transport.val().notice;
            self.facts.d.next.opcode = self.transport.val().opcode;
            self.facts.d.next.psn = self.transport.val().psn;
            self.facts.d.next.syndrome = self.transport.val().syndrome;
        }
        self.waiting.reset.next = self.reset.val();
        self.waiting.early.next = found;

        // Sort.
        if facts.valid {
            self.sorted.d.next.qp = origin.qp;
        }
        self.sorted.d.next.opcode = facts.opcode;
        self.sorted.d.next.psn = facts.psn;
        self.sorted.d.next.syndrome = facts.syndrome;
        if !facts.valid {
            self.sorted.d.next.fate = Fate::None;
        } else if facts.integrity == Integrity::Errored {
            self.sorted.d.next.fate = Fate::Errored;
        } else if facts.integrity == Integrity::Oversized {
            self.sorted.d.next.fate = Fate::Oversized;
        } else if facts.integrity == Integrity::Truncated || facts.is_cut_short {
            self.sorted.d.next.fate = Fate::Truncated;
        } else if facts.is_pause {
            self.sorted.d.next.fate = Fate::Pause;
        } else if !facts.is_roce {
            self.sorted.d.next.fate = Fate::NotRoce;
        } else if !facts.is_for_us {
            self.sorted.d.next.fate = Fate::UnknownDestination;
        } else if (facts.is_cnp || facts.is_feedback) && !facts.is_intact {
            self.sorted.d.next.fate = Fate::BadIcrc;
        } else if facts.is_cnp {
            self.sorted.d.next.fate = Fate::Cnp;
        } else if facts.is_feedback && facts.is_count {
            self.sorted.d.next.fate = Fate::Count;
        } else if facts.is_feedback {
            self.sorted.d.next.fate = Fate::Notice;
        } else if facts.is_marked {
            self.sorted.d.next.fate = Fate::Marked;
        } else {
            self.sorted.d.next.fate = Fate::Passed;
        }
        self.is_good.next = facts.valid && facts.integrity == Integrity::Good && !facts.is_cut_short;
        self.is_ours.next = self.is_good.val() && facts.is_roce && facts.is_for_us;
        self.is_told.next = self.is_ours.val() && facts.is_feedback && facts.is_intact;
        self.cuts.next = self.is_ours.val() && facts.is_cnp && facts.is_intact;
        self.marks.next = self.is_ours.val() && facts.is_marked && !facts.is_feedback;
        self.had_unknown_qp.d.next = !origin.is_known && (self.cuts.val() || self.marks.val());
        self.is_from_peer.next = origin.is_known && !origin.is_wrong_source;
        self.had_wrong_source.d.next =
            origin.is_known && origin.is_wrong_source && (self.cuts.val() || self.marks.val());
        self.is_cnp.d.next = self.is_from_peer.val() && self.cuts.val();
        self.is_packet.d.next = self.is_from_peer.val() && self.is_ours.val();
        self.arrived.d.next.valid = self.is_good.val();
        self.arrived.d.next.wire_bytes = facts.wire_bytes;
        self.arrived.d.next.marked = self.is_from_peer.val() && self.marks.val();
        self.arrived.d.next.write_length = 0.into();
        if facts.opcode == self.write_opcode.val() {
            self.arrived.d.next.write_length = facts.reth_length;
        }
        self.opcodes.opcode.next = facts.opcode;
        self.arrived.d.next.is_inside_read = opcode.is_response && !opcode.starts && !opcode.ends;
        self.parted.d.next.valid = self.is_from_peer.val() && self.is_ours.val() && opcode.is_part;
        self.parted.d.next.qp = bit_cast::<QP_BITS, _>(origin.qp);
        self.parted.d.next.psn = facts.psn;
        self.parted.d.next.is_response = opcode.is_response;
        self.parted.d.next.ends_message = opcode.ends;
        if self.reset.val() {
            self.inside.d.next = false;
            self.at_second.d.next = false;
            self.facts.d.next.valid = false;
            self.sorted.d.next.fate = Fate::None;
            self.had_unknown_qp.d.next = false;
            self.had_wrong_source.d.next = false;
            self.is_cnp.d.next = false;
            self.arrived.d.next.marked = false;
        }
    }
}
