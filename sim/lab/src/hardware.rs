//! Runs in which some nodes are hardware.

use weir_fabric::{Fabric, Outcome, Plan};

use crate::{Error, Options, Rtl};

/// Runs `fabric` with the nodes of `plan.setup().external` as hardware, and writes the hardware's own files to
/// `options.out`. A mismatch is no error here: it goes in [`Rtl::mismatch`].
pub(crate) fn run(_plan: &Plan, _fabric: Fabric, _options: &Options) -> Result<(Outcome, Rtl), Error> {
    Err(Error::Input("hardware nodes are unavailable in this build; add --rtl none".into()))
}
