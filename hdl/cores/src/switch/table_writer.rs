//! Writes to the forwarding table and its groups.

use super::records::TableWrite;
use crate::common::prelude::*;
use crate::common::{Access, new_block, record};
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
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The register access that is under way.
        pub access: Signal<In, Access>,
        /// A write to the forwarding tables.
        pub write: Signal<Out, TableWrite>,
        /// A table has taken the write.
        pub taken: Signal<Out, bool>,
        aimed_at: DFF<Tables>,
        fits: DFF<Tables>,
        /// A route's group would end beyond the last member. Apart from `fits`, which keeps that path short.
        overruns: DFF<bool>,
        written: DFF<TableWrite>,
        count: Signal<Local, Bits<12>>,
        first: Signal<Local, Bits<12>>,
        route_base: Constant<Address> = Constant::new(ROUTE_BASE.to_bits()),
        member_base: Constant<Address> = Constant::new(MEMBER_BASE.to_bits()),
        group_base: Constant<Address> = Constant::new(GROUP_BASE.to_bits()),
        /// The bits of an address that are no part of an entry's index.
        route_mask: Constant<Address> = Constant::new(!(4 * (capacity.lids() - 1)).to_bits()),
        member_mask: Constant<Address> = Constant::new(!(4 * (MEMBERS - 1)).to_bits()),
        members: Constant<Bits<12>> = Constant::new(MEMBERS.to_bits()),
        ports: Constant<Bits<12>> = Constant::new(capacity.ports().to_bits()),
        no_ports: Constant<Ports> = Constant::new(!bits((1 << capacity.ports()) - 1)),
    }
}

#[kernel]
impl Logic for TableWriter {
    fn update(&mut self) {
        dff_setup!(self, clock, aimed_at, fits, overruns, written);
        let written = self.written.q.val();
        let access = self.access.val();
        let aimed_at = self.aimed_at.q.val();
        let fits = self.fits.q.val();

        self.write.next = written;
        self.taken.next = written.route || written.member || written.group;

        self.aimed_at.d.next.route =
            access.writes_next && (access.address & self.route_mask.val()) == self.route_base.val();
        self.aimed_at.d.next.member =
            access.writes_next && (access.address & self.member_mask.val()) == self.member_base.val();
        self.aimed_at.d.next.group =
            access.writes_next && (access.address & self.member_mask.val()) == self.group_base.val();

        self.count.next = bit_cast::<12, _>(access.data.get_bits::<6>(16));
        self.first.next = bit_cast::<12, _>(access.data.get_bits::<10>(0));
        self.fits.d.next.route = access.data.get_bits::<10>(22) == 0
            && access.data.get_bits::<6>(10) == 0
            && (self.count.val() != 1 || self.first.val() < self.ports.val());
        self.overruns.d.next = (self.members.val() - self.first.val() - self.count.val()).get_bit(11);
        self.fits.d.next.member = access.data.get_bits::<22>(10) == 0 && self.first.val() < self.ports.val();
        self.fits.d.next.group = !(access.data & self.no_ports.val()).any();

        self.written.d.next.route = aimed_at.route && fits.route && !self.overruns.q.val();
        self.written.d.next.member = aimed_at.member && fits.member;
        self.written.d.next.group = aimed_at.group && fits.group;
        self.written.d.next.index = access.address.get_bits::<INDEX_BITS>(2);
        self.written.d.next.data = access.data;
        if self.reset.val() {
            self.aimed_at.d.next.route = false;
            self.aimed_at.d.next.member = false;
            self.aimed_at.d.next.group = false;
        }
    }
}
