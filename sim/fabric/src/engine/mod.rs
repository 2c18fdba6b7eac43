//! The event loop. Each file beside this one adds one layer's behaviour to [`Fabric`].
//!
//! A packet costs one event for each link that it crosses, and one more wherever it has to wait. Ports, flows and
//! packets are indices into flat arrays, and nothing is allocated for a packet.

mod event;
mod external;
mod host;
mod nic;
mod port;
mod queues;
mod switch;

use std::cmp::Reverse;
use std::collections::VecDeque;

use rand::SeedableRng;
use weir_model::nic::dcqcn::Dcqcn;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

pub use external::{Boundary, External, Input};

use self::event::{Action, Event};
use self::host::Ends;
use self::nic::{Nic, Pacing};
use self::port::{Owner, Port};
use self::queues::{PacketId, Store};
use self::switch::{Ingress, Switch};
use crate::calendar::Calendar;
use crate::{Counters, Ending, Kind, Outcome, Packet, Peak, Plan, Setup};

/// Ports are numbered across the fabric, node by node.
type PortId = u32;
type FlowId = u32;

const NEVER: Time = Time(u64::MAX);

type Observer<'a> = Box<dyn FnMut(Time, &Packet) + 'a>;

/// One run of a [`Plan`].
pub struct Fabric<'a> {
    plan: &'a Plan,
    setup: &'a Setup,
    dcqcn: Dcqcn,
    random: rand_pcg::Pcg32,
    now: Time,
    calendar: Calendar<Event>,
    store: Store,
    ports: Vec<Port>,
    /// Each node's first port.
    first_ports: Vec<PortId>,
    switches: Vec<Switch<'a>>,
    ingresses: Vec<Ingress>,
    nics: Vec<Nic>,
    ends: Vec<Ends>,
    pacing: Vec<Pacing>,
    /// The flows still to start, the first at the end.
    unstarted: Vec<FlowId>,
    active: usize,
    last_progress: Time,
    /// How long active flows may go without progress.
    patience: Time,
    /// What waits for the external nodes.
    inputs: VecDeque<(Time, NodeId, Input)>,
    observer: Option<Observer<'a>>,
    counters: Counters,
    peak: Peak,
    ending: Option<Ending>,
}

impl<'a> Fabric<'a> {
    /// The fabric before its first flow.
    pub fn new(plan: &'a Plan) -> Self {
        let (setup, topology) = (plan.setup(), plan.topology());
        let links = topology.nodes().flat_map(|node| topology.ports(node)).map(|port| port.link);
        let longest_hop = links.map(|link| link.delay + link.rate.time_for(Bytes(u64::from(setup.mtu) + 128))).max();
        let longest_hop = longest_hop.unwrap_or_default();
        let mut unstarted: Vec<_> = (0..setup.flows.len() as FlowId).collect();
        unstarted.sort_by_key(|&flow| Reverse((setup.flows[flow as usize].start, flow)));
        let mut fabric = Self {
            plan,
            setup,
            dcqcn: Dcqcn::new(setup.dcqcn),
            random: rand_pcg::Pcg32::seed_from_u64(setup.seed),
            now: Time(0),
            calendar: Calendar::new(longest_hop.max(Time::us(8))),
            store: Store::default(),
            ports: Vec::new(),
            first_ports: Vec::new(),
            switches: Vec::new(),
            ingresses: Vec::new(),
            nics: Vec::new(),
            ends: Vec::with_capacity(unstarted.len()),
            pacing: Vec::with_capacity(unstarted.len()),
            unstarted,
            active: 0,
            last_progress: Time(0),
            patience: Time(8 * (setup.timeout + *setup.fetch_latency.end()).0 + 64 * longest_hop.0)
                .max(Time::us(100_000)),
            inputs: VecDeque::new(),
            observer: None,
            counters: Counters::default(),
            peak: Peak { node: NodeId(0), port: 0, bytes: Bytes(0) },
            ending: None,
        };
        fabric.add_ports();
        (0..setup.flows.len() as FlowId).for_each(|flow| fabric.add_flow(flow));
        fabric.calendar.push(plan.first_start(), Action::Start.on(0));
        fabric.calendar.push(plan.first_start(), Action::Watchdog.on(0));
        fabric
    }

