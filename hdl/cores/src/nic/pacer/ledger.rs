//! Each QP's bytes. The twin of `weir_model::nic::pacer::Ledger`.

use super::{Event, PacerEvent};
use crate::common::{Clear, Table, new_block, record};
use crate::nic::Load;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Account {
        open: bool,
        epoch: bool,
        priority: Bits<3>,
        mtu: Bits<13>,
        /// 0 for none.
        window: Bits<24>,
        backlog: Bits<32>,
        responses: Bits<32>,
        in_flight: Bits<32>,
    }

    /// An event, decoded.
    struct Orders {
        grant: bool,
        ring: bool,
        give_back: bool,
        retire: bool,
        empty: bool,
        load: bool,
    }

    /// What an event did to the QP's bytes. For a grant, the event's `bytes` and `response` are the grant's.
    pub(super) struct Outcome {
        granted: bool,
        /// The allowance was a whole MTU.
        whole: bool,
        may_send: bool,
        /// No request was in flight before it.
        was_idle: bool,
        in_flight: Bits<32>,
        window: Bits<24>,
        epoch: bool,
        priority: Bits<3>,
    }
}

new_block! {
    /// Applies doorbells and reports, and sizes grants.
    ///
    /// `applied` and `outcome` follow `event` by three cycles, and `upcoming` by one. It never stalls.
    pub(super) struct Ledger(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub load: Signal<In, Load>,
        pub event: Signal<In, Event>,
        pub upcoming: Signal<Out, Event>,
        pub applied: Signal<Out, Event>,
        pub outcome: Signal<Out, Outcome>,
        accounts: Table<Account> = Table::new(qps),
        reading: DFF<Event>,
        applying: DFF<Event>,
        orders: DFF<Orders>,
        done: DFF<Event>,
        result: DFF<Outcome>,
        balance: DFF<Account>,
        account: Signal<Local, Account>,
        updated: Signal<Local, Account>,
        /// Each has its borrow on top. One adder serves a grant, which takes an MTU, and a doorbell.
        backlog_left: Signal<Local, Bits<33>>,
        responses_left: Signal<Local, Bits<33>>,
        in_flight_left: Signal<Local, Bits<33>>,
        addend: Signal<Local, Bits<33>>,
        allowance: Signal<Local, Bits<13>>,
    }
}

