//! A hardware switch between its links.

use weir_bench::Bench;
use weir_fabric::{DropCause, Holdings, Input, Kind, Plan};
use weir_model::frame::Frame;
use weir_model::switch::registers::PortCounters;
use weir_model::units::{Bytes, Cycles};
use weir_routing::NodeId;

use super::node::{ForTransport, Node, Output};
use super::wires::{Wires, patience};
use crate::checker::Checker;
use crate::switch::{Event, Fate, SwitchNode, routes_of};
use crate::{Error, Trace};

/// Packets, without PFC frames, as seen from outside the core.
#[derive(Default)]
struct PacketCounters {
    received: u64,
    /// The notices that the core has made.
    made: u64,
    sent: u64,
    dropped: u64,
    /// Of those received, the ones with a bad FCS, and of those dropped, the ones that were dropped for it.
    corrupted: u64,
    errored: u64,
}

impl PacketCounters {
    fn count(&mut self, event: Event) {
        match event {
            Event::Sent { frame, .. } => self.sent += u64::from(!matches!(Frame::parse(frame), Ok(Frame::Pfc(_)))),
            Event::Noticed { .. } => self.made += 1,
            Event::Deflected { .. } => {}
            Event::Dropped { fate, .. } => {
                self.dropped += 1;
                self.errored += u64::from(fate == Fate::Errored);
            }
        }
    }

    fn held(&self) -> u64 {
        self.received + self.made - self.sent - self.dropped
    }
}

pub(super) struct SwitchAdapter {
    id: NodeId,
    switch: SwitchNode,
    checker: Checker,
    patience: u64,
    /// What it means that the buffer has no room.
    overflow: DropCause,
    packets: PacketCounters,
}

impl SwitchAdapter {
    pub(super) fn new(plan: &Plan, id: NodeId, name: &str, switch: SwitchNode) -> Self {
        let overflow = if plan.setup().has_lossy_flow() { DropCause::BufferFull } else { DropCause::HeadroomFull };
        Self {
            id,
            switch,
            checker: Checker::new(name),
            patience: patience(plan, id),
            overflow,
            packets: PacketCounters::default(),
        }
    }
}

impl Node for SwitchAdapter {
    fn cycle(&self) -> Cycles {
        self.switch.cycle()
    }

    fn into_bench(self: Box<Self>) -> Bench {
        self.switch.into_bench()
    }

    fn checks(&self) -> u64 {
        self.switch.checks() + self.checker.checks
    }

    fn take(&mut self, input: Input, wires: &mut Wires) {
        if let Input::Reroute(time) = input {
            let routes = routes_of(wires.plan.table_at(self.id, time), self.switch.routes().len());
            return self.switch.reroute(&routes).expect("every table was tried with the switch's settings");
        }
        let (Input::Arrival { port, packet, .. } | Input::Corrupted { port, packet, .. }) = input else {
            unreachable!("a switch has no use for {input:?}")
        };
        let is_bad = matches!(input, Input::Corrupted { .. });
        self.packets.corrupted += u64::from(is_bad);
        self.packets.received += u64::from(packet.kind() != Kind::Pfc);
        self.switch.receive(port.into(), wires.bytes_of(&packet), is_bad);
    }

    fn step(&mut self, wires: &mut Wires, trace: &mut Trace, outputs: &mut Vec<Output>) -> Result<ForTransport, Error> {
        self.checker.cycle = self.switch.cycle();
        let (mut senders, mut fault) = (0u32, None);
        self.switch.step(trace, |event| {
            self.packets.count(event);
            match event {
                Event::Sent { port, frame, start } => match wires.packet_of(frame, port, &mut self.checker) {
                    Ok(packet) => {
                        outputs.push(Output::Sent { port: port as u16, start, packet });
                        senders |= 1 << port;
                    }
                    Err(error) => drop(fault.get_or_insert(error)),
                },
                Event::Noticed { .. } => outputs.push(Output::Notice),
                Event::Deflected { .. } => outputs.push(Output::Deflection),
                Event::Dropped { fate: Fate::BufferFull, .. } => outputs.push(Output::Drop(self.overflow)),
                Event::Dropped { fate: Fate::Unroutable, .. } => outputs.push(Output::Drop(DropCause::NoRoute)),
                // The fabric counted it when it arrived.
                Event::Dropped { fate: Fate::Errored, .. } => {}
                Event::Dropped { .. } => outputs.push(Output::Drop(DropCause::Other)),
            }
        })?;
        while senders != 0 {
            let port = senders.trailing_zeros();
            outputs.push(Output::Queue { port: port as u16, peak: self.switch.peak_queue(port as usize) });
            senders &= senders - 1;
        }
        fault.map_or(Ok(ForTransport::default()), Err)
    }

    fn idle(&mut self) -> Result<(), Error> {
        self.switch.step(&mut Trace::part(), |event| self.packets.count(event))
    }

    fn idle_until(&mut self) -> Cycles {
        self.switch.idle_until()
    }

    fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error> {
        self.switch.skip_towards(cycle)
    }

    fn packets_in_transit(&self) -> u64 {
        self.packets.held() - (self.packets.corrupted - self.packets.errored)
    }

    fn holdings(&self, wires: &Wires) -> Option<Holdings> {
        Some(self.switch.holdings(|cycle| wires.origin.time_of(cycle)))
    }

    fn longest_queue(&self, port: u16) -> Bytes {
        self.switch.longest_queue(port.into())
    }

    fn audit(&mut self, drain: bool) -> Result<(), Error> {
        let mut quiet = 0;
        while drain && self.packets.held() > 0 && quiet < self.patience {
            let before = self.packets.held();
            self.idle()?;
            quiet = if self.packets.held() == before { quiet + 1 } else { 0 };
        }
        let ports = self.switch.counters(&mut Trace::part(), |event| self.packets.count(event))?;
        if !drain {
            return Ok(());
        }
        // The counters are 32 bits wide, and wrap.
        let total = |count: fn(&PortCounters) -> u32| ports.iter().map(count).fold(0, u32::wrapping_add);
        let sent = total(|port| port.tx_packets_phy.wrapping_sub(port.tx_pause_ctrl_phy));
        let dropped = total(|port| port.drops() as u32);
        self.checker.cycle = self.switch.cycle();
        self.checker.same("rx_crc_errors_phy", self.packets.corrupted as u32, total(|port| port.rx_crc_errors_phy))?;
        self.checker.same("the packets counted as dropped", self.packets.dropped as u32, dropped)?;
        self.checker.same(
            "the packets counted as sent or dropped",
            (self.packets.received + self.packets.made) as u32,
            sent.wrapping_add(dropped),
        )
    }
}
