//! Missed periods in closed form: tables, by lateness in microseconds, that the hardware fills itself.

use crate::common::{Multiplier, Ram, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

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
        kept: Bits<16>,
        gain: Bits<16>,
    }
}

/// Fills the tables after reset and after each `restart`, in 514 cycles.
#[derive(Module, Default)]
pub(super) struct Filler {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, bool>,
    pub fill: Signal<Out, Fill>,
    restarted: DFF<bool>,
    progress: DFF<Fill>,
}

impl Logic for Filler {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, restarted, progress);
        self.fill.next = self.progress.q.val();
        self.restarted.d.next = self.restart.val();
        self.progress.d.next.begin = self.restart.val() || self.restarted.q.val();
        self.progress.d.next.write =
            self.progress.q.val().active && !self.progress.q.val().write && !self.progress.q.val().begin;
        if self.progress.q.val().write {
            self.progress.d.next.lateness = self.progress.q.val().lateness + 1;
            self.progress.d.next.active = !self.progress.q.val().lateness.all();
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
        pub clock: Signal<In, Clock>,
        pub fill: Signal<In, Fill>,
        /// In us, at least 1.
        pub period: Signal<In, Bits<17>>,
        pub check: Signal<In, bool>,
        pub now: Signal<In, Bits<24>>,
        pub due: Signal<In, Bits<24>>,
        pub expired: Signal<Out, bool>,
        /// With `expired`: by how many whole microseconds, up to 255.
        pub lateness: Signal<Out, Bits<8>>,
        pub advance: Signal<Out, Bits<17>>,
        /// While filling: the next lateness spans one more period.
        pub period_ends: Signal<Out, bool>,
        advances: Ram<Bits<17>, 8> = Ram::without_collisions(256),
        late: DFF<Bits<24>>,
        checked: DFF<bool>,
        found: DFF<Bits<17>>,
        spanned: DFF<Bits<17>>,
        ends: DFF<bool>,
    }
}

impl Logic for Timer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, late, checked, found, spanned, ends);
        clock!(self, clock, advances);
        self.advance.next = self.found.q.val();
        self.period_ends.next = self.ends.q.val();

        self.checked.d.next = self.check.val() && !self.fill.val().active;
        if self.check.val() {
            self.late.d.next = self.now.val() - self.due.val();
        }
        self.expired.next = self.checked.q.val() && !self.late.q.val().get_bit(23);
        self.lateness.next = 255.into();
        if self.expired.val() && (self.late.q.val() & 0xff_f000) == 0 {
            self.lateness.next = self.late.q.val().get_bits::<8>(4);
        }
        self.advances.read.next = self.expired.val();
        self.advances.read_address.next = self.lateness.val();
        self.found.d.next = self.advances.read_data.val();

        self.advances.write.next = self.fill.val().write;
        self.advances.write_address.next = self.fill.val().lateness;
        self.advances.write_data.next = self.spanned.q.val();
        self.ends.d.next = self.spanned.q.val() == bit_cast::<17, 8>(self.fill.val().lateness) + 1;
        if self.fill.val().begin {
            self.spanned.d.next = self.period.val();
        } else if self.fill.val().write && self.ends.q.val() {
            self.spanned.d.next = self.spanned.q.val() + self.period.val();
        }
    }
}

new_block! {
    /// What alpha's missed periods do to it. `decay` follows `read` by two cycles.
    pub(super) struct DecayTable() {
        pub clock: Signal<In, Clock>,
        pub fill: Signal<In, Fill>,
        pub period_ends: Signal<In, bool>,
        pub dce_tcp_g: Signal<In, Bits<10>>,
        pub read: Signal<In, bool>,
        pub lateness: Signal<In, Bits<8>>,
        pub decay: Signal<Out, Decay>,
        decays: Ram<Decay, 8> = Ram::without_collisions(256),
        one_more: Multiplier<16, 10, 26>,
        /// What one period fewer keeps.
        kept_before: DFF<Bits<16>>,
        found: DFF<Decay>,
        kept: Signal<Local, Bits<16>>,
        entry: Signal<Local, Decay>,
    }
}

impl Logic for DecayTable {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, kept_before, found);
        clock!(self, clock, decays, one_more);
        self.decay.next = self.found.q.val();
        self.decays.read.next = self.read.val();
        self.decays.read_address.next = self.lateness.val();
        self.found.d.next = self.decays.read_data.val();

        self.one_more.a.next = self.kept_before.q.val();
        self.one_more.b.next = self.dce_tcp_g.val();
        self.kept.next = 0.into();
        if self.fill.val().write {
            self.kept.next = self.one_more.product.val().get_bits::<16>(10);
        }
        self.decays.write.next = self.fill.val().write;
        self.decays.write_address.next = self.fill.val().lateness;
        self.entry.next.kept = self.kept.val();
        self.entry.next.gain = self.kept_before.q.val() - self.kept.val();
        self.decays.write_data.next = self.entry.val();
        if self.fill.val().begin {
            self.kept_before.d.next = 0xffff.into();
        } else if self.fill.val().write && self.period_ends.val() {
            self.kept_before.d.next = self.kept.val();
        }
    }
}
