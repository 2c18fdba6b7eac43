//! Which counter each event counts in.

use super::ShellEvent;
use super::directory::DirectoryCommit;
use super::notification::{NotificationCommit, NotificationEvent};
use super::pacer::{Expiry, PacerCommit, PacerEvent};
use super::reaction::{LawCommit, LawEvent};
use super::receiver::Fate;
use super::registers::NicCounters;
use super::shell::EventCommit;
use super::transmit::Handover;
use crate::common::new_block;
use crate::common::prelude::*;

new_block! {
    /// Turns commits into the counters' pulses, without a clock. An algorithm's registers add those of its own.
    pub(super) struct CounterEvents() {
        /// What became of a received frame.
        pub fate: Signal<In, Fate>,
        /// What the reaction point did.
        pub law: Signal<In, LawCommit>,
        /// The event that the shell took.
        pub shell: Signal<In, EventCommit>,
        /// What the directory did for a load.
        pub directory: Signal<In, DirectoryCommit>,
        /// What the table of local QP numbers did.
        pub numbers: Signal<In, DirectoryCommit>,
        /// What the notification point did.
        pub notification: Signal<In, NotificationCommit>,
        /// What the pacer did.
        pub pacer: Signal<In, PacerCommit>,
        /// A timeout that the transport reported.
        pub expiry: Signal<In, Expiry>,
        /// The transport has answered a grant that it did not have.
        pub surplus_answer: Signal<In, bool>,
        /// A frame from the transport has ended, and may answer a grant.
        pub handover: Signal<In, Handover>,
        /// The MAC has taken a frame's last beat.
        pub frame_sent: Signal<In, bool>,
        /// A pulse for each counter that goes up.
        pub events: Signal<Out, NicCounters>,
        cnp: Signal<Local, bool>,
        cnp_stands: Signal<Local, bool>,
        loss_stands: Signal<Local, bool>,
        none: Constant<NicCounters> = Constant::new(NicCounters::default()),
    }
}

#[kernel]
impl Logic for CounterEvents {
    fn update(&mut self) {
        let fate = self.fate.val();
        let law = self.law.val();
        let notification = self.notification.val();
        let shell = self.shell.val();
        let pacer = self.pacer.val();
        let expiry = self.expiry.val();

        self.events.next = self.none.val();
        self.events.next.rx_frames = fate != Fate::None;
        self.events.next.rx_errored = fate == Fate::Errored;
        self.events.next.rx_truncated = fate == Fate::Truncated;
        self.events.next.rx_oversized = fate == Fate::Oversized;
        self.events.next.rx_not_roce = fate == Fate::NotRoce;
        self.events.next.rx_unknown_destination = fate == Fate::UnknownDestination;
        self.events.next.rx_pause = fate == Fate::Pause;
        self.events.next.rx_icrc_errors = fate == Fate::BadIcrc;
        self.events.next.rx_unknown_qp = fate == Fate::UnknownQp;
        self.events.next.rx_not_from_peer = fate == Fate::NotFromPeer;

        self.cnp.next = law.valid && law.event == LawEvent::Cnp;
        self.cnp_stands.next = self.cnp.val() && !law.superseded;
        self.events.next.rp_cnp_coalesced = self.cnp.val() && law.superseded;
        self.events.next.rp_cnp_handled = self.cnp_stands.val() && law.dcqcn;
        self.events.next.rp_cnp_ignored = self.cnp_stands.val() && !law.dcqcn;
        self.loss_stands.next =
            law.valid && (law.event == LawEvent::Loss || law.event == LawEvent::Timeout) && !law.superseded;
        self.events.next.roce_slow_restart = self.loss_stands.val() && law.dcqcn;
        self.events.next.roce_slow_restart_trans = self.loss_stands.val() && law.slow_restart;

        self.events.next.encc_notices_obeyed = shell.is_heard && shell.event == ShellEvent::Notice;
        self.events.next.encc_notices_ignored = shell.valid && !shell.is_heard && shell.event == ShellEvent::Notice;
        self.events.next.dart_counts_obeyed = shell.is_heard && shell.event == ShellEvent::Count;
        self.events.next.dart_counts_ignored = shell.valid && !shell.is_heard && shell.event == ShellEvent::Count;

        self.events.next.directory_overflows =
            self.directory.val() == DirectoryCommit::Overflow || self.numbers.val() == DirectoryCommit::Overflow;

        self.events.next.np_ecn_marked_roce_packets =
            notification.valid && notification.event == NotificationEvent::Mark;
        self.events.next.np_cnp_sent = notification.sent;
        self.events.next.roce_slow_restart_cnps = notification.sent && notification.for_gap;

        self.events.next.grants = pacer.valid && pacer.granted;
        self.events.next.transport_unknown_qp = pacer.valid && pacer.event == PacerEvent::Refused;
        self.events.next.transport_surplus_answers = self.surplus_answer.val();
        self.events.next.out_of_sequence = pacer.valid && pacer.event == PacerEvent::Gap;
        self.events.next.packet_seq_err = pacer.valid && pacer.event == PacerEvent::Rewind;
        self.events.next.local_ack_timeout_err = expiry.valid && !expiry.below_ceiling;
        self.events.next.roce_adp_retrans = expiry.below_ceiling;
        self.events.next.roce_adp_retrans_to = expiry.at_ceiling;

        self.events.next.tx_frames = self.frame_sent.val();
        self.events.next.tx_errored = self.handover.val().errored;
        self.events.next.tx_oversized = self.handover.val().oversized;
    }
}
