//! The pulse by which a core's port counts the quanta of its pauses. It runs on while the port is idle.

/// What its phase gains in so many `cycles`, on a link of `mbps` and a clock whose period is in 2^-32 us.
pub(crate) fn phase_gain(mbps: u64, clock_period: u64, cycles: u64) -> u64 {
    let step = (mbps * (clock_period >> 9)) >> 16;
    // At a quantum or more in each cycle, the phase stands still.
    if step >> 16 == 0 { step.wrapping_mul(cycles) % (1 << 16) } else { 0 }
}
