//! A NIC with a small transport on one side and frames made to order on the other.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::sync::LazyLock;
use weir_bench::{Bench, Design};
use weir_cosim::nic::{NicNode, NicSetup, design};
use weir_cosim::{Backend, Error, Trace};
use weir_model::frame::{Bth, Count, Ecn, Frame, Lid, Mac, Notice, Opcode, Path, Pfc, Roce, Vlan};
use weir_model::nic::directory::Peer;
use weir_model::nic::{Algorithm, Doorbell, Grant, LossySettings, PacedRate, QpSettings, Report, ReportKind};
use weir_model::units::{Cycles, Psn, Time};

pub(crate) static DESIGN: LazyLock<Design> = LazyLock::new(|| design(1024).unwrap());

/// The smallest core, which is quickest to clear.
pub(crate) static SMALL: LazyLock<Design> = LazyLock::new(|| design(64).unwrap());

pub(crate) const OWN: Lid = Lid(1);
pub(crate) const PEER: Lid = Lid(2);
pub(crate) const OWN_IPV6: IpAddr = IpAddr::V6(Ipv6Addr::from_bits(0x2001_0db8_1234_5678_9abc_def0_0f1e_2d3c));
pub(crate) const PEER_IPV6: IpAddr = IpAddr::V6(Ipv6Addr::from_bits(0xfd87_6543_21fe_dcba_c3d2_e1f0_4b5a_6978));
pub(crate) const MAC_CONTROL: Mac = Mac([0x01, 0x80, 0xc2, 0, 0, 0x01]);
pub(crate) const QPN_BASE: u32 = 0x100;

/// Declares tests from functions of the back end: one on the compiled back end, and a long one on the two references.
macro_rules! on_each_backend {
    ($($test:ident),* $(,)?) => {
        mod compiled {
            $(#[test]
            fn $test() {
                super::$test(weir_cosim::Backend::Compiled);
            })*
        }

        mod long {
            $(#[test]
            #[ignore = "is long, and needs Verilator"]
            fn $test() {
                super::$test(weir_cosim::Backend::Verilator);
                super::$test(weir_cosim::Backend::Native);
            })*
        }
    };
}
pub(crate) use on_each_backend;

pub(crate) fn qp(index: usize, algorithm: Algorithm) -> QpSettings {
    let mut qp = QpSettings::default();
    (qp.qp_load, qp.qp_algorithm, qp.qp_peer_qpn) = (index as u32, algorithm as u32, 0x12_3400 + index as u32);
    (qp.qp_peer_mac_high, qp.qp_peer_mac_low, qp.qp_peer_ip) = (0x0200, PEER.0.into(), PEER.ip().into());
    qp
}

/// `count` QPs, each as `adjust` leaves it.
pub(crate) fn setup(count: usize, algorithm: Algorithm, mut adjust: impl FnMut(&mut QpSettings)) -> NicSetup {
    let mut setup = NicSetup::default();
    let port = &mut setup.port;
    (port.mac_high, port.mac_low, port.ip_address) = (0x0200, OWN.0.into(), OWN.ip().into());
    port.set_address(OWN_IPV6);
    (port.qpn_base, port.qp_count) = (QPN_BASE, count as u32);
    setup.qps = (0..count).map(|index| qp(index, algorithm)).collect();
    setup.qps.iter_mut().for_each(&mut adjust);
    setup
}

/// Slow restart, the CNP on a gap and the adaptive timeout.
pub(crate) fn all_features() -> LossySettings {
    let mut lossy = LossySettings::default();
    (lossy.roce_slow_restart_en, lossy.cnp_on_out_of_sequence, lossy.roce_adp_retrans_en) = (1, 1, 1);
    lossy
}

pub(crate) fn incoming(opcode: Opcode, qp: u16, psn: u32) -> Roce {
    let bth = Bth { opcode, dest_qp: QPN_BASE + u32::from(qp), psn: Psn::new(psn), ..Bth::default() };
    Roce::new(Path::between(PEER, OWN, 24), bth)
}

/// The first packet of a WRITE of so many bytes.
pub(crate) fn write(qp: u16, length: u32) -> Roce {
    let mut roce = incoming(Opcode::WRITE_FIRST, qp, 0);
    roce.reth.length = length;
    roce
}

pub(crate) fn bytes(roce: Roce) -> Vec<u8> {
    Frame::Roce(roce).to_vec()
}

