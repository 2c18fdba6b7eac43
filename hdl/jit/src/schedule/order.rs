//! Puts tasks in the order in which they run.
//!
//! A wire's task runs before its readers, and a memory's after them. So does a register's wherever it can, since the
//! register is then written in place. Any other is written to a shadow, which a task at the end copies.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Schedule, Task};
use crate::netlist::{Netlist, Place, Source, Store};

pub(super) fn order(netlist: &mut Netlist, schedule: &mut Schedule) {
    let (count, wires) = (schedule.tasks.len(), schedule.wires.values().map(|wire| wire.0).collect::<FxHashSet<_>>());
    // What must wait for each task and how many each waits for; the registers that each reads; and for each task, how
    // many of its registers have readers to come.
    let (mut followers, mut waits) = (vec![Vec::new(); count], vec![0; count]);
    let (mut reads, mut unread, mut shadows) = (vec![Vec::new(); count], vec![0; netlist.slots.len()], vec![0; count]);
    for (writer, task) in schedule.tasks.iter().enumerate() {
        for source in task.stores.iter().filter_map(|store| store.source()) {
            for &reader in schedule.readers(source).iter().filter(|&&reader| reader != writer) {
                let (first, second) = match source {
                    Source::Memory(_) => (reader, writer),
                    Source::Slot(slot) if wires.contains(&slot) => (writer, reader),
                    Source::Slot(slot) => {
                        reads[reader].push((slot.0 as usize, writer));
                        shadows[writer] += usize::from(unread[slot.0 as usize] == 0);
                        unread[slot.0 as usize] += 1;
                        continue;
                    }
                };
                followers[first].push(second);
                waits[second] += 1;
            }
        }
    }

    // Of the tasks that may run, the next is one that needs the fewest shadows.
    let rank = |shadows: &[usize], task| (shadows[task], task);
    let mut ready: BTreeSet<_> = (0..count).filter(|&task| waits[task] == 0).map(|task| rank(&shadows, task)).collect();
    let mut copies = Vec::new();
    while let Some((_, task)) = ready.pop_first() {
        let mut stores = Vec::new();
        for store in &mut schedule.tasks[task].stores {
            if let Place::Slot(slot) = store.place
                && unread[slot.0 as usize] > 0
            {
                let (width, initial) = netlist.slots[slot.0 as usize];
                let shadow = netlist.add_slot(width, initial);
                stores.push(Store { place: store.place, value: netlist.stored(shadow) });
                store.place = Place::Slot(shadow);
                schedule.shadows.insert(slot, shadow);
                schedule.readers.insert(Source::Slot(shadow), vec![count + copies.len()]);
            }
        }
        copies.extend((!stores.is_empty()).then_some(Task::new(stores)));
        schedule.order.push(task);
        for &(slot, writer) in &reads[task] {
            unread[slot] -= 1;
            if unread[slot] == 0 {
                let is_ready = ready.remove(&rank(&shadows, writer));
                shadows[writer] -= 1;
                ready.extend(is_ready.then(|| rank(&shadows, writer)));
            }
        }
        for &follower in &followers[task] {
            waits[follower] -= 1;
            ready.extend((waits[follower] == 0).then(|| rank(&shadows, follower)));
        }
    }
    assert_eq!(schedule.order.len(), count, "no cycle joins the tasks");
    schedule.order.extend(count..count + copies.len());
    schedule.tasks.extend(copies);
}
