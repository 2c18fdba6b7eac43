//! Ports, and the memory that holds their values.

/// A handle to one port's place in [`Values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    word: u32,
    width: u32,
}

impl Port {
    /// The port's width in bits.
    #[inline]
    pub fn width(self) -> usize {
        self.width as usize
    }

    /// Its place in [`Values::as_words_mut`].
    #[inline]
    pub fn words(self) -> std::ops::Range<usize> {
        self.word as usize..self.word as usize + self.width().div_ceil(64)
    }

    /// The bits of the port's last word that it uses.
    #[inline]
    fn top_mask(self) -> u64 {
        u64::MAX >> (self.width.wrapping_neg() % 64)
    }
}

/// The ports of a top-level module.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// What [`clock`](Self::clock) has added.
    pub clocks: Vec<String>,
    /// What [`input`](Self::input) has added.
    pub inputs: Vec<(String, Port)>,
    /// What [`output`](Self::output) has added.
    pub outputs: Vec<(String, Port)>,
    /// What [`probe`](Self::probe) has added.
    pub probes: Vec<(String, Port)>,
    /// What [`lead`](Self::lead) has added.
    pub leads: Vec<(Vec<String>, Port)>,
    pub(crate) words: usize,
}

impl Layout {
    /// A layout with no ports.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input that the model's one clock drives.
    pub fn clock(&mut self, name: &str) {
        self.clocks.push(name.into());
    }

    /// Adds an input.
    pub fn input(&mut self, name: &str, width: usize) -> Port {
        let port = self.allocate(width);
        self.inputs.push((name.into(), port));
        port
    }

    /// Adds an output.
    pub fn output(&mut self, name: &str, width: usize) -> Port {
        let port = self.allocate(width);
        self.outputs.push((name.into(), port));
        port
    }

    /// Adds a signal inside the design, such as `u_fifo.level`, to be read as an output is.
    pub fn probe(&mut self, path: &str, width: usize) -> Port {
        let port = self.allocate(width);
        self.probes.push((path.into(), port));
        port
    }

    /// Adds an input of 64 bits that says how far counters inside the design, such as `u_timer.count`, run ahead.
    /// Whatever it gains is added to each, after the step's clock edge.
    pub fn lead(&mut self, counters: &[&str]) -> Port {
        let port = self.allocate(64);
        self.leads.push((counters.iter().map(ToString::to_string).collect(), port));
        port
    }

    /// Memory for every port, all zero.
    pub fn values(&self) -> Values {
        Values { words: vec![0; self.words].into() }
    }

    fn allocate(&mut self, width: usize) -> Port {
        let port = Port { word: self.words as u32, width: width as u32 };
        self.words = port.words().end;
        port
    }
}

/// The value of every port of one model. Bits beyond a port's width are dropped when it is set.
///
/// Methods panic if given a [`Port`] that lies outside this memory, as one from another [`Layout`] may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values {
    pub(crate) words: Box<[u64]>,
}

impl Values {
    /// The low 64 bits of a port.
    #[inline]
    pub fn get(&self, port: Port) -> u64 {
        self.words[port.word as usize]
    }

    /// Sets a port, with zeros above 64 bits.
    #[inline]
    pub fn set(&mut self, port: Port, value: u64) {
        if port.width <= 64 {
            self.words[port.word as usize] = value & port.top_mask();
        } else {
            self.set_words(port, &[value]);
        }
    }

    /// A port of any width, lowest word first.
    #[inline]
    pub fn words(&self, port: Port) -> &[u64] {
        &self.words[port.words()]
    }

    /// Sets a port of any width, lowest word first, with zeros above.
    pub fn set_words(&mut self, port: Port, value: &[u64]) {
        self.fill(port, value.iter().copied());
    }

    /// The low `N` bytes of a port, with bits 7:0 first.
    #[inline]
    pub fn bytes<const N: usize>(&self, port: Port) -> [u8; N] {
        let mut bytes = [0; N];
        for (chunk, word) in bytes.chunks_mut(8).zip(self.words(port)) {
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
        bytes
    }

    /// Sets a port from bytes, with bits 7:0 first and zeros above.
    #[inline]
    pub fn set_bytes(&mut self, port: Port, value: &[u8]) {
        let (whole, rest) = value.as_chunks();
        let last = rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        self.fill(port, whole.iter().map(|&chunk| u64::from_le_bytes(chunk)).chain([last]));
    }

    /// All of the memory, for another simulator to fill.
    #[inline]
    pub fn as_words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    #[inline]
    fn fill(&mut self, port: Port, mut value: impl Iterator<Item = u64>) {
        let words = &mut self.words[port.words()];
        words.fill_with(|| value.next().unwrap_or(0));
        if let Some(top) = words.last_mut() {
            *top &= port.top_mask();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_a_port_drops_excess_bits_and_spares_its_neighbours() {
        let mut layout = Layout::new();
        let ports = [3, 64, 68, 1].map(|width| layout.input("x", width));
        let mut values = layout.values();
        values.set(ports[0], u64::MAX);
        values.set(ports[1], u64::MAX);
        values.set_bytes(ports[2], &[0xff; 20]);
        assert_eq!(*values.words, [7, u64::MAX, u64::MAX, 0xf, 0]);
    }

    #[test]
    fn bytes_go_lowest_first_with_zeros_above() {
        let mut layout = Layout::new();
        let port = layout.input("x", 128);
        let mut values = layout.values();
        values.set_words(port, &[u64::MAX; 2]);
        values.set_bytes(port, &[1, 2, 3]);
        assert_eq!(values.words(port), [0x03_02_01, 0]);
        assert_eq!(values.bytes(port), [1, 2, 3, 0]);
    }
}