pub(crate) fn cnp_for(qp: u16) -> Roce {
    Roce::cnp(Path::between(PEER, OWN, 48), QPN_BASE + u32::from(qp))
}

pub(crate) fn cnp(qp: u16) -> Vec<u8> {
    bytes(cnp_for(qp))
}

/// The same frame from the peer, between the IPv6 addresses.
pub(crate) fn over_ipv6(roce: Roce) -> Roce {
    Roce { path: Path { source_ip: PEER_IPV6, dest_ip: OWN_IPV6, ..roce.path }, ..roce }
}

/// The bytes of a frame to the NIC, from this address and with this tag.
pub(crate) fn from(source_ip: IpAddr, vlan: Option<Vlan>, roce: Roce) -> Vec<u8> {
    bytes(Roce { path: Path { source_ip, dest_ip: own_like(source_ip), vlan, ..roce.path }, ..roce })
}

pub(crate) fn ipv6_cnp(qp: u16) -> Vec<u8> {
    bytes(over_ipv6(cnp_for(qp)))
}

/// What a switch sends back for a data frame of `qp`.
pub(crate) fn notice_from(qp: &QpSettings, told: Notice) -> Roce {
    let dest_ip = qp.peer_address();
    let path = Path { source_ip: own_like(dest_ip), dest_ip, ..Path::between(OWN, PEER, 24) };
    Roce::notice(path, qp.qp_peer_qpn, 6, told)
}

/// The NIC's address of the same version.
pub(crate) fn own_like(other: IpAddr) -> IpAddr {
    if other.is_ipv6() { OWN_IPV6 } else { OWN.ip().into() }
}

/// One of 96 other IPv6 addresses that the directory takes for `address`. They differ from it by the CRC's polynomial.
pub(crate) fn same_hash(address: IpAddr, which: u32) -> IpAddr {
    let IpAddr::V6(ipv6) = address else { return address };
    let other = (u128::from_le_bytes(ipv6.octets()) ^ 0x1_db71_0641 << which).to_le_bytes().into();
    assert_eq!(Peer::at(other, 0), Peer::at(address, 0));
    other
}

pub(crate) fn notice(index: u16, told: Notice) -> Vec<u8> {
    bytes(notice_from(&qp(index.into(), Algorithm::Encc), told))
}

/// What the peer of a QP tells it.
pub(crate) fn count_for(index: u16, told: Count) -> Roce {
    Roce::count(Path::between(PEER, OWN, 48), qp(index.into(), Algorithm::Dart).qp_peer_qpn, told)
}

pub(crate) fn count(index: u16, told: Count) -> Vec<u8> {
    bytes(count_for(index, told))
}

/// A marked data frame of the least size.
pub(crate) fn mark(qp: u16) -> Roce {
    Roce { ecn: Ecn::Congested, ..incoming(Opcode::WRITE_MIDDLE, qp, 0) }
}

pub(crate) fn marked(qp: u16) -> Vec<u8> {
    bytes(mark(qp))
}

pub(crate) fn pfc(priority: u8, quanta: u16) -> Vec<u8> {
    Frame::Pfc(Pfc::new(PEER.mac(), priority, quanta)).to_vec()
}

/// A PAUSE frame of 802.3x.
pub(crate) fn global_pause(to: Mac, quanta: u16) -> Vec<u8> {
    [&to.0[..], &PEER.mac().0, &[0x88, 0x08, 0, 1], &quanta.to_be_bytes(), &[0; 42]].concat()
}

pub(crate) const fn cycles(time: Time) -> u64 {
    Cycles::covering(time).0
}

pub(crate) struct Rig {
    pub node: NicNode,
    pub trace: Trace,
    pub random: Pcg32,
    /// The cycles that the transport takes to answer a grant.
    pub latency: RangeInclusive<u64>,
    /// Whether it answers at all.
    pub answers: bool,
    /// The share of cycles in which the MAC refuses a beat, and in which the transport holds one back.
    pub stalls: [f64; 2],
    /// Each grant, and each frame sent with the cycle in which it began on the wire.
    pub grants: Vec<(u64, Grant)>,
    pub sent: Vec<(u64, Vec<u8>)>,
    /// The last rate that each QP was given since the set-up.
    pub rates: Vec<PacedRate>,
    /// The grants that wait for their data, and then for room in their priority.
    pub fetching: VecDeque<(u64, Grant)>,
    fetched: [VecDeque<Grant>; 8],
    priorities: Vec<u8>,
    psn: u32,
}

