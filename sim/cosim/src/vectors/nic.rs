//! The NIC's test vectors: a QP under each algorithm, and what the network can tell it.

use weir_bench::Backend;
use weir_law::Algorithms;
use weir_model::frame::{Bth, Count, Ecn, Frame, Lid, Notice, Opcode, Path, Pfc, Roce};
use weir_model::nic::{
    Algorithm, DcqcnSettings, Doorbell, NicCounters, NicStatus, PacedRate, QpSettings, Report, ReportKind,
};
use weir_model::units::Psn;

use super::{Driver, Rng, TestVectors};
use crate::nic::{NicNode, NicSetup, design_with};
use crate::{Error, Trace};

const OWN: Lid = Lid(0x1234);
const PEER: Lid = Lid(0x0abc);
const QPN_BASE: u32 = 0x100;
const PEER_QPN_BASE: u32 = 0x12_3400;
const PRIORITY: u8 = 3;
const CONTROL: u8 = 6;
const MTU: u32 = 256;

type Scene = fn(&mut Transport, u16) -> Result<(), Error>;

/// The values of `qp_algorithm` that a core with `algorithms` can run. Each has a QP, whose index is one less.
fn qps_of(algorithms: Algorithms) -> impl Iterator<Item = QpSettings> {
    (1..u16::BITS).filter(move |number| algorithms.mask() >> number & 1 == 1).map(|number| {
        let mut qp = QpSettings::default();
        (qp.qp_load, qp.qp_algorithm) = (number - 1, number);
        qp
    })
}

/// A QP gets the control frames that its algorithm follows. Those that follow none meet other trouble.
fn scene(qp: &QpSettings, algorithms: &Algorithms) -> Scene {
    match qp.algorithm() {
        Algorithm::Dcqcn => Transport::cnps,
        Algorithm::Encc => Transport::notices,
        Algorithm::Dart => Transport::counts,
        _ if algorithms.law_of(qp).is_some() => Transport::every_event,
        Algorithm::Fixed => Transport::damage,
        _ => Transport::pauses,
    }
}

/// Records a NIC with room for `qps` QPs and logic for `algorithms`, on rust-hdl's simulator.
pub fn nic(qps: usize, algorithms: Algorithms) -> Result<TestVectors<NicCounters>, Error> {
    let mut bench = design_with(qps, algorithms)?.bench(Backend::Native)?;
    bench.record();
    let node = NicNode::new(bench, "nic", &setup(algorithms))?;
    let mut transport = Transport {
        node,
        algorithms,
        trace: Trace::default(),
        rng: Rng::new(),
        unsent: 0,
        control_frames: 0,
        rate_of: None,
    };
    for qp in qps_of(algorithms) {
        scene(&qp, &algorithms)(&mut transport, qp.qp_load as u16)?;
    }
    let mut node = transport.node;
    node.read::<NicStatus>()?;
    let counters = node.counters()?;
    Ok(TestVectors { recording: node.into_bench().into_recording()?, counters })
}

fn setup(algorithms: Algorithms) -> NicSetup {
    let mut setup = NicSetup::default();
    setup.algorithms.dcqcn = DcqcnSettings::paper();
    let (port, lossy) = (&mut setup.port, &mut setup.lossy);
    (port.mac_high, port.mac_low, port.ip_address) = (0x0200, OWN.0.into(), OWN.ip().into());
    (port.qpn_base, port.qp_count) = (QPN_BASE, algorithms.mask().ilog2().max(Algorithm::Dart as u32));
    (lossy.roce_slow_restart_en, lossy.roce_adp_retrans_en) = (1, 1);
    (setup.algorithms.dcqcn.rpg_time_reset, setup.algorithms.dcqcn.dce_tcp_rtt) = (1, 1);
    setup.laws = algorithms.laws().collect();
    for mut qp in qps_of(algorithms) {
        (qp.qp_mtu, qp.qp_priority) = (MTU, PRIORITY.into());
        (qp.qp_peer_mac_high, qp.qp_peer_mac_low) = (0x0200, PEER.0.into());
        (qp.qp_peer_ip, qp.qp_peer_qpn) = (PEER.ip().into(), PEER_QPN_BASE + qp.qp_load);
        qp.qp_rate = if qp.algorithm() == Algorithm::Fixed { 40_000 } else { 0 };
        setup.qps.push(qp);
    }
    setup
}

/// Answers each grant at once, and plays the network too.
struct Transport {
    node: NicNode,
    algorithms: Algorithms,
    trace: Trace,
    rng: Rng,
    /// The payload that has been rung and has not left.
    unsent: u32,
    /// The CNPs and counts that have left.
    control_frames: usize,
    /// The last QP whose rate fell below the line's.
    rate_of: Option<u16>,
}

impl Driver for Transport {
    fn step(&mut self) -> Result<(), Error> {
        let step = self.node.step(&mut self.trace)?;
        match step.sent.and_then(|(frame, _)| Roce::parse(frame).ok()) {
            Some(roce) if roce.path.priority() == PRIORITY => self.unsent -= u32::from(roce.payload_len),
            Some(_) => self.control_frames += 1,
            None => {}
        }
        if let Some((qp, _)) = step.rate.filter(|(_, rate)| rate.0 < PacedRate::mbps(100_000).0) {
            self.rate_of = Some(qp);
        }
        if let Some(grant) = step.grant {
            let frame = self.rng.filled(data(OWN, PEER, PEER_QPN_BASE + u32::from(grant.qp), grant.allowance as u16));
            self.node.send(&frame, Some(grant), false);
        }
        Ok(())
    }
}