    /// Shows `observer` every packet and PFC frame that reaches a host, with the time of its last bit.
    pub fn observe(mut self, observer: impl FnMut(Time, &Packet) + 'a) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Runs until the flows end.
    ///
    /// # Panics
    /// If the plan has external nodes, which need [`Self::run_with`].
    pub fn run(mut self) -> Outcome {
        assert!(self.setup.external.is_empty(), "a plan with external nodes needs Fabric::run_with");
        self.advance(NEVER);
        self.into_outcome()
    }

    /// Handles every event up to `time`, unless the run ends first.
    #[inline]
    fn advance(&mut self, time: Time) {
        let limit = time.min(self.setup.stop);
        while self.ending.is_none() {
            let Some((now, event)) = self.calendar.pop(limit) else {
                self.now = limit;
                self.ending = (time > limit).then_some(Ending::Stopped);
                return;
            };
            self.now = now;
            let (action, subject, detail) = event.unpack();
            match action {
                Action::Arrive => self.arrive(subject, detail),
                Action::Serve => self.wake(subject),
                Action::PauseEnd => self.end_pauses(subject),
                Action::Refresh => self.refresh_pauses(subject),
                Action::Fetched => self.fetched(subject, detail),
                Action::Timeout => self.check_timeout(subject),
                Action::RateTimer => self.rate_timer(subject),
                Action::CnpTimer => self.notify(subject, false),
                Action::Start => self.start_flows(),
                Action::Watchdog => self.watch(),
            }
        }
    }

    #[inline]
    fn arrive(&mut self, port: PortId, id: PacketId) {
        let Port { owner, node, index, .. } = self.ports[port as usize];
        if let Owner::Switch { switch, ingress } = owner
            && self.store[id].packet.kind != Kind::Pfc
        {
            return self.forward(switch, ingress, id);
        }
        let packet = self.store.take(id);
        if let (Owner::Nic(_) | Owner::ExternalNic, Some(observer)) = (owner, &mut self.observer) {
            observer(self.now, &packet);
        }
        if let Owner::ExternalNic | Owner::ExternalSwitch = owner {
            self.inputs.push_back((self.now, node, Input::Arrival { port: index, packet }));
        }
        match (owner, packet.kind) {
            (Owner::ExternalSwitch, _) | (Owner::ExternalNic, Kind::Pfc) => {}
            (_, Kind::Pfc) => self.obey(port, packet.pause()),
            _ => self.receive(&packet),
        }
    }

    fn start_flows(&mut self) {
        while let Some(&flow) = self.unstarted.last() {
            let start = self.setup.flows[flow as usize].start;
            if start > self.now {
                return self.calendar.push(start, Action::Start.on(0));
            }
            self.unstarted.pop();
            if self.active == 0 {
                self.last_progress = self.now;
            }
            self.active += 1;
            self.post(flow);
        }
        self.end_if_complete();
    }

    fn end_if_complete(&mut self) {
        if self.active == 0 && self.unstarted.is_empty() {
            self.ending = Some(Ending::Completed);
        }
    }

    /// Ends a run that is deadlocked or loses everything, which renewed pauses and timeouts would keep going for ever.
    fn watch(&mut self) {
        let deadline = if self.active == 0 { self.now } else { self.last_progress } + self.patience;
        if deadline <= self.now {
            self.ending = Some(Ending::Stalled(self.patience));
        }
        self.calendar.push(deadline, Action::Watchdog.on(0));
    }

    fn into_outcome(mut self) -> Outcome {
        let events = self.calendar.waiting().map(|event| event.unpack());
        let on_links =
            events.filter(|&(action, _, id)| action == Action::Arrive && self.store[id].packet.kind != Kind::Pfc);
        let in_switches = self.ports.iter().filter(|port| matches!(port.owner, Owner::Switch { .. }));
        let queued: usize = in_switches.map(|port| port.queues.count(&self.store)).sum();
        let untaken = self.inputs.iter().filter(|(_, node, input)| {
            self.setup.topology.is_switch(*node)
                && matches!(input, Input::Arrival { packet, .. } if packet.kind != Kind::Pfc)
        });
        self.counters.in_flight = (on_links.count() + queued + untaken.count()) as u64;
        Outcome {
            ending: self.ending.unwrap_or(Ending::Aborted),
            end: self.now,
            flows: self.ends.iter().map(Ends::outcome).collect(),
            counters: self.counters,
            peak: (self.peak.bytes > Bytes(0)).then_some(self.peak),
        }
    }
}
