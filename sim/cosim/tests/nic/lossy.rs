//! What the core does about lost packets.

use crate::rig::*;
use weir_bench::AxiLite;
use weir_cosim::Backend;
use weir_cosim::nic::NicSetup;
use weir_model::nic::ReportKind::{self, Acked, Gap, Reset, Rewind, Timeout, Void};
use weir_model::nic::{Algorithm, Doorbell, NicCounters, Report};
use weir_model::registers::Group;
use weir_model::units::Time;

on_each_backend!(
    after_reset_losses_are_only_counted,
    a_loss_restarts_only_a_qp_that_cnps_have_cut,
    two_losses_between_steps_halve_the_target,
    only_a_fixed_timeout_restarts_a_qp_from_one_step,
    a_loss_outranks_a_cnp_and_a_reset_outranks_it,
    a_gap_draws_a_cnp_under_the_spacing_of_marks,
    only_gaps_that_fill_the_bucket_draw_cnps,
    no_gap_is_lost_among_marks_at_line_rate,
    the_advice_follows_the_round_trip,
    timeouts_double_the_advice_up_to_its_ceiling,
    the_window_holds_what_is_sent_again,
    unknown_kinds_of_report_are_refused,
    a_reset_of_the_core_forgets_a_timeout_that_is_under_way,
);

fn lossy(count: usize, algorithm: Algorithm) -> NicSetup {
    let mut setup = setup(count, algorithm, |_| {});
    setup.lossy = all_features();
    setup
}

fn report(rig: &mut Rig, qp: u16, kind: ReportKind, bytes: u32) {
    rig.node.report(Report::new(qp, kind, bytes));
    rig.run(60);
}

/// Has one packet granted, and returns what its grant advised.
fn send(rig: &mut Rig, response: bool) -> u8 {
    let mut doorbell = Doorbell::new(0, 100);
    doorbell.response = response;
    rig.node.ring(doorbell);
    rig.run(60);
    last_advice(rig)
}

fn last_advice(rig: &mut Rig) -> u8 {
    std::mem::take(&mut rig.grants).last().unwrap().1.timeout.0
}

fn after_reset_losses_are_only_counted(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(1, Algorithm::Dcqcn, |_| {}));
    assert_eq!(send(&mut rig, false), 0);
    [Rewind, Timeout, Gap].into_iter().for_each(|kind| report(&mut rig, 0, kind, 100));
    assert!(rig.decisions("rate").is_empty() && last_advice(&mut rig) == 0);
    let mut expected = NicCounters::default();
    (expected.packet_seq_err, expected.local_ack_timeout_err, expected.out_of_sequence) = (1, 1, 1);
    (expected.grants, expected.tx_frames) = (3, 3);
    assert_eq!(rig.node.counters().unwrap(), expected);
}

/// A CNP has left QP 0 a quarter of its rate, and a slow restart takes a step each 2 us.
fn cut_deep(backend: Backend, count: usize) -> Rig {
    let mut setup = lossy(count, Algorithm::Dcqcn);
    let dcqcn = &mut setup.algorithms.dcqcn;
    (dcqcn.dce_tcp_rtt, dcqcn.rpg_gd, dcqcn.rpg_min_dec_fac, dcqcn.slow_restart_period) = (100_000, 10, 25, 2);
    let mut rig = Rig::new(backend, &setup);
    rig.node.receive(&cnp(0), false);
    rig.run(cycles(Time::us(4)) + 100);
    rig
}

/// The new rates, without their alphas.
fn rates(rig: &Rig) -> Vec<&str> {
    rig.decisions("rate").iter().map(|rate| rate.split_once(" alpha").unwrap().0).collect()
}

fn losses(rig: &Rig) -> Vec<&str> {
    rates(rig).into_iter().filter(|rate| rate.contains("on=loss")).collect()
}

fn a_loss_restarts_only_a_qp_that_cnps_have_cut(backend: Backend) {
    let mut rig = cut_deep(backend, 2);
    let mut of_responses = Report::new(0, Timeout, 0);
    of_responses.response = true;
    rig.node.report(of_responses);
    [(1, Rewind), (0, Rewind)].into_iter().for_each(|(qp, kind)| report(&mut rig, qp, kind, 0));
    let halved = "qp=0 on=loss mbps=12500 target=100000";
    assert_eq!(losses(&rig), [halved, "qp=1 on=loss mbps=100000 target=100000", halved]);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.roce_slow_restart, counters.roce_slow_restart_trans), (3, 1));
}

