//! An input's virtual output queues.

use super::poller::Poller;
use super::{List, Offset, Queued, Span, offset_mask};
use crate::common::prelude::*;
use crate::common::{Clear, FreeList, LutRam, Ram, new_block, record, several};
use weir_model::switch::Capacity;

/// Of a list's number, which is its class above its port.
const LIST_BITS: usize = CLASS_BITS + PORT_BITS;

record! {
    struct Node {
        frame: Queued,
        after: Cell,
    }

    /// A look at a list's first node.
    struct Probe {
        list: List,
        node: Cell,
    }
}

new_block! {
    /// A linked list of frames for each output and class, which gives up its first once the output's window has room
    /// for that.
    ///
    /// A list always ends in an empty node, which the next frame fills, so pushes touch only tails and pops only heads.
    /// A look at a list takes two cycles, and two are under way. One that finds a frame stays with its list, and
    /// otherwise takes the poller's candidate.
    ///
    /// A frame is `popped` three cycles after it is `pushed` if the lists are otherwise empty. It never stalls.
    pub(super) struct Lists(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The list that a frame joins.
        pub pushed: Signal<In, List>,
        /// That frame.
        pub frame: Signal<In, Queued>,
        /// Every queue's span: by class, then by output.
        pub spans: Vec<Vec<Signal<In, Span>>> = (0..=capacity.classes()).map(|_| several(capacity.ports())).collect(),
        /// The outputs for which two more frames may be popped.
        pub room: Signal<In, Ports>,
        /// The list that a frame leaves.
        pub popped: Signal<Out, List>,
        /// That frame.
        pub first: Signal<Out, Queued>,
        poller: Poller = Poller::build(capacity),
        /// The memory withholds a cell for each empty node, so there is always a free one.
        free_nodes: FreeList = FreeList::build(capacity.cells(), capacity.lists()),
        nodes: Ram<Node, CELL_BITS> = Ram::without_collisions(capacity.cells()).in_memory(capacity.memory()),
        heads: LutRam<Cell, LIST_BITS> = LutRam::new(capacity.lists()),
        tails: LutRam<Cell, LIST_BITS> = LutRam::new(capacity.lists()),
        /// The same a cycle later, by when the node before a tail can be read.
        ends: LutRam<Cell, LIST_BITS> = LutRam::new(capacity.lists()),
        extended: DFF<Probe>,
        reading: DFF<Probe>,
        /// Valid if the list has a frame, and the mover has room for it.
        judged: DFF<Probe>,
        fetched: DFF<Node>,
        limit: DFF<Offset>,
        span: Signal<Local, Span>,
        first_node: Signal<Local, Cell>,
        is_empty: Signal<Local, bool>,
        pops: Signal<Local, bool>,
        port_bits: Constant<Bits<3>> = Constant::new(clog2(capacity.ports()).to_bits()),
        last_list: Constant<Cell> = Constant::new((capacity.lists().next_power_of_two() - 1).to_bits()),
        last_node: Constant<Cell> = Constant::new((capacity.cells() - 1).to_bits()),
        sign: Constant<Offset> = Constant::new(offset_mask(capacity) ^ (offset_mask(capacity) >> 1)),
    }
}

