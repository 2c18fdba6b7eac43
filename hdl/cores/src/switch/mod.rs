//! `weir_switch`: forwards frames by LID, with a shared buffer, ECN marking, PFC, ENCC's notices and Dart's
//! deflection.
//!
//! ```text
//! rx -> parser -> lookup -> deflector -> admission -+- pauser ----------+
//!         |                                  |      |                   v
//!         +-----> store <--------------------+      pool            scheduler -> ecn
//!                   |                                                   |         |
//!                   +-----------------> crossbar --------> windows -----+-> transmitter -> tx
//! ```

mod account;
mod admission;
mod ageing;
mod control;
mod deflector;
mod ecmp_hash;
mod ecn;
mod encc;
mod lookup;
mod pause_frame;
mod pauser;
mod pool;
mod port;
mod priority_map;
mod records;
mod registers;
mod rewriter;
mod scheduler;
mod storage;
mod table_writer;
#[cfg(test)]
mod tests;
mod transfer_sum;
mod transmitter;

pub use records::{CommitPort, Detour, Fate};

use crate::common::prelude::*;
use crate::common::{Access, AxiLitePort, Counting, RxPort, TxPort, new_block, several};
use control::Control;
use encc::Stepper;
use pool::Pool;
use port::Port;
use storage::Crossbar;
use weir_model::switch::Capacity;
use weir_model::switch::registers::port_base;

new_block! {
    /// The switch core. It stores and forwards: at an idle output, a frame's first beat is offered 36 cycles after its
    /// last beat came in. Every port takes a beat in each cycle and never stalls.
    ///
    /// Each decision sees state of this age. A frame sees the load and the share with its fate.
    ///
    /// | From | To | Cycles |
    /// |---|---|---|
    /// | The choice of a frame | its first beat out, at an idle output | 6 |
    /// | A frame's reaching its queue, or its first word's read | the length that admission uses; a detour | 5; 6 |
    /// | A change in the pool | the threshold that admission uses; that pauses use | 7; 4 |
    /// | A change in a queue's length | the load that a frame sees | 8, and up to 1 for each further data class |
    /// | A new flow's fate, or the end of a period | the share that a frame sees | 9 |
    pub struct Switch(capacity: &Capacity) {
        /// The one clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous. A cycle later it empties the queues and restores every register.
        pub reset: Signal<In, bool>,
        /// The registers and tables.
        pub s_axil: AxiLitePort,
        /// Each port's frames in.
        pub s_axis_rx: Vec<RxPort> = several(capacity.ports()),
        /// Each port's frames out.
        pub m_axis_tx: Vec<TxPort> = several(capacity.ports()),
        /// Each port's decisions.
        pub commit: Vec<CommitPort> = several(capacity.ports()),
        control: Control = Control::build(capacity),
        stepper: Stepper = Stepper::build(capacity.classes()),
        ports: Vec<Port> = (0..capacity.ports()).map(|_| Port::build(capacity)).collect(),
        pool: Pool = Pool::build(capacity.ports() * capacity.classes()),
        crossbar: Crossbar = Crossbar::build(capacity.ports()),
        bases: Vec<Constant<Address>> =
            (0..capacity.ports()).map(|port| Constant::new(port_base(port).to_bits())).collect(),
        /// All that `reset` reaches. It is set at power-up, since `reset` may have ended before the clock began.
        in_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        taken: Signal<Local, bool>,
        access: Signal<Local, Access>,
        read_data: Signal<Local, Register>,
    }
}

impl Switch {
    /// A switch of the given sizes.
    pub fn new(capacity: &Capacity) -> Self {
        Self::build(capacity)
    }
}

impl Counting for Switch {
    fn advance(&mut self, path: &str, amount: u64) {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        match name.strip_prefix("u_ports_").and_then(|number| number.parse::<usize>().ok()) {
            Some(port) => self.ports[port].advance(rest, amount),
            None if name == "u_stepper" => self.stepper.advance(rest, amount),
            None => self.control.advance(rest, amount),
        }
    }
}

