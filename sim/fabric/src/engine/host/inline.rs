//! The model's in-line core: the engine's frames wait in a buffer, and ring the model's NIC for their bytes on the wire. Its
//! laws are those of `weir_model::inline`.

use weir_model::frame::{Aeth, Opcode};
use weir_model::inline::{
    Admission, Answer, Buffer, CELL, Class, Frame, Header, InlineSettings, JAM_CYCLES, LONG_READ_BITS, METERED_BYTES,
    MORE_UNMETERED_CELLS, SPARE_CELLS, STUCK_CYCLES, UNMETERED_CELLS, usable_cells,
};
use weir_model::nic::directory::Peer;
use weir_model::nic::{Doorbell, Report, ReportKind, Tick};
use weir_model::units::{Bytes, Cycles, Rate, Time};
use weir_setup::CONTROL_LANE;

use super::unsent::Held;
use super::{Context, Qp, Qps, Timer};
use crate::engine::arrival::{Arrival, Stamp};
use crate::{Kind, Packet, Plan};

/// The bytes that the engine hands over in a cycle.
const BEAT: usize = 64;
/// The default export's sweep takes this long to come round.
const SWEEP: Cycles = Cycles(2048);

/// One port's.
pub(super) struct Core {
    settings: InlineSettings,
    /// The engine is stalled while more than `most_cells` hold frames.
    used_cells: usize,
    most_cells: usize,
    /// The last data frame is of those that fill the link with few cells.
    needs_few: bool,
    /// The frame that is coming in, and since when it has waited for room.
    incoming: Option<Packet>,
    stalled_since: Option<Time>,
    /// A request has come since the buffer was last empty.
    has_request: bool,
    /// Whether a `Sweep` timer is set.
    is_sweeping: bool,
}

impl Core {
    pub(super) fn new(buffer: Buffer, settings: InlineSettings, line_rate: Rate) -> Self {
        let usable = usable_cells((line_rate.0 / Rate::mbps(1).0) as u32, settings.hold_limit);
        let (most_cells, (used_cells, needs_few, incoming, stalled_since, has_request, is_sweeping)) =
            (usable.min(buffer.cells() - SPARE_CELLS), Default::default());
        Self { settings, used_cells, most_cells, needs_few, incoming, stalled_since, has_request, is_sweeping }
    }
}

fn cells(packet: &Packet) -> usize {
    packet.frame_len().div_ceil(CELL)
}

fn time_on_bus(packet: &Packet) -> Time {
    Cycles(packet.frame_len().div_ceil(BEAT) as u64).time()
}

/// What the core reads in one of the engine's packets.
fn frame_of(plan: &Plan, packet: &Packet) -> Frame {
    let bth = plan.bth(packet);
    let header = Header {
        peer: Peer::at(plan.destination(packet).ip().into(), bth.dest_qp),
        opcode: bth.opcode,
        class: Class::of(bth.opcode).expect("the transport sends only a connection's packets"),
        psn: bth.psn,
        asks: bth.ack_request,
        is_long_read: bth.opcode == Opcode::READ_REQUEST && packet.detail >> LONG_READ_BITS > 0,
    };
    Frame::new(header, packet.frame_len(), packet.priority())
}

fn held(qp: &mut Qp) -> &mut Held {
    qp.held.as_mut().expect("each QP of an in-line core has its frames")
}

impl Context<'_, '_> {
    /// A frame comes in at the speed of the bus or of a link that is faster, unless the meter holds it to less.
    pub(super) fn begin_intake(&mut self, port: u16, packet: Packet) {
        let wire_bytes = packet.frame_len() as u64 + self.plan.setup().framing.gap();
        let on_wire = self.host.port(port).rate.time_for(Bytes(wire_bytes));
        let (on_bus, core) = (time_on_bus(&packet), &mut self.host.cores[usize::from(port)]);
        if packet.kind == Kind::Data {
            core.needs_few = wire_bytes >= CELL as u64;
        }
        let is_metered = core.used_cells > if core.needs_few { UNMETERED_CELLS } else { MORE_UNMETERED_CELLS };
        let time = if is_metered { Time(on_wire.0 * BEAT as u64 / METERED_BYTES) } else { on_bus.min(on_wire) };
        core.incoming = Some(packet);
        self.host.set_timer(self.host.now + time, Timer::Intake(port));
    }

