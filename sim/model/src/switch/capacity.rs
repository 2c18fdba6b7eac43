//! The sizes that are fixed when a switch is built.

use std::ops::RangeInclusive;

use crate::inline::{Memory, SPARE_CELLS};
use crate::registers;
use crate::units::Bytes;

/// The bytes in a word of storage, and in a beat.
pub const WORD: usize = 64;
/// The words in a cell. A frame takes whole cells.
pub const CELL_WORDS: usize = 2;
/// The words of each class that an output holds itself, which is enough for the longest frame.
pub const WINDOW_WORDS: usize = 256;
/// The cycles for which an input passes over the output whose turn it is, while that is busy.
pub const PATIENCE: usize = 128;
/// The longest of the usual jumbo frames.
pub(super) const JUMBO_FRAME: usize = 9216;
const MOST_STORE_WORDS: usize = 1 << 19;

/// The words of a store that a frame of so many bytes takes.
pub const fn stored_words(bytes: usize) -> usize {
    bytes.div_ceil(CELL_WORDS * WORD) * CELL_WORDS
}

/// A size or a setting that the hardware cannot honour.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// A value lies outside what the hardware can do.
    #[error("{name} is {value}, but the hardware switch needs {} to {}", range.start(), range.end())]
    OutOfRange {
        /// What was set.
        name: String,
        /// Its value.
        value: u64,
        /// What it may be.
        range: RangeInclusive<u64>,
    },
    /// A register does not take its value.
    #[error(transparent)]
    Register(#[from] registers::OutOfRange),
}

/// Passes `value` if it lies in `range`.
pub(super) fn within(name: impl ToString, value: u64, range: RangeInclusive<u64>) -> Result<u64, Refusal> {
    if range.contains(&value) { Ok(value) } else { Err(Refusal::OutOfRange { name: name.to_string(), value, range }) }
}

/// The sizes of one `weir_switch`.
///
/// Each input has a store. Class 0, control frames, has at least 144 words of it, and the data classes, which count
/// from 1, have equal shares of all but about 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    ports: usize,
    classes: usize,
    store_words: usize,
    lids: usize,
    memory: Memory,
}

impl Default for Capacity {
    /// Four ports, two data classes, stores of 256 KiB in block RAM, and 1,024 LIDs.
    fn default() -> Self {
        Self { ports: 4, classes: 2, store_words: 4096, lids: 1024, memory: Memory::Block }
    }
}

impl Capacity {
    /// The cells of the largest store.
    pub const MOST_CELLS: usize = MOST_STORE_WORDS / CELL_WORDS;

    /// With 2 to 32 ports.
    pub fn with_ports(self, ports: usize) -> Result<Self, Refusal> {
        within("the number of ports", ports as u64, 2..=32).map(|_| Self { ports, ..self })
    }

    /// With 1 to 7 data classes.
    pub fn with_classes(self, classes: usize) -> Result<Self, Refusal> {
        within("the number of data classes", classes as u64, 1..=7).map(|_| Self { classes, ..self })
    }

    /// With room for at least `words` in each data class, so call it after the numbers of ports and classes are set.
    pub fn with_class_words(self, words: usize) -> Result<Self, Refusal> {
        let most = Self { store_words: MOST_STORE_WORDS, ..self }.class_words(1);
        within("the storage of a data class, in 64-byte words,", words as u64, 1..=most as u64)?;
        let needed = self.set_aside() + self.classes * words.next_multiple_of(CELL_WORDS);
        Ok(Self { store_words: needed.next_power_of_two(), ..self })
    }

    /// With stores of at least `words`.
    pub fn with_store_words(self, words: usize) -> Result<Self, Refusal> {
        within("a store, in 64-byte words,", words as u64, 512..=MOST_STORE_WORDS as u64)?;
        Ok(Self { store_words: words.next_power_of_two(), ..self })
    }

    /// With its stores in this kind of RAM.
    pub fn with_memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// With a forwarding table of at least `lids` entries.
    pub fn with_lids(self, lids: usize) -> Result<Self, Refusal> {
        within("the number of LIDs", lids as u64, 0..=1 << 16)?;
        Ok(Self { lids: lids.next_power_of_two().max(2), ..self })
    }

    /// The number of ports.
    pub fn ports(&self) -> usize {
        self.ports
    }

    /// The number of data classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The words in a store: a power of two.
    pub fn store_words(&self) -> usize {
        self.store_words.max((2 * self.set_aside()).next_power_of_two())
    }

    /// The same in cells.
    pub fn cells(&self) -> usize {
        self.store_words() / CELL_WORDS
    }

    /// The kind of RAM that holds the stores.
    pub fn memory(&self) -> Memory {
        self.memory
    }

    /// The lists of frames that an input keeps, for each class one for each value of a port's number. Each costs a cell.
    pub fn lists(&self) -> usize {
        (self.classes + 1) * self.ports.next_power_of_two()
    }

    /// The words of a store that hold no frames.
    fn spare_words(&self) -> usize {
        (SPARE_CELLS + self.lists()) * CELL_WORDS
    }

    /// The words of a store that are not the data classes'.
    fn set_aside(&self) -> usize {
        (self.spare_words() + stored_words(JUMBO_FRAME)).max(256)
    }

    /// The entries in the forwarding table: a power of two.
    pub fn lids(&self) -> usize {
        self.lids
    }

    /// The words of a store that belong to a class: a whole number of cells.
    pub fn class_words(&self, class: usize) -> usize {
        match class {
            0 => self.set_aside() - self.spare_words(),
            _ => (self.store_words() - self.set_aside()) / self.classes / CELL_WORDS * CELL_WORDS,
        }
    }

    /// The bytes of a store that belong to each data class.
    pub fn class_bytes(&self) -> Bytes {
        Bytes((self.class_words(1) * WORD) as u64)
    }

    /// Whether its memories outgrow the 2,688 block RAMs or the 1,280 UltraRAMs of an Alveo U250.
    pub fn is_for_simulation_only(&self) -> bool {
        // For each 4,096 words of a store. A port's windows and its other RAMs come on top.
        let (block, ultra) = if self.memory == Memory::Ultra { (5, 9) } else { (65, 0) };
        let own = (self.classes + 1).next_power_of_two() * 15 / 4 + 13;
        let words = self.store_words();
        self.ports * (own + block * words / 4096) > 2688 || self.ports * ultra * words.div_ceil(4096) > 1280
    }
}