#[kernel]
impl Logic for Switch {
    fn update(&mut self) {
        dff_setup!(self, clock, in_reset);
        self.in_reset.d.next = self.reset.val();
        clock!(self, clock, control, stepper, pool, crossbar);
        AxiLitePort::link(&mut self.s_axil, &mut self.control.bus);
        self.control.reset.next = self.in_reset.q.val();
        self.control.pool_used.next = self.pool.used.val();
        self.control.slot_clear.next = self.stepper.clear.val();
        self.stepper.reset.next = self.in_reset.q.val();
        self.stepper.settings.next = self.control.settings.val();
        self.crossbar.reset.next = self.in_reset.q.val();
        self.pool.size.next = self.control.settings.val().pool_size;

        self.read_data.next = 0.into();
        self.taken.next = false;
        for i in 0..self.ports.len() {
            RxPort::link(&mut self.s_axis_rx[i], &mut self.ports[i].rx);
            TxPort::link(&mut self.m_axis_tx[i], &mut self.ports[i].tx);
            CommitPort::link(&mut self.commit[i], &mut self.ports[i].commit);
            self.ports[i].clock.next = self.clock.val();
            self.ports[i].reset.next = self.in_reset.q.val();
            self.ports[i].number.next = i.to_bits();
            self.ports[i].clear.next = self.control.clear.val();
            self.ports[i].settings.next = self.control.settings.val();
            self.ports[i].table_write.next = self.control.table_write.val();
            self.ports[i].slot_clear.next = self.stepper.clear.val();
            self.ports[i].steps.next = self.stepper.steps.val();
            self.ports[i].period_ends.next = self.control.period_ends.val();
            self.access.next = self.control.access.val();
            self.access.next.address = self.control.access.val().address ^ self.bases[i].val();
            self.ports[i].access.next = self.access.val();
            self.read_data.next = self.read_data.val() | self.ports[i].read_data.val();
            self.taken.next = self.taken.val() || self.ports[i].taken.val();
            for class in 0..self.control.priorities.len() {
                self.ports[i].priorities[class].next = self.control.priorities[class].val();
            }

            self.ports[i].pool_free.next = self.pool.free.val();
            for class in 1..self.control.priorities.len() {
                self.pool.shares[(class - 1) * self.ports.len() + i].next = self.ports[i].shares[class - 1].val();
            }

            self.crossbar.bids[i].next = self.ports[i].bid.val();
            self.ports[i].grants.next = self.crossbar.grants[i].val();
            self.crossbar.started[i].next = self.ports[i].started.val();
            self.ports[i].coming.next = self.crossbar.coming[i].val();
            self.crossbar.words_in[i].next = self.ports[i].word_read.val();
            self.crossbar.sources[i].next = self.ports[i].source.val();
            self.ports[i].word_come.next = self.crossbar.words_out[i].val();
            for other in 0..self.ports.len() {
                self.ports[i].arrivals[other].next = self.ports[other].arrival.val();
                self.ports[i].departures[other].next = self.ports[other].departure.val();
                self.ports[i].shorts[other].next = self.ports[other].short.val();
                self.ports[i].longs[other].next = self.ports[other].long.val();
                self.ports[i].finds[other].next = self.ports[other].find.val();
                self.ports[i].readings[other].next = self.ports[other].reading.val();
                for class in 0..self.control.priorities.len() {
                    self.ports[i].all_spans[class][other].next = self.ports[other].spans[class].val();
                }
                for class in 1..self.control.priorities.len() {
                    self.ports[i].all_loads[class - 1][other].next = self.ports[other].loads[class - 1].val();
                }
            }
        }
        self.control.read_data.next = self.read_data.val();
        self.control.taken.next = self.taken.val();
    }
}
