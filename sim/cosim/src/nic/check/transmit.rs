//! The frames that leave.

use super::pauses::Pauses;
use super::unsent::Unsent;
use super::{Cycle, LOOKAHEAD};
use crate::Error;
use crate::nic::ports::Handshake;
use std::collections::VecDeque;
use weir_bench::{Bench, Port};
use weir_model::classify::classify_dual_stack;
use weir_model::frame::len::MIN_FRAME;
use weir_model::frame::{Opcode, PRIORITIES};
use weir_model::inline::{CELL, MAX_JUMBO};
use weir_model::nic::{Grant, MAX_FRAME, NicCounters};

/// The most cycles for which the port may idle while a frame can go, or a control frame may be passed over.
const START: u64 = 24;

/// The cycles that a frame over IPv6 takes longer to build: one for each word more.
const LONGER_HEADER: u64 = 5;

/// The most cycles for which the checks of IPv6 sources may keep a control frame from being begun.
const HELD: u64 = 3;

/// The cycles that the division of a count may take, once it is the next.
const DIVISION: u64 = 26;

/// The fewest beats of whole frames in a lane that is full: the rest can be of the frame that is coming in.
const FULL: usize = 50;

pub(super) struct Offered {
    pub bytes: Vec<u8>,
    priority: u8,
    grant: Option<Grant>,
    pub flagged: bool,
}

impl Offered {
    /// Those that it takes in the in-line core's buffer.
    pub(super) fn cells(&self) -> usize {
        self.bytes.len().min(MAX_JUMBO).div_ceil(CELL)
    }
}

impl std::fmt::Debug for Offered {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "a frame of {} bytes", self.bytes.len())
    }
}

/// What was true when the frame now on the port began.
#[derive(Clone, Copy)]
struct Start {
    cycle: u64,
    paused: u8,
    control_was_overdue: bool,
}

pub(super) struct TransmitCheck {
    intake: Handshake,
    port: Handshake,
    /// The in-line core has none, and its intake is checked apart.
    tx_room: Option<Port>,
    offered: VecDeque<Offered>,
    /// Each frame, and whether it counts in `backlogs`.
    lanes: [VecDeque<(Vec<u8>, bool)>; PRIORITIES],
    /// In the in-line core: the cells of all those, and of each priority's paced frames as `grant_cap` counts them.
    cells: usize,
    pub backlogs: [usize; PRIORITIES],
    /// The cycles that it may still spend on reading frames that it drops.
    discarding: usize,
    /// A bit for each lane that holds a frame.
    waiting: u8,
    pub cnps: Unsent,
    pub counts: Unsent,
    /// For how long the first of those has been the next.
    dividing: u64,
    spare_buffers: Vec<Vec<u8>>,
    start: Option<Start>,
    moving_cycles: u64,
    idle_cycles: u64,
    control_waited: u64,
    /// For each lane, the data frames of other lanes that have gone while it could have.
    passed_by: [u64; PRIORITIES],
    stalled_cycles: u64,
}

impl TransmitCheck {
    pub(super) fn new(bench: &Bench, is_inline: bool) -> Result<Self, Error> {
        Ok(Self {
            intake: Handshake::new(bench, "s_axis_tx")?,
            port: Handshake::new(bench, "m_axis_tx")?,
            tx_room: (!is_inline).then(|| bench.port("tx_room")).transpose()?,
            offered: VecDeque::new(),
            lanes: Default::default(),
            cells: 0,
            backlogs: [0; PRIORITIES],
            discarding: 0,
            waiting: 0,
            cnps: Unsent::default(),
            counts: Unsent::default(),
            dividing: 0,
            spare_buffers: Vec::new(),
            start: None,
            moving_cycles: 0,
            idle_cycles: 0,
            control_waited: 0,
            passed_by: [0; PRIORITIES],
            stalled_cycles: 0,
        })
    }

    /// The cycles so far in which the MAC held up no beat.
    pub(super) fn moving_cycles(&self) -> u64 {
        self.moving_cycles
    }

    /// Whether the core has a frame to send.
    #[inline]
    pub(super) fn holds_any(&self) -> bool {
        self.waiting != 0 || self.discarding > 0 || !self.cnps.is_empty() || !self.counts.is_empty()
    }

