//! Grants on their way to the transport.

use super::GRANT_AGE;
use crate::Error;
use crate::nic::check::Cycle;
use crate::nic::ports::Messages;
use std::collections::VecDeque;
use weir_bench::Bench;
use weir_model::nic::Grant;
use weir_model::nic::timeout::Timeout;

/// Matches the grants on the port with the commits, which on an idle port come later.
pub(super) struct GrantPort {
    port: Messages,
    expected: VecDeque<(Grant, u8)>,
    seen: VecDeque<(u64, (Grant, u8))>,
}

impl GrantPort {
    pub(super) fn new(bench: &Bench, prefix: &str) -> Result<Self, Error> {
        Ok(Self { port: Messages::new(bench, prefix)?, expected: VecDeque::new(), seen: VecDeque::new() })
    }

    pub(super) fn expect(&mut self, grant: Grant, priority: u8) {
        self.expected.push_back((grant, priority));
    }

    /// Whether grants wait for the transport.
    pub(super) fn is_held_up(&self, bench: &Bench) -> bool {
        bench.get_bit(self.port.tvalid)
    }

    #[inline]
    pub(super) fn check(&mut self, cycle: &mut Cycle) -> Result<Option<Grant>, Error> {
        let (bench, mut taken) = (cycle.bench, None);
        if self.port.crossed(bench) {
            let user = bench.get(self.port.tuser);
            let mut grant = Grant::new(bench.get(self.port.tid) as u16, bench.get(self.port.tdata) as u32);
            (grant.response, grant.epoch) = (user & 1 == 1, user >> 4 & 1 == 1);
            grant.timeout = Timeout((user >> 5) as u8);
            self.seen.push_back((cycle.now, (grant, user as u8 >> 1 & 7)));
            taken = Some(grant);
        }
        while let Some(&(then, grant)) = self.seen.front() {
            if self.expected.is_empty() && cycle.now < then + GRANT_AGE {
                break;
            }
            cycle.checker.same("a grant and its priority", self.expected.pop_front(), Some(grant))?;
            self.seen.pop_front();
        }
        if !self.expected.is_empty() && !bench.get_bit(self.port.tvalid) {
            cycle.checker.same("a grant and its priority", self.expected.front(), None)?;
        }
        Ok(taken)
    }
}
