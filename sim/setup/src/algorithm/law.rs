//! An algorithm at work in one region of a fabric, with its types erased, and the state and feedback that it keeps.

use std::any::Any;

use slab::Slab;
use weir_model::frame::{Count, Notice};
use weir_model::units::{Bytes, Rate, Time};

use super::{Ack, Algorithm, Delivery, Hop, Path, Reported, Sent, Throttle};

/// The most algorithms that can have flows in one run: what a handle's four bits tell apart, less "none".
pub const MAX_LAWS: usize = 15;

/// An algorithm, counted from 1, and a place in one of its tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Handle(u32);

impl Handle {
    #[inline]
    fn new(law: usize, place: usize) -> Self {
        assert!(place < 1 << 28, "an algorithm has 2^28 packets in flight");
        Self((place << 4 | law) as u32)
    }

    #[inline]
    fn law(self) -> usize {
        self.0 as usize % 16
    }

    #[inline]
    fn place(self) -> usize {
        self.0 as usize / 16
    }
}

/// Where a packet's feedback is kept in the region that the packet is in. Whoever holds the last copy hands it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FeedbackHandle(Handle);

impl FeedbackHandle {
    /// That of a packet without feedback.
    pub const NONE: Self = Self(Handle(0));

    /// The number of the law that keeps it, or 0.
    #[inline]
    pub fn law(self) -> usize {
        self.0.law()
    }
}

/// Where a sender's state is kept.
#[derive(Clone, Copy)]
pub struct SenderHandle(Handle);

impl SenderHandle {
    /// The number of the law that keeps it.
    #[inline]
    pub fn law(self) -> usize {
        self.0.law()
    }
}

/// A data packet's way through a switch's port: a [`Hop`], as the switch writes it down.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs, reason = "the other fields are a hop's")]
pub struct HopRecord {
    /// The packet's feedback.
    pub feedback: FeedbackHandle,
    /// For the switch to find the packet by.
    pub slot: u32,
    pub now: Time,
    pub sent: u64,
    pub queue: u64,
}

