//! The only hand-written Verilog: memories, a multiplier and a synchronizer, in the forms that synthesis tools infer.

use super::prelude::*;
use weir_model::inline::Memory;

/// The words of a memory, whose number is a power of two. Address bits above that are ignored.
///
/// Only those up to the highest address used take space: a large switch has gigabytes of words, most never touched.
struct Words<T> {
    depth: usize,
    used: Vec<T>,
}

impl<T: Synth> Words<T> {
    fn new(depth: usize, address_bits: usize) -> Self {
        assert!(depth >= 2 && clog2(depth) <= address_bits, "{address_bits} bits cannot address {depth} words");
        Self { depth: depth.next_power_of_two(), used: Vec::new() }
    }

    fn at<const A: usize>(&mut self, address: Bits<A>) -> &mut T {
        let index = address.index() & (self.depth - 1);
        if index >= self.used.len() {
            self.used.resize(index + 1, T::default());
        }
        &mut self.used[index]
    }

    fn size(&self) -> String {
        format!("{}x{}", self.depth, T::BITS)
    }

    /// The memory and its write port, then `read` with `WORD` standing for the word at the read address.
    fn verilog(&self, attributes: &str, read: &str) -> Verilog {
        let (top_bit, last) = (T::BITS - 1, self.depth - 1);
        let used = format!("[{}:0]", clog2(self.depth) - 1);
        Verilog::Custom(format!(
            "{attributes}reg [{top_bit}:0] words [0:{last}];\n\
             always @(posedge clock) if (write) words[write_address{used}] <= write_data;\n{}",
            read.replace("WORD", &format!("words[read_address{used}]"))
        ))
    }
}

/// A memory with one read and one write port. A word read appears in the next cycle and stays until the next read; a
/// word that is read while it is written gives its old value, or with `no_rw_check`, where that is never used,
/// any value. An unwritten word is undefined.
#[derive(Module)]
#[module(suffix = |ram| ram.suffix())]
pub(crate) struct Ram<T: Synth, const A: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Reads a word.
    pub read: Signal<In, bool>,
    /// Where to read.
    pub read_address: Signal<In, Bits<A>>,
    /// The word that was read last.
    pub read_data: Signal<Out, T>,
    /// Writes a word.
    pub write: Signal<In, bool>,
    /// Where to write.
    pub write_address: Signal<In, Bits<A>>,
    /// What to write.
    pub write_data: Signal<In, T>,
    _words: Words<T>,
    _collides: bool,
    /// The kind of RAM, unless the tools are to choose.
    _memory: Option<Memory>,
}

/// A small memory that is read without a clock. An unwritten word is undefined.
#[derive(Module)]
#[module(suffix = |ram| ram._words.size())]
pub(crate) struct LutRam<T: Synth, const A: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Where to read.
    pub read_address: Signal<In, Bits<A>>,
    /// The word there.
    pub read_data: Signal<Out, T>,
    /// Writes a word.
    pub write: Signal<In, bool>,
    /// Where to write.
    pub write_address: Signal<In, Bits<A>>,
    /// What to write.
    pub write_data: Signal<In, T>,
    _words: Words<T>,
}

impl<T: Synth, const A: usize> Ram<T, A> {
    /// A memory of `depth` words, rounded up to a power of two.
    pub(crate) fn new(depth: usize) -> Self {
        Self {
            clock: Signal::default(),
            read: Signal::default(),
            read_address: Signal::default(),
            read_data: Signal::default(),
            write: Signal::default(),
            write_address: Signal::default(),
            write_data: Signal::default(),
            _words: Words::new(depth, A),
            _collides: true,
            // Left to themselves, tools spend hundreds of LUTs on a deep memory of a few bits.
            _memory: (depth > 256).then_some(Memory::Block),
        }
    }

    /// The same, for a user that never looks at a word that it read while that was written. Where a part's RAM leaves
    /// that word undefined, this spares a multiplexer behind its slowest output.
    pub(crate) fn without_collisions(depth: usize) -> Self {
        Self { _collides: false, ..Self::new(depth) }
    }

