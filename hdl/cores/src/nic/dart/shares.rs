//! From a count of senders and a QP's measurement to its share. The twin of `weir_model::nic::dart`'s `Share`.

use super::divider::Divider;
use super::rate_notifier::{Basis, SendersCommit};
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, Multiplier, Ram, choice, new_block, record};
use crate::nic::Count;
use weir_model::nic::dart::{FAR_RATE_BIT, FIRST_STEP, FIRST_STEP_OF_READ, LONG_HAUL_DISTANCE, SMALL_SHARE_SHIFT};

const LAST_STEP: u64 = SHARE_BITS as u64 - 1;
/// A byte in a tick is a [`Share`] of two to this power.
const BYTE_RATE: usize = 11;
/// The bits of a measurement's bytes that go into the lower part of its dividend.
const LOW_BYTES: usize = SHARE_BITS - BYTE_RATE;
/// A QP's part of the link's bytes, in 1/65536.
const FRACTION_BITS: usize = 16;
const FAR_RATE: u64 = FAR_RATE_BIT as u64;
const LONG_HAUL: u64 = LONG_HAUL_DISTANCE as u64;
const FIRST_CLIMB: u64 = FIRST_STEP as u64;
const FIRST_CLIMB_OF_READ: u64 = FIRST_STEP_OF_READ as u64;
const SMALL_SHARE: u64 = SMALL_SHARE_SHIFT as u64;

record! {
    struct Job {
        qp: Qp,
        hosts: QpCount,
        qps: QpCount,
        basis: Basis,
    }

    /// What one QP's measurements have found.
    struct Findings {
        /// Its share is at most this if it `is_capped`, and otherwise at least this.
        bound: Share,
        is_capped: bool,
        /// It has been told more than its equal share since the last measurement.
        was_raised: bool,
        /// `least` is from the measurement before.
        is_carried: bool,
        /// It is watched, and its ceiling is too new for this measurement to judge.
        is_settling: bool,
        /// It has been told of a change in the set since the last measurement.
        had_news: bool,
        /// It is a READ that has had a ceiling ever since a mark.
        is_marked_read: bool,
        /// Its ceiling's next climb is its equal share shifted right by this.
        step: Bits<3>,
        /// What it was told last, and the least that has held during this measurement.
        last: Share,
        least: Share,
    }
}

choice! {
    /// Only a review takes the four from `Scale` to `Bound`.
    enum Step {
        Multiply,
        Begin,
        Divide,
        Scale,
        Judge,
        Raise,
        Bound,
        Clamp,
        Offer,
    }
}

