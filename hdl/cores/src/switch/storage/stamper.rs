//! Gives each forwarded frame its place in its queue.

use super::{List, OFFSET_BITS, Offset, Queued, Span, offset_mask};
use crate::common::prelude::*;
use crate::common::{new_block, record, several};
use crate::switch::records::{Detour, FRAME_CELLS_BITS, Job, Transfer};
use crate::switch::transfer_sum::TransferSum;
use weir_model::switch::Capacity;

record! {
    struct Stamped {
        list: List,
        frame: Queued,
    }
}

new_block! {
    /// Tells all outputs of a frame's `arrival` as it is `decided`, and has it for its `list` three cycles later. Of
    /// frames that reach a queue together, the lowest input's is first. It never stalls.
    pub(super) struct Stamper(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// A frame whose fate is settled.
        pub decided: Signal<In, Job>,
        /// It is valid and forwarded.
        pub forwards: Signal<In, bool>,
        /// The frame that this input has queued.
        pub arrival: Signal<Out, Transfer>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// Every queue's span: by class, then by output.
        pub spans: Vec<Vec<Signal<In, Span>>> = (0..=capacity.classes()).map(|_| several(capacity.ports())).collect(),
        /// The list that a frame joins.
        pub list: Signal<Out, List>,
        /// That frame.
        pub frame: Signal<Out, Queued>,
        /// Its cells, and those of the frames that came with it and go first.
        ahead: TransferSum = TransferSum::build(capacity.ports()),
        stages: [DFF<Stamped>; 3],
        other: Signal<Local, Transfer>,
        stamped: Signal<Local, Stamped>,
        span: Signal<Local, Span>,
        tail: Signal<Local, Offset>,
        last_cell: Constant<Cell> = Constant::new((capacity.cells() - 1).to_bits()),
        nothing: Constant<Stamped> = Constant::new(Stamped::default()),
        mask: Constant<Offset> = Constant::new(offset_mask(capacity)),
    }
}

#[kernel]
impl Logic for Stamper {
    fn update(&mut self) {
        clock!(self, clock, ahead);
        let decided = self.decided.val();
        let ahead = self.ahead.total.val();

        self.arrival.next.valid = self.forwards.val();
        self.arrival.next.port = decided.port;
        self.arrival.next.class = decided.class;
        self.arrival.next.bytes = decided.length;
        self.arrival.next.cells = bit_cast::<FRAME_CELLS_BITS, _>(decided.extent.final_beat >> 1) + 1;

        self.ahead.reset.next = false;
        self.ahead.port.next = decided.port;
        self.ahead.class.next = decided.class;
        for i in 0..self.arrivals.len() {
            self.other.next = self.arrivals[i].val();
            if self.number.val() < i.to_bits::<PORT_BITS>() {
                self.other.next.valid = false;
            }
            self.ahead.transfers[i].next = self.other.val();
        }

        self.stamped.next.list.valid = self.arrival.val().valid;
        self.stamped.next.list.port = decided.port;
        self.stamped.next.list.class = decided.class;
        self.stamped.next.frame.cell = decided.extent.cell & self.last_cell.val();
        self.stamped.next.frame.end = 0.into();
        self.stamped.next.frame.label.last_byte = bit_cast::<MAX_FRAME_BITS, _>(decided.length) - 1;
        self.stamped.next.frame.label.tagged = decided.tagged;
        self.stamped.next.frame.label.is_ipv6 = decided.is_ipv6;
        self.stamped.next.frame.label.is_deflected = decided.detour != Detour::Untaken;
        for stage in 0..3 {
            if stage == 2 {
                // The tail does not yet have this cycle's frames.
                self.tail.next = 0.into();
                for class in 0..self.spans.len() {
                    self.span.next = self.spans[class][self.stamped.val().list.port.index()].val();
                    if self.stamped.val().list.class.index() == class {
                        self.tail.next = self.span.val().tail;
                    }
                }
                self.stamped.next.frame.end =
                    (self.tail.val() + bit_cast::<OFFSET_BITS, _>(ahead.cells)) & self.mask.val();
            }
            self.stages[stage].clock.next = self.clock.val();
            self.stages[stage].d.next = self.stamped.val();
            if self.reset.val() {
                self.stages[stage].d.next = self.nothing.val();
            }
            self.stamped.next = self.stages[stage].q.val();
        }
        self.list.next = self.stamped.val().list;
        self.frame.next = self.stamped.val().frame;
    }
}
