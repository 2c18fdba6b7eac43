//! What Dart's settings follow from: the round trip, each link's rate, and which flows' messages get tokens.

use weir_model::frame::Bth;
use weir_model::nic::{DartSettings, Tick};
use weir_model::registers::Group;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::Tables;

use super::checks::ensure;
use crate::{Apportioning, Control, Flow, Framing, IdlePath, Setup, Verb};

const PROBED_PACKETS: u64 = 16;
const LONGEST: Time = Time::us(32_000);
const LONGEST_PER_QP: Time = Time::us(63);

/// The registers of a NIC of each rate that a host has.
pub(super) fn settings(setup: &Setup, longest: Option<IdlePath>) -> Result<Vec<(Rate, DartSettings)>, String> {
    ensure(setup.framing == Framing::Roce, || "Dart needs RoCE framing, not ns-3's".into())?;
    let round_trip = setup.dart.round_trip.unwrap_or(setup.hardware_turnaround(longest));
    ensure((Time(1)..=Time::us(1000)).contains(&round_trip), || {
        format!("Dart's round trip is {round_trip}, but must be above 0 and at most 1 ms")
    })?;
    setup.line_rates().into_iter().map(|rate| Ok((rate, registers(setup, round_trip, rate)?))).collect()
}

fn registers(setup: &Setup, round_trip: Time, rate: Rate) -> Result<DartSettings, String> {
    let Apportioning { linger, ageing, spacing, spacing_per_qp, refresh, probe, full, hold, drain_shift, .. } =
        setup.dart;
    let ticks = |name: &str, given: Option<Time>, default: Time| {
        let time = given.unwrap_or(default.min(LONGEST));
        ensure(time <= LONGEST, || format!("Dart's {name} is {time}, but must be at most {LONGEST}"))?;
        Ok::<_, String>(time.0.div_ceil(Tick(1).time().0) as u32)
    };
    let eighths = |eighths: u64| Time(round_trip.0 * eighths / 8);
    let packet = Bytes((setup.mtu + setup.framing.overhead()).into());
    let mut settings = DartSettings::default();
    settings.dart_round_trip = ticks("round trip", None, round_trip)?;
    settings.dart_linger = ticks("linger", linger, eighths(1))?;
    settings.dart_ageing = ticks("ageing", ageing, eighths(8 * 2048))?;
    settings.dart_spacing = ticks("spacing", spacing, eighths(4))?;
    settings.dart_refresh = ticks("refresh", refresh, eighths(8 * 8))?;
    settings.dart_hold = ticks("hold", hold, eighths(8 * 8))?;
    settings.dart_probe = ticks("probe", probe, rate.time_for(Bytes(PROBED_PACKETS * packet.0)))?;
    let per_qp = spacing_per_qp.unwrap_or(rate.time_for(packet).min(LONGEST_PER_QP));
    ensure(per_qp <= LONGEST_PER_QP, || {
        format!("Dart's spacing_per_qp is {per_qp}, but must be at most {LONGEST_PER_QP}")
    })?;
    settings.dart_spacing_per_qp = (256 * per_qp.0).div_ceil(Time::us(1).0) as u32;
    settings.dart_drain_shift = drain_shift;
    let probed_bytes = rate.0 as f64 * Tick(settings.dart_probe.into()).time().0 as f64 / 8e12;
    settings.dart_full_bytes = (full * probed_bytes) as u32;
    ensure((0.0..=1.0).contains(&full), || format!("Dart's `full` is {full}, but must be from 0 to 1"))?;
    ensure(drain_shift > 0, || "dart_drain_shift must be at least 1".into())?;
    ensure(settings.dart_probe > 0 && settings.dart_ageing > 0, || "Dart's probe and ageing must not be 0".into())?;
    settings.writes().map_err(|error| error.to_string())?;
    Ok(settings)
}

/// Whether any message may get tokens.
pub(super) fn deflects(setup: &Setup, tables: &Tables) -> Result<bool, String> {
    let deflection = &setup.deflection;
    ensure((1..=Bth::MOST_TOKENS).contains(&deflection.tokens), || "a message must get from 1 to 7 tokens".into())?;
    ensure(deflection.ageing >= Time::us(1), || "deflection's ageing must be at least 1 us".into())?;
    let deflects = setup.flows.iter().any(|flow| setup.may_deflect(tables, flow));
    ensure(!deflects || setup.framing == Framing::Roce, || "deflection needs RoCE framing, not ns-3's".into())?;
    Ok(deflects)
}

impl Setup {
    /// Whether a flow's message gets tokens if it is alone on its QP. Tokens hold up the next message, so one
    /// whose path has no fork gets none.
    pub(crate) fn may_deflect(&self, tables: &Tables, flow: &Flow) -> bool {
        let is_enabled = self.deflection.enabled.unwrap_or(flow.control == Control::Dart);
        let forks = |node| node != flow.to && tables.next_hops(&self.topology, node, flow.to).len() > 1;
        let has_fork =
            || tables.path(&self.topology, flow.from, flow.to).into_iter().flatten().any(|port| forks(port.peer));
        is_enabled && flow.size <= self.deflection.short && flow.verb != Verb::Read && has_fork()
    }
}
