//! ENCC's notices. The checker covers every byte and cycle; these tests say what the values should come to.

use weir_model::frame::{Notice, Vlan};
use weir_model::switch::encc::{MOST_WAITING, TOP_LEVEL};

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

/// A round trip of 6,250 bytes, and a paused output 1 with 4,232 waiting: a load of 693.
fn congested(plant: impl FnOnce(&mut Rig)) -> Rig {
    let mut rig = Rig::new(&with_notices(star(2, 400_000), 1 << DATA | 1 << CONTROL, 1));
    plant(&mut rig);
    rig.give(1, &pause(DATA, u16::MAX), 1);
    [1058, 3174].into_iter().for_each(|bytes| rig.give_roce(0, flow(0, 1, 1, bytes)));
    rig
}

#[test]
fn a_notice_goes_back_with_its_frames_tag_and_is_offered_33_cycles_after_its_last_beat() {
    for vlan in [None, Some(Vlan { priority: DATA, id: 0xabc })] {
        let mut rig = congested(|_| {});
        rig.run(130);
        let (mut data, last_beat) = (flow(0, 1, 0x12_3456, 100), rig.now() + 1);
        (data.path.vlan, data.path.source_ip) = (vlan, [192, 168, 254, 7].into());
        rig.give_roce(0, data);
        rig.run(50);
        let notice = Notice::new(693, weir_model::nic::PacedRate(1_599_993));
        let expected = Frame::Roce(Roce::notice(data.path, 0x12_3456, CONTROL, notice)).to_vec();
        let [Sent { port: 0, start, bytes }] = &rig.sent[..] else { panic!("{}", rig.trace.text()) };
        assert_eq!((start - last_beat, bytes), (33, &expected));
        assert_eq!(rig.lines("notice "), [(last_beat + 14, "port=0 lid=65031 qpn=1193046 load=693 mbps=99999")]);
    }
}

#[test]
fn only_admitted_data_on_a_listed_priority_draws_a_notice_and_other_notices_pass_a_paused_queue() {
    let mut rig = congested(|_| {});
    rig.run(130);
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
    rig.run(130);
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
    rig.give(1, &frame(1, 0, CONTROL, 16_000), 1);
    rig.give_roce(0, flow(0, 1, 1, 4000));
    rig.run(280);
    for qp in 2..14 {
        rig.give_roce(0, flow(0, 1, qp, 60));
        rig.run(13);
    }
    rig.run(300);
    assert_eq!((rig.notices(0).len(), rig.lines("surplus ").len()), (MOST_WAITING, 12 - MOST_WAITING));
}

/// Ports 0 and 1 each send to 2, and 1 and 2 each to 0, so that notices leave port 0 past a queue that only grows. Gives
/// that queue's peak, and the most cycles from a frame's last beat to the start of its notice on the wire.
fn slowest_notice(bytes: usize, frames: u32) -> (Bytes, u64) {
    let mut settings = with_notices(star(3, 3_000_000), 1 << DATA, 2);
    settings.ports.iter_mut().for_each(|port| port.allowance.shift = 0);
    let mut rig = Rig::new(&settings);
    for qp in 0..frames {
        rig.give_roce(0, flow(0, 2, qp, bytes - 4 * (qp as usize % 5)));
        [1, 2].into_iter().for_each(|from| rig.give_roce(from, flow(from, 0, 0, bytes)));
    }
    rig.run(Cycles::covering(Rate::gbps(100).time_for(Bytes(u64::from(frames) * (bytes as u64 + 24)))).0 + 300);
    let (begun, left) = (rig.lines("notice port=0 "), rig.notices(0));
    assert!(begun.len() == left.len() && left.len() > frames as usize / 8, "{} of {}", left.len(), begun.len());
    let waits = begun.iter().zip(left).map(|((due, _), (start, _))| start - (due - 14));
    (rig.node.peak_queue(0), waits.max().unwrap())
}

#[test]
fn a_notice_waits_for_one_frame_at_most() {
    let (queue, slowest) = slowest_notice(1058, 30);
    assert!(queue > Bytes(25_000) && slowest <= DEADLINE + 28, "{slowest} cycles past {queue}");
}

