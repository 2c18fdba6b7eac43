//! Between the cores' cycles and bytes, and the fabric's times and packets.

use weir_fabric::{Packet, Plan, Setup};
use weir_model::frame::{Pfc, len};
use weir_model::units::{Cycles, Time};
use weir_routing::NodeId;

use crate::Error;
use crate::checker::Checker;

/// Where the cores' cycles lie in the fabric's time.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    first_start: Time,
    /// How long before the first flow the cores were reset. That may be before time 0.
    lead: Time,
}

impl Origin {
    /// Such that the first flow starts in `cycle`.
    pub(super) fn new(plan: &Plan, cycle: Cycles) -> Self {
        Self { first_start: plan.first_start(), lead: cycle.time() }
    }

    #[inline]
    pub(super) fn time_of(self, cycle: Cycles) -> Time {
        self.first_start + cycle.time() - self.lead
    }

    /// The first cycle at or after `time`, or one beyond any run.
    #[inline]
    pub(super) fn cycle_at(self, time: Time) -> Cycles {
        let time = time.min(Setup::END_OF_TIME + Setup::END_OF_TIME) + self.lead;
        Cycles::covering(Time(time.0.saturating_sub(self.first_start.0)))
    }
}

pub(super) struct Wires<'a> {
    pub plan: &'a Plan,
    pub origin: Origin,
    buffer: Vec<u8>,
}

impl<'a> Wires<'a> {
    pub(super) fn new(plan: &'a Plan, origin: Origin) -> Self {
        Self { plan, origin, buffer: vec![0; len::MAX_FRAME] }
    }

    pub(super) fn bytes_of(&mut self, packet: &Packet) -> &[u8] {
        let length = self.plan.emit(packet, &mut self.buffer);
        &self.buffer[..length]
    }

    /// The packet that carries a frame on. It must give the same bytes again, or the next node and the capture would not
    /// get what the hardware sent.
    pub(super) fn packet_of(&mut self, frame: &[u8], port: usize, checker: &mut Checker) -> Result<Packet, Error> {
        let packet = self.plan.parse(frame).map_err(|why| {
            checker.mismatch(
                format_args!("port {port}, the sent frame"),
                "one of this fabric's",
                format_args!("another: {why}"),
            )
        })?;
        let carried = self.bytes_of(&packet);
        checker.same(format_args!("port {port}, the sent frame's length"), carried.len(), frame.len())?;
        if carried != frame {
            for (at, (carried, sent)) in carried.iter().zip(frame).enumerate() {
                checker.same(format_args!("port {port}, byte {at} of the sent frame"), carried, sent)?;
            }
        }
        Ok(packet)
    }
}

/// The most cycles for which a node that is cut off from the fabric may hold frames and send none: the longest pause on
/// its slowest link, with room to spare.
pub(super) fn patience(plan: &Plan, node: NodeId) -> u64 {
    let pauses = plan.topology().ports(node).iter().map(|port| Pfc::duration(u16::MAX, port.link.rate));
    2 * Cycles::covering(pauses.max().unwrap_or_default()).0
}