    /// Whether frames wait behind one whose lane is full.
    pub(super) fn intake_is_stalled(&self, bench: &Bench) -> bool {
        self.tx_room.is_some() && !bench.get_bit(self.intake.tready) && self.waiting != 0
    }

    pub(super) fn will_send(&mut self, frame: &[u8], priority: u8, grant: Option<Grant>, flagged: bool) {
        let mut bytes = self.spare_buffers.pop().unwrap_or_default();
        frame.clone_into(&mut bytes);
        self.offered.push_back(Offered { bytes, priority, grant, flagged });
    }

    /// The frame whose last beat the core has just taken.
    pub(super) fn take_offered(&mut self) -> Offered {
        self.offered.pop_front().expect("the frame was queued")
    }

    /// A frame is to leave at this priority.
    pub(super) fn queue(&mut self, priority: u8, bytes: Vec<u8>, is_paced: bool) {
        self.cells += bytes.len().div_ceil(CELL);
        self.backlogs[usize::from(priority)] += usize::from(is_paced) * (bytes.len() / CELL + 1);
        self.lanes[usize::from(priority)].push_back((bytes, is_paced));
        self.waiting |= 1 << priority;
    }

    /// The in-line core is to free these cells, and send nothing.
    pub(super) fn discard(&mut self, cells: usize) {
        self.discarding += START as usize + cells * CELL / 64;
    }

    /// Whether the in-line core has released frames that it has yet to send or discard.
    pub(super) fn has_queued(&self) -> bool {
        self.cells + self.discarding > 0
    }

    /// The most cells that it can need for the frames here, with one that is still coming in.
    pub(super) fn cells(&self) -> usize {
        self.cells + self.discarding + self.offered.front().map_or(0, Offered::cells)
    }

