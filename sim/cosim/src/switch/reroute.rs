//! Routes that change while frames flow.

use std::collections::VecDeque;

use weir_bench::Completion;
use weir_model::frame::Lid;
use weir_model::switch::registers::ROUTE_BASE;
use weir_model::switch::{Groups, Route, Settings};
use weir_model::units::Cycles;

use super::{SwitchNode, pop_if};
use crate::Error;

/// From the answer to a route's write to the first admission of a frame that takes it.
const ROUTE_AGE: u64 = 7;

pub(super) struct Reroutes {
    groups: Groups,
    /// The table once every write is done.
    routes: Vec<Route>,
    /// The routes whose writes have yet to be answered.
    unanswered: VecDeque<(usize, Route)>,
    /// Those that have been, and when the model takes each.
    answered: VecDeque<(u64, (usize, Route))>,
}

impl Reroutes {
    pub(super) fn new(settings: &Settings) -> Result<Self, Error> {
        let (groups, routes) = (Groups::of(&settings.routes, settings.ports.len())?, settings.routes.clone());
        Ok(Self { groups, routes, unanswered: VecDeque::new(), answered: VecDeque::new() })
    }

    pub(super) fn is_done(&self) -> bool {
        self.unanswered.is_empty() && self.answered.is_empty()
    }

    /// Gives the model's `settings` each route in the cycle in which the hardware must first use it.
    #[inline]
    pub(super) fn follow(&mut self, Cycles(now): Cycles, answer: Option<Completion>, settings: &mut Settings) {
        if let Some(Completion { address, is_write: true, .. }) = answer {
            let written = pop_if(&mut self.unanswered, |(lid, _)| address == ROUTE_BASE + 4 * *lid as u32);
            self.answered.extend(written.map(|route| (now + ROUTE_AGE, route)));
        }
        if let Some((_, (lid, route))) = pop_if(&mut self.answered, |(due, _)| *due == now) {
            settings.routes[lid] = route;
        }
    }
}

impl SwitchNode {
    /// The table, by LID, with the changes that are still being written.
    pub fn routes(&self) -> &[Route] {
        &self.reroutes.routes
    }

    /// Begins to write the entries in which `routes` differ from the table, one after another as the switch runs on.
    pub fn reroute(&mut self, routes: &[Route]) -> Result<(), Error> {
        let Reroutes { groups, routes: table, unanswered, .. } = &mut self.reroutes;
        if routes.len() != table.len() {
            return Err(Error::Setting(format!("the table has {} LIDs, not {}", table.len(), routes.len())));
        }
        for (lid, (entry, route)) in table.iter_mut().zip(routes).enumerate().filter(|(_, (old, new))| *old != *new) {
            groups.reroute(Lid(lid as u16), route)?.into_iter().for_each(|(to, value)| self.bus.queue_write(to, value));
            unanswered.push_back((lid, route.clone()));
            entry.clone_from(route);
            self.skips.is_idle = false;
        }
        Ok(())
    }
}
