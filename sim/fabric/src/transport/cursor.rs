//! A place in a connection's sequence of packets.

use weir_model::units::Psn;

use crate::packet::End;
use crate::{Plan, Verb};

/// A longer flow is sent as several messages, of which two are posted at a time. That keeps a message within the 2 GiB
/// that a verb allows, a QP's bytes within the NIC's 32 bits, and its packets within half of the sequence numbers.
pub(super) const MESSAGE_PACKETS: u64 = 1 << 18;

/// A place, and the flow that it is in. At a flow's end it stays with that flow until [`Self::enter`] is called.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// The packets before it.
    pub packet: u64,
    /// The same for the start and the end of its flow.
    first: u64,
    pub end: u64,
    size: u64,
    pub flow: u32,
    /// The flow's place in [`Plan::messages`].
    pub place: u32,
    /// The messages of the flows before it.
    messages: u32,
    mtu: u16,
    pub verb: Verb,
}

impl Cursor {
    pub(super) fn new(plan: &Plan, end: End) -> Self {
        Self::at(plan, plan.connections[end.connection()].messages.start, 0)
    }

    fn at(plan: &Plan, place: u32, first: u64) -> Self {
        let (index, mtu) = (plan.messages[place as usize], plan.setup().mtu);
        let flow = &plan.setup().flows[index as usize];
        let end = first + flow.packets(mtu);
        Self {
            packet: first,
            first,
            end,
            size: flow.size.0,
            flow: index,
            place,
            messages: 0,
            mtu: mtu as u16,
            verb: flow.verb,
        }
    }

    /// Goes on to the next flow if its own is at an end. There must be one.
    #[inline]
    pub(super) fn enter(&mut self, plan: &Plan) {
        if self.is_at_end() {
            *self = Self { messages: self.messages + self.own_messages(), ..Self::at(plan, self.place + 1, self.end) };
        }
    }

    /// Goes on towards `packet`, to the end of one message at most. Returns where it began, and the packets passed over.
    pub(super) fn pass_message(&mut self, plan: &Plan, packet: u64) -> Option<(Self, u64)> {
        (self.packet < packet).then(|| {
            self.enter(plan);
            let start = *self;
            self.packet = packet.min(self.message_end());
            (start, self.packet - start.packet)
        })
    }

    /// Goes back towards `packet`, through one flow at most, and returns the data passed over.
    pub(super) fn retreat(&mut self, plan: &Plan, packet: u64) -> u64 {
        if self.is_at_start() {
            let previous = Self::at(plan, self.place - 1, 0);
            let (first, messages) = (self.first - previous.end, self.messages - previous.own_messages());
            *self = Self { packet: self.first, first, end: self.first, messages, ..previous };
        }
        let from = std::mem::replace(&mut self.packet, packet.max(self.first));
        self.data_until(from)
    }

    fn own_messages(&self) -> u32 {
        (self.end - self.first).div_ceil(MESSAGE_PACKETS) as u32
    }

    /// Which of the connection's messages it is in, from 1.
    pub(super) fn message_number(&self) -> u32 {
        self.messages + ((self.packet - self.first) / MESSAGE_PACKETS) as u32 + 1
    }

    pub(super) fn is_at_start(&self) -> bool {
        self.packet == self.first
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.packet == self.end
    }

    #[inline]
    pub(super) fn starts_message(&self) -> bool {
        (self.packet - self.first).is_multiple_of(MESSAGE_PACKETS)
    }

    /// Where its message ends.
    #[inline]
    pub(super) fn message_end(&self) -> u64 {
        self.end.min(self.first + ((self.packet - self.first) | (MESSAGE_PACKETS - 1)) + 1)
    }

    /// The payload of its flow that lies before `packet`.
    #[inline]
    pub(super) fn payload_before(&self, packet: u64) -> u64 {
        self.size.min((packet - self.first) * u64::from(self.mtu))
    }

    /// The payload from here to `packet`, which is in the same flow.
    #[inline]
    pub(super) fn payload_until(&self, packet: u64) -> u64 {
        self.payload_before(packet) - self.payload_before(self.packet)
    }

    /// The same in the NIC's count.
    #[inline]
    pub(super) fn data_until(&self, packet: u64) -> u64 {
        self.payload_until(packet).max(packet - self.packet)
    }

    /// What the requester sends for those packets: their data, or a request for each READ that they complete.
    #[inline]
    pub(super) fn requests_until(&self, packet: u64) -> u64 {
        if self.verb == Verb::Read { u64::from(packet == self.message_end()) } else { self.data_until(packet) }
    }

    #[inline]
    pub(super) fn psn(&self, plan: &Plan) -> Psn {
        plan.setup().initial_psn.advanced(self.packet as u32)
    }

    /// How many packets after this place `psn` is.
    #[inline]
    pub(super) fn distance_to(&self, plan: &Plan, psn: Psn) -> i64 {
        psn.since(self.psn(plan)).into()
    }
}
