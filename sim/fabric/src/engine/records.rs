//! What the nodes write down as they run.

use weir_model::frame::PRIORITIES;
use weir_model::units::{Rate, Time};
use weir_routing::NodeId;

use super::arrival::Arrival;
use super::laws::Laws;
use super::losses::Losses;
use super::port::Port;
use crate::packet::Pause;
use crate::{Counters, DropCause, Failure, Flow, FlowOutcome, Kind, Packet, PfcEvent, Plan};

pub(super) struct Records {
    pub counters: Counters,
    pub flows: Vec<FlowOutcome>,
    /// Of the flows that the run waits for: those whose time has not come, and those that are posted and have not ended.
    pub early: usize,
    pub active: usize,
    /// The same as `active`, with background flows.
    pub posted: usize,
    pub has_failure: bool,
    /// The flows that ran out of retries, and when.
    pub gave_up: Vec<(usize, Time)>,
    /// When `early` or `active` last fell.
    pub last_end: Time,
    /// When a flow was last posted, or one that the run waits for had something acknowledged.
    pub last_progress: Time,
    pub losses: Losses,
    /// See [`Outcome::needed_timeout`](crate::Outcome::needed_timeout).
    pub needed_timeout: Option<Time>,
    /// For observers, if there are any. Nodes take turns, so these are not yet in order of time.
    pub arrivals: Option<Vec<(Time, NodeId, Packet)>>,
    pub pfc: Option<Vec<PfcEvent>>,
    #[cfg(test)]
    pub deliveries: Vec<(Time, Packet)>,
}

impl Records {
    pub(super) fn new(plan: &Plan) -> Self {
        let flows = &plan.setup().flows;
        let awaited = flows.iter().filter(|flow| !flow.background).count();
        let (mut counters, algorithms) = (Counters::default(), plan.setup().algorithms.iter());
        algorithms.flat_map(|algorithm| algorithm.traits.counters).for_each(|name| counters.algorithms.add(name, 0));
        Self {
            counters,
            flows: vec![FlowOutcome::default(); flows.len()],
            early: awaited,
            active: 0,
            posted: 0,
            has_failure: false,
            gave_up: Vec::new(),
            last_end: Time(0),
            last_progress: Time(0),
            losses: Losses::default(),
            needed_timeout: None,
            arrivals: None,
            pfc: None,
            #[cfg(test)]
            deliveries: Vec::new(),
        }
    }

    /// A flow's time has come.
    pub(super) fn note_due(&mut self, flow: &Flow, now: Time) {
        if !flow.background {
            (self.early, self.last_end) = (self.early - 1, self.last_end.max(now));
        }
    }

    pub(super) fn note_posted(&mut self, plan: &Plan, flow: u32, now: Time) {
        self.flows[flow as usize].start = Some(now);
        self.posted += 1;
        self.active += usize::from(!plan.setup().flows[flow as usize].background);
        self.last_progress = self.last_progress.max(now);
    }

    pub(super) fn note_finished(&mut self, plan: &Plan, flow: u32, now: Time) {
        let outcome = &mut self.flows[flow as usize];
        (outcome.finish, outcome.acked) = (Some(now), plan.setup().flows[flow as usize].size);
        self.note_end(plan, flow, now);
    }

    pub(super) fn note_failed(&mut self, plan: &Plan, flow: u32, failure: Failure, now: Time) {
        (self.flows[flow as usize].failure, self.has_failure) = (Some(failure), true);
        self.gave_up.extend((failure == Failure::RetriesExceeded).then_some((flow as usize, now)));
        if self.flows[flow as usize].start.is_some() {
            self.note_end(plan, flow, now);
        }
    }

    fn note_end(&mut self, plan: &Plan, flow: u32, now: Time) {
        self.posted -= 1;
        if !plan.setup().flows[flow as usize].background {
            (self.active, self.last_end) = (self.active - 1, self.last_end.max(now));
        }
    }

    /// A transport has taken a packet as the next in order. Only tests keep these.
    #[inline(always)]
    pub(super) fn note_delivered(&mut self, _now: Time, _packet: &Packet) {
        #[cfg(test)]
        self.deliveries.push((_now, *_packet));
    }

    pub(super) fn note_rate(&mut self, flow: u32, rate: Rate) {
        let lowest = &mut self.flows[flow as usize].lowest_rate;
        *lowest = if *lowest == Rate(0) { rate } else { rate.min(*lowest) };
    }

    /// Has a port obey a PFC frame, and returns when its pauses run out.
    #[cold]
    pub(super) fn obey(&mut self, time: Time, node: NodeId, index: u16, port: &mut Port, pause: Pause) -> Option<Time> {
        port.end_pauses(time);
        let (before, end) = (port.paused, port.obey(time, pause));
        let changed = (0..PRIORITIES as u8).filter(|priority| (before ^ port.paused) >> priority & 1 != 0);
        if let Some(log) = &mut self.pfc {
            log.extend(changed.map(|priority| PfcEvent {
                time,
                node,
                port: index,
                priority,
                paused: before >> priority & 1 == 0,
            }));
        }
        end
    }

    #[cold]
    pub(super) fn drop(&mut self, laws: &mut Laws, Arrival { stamp, packet }: &Arrival, cause: DropCause) {
        laws.discard(packet.feedback);
        self.counters.drops[cause as usize] += 1;
        if matches!(packet.kind, Kind::Data | Kind::Ack | Kind::Nak) {
            self.losses.note(Some(packet.to), stamp.time());
        }
    }

    /// Go-back-N has thrown away a packet that follows a gap.
    #[cold]
    pub(super) fn note_discarded(&mut self, now: Time, packet: &Packet) {
        self.counters.out_of_order += 1;
        self.losses.note(Some(packet.to), now);
    }

    pub(super) fn count_notice(&mut self) {
        self.counters.sent += 1;
        self.counters.notices_sent += 1;
    }

    pub(super) fn count_pfc(&mut self, pause: Pause) {
        *if pause.paused != 0 { &mut self.counters.pause_frames } else { &mut self.counters.resume_frames } += 1;
    }
}
