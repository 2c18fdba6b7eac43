//! The input files of the HPCC project's ns-3 simulator, read as it reads them.

mod algorithms;
mod config;
mod faults;
mod keys;
pub(crate) mod records;
mod unheeded;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use weir_algorithms::Entry;
use weir_fabric::{Headroom, IdlePath, Marking, Recovery, Setup};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{Routing, Spread, Tables};

pub(crate) use self::algorithms::complete;
use self::config::Config;
pub(crate) use self::keys::is_key;
use crate::folder::Folder;
use crate::origins::{Listing, Origin};
use crate::{Algorithm, Assignment};

/// What a config and its files say.
pub(crate) struct Input {
    pub setup: Setup,
    pub algorithm: Algorithm,
    pub origin: Origin,
    /// The algorithm's table. It is absent if another algorithm has replaced the config's.
    pub parameters: Option<toml::Table>,
}

/// Whether a file is one of ns-3's configs.
pub(crate) fn is_config(text: &str) -> bool {
    let is_named = |line: &str| line.split_whitespace().next().and_then(keys::known) == Some("TOPOLOGY_FILE");
    text.contains("TOPOLOGY_FILE") || text.lines().any(is_named)
}

/// Reads a config and the files that it names. If `wanted` is another algorithm than the config's, the config's
/// parameters and window are left out.
pub(crate) fn read(
    text: &str,
    assignments: &[Assignment],
    wanted: Option<Algorithm>,
    entries: &[Entry],
    folder: &mut Folder,
) -> Result<Input, String> {
    let config = Config::parse(text, assignments, &mut folder.warnings)?;
    build(&config, wanted, entries, folder).map_err(|why| config.locate(why))
}

fn build(config: &Config, wanted: Option<Algorithm>, entries: &[Entry], folder: &mut Folder) -> Result<Input, String> {
    unheeded::refuse_unmodelled(config)?;
    let own = algorithms::named(config)?;
    let algorithm = wanted.map_or_else(|| own.clone(), Ok)?;

    let error_rate = faults::usual_error_rate(config)?;
    let path = named_file(config, "TOPOLOGY_FILE", folder)?;
    let mut setup = folder.read_path(path, |text| records::topology(text, error_rate))?;
    setup.faults.extend(faults::link_down(config, &setup.topology).map_err(|why| format!("LINK_DOWN: {why}"))?);
    let path = named_file(config, "FLOW_FILE", folder)?;
    let Listing { flows, lines } = folder.read_path(path.clone(), records::flows)?;
    (setup.flows, setup.routing) = (flows, Routing::ShortestPaths);
    let origin = Origin { first: 0, key: None, file: Some((path, lines)) };
    let warnings = &mut folder.warnings;
    setup.seed = config.value("RANDOM_SEED", Some(setup.seed))?;
    setup.stop = stop(config)?;
    transport(config, &mut setup, warnings)?;
    switches(config, &mut setup, algorithms::ignores_marks(&algorithm))?;
    warnings.extend(unheeded::warnings(config, setup.stop)?);
    warnings.extend(unheeded::slow_rates(config));
    warnings.extend(odd_flows(&setup));
    let parameters = own
        .is_ok_and(|own| own == algorithm)
        .then(|| algorithms::apply(config, &algorithm, entries, &mut setup, warnings));
    Ok(Input { parameters: parameters.transpose()?, setup, algorithm, origin })
}

/// The file that a key names, in the working folder, the config's or the two above that.
fn named_file(config: &Config, key: &str, folder: &mut Folder) -> Result<PathBuf, String> {
    let name: PathBuf = config.value(key, None)?;
    // ns3-datacenter's configs lie two folders below the one that they are run from.
    let beside = ["", "..", "../.."].map(|up| folder.locate(up).join(&name));
    let found: Vec<_> = [name.clone()].into_iter().chain(beside).map(|path| path.is_file().then_some(path)).collect();
    if let [Some(here), Some(beside), ..] = &found[..]
        && fs::canonicalize(here).ok() != fs::canonicalize(beside).ok()
    {
        folder.warn(format!("{key} is read from the working folder, as in ns-3, and not from {}", beside.display()));
    }
    let path = found.into_iter().flatten().next();
    path.ok_or_else(|| format!("{key}: {} is neither in the working folder nor beside the config", name.display()))
}

/// ConWeave's configs say only when their traffic ends, and give it ten more seconds.
fn stop(config: &Config) -> Result<Time, String> {
    let time = |key| config.with(key, records::stop);
    let after_traffic = time("FLOWGEN_STOP_TIME")?.map(|end| (end + Time::us(10_000_000)).min(Setup::END_OF_TIME));
    Ok(time("SIMULATOR_STOP_TIME")?.or(after_traffic).unwrap_or(Time::us(3_010_000)))
}

