//! The pacer: how much a QP may send, and when.

use super::{Doorbell, Grant, Moment, PacedRate, PacerSettings, Report, ReportKind, Tick};
use crate::units::Cycles;

/// One QP's bytes, waiting and in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ledger {
    /// Request bytes that wait for a grant.
    pub backlog: u32,
    /// READ response bytes that wait for a grant.
    pub responses: u32,
    /// Request bytes granted and not yet acknowledged.
    pub in_flight: u32,
    /// Requests get no grant while this many bytes are in flight; 0 for no window.
    pub window: u32,
    /// The largest allowance.
    pub mtu: u32,
    /// A smaller window counts as this.
    pub least_window: u32,
    epoch: bool,
    /// A doorbell has come since the last flush. Until then, bytes that come back are the old connection's.
    rung: bool,
}

impl Ledger {
    /// An empty ledger.
    pub fn new(mtu: u32, window: u32) -> Self {
        Self { mtu, window, ..Self::default() }
    }

    /// Takes a doorbell.
    #[inline]
    pub fn ring(&mut self, doorbell: Doorbell) {
        self.rung = true;
        let waiting = if doorbell.response { &mut self.responses } else { &mut self.backlog };
        *waiting = waiting.wrapping_add(doorbell.bytes);
    }

    /// Takes a report.
    #[inline]
    pub fn report(&mut self, Report { qp, kind, bytes, response }: Report) {
        match kind {
            ReportKind::Reset => {
                self.epoch = !self.epoch;
                return self.flush();
            }
            ReportKind::Void | ReportKind::Gap | ReportKind::Expect => return,
            ReportKind::Acked => {}
            _ if self.rung => self.ring(Doorbell { qp, bytes, response }),
            _ => {}
        }
        if !response {
            self.in_flight = self.in_flight.saturating_sub(bytes);
        }
    }

    /// Forgets all bytes, waiting and in flight.
    pub fn flush(&mut self) {
        *self = Self { epoch: self.epoch, least_window: self.least_window, ..Self::new(self.mtu, self.window) };
    }

    /// Whether only time stands between the QP and a grant.
    #[inline]
    pub fn may_send(&self) -> bool {
        self.responses > 0
            || self.backlog > 0 && (self.window == 0 || self.in_flight < self.window.max(self.least_window))
    }

    /// Gives the next grant, if there is one. Responses go first.
    #[inline]
    pub fn grant(&mut self, qp: u16) -> Option<Grant> {
        if !self.may_send() {
            return None;
        }
        let response = self.responses > 0;
        let waiting = if response { &mut self.responses } else { &mut self.backlog };
        let allowance = self.mtu.min(*waiting);
        *waiting -= allowance;
        if !response {
            self.in_flight = self.in_flight.wrapping_add(allowance);
        }
        Some(Grant { response, epoch: self.epoch, ..Grant::new(qp, allowance) })
    }
}

/// One QP's grants that the transport has yet to answer. They count against its priority's `grant_cap`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unanswered {
    /// How many there are.
    pub grants: u32,
    /// Their bytes on the wire.
    pub wire_bytes: u32,
}

impl Unanswered {
    /// Takes a grant.
    pub fn grant(&mut self, settings: &PacerSettings, allowance: u32) {
        self.grants += 1;
        self.wire_bytes += allowance + settings.packet_overhead;
    }

    /// Takes an answer, and returns whether a grant awaited it. The last takes all bytes that are left, so a wrong
    /// allowance does no lasting harm.
    pub fn answer(&mut self, settings: &PacerSettings, allowance: u32) -> bool {
        let Some(grants) = self.grants.checked_sub(1) else { return false };
        let left = self.wire_bytes.saturating_sub(allowance + settings.packet_overhead);
        *self = Self { grants, wire_bytes: if grants == 0 { 0 } else { left } };
        true
    }
}

/// The least `pacer_slack` at which a QP makes up the time that the scan of `qp_count` deadlines takes, at 322 MHz.
pub fn least_slack(qp_count: usize) -> u32 {
    let cycles = qp_count.div_ceil(256) as u64 * 8 + 32;
    Tick::at(Cycles(cycles).time()).0 as u32 + 1
}

/// The reciprocal of a rate, so that a gap takes a multiplication and no division.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Pace {
    mantissa: u16,
    shift: u8,
}

impl Pace {
    /// The pace of `rate`, or of 1 Mb/s if that is more. It is never slow, and at most 0.1% fast.
    #[inline]
    fn of(rate: PacedRate) -> Self {
        let rate = rate.max(PacedRate::mbps(1)).0;
        let shift = rate.leading_zeros().saturating_sub(8);
        Self { mantissa: ((1 << 26) / ((rate << shift >> 13) + 1)) as u16, shift: shift as u8 }
    }

    /// How long `wire_bytes` take.
    #[inline]
    fn gap(self, wire_bytes: u32) -> Moment {
        Moment((u64::from(wire_bytes) * u64::from(self.mantissa)) << self.shift >> 14)
    }
}