impl Logic for Ledger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reading, applying, orders, done, result, balance);
        clock!(self, clock, accounts);
        self.upcoming.next = self.reading.q.val();
        self.applied.next = self.done.q.val();
        self.outcome.next = self.result.q.val();
        self.outcome.next.in_flight = self.balance.q.val().in_flight;
        self.outcome.next.window = self.balance.q.val().window;
        self.outcome.next.may_send = self.balance.q.val().open
            && (self.balance.q.val().responses.any()
                || (self.balance.q.val().backlog.any()
                    && (!self.balance.q.val().window.any()
                        || self.balance.q.val().in_flight < bit_cast::<32, 24>(self.balance.q.val().window))));

        self.accounts.clear.next = self.clear.val();
        self.accounts.read.next = self.event.val().valid && self.event.val().event != PacerEvent::Refused;
        self.accounts.address.next = self.event.val().qp;
        self.reading.d.next = self.event.val();
        self.applying.d.next = self.reading.q.val();
        self.orders.d.next.grant =
            self.reading.q.val().event == PacerEvent::Turn || self.reading.q.val().event == PacerEvent::FirstTurn;
        self.orders.d.next.ring = self.reading.q.val().event == PacerEvent::Doorbell;
        self.orders.d.next.give_back = self.reading.q.val().event == PacerEvent::Rewind
            || self.reading.q.val().event == PacerEvent::Timeout
            || self.reading.q.val().event == PacerEvent::Unused
            || self.reading.q.val().event == PacerEvent::Cancel;
        self.orders.d.next.retire = !self.reading.q.val().response
            && (self.reading.q.val().event == PacerEvent::Acked
                || self.reading.q.val().event == PacerEvent::Rewind
                || self.reading.q.val().event == PacerEvent::Timeout
                || self.reading.q.val().event == PacerEvent::Unused
                || self.reading.q.val().event == PacerEvent::Cancel);
        self.orders.d.next.empty = self.reading.q.val().event == PacerEvent::Reset;
        self.orders.d.next.load = self.reading.q.val().event == PacerEvent::Load;

        self.account.next = self.accounts.current.val();
        self.updated.next = self.account.val();
        self.addend.next = bit_cast::<33, 32>(self.applying.q.val().bytes);
        if self.orders.q.val().grant {
            self.addend.next = !bit_cast::<33, 13>(self.account.val().mtu);
        }
        self.backlog_left.next =
            bit_cast::<33, 32>(self.account.val().backlog) + self.addend.val() + self.orders.q.val().grant;
        self.responses_left.next =
            bit_cast::<33, 32>(self.account.val().responses) + self.addend.val() + self.orders.q.val().grant;
        self.in_flight_left.next =
            bit_cast::<33, 32>(self.account.val().in_flight) - bit_cast::<33, 32>(self.applying.q.val().bytes);
        self.allowance.next = self.account.val().mtu;
        if self.backlog_left.val().get_bit(32) {
            self.allowance.next = bit_cast::<13, 32>(self.account.val().backlog);
        }
        self.done.d.next = self.applying.q.val();
        self.result.d.next.granted = false;
        if self.applying.q.val().valid {
            self.result.d.next.priority = self.account.val().priority;
            self.result.d.next.epoch = self.account.val().epoch;
            self.result.d.next.was_idle = !self.account.val().in_flight.any();
            if self.orders.q.val().grant && self.account.val().responses.any() {
                self.done.d.next.response = true;
                self.done.d.next.bytes = bit_cast::<32, 13>(self.account.val().mtu);
                self.result.d.next.whole = !self.responses_left.val().get_bit(32);
                if self.responses_left.val().get_bit(32) {
                    self.done.d.next.bytes = self.account.val().responses & 0x1fff;
                }
            } else if self.orders.q.val().grant {
                self.done.d.next.response = false;
                self.done.d.next.bytes = bit_cast::<32, 13>(self.allowance.val());
                self.result.d.next.whole = !self.backlog_left.val().get_bit(32);
            }
            if self.orders.q.val().grant && self.account.val().open && self.account.val().responses.any() {
                self.result.d.next.granted = true;
                self.updated.next.responses = bit_cast::<32, 33>(self.responses_left.val());
                if self.responses_left.val().get_bit(32) {
                    self.updated.next.responses = 0.into();
                }
            } else if self.orders.q.val().grant
                && self.account.val().open
                && self.account.val().backlog.any()
                && (!self.account.val().window.any()
                    || ((self.account.val().in_flight & 0xff00_0000_u64) == 0
                        && (bit_cast::<25, 32>(self.account.val().in_flight & 0xff_ffff)
                            - bit_cast::<25, 24>(self.account.val().window))
                        .get_bit(24)))
            {
                self.result.d.next.granted = true;
                self.updated.next.in_flight = self.account.val().in_flight + bit_cast::<32, 13>(self.allowance.val());
                self.updated.next.backlog = bit_cast::<32, 33>(self.backlog_left.val());
                if self.backlog_left.val().get_bit(32) {
                    self.updated.next.backlog = 0.into();
                }
            }

            if self.orders.q.val().ring && !self.account.val().open {
                self.done.d.next.event = PacerEvent::Refused;
            } else if (self.orders.q.val().ring || self.orders.q.val().give_back) && self.applying.q.val().response {
                self.updated.next.responses = bit_cast::<32, 33>(self.responses_left.val());
            } else if self.orders.q.val().ring || self.orders.q.val().give_back {
                self.updated.next.backlog = bit_cast::<32, 33>(self.backlog_left.val());
            }
            if self.orders.q.val().retire {
                self.updated.next.in_flight = bit_cast::<32, 33>(self.in_flight_left.val());
                if self.in_flight_left.val().get_bit(32) {
                    self.updated.next.in_flight = 0.into();
                }
            }
            if self.orders.q.val().empty {
                self.updated.next.epoch = !self.account.val().epoch;
                self.updated.next.backlog = 0.into();
                self.updated.next.responses = 0.into();
                self.updated.next.in_flight = 0.into();
            }
            if self.orders.q.val().load {
                self.updated.next.open = self.load.val().open;
                self.updated.next.priority = self.load.val().priority;
                self.updated.next.mtu = self.load.val().mtu;
                self.result.d.next.priority = self.load.val().priority;
            }
            // The first limit of a QP comes before its load does.
            if self.applying.q.val().is_limit {
                self.updated.next.window = bit_cast::<24, 32>(self.applying.q.val().bytes);
            } else if self.orders.q.val().load && !self.load.val().limited {
                self.updated.next.window = self.load.val().window;
            }
            self.balance.d.next = self.updated.val();
        }
        self.accounts.write.next = self.applying.q.val().valid && self.applying.q.val().event != PacerEvent::Refused;
        self.accounts.updated.next = self.updated.val();

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.applying.d.next.valid = false;
            self.done.d.next.valid = false;
        }
    }
}
