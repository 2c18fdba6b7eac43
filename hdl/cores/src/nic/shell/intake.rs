//! The choice of the shell's next event.

use super::EventCommit;
use crate::common::prelude::*;
use crate::common::{Delay, NoticeBody, new_block, record};
use crate::nic::directory::Answer;
use crate::nic::{ForQp, Happening, ShellEvent};
use weir_law::hardware::Events;

record! {
    struct Body {
        is_count: bool,
        body: NoticeBody,
    }
}

new_block! {
    /// Gives every second cycle to a frame, else a load, else the pacer and the timers in turn.
    ///
    /// A frame is `chosen` one or two cycles after its `answer`, and a CNP three or four after `cnp`. Those frames have
    /// two beats, so no two meet here.
    pub(super) struct Intake(takes_cnps: bool) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The highest index of a QP.
        pub last_qp: Signal<In, Qp>,
        /// What a notice or a count says.
        pub body: Signal<In, NoticeBody>,
        /// That is a count, and not a notice.
        pub is_count: Signal<In, bool>,
        /// The QP that it is for, six cycles later.
        pub answer: Signal<In, Answer>,
        /// A CNP has come for this QP.
        pub cnp: Signal<In, ForQp>,
        /// Software is loading this QP.
        pub load: Signal<In, ForQp>,
        /// What the pacer has seen of a QP.
        pub happening: Signal<In, Happening>,
        /// That is taken.
        pub happening_taken: Signal<Out, bool>,
        /// A QP whose timer may be due.
        pub timer: Signal<In, ForQp>,
        /// That is taken.
        pub timer_taken: Signal<Out, bool>,
        /// The pacer's events and timers wait.
        pub hold: Signal<In, bool>,
        /// This is a cycle in which an event can be `chosen`.
        pub is_even: Signal<Out, bool>,
        /// The event. It `is_heard` if its QP was found.
        pub chosen: Signal<Out, EventCommit>,
        /// The same, as the laws take it.
        pub events: Signal<Out, Events>,
        bodies: Delay<Body> = Delay::build(6),
        cnps: Delay<ForQp> = Delay::build(2),
        told: DFF<NoticeBody>,
        phase: DFF<bool>,
        /// A frame that came in an even cycle.
        early: DFF<EventCommit>,
        load_waits: DFF<bool>,
        timer_is_next: DFF<bool>,
        choice: DFF<EventCommit>,
        values: DFF<Happening>,
        frame: Signal<Local, EventCommit>,
        is_free: Signal<Local, bool>,
        takes_timer: Signal<Local, bool>,
        takes_cnps: Constant<bool> = Constant::new(takes_cnps),
    }
}

#[kernel]
impl Logic for Intake {
    fn update(&mut self) {
        dff_setup!(self, clock, told, phase, early, load_waits, timer_is_next, choice, values);
        clock!(self, clock, bodies, cnps);
        let answer = self.answer.val();
        let cnp = self.cnps.late.val();
        let happening = self.happening.val();
        let timer = self.timer.val();
        let is_even = self.phase.q.val();
        let choice = self.choice.q.val();
        let values = self.values.q.val();
        let told = self.told.q.val();

        self.bodies.reset.next = false;
        self.bodies.early.next.is_count = self.is_count.val();
        self.bodies.early.next.body = self.body.val();
        self.cnps.reset.next = !self.takes_cnps.val();
        self.cnps.early.next = self.cnp.val();
        self.frame.next.valid = answer.valid || cnp.valid;
        self.frame.next.is_heard = (answer.valid && answer.found) || cnp.valid;
        self.frame.next.qp = answer.qp;
        self.frame.next.event = ShellEvent::Notice;
        if cnp.valid {
            self.frame.next.qp = cnp.qp;
            self.frame.next.event = ShellEvent::Cnp;
        } else if self.bodies.late.val().is_count {
            self.frame.next.event = ShellEvent::Count;
        }
        if answer.valid {
            self.told.d.next = self.bodies.late.val().body;
        }
        self.early.d.next = self.frame.val();
        self.early.d.next.valid = self.frame.val().valid && is_even;
        if self.early.q.val().valid {
            self.frame.next = self.early.q.val();
        }

        self.phase.d.next = !is_even;
        self.is_free.next = !is_even && !self.frame.val().valid && !self.load_waits.q.val() && !self.hold.val();
        self.takes_timer.next = timer.valid && (self.timer_is_next.q.val() || !happening.valid);
        self.timer_taken.next = self.is_free.val() && self.takes_timer.val();
        self.happening_taken.next = self.is_free.val() && !self.takes_timer.val();
        if self.is_free.val() {
            self.timer_is_next.d.next = !self.takes_timer.val();
        }
        self.load_waits.d.next =
            self.load.val().valid || (self.load_waits.q.val() && (is_even || self.frame.val().valid));

        self.choice.d.next.valid = false;
        self.choice.d.next.is_heard = false;
        if !is_even && self.frame.val().valid {
            self.choice.d.next = self.frame.val();
        } else if !is_even && (self.load_waits.q.val() || (!self.hold.val() && (happening.valid || timer.valid))) {
            self.choice.d.next.valid = true;
            self.choice.d.next.is_heard = true;
            if self.load_waits.q.val() {
                self.choice.d.next.qp = self.load.val().qp;
                self.choice.d.next.event = ShellEvent::Load;
            } else if self.takes_timer.val() {
                self.choice.d.next.qp = timer.qp;
                self.choice.d.next.event = ShellEvent::Timer;
            } else {
                self.choice.d.next.qp = happening.qp;
                self.choice.d.next.event = happening.event;
            }
        }
        if happening.valid {
            self.values.d.next = happening;
        }

        self.is_even.next = is_even;
        self.chosen.next = choice;
        self.chosen.next.qp = choice.qp & self.last_qp.val();
        self.events.next.flags.loads = choice.event == ShellEvent::Load;
        self.events.next.flags.start = choice.event == ShellEvent::Load || choice.event == ShellEvent::Reset;
        self.events.next.flags.timer = choice.event == ShellEvent::Timer;
        self.events.next.flags.round = choice.event == ShellEvent::Round;
        self.events.next.flags.is_whole = choice.event == ShellEvent::Round && values.condition;
        self.events.next.flags.ack = choice.event == ShellEvent::Ack;
        self.events.next.flags.is_timed = choice.event == ShellEvent::Ack && values.condition;
        self.events.next.flags.cnp = choice.event == ShellEvent::Cnp;
        self.events.next.flags.loss = choice.event == ShellEvent::Loss;
        self.events.next.flags.is_timeout = choice.event == ShellEvent::Loss && values.condition;
        self.events.next.flags.count = choice.event == ShellEvent::Count;
        self.events.next.flags.notice = choice.event == ShellEvent::Notice;
        self.events.next.sums.packets = values.packets;
        self.events.next.sums.bytes = values.bytes;
        self.events.next.sums.cnps = 1.into();
        self.events.next.window = values.window;
        self.events.next.in_flight = values.in_flight;
        self.events.next.round_trip = values.round_trip;
        self.events.next.count.number = told.load;
        self.events.next.count.share = told.share;
        self.events.next.notice = self.events.val().count;

        if self.reset.val() {
            self.phase.d.next = true;
            self.early.d.next.valid = false;
            self.load_waits.d.next = false;
            self.timer_is_next.d.next = false;
            self.choice.d.next.valid = false;
            self.choice.d.next.is_heard = false;
        }
    }
}
