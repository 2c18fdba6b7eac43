//! Sets a frame's traffic class as it leaves the buffer. The twin of `weir_model::inline::mark`.

use super::Patch;
use super::lookup::Marked;
use crate::common::layout::{IP, TAGGED_IP, ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::{Fetch, Ram, new_block, record};

/// The start of an IP header, which has all that changes.
const FIELDS_BITS: usize = ipv4::CHECKSUM + CHECKSUM_BITS;

record! {
    /// A patch whose checksum is being worked out.
    struct Pending {
        valid: bool,
        cell: Cell,
        patch: Patch,
    }
}

new_block! {
    /// A frame's QP is found only after its first beat is stored, so the change waits beside the frame. The checksum is
    /// updated as in RFC 1624, which leaves a wrong one wrong.
    ///
    /// A patch is stored four cycles after it is `marked`. `patched` follows `data` without a clock, which follows its
    /// `fetch` by three cycles. It never stalls.
    pub(super) struct Marker(cells: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// A frame that has been looked up.
        pub marked: Signal<In, Marked>,
        /// A beat that is being read.
        pub fetch: Signal<In, Fetch>,
        /// That beat.
        pub data: Signal<In, Data>,
        /// The same as it is to leave.
        pub patched: Signal<Out, Data>,
        patches: Ram<Patch, CELL_BITS> = Ram::without_collisions(cells),
        adding: DFF<Pending>,
        /// The new class less the old, in ones' complement.
        difference: DFF<Checksum>,
        folding: DFF<Pending>,
        sum: DFF<Bits<{ CHECKSUM_BITS + 1 }>>,
        storing: DFF<Pending>,
        was_first: DFF<bool>,
        fetched: DFF<Patch>,
        applying: DFF<Patch>,
        change: Signal<Local, Checksum>,
        /// The bits of the IP header that change, and what they become.
        mask: Signal<Local, Bits<FIELDS_BITS>>,
        fields: Signal<Local, Bits<FIELDS_BITS>>,
        ipv4_mask: Constant<Bits<FIELDS_BITS>> =
            Constant::new(placed_at::<FIELDS_BITS>(Bits::<8>::mask(), ipv4::TOS) | placed_at::<FIELDS_BITS>(Checksum::mask(), ipv4::CHECKSUM)),
        ipv6_mask: Constant<Bits<FIELDS_BITS>> = Constant::new(bits(15 << ipv6::CLASS_HIGH | 15 << ipv6::CLASS_LOW)),
    }
}

#[kernel]
impl Logic for Marker {
    fn update(&mut self) {
        dff_setup!(self, clock, adding, difference, folding, sum, storing, was_first, fetched, applying);
        clock!(self, clock, patches);
        let marked = self.marked.val();
        let fetch = self.fetch.val();
        let sum = self.sum.q.val();
        let patch = self.applying.q.val();

        self.change.next =
            bit_cast::<CHECKSUM_BITS, _>(marked.class) - bit_cast::<CHECKSUM_BITS, _>(marked.header.class);
        self.difference.d.next = self.change.val();
        if self.change.val().get_bit(CHECKSUM_BITS - 1) {
            self.difference.d.next = self.change.val() - 1;
        }
        self.adding.d.next.valid = marked.header.valid;
        self.adding.d.next.cell = marked.header.cell;
        self.adding.d.next.patch.applies = marked.is_known;
        self.adding.d.next.patch.tagged = marked.header.tagged;
        self.adding.d.next.patch.is_ipv6 = marked.header.is_ipv6;
        self.adding.d.next.patch.class = marked.class;
        self.adding.d.next.patch.checksum = !marked.header.checksum;
        self.folding.d.next = self.adding.q.val();
        self.sum.d.next = bit_cast::<{ CHECKSUM_BITS + 1 }, _>(self.adding.q.val().patch.checksum)
            + bit_cast::<{ CHECKSUM_BITS + 1 }, _>(self.difference.q.val());
        self.storing.d.next = self.folding.q.val();
        self.storing.d.next.patch.checksum = !(sum.get_bits::<CHECKSUM_BITS>(0) + sum.get_bit(CHECKSUM_BITS));
        self.patches.write.next = self.storing.q.val().valid;
        self.patches.write_address.next = self.storing.q.val().cell;
        self.patches.write_data.next = self.storing.q.val().patch;

        self.patches.read.next = fetch.valid && fetch.first;
        self.patches.read_address.next = fetch.cell;
        self.was_first.d.next = fetch.valid && fetch.first;
        self.fetched.d.next = self.patches.read_data.val();
        if !self.was_first.q.val() {
            self.fetched.d.next.applies = false;
        }
        self.applying.d.next = self.fetched.q.val();

        self.mask.next = 0.into();
        self.fields.next = 0.into();
        if patch.applies && patch.is_ipv6 {
            self.mask.next = self.ipv6_mask.val();
            self.fields.next = placed_at::<FIELDS_BITS>(patch.class.get_bits::<4>(4), ipv6::CLASS_HIGH)
                | placed_at::<FIELDS_BITS>(patch.class.get_bits::<4>(0), ipv6::CLASS_LOW);
        } else if patch.applies {
            self.mask.next = self.ipv4_mask.val();
            self.fields.next = placed_at::<FIELDS_BITS>(patch.class, ipv4::TOS)
                | placed_at::<FIELDS_BITS>(swap_bytes::<16>(patch.checksum), ipv4::CHECKSUM);
        }
        self.patched.next = self.data.val();
        if patch.applies && patch.tagged {
            self.patched.next = (self.data.val() & !placed_at::<DATA_BITS>(self.mask.val(), TAGGED_IP))
                | placed_at::<DATA_BITS>(self.fields.val(), TAGGED_IP);
        } else if patch.applies {
            self.patched.next = (self.data.val() & !placed_at::<DATA_BITS>(self.mask.val(), IP))
                | placed_at::<DATA_BITS>(self.fields.val(), IP);
        }
    }
}