/// [`Algorithm`]'s hooks, on state that is named by its place. A sender's say whether they have changed the throttle:
/// here the compiler can see that most do not.
#[allow(missing_docs, reason = "the trait describes them")]
pub trait Law: Send {
    fn start(&mut self, path: &Path, throttle: &mut Throttle) -> SenderHandle;
    fn stop(&mut self, sender: SenderHandle);
    fn on_send(&mut self, sender: SenderHandle, sent: &Sent, throttle: &mut Throttle) -> (FeedbackHandle, bool);
    /// Takes those of the hops that are its own.
    fn on_forward(&mut self, port: usize, rate: Rate, hops: &[HopRecord]);
    fn on_receive(&mut self, connection: usize, delivery: &Delivery, handle: FeedbackHandle);
    /// Also takes the feedback back.
    fn on_ack(&mut self, sender: SenderHandle, ack: &Ack, handle: FeedbackHandle, throttle: &mut Throttle) -> bool;
    fn on_report(&mut self, sender: SenderHandle, report: &Reported, throttle: &mut Throttle) -> bool;
    fn on_cnp(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool;
    fn on_notice(&mut self, sender: SenderHandle, notice: Notice, throttle: &mut Throttle) -> bool;
    fn on_count(&mut self, sender: SenderHandle, count: Count, throttle: &mut Throttle) -> bool;
    fn on_loss(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool;
    fn on_timeout(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool;
    fn on_timer(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool;
    fn discard(&mut self, handle: FeedbackHandle);
    /// Gives up the feedback of a packet that leaves its region.
    fn give(&mut self, handle: FeedbackHandle) -> Box<dyn Any + Send>;
    /// Keeps what the same law in another region has given up.
    fn keep(&mut self, feedback: Box<dyn Any + Send>) -> FeedbackHandle;
    /// How many packets have feedback that has not been handed back.
    fn feedback_in_flight(&self) -> usize;
    /// Of all its senders so far, the first in the order of text.
    fn fault(&self) -> Option<String>;
}

pub(super) struct Instance<A: Algorithm> {
    algorithm: A,
    law: usize,
    senders: Slab<A::Sender>,
    receivers: Vec<A::Receiver>,
    ports: Vec<A::Port>,
    feedback: Vec<A::Feedback>,
    free: Vec<FeedbackHandle>,
    /// That of the senders that have stopped.
    fault: Option<String>,
}

impl<A: Algorithm> Instance<A> {
    pub(super) fn new(algorithm: A, law: usize, connections: usize, ports: usize) -> Self {
        Self {
            algorithm,
            law,
            senders: Slab::new(),
            receivers: (0..connections).map(|_| A::Receiver::default()).collect(),
            ports: (0..ports).map(|_| A::Port::default()).collect(),
            feedback: Vec::new(),
            free: Vec::new(),
            fault: None,
        }
    }

    /// A place that holds the default feedback.
    #[inline]
    fn vacancy(&mut self) -> FeedbackHandle {
        self.free.pop().unwrap_or_else(|| {
            self.feedback.push(A::Feedback::default());
            FeedbackHandle(Handle::new(self.law, self.feedback.len() - 1))
        })
    }
}

#[inline(always)]
fn changes(throttle: &mut Throttle, hook: impl FnOnce(&mut Throttle)) -> bool {
    let before = *throttle;
    hook(throttle);
    *throttle != before
}

impl<A: Algorithm> Law for Instance<A> {
    fn start(&mut self, path: &Path, throttle: &mut Throttle) -> SenderHandle {
        SenderHandle(Handle::new(self.law, self.senders.insert(self.algorithm.start(path, throttle))))
    }

    fn stop(&mut self, sender: SenderHandle) {
        let fault = self.algorithm.fault(&self.senders.remove(sender.0.place()));
        self.fault = self.fault.take().into_iter().chain(fault).min();
    }

    fn on_send(&mut self, sender: SenderHandle, sent: &Sent, throttle: &mut Throttle) -> (FeedbackHandle, bool) {
        let (handle, mut unheard) =
            (if A::HEARS_ACKS { self.vacancy() } else { FeedbackHandle::NONE }, Default::default());
        let feedback = if A::HEARS_ACKS { &mut self.feedback[handle.0.place()] } else { &mut unheard };
        let sender = &mut self.senders[sender.0.place()];
        (handle, changes(throttle, |throttle| self.algorithm.on_send(sender, sent, feedback, throttle)))
    }

    fn on_forward(&mut self, port: usize, rate: Rate, hops: &[HopRecord]) {
        let (port, feedback) = (&mut self.ports[port], &mut self.feedback[..]);
        for &HopRecord { feedback: handle, now, sent, queue, .. } in
            hops.iter().filter(|hop| hop.feedback.0.law() == self.law)
        {
            let hop = Hop { now, rate, sent: Bytes(sent), queue: Bytes(queue) };
            self.algorithm.on_forward(port, &hop, &mut feedback[handle.0.place()]);
        }
    }

    fn on_receive(&mut self, connection: usize, delivery: &Delivery, handle: FeedbackHandle) {
        self.algorithm.on_receive(&mut self.receivers[connection], delivery, &mut self.feedback[handle.0.place()]);
    }

    fn on_ack(&mut self, sender: SenderHandle, ack: &Ack, handle: FeedbackHandle, throttle: &mut Throttle) -> bool {
        let (sender, feedback) = (&mut self.senders[sender.0.place()], &self.feedback[handle.0.place()]);
        let is_changed = changes(throttle, |throttle| self.algorithm.on_ack(sender, ack, feedback, throttle));
        self.discard(handle);
        is_changed
    }

    fn on_report(&mut self, sender: SenderHandle, report: &Reported, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_report(&mut self.senders[sender.0.place()], report, throttle))
    }

    fn on_cnp(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_cnp(&mut self.senders[sender.0.place()], now, throttle))
    }

    fn on_notice(&mut self, sender: SenderHandle, notice: Notice, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_notice(&mut self.senders[sender.0.place()], notice, throttle))
    }

    fn on_count(&mut self, sender: SenderHandle, count: Count, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_count(&mut self.senders[sender.0.place()], count, throttle))
    }

    fn on_loss(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_loss(&mut self.senders[sender.0.place()], now, throttle))
    }

    fn on_timeout(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_timeout(&mut self.senders[sender.0.place()], now, throttle))
    }

    fn on_timer(&mut self, sender: SenderHandle, now: Time, throttle: &mut Throttle) -> bool {
        changes(throttle, |throttle| self.algorithm.on_timer(&mut self.senders[sender.0.place()], now, throttle))
    }

    fn discard(&mut self, handle: FeedbackHandle) {
        self.feedback[handle.0.place()] = A::Feedback::default();
        self.free.push(handle);
    }

    fn give(&mut self, handle: FeedbackHandle) -> Box<dyn Any + Send> {
        self.free.push(handle);
        Box::new(std::mem::take(&mut self.feedback[handle.0.place()]))
    }

    fn keep(&mut self, feedback: Box<dyn Any + Send>) -> FeedbackHandle {
        let handle = self.vacancy();
        self.feedback[handle.0.place()] = *feedback.downcast().expect("it is from the same algorithm");
        handle
    }

    fn feedback_in_flight(&self) -> usize {
        self.feedback.len() - self.free.len()
    }

    fn fault(&self) -> Option<String> {
        self.senders.iter().filter_map(|(_, sender)| self.algorithm.fault(sender)).chain(self.fault.clone()).min()
    }
}
