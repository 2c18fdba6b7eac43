//! Where the pacer is in its round of ageing, which takes a cycle from other events and runs on while it is idle.

/// From one QP's ageing to the next one's, in an idle pacer.
const PERIOD: u64 = 129;

/// More cycles than an ageing takes to commit.
const LATENCY: u64 = 16;

#[derive(Default)]
pub(in crate::nic::check) struct Ageing {
    /// The QPs of a round.
    pub(super) capacity: u64,
    /// The cycle of the latest commit, and its QP.
    pub(super) last: (u64, u64),
}

impl Ageing {
    /// Whether the next has yet to begin.
    #[inline]
    pub(crate) fn is_resting(&self, now: u64) -> bool {
        now - self.last.0 < PERIOD - LATENCY
    }

    /// Whether that will hold in `cycle`, if the pacer stays idle.
    pub(crate) fn would_rest(&self, cycle: u64) -> bool {
        (cycle - self.last.0) % PERIOD < PERIOD - LATENCY
    }

    /// The cycle in which an idle pacer next commits the ageing of a QP.
    pub(super) fn next_of(&self, qp: u64) -> u64 {
        self.last.0 + PERIOD * ((qp + self.capacity - self.last.1 - 1) % self.capacity + 1)
    }

    /// Passes over idle `cycles`, at both ends of which it rests. Returns what its count of cycles and its QP gain.
    pub(crate) fn skip(&mut self, now: u64, cycles: u64) -> [u64; 2] {
        let (then, qp) = self.last;
        let aged = (now + cycles - then) / PERIOD;
        self.last = (then + aged * PERIOD, (qp + aged) % self.capacity);
        let next = |qp| (qp + 1) % self.capacity;
        [cycles.wrapping_sub(aged * PERIOD), next(self.last.1).wrapping_sub(next(qp))]
    }
}
