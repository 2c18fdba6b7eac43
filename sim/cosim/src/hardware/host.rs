//! A hardware NIC between a host's transport and its link.

use std::collections::VecDeque;

use weir_bench::Bench;
use weir_fabric::{Inline, Input, Kind, Packet, Plan};
use weir_model::frame::{CONTROL_PRIORITY, Frame, Opcode, PRIORITIES};
use weir_model::nic::Grant;
use weir_model::units::{Bytes, Cycles};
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
    unsent: u64,
    inline: Option<Inline>,
    qps: u16,
    /// The frames that an in-line core has sent because of `hold_limit`.
    overdue: u32,
}

impl Host {
    pub(super) fn new(plan: &Plan, id: NodeId, name: &str, nic: NicNode) -> Self {
        let (checker, inline) = (Checker::new(name), plan.setup().inline);
        let buffer = Bytes(inline.map_or(0, |inline| inline.buffer.bytes() as u64));
        let patience =
            patience(plan, id) + 2 * Cycles::covering(plan.topology().ports(id)[0].link.rate.time_for(buffer)).0;
        Self {
            nic,
            checker,
            patience,
            ready: Default::default(),
            waiting: 0,
            last_served: 0,
            received: 0,
            corrupted: 0,
            unsent: 0,
            inline,
            qps: plan.qps(id).len() as u16,
            overdue: 0,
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
        self.unsent += 1;
        self.nic.send(wires.bytes_of(&packet), grant, false);
    }

    /// The frames that it still has to send.
    fn held(&self) -> u64 {
        self.unsent - u64::from(self.nic.stale_discarded())
    }

    /// Runs apart from the fabric while `is_busy`, but not beyond `deadline`.
    fn idle_while(&mut self, deadline: u64, is_busy: impl Fn(&Self) -> bool) -> Result<(), Error> {
        while is_busy(self) && self.cycle().0 < deadline {
            self.idle()?;
        }
        Ok(())
    }

    /// Lets go what an in-line core still holds, for which no ACK will open a window. The first round of flushes makes room
    /// for the frame on offer, and the second frees that.
    fn flush(&mut self, deadline: u64) -> Result<(), Error> {
        for _ in 0..2 {
            (0..self.qps).for_each(|qp| self.nic.flush(qp));
            self.idle_while(deadline, |host| !host.nic.has_taken_all())?;
            self.idle_while(self.cycle().0 + Inline::LATENCY.0, |_| true)?;
        }
        Ok(())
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
            // The only report is that a QP has failed, and software would then flush it.
            Input::Report(report) if self.inline.is_some() => self.nic.flush(report.qp),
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
        let was_offered = self.inline.is_some() && self.nic.send_backlog() > 0;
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
            self.unsent -= u64::from(!matches!(packet.kind(), Kind::Cnp | Kind::Count));
            outputs.push(Output::Sent { port: 0, start, packet });
        }
        let (grant, rate) = (step.grant, step.rate.map(|(qp, rate)| (qp, rate.rate())));
        let hold = step.hold.filter(|_| self.inline.is_some_and(|inline| inline.obey_hold));
        if self.overdue != self.nic.held_too_long() {
            self.overdue = self.nic.held_too_long();
            outputs.push(Output::HeldTooLong);
        }
        Ok(ForTransport { grant, rate, hold, is_taken: was_offered && self.nic.send_backlog() == 0 })
    }

    fn idle(&mut self) -> Result<(), Error> {
        if let Some((frame, _)) = self.nic.step(&mut Trace::part())?.sent {
            let is_own = matches!(Frame::parse(frame), Ok(Frame::Roce(roce)) if matches!(roce.bth.opcode, Opcode::CNP | Opcode::COUNT));
            self.unsent -= u64::from(!is_own);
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
        if drain && self.held() > 0 && self.inline.is_some() {
            self.flush(deadline)?;
        }
        self.idle_while(deadline, |host| host.nic.receive_backlog() > 0 || drain && host.held() > 0)?;
        if self.inline.is_some() {
            let own = self.nic.inline_counters()?;
            self.checker.cycle = self.nic.cycle();
            let unpaced = [own.engine_other, own.engine_unknown_qp, own.engine_dropped, own.lookup_overflows];
            self.checker.same("the counts of the engine's frames that were not paced", [0; 4], unpaced)?;
        }
        let (counted, held) = (self.nic.counters()?, self.held());
        let checker = &mut self.checker;
        checker.cycle = self.nic.cycle();
        if drain {
            checker.same("the transport's frames that were never sent", 0, held)?;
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
