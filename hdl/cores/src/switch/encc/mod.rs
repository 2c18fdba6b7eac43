//! ENCC in the switch: the twin of `weir_model::switch::encc`, and the notices that follow from it.
//!
//! ```text
//! stepper --> gauge of each output --> watcher of each input --> builder --> outbox --> that port's transmitter
//!                    ^                        |                     ^
//!                    +------- new flows ------+        headers -----+
//! ```

mod builder;
mod census;
mod gauge;
mod headers;
mod outbox;
mod stepper;
mod watcher;

pub(super) use builder::Builder;
pub(super) use gauge::Gauge;
pub(super) use headers::Headers;
pub(super) use outbox::Outbox;
pub(super) use stepper::Stepper;
pub(super) use watcher::Watcher;

use crate::common::record;
use rust_hdl_core::prelude::*;

record! {
    /// ENCC's time, which all ports share.
    pub(super) struct Steps {
        /// Negated, because it resets many flip-flops, and Yosys would give each an inverter.
        off: bool,
        /// This is the last cycle of a step.
        ends: bool,
        /// The step's number.
        now: Bits<14>,
        /// The data class, from 0, whose load the gauges begin to work out.
        turn: Bits<3>,
    }

    /// What an output tells all inputs, besides the load of each class.
    pub(super) struct Reading {
        /// The steps since its period began.
        elapsed: Bits<10>,
        share: Bits<24>,
    }

    /// A notice that the law calls for.
    pub(super) struct Due {
        valid: bool,
        load: Bits<16>,
        share: Bits<24>,
    }

    /// A data frame's Ethernet header, in the wire's byte order.
    pub(super) struct Link {
        dest_mac: Bits<48>,
        source_mac: Bits<48>,
        tagged: bool,
        /// The tag's two bytes of control information.
        tag: Bits<16>,
    }

    /// What a notice repeats of its data frame.
    pub(super) struct Origin {
        link: Link,
        source: Bits<32>,
        destination: Bits<32>,
        qpn: Bits<24>,
    }

    /// All that differs between notices, in the wire's byte order.
    pub(super) struct Notice {
        link: Link,
        priority: Bits<3>,
        /// The complement of the IPv4 checksum.
        sum: Bits<16>,
        /// The IPv4 source and then the destination.
        addresses: Bits<64>,
        /// From the BTH's sequence number to the share.
        body: Bits<72>,
        /// What those two add to the template's ICRC.
        icrc: Bits<32>,
    }
}
