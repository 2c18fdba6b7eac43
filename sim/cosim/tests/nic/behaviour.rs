//! What the manual promises.

use crate::rig::*;
use weir_cosim::Backend;
use weir_model::frame::{Frame, Opcode, icrc_is_valid, ipv4_checksum_is_valid};
use weir_model::nic::{Algorithm, DcqcnSettings, Doorbell, NicStatus, NotificationSettings, Report, ReportKind};
use weir_model::units::Time;

on_each_backend!(
    a_mark_draws_a_well_formed_cnp,
    a_pause_affects_exactly_its_priority,
    a_global_pause_holds_every_frame,
    a_pause_ends_on_a_link_that_is_faster_than_the_bus,
    a_window_holds_requests_and_not_responses,
    grants_stop_at_the_cap,
    a_new_rate_wakes_a_waiting_qp,
    software_sees_a_qps_rate,
    dcqcn_matches_its_golden_traces,
);

fn a_mark_draws_a_well_formed_cnp(backend: Backend) {
    for (tagged, length) in [(0, 74), (1, 78)] {
        let mut setup = setup(4, Algorithm::Dcqcn, |qp| qp.qp_peer_ip = 0xffff_fff0 + qp.qp_load);
        (setup.notification.cnp_tagged, setup.notification.cnp_vlan) = (tagged, 0xabc);
        let mut rig = Rig::new(backend, &setup);
        for qp in [3, 3, 1] {
            let mut mark = mark(qp);
            mark.path.source_ip = setup.qps[usize::from(qp)].peer_address();
            rig.node.receive(&bytes(mark), false);
        }
        rig.run(80);
        let qps = rig.sent.iter().map(|(_, frame)| {
            assert!(frame.len() == length && icrc_is_valid(frame) && ipv4_checksum_is_valid(frame));
            let Ok(Frame::Roce(roce)) = Frame::parse(frame) else { panic!("{frame:02x?}") };
            assert_eq!((roce.bth.opcode, roce.path.priority()), (Opcode::CNP, 6));
            roce.bth.dest_qp
        });
        assert_eq!(qps.collect::<Vec<_>>(), [0x12_3403, 0x12_3401]);
    }
}

fn a_pause_affects_exactly_its_priority(backend: Backend) {
    // QP 3 is not on priority 3.
    let mut rig =
        Rig::new(backend, &setup(4, Algorithm::None, |qp| qp.qp_priority = [3, 3, 0, 4][qp.qp_load as usize]));
    rig.latency = 100..=100;
    (0..4).for_each(|qp| rig.backlog(qp));
    let granted_in = |rig: &mut Rig, cycles| {
        rig.run(40);
        rig.grants.clear();
        rig.sent.clear();
        rig.run(cycles);
        let sends_3 = rig.sent.iter().any(|(_, frame)| frame[15] >> 5 == 3);
        ([0, 1, 2, 3].map(|qp| !rig.grants_of(qp).is_empty()), sends_3)
    };
    assert_eq!(granted_in(&mut rig, 400), ([true; 4], true));
    rig.node.receive(&pfc(3, 0xffff), false);
    rig.run(40);
    assert_eq!(granted_in(&mut rig, 1200), ([false, false, true, true], false));
    rig.node.receive(&pfc(3, 0), false);
    assert_eq!(granted_in(&mut rig, 1200), ([true; 4], true));

    rig.node.request_pause(0xff);
    rig.run(40);
    rig.node.receive(&marked(0), false);
    assert_eq!(granted_in(&mut rig, 0).0, [false; 4]);
    rig.node.receive(&marked(1), false);
    rig.node.send(&bytes(incoming(Opcode::ACKNOWLEDGE, 0, 0)), None, false);
    rig.run(300);
    assert_eq!(rig.sent.iter().map(|(_, frame)| frame.len()).sum::<usize>(), 74 + 62, "control frames still go");
}

fn a_global_pause_holds_every_frame(backend: Backend) {
    let mut setup = setup(2, Algorithm::None, |qp| qp.qp_priority = [3, 6][qp.qp_load as usize]);
    (setup.port.pfc_enable, setup.notification.min_time_between_cnps) = (0, 0);
    let frames_after = |rig: &mut Rig, pause: Vec<u8>, flagged| {
        rig.sent.clear();
        rig.node.receive(&pause, flagged);
        rig.run(40);
        (0..2).for_each(|qp| rig.node.ring(Doorbell::new(qp, 100)));
        rig.node.receive(&marked(0), false);
        rig.node.send(&bytes(incoming(Opcode::ACKNOWLEDGE, 0, 0)), None, false);
        // 200 quanta are 330 cycles.
        [270, 130].map(|cycles| {
            rig.run(cycles);
            rig.sent.len()
        })
    };
    let mut rig = Rig::new(backend, &setup);
    for (to, flagged, sent) in [
        (MAC_CONTROL, false, [0, 4]),
        (OWN.mac(), false, [0, 4]),
        (PEER.mac(), false, [4, 4]),
        (MAC_CONTROL, true, [4, 4]),
    ] {
        assert_eq!(frames_after(&mut rig, global_pause(to, 200), flagged), sent, "{to:?}");
    }
    assert_eq!(frames_after(&mut rig, global_pause(MAC_CONTROL, 0xffff), false), [0, 0]);
    assert_eq!(rig.node.read::<NicStatus>().unwrap().paused, 0xff);
    assert_eq!(frames_after(&mut rig, global_pause(MAC_CONTROL, 0), false), [8, 8]);
    assert_eq!(rig.node.counters().unwrap().rx_pause, 4);

    setup.port.global_pause_enable = 0;
    assert_eq!(frames_after(&mut Rig::new(backend, &setup), global_pause(MAC_CONTROL, 200), false), [4, 4]);
}

