//! Received frames to events for QPs.

use super::icrc::IcrcCheck;
use super::registers::PortSettings;
use super::{ForQp, Sizing};
use crate::common::{Beat, Kind, Summary, Verdict, choice, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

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
    /// Sorts each frame, checks a CNP's ICRC, and maps QP numbers to indices.
    ///
    /// Its outputs follow a `summary` by two cycles. It takes one in each cycle, and never stalls.
    pub(super) struct Receiver() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub port: Signal<In, PortSettings>,
        pub sizing: Signal<In, Sizing>,
        pub beat: Signal<In, Beat>,
        pub summary: Signal<In, Summary>,
        pub commit: Signal<Out, FrameCommit>,
        pub cnp: Signal<Out, ForQp>,
        pub mark: Signal<Out, ForQp>,
        icrc_check: IcrcCheck = IcrcCheck::build(),
        sorted: DFF<FrameCommit>,
        placed: DFF<FrameCommit>,
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sorted, placed);
        clock!(self, clock, icrc_check);
        self.commit.next = self.placed.q.val();
        self.cnp.next.valid = self.placed.q.val().fate == Fate::Cnp;
        self.cnp.next.qp = bit_cast::<16, 24>(self.placed.q.val().qp);
        self.mark.next.valid = self.placed.q.val().fate == Fate::Marked;
        self.mark.next.qp = bit_cast::<16, 24>(self.placed.q.val().qp);

        self.icrc_check.reset.next = self.reset.val();
        self.icrc_check.beat.next = self.beat.val();

        self.sorted.d.next.fate = Fate::None;
        if self.summary.val().valid {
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
            } else if self.summary.val().opcode == 0x81
                && self.summary.val().ip_length == 60
                && self.icrc_check.good.val()
            {
                self.sorted.d.next.fate = Fate::Cnp;
            } else if self.summary.val().opcode == 0x81 {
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
