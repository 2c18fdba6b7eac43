//! ENCC's sender: a rate and a window from switches' notices. DCQCN runs beside it, for the switches that send none.

use weir_model::frame::Notice;
use weir_model::nic::Algorithm;
use weir_model::nic::rounds::STRIDE_BITS;

use crate::prelude::*;

const fn load(in_notice: u16) -> f64 {
    in_notice as f64 / Notice::FULL_LOAD as f64
}

/// Below this load the share raises no rate: the switch may have raised it for flows that have yet to follow.
const PULLING_LOAD: f64 = 31.0 / 32.0;
/// A bottleneck's notice explains the marks and losses that follow, until this many rounds have ended.
const EXCUSED_ROUNDS: f64 = 3.0;
/// The most rounds without a notice that a QP counts.
const MOST_QUIET: i32 = 15;

fields! {
    /// A notice divides the rate by the load, and pulls it towards the fair share. Silence doubles it.
    pub struct Encc {
        /// The fabric's shortest round trip: eight times the switches' `encc_step`. A QP without `qp_round_trip` takes it as its own.
        round_trip: RoundTrip = 5 in 0.0625..=1024,
        /// A notice moves the rate this power of a half of the way to the fair share.
        pull_shift: Unsigned<3> = 1,
        /// After so many whole rounds without a notice, each doubles the rate.
        quiet_rounds: Unsigned<4> = 3 in 1..=15,
        /// The switches' `encc_spacing`. A round has more packets than this, so that each busy hop is heard in it.
        spacing: Unsigned<8> = 37 in 7..=255,
    }

    /// What ENCC keeps for a QP.
    pub struct State {
        rate: Rate,
        /// The rate at the start of this round. Notices scale this one, so that several do not multiply.
        reference: Rate,
        /// A round of a long-haul QP goes 2^-this of the way, so that all those of a window go about half of it.
        damping: Unsigned<4>,
        /// The rounds that have ended since the last notice.
        quiet: Unsigned<4> = 15,
        excused: Unsigned<2>,
        packets: Unsigned<8>,
    }
}

impl Encc {
    /// Silence means that every hop is under half load.
    #[inline(always)]
    fn round(&self, qp: &mut Qp<State>, packets: Num, window: Num, is_whole: Bit) {
        // Over a whole long window, the lowest offer would be that of the worst burst among many.
        let is_long_haul = (qp.path.round_trip >> 2).ge(self.round_trip);
        let packets = qp.packets + packets;
        let ends_round = packets.gt(self.spacing) & (is_whole | is_long_haul);
        // A window may be one packet, and a silence a few lost notices, so at first only whole rounds double.
        let doubles = is_whole & (ends_round & qp.quiet.ge(self.quiet_rounds) | qp.quiet.equals(MOST_QUIET));
        qp.rate = doubles.select((2 * qp.rate).min(qp.path.line_rate), qp.rate).fit();
        qp.when(doubles | ends_round, |qp| {
            qp.reference = qp.rate;
            qp.damping = is_long_haul.select((window >> STRIDE_BITS as i32).log2() + 1, 0).fit();
        });
        qp.packets = ends_round.select(0, packets).saturate();
        qp.when(ends_round, |qp| (qp.quiet, qp.excused) = ((qp.quiet + 1).saturate(), (qp.excused - 1).saturate()));
    }

    /// What a notice of more than half load makes of the reference rate.
    #[inline(always)]
    fn offer(&self, qp: &Qp<State>, load: Num, share: Num) -> Num {
        let (reference, overload) = (qp.reference, self::load(Notice::OVERLOAD));
        let is_flooded = load.ge(self::load(Notice::DOUBLE_LOAD));
        // The load counts a queue against the fabric's round trip, which overstates it for a far longer one.
        let over_load =
            Reciprocal::of(load.max(0.5)).unless(qp.damping.gt(0) & load.ge(overload), Reciprocal::of(overload));
        let scaled = over_load.times(reference).floor(4);
        // A long-haul QP with over eight times the share of a flooded output is cut at once.
        let damping = (is_flooded & (8 * share).lt(reference)).select(0, qp.damping);
        let (gap, pull_shift) = (share - scaled, damping + self.pull_shift);
        let pull =
            (gap.lt(0) | load.ge(PULLING_LOAD)).select(gap, 0) >> (gap.lt(0) & is_flooded).select(damping, pull_shift);
        reference + ((scaled - reference) >> damping) + pull
    }

    #[inline(always)]
    fn notice(&self, qp: &mut Qp<State>, load: Num, share: Num) {
        // A hop that is not the bottleneck may have a large share, and its notice may come first.
        let most = qp.quiet.equals(0).select(qp.rate, qp.path.line_rate).min(2 * qp.reference);
        // A short burst can cut a QP so deeply that doubling would take longer than the burst.
        let is_deep_cut = qp.damping.equals(0) & (4 * qp.rate).lt(qp.path.line_rate);
        let is_silence = load.le(self::load(Notice::HALF_LOAD));
        qp.quiet = is_silence.select(MOST_QUIET, 0).fit();
        qp.either(
            is_silence,
            |qp| qp.when(is_deep_cut, Self::start),
            |qp| {
                let offer = self.offer(qp, load, share);
                qp.rate = offer.lt(1).select(1, offer.min(most)).fit();
            },
        );
        qp.when(load.ge(self::load(Notice::BOTTLENECK_LOAD)), |qp| {
            qp.excused = Num::from(EXCUSED_ROUNDS).fit();
            qp.restart_dcqcn();
        });
    }

    fn start(qp: &mut Qp<State>) {
        (qp.rate, qp.reference) = (qp.path.line_rate.fit(), qp.path.line_rate.fit());
    }
}

impl Law for Encc {
    const NAME: &str = "encc";
    const NUMBER: u8 = Algorithm::Encc as u8;
    const ADDRESS: u32 = 0x1c0;
    const BESIDE_DCQCN: bool = true;
    type State = State;

    fn fill_in(&mut self, path: &mut Path) {
        path.round_trip = path.round_trip.or(self.round_trip);
    }

    #[inline(always)]
    fn on(&self, qp: &mut Qp<State>, event: Event) {
        match event {
            Event::Start => Self::start(qp),
            Event::Round { packets, window, is_whole } => self.round(qp, packets, window, is_whole),
            Event::Notice { load, share } => self.notice(qp, load, share),
            _ => {}
        }
    }

    #[inline(always)]
    fn pace(&self, qp: &Qp<State>) -> Pace {
        Pace { is_excused: qp.excused.gt(0), ..Pace::at(qp.rate).within(qp.path.bytes_at(qp.rate)) }
    }
}
