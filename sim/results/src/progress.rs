//! How far a run has got, roughly.

use weir_fabric::{Fabric, Plan, View};

use super::timeline::{least_end, times};

const WHOLE: u64 = 1000;

/// Tells `on_progress` the share of the packets that has arrived, or of the time that has passed.
pub(crate) fn watch<'f>(plan: &Plan, on_progress: fn(u64, u64), fabric: Fabric<'f>) -> Fabric<'f> {
    let (setup, start) = (plan.setup(), plan.first_start());
    let packets: f64 = setup.flows.iter().map(|flow| flow.packets(setup.mtu) as f64).sum();
    // Background flows may never end, so their packets say nothing.
    let end = if setup.flows.iter().any(|flow| flow.background) { least_end(plan) } else { setup.stop };
    fabric.sample(times(plan, start, None), move |view: &View| {
        let arrived = view.counters().data_packets.saturating_sub(view.counters().retransmissions) as f64 / packets;
        let passed = (view.now() - start).0 as f64 / end.0.saturating_sub(start.0).max(1) as f64;
        on_progress((arrived.max(passed).min(0.99) * WHOLE as f64) as u64, WHOLE);
    })
}
