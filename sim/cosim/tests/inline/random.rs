//! Every kind of frame, stall, pause and load, in random order. Lockstep checks each cycle, and nothing may be left.

use crate::rig::*;
use crate::soak::{self, Fault, Soak, Totals, same};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;
use std::sync::LazyLock;
use weir_bench::Design;
use weir_cosim::{Backend, Error};
use weir_model::frame::{Count, Ecn, Frame, Notice, Opcode, Path, Pfc, Roce, Vlan};
use weir_model::inline::{InlineCounters, InlineQpSettings, InlineStatus};
use weir_model::nic::{Algorithm, PacedRate, QpSettings};

const QPS: u32 = 6;

/// Under short hold limits, only this one runs out of cells.
static SMALLEST: LazyLock<Design> = LazyLock::new(|| with_buffer(32 << 10));

fn any_of<T: Copy>(random: &mut Pcg32, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

fn redraw(random: &mut Pcg32, qp: &mut QpSettings) {
    qp.qp_algorithm = any_of(random, &Algorithm::ALL) as u32;
    (qp.qp_rate, qp.qp_window) = (any_of(random, &[0, 0, 10, 5000, 40_000]), any_of(random, &[0, 0, 1, 3000, 20_000]));
    (qp.qp_mtu, qp.qp_priority) = (any_of(random, &[256, 1024, 4096]), [3, 3, 0, 6][qp.qp_load as usize % 4]);
    qp.set_peer_address(if random.random_ratio(1, 4) { PEER_IPV6 } else { PEER.ip().into() });
    qp.qp_local_qpn = any_of(random, &[0, own_number(qp.qp_load)]);
}

fn own_number(qp: u32) -> u32 {
    qp << 21 | 0x11
}

struct Traffic {
    rig: Rig,
    random: Pcg32,
    qps: Vec<QpSettings>,
    /// Those that have left.
    frames: u64,
    /// Each QP's next sequence number for requests, for responses, and for what arrives.
    psns: [[u32; 3]; QPS as usize + 1],
}

impl Traffic {
    fn on(design: &Design, backend: Backend, seed: u64) -> Result<Self, Error> {
        let mut random = Pcg32::seed_from_u64(seed);
        let mut setup = setup(QPS, Algorithm::None, |qp| redraw(&mut random, qp));
        let settings = &mut setup.inline.as_mut().unwrap().settings;
        (settings.hold_limit, settings.hold_threshold) =
            (any_of(&mut random, &[32, 50]), any_of(&mut random, &[0, 5000]));
        (settings.set_ect, settings.filter_feedback) = (random.random_range(0..2), random.random_range(0..2));
        settings.go_back_n = any_of(&mut random, &[1, 1, 1, 0]);
        (setup.pacer.grant_cap, setup.port.line_rate) =
            (any_of(&mut random, &[1, 16, 128]), any_of(&mut random, &[25_000, 100_000]));
        (setup.lossy.roce_slow_restart_en, setup.lossy.cnp_on_out_of_sequence) = (1, random.random_range(0..2));
        let psns = std::array::from_fn(|_| [0xff_fff0, random.random_range(0..1 << 24), 0xff_ffe0]);
        Ok(Self { rig: Rig::on(design, backend, &setup)?, random, qps: setup.qps, frames: 0, psns })
    }

    /// Mostly the next number, and now and then one that has gone back or jumps.
    fn psn(&mut self, qp: u32, stream: usize) -> u32 {
        let step = if self.random.random_ratio(1, 20) { self.random.random_range(-8..4) } else { 1 };
        let psn = &mut self.psns[qp as usize][stream];
        *psn = psn.wrapping_add_signed(step) & 0xff_ffff;
        *psn
    }

    /// The packet in its QP's version of IP, and sometimes with another opcode or a damaged header.
    fn frame(&mut self, qp: u32, mut roce: Roce, is_outgoing: bool) -> Vec<u8> {
        let random = &mut self.random;
        if self.qps.get(qp as usize).is_some_and(|qp| qp.qp_ipv6 == 1) {
            let [from, to] = if is_outgoing { [OWN_IPV6, PEER_IPV6] } else { [PEER_IPV6, OWN_IPV6] };
            (roce.path.source_ip, roce.path.dest_ip) = (from, to);
        }
        roce.path.vlan = random.random_ratio(1, 4).then(|| Vlan { priority: any_of(random, &[3, 3, 1]), id: 5 });
        (roce.path.dscp, roce.ecn) = (any_of(random, &[24, 24, 24, 0, 48]), Ecn::from_bits(random.random()));
        let mut frame = bytes(roce);
        if is_outgoing {
            // No two frames are alike, so lockstep can tell which one has left.
            random.fill(&mut frame[..6]);
            frame.iter_mut().skip(100).for_each(|byte| *byte = random.random());
        }
        match random.random_range(0..40) {
            0..3 => {
                let place = random.random_range(12..frame.len().min(90));
                frame[place] ^= 1 << random.random_range(0..8);
            }
            3 => frame[42] = random.random(),
            4 if is_outgoing => frame.truncate(random.random_range(20..90)),
            5 if is_outgoing && random.random_ratio(1, 8) => {
                frame.resize(any_of(random, &[4224, 4225, 9000, 16_320, 16_321]), 3)
            }
            _ => {}
        }
        frame
    }

    fn send(&mut self, qps: u32, longest: u16) {
        let (qp, payload) = (self.random.random_range(0..qps), self.random.random_range(0..=longest));
        let (opcode, stream, payload) = match self.random.random_range(0..10) {
            0 => (Opcode::ACKNOWLEDGE, 1, 0),
            1 | 2 => {
                (Opcode::read_response(self.random.random_ratio(1, 6), self.random.random_ratio(1, 6)), 1, payload)
            }
            3 => (Opcode::READ_REQUEST, 0, 0),
            4 => (UC_SEND_ONLY, 0, payload),
            _ => (SEND_ONLY, 0, payload),
        };
        let mut roce = outgoing(qp, opcode, self.psn(qp, stream), payload);
        (roce.bth.ack_request, roce.reth.length) = (self.random.random(), 1 << self.random.random_range(15..20));
        let frame = self.frame(qp, roce, true);
        self.rig.node.send(&frame, None, self.random.random_ratio(1, 50));
    }

    fn receive(&mut self) {
        let (qp, path) = (self.random.random_range(0..=QPS), Path::between(PEER, OWN, 48));
        let recent = self.psns[qp as usize][0].wrapping_sub(self.random.random_range(0..6));
        let share = PacedRate::mbps(any_of(&mut self.random, &[100, 20_000, 100_000]));
        let mut roce = match self.random.random_range(0..20) {
            0 => Roce::cnp(path, QPN_BASE + qp),
            1 => Roce::notice(
                Path::between(OWN, PEER, 24),
                PEER_QPN_BASE + qp,
                6,
                Notice::new(self.random.random_range(0..2500), share),
            ),
            2 => Roce::count(path, PEER_QPN_BASE + qp, Count::new(2, share)),
            3 => nak(qp, recent),
            4..9 => incoming(qp, Opcode::ACKNOWLEDGE, recent),
            9..12 => incoming(qp, Opcode::read_response(self.random.random(), self.random.random()), recent),
            _ => incoming(qp, any_of(&mut self.random, &[SEND_ONLY, SEND_ONLY, Opcode::READ_REQUEST]), self.psn(qp, 2)),
        };
        let has_own = self.qps.get(qp as usize).is_some_and(|qp| qp.qp_local_qpn != 0);
        if roce.bth.dest_qp != 0 && has_own != self.random.random_ratio(1, 20) {
            roce.bth.dest_qp = own_number(qp);
        }
        let mut frame = self.frame(qp, roce, false);
        frame.resize(frame.len().max(60), 0);
        self.rig.node.receive(&frame, self.random.random_ratio(1, 50));
    }

    /// Runs a thousand cycles, under one choice of load and back-pressure.
    fn run_spell(&mut self) -> Result<(), Error> {
        let random = &mut self.random;
        let [sends, receives, mac_stalls, gaps] = [(); 4].map(|()| any_of(random, &[0.0, 0.02, 0.2, 0.6]));
        let (qps, longest) = (any_of(random, &[1, 2, QPS + 1]), any_of(random, &[8, 300, 1024, 4096]));
        self.rig.round_trip = any_of(random, &[None, Some(10), Some(600)]);
        let qp = &mut self.qps[random.random_range(0..QPS as usize)];
        match random.random_range(0..12) {
            0 => self.rig.node.flush(qp.qp_load as u16),
            1 => self.rig.node.update(qp)?,
            2 | 3 => {
                let mut staged = InlineQpSettings::default();
                staged.qp_dscp = any_of(random, &[64, 26, 0]);
                redraw(random, qp);
                self.rig.node.stage_inline(&staged)?;
                self.rig.node.load(qp)?;
            }
            4 | 5 => {
                let pause = Pfc::new(PEER.mac(), any_of(random, &[0, 3]), random.random_range(0..600));
                self.rig.node.receive(&Frame::Pfc(pause).to_vec(), false);
            }
            6 => {
                let mut pause = Frame::Pfc(Pfc::new(PEER.mac(), 0, 0)).to_vec();
                pause[14..18].copy_from_slice(&[0, 1, 0, random.random()]);
                self.rig.node.receive(&pause, false);
            }
            _ => {}
        }
        self.rig.node.request_pause(any_of(random, &[0, 0, 0, 0, 8]));
        for _ in 0..1000 {
            if self.rig.node.send_backlog() < 3 && self.random.random_bool(sends) {
                self.send(qps, longest);
            }
            if self.rig.node.receive_backlog() < 3 && self.random.random_bool(receives) {
                self.receive();
            }
            self.rig.node.stall_mac(self.random.random_bool(mac_stalls));
            self.rig.node.stall_transport(self.random.random_bool(gaps));
            self.rig.step()?;
        }
        self.frames += self.rig.sent.drain(..).count() as u64;
        self.rig.holds.clear();
        Ok(())
    }
}

impl Soak for Traffic {
    const CORE: &str = "weir_inline";

    fn new(seed: u64) -> Self {
        Self::on(if seed.is_multiple_of(2) { &SMALL } else { &SMALLEST }, soak::backend(), seed).unwrap()
    }

    fn totals(&self) -> Totals {
        Totals { cycles: self.rig.now(), frames: self.frames, checks: self.rig.node.checks() }
    }

    fn spell(&mut self) -> Result<(), Fault> {
        Ok(self.run_spell()?)
    }

    fn relent(&mut self) {
        self.rig.node.request_pause(0);
        self.rig.node.stall_mac(false);
        self.rig.node.stall_transport(false);
    }

    /// Every frame must leave, and every cell come back.
    fn recover(&mut self) -> Result<(), Fault> {
        self.until("end of the frames", |it| it.rig.node.has_taken_all())?;
        (0..80 * US).try_for_each(|_| self.step())?;
        same("the buffer that is used", 0, self.rig.node.read::<InlineStatus>()?.buffer_used)?;
        self.rig.node.counters()?;
        Ok(self.rig.node.inline_counters().map(drop)?)
    }

    fn step(&mut self) -> Result<(), Fault> {
        Ok(self.rig.step()?)
    }
}

pub(crate) fn run(design: &Design, backend: Backend, seed: u64) -> Result<InlineCounters, Fault> {
    let mut traffic = Traffic::on(design, backend, seed)?;
    (0..40).try_for_each(|_| traffic.spell())?;
    traffic.relent();
    traffic.recover()?;
    Ok(traffic.rig.node.inline_counters()?)
}

#[test]
fn the_inline_outlasts_its_soak() {
    soak::soak::<Traffic>();
}

#[test]
fn the_soak_reaches_every_kind_of_frame_and_a_full_buffer() {
    let all: Vec<_> = (100..108).into_par_iter().map(|seed| run(&SMALL, Backend::Compiled, seed).unwrap()).collect();
    let reaches = |counter: fn(&InlineCounters) -> u32| all.iter().map(counter).sum::<u32>() > 20;
    assert!(reaches(|it| it.held_too_long) && reaches(|it| it.buffer_full_cycles) && reaches(|it| it.rx_filtered));
    assert!(reaches(|it| it.engine_dropped) && reaches(|it| it.engine_other) && reaches(|it| it.engine_unknown_qp));
    assert!(reaches(|it| it.stale_discarded));
}

mod long {
    use super::*;

    #[test]
    #[ignore = "is long, and needs Verilator"]
    fn verilator_gives_what_the_compiled_back_end_does() {
        assert_eq!(run(&SMALL, Backend::Verilator, 20).unwrap(), run(&SMALL, Backend::Compiled, 20).unwrap());
    }
}
