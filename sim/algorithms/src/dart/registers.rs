//! From Dart's parameters to a NIC's registers, and back.

use std::collections::BTreeMap;

use weir_input::ensure;
use weir_model::nic::{DartSettings, Tick};
use weir_model::registers::Group;
use weir_model::units::{Bytes, Rate, Time};
use weir_setup::algorithm::Network;

use super::Dart;

const PROBED_PACKETS: u64 = 16;
const LONGEST: Time = Time::us(32_000);
const LONGEST_PER_QP: Time = Time::us(63);
const LONGEST_ROUND_TRIP: Time = Time::us(1000);

impl Dart {
    /// Refuses what fits its register on no link.
    pub(super) fn check_ranges(&self) -> Result<(), String> {
        let times = [
            ("round_trip", self.round_trip, Time(1), LONGEST_ROUND_TRIP),
            ("linger", self.linger, Time(0), LONGEST),
            ("ageing", self.ageing, Time(1), LONGEST),
            ("spacing", self.spacing, Time(0), LONGEST),
            ("spacing_per_qp", self.spacing_per_qp, Time(0), LONGEST_PER_QP),
            ("refresh", self.refresh, Time(0), LONGEST),
            ("probe", self.probe, Time(1), LONGEST),
            ("hold", self.hold, Time(0), LONGEST),
        ];
        for (key, given, least, most) in times {
            let time = given.unwrap_or(least);
            ensure((least..=most).contains(&time), || format!("{key} is {time}, but must be from {least} to {most}"))?;
        }
        ensure((0.0..=1.0).contains(&self.full), || format!("full is {}, but must be from 0 to 1", self.full))?;
        ensure((1..32).contains(&self.drain_shift), || {
            format!("drain_shift is {}, but must be from 1 to 31", self.drain_shift)
        })
    }

    /// The registers of a NIC of each rate that a host has.
    pub(super) fn registers(&self, network: &Network) -> Result<BTreeMap<Rate, DartSettings>, String> {
        let round_trip = self.round_trip.unwrap_or_else(network.longest_turnaround);
        ensure(round_trip <= LONGEST_ROUND_TRIP, || {
            format!("Dart's round trip is {round_trip}, but must be at most 1 ms")
        })?;
        let packet = Bytes((network.mtu + network.framing.overhead()).into());
        network.line_rates.iter().map(|&rate| Ok((rate, registers(self, round_trip, rate, packet)?))).collect()
    }
}

fn registers(dart: &Dart, round_trip: Time, rate: Rate, packet: Bytes) -> Result<DartSettings, String> {
    let Dart { linger, ageing, spacing, spacing_per_qp, refresh, probe, full, hold, drain_shift, .. } = *dart;
    let ticks =
        |given: Option<Time>, default: Time| given.unwrap_or(default.min(LONGEST)).0.div_ceil(Tick(1).time().0) as u32;
    let eighths = |eighths: u64| Time(round_trip.0 * eighths / 8);
    let mut settings = DartSettings::default();
    settings.dart_round_trip = ticks(None, round_trip);
    settings.dart_linger = ticks(linger, eighths(1));
    settings.dart_ageing = ticks(ageing, eighths(8 * 2048));
    settings.dart_spacing = ticks(spacing, eighths(4));
    settings.dart_refresh = ticks(refresh, eighths(8 * 8));
    settings.dart_hold = ticks(hold, eighths(8 * 8));
    settings.dart_probe = ticks(probe, rate.time_for(Bytes(PROBED_PACKETS * packet.0)));
    let per_qp = spacing_per_qp.unwrap_or(rate.time_for(packet).min(LONGEST_PER_QP));
    settings.dart_spacing_per_qp = (256 * per_qp.0).div_ceil(Time::us(1).0) as u32;
    settings.dart_drain_shift = drain_shift;
    let probed_bytes = rate.0 as f64 * Tick(settings.dart_probe.into()).time().0 as f64 / 8e12;
    settings.dart_full_bytes = (full * probed_bytes) as u32;
    settings.writes().map_err(|error| format!("Dart's probe is too long for a link of {rate}: {error}"))?;
    Ok(settings)
}

/// The keys that are times, as the registers have them.
pub(super) fn times(registers: &DartSettings) -> impl Iterator<Item = (&'static str, Time)> + use<> {
    let ticks = [
        ("round_trip", registers.dart_round_trip),
        ("linger", registers.dart_linger),
        ("ageing", registers.dart_ageing),
        ("spacing", registers.dart_spacing),
        ("refresh", registers.dart_refresh),
        ("probe", registers.dart_probe),
        ("hold", registers.dart_hold),
    ];
    let per_qp = Time(Time::us(registers.dart_spacing_per_qp.into()).0 / 256);
    ticks.map(|(key, ticks)| (key, Tick(ticks.into()).time())).into_iter().chain([("spacing_per_qp", per_qp)])
}
