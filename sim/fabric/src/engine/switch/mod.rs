//! The model's switch: output queues over a shared buffer. Its decisions are those of `weir_model::switch`.
//!
//! Most of the time a switch is *calm*: it holds too little for any input to reach its threshold, and no pause is in
//! force. Its outputs then cannot affect each other, so it keeps no accounts and no events, and serves an output only
//! when a packet comes for it. Otherwise it is under [`pressure`], and does everything in order of time. The results are
//! the same either way.

mod pressure;
mod routes;

use weir_model::switch::{Ecn, Random};
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

use self::pressure::Pressure;
use self::routes::Routes;
use super::port::{Port, Queued};
use super::wires::Batch;
use super::{NEVER, Shared};
use crate::algorithm::{Departure, Hop, Note};
use crate::packet::{CONGESTED, CONTROL_LANE};
use crate::{DropCause, Kind, Packet, Peak, Plan, SwitchPlan};

/// Building the accounts takes a walk through the queues, so they are kept for this many slices after the last need.
const COOLING_SLICES: u32 = 32;

pub(super) struct Switch<'a> {
    plan: &'a SwitchPlan,
    pub outputs: Outputs,
    routes: Routes<'a>,
    /// While it holds less than this, no input can be at its threshold.
    calm_limit: Bytes,
    /// What it held at the end of its last slice.
    held: Bytes,
    cooling: u32,
    pub pressure: Option<Box<Pressure<'a>>>,
}

pub(super) struct Outputs {
    node: NodeId,
    /// The number of its port 0 across the fabric.
    first_port: u32,
    pub ports: Vec<Port>,
    marking: Vec<(Ecn, Random)>,
    /// No port marks up to this length.
    lowest_kmin: Bytes,
    pub peak: Peak,
}

impl<'a> Switch<'a> {
    pub fn new(fabric: &'a Plan, node: NodeId, plan: &'a SwitchPlan, first_port: u32, ports: Vec<Port>) -> Self {
        let shift = plan.ports.iter().map(|port| port.allowance.shift).max().unwrap_or(0);
        let outputs = Outputs {
            node,
            first_port,
            ports,
            marking: plan.ports.iter().map(|port| (port.ecn, port.random)).collect(),
            lowest_kmin: plan.ports.iter().map(|port| port.ecn.kmin).min().unwrap_or_default(),
            peak: Peak { node, port: 0, bytes: Bytes(0) },
        };
        let calm_limit = Bytes(plan.pool.size.0 / ((1 << shift) + 1));
        Self {
            plan,
            outputs,
            routes: Routes::new(fabric, node, plan),
            calm_limit,
            held: Bytes(0),
            cooling: 0,
            pressure: None,
        }
    }

    #[cfg(test)]
    pub fn never_calm(&mut self) {
        self.calm_limit = Bytes(0);
    }

    /// Does all that falls before `end`, and returns when it next has something to do.
    pub fn run(&mut self, shared: &mut Shared, batch: &Batch, end: Time) -> Time {
        let (arriving, has_pfc) = batch.packets().iter().fold((0, false), |(bytes, has_pfc), packet| {
            (bytes + u64::from(packet.len), has_pfc | (packet.kind == Kind::Pfc))
        });
        let has_pauses = || self.pressure.as_ref().is_some_and(|pressure| pressure.has_pauses(&self.outputs));
        if has_pfc || self.held + Bytes(arriving) >= self.calm_limit || has_pauses() {
            self.cooling = COOLING_SLICES;
        }
        let next = if self.cooling > 0 {
            self.cooling -= 1;
            let pressure = self.pressure.get_or_insert_with(|| Box::new(Pressure::new(self.plan, &self.outputs)));
            pressure.run(&mut self.outputs, &mut self.routes, shared, batch, end)
        } else {
            self.pressure = None;
            self.run_calmly(shared, batch, end)
        };
        self.held = Bytes(self.outputs.ports.iter().map(|port| port.queued.0).sum());
        shared.flush_departures();
        next
    }

    fn run_calmly(&mut self, shared: &mut Shared, batch: &Batch, end: Time) -> Time {
        let outputs = &mut self.outputs;
        for (now, ingress, packet) in batch.arrivals() {
            let Some(output) = self.routes.output(packet) else {
                shared.drop(packet, DropCause::NoRoute);
                continue;
            };
            outputs.drain(shared, output, now);
            let port = &outputs.ports[output];
            if port.waiting == 0 && port.link.free_at <= now {
                outputs.depart(shared, output, now, *packet, Bytes(0));
            } else {
                outputs.enqueue(output, *packet, ingress);
            }
        }
        let mut next = NEVER;
        for output in 0..outputs.ports.len() {
            outputs.drain(shared, output, end);
            let port = &outputs.ports[output];
            next = next.min(if port.waiting == 0 { NEVER } else { port.link.free_at });
        }
        next
    }
}

impl Outputs {
    /// Sends what starts before `limit`, from a port that is not paused.
    #[inline(always)]
    fn drain(&mut self, shared: &mut Shared, output: usize, limit: Time) {
        loop {
            let port = &mut self.ports[output];
            let start = port.link.free_at;
            if (port.waiting == 0) | (start >= limit) {
                return;
            }
            let (Queued { packet, .. }, left) = port.pop();
            self.depart(shared, output, start, packet, left);
        }
    }

    #[inline(always)]
    fn enqueue(&mut self, output: usize, packet: Packet, ingress: u16) {
        let bytes = self.ports[output].push(packet, ingress);
        if bytes > self.peak.bytes && packet.lane != CONTROL_LANE {
            (self.peak.port, self.peak.bytes) = (output as u16, bytes);
        }
    }

    /// Marks and sends a packet that leaves `left` bytes in its lane.
    #[inline(always)]
    fn depart(&mut self, shared: &mut Shared, output: usize, now: Time, mut packet: Packet, left: Bytes) {
        let port = &mut self.ports[output];
        if left > self.lowest_kmin && packet.kind == Kind::Data && packet.lane != CONTROL_LANE {
            let (ecn, random) = &mut self.marking[output];
            packet.marks |= if ecn.marks(left, random.draw()) { CONGESTED } else { 0 };
        }
        if packet.note != Note::NONE && packet.kind == Kind::Data {
            let hop = Hop { now, rate: port.rate, sent: Bytes(port.link.sent), queue: port.queued };
            shared.departures.push(Departure { note: packet.note, port: self.first_port + output as u32, hop });
        }
        shared.wires.transmit(&mut port.link, now, packet);
    }
}
