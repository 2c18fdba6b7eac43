use weir_bench::{FrameSink, FrameSource};
use weir_model::frame::{self, Vlan};
use weir_model::switch::registers::SwitchStatus;

use super::*;

#[test]
fn a_frame_is_offered_36_cycles_after_its_last_beat() {
    let mut rig = Rig::new(&star(2, 100_000));
    for bytes in [60, 64, 65, 128, 129, 1058, 4178] {
        let (sent, last_beat) = (frame(0, 1, DATA, bytes), rig.now() + (bytes as u64 - 1) / 64);
        rig.give(0, &sent, 1);
        rig.run(bytes as u64 / 16 + 60);
        let left = rig.sent.pop().unwrap();
        assert_eq!((left.port, left.start - last_beat, left.bytes), (1, 36, sent));
    }
}

#[test]
fn each_bad_frame_is_counted_by_its_cause_and_harms_no_other() {
    let mut settings = star(2, 100_000);
    settings.routes.push(Route::None);
    let mut rig = Rig::new(&settings);
    let good = frame(0, 1, DATA, 200);
    let mut lldp = good.clone();
    lldp[12..14].copy_from_slice(&[0x88, 0xcc]);
    let giant = [good.clone(), vec![0; 40_000]].concat();
    let bad: [(&[u8], bool, Fate); 10] = [
        (&good, true, Fate::Errored),
        (&frame(0, 1, DATA, 4225), false, Fate::Oversized),
        (&giant, false, Fate::Oversized),
        (&good[..150], false, Fate::Truncated),
        (&good[..59], false, Fate::Truncated),
        (&[], false, Fate::Truncated),
        (&lldp, false, Fate::NotIp),
        (&frame(0, 2, DATA, 200), false, Fate::Unroutable),
        (&frame(0, 3, DATA, 200), false, Fate::Unroutable),
        (&frame(0, 0x101, DATA, 200), false, Fate::Unroutable),
    ];
    for (bytes, flagged, _) in bad {
        rig.node.receive(0, bytes, flagged);
        rig.give(0, &good, 1);
    }
    rig.run(1400);
    assert_eq!(rig.drops, bad.map(|(.., fate)| fate));
    assert!(rig.sent.len() == bad.len() && rig.sent.iter().all(|sent| sent.bytes == good));
    assert_eq!(rig.counters()[0].values()[..7], [20, 0, 1, 2, 3, 1, 3]);
}

#[test]
fn a_group_spreads_flows_and_keeps_each_on_one_port() {
    let mut settings = star(4, 100_000);
    settings.routes.extend([Route::over(&[0, 1]), Route::over(&[1, 2, 3])]);
    settings.ecmp_seed = 0x1234_5678;
    let mut rig = Rig::new(&settings);
    for source_port in 0..60 {
        let mut roce = roce(0, 5, DATA, 62);
        roce.path.source_port = 0xc000 + source_port;
        rig.give(0, &Frame::Roce(roce).to_vec(), 2);
    }
    rig.run(340);
    let mut paths: Vec<_> = rig.sent.iter().map(|sent| (sent.roce().unwrap().path.source_port, sent.port)).collect();
    paths.sort();
    paths.dedup();
    assert_eq!((rig.sent.len(), paths.len()), (120, 60));
    assert!((1..4).all(|port| paths.iter().filter(|path| path.1 == port).count() >= 12), "{paths:?}");
}

#[test]
fn a_route_changes_under_a_stream_of_frames_without_a_loss() {
    let mut rig = Rig::sized(&Capacity::default(), &star(4, 100_000));
    rig.give(0, &frame(0, 1, DATA, 60), 700);
    for round in 0..40 {
        let mut routes = rig.node.routes().to_vec();
        routes[1] = [Route::over(&[2, 3]), Route::Port(1), Route::over(&[3, 2]), Route::Port(0)][round % 4].clone();
        rig.node.reroute(&routes).unwrap();
        rig.run(37);
    }
    rig.run(100);
    assert_eq!((rig.sent.len(), rig.drops.len()), (700, 0));
    assert!((0..4).all(|port| rig.sent.iter().filter(|sent| sent.port == port).count() > 100));
}