/// When one QP may next send.
///
/// A packet is booked from the moment when it was due, not from when it was granted, so that waiting costs no rate,
/// up to `pacer_slack`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    pace: Pace,
    /// The last packet's start and its bytes on the wire, while it still bears on the next.
    last: Option<(Moment, u32)>,
    due: Moment,
}

impl Schedule {
    /// A schedule on which a packet is due at once.
    pub fn new(rate: PacedRate) -> Self {
        Self { pace: Pace::of(rate), ..Self::default() }
    }

    /// When the next packet is due; moment 0 if nothing holds it back.
    #[inline]
    pub fn due(&self) -> Moment {
        self.due
    }

    /// Books a packet that is granted `now`.
    #[inline]
    pub fn book(&mut self, settings: &PacerSettings, now: Moment, allowance: u32) {
        let earliest = Moment(now.0.saturating_sub(u64::from(settings.pacer_slack) << 14));
        let start = if self.last.is_some() { self.due.max(earliest) } else { now };
        self.place(start, allowance + settings.packet_overhead);
    }

    /// Takes a new rate, which applies to the last packet too.
    #[inline]
    pub fn set_rate(&mut self, rate: PacedRate) {
        self.pace = Pace::of(rate);
        if let Some((start, wire_bytes)) = self.last {
            self.place(start, wire_bytes);
        }
    }

    /// Gives back the time of `wire_bytes` that were booked and not sent, unless the rate changes before the next
    /// packet.
    pub fn refund(&mut self, wire_bytes: u32) {
        self.due.0 = self.due.0.saturating_sub(self.pace.gap(wire_bytes).0);
    }

    /// Forgets the last packet, so that the next is due at once and makes up no lateness.
    #[inline]
    pub fn forget(&mut self) {
        (self.last, self.due) = (None, Moment(0));
    }

    /// Forgets a last packet whose gap ended more than `pacer_slack` ago, before the hardware's clock wraps past it.
    #[inline]
    pub fn age(&mut self, settings: &PacerSettings, now: Moment) {
        if self.due.0 + (u64::from(settings.pacer_slack) << 14) < now.0 {
            self.forget();
        }
    }

    #[inline]
    fn place(&mut self, start: Moment, wire_bytes: u32) {
        self.last = Some((start, wire_bytes));
        self.due = Moment(start.0 + self.pace.gap(wire_bytes).0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::{Bytes, Time};

    #[test]
    fn a_gap_is_never_long_and_at_most_a_thousandth_short() {
        for rate in (1..1 << 20).step_by(7).map(PacedRate::mbps) {
            let exact = 4178.0 * f64::from(1 << 25) / f64::from(rate.0);
            let gap = Pace::of(rate).gap(4178).0 as f64;
            assert!(gap <= exact && gap + 1.0 >= exact * 0.998_99, "{rate:?}: {gap} for {exact}");
        }
    }

    #[test]
    fn a_window_holds_requests_but_not_responses() {
        let mut ledger = Ledger::new(1000, 1500);
        ledger.ring(Doorbell::new(0, 2500));
        let allowances = |ledger: &mut Ledger| -> Vec<_> {
            std::iter::from_fn(|| ledger.grant(0)).map(|grant| grant.allowance).collect()
        };
        assert_eq!(allowances(&mut ledger), [1000, 1000]);
        ledger.ring(Doorbell { qp: 0, bytes: 1200, response: true });
        assert_eq!(allowances(&mut ledger), [1000, 200]);
        ledger.report(Report::new(0, ReportKind::Acked, 1000));
        assert_eq!(allowances(&mut ledger), [500]);
        ledger.report(Report::new(0, ReportKind::Rewind, 1500));
        assert_eq!(allowances(&mut ledger), [1000, 500]);
    }

    #[test]
    fn a_new_rate_moves_the_waiting_packet() {
        let mut schedule = Schedule::new(PacedRate::mbps(10));
        schedule.book(&PacerSettings::default(), Moment::at(Time::us(7)), 918);
        schedule.set_rate(PacedRate::mbps(8000));
        let expected = Time::us(7) + PacedRate::mbps(8000).rate().time_for(Bytes(1000));
        assert!(expected - schedule.due().time() < Time::ns(1));
    }

    #[test]
    fn lateness_is_made_up_only_within_the_slack() {
        let settings = PacerSettings::default();
        let mut schedule = Schedule::new(PacedRate::mbps(8000));
        let gap = schedule.pace.gap(1000).0;
        schedule.book(&settings, Moment(0), 918);
        schedule.book(&settings, Moment(gap + 1000), 918);
        assert_eq!(schedule.due(), Moment(2 * gap));
        schedule.book(&settings, Moment(10 * gap), 918);
        assert_eq!(schedule.due(), Moment(11 * gap - (8 << 14)));
    }
}
