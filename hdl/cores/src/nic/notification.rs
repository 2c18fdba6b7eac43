//! The notification point: which marks and gaps draw a CNP. Its twin is `weir_model::nic::notification`.

use super::registers::NotificationSettings;
use super::sweep::Sweep;
use super::{ForQp, Load, Sizing};
use crate::common::{Clearer, Table, choice, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

choice! {
    /// Why the notification point looks at a QP.
    pub enum NotificationEvent {
        /// In turn, for a CNP that is owed.
        Timer,
        /// A marked packet came.
        Mark,
        /// `qp_load` was written.
        Load,
        /// The transport reported a gap.
        Gap,
    }
}

record! {
    /// What the notification point did in the cycle before. A timer's visit shows only if it sent a CNP.
    pub struct NotificationCommit {
        /// It did something.
        valid: bool,
        /// To which QP.
        qp: Bits<16>,
        /// Why.
        event: NotificationEvent,
        /// The queue of CNPs had room.
        room: bool,
        /// The mark is the receiver's own, under Dart, and counts for nothing.
        withheld: bool,
        /// A CNP joined it.
        sent: bool,
        /// A gap drew that CNP, and not a mark.
        for_gap: bool,
    }

    struct Visit {
        valid: bool,
        qp: Bits<16>,
        event: NotificationEvent,
        in_network: bool,
    }

    struct Spacing {
        open: bool,
        dart: bool,
        /// `quiet_until` may be ahead. The sweep clears this before the time can wrap.
        quiet: bool,
        owed: bool,
        for_gap: bool,
        quiet_until: Bits<20>,
    }
}

new_block! {
    /// Keeps each QP's CNP spacing.
    ///
    /// A `commit` follows a `mark` by four cycles. It takes one in each cycle and never stalls: a CNP that finds no
    /// `room` stays owed. The free cycles go to a load, else a `gap`, else the sweep.
    pub(super) struct Notification(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, NotificationSettings>,
        pub sizing: Signal<In, Sizing>,
        pub now: Signal<In, Bits<20>>,
        pub mark: Signal<In, ForQp>,
        /// What Dart's judge makes of a mark, in the cycle after it.
        pub in_network: Signal<In, bool>,
        pub gap: Signal<In, ForQp>,
        pub gap_taken: Signal<Out, bool>,
        pub load: Signal<In, Load>,
        pub room: Signal<In, bool>,
        pub commit: Signal<Out, NotificationCommit>,
        clearer: Clearer = Clearer::build(qps),
        sweep: Sweep,
        spacings: Table<Spacing> = Table::build(qps),
        load_waits: DFF<bool>,
        chosen: DFF<Visit>,
        reading: DFF<Visit>,
        deciding: DFF<Visit>,
        decided: DFF<NotificationCommit>,
        spacing: Signal<Local, Spacing>,
        withheld: Signal<Local, bool>,
        signalled: Signal<Local, bool>,
        for_gap: Signal<Local, bool>,
        still_quiet: Signal<Local, bool>,
        owed: Signal<Local, bool>,
        send: Signal<Local, bool>,
    }
}

impl Logic for Notification {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, deciding, decided);
        clock!(self, clock, clearer, sweep, spacings);
        self.clearer.reset.next = self.reset.val();
        self.commit.next = self.decided.q.val();
        self.sweep.reset.next = self.clearer.clear.val().active;
        self.sweep.last.next = self.sizing.val().last_in_use;
        self.sweep.index_bits.next = self.sizing.val().last_qp;
        self.gap_taken.next = !self.mark.val().valid && !self.load_waits.q.val();
        self.sweep.step.next = self.gap_taken.val() && !self.gap.val().valid;

        self.chosen.d.next.valid = true;
        if self.mark.val().valid {
            self.chosen.d.next.qp = self.mark.val().qp;
            self.chosen.d.next.event = NotificationEvent::Mark;
        } else if self.load_waits.q.val() {
            self.chosen.d.next.qp = self.load.val().qp;
            self.chosen.d.next.event = NotificationEvent::Load;
        } else if self.gap.val().valid {
            self.chosen.d.next.qp = self.gap.val().qp;
            self.chosen.d.next.event = NotificationEvent::Gap;
        } else {
            self.chosen.d.next.qp = self.sweep.index.val();
            self.chosen.d.next.event = NotificationEvent::Timer;
        }
        self.load_waits.d.next = self.load.val().valid || (self.load_waits.q.val() && self.mark.val().valid);
        self.reading.d.next = self.chosen.q.val();
        self.reading.d.next.qp = self.chosen.q.val().qp & self.sizing.val().last_qp;
        self.reading.d.next.in_network = self.in_network.val();
        self.deciding.d.next = self.reading.q.val();

        self.spacings.clear.next = self.clearer.clear.val();
        self.spacings.read.next = self.chosen.q.val().valid;
        self.spacings.address.next = self.chosen.q.val().qp & self.sizing.val().last_qp;
        self.spacings.write.next = self.deciding.q.val().valid;
        self.spacing.next = self.spacings.current.val();
        self.withheld.next = self.deciding.q.val().event == NotificationEvent::Mark
            && self.spacing.val().dart
            && !self.deciding.q.val().in_network;
        self.signalled.next = (self.deciding.q.val().event == NotificationEvent::Mark && !self.withheld.val())
            || self.deciding.q.val().event == NotificationEvent::Gap;
        self.for_gap.next = self.spacing.val().for_gap;
        if self.deciding.q.val().valid && !self.spacing.val().owed {
            self.for_gap.next = self.deciding.q.val().event == NotificationEvent::Gap;
        }
        self.still_quiet.next =
            self.spacing.val().quiet && (self.now.val() - self.spacing.val().quiet_until).get_bit(19);
        self.owed.next = self.spacing.val().owed
            || (self.signalled.val()
                && self.spacing.val().open
                && (!self.still_quiet.val() || self.settings.val().cnp_deferred.any()));
        self.send.next = self.owed.val()
            && !self.still_quiet.val()
            && self.room.val()
            && self.deciding.q.val().valid
            && self.deciding.q.val().event != NotificationEvent::Load;

        self.spacings.updated.next = self.spacing.val();
        self.spacings.updated.next.for_gap = self.for_gap.val();
        if self.deciding.q.val().valid && !self.still_quiet.val() {
            self.spacings.updated.next.quiet_until =
                self.now.val() + (bit_cast::<20, 12>(self.settings.val().min_time_between_cnps) << 4);
        }
        if self.deciding.q.val().valid && self.deciding.q.val().event == NotificationEvent::Load {
            self.spacings.updated.next.dart = self.load.val().dart;
            self.spacings.updated.next.open = self.load.val().open;
            self.spacings.updated.next.quiet = false;
            self.spacings.updated.next.owed = false;
        } else if self.send.val() {
            self.spacings.updated.next.quiet = true;
            self.spacings.updated.next.owed = false;
        } else if self.deciding.q.val().valid {
            self.spacings.updated.next.quiet = self.still_quiet.val();
            self.spacings.updated.next.owed = self.owed.val();
        }

        self.decided.d.next.valid =
            self.send.val() || (self.deciding.q.val().valid && self.deciding.q.val().event != NotificationEvent::Timer);
        self.decided.d.next.qp = self.deciding.q.val().qp;
        self.decided.d.next.event = self.deciding.q.val().event;
        self.decided.d.next.withheld = self.withheld.val();
        self.decided.d.next.room = self.room.val();
        self.decided.d.next.sent = self.send.val();
        self.decided.d.next.for_gap = self.for_gap.val();

        if self.clearer.clear.val().active {
            self.load_waits.d.next = false;
            self.chosen.d.next.valid = false;
            self.reading.d.next.valid = false;
            self.deciding.d.next.valid = false;
            self.decided.d.next.valid = false;
            self.decided.d.next.sent = false;
            self.decided.d.next.for_gap = false;
        }
    }
}
