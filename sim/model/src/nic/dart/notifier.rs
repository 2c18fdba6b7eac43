//! When a QP is sent a count, and what it has sent in between.

use super::senders::{Event, SenderCount, Senders};
use super::shares::{Basis, Usage};
use crate::frame::Opcode;
use crate::nic::{DartSettings, Tick};

/// What a count costs of a QP's credit, to which each of its packets adds one.
pub const PACKETS_PER_COUNT: u32 = 32;
/// A WRITE's first packet adds one more for each so many bytes of its message.
const BYTES_PER_CREDIT: u32 = 2048;
/// A READ's responses do not tell their length, and no window holds them back, so each middle one adds this much more.
pub const READ_BONUS: u32 = 2;
/// Enough to tell a QP at once, and again when all have joined.
const ADVANCE: u32 = 2 * PACKETS_PER_COUNT;
/// What a QP must have for news of a set that is still changing, and for a count that only revises its share.
const CREDIT_FOR_NEWS: u32 = 3 * PACKETS_PER_COUNT;
const CREDIT_FOR_REVIEW: u32 = 4 * PACKETS_PER_COUNT;
const MOST_CREDIT: u32 = 255;

/// What a register of Dart's times can hold. A measurement that has lasted longer is dropped.
const LONGEST: u32 = (1 << 19) - 1;
/// The bits of the time that the hardware keeps. Nothing looks at a QP outside the set, so its measurement may wrap.
const TIME_MASK: u64 = (1 << 21) - 1;

/// A measurement that is under way.
#[derive(Clone, Copy, Debug)]
struct Meter {
    since: Tick,
    bytes: u32,
    /// [`Link::bytes`] as it began.
    link_bytes: u32,
    has_marks: bool,
}

/// The frames that have come, in bytes on the wire.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link {
    /// All of them. It wraps.
    pub bytes: u32,
    /// The last, and whether it was marked.
    pub frame: u32,
    pub is_marked: bool,
}

/// One QP's credit, its last count and its measurement.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notifier {
    /// In ticks; 0 stands for `dart_round_trip`.
    round_trip: u32,
    credit: u32,
    /// What it was last told since it joined, and when.
    told: Option<(SenderCount, Tick)>,
    meter: Option<Meter>,
    /// It has been without a message for some of the measurement.
    has_rested: bool,
}

impl Notifier {
    pub(super) fn new(round_trip: u32) -> Self {
        Self { round_trip, ..Self::default() }
    }

    #[inline]
    pub(super) fn is_long_haul(&self) -> bool {
        super::is_long_haul(self.round_trip)
    }

    /// The QP is not in the set.
    #[inline]
    pub(super) fn rest(&mut self) {
        (self.told, self.has_rested) = (None, true);
    }

    /// Takes an event of a QP in the set, and returns whether a count is due. It stays due until it is
    /// [sent](Self::send).
    #[inline]
    pub(super) fn take(&mut self, settings: &DartSettings, now: Tick, event: Event, link: Link, set: Set) -> bool {
        self.meter.take_if(|meter| meter.elapsed(now) > LONGEST || event == Event::Expect);
        self.has_rested |= event == Event::Expect;
        let earned = match event {
            Event::Timer => 0,
            Event::Packet(Opcode::READ_RESPONSE_MIDDLE, ..) => 1 + READ_BONUS,
            Event::Packet(_, _, length) => 1 + length / BYTES_PER_CREDIT,
            Event::Expect => ADVANCE,
        };
        self.credit = MOST_CREDIT.min(self.credit + earned);
        if let (Some(meter), Event::Packet(..)) = (&mut self.meter, event) {
            meter.bytes = meter.bytes.wrapping_add(link.frame);
            meter.has_marks |= link.is_marked;
        }
        let Some((told, at)) = self.told.filter(|_| self.meter.is_some() && self.credit >= PACKETS_PER_COUNT) else {
            return self.credit >= PACKETS_PER_COUNT;
        };
        let Set(senders, count) = set;
        let crowded = LONGEST.min((u32::from(senders.members) * settings.dart_spacing_per_qp) >> 4);
        let is_news = told != count && now >= at.after(settings.dart_spacing.max(crowded));
        is_news && (self.credit >= CREDIT_FOR_NEWS || now >= senders.settles_at)
            || self.credit >= CREDIT_FOR_REVIEW && self.ends_measurement(settings, now, event)
    }

    /// Pays for the count that is due, and returns what its share is to follow from.
    pub(super) fn send(&mut self, settings: &DartSettings, now: Tick, event: Event, link: Link, set: Set) -> Basis {
        (self.credit, self.told) = (self.credit - PACKETS_PER_COUNT, Some((set.1, now)));
        let basis = match self.meter {
            None => Basis::Nothing,
            Some(meter) if self.ends_measurement(settings, now, event) => Basis::Usage(Usage {
                ticks: meter.elapsed(now),
                bytes: meter.bytes,
                link_bytes: link.bytes.wrapping_sub(meter.link_bytes),
                has_rested: self.has_rested,
                has_marks: meter.has_marks,
                is_read: matches!(event, Event::Packet(Opcode::READ_RESPONSE_MIDDLE, ..)),
                distance: super::distance(self.round_trip(settings)),
            }),
            Some(_) => return Basis::Unchanged,
        };
        self.meter = Some(Meter { since: now, bytes: 0, link_bytes: link.bytes, has_marks: false });
        self.has_rested &= !matches!(event, Event::Packet(..));
        basis
    }

    /// The earliest time at which a timer's event may change a QP in the set that has this `count`.
    pub(super) fn next_timer(&self, count: SenderCount) -> Option<Tick> {
        let is_told = self.meter.is_some() && self.told.is_some_and(|(told, _)| told == count);
        if !is_told && self.credit >= PACKETS_PER_COUNT {
            return Some(Tick(0));
        }
        self.meter.map(|meter| meter.since.after(LONGEST + 1))
    }

    #[inline]
    fn round_trip(&self, settings: &DartSettings) -> u32 {
        if self.round_trip == 0 { settings.dart_round_trip } else { self.round_trip }
    }

    /// A measurement runs from packet to packet. It lasts two round trips, as a new share takes one to show.
    #[inline]
    fn ends_measurement(&self, settings: &DartSettings, now: Tick, event: Event) -> bool {
        let least = settings.dart_refresh.max(self.round_trip(settings).saturating_mul(2));
        matches!(event, Event::Packet(..)) && self.meter.is_some_and(|meter| meter.elapsed(now) >= least)
    }
}

/// The set, and what a QP in it shares its receiver with.
#[derive(Clone, Copy)]
pub(super) struct Set<'a>(pub &'a Senders, pub SenderCount);

impl Meter {
    #[inline]
    fn elapsed(&self, now: Tick) -> u32 {
        ((now.0 - self.since.0) & TIME_MASK) as u32
    }
}
