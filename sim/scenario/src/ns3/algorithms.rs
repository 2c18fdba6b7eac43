//! `CC_MODE`, and the keys of each algorithm. A key that is left out has ns-3's default, if that is usable.

use toml::{Table, Value};
use weir_algorithms::Entry;
use weir_fabric::{IdlePath, RoundTrip, Setup};
use weir_input::names::same;
use weir_model::units::Rate;
use weir_routing::{Spread, Tables};

use super::config::Config;
use crate::Algorithm;

const MIN_RATE: Option<Rate> = Some(Rate::mbps(100));
/// The key and the name of the DCQCN that ns-3 has.
const VARIANT: (&str, &str) = ("variant", "mlx5");

/// The config's algorithm, or why there is none to run.
pub(super) fn named(config: &Config) -> Result<Result<Algorithm, String>, String> {
    let mode = config.value("CC_MODE", Some(1u32))?;
    let lacks = |what| Err(format!("CC_MODE is {mode}, {what}; --cc runs these flows under another algorithm"));
    Ok(match mode {
        // ASTRA-sim's config has 12, which selects none of its algorithms.
        0 | 12 => Ok(Algorithm::None),
        1 => "dcqcn".parse(),
        3 => "hpcc".parse(),
        7 => "timely".parse(),
        8 => "dctcp".parse(),
        10 => lacks("HPCC-PINT, which Weir does not have"),
        _ => lacks("which is none of 0 (no control), 1 (DCQCN), 3 (HPCC), 7 (TIMELY) and 8 (DCTCP)"),
    })
}

/// Whether an algorithm is known to run the same with any ECN thresholds.
pub(super) fn ignores_marks(algorithm: &Algorithm) -> bool {
    matches!(algorithm.name(), "none" | "fixed" | "timely" | "swift" | "hpcc")
}