#[test]
fn a_mark_leaves_a_fresh_checksum_and_spares_frames_that_cannot_take_one() {
    let mut settings = star(2, 100_000);
    settings.ports[1].ecn = Ecn::new(Bytes(0), Bytes(0), 1.0).unwrap();
    let mut rig = Rig::new(&settings);
    rig.give(1, &pause(DATA, 250), 1);
    let mut expected = Vec::new();
    for vlan in [None, Some(Vlan { priority: DATA, id: 5 })] {
        for ecn in (0..4).map(frame::Ecn::from_bits) {
            // The checksums around the wrap, and around a borrow between their bytes.
            for checksum in [0, 1, 2, 0x100, 0x101, 0xfffe] {
                let mut roce = Roce { ecn, ..roce(0, 1, DATA, 70) };
                roce.path.vlan = vlan;
                let ip = if vlan.is_some() { 18 } else { 14 };
                let sum_without_source = frame::ipv4_checksum(&Frame::Roce(roce).to_vec()[ip..]);
                let (source, borrow) = sum_without_source.overflowing_sub(checksum);
                roce.path.source_ip = Lid(source - u16::from(borrow)).ip().into();
                let sent = Frame::Roce(roce).to_vec();
                assert_eq!(sent[ip + 10..ip + 12], checksum.to_be_bytes());
                rig.give(0, &sent, 1);
                let ecn = if ecn.is_capable() { frame::Ecn::Congested } else { ecn };
                expected.push(Frame::Roce(Roce { ecn, ..roce }).to_vec());
            }
        }
    }
    rig.run(650);
    assert_eq!(rig.sent.iter().map(|sent| sent.bytes.clone()).collect::<Vec<_>>(), expected);
    assert_eq!(rig.counters()[1].tx_ecn_marked, 24);
}

#[test]
fn a_reset_in_mid_frame_loses_only_what_was_inside() {
    let (settings, long) = (star(2, 100_000), frame(0, 1, DATA, 1058));
    let capacity = settings.capacity().unwrap();
    let mut bench = design(capacity).unwrap().bench(Backend::Compiled).unwrap();
    // The stream runs on through the reset, while frames are in every stage and half out.
    for cycles in [5, 20, 31, 42, 47, 58] {
        let mut node = SwitchNode::new("s0", bench, &capacity, &settings).unwrap();
        let (mut trace, mut sent) = (Trace::default(), Vec::new());
        node.receive(0, &long, false);
        for _ in 0..100 {
            let mut keep = |event: Event| {
                if let Event::Sent { frame, .. } = event {
                    sent.push(frame.to_vec());
                }
            };
            node.step(&mut trace, &mut keep).unwrap();
        }
        assert_eq!(sent, [&long[..]]);

        bench = node.bench;
        let mut source = FrameSource::new(&bench, "s_axis_rx_0").unwrap();
        let mut sink = FrameSink::new(&bench, "m_axis_tx_1").unwrap();
        (0..4).for_each(|_| _ = source.push(&long));
        for cycle in 0..130 {
            bench.set_bit(bench.port("reset").unwrap(), cycle == cycles);
            source.drive(&mut bench);
            bench.tick().unwrap();
            source.sample(&bench);
            assert!(cycle <= cycles + 1 || (sink.sample(&bench).unwrap().is_none() && !sink.in_frame()));
        }
        // Load the settings again with no further reset: a frame must pass whole.
        for (address, value) in settings.writes(&capacity).unwrap() {
            node.bus.write(&mut bench, address, value).unwrap();
        }
        source.push(&long);
        let mut passed = Vec::new();
        for _ in 0..80 {
            source.drive(&mut bench);
            bench.tick().unwrap();
            source.sample(&bench);
            passed.extend(sink.sample(&bench).unwrap().map(|frame| frame.bytes.clone()));
        }
        assert_eq!(passed, [&long[..]]);
        let status = SwitchStatus::read(|register| node.bus.read(&mut bench, register.offset)).unwrap();
        assert_eq!(status.pool_used, 0);
    }
}

#[test]
fn the_switch_tells_its_sizes() {
    let capacity = Capacity::default().with_ports(2).unwrap();
    let mut bench = design(capacity).unwrap().bench(Backend::Compiled).unwrap();
    let mut bus = AxiLite::new(&bench, "s_axil").unwrap();
    bench.reset().unwrap();
    let status = SwitchStatus::read(|register| bus.read(&mut bench, register.offset)).unwrap();
    assert_eq!(status.values(), [0x5753_0001, 2, 2, 1920, 1024, 0]);
}
