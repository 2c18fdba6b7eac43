//! ENCC's notices. The checker covers every byte and cycle; these tests say what the values should come to.

use weir_model::frame::{Notice, Vlan};
use weir_model::switch::encc::MOST_WAITING;

use super::faults::port_register;
use super::*;
use crate::switch::encc::DEADLINE;

/// A data frame of the flow to QP `qp`.
fn flow(from: usize, to: usize, qp: u32, bytes: usize) -> Roce {
    let mut roce = roce(from, to, DATA, bytes);
    roce.bth.dest_qp = qp;
    roce
}

impl Rig {
    /// The notices that left by a port, and the cycle in which each began.
    fn notices(&self, port: usize) -> Vec<(u64, Roce)> {
        let left = self.sent.iter().filter(|sent| sent.port == port);
        left.filter_map(|sent| Some((sent.start, sent.roce().filter(|roce| roce.bth.opcode == Opcode::NOTICE)?)))
            .collect()
    }
}

/// A round trip of 6,250 bytes, and a paused output 1 with 7,406 waiting: a load of 1,213.
fn congested(plant: impl FnOnce(&mut Rig)) -> Rig {
    let mut rig = Rig::new(&with_notices(star(2, 400_000), 1 << DATA | 1 << CONTROL, 1));
    plant(&mut rig);
    rig.give(1, &pause(DATA, u16::MAX), 1);
    [1058, 3174, 3174].into_iter().for_each(|bytes| rig.give_roce(0, flow(0, 1, 1, bytes)));
    rig
}

#[test]
fn a_notice_goes_back_with_its_frames_tag_and_is_offered_33_cycles_after_its_last_beat() {
    for vlan in [None, Some(Vlan { priority: DATA, id: 0xabc })] {
        let mut rig = congested(|_| {});
        rig.run(220);
        let (mut data, last_beat) = (flow(0, 1, 0x12_3456, 100), rig.now() + 1);
        (data.path.vlan, data.path.source_ip) = (vlan, [192, 168, 254, 7].into());
        rig.give_roce(0, data);
        rig.run(50);
        let notice = Notice::new(1213, weir_model::nic::PacedRate(1_599_993));
        let expected = Frame::Roce(Roce::notice(data.path, 0x12_3456, CONTROL, notice)).to_vec();
        let [Sent { port: 0, start, bytes }] = &rig.sent[..] else { panic!("{}", rig.trace.text()) };
        assert_eq!((start - last_beat, bytes), (33, &expected));
        assert_eq!(rig.lines("notice "), [(last_beat + 14, "port=0 lid=65031 qpn=1193046 load=1213 mbps=99999")]);
    }
}

#[test]
fn only_admitted_data_on_a_listed_priority_draws_a_notice_and_other_notices_pass_a_paused_queue() {
    let mut rig = congested(|_| {});
    rig.run(220);
    let foreign = Roce::notice(flow(1, 0, 9, 100).path, 9, CONTROL, Notice::default());
    for (qp, opcode) in (2..).zip([Opcode::ACKNOWLEDGE, Opcode::CNP, Opcode::NOTICE]) {
        let data = flow(0, 1, qp, 60);
        rig.give_roce(0, Roce { bth: Bth { opcode, ..data.bth }, ..data });
    }
    [roce(0, 1, DATA - 1, 100), flow(0, 2, 5, 100), foreign].into_iter().for_each(|roce| rig.give_roce(0, roce));
    rig.node.receive(0, &Frame::Roce(flow(0, 1, 6, 100)).to_vec(), true);
    rig.run(80);
    assert_eq!(rig.sent.iter().map(|sent| (sent.port, sent.roce())).collect::<Vec<_>>(), [(1, Some(foreign))]);
    assert!(rig.lines("notice ").is_empty() && rig.lines("surplus ").is_empty());
}

#[test]
fn a_notice_within_12_cycles_of_the_last_is_dropped_and_counted() {
    let mut rig = congested(|_| {});
    rig.run(220);
    for (qp, gap) in (2..).zip([11, 30, 12, 50]) {
        rig.give_roce(0, flow(0, 1, qp, 60));
        rig.run(gap);
    }
    assert_eq!(rig.notices(0).iter().map(|(_, roce)| roce.bth.psn.value()).collect::<Vec<_>>(), [2, 4, 5]);
    let counters = rig.node.counters(&mut rig.trace, |_| {}).unwrap();
    assert_eq!((counters[0].tx_notices, counters[0].tx_notice_discards), (3, 1));
}

