//! Writes to the forwarding table and its groups.

use super::records::TableWrite;
use crate::common::{Access, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::Capacity;
use weir_model::switch::registers::{GROUP_BASE, MEMBER_BASE, MEMBERS, ROUTE_BASE};

record! {
    /// A flag for each table.
    struct Tables {
        route: bool,
        member: bool,
        group: bool,
    }
}

new_block! {
    /// Passes a write on if its entry exists, and names only ports and members that do. `write` and `taken` come two
    /// cycles after the address, as a register file's answer does.
    pub(super) struct TableWriter(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub access: Signal<In, Access>,
        pub write: Signal<Out, TableWrite>,
        pub taken: Signal<Out, bool>,
        aimed_at: DFF<Tables>,
        fits: DFF<Tables>,
        /// A route's group would end beyond the last member. Apart from `fits`, which keeps that path short.
        overruns: DFF<bool>,
        written: DFF<TableWrite>,
        count: Signal<Local, Bits<12>>,
        first: Signal<Local, Bits<12>>,
        route_base: Constant<Bits<20>> = Constant::new(ROUTE_BASE.to_bits()),
        member_base: Constant<Bits<20>> = Constant::new(MEMBER_BASE.to_bits()),
        group_base: Constant<Bits<20>> = Constant::new(GROUP_BASE.to_bits()),
        /// The bits of an address that are no part of an entry's index.
        route_mask: Constant<Bits<20>> = Constant::new(!(4 * (capacity.lids() - 1)).to_bits()),
        member_mask: Constant<Bits<20>> = Constant::new(!(4 * (MEMBERS - 1)).to_bits()),
        members: Constant<Bits<12>> = Constant::new(MEMBERS.to_bits()),
        ports: Constant<Bits<12>> = Constant::new(capacity.ports().to_bits()),
        no_ports: Constant<Bits<32>> = Constant::new(!bits((1 << capacity.ports()) - 1)),
    }
}

impl Logic for TableWriter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, aimed_at, fits, overruns, written);
        self.write.next = self.written.q.val();
        self.taken.next = self.written.q.val().route || self.written.q.val().member || self.written.q.val().group;

        self.aimed_at.d.next.route = self.access.val().writes_next
            && (self.access.val().address & self.route_mask.val()) == self.route_base.val();
        self.aimed_at.d.next.member = self.access.val().writes_next
            && (self.access.val().address & self.member_mask.val()) == self.member_base.val();
        self.aimed_at.d.next.group = self.access.val().writes_next
            && (self.access.val().address & self.member_mask.val()) == self.group_base.val();

        self.count.next = bit_cast::<12, 6>(self.access.val().data.get_bits::<6>(16));
        self.first.next = bit_cast::<12, 10>(self.access.val().data.get_bits::<10>(0));
        self.fits.d.next.route = self.access.val().data.get_bits::<10>(22) == 0
            && self.access.val().data.get_bits::<6>(10) == 0
            && (self.count.val() != 1 || self.first.val() < self.ports.val());
        self.overruns.d.next = (self.members.val() - self.first.val() - self.count.val()).get_bit(11);
        self.fits.d.next.member = self.access.val().data.get_bits::<22>(10) == 0 && self.first.val() < self.ports.val();
        self.fits.d.next.group = !(self.access.val().data & self.no_ports.val()).any();

        self.written.d.next.route = self.aimed_at.q.val().route && self.fits.q.val().route && !self.overruns.q.val();
        self.written.d.next.member = self.aimed_at.q.val().member && self.fits.q.val().member;
        self.written.d.next.group = self.aimed_at.q.val().group && self.fits.q.val().group;
        self.written.d.next.index = self.access.val().address.get_bits::<16>(2);
        self.written.d.next.data = self.access.val().data;
        if self.reset.val() {
            self.aimed_at.d.next.route = false;
            self.aimed_at.d.next.member = false;
            self.aimed_at.d.next.group = false;
        }
    }
}
