//! What becomes of each received frame.

use super::Cycle;
use super::directory::DirectoryCheck;
use super::merged::Input;
use super::owed::Timed;
use super::pauses::Quanta;
use crate::Error;
use crate::nic::NicSetup;
use crate::nic::ports::{Beats, FrameCommit};
use std::collections::VecDeque;
use std::net::IpAddr;
use weir_bench::Bench;
use weir_cores::nic::Fate;
use weir_model::classify::{Integrity, Kind, Summary, classify_dual_stack, global_pause};
use weir_model::frame::{Count, Ecn, Opcode, icrc_is_valid, len};
use weir_model::nic::directory::Peer;
use weir_model::nic::notification::is_connected_data;
use weir_model::units::Psn;

/// From a frame's last beat to its commit.
const LATENCY: u64 = 9;

pub(super) enum Received {
    Cnp(u16),
    Mark(u16),
    Told { source: IpAddr, qpn: u32, told: Input, last_beat: u64 },
}

/// A good frame.
pub(super) struct Arrival {
    pub bytes: u32,
    pub received: Option<Received>,
    /// Its QP, if it comes from that QP's peer, with its opcode, its PSN and any length in its RETH.
    pub packet: Option<(u16, Opcode, Psn, u32)>,
    /// The first byte after its BTH.
    pub syndrome: u8,
}

/// What the directory is asked about a frame.
#[derive(Clone, Copy, PartialEq)]
enum Query {
    Ipv4,
    Ipv6,
}

struct Expected {
    /// If its QP is known, and it comes from that QP's peer.
    fate: Fate,
    summary: Summary,
    link_quanta: Option<u16>,
    bytes: u32,
    reth_length: u32,
    query: Option<Query>,
}

pub(super) struct ReceiveCheck {
    /// Otherwise the core needs no frame's QP, and passes all RoCEv2.
    pub finds_qps: bool,
    /// The commit of the last frame for which the directory was asked about an IPv6 source.
    pub last_ipv6_query: Option<u64>,
    commit: FrameCommit,
    input: Beats,
    /// The in-line core's is checked apart.
    tap: Option<Beats>,
    last_beat: Option<([u8; 64], [u64; 3])>,
    arriving: VecDeque<Expected>,
    parsing: Timed<Expected>,
}

impl ReceiveCheck {
    pub(super) fn new(bench: &Bench, is_inline: bool) -> Result<Self, Error> {
        Ok(Self {
            finds_qps: true,
            last_ipv6_query: None,
            commit: FrameCommit::new(bench, "commit_frame")?,
            input: Beats::new(bench, "s_axis_rx")?,
            tap: (!is_inline).then(|| Beats::new(bench, "m_axis_rx")).transpose()?,
            last_beat: None,
            arriving: VecDeque::new(),
            parsing: Timed::default(),
        })
    }

    pub(super) fn will_receive(&mut self, setup: &NicSetup, frame: &[u8], flagged: bool) {
        let summary = classify_dual_stack(frame, flagged, setup.port.max_frame as usize);
        let is_intact = || summary.has_cnp_length() && icrc_is_valid(frame);
        let [_, destination] = summary.addresses();
        let may_tell = summary.qpn == 0;
        let (link_quanta, is_marked) = (global_pause(frame, setup.port.mac()), summary.ecn == Ecn::Congested as u8);
        let fate = match (summary.integrity, summary.kind, Opcode(summary.opcode)) {
            (Integrity::Errored, ..) => Fate::Errored,
            (Integrity::Oversized, ..) => Fate::Oversized,
            (Integrity::Truncated, ..) => Fate::Truncated,
            (_, Kind::Pause, _) => Fate::Pause,
            _ if link_quanta.is_some() => Fate::Pause,
            (_, kind, _) if kind != Kind::Roce => Fate::NotRoce,
            _ if destination != setup.port.address_like(destination) => Fate::UnknownDestination,
            _ if !self.finds_qps => Fate::Passed,
            (.., Opcode::CNP) if is_intact() => Fate::Cnp,
            (.., Opcode::CNP) => Fate::BadIcrc,
            (.., Opcode::NOTICE) if may_tell && is_intact() => Fate::Notice,
            (.., Opcode::COUNT) if may_tell && is_intact() => Fate::Count,
            (.., Opcode::NOTICE | Opcode::COUNT) if may_tell => Fate::BadIcrc,
            (.., opcode) if is_marked && is_connected_data(opcode) => Fate::Marked,
            _ => Fate::Passed,
        };
        let (bytes, reth_length) = (frame.len() as u32, reth_length(frame, &summary));
        let query = query(frame, summary.tagged);
        self.arriving.push_back(Expected { fate, summary, link_quanta, bytes, reth_length, query });
    }

    /// Notes a frame's last beat, and returns its times if it is a PFC or a PAUSE frame.
    pub(super) fn ended(&mut self, now: u64) -> Option<Quanta> {
        let frame = self.arriving.pop_front().expect("the MAC gives only frames that were queued");
        let quanta = (frame.fate == Fate::Pause).then(|| {
            std::array::from_fn(|place| frame.summary.quanta.get(place).copied().unwrap_or(frame.link_quanta))
        });
        self.parsing.push(now + LATENCY, frame);
        quanta
    }