/// Sets up the window of the config's own algorithm, and returns its table.
pub(super) fn apply(
    config: &Config,
    algorithm: &Algorithm,
    entries: &[Entry],
    setup: &mut Setup,
    warnings: &mut Vec<String>,
) -> Result<Table, String> {
    if *algorithm != Algorithm::None && !config.flag("RATE_BOUND", true)? {
        return Err("RATE_BOUND must be 1: Weir always paces a flow at its rate; --cc none turns control off".into());
    }
    setup.round_trip = if config.value("GLOBAL_T", Some(1u32))? == 1 { RoundTrip::Longest } else { RoundTrip::OwnPath };
    let rate = |key, default| config.rate(key, default).map(|rate| Value::from(format!("{}bps", rate.0)));
    let flag = |key, default| config.flag(key, default).map(Value::from);
    let mut parameters = match algorithm.name() {
        "hpcc" => {
            check_hpcc(config, setup, warnings)?;
            vec![
                ("eta", share(config, "U_TARGET", Some(0.95))?.into()),
                ("max_stage", config.value("MI_THRESH", Some(5u32))?.into()),
                ("rate_ai", rate("RATE_AI", None)?),
                ("min_rate", rate("MIN_RATE", MIN_RATE)?),
                ("fast_react", flag("FAST_REACT", true)?),
                ("window_follows_rate", flag("VAR_WIN", false)?),
                ("per_hop", flag("MULTI_RATE", true)?),
                ("sample_feedback", flag("SAMPLE_FEEDBACK", false)?),
                ("telemetry_scale", config.value("INT_MULTI", Some(1u16)).map(u32::from)?.into()),
            ]
        }
        "timely" => vec![
            ("t_low", "50us".into()),
            ("t_high", "500us".into()),
            ("min_rtt", "20us".into()),
            ("rate_ai", rate("RATE_AI", None)?),
            ("rate_hai", rate("RATE_HAI", None)?),
            ("min_rate", rate("MIN_RATE", MIN_RATE)?),
        ],
        "dctcp" => vec![
            ("gain", share(config, "EWMA_GAIN", None)?.into()),
            ("rate_ai", rate("DCTCP_RATE_AI", Some(Rate::gbps(1)))?),
            ("min_rate", rate("MIN_RATE", MIN_RATE)?),
        ],
        "dcqcn" => dcqcn(config, warnings)?,
        _ => Vec::new(),
    };
    // ns-3's DCTCP sets only a rate, and leaves the window to the flow.
    let is_law = || entries.iter().any(|entry| entry.name == "dctcp" && entry.law.is_some());
    parameters.extend((algorithm.name() == "dctcp" && is_law()).then(|| ("own_window", false.into())));
    // HPCC takes that window by itself.
    if algorithm.name() != "hpcc" && config.flag("HAS_WIN", true)? {
        windows(setup, config.flag("VAR_WIN", false)?);
    }
    Ok(parameters.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn share(config: &Config, key: &str, default: Option<f64>) -> Result<f64, String> {
    let value = config.value(key, default)?;
    if value > 0.0 && value <= 1.0 { Ok(value) } else { Err(format!("{key} must be above 0 and at most 1")) }
}

fn check_hpcc(config: &Config, setup: &Setup, warnings: &mut Vec<String>) -> Result<(), String> {
    if !config.flag("HAS_WIN", true)? {
        return Err("HAS_WIN must be 1 under HPCC, which divides by its window".into());
    }
    if config.get("INT_MULTI")? == Some(0u16) {
        return Err("INT_MULTI must be at least 1".into());
    }
    let (topology, coded) = (&setup.topology, [25, 50, 100, 200, 400].map(Rate::gbps));
    let mut rates = topology.switches().flat_map(|switch| topology.ports(switch)).map(|port| port.link.rate);
    warnings.extend(rates.find(|rate| !coded.contains(rate)).map(|rate| {
        format!(
            "ns-3's HPCC has no code for links of {rate} and misreads their load; Weir's does not, so results differ"
        )
    }));
    Ok(())
}

/// ns-3's DCQCN is mlx5's without the byte counter.
fn dcqcn(config: &Config, warnings: &mut Vec<String>) -> Result<Vec<(&'static str, Value)>, String> {
    let whole = |key: &str, value: f64, unit: &str| match value as u32 {
        whole if f64::from(whole) == value => Ok(whole),
        _ => Err(format!("{key} must be a whole number of {unit}, as in the hardware")),
    };
    let mbps = |key, default| whole(key, config.rate(key, default)?.0 as f64 / 1e6, "Mb/s");
    let mut us = |key, default| {
        let us: f64 = config.value(key, default)?;
        if !(1.0..1e9).contains(&us) {
            return Err(format!("{key} must be at least 1 microsecond, and fit its register"));
        }
        warnings.extend((us.fract() > 0.0).then(|| format!("{key} is rounded down to {} us, as in ns-3", us.floor())));
        Ok(us as u32)
    };
    let registers = [
        ("rpg_byte_reset", 0),
        ("dce_tcp_rtt", us("ALPHA_RESUME_INTERVAL", Some(55.0))?),
        ("rate_reduce_monitor_period", us("RATE_DECREASE_INTERVAL", Some(4.0))?),
        ("rpg_time_reset", us("RP_TIMER", None)?),
        ("dce_tcp_g", 1024 - whole("EWMA_GAIN", share(config, "EWMA_GAIN", None)? * 1024.0, "1/1024ths")?),
        ("rpg_threshold", config.value("FAST_RECOVERY_TIMES", Some(5))?),
        ("clamp_tgt_rate", config.flag("CLAMP_TARGET_RATE", false)?.into()),
        ("rpg_ai_rate", mbps("RATE_AI", None)?),
        ("rpg_hai_rate", mbps("RATE_HAI", None)?),
        ("rpg_min_rate", mbps("MIN_RATE", MIN_RATE)?),
    ];
    Ok(registers.into_iter().map(|(key, value)| (key, value.into())).chain([(VARIANT.0, VARIANT.1.into())]).collect())
}

/// Gives the `table` that `--set` made those of the config's `parameters` that it leaves out. The config's DCQCN is
/// mlx5's, so another variant gets none of them.
pub(crate) fn complete(table: &mut Table, mut parameters: Table) {
    let variant = table.iter().find(|(key, _)| same(key, VARIANT.0)).and_then(|(_, name)| name.as_str());
    if !parameters.contains_key(VARIANT.0) || variant.is_none_or(|name| same(name, VARIANT.1)) {
        parameters.retain(|key, _| !table.keys().any(|own| same(own, key)));
        table.extend(parameters);
    }
}

/// A window is the bandwidth-delay product of its flow's path, or with `GLOBAL_T` the largest of any two hosts.
fn windows(setup: &mut Setup, follows_rate: bool) {
    let (topology, mtu) = (&setup.topology, setup.mtu);
    let tables = Tables::shortest_paths(topology, Spread::Neighbours);
    let longest = (setup.round_trip == RoundTrip::Longest).then(|| IdlePath::longest(topology, &tables, mtu)).flatten();
    for flow in &mut setup.flows {
        // The plan refuses a flow without a path.
        let own = || {
            topology.check(flow.from).and(topology.check(flow.to)).ok()?;
            IdlePath::between(topology, &tables, flow.from, flow.to, mtu)
        };
        flow.window = longest.or_else(own).map(|path| path.window).unwrap_or_default();
        flow.window_follows_rate = follows_rate;
    }
}
