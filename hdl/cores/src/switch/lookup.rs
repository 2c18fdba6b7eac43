//! From a frame's headers to its output and class.

use super::ecmp_hash::EcmpHash;
use super::records::{Candidates, Detour, Extent, Fate, Job, TableWrite};
use super::registers::SwitchRegisters;
use crate::common::prelude::*;
use crate::common::{Delay, Integrity, Kind, Multiplier, Ram, Summary, new_block, record, several};
use weir_model::switch::Capacity;
use weir_model::switch::registers::MEMBERS;

quantities! {
    /// A member's place among those of all groups. It has room for a port's number too.
    Member: MEMBER_BITS = clog2(MEMBERS);
}

record! {
    /// No port, the port `first`, or the group whose members start at `first`.
    struct Route {
        count: Bits<{ PORT_BITS + 1 }>,
        first: Member,
    }
}

new_block! {
    /// One input's forwarding table. `job` follows `summary` by six cycles; it takes a frame in each cycle and never
    /// stalls.
    pub(super) struct Lookup(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// The registers that all ports share.
        pub settings: Signal<In, SwitchRegisters>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Priorities>> = several(capacity.classes() + 1),
        /// A write to the forwarding tables.
        pub table_write: Signal<In, TableWrite>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// That frame is a PAUSE frame.
        pub is_global_pause: Signal<In, bool>,
        /// Where the summary's frame lies in the input's memory.
        pub extent: Signal<In, Extent>,
        /// The frame, with its output and class.
        pub job: Signal<Out, Job>,
        /// The ECMP hash, three cycles after the summary.
        pub flow_hash: Signal<Out, Bits<16>>,
        /// Five cycles after the summary.
        pub candidates: Signal<Out, Candidates>,
        routes: Ram<Route, LID_BITS> = Ram::new(capacity.lids()),
        members: Ram<Member, MEMBER_BITS> = Ram::new(MEMBERS),
        /// A bit for each port of a group, at the index of its first member.
        groups: Ram<Ports, MEMBER_BITS> = Ram::new(MEMBERS),
        group: DFF<Ports>,
        hash: EcmpHash,
        member: Multiplier<16, { PORT_BITS + 1 }, { 16 + PORT_BITS + 1 }>,
        /// The entry, two to five cycles after its summary.
        route: [DFF<Route>; 4],
        waiting: Delay<Job> = Delay::build(5),
        routed: DFF<Job>,
        port: DFF<Member>,
        lid: Signal<Local, Lid>,
        turns_back: Signal<Local, bool>,
        last_lid: Constant<Lid> = Constant::new((capacity.lids() - 1).to_bits()),
        ports: Constant<Bits<{ MEMBER_BITS + 1 }>> = Constant::new(capacity.ports().to_bits()),
        all_ports: Constant<Ports> = Constant::new(bits((1 << capacity.ports()) - 1)),
    }
}

