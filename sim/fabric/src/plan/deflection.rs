//! Which flows' messages get tokens for deflection.

use weir_input::ensure;
use weir_model::frame::Bth;
use weir_model::units::Time;
use weir_routing::Tables;

use super::Plan;
use crate::{Flow, Framing, Setup, Verb};

/// Returns whether any message may get tokens.
pub(super) fn check(setup: &Setup, tables: &Tables) -> Result<bool, String> {
    let deflection = &setup.deflection;
    ensure((1..=Bth::MOST_TOKENS).contains(&deflection.tokens), || "a message must get from 1 to 7 tokens".into())?;
    ensure(deflection.ageing >= Time::us(1), || "deflection's ageing must be at least 1 us".into())?;
    let deflects = setup.flows.iter().any(|flow| may_deflect(setup, tables, flow));
    ensure(!deflects || setup.framing == Framing::Roce, || "deflection needs RoCE framing, not ns-3's".into())?;
    Ok(deflects)
}

/// Tokens hold up the next message, so one whose path has no fork gets none.
fn may_deflect(setup: &Setup, tables: &Tables, flow: &Flow) -> bool {
    let is_asked_for = setup.algorithm(flow.control).is_some_and(|algorithm| algorithm.traits.deflects);
    let forks = |node| node != flow.to && tables.next_hops(&setup.topology, node, flow.to).len() > 1;
    let has_fork =
        || tables.path(&setup.topology, flow.from, flow.to).into_iter().flatten().any(|port| forks(port.peer));
    let is_short = flow.size <= setup.deflection.short && flow.verb != Verb::Read;
    setup.deflection.enabled.unwrap_or(is_asked_for) && is_short && has_fork()
}

impl Plan {
    /// Whether a flow's message gets tokens if it is alone on its QP.
    pub(crate) fn may_deflect(&self, flow: usize) -> bool {
        may_deflect(&self.setup, &self.tables, &self.setup.flows[flow])
    }
}