#[test]
fn a_notice_waits_for_one_frame_at_most_however_deep_the_queue() {
    let slowest = [78, 330, 1058, 4154].map(|bytes| {
        let (queue, slowest) = slowest_notice(bytes, 1_000_000 / bytes as u32);
        let one_frame = Cycles::covering(Rate::gbps(100).time_for(Bytes(bytes as u64 + 24))).0;
        assert!(queue > Bytes(900_000) && slowest <= DEADLINE + one_frame, "{slowest} cycles past {queue}");
        slowest
    });
    assert_eq!(slowest, [42, 51, 71, 151], "docs/switch.md gives these");
}

/// Ports 0 and 2 send to 1 and 3 at the line rate, each frame of another flow. The last must leave as promptly as the first.
fn keeps_the_line_rate(lengths: impl IntoIterator<Item = usize>, frames: u32) {
    let mut rig = Rig::sized(&Capacity::default(), &with_notices(star(4, 100_000), 1 << DATA, 1));
    for bytes in lengths {
        let start = rig.now();
        (0..frames)
            .for_each(|qp| [0, 2].into_iter().for_each(|from| rig.give_roce(from, flow(from, from + 1, qp, bytes))));
        let bytes = flow(0, 1, 0, bytes).frame_len() as u64;
        let on_the_wire =
            |frames| Cycles::covering(Rate::gbps(100).time_for(Bytes(u64::from(frames) * (bytes + 24)))).0;
        rig.run(on_the_wire(frames) + bytes / 64 + 50);
        let latest = start + on_the_wire(frames - 1) + bytes / 64 + 27;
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

/// One input carries `flows` in turn at the line rate. Gives the last notice.
fn last_notice(flows: u32, frames: u32, step: u64) -> Notice {
    let mut rig = Rig::new(&with_notices(star(2, 400_000), 1 << DATA, step));
    (0..frames).for_each(|frame| rig.give_roce(0, flow(0, 1, frame % flows, 1058)));
    rig.run(u64::from(frames) * 28 + 60);
    assert!(rig.counters().iter().all(|port| port.drops() == 0 && port.tx_notice_discards == 0));
    rig.notices(0).last().unwrap().1.notice
}

#[test]
fn a_busy_output_tells_a_full_load_and_each_flows_share() {
    // A thousand flows need the longest period.
    for (flows, step) in [(1, 10), (16, 10), (1000, 2)] {
        let notice = last_notice(flows, 100 << TOP_LEVEL, step);
        let (load, share) = (f64::from(notice.load) / 1024.0, notice.share.rate().0 as f64 * f64::from(flows) / 1e11);
        assert!((load - 1.0).abs() < 0.03 && (share - 1.0).abs() < 0.01, "{flows} flows: {load}, {share}");
    }
}

#[test]
fn loads_and_counts_saturate_as_the_models_do() {
    let mut settings = with_notices(star(3, 3_000_000), 1 << DATA, 400);
    settings.ports.iter_mut().for_each(|port| (port.allowance.shift, port.scale.byte_load) = (0, 0xff_ffff));
    let mut rig = Rig::new(&settings);
    for qp in 0..2048 {
        (0..3).for_each(|from| rig.give_roce(from, flow(from, 2, qp, 200)));
    }
    rig.run(13_000);
    let last = rig.notices(0).last().unwrap().1.notice;
    assert_eq!((last.load, last.share.0), (u16::MAX, (1_600_000 * 64) >> 18));
}

/// What the checker says of a register that differs from what it was given.
fn caught(address: u32, value: u32) -> String {
    let mut rig = congested(|rig| rig.node.bus.write(&mut rig.node.bench, address, value).unwrap());
    rig.give(0, &frame(0, 1, CONTROL, 1058), 4);
    (2..8).for_each(|qp| rig.give_roce(0, flow(0, 1, qp, 1058)));
    let said = rig.try_run(450).map_or_else(|error| error.to_string(), |()| ", s0, nothing".into());
    said.split_once(", s0, ").unwrap().1.into()
}

#[test]
fn a_wrong_mask_step_scale_or_rate_is_caught() {
    assert_eq!(caught(port_register(1, "encc_rate"), 1_600_000), "nothing");
    assert_eq!(caught(0x128, 0), "port 0, the notice: expected Some(Begun), but the hardware gave None");
    for (address, value, byte) in [
        (0x12c, 2, 55),
        (port_register(1, "encc_byte_load"), 2_760_000, 55),
        (port_register(1, "encc_rate"), 1_599_999, 59),
    ] {
        let said = caught(address, value);
        assert!(said.starts_with(&format!("port 0, byte {byte} of the sent frame")), "{said}");
    }
}
