//! The event path, for a switch whose buffer may matter: it charges each packet to its input, and sends and obeys PFC.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use weir_model::frame::{PRIORITIES, Pfc};
use weir_model::switch::{Account, Admission, Allowance, Pool};
use weir_model::units::{Bytes, Time};
use weir_setup::CONTROL_LANE;

use super::routes::Routes;
use super::{NEVER, Outputs, Shared};
use crate::algorithm::{FeedbackHandle, HopRecord};
use crate::engine::arrival::Arrival;
use crate::packet::{Pause, TOKEN};
use crate::{DropCause, Holdings, Kind, Packet, SwitchPlan};

/// A pause asks for the longest time, and is renewed when half of that has passed.
const PAUSE_QUANTA: u16 = u16::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    EndPauses,
    Renew,
    Serve,
}

/// One port's share of the buffer, and what it has told its peer.
#[derive(Clone)]
struct Input<'a> {
    allowance: &'a Allowance,
    accounts: [Account; PRIORITIES],
    /// A bit for each priority whose pause or resume the peer has yet to be told.
    owed: u8,
    /// When each priority's pause last began or ended.
    changed_at: [Time; PRIORITIES],
    renew_at: Time,
    /// Whether the port has a `Serve` event.
    is_scheduled: bool,
}

impl Input<'_> {
    fn paused(&self) -> u8 {
        self.accounts.iter().rfold(0, |paused, account| paused << 1 | u8::from(account.is_paused()))
    }
}

pub(super) struct EventPath<'a> {
    pool: Pool,
    inputs: Vec<Input<'a>>,
    /// How many accounts are paused.
    paused: usize,
    events: BinaryHeap<Reverse<(Time, Action, u16)>>,
}

impl<'a> EventPath<'a> {
    /// The accounts of a switch that has been on the fast path, so that all it holds is within its thresholds.
    pub(super) fn new(plan: &'a SwitchPlan, outputs: &Outputs) -> Self {
        let input = |allowance| Input {
            allowance,
            accounts: Default::default(),
            owed: 0,
            changed_at: Default::default(),
            renew_at: NEVER,
            is_scheduled: false,
        };
        let inputs = plan.ports.iter().map(|port| input(&port.allowance)).collect();
        let mut event_path = Self { pool: plan.pool, inputs, paused: 0, events: BinaryHeap::new() };
        for (output, port) in outputs.ports.iter().enumerate() {
            for Arrival { stamp, packet } in port.lanes[..PRIORITIES].iter().flat_map(|lane| lane.packets.waiting()) {
                let Input { allowance, accounts, .. } = &mut event_path.inputs[usize::from(stamp.port())];
                accounts[usize::from(packet.lane)].admit(
                    Bytes(packet.len.into()),
                    plan.pool.size,
                    allowance,
                    &mut event_path.pool,
                );
            }
            event_path.schedule(outputs, output, Time(0));
        }
        event_path
    }

    pub(super) fn has_pauses(&self, outputs: &Outputs) -> bool {
        self.paused > 0
            || outputs.ports.iter().zip(&self.inputs).any(|(port, input)| port.paused != 0 || input.owed != 0)
    }

    pub(super) fn run(
        &mut self,
        outputs: &mut Outputs,
        routes: &mut Routes,
        shared: &mut Shared,
        batch: &[Arrival],
        end: Time,
    ) -> Time {
        for (index, arrival) in batch.iter().enumerate() {
            let (now, ingress, packet) = (arrival.stamp.time(), arrival.stamp.port(), &arrival.packet);
            self.catch_up(outputs, shared, now);
            if packet.kind == Kind::Pfc {
                shared.wires.pfc_frames[outputs.node.index()] -= 1;
                let end = shared.records.obey(
                    now,
                    outputs.node,
                    ingress,
                    &mut outputs.ports[usize::from(ingress)],
                    packet.pause(),
                );
                self.events.extend(end.map(|end| Reverse((end, Action::EndPauses, ingress))));
                self.schedule(outputs, ingress.into(), now);
                continue;
            }
            let is_alone = batch.get(index + 1).is_none_or(|next| next.stamp.time() > now);
            if let Err(cause) = self.forward(outputs, routes, shared, arrival, is_alone) {
                shared.records.drop(&mut shared.laws, arrival, cause);
            }
        }
        self.catch_up(outputs, shared, end)
    }

