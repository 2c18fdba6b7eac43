//! Selective repeat at the sender: what has become of each packet from the oldest unacknowledged one on.
//!
//! A connection's packets take one path and keep their order. So once one has arrived, all that were sent before it and
//! are not known to have arrived count as lost, a lost retransmission too.

use std::collections::{BTreeSet, VecDeque};

use super::Segment;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// With its place among the connection's transmissions.
    InFlight(u64),
    Lost,
    Arrived,
}

#[derive(Default)]
pub(super) struct Scoreboard {
    /// The oldest unacknowledged packet, which is the first of `packets`.
    base: u64,
    packets: VecDeque<(Segment, Fate)>,
    lost: BTreeSet<u64>,
    /// The packet of each transmission from `judged` on.
    transmissions: VecDeque<u64>,
    judged: u64,
    /// Every transmission before this one has arrived or never will.
    overtaken: u64,
    /// The bytes of the packets that are in flight.
    pub in_flight: u32,
}

impl Scoreboard {
    /// Takes the next new packet.
    pub(super) fn add(&mut self, segment: Segment) {
        self.packets.push_back((segment, Fate::Lost));
        self.launch(self.base + self.packets.len() as u64 - 1);
    }

    /// The oldest lost packet.
    pub(super) fn first_lost(&self) -> Option<Segment> {
        self.lost.first().map(|packet| self.packets[(packet - self.base) as usize].0)
    }

    /// That is sent again.
    pub(super) fn resend(&mut self) {
        if let Some(packet) = self.lost.pop_first() {
            self.launch(packet);
        }
    }

    fn launch(&mut self, packet: u64) {
        let (segment, fate) = &mut self.packets[(packet - self.base) as usize];
        *fate = Fate::InFlight(self.judged + self.transmissions.len() as u64);
        self.transmissions.push_back(packet);
        self.in_flight += segment.bytes();
    }

    /// Learns that a packet has arrived, and returns the bytes that this takes out of flight.
    pub(super) fn note_arrival(&mut self, packet: u64) -> u32 {
        let place = packet.checked_sub(self.base).and_then(|place| self.packets.get_mut(place as usize));
        let Some((segment, fate)) = place else { return 0 };
        let Fate::InFlight(transmission) = std::mem::replace(fate, Fate::Arrived) else {
            self.lost.remove(&packet);
            return 0;
        };
        self.overtaken = self.overtaken.max(transmission);
        self.in_flight -= segment.bytes();
        segment.bytes()
    }

    /// The same for all before `expected`, which it then forgets.
    pub(super) fn advance(&mut self, expected: u64) -> u32 {
        let first = if expected > self.base { self.note_arrival(self.base) } else { 0 };
        // Only that one was missing for sure. Any other may have been sent again after its NAK was lost.
        let overtaken = self.overtaken;
        let bytes = first + (self.base + 1..expected).map(|packet| self.note_arrival(packet)).sum::<u32>();
        self.overtaken = overtaken;
        self.packets.drain(..(expected - self.base) as usize);
        self.base = expected;
        bytes
    }

    /// Gives up on what has been overtaken, and returns its bytes.
    pub(super) fn find_losses(&mut self) -> u32 {
        let mut bytes = 0;
        while self.judged < self.overtaken
            && let Some(packet) = self.transmissions.pop_front()
        {
            if let Some(place) = packet.checked_sub(self.base)
                && let (segment, fate) = &mut self.packets[place as usize]
                && *fate == Fate::InFlight(self.judged)
            {
                *fate = Fate::Lost;
                self.lost.insert(packet);
                bytes += segment.bytes();
            }
            self.judged += 1;
        }
        self.in_flight -= bytes;
        bytes
    }

    /// The same for all that is in flight.
    pub(super) fn time_out(&mut self) -> u32 {
        self.overtaken = self.judged + self.transmissions.len() as u64;
        self.find_losses()
    }
}
