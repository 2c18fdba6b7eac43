//! The model's NIC: it paces QPs, makes and obeys CNPs and obeys PFC. Its laws are those of `weir_model::nic`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use weir_model::frame::{CONTROL_PRIORITY, Opcode, PRIORITIES};
use weir_model::nic::dcqcn::{self, ByteCounter};
use weir_model::nic::notification::Spacing;
use weir_model::nic::pacer::{Ledger, Schedule};
use weir_model::nic::{Doorbell, Moment, PacedRate, Report, ReportKind, Tick};
use weir_model::units::{Rate, Time};

use super::port::Owner;
use super::{Action, Fabric, FlowId, NEVER, PortId};
use crate::{Control, Flow, Kind, Packet};

/// One host port's scheduler.
#[derive(Default)]
pub(super) struct Nic {
    /// A bit for each priority whose `turns` are not empty.
    listed: u8,
    /// For each priority, the bytes on the wire that are granted and not yet sent.
    granted: [u32; PRIORITIES],
    /// For each priority, the QPs that may send, by when their turn comes. QPs that are due thus go round robin. An entry
    /// whose time is not its QP's `turn` is stale.
    turns: [BinaryHeap<Reverse<(Time, FlowId)>>; PRIORITIES],
}

/// The state of what sets a QP's rate. Its hooks are a CNP, a grant and a timer.
enum Law {
    Constant,
    Dcqcn(dcqcn::State, ByteCounter),
}

/// What the NICs at a flow's two ends keep of it.
pub(super) struct Pacing {
    ledger: Ledger,
    schedule: Schedule,
    /// When it is listed to send, or `NEVER`.
    turn: Time,
    priority: u8,
    law: Law,
    /// When the `RateTimer` event that counts is due.
    timer_at: Time,
    spacing: Spacing,
}

impl Pacing {
    pub fn new(flow: &Flow, mtu: u32, rate: Rate) -> Self {
        let rate = PacedRate((rate.0 / PacedRate(1).rate().0) as u32);
        let law = match flow.control {
            Control::None | Control::Fixed(_) => Law::Constant,
            Control::Dcqcn => Law::Dcqcn(dcqcn::State::new(rate), ByteCounter::default()),
        };
        let (ledger, schedule) = (Ledger::new(mtu, flow.window.0 as u32), Schedule::new(rate));
        Self {
            ledger,
            schedule,
            turn: NEVER,
            priority: flow.priority,
            law,
            timer_at: NEVER,
            spacing: Spacing::default(),
        }
    }
}

