//! The sizes that are fixed when a switch is built.

use std::ops::{Range, RangeInclusive};

use crate::registers;
use crate::units::Bytes;

/// The bytes in a word of storage, and in a beat.
pub const WORD: usize = 64;
/// The words of each store that are set aside for control frames.
const CONTROL_WORDS: usize = 256;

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
/// Each pair of an input and an output has a store. Class 0, control frames, has 256 words of it, and the data classes,
/// which count from 1, share the rest equally.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    ports: usize,
    classes: usize,
    store_words: usize,
    lids: usize,
}

impl Default for Capacity {
    /// Four ports, two data classes, stores of 256 KiB and 1,024 LIDs.
    fn default() -> Self {
        Self { ports: 4, classes: 2, store_words: 4096, lids: 1024 }
    }
}

impl Capacity {
    /// With 2 to 32 ports.
    pub fn with_ports(self, ports: usize) -> Result<Self, Refusal> {
        within("the number of ports", ports as u64, 2..=32).map(|_| Self { ports, ..self })
    }

    /// With 1 to 7 data classes.
    pub fn with_classes(self, classes: usize) -> Result<Self, Refusal> {
        within("the number of data classes", classes as u64, 1..=7).map(|_| Self { classes, ..self })
    }

    /// With room for at least `words` in each data class, so call it after [`Self::with_classes`].
    pub fn with_class_words(self, words: usize) -> Result<Self, Refusal> {
        let most = ((1 << 19) - CONTROL_WORDS) / self.classes;
        within("the storage of a data class, in 64-byte words,", words as u64, 1..=most as u64)?;
        Ok(Self { store_words: (CONTROL_WORDS + self.classes * words).next_power_of_two(), ..self })
    }

    /// With stores of at least `words`.
    pub fn with_store_words(self, words: usize) -> Result<Self, Refusal> {
        within("a store, in 64-byte words,", words as u64, 2 * CONTROL_WORDS as u64..=1 << 19)?;
        Ok(Self { store_words: words.next_power_of_two(), ..self })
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
        self.store_words
    }

    /// The entries in the forwarding table: a power of two.
    pub fn lids(&self) -> usize {
        self.lids
    }

    /// The words of a store that belong to a class.
    pub fn region(&self, class: usize) -> Range<usize> {
        let words = (self.store_words - CONTROL_WORDS) / self.classes;
        match class {
            0 => 0..CONTROL_WORDS,
            _ => CONTROL_WORDS + (class - 1) * words..CONTROL_WORDS + class * words,
        }
    }

    /// The bytes of a store that belong to each data class.
    pub fn class_bytes(&self) -> Bytes {
        Bytes((self.region(1).len() * WORD) as u64)
    }

    /// Whether the stores, at 7.5 block RAMs for each 512 words, outgrow the 2,688 of an Alveo U250.
    pub fn is_for_simulation_only(&self) -> bool {
        self.ports * self.ports * self.store_words / 512 * 15 / 2 > 2688
    }
}
