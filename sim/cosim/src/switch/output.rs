//! The model of one output: what it may and must choose, and every beat that follows from a choice.

use std::collections::VecDeque;

use weir_model::frame::{Frame, Pfc, len};
use weir_model::switch::{self, CELL_WORDS, Capacity, Ecn, Random, Settings};
use weir_model::units::Bytes;

use super::Notices;
use super::input::Held;
use super::pauses::{Pauses, Window};
use super::probe::{Choice, Sending};
use super::queue::Queue;
use crate::Error;
use crate::checker::Checker;

/// From a beat's read to its offer on the stream.
const TRANSMIT: u64 = 5;
/// The most beats that may be read and not yet sent.
const UNDER_WAY: usize = 8;

/// What could be chosen in a cycle.
#[derive(Clone, Copy, Default)]
struct Offer {
    pfc: Window<bool>,
    notice: Window<bool>,
    /// A bit for each class.
    classes: Window<u8>,
}

/// A frame whose first beat is read.
pub(super) enum Read {
    Pfc(Pfc),
    Notice(Bytes),
    Stored { input: usize, class: usize, bytes: Bytes, queue: Bytes, marked: bool },
}

/// The frame being read.
struct Turn {
    beats_read: usize,
    pfc: Option<Pfc>,
}

pub(super) struct Output {
    port: usize,
    pub pauses: Pauses,
    pub notices: Notices,
    pub peak: Bytes,
    ecn: Ecn,
    random: Random,
    pub queues: Vec<Queue>,
    waiting: usize,
    offer: Offer,
    turn: Option<Turn>,
    /// When each beat under way is first offered.
    beats: VecDeque<u64>,
    /// Frames chosen and not yet sent.
    pub leaving: VecDeque<(Choice, Held)>,
}

impl Output {
    pub(super) fn new(capacity: &Capacity, settings: &Settings, port: usize) -> Self {
        let queue = |class| Queue::new(settings.pausable(port, class));
        Self {
            port,
            pauses: Pauses::new(settings, port),
            notices: Notices::default(),
            peak: Bytes(0),
            ecn: settings.ports[port].ecn,
            random: settings.ports[port].random,
            queues: (0..=capacity.classes()).map(queue).collect(),
            waiting: 0,
            offer: Offer::default(),
            turn: None,
            beats: VecDeque::new(),
            leaving: VecDeque::new(),
        }
    }

    pub(super) fn enqueue(&mut self, class: usize, frame: Held) {
        let queue = &mut self.queues[class];
        queue.push(frame);
        self.waiting += 1;
        if class != 0 {
            self.peak = self.peak.max(queue.bytes());
        }
    }