impl Fabric<'_> {
    pub(super) fn nic_doorbell(&mut self, flow: FlowId, doorbell: Doorbell) {
        self.pacing[flow as usize].ledger.ring(doorbell);
        self.relist(flow);
    }

    #[inline]
    pub(super) fn nic_report(&mut self, flow: FlowId, report: Report) {
        let pacing = &mut self.pacing[flow as usize];
        pacing.ledger.report(report);
        if let (Law::Dcqcn(_, counter), ReportKind::Unused | ReportKind::Cancel) = (&mut pacing.law, report.kind) {
            counter.refund(report.bytes);
        }
        match report.kind {
            ReportKind::Unused => pacing.schedule.refund(report.bytes),
            ReportKind::Cancel => pacing.schedule.refund(report.bytes + self.setup.pacer.packet_overhead),
            _ if pacing.turn != NEVER || !pacing.ledger.may_send() => return,
            _ => pacing.schedule.age(&self.setup.pacer, Moment::at(self.now)),
        }
        self.relist(flow);
    }

    /// Takes an ACK, a NAK or a CNP to send.
    #[inline]
    pub(super) fn nic_control(&mut self, port: PortId, packet: Packet) {
        let priority = if self.setup.acks_pause { packet.priority } else { CONTROL_PRIORITY };
        self.enqueue(port, priority, packet);
        self.serve(port);
    }

    #[inline]
    fn enqueue(&mut self, port: PortId, priority: u8, packet: Packet) {
        let id = self.store.add(packet);
        self.ports[port as usize].queues.push(&mut self.store, priority, id);
    }

    /// Takes the answer to a grant that was given ahead of the wire.
    pub(super) fn nic_fetched(&mut self, flow: FlowId, allowance: u32, packet: Option<Packet>) {
        let (port, nic) = self.nic_of(flow);
        let priority = self.pacing[flow as usize].priority;
        let granted = &mut self.nics[nic as usize].granted[usize::from(priority)];
        *granted -= allowance + self.setup.pacer.packet_overhead;
        if let Some(packet) = packet {
            *granted += u32::from(packet.payload) + self.setup.pacer.packet_overhead;
            self.enqueue(port, priority, packet);
        }
        self.serve(port);
    }

    /// A transport that answers at once is granted a packet when the wire is free. A slower one is granted packets
    /// ahead, up to the cap, and they wait in the port's queues.
    #[inline]
    pub(super) fn serve_nic(&mut self, id: PortId, nic: u32) {
        let grants_ahead = *self.setup.fetch_latency.end() > Time(0);
        let port = &mut self.ports[id as usize];
        if port.free_at <= self.now
            && let Some(queued) = port.queues.pop(&mut self.store, port.paused)
        {
            let packet = &self.store[queued].packet;
            if packet.kind == Kind::Data {
                let wire_bytes = u32::from(packet.payload) + self.setup.pacer.packet_overhead;
                self.nics[nic as usize].granted[usize::from(packet.priority)] -= wire_bytes;
            }
            self.launch(id, self.now, queued);
        }
        while let Some((turn, flow)) = self.next_turn(id, nic) {
            let time = if grants_ahead { turn } else { turn.max(self.ports[id as usize].free_at) };
            if time > self.now {
                self.serve_at(id, time);
                break;
            }
            let Some(allowance) = self.grant(nic, flow) else { continue };
            if grants_ahead {
                let priority = usize::from(self.pacing[flow as usize].priority);
                self.nics[nic as usize].granted[priority] += allowance + self.setup.pacer.packet_overhead;
                self.fetch(flow, allowance);
            } else if let Some(packet) = self.answer(flow, allowance) {
                let packet = self.store.add(packet);
                self.launch(id, self.now, packet);
            }
        }
        let port = &self.ports[id as usize];
        if port.queues.sendable(port.paused) != 0 {
            self.serve_at(id, port.free_at);
        }
    }

    /// The first turn of any priority that is neither paused nor at its cap.
    #[inline]
    fn next_turn(&mut self, port: PortId, nic: u32) -> Option<(Time, FlowId)> {
        let nic = &mut self.nics[nic as usize];
        let (mut open, mut first) = (nic.listed & !self.ports[port as usize].paused, None);
        while open != 0 {
            let priority = open.trailing_zeros() as usize;
            match nic.turns[priority].peek() {
                Some(&Reverse((turn, flow))) if self.pacing[flow as usize].turn != turn => {
                    nic.turns[priority].pop();
                    continue;
                }
                Some(&Reverse(next)) if nic.granted[priority] < self.setup.pacer.grant_cap << 8 => {
                    first = Some(first.map_or(next, |first| next.min(first)));
                }
                Some(_) => {}
                None => nic.listed &= !(1 << priority),
            }
            open &= open - 1;
        }
        first
    }

    /// Gives the QP whose turn it is its allowance, and lists it for the next.
    #[inline]
    fn grant(&mut self, nic: u32, flow: FlowId) -> Option<u32> {
        let pacing = &mut self.pacing[flow as usize];
        self.nics[nic as usize].turns[usize::from(pacing.priority)].pop();
        pacing.turn = NEVER;
        let allowance = pacing.ledger.grant(0)?.allowance;
        pacing.schedule.book(&self.setup.pacer, Moment::at(self.now), allowance);
        if let Law::Dcqcn(_, bytes) = &mut pacing.law
            && bytes.count(self.dcqcn.settings(), allowance)
        {
            self.react(flow, dcqcn::Event::Bytes);
        }
        // Its turn is later than now, and so behind every QP that is already due.
        self.list(nic, flow, self.now + Time(1));
        Some(allowance)
    }

    /// Enters the QP's turn if it may send, and returns the turn if that has changed.
    #[inline]
    fn list(&mut self, nic: u32, flow: FlowId, earliest: Time) -> Option<Time> {
        let (nic, pacing) = (&mut self.nics[nic as usize], &mut self.pacing[flow as usize]);
        let due = pacing.schedule.due().time();
        let keeps_its_place = pacing.turn.max(due) <= self.now;
        let turn = due.max(earliest);
        if keeps_its_place || turn == pacing.turn || !pacing.ledger.may_send() {
            return None;
        }
        pacing.turn = turn;
        nic.turns[usize::from(pacing.priority)].push(Reverse((turn, flow)));
        nic.listed |= 1 << pacing.priority;
        Some(turn)
    }

    /// Lists a QP whose backlog or schedule has changed.
    fn relist(&mut self, flow: FlowId) {
        let (port, nic) = self.nic_of(flow);
        if let Some(turn) = self.list(nic, flow, self.now) {
            self.serve_at(port, turn);
        }
    }

    fn nic_of(&self, flow: FlowId) -> (PortId, u32) {
        let port = self.ends[flow as usize].sender.port;
        let Owner::Nic(nic) = self.ports[port as usize].owner else { unreachable!("the flow's NIC is external") };
        (port, nic)
    }

    pub(super) fn nic_cnp(&mut self, flow: FlowId) {
        self.react(flow, dcqcn::Event::Cnp);
    }

    pub(super) fn rate_timer(&mut self, flow: FlowId) {
        let pacing = &mut self.pacing[flow as usize];
        if pacing.timer_at == self.now && self.ends[flow as usize].outcome.finish.is_none() {
            pacing.timer_at = NEVER;
            self.react(flow, dcqcn::Event::Timer);
        }
    }

    /// Runs the QP's law, and paces it at the result.
    fn react(&mut self, flow: FlowId, event: dcqcn::Event) {
        let pacing = &mut self.pacing[flow as usize];
        let Law::Dcqcn(state, bytes) = &mut pacing.law else { return };
        let (before, now) = (state.rate, Tick::at(self.now));
        if self.dcqcn.advance(state, now) | self.dcqcn.visit(state, now, event) {
            *bytes = ByteCounter::default();
        }
        if let Some(due) = state.next_rate_change().map(Tick::time).filter(|due| *due < pacing.timer_at) {
            pacing.timer_at = due.max(self.now);
            self.calendar.push(pacing.timer_at, Action::RateTimer.on(flow));
        }
        if state.rate != before {
            pacing.schedule.set_rate(state.rate);
            let lowest = &mut self.ends[flow as usize].outcome.lowest_rate;
            *lowest = state.rate.rate().min(*lowest);
            self.relist(flow);
        }
    }

    /// The notification point: sends the CNP that a mark draws, now or when the quiet time ends.
    pub(super) fn notify(&mut self, flow: FlowId, marked: bool) {
        let spacing = &mut self.pacing[flow as usize].spacing;
        let was_owed = spacing.due().is_some();
        if spacing.visit(&self.setup.notification, Tick::at(self.now), marked, true) {
            self.nic_control(self.ends[flow as usize].receiver.port, self.plan.packet(flow, Kind::Cnp, Opcode::CNP, 0));
        } else if let (false, Some(due)) = (was_owed, spacing.due()) {
            self.calendar.push(due.time(), Action::CnpTimer.on(flow));
        }
    }
}
