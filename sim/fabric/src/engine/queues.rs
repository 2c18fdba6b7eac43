//! A port's output queues: linked lists through one store of packets.

use weir_model::frame::{CONTROL_PRIORITY, PRIORITIES};
use weir_model::units::Bytes;

use crate::Packet;

const CONTROL: u8 = 1 << CONTROL_PRIORITY;

/// A waiting packet.
#[derive(Clone, Copy)]
pub(super) struct Queued {
    pub packet: Packet,
    /// In a switch, the ingress that it came by.
    pub ingress: u32,
}

/// Every waiting packet of the fabric, with the index of the one behind it.
#[derive(Default)]
pub(super) struct Store {
    cells: Vec<(Queued, u32)>,
    free: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct List {
    head: u32,
    tail: u32,
    bytes: Bytes,
}

/// A queue for each priority.
#[derive(Default)]
pub(super) struct Queues {
    /// A bit for each queue that is not empty.
    waiting: u8,
    last_served: u8,
    lists: [List; PRIORITIES],
}

impl Queues {
    #[inline]
    pub fn push(&mut self, store: &mut Store, priority: u8, queued: Queued) {
        let cell = store.free.pop().unwrap_or_else(|| {
            store.cells.push((queued, 0));
            store.cells.len() as u32 - 1
        });
        store.cells[cell as usize].0 = queued;
        let list = &mut self.lists[usize::from(priority)];
        if self.waiting >> priority & 1 == 0 {
            list.head = cell;
        } else {
            store.cells[list.tail as usize].1 = cell;
        }
        list.tail = cell;
        list.bytes += Bytes(queued.packet.len.into());
        self.waiting |= 1 << priority;
    }

    /// The priorities that wait and may go. The control priority is never paused.
    #[inline]
    pub fn sendable(&self, paused: u8) -> u8 {
        self.waiting & (!paused | CONTROL)
    }

    /// Takes a packet of the control priority, or else of the next unpaused priority in turn.
    #[inline]
    pub fn pop(&mut self, store: &mut Store, paused: u8) -> Option<Queued> {
        let priority = match self.sendable(paused) {
            0 => return None,
            sendable if sendable & CONTROL != 0 => CONTROL_PRIORITY,
            sendable => {
                let next = self.last_served + 1;
                self.last_served = (next + sendable.rotate_right(next.into()).trailing_zeros() as u8) % 8;
                self.last_served
            }
        };
        let list = &mut self.lists[usize::from(priority)];
        let (queued, next) = store.cells[list.head as usize];
        store.free.push(list.head);
        if list.head == list.tail {
            self.waiting &= !(1 << priority);
        }
        list.head = next;
        list.bytes -= Bytes(queued.packet.len.into());
        Some(queued)
    }

    #[inline]
    pub fn bytes(&self, priority: u8) -> Bytes {
        self.lists[usize::from(priority)].bytes
    }

    /// How many packets wait, found by walking the lists.
    pub fn count(&self, store: &Store) -> usize {
        let walk = |list: &List| {
            let next = |&cell: &u32| (cell != list.tail).then(|| store.cells[cell as usize].1);
            std::iter::successors(Some(list.head), next).count()
        };
        self.lists.iter().filter(|list| list.bytes > Bytes(0)).map(walk).sum()
    }
}
