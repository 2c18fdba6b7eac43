//! Each QP's bytes. The twin of `weir_model::nic::pacer::Ledger`.

use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};
use crate::nic::Load;
use weir_model::inline::{Attach, LEAST_REPORT};

/// In the in-line core, no window holds a QP with less than two to this power in flight.
const LEAST_WINDOW_BIT: u64 = LEAST_REPORT.ilog2() as u64;

record! {
    struct Account {
        open: bool,
        counts_rounds: bool,
        tells_acks: bool,
        ipv6: bool,
        epoch: bool,
        /// A doorbell has come since the last flush. Until then, bytes that come back are the old connection's.
        rung: bool,
        priority: Priority,
        mtu: Payload,
        /// 0 for none.
        window: Window,
        backlog: Bytes,
        responses: Bytes,
        in_flight: Bytes,
    }

    /// An event, decoded.
    struct Decoded {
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
        in_flight: Bytes,
        window: Window,
        counts_rounds: bool,
        tells_acks: bool,
        ipv6: bool,
        epoch: bool,
        priority: Priority,
    }

    /// One QP's bytes, for software.
    pub(in crate::nic) struct Balance {
        open: bool,
        window: Window,
        backlog: Bytes,
        responses: Bytes,
        in_flight: Bytes,
    }
}

new_block! {
    /// Applies doorbells and reports, and sizes grants.
    ///
    /// `applied` and `outcome` follow `event` by three cycles, `announced` by one and `upcoming` by two. A limit's
    /// `window` comes with `upcoming`. `watched` follows `applied` by one cycle. It never stalls.
    pub(super) struct Ledger(qps: usize, attach: Attach) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The event to apply.
        pub event: Signal<In, Event>,
        /// The window of a limit that is `upcoming`.
        pub window: Signal<In, Window>,
        /// The event, two cycles before it is applied.
        pub announced: Signal<Out, Event>,
        /// The event, one cycle before it is applied.
        pub upcoming: Signal<Out, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<Out, Event>,
        /// What the event that is applied did to its QP's bytes.
        pub outcome: Signal<Out, Outcome>,
        /// The QP that software watches.
        pub watch_qp: Signal<In, Qp>,
        /// That QP's bytes.
        pub watched: Signal<Out, Balance>,
        accounts: Table<Account> = Table::build(qps),
        reading: DFF<Event>,
        applying: DFF<Event>,
        decoded: DFF<Decoded>,
        done: DFF<Event>,
        result: DFF<Outcome>,
        balance: DFF<Account>,
        watch: DFF<Balance>,
        updated: Signal<Local, Account>,
        more: Signal<Local, bool>,
        /// Each has its borrow on top. Every sum has its own adder, so that none waits for a choice.
        backlog_left: Signal<Local, Bits<{ BYTES_BITS + 1 }>>,
        responses_left: Signal<Local, Bits<{ BYTES_BITS + 1 }>>,
        in_flight_left: Signal<Local, Bits<{ BYTES_BITS + 1 }>>,
        has_room: Signal<Local, bool>,
        is_inline: Constant<bool> = Constant::new(attach == Attach::Inline),
        nothing: Constant<Balance> = Constant::new(Balance::default()),
        no_event: Constant<Decoded> = Constant::new(Decoded::default()),
    }
}

