//! The algorithms of one run, with their types erased, and the state and feedback that they keep.

use std::fmt::Debug;
use std::sync::Arc;

use slab::Slab;
use weir_model::frame::{Count, Notice};
use weir_model::units::{Bytes, Rate, Time};

use super::dart::Dart;
use super::dcqcn::ReactionPoint;
use super::encc::Encc;
use super::{Ack, Algorithm, Delivery, Hop, Path, Sent, Throttle};
use crate::{Control, Framing, Plan};

/// What a [`Note`]'s four bits can tell apart, less "none", DCQCN, ENCC and Dart.
pub(crate) const MAX_PLUGINS: usize = 12;

/// The laws that come before the added ones.
const OWN: usize = 3;

/// An algorithm, counted from 1, and a place in one of its tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Handle(u32);

impl Handle {
    fn new(law: usize, place: usize) -> Self {
        assert!(place < 1 << 28, "an algorithm has 2^28 packets in flight");
        Self((place << 4 | law) as u32)
    }

    fn law(self) -> usize {
        self.0 as usize % 16
    }

    fn place(self) -> usize {
        self.0 as usize / 16
    }
}

/// Where a packet's feedback is kept. Whoever holds the last copy hands it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Note(Handle);

impl Note {
    pub const NONE: Self = Self(Handle(0));
}

/// Where a sender's state is kept.
#[derive(Clone, Copy)]
pub(crate) struct Seat(Handle);

/// A data packet's passage through a switch's port.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passage {
    pub note: Note,
    /// For the switch to find the packet by.
    pub slot: u32,
    pub now: Time,
    pub sent: u64,
    pub queue: u64,
}

/// An algorithm in a setup.
#[derive(Clone, Debug)]
pub(crate) struct Plugin {
    pub name: String,
    pub hears_acks: bool,
    pub hears_cnps: bool,
    hears_switches: bool,
    parameters: Arc<dyn Parameters>,
}

impl Plugin {
    pub fn new<A: Algorithm>(name: String, algorithm: A) -> Self {
        Self {
            name,
            hears_acks: A::HEARS_ACKS,
            hears_cnps: A::HEARS_CNPS,
            hears_switches: A::HEARS_ACKS && A::HEARS_SWITCHES,
            parameters: Arc::new(algorithm),
        }
    }

    pub fn check(&self) -> Result<(), String> {
        self.parameters.verdict()
    }

    pub fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        self.parameters.values(path)
    }

    pub fn header(&self, framing: Framing) -> u16 {
        self.parameters.header_len(framing)
    }
}

trait Parameters: Debug + Send + Sync {
    fn verdict(&self) -> Result<(), String>;
    fn values(&self, path: &Path) -> Vec<(&'static str, String)>;
    fn header_len(&self, framing: Framing) -> u16;
    fn instance(&self, law: usize, connections: usize, ports: usize) -> Box<dyn Law>;
}

impl<A: Algorithm> Parameters for A {
    fn verdict(&self) -> Result<(), String> {
        self.check()
    }

    fn values(&self, path: &Path) -> Vec<(&'static str, String)> {
        self.parameters(path)
    }

    fn header_len(&self, framing: Framing) -> u16 {
        self.header(framing)
    }

    fn instance(&self, law: usize, connections: usize, ports: usize) -> Box<dyn Law> {
        Box::new(Instance {
            algorithm: self.clone(),
            law,
            senders: Slab::new(),
            receivers: (0..connections).map(|_| A::Receiver::default()).collect(),
            ports: (0..ports).map(|_| A::Port::default()).collect(),
            notes: Vec::new(),
            free_notes: Vec::new(),
        })
    }
}

/// [`Algorithm`]'s hooks, on state that is named by its place. A sender's say whether they have changed the throttle:
/// here the compiler can see that most do not.
pub(crate) trait Law: Send {
    fn start(&mut self, path: &Path, throttle: &mut Throttle) -> Seat;
    fn stop(&mut self, seat: Seat);
    fn on_send(&mut self, seat: Seat, sent: &Sent, throttle: &mut Throttle) -> (Note, bool);
    /// Takes those of the passages that are its own.
    fn on_forward(&mut self, port: usize, rate: Rate, passages: &[Passage]);
    fn on_receive(&mut self, connection: usize, delivery: &Delivery, note: Note);
    /// Also takes the note back.
    fn on_ack(&mut self, seat: Seat, ack: &Ack, note: Note, throttle: &mut Throttle) -> bool;
    fn on_cnp(&mut self, seat: Seat, now: Time, throttle: &mut Throttle) -> bool;
    fn on_notice(&mut self, seat: Seat, notice: Notice, throttle: &mut Throttle) -> bool;
    fn on_count(&mut self, seat: Seat, count: Count, throttle: &mut Throttle) -> bool;
    fn on_loss(&mut self, seat: Seat, now: Time, throttle: &mut Throttle) -> bool;
    fn on_timer(&mut self, seat: Seat, now: Time, throttle: &mut Throttle) -> bool;
    fn discard(&mut self, note: Note);
    #[cfg(test)]
    fn notes_out(&self) -> usize;
}

struct Instance<A: Algorithm> {
    algorithm: A,
    law: usize,
    senders: Slab<A::Sender>,
    receivers: Vec<A::Receiver>,
    ports: Vec<A::Port>,
    notes: Vec<A::Feedback>,
    free_notes: Vec<Note>,
}

#[inline(always)]
fn changes(throttle: &mut Throttle, hook: impl FnOnce(&mut Throttle)) -> bool {
    let before = *throttle;
    hook(throttle);
    *throttle != before
}

impl<A: Algorithm> Law for Instance<A> {
    fn start(&mut self, path: &Path, throttle: &mut Throttle) -> Seat {
        Seat(Handle::new(self.law, self.senders.insert(self.algorithm.start(path, throttle))))
    }

