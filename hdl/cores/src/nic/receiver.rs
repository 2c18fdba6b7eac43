//! Received frames to events for QPs.

use super::contexts::Peer;
use super::dart::{Arrival, Part};
use super::directory::Query;
use super::global_pause::GlobalPause;
use super::icrc::IcrcCheck;
use super::ipv6::{Ipv6Parser, Transport};
use super::limits::Body;
use super::registers::PortSettings;
use super::source_check::SourceCheck;
use super::{ForQp, Load, Sizing};
use crate::common::opcodes::{ACKS, LASTS, PARTS, RELIABLE_SERVICES, RESPONSES, UNCONNECTED_SERVICES};
use crate::common::{Beat, Clear, Kind, NoticeBody, Summary, Verdict, choice, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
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
    /// A frame whose last beat came six cycles before. The numbers mean something only for RoCEv2.
    pub struct FrameCommit {
        /// What became of it.
        fate: Fate,
        /// Its QP number less `qpn_base`.
        qp: Bits<24>,
        /// The BTH's opcode.
        opcode: Bits<8>,
        /// The BTH's sequence number.
        psn: Bits<24>,
        /// The AETH's syndrome.
        syndrome: Bits<8>,
    }

    /// All that a frame's fate depends on. Each takes most of a cycle to find.
    struct Facts {
        valid: bool,
        verdict: Verdict,
        /// It is shorter than its IPv6 header says, which the verdict does not cover.
        is_cut_short: bool,
        is_pause: bool,
        is_roce: bool,
        is_for_us: bool,
        is_cnp: bool,
        /// It is a whole notice or count, so far as its other headers go.
        tells: bool,
        is_count: bool,
        is_intact: bool,
        /// It is marked, and is a connection's data.
        is_marked: bool,
        is_stranger: bool,
    }
}

