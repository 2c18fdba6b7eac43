//! The input files of the HPCC project's ns-3 simulator, read as it reads them.

mod config;
pub(crate) mod records;
mod words;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use weir_fabric::{Headroom, Marking, Setup};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{NodeId, Spread, Tables};

use self::config::Config;
pub(crate) use self::config::is_key;
use crate::paths::IdlePath;
use crate::{Algorithm, Assignment};

/// Whether a file is one of ns-3's configs.
pub(crate) fn is_config(text: &str) -> bool {
    text.contains("TOPOLOGY_FILE")
}

/// Reads a config and the files that it names. If `wanted` is another algorithm than the config's, the config's
/// parameters and window are left out, and the flag returned is set.
pub(crate) fn read(
    path: &Path,
    text: &str,
    assignments: &[&Assignment],
    wanted: Option<Algorithm>,
    warnings: &mut Vec<String>,
) -> Result<(Setup, bool), String> {
    let config = Config::parse(text, assignments, warnings)?;
    let mode = config.value("CC_MODE", Some(1u32))?;
    if mode != 1 && wanted.is_none() {
        return Err(format!(
            "CC_MODE is {mode}, but Weir has only 1 (DCQCN); --cc runs these flows under another algorithm"
        ));
    }
    let mut setup = Setup::new(named_file(&config, "TOPOLOGY_FILE", path, records::topology, warnings)?);
    setup.flows = named_file(&config, "FLOW_FILE", path, records::flows, warnings)?;
    setup.seed = config.value("RANDOM_SEED", Some(setup.seed))?;
    setup.mtu = config.value("PACKET_PAYLOAD_SIZE", Some(1000))?;
    setup.stop = config.word("SIMULATOR_STOP_TIME").map_or(Ok(Time::us(3_010_000)), records::seconds)?;
    // ns-3 never times out. This is longer than any queue of its own, and still ends a flow that lost its tail.
    setup.timeout = Time::us(100_000);
    setup.acks_pause = !config.flag("ACK_HIGH_PRIO", false)?;
    switches(&config, &mut setup)?;
    if config.flag("ENABLE_TRACE", false)? {
        warnings.push("ENABLE_TRACE is ignored: --pcap captures packets".into());
    }
    let is_replaced = mode != 1 || wanted.is_some_and(|wanted| wanted != Algorithm::Dcqcn);
    if !is_replaced {
        dcqcn(&config, &mut setup)?;
        windows(&config, &mut setup)?;
    }
    Ok((setup, is_replaced))
}

type Reader<T> = fn(&str) -> Result<(T, Option<String>), String>;

/// Reads the file that a key names, from the working folder, the config's or the one above that.
fn named_file<T>(
    config: &Config,
    key: &str,
    own: &Path,
    read: Reader<T>,
    warnings: &mut Vec<String>,
) -> Result<T, String> {
    let name: PathBuf = config.value(key, None)?;
    let folder = own.parent().unwrap_or(own);
    let found =
        [name.clone(), folder.join(&name), folder.join("..").join(&name)].map(|path| path.is_file().then_some(path));
    if let [Some(here), Some(beside), _] = &found
        && fs::canonicalize(here).ok() != fs::canonicalize(beside).ok()
    {
        warnings.push(format!("{key} is read from the working folder, as in ns-3, and not from {}", beside.display()));
    }
    let path = found.into_iter().flatten().next();
    let path = path
        .ok_or_else(|| format!("{key}: {} is neither in the working folder nor beside the config", name.display()))?;
    let text = fs::read_to_string(&path).map_err(|error| error.to_string());
    let (value, warning) = text.and_then(|text| read(&text)).map_err(|error| format!("{}: {error}", path.display()))?;
    warnings.extend(warning.map(|warning| format!("{}: {warning}", path.display())));
    Ok(value)
}

