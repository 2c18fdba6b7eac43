//! What a switch holds at one moment, as the search for deadlocks needs it.

use std::collections::BTreeMap;

use weir_model::switch::{Account, Allowance, Pool};
use weir_model::units::{Bytes, Time};

/// A port and a priority.
pub(super) type Lane = (u16, u8);

/// A switch's accounts, and whose bytes wait in its queues.
#[derive(Clone, Debug, Default)]
pub struct Holdings {
    pool: Pool,
    /// By input. The time is that at which its pause last began or ended.
    accounts: BTreeMap<Lane, (Account, Allowance, Time)>,
    /// By output, and then by input port.
    queues: BTreeMap<Lane, BTreeMap<u16, Bytes>>,
}

impl Holdings {
    /// Those of a switch with this pool, and so far no account.
    pub fn new(pool: Pool) -> Self {
        Self { pool, ..Self::default() }
    }

    /// Adds the account of an input's priority, whose pause last began or ended at `changed_at`.
    pub fn add_account(&mut self, input: u16, priority: u8, account: Account, allowance: Allowance, changed_at: Time) {
        self.accounts.insert((input, priority), (account, allowance, changed_at));
    }

    /// Adds bytes that wait at an output, and are still charged to the input that they came by.
    pub fn add_queued(&mut self, output: u16, priority: u8, input: u16, bytes: Bytes) {
        *self.queues.entry((output, priority)).or_default().entry(input).or_default() += bytes;
    }

    /// The outputs at which anything waits.
    pub(super) fn queues(&self) -> impl Iterator<Item = Lane> {
        self.queues.keys().copied()
    }

    pub(super) fn is_fed(&self, output: Lane, input: u16) -> bool {
        self.queues.get(&output).is_some_and(|inputs| inputs.contains_key(&input))
    }

    /// The inputs that have been paused since before `settled`, and would stay so if all left the switch but what waits
    /// at the `stuck` outputs.
    pub(super) fn held_by(&self, stuck: impl Iterator<Item = Lane>, settled: Time) -> Vec<Lane> {
        let mut kept = BTreeMap::<Lane, Bytes>::new();
        for output @ (_, priority) in stuck {
            self.queues[&output]
                .iter()
                .for_each(|(&input, &bytes)| *kept.entry((input, priority)).or_default() += bytes);
        }
        let (mut pool, mut drained) = (self.pool, self.accounts.clone());
        for (input, (account, allowance, _)) in &mut drained {
            account.release(account.total() - kept.get(input).copied().unwrap_or_default(), allowance, &mut pool);
        }
        drained.retain(|input, (account, allowance, changed_at)| {
            // Only a departure can end a pause.
            account.is_paused()
                && *changed_at < settled
                && (*account == self.accounts[input].0 || !account.resume(pool.threshold(allowance), allowance))
        });
        drained.into_keys().collect()
    }
}
