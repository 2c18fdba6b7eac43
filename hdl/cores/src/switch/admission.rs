//! Whether an input keeps a frame, and whom it pauses.

use super::account::{Account, account_limit};
use super::records::{Detour, FRAME_CELLS_BITS, Fate, FrameCells, Job, Transfer};
use super::registers::PortRegisters;
use super::storage::Start;
use super::transfer_sum::{Amount, TransferSum};
use crate::common::prelude::*;
use crate::common::{new_block, several};
use weir_model::switch::{CELL_WORDS, Capacity};

new_block! {
    /// Charges each routed frame to its class: its bytes to an [`Account`], unless it is a control frame, and its cells
    /// to the class's share of the input's memory.
    ///
    /// `decided` follows `routed` by two cycles; it takes a frame in each cycle and never stalls.
    ///
    /// A lossy class never spares a deflected frame: its port is known too late in the cycle to look at that queue.
    pub(super) struct Admission(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// This port's registers.
        pub settings: Signal<In, PortRegisters>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Priorities>> = several(capacity.classes() + 1),
        /// The bytes of the shared pool that are free.
        pub pool_free: Signal<In, PoolBytes>,
        /// A frame with its output and class.
        pub routed: Signal<In, Job>,
        /// Its port unless it is deflected. A detour is known too late in the cycle to look at its queue.
        pub usual: Signal<In, PortNumber>,
        /// The frame that each output has begun to send.
        pub departures: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// A frame that leaves this input's memory.
        pub started: Signal<In, Start>,
        /// The classes whose queues are short at each output.
        pub shorts: Vec<Signal<In, Classes>> = several(capacity.ports()),
        /// A frame whose fate is settled.
        pub decided: Signal<Out, Job>,
        /// It is valid and forwarded. This reaches every port, so it comes from a register.
        pub forwards: Signal<Out, bool>,
        /// What each data class holds of the pool.
        pub shares: Vec<Signal<Out, Bytes>> = several(capacity.classes()),
        /// The priorities that the neighbour should pause.
        pub pausing: Signal<Out, Priorities>,
        departed: Vec<TransferSum> = (0..capacity.classes()).map(|_| TransferSum::build(capacity.ports())).collect(),
        accounts: Vec<Account> = (0..capacity.classes()).map(|_| Account::build(account_limit(capacity))).collect(),
        lossless: Vec<DFF<bool>> = several(capacity.classes()),
        free_cells: Vec<DFF<Cells>> = several(capacity.classes() + 1),
        class_cells: Vec<Constant<Cells>> = (0..=capacity.classes())
            .map(|class| Constant::new((capacity.class_words(class) / CELL_WORDS).to_bits()))
            .collect(),
        /// The bits that each of those counts needs.
        cell_masks: Vec<Constant<Cells>> = (0..=capacity.classes())
            .map(|class| Constant::new(((capacity.class_words(class) / CELL_WORDS + 1).next_power_of_two() - 1).to_bits()))
            .collect(),
        /// The cells that each class gets back.
        refunds: Vec<DFF<FrameCells>> = several(capacity.classes() + 1),
        /// The number of the candidate's last cell, or unless it is whole, more than any class has.
        last_cell: DFF<Cells>,
        too_many: Constant<Cells> = Constant::new(capacity.cells().to_bits()),
        free: Signal<Local, Cells>,
        refunded: Signal<Local, Cells>,
        refund: Signal<Local, FrameCells>,
        /// No account can reach a higher one than `highest`, so it stops there.
        threshold: DFF<Bytes>,
        highest: Constant<Bytes> = Constant::new((account_limit(capacity) - 1).to_bits()),
        resume_threshold: DFF<Bytes>,
        share: Signal<Local, Bytes>,
        has_margin: DFF<bool>,
        short: Signal<Local, Classes>,
        candidate: DFF<Job>,
        decision: DFF<Job>,
        admitted: DFF<bool>,
        wanted: DFF<Priorities>,
        fits: Vec<Signal<Local, bool>> = several(capacity.classes() + 1),
        storable: Vec<Signal<Local, bool>> = several(capacity.classes() + 1),
        freed: Signal<Local, Amount>,
        paused: Signal<Local, Priorities>,
    }
}

