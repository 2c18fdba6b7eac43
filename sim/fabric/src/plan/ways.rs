//! The round trip that a QP is set up for: that of the longest path that it takes in the run.

use weir_model::units::{Bytes, Time};
use weir_routing::Tables;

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
}

impl Plan {
    fn way_by(&self, tables: &Tables, from: End) -> Way {
        let (idle, frame) =
            (self.idle_path_by(tables, from), Bytes((self.setup.mtu + self.setup.framing.overhead()).into()));
        let least = self.setup.turnaround(Some(idle)) + PIPELINES;
        Way {
            idle,
            turnaround: self.links_by(tables, from.peer()).fold(least, |sum, link| sum + link.rate.time_for(frame)),
        }
    }

    /// An end's way, or its longest after any reroute: a window for a shorter one would not fill that.
    pub(super) fn longest_way(&self, from: End) -> Way {
        let ways = self.longest_ways.get_or_init(|| {
            let (reroutes, ends) = (self.reroutes(), || (0..2 * self.connections.len() as u32).map(End));
            if reroutes.is_empty() {
                return Vec::new();
            }
            let mut ways: Vec<_> = ends().map(|end| self.way_by(&self.tables, end)).collect();
            for tables in reroutes.into_iter().map(|time| self.tables_at(time)) {
                for (way, end) in ways.iter_mut().zip(ends()) {
                    *way = std::cmp::max_by_key(self.way_by(&tables, end), *way, |way| way.turnaround);
                }
            }
            ways
        });
        ways.get(from.index()).copied().unwrap_or_else(|| self.way_by(&self.tables, from))
    }
}
