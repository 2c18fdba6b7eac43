//! Each QP's bytes. The twin of `weir_model::nic::pacer::Ledger`.

use super::{Event, PacerEvent};
use crate::common::{Clear, Table, new_block, record};
use crate::nic::Load;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Account {
        open: bool,
        encc: bool,
        ipv6: bool,
        epoch: bool,
        /// A doorbell has come since the last flush. Until then, bytes that come back are the old connection's.
        rung: bool,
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
        /// A doorbell, or bytes that come back.
        more_requests: bool,
        more_responses: bool,
        retire: bool,
        reset: bool,
        flush: bool,
        load: bool,
        limit: bool,
    }

    /// What an event did to the QP's bytes. For a grant, the event's `bytes` and `response` are the grant's.
    pub(super) struct Outcome {
        granted: bool,
        /// The allowance was a whole MTU.
        whole: bool,
        may_send: bool,
        flushed: bool,
        /// No request was in flight before it.
        was_idle: bool,
        in_flight: Bits<32>,
        window: Bits<24>,
        encc: bool,
        ipv6: bool,
        epoch: bool,
        priority: Bits<3>,
    }

    /// One QP's bytes, for software.
    pub(in crate::nic) struct Balance {
        open: bool,
        window: Bits<24>,
        backlog: Bits<32>,
        responses: Bits<32>,
        in_flight: Bits<32>,
    }
}

new_block! {
    /// Applies doorbells and reports, and sizes grants.
    ///
    /// `applied` and `outcome` follow `event` by three cycles, `announced` by one and `upcoming` by two. A limit's
    /// `window` comes with `upcoming`. `watched` follows `applied` by one cycle. It never stalls.
    pub(super) struct Ledger(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub load: Signal<In, Load>,
        pub event: Signal<In, Event>,
        pub window: Signal<In, Bits<24>>,
        pub announced: Signal<Out, Event>,
        pub upcoming: Signal<Out, Event>,
        pub applied: Signal<Out, Event>,
        pub outcome: Signal<Out, Outcome>,
        pub watch_qp: Signal<In, Bits<16>>,
        pub watched: Signal<Out, Balance>,
        accounts: Table<Account> = Table::build(qps),
        reading: DFF<Event>,
        applying: DFF<Event>,
        orders: DFF<Orders>,
        done: DFF<Event>,
        result: DFF<Outcome>,
        balance: DFF<Account>,
        watch: DFF<Balance>,
        account: Signal<Local, Account>,
        updated: Signal<Local, Account>,
        more: Signal<Local, bool>,
        /// Each has its borrow on top. Every sum has its own adder, so that none waits for a choice.
        backlog_left: Signal<Local, Bits<33>>,
        responses_left: Signal<Local, Bits<33>>,
        in_flight_left: Signal<Local, Bits<33>>,
        has_room: Signal<Local, bool>,
        nothing: Constant<Balance> = Constant::new(Balance::default()),
        no_orders: Constant<Orders> = Constant::new(Orders::default()),
    }
}

