//! Which cycles of a replay need no simulating.
//!
//! Between frames the core only sweeps its QPs, in a pattern that repeats. A whole number of sweeps can be skipped by
//! moving its time on, and every decision still falls in the cycle in which it would have.

use weir_cosim::Error;
use weir_cosim::nic::NicNode;
use weir_model::nic::DcqcnSettings;
use weir_model::units::{Cycles, Time};

/// The core has acted on a frame this many cycles after its end.
const LATENCY: u64 = 48;

/// The most lateness of a timer that one visit makes up.
const CATCH_UP: Time = Time::us(255);

/// The sweep has ended a QP's CNP spacing this long after a frame. It must do so before the time wraps.
const SPACING: Time = Time::us(100);

/// Alpha is 0 this long after a CNP, in whatever steps it has decayed. Until then, its last bits depend on the steps.
pub(super) fn alpha_lifetime(dcqcn: &DcqcnSettings) -> Time {
    let periods = f64::from(u16::MAX).ln() / (1024.0 / f64::from(dcqcn.dce_tcp_g)).ln();
    Time::us((periods as u64 + 8) * u64::from(dcqcn.dce_tcp_rtt))
}

pub(super) struct Idle {
    alpha_period: Time,
    /// The cycles skipped so far.
    pub skipped: Cycles,
    /// No cycle before this one is skipped. It counts those that were.
    busy_until: Cycles,
    /// When the latest frame has left its wire.
    last_frame: Time,
    /// The end of a global pause, which the core counts in cycles and not by its time.
    paused_until: Time,
    /// Until then, a cut may depend on alpha.
    alpha_matters_until: Time,
}

impl Idle {
    pub fn new(dcqcn: &DcqcnSettings) -> Self {
        Self {
            alpha_period: Time::us(dcqcn.dce_tcp_rtt.into()),
            skipped: Cycles(0),
            busy_until: Cycles(0),
            last_frame: Time(0),
            paused_until: Time(0),
            alpha_matters_until: Time(0),
        }
    }

    /// A frame, of either direction, keeps the core busy until `end`.
    pub fn frame_until(&mut self, node: &NicNode, end: Time) {
        self.last_frame = self.last_frame.max(end);
        self.busy_until = self.busy_until.max(Cycles::covering(end) + Cycles(LATENCY) + node.sweep_period());
    }

    /// The core's count may run 2% slow at the lowest line rate.
    pub fn paused(&mut self, from: Time, length: Time) {
        self.paused_until = from + length + Time(length.0 / 50) + Time::us(1);
    }

    pub fn alpha_matters_until(&mut self, time: Time) {
        self.alpha_matters_until = self.alpha_matters_until.max(time);
    }

    /// Skips what it can from the cycle `now` up to the time of the next frame.
    pub fn skip(&mut self, node: &mut NicNode, now: Cycles, next_frame: Time) -> Result<(), Error> {
        if now < self.busy_until || now.time() < self.paused_until {
            return Ok(());
        }
        let (sweep, decision) = (node.sweep_period().0, node.until_next_decision());
        // The longest that a QP may go without a visit.
        let stride = match decision {
            Some(_) if now.time() < self.alpha_matters_until => Some(self.alpha_period),
            None if now.time() > self.last_frame + SPACING => None,
            _ => Some(CATCH_UP),
        };
        let limits = [
            Some(Cycles::covering(next_frame).0.saturating_sub(now.0)),
            decision.map(|cycles| cycles.0),
            stride.map(|stride| Cycles::covering(stride).0.saturating_sub(sweep + 1)),
        ];
        let cycles = Cycles(limits.into_iter().flatten().min().unwrap_or(0) / sweep * sweep);
        // Asking takes as long as there are QPs, and so does a sweep of many.
        self.busy_until = now + cycles + Cycles(if cycles.0 > 0 { sweep } else { sweep / 8 });
        self.skipped += cycles;
        if cycles.0 > 0 { node.skip(cycles) } else { Ok(()) }
    }
}
