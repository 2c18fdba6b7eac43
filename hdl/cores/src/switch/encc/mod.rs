//! ENCC in the switch: the twin of `weir_model::switch::encc`, and the notices that follow from it.
//!
//! ```text
//! stepper --> gauge of each output --> flow table of each input --> builder --> outbox --> that port's transmitter
//!                    ^                           |                     ^
//!                    +-------- new flows --------+        headers -----+
//! ```

mod builder;
mod fair_rate;
mod flow_count;
mod flow_table;
mod gauge;
mod headers;
mod layout;
mod outbox;
mod stepper;

pub(super) use builder::NoticeBuilder;
pub(super) use flow_table::FlowTable;
pub(super) use gauge::Gauge;
pub(super) use headers::Headers;
pub(super) use outbox::Outbox;
pub(super) use stepper::Stepper;

use crate::common::layout::{bth, ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::record;

quantities! {
    /// A step's number.
    Step: STEP_BITS = 14;
    /// The steps of an output's period.
    Elapsed: ELAPSED_BITS = 10;
}

/// A notice's body runs from the BTH's sequence number to the share.
const BODY_BITS: usize = bth::NOTICE_END - bth::PSN;

/// The part of an IP header that holds IPv6's addresses, and where those of IPv4 lie in it.
const ADDRESSES_BITS: usize = 2 * IPV6_BITS;
const IPV4_SOURCE: usize = ipv4::SOURCE - ipv6::SOURCE;
const IPV4_DESTINATION: usize = ipv4::DESTINATION - ipv6::SOURCE;

record! {
    /// ENCC's time, which all ports share.
    pub(super) struct Steps {
        /// Negated, because it resets many flip-flops, and Yosys would give each an inverter.
        off: bool,
        /// This is the last cycle of a step.
        ends: bool,
        /// The step's number.
        now: Step,
        /// The data class, from 0, whose load the gauges begin to work out. After the last comes the utilisation.
        turn: Class,
    }

    /// What an output tells all inputs, besides the load of each class.
    pub(super) struct Reading {
        /// The steps since its period began.
        elapsed: Elapsed,
        share: Rate,
    }

    /// A notice that the law calls for.
    pub(super) struct Due {
        valid: bool,
        load: LinkLoad,
        share: Rate,
    }

    /// A data frame's Ethernet header, in the wire's byte order.
    pub(super) struct Link {
        dest_mac: Mac,
        source_mac: Mac,
        tagged: bool,
        /// The tag's two bytes of control information.
        tag: Bits<16>,
    }

    /// What a notice repeats of its data frame's Ethernet and IP headers, in the wire's byte order.
    pub(super) struct Origin {
        /// They stay where the beat had them, which takes no logic. So behind a tag they are a word higher, and the
        /// last word is in the place of the first.
        addresses: Bits<ADDRESSES_BITS>,
        link: Link,
        is_ipv6: bool,
    }

    /// A beat of a notice, and that notice's length.
    pub(super) struct NoticeWord {
        data: Data,
        length: Length,
    }

    /// All that differs between notices, in the wire's byte order.
    pub(super) struct Notice {
        /// With the control priority in its tag.
        origin: Origin,
        priority: Priority,
        /// The complement of the IPv4 checksum.
        sum: Checksum,
        body: Bits<BODY_BITS>,
        /// What the addresses and the body add to the template's ICRC.
        icrc: Crc,
    }
}
