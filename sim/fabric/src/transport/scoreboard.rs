//! Selective repeat at the sender: what has become of each request from the oldest unacknowledged one on.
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

struct Request {
    /// Its number. A READ has one for each response, and this is the first.
    packet: u64,
    end: u64,
    segment: Segment,
    fate: Fate,
}

#[derive(Default)]
pub(super) struct Scoreboard {
    /// The oldest unacknowledged packet, which is the first of `requests`.
    pub base: u64,
    requests: VecDeque<Request>,
    lost: BTreeSet<u64>,
    /// The packet of each transmission from `judged` on.
    transmissions: VecDeque<u64>,
    judged: u64,
    /// Every transmission before this one has arrived or never will.
    overtaken: u64,
    /// The bytes of the requests that are in flight.
    pub in_flight: u32,
    /// The packets of those that have arrived.
    pub arrived: u64,
}

impl Scoreboard {
    /// Takes the next new request, whose numbers run up to `end`.
    pub(super) fn add(&mut self, segment: Segment, end: u64) {
        let packet = self.requests.back().map_or(self.base, |last| last.end);
        self.requests.push_back(Request { packet, end, segment, fate: Fate::Lost });
        self.launch(self.requests.len() - 1);
    }

    fn place_of(&self, packet: u64) -> Option<usize> {
        self.requests.binary_search_by_key(&packet, |request| request.packet).ok()
    }

    /// The oldest lost request.
    pub(super) fn first_lost(&self) -> Option<Segment> {
        Some(self.requests[self.place_of(*self.lost.first()?)?].segment)
    }

    /// That is sent again.
    pub(super) fn resend(&mut self) {
        if let Some(place) = self.lost.pop_first().and_then(|packet| self.place_of(packet)) {
            self.launch(place);
        }
    }

    fn launch(&mut self, place: usize) {
        let request = &mut self.requests[place];
        request.fate = Fate::InFlight(self.judged + self.transmissions.len() as u64);
        self.transmissions.push_back(request.packet);
        self.in_flight += request.segment.bytes();
    }

    /// Learns that a request has arrived, and returns the bytes that this takes out of flight.
    pub(super) fn note_arrival(&mut self, packet: u64) -> u32 {
        self.place_of(packet).map_or(0, |place| self.land(place))
    }

    fn land(&mut self, place: usize) -> u32 {
        let request = &mut self.requests[place];
        let fate = std::mem::replace(&mut request.fate, Fate::Arrived);
        self.arrived += if fate == Fate::Arrived { 0 } else { request.end - request.packet };
        let Fate::InFlight(transmission) = fate else {
            self.lost.remove(&request.packet);
            return 0;
        };
        self.overtaken = self.overtaken.max(transmission);
        self.in_flight -= request.segment.bytes();
        request.segment.bytes()
    }

    /// The same for all that begin before `expected`, which it then forgets.
    pub(super) fn advance(&mut self, expected: u64) -> u32 {
        let (mut bytes, mut overtaken) = (0, None);
        while self.base < expected {
            bytes += self.land(0);
            // Only the first was missing for sure. Any other may have been sent again after its NAK was lost.
            self.overtaken = *overtaken.get_or_insert(self.overtaken);
            let end = self.requests.pop_front().expect("it has just landed").end;
            (self.arrived, self.base) = (self.arrived - (end - self.base), end);
        }
        bytes
    }

    /// The same by the word of a READ's response, which overtakes nothing. It may answer the first copy of a request that
    /// was sent again, and the responses to all later requests are still to come.
    pub(super) fn advance_by_response(&mut self, expected: u64) -> u32 {
        let (overtaken, bytes) = (self.overtaken, self.advance(expected));
        self.overtaken = overtaken;
        bytes
    }

    /// Gives up on what has been overtaken, and returns its bytes.
    pub(super) fn find_losses(&mut self) -> u32 {
        let mut bytes = 0;
        while self.judged < self.overtaken
            && let Some(packet) = self.transmissions.pop_front()
        {
            bytes += self.give_up(packet, self.judged);
            self.judged += 1;
        }
        bytes
    }

    /// The same for one transmission of a packet, if that is in flight.
    fn give_up(&mut self, packet: u64, transmission: u64) -> u32 {
        if packet >= self.base
            && let Some(place) = self.place_of(packet)
            && let request = &mut self.requests[place]
            && request.fate == Fate::InFlight(transmission)
        {
            request.fate = Fate::Lost;
            self.lost.insert(packet);
            self.in_flight -= request.segment.bytes();
            return request.segment.bytes();
        }
        0
    }

    /// The same for the last that is in flight, unless another waits to be sent again. The reply to either copy of the
    /// last shows what has become of all the others.
    pub(super) fn give_up_last(&mut self) -> u32 {
        let places = (0..if self.lost.is_empty() { self.transmissions.len() } else { 0 }).rev();
        let mut bytes = places.map(|place| self.give_up(self.transmissions[place], self.judged + place as u64));
        bytes.find(|bytes| *bytes > 0).unwrap_or(0)
    }

    /// The same for all that is in flight.
    pub(super) fn time_out(&mut self) -> u32 {
        self.overtaken = self.judged + self.transmissions.len() as u64;
        self.find_losses()
    }
}
