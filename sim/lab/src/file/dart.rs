//! A scenario's `[dart]` and `[deflection]`.

use serde::Deserialize;
use weir_fabric::Setup;
use weir_model::units::{Bytes, Time};

use super::text::{Share, Text};
use super::{plain, set};

#[derive(Default, Deserialize)]
pub(super) struct Apportioning {
    round_trip: Option<Text<Time>>,
    linger: Option<Text<Time>>,
    ageing: Option<Text<Time>>,
    spacing: Option<Text<Time>>,
    spacing_per_qp: Option<Text<Time>>,
    refresh: Option<Text<Time>>,
    probe: Option<Text<Time>>,
    full: Option<Text<Share>>,
    hold: Option<Text<Time>>,
    drain_shift: Option<u32>,
}

impl Apportioning {
    pub fn apply(&self, Setup { dart, .. }: &mut Setup) {
        [dart.round_trip, dart.linger, dart.ageing, dart.spacing, dart.refresh, dart.probe, dart.hold] =
            [&self.round_trip, &self.linger, &self.ageing, &self.spacing, &self.refresh, &self.probe, &self.hold]
                .map(plain);
        dart.spacing_per_qp = plain(&self.spacing_per_qp);
        set(&mut dart.full, plain(&self.full).map(|share| share.0));
        set(&mut dart.drain_shift, self.drain_shift);
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Deflection {
    enabled: Option<bool>,
    short: Option<Text<Bytes>>,
    tokens: Option<u8>,
    threshold: Option<Text<Bytes>>,
    entries: Option<usize>,
    ageing: Option<Text<Time>>,
}

impl Deflection {
    pub fn apply(&self, Setup { deflection, .. }: &mut Setup) {
        (deflection.enabled, deflection.threshold) = (self.enabled, plain(&self.threshold));
        set(&mut deflection.short, plain(&self.short));
        set(&mut deflection.tokens, self.tokens);
        set(&mut deflection.entries, self.entries);
        set(&mut deflection.ageing, plain(&self.ageing));
    }
}
