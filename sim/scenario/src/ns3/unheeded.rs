//! What is said of the keys of ns-3's config that Weir does not follow.

use weir_model::units::Time;

use super::config::Config;
use super::keys::{CONWEAVE, UNMODELLED};

pub(super) fn refuse_unmodelled(config: &Config) -> Result<(), String> {
    UNMODELLED.into_iter().try_for_each(|(key, why)| match config.get::<f64>(key)? {
        Some(value) if value != 0.0 => Err(format!("{key} must be 0: Weir {why}")),
        _ => Ok(()),
    })
}

/// The warnings for settings that ask for something, but cannot change a result.
pub(super) fn warnings(config: &Config, stop: Time) -> Result<Vec<String>, String> {
    let has = |key: &&str| config.word(key).is_some();
    let monitors = has(&"QLEN_MON_FILE") && config.value("QLEN_MON_START", Some(2e9))? * 1000.0 < stop.0 as f64;
    let settings = [
        (config.flag("ENABLE_TRACE", false)?, "ENABLE_TRACE is ignored: --pcap captures packets"),
        (monitors, "QLEN_MON_FILE is not written: `--set measure.queues=all` records queues"),
        (
            !config.flag("USE_DYNAMIC_PFC_THRESHOLD", true)?,
            "USE_DYNAMIC_PFC_THRESHOLD is ignored, as in ns-3: thresholds are always dynamic",
        ),
        (config.get("CC_MODE")? == Some(12u32), "CC_MODE 12 means no congestion control, as in ASTRA-sim"),
        (has(&"DATA_RATE"), "DATA_RATE is ignored, as in ns-3: the topology gives each link's"),
        (has(&"LINK_DELAY"), "LINK_DELAY is ignored, as in ns-3: the topology gives each link's"),
    ];
    let mut warnings: Vec<_> =
        settings.into_iter().filter(|(is_set, _)| *is_set).map(|(_, text)| text.into()).collect();
    let conweave: Vec<_> = CONWEAVE.split_whitespace().filter(has).collect();
    if !conweave.is_empty() {
        warnings.push(format!(
            "ConWeave's simulator shares buffers and numbers ports in other ways, so its results will differ; \
             these of its keys are ignored: {}",
            conweave.join(", ")
        ));
    }
    Ok(warnings)
}

/// The warnings for bare rates so low that their author meant another unit than ns-3 takes.
pub(super) fn slow_rates(config: &Config) -> impl Iterator<Item = String> {
    ["RATE_AI", "RATE_HAI", "MIN_RATE", "DCTCP_RATE_AI"].into_iter().filter_map(|key| {
        let rate = config.get::<f64>(key).ok()?.filter(|rate| *rate > 0.0 && *rate < 1e5)?;
        Some(format!("{key} has no unit, so it is {rate} bits a second, as in ns-3"))
    })
}
