//! Every key of ns-3's config file, ConWeave's and ASTRA-sim's, and what is said of those that Weir does not follow.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use weir_model::units::Time;

use super::config::Config;
use crate::file::File;

/// Keys that become settings, under the algorithm that they belong to.
const HONOURED: &str = "TOPOLOGY_FILE FLOW_FILE ERROR_RATE_PER_LINK LINK_DOWN \
    CC_MODE PACKET_PAYLOAD_SIZE SIMULATOR_STOP_TIME ENABLE_QCN KMIN_MAP \
    KMAX_MAP PMAX_MAP BUFFER_SIZE ALPHA_RESUME_INTERVAL RATE_DECREASE_INTERVAL RP_TIMER EWMA_GAIN FAST_RECOVERY_TIMES \
    CLAMP_TARGET_RATE RATE_AI RATE_HAI MIN_RATE DCTCP_RATE_AI HAS_WIN VAR_WIN GLOBAL_T FAST_REACT U_TARGET MI_THRESH \
    INT_MULTI MULTI_RATE SAMPLE_FEEDBACK RATE_BOUND ACK_HIGH_PRIO L2_ACK_INTERVAL PAUSE_TIME ENABLE_PFC RANDOM_SEED \
    FLOWGEN_STOP_TIME ENABLE_IRN";

/// Keys that name outputs, or that matter only beside a setting that is refused or draws a warning.
const IGNORED: &str = "FCT_OUTPUT_FILE PFC_OUTPUT_FILE TRACE_FILE TRACE_OUTPUT_FILE QLEN_MON_START QLEN_MON_END \
    PINT_LOG_BASE PINT_PROB L2_CHUNK_SIZE";

/// Keys for [`unheeded`].
const UNHEEDED: &str = "ENABLE_TRACE QLEN_MON_FILE USE_DYNAMIC_PFC_THRESHOLD DATA_RATE LINK_DELAY";

/// ConWeave's keys for its monitors, its traffic generator and its load balancer.
const CONWEAVE: &str = "FLOW_INPUT_FILE CNP_OUTPUT_FILE EST_ERROR_MON_FILE VOQ_MON_FILE VOQ_MON_DETAIL_FILE \
    UPLINK_MON_FILE CONN_MON_FILE SW_MONITORING_INTERVAL FLOWGEN_START_TIME LOAD CONWEAVE_TX_EXPIRY_TIME \
    CONWEAVE_REPLY_TIMEOUT_EXTRA CONWEAVE_EXTRA_VOQ_FLUSH_TIME CONWEAVE_PATH_PAUSE_TIME \
    CONWEAVE_DEFAULT_VOQ_WAITING_TIME";

/// Keys that must be 0, and why.
const UNMODELLED: [(&str, &str); 3] = [
    ("L2_BACK_TO_ZERO", "goes back to the lost packet"),
    ("LB_MODE", "balances load by ECMP"),
    ("NIC_TOTAL_PAUSE_TIME", "has no pauses for a NIC's PCIe link"),
];

pub(super) static KEYS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let listed = [HONOURED, IGNORED, UNHEEDED, CONWEAVE].into_iter().flat_map(str::split_whitespace);
    listed.chain(UNMODELLED.map(|(key, _)| key)).collect()
});

/// The key that `text` is, in any letter case and with `-` for `_`.
pub(super) fn known(text: &str) -> Option<&'static str> {
    KEYS.get(text.to_ascii_uppercase().replace('-', "_").as_str()).copied()
}

/// Whether a key of `--set` is meant for the config: it is one of its keys, or is written as they are.
pub(crate) fn is_key(text: &str) -> bool {
    let is_alike =
        text.contains(|it: char| it.is_ascii_uppercase()) && !text.contains(|it: char| it.is_lowercase() || it == '.');
    known(text).is_some() || is_alike && !File::has_key(text)
}

pub(super) fn refuse_unmodelled(config: &Config) -> Result<(), String> {
    UNMODELLED.into_iter().try_for_each(|(key, why)| match config.get::<f64>(key)? {
        Some(value) if value != 0.0 => Err(format!("{key} must be 0: Weir {why}")),
        _ => Ok(()),
    })
}

/// The warnings for settings that ask for something, but cannot change a result.
pub(super) fn unheeded(config: &Config, stop: Time) -> Result<Vec<String>, String> {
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
