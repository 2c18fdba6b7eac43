//! The keys of ns-3's config file, and what Weir does about each.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::words::{Word, Words};
use crate::Assignment;

/// Keys that become settings.
const HONOURED: &str = "TOPOLOGY_FILE FLOW_FILE CC_MODE PACKET_PAYLOAD_SIZE SIMULATOR_STOP_TIME ENABLE_QCN KMIN_MAP \
    KMAX_MAP PMAX_MAP BUFFER_SIZE ALPHA_RESUME_INTERVAL RATE_DECREASE_INTERVAL RP_TIMER EWMA_GAIN FAST_RECOVERY_TIMES \
    CLAMP_TARGET_RATE RATE_AI RATE_HAI MIN_RATE HAS_WIN VAR_WIN GLOBAL_T RATE_BOUND ACK_HIGH_PRIO ENABLE_PFC RANDOM_SEED \
    PAUSE_TIME ENABLE_TRACE";

/// Keys that name outputs, belong to other algorithms, or have no effect in ns-3 either.
const IGNORED: &str = "TRACE_FILE TRACE_OUTPUT_FILE FCT_OUTPUT_FILE PFC_OUTPUT_FILE QLEN_MON_FILE QLEN_MON_START \
    QLEN_MON_END DCTCP_RATE_AI FAST_REACT U_TARGET MI_THRESH INT_MULTI MULTI_RATE SAMPLE_FEEDBACK PINT_LOG_BASE PINT_PROB \
    L2_CHUNK_SIZE USE_DYNAMIC_PFC_THRESHOLD DATA_RATE LINK_DELAY";

/// Keys of which Weir models one value only, and why.
const FIXED: [(&str, f64, &str); 6] = [
    ("L2_ACK_INTERVAL", 1.0, "acknowledges every packet"),
    ("L2_BACK_TO_ZERO", 0.0, "goes back to the lost packet"),
    ("ERROR_RATE_PER_LINK", 0.0, "has links that lose no packets"),
    ("LINK_DOWN", 0.0, "has links that never fail"),
    ("LB_MODE", 0.0, "balances load by ECMP"),
    ("ENABLE_IRN", 0.0, "recovers by go-back-N"),
];

fn is_known(key: &str) -> bool {
    let fixed = FIXED.iter().map(|(key, ..)| *key);
    HONOURED.split_whitespace().chain(IGNORED.split_whitespace()).chain(fixed).any(|known| known == key)
}

/// Whether text is written as ns-3's keys are.
pub(crate) fn is_key(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_uppercase()) && !text.contains(|letter: char| letter.is_lowercase())
}

/// Each key's words. The last setting of a key wins.
pub(super) struct Config<'a>(BTreeMap<&'a str, Vec<Word<'a>>>);

impl<'a> Config<'a> {
    pub fn parse(text: &'a str, assignments: &[&'a Assignment], warnings: &mut Vec<String>) -> Result<Self, String> {
        let (mut config, mut words) = (Self(BTreeMap::new()), Words::new(text));
        let (mut comment, mut skipped) = (0, Vec::<Word>::new());
        while let Ok(word) = words.word("a key") {
            let Word { text: key, line } = word;
            if is_known(key) {
                if line == comment {
                    warnings.push(format!("line {line}: ns-3 has no comments, so {key} takes effect"));
                }
                config.read(key, &mut words)?;
            } else if key.starts_with(['#', '/']) {
                comment = line;
            } else if line != comment && skipped.last().is_none_or(|last| last.line != line) {
                skipped.push(word);
            }
        }
        if !skipped.is_empty() {
            let names: Vec<_> =
                skipped.iter().take(20).map(|word| format!("{:?} (line {})", word.text, word.line)).collect();
            warnings.push(format!("these are not keys that Weir knows, and are skipped: {}", names.join(", ")));
        }
        for Assignment { key, value } in assignments {
            if !is_known(key) {
                return Err(format!("--set {key}: ns-3's config has no such key"));
            }
            let mut words = Words::given(value, key.ends_with("_FILE"));
            config.read(key, &mut words).map_err(|error| format!("--set {error}"))?;
            if let Some(word) = words.peek() {
                return Err(format!("--set {key}: {:?} is one word too many", word.text));
            }
        }
        for (key, only, why) in FIXED {
            if config.get(key)?.is_some_and(|value: f64| value != only) {
                return Err(format!("{key} must be {only}: Weir {why}"));
            }
        }
        Ok(config)
    }

    fn read(&mut self, key: &'a str, words: &mut Words<'a>) -> Result<(), String> {
        let values = match key {
            "LINK_DOWN" => Ok(3),
            _ if key.ends_with("_MAP") => words.read("the number of rates").map(|pairs: u16| 2 * usize::from(pairs)),
            _ => Ok(1),
        };
        let values =
            values.and_then(|count| (0..count).map(|_| words.word("its value")).collect::<Result<Vec<_>, _>>());
        let values = values.map_err(|error| format!("{key}: {error}"))?;
        if let Some(word) = values.iter().find(|word| is_known(word.text)) {
            return Err(format!("{key}: {}", word.unexpected("its value")));
        }
        self.0.insert(key, values);
        Ok(())
    }

    pub fn word(&self, key: &str) -> Option<Word<'a>> {
        self.0.get(key)?.first().copied()
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Result<Option<T>, String> {
        let what = if key.contains("RATE_AI") || key.contains("RATE_HAI") || key == "MIN_RATE" {
            "a rate"
        } else {
            "a number"
        };
        self.word(key).map(|word| word.parse(what)).transpose().map_err(|error| format!("{key}: {error}"))
    }

    /// The key's value, or else ns-3's default if it has a usable one.
    pub fn value<T: FromStr>(&self, key: &str, default: Option<T>) -> Result<T, String> {
        self.get(key)?.or(default).ok_or_else(|| format!("{key} is missing"))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool, String> {
        Ok(self.value(key, Some(u32::from(default)))? != 0)
    }

    /// A value for each link rate.
    pub fn map<T: FromStr>(&self, key: &str) -> Result<BTreeMap<u64, T>, String> {
        let pairs = self.0.get(key).ok_or_else(|| format!("{key} is missing"))?.chunks(2);
        let pairs = pairs.map(|pair| Ok((pair[0].parse("a rate in bit/s")?, pair[1].parse("a number")?)));
        pairs.collect::<Result<_, String>>().map_err(|error| format!("{key}: {error}"))
    }
}
