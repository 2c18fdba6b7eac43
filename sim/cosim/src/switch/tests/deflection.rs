//! Dart's deflection. The checker covers every port, byte and cycle; these tests say what they should come to.

use std::collections::HashMap;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_model::frame::Vlan;
use weir_model::switch::registers::GROUP_BASE;
use weir_model::switch::{FlowKey, ecmp_hash};
use weir_model::units::Psn;

use super::faults::port_register;
use super::*;

/// The LID behind every port but 0.
const FAR: usize = 4;

pub(super) fn spread(ports: usize, threshold: u64) -> Settings {
    let mut settings = star(ports, 200_000);
    settings.routes.resize(FAR, Route::None);
    settings.routes.push(Route::over(&(1..ports as u16).collect::<Vec<_>>()));
    settings.ports.iter_mut().for_each(|port| port.deflection_threshold = Some(Bytes(threshold)));
    settings.deflection_ageing = Time::us(1);
    settings
}

/// The shortest packet of a SEND from LID 0, whose usual port is 1.
pub(super) fn packet(dest_qp: u32, (first, last): (bool, bool), tokens: u8) -> Roce {
    let mut roce = roce(0, FAR, DATA, 0);
    roce.bth = Bth { opcode: Opcode::send(first, last), dest_qp, tokens, ..roce.bth };
    let (source, destination) = (Lid(0).ip().into(), Lid(FAR as u16).ip().into());
    let takes_port_1 = |&source_port: &u16| ecmp_hash(FlowKey { source, destination, source_port }, 0) < 0x4000;
    roce.path.source_port = (0..100).find(takes_port_1).unwrap();
    roce
}

pub(super) const FIRST: (bool, bool) = (true, false);
const MIDDLE: (bool, bool) = (false, false);
pub(super) const LAST: (bool, bool) = (false, true);
const ONLY: (bool, bool) = (true, true);

/// Port 1 is paused, with one byte more than the threshold waiting.
fn blocked(mut rig: Rig) -> Rig {
    rig.give(1, &pause(DATA, u16::MAX), 1);
    rig.give(0, &frame(0, 1, DATA, 101), 1);
    rig.run(30);
    rig
}

#[test]
fn a_deflected_packet_is_no_later_than_another_and_loses_only_a_token() {
    let mut rig = blocked(Rig::new(&spread(3, 100)));
    for vlan in [None, Some(Vlan { priority: DATA, id: 5 })] {
        for (place, tokens) in [(FIRST, 4), (MIDDLE, 7), (LAST, 1)] {
            let (mut roce, last_beat) = (packet(9, place, tokens), rig.now());
            roce.path.vlan = vlan;
            rig.give_roce(0, roce);
            rig.run(40);
            roce.bth.tokens -= 1;
            let left = rig.sent.pop().unwrap();
            assert_eq!((left.port, left.start - last_beat, left.bytes), (2, 36, Frame::Roce(roce).to_vec()));
        }
    }
    let [begun, followed] = ["deflect ", "follow "].map(|verb| rig.lines(verb));
    assert_eq!((begun.len(), followed.len(), begun[0].1), (2, 4, "port=0 lid=4 qpn=9 usual=1 to=2"));
}

#[test]
fn a_damaged_packet_neither_begins_nor_ends_a_detour() {
    let mut rig = blocked(Rig::new(&spread(3, 100)));
    for (qp, place, flagged) in
        [(1, FIRST, true), (1, LAST, false), (2, FIRST, false), (2, LAST, true), (2, LAST, false)]
    {
        rig.node.receive(0, &Frame::Roce(packet(qp, place, 1)).to_vec(), flagged);
    }
    rig.run(50);
    assert_eq!(
        rig.sent.iter().map(|sent| (sent.port, sent.roce().unwrap().bth.dest_qp)).collect::<Vec<_>>(),
        [(2, 2); 2]
    );
}

/// What the checker says of a register that differs from what it was given.
fn caught(address: u32, value: u32) -> String {
    let mut rig = Rig::new(&spread(3, 100));
    rig.node.bus.write(&mut rig.node.bench, address, value).unwrap();
    let mut rig = blocked(rig);
    [1, 2].into_iter().for_each(|qp| rig.give_roce(0, packet(qp, FIRST, 1)));
    let outcome = rig.try_run(100).and_then(|()| {
        rig.give_roce(0, packet(1, LAST, 1));
        rig.try_run(30)
    });
    outcome.map_or_else(|error| error.to_string().split_once(", s0, ").unwrap().1.into(), |()| "nothing".into())
}

#[test]
fn a_wrong_threshold_group_table_size_or_ageing_time_is_caught() {
    let threshold = port_register(1, "deflection_threshold");
    assert_eq!(caught(threshold, 100), "nothing");
    for (address, value, port) in [(threshold, 101, 1), (GROUP_BASE, 0b011, 0), (0x130, 1, 1), (0x134, 40, 1)] {
        let said = format!(
            "port 0, the received frame's fate: expected Some(Forward {{ port: 2, class: 1 }}), \
             but the hardware gave Some(Forward {{ port: {port}, class: 1 }})"
        );
        assert_eq!(caught(address, value), said);
    }
}

