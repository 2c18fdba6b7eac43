//! The notification point: which marks and gaps draw a CNP.

use super::{Gap, NotificationSettings, Tick};
use crate::frame::Opcode;

/// Whether a mark on a packet with this opcode calls for a CNP to its QP's peer.
///
/// No rate governs an ACK, and a datagram (RD or UD) may come from any QP of any host.
pub const fn is_connected_data(opcode: Opcode) -> bool {
    !matches!(opcode.0, 0x11 | 0x12 | 0x40..=0x9f | 0xb1 | 0xb2)
}

/// A leaky bucket that tells the gaps of an overflowing buffer from those of a link that loses packets at random. It
/// fills only while a QP loses more than one packet for each [`Self::WEIGHT`] that arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LossBucket(u32);

impl LossBucket {
    /// What a missing packet adds. One that arrives takes out 1.
    pub const WEIGHT: u32 = 64;
    /// The most that it holds: sixteen packets' worth, which chance does not bring together. With room above the level
    /// that draws CNPs, random losses long after an overflow would draw them too.
    pub const FULL: u32 = 16 * Self::WEIGHT - 1;

    /// Takes a gap, and returns whether it fills the bucket, and so counts as a mark. One of unknown length does.
    pub fn take(&mut self, Gap { missing, arrived }: Gap) -> bool {
        let added = if missing == 0 { Self::FULL } else { u32::from(missing) * Self::WEIGHT };
        self.0 = Self::FULL.min(self.0.saturating_sub(arrived.into()) + added);
        self.0 == Self::FULL
    }
}

impl NotificationSettings {
    /// Those that hold for a QP, whose law may want a CNP for `each_mark`.
    pub fn for_qp(self, each_mark: bool) -> Self {
        Self { min_time_between_cnps: if each_mark { 0 } else { self.min_time_between_cnps }, ..self }
    }
}

/// One QP's CNP spacing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spacing {
    quiet_until: Tick,
    owed: bool,
}

impl Spacing {
    /// Whether a CNP goes out now. `marked` is whether a marked packet has just come; a CNP for which the NIC has no
    /// `room` stays owed.
    pub fn apply(&mut self, settings: &NotificationSettings, now: Tick, marked: bool, room: bool) -> bool {
        let open = now >= self.quiet_until;
        self.owed |= marked && (open || settings.cnp_deferred == 1);
        let send = self.owed && open && room;
        if send {
            *self = Self { quiet_until: now.after_us(settings.min_time_between_cnps), owed: false };
        }
        send
    }

    /// When the quiet time after its last CNP ends.
    pub fn quiet_until(&self) -> Tick {
        self.quiet_until
    }

    /// When an update will send the CNP that is owed, if one is.
    pub fn due(&self) -> Option<Tick> {
        self.owed.then_some(self.quiet_until)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn cnps_at(settings: NotificationSettings, marks: &[u32]) -> Vec<u32> {
        let mut spacing = Spacing::default();
        (0..200).filter(|us| spacing.apply(&settings, Tick(0).after_us(*us), marks.contains(us), true)).collect()
    }

    /// Of so many gaps between packets that are lost with this chance, the numbers of those that count.
    fn counting_gaps(chance: f64, gaps: usize) -> Vec<usize> {
        let (mut random, mut bucket) = (rand_pcg::Pcg32::seed_from_u64(1), LossBucket::default());
        let mut run = |chance: f64| (1.0 + random.random::<f64>().ln() / chance.ln()) as u16;
        (0..gaps).filter(|_| bucket.take(Gap { missing: run(chance), arrived: run(1.0 - chance) })).collect()
    }

    #[test]
    fn a_million_random_gaps_draw_no_cnp_and_an_overflows_soon_do() {
        assert_eq!([0.001, 0.006].map(|chance| counting_gaps(chance, 1_000_000).len()), [0; 2]);
        for (chance, within) in [(0.03, 60), (0.1, 25), (0.5, 12), (0.9, 4)] {
            let counting = counting_gaps(chance, 1000);
            assert!(counting[0] < within && counting.len() > 700, "{chance}: {counting:?}");
        }
    }

    #[test]
    fn the_bucket_empties_when_the_overflow_ends() {
        let mut bucket = LossBucket::default();
        let gaps = [(15, 0), (1, 2), (1, 1), (500, 1), (1, 64), (1, 65), (0, 9999), (1, 1023)];
        let counts = gaps.map(|(missing, arrived)| bucket.take(Gap::of(Gap { missing, arrived }.bytes())));
        assert_eq!(counts, [false, false, true, true, true, false, true, false]);
    }

    #[test]
    fn mlx5_forgets_a_mark_within_the_quiet_time() {
        assert_eq!(cnps_at(NotificationSettings::default(), &[1, 2, 4, 5, 8, 30]), [1, 5, 30]);
    }

    #[test]
    fn the_paper_answers_it_when_the_quiet_time_ends() {
        assert_eq!(cnps_at(NotificationSettings::paper(), &[1, 2, 30, 160]), [1, 51, 160]);
    }

    #[test]
    fn a_cnp_without_room_is_sent_later() {
        let (mut spacing, settings) = (Spacing::default(), NotificationSettings::default());
        assert!(!spacing.apply(&settings, Tick(5), true, false));
        assert!(spacing.apply(&settings, Tick(6), false, true));
    }
}