fn two_losses_between_steps_halve_the_target(backend: Backend) {
    let mut rig = cut_deep(backend, 1);
    report(&mut rig, 0, Rewind, 0);
    rig.run(cycles(Time::us(2)));
    rig.node.receive(&cnp(0), false);
    rig.run(60);
    [Rewind, Timeout].into_iter().for_each(|kind| report(&mut rig, 0, kind, 0));
    let expected = ["12500 target=100000", "14063 target=99609", "7031 target=49804"];
    assert_eq!(losses(&rig), expected.map(|rates| format!("qp=0 on=loss mbps={rates}")));
}

fn only_a_fixed_timeout_restarts_a_qp_from_one_step(backend: Backend) {
    for (is_adaptive, expected) in [(0, "qp=0 on=timeout mbps=1562"), (1, "qp=0 on=loss mbps=100000")] {
        let mut setup = lossy(1, Algorithm::Dcqcn);
        setup.lossy.roce_adp_retrans_en = is_adaptive;
        let mut rig = Rig::new(backend, &setup);
        report(&mut rig, 0, Timeout, 0);
        assert_eq!(rates(&rig), [format!("{expected} target=100000")]);
        assert_eq!(rig.node.counters().unwrap().roce_slow_restart_trans, 1 - is_adaptive);
    }
}

fn a_loss_outranks_a_cnp_and_a_reset_outranks_it(backend: Backend) {
    let mut rig = Rig::new(backend, &lossy(2, Algorithm::Dcqcn));
    rig.node.receive(&cnp(0), false);
    report(&mut rig, 0, Rewind, 0);
    rig.node.report(Report::new(1, Rewind, 0));
    report(&mut rig, 1, Reset, 0);
    assert_eq!(rates(&rig), ["qp=0 on=loss mbps=100000 target=100000"]);
    assert_eq!(rig.decisions("coalesce"), ["qp=0"]);
}

fn only_gaps_that_fill_the_bucket_draw_cnps(backend: Backend) {
    let mut setup = lossy(2, Algorithm::Dcqcn);
    setup.notification.min_time_between_cnps = 0;
    let mut rig = Rig::new(backend, &setup);
    let mut cnps_after = |reports: &[(u16, ReportKind, u16, u16)]| {
        for &(qp, kind, missing, arrived) in reports {
            rig.node.report(Report::new(qp, kind, weir_model::nic::Gap { missing, arrived }.bytes()));
        }
        rig.run(150);
        std::mem::take(&mut rig.sent).len()
    };
    assert_eq!(cnps_after(&[(0, Gap, 1, 64); 30]), 0);
    assert_eq!(cnps_after(&[(1, Gap, 15, 0), (0, Gap, 7, 0), (0, Gap, 7, 0)]), 0);
    assert_eq!(cnps_after(&[(0, Gap, 1, 0)]), 1);
    assert_eq!(cnps_after(&[(0, Gap, 1, 1024), (1, Reset, 0, 0), (1, Gap, 15, 0)]), 0);
    assert_eq!(cnps_after(&[(0, Gap, 4096, 65_535)]), 1);
}

fn a_gap_draws_a_cnp_under_the_spacing_of_marks(backend: Backend) {
    for (deferred, expected) in [(0, &["qp=0", "qp=1 on=gap"][..]), (1, &["qp=0", "qp=1 on=gap", "qp=0 on=gap"])] {
        let mut setup = lossy(2, Algorithm::Dcqcn);
        (setup.notification.min_time_between_cnps, setup.notification.cnp_deferred) = (1, deferred);
        let mut rig = Rig::new(backend, &setup);
        rig.node.receive(&marked(0), false);
        rig.run(20);
        [0, 1].into_iter().for_each(|qp| report(&mut rig, qp, Gap, 0));
        rig.run(cycles(Time::us(1)));
        assert_eq!((rig.decisions("notify").as_slice(), rig.sent.len()), (expected, expected.len()));
        let counters = rig.node.counters().unwrap();
        assert_eq!((counters.out_of_sequence, counters.np_ecn_marked_roce_packets), (2, 1));
        assert_eq!(counters.roce_slow_restart_cnps, 1 + deferred);
    }
}

fn no_gap_is_lost_among_marks_at_line_rate(backend: Backend) {
    let mut rig = Rig::new(backend, &lossy(64, Algorithm::Dcqcn));
    (0..300).for_each(|_| rig.node.receive(&marked(0), false));
    for qp in 1..64 {
        [Gap, Gap, Rewind].into_iter().for_each(|kind| rig.node.report(Report::new(qp, kind, 0)));
    }
    rig.run(500);
    assert!(rig.node.report_backlog() == 0 && rig.node.receive_backlog() > 0);
    rig.run(600);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.np_ecn_marked_roce_packets, counters.out_of_sequence), (300, 126));
    assert_eq!((counters.roce_slow_restart_cnps, counters.roce_slow_restart), (63, 63));
}

