//! One port's flow control: the pauses that it must obey, and those that it must send.
//!
//! The hardware counts quanta with a free-running pulse, so the end of a timer is checked against a window.

use std::collections::VecDeque;

use weir_model::frame::{Mac, PRIORITIES, Pfc};
use weir_model::switch::{Headers, Settings};

/// From a PFC frame's last beat to the first choice that it governs.
const RESPONSE: u64 = 7;
/// From the arrival or release that starts or ends a pause, to the first choice that can send it.
const REQUEST: u64 = 5;
/// A PAUSE frame is kept as a pause of this priority, which every class has.
const LINK: usize = PRIORITIES;

/// Whether something must happen now, and whether it may.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window<T> {
    pub must: T,
    pub may: T,
}

pub(super) struct Pauses {
    cycles_per_quantum: f64,
    received: VecDeque<(u64, [Option<u16>; LINK + 1])>,
    obeys_global_pause: bool,
    sends_global_pause: bool,
    /// When each priority's pause ends.
    ends: [Window<u64>; LINK + 1],
    latest_end: u64,
    changes: VecDeque<(u64, u8)>,
    wanted: u8,
    told: u8,
    told_at: u64,
    refresh: Window<u64>,
    source: Mac,
}

impl Pauses {
    pub(super) fn new(settings: &Settings, port: usize) -> Self {
        let cycles_per_quantum = 512.0 * settings.clock_hertz as f64 / settings.ports[port].rate.0 as f64;
        Self {
            cycles_per_quantum,
            received: VecDeque::new(),
            obeys_global_pause: settings.ports[port].obeys_global_pause,
            sends_global_pause: settings.ports[port].sends_global_pause,
            ends: Default::default(),
            latest_end: 0,
            changes: VecDeque::new(),
            wanted: 0,
            told: 0,
            told_at: 0,
            refresh: timer_end(0, settings.pause_refresh, cycles_per_quantum),
            source: settings.mac,
        }
    }

    /// A PFC or PAUSE frame's last beat came in.
    pub(super) fn receive(&mut self, now: u64, headers: &Headers) {
        let quanta =
            std::array::from_fn(|priority| *headers.summary.quanta.get(priority).unwrap_or(&headers.global_pause));
        self.received.push_back((now + RESPONSE, quanta));
    }

    /// The port's accounts now want these priorities paused.
    pub(super) fn want(&mut self, now: u64, priorities: u8) {
        self.changes.push_back((now + REQUEST, priorities));
    }

    /// Applies what has come due. Call it in each cycle, after [`Self::send`].
    #[inline]
    pub(super) fn advance(&mut self, now: u64) {
        if let Some(&(_, quanta)) = self.received.front().filter(|(due, _)| *due == now) {
            self.received.pop_front();
            for (end, quanta) in self.ends.iter_mut().zip(quanta) {
                *end = quanta.map_or(*end, |quanta| timer_end(now, quanta, self.cycles_per_quantum));
                self.latest_end = self.latest_end.max(end.must);
            }
        }
        while let Some(&(_, wanted)) = self.changes.front().filter(|(due, _)| *due == now) {
            self.changes.pop_front();
            self.wanted = wanted;
        }
    }

    /// Whether nothing is about to change, and the neighbour is not paused.
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.received.is_empty() && self.changes.is_empty() && self.wanted | self.told == 0
    }

    /// Whether none of the hardware's timers can be running.
    pub(super) fn have_ended(&self, now: u64) -> bool {
        self.ends.iter().all(|end| now >= end.must)
    }

    /// Whether a class with these pausable priorities is free to send.
    #[inline]
    pub(super) fn frees(&self, now: u64, priorities: u8) -> Window<bool> {
        if now >= self.latest_end {
            return Window { must: true, may: true };
        }
        let obeyed = u16::from(priorities) | u16::from(self.obeys_global_pause) << LINK;
        let ends = || (0..=LINK).filter(|priority| obeyed >> priority & 1 == 1).map(|priority| self.ends[priority]);
        Window { must: ends().all(|end| now >= end.must), may: ends().all(|end| now >= end.may) }
    }

    /// Whether a PFC frame is to be chosen now.
    #[inline]
    pub(super) fn due(&self, now: u64) -> Window<bool> {
        let age = now - self.told_at;
        let due = |refresh| age > 1 && (self.wanted != self.told || (self.told != 0 && age >= refresh));
        Window { must: due(self.refresh.must), may: due(self.refresh.may) }
    }

    /// The PFC frame that was chosen in the cycle `chosen`, which is also written to `bytes`.
    pub(super) fn send(&mut self, chosen: u64, bytes: &mut [u8]) -> Pfc {
        let quanta = std::array::from_fn(|priority| if self.wanted >> priority & 1 == 1 { u16::MAX } else { 0 });
        let pfc = Pfc { source: self.source, enable: self.wanted | self.told, quanta };
        (self.told, self.told_at) = (self.wanted, chosen);
        _ = if self.sends_global_pause { pfc.emit_global(bytes) } else { pfc.emit(bytes) };
        pfc
    }
}

/// A timer may end a quantum early, and 0.5% and four cycles late: the hardware rounds its pulse's rate down.
fn timer_end(start: u64, quanta: u16, cycles_per_quantum: f64) -> Window<u64> {
    match f64::from(quanta) {
        0.0 => Window { must: start, may: start },
        quanta => Window {
            must: start + (quanta * cycles_per_quantum * 1.005) as u64 + 4,
            may: start + ((quanta - 1.0) * cycles_per_quantum) as u64,
        },
    }
}
