//! The engine's frames, from the intake until they are released to the link.

use super::answers::{AnswerCheck, Effect};
use crate::Error;
use crate::nic::Hold;
use crate::nic::check::owed::{Owed, Timed};
use crate::nic::check::pacer::PacerCheck;
use crate::nic::check::transmit::{Offered, TransmitCheck};
use crate::nic::check::{Cycle, Of, PATIENCE, is_open};
use crate::nic::ports::{Handshake, HoldPort, Messages, QueueCommit};
use std::collections::VecDeque;
use weir_bench::{Bench, Port};
use weir_cores::inline::QueueEvent;
use weir_cores::nic::DirectoryCommit;
use weir_model::inline::{
    Admission, CELL, Class, Frame, Header, InlineCounters, InlineSettings, MAX_JUMBO, OWN_DSCP, Queue, SPARE_CELLS,
    STUCK_CYCLES, UNMETERED_CELLS, mark, usable_cells,
};
use weir_model::nic::directory::{Directory, Peer};
use weir_model::nic::{Doorbell, Grant, QpSettings, Tick};
use weir_model::units::{Bytes, Cycles, Rate};

/// A frame may be taken for overdue this much early or late, in us, as its time is kept in steps.
const ROUNDING: u32 = 32;
/// The sweep gets at least one cycle in so many.
const SWEEP_SHARE: u64 = 68;
/// One finds a frame overdue, and the next lets it go.
const SWEEPS: u64 = 2;
/// A frame's answer to its grant would show so much later than the in-line core's.
const ANSWER_LEAD: u64 = 2;

const BLOCK: &str = "the queues";

pub(super) struct Shared<'a> {
    pub settings: &'a InlineSettings,
    pub counters: &'a mut InlineCounters,
    pub answers: &'a mut AnswerCheck,
    pub pacer: &'a mut PacerCheck,
    pub transmit: &'a mut TransmitCheck,
}

#[derive(Clone, Default)]
struct State {
    /// Each frame with its bytes, and when it came.
    queue: Queue<(Vec<u8>, Tick)>,
    is_advancing: bool,
    /// The cycle in which an audit first found its first frame overdue.
    overdue_since: Option<u64>,
}

pub(in crate::nic::check) struct QueueCheck {
    commit: QueueCommit,
    lookup: Port,
    intake: Handshake,
    grant_port: Messages,
    hold_port: HoldPort,
    directory: Directory,
    dscps: Vec<u32>,
    /// What `qp_dscp` holds.
    pub staged_dscp: u32,
    /// The load that is under way.
    loading: Option<QpSettings>,
    /// A write that names a QP is under way, and so the engine waits.
    pub is_loading: bool,
    /// The link has not been idle since, so it may still wait.
    awaits_link: bool,
    states: Vec<State>,
    frames: Owed<Offered>,
    grants: Owed<(usize, u32)>,
    advances: Owed<usize>,
    flushes: VecDeque<usize>,
    holds: Timed<Hold>,
    /// The buffer's cells, and those of the frames in these queues.
    cells: usize,
    held_cells: usize,
    /// Those of the frame that is coming in.
    beats: usize,
    stalled_cycles: u64,
    /// The last cycles in which the buffer may have been full and surely was not, and whether a request has come since it was
    /// surely empty.
    last_full: u64,
    last_roomy: u64,
    /// The last in which it may have been full for `STUCK_CYCLES`.
    last_stuck: u64,
    pub(super) has_request: bool,
    /// The last in which the meter may have been on.
    last_metered: u64,
    next_audit: u64,
}