    /// Checks the beat that is passed to the transport, and returns whether there is a [commit](Self::check) to check.
    #[inline]
    pub(super) fn check_beat(&mut self, cycle: &mut Cycle) -> Result<bool, Error> {
        let bench = cycle.bench;
        if let Some(tap) = self.tap.as_ref().filter(|tap| self.last_beat.is_some() || bench.get_bit(tap.tvalid)) {
            cycle.checker.same("the beat passed to the transport", &self.last_beat, &tap.beat(bench))?;
            self.last_beat = None;
        }
        if self.tap.is_some() && bench.get_bit(self.input.tvalid) {
            self.last_beat = self.input.beat(bench);
        }
        Ok(self.parsing.is_due(cycle.now) || bench.get(self.commit.fate) != Fate::None as u64)
    }

    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        numbers: &mut DirectoryCheck,
        peers: &mut DirectoryCheck,
    ) -> Result<Option<Arrival>, Error> {
        let bench = cycle.bench;
        let Some(Expected { fate, summary, link_quanta, bytes, reth_length, query }) = self.parsing.due(cycle.now)
        else {
            return cycle.checker.same("a frame", Fate::None, cycle.choice(self.commit.fate)?).map(|()| None);
        };
        numbers.was_read();
        if query.is_some() {
            peers.was_read();
        }
        if query == Some(Query::Ipv6) {
            self.last_ipv6_query = Some(cycle.now);
        }
        let (port, listed) = (&cycle.setup.port, numbers.find(Peer::local(summary.qpn)));
        let qp = listed.map_or(summary.qpn.wrapping_sub(port.qpn_base) & 0xff_ffff, u32::from);
        let context = cycle.contexts.get(qp as usize);
        let known = context.filter(|context| qp < port.qp_count && (listed.is_some() || !context.has_own_number()));
        let is_from_peer = known.is_some_and(|qp| qp.takes_from(summary.addresses()[0]));
        let fate = match fate {
            Fate::Cnp | Fate::Marked if known.is_none() => Fate::UnknownQp,
            Fate::Cnp | Fate::Marked if !is_from_peer => Fate::NotFromPeer,
            _ => fate,
        };
        cycle.checker.same("a received frame's fate", fate, cycle.choice(self.commit.fate)?)?;
        if summary.integrity == Integrity::Good && summary.kind == Kind::Roce {
            let parsed = [self.commit.qp, self.commit.opcode, self.commit.psn].map(|port| bench.get(port) as u32);
            cycle.checker.same(
                "a received frame's QP, opcode and PSN",
                [if self.finds_qps { qp } else { 0 }, summary.opcode.into(), summary.psn],
                parsed,
            )?;
            cycle.checker.same(
                "a received frame's syndrome",
                summary.syndrome.into(),
                bench.get(self.commit.syndrome),
            )?;
        }

        let is_for_qp = matches!(fate, Fate::Passed | Fate::Marked) && is_from_peer;
        let packet = is_for_qp.then(|| (qp as u16, Opcode(summary.opcode), Psn::new(summary.psn), reth_length));
        if let (Fate::Pause, Some(quanta)) = (fate, link_quanta) {
            cycle.note(format_args!("paused priority=all quanta={quanta}"));
        }
        let received = sort(cycle, fate, qp as u16, &summary);
        Ok((summary.integrity == Integrity::Good).then_some(Arrival {
            bytes,
            received,
            packet,
            syndrome: summary.syndrome,
        }))
    }
}

/// The core asks before it knows whether the frame is good, so only a second beat, the EtherType's top bit and the
/// place of the opcode count.
fn query(frame: &[u8], tagged: bool) -> Option<Query> {
    let (frame, ip) = ((frame.len() > 64).then_some(frame)?, len::ETHERNET + if tagged { len::VLAN } else { 0 });
    let (query, ip_header) = if frame[ip - 2] >> 7 == 1 { (Query::Ipv6, len::IPV6) } else { (Query::Ipv4, len::IPV4) };
    matches!(Opcode(*frame.get(ip + ip_header + len::UDP)?), Opcode::NOTICE | Opcode::COUNT).then_some(query)
}

/// What stands at the place of a RETH's length, if the frame is long enough for that with or without a tag.
fn reth_length(frame: &[u8], summary: &Summary) -> u32 {
    let ip_header = if summary.ipv6.is_some() { len::IPV6 } else { len::IPV4 };
    let end = len::ETHERNET + len::VLAN + ip_header + len::UDP + len::BTH + len::RETH;
    let field =
        frame.get(..end).and_then(|head| head[..if summary.tagged { end } else { end - len::VLAN }].last_chunk());
    field.map_or(0, |field| u32::from_be_bytes(*field))
}

/// Counts a frame, and returns what it says of congestion.
fn sort(cycle: &mut Cycle, fate: Fate, qp: u16, summary: &Summary) -> Option<Received> {
    let ([source, _], last_beat, notice) = (summary.addresses(), cycle.now - LATENCY, summary.notice);
    let tell = |told| Some(Received::Told { source, qpn: summary.psn, told, last_beat });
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
        Fate::NotFromPeer => (&mut counters.rx_not_from_peer, "not-from-peer"),
        Fate::Cnp => return Some(Received::Cnp(qp)),
        Fate::Marked => return Some(Received::Mark(qp)),
        Fate::Notice => return tell(Input::Notice(notice)),
        Fate::Count => return tell(Input::Count(Count::new(notice.load, notice.share))),
        Fate::Pause => {
            counters.rx_pause += 1;
            for (priority, quanta) in summary.quanta.iter().enumerate() {
                quanta.inspect(|quanta| cycle.note(format_args!("paused priority={priority} quanta={quanta}")));
            }
            return None;
        }
        _ => return None,
    };
    *counter += 1;
    cycle.note(format_args!("ignore {cause}"));
    None
}
