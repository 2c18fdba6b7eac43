//! One port's senders, and the counts that they are sent.

use super::notifier::{Link, Notifier, Set};
use super::senders::{Event, SenderCount, Senders};
use super::shares::Share;
use crate::frame::{Count, len};
use crate::nic::{DartSettings, PacedRate, Tick};

/// What a receiver knows of the far end of a QP under Dart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Its `qp_peer_index`.
    pub index: u16,
    /// Its `qp_round_trip`.
    pub round_trip: u32,
}

/// Dart's receiver, without its [`Classifier`](super::Classifier).
#[derive(Clone, Debug)]
pub struct Receiver {
    senders: Senders,
    qps: Vec<(Notifier, Share)>,
    link: Link,
    /// The rate to which any QP that can use it may rise, in 1/16 Mb/s.
    level: u32,
}

impl Receiver {
    /// One with so many QPs, none of them under Dart.
    pub fn new(qps: usize) -> Self {
        let unloaded = (Notifier::default(), Share::NEW);
        Self { senders: Senders::new(qps), qps: vec![unloaded; qps], link: Link::default(), level: 0 }
    }

    /// Starts a QP afresh, with a peer if it is under Dart.
    pub fn load(&mut self, settings: &DartSettings, now: Tick, qp: usize, peer: Option<Peer>) {
        self.senders.load(settings, now, qp, peer.map(|peer| peer.index));
        self.qps[qp].0 = Notifier::new(peer.map_or(0, |peer| peer.round_trip));
    }

    /// The hosts in the set of senders.
    pub fn hosts(&self) -> u16 {
        self.senders.hosts
    }

    /// Whether a QP is under Dart.
    #[inline]
    pub fn has_peer(&self, qp: usize) -> bool {
        self.senders.has_peer(qp)
    }

    /// Whether a QP is [long-haul](super::LONG_HAUL_BIT).
    #[inline]
    pub fn is_long_haul(&self, qp: usize) -> bool {
        self.qps[qp].0.is_long_haul()
    }

    /// What a QP shares this receiver with, if it is in the set.
    #[inline]
    pub fn senders(&self, qp: usize) -> Option<SenderCount> {
        self.senders.count(qp)
    }

    /// Takes a good frame of so many bytes, without FCS. Any event of it must be applied next.
    #[inline]
    pub fn frame(&mut self, bytes: u32, is_marked: bool) {
        let frame = bytes + len::WIRE_OVERHEAD as u32;
        self.link = Link { bytes: self.link.bytes.wrapping_add(frame), frame, is_marked };
    }

    /// Applies an event, and returns the count that the QP is sent. Without `room` for one, it stays due.
    #[inline]
    pub fn apply(
        &mut self,
        (settings, line_rate): (&DartSettings, PacedRate),
        now: Tick,
        qp: usize,
        event: Event,
        room: bool,
    ) -> Option<Count> {
        self.senders.apply(settings, now, qp, event);
        let (notifier, share) = &mut self.qps[qp];
        let Some(senders) = self.senders.count(qp) else {
            notifier.rest();
            return None;
        };
        let set = Set(&self.senders, senders);
        (notifier.take(settings, now, event, self.link, set) && room).then(|| {
            let basis = notifier.send(settings, now, event, self.link, set);
            Count::new(senders.hosts, share.next(settings, line_rate, &mut self.level, senders, basis))
        })
    }

    /// The earliest time at which a timer's event may change anything.
    pub fn next_timer(&self) -> Option<Tick> {
        let next = |(qp, (notifier, _)): (usize, &(Notifier, Share))| {
            notifier.next_timer(self.senders.count(qp)?).into_iter().chain(self.senders.until(qp)).min()
        };
        self.qps.iter().enumerate().filter_map(next).take(self.senders.members.into()).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Opcode;
    use crate::units::Psn;
    use rand::{Rng, SeedableRng};

    const PART: Event = Event::Packet(Opcode::WRITE_MIDDLE, Psn::new(9), 0);

    fn write(length: u32) -> Event {
        Event::Packet(Opcode::WRITE_FIRST, Psn::new(0), length)
    }

    /// Four hosts with a round trip of 50 ticks. It returns the senders that a QP is told of.
    fn receiver() -> impl FnMut(u64, usize, Event) -> Option<u16> {
        let settings =
            DartSettings { dart_spacing: 10, dart_spacing_per_qp: 64, dart_settling: 30, ..Default::default() };
        let mut receiver = Receiver::new(4);
        (0..4).for_each(|index| receiver.load(&settings, Tick(0), index.into(), Some(Peer { index, round_trip: 50 })));
        move |now, qp, event| {
            if matches!(event, Event::Packet(..)) {
                receiver.frame(1082, false);
            }
            Some(receiver.apply((&settings, PacedRate::mbps(100_000)), Tick(now), qp, event, true)?.senders)
        }
    }

    #[test]
    fn a_long_write_or_an_expected_qp_is_told_at_once_and_any_other_after_32_packets() {
        let mut update = receiver();
        let firsts = [(0, write(64_000)), (1, Event::Expect), (2, write(60_000)), (3, PART)];
        assert_eq!(firsts.map(|(qp, event)| update(0, qp, event)), [Some(1), Some(2), None, None]);
        assert_eq!((2..).find(|_| update(0, 3, PART).is_some()), Some(32));
    }

    #[test]
    fn a_read_is_told_at_its_twelfth_response() {
        let mut update = receiver();
        let response = |n| Event::Packet(Opcode::read_response(n == 1, false), Psn::new(n), 0);
        assert_eq!((1..).find(|&n| update(0, 0, response(n)).is_some()), Some(12));
    }

    #[test]
    fn news_waits_for_the_spacing_and_with_little_credit_until_the_set_has_settled() {
        let mut update = receiver();
        [(0, write(1 << 20)), (1, write(1 << 17)), (2, PART)].into_iter().for_each(|(qp, it)| _ = update(0, qp, it));
        assert_eq!([11, 12].map(|now| update(now, 0, Event::Timer)), [None, Some(3)], "three QPs make it 12");
        assert_eq!([29, 30].map(|now| update(now, 1, Event::Timer)), [None, Some(3)]);
    }

    #[test]
    fn only_a_packet_after_two_round_trips_repeats_old_news() {
        let mut update = receiver();
        let updates = [(0, write(1 << 20)), (99, PART), (100, Event::Timer), (100, PART)];
        assert_eq!(updates.map(|(now, event)| update(now, 0, event).is_some()), [true, false, false, true]);
    }

    #[test]
    fn no_qp_gets_more_than_three_counts_for_32_packets() {
        let (random, mut update) = (&mut rand_pcg::Pcg32::seed_from_u64(1), receiver());
        let (mut now, mut packets, mut counts) = (0, [0; 4], [0; 4]);
        for _ in 0..3000 {
            let (qp, length) = (random.random_range(0..4), 1 << random.random_range(0..8));
            for place in 0..length {
                let opcode = [Opcode::write, Opcode::read_response][qp % 2](place == 0, place + 1 == length);
                let event = Event::of(opcode, Psn::new(packets[qp]), 4096 * length).unwrap();
                (now, packets[qp]) = (now + random.random_range(0..200), packets[qp] + 1);
                counts[qp] += u32::from(update(now, qp, event).is_some());
                (0..4).for_each(|qp| counts[qp] += u32::from(update(now, qp, Event::Timer).is_some()));
            }
            assert!(32 * counts[qp] <= 3 * packets[qp]);
        }
        assert!(32 * counts[0] > packets[0], "{counts:?} for {packets:?}");
    }
}