    /// Handles the events before `limit`, and returns the time of the next.
    #[inline]
    fn catch_up(&mut self, outputs: &mut Outputs, shared: &mut Shared, limit: Time) -> Time {
        while let Some(&Reverse((now, action, port))) = self.events.peek() {
            if now >= limit {
                return now;
            }
            self.events.pop();
            let port = usize::from(port);
            let input = &mut self.inputs[port];
            match action {
                Action::EndPauses => outputs.ports[port].end_pauses(now),
                Action::Renew if input.renew_at == now => input.owed |= input.paused(),
                Action::Renew => {}
                Action::Serve => {
                    if input.owed != 0 {
                        self.send_pfc(outputs, shared, port, now);
                    } else if outputs.ports[port].sendable() != 0 {
                        let (queued, left) = outputs.ports[port].pop();
                        self.depart(outputs, shared, port, now, &queued, left);
                    }
                    self.inputs[port].is_scheduled = false;
                }
            }
            self.schedule(outputs, port, now);
        }
        NEVER
    }

    /// Has a port served as soon as its wire is free, if it has something to send.
    #[inline]
    fn schedule(&mut self, outputs: &Outputs, output: usize, now: Time) {
        let (port, input) = (&outputs.ports[output], &mut self.inputs[output]);
        if !input.is_scheduled && (port.sendable() != 0 || input.owed != 0) {
            input.is_scheduled = true;
            self.events.push(Reverse((port.link.free_at.max(now), Action::Serve, output as u16)));
        }
    }

    /// Routes and admits a packet. If no other comes at the same instant, it can take a free wire at once.
    #[inline]
    fn forward(
        &mut self,
        outputs: &mut Outputs,
        routes: &mut Routes,
        shared: &mut Shared,
        queued: &Arrival,
        is_alone: bool,
    ) -> Result<(), DropCause> {
        let (mut queued, mut output) = (*queued, routes.output(&queued.packet).ok_or(DropCause::NoRoute)?);
        let mut may_be_spared = true;
        if let Some(detours) = &mut outputs.detours
            && let Some(detour) = detours.route(shared.plan, routes, &outputs.ports, &queued, output)
        {
            (output, queued.packet.marks) = (detour.port.into(), queued.packet.marks - TOKEN);
            shared.records.counters.deflections += u64::from(detour.is_new);
            may_be_spared = false;
        }
        let (now, ingress, packet, queued) = (queued.stamp.time(), queued.stamp.port(), &queued.packet, &queued);
        if packet.lane != CONTROL_LANE {
            let is_short = may_be_spared
                && self.inputs[output].allowance.is_short(outputs.ports[output].lanes[usize::from(packet.lane)].bytes);
            let (pool, Input { allowance, accounts, .. }) = (&mut self.pool, &mut self.inputs[usize::from(ingress)]);
            let mut allowance = **allowance;
            allowance.lossless = shared.plan.setup().switch.is_lossless(packet.lane);
            let (account, allowance) = (&mut accounts[usize::from(packet.lane)], &allowance);
            let threshold = pool.threshold_towards(is_short, allowance);
            if account.admit(Bytes(packet.len.into()), threshold, allowance, pool) == Admission::Dropped {
                return Err(if allowance.lossless { DropCause::HeadroomFull } else { DropCause::BufferFull });
            }
            if account.pause(pool.threshold(allowance), allowance) {
                self.paused += 1;
                self.announce(outputs, now, queued);
            }
            if !outputs.agents.is_empty() && packet.kind == Kind::Data {
                self.tell_agents(outputs, shared, queued, output);
            }
        }
        let port = &mut outputs.ports[output];
        if is_alone
            && !self.inputs[output].is_scheduled
            && port.link.free_at <= now
            && port.paused >> packet.lane & 1 == 0
        {
            port.note_turn(packet.lane);
            self.depart(outputs, shared, output, now, queued, Bytes(0));
        } else {
            port.push(queued);
            self.schedule(outputs, output, now);
        }
        Ok(())
    }

    /// Their notices go back by the link that the packet came by.
    #[inline]
    fn tell_agents(&mut self, outputs: &mut Outputs, shared: &mut Shared, queued: &Arrival, output: usize) {
        let (Outputs { agents, ports, .. }, ingress) = (&mut *outputs, usize::from(queued.stamp.port()));
        let (queue, mut notices) = (ports[output].lanes[usize::from(queued.packet.lane)].bytes, 0);
        agents.on_enqueue(shared.plan, queued, (output, queue), &mut shared.records.counters.algorithms, |packet| {
            ports[ingress].push(&Arrival { packet, ..*queued });
            notices += 1;
        });
        for _ in 0..notices {
            self.schedule(outputs, ingress, queued.stamp.time());
            shared.records.count_notice();
        }
    }