fn switches(config: &Config, setup: &mut Setup) -> Result<(), String> {
    let switch = &mut setup.switch;
    switch.buffer = Bytes(u64::from(config.value("BUFFER_SIZE", Some(16u32))?) << 20);
    switch.pfc = config.flag("ENABLE_PFC", true)?;
    switch.headroom = Headroom::ThreeDelays;
    if config.value("PAUSE_TIME", Some(5.0))? < 1.0 {
        return Err("PAUSE_TIME must be at least 1: in ns-3 less makes every pause a resume".into());
    }
    switch.marking = Marking::All(Ecn::OFF);
    if config.flag("ENABLE_QCN", true)? {
        let (kmin, kmax, pmax) = (config.map("KMIN_MAP")?, config.map("KMAX_MAP")?, config.map("PMAX_MAP")?);
        let kb = |kb: &u32| Bytes(u64::from(*kb) * 1000);
        let complete =
            kmin.iter().filter_map(|(rate, kmin)| Some((Rate(*rate), kmin, kmax.get(rate)?, pmax.get(rate)?)));
        let curves = complete.map(|(rate, kmin, kmax, pmax)| match Ecn::new(kb(kmin), kb(kmax), *pmax) {
            Some(ecn) => Ok((rate, ecn)),
            None => {
                Err(format!("at {rate}, KMIN_MAP must be at most KMAX_MAP, that under 4 GiB, and PMAX_MAP from 0 to 1"))
            }
        });
        switch.marking = Marking::ByRate(curves.collect::<Result<_, _>>()?);
    }
    Ok(())
}

/// ns-3's DCQCN is mlx5's without the byte counter.
fn dcqcn(config: &Config, setup: &mut Setup) -> Result<(), String> {
    let whole = |key: &str, value: f64, unit: &str| match value as u32 {
        whole if f64::from(whole) == value => Ok(whole),
        _ => Err(format!("{key} must be a whole number of {unit}, as in the hardware")),
    };
    let us = |key, default| whole(key, config.value(key, default)?, "microseconds");
    let mbps = |key, default| whole(key, config.value::<Rate>(key, default)?.0 as f64 / 1e6, "Mb/s");
    if !config.flag("RATE_BOUND", true)? {
        return Err("RATE_BOUND must be 1: Weir always paces a flow at its rate; --cc none turns control off".into());
    }
    let dcqcn = &mut setup.dcqcn;
    dcqcn.rpg_byte_reset = 0;
    dcqcn.dce_tcp_rtt = us("ALPHA_RESUME_INTERVAL", Some(55.0))?;
    dcqcn.rate_reduce_monitor_period = us("RATE_DECREASE_INTERVAL", Some(4.0))?;
    dcqcn.rpg_time_reset = us("RP_TIMER", None)?;
    let gain = whole("EWMA_GAIN", config.value::<f64>("EWMA_GAIN", None)? * 1024.0, "1/1024ths")?;
    dcqcn.dce_tcp_g =
        1024u32.checked_sub(gain).filter(|_| gain > 0).ok_or("EWMA_GAIN must be above 0 and at most 1")?;
    dcqcn.rpg_threshold = config.value("FAST_RECOVERY_TIMES", Some(5))?;
    dcqcn.clamp_tgt_rate = config.flag("CLAMP_TARGET_RATE", false)?.into();
    dcqcn.rpg_ai_rate = mbps("RATE_AI", None)?;
    dcqcn.rpg_hai_rate = mbps("RATE_HAI", None)?;
    dcqcn.rpg_min_rate = mbps("MIN_RATE", Some(Rate::mbps(100)))?;
    Ok(())
}

/// A window is the bandwidth-delay product of its flow's path, or with `GLOBAL_T` the largest of any two hosts.
fn windows(config: &Config, setup: &mut Setup) -> Result<(), String> {
    if !config.flag("HAS_WIN", true)? {
        return Ok(());
    }
    if config.flag("VAR_WIN", false)? {
        return Err("VAR_WIN must be 0: Weir's windows do not follow the rate".into());
    }
    let (topology, mtu) = (&setup.topology, setup.mtu);
    let tables = Tables::shortest_paths(topology, Spread::Neighbours);
    let window = |from: NodeId, to: NodeId| {
        topology.check(from).and(topology.check(to)).ok()?;
        Some(IdlePath::between(topology, &tables, from, to, mtu)?.window())
    };
    // Hosts with the same links have the same paths, so the first and the last of a kind stand for it.
    let mut kinds = BTreeMap::<Vec<_>, [NodeId; 2]>::new();
    for host in topology.hosts() {
        let links = topology.ports(host).iter().map(|port| (port.peer, port.link.rate, port.link.delay));
        kinds.entry(links.collect()).or_insert([host; 2])[1] = host;
    }
    let pairs = kinds.values().flat_map(|[from, _]| kinds.values().map(move |[_, to]| (*from, *to)));
    let largest =
        config.flag("GLOBAL_T", true)?.then(|| pairs.filter_map(|(from, to)| window(from, to)).max()).flatten();
    for flow in &mut setup.flows {
        flow.window = largest.or_else(|| window(flow.from, flow.to)).unwrap_or_default();
    }
    Ok(())
}