/// Minimum frames come back to back, and all are deflected. The last must leave as promptly as the first.
fn keeps_the_line_rate(rounds: u32) {
    let mut settings = spread(4, 100);
    settings.ports[2..].iter_mut().for_each(|port| port.deflection_threshold = Some(Bytes(1000)));
    let mut rig = blocked(Rig::sized(&Capacity::default(), &settings));
    let start = rig.now();
    for round in 0..rounds {
        for place in [FIRST, ONLY, LAST] {
            (0..8).for_each(|qp| rig.give_roce(0, packet(if place == ONLY { 8 } else { round << 4 | qp }, place, 1)));
        }
    }
    let frames = 24 * rounds;
    let latest = start + Cycles::covering(Rate::gbps(100).time_for(Bytes(u64::from(frames - 1) * 84))).0 + 40;
    rig.run(latest + 1 - start);
    assert!(rig.sent.len() == frames as usize && rig.sent.iter().all(|sent| sent.bytes.len() == 60));
    let counters = rig.node.counters(&mut rig.trace, |_| {}).unwrap();
    assert_eq!([counters[0].rx_deflected_messages, counters[0].rx_deflected_packets], [16 * rounds, frames]);
}

#[test]
fn back_to_back_short_frames_are_deflected_at_100_gbps() {
    keeps_the_line_rate(5);
}

#[test]
fn they_are_for_as_long_as_a_pause_lasts() {
    keeps_the_line_rate(2000);
}

/// One input's messages of one to six packets, on 16 QPs that take turns in any order. Some lose their end, and their QP
/// is not heard of again. Each packet has its place as its PSN, and comes with whether more of its message will.
fn messages(random: &mut Pcg64) -> Vec<(Roce, bool)> {
    let (mut packets, mut qps) = (Vec::new(), Vec::from_iter((0..16).map(|qp| (qp, 0))));
    for _ in 0..700 {
        qps.shuffle(random);
        for (qp, left) in &mut qps {
            let first = *left == 0;
            *left = if first { random.random_range(0..6) } else { *left - 1 };
            let mut roce = packet(*qp, (first, *left == 0), 3);
            (roce.path.source_port, roce.payload_len) = (*qp as u16, random.random_range(0..2) * 100);
            roce.bth.psn = Psn::new(packets.len() as u32);
            if random.random_ratio(1, 100) {
                (*qp, *left) = (*qp + 16, 0);
            }
            packets.push((roce, *left > 0));
        }
    }
    packets
}

/// Holds each message to one port and to its order, while outputs stall at random. Gives the messages deflected.
fn keeps_order(seed: u64) -> u32 {
    let random = &mut Pcg64::seed_from_u64(seed);
    let mut settings = spread(4, random.random_range(100..600));
    settings.deflection_entries = [8, 8, 3, 1][seed as usize % 4];
    // At the slower clock, frames come in consecutive cycles.
    settings.clock_hertz = if seed.is_multiple_of(3) { 250_000_000 } else { Cycles::HERTZ };
    let (mut rig, packets) = (Rig::sized(&Capacity::default(), &settings), messages(random));
    packets.iter().for_each(|(roce, _)| rig.give_roce(0, *roce));
    while rig.node.macs[0].backlog() > 0 {
        rig.give(random.random_range(1..4), &pause(DATA, random.random_range(0..150)), 1);
        rig.run(100);
    }
    rig.run(2000);
    let mut left: Vec<_> = rig.sent.iter().filter_map(|sent| Some((sent.roce()?.bth, sent.port, sent.start))).collect();
    left.sort_by_key(|(bth, ..)| bth.psn.value());
    assert_eq!(left.len(), packets.len(), "seed {seed}");

    let (mut under_way, mut most_detours, mut unended) = (HashMap::new(), 0, 0);
    for ((bth, port, start), (_, has_more)) in left.into_iter().zip(packets) {
        if let Some((way, before)) = under_way.remove(&bth.dest_qp) {
            assert!(way == (port, bth.tokens) && before < start, "seed {seed}: {bth:?}");
        }
        assert!(port > 0 && bth.tokens >= 2, "seed {seed}: {bth:?}");
        under_way.extend(has_more.then_some((bth.dest_qp, ((port, bth.tokens), start))));
        most_detours = most_detours.max(under_way.values().filter(|((_, tokens), _)| *tokens == 2).count());
        unended += usize::from(bth.tokens == 2 && !has_more && !bth.opcode.ends_message());
    }
    // The table has been full, and only ageing can have made room for so many messages that never ended.
    let entries = settings.deflection_entries;
    assert!(most_detours == entries && unended > entries, "seed {seed}: {most_detours} at once, {unended} unended");
    rig.counters()[0].rx_deflected_messages
}

#[test]
fn ten_thousand_deflected_messages_keep_their_ports_and_order_as_tables_fill_and_age() {
    let messages: u32 = (0..18).map(keeps_order).sum();
    println!("{messages} deflected messages");
    assert!(messages >= 10_000);
}