#[test]
fn a_notice_is_dropped_while_eight_wait_behind_a_long_frame() {
    let mut settings = with_notices(star(2, 400_000), 1 << DATA, 1);
    settings.max_frame = Bytes(16_000);
    let mut rig = Rig::new(&settings);
    rig.give(1, &pause(DATA, u16::MAX), 1);
    rig.give(1, &frame(1, 0, 0, 16_000), 1);
    [4000; 2].into_iter().for_each(|bytes| rig.give_roce(0, flow(0, 1, 1, bytes)));
    rig.run(290);
    for qp in 2..14 {
        rig.give_roce(0, flow(0, 1, qp, 60));
        rig.run(13);
    }
    rig.run(300);
    assert_eq!((rig.notices(0).len(), rig.lines("surplus ").len()), (MOST_WAITING, 1), "the credit is for nine");
}

/// Ports 0 and 1 each send to 2, and 1 and 2 each to 0, so that notices leave port 0 past a queue that only grows. Gives
/// that queue's peak, and the most cycles from a frame's last beat to the start of its notice on the wire.
fn slowest_notice(bytes: usize, frames: u32) -> (Bytes, u64) {
    let mut settings = with_notices(star(3, 3_000_000), 1 << DATA, 2);
    settings.ports.iter_mut().for_each(|port| port.allowance.shift = 0);
    let mut rig = Rig::new(&settings);
    for qp in 0..frames {
        rig.give_roce(0, flow(0, 2, qp % 3, bytes - 4 * (qp as usize % 5)));
        [1, 2].into_iter().for_each(|from| rig.give_roce(from, flow(from, 0, 0, bytes)));
    }
    rig.run(Cycles::covering(Rate::gbps(100).time_for(Bytes(u64::from(frames) * (bytes as u64 + 24)))).0 + 300);
    let (begun, left) = (rig.lines("notice port=0 "), rig.notices(0));
    assert!(begun.len() == left.len() && left.len() > frames as usize / 80, "{} of {}", left.len(), begun.len());
    let waits = begun.iter().zip(left).map(|((due, _), (start, _))| start - (due - 14));
    (rig.node.peak_queue(0), waits.max().unwrap())
}

#[test]
fn a_notice_waits_for_one_frame_at_most() {
    let (queue, slowest) = slowest_notice(1058, 150);
    assert!(queue > Bytes(25_000) && slowest <= DEADLINE + 28, "{slowest} cycles past {queue}");
}

#[test]
fn a_notice_waits_for_one_frame_at_most_however_deep_the_queue() {
    for bytes in [78, 330, 1058, 4154] {
        let (queue, slowest) = slowest_notice(bytes, 1_000_000 / bytes as u32);
        let one_frame = Cycles::covering(Rate::gbps(100).time_for(Bytes(bytes as u64 + 24))).0;
        assert!(queue > Bytes(900_000) && slowest <= DEADLINE + one_frame, "{slowest} cycles past {queue}");
    }
}

/// Ports 0 and 2 send to 1 and 3 at the line rate, three flows each. The last must leave as promptly as the first.
fn keeps_the_line_rate(lengths: impl IntoIterator<Item = usize>, frames: u32) {
    let mut rig = Rig::sized(&Capacity::default(), &with_notices(star(4, 100_000), 1 << DATA, 1));
    for bytes in lengths {
        let start = rig.now();
        (0..frames).for_each(|qp| {
            [0, 2].into_iter().for_each(|from| rig.give_roce(from, flow(from, from + 1, qp % 3, bytes)))
        });
        let bytes = flow(0, 1, 0, bytes).frame_len() as u64;
        let on_the_wire =
            |frames| Cycles::covering(Rate::gbps(100).time_for(Bytes(u64::from(frames) * (bytes + 24)))).0;
        rig.run(on_the_wire(frames) + bytes / 64 + 50);
        let latest = start + on_the_wire(frames - 1) + bytes / 64 + 45;
        let prompt = rig.sent.iter().filter(|sent| sent.port % 2 == 1 && (start..=latest).contains(&sent.start));
        assert_eq!(prompt.count(), 2 * frames as usize, "{bytes} bytes");
    }
    assert!(rig.counters().iter().step_by(2).all(|port| port.tx_notices > 0));
}

#[test]
fn short_frames_that_draw_notices_pass_at_100_gbps() {
    keeps_the_line_rate([58, 66], 150);
}

#[test]
fn frames_of_every_length_that_draw_notices_pass_at_100_gbps() {
    keeps_the_line_rate((58..=262).step_by(4).chain([1058, 4154]), 1000);
}

