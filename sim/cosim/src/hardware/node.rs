//! What a run needs of a NIC or a switch, and what it gets from them.

use weir_bench::Bench;
use weir_fabric::{DropCause, Holdings, Input, Packet};
use weir_model::nic::Grant;
use weir_model::units::{Bytes, Cycles, Rate};

use super::wires::Wires;
use crate::checker::Checker;
use crate::nic::Hold;
use crate::{Error, Trace};

/// A core, joined to the fabric.
pub(super) trait Node: Send {
    /// The number of its next cycle.
    fn cycle(&self) -> Cycles;

    fn checks(&self) -> u64;

    fn into_bench(self: Box<Self>) -> Bench;

    fn take(&mut self, input: Input, wires: &mut Wires);

    /// Runs a cycle. What its transport must hear at once is returned, and the rest is added to `outputs`.
    fn step(&mut self, wires: &mut Wires, trace: &mut Trace, outputs: &mut Vec<Output>) -> Result<ForTransport, Error>;

    /// Runs a cycle apart from the fabric, before or after the flows.
    fn idle(&mut self) -> Result<(), Error>;

    /// The cycle before which it will do nothing, unless it takes an input.
    fn idle_until(&mut self) -> Cycles;

    /// Passes over as many of those cycles as it can, but not beyond `cycle`.
    fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error>;

    /// The packets that it has taken from links and neither passed on nor dropped.
    fn packets_in_transit(&self) -> u64;

    /// What it holds, if it is a switch.
    fn holdings(&self, _wires: &Wires) -> Option<Holdings> {
        None
    }

    /// The longest queue of data at a port, if it is a switch.
    fn longest_queue(&self, _port: u16) -> Bytes {
        Bytes(0)
    }

    /// Checks its counters. With `drain`, it first runs until it holds no frame, and every frame must be accounted for.
    fn audit(&mut self, drain: bool) -> Result<(), Error>;
}

#[derive(Default)]
pub(super) struct ForTransport {
    pub grant: Option<Grant>,
    /// A QP, and the rate that it is now paced at.
    pub rate: Option<(u16, Rate)>,
    /// An in-line core has taken the frame on offer.
    pub is_taken: bool,
    pub hold: Option<Hold>,
}

/// What the fabric need not hear before the slice is over.
#[derive(Clone, Copy)]
pub(super) enum Output {
    Sent { port: u16, start: Cycles, packet: Packet },
    Queue { port: u16, peak: Bytes },
    Drop(DropCause),
    Notice,
    Deflection,
    SlowRestart,
    WithheldMark,
    Fallback,
    HeldTooLong,
}

/// Makes a breach of AXI a mismatch of the node that committed it.
#[cold]
pub(super) fn blame(node: &str, error: Error) -> Error {
    let Error::Bench(weir_bench::Error::Protocol { cycle, interface, fault }) = error else { return error };
    Checker { cycle: Cycles(cycle), ..Checker::new(node) }.mismatch(
        interface,
        "AXI's rules to hold",
        format!("a breach: {fault}"),
    )
}
