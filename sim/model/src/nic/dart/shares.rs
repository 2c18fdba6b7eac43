//! A QP's share: an equal part of the link, more where others leave theirs unused, and less where it cannot use it.

use super::senders::SenderCount;
use super::{FAR_RATE_BIT, SMALL_SHARE_SHIFT};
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
    /// It is long-haul, and had a marked packet.
    pub must_yield: bool,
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
    /// It is far, and its ceiling is too new for this measurement to judge.
    is_settling: bool,
    /// It has been told of a change in the set since the last measurement.
    had_news: bool,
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
        // While senders come and go, a queue is most likely the receiver's own, and shares see to that. At a low rate
        // measurements are rare, so a ceiling below it would outlast its cause.
        let is_far = is_large && is_distant && !self.had_news && rate > equal >> 3;
        let (bound, is_capped) = if is_far && self.is_settling {
            (self.bound, true)
        } else {
            // What a QP falls short of its share by, times its round trip, waits in a queue. A far one may keep no more
            // there than a near one, or it would take nearly all of the link.
            let is_queued = is_far && rate + (equal >> 3 >> usage.distance) < self.least;
            let (must_yield, is_climbing) = (usage.must_yield || is_queued, is_far && self.is_capped);
            // More than a QP can use would only widen its window, and so lengthen a queue in the network.
            let reach = match (must_yield, is_used && !is_climbing) {
                (true, _) => less(rate, 4),
                (false, true) => 2 * rate,
                (false, false) => rate + (equal >> 3),
            };
            let is_held_up = has_room && !is_used && is_large;
            let is_capped = (is_held_up || must_yield || is_climbing) && reach < equal;
            (if is_capped { reach } else { reach.min(*level) }, is_capped)
        };
        let is_settling = is_far && is_capped && !self.is_settling;
        // A share that has grown just before the end of one measurement shows only late in the next.
        let is_carried = equal > self.least && !self.is_capped && !self.is_carried;
        let least = if is_carried { self.least } else { self.last };
        *self = Self {
            bound,
            is_capped,
            was_raised: false,
            is_carried,
            is_settling,
            had_news: false,
            last: self.last,
            least,
        };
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
            must_yield: false,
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
            let unmarked = if is_used { 2.0 * own } else { own + equal / 8.0 };
            let reach = if must_yield { 15.0 / 16.0 * own } else { unmarked };
            let has_ceiling = (must_yield || has_room && !is_used && hosts < 8) && reach < equal;
            let real = if has_ceiling { reach } else { reach.min(real_level).max(equal) };
            if (all - 15.0 / 16.0).abs() < 2e-3 || (own - 0.875 * least).abs().min((equal - least).abs()) < 1e-4 {
                continue;
            }

            let [least, mut level] = [least, level].map(|part| (part * f64::from(LINE.0)) as u32);
            let (mut share, senders) = (Share { was_raised, least, ..Share::NEW }, SenderCount { hosts, qps: 1 });
            let basis = Basis::Usage(Usage { must_yield, ..usage(own, all) });
            let told = share.next(&DartSettings::default(), LINE, &mut level, senders, basis);
            assert!((of_line(told.0) - real).abs() < 1e-4 && (of_line(level) - real_level).abs() < 1e-4);
            compared += 1;
        }
        assert!(compared > 9900);
    }
}
