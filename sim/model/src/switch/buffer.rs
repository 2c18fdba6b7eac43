//! Shared-buffer admission with dynamic thresholds, and the pause decisions that follow from it.

use crate::units::{Bytes, Rate, Time};

/// What one ingress port may hold, for each priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowance {
    /// Held without drawing on the pool.
    pub reserve: Bytes,
    /// Held beyond the threshold, while a pause takes effect.
    pub headroom: Bytes,
    /// The threshold is the pool's free space shifted right by this.
    pub shift: u8,
    /// How far under the threshold a paused port must drain.
    pub resume_offset: Bytes,
    /// Whether the port is paused at the threshold. If not, frames beyond it are dropped and headroom is unused.
    pub lossless: bool,
}

impl Allowance {
    /// The usual lossless allowance for a link, with three one-way delays of headroom.
    pub fn for_link(rate: Rate, delay: Time) -> Self {
        let headroom = rate.bytes_in(delay + delay + delay);
        Self { reserve: Bytes(4096), headroom, shift: 3, resume_offset: Bytes(3072), lossless: true }
    }

    /// Whether one priority's queue for this port, as an output, is too short to be what fills the buffer.
    #[inline]
    pub fn is_short(&self, queue: Bytes) -> bool {
        queue < self.reserve
    }

    /// What the port keeps out of the pool.
    pub fn set_aside(&self) -> Bytes {
        if self.lossless { self.reserve + self.headroom } else { self.reserve }
    }
}

/// The part of the buffer that all ports share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pool {
    /// Its size: the buffer less what every port sets aside.
    pub size: Bytes,
    /// The sum of what every [`Account`] holds beyond its reserve, headroom aside.
    pub used: Bytes,
}

impl Pool {
    /// A frame is spared only while this much is free, which holds the longest.
    pub const MARGIN: Bytes = Bytes(1 << 14);

    /// The empty pool that `ports` leave of `buffer`, or `None` if they set aside more than all of it.
    pub fn left_of<'a>(buffer: Bytes, ports: impl IntoIterator<Item = &'a Allowance>) -> Option<Self> {
        let size = ports.into_iter().try_fold(buffer.0, |left, port| left.checked_sub(port.set_aside().0))?;
        Some(Self { size: Bytes(size), used: Bytes(0) })
    }

    /// How much of the pool one account may hold now.
    ///
    /// Accounts take the threshold as an argument because in hardware it is a few cycles old.
    #[inline]
    pub fn threshold(&self, allowance: &Allowance) -> Bytes {
        Bytes(self.size.0.saturating_sub(self.used.0) >> allowance.shift)
    }

    /// The threshold for one arriving frame. Without PFC there is none for a frame whose queue
    /// [is short](Allowance::is_short): it would be dropped for another output's congestion.
    #[inline]
    pub fn threshold_towards(&self, is_short: bool, allowance: &Allowance) -> Bytes {
        let is_spared = is_short && !allowance.lossless && self.used + Self::MARGIN <= self.size;
        if is_spared { Bytes(1 << 60) } else { self.threshold(allowance) }
    }
}

/// Where an arriving frame is charged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Admission {
    /// To the reserve and then the pool.
    Shared,
    /// Wholly to headroom.
    Headroom,
    /// Nowhere: it is dropped.
    Dropped,
}

/// The bytes of one ingress port and priority that have arrived and not yet started to leave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// In the reserve and the pool.
    held: Bytes,
    headroom: Bytes,
    paused: bool,
}

impl Account {
    /// All the bytes charged.
    pub fn total(&self) -> Bytes {
        self.held + self.headroom
    }

    /// The bytes charged to the pool.
    #[inline]
    fn shared(&self, allowance: &Allowance) -> Bytes {
        Bytes(self.held.0.saturating_sub(allowance.reserve.0))
    }

    /// Whether the sender has been told to pause.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Charges an arriving frame.
    #[inline]
    pub fn admit(&mut self, frame: Bytes, threshold: Bytes, allowance: &Allowance, pool: &mut Pool) -> Admission {
        if self.held + frame <= allowance.reserve + threshold {
            self.hold(self.held + frame, allowance, pool);
            Admission::Shared
        } else if allowance.lossless && self.headroom + frame <= allowance.headroom {
            self.headroom += frame;
            Admission::Headroom
        } else {
            Admission::Dropped
        }
    }

    /// Frees admitted bytes, headroom first. Releasing two frames together equals releasing them in turn.
    #[inline]
    pub fn release(&mut self, bytes: Bytes, allowance: &Allowance, pool: &mut Pool) {
        let from_headroom = bytes.min(self.headroom);
        self.headroom -= from_headroom;
        self.hold(self.held - (bytes - from_headroom), allowance, pool);
    }

