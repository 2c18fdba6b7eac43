//! A short queue.

use super::LutRam;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// A queue of 32 entries in LUT RAM, behind a register that holds its head.
///
/// An entry pushed in cycle t is the `head` from t + 2, and one can be pushed and one popped in each cycle. It never
/// stalls its writer, who must watch `level`. A `pop` while `valid` is low does nothing.
#[derive(Module, Default)]
pub(crate) struct Fifo<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub entry: Signal<In, T>,
    pub valid: Signal<Out, bool>,
    pub head: Signal<Out, T>,
    pub pop: Signal<In, bool>,
    /// The entries behind the head: at most 32.
    pub level: Signal<Out, Bits<6>>,
    entries: LutRam<T, 5>,
    write_at: DFF<Bits<5>>,
    read_at: DFF<Bits<5>>,
    count: DFF<Bits<6>>,
    front: DFF<T>,
    filled: DFF<bool>,
    advance: Signal<Local, bool>,
}

impl<T: Synth> Logic for Fifo<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, front, filled);
        clock!(self, clock, entries);
        self.valid.next = self.filled.q.val();
        self.head.next = self.front.q.val();
        self.level.next = self.count.q.val();
        self.entries.write.next = self.push.val();
        self.entries.write_address.next = self.write_at.q.val();
        self.entries.write_data.next = self.entry.val();
        self.entries.read_address.next = self.read_at.q.val();

        self.advance.next = self.count.q.val().any() && (self.pop.val() || !self.filled.q.val());
        self.filled.d.next = self.count.q.val().any() || (self.filled.q.val() && !self.pop.val());
        if self.advance.val() {
            self.front.d.next = self.entries.read_data.val();
            self.read_at.d.next = self.read_at.q.val() + 1;
        }
        if self.push.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        if self.push.val() && !self.advance.val() {
            self.count.d.next = self.count.q.val() + 1;
        } else if self.advance.val() && !self.push.val() {
            self.count.d.next = self.count.q.val() - 1;
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
            self.filled.d.next = false;
        }
    }
}
