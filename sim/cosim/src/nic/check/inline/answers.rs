//! What the in-line core makes of ACKs, NAKs and gaps, and the doorbells and reports that it owes the pacer.

use crate::Error;
use crate::nic::check::Cycle;
use crate::nic::check::owed::{Owed, Timed};
use crate::nic::check::pacer::{PacerCheck, Said};
use crate::nic::ports::{FlightCommit, Messages};
use weir_bench::{Bench, Port};
use weir_model::frame::Opcode;
use weir_model::inline::{Answer, Class, Flight, Frame, GapFinder, InlineCounters, InlineSettings};
use weir_model::nic::{Doorbell, Report, ReportKind, Tick};
use weir_model::units::Psn;

/// From a queue's commit to its place among the answers.
const EFFECT_LATENCY: u64 = 3;
/// From the cycle in which the time is read to that place.
const TIME_AGE: u64 = 1;
/// From a frame's commit to the cycles in which its answer and its gap may be dropped.
const ANSWER_LATENCY: u64 = 1;
const GAP_LATENCY: u64 = 4;
/// Neither is dropped while fewer wait.
const ANSWERS: usize = 120;
const GAPS: usize = 24;

/// What one of a QP's queues has done.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Effect {
    pub flushes: bool,
    pub opens: bool,
    pub allowance: u32,
    pub sent: Option<Frame>,
    pub requests_went_back: bool,
    pub responses_went_back: bool,
}

pub(super) struct AnswerCheck {
    commit: FlightCommit,
    doorbell_port: Messages,
    report_port: Messages,
    flights: Vec<Flight>,
    finders: Vec<[GapFinder; 2]>,
    effects: Timed<(u16, Effect)>,
    arriving_answers: Timed<(u16, Answer)>,
    arriving_gaps: Timed<Report>,
    answers: Owed<(u16, Answer)>,
    doorbells: Owed<Doorbell>,
    reports: Owed<Report>,
    gaps: Owed<Report>,
}

