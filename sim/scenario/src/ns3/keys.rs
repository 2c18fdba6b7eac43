//! Every key of ns-3's config file, ConWeave's and ASTRA-sim's.

use std::collections::BTreeSet;
use std::sync::LazyLock;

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

/// Keys that draw a warning.
const UNHEEDED: &str = "ENABLE_TRACE QLEN_MON_FILE USE_DYNAMIC_PFC_THRESHOLD DATA_RATE LINK_DELAY";

/// ConWeave's keys for its monitors, its traffic generator and its load balancer.
pub(super) const CONWEAVE: &str = "FLOW_INPUT_FILE CNP_OUTPUT_FILE EST_ERROR_MON_FILE VOQ_MON_FILE VOQ_MON_DETAIL_FILE \
    UPLINK_MON_FILE CONN_MON_FILE SW_MONITORING_INTERVAL FLOWGEN_START_TIME LOAD CONWEAVE_TX_EXPIRY_TIME \
    CONWEAVE_REPLY_TIMEOUT_EXTRA CONWEAVE_EXTRA_VOQ_FLUSH_TIME CONWEAVE_PATH_PAUSE_TIME \
    CONWEAVE_DEFAULT_VOQ_WAITING_TIME";

/// Keys that must be 0, and why.
pub(super) const UNMODELLED: [(&str, &str); 3] = [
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
pub(crate) fn is_key(text: &str, is_scenarios: fn(&str) -> bool) -> bool {
    let is_alike =
        text.contains(|it: char| it.is_ascii_uppercase()) && !text.contains(|it: char| it.is_lowercase() || it == '.');
    known(text).is_some() || is_alike && !is_scenarios(text)
}
