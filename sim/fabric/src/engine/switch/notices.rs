//! ENCC in the model's switch: each output's gauge, each input's flows, and the notices that they draw.

use weir_model::frame::Notice;
use weir_model::switch::ecmp_hash;
use weir_model::switch::encc::{FIRST_STEP, Gauge, SLOTS, STEPS, Scale, Slot, place};
use weir_model::units::{Bytes, Time};

use crate::engine::arrival::Arrival;
use crate::{Kind, Plan, SwitchPlan};

struct Output {
    gauge: Gauge,
    scale: Scale,
    /// The step that the gauge is in.
    step: u64,
}

pub(super) struct Notices {
    priorities: u8,
    step: Time,
    hash_seed: u32,
    outputs: Vec<Output>,
    /// Empty until an input has a flow.
    inputs: Vec<Vec<Slot>>,
}

impl Notices {
    /// Those of a switch that sends any.
    pub fn new(plan: &Plan, switch: &SwitchPlan) -> Option<Self> {
        let outputs = switch.ports.iter().map(|port| Output { gauge: Gauge::default(), scale: port.scale, step: 0 });
        (switch.notice_priorities != 0).then(|| Self {
            priorities: switch.notice_priorities,
            step: Time(plan.encc_round_trip().time().0 / u64::from(STEPS)),
            hash_seed: switch.hash_seed,
            outputs: outputs.collect(),
            inputs: vec![Vec::new(); switch.ports.len()],
        })
    }

    fn catch_up(&mut self, output: usize, now: Time) {
        let Output { gauge, scale, step } = &mut self.outputs[output];
        let present = now.0 / self.step.0;
        gauge.advance(scale, present - std::mem::replace(step, present));
    }

    /// A frame starts to leave.
    pub fn send(&mut self, output: usize, now: Time, frame: Bytes) {
        self.catch_up(output, now);
        self.outputs[output].gauge.send(frame);
    }

    /// A data packet is admitted to an output where `queue` waits. Returns the notice for its sender, if one is due.
    pub fn admit(
        &mut self,
        plan: &Plan,
        Arrival { stamp, packet }: &Arrival,
        output: usize,
        queue: Bytes,
    ) -> Option<Notice> {
        if self.priorities >> packet.lane & 1 == 0 || packet.kind != Kind::Data {
            return None;
        }
        self.catch_up(output, stamp.time());
        let (Output { gauge, scale, step }, slots) =
            (&mut self.outputs[output], &mut self.inputs[usize::from(stamp.port())]);
        slots.resize(SLOTS, Slot::default());
        let hash = ecmp_hash(plan.addresses(packet.to, packet.kind).flow_key(), self.hash_seed);
        let ((index, tag), load) = (place(hash, plan.qpn(packet.to)), gauge.load(scale, queue));
        let sighting = slots[index].sight(tag, FIRST_STEP + *step, gauge.elapsed(), load);
        if sighting.is_new {
            gauge.count();
        }
        sighting.is_told.then(|| Notice::new(load, gauge.share(scale)))
    }
}