new_block! {
    /// Sorts each frame, checks its source and the ICRC of a CNP, a notice or a count, and maps QP numbers to indices.
    ///
    /// `query` and its `body` follow a `summary` by one cycle, and the other outputs by two. It takes one in each
    /// cycle, and never stalls.
    pub(super) struct Receiver(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub clear: Signal<In, Clear>,
        /// The QP in `load` has this `peer` from now on.
        pub store: Signal<In, bool>,
        pub load: Signal<In, Load>,
        pub peer: Signal<In, Peer>,
        pub quantum: Signal<In, bool>,
        pub link_is_paused: Signal<Out, bool>,
        pub port: Signal<In, PortSettings>,
        pub sizing: Signal<In, Sizing>,
        pub beat: Signal<In, Beat>,
        pub summary: Signal<In, Summary>,
        pub notice_body: Signal<In, NoticeBody>,
        pub commit: Signal<Out, FrameCommit>,
        pub cnp: Signal<Out, ForQp>,
        pub mark: Signal<Out, ForQp>,
        pub query: Signal<Out, Query>,
        pub body: Signal<Out, Body>,
        pub arrival: Signal<Out, Arrival>,
        pub part: Signal<Out, Part>,
        ipv6_parser: Ipv6Parser,
        icrc_check: IcrcCheck = IcrcCheck::build(),
        source_check: SourceCheck = SourceCheck::build(qps),
        global_pause: GlobalPause,
        inside: DFF<bool>,
        at_second: DFF<bool>,
        facts: DFF<Facts>,
        /// Its fate is not yet known.
        numbered: DFF<FrameCommit>,
        /// Its fate is the one for a known QP.
        sorted: DFF<FrameCommit>,
        is_stray: DFF<bool>,
        is_from_stranger: DFF<bool>,
        is_cnp: DFF<bool>,
        source: DFF<Bits<32>>,
        told: DFF<NoticeBody>,
        wire_bytes: DFF<Bits<15>>,
        arrived: DFF<Arrival>,
        parted: DFF<Part>,
        transport: Signal<Local, Transport>,
        after_ipv6: Signal<Local, Bits<18>>,
        is_good: Signal<Local, bool>,
        is_ours: Signal<Local, bool>,
        is_known: Signal<Local, bool>,
        is_from_peer: Signal<Local, bool>,
        service: Signal<Local, Bits<3>>,
        operation: Signal<Local, Bits<5>>,
        cuts: Signal<Local, bool>,
        marks: Signal<Local, bool>,
        opcode: Signal<Local, Bits<5>>,
        cnp_opcode: Constant<Bits<8>> = Constant::new(Opcode::CNP.0.to_bits()),
        notice_opcode: Constant<Bits<8>> = Constant::new(Opcode::NOTICE.0.to_bits()),
        count_opcode: Constant<Bits<8>> = Constant::new(Opcode::COUNT.0.to_bits()),
        wire_overhead: Constant<Bits<15>> = Constant::new(len::WIRE_OVERHEAD.to_bits()),
        acks: Constant<Bits<32>> = Constant::new(ACKS.to_bits()),
        reliable_services: Constant<Bits<8>> = Constant::new(RELIABLE_SERVICES.to_bits()),
        unconnected_services: Constant<Bits<8>> = Constant::new(UNCONNECTED_SERVICES.to_bits()),
        parts: Constant<Bits<32>> = Constant::new(PARTS.to_bits()),
        lasts: Constant<Bits<32>> = Constant::new(LASTS.to_bits()),
        responses: Constant<Bits<32>> = Constant::new(RESPONSES.to_bits()),
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, inside, at_second, facts, numbered, sorted, is_stray, is_cnp, source, told);
        dff_setup!(self, clock, is_from_stranger, wire_bytes, arrived, parted);
        clock!(self, clock, ipv6_parser, icrc_check, source_check, global_pause);
        self.commit.next = self.sorted.q.val();
        if self.is_stray.q.val() {
            self.commit.next.fate = Fate::UnknownQp;
        } else if self.is_from_stranger.q.val() {
            self.commit.next.fate = Fate::NotFromPeer;
        }
        self.link_is_paused.next = self.global_pause.paused.val();
        self.cnp.next.valid = self.is_cnp.q.val();
        self.cnp.next.qp = bit_cast::<16, 24>(self.sorted.q.val().qp);
        self.mark.next.valid = self.arrived.q.val().marked;
        self.mark.next.qp = bit_cast::<16, 24>(self.sorted.q.val().qp);
        self.query.next.valid =
            self.facts.q.val().tells && self.facts.q.val().is_for_us && self.facts.q.val().is_intact;
        self.query.next.ip = self.source.q.val();
        self.query.next.qpn = self.numbered.q.val().psn;
        self.body.next.is_count = self.facts.q.val().is_count;
        self.body.next.load = self.told.q.val().load;
        self.body.next.share = self.told.q.val().share;
        self.arrival.next = self.arrived.q.val();
        self.part.next = self.parted.q.val();

        if self.beat.val().valid {
            self.inside.d.next = !self.beat.val().last;
            self.at_second.d.next = !self.inside.q.val() && !self.beat.val().last;
        }
        self.ipv6_parser.port.next = self.port.val();
        self.ipv6_parser.beat.next = self.beat.val();
        self.ipv6_parser.at_first.next = !self.inside.q.val();
        self.ipv6_parser.at_second.next = self.at_second.q.val();
        self.icrc_check.beat.next = self.beat.val();
        self.icrc_check.at_first.next = !self.inside.q.val();
        self.icrc_check.at_second.next = self.at_second.q.val();
        self.source_check.clear.next = self.clear.val();
        self.source_check.store.next = self.store.val();
        self.source_check.load.next = self.load.val();
        self.source_check.peer.next = self.peer.val();
        self.source_check.qpn_base.next = self.port.val().qpn_base;
        self.source_check.beat.next = self.beat.val();
        self.source_check.at_first.next = !self.inside.q.val();
        self.source_check.at_second.next = self.at_second.q.val();
        self.global_pause.reset.next = self.reset.val();
        self.global_pause.port.next = self.port.val();
        self.global_pause.quantum.next = self.quantum.val();
        self.global_pause.beat.next = self.beat.val();
        self.global_pause.at_first.next = !self.inside.q.val();
        self.global_pause.summary.next = self.summary.val();

        // Find the facts.
        self.after_ipv6.next =
            bit_cast::<18, 15>(self.summary.val().length) - bit_cast::<18, 17>(self.ipv6_parser.summary.val().end);
        if self.ipv6_parser.summary.val().is_ipv6 {
            self.transport.next = self.ipv6_parser.summary.val().transport;
            self.facts.d.next.is_cut_short =
                self.ipv6_parser.summary.val().is_stunted || self.after_ipv6.val().get_bit(17);
            self.facts.d.next.is_roce = self.ipv6_parser.summary.val().is_roce;
            self.facts.d.next.is_for_us = self.ipv6_parser.summary.val().is_for_us;
            self.facts.d.next.is_intact = self.ipv6_parser.summary.val().has_cnp_length && self.icrc_check.good.val();
            self.facts.d.next.is_marked = self.ipv6_parser.summary.val().is_marked;
        } else {
            self.transport.next.opcode = self.summary.val().opcode;
            self.transport.next.qpn = self.summary.val().qpn;
            self.transport.next.psn = self.summary.val().psn;
            self.transport.next.syndrome = self.summary.val().syndrome;
            self.facts.d.next.is_cut_short = false;
            self.facts.d.next.is_roce = self.summary.val().kind == Kind::Roce;
            self.facts.d.next.is_for_us = self.summary.val().destination == self.port.val().ip_address;
            self.facts.d.next.is_intact = self.summary.val().ip_length == 60 && self.icrc_check.good.val();
            self.facts.d.next.is_marked = self.summary.val().ecn.all();
        }
        self.service.next = self.transport.val().opcode.get_bits::<3>(5);
        self.operation.next = self.transport.val().opcode.get_bits::<5>(0);
        if self.unconnected_services.val().get_bit(self.service.val().index())
            || (self.reliable_services.val().get_bit(self.service.val().index())
                && self.acks.val().get_bit(self.operation.val().index()))
        {
            self.facts.d.next.is_marked = false;
        }
        self.facts.d.next.valid = self.summary.val().valid;
        self.facts.d.next.verdict = self.summary.val().verdict;
        self.facts.d.next.is_pause = self.summary.val().kind == Kind::Pause || self.global_pause.is_pause.val();
        self.facts.d.next.is_stranger = self.source_check.is_stranger.val();
        self.facts.d.next.is_cnp = self.transport.val().opcode == self.cnp_opcode.val();
        self.facts.d.next.is_count = self.summary.val().opcode == self.count_opcode.val();
        self.facts.d.next.tells = self.summary.val().valid
            && self.summary.val().verdict == Verdict::Good
            && self.summary.val().kind == Kind::Roce
            && (self.summary.val().opcode == self.notice_opcode.val()
                || self.summary.val().opcode == self.count_opcode.val())
            && !self.summary.val().qpn.any();
        if self.summary.val().valid {
            self.wire_bytes.d.next = self.summary.val().length + self.wire_overhead.val();
            self.source.d.next = self.summary.val().source;
            self.told.d.next = self.notice_body.val();
            self.numbered.d.next.qp = self.transport.val().qpn - self.port.val().qpn_base;
            self.numbered.d.next.opcode = self.transport.val().opcode;
            self.numbered.d.next.psn = self.transport.val().psn;
            self.numbered.d.next.syndrome = self.transport.val().syndrome;
        }

        // Sort.
        self.sorted.d.next = self.numbered.q.val();
        if !self.facts.q.val().valid {
            self.sorted.d.next.fate = Fate::None;
        } else if self.facts.q.val().verdict == Verdict::Errored {
            self.sorted.d.next.fate = Fate::Errored;
        } else if self.facts.q.val().verdict == Verdict::Oversized {
            self.sorted.d.next.fate = Fate::Oversized;
        } else if self.facts.q.val().verdict == Verdict::Truncated || self.facts.q.val().is_cut_short {
            self.sorted.d.next.fate = Fate::Truncated;
        } else if self.facts.q.val().is_pause {
            self.sorted.d.next.fate = Fate::Pause;
        } else if !self.facts.q.val().is_roce {
            self.sorted.d.next.fate = Fate::NotRoce;
        } else if !self.facts.q.val().is_for_us {
            self.sorted.d.next.fate = Fate::UnknownDestination;
        } else if (self.facts.q.val().is_cnp || self.facts.q.val().tells) && !self.facts.q.val().is_intact {
            self.sorted.d.next.fate = Fate::BadIcrc;
        } else if self.facts.q.val().is_cnp {
            self.sorted.d.next.fate = Fate::Cnp;
        } else if self.facts.q.val().tells && self.facts.q.val().is_count {
            self.sorted.d.next.fate = Fate::Count;
        } else if self.facts.q.val().tells {
            self.sorted.d.next.fate = Fate::Notice;
        } else if self.facts.q.val().is_marked {
            self.sorted.d.next.fate = Fate::Marked;
        } else {
            self.sorted.d.next.fate = Fate::Passed;
        }
        self.is_good.next =
            self.facts.q.val().valid && self.facts.q.val().verdict == Verdict::Good && !self.facts.q.val().is_cut_short;
        self.is_ours.next = self.is_good.val() && self.facts.q.val().is_roce && self.facts.q.val().is_for_us;
        self.cuts.next = self.is_ours.val() && self.facts.q.val().is_cnp && self.facts.q.val().is_intact;
        self.marks.next = self.is_ours.val() && self.facts.q.val().is_marked && !self.facts.q.val().tells;
        self.is_known.next = self.numbered.q.val().qp < bit_cast::<24, 16>(self.sizing.val().in_use);
        self.is_stray.d.next = !self.is_known.val() && (self.cuts.val() || self.marks.val());
        self.is_from_peer.next = self.is_known.val() && !self.facts.q.val().is_stranger;
        self.is_from_stranger.d.next =
            self.is_known.val() && self.facts.q.val().is_stranger && (self.cuts.val() || self.marks.val());
        self.is_cnp.d.next = self.is_from_peer.val() && self.cuts.val();
        self.arrived.d.next.valid = self.is_good.val();
        self.arrived.d.next.wire_bytes = self.wire_bytes.q.val();
        self.arrived.d.next.marked = self.is_from_peer.val() && self.marks.val();
        self.opcode.next = self.numbered.q.val().opcode.get_bits::<5>(0);
        self.parted.d.next.valid = self.is_from_peer.val()
            && self.is_ours.val()
            && !self.numbered.q.val().opcode.get_bits::<3>(5).any()
            && self.parts.val().get_bit(self.opcode.val().index());
        self.parted.d.next.qp = bit_cast::<16, 24>(self.numbered.q.val().qp);
        self.parted.d.next.psn = self.numbered.q.val().psn;
        self.parted.d.next.is_response = self.responses.val().get_bit(self.opcode.val().index());
        self.parted.d.next.ends_message = self.lasts.val().get_bit(self.opcode.val().index());
        if self.reset.val() {
            self.inside.d.next = false;
            self.at_second.d.next = false;
            self.facts.d.next.valid = false;
            self.facts.d.next.tells = false;
            self.sorted.d.next.fate = Fate::None;
            self.is_stray.d.next = false;
            self.is_from_stranger.d.next = false;
            self.is_cnp.d.next = false;
            self.arrived.d.next.marked = false;
        }
    }
}
