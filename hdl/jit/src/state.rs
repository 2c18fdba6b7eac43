//! Where an instance keeps everything: a bit for each task that is due, then the slots, and then the memories.

use memmap2::{MmapMut, MmapOptions};

use crate::Error;
use crate::graph::{Slot, ones};
use crate::netlist::{Netlist, Place};
use crate::schedule::Schedule;

/// The tasks of one function, whose bits share a `u32`.
pub(crate) const BATCH: usize = 32;

pub(crate) struct Map {
    /// Each task's place in the order.
    pub positions: Vec<usize>,
    /// Each slot's offset and width.
    slots: Vec<(usize, usize)>,
    pub memories: Vec<usize>,
    /// The bytes that do not start as 0.
    initial: Vec<(usize, [u8; 8], usize)>,
    bytes: usize,
}

/// The bytes of a slot of this width.
pub(crate) fn size(width: usize) -> usize {
    width.div_ceil(8).next_power_of_two()
}

impl Map {
    pub(crate) fn new(netlist: &Netlist, schedule: &Schedule) -> Self {
        let mut positions = vec![0; schedule.order.len()];
        schedule.order.iter().enumerate().for_each(|(position, &task)| positions[task] = position);
        let mut bytes = 4 * (positions.len() / BATCH + 1);

        // What a task stores lies together.
        let stores = schedule.order.iter().flat_map(|&task| &schedule.tasks[task].stores);
        let written = stores.filter_map(|store| if let Place::Slot(slot) = store.place { Some(slot.0) } else { None });
        let (mut slots, mut initial) = (vec![(0, 0); netlist.slots.len()], Vec::new());
        for slot in written.map(|slot| slot as usize).chain(0..slots.len()) {
            let (width, value) = netlist.slots[slot];
            if slots[slot].0 == 0 {
                slots[slot] = (bytes.next_multiple_of(size(width)), width);
                bytes = slots[slot].0 + size(width);
                initial.extend((value != 0).then_some((slots[slot].0, value.to_le_bytes(), size(width))));
            }
        }
        let memories = netlist.memories.iter().map(|memory| {
            let start = bytes.next_multiple_of(64);
            bytes = start + (memory.spare() + memory.entry_bytes()) as usize;
            initial.extend(
                memory.initial.iter().map(|(offset, value)| (start + *offset as usize, value.to_le_bytes(), 8)),
            );
            start
        });
        let memories = memories.collect();
        Self { positions, slots, memories, initial, bytes }
    }

    /// A slot's offset, and its size in bytes.
    pub(crate) fn slot(&self, slot: Slot) -> (usize, usize) {
        let (offset, width) = self.slots[slot.0 as usize];
        (offset, size(width))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The state at power-up. Only the pages that get touched take memory: a large switch has gigabytes of stores.
    pub(crate) fn state(&self) -> Result<MmapMut, Error> {
        let mapped = MmapOptions::new().len(self.bytes).no_reserve_swap().map_anon();
        let mut state = mapped.map_err(|cause| Error::Memory { bytes: self.bytes, cause })?;
        self.initial.iter().for_each(|(at, value, size)| state[*at..][..*size].copy_from_slice(&value[..*size]));
        self.wake_all(&mut state);
        Ok(state)
    }

    pub(crate) fn wake_all(&self, state: &mut [u8]) {
        let tasks = self.positions.len();
        state[..tasks / 8].fill(u8::MAX);
        state[tasks / 8] |= ones(tasks % 8) as u8;
    }

    pub(crate) fn get(&self, state: &[u8], slot: Slot) -> u64 {
        let ((offset, size), mut bytes) = (self.slot(slot), [0; 8]);
        bytes[..size].copy_from_slice(&state[offset..][..size]);
        u64::from_le_bytes(bytes)
    }

    /// Adds to a slot, which wraps at its width.
    pub(crate) fn add(&self, state: &mut [u8], slot: Slot, amount: u64) {
        let (offset, width) = self.slots[slot.0 as usize];
        let sum = self.get(state, slot).wrapping_add(amount) & ones(width);
        state[offset..][..size(width)].copy_from_slice(&sum.to_le_bytes()[..size(width)]);
    }
}
