//! Whether an input keeps a frame, and whom it pauses.

use super::account::Account;
use super::records::{Detour, Fate, Job, Transfer};
use super::registers::PortRegisters;
use super::transfer_sum::{Amount, TransferSum};
use crate::common::prelude::*;
use crate::common::{new_block, several};
use weir_model::switch::Capacity;

new_block! {
    /// Charges each routed frame to its class: its bytes to an [`Account`], unless it is a control frame, and its words
    /// to the class's storage. Words are counted over all outputs together, so no single store can overflow.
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
        /// The word that each output has read.
        pub departures: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The classes whose queues are short at each output.
        pub shorts: Vec<Signal<In, Classes>> = several(capacity.ports()),
        /// A frame whose fate is settled.
        pub decided: Signal<Out, Job>,
        /// What each data class holds of the pool.
        pub shares: Vec<Signal<Out, Bytes>> = several(capacity.classes()),
        /// The priorities that the neighbour should pause.
        pub pausing: Signal<Out, Priorities>,
        departed: Vec<TransferSum> = (0..=capacity.classes()).map(|_| TransferSum::build(capacity.ports())).collect(),
        accounts: Vec<Account> = several(capacity.classes()),
        lossless: Vec<DFF<bool>> = several(capacity.classes()),
        free_words: Vec<DFF<Bits<{ STORE_BITS + 1 }>>> = several(capacity.classes() + 1),
        class_words: Vec<Constant<Bits<{ STORE_BITS + 1 }>>> =
            (0..=capacity.classes()).map(|class| Constant::new(capacity.region(class).len().to_bits())).collect(),
        threshold: DFF<PoolBytes>,
        has_margin: DFF<bool>,
        short: Signal<Local, Classes>,
        candidate: DFF<Job>,
        decision: DFF<Job>,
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
        dff_setup!(self, clock, threshold, has_margin, candidate, decision, wanted);
        let settings = self.settings.val();
        let routed = self.routed.val();
        let candidate = self.candidate.q.val();

        self.decided.next = self.decision.q.val();
        self.pausing.next = self.wanted.q.val();
        self.threshold.d.next = self.pool_free.val() >> settings.threshold_shift;
        self.has_margin.d.next = self.pool_free.val().get_bits::<{ POOL_BITS - 14 }>(14).any();
        self.short.next = 0.into();
        for port in 0..self.shorts.len() {
            if self.usual.val().index() == port {
                self.short.next = self.shorts[port].val();
            }
        }
        self.candidate.d.next = routed;
        self.decision.d.next = candidate;

        for class in 0..self.departed.len() {
            self.departed[class].clock.next = self.clock.val();
            self.departed[class].reset.next = self.reset.val();
            self.departed[class].port.next = self.number.val();
            self.departed[class].class.next = class.to_bits();
            for output in 0..self.departures.len() {
                self.departed[class].transfers[output].next = self.departures[output].val();
            }
            self.storable[class].next = (bit_cast::<{ STORE_BITS + 1 }, _>(candidate.final_beat)
                - self.free_words[class].q.val())
            .get_bit(STORE_BITS);
        }

        self.fits[0].next = true;
        self.paused.next = 0.into();
        for class in 1..self.departed.len() {
            self.freed.next = self.departed[class].total.val();
            self.lossless[class - 1].clock.next = self.clock.val();
            self.lossless[class - 1].d.next = (self.priorities[class].val() & settings.pfc_enable).any();
            self.accounts[class - 1].clock.next = self.clock.val();
            self.accounts[class - 1].reset.next = self.reset.val();
            self.accounts[class - 1].settings.next = settings;
            self.accounts[class - 1].lossless.next = self.lossless[class - 1].q.val();
            self.accounts[class - 1].threshold.next = bit_cast::<BYTES_BITS, _>(self.threshold.q.val());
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

        for class in 0..self.departed.len() {
            self.freed.next = self.departed[class].total.val();
            self.free_words[class].clock.next = self.clock.val();
            self.free_words[class].d.next =
                self.free_words[class].q.val() + bit_cast::<{ STORE_BITS + 1 }, _>(self.freed.val().count);
            if candidate.valid && candidate.fate == Fate::Forwarded && candidate.class.index() == class {
                if !self.fits[class].val() {
                    self.decision.d.next.fate = Fate::BufferFull;
                } else if !self.storable[class].val() {
                    self.decision.d.next.fate = Fate::StorageFull;
                } else {
                    // Adding the complement of the last beat's number takes off the number of beats.
                    self.free_words[class].d.next = self.free_words[class].q.val()
                        + bit_cast::<{ STORE_BITS + 1 }, _>(self.freed.val().count)
                        + !bit_cast::<{ STORE_BITS + 1 }, _>(candidate.final_beat);
                }
            }
            if self.reset.val() {
                self.free_words[class].d.next = self.class_words[class].val();
            }
        }
        if self.reset.val() {
            self.candidate.d.next.valid = false;
            self.decision.d.next.valid = false;
            self.wanted.d.next = 0.into();
        }
    }
}
