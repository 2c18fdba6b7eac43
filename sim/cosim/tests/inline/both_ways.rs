//! Two cores face each other, and each engine sends more than its buffer holds.

use crate::rig::*;
use std::collections::VecDeque;
use weir_model::frame::{Opcode, Roce};
use weir_model::nic::Algorithm;

const DELAY: u64 = 2 * US;

/// An engine that always has a WRITE to send, unless an ACK is due.
struct End {
    rig: Rig,
    next_psn: u32,
    ack: Option<u32>,
    /// The frames of `rig.sent` that are on their way to the other end.
    passed_on: usize,
    arriving: VecDeque<(u64, Opcode, u32)>,
}

impl End {
    fn new(mbps: u32, window: u32) -> Self {
        let mut rig = Rig::new(&SMALL, &setup(1, Algorithm::Fixed, |qp| (qp.qp_rate, qp.qp_window) = (mbps, window)));
        rig.round_trip = None;
        Self { rig, next_psn: 0, ack: None, passed_on: 0, arriving: VecDeque::new() }
    }

    fn step(&mut self, other: &mut Self) {
        if let Some(&(_, opcode, psn)) = self.arriving.front().filter(|(due, ..)| *due <= self.rig.now()) {
            self.arriving.pop_front();
            self.rig.receive(incoming(0, opcode, psn));
            self.ack = if opcode == Opcode::ACKNOWLEDGE { self.ack } else { Some(psn) };
        }
        if self.rig.node.send_backlog() == 0 {
            let write = outgoing(0, Opcode::WRITE_MIDDLE, self.next_psn, 1024);
            self.next_psn += u32::from(self.ack.is_none());
            self.rig.send(self.ack.take().map_or(write, |psn| outgoing(0, Opcode::ACKNOWLEDGE, psn, 0)));
        }
        self.rig.run(1);
        for (at, frame) in &self.rig.sent[std::mem::replace(&mut self.passed_on, self.rig.sent.len())..] {
            let bth = Roce::parse(frame).unwrap().bth;
            other.arriving.push_back((at + DELAY, bth.opcode, bth.psn.value()));
        }
    }
}

#[test]
fn windows_do_not_wait_for_acks_that_full_buffers_keep_in_the_engines() {
    for (mbps, window) in [(90_000, 16_384), (50_000, 4096), (10_000, 5000)] {
        let [mut one, mut other] = [(); 2].map(|()| End::new(mbps, window));
        for _ in 0..300 * US {
            one.step(&mut other);
            other.step(&mut one);
        }
        // What the rate allows, or the window in a round trip of under 5 us.
        let least = (300 * mbps / 8 / 1106).min(300 / 5 * window / 1024) as usize * 9 / 10;
        for end in [one, other] {
            let writes = end.rig.packets().filter(|(_, roce)| roce.payload_len > 0).count();
            assert!(writes >= least, "{mbps} and {window}: {writes} of {least}");
        }
    }
}
