//! What becomes of each received frame.

use super::Cycle;
use super::owed::Timed;
use crate::Error;
use crate::nic::NicSetup;
use crate::nic::ports::{Beats, FrameCommit};
use std::collections::VecDeque;
use weir_bench::Bench;
use weir_cores::nic::Fate;
use weir_model::classify::{Kind, Summary, Verdict, classify};
use weir_model::frame::{Ecn, Notice, Opcode, PRIORITIES, icrc_is_valid};
use weir_model::nic::directory::Peer;

/// From a frame's last beat to its commit.
const LATENCY: u64 = 6;

pub(super) enum Received {
    Cnp(u16),
    Mark(u16),
    Notice { peer: Peer, notice: Notice, last_beat: u64 },
}

struct Expected {
    fate: Fate,
    qp: u32,
    summary: Summary,
}

pub(super) struct ReceiveCheck {
    commit: FrameCommit,
    input: Beats,
    tap: Beats,
    last_beat: Option<([u8; 64], [u64; 3])>,
    arriving: VecDeque<Expected>,
    parsing: Timed<Expected>,
}

impl ReceiveCheck {
    pub fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            commit: FrameCommit::new(bench, "commit_frame")?,
            input: Beats::new(bench, "s_axis_rx")?,
            tap: Beats::new(bench, "m_axis_rx")?,
            last_beat: None,
            arriving: VecDeque::new(),
            parsing: Timed::default(),
        })
    }

    pub fn will_receive(&mut self, setup: &NicSetup, frame: &[u8], flagged: bool) {
        let summary = classify(frame, flagged, setup.port.max_frame as usize);
        let qp = summary.qpn.wrapping_sub(setup.port.qpn_base) & 0xff_ffff;
        let known = |fate| if qp < setup.port.qp_count { fate } else { Fate::UnknownQp };
        let is_intact = || summary.ip_length == 60 && icrc_is_valid(frame);
        let fate = match (summary.verdict, summary.kind, Opcode(summary.opcode)) {
            (Verdict::Errored, ..) => Fate::Errored,
            (Verdict::Oversized, ..) => Fate::Oversized,
            (Verdict::Truncated, ..) => Fate::Truncated,
            (_, Kind::Pause, _) => Fate::Pause,
            (_, kind, _) if kind != Kind::Roce => Fate::NotRoce,
            _ if summary.destination != setup.port.ip_address => Fate::UnknownDestination,
            (.., Opcode::CNP) if is_intact() => known(Fate::Cnp),
            (.., Opcode::CNP) => Fate::BadIcrc,
            (.., Opcode::NOTICE) if summary.qpn == 0 && is_intact() => Fate::Notice,
            (.., Opcode::NOTICE) if summary.qpn == 0 => Fate::BadIcrc,
            (.., opcode) if summary.ecn == Ecn::Congested as u8 && opcode != Opcode::ACKNOWLEDGE => known(Fate::Marked),
            _ => Fate::Passed,
        };
        self.arriving.push_back(Expected { fate, qp, summary });
    }

    /// Notes a frame's last beat, and returns its times if it is a PFC frame.
    pub fn ended(&mut self, now: u64) -> Option<[Option<u16>; PRIORITIES]> {
        let frame = self.arriving.pop_front().expect("the MAC gives only frames that were queued");
        let quanta = (frame.fate == Fate::Pause).then_some(frame.summary.quanta);
        self.parsing.push(now + LATENCY, frame);
        quanta
    }

    #[inline]
    pub fn check(&mut self, cycle: &mut Cycle) -> Result<Option<Received>, Error> {
        let bench = cycle.bench;
        if self.last_beat.is_some() || bench.get_bit(self.tap.tvalid) {
            cycle.judge.same("the beat passed to the transport", &self.last_beat, &self.tap.beat(bench))?;
        }
        self.last_beat = self.input.beat(bench);

        let Some(Expected { fate, qp, summary }) = self.parsing.due(cycle.now) else {
            let fate: Fate = cycle.choice(self.commit.fate)?;
            return if fate == Fate::None {
                Ok(None)
            } else {
                cycle.judge.same("a frame", Fate::None, fate).map(|()| None)
            };
        };
        cycle.judge.same("a received frame's fate", fate, cycle.choice(self.commit.fate)?)?;
        if summary.verdict == Verdict::Good && summary.kind == Kind::Roce {
            let parsed = [self.commit.qp, self.commit.opcode, self.commit.psn].map(|port| bench.get(port) as u32);
            cycle.judge.same(
                "a received frame's QP, opcode and PSN",
                [qp, summary.opcode.into(), summary.psn],
                parsed,
            )?;
            cycle.judge.same(
                "a received frame's syndrome",
                summary.syndrome.into(),
                bench.get(self.commit.syndrome),
            )?;
        }

        let counters = &mut *cycle.counters;
        counters.rx_frames += 1;
        let (counter, cause) = match fate {
            Fate::Errored => (&mut counters.rx_errored, "errored"),
            Fate::Oversized => (&mut counters.rx_oversized, "oversized"),
            Fate::Truncated => (&mut counters.rx_truncated, "truncated"),
            Fate::NotRoce => (&mut counters.rx_not_roce, "not-roce"),
            Fate::UnknownDestination => (&mut counters.rx_unknown_destination, "unknown-destination"),
            Fate::BadIcrc => (&mut counters.rx_icrc_errors, "bad-icrc"),
            Fate::UnknownQp => (&mut counters.rx_unknown_qp, "unknown-qp"),
            Fate::Cnp => return Ok(Some(Received::Cnp(qp as u16))),
            Fate::Marked => return Ok(Some(Received::Mark(qp as u16))),
            Fate::Notice => {
                let (peer, last_beat) = (Peer::new(summary.source, summary.psn), cycle.now - LATENCY);
                return Ok(Some(Received::Notice { peer, notice: summary.notice, last_beat }));
            }
            Fate::Pause => {
                counters.rx_pause += 1;
                for (priority, quanta) in summary.quanta.iter().enumerate() {
                    quanta.inspect(|quanta| cycle.note(format_args!("paused priority={priority} quanta={quanta}")));
                }
                return Ok(None);
            }
            _ => return Ok(None),
        };
        *counter += 1;
        cycle.note(format_args!("ignore {cause}"));
        Ok(None)
    }
}