fn a_pause_ends_on_a_link_that_is_faster_than_the_bus(backend: Backend) {
    let mut setup = setup(1, Algorithm::None, |_| {});
    (setup.port.clock_period, setup.port.line_rate) = (1 << 25, 65_536);
    let mut rig = Rig::new(backend, &setup);
    rig.node.receive(&pfc(3, 100), false);
    rig.run(40);
    rig.node.ring(Doorbell::new(0, 100));
    rig.run(120);
    assert_eq!(rig.grants.len(), 1);
}

fn a_window_holds_requests_and_not_responses(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(1, Algorithm::None, |qp| qp.qp_window = 2048));
    let mut then = |act: &dyn Fn(&mut Rig)| {
        act(&mut rig);
        rig.run(150);
        rig.grants.drain(..).map(|(_, grant)| (grant.allowance, grant.response)).collect::<Vec<_>>()
    };
    let mut response = Doorbell::new(0, 1025);
    response.response = true;
    assert_eq!(then(&|rig| rig.node.ring(Doorbell::new(0, 3000))), [(1024, false); 2]);
    assert_eq!(then(&|rig| rig.node.ring(response)), [(1024, true), (1, true)]);
    assert_eq!(then(&|rig| rig.ack(0, 1024)), [(952, false)]);
    assert_eq!(then(&|rig| rig.node.report(Report::new(0, ReportKind::Rewind, 1976))), [(1024, false), (952, false)]);
    assert_eq!(then(&|rig| rig.node.report(Report::new(0, ReportKind::Unused, 10))), [(10, false)]);
}

fn grants_stop_at_the_cap(backend: Backend) {
    let mut setup = setup(1, Algorithm::None, |_| {});
    setup.pacer.grant_cap = 4 * 1024 / 256;
    let mut rig = Rig::new(backend, &setup);
    rig.answers = false;
    rig.backlog(0);
    rig.run(400);
    assert_eq!(rig.grants.len(), 4);
    rig.node.report(Report::new(0, ReportKind::Reset, 0));
    (0..4).for_each(|_| rig.node.report(Report::new(0, ReportKind::Void, 1024)));
    rig.node.ring(Doorbell::new(0, 4096));
    rig.run(400);
    assert_eq!(rig.grants.len(), 8, "a reset forgets the backlog, and void grants free the cap");
    assert!(rig.grants.iter().enumerate().all(|(count, (_, grant))| grant.epoch == (count >= 4)));
}

fn a_new_rate_wakes_a_waiting_qp(backend: Backend) {
    let mut setup = setup(1, Algorithm::Dcqcn, |_| {});
    let dcqcn = &mut setup.algorithms.dcqcn;
    (dcqcn.rate_to_set_on_first_cnp, dcqcn.rpg_time_reset, dcqcn.rpg_threshold) = (10, 2, 0);
    (dcqcn.rpg_ai_rate, dcqcn.rate_reduce_monitor_period) = (50_000, 1000);
    let mut rig = Rig::new(backend, &setup);
    rig.node.receive(&cnp(0), false);
    rig.run(60);
    rig.backlog(0);
    rig.run(cycles(Time::ns(1700)));
    assert_eq!(rig.grants.len(), 1, "at 10 Mb/s the next is 885 us away");
    rig.run(cycles(Time::ns(400)));
    assert!(rig.grants.len() > 1);
}

fn software_sees_a_qps_rate(backend: Backend) {
    let mut setup = setup(8, Algorithm::Dcqcn, |_| {});
    (setup.algorithms.dcqcn, setup.port.watch_qp) = (DcqcnSettings::paper(), 5);
    let mut rig = Rig::new(backend, &setup);
    rig.node.receive(&cnp(5), false);
    rig.run(60);
    let status: NicStatus = rig.node.read().unwrap();
    assert_eq!((status.identity, status.watch_rate >> 4, status.watch_alpha), (0x574e_0001, 50_001, 0xffff));
}

/// Two CNPs and the recovery, with periods short enough for a quick run, at a rate that leaves the trace readable.
fn dcqcn_matches_its_golden_traces(backend: Backend) {
    for (name, paper) in [("mlx5", false), ("paper", true)] {
        let mut setup = setup(2, Algorithm::Dcqcn, |qp| (qp.qp_rate, qp.qp_mtu) = (16_000, 2048));
        if paper {
            (setup.algorithms.dcqcn, setup.notification) = (DcqcnSettings::paper(), NotificationSettings::paper());
        }
        let dcqcn = &mut setup.algorithms.dcqcn;
        (dcqcn.rpg_time_reset, dcqcn.dce_tcp_rtt, dcqcn.rate_reduce_monitor_period) = (2, 1, 1);
        (dcqcn.rpg_threshold, dcqcn.rpg_byte_reset, setup.notification.min_time_between_cnps) = (1, 64, 3);
        let mut rig = Rig::on(DESIGN.bench(backend).unwrap(), &setup).unwrap();
        rig.backlog(1);
        for _ in 0..2 {
            rig.node.receive(&cnp(1), false);
            rig.node.receive(&marked(0), false);
            rig.run(cycles(Time::ns(1200)));
        }
        rig.run(cycles(Time::us(13)));
        insta::assert_snapshot!(name, rig.trace.text());
    }
}