    fn stop(&mut self, seat: Seat) {
        self.senders.remove(seat.0.place());
    }

    fn on_send(&mut self, seat: Seat, sent: &Sent, throttle: &mut Throttle) -> (Note, bool) {
        let sender = &mut self.senders[seat.0.place()];
        if !A::HEARS_ACKS {
            return (
                Note::NONE,
                changes(throttle, |throttle| {
                    self.algorithm.on_send(sender, sent, &mut A::Feedback::default(), throttle)
                }),
            );
        }
        let note = self.free_notes.pop().unwrap_or_else(|| {
            self.notes.push(A::Feedback::default());
            Note(Handle::new(self.law, self.notes.len() - 1))
        });
        (
            note,
            changes(throttle, |throttle| {
                self.algorithm.on_send(sender, sent, &mut self.notes[note.0.place()], throttle)
            }),
        )
    }

    fn on_forward(&mut self, port: usize, rate: Rate, passages: &[Passage]) {
        let (port, notes) = (&mut self.ports[port], &mut self.notes[..]);
        for &Passage { note, now, sent, queue, .. } in
            passages.iter().filter(|passage| passage.note.0.law() == self.law)
        {
            let hop = Hop { now, rate, sent: Bytes(sent), queue: Bytes(queue) };
            self.algorithm.on_forward(port, &hop, &mut notes[note.0.place()]);
        }
    }

    fn on_receive(&mut self, connection: usize, delivery: &Delivery, note: Note) {
        self.algorithm.on_receive(&mut self.receivers[connection], delivery, &mut self.notes[note.0.place()]);
    }

    fn on_ack(&mut self, seat: Seat, ack: &Ack, note: Note, throttle: &mut Throttle) -> bool {
        let (sender, feedback) = (&mut self.senders[seat.0.place()], &self.notes[note.0.place()]);
        let is_changed = changes(throttle, |throttle| self.algorithm.on_ack(sender, ack, feedback, throttle));
        self.discard(note);
        is_changed
    }

    fn on_cnp(&mut self, seat: Seat, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_cnp(&mut self.senders[seat.0.place()], now, throttle))
    }

    fn on_notice(&mut self, seat: Seat, notice: Notice, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_notice(&mut self.senders[seat.0.place()], notice, throttle))
    }

    fn on_count(&mut self, seat: Seat, count: Count, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_count(&mut self.senders[seat.0.place()], count, throttle))
    }

    fn on_loss(&mut self, seat: Seat, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_loss(&mut self.senders[seat.0.place()], now, throttle))
    }

    fn on_timer(&mut self, seat: Seat, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_timer(&mut self.senders[seat.0.place()], now, throttle))
    }

    fn discard(&mut self, note: Note) {
        self.notes[note.0.place()] = A::Feedback::default();
        self.free_notes.push(note);
    }

    #[cfg(test)]
    fn notes_out(&self) -> usize {
        self.notes.len() - self.free_notes.len()
    }
}

/// DCQCN, ENCC, Dart, and then the setup's added algorithms.
pub(crate) struct Laws {
    all: Vec<Box<dyn Law>>,
    pub hear_switches: bool,
}

impl Laws {
    pub fn new(plan: &Plan, ports: usize) -> Self {
        let dcqcn = ReactionPoint::new(plan.setup());
        let encc = Encc { settings: plan.setup().encc, dcqcn: dcqcn.clone() };
        let dart = Dart { round_trip: plan.dart_round_trip(), dcqcn: dcqcn.clone() };
        let all = [&dcqcn as &dyn Parameters, &encc, &dart]
            .into_iter()
            .chain(plan.setup().plugins.iter().map(|plugin| &*plugin.parameters));
        let all =
            all.zip(1..).map(|(parameters, law)| parameters.instance(law, plan.connections.len(), ports)).collect();
        Self { all, hear_switches: plan.setup().plugins.iter().any(|plugin| plugin.hears_switches) }
    }

    /// Seats a sender, unless its rate never changes.
    pub fn start(&mut self, control: Control, path: &Path, throttle: &mut Throttle) -> Option<Seat> {
        let index = match control {
            Control::None | Control::Fixed(_) => return None,
            Control::Dcqcn => 0,
            Control::Encc => 1,
            Control::Dart => 2,
            Control::Plugin(id) => OWN + id.0,
        };
        Some(self.all[index].start(path, throttle))
    }

    #[inline]
    pub fn of_seat(&mut self, seat: Seat) -> &mut dyn Law {
        &mut *self.all[seat.0.law() - 1]
    }

    #[inline]
    pub fn of_note(&mut self, note: Note) -> Option<&mut dyn Law> {
        Some(&mut **self.all.get_mut(note.0.law().wrapping_sub(1))?)
    }

    /// Tells of passages through a port, which is numbered across the fabric.
    #[inline]
    pub fn on_forward(&mut self, port: usize, rate: Rate, passages: &[Passage]) {
        if self.hear_switches {
            self.all[OWN..].iter_mut().for_each(|law| law.on_forward(port, rate, passages));
        }
    }

    #[inline]
    pub fn discard(&mut self, note: Note) {
        if let Some(law) = self.of_note(note) {
            law.discard(note);
        }
    }

    #[cfg(test)]
    pub fn notes_out(&self) -> usize {
        self.all.iter().map(|law| law.notes_out()).sum()
    }
}
