//! The set of hosts that send to a receiver, and when each of their QPs is told of it.

use super::Congestion;
use crate::frame::{Count, Opcode};
use crate::nic::{DartSettings, PacedRate, Tick};
use crate::units::Psn;

/// A packet repeats part of a message that has ended if it is fewer than this many before that end.
const REPEATS: i32 = 1 << 16;

/// What a register of Dart's times can hold.
const LONGEST_SPACING: u64 = (1 << 19) - 1;

/// Why the set looks at a QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// In turn.
    Timer,
    /// Part of a message has come.
    Packet(Opcode, Psn),
    /// The transport expects a message.
    Expect,
}

impl Event {
    /// That of a packet, if it is part of a message.
    #[inline]
    pub fn of(opcode: Opcode, psn: Psn) -> Option<Self> {
        opcode.is_part_of_message().then_some(Self::Packet(opcode, psn))
    }
}

/// What a QP shares its receiver with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SenderCount {
    /// The hosts in the set.
    pub hosts: u16,
    /// The QPs of its own host in the set.
    pub qps: u16,
}

impl SenderCount {
    const ALONE: Self = Self { hosts: 1, qps: 1 };

    /// What is sent for it. Shares of a whole link would never drain a queue, so together they are a little less.
    pub fn count(self, settings: &DartSettings, line_rate: PacedRate) -> Count {
        let spare = if self == Self::ALONE { 0 } else { line_rate.0 >> settings.dart_drain_shift };
        Count::new(self.hosts, PacedRate((line_rate.0 - spare) / (u32::from(self.hosts) * u32::from(self.qps))))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// Its `qp_peer_index`, if it is under Dart.
    peer: Option<u16>,
    /// It is in the set until an update from then on.
    until: Option<Tick>,
    /// What it was last told since it joined, and when.
    told: Option<(SenderCount, Tick)>,
    /// Its newest packet, if that ended a message: whether it is a READ's response, whose numbers run apart, and its
    /// own.
    ended: Option<(bool, Psn)>,
}

impl Entry {
    /// Takes a packet, and returns whether more are to come. One that fills a gap after the end promises none.
    #[inline]
    fn goes_on(&mut self, opcode: Opcode, psn: Psn) -> bool {
        let is_response = opcode.is_read_response();
        if !self.ended.is_some_and(|(kind, end)| kind == is_response && (0..REPEATS).contains(&end.since(psn))) {
            self.ended = opcode.ends_message().then_some((is_response, psn));
        }
        self.ended.is_none()
    }
}

/// The set. A QP is in it while a message is under way, and a host while any of its QPs is.
#[derive(Clone, Debug)]
pub struct Senders {
    entries: Vec<Entry>,
    /// For each peer, its QPs in the set.
    qps: Vec<u16>,
    hosts: u16,
    members: u16,
}

impl Senders {
    /// An empty set for so many QPs, and as many peers.
    pub fn new(qps: usize) -> Self {
        Self { entries: vec![Entry::default(); qps], qps: vec![0; qps], hosts: 0, members: 0 }
    }

    /// Takes a QP out of the set, and gives it a peer if it is under Dart.
    pub fn load(&mut self, qp: usize, peer: Option<u16>) {
        self.set_until(qp, None);
        self.entries[qp] = Entry { peer, ..Entry::default() };
    }

    /// The hosts in the set.
    pub fn hosts(&self) -> u16 {
        self.hosts
    }

    /// Whether a QP is under Dart.
    #[inline]
    pub fn has_peer(&self, qp: usize) -> bool {
        self.entries[qp].peer.is_some()
    }

    /// When an update will take a QP out of the set, if it is in it.
    #[inline]
    pub fn until(&self, qp: usize) -> Option<Tick> {
        self.entries[qp].until
    }

    /// Applies an event, and returns what the QP is due to be told. It stays due until it is [told](Self::told).
    ///
    /// News is due once the spacing has passed, which grows with the set so that counts cannot fill the link. A packet
    /// makes old news due after `dart_refresh`, in case it was lost.
    #[inline]
    pub fn apply(
        &mut self,
        settings: &DartSettings,
        now: Tick,
        qp: usize,
        event: Event,
        congestion: Congestion,
    ) -> Option<SenderCount> {
        let Entry { until, told, .. } = self.entries[qp];
        let until = match event {
            Event::Timer => until.filter(|until| now < *until),
            Event::Packet(opcode, psn) if !self.entries[qp].goes_on(opcode, psn) => {
                Some(now.after(settings.dart_linger))
            }
            _ => Some(now.after(settings.dart_ageing)),
        };
        self.set_until(qp, until);
        let sender_count = self.sender_count(&self.entries[qp], congestion)?;
        let crowded = ((u64::from(self.members) * u64::from(settings.dart_spacing_per_qp)) >> 4).min(LONGEST_SPACING);
        let is_due = |(last, at): (SenderCount, Tick)| {
            last != sender_count && now >= at.after(settings.dart_spacing.max(crowded as u32))
                || event != Event::Timer && now >= at.after(settings.dart_refresh)
        };
        told.is_none_or(is_due).then_some(sender_count)
    }

