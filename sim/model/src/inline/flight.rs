//! One QP's requests in flight, as its ACKs and NAKs show them.

use super::{Class, Frame};
use crate::frame::{Opcode, len};
use crate::nic::{ReportKind, Tick};
use crate::units::Psn;

/// Fewer bytes than this wait for a later report, since the pacer has no time for one with each short frame.
pub const LEAST_REPORT: u32 = 1024;
/// Each frame moves the mean payload 2^-this of the way to its own.
pub const MEAN_SHIFT: usize = 2;
/// The core keeps times in steps of 2^this ticks, which are 16 us.
pub const STAMP_SHIFT: usize = 8;
/// An engine that goes back within so many of those steps after an answer acts on that answer, and has not timed out.
pub const PROMPT_STAMPS: u16 = 4;

fn stamp(now: Tick) -> u16 {
    (now.0 >> STAMP_SHIFT) as u16
}

/// What a received packet says of a QP's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// All up to this one have arrived.
    Ack(Psn),
    /// The peer discards what follows, until the engine goes back.
    Nak {
        /// It has missed a packet, and is not just short of a receive buffer or in error.
        is_loss: bool,
    },
}

impl Answer {
    /// That of a packet, unless it is no response or ACK. `syndrome` is the first byte after its BTH.
    pub fn of(opcode: Opcode, psn: Psn, syndrome: u8) -> Option<Self> {
        match Class::of(opcode)? {
            Class::Request => None,
            Class::Ack if syndrome >> 5 & 3 != 0 => Some(Self::Nak { is_loss: syndrome & 0x7f == 0x60 }),
            Class::Ack | Class::Response => Some(Self::Ack(psn)),
        }
    }
}

/// Counts bytes as in flight only while an answer is sure to come, so that a window never holds back the packet that
/// would draw one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flight {
    /// The bytes that have been granted and not reported as acked.
    counted: u32,
    /// The last request, unless it is acknowledged.
    sent: Option<Psn>,
    /// The same among those that ask for an answer.
    asked: Option<Psn>,
    /// The recent requests' payload.
    mean: u32,
    /// The stamp of the last answer.
    heard: Option<u16>,
    /// A NAK has come, and the engine has yet to go back.
    is_refused: bool,
    /// It has gone back, and that frame still waits. The peer will not answer those ahead of it.
    is_rewinding: bool,
}

impl Flight {
    /// Takes a grant for requests.
    pub fn grant(&mut self, allowance: u32) {
        self.counted = self.counted.wrapping_add(allowance);
    }

    /// A request is sent. Returns whether to report that its responses are expected.
    pub fn send(&mut self, frame: &Frame) -> bool {
        let payload = frame.wire_bytes - (len::ROCE_OVERHEAD + len::WIRE_OVERHEAD) as u32;
        let was_idle = self.sent.replace(frame.header.psn).is_none();
        let step = (payload as i32 - self.mean as i32) >> MEAN_SHIFT;
        self.mean = if was_idle { payload } else { self.mean.wrapping_add_signed(step) };
        self.asked = frame.header.asks.then_some(frame.header.psn).or(self.asked.filter(|_| !frame.goes_back));
        self.is_rewinding &= !frame.goes_back;
        was_idle && frame.header.is_long_read
    }

    /// The engine has begun to send requests again. Returns the loss to report, unless a NAK has shown it. Without one it
    /// may have found a gap in a READ's responses, or be making a selective repair.
    pub fn go_back(&mut self, now: Tick) -> Option<ReportKind> {
        self.is_rewinding = true;
        let is_prompt = self.heard.is_some_and(|heard| stamp(now).wrapping_sub(heard) < PROMPT_STAMPS);
        (!std::mem::take(&mut self.is_refused)).then_some(if is_prompt {
            ReportKind::Rewind
        } else {
            ReportKind::Timeout
        })
    }

    /// The connection has ended or begun.
    pub fn flush(&mut self) {
        *self = Self { counted: self.counted, ..Self::default() };
    }

    /// Must follow each of the calls above. Returns the bytes to report as acked.
    pub fn settle(&mut self) -> Option<u32> {
        if self.awaits_answer() { None } else { self.lower_to(0) }
    }

    /// Stands in for [`Self::settle`] while the core is [jammed](super::JAM_CYCLES). A peer in the same state would send
    /// no answer.
    pub fn open(&mut self) -> Option<u32> {
        self.lower_to(0)
    }

    /// Takes an answer. Returns whether to report a rewind, and the bytes to report as acked.
    pub fn answer(&mut self, now: Tick, answer: Answer) -> (bool, Option<u32>) {
        self.heard = Some(stamp(now));
        let psn = match answer {
            Answer::Ack(psn) => psn,
            Answer::Nak { is_loss } => {
                let is_new = !std::mem::replace(&mut self.is_refused, true) && !self.is_rewinding;
                return (is_loss && is_new, self.settle());
            }
        };
        self.is_refused = false;
        [&mut self.sent, &mut self.asked].into_iter().for_each(|it| _ = it.take_if(|it| it.since(psn) <= 0));
        let packets = self.sent.filter(|_| self.awaits_answer()).map_or(0, |sent| sent.since(psn).min(0xffff));
        (false, self.lower_to(packets as u32 * self.mean))
    }

    fn awaits_answer(&self) -> bool {
        self.asked.is_some() && !self.is_refused && !self.is_rewinding
    }

    fn lower_to(&mut self, in_flight: u32) -> Option<u32> {
        self.counted.checked_sub(in_flight).filter(|bytes| *bytes >= LEAST_REPORT).inspect(|_| self.counted = in_flight)
    }
}