    /// Moves the next frame to its lane, and returns the grant that it answers.
    pub(super) fn handed_over(&mut self, counters: &mut NicCounters) -> Option<Grant> {
        let Offered { bytes, priority, grant, flagged } = self.take_offered();
        if flagged {
            counters.tx_errored += 1;
        } else if bytes.len() > MAX_FRAME {
            counters.tx_oversized += 1;
        } else {
            self.queue(priority, bytes, false);
        }
        grant
    }

    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        pauses: &Pauses,
        sent: Option<&[u8]>,
        answers_pile_up: bool,
        last_ipv6_query: Option<u64>,
    ) -> Result<(), Error> {
        let bench = cycle.bench;
        let offering = bench.get_bit(self.port.tvalid);
        let moving = !offering || bench.get_bit(self.port.tready);
        self.moving_cycles += u64::from(moving);
        if let Some(tx_room) = self.tx_room.filter(|_| bench.get_bit(self.intake.tvalid)) {
            self.check_intake(cycle, tx_room, answers_pile_up)?;
        }
        if !offering && !self.holds_any() {
            return Ok(());
        }

        // A frame's last beat may still be held in the intake, behind a full lane.
        let waiting = if self.intake_is_stalled(bench) { 0 } else { self.waiting };
        self.dividing += u64::from(!self.counts.is_empty());
        let control_waits = !pauses.may_hold_link(cycle.now)
            && (!self.cnps.is_empty()
                || self.dividing > DIVISION
                || waiting >> cycle.setup.notification.cnp_802p_prio & 1 == 1);
        self.control_waited = if control_waits { self.control_waited + u64::from(moving) } else { 0 };
        let is_ipv6 = self.cnps.next_is_ipv6() || self.counts.next_is_ipv6();
        let most = START + if is_ipv6 { LONGER_HEADER } else { 0 };
        let may_be_held = last_ipv6_query.is_some_and(|query| cycle.now <= query + most + HELD);
        let most = most + if may_be_held && control_waits { HELD } else { 0 };
        if offering {
            self.idle_cycles = 0;
            let control_was_overdue = self.control_waited > most + self.lookahead();
            self.start.get_or_insert_with(|| Start {
                cycle: cycle.now,
                paused: pauses.forbidden_starts(self.moving_cycles),
                control_was_overdue,
            });
        } else if self.discarding > 0 {
            self.discarding -= usize::from(!pauses.may_hold_link(cycle.now));
            (self.idle_cycles, self.control_waited) = (0, 0);
        } else {
            let can_go = |priority| waiting >> priority & 1 == 1 && pauses.last_possible(priority) < cycle.now;
            self.idle_cycles = if control_waits || (0..8).any(can_go) { self.idle_cycles + 1 } else { 0 };
            cycle.checker.holds(self.idle_cycles <= most, "the transmit port", "a frame", "none")?;
        }
        sent.map_or(Ok(()), |frame| self.check_frame(cycle, pauses, frame))
    }

    fn lookahead(&self) -> u64 {
        if self.tx_room.is_some() { 0 } else { LOOKAHEAD }
    }

    /// Only a lane that is nearly full, and says so on `tx_room`, or a pile of answers may stall the intake.
    fn check_intake(&mut self, cycle: &mut Cycle, tx_room: Port, answers_pile_up: bool) -> Result<(), Error> {
        let is_excused = answers_pile_up || cycle.bench.get_bit(self.intake.tready);
        self.stalled_cycles = if is_excused { 0 } else { self.stalled_cycles + 1 };
        if self.stalled_cycles == START {
            let room = cycle.bench.get(tx_room);
            let is_full = |(priority, lane): (usize, &VecDeque<(Vec<u8>, bool)>)| {
                room >> priority & 1 == 0
                    && lane.iter().map(|(frame, _)| frame.len().div_ceil(64)).sum::<usize>() >= FULL
            };
            cycle.checker.holds(self.lanes.iter().enumerate().any(is_full), "the intake", "a beat taken", "a stall")?;
        }
        Ok(())
    }

    #[inline(never)]
    fn check_frame(&mut self, cycle: &mut Cycle, pauses: &Pauses, frame: &[u8]) -> Result<(), Error> {
        let start = self.start.take().expect("a frame is offered before it is sent");
        cycle.counters.tx_frames += 1;
        let is_next = |lane: &VecDeque<(Vec<u8>, bool)>| {
            lane.front().is_some_and(|(next, _)| frame.len() == next.len().max(MIN_FRAME) && frame.starts_with(next))
        };
        let Some(priority) = self.lanes.iter().position(is_next) else {
            let (name, owed) = if classify_dual_stack(frame, false, MAX_FRAME).opcode == Opcode::COUNT.0 {
                self.dividing = 0;
                ("count", self.counts.pop_as(frame))
            } else {
                ("CNP", self.cnps.pop_as(frame))
            };
            let (expected, bytes) =
                (format_args!("the next of a priority, or the {name} {owed:02x?}"), &frame[..frame.len().min(128)]);
            cycle.checker.holds(
                owed == frame,
                "a frame",
                expected,
                format_args!("{} bytes, {bytes:02x?}", frame.len()),
            )?;
            let is_paused = start.paused >> cycle.setup.notification.cnp_802p_prio & 1 == 1;
            cycle.checker.holds(!is_paused, format_args!("a {name}"), "none in a global pause", "one")?;
            self.control_waited = 0;
            cycle.note(format_args!("send {}", name.to_lowercase()));
            return Ok(());
        };
        let (bytes, is_paced) = self.lanes[priority].pop_front().expect("it was found there");
        self.cells -= bytes.len().div_ceil(CELL);
        self.backlogs[priority] -= usize::from(is_paced) * (bytes.len() / CELL + 1);
        self.spare_buffers.push(bytes);
        self.passed_by[priority] = 0;
        if self.lanes[priority].is_empty() {
            self.waiting &= !(1 << priority);
        }
        let subject = format_args!("priority {priority}, a frame");
        cycle.checker.holds(start.paused >> priority & 1 == 0, subject, "none in a pause", "one")?;
        if priority == cycle.setup.notification.cnp_802p_prio as usize {
            self.control_waited = 0;
        } else {
            cycle.checker.holds(!start.control_was_overdue, subject, "a control frame first", "data")?;
            let lookahead = self.lookahead();
            for (other, passed_by) in self.passed_by.iter_mut().enumerate() {
                let could_go = self.waiting >> other & 1 == 1
                    && pauses.last_possible(other as u8) < start.cycle.saturating_sub(START);
                *passed_by = if could_go && other != priority { *passed_by + 1 } else { 0 };
                let subject = format_args!("priority {other}, a frame");
                cycle.checker.holds(
                    *passed_by <= 2 * PRIORITIES as u64 + lookahead / 2,
                    subject,
                    "one in its turn",
                    "none",
                )?;
            }
        }
        cycle.note(format_args!("send priority={priority} bytes={}", frame.len()));
        Ok(())
    }
}