    /// Whether it has nothing to send, now or later.
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.waiting == 0 && self.leaving.is_empty() && self.notices.is_empty() && self.pauses.is_idle()
    }

    /// Of its data classes.
    pub(super) fn longest_queue(&self) -> Bytes {
        self.queues[1..].iter().map(Queue::bytes).max().unwrap_or_default()
    }

    /// Checks one cycle, and gives the frame that begins to be read in it.
    #[inline]
    pub(super) fn step(
        &mut self,
        checker: &mut Checker,
        seen: Sending,
        spare: &mut Vec<Vec<u8>>,
    ) -> Result<Option<Read>, Error> {
        let (now, port) = (checker.cycle.0, self.port);
        match seen.choice {
            Some(Choice::Pfc) => self.choose_pfc(checker, spare.pop().unwrap_or_default())?,
            Some(Choice::Notice) => self.choose_notice(checker)?,
            Some(Choice::Frame { input, class }) => self.choose_frame(checker, input, class)?,
            None if self.offer.pfc.must || self.offer.notice.must || self.offer.classes.must != 0 => {
                return Err(self.wrong_choice(checker, None));
            }
            None => {}
        }
        self.pauses.advance(now);

        let room = self.beats.len() < UNDER_WAY;
        let read = if room { self.read(now) } else { None };
        self.offer = if room && self.turn.is_none() { self.offer(now) } else { Offer::default() };

        let offered = self.beats.front().is_some_and(|&from| from <= now);
        let on_the_stream = self.leaving.front().filter(|_| seen.tvalid).map(|(choice, frame)| (*choice, frame.cycle));
        self.notices.check_deadlines(checker, port, on_the_stream, !self.pauses.frees(now, 0).must)?;
        if offered || seen.tvalid {
            checker.same(format_args!("port {port}, tvalid"), offered, seen.tvalid)?;
            if seen.tready {
                self.beats.pop_front();
            }
        }
        Ok(read)
    }

    #[inline]
    fn offer(&self, now: u64) -> Offer {
        let notice = if self.notices.is_ready(now) { self.pauses.frees(now, 0) } else { Window::default() };
        let mut offer = Offer { pfc: self.pauses.due(now), notice, classes: Window::default() };
        if self.waiting > 0 {
            for (class, queue) in self.queues.iter().enumerate() {
                if queue.is_ready(now) {
                    let free = self.pauses.frees(now, queue.pausable);
                    offer.classes.must |= u8::from(free.must) << class;
                    offer.classes.may |= u8::from(free.may) << class;
                }
            }
        }
        offer
    }

    fn choose_pfc(&mut self, checker: &mut Checker, mut bytes: Vec<u8>) -> Result<(), Error> {
        if !self.offer.pfc.may {
            return Err(self.wrong_choice(checker, Some(Choice::Pfc)));
        }
        checker.checks += 1;
        bytes.resize(len::MIN_FRAME, 0);
        let pfc = self.pauses.send(checker.cycle.0 - 1, &mut bytes);
        self.start(Choice::Pfc, Held { bytes, input: self.port, cycle: checker.cycle.0 - 1 }, Some(pfc));
        Ok(())
    }

    fn choose_notice(&mut self, checker: &mut Checker) -> Result<(), Error> {
        let chosen = (self.offer.notice.may && !self.offer.pfc.must).then(|| self.notices.choose()).flatten();
        let (cycle, notice) = chosen.ok_or_else(|| self.wrong_choice(checker, Some(Choice::Notice)))?;
        checker.checks += 1;
        self.start(Choice::Notice, Held { bytes: Frame::Roce(notice).to_vec(), input: self.port, cycle }, None);
        Ok(())
    }

    fn start(&mut self, choice: Choice, frame: Held, pfc: Option<Pfc>) {
        self.turn = Some(Turn { beats_read: 0, pfc });
        self.leaving.push_back((choice, frame));
    }

    /// The hardware's order counts only among data classes.
    fn choose_frame(&mut self, checker: &mut Checker, input: usize, class: usize) -> Result<(), Error> {
        let Offer { pfc, notice, classes } = self.offer;
        let allowed =
            classes.may >> class & 1 == 1 && !pfc.must && !notice.must && (class == 0 || classes.must & 1 == 0);
        let frame = allowed.then(|| self.queues[class].pop(checker.cycle.0 - 1, input)).flatten();
        let frame = frame.ok_or_else(|| self.wrong_choice(checker, Some(Choice::Frame { input, class })))?;
        checker.checks += 1;
        self.waiting -= 1;
        self.start(Choice::Frame { input, class }, Held { cycle: checker.cycle.0 - 1, ..frame }, None);

        let (port, data_classes) = (self.port, self.queues.len() - 1);
        for (other, queue) in self.queues.iter_mut().enumerate().skip(1).filter(|_| class != 0) {
            queue.passed_over =
                if other != class && classes.must >> other & 1 == 1 { queue.passed_over + 1 } else { 0 };
            let subject = format_args!("port {port}, the round of classes");
            checker.holds(queue.passed_over < data_classes, subject, format_args!("class {other}"), class)?;
        }
        Ok(())
    }

    #[cold]
    fn wrong_choice(&self, checker: &Checker, actual: Option<Choice>) -> Error {
        let Offer { pfc, notice, classes } = self.offer;
        let class = classes.must.trailing_zeros() as usize;
        let expected = match self.queues.get(class).and_then(|queue| queue.frames().next()) {
            _ if pfc.must => Some(Choice::Pfc),
            _ if notice.must => Some(Choice::Notice),
            frame => frame.map(|frame| Choice::Frame { input: frame.input, class }),
        };
        let subject = format_args!("port {}, the frame to send", self.port);
        checker.mismatch(subject, format_args!("{expected:?}"), format_args!("{actual:?}"))
    }

    #[inline]
    fn read(&mut self, now: u64) -> Option<Read> {
        let (turn, (choice, frame)) = (self.turn.as_mut()?, self.leaving.back_mut()?);
        let read = match *choice {
            _ if turn.beats_read > 0 => None,
            Choice::Pfc => turn.pfc.map(Read::Pfc),
            Choice::Notice => {
                self.notices.read();
                Some(Read::Notice(frame.len()))
            }
            Choice::Frame { input, class } => {
                self.queues[class].begin(now, frame.len());
                let queue = self.queues[class].bytes();
                let marked =
                    class != 0 && self.ecn.marks(queue, self.random.draw()) && switch::mark_frame(&mut frame.bytes);
                Some(Read::Stored { input, class, bytes: frame.len(), queue, marked })
            }
        };
        self.beats.push_back(now + TRANSMIT);
        turn.beats_read += 1;
        let ends = turn.beats_read == frame.words();
        if let Choice::Frame { class, .. } = *choice
            && (ends || turn.beats_read.is_multiple_of(CELL_WORDS))
        {
            self.queues[class].free_cell();
        }
        self.turn.take_if(|_| ends);
        read
    }
}
