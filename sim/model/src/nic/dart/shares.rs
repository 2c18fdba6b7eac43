//! A QP's share: an equal part of the link, more where others leave theirs unused, and less where it cannot use it.

use super::senders::SenderCount;
use super::{FAR_RATE_BIT, FIRST_STEP, FIRST_STEP_OF_READ, LONG_HAUL_DISTANCE, SMALL_SHARE_SHIFT};
use crate::nic::{DartSettings, PacedRate};

/// What a QP has sent in one measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Usage {
    pub ticks: u32,
    /// On the wire: its own, and all that the link has carried.
    pub bytes: u32,
    pub link_bytes: u32,
    /// It was without a message for some of that time.
    pub has_rested: bool,
    pub has_marks: bool,
    /// The last packet was from the middle of a READ, which no window holds back.
    pub is_read: bool,
    /// Its [`distance`](super::distance).
    pub distance: u32,
}

/// What a count has to go by, beside the senders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// The QP is new, or its past is of no use.
    Nothing,
    /// The same as the last count.
    Unchanged,
    /// A measurement has ended.
    Usage(Usage),
}

/// What one QP's measurements have found. Rates are in 1/16 Mb/s.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    /// Its share is at most this if it `is_capped`, and otherwise at least this.
    bound: u32,
    is_capped: bool,
    /// It has been told more than its equal share since the last measurement.
    was_raised: bool,
    /// `least` is from the measurement before.
    is_carried: bool,
    /// It is watched, and its ceiling is too new for this measurement to judge.
    is_settling: bool,
    /// It has been told of a change in the set since the last measurement.
    had_news: bool,
    /// It is a READ that has had a ceiling ever since a mark.
    is_marked_read: bool,
    /// Its ceiling's next climb is its equal share shifted right by this.
    step: u32,
    /// What it was told last, and the least that has held during this measurement.
    last: u32,
    least: u32,
}

impl Share {
    pub(super) const NEW: Self = Self {
        bound: 0,
        is_capped: false,
        was_raised: false,
        is_carried: false,
        is_settling: false,
        had_news: false,
        is_marked_read: false,
        step: FIRST_STEP,
        last: u32::MAX,
        least: u32::MAX,
    };

    /// What to tell the QP. `level` is the receiver's: the rate to which any QP that can use it may rise.
    pub(super) fn next(
        &mut self,
        settings: &DartSettings,
        line_rate: PacedRate,
        level: &mut u32,
        senders: SenderCount,
        basis: Basis,
    ) -> PacedRate {
        // Shares of a whole link would never drain a queue, so together they are a little less.
        let parts = u32::from(senders.hosts) * u32::from(senders.qps);
        let equal = if parts == 1 { line_rate.0 } else { less(line_rate.0, settings.dart_drain_shift) / parts };
        if parts == 1 {
            *level = 0;
        }
        match basis {
            Basis::Nothing => *self = Self::NEW,
            Basis::Unchanged => self.had_news = true,
            Basis::Usage(usage) => self.review(line_rate, level, equal, usage),
        }
        self.last = if self.is_capped { equal.min(self.bound) } else { equal.max(self.bound) };
        (self.least, self.was_raised) = (self.least.min(self.last), self.was_raised || self.last > equal);
        PacedRate(self.last)
    }

