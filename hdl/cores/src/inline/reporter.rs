//! Doorbells and reports on their way to the pacer.

use super::{Findings, Gap, Outcome, StreamCommit};
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, new_block, record};
use weir_model::nic::ReportKind;

/// Each is a report's `tuser`.
const ACKED: u64 = 2 * ReportKind::Acked as u64;
const REWIND: u64 = 2 * ReportKind::Rewind as u64;
const TIMEOUT: u64 = 2 * ReportKind::Timeout as u64;
const GAP: u64 = 2 * ReportKind::Gap as u64;
const EXPECT: u64 = 2 * ReportKind::Expect as u64;

/// So many reports stop the engine. The pacer then has time for ACKs, which cannot be stopped.
const FEW: u64 = 4;
/// So many make grants and ACKs wait too, and so many doorbells stop the engine. The places above take all that is under way.
const FLOOD: usize = 14;

record! {
    struct Doorbell {
        queue: Index,
        bytes: MaxFrame,
    }
}

new_block! {
    /// Offers a doorbell and a report in each cycle, two cycles after they are due if nothing is ahead. A gap goes last,
    /// and is dropped if 24 wait already.
    pub(super) struct Reporter() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// What a queue has done.
        pub outcome: Signal<In, Outcome>,
        /// What the pacer is to hear of a QP's requests.
        pub findings: Signal<In, Findings>,
        /// Packets are missing before one that has come.
        pub gap: Signal<In, Gap>,
        /// That gap finds no room to wait.
        pub drops_gap: Signal<Out, bool>,
        /// Doorbells wait.
        pub doorbells_pile_up: Signal<Out, bool>,
        /// Reports wait.
        pub reports_pile_up: Signal<Out, bool>,
        /// So many do that no more may come.
        pub reports_flood: Signal<Out, bool>,
        /// The pacer takes what is offered.
        pub ready: Signal<In, bool>,
        /// A doorbell.
        pub doorbell: Signal<Out, StreamCommit>,
        /// A report.
        pub report: Signal<Out, StreamCommit>,
        doorbells: Fifo<Doorbell> = Fifo::build(LUT_DEPTH, FLOOD),
        reports: Fifo<Findings> = Fifo::build(LUT_DEPTH, FLOOD),
        gaps: Fifo<Gap> = Fifo::build(LUT_DEPTH, LUT_DEPTH - 8),
        has_many_doorbells: DFF<bool>,
        has_many_reports: DFF<bool>,
        is_flooded: DFF<bool>,
        /// Of the oldest findings, only the acked bytes are left.
        is_halfway: DFF<bool>,
        is_acked: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Reporter {
    fn update(&mut self) {
        dff_setup!(self, clock, has_many_doorbells, has_many_reports, is_flooded, is_halfway);
        clock!(self, clock, doorbells, reports, gaps);
        let outcome = self.outcome.val();
        let ready = self.ready.val();
        let doorbell = self.doorbells.head.val();
        let findings = self.reports.head.val();
        let has_findings = self.reports.valid.val();
        let gap = self.gaps.head.val();

        self.doorbells_pile_up.next = self.has_many_doorbells.q.val();
        self.reports_pile_up.next = self.has_many_reports.q.val();
        self.has_many_doorbells.d.next = !self.doorbells.ready.val();
        self.reports_flood.next = self.is_flooded.q.val();
        self.has_many_reports.d.next = self.reports.level.val() >= FEW;
        self.is_flooded.d.next = !self.reports.ready.val();

        self.doorbells.reset.next = self.reset.val();
        self.doorbells.push.next = outcome.rings;
        self.doorbells.entry.next.queue = outcome.request.queue;
        self.doorbells.entry.next.bytes = outcome.sent.wire_bytes;
        self.doorbells.pop.next = ready;
        self.doorbell.next.tvalid = self.doorbells.valid.val();
        self.doorbell.next.tready = ready;
        self.doorbell.next.tid = doorbell.queue >> 1;
        self.doorbell.next.tdata = bit_cast::<BYTES_BITS, _>(doorbell.bytes);
        self.doorbell.next.tuser = bit_cast::<10, _>(doorbell.queue.get_bits::<1>(0));

        self.reports.reset.next = self.reset.val();
        self.reports.push.next = self.findings.val().valid;
        self.reports.entry.next = self.findings.val();
        self.gaps.reset.next = self.reset.val();
        self.gaps.push.next = self.gap.val().valid && self.gaps.ready.val();
        self.gaps.entry.next = self.gap.val();
        self.drops_gap.next = self.gap.val().valid && !self.gaps.ready.val();

        self.is_acked.next = self.is_halfway.q.val() || !(findings.rewinds || findings.times_out || findings.expects);
        self.reports.pop.next = ready && (self.is_acked.val() || !findings.acks);
        self.gaps.pop.next = ready && !has_findings;
        if ready {
            self.is_halfway.d.next = has_findings && findings.acks && !self.is_acked.val();
        }
        self.report.next.tvalid = has_findings || self.gaps.valid.val();
        self.report.next.tready = ready;
        self.report.next.tid = findings.qp;
        self.report.next.tdata = 0.into();
        if !has_findings {
            self.report.next.tid = gap.qp;
            self.report.next.tdata = placed_at::<BYTES_BITS>(gap.missing, 16) | bit_cast::<BYTES_BITS, _>(gap.arrived);
            self.report.next.tuser = GAP.into();
        } else if self.is_acked.val() {
            self.report.next.tdata = findings.bytes;
            self.report.next.tuser = ACKED.into();
        } else if findings.is_of_responses {
            self.report.next.tuser = (REWIND + 1).into();
        } else if findings.rewinds {
            self.report.next.tuser = REWIND.into();
        } else if findings.times_out {
            self.report.next.tuser = TIMEOUT.into();
        } else {
            self.report.next.tuser = EXPECT.into();
        }

        if self.reset.val() {
            self.is_halfway.d.next = false;
        }
    }
}
