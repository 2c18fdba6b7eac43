//! The model of the NIC, held against the hardware cycle by cycle.
//!
//! Each part takes from its commit port only which event came when, and computes every value itself.
//!
//! Two flags depend on that order to the cycle, so they are read from the commit and bounded. A queue of CNPs or counts may
//! lack room only within 8 cycles of when the model's was full. An event may be superseded only by a nearby one of the same
//! QP and of no lower rank.

mod clock;
mod contexts;
mod dart_receiver;
mod directory;
mod feedback;
mod inline;
mod law;
mod merged;
mod notification;
mod owed;
mod pacer;
mod pauses;
mod receive;
mod shell;
mod skip;
mod transmit;
mod unsent;

pub(super) use pacer::Said;
pub(super) use skip::COUNTERS;

use super::{NicSetup, Step};
use crate::checker::Checker;
use crate::{Error, Trace};
use clock::Clock;
use contexts::Contexts;
use dart_receiver::ReceiverCheck;
use directory::DirectoryCheck;
use feedback::Feedback;
use inline::InlineCheck;
use law::LawCheck;
use merged::Input;
use notification::NotificationCheck;
use pacer::PacerCheck;
use pauses::Pauses;
use receive::{Arrival, ReceiveCheck, Received};
use shell::{Effects, Frame, ShellCheck};
use skip::Skips;
use std::fmt;
use transmit::TransmitCheck;
use weir_bench::{Bench, Port};
use weir_law::{Algorithms, Kind};
use weir_model::nic::directory::{Keys, Peer};
use weir_model::nic::{Algorithm, Grant, NicCounters, QpSettings, address_of};
use weir_model::registers::{Access, Parameters};
use weir_model::units::Cycles;

/// The most cycles that anything may wait for a block that has nothing else to do.
const PATIENCE: u64 = 64;

/// The in-line core has started a few frames ahead, which take at most this many cycles to begin.
const LOOKAHEAD: u64 = 64;

/// What every part of the check works with in one cycle.
struct Cycle<'a> {
    now: u64,
    bench: &'a Bench,
    clock: &'a Clock,
    setup: &'a NicSetup,
    /// Each QP's settings, as received frames see them.
    contexts: &'a [QpSettings],
    algorithms: &'a Algorithms,
    checker: &'a mut Checker,
    counters: &'a mut NicCounters,
    trace: &'a mut Trace,
}

impl Cycle<'_> {
    fn note(&mut self, decision: fmt::Arguments) {
        self.trace.line(Cycles(self.now), &self.checker.node, decision);
    }

    /// The enum on a port.
    fn choice<T: TryFrom<u64>>(&self, port: Port) -> Result<T, Error> {
        let number = self.bench.get(port);
        T::try_from(number).map_err(|_| self.checker.mismatch("a commit port", "a known event", number))
    }

    /// The event that a commit port has in this cycle, if it has one.
    #[inline]
    fn event<T: TryFrom<u64>>(&self, valid: Port, event: Port) -> Result<Option<T>, Error> {
        self.bench.get_bit(valid).then(|| self.choice(event)).transpose()
    }

    /// Checks that something which has `waited` so many of its block's free cycles is still within one sweep of the QPs.
    fn within_a_sweep(&mut self, waited: u64, subject: Of, expected: &str) -> Result<(), Error> {
        self.checker.holds(waited <= u64::from(self.setup.port.qp_count) + PATIENCE, subject, expected, "none")
    }

    /// The QP on a port, which must be one of `count`.
    fn qp(&mut self, port: Port, count: usize) -> Result<u16, Error> {
        let qp = self.bench.get(port) as u16;
        self.checker.holds(usize::from(qp) < count, "a commit port", format_args!("a QP below {count}"), qp)?;
        Ok(qp)
    }
}

/// Names a value of a QP in a mismatch.
#[derive(Clone, Copy)]
struct Of(&'static str, u16);

impl fmt::Display for Of {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "QP {}, {}", self.1, self.0)
    }
}

fn is_open(qp: &QpSettings) -> bool {
    qp.algorithm() != Algorithm::Closed
}

