//! What ENCC's settings follow from: the round trip that NICs and switches agree on, and the priorities of its flows.

use weir_model::nic::Tick;
use weir_model::switch::encc::{STEPS, Scale};
use weir_model::units::Time;

use super::checks::ensure;
use crate::{Control, Framing, IdlePath, Setup};

const LONGEST: Time = Time::us(1000);

/// A bit for each priority that has a flow under ENCC.
pub(super) fn priorities(setup: &Setup) -> u8 {
    setup.flows.iter().filter(|flow| flow.control == Control::Encc).fold(0, |bits, flow| bits | 1 << flow.priority)
}

/// The register's value: whole steps, and unless the setup gives it, enough for a flow alone to fill the `longest` path.
pub(super) fn round_trip(setup: &Setup, longest: Option<IdlePath>) -> Result<u32, String> {
    let topology = &setup.topology;
    ensure(setup.framing == Framing::Roce, || "ENCC needs RoCE framing, not ns-3's".into())?;
    for &node in &setup.silent {
        let is_switch = topology.check(node).is_ok() && topology.is_switch(node);
        ensure(is_switch, || format!("node {node} is to send no notices, but is no switch"))?;
    }
    let least = setup.slowest_switch_port().map_or(Time(0), |rate| rate.time_for(Scale::LEAST_CAPACITY));
    ensure(least <= LONGEST, || "ENCC needs links of at least 17 Mb/s".into())?;
    let time = setup.encc_round_trip.unwrap_or(setup.hardware_turnaround(longest).max(least));
    ensure((least.max(Time(1))..=LONGEST).contains(&time), || {
        format!(
            "ENCC's round trip is {time}, but must be from {least}, in which its slowest link carries 2 KiB, to {LONGEST}"
        )
    })?;
    Ok((time.0.div_ceil(Tick(1).time().0) as u32).next_multiple_of(STEPS))
}
