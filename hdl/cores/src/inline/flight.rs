//! Which of each QP's requests await an answer. With `in_flight`, the twin of `weir_model::inline::Flight`.

use super::{Findings, Outcome, QueueEvent, STAMP_BITS, STAMP_SHIFT, Stamp};
use crate::common::prelude::*;
use crate::common::{Clear, Fifo, OpcodeDecoder, Table, new_block, record};
use crate::nic::Packet;
use weir_model::frame::len;
use weir_model::inline::{MEAN_SHIFT, PROMPT_STAMPS};

const OVERHEAD: u64 = (len::ROCE_OVERHEAD + len::WIRE_OVERHEAD) as u64;
const SUM_BITS: usize = PAYLOAD_BITS + MEAN_SHIFT;
const PROMPT_BITS: usize = PROMPT_STAMPS.ilog2() as usize;
/// The AETH's syndrome of a NAK for a packet that is missing.
const SEQUENCE_ERROR: u64 = 0x60;
/// So many answers stop the grants. The places above take those that come while the granted frames are released.
const PILE: u64 = 16;
const DEPTH: usize = 128;

record! {
    struct Answer {
        qp: Qp,
        psn: Psn,
        is_nak: bool,
        is_loss: bool,
    }

    /// What a queue has done, or else an answer.
    struct Event {
        valid: bool,
        qp: Qp,
        psn: Psn,
        acks: bool,
        naks: bool,
        is_loss: bool,
        allowance: Payload,
        flushes: bool,
        opens: bool,
        sends: bool,
        asks: bool,
        is_long_read: bool,
        goes_back: bool,
        payload: Payload,
        requests_went_back: bool,
        responses_went_back: bool,
    }

    struct Requests {
        /// The last request, unless it is acknowledged.
        has_sent: bool,
        sent: Psn,
        /// The same among those that ask for an answer.
        has_asked: bool,
        asked: Psn,
        mean: Payload,
        /// When the last answer came.
        has_heard: bool,
        heard: Stamp,
        /// A NAK has come, and the engine has yet to go back.
        is_refused: bool,
        /// It has gone back, and that frame still waits.
        is_rewinding: bool,
    }

    /// What an event says of a QP's bytes in flight.
    pub(super) struct Estimate {
        findings: Findings,
        allowance: Payload,
        /// Otherwise they are 0.
        awaits_answer: bool,
        /// They are then at most `packets` times `mean`.
        is_bound: bool,
        packets: Psn,
        mean: Payload,
    }
}

