//! Whether an input keeps a frame, and whom it pauses.

use super::account::Account;
use super::records::{Detour, Fate, Job, Transfer};
use super::registers::PortRegisters;
use super::tally::{Amount, Tally};
use crate::common::{new_block, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::Capacity;

new_block! {
    /// Charges each routed frame to its class: its bytes to an [`Account`], unless it is a control frame, and its words
    /// to the class's storage. Words are counted over all outputs together, so no single store can overflow.
    ///
    /// `decided` follows `routed` by two cycles; it takes a frame in each cycle and never stalls.
    pub(super) struct Admission(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub number: Signal<In, Bits<5>>,
        pub settings: Signal<In, PortRegisters>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Bits<8>>> = several(capacity.classes() + 1),
        pub pool_free: Signal<In, Bits<29>>,
        pub routed: Signal<In, Job>,
        /// Its port unless it is deflected. A detour is known too late in the cycle to look at its queue.
        pub usual: Signal<In, Bits<5>>,
        /// The word that each output has read.
        pub departures: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The classes whose queues are short at each output.
        pub shorts: Vec<Signal<In, Bits<8>>> = several(capacity.ports()),
        pub decided: Signal<Out, Job>,
        /// What each data class holds of the pool.
        pub shares: Vec<Signal<Out, Bits<32>>> = several(capacity.classes()),
        /// The priorities that the neighbour should pause.
        pub pausing: Signal<Out, Bits<8>>,
        departed: Vec<Tally> = (0..=capacity.classes()).map(|_| Tally::build(capacity.ports())).collect(),
        accounts: Vec<Account> = several(capacity.classes()),
        lossless: Vec<DFF<bool>> = several(capacity.classes()),
        free_words: Vec<DFF<Bits<20>>> = several(capacity.classes() + 1),
        class_words: Vec<Constant<Bits<20>>> =
            (0..=capacity.classes()).map(|class| Constant::new(capacity.region(class).len().to_bits())).collect(),
        threshold: DFF<Bits<29>>,
        has_margin: DFF<bool>,
        short: Signal<Local, Bits<8>>,
        candidate: DFF<Job>,
        verdict: DFF<Job>,
        wanted: DFF<Bits<8>>,
        fits: Vec<Signal<Local, bool>> = several(capacity.classes() + 1),
        storable: Vec<Signal<Local, bool>> = several(capacity.classes() + 1),
        freed: Signal<Local, Amount>,
        paused: Signal<Local, Bits<8>>,
    }
}

impl Logic for Admission {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, threshold, has_margin, candidate, verdict, wanted);
        self.decided.next = self.verdict.q.val();
        self.pausing.next = self.wanted.q.val();
        self.threshold.d.next = self.pool_free.val() >> self.settings.val().threshold_shift;
        self.has_margin.d.next = self.pool_free.val().get_bits::<15>(14).any();
        self.short.next = 0.into();
        for port in 0..self.shorts.len() {
            if self.usual.val().index() == port {
                self.short.next = self.shorts[port].val();
            }
        }
        self.candidate.d.next = self.routed.val();
        self.verdict.d.next = self.candidate.q.val();

        for class in 0..self.departed.len() {
            self.departed[class].clock.next = self.clock.val();
            self.departed[class].reset.next = self.reset.val();
            self.departed[class].port.next = self.number.val();
            self.departed[class].class.next = class.to_bits();
            for output in 0..self.departures.len() {
                self.departed[class].transfers[output].next = self.departures[output].val();
            }
            self.storable[class].next =
                (bit_cast::<20, 8>(self.candidate.q.val().final_beat) - self.free_words[class].q.val()).get_bit(19);
        }

        self.fits[0].next = true;
        self.paused.next = 0.into();
        for class in 1..self.departed.len() {
            self.freed.next = self.departed[class].total.val();
            self.lossless[class - 1].clock.next = self.clock.val();
            self.lossless[class - 1].d.next = (self.priorities[class].val() & self.settings.val().pfc_enable).any();
            self.accounts[class - 1].clock.next = self.clock.val();
            self.accounts[class - 1].reset.next = self.reset.val();
            self.accounts[class - 1].settings.next = self.settings.val();
            self.accounts[class - 1].lossless.next = self.lossless[class - 1].q.val();
            self.accounts[class - 1].threshold.next = bit_cast::<32, 29>(self.threshold.q.val());
            self.accounts[class - 1].arrives.next = self.routed.val().valid
                && self.routed.val().fate == Fate::Forwarded
                && self.routed.val().class.index() == class;
            self.accounts[class - 1].harmless.next = self.has_margin.q.val()
                && self.short.val().get_bit(class)
                && self.routed.val().detour == Detour::Untaken;
            self.accounts[class - 1].bytes.next = bit_cast::<32, 15>(self.routed.val().length);
            self.accounts[class - 1].released.next = bit_cast::<32, 20>(self.freed.val().bytes);
            self.accounts[class - 1].storable.next = self.storable[class].val();
            self.fits[class].next = self.accounts[class - 1].fits.val();
            self.shares[class - 1].next = self.accounts[class - 1].shared.val();
            if self.accounts[class - 1].paused.val() {
                self.paused.next = self.paused.val() | self.priorities[class].val();
            }
        }
        self.wanted.d.next = self.paused.val() & self.settings.val().pfc_enable;

        for class in 0..self.departed.len() {
            self.freed.next = self.departed[class].total.val();
            self.free_words[class].clock.next = self.clock.val();
            self.free_words[class].d.next = self.free_words[class].q.val() + bit_cast::<20, 6>(self.freed.val().count);
            if self.candidate.q.val().valid
                && self.candidate.q.val().fate == Fate::Forwarded
                && self.candidate.q.val().class.index() == class
            {
                if !self.fits[class].val() {
                    self.verdict.d.next.fate = Fate::BufferFull;
                } else if !self.storable[class].val() {
                    self.verdict.d.next.fate = Fate::StorageFull;
                } else {
                    // Adding the complement of the last beat's number takes off the number of beats.
                    self.free_words[class].d.next = self.free_words[class].q.val()
                        + bit_cast::<20, 6>(self.freed.val().count)
                        + !bit_cast::<20, 8>(self.candidate.q.val().final_beat);
                }
            }
            if self.reset.val() {
                self.free_words[class].d.next = self.class_words[class].val();
            }
        }
        if self.reset.val() {
            self.candidate.d.next.valid = false;
            self.verdict.d.next.valid = false;
            self.wanted.d.next = 0.into();
        }
    }
}