/// One input carries `flows` in turn, a frame in so many cycles, of which it takes 28. Gives the last notice's load, and
/// its share over an equal one.
fn last_notice(rig: &mut Rig, flows: u32, frames: u32, cycles: u64) -> (f64, f64) {
    for frame in 0..frames {
        rig.give_roce(0, flow(0, 1, frame % flows, 1058));
        rig.run(cycles);
    }
    let sent = rig.now() + u64::from(frames) * 28u64.saturating_sub(cycles);
    while rig.now() < sent + 60 || rig.sent.last().is_some_and(|sent| sent.start + 60 > rig.now()) {
        rig.run(30);
    }
    assert!(rig.counters().iter().all(|port| port.drops() == 0 && port.tx_notice_discards == 0));
    let Notice { load, share, .. } = rig.notices(0).last().unwrap().1.notice;
    (f64::from(load) / 1024.0, share.rate().0 as f64 * f64::from(flows) / 1e11)
}

#[test]
fn a_busy_output_tells_a_full_load_and_each_flows_share() {
    // Four hundred flows need the longest period. They find a queue, which clears the fair rate as they come.
    for (flows, step, queued) in [(1, 10, 0), (16, 10, 0), (400, 1, 60)] {
        let mut rig = Rig::new(&with_notices(star(3, 1_500_000), 1 << DATA, step));
        (0..queued).for_each(|_| rig.give_roce(2, flow(2, 1, 0, 1058)));
        let (load, share) = last_notice(&mut rig, flows, 16_000, 0);
        assert!((load - 1.0).abs() < 0.03 && (share - 1.0).abs() < 0.01, "{flows} flows: {load}, {share}");
    }
}

#[test]
fn the_share_rises_while_an_output_has_room_and_falls_while_it_is_full() {
    let mut rig = Rig::new(&with_notices(star(2, 1_500_000), 1 << DATA, 4));
    let shares = [(2000, 40), (300, 0), (2000, 0)].map(|(frames, cycles)| last_notice(&mut rig, 4, frames, cycles).1);
    assert!(shares[0] == 4.0 && (1.5..3.0).contains(&shares[1]) && (0.99..1.0).contains(&shares[2]), "{shares:?}");

    last_notice(&mut rig, 4, 1000, 40);
    (0..100).for_each(|_| rig.give_roce(1, flow(1, 1, 9, 1058)));
    let (load, share) = last_notice(&mut rig, 4, 150, 0);
    assert!(load > 2.0 && share < 1.0, "a flood clears it: {load}, {share}");
}

#[test]
fn each_flow_that_was_held_back_hears_once_that_the_output_is_idle() {
    let mut rig = Rig::new(&with_notices(star(2, 400_000), 1 << DATA, 4));
    last_notice(&mut rig, 4, 600, 0);
    rig.run(2000);
    let before = rig.notices(0).len();
    assert!(last_notice(&mut rig, 4, 200, 100).0 < 0.5);
    assert_eq!(rig.notices(0).len(), before + 4);
}

#[test]
fn loads_and_counts_saturate_as_the_models_do() {
    let mut settings = with_notices(star(3, 3_000_000), 1 << DATA, 400);
    settings.ports.iter_mut().for_each(|port| (port.allowance.shift, port.scale.byte_load) = (0, 0x3ff_ffff));
    let mut rig = Rig::new(&settings);
    for frame in 0..4096 {
        (0..3).for_each(|from| rig.give_roce(from, flow(from, 2, frame / 2, 102)));
    }
    rig.run(13_500);
    let last = rig.notices(0).last().unwrap().1.notice;
    assert_eq!((last.load, last.share.0), (u16::MAX, (1_600_000 * 64) >> 18));
}

/// What the checker says of a register that differs from what it was given.
fn caught(address: u32, value: u32) -> String {
    let mut rig = congested(|rig| rig.node.bus.write(&mut rig.node.bench, address, value).unwrap());
    rig.give(0, &frame(0, 1, CONTROL, 1058), 4);
    (2..8).for_each(|qp| rig.give_roce(0, flow(0, 1, qp, 1058)));
    let said = rig.try_run(550).map_or_else(|error| error.to_string(), |()| ", s0, nothing".into());
    said.split_once(", s0, ").unwrap().1.into()
}

#[test]
fn a_wrong_mask_step_scale_or_rate_is_caught() {
    assert_eq!(caught(port_register(1, "encc_rate"), 1_600_000), "nothing");
    assert_eq!(caught(0x128, 0), "port 0, the notice: expected Some(Begun), but the hardware gave None");
    assert_eq!(caught(0x12c, 2), "port 0, the notice: expected None, but the hardware gave Some(Begun)");
    for (address, value, byte) in
        [(port_register(1, "encc_byte_load"), 2_760_000, 55), (port_register(1, "encc_rate"), 1_599_999, 58)]
    {
        let said = caught(address, value);
        assert!(said.starts_with(&format!("port 0, byte {byte} of the sent frame")), "{said}");
    }
}