fn transport(config: &Config, setup: &mut Setup, warnings: &mut Vec<String>) -> Result<(), String> {
    setup.mtu = config.value("PACKET_PAYLOAD_SIZE", Some(1000))?;
    // ns-3 never gives up on a flow.
    setup.retries = None;
    if config.flag("ENABLE_IRN", false)? {
        let tables = Tables::shortest_paths(&setup.topology, Spread::Neighbours);
        let longest = IdlePath::longest(&setup.topology, &tables, setup.mtu);
        (setup.recovery, setup.selective_cap) = (Recovery::SelectiveRepeat, longest.map(|path| setup.cap_for(path)));
    }
    setup.acks_pause = !config.flag("ACK_HIGH_PRIO", false)?;
    // The key is meant to space ACKs, but ns-3 resets its count at every packet, so it only delays the first.
    let key = "L2_ACK_INTERVAL";
    let instead = "`--set transport.ack_every=N` coalesces ACKs";
    match config.get::<u64>(key)? {
        Some(1) => {}
        None => warnings.push(format!("{key} is taken to be 1; without it no flow completes in ns-3")),
        Some(0) => return Err(format!("{key} must not be 0, with which no flow completes in ns-3")),
        Some(bytes) if bytes <= 10 * u64::from(setup.mtu) => warnings.push(format!(
            "{key} is ignored: ns-3 too acknowledges every packet after a flow's first {bytes} bytes, and may never \
             complete a shorter flow; {instead}"
        )),
        Some(bytes) => {
            return Err(format!("{key} withholds ACKs for a flow's first {bytes} bytes, which Weir cannot; {instead}"));
        }
    }
    Ok(())
}

fn switches(config: &Config, setup: &mut Setup, ignores_marks: bool) -> Result<(), String> {
    let switch = &mut setup.switch;
    switch.buffer = Bytes(u64::from(config.value("BUFFER_SIZE", Some(16u32))?) << 20);
    switch.pfc = config.flag("ENABLE_PFC", true)?;
    switch.headroom = Headroom::ThreeDelays;
    switch.shift_rate =
        setup.topology.hosts().find_map(|host| setup.topology.ports(host).first()).map(|port| port.link.rate);
    if config.value("PAUSE_TIME", Some(5.0))? < 1.0 {
        return Err("PAUSE_TIME must be at least 1: in ns-3 less makes every pause a resume".into());
    }
    switch.marking = Marking::All(Ecn::OFF);
    if !config.flag("ENABLE_QCN", true)? {
        return Ok(());
    }
    let (kmin, kmax): (BTreeMap<_, u32>, BTreeMap<_, u32>) = (config.map("KMIN_MAP")?, config.map("KMAX_MAP")?);
    let pmax = config.map("PMAX_MAP")?;
    let curve = |rate: Rate| {
        let kb = |kb: &u32| Bytes(u64::from(*kb) * 1000);
        match (kmin.get(&rate.0), kmax.get(&rate.0), pmax.get(&rate.0)) {
            (Some(kmin), Some(kmax), Some(pmax)) => Ecn::new(kb(kmin), kb(kmax), *pmax).ok_or_else(|| {
                format!("at {rate}, KMIN_MAP must be at most KMAX_MAP, that under 4 GiB, and PMAX_MAP from 0 to 1")
            }),
            _ if ignores_marks => Ok(Ecn::OFF),
            _ => Err(format!("KMIN_MAP, KMAX_MAP and PMAX_MAP must each have {}, for the ports of {rate}", rate.0)),
        }
    };
    let ports = setup.topology.switches().flat_map(|switch| setup.topology.ports(switch));
    let rates: BTreeSet<_> = ports.map(|port| port.link.rate).collect();
    switch.marking =
        Marking::ByRate(rates.into_iter().map(|rate| Ok((rate, curve(rate)?))).collect::<Result<_, String>>()?);
    Ok(())
}

fn odd_flows(setup: &Setup) -> impl Iterator<Item = String> {
    let flows = &setup.flows;
    let unsorted = flows.windows(2).position(|pair| pair[1].start < pair[0].start).map(|index| {
        format!(
            "flow {} starts before the one above it; ns-3 needs them in order, but Weir starts each on time",
            index + 1
        )
    });
    let first_class = flows.iter().position(|flow| flow.priority == 0).map(|index| {
        format!(
            "flow {index} has priority 0, which ns-3 never marks or pauses; Weir does the same only with --framing ns3"
        )
    });
    unsorted.into_iter().chain(first_class)
}
