//! Sends frames into a block.

use std::collections::VecDeque;

use super::{BEAT_BYTES, Stream};
use crate::{Bench, Error};

/// What the bytes beyond `tkeep` hold. A real MAC leaves anything there, so a block must not count on zeros.
const FILLER: u8 = 0xa5;

/// A frame in a [`FrameSource`]'s queue.
#[derive(Debug, Default)]
pub struct Queued {
    bytes: Vec<u8>,
    id: u64,
    user: u64,
    bad: bool,
}

impl Queued {
    /// Sets `tid`.
    pub fn id(&mut self, id: u64) -> &mut Self {
        self.id = id;
        self
    }

    /// Sets `tuser`, on every beat.
    pub fn user(&mut self, user: u64) -> &mut Self {
        self.user = user;
        self
    }

    /// Says whether to flag the frame as bad, with `tuser[0]` on its last beat.
    pub fn bad(&mut self, bad: bool) -> &mut Self {
        self.bad = bad;
        self
    }
}

/// A beat that a block took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Beat {
    /// It ended a frame.
    pub last: bool,
}

/// Drives a 512-bit AXI4-Stream input. `tready`, `tid` and `tuser` are used if the block has them.
pub struct FrameSource {
    stream: Stream,
    queue: VecDeque<Queued>,
    spare_buffers: Vec<Vec<u8>>,
    /// How many bytes of the first frame the block has taken.
    sent: usize,
    /// The beat on offer, which AXI requires to stay until it is taken.
    offered: Option<Beat>,
}

impl FrameSource {
    /// A source for the ports `PREFIX_tvalid`, `PREFIX_tdata` and so on.
    pub fn new(bench: &Bench, prefix: &str) -> Result<Self, Error> {
        let stream = Stream::find(bench, prefix)?;
        Ok(Self { stream, queue: VecDeque::new(), spare_buffers: Vec::new(), sent: 0, offered: None })
    }

    /// Queues a frame. An empty one is a single beat with no byte kept.
    pub fn push(&mut self, frame: &[u8]) -> &mut Queued {
        let mut bytes = self.spare_buffers.pop().unwrap_or_default();
        frame.clone_into(&mut bytes);
        let place = self.queue.len();
        self.queue.push_back(Queued { bytes, ..Queued::default() });
        &mut self.queue[place]
    }

    /// The number of frames that are not yet wholly sent.
    #[inline]
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Whether every frame has been sent.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Before a tick: offers the next beat, if there is one.
    #[inline]
    pub fn drive(&mut self, bench: &mut Bench) {
        if self.offered.is_none() {
            self.offered = self.offer(bench);
            bench.set_bit(self.stream.valid, self.offered.is_some());
        }
    }

    /// In place of [`drive`](Self::drive): offers no new beat, which leaves a gap even inside a frame.
    #[inline]
    pub fn idle(&mut self, bench: &mut Bench) {
        bench.set_bit(self.stream.valid, self.offered.is_some());
    }

    /// After a tick: the beat that the block took, if it took one.
    #[inline]
    pub fn sample(&mut self, bench: &Bench) -> Option<Beat> {
        let beat = self.offered.take_if(|_| self.stream.is_ready(bench))?;
        self.sent += BEAT_BYTES;
        if beat.last {
            self.sent = 0;
            self.spare_buffers.extend(self.queue.pop_front().map(|frame| frame.bytes));
        }
        Some(beat)
    }

    #[inline]
    fn offer(&self, bench: &mut Bench) -> Option<Beat> {
        let frame = self.queue.front()?;
        let rest = &frame.bytes[self.sent..];
        let last = rest.len() <= BEAT_BYTES;
        if let Some(whole) = rest.first_chunk::<BEAT_BYTES>() {
            bench.set_bytes(self.stream.data, whole);
            bench.set(self.stream.keep, u64::MAX);
        } else {
            let mut data = [FILLER; BEAT_BYTES];
            data[..rest.len()].copy_from_slice(rest);
            bench.set_bytes(self.stream.data, &data);
            bench.set(self.stream.keep, (1 << rest.len()) - 1);
        }
        bench.set_bit(self.stream.last, last);
        if let Some(id) = self.stream.id {
            bench.set(id, frame.id);
        }
        if let Some(user) = self.stream.user {
            bench.set(user, frame.user | u64::from(frame.bad && last));
        }
        Some(Beat { last })
    }
}
