//! Which counter each happening counts in.

use super::dart::SendersCommit;
use super::directory::DirectoryCommit;
use super::limits::{LimitsCommit, LimitsEvent};
use super::notification::{NotificationCommit, NotificationEvent};
use super::pacer::{Expiry, PacerCommit, PacerEvent};
use super::reaction::{LawCommit, LawEvent};
use super::receiver::Fate;
use super::registers::NicCounters;
use super::transmit::Handover;
use rust_hdl_core::prelude::*;

/// Turns commits into the counters' pulses, without a clock.
#[derive(Module, Default)]
pub(super) struct Tally {
    pub fate: Signal<In, Fate>,
    pub law: Signal<In, LawCommit>,
    pub directory: Signal<In, DirectoryCommit>,
    pub limits: Signal<In, LimitsCommit>,
    pub notification: Signal<In, NotificationCommit>,
    pub senders: Signal<In, SendersCommit>,
    pub fell_back: Signal<In, bool>,
    pub pacer: Signal<In, PacerCommit>,
    pub expiry: Signal<In, Expiry>,
    pub surplus_answer: Signal<In, bool>,
    pub handover: Signal<In, Handover>,
    pub frame_sent: Signal<In, bool>,
    pub events: Signal<Out, NicCounters>,
    notice: Signal<Local, bool>,
    count: Signal<Local, bool>,
    cnp: Signal<Local, bool>,
    cnp_stands: Signal<Local, bool>,
    loss_stands: Signal<Local, bool>,
}

impl Logic for Tally {
    #[hdl_gen]
    fn update(&mut self) {
        self.events.next.rx_frames = self.fate.val() != Fate::None;
        self.events.next.rx_errored = self.fate.val() == Fate::Errored;
        self.events.next.rx_truncated = self.fate.val() == Fate::Truncated;
        self.events.next.rx_oversized = self.fate.val() == Fate::Oversized;
        self.events.next.rx_not_roce = self.fate.val() == Fate::NotRoce;
        self.events.next.rx_unknown_destination = self.fate.val() == Fate::UnknownDestination;
        self.events.next.rx_pause = self.fate.val() == Fate::Pause;
        self.events.next.rx_icrc_errors = self.fate.val() == Fate::BadIcrc;
        self.events.next.rx_unknown_qp = self.fate.val() == Fate::UnknownQp;
        self.events.next.rx_not_from_peer = self.fate.val() == Fate::NotFromPeer;

        self.cnp.next = self.law.val().valid && self.law.val().event == LawEvent::Cnp;
        self.cnp_stands.next = self.cnp.val() && !self.law.val().superseded;
        self.events.next.rp_cnp_coalesced = self.cnp.val() && self.law.val().superseded;
        self.events.next.rp_cnp_handled = self.cnp_stands.val() && self.law.val().dcqcn;
        self.events.next.rp_cnp_ignored = self.cnp_stands.val() && !self.law.val().dcqcn;
        self.loss_stands.next =
            self.law.val().valid && self.law.val().event == LawEvent::Loss && !self.law.val().superseded;
        self.events.next.roce_slow_restart = self.loss_stands.val() && self.law.val().dcqcn;
        self.events.next.roce_slow_restart_trans = self.loss_stands.val() && self.law.val().slow_restart;

        self.notice.next = self.limits.val().valid && self.limits.val().event == LimitsEvent::Notice;
        self.events.next.encc_notices_obeyed = self.notice.val() && self.limits.val().encc;
        self.events.next.encc_notices_ignored = self.notice.val() && !self.limits.val().encc;
        self.count.next = self.limits.val().valid && self.limits.val().event == LimitsEvent::Count;
        self.events.next.dart_counts_obeyed = self.count.val() && self.limits.val().update;
        self.events.next.dart_counts_ignored = self.count.val() && !self.limits.val().update;
        self.events.next.dart_counts_sent = self.senders.val().sent;
        self.events.next.dart_marks_withheld = self.notification.val().valid && self.notification.val().withheld;
        self.events.next.dart_fallbacks = self.fell_back.val();
        self.events.next.directory_overflows = self.directory.val() == DirectoryCommit::Overflow;

        self.events.next.np_ecn_marked_roce_packets =
            self.notification.val().valid && self.notification.val().event == NotificationEvent::Mark;
        self.events.next.np_cnp_sent = self.notification.val().sent;
        self.events.next.roce_slow_restart_cnps = self.notification.val().sent && self.notification.val().for_gap;

        self.events.next.grants = self.pacer.val().valid && self.pacer.val().granted;
        self.events.next.transport_unknown_qp = self.pacer.val().valid && self.pacer.val().event == PacerEvent::Refused;
        self.events.next.transport_surplus_answers = self.surplus_answer.val();
        self.events.next.out_of_sequence = self.pacer.val().valid && self.pacer.val().event == PacerEvent::Gap;
        self.events.next.packet_seq_err = self.pacer.val().valid && self.pacer.val().event == PacerEvent::Rewind;
        self.events.next.local_ack_timeout_err = self.expiry.val().valid && !self.expiry.val().below_ceiling;
        self.events.next.roce_adp_retrans = self.expiry.val().below_ceiling;
        self.events.next.roce_adp_retrans_to = self.expiry.val().at_ceiling;

        self.events.next.tx_frames = self.frame_sent.val();
        self.events.next.tx_errored = self.handover.val().errored;
        self.events.next.tx_oversized = self.handover.val().oversized;
    }
}
