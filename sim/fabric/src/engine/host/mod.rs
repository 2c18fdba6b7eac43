//! Hosts: the transport of each connection, over a NIC that is either the model's or external.
//!
//! The two speak only through doorbells, grants, reports and ready packets. An in-line core makes the first three for
//! itself, and the transport is then an engine that only offers it frames.

mod agents;
mod engine;
mod inline;
mod nic;
mod pacer;
mod probe_timer;
mod receiving;
mod reordering;
mod retransmit_timer;
mod sending;
mod source;
mod timeouts;
mod turns;
mod unsent;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use rand::SeedableRng;
use weir_model::frame::Count;
use weir_model::inline::GapFinder;
use weir_model::nic::notification::{LossBucket, Spacing};
use weir_model::nic::{Grant, LossySettings, PacerSettings};
use weir_model::units::Time;
use weir_routing::NodeId;

use self::agents::Agent;
use self::engine::Engine;
use self::inline::Core;
use self::nic::Nic;
pub(super) use self::nic::Qp;
use self::receiving::Receiver;
use super::arrival::Arrival;
use super::fifo::Fifo;
use super::port::Port;
use super::{Input, NEVER, Shared};
use crate::packet::End;
use crate::{Kind, Packet, Plan, Recovery};

/// Timers are never cancelled: one that was overtaken finds nothing to do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    /// The first of the host's `starts` has come.
    Start,
    /// A flow that this one waits for is complete.
    Release(u32),
    EndPauses(u16),
    /// The oldest grant's data is fetched. The number keeps grants of one time in order.
    Fetched(u64, End, u32),
    Timeout(End),
    Algorithm(End),
    Cnp(End),
    Ack(End),
    /// One of the host's `agents` has asked for it.
    Agent(u16),
    /// A port's engine may offer a frame.
    Offer(u16),
    /// Its in-line core has had the time to take that, or has more room.
    Intake(u16),
    /// A frame there may have waited for `hold_limit`.
    Overdue(End),
    /// Its sweep comes round, and may find it jammed.
    Sweep(u16),
}

pub(super) struct Host {
    node: NodeId,
    pub is_external: bool,
    /// Its transport rings the model's NIC, which is neither external nor in line.
    is_direct: bool,
    /// The time of the last thing that it did.
    now: Time,
    nics: Vec<Nic>,
    /// For each port, if its NIC is in line. An external host has no cores.
    engines: Vec<Engine>,
    cores: Vec<Core>,
    pacing: PacerSettings,
    lossy: LossySettings,
    agents: Vec<Agent>,
    /// The counts that one of those is sending.
    counts: Vec<(u32, Count)>,
    /// If it has agents, the port of the last packet.
    last_port: u16,
    /// When the first of `timers` is due.
    pub next_timer: Time,
    timers: BinaryHeap<Reverse<(Time, Timer)>>,
    /// The flows that it has yet to post, the first at the end.
    starts: Vec<u32>,
    grants: u64,
    random: rand_pcg::Pcg32,
}

/// The state of all connections. Each part is touched only by the host that it is at.
pub(super) struct Connections {
    /// For each end, what sends its data: from its first message until its last is acknowledged.
    pub qps: Vec<Option<Box<Qp>>>,
    rest: Rest,
}

/// All but the QPs, so that one of those can be borrowed beside it.
struct Rest {
    /// For each connection.
    receivers: Vec<Receiver>,
    /// For each end under selective repeat, the packets that wait behind a gap, by their number.
    early: Vec<BTreeMap<u64, Packet>>,
    /// For each end.
    spacings: Vec<Spacing>,
    /// For each end, if NICs are in line.
    gap_finders: Vec<GapFinder>,
    /// For each end that has found a gap.
    buckets: BTreeMap<End, LossBucket>,
    /// For each flow, how many things it waits for: its time, and perhaps another flow.
    waits: Vec<u8>,
    /// A flow, and one that waits for it, in ascending order.
    followers: Vec<(u32, u32)>,
    /// The last count for each end that has yet to send.
    counts: BTreeMap<End, Count>,
    /// The flows of each announced incast that has yet to arrive, by its receiver and label.
    announced: BTreeMap<(NodeId, u32), Vec<u32>>,
}

impl Connections {
    pub(super) fn new(plan: &Plan) -> Self {
        let (flows, count) = (&plan.setup().flows, plan.connections.len());
        let mut followers: Vec<_> = (0..).zip(flows).filter_map(|(index, flow)| Some((flow.after?, index))).collect();
        followers.sort_unstable();
        let mut announced = BTreeMap::<_, Vec<_>>::new();
        let is_inline = plan.setup().inline.is_some();
        let is_heard = |control| plan.setup().algorithm(control).is_some_and(|it| it.traits.hears_announcements);
        for (index, flow) in (0..).zip(flows).filter(|(_, flow)| !is_inline && is_heard(flow.control)) {
            flow.announced.into_iter().for_each(|label| announced.entry((flow.to, label)).or_default().push(index));
        }
        let rest = Rest {
            counts: BTreeMap::new(),
            announced,
            receivers: (0..count).map(|connection| Receiver::new(plan, End::requester(connection).peer())).collect(),
            early: vec![BTreeMap::new(); if plan.setup().recovery == Recovery::GoBackN { 0 } else { 2 * count }],
            spacings: vec![Default::default(); 2 * count],
            gap_finders: vec![GapFinder::default(); if is_inline { 2 * count } else { 0 }],
            buckets: BTreeMap::new(),
            waits: flows.iter().map(|flow| 1 + u8::from(flow.after.is_some())).collect(),
            followers,
        };
        Self { qps: std::iter::repeat_with(|| None).take(2 * count).collect(), rest }
    }
}

