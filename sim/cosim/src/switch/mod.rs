//! `weir_switch` on a bench, with a MAC on each port, in lockstep with the model.

mod crossbar;
mod deflection;
mod encc;
mod input;
mod lockstep;
mod output;
mod pauses;
mod plan;
mod probe;
mod queue;
mod reroute;
mod skip;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use plan::{routes_of, settings_of};
pub use weir_cores::switch::Fate;

use std::collections::VecDeque;

use encc::{DUE, Notices, Notifier};
use lockstep::Lockstep;
use probe::Probe;
use reroute::Reroutes;
use skip::Skips;
use weir_bench::{AxiLite, Bench, Completion, Counters, Design, Inputs, inputs};
use weir_cores::common::Counting;
use weir_cores::switch::{Detour, Switch};
use weir_fabric::Holdings;
use weir_model::registers::Group;
use weir_model::switch::registers::{PortCounters, port_base};
use weir_model::switch::{Capacity, Refusal, Settings};
use weir_model::units::{Bytes, Cycles, Time};

use crate::mac::Mac;
use crate::{Error, Trace};

/// Long enough for a written setting to reach every pipeline, and for an event to reach its counter.
const SETTLING_CYCLES: u64 = 8;

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Setting(refusal.to_string())
    }
}

fn pop_if<T>(queue: &mut VecDeque<T>, is_due: impl FnOnce(&T) -> bool) -> Option<T> {
    queue.front().is_some_and(is_due).then(|| queue.pop_front())?
}

/// The core with these sizes, ready to be put on benches.
pub fn design(capacity: Capacity) -> Result<Design, Error> {
    let inputs: fn(&mut Switch, &mut Inputs) = inputs!(
        clock,
        reset,
        s_axil { awaddr, awvalid, wdata, wstrb, wvalid, bready, araddr, arvalid, rready },
        s_axis_rx[] { tvalid, tdata, tkeep, tlast, tuser },
        m_axis_tx[] { tready },
    );
    let counters = Counters { paths: skip::counters(&capacity), add: Switch::advance };
    Ok(Design::with_counters("weir_switch", move || Switch::new(&capacity), inputs, counters)?)
}

/// What a switch did in a cycle, as its surroundings see it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A frame's last beat left.
    Sent {
        /// By this port.
        port: usize,
        /// The frame.
        frame: &'a [u8],
        /// The cycle in which it began on the wire.
        start: Cycles,
    },
    /// A received frame was dropped.
    Dropped {
        /// It came in by this port.
        port: usize,
        /// The cause.
        fate: Fate,
    },
    /// A message was deflected, at its first packet.
    Deflected {
        /// It came in by this port.
        port: usize,
    },
    /// A notice was begun, which will be [`Sent`](Self::Sent).
    Noticed {
        /// It leaves by this port.
        port: usize,
    },
}

/// One hardware switch, every decision of which is checked.
pub struct SwitchNode {
    bench: Bench,
    bus: AxiLite,
    /// The access that ended in the last cycle.
    answer: Option<Completion>,
    reroutes: Reroutes,
    macs: Vec<Mac>,
    probes: Vec<Probe>,
    lockstep: Lockstep,
    skips: Skips,
    /// How many the design has.
    counters: usize,
}

impl SwitchNode {
    /// Resets `bench`, which holds a [`design`] of this `capacity`, and loads `settings` through AXI4-Lite. Traces and
    /// mismatches call the node `name`.
    pub fn new(name: &str, mut bench: Bench, capacity: &Capacity, settings: &Settings) -> Result<Self, Error> {
        let writes = settings.writes(capacity)?;
        let mut bus = AxiLite::new(&bench, "s_axil")?;
        bench.reset()?;
        // The core registers its reset.
        bench.tick()?;
        writes.into_iter().try_for_each(|(address, value)| bus.write(&mut bench, address, value))?;
        // The last write took effect in the cycle of its answer.
        let start = Cycles(bench.cycles() - 1);
        bench.run(SETTLING_CYCLES)?;

        let (mut macs, mut probes) = (Vec::new(), Vec::new());
        for (index, port) in settings.ports.iter().enumerate() {
            let (rx, tx) = (format!("s_axis_rx_{index}"), format!("m_axis_tx_{index}"));
            macs.push(Mac::new(&bench, &rx, &tx, port.rate, settings.clock_hertz)?);
            probes.push(Probe::new(&bench, index)?);
        }
        let (lockstep, counters) = (Lockstep::new(name, capacity, settings, start)?, skip::counters(capacity).len());
        let reroutes = Reroutes::new(settings)?;
        Ok(Self { bench, bus, answer: None, reroutes, macs, probes, lockstep, skips: Skips::default(), counters })
    }

