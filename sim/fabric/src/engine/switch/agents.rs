//! The algorithms' agents in one switch.

use weir_model::switch::ecmp_hash;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;
use weir_setup::algorithm::{Counters, Enqueued, SwitchAgent, SwitchSite};

use crate::engine::arrival::Arrival;
use crate::{Control, Packet, Plan, SwitchPlan};

pub(super) struct Agents {
    all: Vec<(Control, Box<dyn SwitchAgent>)>,
    hash_seed: u32,
}

impl Agents {
    pub(super) fn new(plan: &Plan, node: NodeId, switch: &SwitchPlan) -> Self {
        let site = SwitchSite { node, ports: plan.topology().ports(node) };
        let all = plan.algorithms().filter_map(|(control, it)| Some((control, it.switch_agent(&site)?)));
        Self { all: all.collect(), hash_seed: switch.hash_seed }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A data packet is admitted to an output where `queue` waits. Gives `send` each notice for its sender.
    #[inline]
    pub(super) fn on_enqueue(
        &mut self,
        plan: &Plan,
        Arrival { stamp, packet }: &Arrival,
        (output, queue): (usize, Bytes),
        counters: &mut Counters,
        mut send: impl FnMut(Packet),
    ) {
        let mut enqueued = Enqueued {
            now: stamp.time(),
            input: stamp.port(),
            output: output as u16,
            priority: packet.lane,
            len: Bytes(packet.len.into()),
            queue,
            is_own: false,
            flow_hash: ecmp_hash(plan.addresses(packet.to, packet.kind).flow_key(), self.hash_seed),
            dest_qp: plan.qpn(packet.to),
        };
        for (control, agent) in &mut self.all {
            enqueued.is_own = plan.is_under(packet.to, *control);
            if let Some(notice) = agent.on_enqueue(&enqueued, counters) {
                send(Packet::of_notice(packet.to.peer(), notice));
            }
        }
    }

    #[inline]
    pub(super) fn on_dequeue(&mut self, output: usize, now: Time, frame: Bytes) {
        self.all.iter_mut().for_each(|(_, agent)| agent.on_dequeue(output as u16, now, frame));
    }
}
