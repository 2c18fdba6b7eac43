//! The model of ENCC's measurements: the steps, each output's gauge, each input's slots, and which frames draw a notice.
//!
//! The law runs here without delay. The hardware's pipelines show only in how old a load and a share are.

mod notices;

#[cfg(test)]
pub(super) use notices::DEADLINE;
pub(super) use notices::{DUE, Notices};

use std::collections::VecDeque;

use weir_model::classify::{Kind, Summary};
use weir_model::frame::{Mac, Notice, Opcode, Path, Roce, Vlan};
use weir_model::nic::{PacedRate, Tick};
use weir_model::switch::encc::{FIRST_STEP, FairRate, FlowTable, Gauge, STEPS, Scale};
use weir_model::switch::{Capacity, FlowKey, Settings, ecmp_hash};
use weir_model::units::Bytes;

/// From a frame's first read to its output's gauge.
const SEND: u64 = 3;
/// How old the gauge is from which a class's turn works out a load.
const GAUGE_AGE: u64 = 5;
/// From that turn to the first frame that sees the load.
const LOAD_AGE: u64 = 5;
/// How old the gauge and the fair rate are whose share a frame sees.
const SHARE_AGE: u64 = 10;
const FAIR_AGE: u64 = 2;
/// More cycles than any of these ages, with a turn for each class.
const HISTORY: u64 = 16;
/// A tick, in 2^-32 us.
const TICK: u128 = 1 << 28;

/// An output at the end of a cycle.
#[derive(Clone, Copy, Default)]
struct Reading {
    gauge: Gauge,
    fair: FairRate,
    /// That of the turn.
    load: u16,
    ends_period: bool,
}

struct Meter {
    scale: Scale,
    gauge: Gauge,
    fair: FairRate,
    history: [Reading; HISTORY as usize],
}

impl Meter {
    fn at(&self, cycle: u64) -> &Reading {
        &self.history[(cycle % HISTORY) as usize]
    }

    /// The load that is shown `now` for the turn that is taken in the cycle `first`, and then once in so many.
    fn load(&self, now: u64, first: u64, turns: u64) -> u16 {
        let latest = now - LOAD_AGE;
        self.at(latest - (latest - first) % turns).load
    }

    fn share(&self, now: u64) -> PacedRate {
        self.at(now - FAIR_AGE).fair.share(self.at(now - SHARE_AGE).gauge.equal_share(&self.scale))
    }
}

pub(super) struct Notifier {
    priorities: u8,
    control_priority: u8,
    hash_seed: u32,
    /// One for each data class, and a last one for the utilisation.
    turns: u64,
    /// The first cycle of the first step.
    origin: u64,
    /// The length of a cycle and of a step, in 2^-32 us.
    cycle_time: u128,
    step_time: u128,
    /// The steps that have ended.
    steps: u64,
    outputs: Vec<Meter>,
    inputs: Vec<FlowTable>,
    /// Frames that have started: when the gauge learns of each, and its output and length.
    sending: VecDeque<(u64, usize, Bytes)>,
}

impl Notifier {
    /// That of a switch that sends notices, and whose time runs from the cycle `origin`.
    pub(super) fn new(capacity: &Capacity, settings: &Settings, origin: u64) -> Option<Self> {
        let meter =
            |scale| Meter { scale, gauge: Gauge::default(), fair: FairRate::default(), history: Default::default() };
        let Tick(round_trip) = settings.encc_round_trip;
        (settings.notice_priorities != 0).then(|| Self {
            priorities: settings.notice_priorities,
            control_priority: settings.control_priority,
            hash_seed: settings.ecmp_seed,
            turns: capacity.classes() as u64 + 1,
            origin,
            cycle_time: settings.clock_period().into(),
            step_time: u128::from(round_trip / u64::from(STEPS)) * TICK,
            steps: 0,
            outputs: settings.ports.iter().map(|port| meter(port.scale)).collect(),
            inputs: vec![FlowTable::new(settings.encc_spacing); settings.ports.len()],
            sending: VecDeque::new(),
        })
    }

