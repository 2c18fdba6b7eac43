//! The round trip that a QP is set up for: that of the longest path that it takes in the run.

use weir_model::units::{Bytes, Time};
use weir_routing::Link;

use super::Plan;
use crate::IdlePath;
use crate::packet::End;

/// What the cores' pipelines and an ACK's time on the wire add to a round trip.
const PIPELINES: Time = Time::ns(500);

/// One path of an end's packets and of their ACKs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub idle: IdlePath,
    /// As [`Path::turnaround`](weir_setup::algorithm::Path::turnaround).
    pub turnaround: Time,
    pub switches: usize,
}

impl Way {
    /// Makes it do for another path too, which may be longer and yet hold less.
    fn cover(&mut self, Self { idle, turnaround, switches }: Self) {
        self.idle.round_trip = self.idle.round_trip.max(idle.round_trip);
        self.idle.bottleneck = self.idle.bottleneck.min(idle.bottleneck);
        self.idle.window = self.idle.window.max(idle.window);
        self.turnaround = self.turnaround.max(turnaround);
        self.switches = self.switches.max(switches);
    }
}

impl Plan {
    /// Those of each connection's two ends.
    pub(super) fn plan_ways(&self) -> Vec<[Way; 2]> {
        let mut links = [Vec::new(), Vec::new()];
        let of_connection = |connection| {
            let requester = End::requester(connection);
            let mut ways = self.all_tables().map(|tables| {
                for (links, from) in links.iter_mut().zip([requester, requester.peer()]) {
                    links.clear();
                    links.extend(self.links_by(tables, from));
                }
                [self.way_over(&links[0], &links[1]), self.way_over(&links[1], &links[0])]
            });
            let mut longest = ways.next().expect("there are tables before any reroute");
            ways.for_each(|ways| longest.iter_mut().zip(ways).for_each(|(longest, way)| longest.cover(way)));
            longest
        };
        (0..self.connections.len()).map(of_connection).collect()
    }

    fn way_over(&self, there: &[Link], back: &[Link]) -> Way {
        let delay = back.iter().fold(Time(0), |sum, link| sum + link.delay);
        let idle = IdlePath::of(there.iter().copied(), delay, self.setup.mtu);
        let frame = Bytes((self.setup.mtu + self.setup.framing.overhead()).into());
        let least = self.setup.turnaround(Some(idle)) + PIPELINES;
        let turnaround = back.iter().fold(least, |sum, link| sum + link.rate.time_for(frame));
        Way { idle, turnaround, switches: there.len().saturating_sub(1) }
    }

    /// An end's way, or its longest after any reroute: a window for a shorter one would not fill that.
    pub(super) fn longest_way(&self, from: End) -> Way {
        self.ways[from.connection()][from.side()]
    }
}