    fn review(&mut self, line_rate: PacedRate, level: &mut u32, equal: u32, usage: Usage) {
        let (bytes, line_rate) = (u64::from(usage.bytes), u64::from(line_rate.0));
        let rate = ((bytes << 11) / u64::from(usage.ticks)).min(line_rate) as u32;
        let is_used = rate >= less(self.least, 3);
        if usage.has_rested && !is_used {
            *self = Self::NEW;
            return;
        }
        // Its rate if all traffic grew in proportion until the link was full.
        let fraction = (bytes << 16).checked_div(usage.link_bytes.into()).map_or(0xffff, |it| it.min(0xffff));
        let scaled = ((line_rate * fraction) >> 16) as u32;
        let has_room = rate < less(scaled, 4);
        *level = less(*level, 4);
        if has_room || self.was_raised {
            // An equal share that has only just grown may fill that room by itself.
            let most = if equal > self.least && !self.was_raised { equal } else { u32::MAX };
            *level = less(scaled, 5).min(most).max(*level);
        }
        let is_large = u64::from(equal) > line_rate >> SMALL_SHARE_SHIFT;
        let is_distant = usage.distance > 0 && (line_rate >> 4 << usage.distance) >> FAR_RATE_BIT > 0;
        let is_long_haul = usage.distance >= LONG_HAUL_DISTANCE;
        // Only a mark shows that a READ falls short for a queue, and not for a busy sender or a loss.
        let is_marked_read = self.is_marked_read || usage.is_read && usage.has_marks;
        // At a low rate measurements are rare, so a ceiling below it would outlast its cause.
        let is_fast = is_long_haul || rate > equal >> (3 + u32::from(is_marked_read));
        // While senders come and go, a queue is most likely the receiver's own, and shares see to that.
        let is_watched = is_large && (is_distant || is_marked_read) && !self.had_news && is_fast;
        let is_marked_read = is_marked_read && is_watched;
        // A share that has grown just before the end of one measurement shows only late in the next.
        self.is_carried = equal > self.least && !self.is_capped && !self.is_carried;
        if !(is_watched && self.is_settling) {
            // What a far QP falls short of its share by, times its round trip, waits in a queue. It may keep no more there
            // than a near one. A READ falls short only while a queue grows, so it yields sooner and further.
            let (slack, cut, first_step) = if is_marked_read {
                (self.least >> 5 >> usage.distance.min(LONG_HAUL_DISTANCE), 3, FIRST_STEP_OF_READ)
            } else {
                (equal >> 3 >> usage.distance, 4, FIRST_STEP)
            };
            let must_yield =
                usage.has_marks && (is_long_haul || is_marked_read) || is_watched && rate + slack < self.least;
            let is_climbing = is_watched && self.is_capped && !must_yield;
            // More than a QP can use would only widen its window, and so lengthen a queue in the network.
            let reach = match (must_yield, is_climbing, is_used) {
                (true, _, _) => less(rate, cut),
                (_, true, _) => rate + (equal >> self.step),
                (_, _, true) => 2 * rate,
                _ => rate + (equal >> 3),
            };
            let is_held_up = has_room && !is_used && is_large;
            self.step = if is_climbing { self.step.saturating_sub(1) } else { first_step };
            self.is_capped = (is_held_up || must_yield || is_climbing) && reach < equal;
            self.bound = if self.is_capped { reach } else { reach.min(*level) };
        }
        self.is_settling = is_watched && self.is_capped && !self.is_settling;
        (self.is_marked_read, self.was_raised, self.had_news) = (is_marked_read && self.is_capped, false, false);
        if !self.is_carried {
            self.least = self.last;
        }
    }
}

