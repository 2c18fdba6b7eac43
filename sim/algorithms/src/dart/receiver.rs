//! Dart at a receiver: one port's set of senders and its state, and the counts that follow from them.

use weir_model::nic::dart::{Classifier, Congestion, Event, Peer, Receiver};
use weir_model::nic::{DartSettings, PacedRate, Tick};
use weir_model::units::Rate;
use weir_setup::algorithm::{Data, NicPort, Received, ReceiverAgent};

use super::FALLBACKS;

/// The hardware scans its QPs in turn, which takes it a fraction of `dart_spacing`.
const SCANS_IN_SPACING: u32 = 8;

pub(super) struct Apportioner {
    settings: DartSettings,
    line_rate: PacedRate,
    receiver: Receiver,
    classifier: Classifier,
    /// The state as of the last frame or scan.
    congestion: Congestion,
    /// The QPs in the set. A scan is due while there are any.
    members: Vec<u32>,
}

impl Apportioner {
    /// That of a port, whose host's QPs under Dart have these peers.
    pub(super) fn new(settings: DartSettings, line_rate: Rate, peers: &[Option<Peer>]) -> Self {
        let mut receiver = Receiver::new(peers.len());
        peers.iter().enumerate().for_each(|(qp, peer)| receiver.load(&settings, Tick(0), qp, *peer));
        let (classifier, congestion, members) = Default::default();
        Self { settings, line_rate: PacedRate::of(line_rate), receiver, classifier, congestion, members }
    }

    fn enter(&mut self, congestion: Congestion, port: &mut NicPort) {
        if std::mem::replace(&mut self.congestion, congestion) != congestion && congestion == Congestion::InNetwork {
            port.counters.add(FALLBACKS, 1);
        }
    }

    fn admit(&mut self, qp: u32, event: Event, port: &mut NicPort) {
        if self.receiver.has_peer(qp as usize) && self.receiver.senders(qp as usize).is_none() {
            self.members.push(qp);
            if self.members.len() == 1 {
                self.plan_scan(port);
            }
        }
        self.apply(qp, event, port);
    }

    fn apply(&mut self, qp: u32, event: Event, port: &mut NicPort) {
        let count = self.receiver.apply((&self.settings, self.line_rate), Tick::at(port.now), qp as usize, event, true);
        port.counts.extend(count.map(|count| (qp, count)));
    }

    fn plan_scan(&self, port: &mut NicPort) {
        port.timer = Some(port.now + Tick((self.settings.dart_spacing / SCANS_IN_SPACING).max(1).into()).time());
    }
}

impl ReceiverAgent for Apportioner {
    fn on_frame(&mut self, frame: &Received, port: &mut NicPort) {
        let is_marked = frame.data.is_some_and(|data| data.is_marked);
        let congestion = self.classifier.frame(&self.settings, Tick::at(port.now), frame.len.0 as u32, is_marked);
        self.enter(congestion, port);
        self.receiver.frame(frame.len.0 as u32, is_marked);
        if let Some(Data { qp, opcode, psn, length, .. }) = frame.data
            && let Some(event) = Event::of(opcode, psn, length)
        {
            self.admit(qp, event, port);
        }
    }

    fn withholds_mark(&self, qp: u32) -> bool {
        let qp = qp as usize;
        self.receiver.has_peer(qp) && (self.congestion != Congestion::InNetwork || self.receiver.is_long_haul(qp))
    }

    fn on_announcement(&mut self, qp: u32, port: &mut NicPort) {
        self.admit(qp, Event::Expect, port);
    }

    fn on_timer(&mut self, port: &mut NicPort) {
        let congestion = self.classifier.at(&self.settings, Tick::at(port.now));
        self.enter(congestion, port);
        let mut members = std::mem::take(&mut self.members);
        members.retain(|&qp| {
            self.apply(qp, Event::Timer, port);
            self.receiver.senders(qp as usize).is_some()
        });
        if !members.is_empty() {
            self.plan_scan(port);
        }
        self.members = members;
    }
}