/// What a grant advises before each round trip, which takes about two us more than is given.
fn advice_before<const N: usize>(backend: Backend, round_trips_us: [u64; N]) -> [u8; N] {
    // A slow clock makes long round trips short to simulate.
    let mut setup = lossy(1, Algorithm::None);
    (setup.port.clock_period, setup.port.line_rate) = ((1 << 26) - 1, 10_000);
    (setup.lossy.adp_retrans_min, setup.lossy.adp_retrans_max) = (1, 31);
    let mut rig = Rig::new(backend, &setup);
    round_trips_us.map(|us| {
        let advice = send(&mut rig, false);
        assert_eq!(send(&mut rig, true), advice);
        rig.run(64 * us);
        report(&mut rig, 0, Acked, 100);
        advice
    })
}

fn the_advice_follows_the_round_trip(backend: Backend) {
    assert_eq!(advice_before(backend, [18, 0, 5, 0, 0]), [1, 4, 3, 2, 1], "it rises at once, and falls by halves");
}

#[test]
fn the_advice_follows_round_trips_of_milliseconds() {
    assert_eq!(advice_before(Backend::Compiled, [300, 1100, 33_000, 4100, 0]), [1, 8, 10, 15, 14]);
}

fn timeouts_double_the_advice_up_to_its_ceiling(backend: Backend) {
    let mut setup = lossy(1, Algorithm::None);
    setup.lossy.adp_retrans_max = 6;
    let mut rig = Rig::new(backend, &setup);
    assert_eq!(send(&mut rig, false), 4);
    let advice = [(); 3].map(|()| {
        report(&mut rig, 0, Timeout, 100);
        last_advice(&mut rig)
    });
    assert_eq!(advice, [5, 6, 6]);
    report(&mut rig, 0, Acked, 100);
    assert_eq!(send(&mut rig, false), 6, "what a timeout sends again is not timed");
    report(&mut rig, 0, Reset, 0);
    assert_eq!(send(&mut rig, false), 4);
    let counters = rig.node.counters().unwrap();
    assert_eq!([counters.roce_adp_retrans, counters.roce_adp_retrans_to, counters.local_ack_timeout_err], [2, 1, 1]);
}

fn the_window_holds_what_is_sent_again(backend: Backend) {
    let mut setup = lossy(1, Algorithm::Dcqcn);
    setup.qps[0].qp_window = 4096;
    let mut rig = Rig::new(backend, &setup);
    let grants_after = |rig: &mut Rig, reports: &[(ReportKind, u32)]| {
        reports.iter().for_each(|&(kind, bytes)| rig.node.report(Report::new(0, kind, bytes)));
        rig.run(300);
        rig.grants.drain(..).count()
    };
    rig.backlog(0);
    assert_eq!(grants_after(&mut rig, &[]), 4);
    assert_eq!(grants_after(&mut rig, &[(Rewind, 4096)]), 4, "go-back-N");
    assert_eq!(grants_after(&mut rig, &[(Acked, 1024), (Timeout, 3072)]), 4);
    rig.answers = false;
    assert_eq!(grants_after(&mut rig, &[(Rewind, 1024), (Acked, 1024)]), 2, "selective repeat");
    assert_eq!(grants_after(&mut rig, &[(Void, 1024), (Acked, 1024)]), 1, "a grant that is no longer needed");
}

fn a_reset_of_the_core_forgets_a_timeout_that_is_under_way(backend: Backend) {
    let setup = lossy(1, Algorithm::Dcqcn);
    let mut rig = Rig::new(backend, &setup);
    (0..16).for_each(|_| rig.node.report(Report::new(0, Timeout, 0)));
    rig.run(12);
    let mut rig = Rig::on(rig.node.into_bench(), &setup).unwrap();
    assert_eq!(rig.node.counters().unwrap(), NicCounters::default());
}

/// The model has no name for such a report, so this drives the port itself.
fn unknown_kinds_of_report_are_refused(backend: Backend) {
    let mut bench = Rig::new(backend, &lossy(1, Algorithm::Dcqcn)).node.into_bench();
    let [valid, user] = ["tvalid", "tuser"].map(|name| bench.port(&format!("s_axis_report_{name}")).unwrap());
    for cycle in 0..60 {
        bench.set_bit(valid, cycle < 7);
        bench.set(user, (9 + cycle % 7) << 1);
        bench.tick().unwrap();
    }
    let mut registers = AxiLite::new(&bench, "s_axil").unwrap();
    let mut expected = NicCounters::default();
    expected.transport_unknown_qp = 7;
    assert_eq!(NicCounters::read(|register| registers.read(&mut bench, register.offset)).unwrap(), expected);
}
