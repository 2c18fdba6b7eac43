//! Takes frames from a block.

use super::{BEAT_BYTES, Stream, protocol_error};
use crate::{Bench, Error};

/// A frame that a block sent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Received {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// `tid` on its last beat, or zero.
    pub id: u64,
    /// `tuser` on its last beat, or zero.
    pub user: u64,
    /// The cycle of its first beat.
    pub first_cycle: u64,
}

/// Reads a 512-bit AXI4-Stream output. `tready`, `tid` and `tuser` are used if the block has them.
///
/// It checks that `tkeep` is full on every beat but the last, where it is a run of low bits, and that `tvalid` stays
/// high until the beat is taken.
pub struct FrameSink {
    stream: Stream,
    prefix: String,
    frame: Received,
    in_frame: bool,
    stalled: bool,
    allows_gaps: bool,
}

impl FrameSink {
    /// A sink for the ports `PREFIX_tvalid`, `PREFIX_tdata` and so on.
    pub fn new(bench: &Bench, prefix: &str) -> Result<Self, Error> {
        let (stream, frame) = (Stream::find(bench, prefix)?, Received::default());
        Ok(Self { stream, prefix: prefix.into(), frame, in_frame: false, stalled: false, allows_gaps: true })
    }

    /// Also checks that `tvalid` stays high inside a frame, as a MAC requires.
    pub fn without_gaps(self) -> Self {
        Self { allows_gaps: false, ..self }
    }

    /// Whether a frame has begun and not ended.
    #[inline]
    pub fn in_frame(&self) -> bool {
        self.in_frame
    }

    /// Whether the block is free to offer nothing: no frame has begun, and no beat waits.
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.in_frame && !self.stalled
    }

    /// After a tick: whether the block offered a beat in it.
    #[inline]
    pub fn is_offered(&self, bench: &Bench) -> bool {
        bench.get_bit(self.stream.valid)
    }

    /// Before a tick: sets `tready`.
    #[inline]
    pub fn drive(&self, bench: &mut Bench, ready: bool) {
        if let Some(port) = self.stream.ready {
            bench.set_bit(port, ready);
        }
    }

    /// After a tick: the frame that ended in it, if one did.
    #[inline]
    pub fn sample(&mut self, bench: &Bench) -> Result<Option<&Received>, Error> {
        if self.is_offered(bench) {
            self.stalled = !self.stream.is_ready(bench);
            if self.stalled { Ok(None) } else { self.take_beat(bench) }
        } else if self.stalled {
            Err(protocol_error(bench, &self.prefix, "tvalid fell before the beat was taken".into()))
        } else if self.in_frame && !self.allows_gaps {
            Err(protocol_error(bench, &self.prefix, "tvalid fell inside a frame".into()))
        } else {
            Ok(None)
        }
    }

    fn take_beat(&mut self, bench: &Bench) -> Result<Option<&Received>, Error> {
        let (keep, last) = (bench.get(self.stream.keep), bench.get_bit(self.stream.last));
        let kept = keep.trailing_ones() as usize;
        if kept != BEAT_BYTES && !(last && kept > 0 && keep >> kept == 0) {
            let beat = if last { "the last beat" } else { "a beat before the last" };
            return Err(protocol_error(bench, &self.prefix, format!("tkeep is {keep:#x} on {beat}")));
        }
        let frame = &mut self.frame;
        if !self.in_frame {
            frame.bytes.clear();
            frame.first_cycle = bench.cycles().saturating_sub(1);
        }
        frame.bytes.extend_from_slice(&bench.get_bytes::<BEAT_BYTES>(self.stream.data));
        self.in_frame = !last;
        if !last {
            return Ok(None);
        }
        frame.bytes.truncate(frame.bytes.len() - (BEAT_BYTES - kept));
        [frame.id, frame.user] = [self.stream.id, self.stream.user].map(|port| port.map_or(0, |port| bench.get(port)));
        Ok(Some(frame))
    }
}
