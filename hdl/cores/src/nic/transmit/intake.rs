//! Frames from the transport to their lanes.

use super::{Placement, Word};
use crate::common::layout::length;
use crate::common::prelude::*;
use crate::common::{Clear, Ram, new_block, record};
use crate::nic::Load;
use crate::nic::ports::FramePort;
use weir_model::nic::MAX_FRAME;

/// Enough to count the beats of the longest frame.
const COUNT_BITS: usize = clog2(MAX_FRAME / BEAT_BYTES);

record! {
    /// A frame has ended. Its grant, if `allowance` is not 0, is answered whether the frame is kept or not.
    pub(crate) struct Handover {
        valid: bool,
        qp: Qp,
        allowance: Payload,
        errored: bool,
        oversized: bool,
    }

    struct Label {
        valid: bool,
        flagged: bool,
        qp: Qp,
        allowance: Payload,
        granted: bool,
        lane: Priority,
    }
}

new_block! {
    /// Finds each frame's priority, pads it to 60 bytes, and has a bad or oversized one discarded.
    ///
    /// A beat is placed two cycles after it is taken, at one a cycle. After a beat for a lane that is `full`, it takes
    /// no more until that is no longer so, nor any during `hold`. The two on their way are placed all the same, so no
    /// stall has to reach their bits.
    pub(in crate::nic) struct FrameIntake(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Frames from the transport.
        pub frames: FramePort,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The priority of ACKs, CNPs and other control frames.
        pub control_priority: Signal<In, Priority>,
        /// The lanes that can take no more.
        pub full: Signal<In, Priorities>,
        /// Frames wait.
        pub hold: Signal<In, bool>,
        /// A beat for a lane.
        pub word: Signal<Out, Word>,
        /// What to do with the beat.
        pub placement: Signal<Out, Placement>,
        /// A frame from the transport has ended, and may answer a grant.
        pub handover: Signal<Out, Handover>,
        priorities: Ram<Priority, QP_BITS> = Ram::new(qps),
        stalled: DFF<bool>,
        taken: DFF<Label>,
        taken_word: DFF<Word>,
        placing: DFF<Label>,
        placing_word: DFF<Word>,
        /// The frame's beats that are placed already.
        beats: DFF<Bits<COUNT_BITS>>,
        oversized: DFF<bool>,
        inside: DFF<bool>,
        /// The lanes that have been full since a beat was placed in them.
        overfilled: DFF<Priorities>,
        ended: DFF<Handover>,
        lane: Signal<Local, Priority>,
        watched: Signal<Local, Priorities>,
        last_beat: Constant<Bits<COUNT_BITS>> = Constant::new((MAX_FRAME / BEAT_BYTES - 1).to_bits()),
        least_keep: Constant<Keep> = Constant::new(!(Keep::mask() << length::MIN_FRAME)),
    }
}

#[kernel]
impl Logic for FrameIntake {
    fn update(&mut self) {
        dff_setup!(self, clock, stalled, taken, taken_word, placing, placing_word, beats, inside, overfilled, ended);
        dff_setup!(self, clock, oversized);
        clock!(self, clock, priorities);
        let load = self.load.val();
        let clear = self.clear.val();
        let placing = self.placing.q.val();
        let oversized = self.oversized.q.val();

        self.frames.tready.next = !self.stalled.q.val();
        self.word.next = self.placing_word.q.val();
        self.handover.next = self.ended.q.val();

        self.priorities.write.next = load.valid || clear.active;
        self.priorities.write_address.next = load.qp;
        self.priorities.write_data.next = load.setup.priority;
        if clear.active {
            self.priorities.write_address.next = clear.address;
            self.priorities.write_data.next = 0.into();
        }
        self.priorities.read.next = self.frames.tvalid.val();
        self.priorities.read_address.next = self.frames.tid.val();

        // Only a frame's first beat chooses the lane, so that nothing can part a frame between two.
        if self.inside.q.val() {
            self.lane.next = placing.lane;
        } else if self.taken.q.val().granted {
            self.lane.next = self.priorities.read_data.val();
        } else {
            self.lane.next = self.control_priority.val();
        }

        self.watched.next = self.overfilled.q.val();
        if placing.valid {
            self.watched.next = self.watched.val().replace_bit(placing.lane.index(), true);
        }
        self.overfilled.d.next = self.watched.val() & self.full.val();
        self.stalled.d.next = self.hold.val() || (self.watched.val() & self.full.val()).any();

        self.taken.d.next.valid = self.frames.tvalid.val() && !self.stalled.q.val();
        if self.frames.tvalid.val() {
            self.taken.d.next.flagged = self.frames.tuser.val().get_bit(0);
            self.taken.d.next.qp = self.frames.tid.val();
            self.taken.d.next.allowance = self.frames.tuser.val().get_bits::<PAYLOAD_BITS>(1);
            self.taken.d.next.granted = self.frames.tuser.val().get_bits::<PAYLOAD_BITS>(1).any();
            self.taken_word.d.next.data = self.frames.tdata.val();
            self.taken_word.d.next.keep = self.frames.tkeep.val();
            self.taken_word.d.next.last = self.frames.tlast.val();
        }
        self.placing_word.d.next = self.taken_word.q.val();
        if !self.inside.q.val() {
            self.placing_word.d.next.keep = self.taken_word.q.val().keep | self.least_keep.val();
        }
        self.placing.d.next.valid = false;
        if self.taken.q.val().valid {
            self.placing.d.next = self.taken.q.val();
            self.placing.d.next.lane = self.lane.val();
            if self.inside.q.val() {
                self.placing.d.next.qp = placing.qp;
                self.placing.d.next.allowance = placing.allowance;
            }
            self.inside.d.next = !self.taken_word.q.val().last;
        }

        self.placement.next.lane = placing.lane;
        self.placement.next.store = placing.valid && !oversized;
        self.placement.next.commit = false;
        self.placement.next.discard = false;
        self.ended.d.next.valid = false;
        self.ended.d.next.errored = false;
        self.ended.d.next.oversized = false;
        if placing.valid && self.placing_word.q.val().last {
            self.placement.next.commit = !placing.flagged && !oversized;
            self.placement.next.discard = placing.flagged || oversized;
            self.beats.d.next = 0.into();
            self.oversized.d.next = false;
            self.ended.d.next.valid = true;
            self.ended.d.next.qp = placing.qp;
            self.ended.d.next.allowance = placing.allowance;
            self.ended.d.next.errored = placing.flagged;
            self.ended.d.next.oversized = oversized && !placing.flagged;
        } else if placing.valid && !oversized {
            self.beats.d.next = self.beats.q.val() + 1;
            self.oversized.d.next = self.beats.q.val() == self.last_beat.val();
        }

        if clear.active {
            self.stalled.d.next = true;
            self.overfilled.d.next = 0.into();
            self.taken.d.next.valid = false;
            self.placing.d.next.valid = false;
            self.beats.d.next = 0.into();
            self.oversized.d.next = false;
            self.inside.d.next = false;
            self.ended.d.next.errored = false;
            self.ended.d.next.oversized = false;
        }
    }
}
