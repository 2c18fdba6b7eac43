//! What an algorithm hands back to the check of the limits.

use weir_model::nic::PacedRate;

/// What a law has made of an event, as the commit port must show it.
pub(in crate::nic::check) struct Applied {
    pub rate: PacedRate,
    pub window: u32,
    pub follows_notices: bool,
    pub update: bool,
    pub is_bottleneck: bool,
    pub excused: bool,
}
