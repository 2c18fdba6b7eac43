//! The ports of a design, as its benches and recordings know them.

use verilator_bindgen::Port;

use crate::Error;

/// A design's ports. Each but the clocks has a handle.
pub(crate) struct Ports {
    pub top_name: String,
    pub clocks: Vec<String>,
    pub top: Vec<(weir_export::Port, Port)>,
    pub nested: Vec<(weir_export::Port, Port)>,
    /// The path of each of the design's [`Counters`](crate::Counters), and how far it runs ahead.
    pub leads: Vec<(String, Port)>,
}

impl Ports {
    pub(crate) fn find(&self, name: &str) -> Result<Port, Error> {
        self.top.iter().find(|(port, _)| port.name == name).map(|&(_, handle)| handle).ok_or_else(|| {
            let names: Vec<_> = self.top.iter().map(|(port, _)| port.name.as_str()).collect();
            Error::Usage(format!("{} has no port `{name}`; it has {}", self.top_name, names.join(", ")))
        })
    }
}

/// A port's value as text.
pub(crate) fn hexadecimal(words: &[u64]) -> String {
    let digits: String = words.iter().rev().map(|word| format!("{word:016x}")).collect();
    format!("{:0>1}", digits.trim_start_matches('0'))
}
