//! The rules for moving frames from the inputs to the outputs.
//!
//! The hardware chooses the order. The model checks that each move is possible, and holds each frame to two bounds.

use weir_model::switch::{Capacity, PATIENCE, Settings, WINDOW_WORDS, stored_words};

use super::input::Input;
use super::output::Output;
use super::probe::Move;
use super::store::crossing_cycles;
use crate::Error;
use crate::checker::Checker;

/// The most frames for one output that an input has ready, and so ahead of another.
const READY_FRAMES: u64 = 6;

pub(super) struct Crossbar {
    /// The most cycles in a row for which a frame waits while nothing holds it.
    promptness: u64,
    /// The most for which it waits at all, once it is the first of its queue and has room.
    longest_wait: u64,
    /// For each output, the first cycle in which another frame can move there.
    free_at: Vec<u64>,
    /// For each input and output, the frames that have yet to move.
    unmoved: Vec<Vec<usize>>,
}

impl Crossbar {
    pub(super) fn new(capacity: &Capacity, settings: &Settings) -> Self {
        let (ports, used) = (capacity.ports() as u64, settings.ports.len());
        // The pipeline, a round of the lists, and the grants that are lost in a round of the inputs.
        let promptness = 16 + 2 * capacity.lists() as u64 + 4 * ports;
        let frame = stored_words(settings.max_frame.0 as usize) as u64 + promptness;
        // An input ends what it is reading, and then the output serves each input once.
        let turn = (PATIENCE + WINDOW_WORDS) as u64 + ports * frame;
        let longest_wait = (READY_FRAMES + 1) * ports * turn;
        Self { promptness, longest_wait, free_at: vec![0; used], unmoved: vec![vec![0; used]; used] }
    }

    /// A frame has been queued.
    pub(super) fn expect(&mut self, input: usize, output: usize) {
        self.unmoved[input][output] += 1;
    }

    /// Checks and applies what an input begins to read, if anything.
    pub(super) fn check_move(
        &mut self,
        checker: &mut Checker,
        (port, input): (usize, &mut Input),
        outputs: &mut [Output],
        seen: Option<Move>,
    ) -> Result<(), Error> {
        let (now, store) = (checker.cycle.0, &mut input.store);
        let subject = format_args!("port {port}, the frame to move");
        let Some(seen) = seen else {
            let is_in_time = store.discards.is_empty() || now <= store.discard_since + self.longest_wait;
            return if is_in_time { Ok(()) } else { Err(checker.mismatch(subject, "a discard", "none")) };
        };
        let read = match seen {
            _ if now < store.free_at => None,
            Move::Discard => {
                store.discard_since = now;
                store.discards.pop_front().map(|words| (None, words))
            }
            Move::Frame { port: output, class } => {
                let free = outputs.get_mut(output).filter(|_| now >= self.free_at[output]);
                free.and_then(|it| it.queues.get_mut(class)?.fetch(now, port)).map(|words| {
                    self.free_at[output] = now + crossing_cycles(words);
                    self.unmoved[port][output] -= 1;
                    (Some(class), words)
                })
            }
        };
        let expected = "one that waits, has room, and finds both ports free";
        let (class, words) = read.ok_or_else(|| checker.mismatch(subject, expected, format_args!("{seen:?}")))?;
        checker.checks += 1;
        store.read(now, class, words);
        Ok(())
    }

    /// Holds the first frame of each of an output's queues to the bounds. A frame is held by its input, by its output,
    /// and by any other output that its input may be waiting for.
    #[inline]
    pub(super) fn check_waits(
        &self,
        checker: &mut Checker,
        inputs: &[Input],
        (port, output): (usize, &mut Output),
    ) -> Result<(), Error> {
        let now = checker.cycle.0;
        for (class, queue) in output.queues.iter_mut().enumerate() {
            let Some(input) = queue.awaited() else {
                (queue.waited, queue.unhindered) = (0, 0);
                continue;
            };
            let mut wanted = self.unmoved[input].iter().zip(&self.free_at).filter(|(frames, _)| **frames > 0);
            let is_held = now < inputs[input].store.free_at || wanted.any(|(_, free_at)| now < *free_at);
            (queue.waited, queue.unhindered) = (queue.waited + 1, if is_held { 0 } else { queue.unhindered + 1 });
            if queue.unhindered > self.promptness || queue.waited > self.longest_wait {
                let expected = format_args!("{:?}", Move::Frame { port, class });
                return Err(checker.mismatch(format_args!("port {input}, the frame to move"), expected, "none"));
            }
        }
        Ok(())
    }
}
