//! A QP's life: it is watched, flushed, moved, closed and used again, and no other QP suffers.

use crate::rig::*;
use weir_cosim::Backend;
use weir_cosim::nic::NicSetup;
use weir_model::frame::{Count, Lid, Notice, Opcode, Path, Roce};
use weir_model::nic::{Algorithm, DcqcnSettings, Doorbell, Grant, PacedRate, QpSettings, Report, ReportKind};

on_each_backend!(
    a_new_connection_gets_nothing_of_the_old,
    a_load_for_the_same_peer_keeps_the_backlog,
    abandoned_grants_stop_no_other_qp,
    surplus_answers_are_counted_and_free_nothing,
    a_flood_of_answers_loses_none,
    software_sees_a_qps_bytes_and_flushes_them,
    a_new_next_hop_leaves_the_law_alone,
    an_update_moves_a_connection_with_its_law_and_backlog,
);

const NEW_PEER: Lid = Lid(7);

fn with_peer(mut qp: QpSettings, peer: Lid) -> QpSettings {
    qp.set_peer_address(peer.ip().into());
    (qp.qp_peer_mac_high, qp.qp_peer_mac_low) = peer.mac().halves();
    qp
}

fn closed(mut qp: QpSettings) -> QpSettings {
    qp.qp_algorithm = Algorithm::Closed as u32;
    qp
}

fn responses(qp: u16, bytes: u32) -> Doorbell {
    let mut doorbell = Doorbell::new(qp, bytes);
    doorbell.response = true;
    doorbell
}

impl Rig {
    /// Runs until all that is queued has had its effect.
    fn settle(&mut self) {
        while !self.node.has_taken_all() {
            self.step();
        }
        self.run(200);
    }

    fn load(&mut self, qp: QpSettings) {
        self.node.load(&qp).unwrap();
        self.settle();
    }

    /// Answers a grant that the core need not have given.
    fn answer(&mut self, qp: u16, allowance: u32) {
        self.node.send(&bytes(incoming(Opcode::WRITE_MIDDLE, qp, 0)), Some(Grant::new(qp, allowance)), false);
    }
}

/// QPs whose priority's cap is four packets.
fn capped(count: usize) -> NicSetup {
    let mut setup = setup(count, Algorithm::None, |_| {});
    setup.pacer.grant_cap = 4 * 1024 / 256;
    setup
}

fn a_new_connection_gets_nothing_of_the_old(backend: Backend) {
    let setup = setup(1, Algorithm::Fixed, |qp| (qp.qp_rate, qp.qp_window) = (10, 1024));
    let old = setup.qps[0];
    let [mut without_mtu, mut renumbered] = [old; 2];
    (without_mtu.qp_mtu, renumbered.qp_peer_qpn) = (0, 9);
    let moved = with_peer(old, NEW_PEER);
    let mut rig = Rig::new(backend, &setup);
    for loads in [&[closed(old), moved][..], &[without_mtu, old], &[renumbered], &[moved]] {
        rig.load(old);
        rig.backlog(0);
        rig.run(60);
        rig.node.ring(responses(0, 5000));
        rig.run(60);
        rig.grants.clear();
        for qp in loads {
            rig.load(*qp);
            // The transport is late with what became of the old connection's bytes.
            rig.node.report(Report::new(0, ReportKind::Rewind, 1024));
        }
        rig.settle();
        assert_eq!(rig.grants, []);
        rig.node.ring(Doorbell::new(0, 100));
        rig.settle();
        assert_eq!(rig.grants.iter().map(|(_, grant)| *grant).collect::<Vec<_>>(), [Grant::new(0, 100)]);
        rig.ack(0, 100);
    }
}

fn a_load_for_the_same_peer_keeps_the_backlog(backend: Backend) {
    let setup = setup(1, Algorithm::None, |qp| qp.qp_window = 1024);
    let mut rig = Rig::new(backend, &setup);
    rig.node.ring(Doorbell::new(0, 4096));
    let mut wider = setup.qps[0];
    wider.qp_window = 3072;
    rig.load(wider);
    let status = rig.node.watch(0).unwrap();
    assert_eq!((rig.grants.len(), status.watch_in_flight, status.watch_backlog), (3, 3072, 1024));
}