type Qps = [Option<Box<Qp>>];

/// A host at work, with all that it needs. Each file beside this one adds a part of its behaviour.
struct Context<'v, 'a> {
    host: &'v mut Host,
    shared: &'v mut Shared<'a>,
    plan: &'a Plan,
    rest: &'v mut Rest,
}

impl Host {
    /// A host that posts `flows`.
    pub(super) fn new(plan: &Plan, node: NodeId, is_external: bool, ports: Vec<Port>, mut flows: Vec<u32>) -> Self {
        let start = |flow: u32| plan.setup().flows[flow as usize].start;
        flows.sort_unstable_by_key(|&flow| Reverse((start(flow), flow)));
        let (inline, mut pacing) = (plan.setup().inline.zip(plan.inline(node)), plan.setup().pacer);
        if inline.is_some() {
            pacing.packet_overhead = 0;
        }
        let each_port =
            || ports.iter().filter_map(|port| inline.map(|(it, settings)| (it.buffer, settings, port.rate)));
        Self {
            node,
            is_external,
            is_direct: !is_external && inline.is_none(),
            engines: each_port().map(|_| Engine::default()).collect(),
            cores: each_port()
                .filter(|_| !is_external)
                .map(|(buffer, settings, rate)| Core::new(buffer, settings, rate))
                .collect(),
            pacing,
            now: Time(0),
            next_timer: flows.last().map_or(NEVER, |&flow| start(flow)),
            agents: if is_external { Vec::new() } else { agents::at(plan, node) },
            counts: Vec::new(),
            last_port: 0,
            nics: ports.into_iter().map(|port| Nic::new(port, plan)).collect(),
            lossy: plan.lossy(node),
            timers: flows.last().map(|&flow| Reverse((start(flow), Timer::Start))).into_iter().collect(),
            starts: flows,
            grants: 0,
            random: rand_pcg::Pcg32::seed_from_u64(plan.setup().seed.rotate_left(32) ^ u64::from(node.0)),
        }
    }

    pub(super) fn port(&self, index: u16) -> &Port {
        &self.nics[usize::from(index)].port
    }

    pub(super) fn port_mut(&mut self, index: u16) -> &mut Port {
        &mut self.nics[usize::from(index)].port
    }

    fn set_timer(&mut self, time: Time, timer: Timer) {
        self.next_timer = self.next_timer.min(time);
        self.timers.push(Reverse((time, timer)));
    }

    /// Does all that falls before `end`, and returns when it next has something to do.
    pub(super) fn run(
        &mut self,
        shared: &mut Shared,
        connections: &mut Connections,
        ports: Range<usize>,
        batch: &mut Fifo,
        end: Time,
    ) -> Time {
        if ports.len() != 1 {
            let next_arrival = shared.wires.gather(ports, end, batch);
            return self.run_until(shared, connections, batch.waiting(), end).0.min(next_arrival);
        }
        // One wire is in order as it is.
        let mut wire = std::mem::take(&mut shared.wires.wires[ports.start]);
        let (next, left) = self.run_until(shared, connections, wire.waiting(), end);
        wire.take(wire.len() - left);
        shared.wires.wires[ports.start] = wire;
        next
    }

    /// Also returns how many of the arrivals are left for later.
    #[inline(never)]
    fn run_until(
        &mut self,
        shared: &mut Shared,
        connections: &mut Connections,
        mut arrivals: &[Arrival],
        end: Time,
    ) -> (Time, usize) {
        let qps = &mut connections.qps[..];
        let mut context = Context { host: self, plan: shared.plan, shared, rest: &mut connections.rest };
        loop {
            let time = arrivals.first().map_or(NEVER, |arrival| arrival.stamp.time());
            let next = context.catch_up(qps, time.min(end));
            let (true, [arrival, rest @ ..]) = (time < end, arrivals) else { return (next.min(time), arrivals.len()) };
            (context.host.now, arrivals) = (time, rest);
            context.arrive(qps, arrival);
        }
    }

    /// Takes an external NIC's grant.
    pub(super) fn grant(&mut self, shared: &mut Shared, connections: &mut Connections, now: Time, grant: Grant) {
        let end = shared.plan.ends[self.node.index()][usize::from(grant.qp)];
        self.hear(shared, connections, now, |context, qps| {
            let mut qp = qps[end.index()].as_deref_mut();
            qp.iter_mut().for_each(|qp| context.take_advice(qp, grant.timeout));
            context.fetch(qp, end, grant.allowance);
        });
    }

