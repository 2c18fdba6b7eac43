//! The set of hosts that send to a receiver.

use crate::frame::Opcode;
use crate::nic::{DartSettings, Tick};
use crate::units::Psn;

/// A packet repeats part of a message that has ended if it is fewer than this many before that end.
const REPEATS: i32 = 1 << 16;

/// Why the set looks at a QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// In turn.
    Timer,
    /// Part of a message has come. The number is the message's length if this is a WRITE's first packet, and else 0.
    Packet(Opcode, Psn, u32),
    /// The transport expects a message.
    Expect,
}

impl Event {
    /// That of a packet, if it is part of a message. `length` is what its RETH says, if it has one.
    #[inline]
    pub fn of(opcode: Opcode, psn: Psn, length: u32) -> Option<Self> {
        let length = if opcode == Opcode::WRITE_FIRST { length } else { 0 };
        opcode.is_part_of_message().then_some(Self::Packet(opcode, psn, length))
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

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// Its `qp_peer_index`, if it is under Dart.
    peer: Option<u16>,
    /// It is in the set until an update from then on.
    until: Option<Tick>,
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
pub(super) struct Senders {
    entries: Vec<Entry>,
    /// For each peer, its QPs in the set.
    qps: Vec<u16>,
    pub hosts: u16,
    pub members: u16,
    /// When `dart_settling` will have passed since a QP last joined or left.
    pub settles_at: Tick,
}

impl Senders {
    /// An empty set for so many QPs, and as many peers.
    pub(super) fn new(qps: usize) -> Self {
        Self { entries: vec![Entry::default(); qps], qps: vec![0; qps], hosts: 0, members: 0, settles_at: Tick(0) }
    }

    /// Takes a QP out of the set, and gives it a peer if it is under Dart.
    pub(super) fn load(&mut self, settings: &DartSettings, now: Tick, qp: usize, peer: Option<u16>) {
        self.set_until(settings, now, qp, None);
        self.entries[qp] = Entry { peer, ..Entry::default() };
    }

    #[inline]
    pub(super) fn has_peer(&self, qp: usize) -> bool {
        self.entries[qp].peer.is_some()
    }

    /// When an update will take a QP out of the set, if it is in it.
    #[inline]
    pub(super) fn until(&self, qp: usize) -> Option<Tick> {
        self.entries[qp].until
    }

    #[inline]
    pub(super) fn apply(&mut self, settings: &DartSettings, now: Tick, qp: usize, event: Event) {
        let until = match event {
            Event::Timer => self.until(qp).filter(|until| now < *until),
            Event::Packet(opcode, psn, _) if !self.entries[qp].goes_on(opcode, psn) => {
                Some(now.after(settings.dart_linger))
            }
            _ => Some(now.after(settings.dart_ageing)),
        };
        self.set_until(settings, now, qp, until);
    }

    /// What a QP shares its receiver with, if it is in the set.
    #[inline]
    pub(super) fn count(&self, qp: usize) -> Option<SenderCount> {
        let Entry { until, peer, .. } = self.entries[qp];
        Some(SenderCount { hosts: self.hosts, qps: self.qps[usize::from(until.and(peer)?)] })
    }

    #[inline]
    fn set_until(&mut self, settings: &DartSettings, now: Tick, qp: usize, until: Option<Tick>) {
        let entry = &mut self.entries[qp];
        let Some(peer) = entry.peer else { return };
        if std::mem::replace(&mut entry.until, until).is_some() == until.is_some() {
            return;
        }
        self.settles_at = now.after(settings.dart_settling);
        let qps = &mut self.qps[usize::from(peer)];
        if until.is_some() {
            (self.hosts, *qps) = (self.hosts + u16::from(*qps == 0), *qps + 1);
            self.members += 1;
        } else {
            self.members -= 1;
            (self.hosts, *qps) = (self.hosts - u16::from(*qps == 1), *qps - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PART: Event = Event::Packet(Opcode::WRITE_MIDDLE, Psn::new(9), 0);
    const END: Event = Event::Packet(Opcode::WRITE_LAST, Psn::new(8), 0);

    /// QPs 0 and 1 are one host's, 2 is another's, and 3 is not under Dart.
    fn set() -> impl FnMut(u64, usize, Event) -> Option<(u16, u16)> {
        let (mut senders, settings) =
            (Senders::new(4), DartSettings { dart_linger: 5, dart_ageing: 1000, ..Default::default() });
        [0, 0, 3].into_iter().enumerate().for_each(|(qp, peer)| senders.load(&settings, Tick(0), qp, Some(peer)));
        move |now, qp, event| {
            senders.apply(&settings, Tick(now), qp, event);
            senders.count(qp).map(|count| (count.hosts, count.qps))
        }
    }

    #[test]
    fn a_host_counts_once() {
        let mut update = set();
        assert_eq!([0, 1, 2, 3].map(|qp| update(0, qp, PART)), [Some((1, 1)), Some((1, 2)), Some((2, 1)), None]);
    }

    #[test]
    fn a_qp_leaves_soon_after_its_message_or_else_when_it_has_aged() {
        for (event, leaves) in [(END, 25), (PART, 1020), (Event::Expect, 1020)] {
            let mut update = set();
            update(20, 2, event);
            assert_eq!([leaves - 1, leaves].map(|now| update(now, 2, Event::Timer)), [Some((1, 1)), None]);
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
            [END, Event::Packet(opcode, Psn::new(psn), 0)].into_iter().for_each(|event| _ = update(0, 2, event));
            assert_eq!(update(5, 2, Event::Timer).is_some(), stays, "{opcode:?} {psn}");
        }
    }
}