impl Rig {
    pub(crate) fn new(backend: Backend, setup: &NicSetup) -> Self {
        let design = if backend == Backend::Native && setup.port.qp_count <= 64 { &SMALL } else { &DESIGN };
        Self::on(design.bench(backend).unwrap(), setup).unwrap()
    }

    pub(crate) fn on(bench: Bench, setup: &NicSetup) -> Result<Self, Error> {
        Ok(Self {
            node: NicNode::new(bench, "nic", setup)?,
            trace: Trace::default(),
            random: Pcg32::seed_from_u64(1),
            latency: 0..=0,
            answers: true,
            stalls: [0.0; 2],
            grants: Vec::new(),
            sent: Vec::new(),
            rates: vec![PacedRate(0); setup.qps.len()],
            fetching: VecDeque::new(),
            fetched: Default::default(),
            priorities: setup.qps.iter().map(|qp| qp.qp_priority as u8).collect(),
            psn: 0xff_fff0,
        })
    }

    pub(crate) fn now(&self) -> u64 {
        self.node.cycle().0
    }

    /// Gives a QP more than it can send in any test.
    pub(crate) fn backlog(&mut self, qp: u16) {
        self.node.ring(Doorbell::new(qp, 1 << 30));
    }

    pub(crate) fn ack(&mut self, qp: u16, bytes: u32) {
        self.node.report(Report::new(qp, ReportKind::Acked, bytes));
    }

    pub(crate) fn try_step(&mut self) -> Result<(), Error> {
        let now = self.now();
        let [mac, transport] = self.stalls.map(|share| share > 0.0 && self.random.random_bool(share));
        self.node.stall_mac(mac);
        self.node.stall_transport(transport);
        let step = self.node.step(&mut self.trace)?;
        self.sent.extend(step.sent.map(|(frame, start)| (start.0, frame.to_vec())));
        if let Some((qp, rate)) = step.rate.filter(|(qp, _)| usize::from(*qp) < self.rates.len()) {
            self.rates[usize::from(qp)] = rate;
        }
        if let Some(grant) = step.grant {
            self.grants.push((now, grant));
            self.fetching.push_back((now + self.random.random_range(self.latency.clone()), grant));
        }
        while let Some(&(_, grant)) = self.fetching.front().filter(|(ready, _)| self.answers && *ready <= now) {
            self.fetched[usize::from(self.priorities[usize::from(grant.qp)])].push_back(grant);
            self.fetching.pop_front();
        }
        for priority in (0..8).map(|turn| (turn + now as u8 % 8) % 8) {
            if self.node.has_room(priority)
                && let Some(grant) = self.fetched[usize::from(priority)].pop_front()
            {
                self.psn += 1;
                let path = Path::between(OWN, PEER, priority << 3);
                let roce = Roce {
                    path,
                    payload_len: grant.allowance as u16,
                    ..incoming(Opcode::WRITE_MIDDLE, grant.qp, self.psn)
                };
                self.node.send(&bytes(roce), Some(grant), false);
            }
        }
        Ok(())
    }

    /// The grants whose packets the transport has yet to offer.
    pub(crate) fn answers_due(&self) -> usize {
        self.fetching.len() + self.fetched.iter().map(VecDeque::len).sum::<usize>()
    }

    pub(crate) fn try_run(&mut self, cycles: u64) -> Result<(), Error> {
        (0..cycles).try_for_each(|_| self.try_step())
    }

    pub(crate) fn step(&mut self) {
        self.try_step().unwrap_or_else(|error| panic!("{error}"));
    }

    pub(crate) fn run(&mut self, cycles: u64) {
        (0..cycles).for_each(|_| self.step());
    }

    /// Runs until the core has taken the last frame from the wire.
    pub(crate) fn run_until_received(&mut self) {
        while self.node.receive_backlog() > 0 {
            self.step();
        }
    }

    /// The trace's decisions of one kind, from their first field on.
    pub(crate) fn decisions(&self, kind: &str) -> Vec<&str> {
        self.trace.text().lines().filter_map(|line| Some(line.split_once(&format!(" nic {kind} "))?.1)).collect()
    }

    /// The cycles of one QP's grants.
    pub(crate) fn grants_of(&self, qp: u16) -> Vec<u64> {
        self.grants.iter().filter(|(_, grant)| grant.qp == qp).map(|(cycle, _)| *cycle).collect()
    }
}
