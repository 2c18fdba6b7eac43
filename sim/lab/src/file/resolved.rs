//! A scenario as it ran: its own keys, and what the flags and the defaults made of the others.

use std::fmt::Display;
use std::str::FromStr;

use toml::Value;
use weir_fabric::{Marking, Setup};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Time};

use super::recovery::KINDS;
use super::{Document, File, ROUND_TRIPS, dcqcn, document};
use crate::choices::framing_name;
use crate::names::{name_of, same};
use crate::{Algorithm, Placement};

impl File {
    /// TOML that gives `setup` without a flag.
    pub fn resolved(&self, document: &Document, setup: &Setup, algorithm: &Algorithm, placement: &Placement) -> String {
        let mut root = document.root.clone();
        if let (true, Value::Table(table)) = (self.has_stray_rate(algorithm), &mut root) {
            table.retain(|key, _| !same(key, "rate"));
        }
        let flags = [
            ("seed", i64::try_from(setup.seed).map_or_else(|_| setup.seed.to_string().into(), Value::from)),
            ("cc", algorithm.name().into()),
            ("rtl", placement.to_string().into()),
            ("framing", framing_name(setup.framing).into()),
        ];
        let mut defaults = [switch(setup), transport(setup), recovery(setup, algorithm)].concat();
        defaults.extend(parameters(setup, algorithm));
        defaults.retain(|(key, _)| document::get(&root, key).is_none());
        for (key, value) in keys("", flags).into_iter().chain(defaults) {
            *document::entry(&mut root, &key).expect("the scenario has been read, so its tables are tables") = value;
        }
        root.as_table().map(ToString::to_string).unwrap_or_default()
    }
}

type Keys = Vec<(String, Value)>;

fn keys<'a>(prefix: &str, values: impl IntoIterator<Item = (&'a str, Value)>) -> Keys {
    values.into_iter().map(|(key, value)| (format!("{prefix}{key}"), value)).collect()
}

/// As it prints, unless that is rounded.
fn exact<T: Display + FromStr + PartialEq>(quantity: T, count: u64, unit: &str) -> String {
    let short = quantity.to_string();
    if short.parse().is_ok_and(|read: T| read == quantity) { short } else { format!("{count} {unit}") }
}

fn size(size: Bytes) -> Value {
    exact(size, size.0, "B").into()
}

fn time(time: Time) -> String {
    exact(time, time.0, "ps")
}

fn switch(Setup { switch, .. }: &Setup) -> Keys {
    let mut values = vec![
        ("buffer", size(switch.buffer)),
        ("pfc", switch.pfc.into()),
        ("threshold_shift", switch.shift.into()),
        ("ecn", (switch.marking != Marking::All(Ecn::OFF)).into()),
    ];
    if let Marking::All(ecn) = switch.marking
        && ecn != Ecn::OFF
    {
        // Five decimals tell 65,536ths apart.
        let pmax = (f64::from(ecn.pmax) / 65_536.0 * 1e5).round() / 1e5;
        values.extend([("kmin", size(ecn.kmin)), ("kmax", size(ecn.kmax)), ("pmax", pmax.into())]);
    }
    keys("switch.", values)
}

fn transport(setup: &Setup) -> Keys {
    let values = [
        ("mtu", setup.mtu.into()),
        ("timeout", time(setup.timeout).into()),
        ("retries", setup.retries.map_or("unlimited".into(), Value::from)),
        ("ack_every", setup.ack_every.into()),
        ("ack_delay", time(setup.ack_delay).into()),
        ("round_trip", name_of(setup.round_trip, &ROUND_TRIPS).into()),
        // Only a scenario's own key makes it a range.
        ("fetch_latency", time(*setup.fetch_latency.end()).into()),
    ];
    keys("transport.", values)
}

fn recovery(Setup { recovery, lossy, .. }: &Setup, algorithm: &Algorithm) -> Keys {
    let mut values = vec![
        ("kind", name_of(*recovery, &KINDS).into()),
        ("adaptive_timeout", (lossy.roce_adp_retrans_en == 1).into()),
    ];
    // Stated beside another algorithm, these would draw a warning.
    if matches!(algorithm, Algorithm::Dcqcn | Algorithm::Encc) {
        values.push(("slow_restart", (lossy.roce_slow_restart_en == 1).into()));
        values.push(("cnp_on_gap", (lossy.cnp_on_out_of_sequence == 1).into()));
    }
    keys("recovery.", values)
}

/// Those of the NIC's algorithms that do not follow from the fabric.
fn parameters(setup: &Setup, algorithm: &Algorithm) -> Keys {
    let Setup { encc, dart, .. } = setup;
    let own = match algorithm {
        Algorithm::Dcqcn => Vec::new(),
        Algorithm::Encc => keys(
            "encc.",
            [("pull_shift", encc.encc_pull_shift.into()), ("quiet_rounds", encc.encc_quiet_rounds.into())],
        ),
        Algorithm::Dart => keys("dart.", [("full", dart.full.into()), ("drain_shift", dart.drain_shift.into())]),
        _ => return Vec::new(),
    };
    let registers = dcqcn::parameters(setup).map(|(register, value)| (register.name, value.into()));
    [own, keys("dcqcn.", [("variant", dcqcn::variant(setup).into())].into_iter().chain(registers))].concat()
}
