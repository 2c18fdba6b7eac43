//! Blocks and ports that an export may leave out.

use rust_hdl_core::ast::{VerilogExpression, VerilogStatement};
use rust_hdl_core::direction::Direction;
use rust_hdl_core::prelude::*;
use std::ops::{Deref, DerefMut};

/// Is wired as the block itself. If that is left out only its ports remain, and its outputs are 0.
pub(crate) struct Optional<B> {
    block: B,
    is_kept: bool,
}

impl<B: Block> Optional<B> {
    pub(crate) fn new(is_kept: bool, block: B) -> Self {
        Self { block, is_kept }
    }

    fn each_port(&self, visit: impl FnMut(&str, &dyn Atom)) {
        self.block.accept("", &mut Ports { depth: 0, interfaces: Vec::new(), visit });
    }
}

impl<B> Deref for Optional<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.block
    }
}

impl<B> DerefMut for Optional<B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.block
    }
}

/// The logic of a block that is left out.
impl<B: Block> Logic for Optional<B> {
    fn update(&mut self) {}

    fn hdl(&self) -> Verilog {
        let mut tie_offs = Vec::new();
        self.each_port(|name, port| {
            if port.kind() == AtomKind::OutputParameter {
                let output = VerilogExpression::Signal(format!("{name}$next"));
                tie_offs.push(VerilogStatement::Assignment(output, VerilogExpression::Literal(port.verilog())));
            }
        });
        Verilog::Combinatorial(tie_offs)
    }
}

impl<B: Block> Block for Optional<B> {
    fn connect_all(&mut self) {
        self.block.connect_all();
    }

    fn update_all(&mut self) {
        if self.is_kept {
            self.block.update_all();
        }
    }

    fn has_changed(&self) -> bool {
        self.is_kept && self.block.has_changed()
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        if self.is_kept {
            return self.block.accept(name, probe);
        }
        // The export asks for the block's name and comments, as `weir_derive` describes.
        if name == "///" {
            self.block.accept(name, probe);
            probe.visit_start_namespace("#stub", self);
            return probe.visit_end_namespace("", self);
        }
        probe.visit_start_scope(name, self);
        self.each_port(|name, port| probe.visit_atom(name, port));
        probe.visit_end_scope(name, self);
    }
}

struct Ports<F> {
    depth: usize,
    /// Those that lead to the next signal.
    interfaces: Vec<String>,
    visit: F,
}

impl<F: FnMut(&str, &dyn Atom)> Probe for Ports<F> {
    fn visit_start_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth += 1;
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        if self.depth == 1 && atom.kind().is_parameter() {
            (self.visit)(&(self.interfaces.concat() + name), atom);
        }
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.interfaces.push(format!("{name}$"));
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.interfaces.pop();
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth -= 1;
    }
}

/// A port that only a wrapper uses. In a block that is a top itself, an output is a local and an input is all zeros.
pub(crate) struct Inner<D: Direction, T: Synth> {
    port: Signal<D, T>,
    is_kept: bool,
}

impl<D: Direction, T: Synth> Inner<D, T> {
    pub(crate) fn new(is_kept: bool) -> Self {
        Self { port: Signal::default(), is_kept }
    }
}

impl<D: Direction, T: Synth> Deref for Inner<D, T> {
    type Target = Signal<D, T>;

    fn deref(&self) -> &Self::Target {
        &self.port
    }
}

impl<D: Direction, T: Synth> DerefMut for Inner<D, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.port
    }
}

impl<D: Direction, T: Synth> Logic for Inner<D, T> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.port.connect();
    }
}

impl<D: Direction, T: Synth> Block for Inner<D, T> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {
        self.port.update_all();
    }

    fn has_changed(&self) -> bool {
        self.port.has_changed()
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        if self.is_kept {
            self.port.accept(name, probe);
        } else if self.port.kind() == AtomKind::InputParameter {
            Constant::new(T::default()).accept(name, probe);
        } else {
            let mut local = Signal::<Local, T>::default();
            local.connect();
            local.accept(name, probe);
        }
    }
}
