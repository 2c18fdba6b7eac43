//! What the core does about notices.

use crate::rig::*;
use weir_cosim::Backend;
use weir_cosim::nic::{NicNode, NicSetup};
use weir_model::frame::Notice;
use weir_model::nic::directory::Peer;
use weir_model::nic::{Algorithm, DcqcnSettings, NicCounters, PacedRate, QpSettings, Report, ReportKind};
use weir_model::units::{Cycles, Time};

on_each_backend!(
    a_notice_sets_the_rate_and_the_window_within_40_cycles,
    a_notice_reaches_only_the_qp_of_its_peer,
    an_overflow_is_counted_and_harms_no_other_qp,
    the_lower_rate_holds_until_a_bottleneck_restarts_dcqcn,
    silence_ends_the_excuse_and_restores_the_rate,
    a_notice_of_half_load_restores_the_rate_at_once,
    the_strictest_of_back_to_back_notices_holds,
    a_qp_is_loaded_amid_notices_at_line_rate,
);

/// Under the paper's variant any CNP that counts halves the rate at once.
fn encc(count: usize) -> NicSetup {
    let mut setup = setup(count, Algorithm::Encc, |_| {});
    (setup.algorithms.dcqcn, setup.lossy) = (DcqcnSettings::paper(), all_features());
    setup.algorithms.laws.insert("encc_pull_shift", 2);
    setup
}

fn told(load: f64, share_gbps: u32) -> Notice {
    Notice::new((load * 1024.0) as u16, PacedRate::mbps(1000 * share_gbps))
}

/// Receives a frame, and returns the rate in Gb/s that QP 0 is then paced at.
fn rate_after(rig: &mut Rig, frame: &[u8]) -> u32 {
    rig.node.receive(frame, false);
    rig.run(80);
    (rig.rates[0].0 + 8000) / 16_000
}

fn a_notice_sets_the_rate_and_the_window_within_40_cycles(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(1, Algorithm::Encc, |qp| qp.qp_window = 1));
    assert_eq!(rate_after(&mut rig, &notice(0, told(4.0, 25))), 25);
    assert!(matches!(rig.node.slowest_notice(), Some(Cycles(38 | 39))), "{:?}", rig.node.slowest_notice());
    assert_eq!(rig.decisions("notice"), ["qp=0 load=4096 share=25000 mbps=25000 window=15625"]);
    rig.backlog(0);
    rig.run(cycles(Time::us(7)));
    let grants = rig.grants_of(0);
    assert_eq!(grants.len(), 16, "5 us at 25 Gb/s are 15.3 packets");
    let gbps = 15.0 * 1106.0 * 8000.0 / Cycles(grants[15] - grants[0]).time().0 as f64;
    assert!((gbps / 25.0 - 1.0).abs() < 0.02, "{gbps}");

    rig.node.report(Report::new(0, ReportKind::Reset, 0));
    rig.run(70);
    assert_eq!(rig.decisions("limit"), ["qp=0 on=reset mbps=100000 window=62501"]);
}

/// The QP that obeys a notice from the peer of `qp`.
fn obeyed_by(rig: &mut Rig, qp: &QpSettings) -> Option<u32> {
    let before = rig.decisions("notice").len();
    rig.node.receive(&bytes(notice_from(qp, told(1.0, 10))), false);
    rig.run(50);
    Some(rig.decisions("notice").get(before)?.split([' ', '=']).nth(1).unwrap().parse().unwrap())
}

fn load(rig: &mut Rig, qp: &QpSettings) -> NicCounters {
    rig.node.load(qp).unwrap();
    rig.run(120);
    rig.node.counters().unwrap()
}

fn a_notice_reaches_only_the_qp_of_its_peer(backend: Backend) {
    let mut setup = encc(3);
    (setup.qps[1].qp_peer_ip, setup.qps[1].qp_peer_qpn) = (0xfedc_ba98, setup.qps[0].qp_peer_qpn);
    setup.qps[2].qp_algorithm = Algorithm::Dcqcn as u32;
    let mut rig = Rig::new(backend, &setup);
    let [first, second, third] = setup.qps[..] else { unreachable!() };
    assert_eq!([first, second, third].map(|qp| obeyed_by(&mut rig, &qp)), [Some(0), Some(1), None]);

    let (mut moved, mut closed) = (first, second);
    (moved.qp_peer_qpn, closed.qp_algorithm) = (0xff_ffff, Algorithm::Closed as u32);
    [moved, closed].iter().for_each(|qp| _ = load(&mut rig, qp));
    assert_eq!([first, second, moved].map(|qp| obeyed_by(&mut rig, &qp)), [None, None, Some(0)]);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.encc_notices_obeyed, counters.encc_notices_ignored), (3, 3));
}

/// Nine QPs whose peers share both buckets in a core of up to 1024, which have room for eight.
fn crowded() -> NicSetup {
    let buckets = |qpn: &u32| [0, 1].map(|side| Peer::new(PEER.ip().into(), *qpn).hash(side) % 256);
    let mut qpns = (0..1 << 24).filter(|qpn| buckets(qpn) == buckets(&0));
    setup(9, Algorithm::Encc, |qp| qp.qp_peer_qpn = qpns.next().unwrap())
}

