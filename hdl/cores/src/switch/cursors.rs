//! Where a port stands in each of its stores.

use crate::common::{Clear, LutRam, new_block};
use rust_hdl_core::prelude::*;
use std::ops::Range;
use weir_model::switch::Capacity;

new_block! {
    /// An address for each other port and class, which runs round the class's region. An input writes, and an output
    /// reads, at `address`, which follows `port` and `class` without a clock.
    pub(super) struct Cursors(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub port: Signal<In, Bits<5>>,
        pub class: Signal<In, Bits<3>>,
        pub advance: Signal<In, bool>,
        pub address: Signal<Out, Bits<19>>,
        addresses: LutRam<Bits<19>, 8>,
        entry: Signal<Local, Bits<8>>,
        first: [Constant<Bits<19>>; 8] =
            std::array::from_fn(|class| Constant::new(region(capacity, class).start.to_bits())),
        last: [Constant<Bits<19>>; 8] =
            std::array::from_fn(|class| Constant::new((region(capacity, class).end - 1).to_bits())),
        used_bits: Constant<Bits<19>> = Constant::new((capacity.store_words() - 1).to_bits()),
    }
}

/// A class that does not exist has the last one's.
fn region(capacity: &Capacity, class: usize) -> Range<usize> {
    capacity.region(class.min(capacity.classes()))
}

impl Cursors {
    /// How many addresses `clear` must walk over.
    pub fn entries(capacity: &Capacity) -> usize {
        8 * capacity.ports()
    }
}

impl Logic for Cursors {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, addresses);
        self.entry.next = bit_cast::<8, 3>(self.class.val());
        for bit in 0..5 {
            self.entry.next = self.entry.val().replace_bit(3 + bit, self.port.val().get_bit(bit));
        }
        self.addresses.read_address.next = self.entry.val();
        self.address.next = self.addresses.read_data.val() & self.used_bits.val();

        self.addresses.write.next = self.advance.val() || self.clear.val().active;
        self.addresses.write_address.next = self.entry.val();
        self.addresses.write_data.next = self.address.val() + 1;
        if self.address.val() == self.last[self.class.val().index()].val() {
            self.addresses.write_data.next = self.first[self.class.val().index()].val();
        }
        if self.clear.val().active {
            self.addresses.write_address.next = bit_cast::<8, 16>(self.clear.val().address);
            for region in 0..8 {
                if (self.clear.val().address & 7).index() == region {
                    self.addresses.write_data.next = self.first[region].val();
                }
            }
        }
    }
}
