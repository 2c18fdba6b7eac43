//! When a QP's next packet is due.

use weir_model::nic::pacer::Schedule;
use weir_model::nic::{Moment, PacedRate, PacerSettings};
use weir_model::units::{Rate, Time};

use crate::Framing;

pub(super) enum Pacer {
    /// The hardware's schedule.
    Hardware(Schedule),
    /// ns-3's: a packet's time at the rate, in whole nanoseconds, counted from when it was sent.
    Ns3 { byte_ns: f64, last: Time, wire_bytes: u32 },
}

impl Pacer {
    pub(super) fn new(framing: Framing, rate: Rate) -> Self {
        match framing {
            Framing::Ns3 => Self::Ns3 { byte_ns: byte_ns(rate), last: Time(0), wire_bytes: 0 },
            _ => Self::Hardware(Schedule::new(PacedRate::of(rate))),
        }
    }

    #[inline]
    pub(super) fn due(&self) -> Time {
        match *self {
            Self::Hardware(ref schedule) => schedule.due().time(),
            Self::Ns3 { byte_ns, last, wire_bytes } => last + Time::ns((f64::from(wire_bytes) * byte_ns) as i64 as u64),
        }
    }

    /// Books a packet that is granted `now`, whose payload and algorithm's header take `bytes`.
    #[inline]
    pub(super) fn book(&mut self, settings: &PacerSettings, now: Time, bytes: u32) {
        match self {
            Self::Hardware(schedule) => schedule.book(settings, Moment::at(now), bytes),
            Self::Ns3 { last, wire_bytes, .. } => (*last, *wire_bytes) = (now, bytes + settings.packet_overhead),
        }
    }

    #[inline]
    pub(super) fn set_rate(&mut self, rate: Rate) {
        match self {
            Self::Hardware(schedule) => schedule.set_rate(PacedRate::of(rate)),
            Self::Ns3 { byte_ns: place, .. } => *place = byte_ns(rate),
        }
    }

    /// Gives back the time of bytes that were booked and not sent.
    pub(super) fn refund(&mut self, bytes: u32) {
        match self {
            Self::Hardware(schedule) => schedule.refund(bytes),
            Self::Ns3 { wire_bytes, .. } => *wire_bytes = wire_bytes.saturating_sub(bytes),
        }
    }

    /// The QP may send again after a wait, for which it gets no credit.
    #[inline]
    pub(super) fn resume(&mut self, settings: &PacerSettings, now: Time) {
        if let Self::Hardware(schedule) = self {
            schedule.age(settings, Moment::at(now));
        }
    }
}

/// A hair long, so that rounding takes nothing off a whole number of nanoseconds.
#[inline]
fn byte_ns(rate: Rate) -> f64 {
    8.000_000_001e9 / rate.0 as i64 as f64
}