    /// Gives the bench back, as it stands.
    pub fn into_bench(self) -> Bench {
        self.bench
    }

    /// The number of the next cycle, counted from the reset.
    pub fn cycle(&self) -> Cycles {
        Cycles(self.bench.cycles())
    }

    /// How many checks have passed.
    pub fn checks(&self) -> u64 {
        self.lockstep.checker.checks
    }

    /// The most bytes that any data class of an output has waiting now.
    pub(crate) fn longest_queue(&self, port: usize) -> Bytes {
        self.lockstep.longest_queue(port)
    }

    /// The most bytes that any data class of an output has had waiting.
    pub fn peak_queue(&self, port: usize) -> Bytes {
        self.lockstep.peak_queue(port)
    }

    /// Its accounts and queues, as the model has them.
    pub(crate) fn holdings(&self, time_of: impl Fn(Cycles) -> Time) -> Holdings {
        self.lockstep.holdings(time_of)
    }

    /// Gives a port a frame that has wholly arrived, which its MAC may have `flagged` as bad.
    pub fn receive(&mut self, port: usize, frame: &[u8], flagged: bool) {
        self.skips.is_idle = false;
        self.macs[port].receive(frame, flagged);
        self.lockstep.expect(port, frame, flagged);
    }

    /// Runs and checks one cycle.
    pub fn step(&mut self, trace: &mut Trace, mut report: impl FnMut(Event)) -> Result<(), Error> {
        let now = self.cycle();
        self.macs.iter_mut().for_each(|mac| mac.drive(&mut self.bench));
        self.bus.drive(&mut self.bench);
        self.bench.tick()?;
        self.answer = self.bus.sample(&self.bench)?;
        self.reroutes.follow(now, self.answer, &mut self.lockstep.settings);

        self.lockstep.begin(now);
        for (port, probe) in self.probes.iter().enumerate() {
            if self.lockstep.is_input_busy(port) || !probe.is_input_silent(&self.bench) {
                self.lockstep.check_input(port, probe.receiving(&self.bench), trace, &mut report)?;
            }
        }
        for (port, (mac, probe)) in self.macs.iter_mut().zip(&self.probes).enumerate() {
            if self.lockstep.is_output_busy(port) || !probe.is_output_silent(&self.bench) {
                self.lockstep.check_output(port, probe.sending(&self.bench, mac.is_ready()), trace)?;
            } else if mac.is_at_rest() {
                continue;
            }
            let crossed = mac.sample(&self.bench)?;
            if let Some(beat) = crossed.received {
                self.lockstep.take_beat(port, beat.last);
            }
            if let Some((frame, start)) = crossed.sent {
                self.lockstep.check_frame(port, &frame.bytes)?;
                report(Event::Sent { port, frame: &frame.bytes, start });
            }
        }
        self.lockstep.end();
        Ok(())
    }

    /// Reads every port's counters and checks them against the model's. The switch runs on meanwhile, so a counter that
    /// is still moving must lie between the model's values before and after.
    pub fn counters(&mut self, trace: &mut Trace, mut report: impl FnMut(Event)) -> Result<Vec<PortCounters>, Error> {
        let before = self.lockstep.counters.clone();
        (0..SETTLING_CYCLES).try_for_each(|_| self.step(trace, &mut report))?;
        let mut all = Vec::new();
        for (port, before) in before.iter().enumerate() {
            let read = PortCounters::read(|register| self.read(port_base(port) + register.offset, trace, &mut report))?;
            let bounds = before.values().into_iter().zip(self.lockstep.counters[port].values());
            for ((register, value), (low, high)) in PortCounters::REGISTERS.iter().zip(read.values()).zip(bounds) {
                let within = value.wrapping_sub(low) <= high.wrapping_sub(low);
                self.lockstep.checker.holds(within, format_args!("port {port}, {}", register.name), high, value)?;
            }
            all.push(read);
        }
        Ok(all)
    }

    fn read(&mut self, address: u32, trace: &mut Trace, report: &mut impl FnMut(Event)) -> Result<u32, Error> {
        self.bus.queue_read(address);
        loop {
            self.step(trace, &mut *report)?;
            if let Some(read) = self.answer.filter(|answer| !answer.is_write) {
                return Ok(read.data);
            }
        }
    }
}
