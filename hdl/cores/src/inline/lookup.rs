//! From a frame's headers to its queue, and to what is changed in it.

use super::registers::{InlineQpSettings, InlineSettings};
use super::{Header, QueueEvent, Request, STAMP_BITS, STAMP_SHIFT};
use crate::common::prelude::*;
use crate::common::{Delay, Ram, new_block, record};
use crate::nic::{Directory, DirectoryCommit, QpChange, Sizing};
use weir_model::inline::OWN_DSCP;

/// The bit of `qp_dscp` that leaves a frame's own.
const KEEPS_DSCP: usize = OWN_DSCP.ilog2() as usize;
const ECT_0: u64 = 2;

record! {
    struct Found {
        header: Header,
        is_known: bool,
        qp: Qp,
    }

    /// A frame's traffic class as it is to leave, beside its headers as they came.
    pub(super) struct Marked {
        header: Header,
        is_known: bool,
        class: Bits<8>,
    }
}

new_block! {
    /// Finds a frame's QP by the peer that it goes to, and then its traffic class and priority.
    ///
    /// `request` and `marked` follow a `header` by nine cycles. It takes one in every second cycle, and never stalls.
    pub(super) struct Lookup(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The in-line core's registers.
        pub settings: Signal<In, InlineSettings>,
        /// Those that are staged for the next load.
        pub staged: Signal<In, InlineQpSettings>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The priority of control frames.
        pub control_priority: Signal<In, Priority>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// The QP that software is loading.
        pub change: Signal<In, QpChange>,
        /// Gives it the staged settings.
        pub relist: Signal<In, bool>,
        /// That is done.
        pub ended: Signal<Out, bool>,
        /// What the directory did for a load.
        pub commit: Signal<Out, DirectoryCommit>,
        /// The headers of a frame that has ended.
        pub header: Signal<In, Header>,
        /// That frame, for its queue.
        pub request: Signal<Out, Request>,
        /// The same, for its patch.
        pub marked: Signal<Out, Marked>,
        directory: Directory = Directory::build(qps),
        dscps: Ram<Bits<7>, QP_BITS> = Ram::without_collisions(qps),
        waiting: Delay<Header> = Delay::build(6),
        reading: DFF<Found>,
        marking: DFF<Found>,
        dscp: DFF<Bits<7>>,
        requested: DFF<Request>,
        done: DFF<Marked>,
        class: Signal<Local, Bits<8>>,
    }
}

#[kernel]
impl Logic for Lookup {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, marking, dscp, requested, done);
        clock!(self, clock, directory, dscps, waiting);
        let change = self.change.val();
        let header = self.header.val();
        let answer = self.directory.answer.val();
        let marking = self.marking.q.val();
        let dscp = self.dscp.q.val();

        self.ended.next = self.directory.ended.val();
        self.commit.next = self.directory.commit.val();
        self.request.next = self.requested.q.val();
        self.marked.next = self.done.q.val();

        self.directory.reset.next = self.reset.val();
        self.directory.sizing.next = self.sizing.val();
        self.directory.listing.next = change.listing;
        self.directory.relist.next = self.relist.val();
        self.directory.query.next.valid = header.valid;
        self.directory.query.next.is_ipv6 = header.is_ipv6;
        self.directory.query.next.ip = header.ip;
        self.directory.query.next.qpn = header.qpn;
        self.waiting.reset.next = self.reset.val();
        self.waiting.early.next = header;

        self.dscps.write.next = self.relist.val();
        self.dscps.write_address.next = change.listing.qp;
        self.dscps.write_data.next = self.staged.val().qp_dscp;
        self.dscps.read.next = answer.valid && answer.found;
        self.dscps.read_address.next = answer.qp;
        self.reading.d.next.header = self.waiting.late.val();
        self.reading.d.next.is_known =
            self.waiting.late.val().is_connected && answer.found && answer.qp < self.sizing.val().in_use;
        self.reading.d.next.qp = answer.qp;
        self.marking.d.next = self.reading.q.val();
        self.dscp.d.next = self.dscps.read_data.val();

        self.class.next = marking.header.class;
        if marking.is_known && !dscp.get_bit(KEEPS_DSCP) {
            self.class.next = placed_at::<8>(dscp.get_bits::<6>(0), 2) | (marking.header.class & 3);
        }
        if marking.is_known && self.settings.val().set_ect.any() && !marking.header.class.get_bits::<2>(0).any() {
            self.class.next = self.class.val() | ECT_0;
        }
        self.done.d.next.header = marking.header;
        self.done.d.next.is_known = marking.is_known;
        self.done.d.next.class = self.class.val();

        self.requested.d.next.valid = marking.header.valid;
        self.requested.d.next.allowance = 0.into();
        if marking.header.valid {
            self.requested.d.next.event = QueueEvent::Pass;
            if marking.is_known {
                self.requested.d.next.event = QueueEvent::Frame;
                self.requested.d.next.queue = (marking.qp << 1).replace_bit(0, marking.header.is_response);
            }
            self.requested.d.next.is_ack = marking.header.is_ack;
            self.requested.d.next.is_dropped = marking.header.is_dropped;
            self.requested.d.next.frame.cell = marking.header.cell;
            self.requested.d.next.frame.wire_bytes = marking.header.wire_bytes;
            self.requested.d.next.frame.stamp = self.now.val().get_bits::<STAMP_BITS>(STAMP_SHIFT);
            self.requested.d.next.frame.psn = marking.header.psn;
            self.requested.d.next.frame.asks = marking.header.asks;
            self.requested.d.next.frame.is_long_read = marking.header.is_long_read;
            self.requested.d.next.frame.is_repeatable = marking.header.is_repeatable;
            if marking.header.is_pause {
                self.requested.d.next.frame.priority = self.control_priority.val();
            } else if marking.header.tagged {
                self.requested.d.next.frame.priority = marking.header.tag_priority;
            } else {
                self.requested.d.next.frame.priority = self.class.val().get_bits::<PRIORITY_BITS>(8 - PRIORITY_BITS);
            }
        }

        if self.reset.val() {
            self.reading.d.next.header.valid = false;
            self.marking.d.next.header.valid = false;
            self.done.d.next.header.valid = false;
            self.requested.d.next.valid = false;
        }
    }
}
