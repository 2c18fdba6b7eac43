//! QPs with numbers of their own.

use crate::rig::*;
use rand::SeedableRng;
use rand::seq::index::sample;
use rand_pcg::Pcg32;
use weir_cosim::Backend;
use weir_cosim::nic::Fate;
use weir_model::frame::{Bth, Opcode, Roce, Vlan};
use weir_model::nic::{Algorithm, QpSettings};

on_each_backend!(
    a_qp_answers_to_its_own_number_and_to_no_other,
    a_number_that_is_taken_counts_as_an_overflow,
    a_count_carries_its_qps_own_number,
);

fn to(dest_qp: u32, roce: Roce) -> Roce {
    Roce { bth: Bth { dest_qp, ..roce.bth }, ..roce }
}

/// What becomes of each frame, with its QP, and the cycles from the first commit to the last.
fn fates(rig: &mut Rig, frames: impl IntoIterator<Item = Roce>) -> (Vec<(Fate, u32)>, u64) {
    let count = frames.into_iter().map(|roce| rig.node.receive(&bytes(roce), false)).count();
    let mut seen = Vec::new();
    while seen.len() < count {
        rig.step();
        seen.extend(rig.node.parsed().map(|it| (rig.now(), (it.fate, it.qp))));
    }
    (seen.iter().map(|(_, fate)| *fate).collect(), seen[count - 1].0 - seen[0].0)
}

fn cnp_fate(rig: &mut Rig, number: u32) -> (Fate, u32) {
    fates(rig, [to(number, cnp_for(0))]).0[0]
}

/// Returns `directory_overflows`.
fn load(rig: &mut Rig, index: usize, algorithm: Algorithm, number: u32) -> u32 {
    let mut qp = qp(index, algorithm);
    qp.qp_local_qpn = number;
    rig.node.load(&qp).unwrap();
    rig.node.counters().unwrap().directory_overflows
}

/// As blue-rdma numbers them, as Soft-RoCE does, and at random.
#[test]
fn a_full_core_finds_each_of_its_qps_with_a_frame_in_every_cycle() {
    let random = sample(&mut Pcg32::seed_from_u64(1), 1 << 24, 1024);
    let schemes: [&dyn Fn(u32) -> u32; 3] =
        [&|qp| qp << 14 | 1, &|qp| 0x11 + qp, &|qp| random.index(qp as usize) as u32];
    for number in schemes {
        let mut setup = setup(1024, Algorithm::Dcqcn, |qp| qp.qp_local_qpn = number(qp.qp_load));
        // At 100 MHz the wire brings more than a short frame in each cycle.
        setup.port.clock_period = ((1u64 << 32) / 100) as u32;
        let mut rig = Rig::new(Backend::Compiled, &setup);
        let (found, cycles) = fates(&mut rig, (0..1024).map(|qp| to(number(qp), mark(0))));
        assert_eq!((found, cycles), ((0..1024).map(|qp| (Fate::Marked, qp)).collect(), 1023));
        assert_eq!(rig.node.counters().unwrap().directory_overflows, 0);
    }
}

fn a_qp_answers_to_its_own_number_and_to_no_other(backend: Backend) {
    const OWN_NUMBERS: [u32; 3] = [0xab_cdef, 0xff_ffff, 0];
    let mut setup = setup(3, Algorithm::Dcqcn, |qp| qp.qp_local_qpn = OWN_NUMBERS[qp.qp_load as usize]);
    setup.qps[1].set_peer_address(PEER_IPV6);
    let rig = &mut Rig::new(backend, &setup);
    for vlan in [None, Some(Vlan::default())] {
        let mut frames =
            [to(OWN_NUMBERS[0], cnp_for(0)), to(OWN_NUMBERS[1], over_ipv6(cnp_for(0))), cnp_for(2), cnp_for(0)];
        frames.iter_mut().for_each(|roce| roce.path.vlan = vlan);
        assert_eq!(fates(rig, frames).0, [(Fate::Cnp, 0), (Fate::Cnp, 1), (Fate::Cnp, 2), (Fate::UnknownQp, 0)]);
    }
    assert_eq!(cnp_fate(rig, OWN_NUMBERS[1]), (Fate::NotFromPeer, 1));
    assert!((0..24).all(|bit| cnp_fate(rig, OWN_NUMBERS[0] ^ 1 << bit).0 == Fate::UnknownQp));

    load(rig, 0, Algorithm::Dcqcn, 0);
    assert_eq!([cnp_fate(rig, QPN_BASE).0, cnp_fate(rig, OWN_NUMBERS[0]).0], [Fate::Cnp, Fate::UnknownQp]);
}

fn a_number_that_is_taken_counts_as_an_overflow(backend: Backend) {
    let rig = &mut Rig::new(backend, &setup(3, Algorithm::Dcqcn, |_| {}));
    assert_eq!([0, 1].map(|index| load(rig, index, Algorithm::Dcqcn, 77)), [0, 1]);
    assert_eq!([cnp_fate(rig, 77), cnp_fate(rig, QPN_BASE + 1)], [(Fate::Cnp, 0), (Fate::UnknownQp, 1)]);

    // The same holds between a number of its own and one from `qpn_base`, whichever comes first.
    assert_eq!((load(rig, 1, Algorithm::Dcqcn, QPN_BASE + 2), cnp_fate(rig, QPN_BASE + 2)), (2, (Fate::Cnp, 2)));
    load(rig, 2, Algorithm::Closed, 0);
    assert_eq!([load(rig, 1, Algorithm::Dcqcn, QPN_BASE + 2), load(rig, 2, Algorithm::Dcqcn, 0)], [2, 3]);
    assert_eq!(cnp_fate(rig, QPN_BASE + 2), (Fate::Cnp, 1));
}

fn a_count_carries_its_qps_own_number(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(2, Algorithm::Dart, |qp| qp.qp_local_qpn = qp.qp_load * 0xfe_dcba));
    for number in [QPN_BASE, 0xfe_dcba] {
        rig.node.receive(&bytes(to(number, write(0, 1 << 20))), false);
        rig.run(200);
        let told = rig.sent.drain(..).map(|(_, frame)| Roce::parse(&frame).unwrap().bth).collect::<Vec<_>>();
        assert!(told.iter().any(|bth| (bth.opcode, bth.psn.value()) == (Opcode::COUNT, number)), "{told:?}");
    }
}

#[test]
fn a_qp_that_keeps_its_number_through_a_load_misses_no_frame() {
    let setup = setup(1, Algorithm::Dcqcn, |qp| qp.qp_local_qpn = 77);
    let (mut rig, mut qp): (_, QpSettings) = (Rig::new(Backend::Compiled, &setup), setup.qps[0]);
    qp.qp_rate = 5000;
    rig.node.update(&qp).and_then(|()| rig.node.load(&qp)).unwrap();
    assert_eq!(fates(&mut rig, [to(77, mark(0)); 100]).0, [(Fate::Marked, 0); 100]);
    assert!(rig.node.has_taken_all());
}

#[test]
fn a_setup_in_which_two_qps_share_a_number_is_refused_by_name() {
    let setup = setup(2, Algorithm::Dcqcn, |qp| qp.qp_local_qpn = qp.qp_load * QPN_BASE);
    let refusal = Rig::on(SMALL.bench(Backend::Compiled).unwrap(), &setup).err().unwrap();
    assert_eq!(refusal.to_string(), "QP 1 cannot have the number 0x100: QP 0 has it");
}
