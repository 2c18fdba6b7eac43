//! Whether a notice or a count over IPv6 comes from its QP's peer. The directory knows only a hash of that address.

use super::ForQp;
use super::contexts::Peer;
use super::directory::{Answer, Query};
use crate::common::prelude::*;
use crate::common::{Delay, new_block};

/// The bit of `steps` for the cycle in which a query's QP is `found`.
const FOUND: usize = 5;
/// That for the cycle in which its `peer` is there.
const COMPARED: usize = FOUND + 2;

new_block! {
    /// Reads the peer of the QP that the directory has found, and compares all of its address with the source.
    ///
    /// `answer` follows `query` by nine cycles, over IPv4 too. It takes one in every second cycle, and never stalls.
    pub(super) struct PeerCheck() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// What the directory is asked.
        pub query: Signal<In, Query>,
        /// The frame's source in the wire's byte order, five cycles later.
        pub source: Signal<In, Ipv6>,
        /// The directory's answer, a cycle after that.
        pub found: Signal<In, Answer>,
        /// With it: the frame is an intact notice or count for this NIC.
        pub is_good: Signal<In, bool>,
        /// The QP whose peer is wanted.
        pub lookup: Signal<Out, ForQp>,
        /// That peer, two cycles later.
        pub peer: Signal<In, Peer>,
        /// The loader reads the same table in the next cycle.
        pub will_recall: Signal<In, bool>,
        /// The control builder must leave the table alone, for at most three cycles in a row.
        pub holds_builder: Signal<Out, bool>,
        /// The QP of a good frame, if it comes from a QP's peer.
        pub answer: Signal<Out, Answer>,
        /// A bit for each cycle after a query over IPv6.
        steps: DFF<Bits<{ COMPARED + 1 }>>,
        /// Each keeps a source for two cycles.
        waiting: DFF<Ipv6>,
        compared: DFF<Ipv6>,
        /// A bit for each word of the address, and one for the version.
        wrong: DFF<Bits<5>>,
        is_holding: DFF<bool>,
        answers: Delay<Answer> = Delay::build(3),
        differences: Signal<Local, Ipv6>,
        wrong_words: Signal<Local, Bits<5>>,
    }
}

#[kernel]
impl Logic for PeerCheck {
    fn update(&mut self) {
        dff_setup!(self, clock, steps, waiting, compared, wrong, is_holding);
        clock!(self, clock, answers);
        let steps = self.steps.q.val();
        let found = self.found.val();
        let peer = self.peer.val();

        self.lookup.next.valid = steps.get_bit(FOUND);
        self.lookup.next.qp = found.qp;
        self.holds_builder.next = self.is_holding.q.val();
        self.answer.next = self.answers.late.val();
        self.answer.next.found = self.answers.late.val().found && !self.wrong.q.val().any();

        self.steps.d.next = (steps << 1).replace_bit(0, self.query.val().valid && self.query.val().is_ipv6);
        // The loader tries in two cycles. If a lookup takes one, the builder must not take the other.
        self.is_holding.d.next =
            steps.get_bit(FOUND - 1) || (self.will_recall.val() && (steps.get_bit(FOUND - 2) || steps.get_bit(FOUND)));

        if steps.get_bit(FOUND - 1) {
            self.waiting.d.next = self.source.val();
        }
        if steps.get_bit(COMPARED - 1) {
            self.compared.d.next = self.waiting.q.val();
        }
        self.differences.next = 0.into();
        self.wrong_words.next = 0.into();
        if steps.get_bit(COMPARED) {
            self.differences.next = swap_bytes::<128>(peer.ip) ^ self.compared.q.val();
            self.wrong_words.next = self.wrong_words.val().replace_bit(4, !peer.is_ipv6);
            for i in 0..4 {
                self.wrong_words.next =
                    self.wrong_words.val().replace_bit(i, self.differences.val().get_bits::<32>(32 * i).any());
            }
        }
        self.wrong.d.next = self.wrong_words.val();

        self.answers.reset.next = self.reset.val();
        self.answers.early.next = found;
        self.answers.early.next.valid = found.valid && self.is_good.val();
    }
}
