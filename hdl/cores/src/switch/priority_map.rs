//! A received frame's priority.

use super::registers::SwitchRegisters;
use crate::common::layout::{ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::{Datagram, record};

record! {
    struct Markings {
        tagged: bool,
        tag_priority: Priority,
        /// The DSCP's upper and lower three bits.
        row: Bits<3>,
        digit: Bits<3>,
    }
}

/// Takes the VLAN tag's priority, or else maps the DSCP. `priority` follows `datagram` by two cycles, as the parser's
/// summary does.
#[derive(Module, Default)]
pub(super) struct PriorityMap {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The registers that all ports share.
    pub settings: Signal<In, SwitchRegisters>,
    /// The start of the received frame's datagram.
    pub datagram: Signal<In, Datagram>,
    /// That frame's priority.
    pub priority: Signal<Out, Priority>,
    markings: DFF<Markings>,
    mapped: DFF<Priority>,
    dscp: Signal<Local, Bits<6>>,
    rows: [Signal<Local, Register>; 8],
    row: Signal<Local, Register>,
}

#[kernel]
impl Logic for PriorityMap {
    fn update(&mut self) {
        dff_setup!(self, clock, markings, mapped);
        let settings = self.settings.val();
        let datagram = self.datagram.val();
        let markings = self.markings.q.val();

        self.priority.next = self.mapped.q.val();

        self.markings.d.next.tagged = datagram.tagged;
        self.markings.d.next.tag_priority = datagram.tag_priority;
        self.dscp.next = datagram.head.get_bits::<6>(ipv4::TOS + 2);
        if datagram.is_ipv6 {
            self.dscp.next = placed_at::<6>(datagram.head.get_bits::<4>(ipv6::CLASS_HIGH), 2)
                | bit_cast::<6, _>(datagram.head.get_bits::<2>(ipv6::CLASS_LOW + 2));
        }
        self.markings.d.next.row = self.dscp.val().get_bits::<3>(3);
        self.markings.d.next.digit = self.dscp.val().get_bits::<3>(0);

        self.rows[0].next = settings.dscp_map_0;
        self.rows[1].next = settings.dscp_map_1;
        self.rows[2].next = settings.dscp_map_2;
        self.rows[3].next = settings.dscp_map_3;
        self.rows[4].next = settings.dscp_map_4;
        self.rows[5].next = settings.dscp_map_5;
        self.rows[6].next = settings.dscp_map_6;
        self.rows[7].next = settings.dscp_map_7;
        self.row.next = self.rows[markings.row.index()].val();
        for digit in 0..8 {
            if markings.digit.index() == digit {
                self.mapped.d.next = self.row.val().get_bits::<PRIORITY_BITS>(4 * digit);
            }
        }
        if markings.tagged {
            self.mapped.d.next = markings.tag_priority;
        }
    }
}
