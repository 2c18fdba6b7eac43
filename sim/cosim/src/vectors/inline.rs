//! The in-line core's test vectors: one paced QP in each direction, and other traffic beside it.

use weir_bench::Backend;
use weir_law::Algorithms;
use weir_model::frame::{Bth, Ecn, Frame, Lid, Opcode, Path, Pfc, Roce};
use weir_model::inline::{Buffer, InlineCounters, InlineStatus};
use weir_model::nic::{Algorithm, QpSettings};
use weir_model::units::Psn;

use super::{Driver, Rng, TestVectors};
use crate::nic::{InlineSetup, NicNode, NicSetup, inline_design};
use crate::{Error, Trace};

const OWN: Lid = Lid(0x1234);
const PEER: Lid = Lid(0x0abc);
const OWN_QPN: u32 = 0x100;
const PEER_QPN: u32 = 0x12_3400;
const DSCP: u8 = 26;

/// Records an in-line core of these sizes, on rust-hdl's simulator.
pub fn inline(qps: usize, algorithms: Algorithms, buffer: Buffer) -> Result<TestVectors<InlineCounters>, Error> {
    let mut bench = inline_design(qps, algorithms, buffer)?.bench(Backend::Native)?;
    bench.record();
    let node = NicNode::new(bench, "inline", &setup(algorithms))?;
    let mut engine = Engine { node, trace: Trace::default(), rng: Rng::new(), unsent: 0 };

    (0..5).for_each(|psn| engine.send(PEER_QPN, Opcode::WRITE_MIDDLE, psn, 600));
    engine.send(PEER_QPN + 1, Opcode::send(true, true), 0, 0);
    engine.until("the frames that the window allows", |engine| engine.unsent == 3)?;
    engine.receive(Roce::cnp(Path::between(PEER, OWN, 48), OWN_QPN));
    engine.receive(packet(PEER, OWN, OWN_QPN, Opcode::ACKNOWLEDGE, 1));
    engine.until("the frames after an ACK", |engine| engine.unsent < 3)?;
    let mut nak = packet(PEER, OWN, OWN_QPN, Opcode::ACKNOWLEDGE, 2);
    nak.aeth.syndrome = 0x60;
    engine.receive(nak);
    engine.send(PEER_QPN, Opcode::WRITE_MIDDLE, 2, 600);
    engine.until("a retransmission", |engine| engine.unsent == 0)?;

    engine.node.receive(&Frame::Pfc(Pfc::new(PEER.mac(), DSCP >> 3, 100)).to_vec(), false);
    [7, 9].into_iter().for_each(|psn| engine.receive(packet(PEER, OWN, OWN_QPN, Opcode::send(true, true), psn)));
    engine.send(PEER_QPN, Opcode::read_response(true, true), 8, 256);
    engine.send(PEER_QPN, Opcode::ACKNOWLEDGE, 9, 0);
    engine.node.send(&[0x55; 300], None, true);
    engine.until("a response and its ACK, after a pause", |engine| engine.unsent == 0)?;

    let mut node = engine.node;
    node.read::<InlineStatus>()?;
    let counters = node.inline_counters()?;
    Ok(TestVectors { recording: node.into_bench().into_recording()?, counters })
}

fn setup(algorithms: Algorithms) -> NicSetup {
    let (mut setup, mut inline, mut qp) = (NicSetup::default(), InlineSetup::default(), QpSettings::default());
    let port = &mut setup.port;
    (port.mac_high, port.mac_low, port.ip_address) = (0x0200, OWN.0.into(), OWN.ip().into());
    (port.qpn_base, port.qp_count, inline.qp.qp_dscp) = (OWN_QPN, 1, DSCP.into());
    (qp.qp_algorithm, qp.qp_rate, qp.qp_window, qp.qp_mtu) = (Algorithm::Fixed as u32, 40_000, 1200, 600);
    (qp.qp_peer_ip, qp.qp_peer_qpn) = (PEER.ip().into(), PEER_QPN);
    (setup.qps, setup.inline, setup.laws) = (vec![qp], Some(inline), algorithms.laws().collect());
    setup
}

fn packet(from: Lid, to: Lid, dest_qp: u32, opcode: Opcode, psn: u32) -> Roce {
    let bth = Bth { opcode, dest_qp, ack_request: true, psn: Psn::new(psn), tokens: 0 };
    Roce { ecn: Ecn::from_bits(0), ..Roce::new(Path::between(from, to, 0), bth) }
}

/// Sends without ECT or a DSCP, and plays the network too.
struct Engine {
    node: NicNode,
    trace: Trace,
    rng: Rng,
    /// Its frames that have yet to leave or be discarded.
    unsent: usize,
}

impl Engine {
    fn send(&mut self, dest_qp: u32, opcode: Opcode, psn: u32, payload_len: u16) {
        let frame = self.rng.filled(Roce { payload_len, ..packet(OWN, PEER, dest_qp, opcode, psn) });
        self.node.send(&frame, None, false);
        self.unsent += 1;
    }

    fn receive(&mut self, roce: Roce) {
        self.node.receive(&Frame::Roce(roce).to_vec(), false);
    }
}

impl Driver for Engine {
    fn step(&mut self) -> Result<(), Error> {
        let discarded = self.node.stale_discarded();
        self.unsent -= usize::from(self.node.step(&mut self.trace)?.sent.is_some());
        self.unsent -= (self.node.stale_discarded() - discarded) as usize;
        Ok(())
    }
}
