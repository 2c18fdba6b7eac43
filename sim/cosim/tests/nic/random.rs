//! Seeded random settings and traffic. Every run crosses the wrap of the timers, 20 us after reset, and of the PSN.

use crate::rig::*;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_bench::Stimulus;
use weir_cosim::nic::{NicNode, NicSetup, design, design_with};
use weir_cosim::{Backend, Error};
use weir_law::Algorithms;
use weir_model::frame::{Count, Ecn, Notice, Opcode, Roce, Vlan};
use weir_model::nic::{Algorithm, Doorbell, Gap, MAX_QPS, NicCounters, PacedRate, Report, ReportKind};

pub(crate) fn any_of<T: Copy>(random: &mut Pcg32, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

pub(crate) fn random_setup(seed: u64, qps: usize) -> NicSetup {
    let random = &mut Pcg32::seed_from_u64(seed);
    let mut setup = setup(qps, Algorithm::Dcqcn, |qp| {
        qp.qp_algorithm = any_of(random, &[0, 1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5]);
        qp.qp_round_trip = any_of(random, &[0, 0, 1, 70, 256, 1023, 1024, 16_383]);
        qp.qp_peer_index = random.random_range(0..qps.div_ceil(2) as u32);
        qp.qp_rate = any_of(random, &[0, 0, 50, 1234, 40_000, 131_071]);
        qp.qp_window = any_of(random, &[0, 0, 1, 5000]);
        qp.qp_mtu = any_of(random, &[4, 256, 1000, 4096]);
        qp.qp_priority = any_of(random, &[0, 3, 3, 3, 7]);
        if random.random_ratio(1, 5) {
            qp.set_peer_address(random.random::<[u8; 16]>().into());
        }
    });
    setup.port.line_rate = any_of(random, &[100_000, 100_000, 25_000]);
    setup.pacer.grant_cap = any_of(random, &[12, 128]);
    setup.pacer.pacer_slack = any_of(random, &[0, 8, 100]);
    let notification = &mut setup.notification;
    (notification.min_time_between_cnps, notification.cnp_deferred) =
        (any_of(random, &[0, 1, 4]), random.random_range(0..2));
    (notification.cnp_tagged, notification.cnp_vlan) = (random.random_range(0..2), random.random_range(0..4096));
    let dcqcn = &mut setup.algorithms.dcqcn;
    dcqcn.dcqcn_paper = (seed % 2) as u32;
    dcqcn.rpg_time_reset = any_of(random, &[1, 1, 3]);
    dcqcn.slow_restart_period = 1 + u32::from(seed % 5 == 4);
    dcqcn.rpg_byte_reset = any_of(random, &[0, 1, 100]);
    dcqcn.rpg_threshold = any_of(random, &[0, 1, 3]);
    dcqcn.rpg_ai_rate = any_of(random, &[5, 5000]);
    dcqcn.rpg_hai_rate = any_of(random, &[50, 131_071]);
    dcqcn.rpg_gd = any_of(random, &[10, 11]);
    dcqcn.rpg_min_dec_fac = any_of(random, &[0, 50, 80, 100]);
    dcqcn.rpg_min_rate = any_of(random, &[1, 100, 20_000]);
    dcqcn.dce_tcp_g = any_of(random, &[0, 900, 1019]);
    dcqcn.dce_tcp_rtt = any_of(random, &[1, 1, 2]);
    dcqcn.initial_alpha_value = any_of(random, &[1, 500, 1023]);
    dcqcn.rate_to_set_on_first_cnp = any_of(random, &[0, 0, 30_000]);
    dcqcn.rate_reduce_monitor_period = any_of(random, &[1, 2, 4]);
    (dcqcn.clamp_tgt_rate, dcqcn.clamp_tgt_rate_after_time_inc) =
        (random.random_range(0..2), random.random_range(0..2));
    let lossy = &mut setup.lossy;
    [lossy.roce_slow_restart_en, lossy.cnp_on_out_of_sequence, lossy.roce_adp_retrans_en] =
        [(); 3].map(|()| u32::from(seed < 4 || random.random_ratio(3, 4)));
    (lossy.adp_retrans_min, lossy.adp_retrans_max) = (any_of(random, &[0, 0, 1, 4]), any_of(random, &[2, 12, 31]));
    setup.algorithms.laws.extend([
        ("encc_round_trip", any_of(random, &[1, 8, 80, 16_383])),
        ("encc_pull_shift", random.random_range(0..8)),
        ("encc_quiet_rounds", any_of(random, &[1, 1, 3, 15])),
        ("encc_spacing", [37, 7, 37, 251][seed as usize % 4]),
    ]);
    let dart = &mut setup.algorithms.dart;
    (dart.dart_round_trip, dart.dart_drain_shift) =
        (any_of(random, &[1, 20, 16_383]), any_of(random, &[1, 1, 6, 6, 31]));
    [dart.dart_linger, dart.dart_ageing, dart.dart_spacing, dart.dart_refresh, dart.dart_probe, dart.dart_hold] =
        [(); 6].map(|()| any_of(random, &[0, 1, 5, 5, 40, 40, 300, 524_287]));
    (dart.dart_ageing, dart.dart_probe) = (dart.dart_ageing.max(1), dart.dart_probe.max(1));
    dart.dart_spacing_per_qp = any_of(random, &[0, 0, 23, 300, 16_383]);
    dart.dart_settling = any_of(random, &[0, 5, 88, 524_287]);
    dart.dart_full_bytes = any_of(random, &[0, 84, 1000, 20_000]);
    for qp in &mut setup.qps {
        qp.qp_local_qpn = any_of(random, &[0, own_number(qp.qp_load)]);
    }
    setup
}

/// Another for each QP, and none that `qpn_base` gives.
fn own_number(qp: u32) -> u32 {
    0x80_0000 | qp.wrapping_mul(0x35_79bd) & 0x7f_ffff
}

/// Any number of `bits` bits, with as many small ones as large.
fn any_size(random: &mut Pcg32, bits: u32) -> u32 {
    random.random_range(0..1 << bits) >> random.random_range(0..bits)
}

/// A frame for a QP, most often from its peer and to the number that it began with.
fn random_frame(random: &mut Pcg32, setup: &NicSetup, qp: u16, notices: u32) -> Vec<u8> {
    let peer = setup.qps[usize::from(qp) % setup.qps.len()].peer_address();
    let opcodes =
        [Opcode::WRITE_ONLY, Opcode::ACKNOWLEDGE, Opcode(random.random_range(0..0x24)), Opcode(random.random())];
    let mut roce = incoming(any_of(random, &opcodes), qp, 0xff_fffc + random.random_range(0..8));
    match random.random_range(0..16) {
        0 if random.random_ratio(1, 4) => {
            return global_pause(
                any_of(random, &[MAC_CONTROL, OWN.mac(), PEER.mac()]),
                any_of(random, &[0, 1, 30, 200]),
            );
        }
        0 => return pfc(any_of(random, &[0, 3, 6]), any_of(random, &[0, 0, 1, 30, 200])),
        1..5 => roce = Roce::cnp(roce.path, roce.bth.dest_qp),
        5..10 => roce.ecn = Ecn::Congested,
        10 => roce.payload_len = random.random_range(0..600),
        11 => roce = write(qp, 5000 << (2 * (roce.bth.psn.value() % 8))),
        _ => {}
    }
    if setup.qps.get(usize::from(qp)).is_some_and(|qp| qp.qp_local_qpn != 0) != random.random_ratio(1, 8) {
        roce.bth.dest_qp = own_number(qp.into());
    }
    let source =
        if random.random_ratio(1, 8) { any_of(random, &[PEER.ip().into(), PEER_IPV6, OWN.ip().into()]) } else { peer };
    (roce.path.source_ip, roce.path.dest_ip) = (source, own_like(source));
    if random.random_ratio(notices, 8) {
        let loads = [any_size(random, 16), random.random_range(500..1100), 959, 960];
        let told = Notice::new(any_of(random, &loads) as u16, PacedRate(any_size(random, 24)));
        roce = notice_from(&crate::rig::qp(qp.into(), Algorithm::Encc), told);
        if random.random_ratio(1, 3) {
            roce = count_for(qp, Count::new(told.load, told.share));
        }
        let source = if random.random_ratio(1, 8) { same_hash(source, random.random_range(0..96)) } else { source };
        (roce.path.source_ip, roce.path.dest_ip) = (source, own_like(source));
    }
    roce.path.vlan = random.random_ratio(1, 4).then_some(Vlan { priority: 3, id: 7 });
    let mut frame = bytes(roce);
    match random.random_range(0..24) {
        0 => frame.truncate(random.random_range(1..frame.len())),
        1 => *frame.choose_mut(random).unwrap() = random.random(),
        3 => frame[random.random_range(0..60)] = random.random(),
        2 => frame.resize(frame.len() + random.random_range(1..70), 0xaa),
        _ => {}
    }
    frame
}

/// Flushes a QP, or gives it some new settings, unless the core lacks their algorithm.
fn random_command(node: &mut NicNode, random: &mut Pcg32, setup: &NicSetup) {
    let mut changed = *setup.qps.choose(random).unwrap();
    if random.random() {
        (changed.qp_algorithm, changed.qp_rate) = (random.random_range(0..6), any_of(random, &[0, 700]));
        changed.qp_peer_index ^= u32::from(random.random_ratio(1, 4));
        changed.qp_round_trip ^= u32::from(random.random_ratio(1, 4));
        changed.qp_ipv6 ^= u32::from(random.random_ratio(1, 4));
    }
    changed.qp_peer_mac_low ^= u32::from(random.random::<bool>());
    for address in [&mut changed.qp_peer_qpn, &mut changed.qp_peer_ip, &mut changed.qp_peer_ipv6_0] {
        *address ^= u32::from(random.random_ratio(1, 8));
    }
    if random.random_ratio(1, 4) {
        changed.qp_local_qpn = any_of(random, &[0, own_number(changed.qp_load), own_number(0), QPN_BASE]);
    }
    let outcome = match random.random_range(0..5) {
        0 => return node.flush(changed.qp_load as u16),
        1 | 2 => node.update(&changed),
        _ => node.load(&changed),
    };
    if let Err(refusal) = outcome {
        assert!(refusal.to_string().contains("is built without") || refusal.to_string().starts_with("qp_algorithm"));
    }
}

/// Runs traffic whose intensity changes now and then, so that queues both fill and drain.
pub(crate) fn random_traffic(rig: &mut Rig, setup: &NicSetup, cycles: u64) -> Result<(), Error> {
    let qps = setup.qps.len() as u16;
    rig.latency = 0..=200;
    let (mut frames, mut messages, mut takes, mut losses, mut notices) = (1, 1, 1, 1, 1);
    for cycle in 0..cycles {
        let random = &mut rig.random;
        if cycle % 500 == 0 {
            frames = any_of(random, &[1, 10, 300, 3000]);
            messages = any_of(random, &[2, 30, 300]);
            losses = any_of(random, &[1, 4, 40]);
            notices = any_of(random, &[0, 1, 3, 7]);
            takes = any_of(random, &[1, 1, 1, 20]);
        }
        rig.node.take_grants(random.random_ratio(1, takes));
        let qp = random.random_range(0..=qps);
        if rig.node.receive_backlog() < 3 && random.random_ratio(1, frames) {
            rig.node.receive(&random_frame(random, setup, qp, notices), random.random_ratio(1, 30));
        }
        if rig.node.report_backlog() < 3 && random.random_ratio(1, messages) {
            let (size, response) = (any_of(random, &[1, 300, 4096, 50_000]), random.random_ratio(1, 6));
            let (mut doorbell, mut report) = (Doorbell::new(qp, size), Report::new(qp, ReportKind::Acked, size));
            (doorbell.response, report.response) = (response, response);
            report.kind =
                any_of(random, &[ReportKind::Rewind, ReportKind::Timeout, ReportKind::Gap, ReportKind::Expect]);
            if report.kind == ReportKind::Gap {
                let random = &mut Pcg32::seed_from_u64(cycle);
                let missing = any_of(random, &[0, 1, 1, 3, 7, 15, 16, 65_535]);
                report.bytes = Gap { missing, arrived: any_size(random, 16) as u16 }.bytes();
            }
            match random.random_range(0..50) {
                0..16 => rig.node.ring(doorbell),
                16 => {
                    report.kind = ReportKind::Reset;
                    rig.node.report(report);
                }
                17 => rig.node.report(report),
                36.. if random.random_ratio(1, losses) => rig.node.report(report),
                18 => rig.node.send(
                    &bytes(incoming(Opcode::ACKNOWLEDGE, qp, cycle as u32)),
                    None,
                    random.random_ratio(1, 8),
                ),
                19..24 if let Some((_, grant)) = rig.fetching.pop_back() => {
                    let kind = any_of(random, &[ReportKind::Unused, ReportKind::Cancel, ReportKind::Void]);
                    report = Report::new(grant.qp, kind, grant.allowance);
                    report.response = grant.response;
                    rig.node.report(report);
                    if kind == ReportKind::Void && !grant.response && random.random() {
                        rig.node.report(Report::new(grant.qp, ReportKind::Acked, grant.allowance));
                    }
                    rig.fetching.extend((kind == ReportKind::Unused).then_some((0, grant)));
                }
                24 if random.random_ratio(1, 4) => rig.node.report(Report::new(qp, ReportKind::Void, size.min(4096))),
                25 if random.random_ratio(1, 4) => rig.fetching.extend(rig.grants.last().copied()),
                _ => rig.node.report(Report::new(qp, ReportKind::Acked, size)),
            }
        }
        if random.random_ratio(1, 400) {
            rig.node.request_pause(any_of(random, &[0, 0, 0, 0x08, 0xff]));
        }
        if random.random_ratio(1, 700) {
            random_command(&mut rig.node, random, setup);
        }
        rig.try_step()?;
    }
    Ok(())
}

fn run(backends: &[Backend], seed: u64, qps: usize, cycles: u64) -> NicCounters {
    let setup = random_setup(seed, qps);
    let mut rig = Rig::on(DESIGN.side_by_side(backends).unwrap(), &setup).unwrap();
    rig.random = Pcg32::seed_from_u64(seed);
    random_traffic(&mut rig, &setup, cycles)
        .and_then(|()| (0..qps.min(3) as u16).try_for_each(|qp| rig.node.watch(qp).map(drop)))
        .and_then(|()| rig.node.counters())
        .unwrap_or_else(|error| panic!("seed {seed}, {qps} QPs: {error}"))
}

/// Other traffic seldom brings one QP enough CNPs and losses for the steps of a slow restart.
#[test]
fn lockstep_holds_through_slow_restarts() {
    let (mut steps, mut halved_targets) = (0, 0);
    for seed in 0..10 {
        let mut setup = setup(2, Algorithm::Dcqcn, |_| {});
        (setup.algorithms.dcqcn, setup.lossy) = (random_setup(seed, 1).algorithms.dcqcn, all_features());
        setup.algorithms.dcqcn.rpg_time_reset *= 3;
        let mut rig = Rig::new(Backend::Compiled, &setup);
        let random = &mut Pcg32::seed_from_u64(seed);
        for _ in 0..150 {
            match (random.random_range(0..2), random.random_ratio(1, 3)) {
                (qp, true) => rig.node.receive(&cnp(qp), false),
                (qp, false) => rig.node.report(Report::new(qp, ReportKind::Rewind, 0)),
            }
            rig.run(any_of(random, &[1, 20, 20, 60, 300]));
        }
        let field =
            |line: &str, key| line.split_once(key).unwrap().1.split(' ').next().unwrap().parse::<u32>().unwrap();
        let rates: Vec<_> = rig.decisions("rate").into_iter().filter(|line| line.starts_with("qp=0")).collect();
        for pair in rates.windows(2).filter(|pair| field(pair[1], "target=") < field(pair[0], "target=")) {
            steps += u32::from(field(pair[1], "mbps=") > field(pair[0], "mbps="));
            halved_targets +=
                u32::from(pair[1].contains("loss") && field(pair[1], "target=") == field(pair[0], "target=") / 2);
        }
    }
    assert!(steps > 10 && halved_targets > 3, "{steps} steps, {halved_targets} halved targets");
}

#[test]
fn lockstep_holds_under_each_variant_of_dcqcn() {
    for seed in [2, 3] {
        let counters = run(&[Backend::Compiled], seed, 6, 9000);
        assert!(counters.grants > 0 && counters.rp_cnp_handled > 0 && counters.np_cnp_sent > 0, "{counters:?}");
        let lossy = [counters.roce_slow_restart, counters.roce_slow_restart_cnps, counters.local_ack_timeout_err];
        assert!(!lossy.contains(&0) && counters.encc_notices_obeyed > 0, "{counters:?}");
    }
}

fn run_seed(seed: u64) -> NicCounters {
    run(&[Backend::Compiled], seed, [1, 3, 8, 40, 300, 1024][seed as usize / 2 % 6], 40_000)
}

#[test]
fn lockstep_holds_with_any_number_of_qps() {
    assert!((0..12).map(run_seed).all(|run| run.grants > 0));
}

#[test]
fn lockstep_holds_with_algorithms_left_out() {
    let laws = [Algorithm::Dcqcn, Algorithm::Encc, Algorithm::Dart];
    for choice in 0..7 {
        let algorithms = Algorithms::of((0..3).filter(|law| choice >> law & 1 == 1).map(|law| laws[law]));
        let mut setup = random_setup(choice, 5);
        let kept = Algorithm::ALL.into_iter().filter(|&algorithm| algorithms.has(algorithm)).rev().cycle();
        for (qp, algorithm) in setup.qps.iter_mut().zip(kept) {
            qp.qp_algorithm = algorithm as u32;
        }
        let design = design_with(64, algorithms).unwrap();
        let bench = || design.bench(Backend::Compiled).unwrap();
        let mut rig = Rig::on(bench(), &setup).unwrap();
        rig.random = Pcg32::seed_from_u64(0);
        for (qp, settings) in (0..).zip(&setup.qps) {
            let share = PacedRate::mbps(5000);
            let cnp = Roce::cnp(cnp_for(qp).path, settings.number(&setup.port));
            for roce in [cnp, notice_from(settings, Notice::new(2000, share)), count_for(qp, Count::new(2, share))] {
                rig.node.receive(&from(settings.peer_address(), None, roce), false);
            }
        }
        random_traffic(&mut rig, &setup, 5000).unwrap_or_else(|error| panic!("{algorithms:?}: {error}"));
        let seen = rig.node.counters().unwrap();
        let obeyed = [seen.rp_cnp_handled, seen.encc_notices_obeyed, seen.dart_counts_obeyed];
        assert_eq!(obeyed.map(|count| count > 0), laws.map(|law| algorithms.has(law)), "{seen:?}");
        assert!(seen.grants > 0);

        let lacking = laws.into_iter().find(|&law| !algorithms.has(law)).unwrap();
        setup.qps[0].qp_algorithm = lacking as u32;
        assert!(Rig::on(bench(), &setup).err().unwrap().to_string().contains(&format!("needs {lacking:?}")));
    }
}

/// Some RAMs tell synthesis that a word read while it is written may be anything. Here it is.
#[test]
fn no_word_is_used_that_a_part_may_leave_undefined() {
    let design = design(64).unwrap().edit_verilog(|text| {
        let Some((_, read)) = text.split_once("(* no_rw_check *)") else { return text.into() };
        let used = read.split_once("words[read_address").unwrap().1.split_once("];").unwrap().0;
        let collides = format!("write && write_address{used} == read_address{used}");
        text.replace("read_data <= ", &format!("read_data <= {collides} ? ~write_data : "))
    });
    for seed in 0..6 {
        let setup = random_setup(seed, 1 + seed as usize);
        let mut rig = Rig::on(design.bench(Backend::Compiled).unwrap(), &setup).unwrap();
        random_traffic(&mut rig, &setup, 40_000).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn a_reset_at_any_cycle_leaves_nothing_behind() {
    let setup = random_setup(3, 8);
    let mut rig = Rig::on(DESIGN.bench(Backend::Compiled).unwrap(), &setup).unwrap();
    for seed in 0..300 {
        rig.random = Pcg32::seed_from_u64(seed);
        random_traffic(&mut rig, &setup, 200 + seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        rig = Rig::on(rig.node.into_bench(), &setup).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(rig.node.counters().unwrap(), NicCounters::default(), "seed {seed}");
    }
}

fn noise() -> Stimulus<'static> {
    Stimulus::new(1)
        .shape("reset", |_, cycle| u64::from(cycle == 0))
        .shape("s_axil_awaddr", |random, _| random.random_range(0..0xb2) * 4)
        .shape("s_axil_araddr", |random, _| random.random_range(0..0xe6) * 4)
        .shape("s_axil_wdata", |random, _| u64::from(random.random::<u32>() >> random.random_range(0..32)))
        .shape("s_axil_wstrb", |_, _| 15)
        .shape("s_axis_doorbell_tid", |random, _| random.random_range(0..8))
        .shape("s_axis_report_tid", |random, _| random.random_range(0..8))
}

#[test]
fn every_block_is_the_same_in_rust_and_compiled_under_noise() {
    noise().compare_on(&[Backend::Native, Backend::Compiled], &SMALL, 500).unwrap();
}

#[test]
#[ignore = "needs Verilator"]
fn every_block_is_the_same_on_all_back_ends() {
    for seed in 0..2 {
        assert!(run(&Backend::ALL, seed, 12, 7000).grants > 0);
    }
}

#[test]
#[ignore = "needs Verilator"]
fn every_block_is_the_same_on_all_back_ends_under_noise() {
    noise().compare_on(&Backend::ALL, &DESIGN, 7000).unwrap();
}

mod long {
    use super::*;

    #[test]
    #[ignore = "is long"]
    fn lockstep_holds_on_many_seeds() {
        let runs: Vec<_> = (0..156).map(run_seed).collect();
        let rare = |run: &NicCounters| [run.rp_cnp_coalesced, run.roce_adp_retrans, run.roce_adp_retrans_to];
        assert!(runs.iter().any(|run| !rare(run).contains(&0)));
        assert!(runs.iter().any(|run| run.directory_overflows > 0));
        let total = |counter: fn(&NicCounters) -> u32| runs.iter().map(counter).sum::<u32>();
        let told = [
            total(|run| run.encc_notices_obeyed),
            total(|run| run.dart_counts_obeyed),
            total(|run| run.dart_counts_sent),
        ];
        assert!(told[0] > 10_000 && told[1] > 5000 && told[2] > 10_000, "{told:?}");
        assert!(total(|run| run.rx_not_from_peer) > 1000 && total(|run| run.transport_surplus_answers) > 1000);
        assert!(total(|run| run.dart_marks_withheld) > 1000 && total(|run| run.dart_fallbacks) > 100);
    }

    #[test]
    #[ignore = "is long"]
    fn lockstep_holds_in_the_largest_core() {
        let setup = random_setup(1, MAX_QPS);
        let mut rig = Rig::on(design(MAX_QPS).unwrap().bench(Backend::Compiled).unwrap(), &setup).unwrap();
        (0..MAX_QPS).for_each(|qp| rig.backlog(qp as u16));
        random_traffic(&mut rig, &setup, 400_000).unwrap_or_else(|error| panic!("{error}"));
        assert!(rig.node.counters().unwrap().rp_cnp_handled > 1000);
    }
}