impl QueueCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            commit: QueueCommit::new(bench, "commit_queue")?,
            lookup: bench.port("commit_lookup")?,
            intake: Handshake::new(bench, "s_axis_tx")?,
            grant_port: Messages::new(bench, "commit_grant")?,
            hold_port: HoldPort::new(bench, "m_axis_hold")?,
            directory: Directory::default(),
            dscps: Vec::new(),
            staged_dscp: OWN_DSCP,
            loading: None,
            is_loading: false,
            awaits_link: false,
            states: Vec::new(),
            frames: Owed::default(),
            grants: Owed::default(),
            advances: Owed::default(),
            flushes: VecDeque::new(),
            holds: Timed::default(),
            cells: 0,
            held_cells: 0,
            beats: 0,
            stalled_cycles: 0,
            last_full: 0,
            last_roomy: 0,
            last_stuck: 0,
            last_metered: 0,
            has_request: false,
            next_audit: 0,
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize, buffer: usize) {
        (self.directory, self.dscps) = (Directory::new(qps), vec![OWN_DSCP; qps]);
        (self.states, self.cells) = (vec![State::default(); 2 * qps], buffer / CELL);
    }

    /// Takes a beat from the engine, and returns whether it is the last of its frame that the core keeps.
    pub(in crate::nic::check) fn ends_frame(&mut self, is_last: bool) -> bool {
        let taken = self.beats + 1;
        self.beats = if is_last { 0 } else { taken };
        taken == MAX_JUMBO / 64 || is_last && taken < MAX_JUMBO / 64
    }

    /// The core has taken that beat.
    pub(in crate::nic::check) fn frame_came(&mut self, frame: Offered) {
        self.held_cells += frame.cells();
        self.frames.push(frame);
    }

    /// It has taken a write that loads or updates a QP.
    pub(in crate::nic::check) fn will_load(&mut self, qp: QpSettings) {
        self.loading = Some(qp);
    }

    /// It has taken a write that flushes one.
    pub(in crate::nic::check) fn will_flush(&mut self, qp: usize) {
        self.flushes.extend([2 * qp, 2 * qp + 1]);
    }

    pub(super) fn is_busy(&self) -> bool {
        self.held_cells > 0 || self.is_loading || !self.grants.is_empty()
    }

    #[inline]
    pub(super) fn check(&mut self, cycle: &mut Cycle, shared: &mut Shared) -> Result<Option<Hold>, Error> {
        let (bench, now) = (cycle.bench, cycle.now);
        if bench.get(self.lookup) != DirectoryCommit::None as u64 {
            self.check_lookup(cycle, shared.counters)?;
        }
        let hold = bench.get_bit(self.hold_port.tvalid).then(|| Hold {
            qp: bench.get(self.hold_port.tid) as u16,
            response: bench.get_bit(self.hold_port.tuser),
            is_long: bench.get(self.hold_port.tdata) == 1,
        });
        if hold.is_some() || self.holds.is_due(now) {
            cycle.checker.same("m_axis_hold", self.holds.due(now), hold)?;
        }
        if self.grant_port.crossed(bench) {
            let [qp, allowance, user] =
                [self.grant_port.tid, self.grant_port.tdata, self.grant_port.tuser].map(|port| bench.get(port));
            self.grants.push(((2 * qp + (user & 1)) as usize, allowance as u32));
            shared.pacer.answered(now - ANSWER_LEAD, Grant::new(qp as u16, allowance as u32));
        }
        let used = self.held_cells + shared.transmit.cells();
        if used + SPARE_CELLS > self.cells
            || used > usable_cells(cycle.setup.port.line_rate, shared.settings.hold_limit)
        {
            self.last_full = now;
        } else {
            self.last_roomy = now;
        }
        if now >= self.last_roomy + STUCK_CYCLES {
            self.last_stuck = now;
        }
        if used > UNMETERED_CELLS {
            self.last_metered = now;
        }
        self.has_request &= used > 0;
        self.awaits_link = self.is_loading || self.awaits_link && shared.transmit.has_queued();
        match cycle.event(self.commit.valid, self.commit.event)? {
            Some(event) => self.check_commit(cycle, shared, event)?,
            None => {
                self.grants.wait(cycle, BLOCK)?;
                self.advances.wait(cycle, BLOCK)?;
                self.frames.wait(cycle, BLOCK)?;
            }
        }
        if bench.get_bit(self.intake.tvalid) && !bench.get_bit(self.intake.tready) {
            self.check_stall(cycle, shared)?;
        } else {
            self.stalled_cycles = 0;
            // The count begins a cycle before the stall, in which the engine's last beat may still be taken.
            shared.counters.buffer_full_cycles += u32::from(bench.get_bit(self.intake.tvalid) && self.last_full == now);
        }
        if now >= self.next_audit && self.held_cells > 0 {
            self.audit(cycle, shared.settings)?;
        }
        Ok(hold)
    }

    fn check_lookup(&mut self, cycle: &mut Cycle, counters: &mut InlineCounters) -> Result<(), Error> {
        let (subject, committed) = ("the table of outgoing frames", cycle.choice(self.lookup)?);
        let Some(qp) = self.loading else { return cycle.checker.same(subject, DirectoryCommit::None, committed) };
        let index = qp.qp_load as u16;
        self.directory.remove(index);
        self.dscps[usize::from(index)] = self.staged_dscp;
        self.loading.take_if(|qp| !is_open(qp) || committed != DirectoryCommit::Removed);
        if committed == DirectoryCommit::Removed {
            return Ok(());
        }
        let is_listed = self.directory.insert(index, Peer::at(qp.peer_address(), qp.qp_peer_qpn)).is_ok();
        counters.lookup_overflows += u32::from(!is_listed);
        cycle.checker.same(
            subject,
            if is_listed { DirectoryCommit::Listed } else { DirectoryCommit::Overflow },
            committed,
        )
    }

    #[inline(never)]
    fn check_commit(&mut self, cycle: &mut Cycle, shared: &mut Shared, event: QueueEvent) -> Result<(), Error> {
        let bench = cycle.bench;
        let index = usize::from(cycle.qp(self.commit.queue, self.states.len())?);
        let [is_released, is_overdue, is_discarded] =
            [self.commit.released, self.commit.is_overdue, self.commit.discarded].map(|port| bench.get_bit(port));
        let (qp, mut effect) = ((index / 2) as u16, Effect::default());
        let expected = match event {
            QueueEvent::Frame | QueueEvent::Pass => {
                cycle.checker.holds(
                    !is_released && !is_discarded,
                    "a frame that has just come",
                    "no release",
                    "one",
                )?;
                let found = self.admit(cycle, shared)?;
                return cycle.checker.same("a frame's queue", found, (event == QueueEvent::Frame).then_some(index));
            }
            QueueEvent::Grant => {
                let granted;
                (granted, effect.allowance) = self.grants.take(cycle, BLOCK, (index, event))?;
                Some(granted)
            }
            QueueEvent::Advance => Some(self.advances.take(cycle, BLOCK, (index, event))?),
            QueueEvent::Flush => self.flushes.pop_front(),
            _ => Some(index),
        };
        cycle.checker.same(format_args!("the queue of {event:?}"), expected, Some(index))?;

        effect.opens = bench.get_bit(self.commit.opens);
        if effect.opens {
            // The sweep's place is the hardware's choice.
            let was_jammed =
                self.has_request && self.last_full + PATIENCE > cycle.now || self.last_stuck + PATIENCE > cycle.now;
            let may_open = was_jammed && event == QueueEvent::Sweep && self.states[index].queue.first().is_some();
            cycle.checker.holds(may_open, Of("its window", qp), "it kept", "it opened")?;
        }
        let state = &mut self.states[index];
        state.is_advancing &= event != QueueEvent::Advance;
        state.queue.pay(effect.allowance);
        effect.flushes = event == QueueEvent::Flush;
        if effect.flushes {
            state.queue.flush();
        }
        let is_paid = !state.is_advancing && event != QueueEvent::Sweep && state.queue.is_paid();
        let is_stale = !state.is_advancing && state.queue.is_stale();
        let discards = is_stale && (is_paid || event != QueueEvent::Grant);
        cycle.checker.same(Of("whether a frame is stale", qp), discards, is_discarded)?;
        cycle.checker.same(Of("whether a frame is paid for", qp), is_paid && !is_stale, is_released && !is_overdue)?;
        if is_overdue {
            // The cycle in which a frame becomes overdue is the hardware's choice, within a bound.
            let earliest = |(_, (_, came)): &(_, (_, Tick))| came.after_us(shared.settings.hold_limit - ROUNDING);
            let earliest = state.queue.first().filter(|_| !state.is_advancing && !is_stale).map(earliest);
            let is_time = earliest.is_some_and(|tick| tick <= cycle.clock.moment(cycle.now).tick());
            cycle.checker.holds(is_time, Of("a frame that is not paid for", qp), "it held", "it released")?;
            shared.counters.held_too_long += 1;
        }
        let left = if discards { state.queue.discard() } else { is_released.then(|| state.queue.release()).flatten() };
        if let Some((frame, (bytes, _))) = left {
            (state.is_advancing, state.overdue_since) = (state.queue.first().is_some(), None);
            if state.is_advancing {
                self.advances.push(index);
            }
            let (cells, psn) = (bytes.len().div_ceil(CELL), frame.header.psn.value());
            self.held_cells -= cells;
            self.expect_hold(cycle.now, index, shared.settings);
            if discards {
                cycle.note(format_args!("discard qp={qp} psn={psn}"));
                shared.counters.stale_discarded += 1;
                shared.transmit.discard(cells);
            } else {
                cycle.note(format_args!("{} qp={qp} psn={psn}", if is_overdue { "overdue" } else { "release" }));
                shared.transmit.queue(frame.priority, bytes, true);
                effect.sent = Some(frame);
            }
        }
        if index.is_multiple_of(2) {
            shared.answers.will_apply(cycle.now, qp, effect);
        }
        Ok(())
    }

    /// Takes the next frame, and returns the queue of its QP.
    fn admit(&mut self, cycle: &mut Cycle, shared: &mut Shared) -> Result<Option<usize>, Error> {
        let offered = self.frames.take(cycle, BLOCK, "a frame")?;
        let (cells, Offered { mut bytes, flagged, .. }) = (offered.cells(), offered);
        let (counters, control) = (&mut *shared.counters, cycle.setup.notification.cnp_802p_prio as u8);
        counters.engine_frames += 1;
        self.held_cells -= cells;
        if flagged || bytes.len() > MAX_JUMBO {
            counters.engine_dropped += 1;
            shared.transmit.discard(cells);
            return Ok(None);
        }
        let header = Header::of(&bytes);
        let qp = header.and_then(|header| self.directory.find(header.peer));
        let Some((header, qp)) = header.zip(qp.filter(|qp| u32::from(*qp) < cycle.setup.port.qp_count)) else {
            *if header.is_some() { &mut counters.engine_unknown_qp } else { &mut counters.engine_other } += 1;
            shared.transmit.queue(Header::priority(&bytes).unwrap_or(control), bytes, false);
            return Ok(None);
        };
        mark(&mut bytes, shared.settings, self.dscps[usize::from(qp)]);
        let frame = Frame::new(header, bytes.len(), Header::priority(&bytes).unwrap_or(control));
        let response = header.class != Class::Request;
        let index = 2 * usize::from(qp) + usize::from(response);
        match self.states[index].queue.admit(shared.settings, frame, (bytes, cycle.clock.moment(cycle.now).tick())) {
            Admission::Passes(priority, (bytes, _)) => shared.transmit.queue(priority, bytes, false),
            Admission::Waits { rings, goes_back } => {
                self.held_cells += cells;
                self.expect_hold(cycle.now, index, shared.settings);
                if rings {
                    let mut doorbell = Doorbell::new(qp, frame.wire_bytes);
                    doorbell.response = response;
                    shared.answers.will_ring(doorbell);
                }
                let (requests_went_back, responses_went_back) = (goes_back && !response, goes_back && response);
                let effect = Effect { requests_went_back, responses_went_back, ..Effect::default() };
                shared.answers.will_apply(cycle.now, qp, effect);
            }
        }
        Ok(Some(index))
    }

    fn expect_hold(&mut self, now: u64, index: usize, settings: &InlineSettings) {
        let is_long = self.states[index].queue.queued() > settings.hold_threshold;
        self.holds.push(now + 1, Hold { qp: (index / 2) as u16, response: index % 2 == 1, is_long });
    }

    /// Only a full buffer, the meter, a load or a pacer that is behind may stall the engine for long.
    fn check_stall(&mut self, cycle: &mut Cycle, shared: &mut Shared) -> Result<(), Error> {
        let is_excused = self.last_full == cycle.now || self.awaits_link || shared.answers.owes_any();
        shared.counters.buffer_full_cycles += 1;
        self.stalled_cycles = if is_excused { 0 } else { self.stalled_cycles + 1 };
        // The meter may have it wait out the longest frame.
        let longest = Rate::mbps(cycle.setup.port.line_rate.into()).time_for(Bytes(MAX_JUMBO as u64 * 5 / 4));
        let is_waiting_out = self.last_metered + PATIENCE > cycle.now && Cycles(self.stalled_cycles).time() <= longest;
        cycle.checker.holds(
            self.stalled_cycles <= PATIENCE || is_waiting_out,
            "the engine's frames",
            "a beat taken",
            "a stall",
        )
    }

    /// No frame waits beyond `hold_limit` for more than a sweep.
    #[inline(never)]
    fn audit(&mut self, cycle: &mut Cycle, settings: &InlineSettings) -> Result<(), Error> {
        let (now, queues) = (cycle.clock.moment(cycle.now).tick(), self.states.len() as u64);
        self.next_audit = cycle.now + queues;
        for (index, state) in self.states.iter_mut().enumerate() {
            if state.queue.first().is_some_and(|(_, (_, came))| came.after_us(settings.hold_limit + ROUNDING) < now) {
                let waited = cycle.now - *state.overdue_since.get_or_insert(cycle.now);
                let subject = Of("a frame past hold_limit", (index / 2) as u16);
                cycle.checker.holds(waited <= SWEEPS * SWEEP_SHARE * queues, subject, "it released", "it held")?;
            }
        }
        Ok(())
    }
}