#[kernel]
impl Logic for Lookup {
    fn update(&mut self) {
        dff_setup!(self, clock, group, routed, port);
        clock!(self, clock, routes, members, groups, hash, member, waiting);
        let table_write = self.table_write.val();
        let summary = self.summary.val();
        let route_1 = self.route[1].q.val();
        let route_2 = self.route[2].q.val();
        let job = self.waiting.late.val();
        let routed = self.routed.q.val();
        let route_3 = self.route[3].q.val();

        self.waiting.reset.next = self.reset.val();
        self.routes.write.next = table_write.route;
        self.routes.write_address.next = table_write.index;
        self.routes.write_data.next.count = table_write.data.get_bits::<{ PORT_BITS + 1 }>(16);
        self.routes.write_data.next.first = bit_cast::<MEMBER_BITS, _>(table_write.data);
        self.members.write.next = table_write.member;
        self.members.write_address.next = bit_cast::<MEMBER_BITS, _>(table_write.index);
        self.members.write_data.next = bit_cast::<MEMBER_BITS, _>(table_write.data);
        self.groups.write.next = table_write.group;
        self.groups.write_address.next = bit_cast::<MEMBER_BITS, _>(table_write.index);
        self.groups.write_data.next = table_write.data;

        // Check the frame, read its entry and start its hash.
        self.lid.next = bit_cast::<LID_BITS, _>(summary.destination);
        self.routes.read.next = summary.valid;
        self.routes.read_address.next = self.lid.val();
        self.hash.seed.next = self.settings.val().ecmp_seed;
        self.hash.source.next = bit_cast::<LID_BITS, _>(summary.source);
        self.hash.destination.next = self.lid.val();
        self.hash.source_port.next = 0.into();
        if summary.kind == Kind::Roce {
            self.hash.source_port.next = summary.source_port;
        }
        self.waiting.early.next.valid = summary.valid;
        self.waiting.early.next.detour = Detour::Untaken;
        self.waiting.early.next.port = 0.into();
        self.waiting.early.next.tagged = summary.tagged;
        self.waiting.early.next.is_ipv6 = summary.is_ipv6;
        self.waiting.early.next.is_query = summary.is_query;
        self.waiting.early.next.length = summary.length;
        self.waiting.early.next.extent = self.extent.val();
        self.waiting.early.next.class = 0.into();
        for class in 1..self.priorities.len() {
            if self.priorities[class].val().get_bit(summary.priority.index()) && summary.kind != Kind::Arp {
                self.waiting.early.next.class = class.to_bits();
            }
        }
        if summary.integrity == Integrity::Errored {
            self.waiting.early.next.fate = Fate::Errored;
        } else if summary.integrity == Integrity::Oversized {
            self.waiting.early.next.fate = Fate::Oversized;
        } else if summary.integrity == Integrity::Truncated {
            self.waiting.early.next.fate = Fate::Truncated;
        } else if summary.kind == Kind::Pause || self.is_global_pause.val() {
            self.waiting.early.next.fate = Fate::Pause;
        } else if summary.kind == Kind::Other {
            self.waiting.early.next.fate = Fate::NotIp;
        } else if (summary.is_for_group && !summary.is_query)
            || (self.lid.val() & !self.last_lid.val()).any()
            || !(bit_cast::<{ LID_BITS + 2 }, _>(self.lid.val())
                - bit_cast::<{ LID_BITS + 2 }, _>(self.settings.val().lid_count))
            .get_bit(LID_BITS + 1)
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
        self.member.b.next = route_1.count;
        self.members.read.next = (route_2.count & 0x3e).any();
        self.members.read_address.next = 0.into();
        self.groups.read.next = (route_1.count & 0x3e).any();
        self.groups.read_address.next = route_1.first;
        self.group.d.next = 0.into();
        if (route_2.count & 0x3e).any() {
            self.members.read_address.next =
                route_2.first + bit_cast::<MEMBER_BITS, _>(self.member.product.val().get_bits::<{ PORT_BITS + 1 }>(16));
            self.group.d.next = self.groups.read_data.val() & self.all_ports.val();
        }
        self.candidates.next.valid = job.valid && job.fate == Fate::Forwarded && route_3.count.any() && !job.is_query;
        self.candidates.next.class = job.class;
        self.candidates.next.ports = self.group.q.val();

        self.routed.d.next = job;
        self.port.d.next = 0.into();
        if job.valid && job.fate == Fate::Forwarded {
            if route_3.count == 0 {
                self.routed.d.next.fate = Fate::Unroutable;
            } else if route_3.count == 1 {
                self.port.d.next = route_3.first;
            } else {
                self.port.d.next = self.members.read_data.val();
            }
        }

        // A host that heard its own question would take its address for another's.
        self.turns_back.next = routed.is_query
            && routed.fate == Fate::Forwarded
            && bit_cast::<PORT_BITS, _>(self.port.q.val()) == self.number.val();
        self.job.next = routed;
        self.job.next.port = bit_cast::<PORT_BITS, _>(self.port.q.val());
        if !(bit_cast::<{ MEMBER_BITS + 1 }, _>(self.port.q.val()) - self.ports.val()).get_bit(MEMBER_BITS)
            || self.turns_back.val()
        {
            self.job.next.fate = Fate::Unroutable;
        }
        if self.reset.val() {
            self.routed.d.next.valid = false;
        }
    }
}
