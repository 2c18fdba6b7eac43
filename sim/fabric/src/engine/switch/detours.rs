//! Deflection in the model's switch.

use weir_model::switch::deflection::{Deflector, Detour};
use weir_model::units::{Bytes, Time};

use super::routes::Routes;
use crate::engine::arrival::Arrival;
use crate::engine::port::Port;
use crate::{Kind, Plan, SwitchPlan};

pub(super) struct Detours {
    ageing: Time,
    /// For each output, the queue above which it is long.
    thresholds: Vec<Bytes>,
    inputs: Vec<Deflector>,
}

impl Detours {
    /// Those of a switch in a fabric where messages have tokens.
    pub(super) fn new(plan: &Plan, switch: &SwitchPlan) -> Option<Self> {
        let deflection = &plan.setup().deflection;
        plan.deflects().then(|| Self {
            ageing: deflection.ageing,
            thresholds: switch.ports.iter().map(|port| port.deflection_threshold).collect(),
            inputs: vec![Deflector::new(deflection.entries); switch.ports.len()],
        })
    }

    /// The way that a packet takes in the place of its `usual` output, if it is deflected.
    #[inline]
    pub(super) fn route(
        &mut self,
        plan: &Plan,
        routes: &Routes,
        outputs: &[Port],
        Arrival { stamp, packet }: &Arrival,
        usual: usize,
    ) -> Option<Detour> {
        let deflector = &mut self.inputs[usize::from(stamp.port())];
        if packet.kind != Kind::Data || packet.tokens() == 0 && deflector.is_empty() {
            return None;
        }
        let is_long = |port: u16| {
            outputs[usize::from(port)].lanes[usize::from(packet.lane)].bytes > self.thresholds[usize::from(port)]
        };
        let (dest, period) = (plan.destination(packet), stamp.time().0 / self.ageing.0);
        let detour = deflector.route(period, (dest, &plan.bth(packet)), usual as u16, routes.ports(dest), is_long);
        // A reroute may have taken its port out of the route since the message began.
        detour.filter(|detour| routes.ports(dest).contains(&detour.port))
    }
}
