//! Turns among the eight priorities.

use super::prelude::*;

/// Picks the highest request below `last`, or else the highest of all, without a clock.
#[derive(Module, Default)]
pub(crate) struct RoundRobin {
    /// A bit for each priority that wants a turn.
    pub requests: Signal<In, Priorities>,
    /// The one whose turn was last.
    pub last: Signal<In, Priority>,
    /// The one whose turn is next.
    pub pick: Signal<Out, Priority>,
}

#[kernel]
impl Logic for RoundRobin {
    fn update(&mut self) {
        self.pick.next = 0.into();
        for i in 1..8 {
            if self.requests.val().get_bit(i) {
                self.pick.next = i.to_bits();
            }
        }
        for i in 0..7 {
            if self.requests.val().get_bit(i) && self.last.val() > i.to_bits::<PRIORITY_BITS>() {
                self.pick.next = i.to_bits();
            }
        }
    }
}