    /// An external in-line core has taken the frame on offer.
    pub(super) fn frame_taken(&mut self, shared: &mut Shared, connections: &mut Connections, now: Time) {
        self.hear(shared, connections, now, |context, qps| context.offer(qps, 0));
    }

    /// It asks that a QP be held, or no longer.
    pub(super) fn hold(
        &mut self,
        shared: &mut Shared,
        connections: &mut Connections,
        now: Time,
        qp: u16,
        is_held: bool,
    ) {
        let end = shared.plan.ends[self.node.index()][usize::from(qp)];
        self.hear(shared, connections, now, |context, qps| {
            qps[end.index()].iter_mut().for_each(|qp| context.hold(qp, is_held));
        });
    }

    fn hear(
        &mut self,
        shared: &mut Shared,
        connections: &mut Connections,
        now: Time,
        act: impl FnOnce(&mut Context, &mut Qps),
    ) {
        self.now = now;
        act(&mut Context { host: self, plan: shared.plan, shared, rest: &mut connections.rest }, &mut connections.qps);
        shared.wires.agenda.wake(self.node.index(), self.next_timer);
    }
}

impl Context<'_, '_> {
    /// Runs timers and sends packets until `limit`, and returns the time of the next of those.
    #[inline(always)]
    fn catch_up(&mut self, qps: &mut Qps, limit: Time) -> Time {
        loop {
            let Host { next_timer: timer, now, ref nics, .. } = *self.host;
            let (sending, port) = match &nics[..] {
                [nic] => (nic.next_action(), 0),
                nics => nics.iter().map(Nic::next_action).zip(0..).min().unwrap_or((NEVER, 0)),
            };
            let next = timer.min(sending).max(now);
            if next >= limit {
                return next;
            }
            self.host.now = next;
            if timer <= next { self.run_timer(qps) } else { self.serve(qps, port) }
        }
    }

    #[inline(never)]
    fn run_timer(&mut self, qps: &mut Qps) {
        let Some(Reverse((now, timer))) = self.host.timers.pop() else { return };
        self.host.next_timer = self.host.timers.peek().map_or(NEVER, |Reverse((time, _))| *time);
        match timer {
            Timer::Start => self.start_flow(qps),
            Timer::Release(flow) => self.release(qps, flow),
            Timer::EndPauses(port) => {
                self.host.port_mut(port).end_pauses(now);
                self.host.nics[usize::from(port)].refresh();
            }
            Timer::Fetched(_, end, allowance) => self.fetched(qps[end.index()].as_deref_mut(), end, allowance),
            Timer::Timeout(end) => self.check_timeout(&mut qps[end.index()]),
            Timer::Algorithm(end) => qps[end.index()].iter_mut().for_each(|qp| self.algorithm_timer(qp)),
            Timer::Cnp(end) => self.notify(end, false),
            Timer::Ack(end) => self.check_held_ack(qps, end),
            Timer::Agent(index) => self.call_agent(index.into(), |agent, port| agent.hooks.on_timer(port)),
            Timer::Offer(port) => self.offer(qps, port),
            Timer::Intake(port) => self.end_intake(qps, port),
            Timer::Sweep(port) => self.sweep(qps, port),
            Timer::Overdue(end) => qps[end.index()].iter_mut().for_each(|qp| self.release_overdue(qp)),
        }
    }

    #[inline(always)]
    fn arrive(&mut self, qps: &mut Qps, Arrival { stamp, packet }: &Arrival) {
        if !self.host.is_direct | self.shared.records.arrivals.is_some() {
            self.show(qps, stamp.port(), packet);
        }
        if !self.host.agents.is_empty() {
            self.tell_agents(stamp.port(), packet);
        }
        if packet.kind == Kind::Pfc {
            return self.obey(stamp.port(), packet);
        }
        self.shared.records.counters.delivered += 1;
        if packet.kind == Kind::Data && packet.to.side() == 1 {
            self.take_request(qps, packet);
        } else {
            self.take_reply(&mut qps[packet.to.index()], packet);
        }
    }

    #[cold]
    fn show(&mut self, qps: &mut Qps, port: u16, packet: &Packet) {
        self.shared.records.arrivals.iter_mut().for_each(|log| log.push((self.host.now, self.host.node, *packet)));
        if self.host.is_external {
            self.tell(Input::Arrival { port, packet: *packet });
        } else if !self.host.is_direct {
            self.snoop(qps, packet);
        }
    }

    #[cold]
    fn obey(&mut self, port: u16, packet: &Packet) {
        let host = &mut *self.host;
        if let Some(end) = self.shared.records.obey(host.now, host.node, port, host.port_mut(port), packet.pause()) {
            host.set_timer(end, Timer::EndPauses(port));
        }
        host.nics[usize::from(port)].refresh();
    }

    #[cold]
    fn tell(&mut self, input: Input) {
        self.shared.inputs.push_back((self.host.now, self.host.node, input));
    }

    /// An end's index on its NIC. Only external NICs read it, and theirs fit 16 bits.
    fn index_on_nic(&self, end: End) -> u16 {
        self.plan.qp_index(end) as u16
    }
}
