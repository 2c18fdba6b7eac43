//! From Dart's parameters to a NIC's registers, and back.

use std::ops::RangeInclusive;

use weir_input::ensure;
use weir_model::nic::dart::Peer;
use weir_model::nic::{DartSettings, Tick};
use weir_model::registers::Group;
use weir_model::units::{Bytes, Rate, Time};

use super::Dart;

const PROBED_PACKETS: u64 = 16;
const LONGEST: Time = Time::us(32_000);
const LONGEST_PER_QP: Time = Time::us(63);
/// In the model. A core's register holds 1 ms.
const LONGEST_ROUND_TRIP: Time = Time::us(100_000_000);

impl Dart {
    /// Refuses what fits its register on no link.
    pub(super) fn check_ranges(&self) -> Result<(), String> {
        let times = [
            ("round_trip", self.round_trip, Time(1), LONGEST_ROUND_TRIP),
            ("linger", self.linger, Time(0), LONGEST),
            ("ageing", self.ageing, Time(1), LONGEST),
            ("spacing", self.spacing, Time(0), LONGEST),
            ("spacing_per_qp", self.spacing_per_qp, Time(0), LONGEST_PER_QP),
            ("settling", self.settling, Time(0), LONGEST),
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

    /// Refuses a probe whose bytes do not fit their register on a link of this rate.
    pub(super) fn check_probe(&self, rate: Rate) -> Result<(), String> {
        let writes = self.registers(rate, Tick(1)..=Tick(1)).writes();
        writes.map(drop).map_err(|error| format!("Dart's probe is too long for a link of {rate}: {error}"))
    }

    /// The registers of a NIC whose QPs under Dart have these peers, if it has any.
    pub(super) fn registers_for(&self, rate: Rate, peers: &[Option<Peer>]) -> Option<DartSettings> {
        let own = || peers.iter().flatten().map(|peer| Tick(peer.round_trip.into()));
        Some(self.registers(rate, own().min()?..=own().max()?))
    }

    /// The same from the shortest round trip and the longest. Only the ageing waits for a far sender.
    pub(super) fn registers(&self, rate: Rate, round_trips: RangeInclusive<Tick>) -> DartSettings {
        let Self { linger, ageing, spacing, spacing_per_qp, settling, refresh, probe, full, hold, drain_shift, .. } =
            *self;
        let ticks = |given: Option<Time>, default: Time| Tick::at_least(given.unwrap_or(default.min(LONGEST))).0 as u32;
        let [shortest, longest] = [round_trips.start(), round_trips.end()].map(|ticks| ticks.time().min(LONGEST));
        let (eighths, packet) = (|eighths: u64| Time(shortest.0 * eighths / 8), self.prepared.packet);
        // The first packets of an incast come as far apart as one window takes on the link.
        let window = Time(shortest.0 * packet.0 / u64::from(self.prepared.mtu));
        let mut settings = DartSettings::default();
        settings.dart_round_trip = round_trips.start().0 as u32;
        settings.dart_linger = ticks(linger, eighths(1));
        settings.dart_ageing = ticks(ageing, Time(2048 * longest.0));
        settings.dart_spacing = ticks(spacing, eighths(4));
        settings.dart_settling = ticks(settling, window + rate.time_for(packet));
        settings.dart_refresh = ticks(refresh, Time(0));
        settings.dart_hold = ticks(hold, eighths(8 * 8));
        settings.dart_probe = ticks(probe, rate.time_for(Bytes(PROBED_PACKETS * packet.0)));
        let per_qp = spacing_per_qp.unwrap_or(rate.time_for(packet).min(LONGEST_PER_QP));
        settings.dart_spacing_per_qp = (256 * per_qp.0).div_ceil(Time::us(1).0) as u32;
        settings.dart_drain_shift = drain_shift;
        let probed_bytes = rate.0 as f64 * Tick(settings.dart_probe.into()).time().0 as f64 / 8e12;
        settings.dart_full_bytes = (full * probed_bytes) as u32;
        settings
    }
}

/// The receiver's keys that are times, as the registers have them.
pub(super) fn times(registers: &DartSettings) -> impl Iterator<Item = (&'static str, Time)> + use<> {
    let ticks = [
        ("linger", registers.dart_linger),
        ("ageing", registers.dart_ageing),
        ("spacing", registers.dart_spacing),
        ("settling", registers.dart_settling),
        ("refresh", registers.dart_refresh),
        ("probe", registers.dart_probe),
        ("hold", registers.dart_hold),
    ];
    let per_qp = Time(Time::us(registers.dart_spacing_per_qp.into()).0 / 256);
    ticks.map(|(key, ticks)| (key, Tick(ticks.into()).time())).into_iter().chain([("spacing_per_qp", per_qp)])
}