    /// The earliest time at which a timer's update may change the set or find a count due.
    pub fn next_timer(&self, congestion: Congestion) -> Option<Tick> {
        let next = |entry: &Entry| {
            let sender_count = self.sender_count(entry, congestion)?;
            if entry.told.is_some_and(|(told, _)| told == sender_count) { entry.until } else { Some(Tick(0)) }
        };
        self.entries.iter().filter_map(next).take(self.members.into()).min()
    }

    /// What there is to tell a QP, if it is in the set.
    #[inline]
    fn sender_count(&self, entry: &Entry, congestion: Congestion) -> Option<SenderCount> {
        let sender_count = SenderCount { hosts: self.hosts, qps: self.qps[usize::from(entry.until.and(entry.peer)?)] };
        Some(if congestion == Congestion::InNetwork { SenderCount::ALONE } else { sender_count })
    }

    /// A count is on its way to a QP.
    pub fn told(&mut self, now: Tick, qp: usize, sender_count: SenderCount) {
        self.entries[qp].told = Some((sender_count, now));
    }

    #[inline]
    fn set_until(&mut self, qp: usize, until: Option<Tick>) {
        let entry = &mut self.entries[qp];
        let Some(peer) = entry.peer else { return };
        if std::mem::replace(&mut entry.until, until).is_some() == until.is_some() {
            return;
        }
        let qps = &mut self.qps[usize::from(peer)];
        if until.is_some() {
            (self.hosts, *qps) = (self.hosts + u16::from(*qps == 0), *qps + 1);
            self.members += 1;
        } else {
            self.members -= 1;
            (self.hosts, *qps, entry.told) = (self.hosts - u16::from(*qps == 1), *qps - 1, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PART: Event = Event::Packet(Opcode::WRITE_MIDDLE, Psn::new(9));
    const END: Event = Event::Packet(Opcode::WRITE_LAST, Psn::new(8));

    /// QPs 0 and 1 are one host's, 2 is another's, and 3 is not under Dart.
    fn set() -> impl FnMut(u64, usize, Event) -> Option<(u16, u16)> {
        let mut senders = Senders::new(4);
        [0, 0, 3].into_iter().enumerate().for_each(|(qp, peer)| senders.load(qp, Some(peer)));
        let settings = DartSettings {
            dart_linger: 5,
            dart_spacing: 10,
            dart_spacing_per_qp: 64,
            dart_refresh: 100,
            dart_ageing: 1000,
            ..Default::default()
        };
        move |now, qp, event| {
            let sender_count = senders.apply(&settings, Tick(now), qp, event, Congestion::None)?;
            senders.told(Tick(now), qp, sender_count);
            Some((sender_count.hosts, sender_count.qps))
        }
    }

    #[test]
    fn hosts_count_once_and_news_waits_for_the_spacing() {
        let mut update = set();
        let joined = [0, 1, 2, 3].map(|qp| update(0, qp, PART));
        assert_eq!(joined, [Some((1, 1)), Some((1, 2)), Some((2, 1)), None]);
        assert_eq!(
            [11, 12, 30].map(|now| update(now, 0, Event::Timer)),
            [None, Some((2, 2)), None],
            "three QPs make it 12"
        );
    }

    #[test]
    fn a_qp_leaves_soon_after_its_message_or_else_when_it_has_aged() {
        for (event, leaves) in [(END, 25), (PART, 1020), (Event::Expect, 1020)] {
            let mut update = set();
            update(20, 2, event);
            assert_eq!(update(20, 0, PART), Some((2, 1)));
            update(leaves - 1, 2, Event::Timer);
            assert_eq!(update(leaves - 1, 1, END), Some((2, 2)));
            update(leaves, 2, Event::Timer);
            assert_eq!(update(leaves + 10, 0, PART), Some((1, 2)));
        }
    }

    #[test]
    fn a_packet_that_is_sent_again_after_the_end_does_not_keep_its_qp() {
        let response = Opcode::read_response(false, false);
        let write = Opcode::WRITE_MIDDLE;
        for (opcode, psn, stays) in
            [(write, 7, false), (Opcode::WRITE_FIRST, 0xff_fff0, false), (write, 9, true), (response, 7, true)]
        {
            let mut update = set();
            [END, Event::Packet(opcode, Psn::new(psn))].into_iter().for_each(|event| _ = update(0, 2, event));
            update(5, 2, Event::Timer);
            assert_eq!(update(5, 0, PART), Some((1 + u16::from(stays), 1)), "{opcode:?} {psn}");
        }
    }

    #[test]
    fn only_a_packet_repeats_old_news() {
        let mut update = set();
        let updates = [(0, PART), (99, PART), (100, Event::Timer), (100, PART)];
        assert_eq!(updates.map(|(now, event)| update(now, 0, event).is_some()), [true, false, false, true]);
    }

    #[test]
    fn shares_add_up_to_a_little_under_the_line_rate() {
        for (hosts, qps) in (1..=1024).flat_map(|hosts| [(hosts, 1), (hosts, 10)]) {
            let count = SenderCount { hosts, qps }.count(&DartSettings::default(), PacedRate::mbps(100_000));
            let whole = count.share.rate().0 as f64 * f64::from(hosts) * f64::from(qps) / 1e11;
            assert!(count.senders == hosts && (0.978..=1.0).contains(&whole), "{hosts} and {qps}: {whole}");
        }
    }
}
