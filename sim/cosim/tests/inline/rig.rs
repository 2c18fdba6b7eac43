//! An in-line core with an engine on one side, and on the other a peer that acknowledges what asks for it.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::LazyLock;
use weir_bench::Design;
use weir_cosim::nic::{Hold, InlineSetup, NicNode, NicSetup, inline_design};
use weir_cosim::{Backend, Error, Trace};
use weir_law::Algorithms;
use weir_model::frame::{Bth, Frame, Lid, Opcode, Path, Roce};
use weir_model::inline::{Buffer, InlineStatus, Memory};
use weir_model::nic::{Algorithm, QpSettings};
use weir_model::units::{Cycles, Psn};

/// The default export.
pub(crate) static FULL: LazyLock<Design> =
    LazyLock::new(|| inline_design(1024, Algorithms::default(), Buffer::default()).unwrap());

/// One that is quick to clear and to fill.
pub(crate) static SMALL: LazyLock<Design> = LazyLock::new(small);

pub(crate) fn small() -> Design {
    with_buffer(64 << 10)
}

pub(crate) fn with_buffer(bytes: u64) -> Design {
    inline_design(64, Algorithms::default(), Buffer::new(bytes, Memory::Block).unwrap()).unwrap()
}

pub(crate) const OWN: Lid = Lid(1);
pub(crate) const PEER: Lid = Lid(2);
pub(crate) const OWN_IPV6: IpAddr = IpAddr::V6(Ipv6Addr::from_bits(0x2001_0db8_1234_5678_9abc_def0_0f1e_2d3c));
pub(crate) const PEER_IPV6: IpAddr = IpAddr::V6(Ipv6Addr::from_bits(0xfd87_6543_21fe_dcba_c3d2_e1f0_4b5a_6978));
pub(crate) const QPN_BASE: u32 = 0x100;
pub(crate) const PEER_QPN_BASE: u32 = 0x12_3400;
pub(crate) const SEND_ONLY: Opcode = Opcode::send(true, true);
pub(crate) const UC_SEND_ONLY: Opcode = Opcode(0x24);
/// The cycles in a microsecond, rounded down.
pub(crate) const US: u64 = 322;

/// `count` QPs, each as `adjust` leaves it.
pub(crate) fn setup(count: u32, algorithm: Algorithm, mut adjust: impl FnMut(&mut QpSettings)) -> NicSetup {
    let mut setup = NicSetup::default();
    let port = &mut setup.port;
    (port.mac_high, port.mac_low, port.ip_address) = (0x0200, OWN.0.into(), OWN.ip().into());
    port.set_address(OWN_IPV6);
    (port.qpn_base, port.qp_count, setup.inline) = (QPN_BASE, count, Some(InlineSetup::default()));
    for index in 0..count {
        let mut qp = QpSettings::default();
        (qp.qp_load, qp.qp_algorithm, qp.qp_peer_qpn) = (index, algorithm as u32, PEER_QPN_BASE + index);
        (qp.qp_peer_mac_high, qp.qp_peer_mac_low, qp.qp_peer_ip) = (0x0200, PEER.0.into(), PEER.ip().into());
        adjust(&mut qp);
        setup.qps.push(qp);
    }
    setup
}

/// A packet from the engine, which asks for an ACK.
pub(crate) fn outgoing(qp: u32, opcode: Opcode, psn: u32, payload_len: u16) -> Roce {
    let bth = Bth { opcode, dest_qp: PEER_QPN_BASE + qp, ack_request: true, psn: Psn::new(psn), tokens: 0 };
    Roce { payload_len, ..Roce::new(Path::between(OWN, PEER, 24), bth) }
}

pub(crate) fn incoming(qp: u32, opcode: Opcode, psn: u32) -> Roce {
    let bth = Bth { opcode, dest_qp: QPN_BASE + qp, ack_request: false, psn: Psn::new(psn), tokens: 0 };
    Roce::new(Path::between(PEER, OWN, 24), bth)
}

