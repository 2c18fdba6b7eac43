//! An Ethernet MAC, which holds a core's port to its line rate.

use crate::Error;
use std::collections::VecDeque;
use weir_bench::{Beat, Bench, FrameSink, FrameSource, Received};
use weir_model::frame::len::WIRE_OVERHEAD;
use weir_model::units::{Cycles, Rate};

/// Times here are cycles with this many bits of fraction.
const FRACTION: u32 = 20;

/// How far ahead of the wire the MAC takes beats.
const LOOKAHEAD: u128 = 3 << FRACTION;

/// What crossed the MAC's ports in one cycle.
pub(crate) struct Crossed<'a> {
    /// The beat that the core received.
    pub received: Option<Beat>,
    /// The frame whose last beat the core sent, and the cycle in which it began on the wire.
    pub sent: Option<(&'a Received, Cycles)>,
}

/// Gives a core each frame as a burst of beats, with starts no closer than on the wire, and takes beats at the line rate.
pub(crate) struct Mac {
    /// It takes no beat, even if the wire has room.
    pub is_stalled: bool,
    source: FrameSource,
    sink: FrameSink,
    byte_time: u128,
    /// The lengths of the queued frames that have not begun.
    lengths: VecDeque<usize>,
    receiving: bool,
    rx_free: u128,
    ready: bool,
    /// It has set `tready` and cleared `tvalid`, and has no frame in either direction.
    is_at_rest: bool,
    tx_start: u128,
    tx_free: u128,
}

impl Mac {
    /// A MAC on the streams with these prefixes, for a clock of `hertz`.
    pub(crate) fn new(bench: &Bench, rx: &str, tx: &str, rate: Rate, hertz: u64) -> Result<Self, Error> {
        Ok(Self {
            is_stalled: false,
            source: FrameSource::new(bench, rx)?,
            sink: FrameSink::new(bench, tx)?.without_gaps(),
            byte_time: (((8 * hertz) << FRACTION) / rate.0).into(),
            lengths: VecDeque::new(),
            receiving: false,
            rx_free: 0,
            ready: false,
            is_at_rest: false,
            tx_start: 0,
            tx_free: 0,
        })
    }

    /// Queues a frame for the core, `flagged` as bad or not.
    pub(crate) fn receive(&mut self, frame: &[u8], flagged: bool) {
        self.source.push(frame).bad(flagged);
        self.lengths.push_back(frame.len());
        self.is_at_rest = false;
    }

    /// The frames that the core has yet to receive in full.
    pub(crate) fn backlog(&self) -> usize {
        self.source.len()
    }

    /// Whether the last [`drive`](Self::drive) set `tready`.
    pub(crate) fn is_ready(&self) -> bool {
        self.ready
    }

    /// Whether a cycle in which the core offers no beat needs no [`sample`](Self::sample).
    #[inline]
    pub(crate) fn is_at_rest(&self) -> bool {
        self.is_at_rest
    }

    /// Before a tick.
    #[inline]
    pub(crate) fn drive(&mut self, bench: &mut Bench) {
        if !self.is_at_rest || self.is_stalled {
            self.set_ports(bench);
        }
    }

    fn set_ports(&mut self, bench: &mut Bench) {
        let now = u128::from(bench.cycles()) << FRACTION;
        if !self.receiving
            && self.rx_free <= now
            && let Some(length) = self.lengths.pop_front()
        {
            // A frame that only waited for the next cycle keeps its place on the wire.
            let start = if now - self.rx_free < 1 << FRACTION { self.rx_free } else { now };
            self.rx_free = start + (length + WIRE_OVERHEAD) as u128 * self.byte_time;
            self.receiving = true;
        }
        if self.receiving {
            self.source.drive(bench)
        } else {
            self.source.idle(bench)
        }
        self.ready = !self.is_stalled && self.tx_free <= now + LOOKAHEAD;
        self.sink.drive(bench, self.ready);
        self.is_at_rest = self.ready && self.source.is_empty() && self.sink.is_idle();
    }

    /// After a tick.
    #[inline]
    pub(crate) fn sample(&mut self, bench: &Bench) -> Result<Crossed<'_>, Error> {
        if self.is_at_rest && !self.sink.is_offered(bench) {
            return Ok(Crossed { received: None, sent: None });
        }
        self.is_at_rest = false;
        let received = self.source.sample(bench);
        self.receiving &= !received.is_some_and(|beat| beat.last);
        if !self.ready {
            self.sink.sample(bench)?;
            return Ok(Crossed { received, sent: None });
        }
        if self.sink.in_frame() {
            self.tx_free += 64 * self.byte_time;
        } else {
            self.tx_start = self.tx_free.max(u128::from(bench.cycles() - 1) << FRACTION);
            self.tx_free = self.tx_start;
        }
        let sent = self.sink.sample(bench)?.map(|frame| {
            self.tx_free = self.tx_start + (frame.bytes.len() + WIRE_OVERHEAD) as u128 * self.byte_time;
            (frame, Cycles((self.tx_start >> FRACTION) as u64))
        });
        Ok(Crossed { received, sent })
    }
}