    /// Decides after an admitted arrival whether a pause begins.
    #[inline]
    pub fn pause(&mut self, threshold: Bytes, allowance: &Allowance) -> bool {
        let full = self.headroom > Bytes(0) || self.shared(allowance) >= threshold;
        let begins = allowance.lossless && !self.paused && full;
        self.paused |= begins;
        begins
    }

    /// Decides after a release whether a pause ends.
    #[inline]
    pub fn resume(&mut self, threshold: Bytes, allowance: &Allowance) -> bool {
        let shared = self.shared(allowance);
        let drained = shared == Bytes(0) || shared + allowance.resume_offset <= threshold;
        let ends = self.paused && self.headroom == Bytes(0) && drained;
        self.paused &= !ends;
        ends
    }

    #[inline]
    fn hold(&mut self, held: Bytes, allowance: &Allowance, pool: &mut Pool) {
        pool.used -= self.shared(allowance);
        self.held = held;
        pool.used += self.shared(allowance);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Bytes = Bytes(1000);

    fn allowance() -> Allowance {
        Allowance::for_link(Rate::gbps(100), Time::us(1))
    }

    #[test]
    fn the_pool_is_what_reserves_and_headroom_leave() {
        let ports = [allowance(); 17];
        assert_eq!(Pool::left_of(Bytes(4 << 20), &ports).unwrap().size, Bytes((4 << 20) - 17 * (37_500 + 4096)));
        assert_eq!(Pool::left_of(Bytes(700_000), &ports), None);
    }

    #[test]
    fn saturated_ports_settle_at_the_published_share() {
        // With threshold = alpha * free space, k queues each reach alpha * B / (1 + k * alpha).
        let allowance = Allowance { lossless: false, ..allowance() };
        for saturated in [1, 4, 16] {
            let mut pool = Pool { size: Bytes(4_000_000), used: Bytes(0) };
            let mut accounts = vec![Account::default(); saturated];
            for turn in 0..1000 * saturated {
                accounts[turn % saturated].admit(FRAME, pool.threshold(&allowance), &allowance, &mut pool);
            }
            let share = 4_000_000 / (8 + saturated as u64);
            assert!(accounts.iter().all(|account| account.shared(&allowance).0.abs_diff(share) <= FRAME.0));
        }
    }

    #[test]
    fn bytes_fill_reserve_pool_and_headroom_and_leave_headroom_first() {
        let allowance = Allowance { reserve: Bytes(1500), headroom: Bytes(2000), ..allowance() };
        let (mut account, mut pool, threshold) = (Account::default(), Pool::default(), Bytes(4500));
        for _ in 0..6 {
            assert!(!account.pause(threshold, &allowance));
            assert_eq!(account.admit(FRAME, threshold, &allowance, &mut pool), Admission::Shared);
        }
        assert!(account.pause(threshold, &allowance) && !account.pause(threshold, &allowance));
        let rest = [(); 3].map(|()| account.admit(FRAME, threshold, &allowance, &mut pool));
        assert_eq!(rest, [Admission::Headroom, Admission::Headroom, Admission::Dropped]);

        account.release(Bytes(2000), &allowance, &mut pool);
        assert_eq!(pool.used, threshold);
        account.release(Bytes(3071), &allowance, &mut pool);
        assert!(!account.resume(threshold, &allowance));
        account.release(Bytes(1), &allowance, &mut pool);
        assert!(account.resume(threshold, &allowance) && !account.is_paused());
        account.release(account.total(), &allowance, &mut pool);
        assert_eq!((account, pool.used), (Account::default(), Bytes(0)));
    }

    #[test]
    fn only_a_lossy_frame_for_a_short_queue_passes_the_threshold_and_only_while_the_pool_has_room() {
        let (lossy, mut pool) =
            (Allowance { lossless: false, ..allowance() }, Pool { size: Bytes(116_384), used: Bytes(100_000) });
        assert!(lossy.is_short(Bytes(4095)) && !lossy.is_short(Bytes(4096)));
        assert!(pool.threshold_towards(true, &lossy) > pool.size);
        assert_eq!(
            [pool.threshold_towards(false, &lossy), pool.threshold_towards(true, &allowance())],
            [Bytes(2048); 2]
        );
        pool.used += Bytes(1);
        assert_eq!(pool.threshold_towards(true, &lossy), Bytes(2047));
    }

    #[test]
    fn a_lossy_port_drops_at_the_threshold_and_never_pauses() {
        let allowance = Allowance { lossless: false, reserve: FRAME, ..allowance() };
        let (mut account, mut pool) = (Account::default(), Pool::default());
        let fates = [(); 2].map(|()| account.admit(FRAME, Bytes(0), &allowance, &mut pool));
        assert_eq!(fates, [Admission::Shared, Admission::Dropped]);
        assert!(!account.pause(Bytes(0), &allowance));
    }
}