pub(crate) fn nak(qp: u32, psn: u32) -> Roce {
    let mut nak = incoming(qp, Opcode::ACKNOWLEDGE, psn);
    nak.aeth.syndrome = 0x60;
    nak
}

pub(crate) fn bytes(roce: Roce) -> Vec<u8> {
    Frame::Roce(roce).to_vec()
}

pub(crate) struct Rig {
    pub node: NicNode,
    /// Each frame that has left, and the cycle in which it began on the wire.
    pub sent: Vec<(u64, Vec<u8>)>,
    pub holds: Vec<Hold>,
    /// The cycles after which the peer acknowledges a request that asks, if it does.
    pub round_trip: Option<u64>,
    acks: VecDeque<(u64, Roce)>,
}

impl Rig {
    pub(crate) fn new(design: &Design, setup: &NicSetup) -> Self {
        Self::on(design, Backend::Compiled, setup).unwrap()
    }

    pub(crate) fn on(design: &Design, backend: Backend, setup: &NicSetup) -> Result<Self, Error> {
        let node = NicNode::new(design.bench(backend)?, "inline", setup)?;
        Ok(Self { node, sent: Vec::new(), holds: Vec::new(), round_trip: Some(2 * US), acks: VecDeque::new() })
    }

    pub(crate) fn now(&self) -> u64 {
        self.node.cycle().0
    }

    pub(crate) fn send(&mut self, roce: Roce) {
        self.node.send(&bytes(roce), None, false);
    }

    pub(crate) fn receive(&mut self, roce: Roce) {
        self.node.receive(&bytes(roce), false);
    }

    pub(crate) fn step(&mut self) -> Result<(), Error> {
        let now = self.now();
        while self.acks.front().is_some_and(|(due, _)| *due <= now) {
            let (_, ack) = self.acks.pop_front().unwrap();
            self.receive(ack);
        }
        let step = self.node.step(&mut Trace::default())?;
        self.holds.extend(step.hold);
        let Some((frame, Cycles(start))) = step.sent else { return Ok(()) };
        self.sent.push((start, frame.to_vec()));
        if let (Ok(Roce { bth, .. }), Some(round_trip)) = (Roce::parse(frame), self.round_trip)
            && bth.ack_request
            && bth.opcode.0 <= Opcode::READ_REQUEST.0
            && let Some(qp) = bth.dest_qp.checked_sub(PEER_QPN_BASE)
        {
            self.acks.push_back((now + round_trip, incoming(qp, Opcode::ACKNOWLEDGE, bth.psn.value())));
        }
        Ok(())
    }

    pub(crate) fn run(&mut self, cycles: u64) {
        (0..cycles).for_each(|_| self.step().unwrap());
    }

    /// The packets that have left, each with its cycle.
    pub(crate) fn packets(&self) -> impl Iterator<Item = (u64, Roce)> {
        self.sent.iter().filter_map(|(cycle, frame)| Some((*cycle, Roce::parse(frame).ok()?)))
    }

    /// Their sequence numbers.
    pub(crate) fn psns(&self) -> Vec<u32> {
        self.packets().map(|(_, roce)| roce.bth.psn.value()).collect()
    }

    /// A QP's rate on the wire in Gb/s, from its first packet since the cycle `from` to its last.
    pub(crate) fn gbps(&self, qp: u32, from: u64) -> f64 {
        let own: Vec<_> =
            self.packets().filter(|(at, it)| *at >= from && it.bth.dest_qp == PEER_QPN_BASE + qp).collect();
        let bytes: usize = own[..own.len() - 1].iter().map(|(_, roce)| roce.frame_len().max(60) + 24).sum();
        8e3 * bytes as f64 / Cycles(own[own.len() - 1].0 - own[0].0).time().0 as f64
    }

    pub(crate) fn buffer_used(&mut self) -> u32 {
        self.node.read::<InlineStatus>().unwrap().buffer_used
    }
}
