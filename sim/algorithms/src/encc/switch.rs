//! ENCC in a switch: each output's gauge, each input's flows, and the notices that they draw.

use weir_model::frame::Notice;
use weir_model::nic::Tick;
use weir_model::switch::encc::{FIRST_STEP, FairRate, FlowTable, Gauge, STEPS, Scale};
use weir_model::units::{Bytes, Time};
use weir_setup::algorithm::{Counters, Enqueued, SwitchAgent};

struct Output {
    gauge: Gauge,
    fair: FairRate,
    scale: Scale,
    /// The step that the gauge is in.
    step: u64,
}

impl Output {
    /// Most packets come within the same step, which takes no division to see.
    fn catch_up(&mut self, now: Time, step: Time) {
        if now.0 >= (self.step + 1) * step.0 {
            let present = now.0 / step.0;
            let Self { gauge, fair, scale, step } = self;
            gauge.advance(scale, present - std::mem::replace(step, present), |gauge| {
                fair.end_period(scale, fair.share(gauge.equal_share(scale)), gauge.load(scale, Bytes(0)));
            });
        }
    }
}

pub(super) struct Notifier {
    priorities: u8,
    step: Time,
    outputs: Vec<Output>,
    inputs: Vec<FlowTable>,
}

impl Notifier {
    pub(super) fn new(
        priorities: u8,
        round_trip: Tick,
        spacing: u8,
        scales: impl ExactSizeIterator<Item = Scale>,
    ) -> Self {
        Self {
            priorities,
            step: Time(round_trip.time().0 / u64::from(STEPS)),
            inputs: vec![FlowTable::new(spacing); scales.len()],
            outputs: scales
                .map(|scale| Output { gauge: Gauge::default(), fair: FairRate::default(), scale, step: 0 })
                .collect(),
        }
    }
}

impl SwitchAgent for Notifier {
    fn on_enqueue(&mut self, packet: &Enqueued, _: &mut Counters) -> Option<Notice> {
        if self.priorities >> packet.priority & 1 == 0 {
            return None;
        }
        let (output, flows) =
            (&mut self.outputs[usize::from(packet.output)], &mut self.inputs[usize::from(packet.input)]);
        output.catch_up(packet.now, self.step);
        let Output { gauge, fair, scale, step } = output;
        let load = gauge.load(scale, packet.queue);
        fair.observe(load);
        let sighting = flows.sight(packet.flow_hash, packet.dest_qp, FIRST_STEP + *step, gauge.elapsed(), load);
        if sighting.is_new {
            gauge.count(packet.len);
        }
        sighting.is_told.then(|| Notice::new(load, fair.share(gauge.equal_share(scale))))
    }

    fn on_dequeue(&mut self, output: u16, now: Time, frame: Bytes) {
        let output = &mut self.outputs[usize::from(output)];
        output.catch_up(now, self.step);
        output.gauge.send(frame);
    }
}
