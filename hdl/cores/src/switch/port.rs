//! One port: its receive side, its transmit side and its registers. It only wires and counts.

use super::admission::Admission;
use super::deflector::Deflector;
use super::ecn::Ecn;
use super::encc::{FlowTable, Gauge, Headers, NoticeBuilder, Outbox, Reading, Steps};
use super::lookup::Lookup;
use super::pauser::Pauser;
use super::priority_map::PriorityMap;
use super::records::{CommitPort, Detour, Fate, TableWrite, Transfer};
use super::registers::{PortCounters, PortRegisters, PortStatus, SwitchRegisters};
use super::scheduler::Scheduler;
use super::storage::{Bid, Crossing, Span, Store, Windows};
use super::transmitter::Transmitter;
use crate::common::prelude::*;
use crate::common::{
    Access, Clear, File, GlobalPause, Parser, PauseTimers, RxPort, Summary, TxPort, counting, new_block, several,
};
use weir_model::switch::Capacity;

new_block! {
    /// All that a port has of its own. Its `number` is an input, so that every port is the same module.
    pub(super) struct Port(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// Frames from the MAC.
        pub rx: RxPort,
        /// Frames to the MAC.
        pub tx: TxPort,
        /// This port's decisions.
        pub commit: CommitPort,
        /// With addresses that count from the port's base.
        pub access: Signal<In, Access>,
        /// The addressed register, or 0 if it is another block's.
        pub read_data: Signal<Out, Register>,
        /// One of its registers has taken the write.
        pub taken: Signal<Out, bool>,
        /// The registers that all ports share.
        pub settings: Signal<In, SwitchRegisters>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Priorities>> = several(capacity.classes() + 1),
        /// A write to the forwarding tables.
        pub table_write: Signal<In, TableWrite>,
        /// What each data class of this input holds of the pool.
        pub shares: Vec<Signal<Out, Bytes>> = several(capacity.classes()),
        /// The bytes of the shared pool that are free.
        pub pool_free: Signal<In, PoolBytes>,
        /// What this input asks of the crossbar.
        pub bid: Signal<Out, Bid>,
        /// The outputs that grant its offers.
        pub grants: Signal<In, Ports>,
        /// The frame that it has begun to read.
        pub started: Signal<Out, Crossing>,
        /// A word of that.
        pub word_read: Signal<Out, Data>,
        /// A frame that is on its way to this output.
        pub coming: Signal<In, Crossing>,
        /// The input whose word is to come in the next cycle.
        pub source: Signal<Out, PortNumber>,
        /// That word.
        pub word_come: Signal<In, Data>,
        /// The span of each of this output's queues.
        pub spans: Vec<Signal<Out, Span>> = several(capacity.classes() + 1),
        /// Every queue's span: by class, then by output.
        pub all_spans: Vec<Vec<Signal<In, Span>>> =
            (0..=capacity.classes()).map(|_| several(capacity.ports())).collect(),
        /// The frame that this input has queued.
        pub arrival: Signal<Out, Transfer>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The frame that this output has begun to send.
        pub departure: Signal<Out, Transfer>,
        /// The same of each output.
        pub departures: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The classes whose queues are short at this output.
        pub short: Signal<Out, Classes>,
        /// The same of each output.
        pub shorts: Vec<Signal<In, Classes>> = several(capacity.ports()),
        /// The classes whose queues are long at this output.
        pub long: Signal<Out, Classes>,
        /// The same of each output.
        pub longs: Vec<Signal<In, Classes>> = several(capacity.ports()),
        /// This is the last cycle of a period of deflection's ageing time.
        pub period_ends: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub slot_clear: Signal<In, Clear>,
        /// The steps in which loads are measured.
        pub steps: Signal<In, Steps>,
        /// A new flow that this input has found.
        pub find: Signal<Out, Transfer>,
        /// The same of each input.
        pub finds: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// What this output tells all inputs of its flows.
        pub reading: Signal<Out, Reading>,
        /// The same of each output.
        pub readings: Vec<Signal<In, Reading>> = several(capacity.ports()),
        /// The load of each of this output's data classes.
        pub loads: Vec<Signal<Out, LinkLoad>> = several(capacity.classes()),
        /// Every output's loads: by data class, then by output.
        pub all_loads: Vec<Vec<Signal<In, LinkLoad>>> = (0..capacity.classes()).map(|_| several(capacity.ports())).collect(),
        parser: Parser = Parser::build(true),
        priority_map: PriorityMap,
        store: Store = Store::build(capacity),
        lookup: Lookup = Lookup::build(capacity),
        deflector: Deflector = Deflector::build(capacity),
        admission: Admission = Admission::build(capacity),
        timers: PauseTimers,
        global_pause: GlobalPause = GlobalPause::build(),
        pauser: Pauser,
        windows: Windows = Windows::build(capacity),
        scheduler: Scheduler = Scheduler::build(capacity),
        ecn: Ecn = Ecn::build(capacity),
        transmitter: Transmitter = Transmitter::build(),
        gauge: Gauge = Gauge::build(capacity),
        flow_table: FlowTable = FlowTable::build(capacity),
        headers: Headers = Headers::build(),
        builder: NoticeBuilder = NoticeBuilder::build(),
        outbox: Outbox = Outbox::build(),
        registers: File<PortRegisters> = File::<PortRegisters>::build(&capacity.parameters()),
        status: File<PortStatus>,
        counters: File<PortCounters>,
        /// With the mapped priority.
        summary: Signal<Local, Summary>,
    }
}