/// A rate less a power of a half of it.
fn less(rate: u32, shift: u32) -> u32 {
    rate - (rate >> shift)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};

    const LINE: PacedRate = PacedRate::mbps(100_000);
    const TICKS: u32 = 1600;

    fn of_line(rate: u32) -> f64 {
        f64::from(rate) / f64::from(LINE.0)
    }

    /// A measurement in which a QP and the link had these parts of the line rate.
    fn usage(own: f64, all: f64) -> Usage {
        let bytes = |part: f64| (part * f64::from(LINE.0) * f64::from(TICKS) / 2048.0) as u32;
        Usage {
            ticks: TICKS,
            bytes: bytes(own),
            link_bytes: bytes(all),
            has_rested: false,
            has_marks: false,
            is_read: false,
            distance: 0,
        }
    }

    /// What senders get after 60 measurements, if each can send at most so much, and a full link slows all alike.
    fn settled(demands: &[f64]) -> Vec<f64> {
        let (settings, senders) = (DartSettings::default(), SenderCount { hosts: demands.len() as u16, qps: 1 });
        let (mut shares, mut level) = (vec![Share::NEW; demands.len()], 0);
        let mut bases = vec![Basis::Nothing; demands.len()];
        let mut rates = Vec::new();
        for _ in 0..60 {
            let told =
                shares.iter_mut().zip(&bases).map(|(it, basis)| it.next(&settings, LINE, &mut level, senders, *basis));
            rates = told.zip(demands).map(|(share, demand)| of_line(share.0).min(*demand)).collect();
            let all: f64 = rates.iter().sum();
            rates.iter_mut().for_each(|rate| *rate /= all.max(1.0));
            bases = rates.iter().map(|rate| Basis::Usage(usage(*rate, all.min(1.0)))).collect();
        }
        rates
    }

    #[test]
    fn equal_shares_add_up_to_a_little_under_the_line_rate() {
        for (hosts, qps) in (1..=1024).flat_map(|hosts| [(hosts, 1), (hosts, 10)]) {
            let (mut share, senders) = (Share::NEW, SenderCount { hosts, qps });
            let share = share.next(&DartSettings::default(), LINE, &mut 0, senders, Basis::Nothing);
            let whole = of_line(share.0) * f64::from(hosts) * f64::from(qps);
            assert!((0.978..=1.0).contains(&whole), "{hosts} and {qps}: {whole}");
        }
    }

    #[test]
    fn senders_that_can_use_more_divide_what_the_others_leave() {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
        for _ in 0..200 {
            let (fast, slow) = (random.random_range(1..8), random.random_range(0..40));
            let mut demands = vec![1.0; fast];
            demands.extend((0..slow).map(|_| random.random_range(0.0..0.8) / (fast + slow) as f64));
            let (rates, fair) = (settled(&demands), (1.0 - demands[fast..].iter().sum::<f64>()) / fast as f64);
            assert!(rates[..fast].iter().all(|rate| (0.88..1.02).contains(&(rate / fair))), "{rates:?}, not {fair}");
            assert!(rates[fast..].iter().zip(&demands[fast..]).all(|(rate, demand)| *rate > 0.98 * demand));
        }
    }

    #[test]
    fn a_far_qp_that_falls_short_yields_and_then_climbs_as_real_numbers_do() {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(3);
        for _ in 0..1000 {
            let (distance, factor) = (random.random_range(1..7), random.random_range(1.2..2.0));
            let own = 1.0 - factor / f64::from(8 << distance);
            let (mut share, senders) = (Share::NEW, SenderCount { hosts: 1, qps: 1 });
            let mut told = |basis| of_line(share.next(&DartSettings::default(), LINE, &mut 0, senders, basis).0);
            let measured = |own| Basis::Usage(Usage { distance, ..usage(own, own) });
            let (yielded, hair) = (own * 15.0 / 16.0, 0.8 / f64::from(8 << distance));
            let shares = [Basis::Nothing, measured(own), measured(0.5), measured(yielded - hair)].map(&mut told);
            let real = [1.0, yielded, yielded, f64::min(yielded - hair + 0.125, 1.0)];
            assert!(
                shares.iter().zip(real).all(|(share, real)| (share - real).abs() < 1e-4),
                "{shares:?}, not {real:?}"
            );
        }
    }

    /// The shares of a lone READ that gets 0.64 of the link in its first measurement, and then what it is told.
    fn shares_of_read(has_marks: bool) -> Vec<f64> {
        let (mut share, senders) = (Share::NEW, SenderCount { hosts: 1, qps: 1 });
        let mut told = |basis| of_line(share.next(&DartSettings::default(), LINE, &mut 0, senders, basis).0);
        let mut shares = vec![told(Basis::Nothing)];
        for n in 0..9 {
            let (own, has_marks) = if n == 0 { (0.64, has_marks) } else { (shares[n], false) };
            shares.push(told(Basis::Usage(Usage { is_read: true, has_marks, ..usage(own, own) })));
        }
        shares.iter().map(|share| (share * 1e3).round() / 1e3).collect()
    }

    #[test]
    fn only_a_marked_read_yields_an_eighth_and_then_climbs_by_steps_that_double() {
        assert_eq!(shares_of_read(true), [1.0, 0.56, 0.56, 0.576, 0.576, 0.607, 0.607, 0.669, 0.669, 0.794]);
        assert_eq!(shares_of_read(false)[..3], [1.0, 0.765, 1.0]);
    }

    #[test]
    fn a_measurement_gives_what_real_numbers_do() {
        let (random, mut compared) = (&mut rand_pcg::Pcg32::seed_from_u64(2), 0);
        for _ in 0..10_000 {
            let [all, part, least, level]: [f64; 4] = std::array::from_fn(|_| random.random_range(0.02..1.0));
            let (own, hosts, was_raised) = (all * part, random.random_range(2..20), random.random::<bool>());
            let equal = 63.0 / 64.0 / f64::from(hosts);
            let (has_room, is_used) = (all < 15.0 / 16.0, own >= 0.875 * least);
            let most = if equal > least && !was_raised { equal } else { 1.0 };
            let offer = if has_room || was_raised { f64::min(31.0 / 32.0 * part, most) } else { 0.0 };
            let real_level = f64::max(15.0 / 16.0 * level, offer);
            let must_yield = random.random_ratio(1, 4);
            let has_marks = must_yield || random.random();
            let unmarked = if is_used { 2.0 * own } else { own + equal / 8.0 };
            let reach = if must_yield { 15.0 / 16.0 * own } else { unmarked };
            let has_ceiling = (must_yield || has_room && !is_used && hosts < 8) && reach < equal;
            let real = if has_ceiling { reach } else { reach.min(real_level).max(equal) };
            if (all - 15.0 / 16.0).abs() < 2e-3 || (own - 0.875 * least).abs().min((equal - least).abs()) < 1e-4 {
                continue;
            }

            let [least, mut level] = [least, level].map(|part| (part * f64::from(LINE.0)) as u32);
            let (mut share, senders) = (Share { was_raised, least, ..Share::NEW }, SenderCount { hosts, qps: 1 });
            let distance = if must_yield { LONG_HAUL_DISTANCE } else { 0 };
            let basis = Basis::Usage(Usage { has_marks, distance, ..usage(own, all) });
            let told = share.next(&DartSettings::default(), LINE, &mut level, senders, basis);
            assert!((of_line(told.0) - real).abs() < 1e-4 && (of_line(level) - real_level).abs() < 1e-4);
            compared += 1;
        }
        assert!(compared > 9900);
    }
}
