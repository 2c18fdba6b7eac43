//! Where a port stands in each of its stores.

use crate::common::prelude::*;
use crate::common::{Clear, LutRam, new_block};
use std::ops::Range;
use weir_model::switch::Capacity;

new_block! {
    /// An address for each other port and class, which runs round the class's region. An input writes, and an output
    /// reads, at `address`, which follows `port` and `class` without a clock.
    pub(super) struct Cursors(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The port at the store's other end.
        pub port: Signal<In, PortNumber>,
        /// The class.
        pub class: Signal<In, Class>,
        /// A word is written or read there.
        pub advance: Signal<In, bool>,
        /// Where.
        pub address: Signal<Out, StoreAddress>,
        addresses: LutRam<StoreAddress, { PORT_BITS + CLASS_BITS }>,
        entry: Signal<Local, Bits<{ PORT_BITS + CLASS_BITS }>>,
        first: [Constant<StoreAddress>; CLASSES_BITS] =
            std::array::from_fn(|class| Constant::new(region(capacity, class).start.to_bits())),
        last: [Constant<StoreAddress>; CLASSES_BITS] =
            std::array::from_fn(|class| Constant::new((region(capacity, class).end - 1).to_bits())),
        used_bits: Constant<StoreAddress> = Constant::new((capacity.store_words() - 1).to_bits()),
    }
}

/// A class that does not exist has the last one's.
fn region(capacity: &Capacity, class: usize) -> Range<usize> {
    capacity.region(class.min(capacity.classes()))
}

impl Cursors {
    /// How many addresses `clear` must walk over.
    pub(super) fn entries(capacity: &Capacity) -> usize {
        CLASSES_BITS * capacity.ports()
    }
}

#[kernel]
impl Logic for Cursors {
    fn update(&mut self) {
        clock!(self, clock, addresses);
        let clear = self.clear.val();

        self.entry.next = bit_cast::<{ PORT_BITS + CLASS_BITS }, _>(self.class.val());
        for bit in 0..PORT_BITS {
            self.entry.next = self.entry.val().replace_bit(CLASS_BITS + bit, self.port.val().get_bit(bit));
        }
        self.addresses.read_address.next = self.entry.val();
        self.address.next = self.addresses.read_data.val() & self.used_bits.val();

        self.addresses.write.next = self.advance.val() || clear.active;
        self.addresses.write_address.next = self.entry.val();
        self.addresses.write_data.next = self.address.val() + 1;
        if self.address.val() == self.last[self.class.val().index()].val() {
            self.addresses.write_data.next = self.first[self.class.val().index()].val();
        }
        if clear.active {
            self.addresses.write_address.next = bit_cast::<{ PORT_BITS + CLASS_BITS }, _>(clear.address);
            for region in 0..CLASSES_BITS {
                if (clear.address & 7).index() == region {
                    self.addresses.write_data.next = self.first[region].val();
                }
            }
        }
    }
}
