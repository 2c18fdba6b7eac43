//! What a switch keeps out of its pool for the frames that arrive while a pause takes effect.

use weir_model::switch::{Pool, slowest_response};
use weir_model::units::{Bytes, Time};
use weir_routing::Link;

use super::SwitchPort;
use crate::{Headroom, Plan};

/// The standard's headroom gives way rather than leave a pool of less than this.
const LEAST_POOL: u64 = 64 << 10;

/// Gives each port its headroom. Returns the pool that is left, and how much of the standard's headroom did not fit.
pub(super) fn set_aside(plan: &Plan, ports: &mut [SwitchPort]) -> Result<(Pool, Bytes), String> {
    let (switch, own_response) = (&plan.setup().switch, Time::ns(500));
    for SwitchPort { link: Link { rate, delay, .. }, is_in_use, allowance, .. } in &mut *ports {
        allowance.headroom = match switch.headroom {
            _ if !*is_in_use => Bytes(0),
            Headroom::ThreeDelays => allowance.headroom,
            Headroom::Fixed(bytes) if bytes <= switch.buffer => bytes,
            Headroom::Fixed(bytes) => return Err(format!("a headroom of {bytes} is more than its whole buffer")),
            _ => Bytes(rate.bytes_in(*delay + *delay + own_response).0 + 3 * plan.longest_frame.0),
        };
    }
    let in_use = || ports.iter().filter(|port| port.is_in_use).map(|port| &port.allowance);
    let mut pool = Pool::left_of(switch.buffer, in_use()).ok_or_else(|| {
        let needed = Bytes(in_use().map(|allowance| allowance.set_aside().0).sum());
        format!("its buffer of {} is less than the {needed} that its ports' reserves and headroom take", switch.buffer)
    })?;
    let is_standard = switch.pfc && switch.headroom == Headroom::Standard;
    let more = |SwitchPort { link, is_in_use, .. }: &SwitchPort| {
        u64::from(is_standard && *is_in_use)
            * slowest_response(link.rate).0.saturating_sub(link.rate.bytes_in(own_response).0)
    };
    let wanted: u64 = ports.iter().map(more).sum();
    let granted = wanted.min(pool.size.0.saturating_sub(LEAST_POOL));
    for port in ports {
        let share = Bytes((u128::from(more(port)) * u128::from(granted) / u128::from(wanted.max(1))) as u64);
        (port.allowance.headroom, pool.size) = (port.allowance.headroom + share, pool.size - share);
    }
    Ok((pool, Bytes(wanted - granted)))
}
