//! What software asks of one QP. The twin of `weir_model::nic::Change`.

use super::algorithm::QpAlgorithm;
use super::contexts::Comparison;
use super::pacer::PacerCommand;
use super::registers::QpSettings;
use super::{Command, Load};
use crate::common::prelude::*;
use crate::common::record;

record! {
    /// A flag for each block that a command waits for.
    pub(super) struct Blocks {
        law: bool,
        pacer: bool,
        notification: bool,
        directory: bool,
        numbers: bool,
        senders: bool,
    }
}

/// Carries out one `command` at a time, and is `busy` from the next cycle until each block that it concerns is `done`.
///
/// The settings of a load or an update are stored five cycles after it. If it restarts the QP's law, `starts_law` then
/// rises for a cycle. Once that is done, so that the QP has its first limit, `load.valid` does, but not during `hold`.
/// The rest of `load` stands still while this is `busy`.
#[derive(Module, Default)]
pub(super) struct Loader {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// A write that names a QP.
    pub command: Signal<In, Command>,
    /// A command is under way.
    pub busy: Signal<Out, bool>,
    /// The registers that are staged for the next load.
    pub staged: Signal<In, QpSettings>,
    /// The staged algorithm.
    pub algorithm: Signal<In, QpAlgorithm>,
    /// It starts at `line_rate`, and not at `qp_rate`.
    pub at_line_rate: Signal<In, bool>,
    /// The line rate, in Mb/s.
    pub line_rate: Signal<In, Mbps>,
    /// Reads what the QP in `load` has.
    pub recall: Signal<Out, bool>,
    /// It does so in the next cycle.
    pub will_recall: Signal<Out, bool>,
    /// How the staged settings compare with the QP's.
    pub comparison: Signal<In, Comparison>,
    /// The QP in `load` takes the staged settings now.
    pub store: Signal<Out, bool>,
    /// The directory is to list the QP anew.
    pub relist: Signal<Out, bool>,
    /// The shell is to take the QP in `load`.
    pub starts_law: Signal<Out, bool>,
    /// A load waits.
    pub hold: Signal<In, bool>,
    /// The QP that software is loading, and its settings.
    pub load: Signal<Out, Load>,
    /// A QP to flush or to watch. It stays until it is taken.
    pub pacer_command: Signal<Out, PacerCommand>,
    /// That command is taken.
    pub pacer_command_taken: Signal<In, bool>,
    /// The blocks that have carried the command out.
    pub done: Signal<In, Blocks>,
    /// A bit for each cycle until the settings are stored.
    steps: DFF<Bits<5>>,
    is_update: DFF<bool>,
    law_starts: DFF<bool>,
    load_waits: DFF<bool>,
    load_starts: DFF<bool>,
    loading: DFF<Load>,
    asked: DFF<PacerCommand>,
    owing: DFF<Blocks>,
    keeps_law: Signal<Local, bool>,
    load_is_due: Signal<Local, bool>,
}

#[kernel]
impl Logic for Loader {
    fn update(&mut self) {
        dff_setup!(self, clock, steps, is_update, law_starts, load_waits, load_starts, loading, asked, owing);
        let loading = self.loading.q.val();
        let steps = self.steps.q.val();
        let load_starts = self.load_starts.q.val();
        let owing = self.owing.q.val();
        let staged = self.staged.val();
        let command = self.command.val();
        let comparison = self.comparison.val();
        let done = self.done.val();

        self.load.next = loading;
        self.pacer_command.next = self.asked.q.val();
        self.pacer_command.next.qp = loading.qp;
        self.busy.next = steps.any()
            || self.load_waits.q.val()
            || load_starts
            || owing.law
            || owing.pacer
            || owing.notification
            || owing.directory
            || owing.numbers
            || owing.senders;

        self.loading.d.next.setup.algorithm = self.algorithm.val();
        self.loading.d.next.setup.ipv6 = staged.qp_ipv6.any();
        self.loading.d.next.setup.peer_index = staged.qp_peer_index;
        self.loading.d.next.setup.rate = bit_cast::<CEILING_BITS, _>(staged.qp_rate);
        if self.at_line_rate.val() {
            self.loading.d.next.setup.rate = bit_cast::<CEILING_BITS, _>(self.line_rate.val());
        }
        self.loading.d.next.setup.window = staged.qp_window;
        self.loading.d.next.setup.round_trip = staged.qp_round_trip;
        self.loading.d.next.setup.mtu = staged.qp_mtu;
        self.loading.d.next.setup.priority = staged.qp_priority;

        self.steps.d.next = (steps << 1).replace_bit(0, command.loads || command.updates);
        if !self.busy.val() {
            self.loading.d.next.qp = command.qp;
            self.is_update.d.next = command.updates;
            self.asked.d.next.flushes = command.flushes;
        }
        if command.flushes || command.watches {
            self.asked.d.next.valid = true;
            self.owing.d.next.pacer = true;
        }
        if self.pacer_command_taken.val() {
            self.asked.d.next.valid = false;
        }

        // Other blocks never read the table in both of these cycles, so one of the two recalls gets through.
        self.will_recall.next = command.loads || command.updates || steps.get_bit(0);
        self.recall.next = steps.get_bits::<2>(0).any();
        self.store.next = steps.get_bit(4);
        self.keeps_law.next = loading.setup.algorithm.open
            && comparison.same_settings
            && (self.is_update.q.val() || (comparison.same_peer && !comparison.same_mac));
        self.relist.next = load_starts || (self.store.val() && self.keeps_law.val() && !comparison.same_peer);
        if self.store.val() {
            self.owing.d.next.numbers = true;
            self.loading.d.next.flushes = !loading.setup.algorithm.open
                || !comparison.was_open
                || !(self.is_update.q.val() || comparison.same_peer);
        }

        self.starts_law.next = self.law_starts.q.val();
        self.law_starts.d.next = self.store.val() && !self.keeps_law.val();
        self.owing.d.next.law = (self.store.val() && !self.keeps_law.val()) || (owing.law && !done.law);
        self.load_is_due.next = self.load_waits.q.val() || (owing.law && done.law);
        self.load_waits.d.next = self.load_is_due.val() && self.hold.val();
        self.load_starts.d.next = self.load_is_due.val() && !self.hold.val();
        self.loading.d.next.valid = load_starts;
        if load_starts {
            self.owing.d.next.pacer = true;
            self.owing.d.next.notification = true;
            self.owing.d.next.senders = true;
        }
        if self.relist.val() {
            self.owing.d.next.directory = true;
        }
        if done.pacer || self.reset.val() {
            self.owing.d.next.pacer = false;
        }
        if done.notification || self.reset.val() {
            self.owing.d.next.notification = false;
        }
        if done.directory || self.reset.val() {
            self.owing.d.next.directory = false;
        }
        if done.numbers || self.reset.val() {
            self.owing.d.next.numbers = false;
        }
        if done.senders || self.reset.val() {
            self.owing.d.next.senders = false;
        }
        if self.reset.val() {
            self.steps.d.next = 0.into();
            self.law_starts.d.next = false;
            self.owing.d.next.law = false;
            self.load_waits.d.next = false;
            self.load_starts.d.next = false;
            self.loading.d.next.valid = false;
            self.asked.d.next.valid = false;
        }
    }
}