    /// The same, in this kind of RAM.
    pub(crate) fn in_memory(self, memory: Memory) -> Self {
        Self { _memory: Some(memory), ..self }
    }

    fn suffix(&self) -> String {
        let style = if self._memory == Some(Memory::Ultra) { "_ultra" } else { "" };
        self._words.size() + style + if self._collides { "" } else { "_no_rw_check" }
    }
}

impl<T: Synth, const A: usize> Logic for Ram<T, A> {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            if self.read.val() {
                self.read_data.next = *self._words.at(self.read_address.val());
            }
            if self.write.val() {
                *self._words.at(self.write_address.val()) = self.write_data.val();
            }
        }
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        let style = match self._memory {
            Some(Memory::Ultra) => "(* ram_style = \"ultra\" *) ",
            Some(Memory::Block) => "(* ram_style = \"block\" *) ",
            None => "",
        };
        let collisions = if self._collides { "" } else { "(* no_rw_check *) " };
        self._words.verilog(&format!("{collisions}{style}"), "always @(posedge clock) if (read) read_data <= WORD;")
    }
}

impl<T: Synth, const A: usize> Default for LutRam<T, A> {
    fn default() -> Self {
        Self::new(1 << A)
    }
}

impl<T: Synth, const A: usize> LutRam<T, A> {
    /// A memory of `depth` words, rounded up to a power of two.
    pub(crate) fn new(depth: usize) -> Self {
        Self {
            clock: Signal::default(),
            read_address: Signal::default(),
            read_data: Signal::default(),
            write: Signal::default(),
            write_address: Signal::default(),
            write_data: Signal::default(),
            _words: Words::new(depth, A),
        }
    }
}

impl<T: Synth, const A: usize> Logic for LutRam<T, A> {
    fn update(&mut self) {
        if self.clock.pos_edge() && self.write.val() {
            *self._words.at(self.write_address.val()) = self.write_data.val();
        }
        self.read_data.next = *self._words.at(self.read_address.val());
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        self._words.verilog("", &format!("wire [{}:0] word = WORD;\nalways @* read_data = word;", T::BITS - 1))
    }
}

/// An unsigned product of `P` = `A` + `B` bits, one cycle after its factors, which should come from registers.
#[derive(Module, Default)]
#[module(suffix = |_| format!("{A}x{B}"))]
pub(crate) struct Multiplier<const A: usize, const B: usize, const P: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// One factor.
    pub a: Signal<In, Bits<A>>,
    /// The other factor.
    pub b: Signal<In, Bits<B>>,
    /// Their product.
    pub product: Signal<Out, Bits<P>>,
}

impl<const A: usize, const B: usize, const P: usize> Logic for Multiplier<A, B, P> {
    fn update(&mut self) {
        const { assert!(P == A + B && P <= 64) };
        if self.clock.pos_edge() {
            self.product.next = bits(self.a.val().to_u64() * self.b.val().to_u64());
        }
    }

    fn connect(&mut self) {
        self.product.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom("always @(posedge clock) product <= a * b;".into())
    }
}

/// Brings a level from another clock's register, through two flip-flops that tools keep together.
#[derive(Module, Default)]
pub(crate) struct Synchronizer {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// A level from the other clock.
    pub foreign: Signal<In, bool>,
    /// The same, two cycles later.
    pub level: Signal<Out, bool>,
    _first: bool,
}

impl Logic for Synchronizer {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            self.level.next = std::mem::replace(&mut self._first, self.foreign.val());
        }
    }

    fn connect(&mut self) {
        self.level.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(
            "(* ASYNC_REG = \"TRUE\" *) reg first;\n\
             (* ASYNC_REG = \"TRUE\" *) reg second;\n\
             always @(posedge clock) first <= foreign;\n\
             always @(posedge clock) second <= first;\n\
             always @* level = second;\n\
             initial first = 1'b0;\n\
             initial second = 1'b0;"
                .into(),
        )
    }
}
