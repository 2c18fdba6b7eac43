//! The event queue: a timing wheel for the near future, where nearly all events fall, and a tree for the rest.

use std::collections::BTreeMap;

use weir_model::units::Time;

const SLOTS: usize = 1 << 12;

/// Gives events back by time, and those of one time in the order in which they were pushed.
pub(crate) struct Calendar<E> {
    /// A slot spans 2^shift picoseconds.
    shift: u32,
    /// The slot being drained, counted from time 0.
    slot: u64,
    /// That slot's events in order, of which `taken` are gone.
    current: Vec<(Time, E)>,
    taken: usize,
    /// The following slots, unsorted.
    wheel: Box<[Vec<(Time, E)>; SLOTS]>,
    occupied: [u64; SLOTS / 64],
    /// Drained slots' storage. The last drained is reused first, while it is still in the cache.
    spare: Vec<Vec<(Time, E)>>,
    far: BTreeMap<(Time, u64), E>,
    far_pushes: u64,
    /// The slot of the first event in `far`.
    far_slot: u64,
}

impl<E: Copy> Calendar<E> {
    /// A calendar that is quick for events up to `horizon` ahead.
    pub fn new(horizon: Time) -> Self {
        Self {
            shift: (horizon.0 / SLOTS as u64 + 1).next_power_of_two().ilog2(),
            slot: 0,
            current: Vec::new(),
            taken: 0,
            wheel: Box::new([const { Vec::new() }; SLOTS]),
            occupied: [0; SLOTS / 64],
            spare: Vec::new(),
            far: BTreeMap::new(),
            far_pushes: 0,
            far_slot: u64::MAX,
        }
    }

    /// Adds an event, no earlier than the last one popped.
    #[inline]
    pub fn push(&mut self, time: Time, event: E) {
        let slot = time.0 >> self.shift;
        if slot > self.slot && slot - self.slot < SLOTS as u64 {
            self.push_near(time, event);
        } else {
            self.push_elsewhere(time, event);
        }
    }

    #[inline]
    fn push_near(&mut self, time: Time, event: E) {
        let index = (time.0 >> self.shift) as usize % SLOTS;
        let events = &mut self.wheel[index];
        if events.is_empty() {
            self.occupied[index / 64] |= 1 << (index % 64);
            *events = self.spare.pop().unwrap_or_default();
        }
        events.push((time, event));
    }

    #[cold]
    fn push_elsewhere(&mut self, time: Time, event: E) {
        let slot = time.0 >> self.shift;
        if slot <= self.slot {
            let place = self.taken + self.current[self.taken..].partition_point(|(other, _)| *other <= time);
            self.current.insert(place, (time, event));
        } else {
            self.far.insert((time, self.far_pushes), event);
            self.far_pushes += 1;
            self.far_slot = self.far_slot.min(slot);
        }
    }

    /// Takes the first event, unless it is later than `limit`.
    #[inline]
    pub fn pop(&mut self, limit: Time) -> Option<(Time, E)> {
        while self.taken == self.current.len() {
            if self.slot >= limit.0 >> self.shift {
                return None;
            }
            self.turn(limit.0 >> self.shift);
        }
        let next = self.current[self.taken];
        (next.0 <= limit).then(|| {
            self.taken += 1;
            next
        })
    }

    /// Moves to the next slot that holds an event, or to `last` if that comes first.
    fn turn(&mut self, last: u64) {
        self.slot = self.next_occupied(last.min(self.far_slot));
        while self.far_slot - self.slot < SLOTS as u64 {
            let Some(((time, _), event)) = self.far.pop_first() else { break };
            self.far_slot = self.far.first_key_value().map_or(u64::MAX, |((time, _), _)| time.0 >> self.shift);
            self.push_near(time, event);
        }
        let index = self.slot as usize % SLOTS;
        if !self.wheel[index].is_empty() {
            self.occupied[index / 64] &= !(1 << (index % 64));
            let mut drained = std::mem::replace(&mut self.current, std::mem::take(&mut self.wheel[index]));
            drained.clear();
            self.spare.push(drained);
            self.current.sort_by_key(|(time, _)| *time);
            self.taken = 0;
        }
    }

    fn next_occupied(&self, last: u64) -> u64 {
        let mut slot = self.slot + 1;
        while slot < last.min(self.slot + SLOTS as u64) {
            let ahead = self.occupied[slot as usize % SLOTS / 64] >> (slot % 64);
            if ahead != 0 {
                return last.min(slot + u64::from(ahead.trailing_zeros()));
            }
            slot = (slot | 63) + 1;
        }
        last
    }

    /// The events that wait, in no order.
    pub fn waiting(&self) -> impl Iterator<Item = &E> {
        let near = self.current[self.taken..].iter().chain(self.wheel.iter().flatten());
        near.map(|(_, event)| event).chain(self.far.values())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn events_come_back_by_time_and_then_by_push_whatever_their_distance() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let (mut calendar, mut expected, mut now) = (Calendar::new(Time::us(1)), BTreeSet::new(), Time(0));
        let ahead =
            |random: &mut rand_pcg::Pcg32| Time((random.random_range(0..8) << random.random_range(0..24)) as u64);
        for id in 0..100_000 {
            let time = Time((now + ahead(&mut random)).0.next_multiple_of(64));
            calendar.push(time, id);
            expected.insert((time, id));
            if id % 20 == 0 {
                now += ahead(&mut random);
                while let Some(event) = calendar.pop(now) {
                    assert_eq!(Some(event), expected.pop_first());
                }
                assert!(expected.first().is_none_or(|(time, _)| *time > now));
                assert_eq!(calendar.waiting().count(), expected.len());
            }
        }
    }
}