impl Logic for Ledger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reading, applying, orders, done, result, balance, watch);
        clock!(self, clock, accounts);
        self.announced.next = self.reading.q.val();
        self.upcoming.next = self.applying.q.val();
        self.applied.next = self.done.q.val();
        self.outcome.next = self.result.q.val();
        self.outcome.next.in_flight = self.balance.q.val().in_flight;
        self.outcome.next.window = self.balance.q.val().window;
        self.outcome.next.encc = self.balance.q.val().encc;
        self.outcome.next.ipv6 = self.balance.q.val().ipv6;
        self.outcome.next.may_send = self.balance.q.val().open
            && (self.balance.q.val().responses.any()
                || (self.balance.q.val().backlog.any()
                    && (!self.balance.q.val().window.any()
                        || self.balance.q.val().in_flight < bit_cast::<32, 24>(self.balance.q.val().window))));

        self.watched.next = self.watch.q.val();
        if self.done.q.val().valid && self.done.q.val().qp == self.watch_qp.val() {
            self.watch.d.next.open = self.balance.q.val().open;
            self.watch.d.next.window = self.balance.q.val().window;
            self.watch.d.next.backlog = self.balance.q.val().backlog;
            self.watch.d.next.responses = self.balance.q.val().responses;
            self.watch.d.next.in_flight = self.balance.q.val().in_flight;
        }

        self.accounts.clear.next = self.clear.val();
        self.accounts.read.next = self.event.val().valid;
        self.accounts.address.next = self.event.val().qp;
        self.reading.d.next = self.event.val();
        self.applying.d.next = self.reading.q.val();
        self.orders.d.next.grant =
            self.reading.q.val().event == PacerEvent::Turn || self.reading.q.val().event == PacerEvent::FirstTurn;
        self.orders.d.next.ring = self.reading.q.val().event == PacerEvent::Doorbell;
        self.more.next = self.reading.q.val().event == PacerEvent::Doorbell
            || self.reading.q.val().event == PacerEvent::Rewind
            || self.reading.q.val().event == PacerEvent::Timeout
            || self.reading.q.val().event == PacerEvent::Unused
            || self.reading.q.val().event == PacerEvent::Cancel;
        self.orders.d.next.more_requests = self.more.val() && !self.reading.q.val().response;
        self.orders.d.next.more_responses = self.more.val() && self.reading.q.val().response;
        self.orders.d.next.retire = !self.reading.q.val().response
            && (self.reading.q.val().event == PacerEvent::Acked
                || self.reading.q.val().event == PacerEvent::Rewind
                || self.reading.q.val().event == PacerEvent::Timeout
                || self.reading.q.val().event == PacerEvent::Unused
                || self.reading.q.val().event == PacerEvent::Cancel);
        self.orders.d.next.reset = self.reading.q.val().event == PacerEvent::Reset;
        self.orders.d.next.flush = self.reading.q.val().event == PacerEvent::Reset
            || self.reading.q.val().event == PacerEvent::Flush
            || self.reading.q.val().is_dropped
            || (self.reading.q.val().event == PacerEvent::Load && self.load.val().flushes);
        self.orders.d.next.load = self.reading.q.val().event == PacerEvent::Load;
        self.orders.d.next.limit = self.reading.q.val().is_limit;
        if !self.reading.q.val().valid {
            self.orders.d.next = self.no_orders.val();
        }

        self.account.next = self.accounts.current.val();
        self.updated.next = self.account.val();
        self.backlog_left.next =
            bit_cast::<33, 32>(self.account.val().backlog) - bit_cast::<33, 13>(self.account.val().mtu);
        self.responses_left.next =
            bit_cast::<33, 32>(self.account.val().responses) - bit_cast::<33, 13>(self.account.val().mtu);
        self.in_flight_left.next =
            bit_cast::<33, 32>(self.account.val().in_flight) - bit_cast::<33, 32>(self.applying.q.val().bytes);
        self.has_room.next = !self.account.val().window.any()
            || ((self.account.val().in_flight & 0xff00_0000_u64) == 0
                && (bit_cast::<25, 32>(self.account.val().in_flight & 0xff_ffff)
                    - bit_cast::<25, 24>(self.account.val().window))
                .get_bit(24));
        self.done.d.next = self.applying.q.val();
        self.result.d.next.granted = false;
        self.result.d.next.priority = self.account.val().priority;
        self.result.d.next.flushed = self.orders.q.val().flush;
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
            self.done.d.next.bytes = bit_cast::<32, 13>(self.account.val().mtu);
            self.result.d.next.whole = !self.backlog_left.val().get_bit(32);
            if self.backlog_left.val().get_bit(32) {
                self.done.d.next.bytes = self.account.val().backlog & 0x1fff;
            }
        }

        if self.orders.q.val().ring && !self.account.val().open {
            self.done.d.next.event = PacerEvent::Refused;
        } else if self.orders.q.val().ring {
            self.updated.next.rung = true;
        }
        if self.updated.val().rung && self.orders.q.val().more_responses {
            self.updated.next.responses = self.account.val().responses + self.applying.q.val().bytes;
        } else if self.updated.val().rung && self.orders.q.val().more_requests {
            self.updated.next.backlog = self.account.val().backlog + self.applying.q.val().bytes;
        }
        if self.orders.q.val().retire {
            self.updated.next.in_flight = bit_cast::<32, 33>(self.in_flight_left.val());
            if self.in_flight_left.val().get_bit(32) {
                self.updated.next.in_flight = 0.into();
            }
        }
        if self.orders.q.val().reset {
            self.updated.next.epoch = !self.account.val().epoch;
        }
        if self.orders.q.val().flush {
            self.updated.next.rung = false;
            self.updated.next.backlog = 0.into();
            self.updated.next.responses = 0.into();
            self.updated.next.in_flight = 0.into();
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
            && self.has_room.val()
        {
            self.result.d.next.granted = true;
            self.updated.next.in_flight = self.account.val().in_flight + bit_cast::<32, 13>(self.account.val().mtu);
            self.updated.next.backlog = bit_cast::<32, 33>(self.backlog_left.val());
            if self.backlog_left.val().get_bit(32) {
                self.updated.next.in_flight = self.account.val().in_flight + (self.account.val().backlog & 0x1fff);
                self.updated.next.backlog = 0.into();
            }
        }

        if self.orders.q.val().load {
            self.updated.next.open = self.load.val().open;
            self.updated.next.encc = self.load.val().encc;
            self.updated.next.ipv6 = self.load.val().ipv6;
            self.updated.next.priority = self.load.val().priority;
            self.updated.next.mtu = self.load.val().mtu;
            self.result.d.next.priority = self.load.val().priority;
        }
        // The first limit of a QP comes before its load does.
        if self.orders.q.val().limit {
            self.updated.next.window = self.window.val();
        } else if self.orders.q.val().load && !self.load.val().limited {
            self.updated.next.window = self.load.val().window;
        }
        self.balance.d.next = self.updated.val();
        self.accounts.write.next = self.applying.q.val().valid;
        self.accounts.updated.next = self.updated.val();

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.applying.d.next.valid = false;
            self.done.d.next.valid = false;
            self.watch.d.next = self.nothing.val();
        }
    }
}
