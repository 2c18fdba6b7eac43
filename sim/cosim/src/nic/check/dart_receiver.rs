//! Dart's receiver: its state, its set of senders, and the counts that it owes.

use super::feedback::Feedback;
use super::owed::{Owed, Timed};
use super::unsent::{Crowding, Notified, Unsent, control_path};
use super::{Cycle, Of, PATIENCE};
use crate::Error;
use crate::nic::ports::SendersCommit;
use weir_bench::{Bench, Port};
use weir_cores::nic::SendersEvent;
use weir_law::{Algorithms, Kind};
use weir_model::frame::{Opcode, Roce};
use weir_model::nic::dart::{Classifier, Congestion, Event, Peer, Receiver, SenderCount};
use weir_model::nic::{AlgorithmSettings, PacedRate, QpSettings, Tick};
use weir_model::units::Psn;

/// From a packet's frame commit to its commit here.
const LATENCY: u64 = 8;

/// From the cycle in which a request reads the time to its commit.
const TIME_AGE: u64 = 6;

const BLOCK: &str = "Dart's receiver";

/// A good frame's length, and whether it is marked.
type Arrival = (u32, bool);

pub(super) struct ReceiverCheck {
    /// A core without Dart has nothing to check.
    is_built: bool,
    commit: SendersCommit,
    state: Port,
    classifier: Classifier,
    congestion: Congestion,
    receiver: Receiver,
    /// The classifier works under any algorithm, but only Dart heeds it.
    is_in_use: bool,
    /// Each good frame, and its QP if it is part of a message.
    frames: Timed<(Arrival, Option<(u16, Event)>)>,
    loads: Owed<QpSettings>,
    /// The cycles that the sweep had to itself, and their count at each QP's last request.
    free_cycles: u64,
    served: Vec<u64>,
    crowding: Crowding,
}

impl ReceiverCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            is_built: false,
            commit: SendersCommit::new(bench, "commit_senders")?,
            state: bench.port("commit_congestion")?,
            classifier: Classifier::default(),
            congestion: Congestion::None,
            receiver: Receiver::new(0),
            is_in_use: false,
            frames: Timed::default(),
            loads: Owed::default(),
            free_cycles: 0,
            served: Vec::new(),
            crowding: Crowding::default(),
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize, algorithms: &Algorithms) {
        self.is_built = algorithms.hear(Kind::Count);
        (self.receiver, self.served) = (Receiver::new(qps), vec![0; qps]);
    }

    pub(super) fn will_load(&mut self, qp: QpSettings, algorithms: &Algorithms) {
        self.is_in_use |= algorithms.tells(&qp, Kind::Count);
        self.loads.push(qp);
    }

    pub(super) fn frame_came(&mut self, now: u64, frame: Arrival, packet: Option<(u16, Opcode, Psn, u32)>) {
        if self.is_built {
            let part = packet.and_then(|(qp, opcode, psn, length)| Some((qp, Event::of(opcode, psn, length)?)));
            self.frames.push(now + LATENCY, (frame, part));
        }
    }

    pub(super) fn is_in_network(&self) -> bool {
        self.congestion == Congestion::InNetwork
    }

    /// When time alone may next change the congestion or the set, or make a count due.
    pub(super) fn next_timer(&self, settings: &AlgorithmSettings) -> Option<Tick> {
        self.classifier.next_timer(&settings.dart).into_iter().chain(self.receiver.next_timer()).min()
    }

    /// Takes the good frame that commits now, if one does. Returns whether Dart has just fallen back on DCQCN.
    #[inline]
    pub(super) fn classify(&mut self, cycle: &mut Cycle, frame: Option<Arrival>) -> Result<bool, Error> {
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
        cycle.counters.dart_fallbacks += u32::from(self.is_in_network());
        if self.is_in_use {
            cycle.note(format_args!("congestion at={}", ["none", "receiver", "network"][congestion as usize]));
        }
        Ok(self.is_in_use && self.is_in_network())
    }

    /// While `pacer_is_busy`, an expected QP may wait behind other feedback.
    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        pacer_is_busy: bool,
        counts: &mut Unsent,
    ) -> Result<(), Error> {
        if !self.is_built {
            return Ok(());
        }
        self.crowding.note(cycle.now, counts.len());
        if cycle.now.is_multiple_of(4 * PATIENCE) && self.receiver.hosts() > 0 {
            self.audit(cycle)?;
        }
        let part = self.frames.due(cycle.now).and_then(|((bytes, is_marked), part)| {
            self.receiver.frame(bytes, is_marked);
            part
        });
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
        let was_member = self.receiver.senders(qp).is_some();
        let room = self.crowding.room(cycle, self.commit.room, "the queue of counts")?;
        let event = match event {
            SendersEvent::Timer => Some(Event::Timer),
            SendersEvent::Packet => packet,
            SendersEvent::Expect => feedback.take_expected(cycle, index).map(|()| Some(Event::Expect))?,
            _ => self.load(cycle, index, now).map(|()| None)?,
        };
        let settings = (&setup.algorithms.dart, PacedRate::mbps(setup.port.line_rate));
        let count = event.and_then(|event| self.receiver.apply(settings, now, qp, event, room));
        let senders = self.receiver.senders(qp);
        let flags = [self.commit.is_member, self.commit.sent].map(|port| bench.get_bit(port));
        let expected = [senders.is_some(), count.is_some()];
        cycle.checker.same(Of("whether it is in the set and is told", index), expected, flags)?;
        self.served[qp] = self.free_cycles;
        if senders.is_some() != was_member {
            let (change, senders) = (if was_member { "leave" } else { "join" }, self.receiver.hosts());
            cycle.note(format_args!("{change} qp={index} senders={senders}"));
        }

        let Some((count, SenderCount { hosts, qps, .. })) = count.zip(senders) else { return Ok(None) };
        let counted = [self.commit.hosts, self.commit.qps].map(|port| bench.get(port) as u16);
        cycle.checker.same(Of("the hosts, and the QPs of its own", index), [hosts, qps], counted)?;
        let frame =
            Roce::count(control_path(setup, &cycle.contexts[qp]), cycle.contexts[qp].number(&setup.port), count);
        cycle.counters.dart_counts_sent += 1;
        cycle.note(format_args!("tell qp={index} senders={hosts} qps={qps} mbps={}", count.share.0 >> 4));
        Ok(Some(Notified(index, frame)))
    }

    fn load(&mut self, cycle: &mut Cycle, index: u16, now: Tick) -> Result<(), Error> {
        let load = self.loads.take(cycle, BLOCK, (index, SendersEvent::Load))?;
        let peer = Peer { index: load.qp_peer_index as u16, round_trip: load.qp_round_trip };
        let peer = cycle.algorithms.tells(&load, Kind::Count).then_some(peer);
        self.receiver.load(&cycle.setup.algorithms.dart, now, index.into(), peer);
        cycle.checker.same("the QP of a load", load.qp_load, index.into())
    }

    /// Each QP in the set must be served within a sweep.
    #[inline(never)]
    fn audit(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        let in_use = cycle.setup.port.qp_count as usize;
        (0..in_use).filter(|qp| self.receiver.senders(*qp).is_some()).try_for_each(|qp| {
            cycle.within_a_sweep(self.free_cycles - self.served[qp], Of("a sender in the set", qp as u16), "a request")
        })
    }
}
