//! `weir_inline`: the NIC core in the wire between any RoCE engine and its MAC. Its twin is `weir_model::inline`.
//!
//! ```text
//! engine --> intake --> queue memory ------------------------------> marker --> outlet --+
//!              |              ^                                        ^                 v
//!              +--> parser --> lookup --> arbiter --> queues --> scheduler              NIC --> MAC
//!                                            ^          +--> flight --> reporter -------> |
//!                                            +---- grants ------^---------^-- gaps <------+
//! engine <-- filter <---------------------------------------------------------------------+ <-- MAC
//! ```

mod arbiter;
mod filter;
mod flight;
mod gaps;
mod header;
mod in_flight;
mod intake;
mod jam;
mod loader;
mod lookup;
mod marker;
mod meter;
mod outlet;
mod ports;
mod queues;
mod records;
mod registers;
mod reporter;
mod room;
mod scheduler;

pub use ports::{EnginePort, FlightCommit, HoldPort, QueueCommit, StreamCommit};
pub use records::QueueEvent;

use crate::common::prelude::*;
use crate::common::{AxiLitePort, Clearer, QueueMemory, RxPort, RxTap, TxPort, counting, new_block};
use crate::nic::{
    BadQpCount, Congestion, DirectoryCommit, EventCommit, FrameCommit, Handover, LawCommit, LimitsCommit, Nic,
    NotificationCommit, PacerCommit, SendersCommit,
};
use records::{
    DROPPED, Findings, Gap, Header, Held, Outcome, PACED, Patch, QUEUED_BITS, Queued, Request, STAMP_BITS, STAMP_SHIFT,
    Stamp,
};
use weir_law::Algorithms;
use weir_model::inline::{Attach, Buffer};

new_block! {
    /// The in-line core. Its manual page gives the rules and latencies of each port.
    pub struct Inline(qps: usize, algorithms: Algorithms, buffer: Buffer) {
        /// The one clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The registers.
        pub s_axil: AxiLitePort,
        /// Frames from the MAC.
        pub s_axis_rx: RxPort,
        /// The same frames, for the engine.
        pub m_axis_rx: RxTap,
        /// Frames from the engine.
        pub s_axis_tx: EnginePort,
        /// Frames to the MAC.
        pub m_axis_tx: TxPort,
        /// Which queues the engine should hold, if it can.
        pub m_axis_hold: HoldPort,
        /// The priorities that the MAC says are paused.
        pub pause_req: Signal<In, Priorities>,
        /// What became of each received frame.
        pub commit_frame: Signal<Out, FrameCommit>,
        /// What the notification point did.
        pub commit_notification: Signal<Out, NotificationCommit>,
        /// What the reaction point did.
        pub commit_law: Signal<Out, LawCommit>,
        /// What the directory did.
        pub commit_directory: Signal<Out, DirectoryCommit>,
        /// What the table of local QP numbers did.
        pub commit_numbers: Signal<Out, DirectoryCommit>,
        /// The event that the laws' shell took.
        pub commit_event: Signal<Out, EventCommit>,
        /// What a law made of a QP's events.
        pub commit_limits: Signal<Out, LimitsCommit>,
        /// The state of Dart's receiver.
        pub commit_congestion: Signal<Out, Congestion>,
        /// What that did with its set of senders.
        pub commit_senders: Signal<Out, SendersCommit>,
        /// What the pacer did.
        pub commit_pacer: Signal<Out, PacerCommit>,
        /// What the table of outgoing frames did for a load.
        pub commit_lookup: Signal<Out, DirectoryCommit>,
        /// What a queue did.
        pub commit_queue: Signal<Out, QueueCommit>,
        /// What was made of the packets that came back.
        pub commit_flight: Signal<Out, FlightCommit>,
        /// The NIC's doorbells.
        pub commit_doorbell: Signal<Out, StreamCommit>,
        /// Its reports.
        pub commit_report: Signal<Out, StreamCommit>,
        /// Its grants.
        pub commit_grant: Signal<Out, StreamCommit>,
        /// The priorities that are at `grant_cap`.
        pub commit_capped: Signal<Out, Priorities>,
        nic: Nic = Nic::build(qps, &algorithms, Attach::Inline),
        registers: registers::Registers,
        loader: loader::Loader,
        clearer: Clearer = Clearer::build(2 * qps),
        intake: intake::Intake,
        meter: meter::Meter,
        room: room::Room,
        memory: QueueMemory = QueueMemory::build(buffer),
        parser: header::HeaderParser = header::HeaderParser::build(),
        lookup: lookup::Lookup = lookup::Lookup::build(qps),
        arbiter: arbiter::Arbiter = arbiter::Arbiter::build(qps),
        queues: queues::Queues = queues::Queues::build(qps, buffer.cells()),
        jam: jam::JamDetector = jam::JamDetector::build(),
        flight: flight::Flight = flight::Flight::build(qps),
        in_flight: in_flight::InFlight = in_flight::InFlight::build(qps),
        gaps: gaps::GapFinder = gaps::GapFinder::build(qps),
        reporter: reporter::Reporter = reporter::Reporter::build(),
        scheduler: scheduler::Scheduler,
        marker: marker::Marker = marker::Marker::build(buffer.cells()),
        outlet: outlet::Outlet = outlet::Outlet::build(),
        filter: filter::Filter,
        /// `reset` a cycle late, in copies as in the NIC.
        in_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        memory_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        lookup_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        /// A reset, until the tables are cleared.
        clearing: DFF<bool>,
        /// A grant is answered as it is taken, since its frames are here already.
        answer: DFF<Handover>,
        holding: DFF<Holding>,
        buffer_size: Constant<Bits<24>> = Constant::new(buffer.bytes().to_bits()),
    }
}

