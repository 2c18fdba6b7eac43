//! What a QP sends.

use super::retransmit_timer::RetransmitTimer;
use crate::transport::{Requester, Responses};

/// Where a QP's packets come from.
#[allow(clippy::large_enum_variant, reason = "the large one is the usual one, and is on the hot path")]
pub(super) enum Source {
    Requests(Requester, RetransmitTimer),
    Responses(Responses),
}