#[kernel]
impl Logic for Ledger {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, applying, decoded, done, result, balance, watch);
        clock!(self, clock, accounts);
        let reading = self.reading.q.val();
        let applying = self.applying.q.val();
        let balance = self.balance.q.val();
        let load = self.load.val();
        let decoded = self.decoded.q.val();

        self.announced.next = reading;
        self.upcoming.next = applying;
        self.applied.next = self.done.q.val();
        self.outcome.next = self.result.q.val();
        self.outcome.next.in_flight = balance.in_flight;
        self.outcome.next.window = balance.window;
        self.outcome.next.counts_rounds = balance.counts_rounds;
        self.outcome.next.tells_acks = balance.tells_acks;
        self.outcome.next.ipv6 = balance.ipv6;
        self.outcome.next.may_send = balance.open
            && (balance.responses.any()
                || (balance.backlog.any()
                    && (!balance.window.any()
                        || (self.is_inline.val() && !(balance.in_flight >> LEAST_WINDOW_BIT).any())
                        || balance.in_flight < bit_cast::<BYTES_BITS, _>(balance.window))));

        self.watched.next = self.watch.q.val();
        if self.done.q.val().valid && self.done.q.val().qp == self.watch_qp.val() {
            self.watch.d.next.open = balance.open;
            self.watch.d.next.window = balance.window;
            self.watch.d.next.backlog = balance.backlog;
            self.watch.d.next.responses = balance.responses;
            self.watch.d.next.in_flight = balance.in_flight;
        }

        self.accounts.clear.next = self.clear.val();
        self.accounts.read.next = self.event.val().valid;
        self.accounts.address.next = self.event.val().qp;
        self.reading.d.next = self.event.val();
        self.applying.d.next = reading;
        self.decoded.d.next.grant = reading.event == PacerEvent::Turn || reading.event == PacerEvent::FirstTurn;
        self.decoded.d.next.ring = reading.event == PacerEvent::Doorbell;
        self.more.next = reading.event == PacerEvent::Doorbell
            || reading.event == PacerEvent::Rewind
            || reading.event == PacerEvent::Timeout
            || reading.event == PacerEvent::Unused
            || reading.event == PacerEvent::Cancel;
        self.decoded.d.next.more_requests = self.more.val() && !reading.response;
        self.decoded.d.next.more_responses = self.more.val() && reading.response;
        self.decoded.d.next.retire = !reading.response
            && (reading.event == PacerEvent::Acked
                || reading.event == PacerEvent::Rewind
                || reading.event == PacerEvent::Timeout
                || reading.event == PacerEvent::Unused
                || reading.event == PacerEvent::Cancel);
        self.decoded.d.next.reset = reading.event == PacerEvent::Reset;
        self.decoded.d.next.flush = reading.event == PacerEvent::Reset
            || reading.event == PacerEvent::Flush
            || reading.is_dropped
            || (reading.event == PacerEvent::Load && load.flushes);
        self.decoded.d.next.load = reading.event == PacerEvent::Load;
        self.decoded.d.next.limit = reading.is_limit;
        if !reading.valid {
            self.decoded.d.next = self.no_event.val();
        }

        let account = self.accounts.current.val();
        self.updated.next = account;
        self.backlog_left.next =
            bit_cast::<{ BYTES_BITS + 1 }, _>(account.backlog) - bit_cast::<{ BYTES_BITS + 1 }, _>(account.mtu);
        self.responses_left.next =
            bit_cast::<{ BYTES_BITS + 1 }, _>(account.responses) - bit_cast::<{ BYTES_BITS + 1 }, _>(account.mtu);
        self.in_flight_left.next =
            bit_cast::<{ BYTES_BITS + 1 }, _>(account.in_flight) - bit_cast::<{ BYTES_BITS + 1 }, _>(applying.bytes);
        self.has_room.next = !account.window.any()
            || (self.is_inline.val() && !(account.in_flight >> LEAST_WINDOW_BIT).any())
            || (!account.in_flight.get_bits::<{ BYTES_BITS - WINDOW_BITS }>(WINDOW_BITS).any()
                && (bit_cast::<{ WINDOW_BITS + 1 }, _>(account.in_flight.get_bits::<WINDOW_BITS>(0))
                    - bit_cast::<{ WINDOW_BITS + 1 }, _>(account.window))
                .get_bit(WINDOW_BITS));
        self.done.d.next = applying;
        self.result.d.next.granted = false;
        self.result.d.next.priority = account.priority;
        self.result.d.next.flushed = decoded.flush;
        self.result.d.next.epoch = account.epoch;
        self.result.d.next.was_idle = !account.in_flight.any();
        if decoded.grant && account.responses.any() {
            self.done.d.next.response = true;
            self.done.d.next.bytes = bit_cast::<BYTES_BITS, _>(account.mtu);
            self.result.d.next.whole = !self.responses_left.val().get_bit(BYTES_BITS);
            if self.responses_left.val().get_bit(BYTES_BITS) {
                self.done.d.next.bytes = account.responses & PAYLOAD_MASK;
            }
        } else if decoded.grant {
            self.done.d.next.response = false;
            self.done.d.next.bytes = bit_cast::<BYTES_BITS, _>(account.mtu);
            self.result.d.next.whole = !self.backlog_left.val().get_bit(BYTES_BITS);
            if self.backlog_left.val().get_bit(BYTES_BITS) {
                self.done.d.next.bytes = account.backlog & PAYLOAD_MASK;
            }
        }

        if decoded.ring && !account.open {
            self.done.d.next.event = PacerEvent::Refused;
        } else if decoded.ring {
            self.updated.next.rung = true;
        }
        if self.updated.val().rung && decoded.more_responses {
            self.updated.next.responses = account.responses + applying.bytes;
        } else if self.updated.val().rung && decoded.more_requests {
            self.updated.next.backlog = account.backlog + applying.bytes;
        }
        if decoded.retire {
            self.updated.next.in_flight = bit_cast::<BYTES_BITS, _>(self.in_flight_left.val());
            if self.in_flight_left.val().get_bit(BYTES_BITS) {
                self.updated.next.in_flight = 0.into();
            }
        }
        if decoded.reset {
            self.updated.next.epoch = !account.epoch;
        }
        if decoded.flush {
            self.updated.next.rung = false;
            self.updated.next.backlog = 0.into();
            self.updated.next.responses = 0.into();
            self.updated.next.in_flight = 0.into();
        }
        if decoded.grant && account.open && account.responses.any() {
            self.result.d.next.granted = true;
            self.updated.next.responses = bit_cast::<BYTES_BITS, _>(self.responses_left.val());
            if self.responses_left.val().get_bit(BYTES_BITS) {
                self.updated.next.responses = 0.into();
            }
        } else if decoded.grant && account.open && account.backlog.any() && self.has_room.val() {
            self.result.d.next.granted = true;
            self.updated.next.in_flight = account.in_flight + bit_cast::<BYTES_BITS, _>(account.mtu);
            self.updated.next.backlog = bit_cast::<BYTES_BITS, _>(self.backlog_left.val());
            if self.backlog_left.val().get_bit(BYTES_BITS) {
                self.updated.next.in_flight = account.in_flight + (account.backlog & PAYLOAD_MASK);
                self.updated.next.backlog = 0.into();
            }
        }

        if decoded.load {
            self.updated.next.open = load.setup.algorithm.open;
            self.updated.next.counts_rounds = load.setup.algorithm.counts_rounds;
            self.updated.next.tells_acks = load.setup.algorithm.tells_acks;
            self.updated.next.ipv6 = load.setup.ipv6;
            self.updated.next.priority = load.setup.priority;
            self.updated.next.mtu = load.setup.mtu;
            self.result.d.next.priority = load.setup.priority;
        }
        // The first limit of a QP comes before its load does.
        if decoded.limit {
            self.updated.next.window = self.window.val();
        } else if decoded.load && !load.setup.algorithm.law.any() {
            self.updated.next.window = load.setup.window;
        }
        self.balance.d.next = self.updated.val();
        self.accounts.write.next = applying.valid;
        self.accounts.updated.next = self.updated.val();

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.applying.d.next.valid = false;
            self.done.d.next.valid = false;
            self.watch.d.next = self.nothing.val();
        }
    }
}
