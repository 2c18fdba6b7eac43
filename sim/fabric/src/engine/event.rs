//! Events, packed into one word so that they travel in registers.

/// What happens. No event is ever taken back: a timer that has been overtaken finds that it has nothing to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// A packet's last bit reaches a port. The detail is its place in the store.
    Arrive,
    /// A port may be able to send.
    Serve,
    /// A pause that a port obeys may have run out.
    PauseEnd,
    /// The pauses that a port has sent must be renewed.
    Refresh,
    /// The transport has the data for a flow's grant. The detail is its allowance.
    Fetched,
    Timeout,
    RateTimer,
    CnpTimer,
    /// The next flows start.
    Start,
    /// Flows must have made progress by now.
    Watchdog,
}

/// An action, the port or flow that it is about (28 bits), and a detail.
#[derive(Clone, Copy)]
pub(super) struct Event(u64);

impl Action {
    #[inline]
    pub fn on(self, subject: u32) -> Event {
        self.with(subject, 0)
    }

    #[inline]
    pub fn with(self, subject: u32, detail: u32) -> Event {
        Event(u64::from(detail) << 32 | u64::from(subject) << 4 | self as u64)
    }
}

impl Event {
    #[inline]
    pub fn unpack(self) -> (Action, u32, u32) {
        use Action::*;
        let actions = &[Arrive, Serve, PauseEnd, Refresh, Fetched, Timeout, RateTimer, CnpTimer, Start, Watchdog];
        (actions[(self.0 & 15) as usize], self.0 as u32 >> 4, (self.0 >> 32) as u32)
    }
}
