//! One port: its receive side, its transmit side and its registers. It only wires and counts.

use super::admission::Admission;
use super::deflector::Deflector;
use super::ecn::Ecn;
use super::encc::{Builder, Gauge, Headers, Outbox, Reading, Steps, Watcher};
use super::lookup::Lookup;
use super::pauser::Pauser;
use super::records::{CommitPort, Detour, Fate, Job, Place, TableWrite, Transfer, Word};
use super::registers::{PortCounters, PortRegisters, PortStatus, SwitchRegisters};
use super::scheduler::Scheduler;
use super::staging::Staging;
use super::transmitter::Transmitter;
use crate::common::{Access, Clear, File, Parser, PauseTimers, RxPort, TxPort, counting, new_block, several};
use rust_hdl_core::prelude::*;
use weir_model::switch::Capacity;

new_block! {
    /// All that a port has of its own. Its `number` is an input, so that every port is the same module.
    pub(super) struct Port(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub clear: Signal<In, Clear>,
        pub number: Signal<In, Bits<5>>,
        pub rx: RxPort,
        pub tx: TxPort,
        pub commit: CommitPort,
        /// With addresses that count from the port's base.
        pub access: Signal<In, Access>,
        pub read_data: Signal<Out, Bits<32>>,
        pub taken: Signal<Out, bool>,
        pub settings: Signal<In, SwitchRegisters>,
        pub priorities: Vec<Signal<In, Bits<8>>> = several(capacity.classes() + 1),
        pub table_write: Signal<In, TableWrite>,
        pub shares: Vec<Signal<Out, Bits<32>>> = several(capacity.classes()),
        pub pool_free: Signal<In, Bits<29>>,
        pub write: Signal<Out, Place>,
        pub write_word: Signal<Out, Word>,
        pub read: Signal<Out, Place>,
        pub read_word: Signal<In, Word>,
        pub arrival: Signal<Out, Transfer>,
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        pub departure: Signal<Out, Transfer>,
        pub departures: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        pub short: Signal<Out, Bits<8>>,
        pub shorts: Vec<Signal<In, Bits<8>>> = several(capacity.ports()),
        pub long: Signal<Out, Bits<8>>,
        pub longs: Vec<Signal<In, Bits<8>>> = several(capacity.ports()),
        pub period_ends: Signal<In, bool>,
        pub slot_clear: Signal<In, Clear>,
        pub steps: Signal<In, Steps>,
        pub find: Signal<Out, Transfer>,
        pub finds: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        pub reading: Signal<Out, Reading>,
        pub readings: Vec<Signal<In, Reading>> = several(capacity.ports()),
        pub loads: Vec<Signal<Out, Bits<16>>> = several(capacity.classes()),
        /// By data class, then by output.
        pub all_loads: Vec<Signal<In, Bits<16>>> = several(capacity.classes() * capacity.ports()),
        parser: Parser,
        staging: Staging = Staging::build(capacity),
        lookup: Lookup = Lookup::build(capacity),
        deflector: Deflector = Deflector::build(capacity),
        admission: Admission = Admission::build(capacity),
        timers: PauseTimers,
        pauser: Pauser,
        scheduler: Scheduler = Scheduler::build(capacity),
        ecn: Ecn = Ecn::build(capacity),
        transmitter: Transmitter = Transmitter::build(),
        gauge: Gauge = Gauge::build(capacity),
        watcher: Watcher = Watcher::build(capacity),
        headers: Headers = Headers::build(),
        builder: Builder = Builder::build(),
        outbox: Outbox = Outbox::build(),
        registers: File<PortRegisters> = File::<PortRegisters>::build(&capacity.parameters()),
        status: File<PortStatus>,
        counters: File<PortCounters>,
        job: Signal<Local, Job>,
    }
}

counting!(Port: timers);