pub(super) struct Lockstep {
    pub checker: Checker,
    pub counters: NicCounters,
    setup: NicSetup,
    pub algorithms: Algorithms,
    sends_cnps: bool,
    pub export: Parameters,
    contexts: Contexts,
    clock: Clock,
    pauses: Pauses,
    receive: ReceiveCheck,
    notification: NotificationCheck,
    law: LawCheck,
    numbers: DirectoryCheck,
    directory: DirectoryCheck,
    shell: ShellCheck,
    receiver: ReceiverCheck,
    pacer: PacerCheck,
    feedback: Feedback,
    transmit: TransmitCheck,
    pub inline: Option<InlineCheck>,
    skips: Skips,
}

impl Lockstep {
    /// For a core in which a reset took effect in the last tick.
    pub(super) fn new(bench: &Bench, name: &str, setup: &NicSetup) -> Result<Self, Error> {
        let (is_inline, mut seen_by_nic) = (setup.inline.is_some(), setup.clone());
        if is_inline {
            (seen_by_nic.pacer.packet_overhead, seen_by_nic.pacer.packet_overhead_ipv6) = (0, 0);
        }
        Ok(Self {
            checker: Checker::new(name),
            counters: NicCounters::default(),
            setup: seen_by_nic,
            algorithms: Algorithms::default(),
            sends_cnps: true,
            export: Parameters::default(),
            contexts: Contexts::default(),
            clock: Clock::new(bench.cycles()),
            pauses: Pauses::new(setup),
            receive: ReceiveCheck::new(bench, is_inline)?,
            notification: NotificationCheck::new(bench)?,
            law: LawCheck::new(bench, setup)?,
            numbers: DirectoryCheck::new(bench, Keys::Numbers)?,
            directory: DirectoryCheck::new(bench, Keys::Peers)?,
            shell: ShellCheck::new(bench, is_inline.then_some(setup.pacer))?,
            receiver: ReceiverCheck::new(bench)?,
            pacer: PacerCheck::new(bench, is_inline.then_some(setup.pacer))?,
            feedback: Feedback::default(),
            transmit: TransmitCheck::new(bench, is_inline)?,
            inline: setup.inline.as_ref().map(|setup| InlineCheck::new(bench, setup)).transpose()?,
            skips: Skips::default(),
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize, algorithms: Algorithms) {
        (self.algorithms, self.sends_cnps, self.export) =
            (algorithms, algorithms.sends_cnps(), algorithms.parameters(qps));
        self.receive.finds_qps = self.inline.is_some() || algorithms.hear_frames();
        self.contexts.set_capacity(qps);
        self.notification.set_capacity(qps);
        self.law.set_capacity(qps);
        self.numbers.set_capacity(qps);
        self.directory.set_capacity(qps);
        self.shell.set_capacity(qps, &algorithms);
        self.receiver.set_capacity(qps, &algorithms);
        self.pacer.set_capacity(qps);
    }

    pub(super) fn set_qp_count(&mut self, count: u32) {
        self.setup.port.qp_count = count;
    }

    pub(super) fn slowest_notice(&self) -> Option<Cycles> {
        self.pacer.slowest_notice.map(Cycles)
    }

    /// Expects a write of `qp_load`, or else of `qp_update`.
    pub(super) fn will_load(&mut self, qp: QpSettings, is_load: bool) {
        let change = self.contexts.plan(&self.setup.port, qp, is_load);
        if change.restarts {
            self.notification.will_load(qp);
            self.law.will_load(qp);
            self.shell.will_load(qp);
            self.receiver.will_load(qp, &self.algorithms);
            self.pacer.will_load(change.flushes);
        }
    }

    pub(super) fn will_flush(&mut self, qp: u16) {
        self.pacer.will_flush(qp);
    }

    /// The core took a register write.
    pub(super) fn took_write(&mut self, address: u32, value: u32) {
        let is_load = [address_of("qp_load"), address_of("qp_update")].contains(&address);
        let load = is_load.then(|| self.contexts.written(self.checker.cycle.0, value)).flatten();
        if let Some((qp, change)) = load {
            if self.receive.finds_qps {
                self.numbers.will_list_number(&self.setup.port, &qp);
            }
            if change.moves && !change.restarts && self.algorithms.has_directory() {
                self.directory.will_list_peer(&qp, &self.algorithms);
            }
        }
        if let Some(InlineCheck { queues, .. }) = &mut self.inline {
            let is_flush = address == address_of("qp_flush") && (value as usize) < self.contexts.current().len();
            queues.is_loading = load.is_some() || is_flush;
            load.into_iter().for_each(|(qp, _)| queues.will_load(qp));
            if is_flush || load.is_some_and(|(_, change)| change.flushes) {
                queues.will_flush(value as usize);
            }
        }
    }

    /// What the registers from `watch_backlog` to `watch_effective_rate` must show of a QP.
    pub(super) fn watched(&self, qp: u16) -> [u32; 6] {
        self.pacer.watched(qp)
    }

    pub(super) fn will_receive(&mut self, frame: &[u8], flagged: bool) {
        self.receive.will_receive(&self.setup, frame, flagged);
        self.inline.iter_mut().for_each(|inline| inline.will_receive(frame));
    }

    pub(super) fn will_send(&mut self, frame: &[u8], grant: Option<Grant>, flagged: bool) {
        let control = self.setup.notification.cnp_802p_prio as u8;
        let priority = grant.map_or(control, |grant| self.pacer.priority(grant.qp));
        self.transmit.will_send(frame, priority, grant, flagged);
    }

    /// Starts on the cycle that `bench` has just run.
    #[inline]
    pub(super) fn begin(&mut self, bench: &Bench, pause_req: u8) {
        self.checker.cycle = Cycles(bench.cycles() - 1);
        self.pauses.advance(self.checker.cycle.0, self.transmit.moving_cycles(), pause_req);
    }

    /// A write was answered, with OKAY if it `is_taken`.
    pub(super) fn written(&mut self, address: u32, value: u32, is_taken: bool) -> Result<(), Error> {
        self.skips.last_event = self.checker.cycle.0;
        let more = weir_model::inline::registers().filter(|_| self.inline.is_some());
        let setting = self
            .algorithms
            .registers()
            .into_iter()
            .chain(more)
            .find(|register| register.offset == address && register.access == Access::Setting);
        let taker = setting.filter(|register| register.check(value, &self.export).is_ok());
        if taker.is_some_and(|register| register.name == "clock_period") {
            // The register changes one cycle before the write is answered.
            self.clock.set_period(self.checker.cycle.0 - 1, value);
        }
        if let Some(InlineCheck { queues, .. }) = &mut self.inline {
            queues.is_loading = false;
            if taker.is_some_and(|register| register.name == "qp_dscp") {
                queues.staged_dscp = value;
            }
        }
        self.checker.same(format_args!("whether {address:#x} takes {value}"), taker.is_some(), is_taken)
    }

    pub(super) fn heard(&mut self, said: Said) {
        self.skips.last_event = self.checker.cycle.0;
        self.pacer.heard(said);
    }

    pub(super) fn refused_to_hear(&mut self) -> Result<(), Error> {
        self.pacer.refused_to_hear(&mut self.checker)
    }

    /// The core took a frame's last beat from the MAC.
    pub(super) fn received(&mut self) {
        self.skips.last_event = self.checker.cycle.0;
        if let Some(quanta) = self.receive.ended(self.checker.cycle.0) {
            self.pauses.obey(self.checker.cycle.0, quanta);
        }
    }

    /// The core took a beat from the transport.
    pub(super) fn handed_over(&mut self, is_last: bool) {
        self.skips.last_event = self.checker.cycle.0;
        if let Some(InlineCheck { queues, .. }) = &mut self.inline {
            if queues.ends_frame(is_last) {
                queues.frame_came(self.transmit.take_offered());
            }
        } else if is_last && let Some(grant) = self.transmit.handed_over(&mut self.counters) {
            self.pacer.answered(self.checker.cycle.0, grant);
        }
    }

    /// Checks the cycle's outputs, and returns all of them but the frame that was `sent`.
    #[inline]
    pub(super) fn end(
        &mut self,
        bench: &Bench,
        sent: Option<&[u8]>,
        trace: &mut Trace,
    ) -> Result<Step<'static>, Error> {
        if let Some(qp) = self.contexts.advance(self.checker.cycle.0) {
            self.transmit.cnps.readdress(&self.setup, &qp);
            self.transmit.counts.readdress(&self.setup, &qp);
        }
        let Self { checker, counters, setup, clock, feedback, .. } = self;
        let (algorithms, contexts) = (&self.algorithms, self.contexts.current());
        let cycle =
            &mut Cycle { now: checker.cycle.0, bench, clock, setup, contexts, algorithms, checker, counters, trace };
        let overflows = [self.numbers.check(cycle)?, self.directory.check(cycle)?];
        cycle.counters.directory_overflows += u32::from(overflows.contains(&true));
        let arrival = if self.receive.check_beat(cycle)? {
            self.receive.check(cycle, &mut self.numbers, &mut self.directory)?
        } else {
            None
        };
        let is_marked = |arrival: &Arrival| matches!(arrival.received, Some(Received::Mark(_)));
        let frame = arrival.as_ref().map(|arrival| (arrival.bytes, is_marked(arrival)));
        let fell_back = self.receiver.classify(cycle, frame)?;
        if let Some((Arrival { received, packet, syndrome, .. }, frame)) = arrival.zip(frame) {
            if let Some((inline, (qp, opcode, psn, _))) = self.inline.as_mut().zip(packet) {
                inline.packet_came(cycle.now, qp, opcode, psn, syndrome);
            }
            self.receiver.frame_came(cycle.now, frame, packet);
            match received {
                Some(Received::Cnp(qp)) => {
                    self.law.cnp_came(cycle.now, qp);
                    if algorithms.hear(Kind::Cnp) {
                        self.shell.came(cycle.now, Frame { input: Input::Cnp(1), qp: Some(qp), last_beat: None });
                    }
                }
                Some(Received::Mark(qp)) if self.sends_cnps => {
                    self.notification.mark_came(cycle.now, qp, self.receiver.is_in_network())
                }
                Some(Received::Told { source, qpn, told, last_beat }) if algorithms.has_directory() => {
                    let is_peer = |qp: &u16| source.is_ipv4() || self.contexts.checked_peer(cycle.now, *qp) == source;
                    let qp = self.directory.find(Peer::at(source, qpn)).filter(is_peer);
                    self.shell.came(cycle.now, Frame { input: told, qp, last_beat: Some(last_beat) });
                }
                _ => {}
            }
        }
        let pacer_is_busy = self.pacer.took_update(cycle.now);
        if self.sends_cnps {
            self.notification.check(cycle, feedback, pacer_is_busy, &mut self.transmit.cnps)?;
        }
        self.receiver.check(cycle, feedback, pacer_is_busy, &mut self.transmit.counts)?;
        self.law.check(cycle, feedback, pacer_is_busy, |update| self.pacer.will_update(update))?;
        if algorithms.has_laws() {
            let now = cycle.now;
            self.shell.check(cycle, feedback, pacer_is_busy, |Effects { qp, limit, is_excused, load }| {
                if let Some(load) = load.filter(|_| algorithms.has_directory()) {
                    self.directory.will_list_peer(&load, algorithms);
                }
                self.law.excuse(now, qp, is_excused);
                if let Some(limit) = limit {
                    self.pacer.will_limit(now, limit);
                    if limit.lifts_dcqcn {
                        self.law.will_restart(now, qp);
                    }
                }
            })?;
        }
        let mut decided = self.pacer.check(cycle, &self.pauses, feedback, self.transmit.intake_is_stalled(bench))?;
        if let Some(inline) = &mut self.inline {
            (decided.grant, decided.hold) = (None, inline.check(cycle, &mut self.pacer, &mut self.transmit)?);
            self.pacer.follow_caps(cycle, self.transmit.backlogs)?;
            if inline.is_busy() {
                self.skips.last_event = cycle.now;
            }
        }
        self.transmit.check(cycle, &self.pauses, sent, self.pacer.answers_pile_up(), self.receive.last_ipv6_query)?;
        if self.pacer.is_busy(cycle.now) || self.shell.is_busy() || self.transmit.holds_any() || self.pauses.active {
            self.skips.last_event = cycle.now;
        }
        Ok(Step { fell_back, withheld_mark: self.notification.withheld_at == Some(cycle.now), ..decided })
    }
}
