//! Holds received frames until their fate is settled.

use super::cursors::Cursors;
use super::records::{Detour, Extent, Fate, Job, Place, RING_BITS, RingAddress, Transfer, Word};
use crate::common::layout::{IP, TAG, bth, ipv4};
use crate::common::prelude::*;
use crate::common::{Beat, Clear, Delay, Ram, new_block, record};
use weir_model::switch::Capacity;

/// Where the tokens lie in a frame without a tag.
const TOKENS: usize = IP + ipv4::BTH + bth::TOKENS;

record! {
    struct Staged {
        data: Data,
        last: bool,
    }

    /// The copy's pipeline: a word is `fetched` from the ring, and in the next cycle is `valid` at the stores if its
    /// frame is forwarded.
    struct Progress {
        fetched: bool,
        inside: bool,
        valid: bool,
        first: bool,
    }
}

new_block! {
    /// A ring of 512 beats. Every frame goes in; once it is `decided`, it is read out at a word a cycle, and written to
    /// its output's store if it is forwarded. A deflected frame loses its token there.
    ///
    /// The ring cannot overflow: it keeps at most 256 beats of a frame, and is read as fast as it is written. `extent`
    /// follows a last `beat` by three cycles, to meet the parser's summary. The first word and `arrival` follow
    /// `decided` by three cycles, or wait for the frames before.
    pub(super) struct Staging(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// Where the summary's frame lies in the staging ring.
        pub extent: Signal<Out, Extent>,
        /// A frame whose fate is settled.
        pub decided: Signal<In, Job>,
        /// Where to store a word.
        pub write: Signal<Out, Place>,
        /// That word.
        pub word: Signal<Out, Word>,
        /// The frame that this input has queued.
        pub arrival: Signal<Out, Transfer>,
        ring: Ram<Staged, RING_BITS> = Ram::new(1 << RING_BITS),
        /// Each frame's job, at the address of its first beat.
        jobs: Ram<Job, RING_BITS> = Ram::new(1 << RING_BITS),
        extents: Delay<Extent> = Delay::build(3),
        cursors: Cursors = Cursors::build(capacity),
        beats: DFF<Beats>,
        write_at: DFF<RingAddress>,
        decided_to: DFF<RingAddress>,
        read_at: DFF<RingAddress>,
        progress: DFF<Progress>,
        job: DFF<Job>,
        data: DFF<Data>,
        keeps: Signal<Local, bool>,
        fetches: Signal<Local, bool>,
        tokens: Signal<Local, Bits<3>>,
    }
}

#[kernel]
impl Logic for Staging {
    fn update(&mut self) {
        dff_setup!(self, clock, beats, write_at, decided_to, read_at, progress, job, data);
        clock!(self, clock, ring, jobs, extents, cursors);
        let beat = self.beat.val();
        let decided = self.decided.val();
        let read_at = self.read_at.q.val();
        let progress = self.progress.q.val();
        let job = self.job.q.val();
        let data = self.data.q.val();

        self.keeps.next = beat.valid && (beat.last || !self.beats.q.val().all());
        self.ring.write.next = self.keeps.val();
        self.ring.write_address.next = self.write_at.q.val();
        self.ring.write_data.next.last = beat.last;
        self.ring.write_data.next.data = beat.data;
        if self.keeps.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
            self.beats.d.next = self.beats.q.val() + 1;
            if beat.last {
                self.beats.d.next = 0.into();
            }
        }
        self.extents.reset.next = false;
        self.extents.early.next.final_beat = self.beats.q.val();
        self.extents.early.next.end = self.write_at.q.val() + 1;
        self.extent.next = self.extents.late.val();

        self.jobs.write.next = decided.valid;
        self.jobs.write_address.next = self.decided_to.q.val();
        self.jobs.write_data.next = decided;
        if decided.valid {
            self.decided_to.d.next = decided.end;
        }

        self.fetches.next = read_at != self.decided_to.q.val();
        self.ring.read.next = self.fetches.val();
        self.ring.read_address.next = read_at;
        self.jobs.read.next = self.fetches.val();
        self.jobs.read_address.next = read_at;
        self.progress.d.next.fetched = self.fetches.val();
        if self.fetches.val() {
            self.read_at.d.next = read_at + 1;
        }

        self.progress.d.next.valid = false;
        self.progress.d.next.first = false;
        if progress.fetched {
            self.progress.d.next.inside = !self.ring.read_data.val().last;
            self.data.d.next = self.ring.read_data.val().data;
            if progress.inside {
                self.progress.d.next.valid = job.fate == Fate::Forwarded;
            } else {
                self.job.d.next = self.jobs.read_data.val();
                self.progress.d.next.valid = self.jobs.read_data.val().fate == Fate::Forwarded;
                self.progress.d.next.first = self.jobs.read_data.val().fate == Fate::Forwarded;
            }
        }

        self.write.next.valid = progress.valid;
        self.write.next.port = job.port;
        self.write.next.address = self.cursors.address.val();
        self.cursors.clear.next = self.clear.val();
        self.cursors.port.next = job.port;
        self.cursors.class.next = job.class;
        self.cursors.advance.next = self.write.val().valid;
        self.word.next.tagged = job.tagged;
        self.word.next.length = job.length;
        self.word.next.final_beat = job.final_beat;
        self.word.next.data = data;
        self.tokens.next = 0.into();
        if progress.first && job.detour != Detour::Untaken {
            if job.tagged {
                self.tokens.next = data.get_bits::<3>(TAG + TOKENS);
                self.word.next.data =
                    data ^ placed_at::<DATA_BITS>(self.tokens.val() ^ (self.tokens.val() - 1), TAG + TOKENS);
            } else {
                self.tokens.next = data.get_bits::<3>(TOKENS);
                self.word.next.data =
                    data ^ placed_at::<DATA_BITS>(self.tokens.val() ^ (self.tokens.val() - 1), TOKENS);
            }
        }
        self.arrival.next.valid = progress.first;
        self.arrival.next.port = job.port;
        self.arrival.next.class = job.class;
        self.arrival.next.bytes = job.length;
        self.arrival.next.beats = 3.into();
        if job.final_beat == 0 {
            self.arrival.next.beats = 1.into();
        } else if job.final_beat == 1 {
            self.arrival.next.beats = 2.into();
        }

        if self.reset.val() {
            self.beats.d.next = 0.into();
            self.write_at.d.next = 0.into();
            self.decided_to.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.progress.d.next.fetched = false;
            self.progress.d.next.inside = false;
            self.progress.d.next.valid = false;
            self.progress.d.next.first = false;
        }
    }
}
