//! Dart's receiver: its state, its set of senders, and the counts that it owes.

use crate::Error;
use crate::nic::check::feedback::Feedback;
use crate::nic::check::owed::{Owed, Timed};
use crate::nic::check::unsent::{Crowding, Notified, Unsent, control_path};
use crate::nic::check::{Cycle, Of, PATIENCE, is_under};
use crate::nic::ports::SendersCommit;
use weir_bench::{Bench, Port};
use weir_cores::nic::SendersEvent;
use weir_model::frame::{Opcode, Roce};
use weir_model::nic::dart::{Classifier, Congestion, Event, SenderCount, Senders};
use weir_model::nic::{Algorithm, AlgorithmSettings, Algorithms, PacedRate, QpSettings, Tick};
use weir_model::units::Psn;

/// From a packet's frame commit to its commit here.
const LATENCY: u64 = 8;

/// From the cycles in which a request reads the time and the congestion, to its commit.
const TIME_AGE: u64 = 6;
const CONGESTION_AGE: u64 = 3;

const BLOCK: &str = "Dart's receiver";

pub(in crate::nic::check) struct ReceiverCheck {
    /// A core without Dart has nothing to check.
    is_built: bool,
    commit: SendersCommit,
    state: Port,
    classifier: Classifier,
    congestion: Congestion,
    /// Its changes on their way to the requests, and what those see.
    changes: Timed<Congestion>,
    seen: Congestion,
    senders: Senders,
    /// The classifier works under any algorithm, but only Dart heeds it.
    is_in_use: bool,
    parts: Timed<(u16, Event)>,
    loads: Owed<QpSettings>,
    /// The cycles that the sweep had to itself, and their count at each QP's last request.
    free_cycles: u64,
    served: Vec<u64>,
    crowding: Crowding,
}