#[kernel]
impl Logic for Lists {
    fn update(&mut self) {
        dff_setup!(self, clock, extended, reading, judged, fetched, limit);
        clock!(self, clock, poller, free_nodes, nodes, heads, tails, ends);
        let clear = self.clear.val();
        let pushed = self.pushed.val();
        let extended = self.extended.q.val();
        let candidate = self.poller.candidate.val();
        let reading = self.reading.q.val();
        let judged = self.judged.q.val();
        let node = self.fetched.q.val();
        let port_bits = self.port_bits.val();

        // Push.
        self.tails.read_address.next =
            (bit_cast::<LIST_BITS, _>(pushed.class) << port_bits) | bit_cast::<LIST_BITS, _>(pushed.port);
        self.nodes.write.next = pushed.valid;
        self.nodes.write_address.next = self.tails.read_data.val();
        self.nodes.write_data.next.frame = self.frame.val();
        self.nodes.write_data.next.after = self.free_nodes.cell.val();
        self.free_nodes.reset.next = self.reset.val();
        self.free_nodes.take.next = pushed.valid;
        self.tails.write.next = pushed.valid || clear.active;
        self.tails.write_address.next = self.tails.read_address.val();
        self.tails.write_data.next = self.free_nodes.cell.val();
        self.extended.d.next.list = pushed;
        self.extended.d.next.node = self.free_nodes.cell.val();
        self.ends.write.next = extended.list.valid || clear.active;
        self.ends.write_address.next =
            (bit_cast::<LIST_BITS, _>(extended.list.class) << port_bits) | bit_cast::<LIST_BITS, _>(extended.list.port);
        self.ends.write_data.next = extended.node;

        // Pop the frame that was read two cycles ago, if its window has room.
        self.pops.next = judged.list.valid && !((self.limit.q.val() - node.frame.end) & self.sign.val()).any();
        self.popped.next = judged.list;
        self.popped.next.valid = self.pops.val();
        self.first.next = node.frame;
        self.first.next.cell = node.frame.cell & self.last_node.val();
        self.free_nodes.give.next = self.pops.val();
        self.free_nodes.given.next = judged.node;
        self.heads.write.next = self.pops.val() || clear.active;
        self.heads.write_address.next =
            (bit_cast::<LIST_BITS, _>(judged.list.class) << port_bits) | bit_cast::<LIST_BITS, _>(judged.list.port);
        self.heads.write_data.next = node.after & self.last_node.val();

        // Read the node after that one, or else the candidate's first, unless that is being read.
        self.heads.read_address.next =
            (bit_cast::<LIST_BITS, _>(candidate.class) << port_bits) | bit_cast::<LIST_BITS, _>(candidate.port);
        self.reading.d.next.list = candidate;
        self.reading.d.next.list.valid = candidate.valid
            && !(reading.list.valid && candidate.port == reading.list.port && candidate.class == reading.list.class);
        self.first_node.next = self.heads.read_data.val() & self.last_node.val();
        if self.pops.val() {
            self.reading.d.next.list = judged.list;
            self.first_node.next = node.after & self.last_node.val();
        }
        self.reading.d.next.node = self.first_node.val();
        self.nodes.read.next = candidate.valid || judged.list.valid;
        self.nodes.read_address.next = self.first_node.val();

        // Gather what that depends on.
        self.ends.read_address.next =
            (bit_cast::<LIST_BITS, _>(reading.list.class) << port_bits) | bit_cast::<LIST_BITS, _>(reading.list.port);
        self.is_empty.next = reading.node == (self.ends.read_data.val() & self.last_node.val());
        self.judged.d.next = reading;
        self.judged.d.next.list.valid =
            reading.list.valid && !self.is_empty.val() && self.room.val().get_bit(reading.list.port.index());
        self.fetched.d.next = self.nodes.read_data.val();
        self.limit.d.next = 0.into();
        for class in 0..self.spans.len() {
            self.span.next = self.spans[class][reading.list.port.index()].val();
            if reading.list.class.index() == class {
                self.limit.d.next = self.span.val().limit;
            }
        }

        self.poller.reset.next = self.reset.val();
        self.poller.pushed.next = pushed;
        self.poller.filled.next = extended.list;
        self.poller.emptied.next = reading.list;
        self.poller.emptied.next.valid = reading.list.valid && self.is_empty.val();
        self.poller.hold.next = self.pops.val();

        // Each list starts as the node of its own number.
        if clear.active {
            self.heads.write_address.next = bit_cast::<LIST_BITS, _>(clear.address);
            self.heads.write_data.next = bit_cast::<CELL_BITS, _>(clear.address) & self.last_list.val();
            self.tails.write_address.next = self.heads.write_address.val();
            self.tails.write_data.next = self.heads.write_data.val();
            self.ends.write_address.next = self.heads.write_address.val();
            self.ends.write_data.next = self.heads.write_data.val();
        }
        if self.reset.val() {
            self.extended.d.next.list.valid = false;
            self.reading.d.next.list.valid = false;
            self.judged.d.next.list.valid = false;
        }
    }
}