impl Logic for Port {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, parser, staging, lookup, admission, timers, pauser, scheduler, ecn, transmitter);
        clock!(self, clock, deflector, gauge, watcher, headers, builder, outbox, registers, status, counters);
        for class in 0..self.priorities.len() {
            self.lookup.priorities[class].next = self.priorities[class].val();
            self.admission.priorities[class].next = self.priorities[class].val();
            self.scheduler.priorities[class].next = self.priorities[class].val();
        }
        for port in 0..self.arrivals.len() {
            self.admission.departures[port].next = self.departures[port].val();
            self.admission.shorts[port].next = self.shorts[port].val();
            self.deflector.longs[port].next = self.longs[port].val();
            self.scheduler.arrivals[port].next = self.arrivals[port].val();
            self.ecn.arrivals[port].next = self.arrivals[port].val();
            self.gauge.finds[port].next = self.finds[port].val();
            self.watcher.readings[port].next = self.readings[port].val();
        }

        RxPort::link(&mut self.rx, &mut self.parser.rx);
        self.parser.reset.next = self.reset.val();
        self.parser.max_frame.next = self.settings.val().max_frame;

        self.lookup.reset.next = self.reset.val();
        self.lookup.settings.next = self.settings.val();
        self.lookup.table_write.next = self.table_write.val();
        self.lookup.summary.next = self.parser.summary.val();
        self.lookup.extent.next = self.staging.extent.val();

        self.deflector.reset.next = self.reset.val();
        self.deflector.room.next = self.settings.val().deflection_entries;
        self.deflector.period_ends.next = self.period_ends.val();
        self.deflector.summary.next = self.parser.summary.val();
        self.deflector.prospect.next = self.lookup.prospect.val();
        self.deflector.routed.next = self.lookup.job.val();

        self.admission.reset.next = self.reset.val();
        self.admission.number.next = self.number.val();
        self.admission.settings.next = self.registers.values.val();
        self.admission.pool_free.next = self.pool_free.val();
        self.admission.routed.next = self.deflector.steered.val();
        self.admission.usual.next = self.lookup.job.val().port;
        self.job.next = self.admission.decided.val();
        for class in 0..self.shares.len() {
            self.shares[class].next = self.admission.shares[class].val();
        }

        self.staging.reset.next = self.reset.val();
        self.staging.clear.next = self.clear.val();
        self.staging.beat.next = self.parser.beat.val();
        self.staging.decided.next = self.job.val();
        self.write.next = self.staging.write.val();
        self.write_word.next = self.staging.word.val();
        self.arrival.next = self.staging.arrival.val();

        self.timers.reset.next = self.reset.val();
        self.timers.clock_period.next = self.settings.val().clock_period;
        self.timers.line_rate.next = self.registers.values.val().line_rate;
        self.timers.enabled.next = self.registers.values.val().pfc_enable;
        self.timers.pause.next = self.parser.pause.val();

        self.pauser.reset.next = self.reset.val();
        self.pauser.refresh.next = self.settings.val().pause_refresh;
        self.pauser.quantum.next = self.timers.quantum.val();
        self.pauser.pausing.next = self.admission.pausing.val();
        self.pauser.taken.next = self.scheduler.pfc_taken.val();

        self.scheduler.reset.next = self.reset.val();
        self.scheduler.clear.next = self.clear.val();
        self.scheduler.number.next = self.number.val();
        self.scheduler.paused.next = self.timers.paused.val();
        self.scheduler.pfc.next = self.pauser.pfc.val();
        self.scheduler.notice_waiting.next = self.outbox.waiting.val();
        self.scheduler.room.next = self.transmitter.room.val();
        self.scheduler.final_beat.next = self.read_word.val().final_beat;
        self.read.next = self.scheduler.read.val();

        self.ecn.reset.next = self.reset.val();
        self.ecn.number.next = self.number.val();
        self.ecn.settings.next = self.registers.values.val();
        self.ecn.draws.next = self.transmitter.draws.val();
        self.ecn.departure.next = self.transmitter.departure.val();
        self.short.next = self.ecn.short.val();
        self.long.next = self.ecn.long.val();

        self.transmitter.reset.next = self.reset.val();
        self.transmitter.settings.next = self.settings.val();
        self.transmitter.slot.next = self.scheduler.slot.val();
        self.transmitter.word.next = self.read_word.val();
        self.transmitter.notice.next = self.outbox.word.val();
        self.transmitter.marks.next = self.ecn.marks.val();
        self.departure.next = self.transmitter.departure.val();
        TxPort::link(&mut self.tx, &mut self.transmitter.tx);

        self.gauge.number.next = self.number.val();
        self.gauge.settings.next = self.registers.values.val();
        self.gauge.steps.next = self.steps.val();
        self.gauge.sent.next = self.transmitter.started.val();
        self.reading.next = self.gauge.reading.val();
        for class in 0..self.loads.len() {
            self.gauge.queues[class].next = self.ecn.lengths[class].val();
            self.loads[class].next = self.gauge.loads[class].val();
        }

        self.watcher.clear.next = self.slot_clear.val();
        self.watcher.steps.next = self.steps.val();
        self.watcher.priorities.next = self.settings.val().notice_priorities;
        self.watcher.summary.next = self.parser.summary.val();
        self.watcher.hash.next = self.lookup.flow_hash.val();
        self.watcher.decided.next = self.job.val();
        for queue in 0..self.all_loads.len() {
            self.watcher.loads[queue].next = self.all_loads[queue].val();
        }
        self.find.next = self.watcher.find.val();

        self.headers.reset.next = self.reset.val();
        self.headers.beat.next = self.parser.beat.val();
        self.headers.summary.next = self.parser.summary.val();
        self.headers.decided.next = self.job.val().valid;

        self.builder.reset.next = self.reset.val();
        self.builder.control_priority.next = self.settings.val().control_priority;
        self.builder.due.next = self.watcher.due.val();
        self.builder.origin.next = self.headers.origin.val();
        self.builder.room.next = self.outbox.room.val();

        self.outbox.reset.next = self.reset.val();
        self.outbox.built.next = self.builder.built.val();
        self.outbox.notice.next = self.builder.notice.val();
        self.outbox.slot.next = self.scheduler.slot.val();

        self.commit.rx_valid.next = self.job.val().valid;
        self.commit.rx_fate.next = self.job.val().fate;
        self.commit.rx_port.next = self.job.val().port;
        self.commit.rx_class.next = self.job.val().class;
        self.commit.rx_detour.next = self.job.val().detour;
        self.commit.notice_begun.next = self.builder.begun.val();
        self.commit.notice_dropped.next = self.builder.dropped.val();
        self.commit.tx_valid.next = self.scheduler.turn.val().fresh;
        self.commit.tx_pause.next = self.scheduler.turn.val().pfc.valid;
        self.commit.tx_notice.next = self.scheduler.turn.val().notice;
        self.commit.tx_input.next = self.scheduler.turn.val().input;
        self.commit.tx_class.next = self.scheduler.turn.val().class;

        self.registers.reset.next = self.reset.val();
        self.registers.access.next = self.access.val();
        self.taken.next = self.registers.taken.val();
        self.status.access.next = self.access.val();
        self.status.values.next.paused = self.timers.paused.val();
        self.status.values.next.pausing = self.admission.pausing.val();
        self.counters.reset.next = self.reset.val();
        self.counters.access.next = self.access.val();
        self.counters.events.next.rx_packets_phy = self.job.val().valid;
        self.counters.events.next.rx_pause_ctrl_phy = self.job.val().valid && self.job.val().fate == Fate::Pause;
        self.counters.events.next.rx_crc_errors_phy = self.job.val().valid && self.job.val().fate == Fate::Errored;
        self.counters.events.next.rx_oversize_pkts_phy = self.job.val().valid && self.job.val().fate == Fate::Oversized;
        self.counters.events.next.rx_undersize_pkts_phy =
            self.job.val().valid && self.job.val().fate == Fate::Truncated;
        self.counters.events.next.rx_not_ip = self.job.val().valid && self.job.val().fate == Fate::NotIp;
        self.counters.events.next.rx_unroutable = self.job.val().valid && self.job.val().fate == Fate::Unroutable;
        self.counters.events.next.rx_discards_phy = self.job.val().valid && self.job.val().fate == Fate::BufferFull;
        self.counters.events.next.rx_storage_discards =
            self.job.val().valid && self.job.val().fate == Fate::StorageFull;
        self.counters.events.next.tx_packets_phy = self.scheduler.turn.val().fresh;
        self.counters.events.next.tx_pause_ctrl_phy =
            self.scheduler.turn.val().fresh && self.scheduler.turn.val().pfc.valid;
        self.counters.events.next.tx_ecn_marked = self.transmitter.marked.val();
        self.counters.events.next.tx_notices = self.scheduler.turn.val().fresh && self.scheduler.turn.val().notice;
        self.counters.events.next.tx_notice_discards = self.builder.dropped.val();
        self.counters.events.next.rx_deflected_messages =
            self.job.val().valid && self.job.val().detour == Detour::Begun;
        self.counters.events.next.rx_deflected_packets =
            self.job.val().valid && self.job.val().detour != Detour::Untaken;
        self.read_data.next =
            self.registers.read_data.val() | self.status.read_data.val() | self.counters.read_data.val();
    }
}
