//! The store that holds each packet from sender to receiver, and output queues as linked lists through it.

use std::ops::{Index, IndexMut};

use weir_model::frame::{CONTROL_PRIORITY, PRIORITIES};
use weir_model::units::Bytes;

use crate::Packet;

const CONTROL: u8 = 1 << CONTROL_PRIORITY;

pub(super) type PacketId = u32;

pub(super) struct Cell {
    pub packet: Packet,
    /// In a switch, the ingress that it came by.
    pub ingress: u32,
    /// In a queue, the packet behind it.
    next: PacketId,
}

#[derive(Default)]
pub(super) struct Store {
    cells: Vec<Cell>,
    free: Vec<PacketId>,
}

impl Store {
    #[inline]
    pub fn add(&mut self, packet: Packet) -> PacketId {
        let Some(id) = self.free.pop() else {
            self.cells.push(Cell { packet, ingress: 0, next: 0 });
            return self.cells.len() as PacketId - 1;
        };
        self[id].packet = packet;
        id
    }

    #[inline]
    pub fn take(&mut self, id: PacketId) -> Packet {
        self.free.push(id);
        self[id].packet
    }
}

impl Index<PacketId> for Store {
    type Output = Cell;

    fn index(&self, id: PacketId) -> &Cell {
        &self.cells[id as usize]
    }
}

impl IndexMut<PacketId> for Store {
    fn index_mut(&mut self, id: PacketId) -> &mut Cell {
        &mut self.cells[id as usize]
    }
}

#[derive(Clone, Copy, Default)]
struct List {
    head: PacketId,
    tail: PacketId,
    bytes: Bytes,
}

/// A queue for each priority.
#[derive(Default)]
#[repr(C)]
pub(super) struct Queues {
    /// A bit for each queue that is not empty.
    waiting: u8,
    last_served: u8,
    lists: [List; PRIORITIES],
}

impl Queues {
    #[inline]
    pub fn push(&mut self, store: &mut Store, priority: u8, id: PacketId) {
        let list = &mut self.lists[usize::from(priority)];
        if self.waiting >> priority & 1 == 0 {
            list.head = id;
        } else {
            store[list.tail].next = id;
        }
        list.tail = id;
        list.bytes += Bytes(store[id].packet.len.into());
        self.waiting |= 1 << priority;
    }

    /// The priorities that wait and may go. The control priority is never paused.
    #[inline]
    pub fn sendable(&self, paused: u8) -> u8 {
        self.waiting & (!paused | CONTROL)
    }

    /// Takes a packet of the control priority, or else of the next unpaused priority in turn.
    #[inline]
    pub fn pop(&mut self, store: &mut Store, paused: u8) -> Option<PacketId> {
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
        let id = list.head;
        if list.head == list.tail {
            self.waiting &= !(1 << priority);
        }
        list.head = store[id].next;
        list.bytes -= Bytes(store[id].packet.len.into());
        Some(id)
    }

    #[inline]
    pub fn bytes(&self, priority: u8) -> Bytes {
        self.lists[usize::from(priority)].bytes
    }

    /// How many packets wait, found by walking the lists.
    pub fn count(&self, store: &Store) -> usize {
        let walk = |list: &List| {
            let next = |&id: &PacketId| (id != list.tail).then(|| store[id].next);
            std::iter::successors(Some(list.head), next).count()
        };
        self.lists.iter().filter(|list| list.bytes > Bytes(0)).map(walk).sum()
    }
}
