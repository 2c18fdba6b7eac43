//! What software asks of one QP. The twin of `weir_model::nic::Change`.

use super::contexts::Likeness;
use super::pacer::Errand;
use super::registers::QpSettings;
use super::{Command, Load};
use crate::common::record;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A flag for each block that a command waits for.
    pub(super) struct Blocks {
        pacer: bool,
        notification: bool,
        directory: bool,
        senders: bool,
    }
}

/// Carries out one `command` at a time, and is `busy` from the next cycle until each block that it concerns is `done`.
///
/// The settings of a load or an update are stored five cycles after it. If it restarts the QP's law, `load.valid` then
/// rises for a cycle, but not during `hold`. The rest of `load` stands still while this is `busy`.
#[derive(Module, Default)]
pub(super) struct Loader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub command: Signal<In, Command>,
    pub busy: Signal<Out, bool>,
    pub staged: Signal<In, QpSettings>,
    pub line_rate: Signal<In, Bits<17>>,
    pub recall: Signal<Out, bool>,
    pub likeness: Signal<In, Likeness>,
    pub store: Signal<Out, bool>,
    /// The QP keeps its law, but has another peer.
    pub relist: Signal<Out, bool>,
    pub hold: Signal<In, bool>,
    pub load: Signal<Out, Load>,
    pub errand: Signal<Out, Errand>,
    pub errand_taken: Signal<In, bool>,
    pub done: Signal<In, Blocks>,
    /// A bit for each cycle until the settings are stored.
    steps: DFF<Bits<5>>,
    is_update: DFF<bool>,
    load_waits: DFF<bool>,
    load_starts: DFF<bool>,
    loading: DFF<Load>,
    asked: DFF<Errand>,
    owing: DFF<Blocks>,
    algorithm: Signal<Local, Bits<3>>,
    keeps_law: Signal<Local, bool>,
    load_is_due: Signal<Local, bool>,
}

impl Logic for Loader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, steps, is_update, load_waits, load_starts, loading, asked, owing);
        self.load.next = self.loading.q.val();
        self.errand.next = self.asked.q.val();
        self.errand.next.qp = self.loading.q.val().qp;
        self.busy.next = self.steps.q.val().any()
            || self.load_waits.q.val()
            || self.load_starts.q.val()
            || self.owing.q.val().pacer
            || self.owing.q.val().notification
            || self.owing.q.val().directory
            || self.owing.q.val().senders;

        self.algorithm.next = 0.into();
        if self.staged.val().qp_mtu.any() {
            self.algorithm.next = self.staged.val().qp_algorithm;
            // Notices and counts are IPv4's alone, so DCQCN is what is left of ENCC and Dart.
            if self.staged.val().qp_ipv6.any() && (self.staged.val().qp_algorithm & 6) == 4 {
                self.algorithm.next = 3.into();
            }
        }
        self.loading.d.next.open = self.algorithm.val().any();
        self.loading.d.next.dcqcn = self.algorithm.val() == 3 || self.algorithm.val() == 4 || self.algorithm.val() == 5;
        self.loading.d.next.encc = self.algorithm.val() == 4;
        self.loading.d.next.dart = self.algorithm.val() == 5;
        self.loading.d.next.limited = self.algorithm.val() == 4 || self.algorithm.val() == 5;
        self.loading.d.next.ipv6 = self.staged.val().qp_ipv6.any();
        self.loading.d.next.peer_index = self.staged.val().qp_peer_index;
        self.loading.d.next.rate = bit_cast::<20, 17>(self.staged.val().qp_rate);
        if self.staged.val().qp_algorithm == 1 || !self.staged.val().qp_rate.any() {
            self.loading.d.next.rate = bit_cast::<20, 17>(self.line_rate.val());
        }
        self.loading.d.next.window = self.staged.val().qp_window;
        self.loading.d.next.mtu = self.staged.val().qp_mtu;
        self.loading.d.next.priority = self.staged.val().qp_priority;

        self.steps.d.next =
            (self.steps.q.val() << 1).replace_bit(0, self.command.val().loads || self.command.val().updates);
        if !self.busy.val() {
            self.loading.d.next.qp = self.command.val().qp;
            self.is_update.d.next = self.command.val().updates;
            self.asked.d.next.flushes = self.command.val().flushes;
        }
        if self.command.val().flushes || self.command.val().watches {
            self.asked.d.next.valid = true;
            self.owing.d.next.pacer = true;
        }
        if self.errand_taken.val() {
            self.asked.d.next.valid = false;
        }

        // The control builder never looks a QP up in two cycles in a row, so one of these two recalls gets through.
        self.recall.next = self.steps.q.val().get_bits::<2>(0).any();
        self.store.next = self.steps.q.val().get_bit(4);
        self.keeps_law.next = self.loading.q.val().open
            && self.likeness.val().same_settings
            && (self.is_update.q.val() || (self.likeness.val().same_peer && !self.likeness.val().same_mac));
        self.relist.next = self.store.val() && self.keeps_law.val() && !self.likeness.val().same_peer;
        if self.store.val() {
            self.loading.d.next.flushes = !self.loading.q.val().open
                || !self.likeness.val().was_open
                || !(self.is_update.q.val() || self.likeness.val().same_peer);
        }

        self.load_is_due.next = self.load_waits.q.val() || (self.store.val() && !self.keeps_law.val());
        self.load_waits.d.next = self.load_is_due.val() && self.hold.val();
        self.load_starts.d.next = self.load_is_due.val() && !self.hold.val();
        self.loading.d.next.valid = self.load_starts.q.val();
        if self.load_starts.q.val() {
            self.owing.d.next.pacer = true;
            self.owing.d.next.notification = true;
            self.owing.d.next.senders = true;
        }
        if self.load_starts.q.val() || self.relist.val() {
            self.owing.d.next.directory = true;
        }
        if self.done.val().pacer || self.reset.val() {
            self.owing.d.next.pacer = false;
        }
        if self.done.val().notification || self.reset.val() {
            self.owing.d.next.notification = false;
        }
        if self.done.val().directory || self.reset.val() {
            self.owing.d.next.directory = false;
        }
        if self.done.val().senders || self.reset.val() {
            self.owing.d.next.senders = false;
        }
        if self.reset.val() {
            self.steps.d.next = 0.into();
            self.load_waits.d.next = false;
            self.load_starts.d.next = false;
            self.loading.d.next.valid = false;
            self.asked.d.next.valid = false;
        }
    }
}
