//! From a QP's company to its share. The twin of `weir_model::nic::dart::Census::count`.

use super::SendersCommit;
use crate::common::{Fifo, Multiplier, choice, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What a QP is to be told.
    pub(in crate::nic) struct Count {
        valid: bool,
        qp: Bits<16>,
        senders: Bits<15>,
        /// In 1/16 Mb/s.
        share: Bits<21>,
    }

    struct Request {
        qp: Bits<16>,
        hosts: Bits<15>,
        qps: Bits<15>,
    }
}

choice! {
    enum Step {
        Multiply,
        Begin,
        Divide,
        Offer,
    }
}

/// Queues the counts that are `decided`, and divides the line rate for one at a time, a bit in each cycle.
///
/// `count` follows by 25 cycles if none is ahead of it, and stays until it is `taken`; the next follows that by 24.
/// Counts may come for eight cycles after `room` falls.
#[derive(Module, Default)]
pub(super) struct Shares {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub line_rate: Signal<In, Bits<17>>,
    pub dart_drain_shift: Signal<In, Bits<5>>,
    pub decided: Signal<In, SendersCommit>,
    pub room: Signal<Out, bool>,
    pub count: Signal<Out, Count>,
    pub taken: Signal<In, bool>,
    requests: Fifo<Request>,
    all_qps: Multiplier<15, 15, 30>,
    has_room: DFF<bool>,
    step: DFF<Step>,
    spare: DFF<Bits<21>>,
    /// Its top bit stands for all that exceed the dividend.
    divisor: DFF<Bits<22>>,
    /// The dividend leaves it at the top as the quotient enters at the bottom.
    quotient: DFF<Bits<21>>,
    remainder: DFF<Bits<21>>,
    bits_done: DFF<Bits<5>>,
    whole: Signal<Local, Bits<21>>,
    brought_down: Signal<Local, Bits<21>>,
    less_divisor: Signal<Local, Bits<23>>,
}

impl Logic for Shares {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_room, step, spare, divisor, quotient, remainder, bits_done);
        clock!(self, clock, requests, all_qps);
        self.room.next = self.has_room.q.val();
        self.count.next.valid = self.step.q.val() == Step::Offer;
        self.count.next.qp = self.requests.head.val().qp;
        self.count.next.senders = self.requests.head.val().hosts;
        self.count.next.share = self.quotient.q.val();

        self.requests.reset.next = self.reset.val();
        self.requests.push.next = self.decided.val().sent;
        self.requests.entry.next.qp = self.decided.val().qp;
        self.requests.entry.next.hosts = self.decided.val().hosts;
        self.requests.entry.next.qps = self.decided.val().qps;
        self.requests.pop.next = self.taken.val();
        self.has_room.d.next = self.requests.level.val() < 24;
        self.all_qps.a.next = self.requests.head.val().hosts;
        self.all_qps.b.next = self.requests.head.val().qps;

        self.whole.next = bit_cast::<21, 17>(self.line_rate.val()) << 4;
        self.brought_down.next = (self.remainder.q.val() << 1).replace_bit(0, self.quotient.q.val().get_bit(20));
        self.less_divisor.next = bit_cast::<23, 21>(self.brought_down.val()) - bit_cast::<23, 22>(self.divisor.q.val());
        match self.step.q.val() {
            Step::Multiply => {
                if self.requests.valid.val() {
                    self.spare.d.next = self.whole.val() >> self.dart_drain_shift.val();
                    if self.requests.head.val().hosts == 1 && self.requests.head.val().qps == 1 {
                        self.spare.d.next = 0.into();
                    }
                    self.step.d.next = Step::Begin;
                }
            }
            Step::Begin => {
                self.divisor.d.next = bit_cast::<22, 30>(self.all_qps.product.val())
                    .replace_bit(21, self.all_qps.product.val().get_bits::<9>(21).any());
                self.quotient.d.next = self.whole.val() - self.spare.q.val();
                self.remainder.d.next = 0.into();
                self.bits_done.d.next = 0.into();
                self.step.d.next = Step::Divide;
            }
            Step::Divide => {
                self.quotient.d.next =
                    (self.quotient.q.val() << 1).replace_bit(0, !self.less_divisor.val().get_bit(22));
                self.remainder.d.next = bit_cast::<21, 23>(self.less_divisor.val());
                if self.less_divisor.val().get_bit(22) {
                    self.remainder.d.next = self.brought_down.val();
                }
                self.bits_done.d.next = self.bits_done.q.val() + 1;
                if self.bits_done.q.val() == 20 {
                    self.step.d.next = Step::Offer;
                }
            }
            Step::Offer => {}
        }
        if self.taken.val() || self.reset.val() {
            self.step.d.next = Step::Multiply;
        }
    }
}
