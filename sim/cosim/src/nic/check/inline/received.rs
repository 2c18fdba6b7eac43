//! The frames that reach the engine.

use crate::Error;
use crate::nic::check::Cycle;
use crate::nic::check::owed::Timed;
use crate::nic::ports::Beats;
use std::collections::VecDeque;
use weir_bench::Bench;
use weir_model::inline::{InlineCounters, InlineSettings, is_feedback};

/// From a frame's last beat at the MAC to that at the engine.
const LATENCY: u64 = 3;

pub(super) struct ReceivedCheck {
    input: Beats,
    output: Beats,
    /// Whether each frame that has yet to end is kept from the engine.
    are_filtered: VecDeque<bool>,
    beats: VecDeque<([u8; 64], [u64; 3])>,
    /// When each frame among those beats must have ended.
    deadlines: Timed<()>,
}

impl ReceivedCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        let (input, output) = (Beats::new(bench, "s_axis_rx")?, Beats::new(bench, "m_axis_rx")?);
        Ok(Self { input, output, are_filtered: VecDeque::new(), beats: VecDeque::new(), deadlines: Timed::default() })
    }

    pub(super) fn will_receive(&mut self, settings: &InlineSettings, frame: &[u8], counters: &mut InlineCounters) {
        let is_filtered = settings.filter_feedback == 1 && is_feedback(frame);
        counters.rx_filtered += u32::from(is_filtered);
        self.are_filtered.push_back(is_filtered);
    }

    #[inline]
    pub(super) fn check(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        let (bench, now) = (cycle.bench, cycle.now);
        let (passed, is_due) = (self.output.beat(bench), self.deadlines.due(now).is_some());
        if passed.is_some() || is_due {
            cycle.checker.same("the beat passed to the engine", &self.beats.pop_front(), &passed)?;
            cycle.checker.same("whether that ends its frame now", is_due, bench.get_bit(self.output.tlast))?;
        }
        if let Some(beat) = self.input.beat(bench) {
            let (is_kept, is_last) = (!self.are_filtered[0], bench.get_bit(self.input.tlast));
            self.beats.extend(is_kept.then_some(beat));
            if is_kept && is_last {
                self.deadlines.push(now + LATENCY, ());
            }
            if is_last {
                self.are_filtered.pop_front();
            }
        }
        Ok(())
    }
}
