//! Dart at a receiver: each port's set of senders and its state, and the counts that follow from them.

use weir_model::nic::dart::{Classifier, Congestion, Event, Senders};
use weir_model::nic::{Algorithm, DartSettings, PacedRate, ReportKind, Tick};
use weir_model::units::Rate;
use weir_routing::NodeId;

use super::{Timer, Visit};
use crate::packet::End;
use crate::{Kind, Packet, Plan};

/// The hardware visits its QPs in turn, which takes it a fraction of `dart_spacing`.
const SWEEPS_IN_SPACING: u32 = 4;

pub(super) struct Apportioner {
    settings: DartSettings,
    senders: Senders,
    classifier: Classifier,
    /// The state as of the last frame or sweep.
    congestion: Congestion,
    /// The QPs in the set. A sweep is due while there are any.
    members: Vec<u32>,
}

impl Apportioner {
    /// That of a host's port of this rate, if the host has a QP under Dart.
    pub fn new(plan: &Plan, host: NodeId, rate: Rate) -> Option<Self> {
        let settings = plan.dart(rate)?;
        let mut senders = Senders::new(plan.ends[host.index()].len());
        let own = plan.qps(host).enumerate().filter(|(_, qp)| qp.algorithm == Algorithm::Dart);
        let loaded = own.map(|(index, qp)| senders.load(index, Some(qp.peer_index))).count();
        let (classifier, congestion, members) = Default::default();
        (loaded > 0).then_some(Self { settings, senders, classifier, congestion, members })
    }

    /// Takes the classifier's word, and returns whether that is a fall back on DCQCN.
    fn enter(&mut self, congestion: Congestion) -> bool {
        std::mem::replace(&mut self.congestion, congestion) != congestion && congestion == Congestion::InNetwork
    }
}

impl Visit<'_, '_> {
    /// Shows the apportioner of a port a packet that has arrived there.
    #[inline(never)]
    pub(super) fn apportion(&mut self, port: u16, packet: &Packet) {
        let dart = &mut self.host.apportioners[usize::from(port)];
        let is_marked = packet.kind == Kind::Data && packet.is_marked();
        let congestion = dart.classifier.frame(&dart.settings, Tick::at(self.host.now), packet.len.into(), is_marked);
        self.shared.records.counters.fallbacks += u64::from(dart.enter(congestion));
        self.host.last_port = port;
        if let Some(event) = Event::of(packet.opcode, packet.psn).filter(|_| packet.kind == Kind::Data) {
            self.admit(port, packet.to, event);
        }
    }

    /// Whether the mark on the packet that has just reached `end` is to draw no CNP.
    pub(super) fn withholds_mark(&self, end: End) -> bool {
        let Some(dart) = self.host.apportioners.get(usize::from(self.host.last_port)) else { return false };
        dart.senders.has_peer(self.plan.qp_index(end) as usize) && dart.congestion != Congestion::InNetwork
    }

    /// A packet of `flow` has just arrived. The first of an announced incast names all of its flows.
    #[inline]
    pub(super) fn look_ahead(&mut self, flow: u32) {
        if !self.rest.announced.is_empty()
            && let Some(label) = self.plan.setup().flows[flow as usize].announced
        {
            for flow in self.rest.announced.remove(&(self.host.node, label)).unwrap_or_default() {
                let end = self.plan.source_of(flow as usize).peer();
                if self.host.is_external {
                    self.report_outside(end, ReportKind::Expect, 0);
                } else {
                    self.admit(self.host.last_port, end, Event::Expect);
                }
            }
        }
    }

    fn admit(&mut self, port: u16, end: End, event: Event) {
        let qp = self.plan.qp_index(end);
        let Some(dart) = self.host.apportioners.get_mut(usize::from(port)) else { return };
        if dart.senders.has_peer(qp as usize) && dart.senders.until(qp as usize).is_none() {
            dart.members.push(qp);
            if dart.members.len() == 1 {
                self.plan_sweep(port);
            }
        }
        self.visit_sender(port, qp, event);
    }

    fn visit_sender(&mut self, port: u16, qp: u32, event: Event) {
        let (now, line_rate) = (Tick::at(self.host.now), PacedRate::of(self.host.port(port).rate));
        let dart = &mut self.host.apportioners[usize::from(port)];
        let Some(sender_count) = dart.senders.apply(&dart.settings, now, qp as usize, event, dart.congestion) else {
            return;
        };
        dart.senders.told(now, qp as usize, sender_count);
        let count = sender_count.count(&dart.settings, line_rate);
        let end = self.plan.ends[self.host.node.index()][qp as usize];
        self.shared.records.counters.counts_sent += 1;
        self.nic_control(self.plan.exit(end), Packet::of_count(end.peer(), count));
    }

    pub(super) fn sweep(&mut self, port: u16) {
        let now = Tick::at(self.host.now);
        let dart = &mut self.host.apportioners[usize::from(port)];
        let congestion = dart.classifier.at(&dart.settings, now);
        self.shared.records.counters.fallbacks += u64::from(dart.enter(congestion));
        let mut members = std::mem::take(&mut dart.members);
        members.retain(|&qp| {
            self.visit_sender(port, qp, Event::Timer);
            self.host.apportioners[usize::from(port)].senders.until(qp as usize).is_some()
        });
        if !members.is_empty() {
            self.plan_sweep(port);
        }
        self.host.apportioners[usize::from(port)].members = members;
    }

    fn plan_sweep(&mut self, port: u16) {
        let wait =
            Tick((self.host.apportioners[usize::from(port)].settings.dart_spacing / SWEEPS_IN_SPACING).max(1).into())
                .time();
        self.host.set_timer(self.host.now + wait, Timer::Sweep(port));
    }
}
