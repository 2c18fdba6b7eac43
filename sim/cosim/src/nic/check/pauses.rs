//! When each priority is paused.

use super::LOOKAHEAD;
use crate::nic::NicSetup;
use weir_model::frame::PRIORITIES;

/// The most cycles from a pause to the last grant or frame start.
const RESPONSE: u64 = 32;

/// The place of the whole link's pause, after those of the priorities.
const LINK: usize = PRIORITIES;

/// A frame's time for each priority that it names, and then for the whole link.
pub(super) type Quanta = [Option<u16>; PRIORITIES + 1];

/// The hardware counts whole quanta from a free-running phase, so a pause ends within a span, not at one cycle.
#[derive(Clone, Copy, Default)]
struct Pause {
    ends_earliest: u64,
    ends_latest: u64,
    /// When it began, in cycles and in cycles in which the MAC held nothing up.
    began: Option<(u64, u64)>,
    /// The last cycle in which it may have held.
    last_possible: u64,
    requested: bool,
}

pub(super) struct Pauses {
    pauses: [Pause; PRIORITIES + 1],
    /// Whether any may hold now.
    pub active: bool,
    quantum: f64,
    obeyed: u32,
    control_priority: usize,
    /// The cycles by which a frame may begin later still, unless the whole link is paused.
    lookahead: u64,
}

impl Pauses {
    pub(super) fn new(setup: &NicSetup) -> Self {
        let bits_per_cycle = f64::from(setup.port.line_rate) * f64::from(setup.port.clock_period) / 2f64.powi(32);
        Self {
            pauses: Default::default(),
            active: false,
            quantum: (512.0 / bits_per_cycle).max(1.0),
            obeyed: setup.port.pfc_enable | setup.port.global_pause_enable << LINK,
            control_priority: setup.notification.cnp_802p_prio as usize,
            lookahead: if setup.inline.is_some() { LOOKAHEAD } else { 0 },
        }
    }

    /// Takes a PFC or a PAUSE frame whose last beat came `now`.
    pub(super) fn obey(&mut self, now: u64, quanta: Quanta) {
        for (priority, (pause, quanta)) in self.pauses.iter_mut().zip(quanta).enumerate() {
            let Some(quanta) = quanta.filter(|_| self.obeyed >> priority & 1 == 1) else { continue };
            pause.ends_earliest = now + (f64::from(quanta.saturating_sub(1)) * self.quantum) as u64;
            // The phase's step is rounded down to 16 bits.
            let latest = f64::from(quanta) / (1.0 / self.quantum - 2f64.powi(-15));
            pause.ends_latest = now + latest as u64 + 2;
            self.active = true;
        }
    }

    #[inline]
    pub(super) fn advance(&mut self, now: u64, moving: u64, pause_req: u8) {
        if !self.active && pause_req == 0 {
            return;
        }
        self.active = false;
        for (priority, pause) in self.pauses.iter_mut().enumerate().filter(|(at, _)| *at != self.control_priority) {
            let requested = u32::from(pause_req) >> priority & 1 == 1;
            // Between a request and a frame's pause, which takes six cycles longer to arrive, the hardware may see a gap.
            let certain = requested || now < pause.ends_earliest;
            let handed_on = pause.requested && !requested;
            pause.began = pause.began.filter(|_| !handed_on).or(Some((now, moving))).filter(|_| certain);
            pause.requested = requested;
            if requested || now < pause.ends_latest {
                (pause.last_possible, self.active) = (now, true);
            }
        }
        // Frames that were started ahead wait out a pause of the whole link.
        if self.lookahead > 0 && self.may_hold_link(now) {
            self.pauses[..LINK].iter_mut().flat_map(|pause| &mut pause.began).for_each(|began| began.1 = moving);
        }
    }

    /// Whether the priority has been paused for too long to be granted in `cycle`.
    pub(super) fn forbids_grant(&self, priority: u8, cycle: u64) -> bool {
        self.of(priority).iter().any(|pause| pause.began.is_some_and(|(began, _)| cycle > began + RESPONSE))
    }

    /// The priorities that have been paused for too long to start a frame.
    pub(super) fn forbidden_starts(&self, moving: u64) -> u8 {
        let forbids =
            |(pause, extra): (&Pause, u64)| pause.began.is_some_and(|(_, began)| moving > began + RESPONSE + extra);
        let is_forbidden =
            |priority| self.active && self.of(priority).into_iter().zip([self.lookahead, 0]).any(forbids);
        (0..PRIORITIES as u8).rfold(0, |mask, priority| mask << 1 | u8::from(is_forbidden(priority)))
    }

    /// The last cycle in which the priority may have been paused.
    pub(super) fn last_possible(&self, priority: u8) -> u64 {
        let [own, link] = self.of(priority);
        own.last_possible.max(link.last_possible)
    }

    /// Whether the whole link may be paused `now`.
    pub(super) fn may_hold_link(&self, now: u64) -> bool {
        self.pauses[LINK].last_possible == now
    }

    fn of(&self, priority: u8) -> [&Pause; 2] {
        [&self.pauses[usize::from(priority)], &self.pauses[LINK]]
    }
}
