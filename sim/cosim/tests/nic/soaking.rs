//! The NIC's soak: the random traffic, with stalls, stray frames from the transport and register writes on top.

use crate::random::{any_of, random_setup, random_traffic};
use crate::rig::*;
use crate::soak::{Fault, Soak, Totals, same, soak};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_cosim::Error;
use weir_cosim::nic::NicSetup;
use weir_model::nic::{Algorithm, AlgorithmSettings, Doorbell, NicCounters, NicStatus, Report, ReportKind};
use weir_model::registers::Group;

/// Longer than any pause or fetch of the traffic.
const QUIET_CYCLES: u64 = 2000;

struct Nic {
    rig: Rig,
    setup: NicSetup,
    /// The settings that may be written again under traffic. A write to DCQCN's would stop its timers.
    settings: Vec<(u32, u32)>,
    frames: u64,
}

impl Soak for Nic {
    const CORE: &str = "weir_nic";

    fn new(seed: u64) -> Self {
        let mut setup = random_setup(seed, [1, 3, 8, 40, 300, 1024][seed as usize / 2 % 6]);
        setup.port.watch_qp = seed as u32 % setup.port.qp_count;
        // The random traffic keeps to three priorities. Here they take turns, and some seeds use all eight.
        for qp in &mut setup.qps {
            let spread = if seed.is_multiple_of(5) { qp.qp_load } else { 0 };
            qp.qp_priority = (qp.qp_priority + spread + (seed % 8) as u32) % 8;
        }
        let NicSetup { port, pacer, notification, lossy, algorithms: AlgorithmSettings { laws, dart, .. }, .. } =
            &setup;
        let groups = [port.writes(), pacer.writes(), notification.writes(), lossy.writes(), dart.writes()];
        let registers = weir_law::Algorithms::default().registers().into_iter();
        let of_laws = registers.filter_map(|register| Some((register.offset, *laws.get(register.name)?)));
        let settings = groups.into_iter().flat_map(Result::unwrap).chain(of_laws).collect();
        let mut rig = Rig::new(crate::soak::backend(), &setup);
        rig.random = Pcg32::seed_from_u64(seed);
        Self { rig, setup, settings, frames: 0 }
    }

    fn totals(&self) -> Totals {
        Totals { cycles: self.rig.now(), frames: self.frames, checks: self.rig.node.checks() }
    }

    fn spell(&mut self) -> Result<(), Fault> {
        let Rig { node, random, stalls, .. } = &mut self.rig;
        *stalls = [(); 2].map(|()| any_of(random, &[0.0, 0.0, 0.0, 0.0, 0.1, 0.5, 0.9, 1.0]));
        for _ in 0..any_of(random, &[0, 2, 20]) {
            let read_only = any_of(random, &[NicStatus::REGISTERS, NicCounters::REGISTERS]);
            let writes = [any_of(random, &self.settings), (any_of(random, read_only).offset, random.random())];
            let (address, value) = any_of(random, &writes);
            node.write_unmodelled(address, value);
        }
        if random.random_ratio(1, 4) {
            let mut frame = vec![0; any_of(random, &[14, 59, 64, 65, 1500, 4224, 4225, 9000])];
            random.fill(&mut frame[..]);
            node.send(&frame, None, random.random_ratio(1, 4));
        }
        if random.random() {
            node.receive(&pfc(random.random_range(0..8), any_of(random, &[0, 1, 30, 200])), false);
        }
        let outcome = random_traffic(&mut self.rig, &self.setup, 500);
        self.forget();
        Ok(outcome?)
    }

    fn relent(&mut self) {
        self.rig.stalls = [0.0; 2];
    }

    /// Every QP is freed of its limits and its backlog, and must then send one packet.
    fn recover(&mut self) -> Result<(), Fault> {
        self.rig.node.take_grants(true);
        self.rig.node.request_pause(0);
        for some in self.setup.qps.clone().chunks(256) {
            for mut qp in some.iter().copied() {
                (qp.qp_algorithm, qp.qp_window) = (Algorithm::None as u32, 0);
                self.rig.node.load(&qp)?;
                self.rig.node.report(Report::new(qp.qp_load as u16, ReportKind::Reset, 0));
            }
            self.until("end of the loads", |nic| nic.rig.node.has_taken_all())?;
        }
        // Flushed grants cease to count against the cap, so the transport may hold any number of answers.
        for left in (0..self.rig.answers_due()).rev() {
            self.until("room for an answer", |nic| nic.rig.answers_due() <= left)?;
        }
        let start = self.rig.now();
        self.until("rest", |Nic { rig, .. }| {
            rig.sent.last().map_or(start, |(cycle, _)| start.max(*cycle)) + QUIET_CYCLES < rig.now()
        })?;
        self.forget();

        let count = self.setup.qps.len();
        (0..count as u16).for_each(|qp| self.rig.node.ring(Doorbell::new(qp, 4)));
        self.until("packet of each QP", |nic| nic.rig.sent.len() >= count)?;
        let mut granted: Vec<_> = self.rig.grants.iter().map(|(_, grant)| usize::from(grant.qp)).collect();
        granted.sort();
        same("the QPs granted", (0..count).collect(), granted)?;
        self.check_registers()
    }

    fn step(&mut self) -> Result<(), Fault> {
        Ok(self.rig.try_step()?)
    }
}

impl Nic {
    /// Keeps a long run's memory small.
    fn forget(&mut self) {
        self.frames += self.rig.sent.drain(..).count() as u64;
        self.rig.grants.clear();
        self.rig.trace.clear();
    }

    fn check_registers(&mut self) -> Result<(), Fault> {
        let (
            node,
            NicSetup {
                port, pacer, notification, lossy, algorithms: AlgorithmSettings { dcqcn, dart, laws, .. }, ..
            },
        ) = (&mut self.rig.node, &self.setup);
        node.counters()?;
        assert_eq!(&node.read_laws()?, laws);
        let written = (*port, *pacer, *notification, *dcqcn, *lossy, *dart);
        let read = (node.read()?, node.read()?, node.read()?, node.read()?, node.read()?, node.read()?);
        same("the settings", written, read)?;
        let status = node.watch(port.watch_qp as u16)?;
        same("the paused and capped priorities", (0, 0), (status.paused, status.capped))?;
        same("Dart's senders and the unanswered grants", (0, 0), (status.dart_senders, status.watch_unanswered))
    }
}

#[test]
fn the_nic_outlasts_its_soak() {
    soak::<Nic>();
}

#[test]
fn a_port_that_never_moves_again_is_a_hang() {
    let mut nic = Nic::new(4);
    nic.spell().unwrap();
    nic.rig.stalls = [1.0, 0.0];
    assert!(matches!(nic.recover(), Err(Fault::Hang(_))));
}

#[test]
fn a_write_behind_the_models_back_is_a_mismatch() {
    let mut nic = Nic::new(4);
    nic.setup.port.qpn_base += 1;
    nic.settings = nic.setup.port.writes().unwrap();
    let outcome = (0..100).try_for_each(|_| nic.spell());
    assert!(matches!(outcome, Err(Fault::Lockstep(Error::Mismatch(_)))), "{outcome:?}");
}
