//! From a frame's headers to its output and class.

use super::delay::Delay;
use super::ecmp_hash::EcmpHash;
use super::records::{Detour, Extent, Fate, Job, Prospect, TableWrite};
use super::registers::SwitchRegisters;
use crate::common::{Kind, Multiplier, Ram, Summary, Verdict, new_block, record, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::Capacity;
use weir_model::switch::registers::MEMBERS;

record! {
    /// No port, the port `first`, or the group whose members start at `first`.
    struct Route {
        count: Bits<6>,
        first: Bits<10>,
    }
}

new_block! {
    /// One input's forwarding table. `job` follows `summary` by six cycles; it takes a frame in each cycle and never
    /// stalls.
    pub(super) struct Lookup(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, SwitchRegisters>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Bits<8>>> = several(capacity.classes() + 1),
        pub table_write: Signal<In, TableWrite>,
        pub summary: Signal<In, Summary>,
        pub extent: Signal<In, Extent>,
        pub job: Signal<Out, Job>,
        /// The ECMP hash, three cycles after the summary.
        pub flow_hash: Signal<Out, Bits<16>>,
        /// Five cycles after the summary.
        pub prospect: Signal<Out, Prospect>,
        routes: Ram<Route, 16> = Ram::new(capacity.lids()),
        members: Ram<Bits<10>, 10> = Ram::new(MEMBERS),
        /// A bit for each port of a group, at the index of its first member.
        groups: Ram<Bits<32>, 10> = Ram::new(MEMBERS),
        group: DFF<Bits<32>>,
        hash: EcmpHash,
        member: Multiplier<16, 6, 22>,
        /// The entry, two to five cycles after its summary.
        route: [DFF<Route>; 4],
        waiting: Delay<Job> = Delay::build(5),
        routed: DFF<Job>,
        port: DFF<Bits<10>>,
        lid: Signal<Local, Bits<16>>,
        last_lid: Constant<Bits<16>> = Constant::new((capacity.lids() - 1).to_bits()),
        ports: Constant<Bits<11>> = Constant::new(capacity.ports().to_bits()),
        all_ports: Constant<Bits<32>> = Constant::new(bits((1 << capacity.ports()) - 1)),
    }
}

impl Logic for Lookup {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, group, routed, port);
        clock!(self, clock, routes, members, groups, hash, member, waiting);
        self.waiting.reset.next = self.reset.val();
        self.routes.write.next = self.table_write.val().route;
        self.routes.write_address.next = self.table_write.val().index;
        self.routes.write_data.next.count = self.table_write.val().data.get_bits::<6>(16);
        self.routes.write_data.next.first = bit_cast::<10, 32>(self.table_write.val().data);
        self.members.write.next = self.table_write.val().member;
        self.members.write_address.next = bit_cast::<10, 16>(self.table_write.val().index);
        self.members.write_data.next = bit_cast::<10, 32>(self.table_write.val().data);
        self.groups.write.next = self.table_write.val().group;
        self.groups.write_address.next = bit_cast::<10, 16>(self.table_write.val().index);
        self.groups.write_data.next = self.table_write.val().data;

        // Judge the frame, read its entry and start its hash.
        self.lid.next = bit_cast::<16, 32>(self.summary.val().destination);
        self.routes.read.next = self.summary.val().valid;
        self.routes.read_address.next = self.lid.val();
        self.hash.seed.next = self.settings.val().ecmp_seed;
        self.hash.source.next = bit_cast::<16, 32>(self.summary.val().source);
        self.hash.destination.next = self.lid.val();
        self.hash.source_port.next = 0.into();
        if self.summary.val().kind == Kind::Roce {
            self.hash.source_port.next = self.summary.val().source_port;
        }
        self.waiting.early.next.valid = self.summary.val().valid;
        self.waiting.early.next.detour = Detour::Untaken;
        self.waiting.early.next.port = 0.into();
        self.waiting.early.next.tagged = self.summary.val().tagged;
        self.waiting.early.next.length = self.summary.val().length;
        self.waiting.early.next.final_beat = self.extent.val().final_beat;
        self.waiting.early.next.end = self.extent.val().end;
        self.waiting.early.next.class = 0.into();
        for class in 1..self.priorities.len() {
            if self.priorities[class].val().get_bit(self.summary.val().priority.index()) {
                self.waiting.early.next.class = class.to_bits();
            }
        }
        if self.summary.val().verdict == Verdict::Errored {
            self.waiting.early.next.fate = Fate::Errored;
        } else if self.summary.val().verdict == Verdict::Oversized {
            self.waiting.early.next.fate = Fate::Oversized;
        } else if self.summary.val().verdict == Verdict::Truncated {
            self.waiting.early.next.fate = Fate::Truncated;
        } else if self.summary.val().kind == Kind::Pause {
            self.waiting.early.next.fate = Fate::Pause;
        } else if self.summary.val().kind == Kind::Other {
            self.waiting.early.next.fate = Fate::NotIp;
        } else if (self.lid.val() & !self.last_lid.val()).any()
            || !(bit_cast::<18, 16>(self.lid.val()) - bit_cast::<18, 17>(self.settings.val().lid_count)).get_bit(17)
        {
            self.waiting.early.next.fate = Fate::Unroutable;
        } else {
            self.waiting.early.next.fate = Fate::Forwarded;
        }

        // Scale the hash to the group, and read that member and the group's ports.
        self.route[0].clock.next = self.clock.val();
        self.route[0].d.next = self.routes.read_data.val();
        for i in 1..4 {
            self.route[i].clock.next = self.clock.val();
            self.route[i].d.next = self.route[i - 1].q.val();
        }
        self.flow_hash.next = self.hash.hash.val();
        self.member.a.next = self.hash.hash.val();
        self.member.b.next = self.route[1].q.val().count;
        self.members.read.next = (self.route[2].q.val().count & 0x3e).any();
        self.members.read_address.next = 0.into();
        self.groups.read.next = (self.route[1].q.val().count & 0x3e).any();
        self.groups.read_address.next = self.route[1].q.val().first;
        self.group.d.next = 0.into();
        if (self.route[2].q.val().count & 0x3e).any() {
            self.members.read_address.next =
                self.route[2].q.val().first + bit_cast::<10, 6>(self.member.product.val().get_bits::<6>(16));
            self.group.d.next = self.groups.read_data.val() & self.all_ports.val();
        }
        self.prospect.next.valid = self.waiting.late.val().valid
            && self.waiting.late.val().fate == Fate::Forwarded
            && self.route[3].q.val().count.any();
        self.prospect.next.class = self.waiting.late.val().class;
        self.prospect.next.ports = self.group.q.val();

        self.routed.d.next = self.waiting.late.val();
        self.port.d.next = 0.into();
        if self.waiting.late.val().valid && self.waiting.late.val().fate == Fate::Forwarded {
            if self.route[3].q.val().count == 0 {
                self.routed.d.next.fate = Fate::Unroutable;
            } else if self.route[3].q.val().count == 1 {
                self.port.d.next = self.route[3].q.val().first;
            } else {
                self.port.d.next = self.members.read_data.val();
            }
        }

        self.job.next = self.routed.q.val();
        self.job.next.port = bit_cast::<5, 10>(self.port.q.val());
        if !(bit_cast::<11, 10>(self.port.q.val()) - self.ports.val()).get_bit(10) {
            self.job.next.fate = Fate::Unroutable;
        }
        if self.reset.val() {
            self.routed.d.next.valid = false;
        }
    }
}