fn abandoned_grants_stop_no_other_qp(backend: Backend) {
    let setup = capped(2);
    let mut other_priority = setup.qps[0];
    other_priority.qp_priority = 1;
    let ends: [&dyn Fn(&mut Rig); 5] = [
        &|rig| rig.node.report(Report::new(0, ReportKind::Reset, 0)),
        &|rig| rig.load(closed(setup.qps[0])),
        &|rig| rig.load(with_peer(setup.qps[0], NEW_PEER)),
        &|rig| rig.node.flush(0),
        &|rig| rig.load(other_priority),
    ];
    let mut rig = Rig::new(backend, &setup);
    rig.answers = false;
    for end in ends {
        rig.load(setup.qps[0]);
        rig.node.ring(Doorbell::new(0, 4096));
        rig.settle();
        rig.node.ring(Doorbell::new(1, 100));
        rig.grants.clear();
        rig.settle();
        let status = rig.node.watch(0).unwrap();
        assert_eq!((rig.grants.len(), status.capped, status.watch_unanswered), (0, 1 << 3, 4));

        end(&mut rig);
        rig.settle();
        let status = rig.node.watch(0).unwrap();
        assert_eq!((rig.grants_of(1).len(), status.capped, status.watch_unanswered), (1, 0, 0));
        rig.answer(1, 100);
    }
}

#[test]
fn a_qp_that_qp_count_drops_holds_on_to_nothing() {
    let mut setup = capped(2);
    (setup.qps[1].qp_algorithm, setup.algorithms.dart.dart_ageing) = (Algorithm::Dart as u32, 160);
    let mut rig = Rig::new(Backend::Compiled, &setup);
    rig.answers = false;
    rig.backlog(1);
    rig.node.report(Report::new(1, ReportKind::Expect, 0));
    rig.settle();
    rig.node.set_qp_count(1);
    rig.node.ring(Doorbell::new(0, 100));
    let mut held_after = |cycles| {
        rig.run(cycles);
        let status = rig.node.watch(1).unwrap();
        (status.watch_unanswered, status.dart_senders, rig.grants_of(0).len())
    };
    assert_eq!(held_after(100), (4, 1, 0));
    assert_eq!(held_after(1024 * 130), (0, 0, 1));
}

fn surplus_answers_are_counted_and_free_nothing(backend: Backend) {
    let mut rig = Rig::new(backend, &capped(2));
    rig.answers = false;
    let answer_thrice = |rig: &mut Rig, qp| {
        rig.answer(qp, 4096);
        [ReportKind::Void, ReportKind::Cancel].iter().for_each(|kind| rig.node.report(Report::new(qp, *kind, 4096)));
        rig.settle();
    };
    answer_thrice(&mut rig, 0);
    rig.backlog(0);
    rig.settle();
    assert_eq!(rig.grants.len(), 4);
    answer_thrice(&mut rig, 1);
    // The low bits of this index are QP 0's.
    rig.answer(1 << 15, 1024);
    rig.settle();
    assert_eq!((rig.grants.len(), rig.node.counters().unwrap().transport_surplus_answers), (4, 7));
}

/// Voids in every cycle leave none for the frames' answers, which then hold the transport up.
fn a_flood_of_answers_loses_none(backend: Backend) {
    let mut rig = Rig::new(backend, &capped(2));
    (0..200).for_each(|_| rig.node.report(Report::new(1, ReportKind::Void, 1)));
    (0..60).for_each(|_| rig.answer(0, 1));
    rig.settle();
    assert_eq!((rig.sent.len(), rig.node.counters().unwrap().transport_surplus_answers), (60, 260));
}