#[kernel]
impl Logic for Admission {
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            threshold,
            resume_threshold,
            has_margin,
            last_cell,
            candidate,
            decision,
            admitted,
            wanted
        );
        let settings = self.settings.val();
        let routed = self.routed.val();
        let started = self.started.val();
        let candidate = self.candidate.q.val();

        self.decided.next = self.decision.q.val();
        self.pausing.next = self.wanted.q.val();
        self.share.next = bit_cast::<BYTES_BITS, _>(self.pool_free.val() >> settings.threshold_shift);
        self.threshold.d.next = self.share.val() & self.highest.val();
        if (self.share.val() & !self.highest.val()).any() {
            self.threshold.d.next = self.highest.val();
        }
        self.resume_threshold.d.next = self.share.val() - bit_cast::<BYTES_BITS, _>(settings.resume_offset);
        self.has_margin.d.next = self.pool_free.val().get_bits::<{ POOL_BITS - 14 }>(14).any();
        self.short.next = 0.into();
        for port in 0..self.shorts.len() {
            if self.usual.val().index() == port {
                self.short.next = self.shorts[port].val();
            }
        }
        self.candidate.d.next = routed;
        self.decision.d.next = candidate;
        self.forwards.next = self.admitted.q.val();
        self.admitted.d.next = false;

        self.last_cell.d.next = bit_cast::<CELLS_BITS, _>(routed.extent.final_beat >> 1);
        if !routed.extent.is_whole {
            self.last_cell.d.next = self.too_many.val();
        }
        for class in 0..self.free_cells.len() {
            self.free.next = self.free_cells[class].q.val();
            self.storable[class].next = (bit_cast::<{ CELLS_BITS + 1 }, _>(self.last_cell.q.val())
                - bit_cast::<{ CELLS_BITS + 1 }, _>(self.free.val()))
            .get_bit(CELLS_BITS);
        }

        self.fits[0].next = true;
        self.paused.next = 0.into();
        for class in 1..self.free_cells.len() {
            self.departed[class - 1].clock.next = self.clock.val();
            self.departed[class - 1].reset.next = self.reset.val();
            self.departed[class - 1].port.next = self.number.val();
            self.departed[class - 1].class.next = class.to_bits();
            for output in 0..self.departures.len() {
                self.departed[class - 1].transfers[output].next = self.departures[output].val();
            }
            self.freed.next = self.departed[class - 1].total.val();
            self.lossless[class - 1].clock.next = self.clock.val();
            self.lossless[class - 1].d.next = (self.priorities[class].val() & settings.pfc_enable).any();
            self.accounts[class - 1].clock.next = self.clock.val();
            self.accounts[class - 1].reset.next = self.reset.val();
            self.accounts[class - 1].settings.next = settings;
            self.accounts[class - 1].lossless.next = self.lossless[class - 1].q.val();
            self.accounts[class - 1].threshold.next = self.threshold.q.val();
            self.accounts[class - 1].resume_threshold.next = self.resume_threshold.q.val();
            self.accounts[class - 1].arrives.next =
                routed.valid && routed.fate == Fate::Forwarded && routed.class.index() == class;
            self.accounts[class - 1].harmless.next =
                self.has_margin.q.val() && self.short.val().get_bit(class) && routed.detour == Detour::Untaken;
            self.accounts[class - 1].bytes.next = bit_cast::<BYTES_BITS, _>(routed.length);
            self.accounts[class - 1].released.next = bit_cast::<BYTES_BITS, _>(self.freed.val().bytes);
            self.accounts[class - 1].storable.next = self.storable[class].val();
            self.fits[class].next = self.accounts[class - 1].fits.val();
            self.shares[class - 1].next = self.accounts[class - 1].shared.val();
            if self.accounts[class - 1].paused.val() {
                self.paused.next = self.paused.val() | self.priorities[class].val();
            }
        }
        self.wanted.d.next = self.paused.val() & settings.pfc_enable;

        for class in 0..self.free_cells.len() {
            self.refunds[class].clock.next = self.clock.val();
            self.refunds[class].d.next = 0.into();
            if started.crossing.valid && started.crossing.class.index() == class && !self.reset.val() {
                self.refunds[class].d.next = bit_cast::<FRAME_CELLS_BITS, _>(started.final_beat >> 1) + 1;
            }
            self.refund.next = self.refunds[class].q.val();
            self.refunded.next = self.free_cells[class].q.val() + bit_cast::<CELLS_BITS, _>(self.refund.val());
            if candidate.valid && candidate.fate == Fate::Forwarded && candidate.class.index() == class {
                if !self.fits[class].val() {
                    self.decision.d.next.fate = Fate::BufferFull;
                } else if !self.storable[class].val() {
                    self.decision.d.next.fate = Fate::StorageFull;
                } else {
                    self.admitted.d.next = true;
                    // Adding the complement of the last cell's number takes off the number of cells.
                    self.refunded.next = self.refunded.val() + !self.last_cell.q.val();
                }
            }
            self.free_cells[class].clock.next = self.clock.val();
            self.free_cells[class].d.next = self.refunded.val() & self.cell_masks[class].val();
            if self.reset.val() {
                self.free_cells[class].d.next = self.class_cells[class].val();
            }
        }
        if self.reset.val() {
            self.candidate.d.next.valid = false;
            self.decision.d.next.valid = false;
            self.admitted.d.next = false;
            self.wanted.d.next = 0.into();
        }
    }
}
