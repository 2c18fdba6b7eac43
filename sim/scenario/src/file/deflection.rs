//! A scenario's `[deflection]`.

use serde::Deserialize;
use weir_fabric::Setup;
use weir_input::text::Text;
use weir_model::units::{Bytes, Time};

use super::{plain, set};

#[derive(Default, Deserialize)]
pub(super) struct Keys {
    enabled: Option<bool>,
    short: Option<Text<Bytes>>,
    tokens: Option<u8>,
    threshold: Option<Text<Bytes>>,
    entries: Option<usize>,
    ageing: Option<Text<Time>>,
}

impl Keys {
    pub(super) fn apply(&self, Setup { deflection, .. }: &mut Setup) {
        (deflection.enabled, deflection.threshold) = (self.enabled, plain(&self.threshold));
        set(&mut deflection.short, plain(&self.short));
        set(&mut deflection.tokens, self.tokens);
        set(&mut deflection.entries, self.entries);
        set(&mut deflection.ageing, plain(&self.ageing));
    }
}
