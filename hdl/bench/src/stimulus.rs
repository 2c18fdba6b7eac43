//! Seeded random input.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_export::{Direction, Field};

use crate::{Backend, Bench, Design, Error};

const CYCLES_PER_RESET: u32 = 2000;

type Shape<'a> = Box<dyn FnMut(&mut Pcg64, u64) -> u64 + 'a>;

/// Random values for every input of a block.
///
/// By default a value is uniform half the time, and otherwise near zero or near all ones, where comparisons and
/// wrap-around are. An enum takes only its variants. `reset` is high in the first cycle, and then once in 2000.
pub struct Stimulus<'a> {
    random: Pcg64,
    shapes: Vec<(&'a str, Shape<'a>)>,
}

impl<'a> Stimulus<'a> {
    /// The same seed gives the same values.
    pub fn new(seed: u64) -> Self {
        Self { random: Pcg64::seed_from_u64(seed), shapes: Vec::new() }
    }

    /// Takes one port's values from `shape`, which is given the generator and the cycle's number.
    pub fn shape(mut self, port: &'a str, shape: impl FnMut(&mut Pcg64, u64) -> u64 + 'a) -> Self {
        self.shapes.push((port, Box::new(shape)));
        self
    }

    /// Sets every input for the next cycle.
    pub fn drive(&mut self, bench: &mut Bench) -> Result<(), Error> {
        let ports = bench.ports.clone();
        for (port, handle) in ports.top.iter().filter(|(port, _)| port.direction == Direction::Input) {
            if port.name == "reset" {
                bench.set_bit(*handle, bench.cycles() == 0 || self.random.random_ratio(1, CYCLES_PER_RESET));
            } else {
                let bits: Vec<_> = port.fields.iter().flat_map(|field| self.bits(field)).collect();
                let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
                bench.set_bytes(*handle, &bits.chunks(8).map(byte).collect::<Vec<_>>());
            }
        }
        for (name, shape) in &mut self.shapes {
            bench.set(bench.port(name)?, shape(&mut self.random, bench.cycles()));
        }
        Ok(())
    }

    /// Runs `cycles` cycles on rust-hdl's simulator and under Verilator, and fails at the first on which any port,
    /// however nested, differs.
    pub fn compare(self, design: &Design, cycles: u64) -> Result<(), Error> {
        self.compare_on(&[Backend::Both], design, cycles)
    }

    /// The same on any back ends.
    pub fn compare_on(mut self, backends: &[Backend], design: &Design, cycles: u64) -> Result<(), Error> {
        let mut bench = design.side_by_side(backends)?;
        (0..cycles).try_for_each(|_| self.drive(&mut bench).and_then(|()| bench.tick()))
    }

    fn bits(&mut self, field: &Field) -> Vec<bool> {
        if let Some(variants) = field.variants {
            let number = self.random.random_range(0..variants);
            return (0..field.width).map(|index| number >> index & 1 == 1).collect();
        }
        let random_bits = if self.random.random() { field.width } else { self.random.random_range(0..4) };
        let above: bool = self.random.random();
        (0..field.width).map(|index| if index < random_bits { self.random.random() } else { above }).collect()
    }
}
