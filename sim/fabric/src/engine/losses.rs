//! When each connection lost packets, which tells a timeout that is needed from one that is not.

use std::collections::{BTreeMap, HashMap};

use weir_model::units::Time;

use super::sorter::LONGEST_SLICE;
use crate::packet::End;

/// For each connection, its first loss in each period of [`LONGEST_SLICE`]. Under `None` are those of external nodes,
/// which do not say whose packet it was.
#[derive(Default)]
pub(super) struct Losses(HashMap<Option<usize>, BTreeMap<u64, Time>>);

impl Losses {
    /// A packet on its way to an end is lost, or discarded because it follows a gap.
    pub(super) fn note(&mut self, to: Option<End>, now: Time) {
        let first = self.0.entry(to.map(End::connection)).or_default().entry(now.0 / LONGEST_SLICE.0).or_insert(now);
        *first = now.min(*first);
    }

    /// Whether an end's connection may have lost a packet since a time. Other nodes can be a slice behind, so the latest
    /// losses do not count.
    pub(super) fn has_any(&self, end: End, since: Time, now: Time) -> bool {
        let next = |key| self.0.get(&key)?.range(since.0 / LONGEST_SLICE.0..).next();
        [Some(end.connection()), None].into_iter().filter_map(next).any(|(_, &first)| first + LONGEST_SLICE <= now)
    }
}
