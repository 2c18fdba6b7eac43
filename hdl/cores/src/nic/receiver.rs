//! Received frames to events for QPs.

use super::directory::Query;
use super::icrc::IcrcCheck;
use super::registers::PortSettings;
use super::{ForQp, Sizing};
use crate::common::{Beat, Kind, NoticeBody, Summary, Verdict, choice, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::frame::Opcode;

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
        /// It goes to the directory, and then to ENCC's sender.
        Notice,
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
    /// Sorts each frame, checks the ICRC of a CNP or a notice, and maps QP numbers to indices.
    ///
    /// `notice` and its `body` follow a `summary` by one cycle, and the other outputs by two. It takes one in each cycle,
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
        pub notice: Signal<Out, Query>,
        pub body: Signal<Out, NoticeBody>,
        icrc_check: IcrcCheck = IcrcCheck::build(),
        sorted: DFF<FrameCommit>,
        placed: DFF<FrameCommit>,
        source: DFF<Bits<32>>,
        told: DFF<NoticeBody>,
        is_notice: Signal<Local, bool>,
        is_intact: Signal<Local, bool>,
        notice_opcode: Constant<Bits<8>> = Constant::new(Opcode::NOTICE.0.to_bits()),
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sorted, placed, source, told);
        clock!(self, clock, icrc_check);
        self.commit.next = self.placed.q.val();
        self.cnp.next.valid = self.placed.q.val().fate == Fate::Cnp;
        self.cnp.next.qp = bit_cast::<16, 24>(self.placed.q.val().qp);
        self.mark.next.valid = self.placed.q.val().fate == Fate::Marked;
        self.mark.next.qp = bit_cast::<16, 24>(self.placed.q.val().qp);
        self.notice.next.valid = self.sorted.q.val().fate == Fate::Notice;
        self.notice.next.ip = self.source.q.val();
        self.notice.next.qpn = self.sorted.q.val().psn;
        self.body.next = self.told.q.val();

        self.icrc_check.reset.next = self.reset.val();
        self.icrc_check.beat.next = self.beat.val();

        self.is_notice.next = self.summary.val().opcode == self.notice_opcode.val() && !self.summary.val().qpn.any();
        self.is_intact.next = self.summary.val().ip_length == 60 && self.icrc_check.good.val();
        self.sorted.d.next.fate = Fate::None;
        if self.summary.val().valid {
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
            } else if self.summary.val().opcode == 0x81 || self.is_notice.val() {
                self.sorted.d.next.fate = Fate::BadIcrc;
            } else if self.summary.val().ecn == 3 && self.summary.val().opcode != 0x11 {
                self.sorted.d.next.fate = Fate::Marked;
            } else {
                self.sorted.d.next.fate = Fate::Passed;
            }
        }

        self.placed.d.next = self.sorted.q.val();
        if self.sorted.q.val().qp >= bit_cast::<24, 16>(self.sizing.val().in_use)
            && (self.sorted.q.val().fate == Fate::Cnp || self.sorted.q.val().fate == Fate::Marked)
        {
            self.placed.d.next.fate = Fate::UnknownQp;
        }
        if self.reset.val() {
            self.sorted.d.next.fate = Fate::None;
            self.placed.d.next.fate = Fate::None;
        }
    }
}
