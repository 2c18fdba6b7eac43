//! The inputs' memories, and the crossbar between them and the outputs.

use weir_model::switch::registers::PortStatus;

use super::*;

fn cells_used(rig: &mut Rig, port: usize) -> u32 {
    let Rig { node, trace, .. } = rig;
    PortStatus::read(|register| node.read(port_base(port) + register.offset, trace, &mut |_| ())).unwrap().cells_used
}

#[test]
fn a_stalled_output_keeps_a_window_and_leaves_the_rest_at_the_input() {
    let mut rig = Rig::new(&star(3, 400_000));
    rig.node.macs[1].is_stalled = true;
    rig.give(0, &frame(0, 1, DATA, 1024), 30);
    rig.give(0, &frame(0, 2, DATA, 1024), 30);
    rig.run(1800);
    assert_eq!(rig.sent.iter().filter(|sent| sent.port == 2).count(), 30);
    // The window has 16 of these frames, and four cells of the first have left it.
    assert_eq!(cells_used(&mut rig, 0), 14 * 8);
    rig.node.macs[1].is_stalled = false;
    rig.run(900);
    assert_eq!((rig.sent.len(), cells_used(&mut rig, 0)), (60, 0));
}

#[test]
fn frames_of_many_inputs_leave_in_order_of_arrival() {
    let mut rig = Rig::sized(&Capacity::default(), &star(4, 300_000));
    rig.give(3, &pause(DATA, 900), 1);
    for round in 0..60 {
        (0..3).for_each(|port| rig.give(port, &frame(port, 3, DATA, 60 + (round * 37 + port * 211) % 600), 1));
    }
    rig.run(4000);
    let queued = rig.lines("queue port=").into_iter().map(|(_, line)| line.split_once(" to=").unwrap().0.to_string());
    let sent = rig
        .sent
        .iter()
        .map(|sent| format!("{} bytes={}", Lid::of(sent.roce().unwrap().path.source_ip), sent.bytes.len()));
    assert_eq!(sent.collect::<Vec<_>>(), queued.collect::<Vec<_>>());
    assert_eq!(rig.sent.len(), 180);
}

#[test]
fn a_frame_crosses_although_its_input_and_its_output_are_never_free_together() {
    // Each is busy for 66 cycles in 108, and the one begins half a frame after the other.
    for is_flagged in [false, true] {
        let mut rig = Rig::sized(&Capacity::default(), &star(4, 300_000));
        for count in 0..40 {
            rig.node.receive(0, &frame(0, 1, DATA, 4178), is_flagged);
            if count == 10 {
                rig.give(0, &frame(0, 3, CONTROL, 62), 1);
            }
        }
        rig.run(54);
        rig.give(2, &frame(2, 3, DATA, 4178), 40);
        rig.run(4600);
        let queued = rig.lines("queue port=0 bytes=62")[0].0;
        let wait = rig.sent.iter().find(|sent| sent.bytes.len() == 62).unwrap().start - queued;
        assert!(wait < 400, "{wait}");
    }
}

#[test]
fn dropped_frames_give_their_cells_back_at_the_line_rate() {
    let mut rig = Rig::new(&star(2, 100_000));
    for bytes in [60, 129, 4000] {
        let count = 600_000 / (bytes + len::WIRE_OVERHEAD);
        for _ in 0..count / 2 {
            rig.give(0, &frame(0, 9, DATA, bytes), 1);
            rig.give(0, &frame(0, 1, DATA, bytes), 1);
        }
        rig.run(16_000);
        assert_eq!((rig.sent.len(), cells_used(&mut rig, 0)), (rig.drops.len(), 0));
    }
    assert!(rig.drops.len() > 5000 && rig.drops.iter().all(|&fate| fate == Fate::Unroutable));
}

#[test]
fn a_frame_that_finds_the_memory_full_is_dropped_and_harms_no_other() {
    let capacity = Capacity::default().with_ports(2).unwrap().with_classes(1).unwrap().with_store_words(512).unwrap();
    let mut settings = star(2, 1000);
    (settings.max_frame, settings.dense_frame) = (Bytes(2000), Bytes(2000));
    for port in &mut settings.ports {
        (port.allowance.reserve, port.allowance.headroom) = (Bytes(9000), Bytes(0));
    }
    settings.buffer = Bytes(18_000);
    let mut rig = Rig::sized(&capacity, &settings);
    rig.node.macs[1].is_stalled = true;
    rig.give(0, &frame(0, 1, CONTROL, 60), 260);
    rig.give(0, &frame(0, 1, DATA, 60), 150);
    for bytes in [40_000, 60, 1900, 60, 16_000, 129, 60] {
        rig.give(0, &[frame(0, 1, CONTROL, 60), vec![0; bytes - 60]].concat(), 1);
        rig.give(0, &frame(0, 0, DATA, 60), 2);
    }
    rig.run(3000);
    rig.node.macs[1].is_stalled = false;
    rig.run(1200);
    assert!(rig.counters()[0].rx_storage_discards > 0 && rig.sent.len() > 380);
    assert_eq!(cells_used(&mut rig, 0), 0);
}
