//! A count of each QP's granted bytes, up to a quota.

use super::Event;
use crate::common::{Clear, Table, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What an event does to a count.
    pub(super) struct Effect {
        adds: bool,
        refunds: bool,
        restarts: bool,
    }
}

new_block! {
    /// A count restarts with the bytes that take it to the `quota`, and never falls below 0.
    ///
    /// `upcoming` is the event one cycle before it is `applied`, and `reached` follows that by one. It never stalls.
    pub(super) struct Quota(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub upcoming: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub effect: Signal<In, Effect>,
        pub quota: Signal<In, Bits<26>>,
        pub reached: Signal<Out, bool>,
        counts: Table<Bits<26>> = Table::build(qps),
        counting: DFF<bool>,
        orders: DFF<Effect>,
        /// Both are signed. Working them out ahead leaves one adder on each path from a count to the next.
        step: DFF<Bits<14>>,
        enough: DFF<Bits<27>>,
        bytes: Signal<Local, Bits<14>>,
        sum: Signal<Local, Bits<27>>,
    }
}

impl Logic for Quota {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, counting, orders, step, enough);
        clock!(self, clock, counts);
        self.counts.clear.next = self.clear.val();
        self.counts.read.next = self.upcoming.val().valid;
        self.counts.address.next = self.upcoming.val().qp;

        self.bytes.next = bit_cast::<14, 32>(self.applied.val().bytes & 0x1fff);
        self.counting.d.next = self.applied.val().valid;
        self.orders.d.next = self.effect.val();
        self.enough.d.next = bit_cast::<27, 26>(self.quota.val()) - bit_cast::<27, 14>(self.bytes.val());
        self.step.d.next = 0.into();
        if self.effect.val().adds {
            self.step.d.next = self.bytes.val();
        } else if self.effect.val().refunds {
            self.step.d.next = 0 - self.bytes.val();
        }

        self.sum.next = bit_cast::<27, 14>(self.step.q.val());
        if self.step.q.val().get_bit(13) {
            self.sum.next = self.sum.val() | 0x7ff_c000;
        }
        self.sum.next = self.sum.val() + bit_cast::<27, 26>(self.counts.current.val());
        self.reached.next = self.orders.q.val().adds
            && (self.enough.q.val().get_bit(26)
                || !(bit_cast::<27, 26>(self.counts.current.val()) - self.enough.q.val()).get_bit(26));
        self.counts.write.next = self.counting.q.val();
        self.counts.updated.next = bit_cast::<26, 27>(self.sum.val());
        if self.reached.val() || self.orders.q.val().restarts || self.sum.val().get_bit(26) {
            self.counts.updated.next = 0.into();
        }
    }
}
