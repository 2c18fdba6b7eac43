//! A hardware NIC between a host's transport and its link.

use std::collections::VecDeque;

use weir_bench::Bench;
use weir_fabric::{Input, Kind, Packet, Plan};
use weir_model::frame::{CONTROL_PRIORITY, Frame, Opcode, PRIORITIES};
use weir_model::nic::Grant;
use weir_model::units::Cycles;
use weir_routing::NodeId;

use super::node::{ForTransport, Node, Output};
use super::wires::{Wires, patience};
use crate::checker::Checker;
use crate::nic::NicNode;
use crate::{Error, Trace};

pub(super) struct Host {
    nic: NicNode,
    checker: Checker,
    patience: u64,
    /// The transport's packets wait here for room in their priority, where a paused one holds up no other.
    ready: [VecDeque<(Packet, Option<Grant>)>; PRIORITIES],
    /// A bit for each of those queues that is not empty.
    waiting: u8,
    last_served: u8,
    /// Frames from the link, and those of them with a bad FCS.
    received: u32,
    corrupted: u32,
    /// The transport's frames that the core has been given and has not sent.
    held: u64,
}

impl Host {
    pub(super) fn new(plan: &Plan, id: NodeId, name: &str, nic: NicNode) -> Self {
        let (checker, patience) = (Checker::new(name), patience(plan, id));
        Self {
            nic,
            checker,
            patience,
            ready: Default::default(),
            waiting: 0,
            last_served: 0,
            received: 0,
            corrupted: 0,
            held: 0,
        }
    }

    /// Gives the core a frame that it has room for: an ACK if there is one, and otherwise the priorities take turns.
    fn hand_over(&mut self, wires: &mut Wires) {
        let turns = (1..=PRIORITIES as u8).map(|turn| (self.last_served + turn) % PRIORITIES as u8);
        let can_go = |&priority: &u8| self.waiting >> priority & 1 == 1 && self.nic.has_room(priority);
        let Some(priority) = [CONTROL_PRIORITY].into_iter().chain(turns).find(can_go) else { return };
        let queue = &mut self.ready[usize::from(priority)];
        let (packet, grant) = queue.pop_front().expect("a packet waits");
        self.waiting &= !(u8::from(queue.is_empty()) << priority);
        if priority != CONTROL_PRIORITY {
            self.last_served = priority;
        }
        self.held += 1;
        self.nic.send(wires.bytes_of(&packet), grant, false);
    }
}

impl Node for Host {
    fn cycle(&self) -> Cycles {
        self.nic.cycle()
    }

    fn into_bench(self: Box<Self>) -> Bench {
        self.nic.into_bench()
    }

    fn checks(&self) -> u64 {
        self.nic.checks() + self.checker.checks
    }

    fn take(&mut self, input: Input, wires: &mut Wires) {
        match input {
            Input::Arrival { packet, .. } | Input::Corrupted { packet, .. } => {
                let is_bad = matches!(input, Input::Corrupted { .. });
                self.corrupted = self.corrupted.wrapping_add(is_bad.into());
                self.received = self.received.wrapping_add(1);
                self.nic.receive(wires.bytes_of(&packet), is_bad);
            }
            Input::Doorbell(doorbell) => self.nic.ring(doorbell),
            Input::Report(report) => self.nic.report(report),
            Input::Ready { packet, grant, .. } => {
                self.waiting |= 1 << packet.priority();
                self.ready[usize::from(packet.priority())].push_back((packet, grant));
            }
            _ => unreachable!("a NIC has no use for {input:?}"),
        }
    }

    fn step(&mut self, wires: &mut Wires, trace: &mut Trace, outputs: &mut Vec<Output>) -> Result<ForTransport, Error> {
        if self.waiting != 0 {
            self.hand_over(wires);
        }
        self.checker.cycle = self.nic.cycle();
        let step = self.nic.step(trace)?;
        if step.is_slow_restart {
            outputs.push(Output::SlowRestart);
        }
        if step.withheld_mark {
            outputs.push(Output::WithheldMark);
        }
        if step.fell_back {
            outputs.push(Output::Fallback);
        }
        if let Some((frame, start)) = step.sent {
            let packet = wires.packet_of(frame, 0, &mut self.checker)?;
            self.held -= u64::from(!matches!(packet.kind(), Kind::Cnp | Kind::Count));
            outputs.push(Output::Sent { port: 0, start, packet });
        }
        Ok(ForTransport { grant: step.grant, rate: step.rate.map(|(qp, rate)| (qp, rate.rate())) })
    }

    fn idle(&mut self) -> Result<(), Error> {
        if let Some((frame, _)) = self.nic.step(&mut Trace::part())?.sent {
            let is_own = matches!(Frame::parse(frame), Ok(Frame::Roce(roce)) if matches!(roce.bth.opcode, Opcode::CNP | Opcode::COUNT));
            self.held -= u64::from(!is_own);
        }
        Ok(())
    }

    fn idle_until(&mut self) -> Cycles {
        if self.waiting == 0 { self.nic.idle_until() } else { self.cycle() }
    }

    fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error> {
        self.nic.skip_towards(cycle)
    }

    fn packets_in_transit(&self) -> u64 {
        0
    }

    fn audit(&mut self, drain: bool) -> Result<(), Error> {
        let deadline = self.cycle().0 + self.patience;
        while (self.nic.receive_backlog() > 0 || drain && self.held > 0) && self.cycle().0 < deadline {
            self.idle()?;
        }
        let counted = self.nic.counters()?;
        let checker = &mut self.checker;
        checker.cycle = self.nic.cycle();
        if drain {
            checker.same("the transport's frames that were never sent", 0, self.held)?;
        }
        checker.same("rx_frames", self.received, counted.rx_frames)?;
        let damaged = [counted.rx_errored, counted.rx_truncated, counted.rx_oversized, counted.rx_icrc_errors];
        let foreign =
            [counted.rx_not_roce, counted.rx_unknown_destination, counted.rx_unknown_qp, counted.rx_not_from_peer];
        checker.same(
            "the counts of damaged and foreign frames",
            ([self.corrupted, 0, 0, 0], [0; 4]),
            (damaged, foreign),
        )
    }
}