impl AnswerCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            commit: FlightCommit::new(bench, "commit_flight")?,
            doorbell_port: Messages::new(bench, "commit_doorbell")?,
            report_port: Messages::new(bench, "commit_report")?,
            flights: Vec::new(),
            finders: Vec::new(),
            effects: Timed::default(),
            arriving_answers: Timed::default(),
            arriving_gaps: Timed::default(),
            answers: Owed::default(),
            doorbells: Owed::default(),
            reports: Owed::default(),
            gaps: Owed::default(),
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        (self.flights, self.finders) = (vec![Flight::default(); qps], vec![Default::default(); qps]);
    }

    pub(super) fn packet_came(
        &mut self,
        settings: &InlineSettings,
        now: u64,
        qp: u16,
        opcode: Opcode,
        psn: Psn,
        syndrome: u8,
    ) {
        if let Some(answer) = Answer::of(opcode, psn, syndrome) {
            self.arriving_answers.push(now + ANSWER_LATENCY, (qp, answer));
        }
        if let Some(class) = Class::of(opcode).filter(|class| *class != Class::Ack)
            && let Some(gap) =
                self.finders[usize::from(qp)][usize::from(class == Class::Response)].take(settings, opcode, psn)
        {
            self.arriving_gaps.push(now + GAP_LATENCY, Report::new(qp, ReportKind::Gap, gap.bytes()));
        }
    }

    pub(super) fn will_ring(&mut self, doorbell: Doorbell) {
        self.doorbells.push(doorbell);
    }

    pub(super) fn will_apply(&mut self, now: u64, qp: u16, effect: Effect) {
        if effect != Effect::default() {
            self.effects.push(now + EFFECT_LATENCY, (qp, effect));
        }
    }

    /// Whether doorbells or reports wait for the pacer, which may hold up the engine and the grants.
    pub(super) fn owes_any(&self) -> bool {
        !self.doorbells.is_empty() || !self.reports.is_empty()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.owes_any() || !self.answers.is_empty() || !self.gaps.is_empty()
    }

    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        pacer: &mut PacerCheck,
        counters: &mut InlineCounters,
    ) -> Result<(), Error> {
        let (bench, now) = (cycle.bench, cycle.now);
        let tick = |cycle: &Cycle| cycle.clock.moment(now - TIME_AGE).tick();
        if let Some((qp, effect)) = self.effects.due(now) {
            self.apply(tick(cycle), qp, effect);
        } else if bench.get_bit(self.commit.answered) {
            let (qp, answer) = self.answers.take(cycle, "the answers", "one")?;
            let (rewinds, acked) = self.flights[usize::from(qp)].answer(tick(cycle), answer);
            self.report(qp, rewinds.then_some(ReportKind::Rewind), acked);
        } else if self.reports.is_empty() {
            self.answers.wait(cycle, "the answers")?;
        }
        let dropped = [
            heed(cycle, self.commit.drops_answer, self.arriving_answers.due(now), (&mut self.answers, ANSWERS))?,
            heed(cycle, self.commit.drops_gap, self.arriving_gaps.due(now), (&mut self.gaps, GAPS))?,
        ];
        counters.rx_unheeded += u32::from(dropped.contains(&true));

        let shown = |port: &Messages| [port.tid, port.tdata, port.tuser].map(|it| bench.get(it));
        if self.report_port.crossed(bench) {
            let shown = shown(&self.report_port);
            let owed = if shown[2] >> 1 == ReportKind::Gap as u64 { &mut self.gaps } else { &mut self.reports };
            let report = owed.take(cycle, "the reports", shown)?;
            let user = (report.kind as u64) << 1 | u64::from(report.response);
            cycle.checker.same(
                "a report's QP, bytes and kind",
                [report.qp.into(), report.bytes.into(), user],
                shown,
            )?;
            pacer.heard(Said::Report(report));
        } else if !bench.get_bit(self.report_port.tvalid) {
            self.reports.wait(cycle, "the reports")?;
            self.gaps.wait(cycle, "the gaps")?;
        }
        if self.doorbell_port.crossed(bench) {
            let shown = shown(&self.doorbell_port);
            let doorbell = self.doorbells.take(cycle, "the doorbells", shown)?;
            let expected = [doorbell.qp.into(), doorbell.bytes.into(), doorbell.response.into()];
            cycle.checker.same("a doorbell's QP, bytes and kind", expected, shown)?;
            pacer.heard(Said::Doorbell(doorbell));
        } else if bench.get_bit(self.doorbell_port.tvalid) {
            pacer.refused_to_hear(cycle.checker)?;
        } else {
            self.doorbells.wait(cycle, "the doorbells")?;
        }
        Ok(())
    }

    fn apply(&mut self, now: Tick, qp: u16, effect: Effect) {
        if effect.responses_went_back {
            let mut report = Report::new(qp, ReportKind::Rewind, 0);
            report.response = true;
            return self.reports.push(report);
        }
        let flight = &mut self.flights[usize::from(qp)];
        if effect.flushes {
            flight.flush();
        }
        flight.grant(effect.allowance);
        let expects = effect.sent.is_some_and(|frame| flight.send(&frame)).then_some(ReportKind::Expect);
        let loss = if effect.requests_went_back { flight.go_back(now) } else { None };
        let acked = if effect.opens { flight.open() } else { flight.settle() };
        self.report(qp, expects.or(loss), acked);
    }

    fn report(&mut self, qp: u16, kind: Option<ReportKind>, acked: Option<u32>) {
        let reports = [kind.map(|kind| (kind, 0)), acked.map(|bytes| (ReportKind::Acked, bytes))];
        reports.into_iter().flatten().for_each(|(kind, bytes)| self.reports.push(Report::new(qp, kind, bytes)));
    }
}

/// Queues what has `come`, unless `port` says that it is dropped. That is the hardware's choice, within a bound.
fn heed<T: std::fmt::Debug>(
    cycle: &mut Cycle,
    port: Port,
    come: Option<T>,
    (owed, room): (&mut Owed<T>, usize),
) -> Result<bool, Error> {
    let is_dropped = cycle.bench.get_bit(port);
    if is_dropped {
        cycle.checker.holds(come.is_some() && owed.len() >= room, "an answer or a gap", "it heeded", "it dropped")?;
    } else if let Some(come) = come {
        owed.push(come);
    }
    Ok(is_dropped)
}