    /// Takes a frame whose admission is committed `now`, and gives the notice that it draws.
    pub(super) fn sight(
        &mut self,
        now: u64,
        input: usize,
        (output, class): (usize, usize),
        summary: &Summary,
        frame: &[u8],
    ) -> Option<Roce> {
        let is_data = summary.kind == Kind::Roce && summary.opcode < 0x80 && summary.opcode != Opcode::ACKNOWLEDGE.0;
        if !is_data || class == 0 || self.priorities >> summary.priority & 1 == 0 {
            return None;
        }
        let meter = &mut self.outputs[output];
        let load = meter.load(now, self.origin + class as u64 - 1, self.turns);

        let key =
            FlowKey { source: summary.source, destination: summary.destination, source_port: summary.source_port };
        let (hash, step) = (ecmp_hash(key, self.hash_seed), FIRST_STEP + self.steps);
        let sighting = self.inputs[input].sight(hash, summary.qpn, step, meter.gauge.elapsed(), load);
        if sighting.is_new {
            meter.gauge.count(Bytes(frame.len() as u64));
        }
        let notice = || Notice::new(load, meter.share(now));
        sighting.is_told.then(|| Roce::notice(path_of(summary, frame), summary.qpn, self.control_priority, notice()))
    }

    /// An output reads the first beat of a frame other than PFC.
    pub(super) fn send(&mut self, now: u64, output: usize, frame: Bytes) {
        self.sending.push_back((now + SEND, output, frame));
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.sending.is_empty() && self.outputs.iter().all(|meter| meter.gauge.is_at_rest())
    }

    /// Whether the present tick is old enough that a [`skip`](Self::skip) lands as far into one, with no carry under way.
    pub(super) fn can_skip_from(&self, now: u64) -> bool {
        let phase = u128::from(now - self.origin) * self.cycle_time % TICK;
        (u128::from(self.turns + 3) * self.cycle_time..TICK - self.cycle_time).contains(&phase)
    }

    /// Up to `most` cycles that are whole rounds of the turns, and all but whole round trips, so that the gauges need
    /// not change. Also gives what the phase and the step's number gain in them.
    pub(super) fn skip(&self, most: u64) -> (u64, [u64; 2]) {
        let round_trip = u128::from(STEPS) * self.step_time;
        let trips = u128::from(most) * self.cycle_time / round_trip;
        let cycles = (trips * round_trip / self.cycle_time) as u64 / self.turns * self.turns;
        let phase = (u128::from(cycles) * self.cycle_time).wrapping_sub(trips * round_trip);
        (cycles, [phase as u64, trips as u64 * u64::from(STEPS)])
    }

    /// Ends a cycle, in which the gauges see `queue(output, class)`.
    pub(super) fn end(&mut self, now: u64, queue: impl Fn(usize, usize) -> Bytes) {
        while let Some(&(_, output, frame)) = self.sending.front().filter(|(due, ..)| *due == now) {
            self.sending.pop_front();
            self.outputs[output].gauge.send(frame);
        }
        let steps = (u128::from(now - self.origin - 1) * self.cycle_time / self.step_time) as u64;
        let ended = steps - std::mem::replace(&mut self.steps, steps);
        let class = Some((now - self.origin) % self.turns + 1).filter(|&class| class < self.turns);
        for (output, meter) in self.outputs.iter_mut().enumerate() {
            if meter.at(now - 1).ends_period {
                let utilisation = meter.load(now - 1, self.origin + self.turns - 1, self.turns);
                meter.fair.end_period(&meter.scale, meter.share(now - 1), utilisation);
            }
            meter.fair.observe(meter.at(now - LOAD_AGE).load);
            let mut ends_period = false;
            meter.gauge.advance(&meter.scale, ended, |_| ends_period = true);
            let queue = class.map_or(Bytes(0), |class| queue(output, class as usize));
            let load = meter.at(now - GAUGE_AGE).gauge.load(&meter.scale, queue);
            meter.history[(now % HISTORY) as usize] =
                Reading { gauge: meter.gauge, fair: meter.fair, load, ends_period };
        }
    }
}

/// What a notice needs of a frame's path. The frame may be too short for its opcode, and so fail [`Roce::parse`].
fn path_of(summary: &Summary, frame: &[u8]) -> Path {
    let mac = |at: usize| Mac(std::array::from_fn(|byte| frame[at + byte]));
    let [source_ip, dest_ip] = summary.addresses();
    Path {
        dest_mac: mac(0),
        source_mac: mac(6),
        vlan: summary.tagged.then(|| Vlan::from_bits(u16::from_be_bytes([frame[14], frame[15]]))),
        dscp: summary.priority << 3,
        source_ip,
        dest_ip,
        source_port: summary.source_port,
    }
}
