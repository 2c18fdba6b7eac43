//! The scenarios that need no file.

macro_rules! scenarios {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../scenarios/", $name, ".toml")))),*]
    };
}

/// Each one's name and text.
pub(crate) const BUILT_IN: [(&str, &str); 21] = scenarios![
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
    "dart-spread"
];
