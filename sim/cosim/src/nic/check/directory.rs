//! Which QP a peer, or a local QP number, stands for.

use super::owed::{Owed, Timed};
use super::{Cycle, is_open};
use crate::Error;
use weir_bench::{Bench, Port};
use weir_cores::nic::DirectoryCommit;
use weir_law::Algorithms;
use weir_model::nic::directory::{Directory, Keys, Peer};
use weir_model::nic::{PortSettings, QpSettings};

#[derive(Clone, Copy, Debug)]
enum Change {
    Remove(u16),
    Insert(u16, Peer),
    Reserve(u16, Peer),
}

impl Change {
    fn apply(self, directory: &mut Directory) -> DirectoryCommit {
        let outcome = match self {
            Self::Remove(qp) => {
                directory.remove(qp);
                return DirectoryCommit::Removed;
            }
            Self::Insert(qp, key) => directory.insert(qp, key),
            Self::Reserve(qp, key) => directory.reserve(qp, key),
        };
        if outcome.is_ok() { DirectoryCommit::Listed } else { DirectoryCommit::Overflow }
    }
}

pub(super) struct DirectoryCheck {
    keys: Keys,
    name: &'static str,
    commit: Port,
    /// From the cycle in which a frame reads the table to its commit.
    age: u64,
    directory: Directory,
    changes: Owed<Change>,
    /// The table as the frame that commits now has read it, and the changes since.
    seen: Directory,
    unseen: Timed<Change>,
}

impl DirectoryCheck {
    pub(super) fn new(bench: &Bench, keys: Keys) -> Result<Self, Error> {
        let (name, port, age) = match keys {
            Keys::Numbers => ("the table of numbers", "commit_numbers", 7),
            _ => ("the directory", "commit_directory", 6),
        };
        let (commit, [directory, seen]) = (bench.port(port)?, Default::default());
        Ok(Self { keys, name, commit, age, directory, changes: Owed::default(), seen, unseen: Timed::default() })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.directory = Directory::of(self.keys, qps);
        self.seen = self.directory.clone();
    }

    pub(super) fn will_list_peer(&mut self, qp: &QpSettings, algorithms: &Algorithms) {
        self.changes.push(Change::Remove(qp.qp_load as u16));
        if algorithms.lists(qp) {
            self.changes.push(Change::Insert(qp.qp_load as u16, Peer::of(qp)));
        }
    }

    pub(super) fn will_list_number(&mut self, port: &PortSettings, qp: &QpSettings) {
        let (index, number) = (qp.qp_load as u16, Peer::local(qp.number(port)));
        if qp.has_own_number() && self.directory.find(number) == Some(index) {
            return;
        }
        self.changes.push(Change::Remove(index));
        if is_open(qp) {
            let change = if qp.has_own_number() { Change::Insert } else { Change::Reserve };
            self.changes.push(change(index, number));
        }
    }

    /// The frame that commits now has taken the table's time.
    pub(super) fn was_read(&mut self) {
        self.changes.excuse_cycles(if self.keys == Keys::Peers { 3 } else { 1 });
    }

    /// What that frame has found.
    pub(super) fn find(&self, key: Peer) -> Option<u16> {
        self.seen.find(key)
    }

    /// Returns whether a QP has overflowed.
    #[inline]
    pub(super) fn check(&mut self, cycle: &mut Cycle) -> Result<bool, Error> {
        if let Some(change) = self.unseen.due(cycle.now) {
            change.apply(&mut self.seen);
        }
        if cycle.bench.get(self.commit) == DirectoryCommit::None as u64 {
            return self.changes.wait(cycle, self.name).map(|()| false);
        }
        let committed = cycle.choice(self.commit)?;
        let change = self.changes.take(cycle, self.name, committed)?;
        self.unseen.push(cycle.now + self.age, change);
        let expected = change.apply(&mut self.directory);
        if let (DirectoryCommit::Overflow, Change::Insert(qp, _) | Change::Reserve(qp, _)) = (expected, change) {
            cycle.note(format_args!("overflow qp={qp}"));
        }
        cycle.checker.same(self.name, expected, committed).map(|()| expected == DirectoryCommit::Overflow)
    }
}