    #[inline(never)]
    pub(super) fn end_intake(&mut self, qps: &mut Qps, port: u16) {
        let core = &mut self.host.cores[usize::from(port)];
        let Some(packet) = core.incoming.take_if(|packet| core.used_cells + cells(packet) <= core.most_cells + 1)
        else {
            core.stalled_since = Some(self.host.now);
            return self.plan_sweep(port);
        };
        core.used_cells += cells(&packet);
        match qps[packet.to.peer().index()].as_deref_mut() {
            Some(qp) => self.admit(qp, packet),
            None => self.pass_on(port, packet),
        }
        self.offer(qps, port);
    }

    fn admit(&mut self, qp: &mut Qp, packet: Packet) {
        let (frame, is_response) = (frame_of(self.plan, &packet), qp.end.side() == 1);
        let settings = &self.host.cores[usize::from(qp.nic)].settings;
        let overdue = self.host.now + Time::us(settings.hold_limit.into());
        let Admission::Waits { rings, goes_back } = held(qp).queue.admit(settings, frame, (packet, overdue)) else {
            return self.pass_on(qp.nic, packet);
        };
        if rings {
            let mut doorbell = Doorbell::new(0, frame.wire_bytes);
            doorbell.response = is_response;
            self.nic_doorbell(qp, doorbell);
        }
        if goes_back && is_response {
            self.infer(qp, Some(ReportKind::Rewind), None);
        } else if goes_back {
            let flight = &mut held(qp).flight;
            let (loss, acked) = (flight.go_back(Tick::at(self.host.now)), flight.settle());
            self.infer(qp, loss, acked);
        }
        if goes_back { self.pay(qp, 0) } else { self.follow_queue(qp) }
    }

    /// Takes a grant, and lets the frames go that are paid for or overdue.
    #[inline(never)]
    pub(super) fn pay(&mut self, qp: &mut Qp, allowance: u32) {
        let (now, is_requester) = (self.host.now, qp.end.side() == 0);
        held(qp).queue.pay(allowance);
        if is_requester {
            held(qp).flight.grant(allowance);
        }
        loop {
            self.discard_stale(qp);
            let Held { queue, flight, last_sent, .. } = held(qp);
            let is_overdue = !queue.is_paid() && queue.first().is_some_and(|(_, (_, overdue))| *overdue <= now);
            let released = if queue.is_paid() || is_overdue { queue.release() } else { None };
            let expects = released.is_some_and(|(frame, _)| is_requester && flight.send(&frame));
            *last_sent = released.map(|(frame, _)| frame.header.psn).or(*last_sent);
            let acked = flight.settle();
            self.infer(qp, None, acked);
            let Some((frame, (mut packet, _))) = released else { return self.follow_queue(qp) };
            self.shared.records.counters.held_too_long += u64::from(is_overdue);
            if expects {
                self.expect_responses(qp.end, qp.nic);
            }
            if packet.kind == Kind::Data {
                packet.feedback = self.consult_on_send(qp, frame.wire_bytes);
            }
            self.pass_on(qp.nic, packet);
        }
    }

    /// The core frees a frame's cells by reading it, and sends nothing meanwhile.
    fn discard_stale(&mut self, qp: &mut Qp) {
        while held(qp).queue.is_stale()
            && let Some((_, (packet, _))) = held(qp).queue.discard()
        {
            let now = self.host.now;
            let link = &mut self.host.port_mut(qp.nic).link;
            link.free_at = link.free_at.max(now) + time_on_bus(&packet);
            self.free_cells(qp.nic, &packet);
        }
    }

    /// Must follow each stall, which may jam the core.
    fn plan_sweep(&mut self, port: u16) {
        let core = &mut self.host.cores[usize::from(port)];
        if core.stalled_since.is_some() && !std::mem::replace(&mut core.is_sweeping, true) {
            self.host.set_timer(Time((self.host.now.0 + 1).next_multiple_of(SWEEP.time().0)), Timer::Sweep(port));
        }
    }