new_block! {
    /// Follows the sequence numbers that leave and those that are answered.
    ///
    /// `estimate` follows an `outcome` by four cycles. An answer takes a cycle that the queues leave, unless there is a
    /// `hold`, and is dropped if 120 wait already.
    pub(super) struct Flight(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// What a queue has done.
        pub outcome: Signal<In, Outcome>,
        /// A packet has come from a QP's peer.
        pub packet: Signal<In, Packet>,
        /// Answers wait.
        pub hold: Signal<In, bool>,
        /// So many do that grants are to stop.
        pub answers_pile_up: Signal<Out, bool>,
        /// One is being applied.
        pub answered: Signal<Out, bool>,
        /// That of the cycle before finds no room to wait.
        pub drops_answer: Signal<Out, bool>,
        /// What an event says of its QP.
        pub estimate: Signal<Out, Estimate>,
        states: Table<Requests> = Table::build(qps),
        answers: Fifo<Answer> = Fifo::build(DEPTH, DEPTH - 8),
        opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        has_answer: DFF<bool>,
        has_many: DFF<bool>,
        answer: DFF<Answer>,
        stamp: DFF<Stamp>,
        chosen: DFF<Event>,
        reading: DFF<Event>,
        applying: DFF<Event>,
        done: DFF<Estimate>,
        is_of_requests: Signal<Local, bool>,
        is_claimed: Signal<Local, bool>,
        is_unexplained: Signal<Local, bool>,
        is_prompt: Signal<Local, bool>,
        before: Signal<Local, Requests>,
        updated: Signal<Local, Requests>,
        weighted: Signal<Local, Bits<SUM_BITS>>,
        no_event: Constant<Event> = Constant::new(Event::default()),
        last_qp: Constant<Qp> = Constant::new((qps - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Flight {
    fn update(&mut self) {
        dff_setup!(self, clock, has_answer, has_many, answer, stamp, chosen, reading, applying, done);
        clock!(self, clock, states, answers);
        let outcome = self.outcome.val();
        let packet = self.packet.val();
        let opcode = self.opcodes.sets.val();
        let oldest = self.answers.head.val();
        let applying = self.applying.q.val();
        let state = self.states.current.val();

        self.estimate.next = self.done.q.val();
        self.answers_pile_up.next = self.has_many.q.val();
        self.has_many.d.next = self.answers.level.val() >= PILE;
        self.answered.next = applying.acks || applying.naks;
        self.drops_answer.next = self.has_answer.q.val() && !self.answers.ready.val();

        self.opcodes.opcode.next = packet.opcode;
        self.has_answer.d.next = packet.valid && opcode.is_reliable && (opcode.is_response || opcode.is_ack);
        if packet.valid {
            self.answer.d.next.qp = packet.qp & self.last_qp.val();
            self.answer.d.next.psn = packet.psn;
            self.answer.d.next.is_nak = opcode.is_ack && packet.syndrome.get_bits::<2>(5).any();
            self.answer.d.next.is_loss = packet.syndrome.get_bits::<7>(0) == SEQUENCE_ERROR;
        }
        self.answers.reset.next = self.clear.val().active;
        self.answers.push.next = self.has_answer.q.val() && self.answers.ready.val();
        self.answers.entry.next = self.answer.q.val();

        // Choose.
        self.is_of_requests.next = outcome.request.valid && !outcome.request.queue.get_bit(0);
        self.is_claimed.next = outcome.went_back
            || outcome.opens
            || (self.is_of_requests.val()
                && (outcome.releases
                    || outcome.request.event == QueueEvent::Grant
                    || outcome.request.event == QueueEvent::Flush));
        self.answers.pop.next = !self.is_claimed.val() && !self.hold.val();
        self.chosen.d.next = self.no_event.val();
        if self.is_claimed.val() {
            self.chosen.d.next.valid = true;
            self.chosen.d.next.qp = outcome.request.queue >> 1;
            self.chosen.d.next.psn = outcome.sent.psn;
            self.chosen.d.next.allowance = outcome.request.allowance;
            self.chosen.d.next.flushes = outcome.request.event == QueueEvent::Flush;
            self.chosen.d.next.opens = outcome.opens;
            self.chosen.d.next.sends = outcome.releases;
            self.chosen.d.next.requests_went_back = outcome.went_back && self.is_of_requests.val();
            self.chosen.d.next.responses_went_back = outcome.went_back && !self.is_of_requests.val();
        } else if self.answers.valid.val() && !self.hold.val() {
            self.chosen.d.next.valid = true;
            self.chosen.d.next.qp = oldest.qp;
            self.chosen.d.next.psn = oldest.psn;
            self.chosen.d.next.acks = !oldest.is_nak;
            self.chosen.d.next.naks = oldest.is_nak;
        }
        self.chosen.d.next.is_loss = oldest.is_loss;
        self.chosen.d.next.asks = outcome.sent.asks;
        self.chosen.d.next.is_long_read = outcome.sent.is_long_read;
        self.chosen.d.next.goes_back = outcome.sent.goes_back;
        self.chosen.d.next.payload = bit_cast::<PAYLOAD_BITS, _>(outcome.sent.wire_bytes) - OVERHEAD;
        self.states.clear.next = self.clear.val();
        self.states.read.next = self.chosen.q.val().valid;
        self.states.address.next = self.chosen.q.val().qp & self.last_qp.val();
        self.reading.d.next = self.chosen.q.val();
        self.applying.d.next = self.reading.q.val();

        // Apply.
        self.stamp.d.next = self.now.val().get_bits::<STAMP_BITS>(STAMP_SHIFT);
        self.before.next = state;
        if applying.flushes {
            self.before.next.has_sent = false;
            self.before.next.has_asked = false;
            self.before.next.has_heard = false;
            self.before.next.is_refused = false;
            self.before.next.is_rewinding = false;
        }
        self.updated.next = self.before.val();
        self.weighted.next = placed_at::<SUM_BITS>(state.mean, MEAN_SHIFT) - bit_cast::<SUM_BITS, _>(state.mean)
            + bit_cast::<SUM_BITS, _>(applying.payload);
        if applying.sends {
            self.updated.next.has_sent = true;
            self.updated.next.sent = applying.psn;
            self.updated.next.mean = applying.payload;
            if self.before.val().has_sent {
                self.updated.next.mean = self.weighted.val().get_bits::<PAYLOAD_BITS>(MEAN_SHIFT);
            }
            self.updated.next.has_asked = applying.asks || (self.before.val().has_asked && !applying.goes_back);
            if applying.asks {
                self.updated.next.asked = applying.psn;
            }
            self.updated.next.is_rewinding = self.before.val().is_rewinding && !applying.goes_back;
        } else if applying.requests_went_back {
            self.updated.next.is_rewinding = true;
            self.updated.next.is_refused = false;
        } else if applying.naks {
            self.updated.next.is_refused = true;
        } else if applying.acks {
            self.updated.next.is_refused = false;
            self.updated.next.has_sent = state.has_sent && (applying.psn - state.sent).get_bit(PSN_BITS - 1);
            self.updated.next.has_asked = state.has_asked && (applying.psn - state.asked).get_bit(PSN_BITS - 1);
        }
        if applying.acks || applying.naks {
            self.updated.next.has_heard = true;
            self.updated.next.heard = self.stamp.q.val();
        }
        self.states.write.next = applying.valid;
        self.states.updated.next = self.updated.val();

        self.is_unexplained.next = applying.requests_went_back && !state.is_refused;
        self.is_prompt.next = state.has_heard
            && !(self.stamp.q.val() - state.heard).get_bits::<{ STAMP_BITS - PROMPT_BITS }>(PROMPT_BITS).any();
        self.done.d.next.findings.valid = applying.valid;
        self.done.d.next.findings.qp = applying.qp & self.last_qp.val();
        self.done.d.next.findings.rewinds = applying.responses_went_back
            || (self.is_unexplained.val() && self.is_prompt.val())
            || (applying.naks && applying.is_loss && !state.is_refused && !state.is_rewinding);
        self.done.d.next.findings.is_of_responses = applying.responses_went_back;
        self.done.d.next.findings.times_out = self.is_unexplained.val() && !self.is_prompt.val();
        self.done.d.next.findings.expects = applying.sends && applying.is_long_read && !self.before.val().has_sent;
        self.done.d.next.allowance = applying.allowance;
        self.done.d.next.is_bound = applying.acks;
        self.done.d.next.awaits_answer = self.updated.val().has_asked
            && !self.updated.val().is_refused
            && !self.updated.val().is_rewinding
            && !applying.opens;
        self.done.d.next.packets = state.sent - applying.psn;
        self.done.d.next.mean = 0.into();
        if self.updated.val().has_sent {
            self.done.d.next.mean = state.mean;
        }

        if self.clear.val().active {
            self.has_answer.d.next = false;
            self.chosen.d.next = self.no_event.val();
            self.done.d.next.findings.valid = false;
        }
    }
}