crate::common::record! {
    /// What `m_axis_hold` says.
    struct Holding {
        valid: bool,
        queue: Index,
        is_long: bool,
    }
}

impl Inline {
    /// A core with room for `qps` QPs, logic for `algorithms` alone, and that `buffer`.
    pub fn new(qps: usize, algorithms: Algorithms, buffer: Buffer) -> Result<Self, BadQpCount> {
        Nic::check(qps).map(|()| Self::build(qps, algorithms, buffer))
    }
}

counting!(Inline: nic);

#[kernel]
impl Logic for Inline {
    fn update(&mut self) {
        dff_setup!(self, clock, in_reset, memory_reset, lookup_reset, clearing, answer, holding);
        clock!(self, clock, nic, registers, loader, clearer, intake, memory, parser, lookup, arbiter, queues, flight);
        clock!(self, clock, meter, room, jam, in_flight, gaps, reporter, scheduler, marker, outlet, filter);
        let nic = self.nic.to_wrapper.val();
        let clear = self.clearer.clear.val();
        let clearing = self.clearing.q.val();
        let settings = self.registers.settings.val();
        let beat = self.intake.beat.val();
        let marked = self.lookup.marked.val();
        let outcome = self.queues.outcome.val();
        let doorbell = self.reporter.doorbell.val();
        let report = self.reporter.report.val();
        let holding = self.holding.q.val();

        self.in_reset.d.next = self.reset.val();
        self.memory_reset.d.next = self.reset.val();
        self.lookup_reset.d.next = self.reset.val();
        self.clearer.reset.next = self.in_reset.q.val();
        self.clearing.d.next = clear.active;

        self.commit_frame.next = self.nic.commit_frame.val();
        self.commit_notification.next = self.nic.commit_notification.val();
        self.commit_law.next = self.nic.commit_law.val();
        self.commit_directory.next = self.nic.commit_directory.val();
        self.commit_numbers.next = self.nic.commit_numbers.val();
        self.commit_event.next = self.nic.commit_event.val();
        self.commit_limits.next = self.nic.commit_limits.val();
        self.commit_congestion.next = self.nic.commit_congestion.val();
        self.commit_senders.next = self.nic.commit_senders.val();
        self.commit_pacer.next = self.nic.commit_pacer.val();
        self.commit_lookup.next = self.lookup.commit.val();
        self.commit_queue.next.valid = outcome.request.valid
            && (outcome.request.event != QueueEvent::Sweep || outcome.releases || outcome.discards || outcome.opens);
        self.commit_queue.next.queue = outcome.request.queue;
        self.commit_queue.next.event = outcome.request.event;
        self.commit_queue.next.released = outcome.releases;
        self.commit_queue.next.is_overdue = outcome.is_overdue;
        self.commit_queue.next.discarded = outcome.discards;
        self.commit_queue.next.opens = outcome.opens;
        self.commit_flight.next.answered = self.flight.answered.val();
        self.commit_flight.next.drops_answer = self.flight.drops_answer.val();
        self.commit_flight.next.drops_gap = self.reporter.drops_gap.val();
        self.commit_doorbell.next = doorbell;
        self.commit_report.next = report;
        self.commit_grant.next.tvalid = self.nic.m_axis_grant.tvalid.val();
        self.commit_grant.next.tready = self.arbiter.grant_taken.val();
        self.commit_grant.next.tid = self.nic.m_axis_grant.tid.val();
        self.commit_grant.next.tdata = bit_cast::<BYTES_BITS, _>(self.nic.m_axis_grant.tdata.val());
        self.commit_grant.next.tuser = self.nic.m_axis_grant.tuser.val();
        self.commit_capped.next = self.scheduler.capped.val();

        AxiLitePort::link(&mut self.s_axil, &mut self.nic.s_axil);
        RxPort::link(&mut self.s_axis_rx, &mut self.nic.s_axis_rx);
        TxPort::link(&mut self.m_axis_tx, &mut self.nic.m_axis_tx);
        self.nic.reset.next = self.reset.val();
        self.nic.pause_req.next = self.pause_req.val();
        self.nic.s_axis_tx.tvalid.next = false;
        self.nic.s_axis_tx.tdata.next = 0.into();
        self.nic.s_axis_tx.tkeep.next = 0.into();
        self.nic.s_axis_tx.tlast.next = false;
        self.nic.s_axis_tx.tid.next = 0.into();
        self.nic.s_axis_tx.tuser.next = 0.into();
        self.nic.s_axis_doorbell.tvalid.next = doorbell.tvalid;
        self.nic.s_axis_doorbell.tid.next = doorbell.tid;
        self.nic.s_axis_doorbell.tdata.next = doorbell.tdata;
        self.nic.s_axis_doorbell.tuser.next = doorbell.tuser.get_bit(0);
        self.nic.s_axis_report.tvalid.next = report.tvalid;
        self.nic.s_axis_report.tid.next = report.tid;
        self.nic.s_axis_report.tdata.next = report.tdata;
        self.nic.s_axis_report.tuser.next = report.tuser.get_bits::<5>(0);
        self.nic.m_axis_grant.tready.next = self.arbiter.grant_taken.val();
        self.nic.from_wrapper.next.read_data = self.registers.read_data.val();
        self.nic.from_wrapper.next.taken = self.registers.taken.val();
        self.nic.from_wrapper.next.hold = clearing || self.loader.busy.val();
        self.nic.from_wrapper.next.capped = self.scheduler.capped.val();
        self.nic.from_wrapper.next.answer = self.answer.q.val();
        self.nic.from_wrapper.next.waiting = self.outlet.waiting.val();
        self.nic.from_wrapper.next.continues = self.outlet.continues.val();
        self.nic.from_wrapper.next.fetched = self.outlet.fetched.val();
        self.answer.d.next.valid = self.nic.m_axis_grant.tvalid.val() && self.arbiter.grant_taken.val();
        self.answer.d.next.qp = self.nic.m_axis_grant.tid.val();
        self.answer.d.next.allowance = self.nic.m_axis_grant.tdata.val().get_bits::<PAYLOAD_BITS>(0);

        self.registers.reset.next = clearing;
        self.registers.access.next = nic.access;
        self.registers.status.next.buffer_size = self.buffer_size.val();
        self.registers.status.next.buffer_used = placed_at::<24>(self.memory.used.val(), CELL_SHIFT);
        self.registers.events.next.engine_frames = marked.header.valid;
        self.registers.events.next.engine_other =
            marked.header.valid && !marked.header.is_connected && !marked.header.is_dropped;
        self.registers.events.next.engine_unknown_qp =
            marked.header.valid && marked.header.is_connected && !marked.is_known;
        self.registers.events.next.engine_dropped = marked.header.valid && marked.header.is_dropped;
        self.registers.events.next.buffer_full_cycles = self.s_axis_tx.tvalid.val() && !self.room.room.val();
        self.registers.events.next.held_too_long = outcome.is_overdue;
        self.registers.events.next.stale_discarded = outcome.discards;
        self.registers.events.next.rx_filtered = self.filter.filtered.val();
        self.registers.events.next.rx_unheeded = self.flight.drops_answer.val() || self.reporter.drops_gap.val();
        self.registers.events.next.lookup_overflows = self.lookup.commit.val() == DirectoryCommit::Overflow;

        self.loader.reset.next = clearing;
        self.loader.change.next = nic.change;
        self.loader.listed.next = self.lookup.ended.val();
        self.loader.flush_taken.next = self.arbiter.flush_taken.val();
        self.loader.outcome.next = outcome;
        self.loader.has_released.next = self.scheduler.has_released.val();

        EnginePort::link(&mut self.s_axis_tx, &mut self.intake.frames);
        self.intake.reset.next = clear.active;
        self.intake.hold.next = clearing
            || !self.room.room.val()
            || self.meter.hold.val()
            || self.loader.busy.val()
            || self.loader.awaits_link.val()
            || self.reporter.doorbells_pile_up.val()
            || self.reporter.reports_pile_up.val();

        self.meter.used.next = self.memory.used.val();
        self.meter.quantum.next = nic.quantum;
        self.meter.header.next = self.parser.header.val();

        self.room.line_rate.next = nic.line_rate;
        self.room.hold_limit.next = settings.hold_limit;
        self.room.used.next = self.memory.used.val();
        self.room.has_free_cells.next = self.memory.room.val();

        self.memory.reset.next = self.memory_reset.q.val();
        self.memory.written.next.valid = beat.valid;
        self.memory.written.next.last = beat.last;
        self.memory.written.next.data = beat.data;
        self.memory.push.next = self.scheduler.push.val();
        self.memory.push_priority.next = self.scheduler.push_priority.val();
        self.memory.frame.next = self.scheduler.frame.val();
        self.memory.start.next = self.scheduler.start.val();
        self.memory.start_priority.next = self.scheduler.start_priority.val();
        self.memory.ready.next = self.outlet.ready.val();

        self.parser.reset.next = clear.active;
        self.parser.beat.next = beat;
        self.parser.cell.next = self.memory.first_cell.val();

        self.lookup.reset.next = self.lookup_reset.q.val();
        self.lookup.settings.next = settings;
        self.lookup.staged.next = self.registers.staged.val();
        self.lookup.sizing.next = nic.sizing;
        self.lookup.control_priority.next = nic.control_priority;
        self.lookup.now.next = nic.now;
        self.lookup.change.next = nic.change;
        self.lookup.relist.next = self.loader.relist.val();
        self.lookup.header.next = self.parser.header.val();

        self.arbiter.reset.next = clearing;
        self.arbiter.frame.next = self.lookup.request.val();
        self.arbiter.advance.next = self.queues.advance.val();
        self.arbiter.flush.next = self.loader.flush.val();
        self.arbiter.grant.next.valid = self.nic.m_axis_grant.tvalid.val();
        self.arbiter.grant.next.queue =
            (self.nic.m_axis_grant.tid.val() << 1).replace_bit(0, self.nic.m_axis_grant.tuser.val().get_bit(0));
        self.arbiter.grant.next.allowance = self.nic.m_axis_grant.tdata.val().get_bits::<PAYLOAD_BITS>(0);
        self.arbiter.hold.next =
            nic.answers_pile_up || self.flight.answers_pile_up.val() || self.reporter.reports_flood.val();
        self.arbiter.has_frames.next = self.memory.used.val().any();

        self.jam.packet.next = nic.packet;
        self.jam.has_frames.next = self.memory.used.val().any();
        self.jam.room.next = self.room.room.val();

        self.queues.clear.next = clear;
        self.queues.is_jammed.next = self.jam.is_jammed.val() && !self.reporter.reports_pile_up.val();
        self.queues.hold_limit.next = settings.hold_limit;
        self.queues.go_back_n.next = settings.go_back_n.any();
        self.queues.now.next = nic.now;
        self.queues.request.next = self.arbiter.request.val();

        self.m_axis_hold.tvalid.next = holding.valid;
        self.m_axis_hold.tid.next = holding.queue >> 1;
        self.m_axis_hold.tdata.next = bits::<8>(0).replace_bit(0, holding.is_long);
        self.m_axis_hold.tuser.next = holding.queue.get_bit(0);
        self.holding.d.next.valid = outcome.request.valid
            && (outcome.releases
                || outcome.discards
                || (outcome.request.event == QueueEvent::Frame && !outcome.passes));
        self.holding.d.next.queue = outcome.request.queue;
        self.holding.d.next.is_long = outcome.queued > settings.hold_threshold;

        self.flight.clear.next = clear;
        self.flight.now.next = nic.now;
        self.flight.outcome.next = outcome;
        self.flight.packet.next = nic.packet;
        self.flight.hold.next = self.reporter.reports_flood.val();
        self.in_flight.clear.next = clear;
        self.in_flight.estimate.next = self.flight.estimate.val();
        self.gaps.clear.next = clear;
        self.gaps.go_back_n.next = settings.go_back_n.any();
        self.gaps.packet.next = nic.packet;

        self.reporter.reset.next = clearing;
        self.reporter.outcome.next = outcome;
        self.reporter.findings.next = self.in_flight.findings.val();
        self.reporter.gap.next = self.gaps.gap.val();
        self.reporter.ready.next = self.nic.s_axis_doorbell.tready.val();

        self.scheduler.reset.next = clear.active;
        self.scheduler.grant_cap.next = nic.grant_cap;
        self.scheduler.control_priority.next = nic.control_priority;
        self.scheduler.paused.next = nic.paused;
        self.scheduler.outcome.next = outcome;
        self.scheduler.waiting.next = self.memory.waiting.val();
        self.scheduler.can_start.next = self.memory.can_start.val();
        self.scheduler.started.next = self.memory.started.val();

        self.marker.marked.next = marked;
        self.marker.fetch.next = self.memory.fetch.val();
        self.marker.data.next = self.memory.data.val();

        self.outlet.reset.next = clear.active;
        self.outlet.fetch.next = self.memory.fetch.val();
        self.outlet.data.next = self.marker.patched.val();
        self.outlet.claim.next = nic.claim;
        self.outlet.advance.next = nic.advance;

        RxTap::link(&mut self.m_axis_rx, &mut self.filter.frames);
        self.filter.reset.next = self.in_reset.q.val();
        self.filter.is_on.next = settings.filter_feedback.any();
        self.filter.beat.next.valid = self.nic.m_axis_rx.tvalid.val();
        self.filter.beat.next.last = self.nic.m_axis_rx.tlast.val();
        self.filter.beat.next.flagged = self.nic.m_axis_rx.tuser.val();
        self.filter.beat.next.keep = self.nic.m_axis_rx.tkeep.val();
        self.filter.beat.next.data = self.nic.m_axis_rx.tdata.val();
    }
}
