//! Who sends how much to whom, and when.

use std::collections::HashSet;

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use weir_input::ensure;
use weir_model::units::{Bytes, Time};

use super::{Error, FIRST_OWN_QP, Generator, Sizes};
use crate::{Flow, Verb};

impl Generator<'_> {
    /// Poisson arrivals for `duration`, each to a random other host. Each sender's payload averages `load` times the
    /// rate of its links. A longer duration only adds flows at the end.
    pub fn poisson(mut self, sizes: &Sizes, load: f64, duration: Time) -> Result<(), Error> {
        self.check()?;
        self.check_rounds(duration)?;
        ensure(load > 0.0 && load <= 1.0, || {
            format!("the load is {load}, but must be above 0 and at most 1; write 30% as 0.3")
        })?;
        ensure(duration > Time(0), || "the duration must not be 0".into())?;
        // The senders' arrivals together are one process, in which each has a share in proportion to its rate.
        let mut total_rate = 0;
        let rates = self.senders.iter().map(|&host| {
            total_rate += self.setup.topology.ports(host).iter().map(|port| u128::from(port.link.rate.0)).sum::<u128>();
            total_rate
        });
        let running_rates: Vec<_> = rates.collect();
        let mean_gap = sizes.mean() * 8e12 / (load * total_rate as f64);
        self.check_room(((duration.0 as f64 / mean_gap) as usize).max(1))?;

        let mut random = self.random("poisson", &[load.to_bits(), sizes.mean().to_bits()]);
        let mut flows = Vec::new();
        for start in self.starts() {
            let mut elapsed = 0.0;
            loop {
                // The standard library's logarithm differs between platforms.
                elapsed -= mean_gap * libm::log(1.0 - random.random::<f64>());
                if elapsed.is_nan() || elapsed >= duration.0 as f64 {
                    break;
                }
                let share = random.random_range(0..total_rate);
                let from = self.senders[running_rates.partition_point(|&rate| rate <= share)];
                let mut draws = std::iter::from_fn(|| self.receivers.choose(&mut random).copied());
                let to = draws.find(|&to| to != from).expect("every sender has another host to send to");
                flows.push(self.flow(from, to, sizes.draw(&mut random), start + Time(elapsed as u64)));
            }
        }
        self.rounds = 1;
        self.check_room(flows.len())?;
        self.setup.flows.append(&mut flows);
        Ok(())
    }

    /// `fan_in` random senders, or else all, each send `size` to one random receiver at the same time.
    pub fn incast(mut self, fan_in: Option<u32>, size: Bytes) -> Result<(), Error> {
        self.check()?;
        let receivers: HashSet<_> = self.receivers.iter().collect();
        let most = self.senders.len() - usize::from(self.senders.iter().any(|host| receivers.contains(host)));
        let count = fan_in.map_or(self.senders.len(), |fan_in| fan_in as usize);
        ensure(most > 0, || "its only sender must not be among the receivers".into())?;
        ensure(fan_in.is_none() || (1..=most).contains(&count), || {
            format!("the fan-in is {count}, but must be from 1 to the {most} senders that a receiver can have")
        })?;
        self.check_room(count)?;
        self.check_rounds(Time(self.stagger.0.saturating_mul(count as u64)))?;
        let mut random = self.random("incast", &[count as u64, size.0]);
        let mut senders = self.senders.clone();
        for start in self.starts() {
            let to = *self.receivers.choose(&mut random).expect("there are receivers");
            // One to spare, in case the receiver is drawn.
            let (drawn, _) = senders.partial_shuffle(&mut random, count + 1);
            let announced = self.is_announced.then_some(self.setup.flows.len() as u32);
            for (&from, place) in drawn.iter().filter(|&&from| from != to).zip(0..count as u64) {
                let flow = self.flow(from, to, size, start + Time(self.stagger.0 * place));
                self.setup.flows.push(Flow { announced, ..flow });
            }
        }
        Ok(())
    }

    /// Each sender sends `size` to one random other host. The flows are dealt evenly, so with as many receivers as
    /// senders each has one.
    pub fn permutation(mut self, size: Bytes) -> Result<(), Error> {
        self.check()?;
        self.check_room(self.senders.len())?;
        let mut random = self.random("permutation", &[size.0]);
        let mut receivers = self.receivers.clone();
        for start in self.starts() {
            // About one deal in three has no host that sends to itself.
            let deal = loop {
                let (drawn, _) = receivers.partial_shuffle(&mut random, self.senders.len());
                let mut deal: Vec<_> = drawn.iter().copied().cycle().take(self.senders.len()).collect();
                deal.shuffle(&mut random);
                if self.senders.iter().zip(&deal).all(|(from, to)| from != to) {
                    break deal;
                }
            };
            for (&from, to) in self.senders.iter().zip(deal) {
                self.setup.flows.push(self.flow(from, to, size, start));
            }
        }
        Ok(())
    }

    /// Each sender sends `size` to every other receiver at the same time. Each begins with a different one.
    pub fn all_to_all(mut self, size: Bytes) -> Result<(), Error> {
        self.check()?;
        self.check_room(self.senders.len() * self.receivers.len())?;
        for start in self.starts() {
            for shift in 0..self.receivers.len() {
                for (place, &from) in self.senders.iter().enumerate() {
                    let to = self.receivers[(place + shift) % self.receivers.len()];
                    if to != from {
                        self.setup.flows.push(self.flow(from, to, size, start));
                    }
                }
            }
        }
        Ok(())
    }

    /// An all-reduce of `size` bytes on a ring of the senders, in their order. In each of 2(n - 1) steps every host sends
    /// an n-th of the data to the next, on one QP, once it has received the step before. A round follows the last in the
    /// same way.
    pub fn ring_all_reduce(mut self, size: Bytes) -> Result<(), Error> {
        self.receivers.clone_from(&self.senders);
        self.check()?;
        let Flow { verb, qp, background, .. } = self.like;
        ensure(verb != Verb::Read, || "an all-reduce must write or send: a reader would not know when to post".into())?;
        ensure(qp.is_none() && !background, || "an all-reduce has its own QPs, and cannot be background".into())?;
        let (hosts, first) = (self.senders.len(), self.setup.flows.len());
        let steps = 2 * (hosts - 1);
        self.check_room(steps * hosts)?;
        let qp = Some(FIRST_OWN_QP + first as u32);
        for start in self.starts() {
            for step in 0..steps {
                let step_before = (self.setup.flows.len() > first).then(|| self.setup.flows.len() - hosts);
                for (place, &from) in self.senders.iter().enumerate() {
                    let chunk = ((place + 2 * hosts - step) % hosts) as u64;
                    let size = Bytes(size.0 / hosts as u64 + u64::from(chunk < size.0 % hosts as u64));
                    let after = step_before.map(|step| (step + (place + hosts - 1) % hosts) as u32);
                    let flow = self.flow(from, self.senders[(place + 1) % hosts], size, start);
                    self.setup.flows.push(Flow { qp, after, ..flow });
                }
            }
        }
        Ok(())
    }

    /// Flows with the hosts, sizes, priorities, ports, verbs and `background` of these. Their starts count from its own.
    pub fn replay(self, flows: &[Flow]) -> Result<(), Error> {
        self.check_rounds(flows.iter().map(|flow| flow.start).max().unwrap_or_default())?;
        self.check_room(flows.len())?;
        for first in self.starts() {
            for &Flow { from, to, size, start, priority, dest_port, verb, background, .. } in flows {
                let like = self.flow(from, to, size, first + start);
                self.setup.flows.push(Flow { priority, dest_port, verb, background, ..like });
            }
        }
        Ok(())
    }
}