counting!(Port: timers);

#[kernel]
impl Logic for Port {
    fn update(&mut self) {
        clock!(self, clock, parser, store, lookup, admission, timers, pauser, windows, scheduler, ecn, transmitter);
        clock!(self, clock, deflector, gauge, flow_table, headers, builder, outbox, registers, status, counters);
        clock!(self, clock, priority_map, global_pause);
        let settings = self.settings.val();
        let number = self.number.val();
        let own_settings = self.registers.values.val();
        let start = self.store.started.val();
        let turn = self.scheduler.turn.val();

        for class in 0..self.priorities.len() {
            self.lookup.priorities[class].next = self.priorities[class].val();
            self.admission.priorities[class].next = self.priorities[class].val();
            self.scheduler.priorities[class].next = self.priorities[class].val();
            self.scheduler.heads[class].next = self.windows.heads[class].val();
            self.spans[class].next = self.windows.spans[class].val();
            for port in 0..self.arrivals.len() {
                self.store.spans[class][port].next = self.all_spans[class][port].val();
            }
        }
        for port in 0..self.arrivals.len() {
            self.admission.departures[port].next = self.departures[port].val();
            self.admission.shorts[port].next = self.shorts[port].val();
            self.deflector.longs[port].next = self.longs[port].val();
            self.store.arrivals[port].next = self.arrivals[port].val();
            self.windows.arrivals[port].next = self.arrivals[port].val();
            self.ecn.arrivals[port].next = self.arrivals[port].val();
            self.gauge.finds[port].next = self.finds[port].val();
            self.flow_table.readings[port].next = self.readings[port].val();
        }

        RxPort::link(&mut self.rx, &mut self.parser.rx);
        self.parser.reset.next = self.reset.val();
        self.parser.max_frame.next = settings.max_frame;
        self.priority_map.settings.next = settings;
        self.priority_map.datagram.next = self.parser.datagram.val();
        self.summary.next = self.parser.summary.val();
        self.summary.next.priority = self.priority_map.priority.val();

        self.lookup.reset.next = self.reset.val();
        self.lookup.number.next = number;
        self.lookup.is_global_pause.next = self.global_pause.is_pause.val();
        self.lookup.settings.next = settings;
        self.lookup.table_write.next = self.table_write.val();
        self.lookup.summary.next = self.summary.val();
        self.lookup.extent.next = self.store.extent.val();

        self.deflector.reset.next = self.reset.val();
        self.deflector.room.next = settings.deflection_entries;
        self.deflector.period_ends.next = self.period_ends.val();
        self.deflector.summary.next = self.summary.val();
        self.deflector.candidates.next = self.lookup.candidates.val();
        self.deflector.routed.next = self.lookup.job.val();

        self.admission.reset.next = self.reset.val();
        self.admission.number.next = number;
        self.admission.settings.next = own_settings;
        self.admission.pool_free.next = self.pool_free.val();
        self.admission.routed.next = self.deflector.steered.val();
        self.admission.usual.next = self.lookup.job.val().port;
        self.admission.started.next = start;
        let job = self.admission.decided.val();
        for class in 0..self.shares.len() {
            self.shares[class].next = self.admission.shares[class].val();
        }

        self.store.reset.next = self.reset.val();
        self.store.clear.next = self.clear.val();
        self.store.number.next = number;
        self.store.beat.next = self.parser.beat.val();
        self.store.decided.next = job;
        self.store.forwards.next = self.admission.forwards.val();
        self.store.grants.next = self.grants.val();
        self.arrival.next = self.store.arrival.val();
        self.bid.next = self.store.bid.val();
        self.started.next = start.crossing;
        self.word_read.next = self.store.word.val();

        self.windows.reset.next = self.reset.val();
        self.windows.clear.next = self.clear.val();
        self.windows.number.next = number;
        self.windows.coming.next = self.coming.val();
        self.windows.word_in.next = self.word_come.val();
        self.windows.pops.next = self.scheduler.pops.val();
        self.windows.slot.next = self.scheduler.slot.val();
        self.source.next = self.windows.source.val();

        self.timers.reset.next = self.reset.val();
        self.timers.clock_period.next = settings.clock_period;
        self.timers.line_rate.next = own_settings.line_rate;
        self.timers.enabled.next = own_settings.pfc_enable;
        self.timers.pause.next = self.parser.pause.val();

        self.global_pause.reset.next = self.reset.val();
        self.global_pause.enabled.next = own_settings.global_pause.get_bit(0);
        self.global_pause.mac_high.next = settings.mac_high;
        self.global_pause.mac_low.next = settings.mac_low;
        self.global_pause.quantum.next = self.timers.quantum.val();
        self.global_pause.beat.next = self.parser.beat.val();
        self.global_pause.at_first.next = self.parser.is_first.val();
        self.global_pause.summary.next = self.summary.val();

        self.pauser.reset.next = self.reset.val();
        self.pauser.refresh.next = settings.pause_refresh;
        self.pauser.quantum.next = self.timers.quantum.val();
        self.pauser.pausing.next = self.admission.pausing.val();
        self.pauser.taken.next = self.scheduler.pfc_taken.val();

        self.scheduler.reset.next = self.reset.val();
        self.scheduler.paused.next = self.timers.paused.val();
        self.scheduler.link_is_paused.next = self.global_pause.paused.val();
        self.scheduler.pfc.next = self.pauser.pfc.val();
        self.scheduler.notice_waiting.next = self.outbox.waiting.val();
        self.scheduler.room.next = self.transmitter.room.val();

        self.ecn.reset.next = self.reset.val();
        self.ecn.number.next = number;
        self.ecn.settings.next = own_settings;
        self.ecn.draws.next = self.transmitter.draws.val();
        self.ecn.departure.next = self.transmitter.departure.val();
        self.short.next = self.ecn.short.val();
        self.long.next = self.ecn.long.val();

        self.transmitter.reset.next = self.reset.val();
        self.transmitter.settings.next = settings;
        self.transmitter.sends_global_pause.next = own_settings.global_pause.get_bit(1);
        self.transmitter.slot.next = self.scheduler.slot.val();
        self.transmitter.word.next = self.windows.word_out.val();
        self.transmitter.notice.next = self.outbox.word.val();
        self.transmitter.marks.next = self.ecn.marks.val();
        self.departure.next = self.transmitter.departure.val();
        TxPort::link(&mut self.tx, &mut self.transmitter.tx);

        self.gauge.number.next = number;
        self.gauge.settings.next = own_settings;
        self.gauge.steps.next = self.steps.val();
        self.gauge.sent.next = self.transmitter.started.val();
        self.reading.next = self.gauge.reading.val();
        for class in 0..self.loads.len() {
            self.gauge.queues[class].next = self.ecn.lengths[class].val();
            self.loads[class].next = self.gauge.loads[class].val();
        }

        self.flow_table.clear.next = self.slot_clear.val();
        self.flow_table.steps.next = self.steps.val();
        self.flow_table.priorities.next = settings.notice_priorities;
        self.flow_table.spacing.next = settings.encc_spacing;
        self.flow_table.summary.next = self.summary.val();
        self.flow_table.hash.next = self.lookup.flow_hash.val();
        self.flow_table.decided.next = job;
        for class in 0..self.all_loads.len() {
            for port in 0..self.arrivals.len() {
                self.flow_table.loads[class][port].next = self.all_loads[class][port].val();
            }
        }
        self.find.next = self.flow_table.find.val();

        self.headers.reset.next = self.reset.val();
        self.headers.beat.next = self.parser.beat.val();
        self.headers.is_first.next = self.parser.is_first.val();
        self.headers.summary.next = self.summary.val();
        self.headers.decided.next = job.valid;

        self.builder.reset.next = self.reset.val();
        self.builder.control_priority.next = settings.control_priority;
        self.builder.due.next = self.flow_table.due.val();
        self.builder.origin.next = self.headers.origin.val();
        self.builder.qpn.next = self.headers.qpn.val();
        self.builder.room.next = self.outbox.room.val();

        self.outbox.reset.next = self.reset.val();
        self.outbox.built.next = self.builder.built.val();
        self.outbox.notice.next = self.builder.notice.val();
        self.outbox.slot.next = self.scheduler.slot.val();

        self.commit.rx_valid.next = job.valid;
        self.commit.rx_fate.next = job.fate;
        self.commit.rx_port.next = job.port;
        self.commit.rx_class.next = job.class;
        self.commit.rx_detour.next = job.detour;
        self.commit.notice_begun.next = self.builder.begun.val();
        self.commit.notice_dropped.next = self.builder.dropped.val();
        self.commit.move_valid.next = start.valid;
        self.commit.move_discard.next = !start.crossing.valid;
        self.commit.move_port.next = start.port;
        self.commit.move_class.next = start.crossing.class;
        self.commit.tx_valid.next = turn.fresh;
        self.commit.tx_pause.next = turn.pfc.valid;
        self.commit.tx_notice.next = turn.notice;
        self.commit.tx_input.next = turn.input;
        self.commit.tx_class.next = turn.class;

        self.registers.reset.next = self.reset.val();
        self.registers.access.next = self.access.val();
        self.taken.next = self.registers.taken.val();
        self.status.access.next = self.access.val();
        self.status.values.next.paused = self.timers.paused.val();
        if self.global_pause.paused.val() {
            self.status.values.next.paused = 0xff.into();
        }
        self.status.values.next.pausing = self.admission.pausing.val();
        self.status.values.next.cells_used = self.store.used.val();
        self.counters.reset.next = self.reset.val();
        self.counters.access.next = self.access.val();
        self.counters.events.next.rx_packets_phy = job.valid;
        self.counters.events.next.rx_pause_ctrl_phy = job.valid && job.fate == Fate::Pause;
        self.counters.events.next.rx_crc_errors_phy = job.valid && job.fate == Fate::Errored;
        self.counters.events.next.rx_oversize_pkts_phy = job.valid && job.fate == Fate::Oversized;
        self.counters.events.next.rx_undersize_pkts_phy = job.valid && job.fate == Fate::Truncated;
        self.counters.events.next.rx_not_ip = job.valid && job.fate == Fate::NotIp;
        self.counters.events.next.rx_unroutable = job.valid && job.fate == Fate::Unroutable;
        self.counters.events.next.rx_discards_phy = job.valid && job.fate == Fate::BufferFull;
        self.counters.events.next.rx_storage_discards = job.valid && job.fate == Fate::StorageFull;
        self.counters.events.next.tx_packets_phy = turn.fresh;
        self.counters.events.next.tx_pause_ctrl_phy = turn.fresh && turn.pfc.valid;
        self.counters.events.next.tx_ecn_marked = self.transmitter.marked.val();
        self.counters.events.next.tx_notices = turn.fresh && turn.notice;
        self.counters.events.next.tx_notice_discards = self.builder.dropped.val();
        self.counters.events.next.rx_deflected_messages = job.valid && job.detour == Detour::Begun;
        self.counters.events.next.rx_deflected_packets = job.valid && job.detour != Detour::Untaken;
        self.read_data.next =
            self.registers.read_data.val() | self.status.read_data.val() | self.counters.read_data.val();
    }
}
