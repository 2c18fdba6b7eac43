use super::*;

/// Priority 3 in class 1 and priority 4 in class 2, both lossless.
fn two_classes(ports: usize, pool: u64) -> Settings {
    let mut settings = star(ports, pool);
    (settings.classes[4], settings.pfc_priorities) = (2, 0b1_1000);
    settings
}

#[test]
fn an_incast_is_marked_paused_and_resumed() {
    let mut settings = star(3, 24_000);
    settings.ports[2].ecn = Ecn::new(Bytes(1000), Bytes(6000), 0.5).unwrap();
    let mut rig = Rig::new(&settings);
    (0..2).for_each(|port| rig.give(port, &frame(port, 2, DATA, 1058), 10));
    rig.give(1, &frame(1, 2, CONTROL, 62), 1);
    rig.give(0, &frame(0, 9, DATA, 62), 1);
    rig.run(700);
    let counters = rig.counters();
    assert!(counters[2].tx_ecn_marked > 0 && counters[..2].iter().all(|port| port.tx_pause_ctrl_phy >= 2));
    insta::assert_snapshot!(rig.trace.text());
}

#[test]
fn a_pause_stops_its_own_priority_and_neither_another_nor_control_frames() {
    let mut rig = Rig::new(&two_classes(2, 100_000));
    rig.give(1, &pause(DATA, u16::MAX), 1);
    rig.give(1, &pause(CONTROL, u16::MAX), 1);
    [DATA, 4, CONTROL, DATA, 4].into_iter().for_each(|priority| rig.give(0, &frame(0, 1, priority, 100), 1));
    rig.run(90);
    assert_eq!(rig.priorities(), [4, CONTROL, 4]);
    rig.give(1, &pause(DATA, 0), 1);
    rig.run(30);
    assert_eq!(rig.priorities()[3..], [DATA, DATA]);
}

#[test]
fn a_pause_runs_out_after_its_quanta_at_the_ports_own_rate() {
    let mut settings = star(2, 100_000);
    settings.ports[1].rate = Rate::gbps(25);
    let mut rig = Rig::new(&settings);
    let start = rig.now();
    rig.give(1, &pause(DATA, 40), 1);
    rig.give(0, &frame(0, 1, DATA, 60), 1);
    rig.run(300);
    // 40 quanta are 264 cycles at 25 Gb/s, and the response and the transmitter add 13.
    assert!((270..=278).contains(&(rig.sent[0].start - start)), "{}", rig.sent[0].start - start);
}

#[test]
fn a_full_class_pauses_only_its_own_priority_and_repeats_the_pause() {
    let mut settings = two_classes(2, 9000);
    settings.pause_refresh = 50;
    let mut rig = Rig::new(&settings);
    rig.give(1, &pause(4, 200), 1);
    rig.give(0, &frame(0, 1, 4, 1000), 4);
    rig.run(520);
    let told: Vec<_> = rig.sent.iter().filter_map(|sent| Some((sent.port, sent.pfc()?.pauses().collect()))).collect();
    let (pause, resume) = ((0, vec![(4, u16::MAX)]), (0, vec![(4, 0)]));
    assert_eq!(told, [vec![pause; 4], vec![resume]].concat());
    assert_eq!(rig.priorities(), [4; 4]);
}

#[test]
fn a_control_frame_passes_a_long_queue_and_data_classes_take_turns() {
    let mut settings = two_classes(3, 400_000);
    settings.ports[2].rate = Rate::gbps(50);
    let mut rig = Rig::new(&settings);
    rig.give(0, &frame(0, 2, DATA, 600), 8);
    rig.give(1, &frame(1, 2, 4, 600), 8);
    rig.give(1, &frame(1, 2, CONTROL, 62), 1);
    rig.run(600);
    let mut order = rig.priorities();
    // Five frames have left by the time it has crossed.
    assert_eq!(order.iter().position(|&priority| priority == CONTROL), Some(6));
    order.remove(6);
    assert!(order.len() == 16 && order.windows(2).all(|pair| pair[0] != pair[1]), "{order:?}");
}

#[test]
fn without_pfc_a_full_output_costs_no_other_a_frame() {
    let mut settings = star(3, 60_000);
    settings.ports.iter_mut().for_each(|port| port.allowance.lossless = false);
    settings.ports[1].rate = Rate::gbps(10);
    let mut rig = Rig::new(&settings);
    for _ in 0..25 {
        rig.give(0, &frame(0, 1, DATA, 600), 2);
        rig.give(0, &frame(0, 2, DATA, 900), 1);
    }
    rig.run(1500);
    assert_eq!(rig.sent.iter().filter(|sent| sent.port == 2).count(), 25);
    assert!(rig.drops.len() > 20);
}

#[test]
fn a_paused_output_holds_up_no_other() {
    let mut rig = Rig::new(&star(3, 100_000));
    rig.give(1, &pause(DATA, u16::MAX), 1);
    rig.give(0, &frame(0, 1, DATA, 200), 5);
    rig.give(0, &frame(0, 2, DATA, 200), 1);
    rig.run(90);
    assert_eq!(rig.sent.iter().map(|sent| sent.port).collect::<Vec<_>>(), [2]);
}

#[test]
fn without_pfc_a_full_buffer_drops_and_counts() {
    let mut settings = star(3, 20_000);
    settings.ports.iter_mut().for_each(|port| port.allowance.lossless = false);
    let mut rig = Rig::new(&settings);
    (0..2).for_each(|port| rig.give(port, &frame(port, 2, DATA, 500), 40));
    rig.run(950);
    assert!(rig.drops.len() > 10 && rig.drops.iter().all(|&fate| fate == Fate::BufferFull));
    assert!(rig.counters().iter().all(|port| port.tx_pause_ctrl_phy == 0));
}

#[test]
fn a_flood_of_control_frames_overflows_its_storage_and_nothing_else() {
    let mut settings = star(2, 20_000);
    settings.ports[1].rate = Rate::gbps(40);
    let mut rig = Rig::new(&settings);
    rig.give(0, &frame(0, 1, CONTROL, 65), 500);
    rig.run(2600);
    assert!(!rig.drops.is_empty() && rig.drops.iter().all(|&fate| fate == Fate::StorageFull));
    assert_eq!(rig.counters()[0].rx_storage_discards as usize, rig.drops.len());
}
