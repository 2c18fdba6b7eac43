//! The notification point: which marks and gaps draw a CNP. Its twin is `weir_model::nic::notification`.

use super::registers::NotificationSettings;
use super::sweep::Sweep;
use super::{ForQp, Load, Sizing};
use crate::common::prelude::*;
use crate::common::{Clearer, Table, choice, new_block, record};

quantities! {
    /// The low bits of the time, in 1/16 us.
    Time: TIME_BITS = 20;
}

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
    /// What the notification point did in the cycle before. A timer's request shows only if it sent a CNP.
    pub struct NotificationCommit {
        /// It did something.
        valid: bool,
        /// To which QP.
        qp: Qp,
        /// The event, from 0: timer, mark, load, gap.
        event: NotificationEvent,
        /// The queue of CNPs had room.
        room: bool,
        /// Dart withholds the mark.
        withheld: bool,
        /// A CNP joined it.
        sent: bool,
        /// A gap drew that CNP, and not a mark.
        for_gap: bool,
    }

    struct Request {
        valid: bool,
        qp: Qp,
        event: NotificationEvent,
        in_network: bool,
    }

    struct Spacing {
        open: bool,
        withholds_marks: bool,
        withholds_all: bool,
        answers_each_mark: bool,
        /// `quiet_until` may be ahead. The sweep clears this before the time can wrap.
        quiet: bool,
        owed: bool,
        for_gap: bool,
        quiet_until: Time,
    }
}

new_block! {
    /// Keeps each QP's CNP spacing.
    ///
    /// A `commit` follows a `mark` by four cycles. It takes one in each cycle and never stalls: a CNP that finds no
    /// `room` stays owed. The free cycles go to a load, else a `gap`, else the sweep.
    ///
    /// A `gap` waits for a cycle without a mark, so neither is lost. It is taken within 64 free cycles of its commit in
    /// the pacer, once those before it are. A mark commits 10 cycles after its frame's last beat.
    pub(super) struct Notification(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The notification point's registers.
        pub settings: Signal<In, NotificationSettings>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Time>,
        /// A marked packet has come for this QP.
        pub mark: Signal<In, ForQp>,
        /// In the cycle after a mark: the congestion is in the network, and not at this receiver.
        pub in_network: Signal<In, bool>,
        /// A QP for which the transport reported a gap.
        pub gap: Signal<In, ForQp>,
        /// That gap is taken.
        pub gap_taken: Signal<Out, bool>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The queue of CNPs has room.
        pub room: Signal<In, bool>,
        /// What the notification point did.
        pub commit: Signal<Out, NotificationCommit>,
        clearer: Clearer = Clearer::build(qps),
        sweep: Sweep,
        spacings: Table<Spacing> = Table::build(qps),
        load_waits: DFF<bool>,
        chosen: DFF<Request>,
        reading: DFF<Request>,
        deciding: DFF<Request>,
        decided: DFF<NotificationCommit>,
        withheld: Signal<Local, bool>,
        signalled: Signal<Local, bool>,
        for_gap: Signal<Local, bool>,
        still_quiet: Signal<Local, bool>,
        owed: Signal<Local, bool>,
        send: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Notification {
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, deciding, decided);
        clock!(self, clock, clearer, sweep, spacings);
        let sizing = self.sizing.val();
        let mark = self.mark.val();
        let gap = self.gap.val();
        let load = self.load.val();
        let chosen = self.chosen.q.val();
        let deciding = self.deciding.q.val();

        self.clearer.reset.next = self.reset.val();
        self.commit.next = self.decided.q.val();
        self.sweep.reset.next = self.clearer.clear.val().active;
        self.sweep.last.next = sizing.last_in_use;
        self.sweep.index_bits.next = sizing.last_qp;
        self.gap_taken.next = !mark.valid && !self.load_waits.q.val();
        self.sweep.step.next = self.gap_taken.val() && !gap.valid;

        self.chosen.d.next.valid = true;
        if mark.valid {
            self.chosen.d.next.qp = mark.qp;
            self.chosen.d.next.event = NotificationEvent::Mark;
        } else if self.load_waits.q.val() {
            self.chosen.d.next.qp = load.qp;
            self.chosen.d.next.event = NotificationEvent::Load;
        } else if gap.valid {
            self.chosen.d.next.qp = gap.qp;
            self.chosen.d.next.event = NotificationEvent::Gap;
        } else {
            self.chosen.d.next.qp = self.sweep.index.val();
            self.chosen.d.next.event = NotificationEvent::Timer;
        }
        self.load_waits.d.next = load.valid || (self.load_waits.q.val() && mark.valid);
        self.reading.d.next = chosen;
        self.reading.d.next.qp = chosen.qp & sizing.last_qp;
        self.reading.d.next.in_network = self.in_network.val();
        self.deciding.d.next = self.reading.q.val();

        self.spacings.clear.next = self.clearer.clear.val();
        self.spacings.read.next = chosen.valid;
        self.spacings.address.next = chosen.qp & sizing.last_qp;
        self.spacings.write.next = deciding.valid;
        let spacing = self.spacings.current.val();
        self.withheld.next = deciding.event == NotificationEvent::Mark
            && (spacing.withholds_all || (spacing.withholds_marks && !deciding.in_network));
        self.signalled.next = (deciding.event == NotificationEvent::Mark && !self.withheld.val())
            || deciding.event == NotificationEvent::Gap;
        self.for_gap.next = spacing.for_gap;
        if deciding.valid && !spacing.owed {
            self.for_gap.next = deciding.event == NotificationEvent::Gap;
        }
        self.still_quiet.next = spacing.quiet && (self.now.val() - spacing.quiet_until).get_bit(TIME_BITS - 1);
        self.owed.next = spacing.owed
            || (self.signalled.val()
                && spacing.open
                && (!self.still_quiet.val() || self.settings.val().cnp_deferred.any()));
        self.send.next = self.owed.val()
            && !self.still_quiet.val()
            && self.room.val()
            && deciding.valid
            && deciding.event != NotificationEvent::Load;

        self.spacings.updated.next = spacing;
        self.spacings.updated.next.for_gap = self.for_gap.val();
        if deciding.valid && !self.still_quiet.val() {
            self.spacings.updated.next.quiet_until =
                self.now.val() + placed_at::<TIME_BITS>(self.settings.val().min_time_between_cnps, TICK_FRACTION);
        }
        if deciding.valid && deciding.event == NotificationEvent::Load {
            self.spacings.updated.next.withholds_marks = load.setup.algorithm.dart;
            self.spacings.updated.next.answers_each_mark = load.setup.algorithm.answers_each_mark;
            self.spacings.updated.next.withholds_all = load.setup.algorithm.withholds_all;
            self.spacings.updated.next.open = load.setup.algorithm.open;
            self.spacings.updated.next.quiet = false;
            self.spacings.updated.next.owed = false;
        } else if self.send.val() {
            self.spacings.updated.next.quiet = !spacing.answers_each_mark;
            self.spacings.updated.next.owed = false;
        } else if deciding.valid {
            self.spacings.updated.next.quiet = self.still_quiet.val();
            self.spacings.updated.next.owed = self.owed.val();
        }

        self.decided.d.next.valid = self.send.val() || (deciding.valid && deciding.event != NotificationEvent::Timer);
        self.decided.d.next.qp = deciding.qp;
        self.decided.d.next.event = deciding.event;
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
