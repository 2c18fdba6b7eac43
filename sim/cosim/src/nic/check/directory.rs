//! Which QP a notice or a count is for.

use super::owed::Owed;
use super::{Cycle, is_limited};
use crate::Error;
use weir_bench::{Bench, Port};
use weir_cores::nic::DirectoryCommit;
use weir_model::nic::QpSettings;
use weir_model::nic::directory::{Directory, Peer};

const BLOCK: &str = "the directory";

#[derive(Debug)]
enum Change {
    Remove(u16),
    Insert(u16, Peer),
}

pub(super) struct DirectoryCheck {
    commit: Port,
    directory: Directory,
    changes: Owed<Change>,
    /// The last cycle that a notice took.
    busy_until: u64,
}

impl DirectoryCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        let commit = bench.port("commit_directory")?;
        Ok(Self { commit, directory: Directory::default(), changes: Owed::default(), busy_until: 0 })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.directory = Directory::new(qps);
    }

    pub(super) fn will_load(&mut self, qp: &QpSettings) {
        self.changes.push(Change::Remove(qp.qp_load as u16));
        if is_limited(qp) {
            self.changes.push(Change::Insert(qp.qp_load as u16, Peer::of(qp)));
        }
    }

    /// For a notice whose frame commits now. It sees a change that commits in the same cycle.
    pub(super) fn find(&mut self, now: u64, peer: Peer) -> Option<u16> {
        self.busy_until = now + 1;
        self.directory.find(peer)
    }

    #[inline]
    pub(super) fn check(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        if cycle.bench.get(self.commit) == DirectoryCommit::None as u64 {
            return if cycle.now > self.busy_until + 1 { self.changes.wait(cycle, BLOCK) } else { Ok(()) };
        }
        let committed = cycle.choice(self.commit)?;
        let expected = match self.changes.take(cycle, BLOCK, committed)? {
            Change::Remove(qp) => {
                self.directory.remove(qp);
                DirectoryCommit::Removed
            }
            Change::Insert(qp, peer) if self.directory.insert(qp, peer).is_ok() => DirectoryCommit::Listed,
            Change::Insert(qp, _) => {
                cycle.counters.directory_overflows += 1;
                cycle.note(format_args!("overflow qp={qp}"));
                DirectoryCommit::Overflow
            }
        };
        cycle.checker.same(BLOCK, expected, committed)
    }
}
