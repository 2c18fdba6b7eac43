//! Hardware in-line cores, behind the fabric's transport.

use weir_fabric::{ChosenLoss, Fault, Links, Loss, Recovery, Verb, Victim};

use super::*;

#[test]
fn random_traffic_completes_without_a_mismatch() {
    let mut seen = [0; 4];
    for seed in 0..40 {
        let mut setup = in_line(random_setup(seed), seed % 3 == 0);
        (setup.lossy.roce_slow_restart_en, setup.lossy.cnp_on_out_of_sequence) = (1, 1);
        (setup.timeout, setup.switch.shift) = (Some(Time::us(80)), if setup.switch.pfc { 6 } else { 3 });
        setup.recovery = if seed % 4 == 0 { Recovery::SelectiveRepeat } else { Recovery::GoBackN };
        let is_lossless = setup.switch.pfc;
        setup.faults.extend((!is_lossless).then(|| Fault::Loss(Loss::new(Links::ALL, 0.01))));
        let counters = complete(setup, Backend::Compiled).0.counters;
        assert!(!is_lossless || counters.out_of_order == 0, "seed {seed}");
        let counts = [counters.pause_frames, counters.naks_obeyed, counters.timeouts, counters.held_too_long];
        seen.iter_mut().zip(counts).for_each(|(seen, count)| *seen += u32::from(count > 0));
    }
    assert!(seen.iter().all(|&runs| runs >= 3), "too few runs pause, go back, time out or hold too long: {seen:?}");
}

#[test]
fn a_full_buffer_stalls_the_engine_and_a_hold_spares_it_as_in_the_model() {
    let time_beside = |obey_hold| {
        [&[][..], &[0, 1]].map(|nics| {
            let mut setup = in_line(star(&[(1, 0, 200_000), (1, 0, 50_000)], nics), obey_hold);
            (setup.flows[0].control, setup.flows[1].control) = (Control::Fixed(Rate::gbps(10)), Control::None);
            (setup.flows[1].start, setup.inline.as_mut().unwrap().hold_threshold) = (Time::us(10), Bytes(8192));
            (complete(setup, Backend::Compiled).0.flows[1].finish.unwrap() - Time::us(10)).0 as f64 / 1e6
        })
    };
    let [stalled, held] = [false, true].map(time_beside);
    assert!(stalled[0] > 40.0 && (stalled[1] / stalled[0] - 1.0).abs() < 0.05, "{stalled:?} us");
    assert!(held[0] < 6.0 && held[1] < held[0] + 1.0, "{held:?} us");
}

#[test]
fn frames_are_overdue_as_in_the_model() {
    let [model, hardware] = [&[][..], &[1]].map(|nics| {
        let mut setup = in_line(star(&[(1, 0, 20 * 1024)], nics), false);
        (setup.flows[0].control, setup.timeout) = (Control::Fixed(Rate::mbps(1)), Some(Time::us(500)));
        complete(setup, Backend::Compiled).0
    });
    assert_eq!([model.counters.held_too_long, hardware.counters.held_too_long], [19; 2]);
    // The core keeps a frame's time in steps.
    assert!(hardware.end.0.abs_diff(model.end.0) < Time::us(32).0, "{} and {}", hardware.end, model.end);
}

#[test]
fn a_loss_costs_what_it_does_in_the_model() {
    for verb in [Verb::Write, Verb::Read] {
        let [model, hardware] = [&[][..], &[0, 1]].map(|nics| {
            let mut setup = in_line(star(&[(1, 0, 200_000)], nics), false);
            (setup.flows[0].control, setup.flows[0].verb) = (Control::Fixed(Rate::gbps(20)), verb);
            setup.faults.push(Fault::Chosen(ChosenLoss::new(0, Victim::Data, 50)));
            complete(setup, Backend::Compiled).0
        });
        let wasted = [model.counters.out_of_order, hardware.counters.out_of_order];
        assert!(wasted[0] <= 11 && wasted[1].abs_diff(wasted[0]) <= 2, "{verb:?}: {wasted:?}");
        assert!(hardware.end.0.abs_diff(model.end.0) < Time::us(3).0, "{} and {}", hardware.end, model.end);
    }
}

#[test]
fn a_qp_that_fails_is_flushed_and_gives_its_neighbour_the_buffer() {
    for nics in [&[][..], &[1]] {
        let mut setup = in_line(star(&[(1, 0, 1_000_000), (1, 2, 100_000)], nics), false);
        // The first flow's ACKs would come too late, and its window stays full.
        let far = setup.topology.add(weir_routing::NodeKind::Host).unwrap();
        setup.topology.connect(far, NodeId(4), Link::new(Rate::gbps(100), Time::us(100))).unwrap();
        (setup.flows[0].to, setup.flows[0].window, setup.flows[1].start) = (far, Bytes(4000), Time::us(25));
        (setup.flows[1].control, setup.switch.buffer) = (Control::None, Bytes(8 << 20));
        (setup.timeout, setup.retries) = (Some(Time::us(10)), Some(0));
        setup.inline.as_mut().unwrap().hold_limit = Some(Time::us(1000));
        let plan = Plan::new(setup).unwrap();
        let hardware = HardwareConfig::new(&plan, Backend::Compiled).unwrap().build().unwrap();
        let (outcome, report) = hardware.run(Fabric::new(&plan), &mut std::io::sink()).unwrap();
        assert_eq!((report.mismatch, outcome.ending), (None, Ending::Failed));
        assert!(outcome.flows[1].finish.is_some_and(|finish| finish < Time::us(36)), "{outcome:?}");
    }
}

#[test]
fn what_an_endless_flow_leaves_in_the_buffer_is_accounted_for() {
    let mut setup = in_line(star(&[(1, 0, 1 << 30), (2, 0, 100_000)], &[1]), false);
    (setup.flows[0].background, setup.flows[0].window, setup.flows[0].control) = (true, Bytes(2000), Control::None);
    complete(setup, Backend::Compiled);
}