    /// Opens the windows of a core whose full buffer may be keeping ACKs or retransmissions in the engine.
    #[cold]
    pub(super) fn sweep(&mut self, qps: &mut Qps, port: u16) {
        let (core, plan) = (&mut self.host.cores[usize::from(port)], self.plan);
        core.is_sweeping = false;
        let patience = Cycles(if core.has_request { JAM_CYCLES } else { STUCK_CYCLES });
        if core.stalled_since.is_some_and(|since| since + patience.time() <= self.host.now) {
            for end in plan.ends[self.host.node.index()].iter().filter(|end| end.side() == 0) {
                let Some(qp) = qps[end.index()].as_deref_mut().filter(|qp| qp.nic == port) else { continue };
                let acked = if held(qp).is_empty() { None } else { held(qp).flight.open() };
                self.infer(qp, None, acked);
            }
        }
        self.plan_sweep(port);
    }

    pub(super) fn release_overdue(&mut self, qp: &mut Qp) {
        held(qp).is_timed = false;
        self.pay(qp, 0);
    }

    /// Software flushes a QP that has ended, which lets all of its frames go.
    #[cold]
    pub(super) fn flush(&mut self, qp: &mut Qp) {
        held(qp).queue.flush();
        self.pay(qp, 0);
    }

    /// Must follow each change to a QP's queue.
    fn follow_queue(&mut self, qp: &mut Qp) {
        let (end, threshold) = (qp.end, self.host.cores[usize::from(qp.nic)].settings.hold_threshold);
        let Held { queue, is_timed, .. } = held(qp);
        if let Some(&(_, (_, overdue))) = queue.first()
            && !std::mem::replace(is_timed, true)
        {
            self.host.set_timer(overdue, Timer::Overdue(end));
        }
        let is_long = queue.queued() > threshold;
        self.hold(qp, is_long);
    }

    /// Lets a frame wait for the link.
    fn pass_on(&mut self, port: u16, packet: Packet) {
        if packet.lane == CONTROL_LANE {
            self.nic_control(port, packet);
            return self.free_cells(port, &packet);
        }
        self.host.port_mut(port).push(&Arrival { stamp: Stamp::LAST, packet });
        self.host.nics[usize::from(port)].cap_by_lane(packet.lane);
    }

    /// A frame has left the buffer.
    #[inline(never)]
    pub(super) fn free_cells(&mut self, port: u16, packet: &Packet) {
        self.host.nics[usize::from(port)].cap_by_lane(packet.lane);
        let core = &mut self.host.cores[usize::from(port)];
        core.used_cells -= cells(packet);
        core.has_request &= core.used_cells > 0;
        if core.stalled_since.take().is_some() {
            self.host.set_timer(self.host.now, Timer::Intake(port));
        }
    }

    /// Reads a packet on its way to the transport, for an answer or a gap.
    pub(super) fn snoop(&mut self, qps: &mut Qps, packet: &Packet) {
        let Packet { to, kind, opcode, psn, .. } = *packet;
        if kind == Kind::Data {
            let core = &mut self.host.cores[usize::from(self.plan.exit(to))];
            core.has_request |= to.side() == 1 && core.used_cells > 0;
            if let Some(gap) = self.rest.gap_finders[to.index()].take(&core.settings, opcode, psn) {
                self.take_gap(to, self.plan.flows_of(to)[0], gap);
            }
        }
        let syndrome = if kind == Kind::Nak { Aeth::SEQUENCE_ERROR } else { Aeth::ACK };
        if let Some(answer) = Answer::of(opcode, psn, syndrome)
            && let Some(qp) = qps[to.index()].as_deref_mut()
        {
            let (rewinds, acked) = held(qp).flight.answer(Tick::at(self.host.now), answer);
            self.infer(qp, rewinds.then_some(ReportKind::Rewind), acked);
        }
    }

    /// Reports to the NIC what the frames have shown: a `loss`, and bytes that are no longer in flight.
    fn infer(&mut self, qp: &mut Qp, loss: Option<ReportKind>, acked: Option<u32>) {
        for (kind, bytes) in loss.map(|kind| (kind, 0)).into_iter().chain(acked.map(|bytes| (ReportKind::Acked, bytes)))
        {
            let mut report = Report::new(0, kind, bytes);
            report.response = qp.end.side() == 1;
            self.nic_report(qp, report);
        }
    }
}