fn software_sees_a_qps_bytes_and_flushes_them(backend: Backend) {
    let mut setup = setup(3, Algorithm::Dart, |_| {});
    (setup.qps[1].qp_algorithm, setup.qps[1].qp_rate, setup.qps[1].qp_window) = (Algorithm::Fixed as u32, 10, 9000);
    let mut rig = Rig::new(backend, &setup);
    rig.answers = false;
    rig.node.ring(Doorbell::new(1, 5000));
    rig.node.receive(&count(2, Count::new(4, PacedRate::mbps(8000))), false);
    rig.settle();
    rig.node.ring(responses(1, 700));
    let shown = |rig: &mut Rig, qp| {
        let it = rig.node.watch(qp).unwrap();
        let bytes = [it.watch_backlog, it.watch_responses, it.watch_in_flight, it.watch_window];
        (bytes, it.watch_unanswered, it.watch_effective_rate >> 4)
    };
    assert_eq!(shown(&mut rig, 2), ([0, 0, 0, 5001], 0, 8000));
    assert_eq!(shown(&mut rig, 1), ([3976, 700, 1024, 9000], 1, 10));
    assert_eq!(shown(&mut rig, 3), ([0; 4], 0, 0));
    [1, 2].iter().for_each(|qp| rig.node.flush(*qp));
    assert_eq!(shown(&mut rig, 1), ([0, 0, 0, 9000], 0, 10));
    assert_eq!(shown(&mut rig, 2).2, 8000, "the law goes on");
}

/// A QP under each law, each slowed to half its rate or less.
fn congested(backend: Backend) -> (Rig, Vec<QpSettings>, Vec<PacedRate>) {
    let laws = [Algorithm::Dcqcn, Algorithm::Encc, Algorithm::Dart];
    let mut setup = setup(3, Algorithm::Dcqcn, |qp| qp.qp_algorithm = laws[qp.qp_load as usize] as u32);
    (setup.algorithms.dcqcn, setup.notification.min_time_between_cnps) = (DcqcnSettings::paper(), 0);
    let (mut rig, share) = (Rig::new(backend, &setup), PacedRate::mbps(7000));
    for frame in [cnp(0), notice(1, Notice::new(4096, share)), count(2, Count::new(14, share))] {
        rig.node.receive(&frame, false);
    }
    rig.settle();
    let rates = effective_rates(&mut rig);
    assert!(rates.iter().all(|rate| *rate < PacedRate::mbps(50_002)), "{rates:?}");
    (rig, setup.qps, rates)
}

fn effective_rates(rig: &mut Rig) -> Vec<PacedRate> {
    (0..3).map(|qp| PacedRate(rig.node.watch(qp).unwrap().watch_effective_rate)).collect()
}

/// The way of the CNP that a mark from `peer` draws for QP 0.
fn path_of_cnp(rig: &mut Rig, peer: Lid) -> Path {
    rig.sent.clear();
    rig.node.receive(&bytes(Roce { path: Path::between(peer, OWN, 24), ..mark(0) }), false);
    rig.settle();
    Roce::parse(&rig.sent[0].1).unwrap().path
}

fn a_new_next_hop_leaves_the_law_alone(backend: Backend) {
    let (mut rig, mut qps, rates) = congested(backend);
    for qp in &mut qps {
        (qp.qp_peer_mac_high, qp.qp_peer_mac_low) = NEW_PEER.mac().halves();
        rig.load(*qp);
    }
    assert_eq!(effective_rates(&mut rig), rates);
    assert_eq!(path_of_cnp(&mut rig, PEER), Path { dest_mac: NEW_PEER.mac(), ..Path::between(OWN, PEER, 48) });

    qps.iter().for_each(|qp| rig.load(*qp));
    assert_eq!(effective_rates(&mut rig), [PacedRate::mbps(100_000); 3], "a load that changes nothing restarts");
}

fn an_update_moves_a_connection_with_its_law_and_backlog(backend: Backend) {
    let (mut rig, qps, rates) = congested(backend);
    rig.node.request_pause(1 << 3);
    rig.run(40);
    rig.node.ring(Doorbell::new(1, 5000));
    let moved: Vec<_> = qps.iter().map(|qp| with_peer(*qp, NEW_PEER)).collect();
    moved.iter().for_each(|qp| rig.node.update(qp).unwrap());
    rig.settle();
    assert_eq!((effective_rates(&mut rig), rig.node.watch(1).unwrap().watch_backlog), (rates, 5000));
    assert_eq!(path_of_cnp(&mut rig, NEW_PEER), Path::between(OWN, NEW_PEER, 48));

    let told = Notice::new(4096, PacedRate::mbps(1000));
    [qps[1], moved[1], moved[1]].iter().for_each(|qp| rig.node.receive(&bytes(notice_from(qp, told)), false));
    rig.settle();
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.encc_notices_ignored, counters.encc_notices_obeyed), (1, 1 + 2));
}
