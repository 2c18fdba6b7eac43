//! The back end that runs on rust-hdl's simulator.

use std::collections::HashMap;

use rust_hdl_core::prelude::*;
use verilator_bindgen::{Port, Values};

use crate::Error;
use crate::inputs::{ClockDrive, Inputs, Pass};
use crate::waves::{VcdWriter, Waves};

/// Each step carries a change across one block boundary, so only a loop needs this many.
const MOST_STEPS: usize = 1000;

/// A block with its list of inputs, of any type.
pub(crate) trait Driven: Send {
    fn block(&self) -> &dyn Block;
    fn visit_inputs(&mut self, inputs: &mut Inputs);
    fn settle(&mut self) -> bool;
    fn add_to_counter(&mut self, path: &str, amount: u64);
}

impl<B: Block + Send> Driven for (Box<B>, fn(&mut B, &mut Inputs), fn(&mut B, &str, u64)) {
    fn block(&self) -> &dyn Block {
        &*self.0
    }

    fn visit_inputs(&mut self, inputs: &mut Inputs) {
        self.1(&mut self.0, inputs);
    }

    fn settle(&mut self) -> bool {
        simulate(&mut *self.0, MOST_STEPS)
    }

    fn add_to_counter(&mut self, path: &str, amount: u64) {
        self.2(&mut self.0, path, amount);
    }
}

/// A signal to copy into ports after each step.
struct Tap {
    id: usize,
    shape: TypeDescriptor,
    /// Each port, with its offset in the signal.
    ports: Vec<(Port, usize)>,
}

pub(crate) struct Native {
    driven: Box<dyn Driven>,
    sources: Vec<(Port, usize)>,
    /// Each counter's path, the port of its lead, and how much of that it has been given.
    leads: Vec<(String, Port, u64)>,
    /// In the order that a probe meets them.
    taps: Vec<Tap>,
    vcd: Option<VcdWriter>,
}

impl Native {
    /// `wanted` gives the ports to fill from each signal, by its Rust path.
    pub(crate) fn new(
        driven: Box<dyn Driven>,
        sources: Vec<(Port, usize)>,
        leads: &[(String, Port)],
        wanted: HashMap<&str, Vec<(Port, usize)>>,
        waves: Option<&Waves>,
    ) -> Result<Self, Error> {
        let mut finder = TapFinder { path: Vec::new(), wanted, taps: Vec::new() };
        driven.block().accept("", &mut finder);
        let vcd = waves.map(|waves| VcdWriter::new(waves, driven.block())).transpose()?;
        let leads = leads.iter().map(|(path, port)| (path.clone(), *port, 0)).collect();
        Ok(Self { driven, sources, leads, taps: finder.taps, vcd })
    }

    /// As `verilator_bindgen::Model::step`.
    pub(crate) fn step(&mut self, edge: bool, values: &mut Values, cycle: u64) -> Result<(), Error> {
        let stays_high = self.vcd.is_some();
        self.settle(ClockDrive { edge, stays_high }, values, cycle)?;
        for (path, port, given) in self.leads.iter_mut().filter(|(_, port, given)| values.get(*port) != *given) {
            self.driven.add_to_counter(path, values.get(*port).wrapping_sub(*given));
            *given = values.get(*port);
            self.driven.settle().then_some(()).ok_or(Error::Unsettled { cycle })?;
        }
        self.driven.block().accept("", &mut Sampler { taps: &self.taps, values, bits: Vec::new() });
        if stays_high {
            self.settle(ClockDrive { edge: false, stays_high }, values, cycle)?;
        }
        Ok(())
    }

    fn settle(&mut self, clock: ClockDrive, values: &Values, cycle: u64) -> Result<(), Error> {
        self.driven.visit_inputs(&mut Inputs(Pass::Drive { sources: self.sources.iter(), values, clock }));
        if !self.driven.settle() {
            return Err(Error::Unsettled { cycle });
        }
        self.vcd.as_mut().map_or(Ok(()), |vcd| vcd.write(self.driven.block()))
    }
}

struct TapFinder<'a> {
    path: Vec<String>,
    wanted: HashMap<&'a str, Vec<(Port, usize)>>,
    taps: Vec<Tap>,
}

impl TapFinder<'_> {
    fn enter(&mut self, name: &str) {
        let mut parts = name.split('$');
        let field = parts.next().unwrap_or_default();
        self.path.push(parts.fold(format!(".{field}"), |step, index| format!("{step}[{index}]")));
    }
}

impl Probe for TapFinder<'_> {
    fn visit_start_scope(&mut self, name: &str, _: &dyn Block) {
        self.enter(name);
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.enter(name);
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        self.enter(name);
        if let Some(ports) = self.wanted.remove(self.path.concat().trim_start_matches('.')) {
            self.taps.push(Tap { id: atom.id(), shape: atom.descriptor(), ports });
        }
        self.path.pop();
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.path.pop();
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.path.pop();
    }
}

struct Sampler<'a> {
    taps: &'a [Tap],
    values: &'a mut Values,
    bits: Vec<bool>,
}

impl Probe for Sampler<'_> {
    fn visit_atom(&mut self, _: &str, atom: &dyn Atom) {
        let Some((tap, rest)) = self.taps.split_first().filter(|(tap, _)| tap.id == atom.id()) else { return };
        self.taps = rest;
        self.bits.clear();
        flatten(&atom.vcd(), &tap.shape, &mut self.bits);
        for &(port, low) in &tap.ports {
            let word = |bits: &[bool]| bits.iter().rfold(0, |word, &bit| word << 1 | u64::from(bit));
            let words: Vec<_> = self.bits[low..low + port.width()].chunks(64).map(word).collect();
            self.values.set_words(port, &words);
        }
    }
}

/// Appends a value's bits, lowest first.
fn flatten(value: &VCDValue, shape: &TypeDescriptor, bits: &mut Vec<bool>) {
    let VCDValue::Single(one) = VCDValue::from(true) else { return };
    match (value, &shape.kind) {
        (VCDValue::Single(bit), _) => bits.push(*bit == one),
        (VCDValue::Vector(vector), _) => bits.extend(vector.iter().rev().map(|bit| *bit == one)),
        (VCDValue::String(name), TypeKind::Enum(variants)) => {
            let number = variants.iter().take_while(|variant| variant.rsplit(':').next() != Some(name)).count();
            bits.extend((0..clog2(variants.len())).map(|index| number >> index & 1 == 1));
        }
        (VCDValue::Composite(values), TypeKind::Composite(fields)) => {
            values.iter().zip(fields).for_each(|(value, field)| flatten(value, &field.kind, bits));
        }
        _ => unreachable!("`Synth` gives a value and a descriptor of one shape"),
    }
}
