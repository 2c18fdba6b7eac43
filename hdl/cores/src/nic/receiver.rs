//! Received frames to events for QPs.

use super::dart::{Arrival, Part};
use super::directory::Query;
use super::icrc::IcrcCheck;
use super::limits::Body;
use super::registers::PortSettings;
use super::{ForQp, Sizing};
use crate::common::{Beat, Kind, NoticeBody, Summary, Verdict, choice, new_block, record};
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
        /// It goes to the pause timers.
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
}

new_block! {
    /// Sorts each frame, checks the ICRC of a CNP, a notice or a count, and maps QP numbers to indices.
    ///
    /// `query` and its `body` follow a `summary` by one cycle, and the other outputs by two. It takes one in each cycle,
    /// and never stalls.
    pub(super) struct Receiver() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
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
        icrc_check: IcrcCheck = IcrcCheck::build(),
        sorted: DFF<FrameCommit>,
        placed: DFF<FrameCommit>,
        source: DFF<Bits<32>>,
        told: DFF<NoticeBody>,
        measured: DFF<Arrival>,
        arrived: DFF<Arrival>,
        parted: DFF<Part>,
        is_notice: Signal<Local, bool>,
        is_count: Signal<Local, bool>,
        is_known: Signal<Local, bool>,
        is_intact: Signal<Local, bool>,
        notice_opcode: Constant<Bits<8>> = Constant::new(Opcode::NOTICE.0.to_bits()),
        count_opcode: Constant<Bits<8>> = Constant::new(Opcode::COUNT.0.to_bits()),
        wire_overhead: Constant<Bits<15>> = Constant::new(len::WIRE_OVERHEAD.to_bits()),
        /// A bit for each opcode of a SEND, a WRITE or a READ's response; for those that end one; for responses.
        parts: Constant<Bits<32>> = Constant::new(bits(0x00c1_efff)),
        ends: Constant<Bits<32>> = Constant::new(bits(0x00c1_8f3c)),
        responses: Constant<Bits<32>> = Constant::new(bits(0x0001_e000)),
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sorted, placed, source, told, measured, arrived, parted);
        clock!(self, clock, icrc_check);
        self.commit.next = self.placed.q.val();
        self.cnp.next.valid = self.placed.q.val().fate == Fate::Cnp;
        self.cnp.next.qp = bit_cast::<16, 24>(self.placed.q.val().qp);
        self.mark.next.valid = self.placed.q.val().fate == Fate::Marked;
        self.mark.next.qp = bit_cast::<16, 24>(self.placed.q.val().qp);
        self.query.next.valid = self.sorted.q.val().fate == Fate::Notice || self.sorted.q.val().fate == Fate::Count;
        self.query.next.ip = self.source.q.val();
        self.query.next.qpn = self.sorted.q.val().psn;
        self.body.next.is_count = self.sorted.q.val().fate == Fate::Count;
        self.body.next.load = self.told.q.val().load;
        self.body.next.share = self.told.q.val().share;
        self.arrival.next = self.arrived.q.val();
        self.part.next = self.parted.q.val();

        self.icrc_check.reset.next = self.reset.val();
        self.icrc_check.beat.next = self.beat.val();

        self.is_notice.next = self.summary.val().opcode == self.notice_opcode.val() && !self.summary.val().qpn.any();
        self.is_count.next = self.summary.val().opcode == self.count_opcode.val() && !self.summary.val().qpn.any();
        self.is_intact.next = self.summary.val().ip_length == 60 && self.icrc_check.good.val();
        self.sorted.d.next.fate = Fate::None;
        self.measured.d.next.valid = self.summary.val().valid && self.summary.val().verdict == Verdict::Good;
        if self.summary.val().valid {
            self.measured.d.next.wire_bytes = self.summary.val().length + self.wire_overhead.val();
            self.source.d.next = self.summary.val().source;
            self.told.d.next = self.notice_body.val();
            self.sorted.d.next.qp = self.summary.val().qpn - self.port.val().qpn_base;
            self.sorted.d.next.opcode = self.summary.val().opcode;
            self.sorted.d.next.psn = self.summary.val().psn;
            self.sorted.d.next.syndrome = self.summary.val().syndrome;
            if self.summary.val().verdict == Verdict::Errored {
                self.sorted.d.next.fate = Fate::Errored;
            } else if self.summary.val().verdict == Verdict::Oversized {
                self.sorted.d.next.fate = Fate::Oversized;
            } else if self.summary.val().verdict == Verdict::Truncated {
                self.sorted.d.next.fate = Fate::Truncated;
            } else if self.summary.val().kind == Kind::Pause {
                self.sorted.d.next.fate = Fate::Pause;
            } else if self.summary.val().kind != Kind::Roce {
                self.sorted.d.next.fate = Fate::NotRoce;
            } else if self.summary.val().destination != self.port.val().ip_address {
                self.sorted.d.next.fate = Fate::UnknownDestination;
            } else if self.summary.val().opcode == 0x81 && self.is_intact.val() {
                self.sorted.d.next.fate = Fate::Cnp;
            } else if self.is_notice.val() && self.is_intact.val() {
                self.sorted.d.next.fate = Fate::Notice;
            } else if self.is_count.val() && self.is_intact.val() {
                self.sorted.d.next.fate = Fate::Count;
            } else if self.summary.val().opcode == 0x81 || self.is_notice.val() || self.is_count.val() {
                self.sorted.d.next.fate = Fate::BadIcrc;
            } else if self.summary.val().ecn == 3 && self.summary.val().opcode != 0x11 {
                self.sorted.d.next.fate = Fate::Marked;
            } else {
                self.sorted.d.next.fate = Fate::Passed;
            }
        }

        self.placed.d.next = self.sorted.q.val();
        self.is_known.next = self.sorted.q.val().qp < bit_cast::<24, 16>(self.sizing.val().in_use);
        if !self.is_known.val() && (self.sorted.q.val().fate == Fate::Cnp || self.sorted.q.val().fate == Fate::Marked) {
            self.placed.d.next.fate = Fate::UnknownQp;
        }
        self.arrived.d.next = self.measured.q.val();
        self.arrived.d.next.marked = self.is_known.val() && self.sorted.q.val().fate == Fate::Marked;
        self.parted.d.next.valid = self.is_known.val()
            && (self.sorted.q.val().fate == Fate::Passed || self.sorted.q.val().fate == Fate::Marked)
            && !self.sorted.q.val().opcode.get_bits::<3>(5).any()
            && self.parts.val().get_bit(self.sorted.q.val().opcode.get_bits::<5>(0).index());
        self.parted.d.next.qp = bit_cast::<16, 24>(self.sorted.q.val().qp);
        self.parted.d.next.psn = self.sorted.q.val().psn;
        self.parted.d.next.is_response =
            self.responses.val().get_bit(self.sorted.q.val().opcode.get_bits::<5>(0).index());
        self.parted.d.next.ends_message = self.ends.val().get_bit(self.sorted.q.val().opcode.get_bits::<5>(0).index());
        if self.reset.val() {
            self.sorted.d.next.fate = Fate::None;
            self.placed.d.next.fate = Fate::None;
        }
    }
}
