//! The order in which frames came to one output and class.

use super::records::Transfer;
use crate::common::prelude::*;
use crate::common::{Ram, new_block, record, several};

record! {
    /// The frames that arrived in one cycle: for each input, the two bits of its frame's beats, or 0 for no frame.
    struct Arrivals {
        low: Ports,
        high: Ports,
    }

    /// The frame that leaves next.
    pub(super) struct Head {
        valid: bool,
        input: PortNumber,
        beats: Bits<2>,
    }
}

new_block! {
    /// Takes a frame from every input in each cycle, and gives them back oldest first; of those that came together, the
    /// highest input's is first.
    ///
    /// A frame is the `head` four cycles after its arrival, or two after the `pop` before it. Each stage is refilled
    /// only once it is empty, which keeps `pop` out of the paths behind it.
    ///
    /// It has room for `ports` inputs that each hold at most `frames`.
    pub(super) struct OrderQueue(ports: usize, frames: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The output.
        pub port: Signal<In, PortNumber>,
        /// The class.
        pub class: Signal<In, Class>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(ports),
        /// The frame that leaves next.
        pub head: Signal<Out, Head>,
        /// Drops the head, if there is one.
        pub pop: Signal<In, bool>,
        entries: Ram<Arrivals, { PORT_BITS + STORE_BITS }> = Ram::new(ports * frames),
        write_at: DFF<Bits<{ PORT_BITS + STORE_BITS }>>,
        read_at: DFF<Bits<{ PORT_BITS + STORE_BITS }>>,
        fetched: DFF<bool>,
        oldest: DFF<Arrivals>,
        front: DFF<Head>,
        arrival: Signal<Local, Transfer>,
        arrived: Signal<Local, Arrivals>,
        ours: Signal<Local, Ports>,
        waiting: Signal<Local, Ports>,
        chosen: Signal<Local, Ports>,
        fetches: Signal<Local, bool>,
        inputs: Constant<Ports> = Constant::new(bits((1 << ports) - 1)),
    }
}

#[kernel]
impl Logic for OrderQueue {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, fetched, oldest, front);
        clock!(self, clock, entries);
        let oldest = self.oldest.q.val();

        self.head.next = self.front.q.val();

        self.arrived.next.low = 0.into();
        self.arrived.next.high = 0.into();
        self.ours.next = 0.into();
        for i in 0..self.arrivals.len() {
            self.arrival.next = self.arrivals[i].val();
            self.arrived.next.low = self.arrived.val().low.replace_bit(i, self.arrival.val().beats.get_bit(0));
            self.arrived.next.high = self.arrived.val().high.replace_bit(i, self.arrival.val().beats.get_bit(1));
            self.ours.next = self.ours.val().replace_bit(
                i,
                self.arrival.val().valid
                    && self.arrival.val().port == self.port.val()
                    && self.arrival.val().class == self.class.val(),
            );
        }
        if self.ours.val().any() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        self.entries.write.next = self.ours.val().any();
        self.entries.write_address.next = self.write_at.q.val();
        self.entries.write_data.next.low = self.arrived.val().low & self.ours.val();
        self.entries.write_data.next.high = self.arrived.val().high & self.ours.val();

        self.fetches.next = !self.fetched.q.val() && self.read_at.q.val() != self.write_at.q.val();
        self.entries.read.next = self.fetches.val();
        self.entries.read_address.next = self.read_at.q.val();
        if self.fetches.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
            self.fetched.d.next = true;
        }

        self.waiting.next = (oldest.low | oldest.high) & self.inputs.val();
        self.chosen.next = 0.into();
        if !self.waiting.val().any() {
            if self.fetched.q.val() {
                self.oldest.d.next = self.entries.read_data.val();
                self.fetched.d.next = false;
            }
        } else if !self.front.q.val().valid {
            self.front.d.next.valid = true;
            for i in 0..self.arrivals.len() {
                if self.waiting.val().get_bit(i) {
                    self.front.d.next.input = i.to_bits();
                    self.chosen.next = bits::<PORTS_BITS>(0).replace_bit(i, true);
                }
            }
            self.front.d.next.beats = bits::<2>(0)
                .replace_bit(0, (oldest.low & self.chosen.val()).any())
                .replace_bit(1, (oldest.high & self.chosen.val()).any());
            self.oldest.d.next.low = oldest.low & !self.chosen.val();
            self.oldest.d.next.high = oldest.high & !self.chosen.val();
        }
        if self.pop.val() {
            self.front.d.next.valid = false;
        }

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.fetched.d.next = false;
            self.oldest.d.next.low = 0.into();
            self.oldest.d.next.high = 0.into();
            self.front.d.next.valid = false;
        }
    }
}