fn an_overflow_is_counted_and_harms_no_other_qp(backend: Backend) {
    let mut setup = crowded();
    let (qps, mut twin) = (setup.qps.clone(), setup.qps[0]);
    setup.qps[8].qp_algorithm = Algorithm::Dcqcn as u32;
    let mut rig = Rig::new(backend, &setup);
    assert_eq!(load(&mut rig, &qps[8]).directory_overflows, 1);
    let listed: Vec<_> = qps.iter().map(|qp| obeyed_by(&mut rig, qp)).collect();
    assert_eq!(listed, (0..9).map(|qp| (qp < 8).then_some(qp)).collect::<Vec<_>>());

    // QP 5 leaves its slot, and is refused the peer of QP 0.
    twin.qp_load = 5;
    assert_eq!([twin, qps[8]].map(|qp| load(&mut rig, &qp).directory_overflows), [2, 2]);
    assert_eq!([0, 5, 8].map(|qp| obeyed_by(&mut rig, &qps[qp])), [Some(0), None, Some(8)]);
}

#[test]
fn a_setup_that_overflows_the_directory_is_refused_by_name() {
    let refusal =
        |setup| NicNode::new(DESIGN.bench(Backend::Compiled).unwrap(), "nic", &setup).err().unwrap().to_string();
    assert!(refusal(crowded()).starts_with("QP 8 overflows the directory: both buckets"));
    assert_eq!(
        refusal(setup(2, Algorithm::Encc, |qp| qp.qp_peer_qpn = 7)),
        "QP 1 overflows the directory: QP 0 has the same peer address and QP number"
    );
}

fn the_lower_rate_holds_until_a_bottleneck_restarts_dcqcn(backend: Backend) {
    let mut rig = Rig::new(backend, &encc(1));
    let frames = [notice(0, told(0.9, 0)), cnp(0), notice(0, told(0.9, 0))];
    assert_eq!(frames.map(|frame| rate_after(&mut rig, &frame)), [83, 50, 50]);

    rig.node.receive(&notice(0, told(1.0, 20)), false);
    rig.run(43);
    assert_eq!(rig.rates[0], PacedRate::mbps(80_000), "it does not wait for the restart");
    rig.node.report(Report::new(0, ReportKind::Rewind, 0));
    assert_eq!(rate_after(&mut rig, &cnp(0)), 80);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.rp_cnp_handled, counters.roce_slow_restart), (1, 0));
}

fn silence_ends_the_excuse_and_restores_the_rate(backend: Backend) {
    let mut setup = encc(1);
    setup.algorithms.laws.insert("encc_round_trip", 8);
    let mut rig = Rig::new(backend, &setup);
    assert_eq!([notice(0, told(2.0, 45)), cnp(0)].map(|frame| rate_after(&mut rig, &frame)), [45, 45]);
    rig.backlog(0);
    for _ in 0..430 {
        rig.ack(0, 1024);
        rig.run(30);
    }
    let rates: Vec<_> = rig.decisions("limit").iter().map(|line| line.split(' ').nth(2).unwrap().to_owned()).collect();
    assert_eq!(rates, ["mbps=90000", "mbps=100000"]);
    assert_eq!(rate_after(&mut rig, &cnp(0)), 50);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.rp_cnp_ignored, counters.rp_cnp_handled), (1, 1));
}

fn a_notice_of_half_load_restores_the_rate_at_once(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(1, Algorithm::Encc, |qp| qp.qp_round_trip = 2));
    assert_eq!([told(2.0, 30), told(0.5, 1)].map(|told| rate_after(&mut rig, &notice(0, told))), [30, 30]);
    rig.backlog(0);
    rig.run(100);
    assert_eq!(rig.decisions("limit"), ["qp=0 on=round mbps=60000 window=937"]);
    let frames = [told(4.0, 10), told(0.5, 1), told(1.5, 40)];
    assert_eq!(frames.map(|told| rate_after(&mut rig, &notice(0, told))), [10, 100, 53], "a deep cut is undone");
}

#[test]
fn a_long_haul_qp_moves_a_little_in_each_of_many_rounds() {
    let mut rig = Rig::new(Backend::Compiled, &setup(1, Algorithm::Encc, |qp| qp.qp_round_trip = 16 * 800));
    rig.backlog(0);
    // Its window has 76 strides, so a round goes 1/128 of the way: to half of 8/9 of its rate, plus half of the share.
    let rates = [told(1.5, 10), told(1.5, 10), told(3.0, 20), told(1.0, 400), told(3.0, 10)].map(|told| {
        rig.run(4000);
        rate_after(&mut rig, &notice(0, told));
        rig.rates[0].0 / 16
    });
    assert_eq!(rates, [99_605, 99_211, 98_592, 99_770, 10_000]);
}

fn the_strictest_of_back_to_back_notices_holds(backend: Backend) {
    let mut rig = Rig::new(backend, &encc(1));
    [2.0, 4.0, 2.0, 0.6].into_iter().for_each(|load| rig.node.receive(&notice(0, told(load, 25)), false));
    assert_eq!(rate_after(&mut rig, &notice(0, told(1.0, 25))), 25);
    assert_eq!(rig.node.counters().unwrap().encc_notices_obeyed, 5);
}

fn a_qp_is_loaded_amid_notices_at_line_rate(backend: Backend) {
    let mut rig = Rig::new(backend, &encc(1));
    (0..100).for_each(|_| rig.node.receive(&notice(1, told(2.0, 50)), false));
    rig.node.load(&qp(1, Algorithm::Encc)).unwrap();
    rig.run(300);
    let NicCounters { encc_notices_obeyed: obeyed, encc_notices_ignored: ignored, .. } = rig.node.counters().unwrap();
    assert!(obeyed + ignored == 100 && (1..40).contains(&ignored), "{ignored} came before it was listed");
}