    /// Marks and sends a packet that leaves `left` bytes in its lane, and frees its share of the buffer.
    #[inline]
    fn depart(
        &mut self,
        outputs: &mut Outputs,
        shared: &mut Shared,
        output: usize,
        now: Time,
        queued: &Arrival,
        left: Bytes,
    ) {
        let (mut packet, port) = (queued.packet, &mut outputs.ports[output]);
        if packet.kind == Kind::Data && packet.lane != CONTROL_LANE {
            outputs.peak.note(output, left);
            if left > outputs.lowest_kmin {
                outputs.marking[output].apply(left, &mut packet);
            }
        }
        if packet.feedback != FeedbackHandle::NONE && packet.kind == Kind::Data {
            let queue = port.lanes.iter().map(|lane| lane.bytes.0).sum();
            let hop = HopRecord { feedback: packet.feedback, slot: 0, now, sent: port.link.sent, queue };
            shared.laws.on_forward(outputs.first_port as usize + output, port.rate, &[hop]);
        }
        outputs.agents.on_dequeue(output, now, Bytes(packet.len.into()));
        shared.wires.transmit(&mut port.link, now, packet);
        if packet.lane != CONTROL_LANE {
            self.release(outputs, now, queued);
        }
    }

    /// Frees a packet's share of the buffer.
    #[inline]
    pub(super) fn release(&mut self, outputs: &Outputs, now: Time, queued @ Arrival { stamp, packet }: &Arrival) {
        let Input { allowance, accounts, .. } = &mut self.inputs[usize::from(stamp.port())];
        let account = &mut accounts[usize::from(packet.lane)];
        account.release(Bytes(packet.len.into()), allowance, &mut self.pool);
        if account.resume(self.pool.threshold(allowance), allowance) {
            self.paused -= 1;
            self.announce(outputs, now, queued);
        }
    }

    /// The account of this packet has been paused or resumed.
    #[cold]
    fn announce(&mut self, outputs: &Outputs, now: Time, Arrival { stamp, packet }: &Arrival) {
        let ingress = stamp.port();
        let input = &mut self.inputs[usize::from(ingress)];
        (input.owed, input.changed_at[usize::from(packet.lane)]) = (input.owed | 1 << packet.lane, now);
        self.schedule(outputs, ingress.into(), now);
    }

    /// Tells the peer the present state of each priority that is owed a frame.
    #[cold]
    fn send_pfc(&mut self, outputs: &mut Outputs, shared: &mut Shared, index: usize, now: Time) {
        let (port, input) = (&mut outputs.ports[index], &mut self.inputs[index]);
        // Every pause in force is repeated, so that one timer serves them all.
        let paused = input.paused();
        let pause = Pause {
            named: std::mem::take(&mut input.owed) | paused,
            paused,
            quanta: if paused == 0 { 0 } else { PAUSE_QUANTA },
        };
        if paused != 0 {
            input.renew_at = now + Pfc::duration(PAUSE_QUANTA / 2, port.rate);
            self.events.push(Reverse((input.renew_at, Action::Renew, index as u16)));
        }
        let (source, len) = (shared.plan.topology().lid(outputs.node), shared.plan.setup().framing.pfc_len());
        shared.records.count_pfc(pause);
        shared.wires.announce_pfc(&port.link);
        shared.wires.transmit(&mut port.link, now, Packet::pfc(source, len, pause));
    }

    /// Its accounts, and the queues that are paused.
    pub(super) fn holdings(&self, outputs: &Outputs) -> Holdings {
        let mut holdings = Holdings::new(self.pool);
        for ((index, input), port) in (0..).zip(&self.inputs).zip(&outputs.ports) {
            for ((priority, account), changed_at) in (0..).zip(input.accounts).zip(input.changed_at) {
                if account != Account::default() {
                    holdings.add_account(index, priority, account, *input.allowance, changed_at);
                }
                let is_paused = port.paused >> priority & 1 != 0;
                for Arrival { stamp, packet } in
                    port.lanes[usize::from(priority)].packets.waiting().iter().take_while(|_| is_paused)
                {
                    holdings.add_queued(index, priority, stamp.port(), Bytes(packet.len.into()));
                }
            }
        }
        holdings
    }
}
