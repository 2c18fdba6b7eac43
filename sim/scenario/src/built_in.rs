//! The scenarios that need no file.

macro_rules! scenarios {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../scenarios/", $name, ".toml")))),*]
    };
}

/// Each one's name and text.
pub(crate) const BUILT_IN: [(&str, &str); 41] = scenarios![
    "demo",
    "incast",
    "leaf-spine-32",
    "websearch-32",
    "hadoop-320",
    "fat-tree-8192",
    "mix",
    "irregular",
    "all-reduce",
    "ring-deadlock",
    "updown-trap",
    "lossy-incast",
    "lossy-victim",
    "lossy-websearch",
    "long-flows",
    "parking-lot",
    "disturbed",
    "staggered",
    "dart-clos",
    "dart-local",
    "dart-spread",
    "small-messages",
    "light-streams",
    "slow-senders",
    "rate-limited",
    "slow-uplink",
    "dead-senders",
    "uplink-burst",
    "far-host",
    "long-link",
    "long-haul",
    "random-loss",
    "mixed-rates",
    "mixed-delays",
    "both-ways",
    "many-qps",
    "departures",
    "all-to-all",
    "oversubscribed",
    "failed-link",
    "fan-in"
];

/// A scenario that needs no file.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct BuiltIn {
    /// What `weir run` knows it by.
    pub name: &'static str,
    /// What it says of itself.
    pub description: String,
    /// Its TOML.
    #[serde(skip)]
    pub text: &'static str,
}

impl BuiltIn {
    /// The one of that name, however it is spelt.
    pub fn named(name: &str) -> Result<Self, String> {
        let name = weir_input::names::find(name, "built-in scenario", BUILT_IN.iter().map(|(name, _)| *name))?;
        Ok(Self::all().find(|scenario| scenario.name == name).expect("it is one of them"))
    }

    /// Every one. None is loaded for this.
    pub fn all() -> impl Iterator<Item = Self> {
        BUILT_IN.into_iter().map(|(name, text)| {
            let keys: toml::Table = text.parse().expect("a built-in scenario is TOML");
            Self { name, description: keys["description"].as_str().unwrap_or_default().into(), text }
        })
    }
}
