//! Holds received frames until their fate is settled.

use super::cursors::Cursors;
use super::delay::Delay;
use super::records::{Detour, Extent, Fate, Job, Place, Transfer, Word};
use crate::common::{Beat, Clear, Ram, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::Capacity;

record! {
    struct Staged {
        data: Bits<512>,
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
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub clear: Signal<In, Clear>,
        pub beat: Signal<In, Beat>,
        pub extent: Signal<Out, Extent>,
        pub decided: Signal<In, Job>,
        pub write: Signal<Out, Place>,
        pub word: Signal<Out, Word>,
        pub arrival: Signal<Out, Transfer>,
        ring: Ram<Staged, 9> = Ram::new(512),
        /// Each frame's job, at the address of its first beat.
        jobs: Ram<Job, 9> = Ram::new(512),
        extents: Delay<Extent> = Delay::build(3),
        cursors: Cursors = Cursors::build(capacity),
        beats: DFF<Bits<8>>,
        write_at: DFF<Bits<9>>,
        decided_to: DFF<Bits<9>>,
        read_at: DFF<Bits<9>>,
        progress: DFF<Progress>,
        job: DFF<Job>,
        data: DFF<Bits<512>>,
        keeps: Signal<Local, bool>,
        fetches: Signal<Local, bool>,
        tokens: Signal<Local, Bits<3>>,
    }
}

impl Logic for Staging {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, beats, write_at, decided_to, read_at, progress, job, data);
        clock!(self, clock, ring, jobs, extents, cursors);

        self.keeps.next = self.beat.val().valid && (self.beat.val().last || !self.beats.q.val().all());
        self.ring.write.next = self.keeps.val();
        self.ring.write_address.next = self.write_at.q.val();
        self.ring.write_data.next.last = self.beat.val().last;
        self.ring.write_data.next.data = self.beat.val().data;
        if self.keeps.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
            self.beats.d.next = self.beats.q.val() + 1;
            if self.beat.val().last {
                self.beats.d.next = 0.into();
            }
        }
        self.extents.reset.next = false;
        self.extents.early.next.final_beat = self.beats.q.val();
        self.extents.early.next.end = self.write_at.q.val() + 1;
        self.extent.next = self.extents.late.val();

        self.jobs.write.next = self.decided.val().valid;
        self.jobs.write_address.next = self.decided_to.q.val();
        self.jobs.write_data.next = self.decided.val();
        if self.decided.val().valid {
            self.decided_to.d.next = self.decided.val().end;
        }

        self.fetches.next = self.read_at.q.val() != self.decided_to.q.val();
        self.ring.read.next = self.fetches.val();
        self.ring.read_address.next = self.read_at.q.val();
        self.jobs.read.next = self.fetches.val();
        self.jobs.read_address.next = self.read_at.q.val();
        self.progress.d.next.fetched = self.fetches.val();
        if self.fetches.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }

        self.progress.d.next.valid = false;
        self.progress.d.next.first = false;
        if self.progress.q.val().fetched {
            self.progress.d.next.inside = !self.ring.read_data.val().last;
            self.data.d.next = self.ring.read_data.val().data;
            if self.progress.q.val().inside {
                self.progress.d.next.valid = self.job.q.val().fate == Fate::Forwarded;
            } else {
                self.job.d.next = self.jobs.read_data.val();
                self.progress.d.next.valid = self.jobs.read_data.val().fate == Fate::Forwarded;
                self.progress.d.next.first = self.jobs.read_data.val().fate == Fate::Forwarded;
            }
        }

        self.write.next.valid = self.progress.q.val().valid;
        self.write.next.port = self.job.q.val().port;
        self.write.next.address = self.cursors.address.val();
        self.cursors.clear.next = self.clear.val();
        self.cursors.port.next = self.job.q.val().port;
        self.cursors.class.next = self.job.q.val().class;
        self.cursors.advance.next = self.write.val().valid;
        self.word.next.tagged = self.job.q.val().tagged;
        self.word.next.length = self.job.q.val().length;
        self.word.next.final_beat = self.job.q.val().final_beat;
        self.word.next.data = self.data.q.val();
        self.tokens.next = 0.into();
        if self.progress.q.val().first && self.job.q.val().detour != Detour::Untaken {
            // They are in byte 46, or 50 behind a tag.
            if self.job.q.val().tagged {
                self.tokens.next = self.data.q.val().get_bits::<3>(400);
                self.word.next.data =
                    self.data.q.val() ^ (bit_cast::<512, 3>(self.tokens.val() ^ (self.tokens.val() - 1)) << 400);
            } else {
                self.tokens.next = self.data.q.val().get_bits::<3>(368);
                self.word.next.data =
                    self.data.q.val() ^ (bit_cast::<512, 3>(self.tokens.val() ^ (self.tokens.val() - 1)) << 368);
            }
        }
        self.arrival.next.valid = self.progress.q.val().first;
        self.arrival.next.port = self.job.q.val().port;
        self.arrival.next.class = self.job.q.val().class;
        self.arrival.next.bytes = self.job.q.val().length;
        self.arrival.next.beats = 3.into();
        if self.job.q.val().final_beat == 0 {
            self.arrival.next.beats = 1.into();
        } else if self.job.q.val().final_beat == 1 {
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
