//! Frames from the transport to their lanes.

use super::{Placement, Word};
use crate::common::{Clear, Ram, new_block, record};
use crate::nic::Load;
use crate::nic::ports::FramePort;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::MAX_FRAME;

record! {
    /// A frame has ended. Its grant, if `allowance` is not 0, is answered whether the frame is kept or not.
    pub(in crate::nic) struct Handover {
        valid: bool,
        qp: Bits<16>,
        allowance: Bits<13>,
        errored: bool,
        oversized: bool,
    }

    struct Label {
        valid: bool,
        flagged: bool,
        qp: Bits<16>,
        allowance: Bits<13>,
        granted: bool,
        lane: Bits<3>,
    }
}

new_block! {
    /// Finds each frame's priority, pads it to 60 bytes, and has a bad or oversized one discarded.
    ///
    /// A beat is placed two cycles after it is taken, at one a cycle. After a beat for a lane that is `full`, it takes
    /// no more until that is no longer so, nor any during `hold`. The two on their way are placed all the same, so no
    /// stall has to reach their bits.
    pub(in crate::nic) struct FrameIntake(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub frames: FramePort,
        pub load: Signal<In, Load>,
        pub control_priority: Signal<In, Bits<3>>,
        pub full: Signal<In, Bits<8>>,
        pub hold: Signal<In, bool>,
        pub word: Signal<Out, Word>,
        pub placement: Signal<Out, Placement>,
        pub handover: Signal<Out, Handover>,
        priorities: Ram<Bits<3>, 16> = Ram::new(qps),
        stalled: DFF<bool>,
        taken: DFF<Label>,
        taken_word: DFF<Word>,
        placing: DFF<Label>,
        placing_word: DFF<Word>,
        /// The frame's beats that are placed already.
        beats: DFF<Bits<7>>,
        oversized: DFF<bool>,
        inside: DFF<bool>,
        /// The lanes that have been full since a beat was placed in them.
        overfilled: DFF<Bits<8>>,
        ended: DFF<Handover>,
        lane: Signal<Local, Bits<3>>,
        watched: Signal<Local, Bits<8>>,
        last_beat: Constant<Bits<7>> = Constant::new((MAX_FRAME / 64 - 1).to_bits()),
    }
}

impl Logic for FrameIntake {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stalled, taken, taken_word, placing, placing_word, beats, inside, overfilled, ended);
        dff_setup!(self, clock, oversized);
        clock!(self, clock, priorities);
        self.frames.tready.next = !self.stalled.q.val();
        self.word.next = self.placing_word.q.val();
        self.handover.next = self.ended.q.val();

        self.priorities.write.next = self.load.val().valid || self.clear.val().active;
        self.priorities.write_address.next = self.load.val().qp;
        self.priorities.write_data.next = self.load.val().priority;
        if self.clear.val().active {
            self.priorities.write_address.next = self.clear.val().address;
            self.priorities.write_data.next = 0.into();
        }
        self.priorities.read.next = self.frames.tvalid.val();
        self.priorities.read_address.next = self.frames.tid.val();

        // Only a frame's first beat chooses the lane, so that nothing can part a frame between two.
        if self.inside.q.val() {
            self.lane.next = self.placing.q.val().lane;
        } else if self.taken.q.val().granted {
            self.lane.next = self.priorities.read_data.val();
        } else {
            self.lane.next = self.control_priority.val();
        }

        self.watched.next = self.overfilled.q.val();
        if self.placing.q.val().valid {
            self.watched.next = self.watched.val().replace_bit(self.placing.q.val().lane.index(), true);
        }
        self.overfilled.d.next = self.watched.val() & self.full.val();
        self.stalled.d.next = self.hold.val() || (self.watched.val() & self.full.val()).any();

        self.taken.d.next.valid = self.frames.tvalid.val() && !self.stalled.q.val();
        if self.frames.tvalid.val() {
            self.taken.d.next.flagged = self.frames.tuser.val().get_bit(0);
            self.taken.d.next.qp = self.frames.tid.val();
            self.taken.d.next.allowance = self.frames.tuser.val().get_bits::<13>(1);
            self.taken.d.next.granted = self.frames.tuser.val().get_bits::<13>(1).any();
            self.taken_word.d.next.data = self.frames.tdata.val();
            self.taken_word.d.next.keep = self.frames.tkeep.val();
            self.taken_word.d.next.last = self.frames.tlast.val();
        }
        self.placing_word.d.next = self.taken_word.q.val();
        if !self.inside.q.val() {
            self.placing_word.d.next.keep = self.taken_word.q.val().keep | 0x0fff_ffff_ffff_ffff_u64;
        }
        self.placing.d.next.valid = false;
        if self.taken.q.val().valid {
            self.placing.d.next = self.taken.q.val();
            self.placing.d.next.lane = self.lane.val();
            if self.inside.q.val() {
                self.placing.d.next.qp = self.placing.q.val().qp;
                self.placing.d.next.allowance = self.placing.q.val().allowance;
            }
            self.inside.d.next = !self.taken_word.q.val().last;
        }

        self.placement.next.lane = self.placing.q.val().lane;
        self.placement.next.store = self.placing.q.val().valid && !self.oversized.q.val();
        self.placement.next.commit = false;
        self.placement.next.discard = false;
        self.ended.d.next.valid = false;
        self.ended.d.next.errored = false;
        self.ended.d.next.oversized = false;
        if self.placing.q.val().valid && self.placing_word.q.val().last {
            self.placement.next.commit = !self.placing.q.val().flagged && !self.oversized.q.val();
            self.placement.next.discard = self.placing.q.val().flagged || self.oversized.q.val();
            self.beats.d.next = 0.into();
            self.oversized.d.next = false;
            self.ended.d.next.valid = true;
            self.ended.d.next.qp = self.placing.q.val().qp;
            self.ended.d.next.allowance = self.placing.q.val().allowance;
            self.ended.d.next.errored = self.placing.q.val().flagged;
            self.ended.d.next.oversized = self.oversized.q.val() && !self.placing.q.val().flagged;
        } else if self.placing.q.val().valid && !self.oversized.q.val() {
            self.beats.d.next = self.beats.q.val() + 1;
            self.oversized.d.next = self.beats.q.val() == self.last_beat.val();
        }

        if self.clear.val().active {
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
