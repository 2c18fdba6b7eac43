//! The switch's soak: the random traffic, with stalls and register accesses on top.

use std::sync::LazyLock;

use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_model::switch::registers::{MEMBER_BASE, PortStatus, ROUTE_BASE, SwitchStatus};

use super::random::{random_settings, top_up};
use super::*;
use crate::soak::{Fault, Soak, Totals, same, soak};

/// More cycles than any pause of the traffic lasts.
const LONGEST_PAUSE: u64 = 1000;

static DESIGN: LazyLock<Design> = LazyLock::new(|| design(Capacity::default()).unwrap());

fn registers(settings: &Settings) -> Vec<(u32, u32)> {
    let writes = settings.writes(&Capacity::default()).unwrap();
    writes.into_iter().filter(|(address, _)| *address < MEMBER_BASE).collect()
}

struct Soaked {
    node: SwitchNode,
    trace: Trace,
    random: Pcg64,
    settings: Settings,
    /// The writes that load those, but for the tables.
    writes: Vec<(u32, u32)>,
    /// For each port, the share of cycles in which its MAC refuses a beat.
    stalls: Vec<f64>,
    frames: u64,
}

impl Soak for Soaked {
    const CORE: &str = "weir_switch";

    fn new(seed: u64) -> Self {
        let (capacity, mut random) = (Capacity::default(), Pcg64::seed_from_u64(seed));
        let mut settings = random_settings(capacity.ports(), capacity.classes() as u8, seed % 8, &mut random);
        settings.pfc_priorities = random.random();
        let node =
            SwitchNode::new("switch", DESIGN.bench(crate::soak::backend()).unwrap(), &capacity, &settings).unwrap();
        let (writes, stalls) = (registers(&settings), vec![0.0; capacity.ports()]);
        Self { node, trace: Trace::default(), random, settings, writes, stalls, frames: 0 }
    }

    fn totals(&self) -> Totals {
        Totals { cycles: self.node.cycle().0, frames: self.frames, checks: self.node.checks() }
    }

    fn spell(&mut self) -> Result<(), Fault> {
        self.trace.clear();
        let shares = [0.0, 0.0, 0.0, 0.0, 0.1, 0.5, 0.9, 1.0];
        self.stalls.fill_with(|| *shares.choose(&mut self.random).unwrap());
        for _ in 0..self.random.random_range(100..1500) {
            top_up(&mut self.node, &self.settings, &mut self.random);
            if self.node.bus.is_idle() && self.random.random_ratio(1, 20) {
                self.access();
            }
            self.step()?;
        }
        if self.random.random_ratio(1, 3) { self.move_threshold() } else { Ok(()) }
    }

    fn relent(&mut self) {
        self.stalls.fill(0.0);
    }

    fn recover(&mut self) -> Result<(), Fault> {
        self.settle()?;
        self.until("end of its frames", Self::is_empty)?;
        (0..LONGEST_PAUSE).try_for_each(|_| self.step())?;

        let counters = self.node.counters(&mut self.trace, |_| ())?;
        same("pool_used", 0, self.read::<SwitchStatus>(0)?.pool_used)?;
        (0..counters.len())
            .try_for_each(|port| same("the pauses and the cells", PortStatus::default(), self.read(port_base(port))?))
    }

    fn step(&mut self) -> Result<(), Fault> {
        let Self { node, random, frames, .. } = self;
        for (mac, share) in node.macs.iter_mut().zip(&self.stalls) {
            mac.is_stalled = random.random_bool(*share);
        }
        node.step(&mut self.trace, |event| *frames += u64::from(matches!(event, Event::Sent { .. })))?;
        match node.answer {
            Some(read) if !read.is_write => {
                let written = self.writes.iter().copied().find(|(address, _)| *address == read.address);
                same("a register", written, Some((read.address, read.data)))
            }
            _ => Ok(()),
        }
    }
}

impl Soaked {
    fn has_taken_all(&self) -> bool {
        self.node.bus.is_idle() && self.node.macs.iter().all(|mac| mac.backlog() == 0)
    }

    /// Whether every frame that has come in has left or been dropped.
    fn is_empty(&self) -> bool {
        let sum = |of: fn(&PortCounters) -> u64| self.node.lockstep.counters.iter().map(of).sum::<u64>();
        let came = sum(|port| (port.rx_packets_phy - port.rx_pause_ctrl_phy).into());
        let own = sum(|port| (port.tx_pause_ctrl_phy + port.tx_notices).into());
        came + own == self.frames + sum(PortCounters::drops)
    }

    /// Changes a route; or writes a setting again, reads one back or writes to a counter, which must change nothing.
    fn access(&mut self) {
        let Self { node, random, .. } = self;
        let (address, value) = *self.writes.choose(random).unwrap();
        match random.random_range(0..40) {
            0 => {
                let mut routes = node.routes().to_vec();
                let members: Vec<_> = (0..node.macs.len() as u16).filter(|_| random.random()).collect();
                *routes.choose_mut(random).unwrap() = Route::over(&members);
                node.reroute(&routes).unwrap();
            }
            1..10 => node.bus.queue_read(address),
            10..20 => {
                let port = port_base(random.random_range(0..node.macs.len()));
                node.bus.queue_write(port + PortCounters::REGISTERS.choose(random).unwrap().offset, random.random());
            }
            _ => node.bus.queue_write(address, value),
        }
    }

    /// Changes a threshold for deflection while the queues drain. The model knows no cycle at which that takes effect,
    /// so no frame comes in meanwhile.
    fn move_threshold(&mut self) -> Result<(), Fault> {
        self.settle()?;
        let Self { settings, random, .. } = self;
        let port = random.random_range(0..settings.ports.len());
        if let Some(threshold) = &mut settings.ports[port].deflection_threshold {
            *threshold = Bytes(random.random_range(0..2000));
        }
        let before = std::mem::replace(&mut self.writes, registers(settings));
        for &(address, value) in self.writes.iter().filter(|write| !before.contains(write)) {
            self.node.bus.queue_write(address, value);
        }
        self.node.lockstep.settings.ports.clone_from(&self.settings.ports);
        self.settle()
    }

    /// Waits until the last frame has its fate and the last write its effect.
    fn settle(&mut self) -> Result<(), Fault> {
        self.until("end of the input", Self::has_taken_all)?;
        (0..2 * SETTLING_CYCLES).try_for_each(|_| self.step())
    }

    fn read<G: Group>(&mut self, base: u32) -> Result<G, Error> {
        G::read(|register| self.node.read(base + register.offset, &mut self.trace, &mut |_| ()))
    }
}

#[test]
fn the_switch_outlasts_its_soak() {
    soak::<Soaked>();
}

#[test]
fn a_port_that_never_moves_again_is_a_hang() {
    let mut switch = Soaked::new(1);
    switch.spell().unwrap();
    switch.stalls.fill(1.0);
    assert!(matches!(switch.recover(), Err(Fault::Hang(_))));
}

#[test]
fn a_write_behind_the_models_back_is_a_mismatch() {
    let mut switch = Soaked::new(1);
    switch.node.bus.queue_write(ROUTE_BASE, 0);
    let outcome = (0..100).try_for_each(|_| switch.spell());
    assert!(matches!(outcome, Err(Fault::Lockstep(Error::Mismatch(_)))), "{outcome:?}");
}
