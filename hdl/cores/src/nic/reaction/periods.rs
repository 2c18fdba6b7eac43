//! Missed periods in closed form: tables, by lateness in microseconds, that the hardware fills itself.

use crate::common::prelude::*;
use crate::common::{Multiplier, Ram, new_block, record};

record! {
    /// The filling of the tables: two cycles for each lateness from 0 to 255.
    pub(super) struct Fill {
        /// The settings are still arriving.
        begin: bool,
        active: bool,
        write: bool,
        lateness: Bits<8>,
    }

    /// Alpha becomes alpha x `kept`, plus `gain` if the first of the periods saw a CNP.
    pub(super) struct Decay {
        kept: Alpha,
        gain: Alpha,
    }
}

/// Fills the tables after reset and after each `restart`, in 514 cycles.
#[derive(Module, Default)]
pub(super) struct Filler {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Begins anew.
    pub restart: Signal<In, bool>,
    /// How far the filling of the tables has come.
    pub fill: Signal<Out, Fill>,
    restarted: DFF<bool>,
    progress: DFF<Fill>,
}

#[kernel]
impl Logic for Filler {
    fn update(&mut self) {
        dff_setup!(self, clock, restarted, progress);
        let progress = self.progress.q.val();

        self.fill.next = progress;
        self.restarted.d.next = self.restart.val();
        self.progress.d.next.begin = self.restart.val() || self.restarted.q.val();
        self.progress.d.next.write = progress.active && !progress.write && !progress.begin;
        if progress.write {
            self.progress.d.next.lateness = progress.lateness + 1;
            self.progress.d.next.active = !progress.lateness.all();
        }
        if self.restart.val() {
            self.progress.d.next.active = true;
            self.progress.d.next.write = false;
            self.progress.d.next.lateness = 0.into();
        }
    }
}

new_block! {
    /// One of DCQCN's periodic timers.
    ///
    /// One cycle after `check`, `expired` says whether `due` had come, which it has not while the table is filled. Two
    /// cycles after that, `advance` holds the microseconds of the periods that ended. It never stalls.
    pub(super) struct Timer() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// How far the filling of the tables has come.
        pub fill: Signal<In, Fill>,
        /// The period, in us: at least 1.
        pub period: Signal<In, Microseconds>,
        /// Compares `due` with `now`.
        pub check: Signal<In, bool>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// When a QP's period ends.
        pub due: Signal<In, Tick>,
        /// That time has come.
        pub expired: Signal<Out, bool>,
        /// With `expired`: by how many whole microseconds, up to 255.
        pub lateness: Signal<Out, Bits<8>>,
        /// How far `due` is to move, in us.
        pub advance: Signal<Out, Microseconds>,
        /// While filling: the next lateness spans one more period.
        pub period_ends: Signal<Out, bool>,
        advances: Ram<Microseconds, 8> = Ram::without_collisions(256),
        late: DFF<Tick>,
        checked: DFF<bool>,
        found: DFF<Microseconds>,
        spanned: DFF<Microseconds>,
        ends: DFF<bool>,
    }
}

#[kernel]
impl Logic for Timer {
    fn update(&mut self) {
        dff_setup!(self, clock, late, checked, found, spanned, ends);
        clock!(self, clock, advances);
        let fill = self.fill.val();

        self.advance.next = self.found.q.val();
        self.period_ends.next = self.ends.q.val();

        self.checked.d.next = self.check.val() && !fill.active;
        if self.check.val() {
            self.late.d.next = self.now.val() - self.due.val();
        }
        self.expired.next = self.checked.q.val() && !self.late.q.val().get_bit(TICK_BITS - 1);
        self.lateness.next = 255.into();
        if self.expired.val() && !self.late.q.val().get_bits::<TICK_BITS>(TICK_FRACTION + 8).any() {
            self.lateness.next = self.late.q.val().get_bits::<8>(TICK_FRACTION);
        }
        self.advances.read.next = self.expired.val();
        self.advances.read_address.next = self.lateness.val();
        self.found.d.next = self.advances.read_data.val();

        self.advances.write.next = fill.write;
        self.advances.write_address.next = fill.lateness;
        self.advances.write_data.next = self.spanned.q.val();
        self.ends.d.next = self.spanned.q.val() == bit_cast::<MICROSECONDS_BITS, _>(fill.lateness) + 1;
        if fill.begin {
            self.spanned.d.next = self.period.val();
        } else if fill.write && self.ends.q.val() {
            self.spanned.d.next = self.spanned.q.val() + self.period.val();
        }
    }
}

new_block! {
    /// What alpha's missed periods do to it. `decay` follows `read` by two cycles.
    pub(super) struct DecayTable() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// How far the filling of the tables has come.
        pub fill: Signal<In, Fill>,
        /// While filling: the next lateness spans one more period.
        pub period_ends: Signal<In, bool>,
        /// What one period keeps of alpha, in 1/1024.
        pub dce_tcp_g: Signal<In, Bits<10>>,
        /// Looks a lateness up.
        pub read: Signal<In, bool>,
        /// That lateness, in us.
        pub lateness: Signal<In, Bits<8>>,
        /// What the periods in it do to alpha.
        pub decay: Signal<Out, Decay>,
        decays: Ram<Decay, 8> = Ram::without_collisions(256),
        one_more: Multiplier<ALPHA_BITS, 10, { ALPHA_BITS + 10 }>,
        /// What one period fewer keeps.
        kept_before: DFF<Alpha>,
        found: DFF<Decay>,
        kept: Signal<Local, Alpha>,
        entry: Signal<Local, Decay>,
    }
}

#[kernel]
impl Logic for DecayTable {
    fn update(&mut self) {
        dff_setup!(self, clock, kept_before, found);
        clock!(self, clock, decays, one_more);
        let fill = self.fill.val();

        self.decay.next = self.found.q.val();
        self.decays.read.next = self.read.val();
        self.decays.read_address.next = self.lateness.val();
        self.found.d.next = self.decays.read_data.val();

        self.one_more.a.next = self.kept_before.q.val();
        self.one_more.b.next = self.dce_tcp_g.val();
        self.kept.next = 0.into();
        if fill.write {
            self.kept.next = self.one_more.product.val().get_bits::<ALPHA_BITS>(10);
        }
        self.decays.write.next = fill.write;
        self.decays.write_address.next = fill.lateness;
        self.entry.next.kept = self.kept.val();
        self.entry.next.gain = self.kept_before.q.val() - self.kept.val();
        self.decays.write_data.next = self.entry.val();
        if fill.begin {
            self.kept_before.d.next = 0xffff.into();
        } else if fill.write && self.period_ends.val() {
            self.kept_before.d.next = self.kept.val();
        }
    }
}