impl ReceiverCheck {
    pub(crate) fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            is_built: false,
            commit: SendersCommit::new(bench, "commit_senders")?,
            state: bench.port("commit_congestion")?,
            classifier: Classifier::default(),
            congestion: Congestion::None,
            changes: Timed::default(),
            seen: Congestion::None,
            senders: Senders::new(0),
            is_in_use: false,
            parts: Timed::default(),
            loads: Owed::default(),
            free_cycles: 0,
            served: Vec::new(),
            crowding: Crowding::default(),
        })
    }

    pub(crate) fn set_capacity(&mut self, qps: usize, algorithms: Algorithms) {
        self.is_built = algorithms.has(Algorithm::Dart);
        (self.senders, self.served) = (Senders::new(qps), vec![0; qps]);
    }

    pub(crate) fn will_load(&mut self, qp: QpSettings) {
        self.is_in_use |= is_under(Algorithm::Dart, &qp);
        self.loads.push(qp);
    }

    pub(crate) fn packet_came(&mut self, now: u64, (qp, opcode, psn): (u16, Opcode, Psn)) {
        if let Some(event) = Event::of(opcode, psn).filter(|_| self.is_built) {
            self.parts.push(now + LATENCY, (qp, event));
        }
    }

    pub(crate) fn is_in_network(&self) -> bool {
        self.congestion == Congestion::InNetwork
    }

    /// When time alone may next change the congestion or the set, or make a count due.
    pub(crate) fn next_timer(&self, settings: &AlgorithmSettings) -> Option<Tick> {
        let change =
            if self.seen == self.congestion { self.classifier.next_timer(&settings.dart) } else { Some(Tick(0)) };
        change.into_iter().chain(self.senders.next_timer(self.seen)).min()
    }

    /// Takes the length of the good frame that commits now, if one does, and whether it is marked. Returns whether Dart
    /// has just fallen back on DCQCN.
    #[inline]
    pub(crate) fn classify(&mut self, cycle: &mut Cycle, frame: Option<(u32, bool)>) -> Result<bool, Error> {
        if !self.is_built {
            return Ok(false);
        }
        let (settings, state) = (&cycle.setup.algorithms.dart, cycle.bench.get(self.state));
        if state != 0 || self.congestion != Congestion::None {
            cycle.checker.same("where the congestion is", self.congestion as u64, state)?;
        } else if frame.is_none() {
            return Ok(false);
        }
        let now = cycle.clock.moment(cycle.now).tick();
        let congestion = match frame {
            Some((bytes, is_marked)) => self.classifier.frame(settings, now, bytes, is_marked),
            None => self.classifier.at(settings, now),
        };
        if std::mem::replace(&mut self.congestion, congestion) == congestion {
            return Ok(false);
        }
        self.changes.push(cycle.now + CONGESTION_AGE, congestion);
        cycle.counters.dart_fallbacks += u32::from(self.is_in_network());
        if self.is_in_use {
            cycle.note(format_args!("congestion at={}", ["none", "receiver", "network"][congestion as usize]));
        }
        Ok(self.is_in_use && self.is_in_network())
    }

    /// While `pacer_is_busy`, an expected QP may wait behind other feedback.
    #[inline]
    pub(crate) fn check(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        pacer_is_busy: bool,
        counts: &mut Unsent,
    ) -> Result<(), Error> {
        if !self.is_built {
            return Ok(());
        }
        self.seen = self.changes.due(cycle.now).unwrap_or(self.seen);
        self.crowding.note(cycle.now, counts.len());
        if cycle.now.is_multiple_of(4 * PATIENCE) && self.senders.hosts() > 0 {
            self.audit(cycle)?;
        }
        let part = self.parts.due(cycle.now);
        let event = cycle.event(self.commit.valid, self.commit.event)?;
        if part.is_some() || event == Some(SendersEvent::Packet) {
            let committed = event.map(|event| (cycle.bench.get(self.commit.qp) as u16, event));
            cycle.checker.same("the QP of a packet", part.map(|(qp, _)| (qp, SendersEvent::Packet)), committed)?;
        } else if event.is_none_or(|event| event == SendersEvent::Timer) {
            self.free_cycles += 1;
            if !pacer_is_busy {
                feedback.expected_wait(cycle)?;
            }
        }
        let Some(event) = event else { return Ok(()) };
        self.check_request(cycle, feedback, event, part.map(|(_, packet)| packet)).map(|told| counts.extend(told))
    }

    #[inline(never)]
    fn check_request(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        event: SendersEvent,
        packet: Option<Event>,
    ) -> Result<Option<Notified>, Error> {
        let (bench, setup) = (cycle.bench, cycle.setup);
        let index = cycle.qp(self.commit.qp, self.served.len())?;
        let (qp, now) = (usize::from(index), cycle.clock.moment(cycle.now - TIME_AGE).tick());
        let was_member = self.senders.until(qp).is_some();
        let mut apply = |event| self.senders.apply(&setup.algorithms.dart, now, qp, event, self.seen);
        let due = match event {
            SendersEvent::Timer => apply(Event::Timer),
            SendersEvent::Packet => packet.and_then(apply),
            SendersEvent::Expect => feedback.take_expected(cycle, index).map(|()| apply(Event::Expect))?,
            _ => self.load(cycle, index).map(|()| None)?,
        };
        let is_member = self.senders.until(qp).is_some();
        let room = self.crowding.room(cycle, self.commit.room, "the queue of counts")?;
        let told = due.filter(|_| room);
        let flags = [self.commit.is_member, self.commit.sent].map(|port| bench.get_bit(port));
        cycle.checker.same(Of("whether it is in the set and is told", index), [is_member, told.is_some()], flags)?;
        self.served[qp] = self.free_cycles;
        if is_member != was_member {
            let (change, senders) = (if is_member { "join" } else { "leave" }, self.senders.hosts());
            cycle.note(format_args!("{change} qp={index} senders={senders}"));
        }

        let Some(senders_now @ SenderCount { hosts, qps, .. }) = told else { return Ok(None) };
        let counted = [self.commit.hosts, self.commit.qps].map(|port| bench.get(port) as u16);
        cycle.checker.same(Of("the hosts, and the QPs of its own", index), [hosts, qps], counted)?;
        let count = senders_now.count(&setup.algorithms.dart, PacedRate::mbps(setup.port.line_rate));
        let frame =
            Roce::count(control_path(setup, &cycle.contexts[qp]), setup.port.qpn_base + u32::from(index), count);
        self.senders.told(now, qp, senders_now);
        cycle.counters.dart_counts_sent += 1;
        cycle.note(format_args!("tell qp={index} senders={hosts} qps={qps} mbps={}", count.share.0 >> 4));
        Ok(Some(Notified(index, frame)))
    }

    fn load(&mut self, cycle: &mut Cycle, index: u16) -> Result<(), Error> {
        let load = self.loads.take(cycle, BLOCK, (index, SendersEvent::Load))?;
        let peer = is_under(Algorithm::Dart, &load).then_some(load.qp_peer_index as u16);
        self.senders.load(index.into(), peer);
        cycle.checker.same("the QP of a load", load.qp_load, index.into())
    }

    /// Each QP in the set must be served within a sweep.
    #[inline(never)]
    fn audit(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        let in_use = cycle.setup.port.qp_count as usize;
        (0..in_use).filter(|qp| self.senders.until(*qp).is_some()).try_for_each(|qp| {
            cycle.within_a_sweep(self.free_cycles - self.served[qp], Of("a sender in the set", qp as u16), "a request")
        })
    }
}