impl Transport {
    /// A PFC frame holds a message up until it runs out, and `pause_req` holds another while a CNP leaves.
    fn pauses(&mut self, qp: u16) -> Result<(), Error> {
        self.message(qp)?;
        self.node.receive(&Frame::Pfc(Pfc::new(PEER.mac(), PRIORITY, 50)).to_vec(), false);
        self.message(qp)?;
        self.node.request_pause(1 << PRIORITY);
        self.ring(qp);
        if self.algorithms.has(Algorithm::Dcqcn) {
            self.draw_control_frame(mark(qp))?;
        }
        self.node.request_pause(0);
        self.drain()
    }

    /// Frames that are flagged, cut short or for another host do nothing.
    fn damage(&mut self, qp: u16) -> Result<(), Error> {
        let cnp = Frame::Roce(cnp(qp)).to_vec();
        self.node.receive(&cnp, true);
        self.node.receive(&cnp[..62], false);
        self.receive(data(PEER, PEER, QPN_BASE, 64));
        self.message(qp)
    }

    /// A mark draws a CNP, a CNP cuts the rate, and so does a rewind.
    fn cnps(&mut self, qp: u16) -> Result<(), Error> {
        self.draw_control_frame(mark(qp))?;
        self.slow_down(qp, cnp(qp))?;
        self.ring(qp);
        self.drain()?;
        self.node.report(Report::new(qp, ReportKind::Rewind, MTU));
        self.unsent += MTU;
        self.drain()
    }

    fn notices(&mut self, qp: u16) -> Result<(), Error> {
        self.slow_down(qp, notice(qp))?;
        self.message(qp)
    }

    /// A sender's packet draws a count, and a count sets the share.
    fn counts(&mut self, qp: u16) -> Result<(), Error> {
        let mut write = data(PEER, OWN, QPN_BASE + u32::from(qp), 128);
        (write.bth.opcode, write.reth.length) = (Opcode::WRITE_FIRST, 1 << 20);
        self.draw_control_frame(write)?;
        self.slow_down(qp, count(qp))?;
        self.message(qp)
    }

    /// What any law may hear: a CNP, a notice and a count, and ACKs after round trips of several lengths.
    fn every_event(&mut self, qp: u16) -> Result<(), Error> {
        for (feedback, wait) in [(cnp(qp), 300), (notice(qp), 0), (count(qp), 100)] {
            self.node.ring(Doorbell::new(qp, MTU));
            self.unsent += MTU;
            self.drain()?;
            self.node.receive(&Frame::Roce(feedback).to_vec(), false);
            (0..wait).try_for_each(|_| self.step())?;
            self.node.report(Report::new(qp, ReportKind::Acked, MTU));
        }
        (0..100).try_for_each(|_| self.step())
    }

    /// Rings for three packets, the last of them short.
    fn ring(&mut self, qp: u16) -> u32 {
        let bytes = 2 * MTU + 4 + self.rng.below(MTU as usize - 4) as u32;
        self.node.ring(Doorbell::new(qp, bytes));
        self.unsent += bytes;
        bytes
    }

    fn drain(&mut self) -> Result<(), Error> {
        self.until("the NIC's frames", |transport| transport.unsent == 0)
    }

    fn message(&mut self, qp: u16) -> Result<(), Error> {
        let bytes = self.ring(qp);
        self.drain()?;
        self.node.report(Report::new(qp, ReportKind::Acked, bytes));
        Ok(())
    }

    fn receive(&mut self, roce: Roce) {
        self.node.receive(&self.rng.filled(roce), false);
    }

    fn draw_control_frame(&mut self, packet: Roce) -> Result<(), Error> {
        let before = self.control_frames;
        self.receive(packet);
        self.until("a CNP or a count", |transport| transport.control_frames > before)
    }

    fn slow_down(&mut self, qp: u16, feedback: Roce) -> Result<(), Error> {
        self.node.receive(&Frame::Roce(feedback).to_vec(), false);
        self.until("a lower rate", |transport| transport.rate_of == Some(qp))
    }
}

fn data(from: Lid, to: Lid, dest_qp: u32, payload_len: u16) -> Roce {
    let bth = Bth { opcode: Opcode::WRITE_MIDDLE, dest_qp, psn: Psn::new(1), ..Bth::default() };
    Roce { payload_len, ..Roce::new(Path::between(from, to, PRIORITY << 3), bth) }
}

fn mark(qp: u16) -> Roce {
    Roce { ecn: Ecn::Congested, ..data(PEER, OWN, QPN_BASE + u32::from(qp), 128) }
}

fn cnp(qp: u16) -> Roce {
    Roce::cnp(Path::between(PEER, OWN, CONTROL << 3), QPN_BASE + u32::from(qp))
}

fn notice(qp: u16) -> Roce {
    let (path, told) = (Path::between(OWN, PEER, PRIORITY << 3), Notice::new(3000, PacedRate::mbps(30_000)));
    Roce::notice(path, PEER_QPN_BASE + u32::from(qp), CONTROL, told)
}

fn count(qp: u16) -> Roce {
    let (path, told) = (Path::between(PEER, OWN, CONTROL << 3), Count::new(3, PacedRate::mbps(33_000)));
    Roce::count(path, PEER_QPN_BASE + u32::from(qp), told)
}

#[cfg(test)]
mod tests;
