//! ENCC in a switch: each output's gauge, each input's flows, and the notices that they draw.

use weir_model::frame::Notice;
use weir_model::nic::Tick;
use weir_model::switch::encc::{FIRST_STEP, Gauge, SLOTS, STEPS, Scale, Slot, place};
use weir_model::units::{Bytes, Time};
use weir_setup::algorithm::{Counters, Enqueued, SwitchAgent};

struct Output {
    gauge: Gauge,
    scale: Scale,
    /// The step that the gauge is in.
    step: u64,
}

impl Output {
    /// Most packets come within the same step, which takes no division to see.
    fn catch_up(&mut self, now: Time, step: Time) {
        if now.0 >= (self.step + 1) * step.0 {
            let present = now.0 / step.0;
            self.gauge.advance(&self.scale, present - std::mem::replace(&mut self.step, present));
        }
    }
}

pub(super) struct Notifier {
    priorities: u8,
    step: Time,
    outputs: Vec<Output>,
    /// Empty until an input has a flow.
    inputs: Vec<Vec<Slot>>,
}

impl Notifier {
    pub(super) fn new(priorities: u8, round_trip: Tick, scales: impl ExactSizeIterator<Item = Scale>) -> Self {
        Self {
            priorities,
            step: Time(round_trip.time().0 / u64::from(STEPS)),
            inputs: vec![Vec::new(); scales.len()],
            outputs: scales.map(|scale| Output { gauge: Gauge::default(), scale, step: 0 }).collect(),
        }
    }
}

impl SwitchAgent for Notifier {
    fn on_enqueue(&mut self, packet: &Enqueued, _: &mut Counters) -> Option<Notice> {
        if self.priorities >> packet.priority & 1 == 0 {
            return None;
        }
        let (output, slots) =
            (&mut self.outputs[usize::from(packet.output)], &mut self.inputs[usize::from(packet.input)]);
        output.catch_up(packet.now, self.step);
        slots.resize(SLOTS, Slot::default());
        let Output { gauge, scale, step } = output;
        let ((index, tag), load) = (place(packet.flow_hash, packet.dest_qp), gauge.load(scale, packet.queue));
        let sighting = slots[index].sight(tag, FIRST_STEP + *step, gauge.elapsed(), load);
        if sighting.is_new {
            gauge.count();
        }
        sighting.is_told.then(|| Notice::new(load, gauge.share(scale)))
    }

    fn on_dequeue(&mut self, output: u16, now: Time, frame: Bytes) {
        let output = &mut self.outputs[usize::from(output)];
        output.catch_up(now, self.step);
        output.gauge.send(frame);
    }
}