new_block! {
    /// Queues the counts that are `decided`, and works out the share of one at a time.
    ///
    /// `count` follows by 25 cycles if none is ahead of it, and its share by one more. It stays until it is `taken`, and
    /// the next follows that by 24. A review takes up to four more. Counts may come for eight cycles after `room` falls.
    ///
    /// The queue has room while it holds fewer than 24. A count that finds it full stays due.
    pub(super) struct Shares(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The line rate, in Mb/s.
        pub line_rate: Signal<In, Mbps>,
        /// Senders that share leave 2^-n of the line rate, for queues to drain.
        pub dart_drain_shift: Signal<In, Bits<5>>,
        /// A count to queue, if it is `sent`.
        pub decided: Signal<In, SendersCommit>,
        /// What it has to go by.
        pub basis: Signal<In, Basis>,
        /// The queue has room.
        pub room: Signal<Out, bool>,
        /// A count with its share.
        pub count: Signal<Out, Count>,
        /// That count is taken.
        pub taken: Signal<In, bool>,
        requests: Fifo<Job> = Fifo::build(LUT_DEPTH, LUT_DEPTH - 8),
        /// It is never cleared, as a QP's first count is new.
        table: Ram<Findings, QP_BITS> = Ram::without_collisions(qps),
        all_qps: Multiplier<QP_COUNT_BITS, QP_COUNT_BITS, { 2 * QP_COUNT_BITS }>,
        /// The QP's equal share, its measured rate, and its part of the link's bytes.
        equal: Divider,
        rate: Divider,
        fraction: Divider,
        /// Its rate if all traffic grew in proportion until the link was full.
        scaling: Multiplier<MBPS_BITS, FRACTION_BITS, { MBPS_BITS + FRACTION_BITS }>,
        has_room: DFF<bool>,
        step: DFF<Step>,
        spare: DFF<Share>,
        bits_done: DFF<Bits<5>>,
        findings: DFF<Findings>,
        /// The rate to which any QP that can use it may rise.
        level: DFF<Share>,
        is_used: DFF<bool>,
        link_has_room: DFF<bool>,
        /// Its equal share is large enough for a ceiling.
        is_large: DFF<bool>,
        /// It may offer no more than its equal share.
        is_held: DFF<bool>,
        /// It is a READ with a mark, or with a ceiling since one.
        has_filled_queue: DFF<bool>,
        /// How often the shortfall that a watched QP is allowed is halved.
        halvings: DFF<Bits<3>>,
        /// Below this rate it has too much in a queue. It has a borrow on top.
        lowest: DFF<Bits<{ SHARE_BITS + 1 }>>,
        climb: DFF<Share>,
        is_watched: DFF<bool>,
        must_yield: DFF<bool>,
        target: DFF<Share>,
        /// The most that the QP could use.
        reach: DFF<Bits<{ SHARE_BITS + 1 }>>,
        whole: Signal<Local, Share>,
        scaled: Signal<Local, Share>,
        offer: Signal<Local, Share>,
        is_above_level: Signal<Local, bool>,
        has_grown: Signal<Local, bool>,
        forgets: Signal<Local, bool>,
        has_large_share: Signal<Local, bool>,
        is_distant: Signal<Local, bool>,
        slack: Signal<Local, Share>,
        cut: Signal<Local, Share>,
        is_marked_read: Signal<Local, bool>,
        yields: Signal<Local, bool>,
        climbs: Signal<Local, bool>,
        settles: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Shares {
    fn update(&mut self) {
        dff_setup!(self, clock, has_room, step, spare, bits_done, findings, level, is_used, link_has_room, is_held);
        dff_setup!(self, clock, is_large, has_filled_queue, halvings, lowest, climb, is_watched);
        dff_setup!(self, clock, must_yield, target, reach);
        clock!(self, clock, requests, table, all_qps, equal, rate, fraction, scaling);
        let oldest = self.requests.head.val();
        let decided = self.decided.val();
        let step = self.step.q.val();
        let findings = self.findings.q.val();
        let level = self.level.q.val();
        let reach = self.reach.q.val();
        let equal = self.equal.quotient.val();
        let rate = self.rate.quotient.val();

        self.room.next = self.has_room.q.val();
        self.count.next.valid = step == Step::Clamp || step == Step::Offer;
        self.count.next.qp = oldest.qp;
        self.count.next.senders = oldest.hosts;
        self.count.next.share = findings.last;

        self.requests.reset.next = self.reset.val();
        self.requests.push.next = decided.sent;
        self.requests.entry.next.qp = decided.qp;
        self.requests.entry.next.hosts = decided.hosts;
        self.requests.entry.next.qps = decided.qps;
        self.requests.entry.next.basis = self.basis.val();
        self.requests.pop.next = self.taken.val();
        self.has_room.d.next = self.requests.ready.val();

        self.table.read.next = step == Step::Multiply && self.requests.valid.val();
        self.table.read_address.next = oldest.qp;
        self.table.write.next = step == Step::Offer;
        self.table.write_address.next = oldest.qp;
        self.table.write_data.next = findings;
        if findings.last < findings.least {
            self.table.write_data.next.least = findings.last;
        }

        self.whole.next = placed_at::<SHARE_BITS>(self.line_rate.val(), RATE_FRACTION);
        self.all_qps.a.next = oldest.hosts;
        self.all_qps.b.next = oldest.qps;
        self.equal.high.next = 0.into();
        self.equal.low.next = self.whole.val() - self.spare.q.val();
        self.equal.divisor.next = bit_cast::<BYTES_BITS, _>(self.all_qps.product.val());
        self.rate.high.next =
            bit_cast::<BYTES_BITS, _>(oldest.basis.bytes.get_bits::<{ BYTES_BITS - LOW_BYTES }>(LOW_BYTES));
        self.rate.low.next = placed_at::<SHARE_BITS>(oldest.basis.bytes.get_bits::<LOW_BYTES>(0), BYTE_RATE);
        self.rate.divisor.next = bit_cast::<BYTES_BITS, _>(oldest.basis.ticks);
        self.fraction.high.next = oldest.basis.bytes;
        self.fraction.low.next = 0.into();
        self.fraction.divisor.next = oldest.basis.link_bytes;
        self.equal.start.next = step == Step::Begin;
        self.rate.start.next = step == Step::Begin;
        self.fraction.start.next = step == Step::Begin;
        self.equal.step.next = step == Step::Divide;
        self.rate.step.next = step == Step::Divide;
        self.fraction.step.next = step == Step::Divide;
        self.scaling.a.next = self.line_rate.val();
        self.scaling.b.next = self.fraction.quotient.val().get_bits::<FRACTION_BITS>(SHARE_BITS - FRACTION_BITS);
        self.scaled.next = self.scaling.product.val().get_bits::<SHARE_BITS>(FRACTION_BITS - RATE_FRACTION);

        // The offer's two candidates are held against the level side by side, and by the sign of a difference.
        self.offer.next = self.target.q.val();
        if self.is_held.q.val()
            && (bit_cast::<{ SHARE_BITS + 1 }, _>(equal) - bit_cast::<{ SHARE_BITS + 1 }, _>(self.target.q.val()))
                .get_bit(SHARE_BITS)
        {
            self.offer.next = equal;
        }
        self.is_above_level.next = (bit_cast::<{ SHARE_BITS + 1 }, _>(level)
            - bit_cast::<{ SHARE_BITS + 1 }, _>(self.target.q.val()))
        .get_bit(SHARE_BITS)
            && (!self.is_held.q.val()
                || (bit_cast::<{ SHARE_BITS + 1 }, _>(level) - bit_cast::<{ SHARE_BITS + 1 }, _>(equal))
                    .get_bit(SHARE_BITS));
        self.has_grown.next = (bit_cast::<{ SHARE_BITS + 1 }, _>(findings.least)
            - bit_cast::<{ SHARE_BITS + 1 }, _>(equal))
        .get_bit(SHARE_BITS);

        let is_watched = self.is_watched.q.val();
        let has_filled_queue = self.has_filled_queue.q.val();
        self.has_large_share.next = equal > self.whole.val() >> SMALL_SHARE;
        self.is_distant.next = oldest.basis.distance.any()
            && (bit_cast::<{ MBPS_BITS + 7 }, _>(self.line_rate.val()) << oldest.basis.distance >> FAR_RATE).any();
        self.has_filled_queue.d.next = findings.is_marked_read || (oldest.basis.is_read && oldest.basis.has_marks);
        self.halvings.d.next = oldest.basis.distance;
        self.slack.next = equal >> 3;
        if has_filled_queue {
            self.slack.next = findings.least >> 5;
            if oldest.basis.distance > LONG_HAUL {
                self.halvings.d.next = LONG_HAUL.into();
            }
        }
        self.is_marked_read.next = is_watched && has_filled_queue;
        self.cut.next = rate >> 4;
        if self.is_marked_read.val() {
            self.cut.next = rate >> 3;
        }
        self.yields.next = (oldest.basis.has_marks
            && (oldest.basis.distance >= LONG_HAUL || self.is_marked_read.val()))
            || (is_watched
                && !self.lowest.q.val().get_bit(SHARE_BITS)
                && rate < bit_cast::<SHARE_BITS, _>(self.lowest.q.val()));
        self.climbs.next = is_watched && findings.is_capped;
        self.settles.next = is_watched && findings.is_settling;

        self.forgets.next = false;
        match self.step.q.val() {
            Step::Multiply => {
                if self.requests.valid.val() {
                    self.spare.d.next = self.whole.val() >> self.dart_drain_shift.val();
                    if oldest.hosts == 1 && oldest.qps == 1 {
                        self.spare.d.next = 0.into();
                        self.level.d.next = 0.into();
                    }
                    self.step.d.next = Step::Begin;
                }
            }
            Step::Begin => {
                self.findings.d.next = self.table.read_data.val();
                if !oldest.basis.is_review {
                    self.findings.d.next.had_news = true;
                }
                self.forgets.next = oldest.basis.is_new;
                self.bits_done.d.next = 0.into();
                self.step.d.next = Step::Divide;
            }
            Step::Divide => {
                self.bits_done.d.next = self.bits_done.q.val() + 1;
                if self.bits_done.q.val() == LAST_STEP {
                    self.step.d.next = Step::Clamp;
                    if oldest.basis.is_review {
                        self.step.d.next = Step::Scale;
                    }
                }
            }
            Step::Scale => {
                self.is_used.d.next = rate >= findings.least - (findings.least >> 3);
                self.reach.d.next =
                    bit_cast::<{ SHARE_BITS + 1 }, _>(rate) + bit_cast::<{ SHARE_BITS + 1 }, _>(equal >> 3);
                self.is_large.d.next = self.has_large_share.val();
                self.is_watched.d.next = self.has_large_share.val()
                    && (self.is_distant.val() || has_filled_queue)
                    && !findings.had_news
                    && (oldest.basis.distance >= LONG_HAUL
                        || rate > equal >> 3
                        || (has_filled_queue && rate > equal >> 4));
                self.lowest.d.next = bit_cast::<{ SHARE_BITS + 1 }, _>(findings.least)
                    - bit_cast::<{ SHARE_BITS + 1 }, _>(self.slack.val() >> self.halvings.q.val());
                self.climb.d.next = equal >> findings.step;
                self.step.d.next = Step::Judge;
            }
            Step::Judge => {
                self.link_has_room.d.next = rate < self.scaled.val() - (self.scaled.val() >> 4);
                self.findings.d.next.is_carried = self.has_grown.val() && !findings.is_capped && !findings.is_carried;
                self.is_held.d.next = self.has_grown.val() && !findings.was_raised;
                self.target.d.next = self.scaled.val() - (self.scaled.val() >> 5);
                self.must_yield.d.next = self.yields.val();
                if self.yields.val() {
                    self.reach.d.next = bit_cast::<{ SHARE_BITS + 1 }, _>(rate - self.cut.val());
                } else if self.climbs.val() {
                    self.reach.d.next =
                        bit_cast::<{ SHARE_BITS + 1 }, _>(rate) + bit_cast::<{ SHARE_BITS + 1 }, _>(self.climb.q.val());
                } else if self.is_used.q.val() {
                    self.reach.d.next = placed_at::<{ SHARE_BITS + 1 }>(rate, 1);
                }
                if oldest.basis.has_rested && !self.is_used.q.val() {
                    self.forgets.next = true;
                    self.step.d.next = Step::Clamp;
                } else {
                    self.level.d.next = level - (level >> 4);
                    self.step.d.next = Step::Raise;
                }
            }
            Step::Raise => {
                if (self.link_has_room.q.val() || findings.was_raised) && self.is_above_level.val() {
                    self.level.d.next = self.offer.val();
                }
                if !self.settles.val() {
                    self.findings.d.next.is_capped = (self.must_yield.q.val()
                        || self.climbs.val()
                        || (self.link_has_room.q.val() && !self.is_used.q.val() && self.is_large.q.val()))
                        && reach < bit_cast::<{ SHARE_BITS + 1 }, _>(equal);
                    if self.climbs.val() && !self.must_yield.q.val() {
                        if findings.step.any() {
                            self.findings.d.next.step = findings.step - 1;
                        }
                    } else if self.is_marked_read.val() {
                        self.findings.d.next.step = FIRST_CLIMB_OF_READ.into();
                    } else {
                        self.findings.d.next.step = FIRST_CLIMB.into();
                    }
                }
                self.step.d.next = Step::Bound;
            }
            Step::Bound => {
                if !self.settles.val() {
                    self.findings.d.next.bound = level;
                    if findings.is_capped || reach < bit_cast::<{ SHARE_BITS + 1 }, _>(level) {
                        self.findings.d.next.bound = bit_cast::<SHARE_BITS, _>(reach);
                    }
                }
                self.findings.d.next.is_settling = is_watched && findings.is_capped && !findings.is_settling;
                self.findings.d.next.is_marked_read = self.is_marked_read.val() && findings.is_capped;
                self.findings.d.next.had_news = false;
                self.findings.d.next.was_raised = false;
                if !findings.is_carried {
                    self.findings.d.next.least = findings.last;
                }
                self.step.d.next = Step::Clamp;
            }
            Step::Clamp => {
                self.findings.d.next.last = equal;
                if (findings.bound > equal) != findings.is_capped {
                    self.findings.d.next.last = findings.bound;
                    self.findings.d.next.was_raised = findings.was_raised || !findings.is_capped;
                }
                self.step.d.next = Step::Offer;
            }
            Step::Offer => {}
        }
        if self.forgets.val() {
            self.findings.d.next.bound = 0.into();
            self.findings.d.next.is_capped = false;
            self.findings.d.next.was_raised = false;
            self.findings.d.next.is_carried = false;
            self.findings.d.next.is_settling = false;
            self.findings.d.next.had_news = false;
            self.findings.d.next.is_marked_read = false;
            self.findings.d.next.step = FIRST_CLIMB.into();
            self.findings.d.next.least = !bits::<SHARE_BITS>(0);
        }
        if self.taken.val() || self.reset.val() {
            self.step.d.next = Step::Multiply;
        }
        if self.reset.val() {
            self.level.d.next = 0.into();
        }
    }
}
