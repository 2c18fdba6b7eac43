//! The verb of a flow, by name.

use std::str::FromStr;

use weir_fabric::Verb;
use weir_input::names::choose;

/// A verb, in any case: RDMA's are usually written in capitals.
#[derive(Clone, Copy)]
pub(super) struct VerbName(pub Verb);

impl FromStr for VerbName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, "verb", &[("write", Verb::Write), ("send", Verb::Send), ("read", Verb::Read)]).map(Self)
    }
}
