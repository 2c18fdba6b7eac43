//! One QP's requests, or its responses, while they wait for grants.

use std::collections::VecDeque;

use super::{Class, Header, InlineSettings};
use crate::frame::len::{MIN_FRAME, WIRE_OVERHEAD};
use crate::units::Psn;

/// A queue that owes 2^this bytes for frames that it has sent rings for no more. Only `hold_limit` leads to that.
pub const FORGIVEN_BITS: usize = 13;

/// What is kept of a frame that waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Its headers.
    pub header: Header,
    /// Its bytes on the wire.
    pub wire_bytes: u32,
    /// The priority that it is sent at.
    pub priority: u8,
    /// It is the first of a retransmission.
    pub goes_back: bool,
}

impl Frame {
    /// One of this length, without FCS.
    pub fn new(header: Header, length: usize, priority: u8) -> Self {
        Self { header, wire_bytes: (length.max(MIN_FRAME) + WIRE_OVERHEAD) as u32, priority, goes_back: false }
    }
}

/// What becomes of a frame from the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission<T> {
    /// It is an ACK with no response ahead of it, and is sent at once and for nothing, at this priority.
    Passes(u8, T),
    /// It waits.
    Waits {
        /// A doorbell is due for its bytes on the wire.
        rings: bool,
        /// It is the first of a retransmission.
        goes_back: bool,
    },
}

/// Frames in order, each with a `T` of its user's. The first is sent as soon as grants have paid for any of its bytes.
#[derive(Clone, Debug)]
pub struct Queue<T> {
    frames: VecDeque<(Frame, T)>,
    /// Their bytes on the wire.
    queued: u32,
    /// The bytes that have been rung and not granted.
    unpaid: u32,
    /// More such bytes, whose frames were discarded. The pacer takes none back, so later frames use them up.
    spare: u32,
    /// The sequence number and priority of the last frame, other than an ACK.
    newest: Option<(Psn, u8)>,
    /// The frames that came before the engine went back.
    older: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { frames: VecDeque::new(), queued: 0, unpaid: 0, spare: 0, newest: None, older: 0 }
    }
}

impl<T> Queue<T> {
    /// Takes a frame. Once the QP has served a READ, its ACKs take the responses' priority so as not to overtake them.
    pub fn admit(&mut self, settings: &InlineSettings, mut frame: Frame, item: T) -> Admission<T> {
        if frame.header.class != Class::Ack {
            let before = self.newest.replace((frame.header.psn, frame.priority));
            frame.goes_back = before.is_some_and(|(newest, _)| newest.since(frame.header.psn) >= 0);
            if frame.goes_back && settings.go_back_n == 1 {
                self.older = self.frames.len();
            }
        } else if let Some((_, priority)) = self.newest {
            frame.priority = priority;
        }
        if frame.header.class == Class::Ack && self.frames.is_empty() {
            return Admission::Passes(frame.priority, item);
        }
        let is_charged = self.unpaid.saturating_sub(self.queued) >> FORGIVEN_BITS == 0;
        let rings = is_charged && self.spare < frame.wire_bytes;
        if is_charged {
            self.unpaid += frame.wire_bytes;
            self.spare -= if rings { 0 } else { frame.wire_bytes };
        }
        self.queued += frame.wire_bytes;
        self.frames.push_back((frame, item));
        Admission::Waits { rings, goes_back: frame.goes_back }
    }

    /// Takes a grant.
    pub fn pay(&mut self, allowance: u32) {
        self.spare = self.spare.saturating_sub(allowance.saturating_sub(self.unpaid));
        self.unpaid = self.unpaid.saturating_sub(allowance);
    }

    /// The pacer has forgotten the QP's backlog, so all that waits counts as paid for.
    pub fn flush(&mut self) {
        (self.unpaid, self.spare, self.newest) = (0, 0, None);
    }

    /// Whether the first frame may be sent.
    pub fn is_paid(&self) -> bool {
        self.unpaid < self.queued
    }

    /// Whether the first frame is to be [discarded](Self::discard), because the engine has gone back since it came. Either
    /// the engine repeats it, or the peer has it already.
    pub fn is_stale(&self) -> bool {
        self.older > 0 && self.frames[0].0.header.is_repeatable()
    }

    /// The first frame.
    pub fn first(&self) -> Option<&(Frame, T)> {
        self.frames.front()
    }

    /// Takes it out, because it [is paid](Self::is_paid) or has waited for `hold_limit`.
    pub fn release(&mut self) -> Option<(Frame, T)> {
        self.older = self.older.saturating_sub(1);
        self.frames.pop_front().inspect(|(frame, _)| self.queued -= frame.wire_bytes)
    }

    /// Takes it out because it [is stale](Self::is_stale). It is not charged, unless it is paid for already.
    pub fn discard(&mut self) -> Option<(Frame, T)> {
        if let Some((frame, _)) = self.frames.front().filter(|_| !self.is_paid()) {
            (self.unpaid, self.spare) = (self.unpaid - frame.wire_bytes, self.spare + frame.wire_bytes);
        }
        self.release()
    }

    /// The bytes on the wire that wait.
    pub fn queued(&self) -> u32 {
        self.queued
    }
}
