//! One running instance of a design.

use std::fmt;
use std::sync::Arc;

use verilator_bindgen::{Model, Port, Values};
use weir_export::Direction;

use crate::design::Ports;
use crate::native::Native;
use crate::{Error, Recording};

/// What runs a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// rust-hdl's simulator, which needs only Rust.
    Native,
    /// Verilator, on the exported Verilog.
    Verilator,
    /// Both side by side. A cycle fails if they differ on any port of the block or of any block nested in it.
    Both,
}

impl Backend {
    /// Verilator if it is installed, and otherwise rust-hdl's simulator.
    pub fn detect() -> Self {
        if verilator_bindgen::verilator_version().is_ok() { Self::Verilator } else { Self::Native }
    }

    /// Says why this back end cannot run here, if it cannot.
    pub fn check(self) -> Result<(), Error> {
        if self != Self::Native {
            verilator_bindgen::verilator_version()?;
        }
        Ok(())
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Native => "native",
            Self::Verilator => "verilator",
            Self::Both => "both",
        })
    }
}

pub(crate) enum Engine {
    Native(Box<Native>),
    Verilator(Model),
    Both(Box<Native>, Model),
}

/// One instance of a [`Design`](crate::Design).
///
/// Set the inputs, [`tick`](Self::tick), and read the outputs: all three concern the same cycle. Outputs are those that
/// the cycle's closing clock edge sees, so `valid && ready` after a tick means that a transfer took place. A
/// combinational output answers the inputs in the same tick, and a register shows them one tick later. Inputs keep
/// their values until they are set again.
pub struct Bench {
    engine: Engine,
    values: Values,
    pub(crate) ports: Arc<Ports>,
    cycles: u64,
    recording: Option<Box<Recording>>,
}

impl Bench {
    pub(crate) fn new(engine: Engine, values: Values, ports: Arc<Ports>) -> Self {
        Self { engine, values, ports, cycles: 0, recording: None }
    }

    /// The handle of the port with this Verilog name. Look it up once, and keep it.
    pub fn port(&self, name: &str) -> Result<Port, Error> {
        self.ports.find(name)
    }

    /// The number of ticks and skipped cycles so far, which is the number of the next cycle.
    #[inline]
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// Records every tick from now on. Call it before the first, which should be the reset.
    pub fn record(&mut self) {
        self.recording = Some(Box::new(Recording::new(self.ports.clone(), self.values.clone())));
    }

    /// Ends the run, and gives what was [recorded](Self::record).
    pub fn into_recording(self) -> Result<Recording, Error> {
        self.recording.map(|recording| *recording).ok_or_else(|| Error::Usage("the bench has not recorded".into()))
    }

    /// Sets an input. Bits beyond its width are dropped.
    #[inline]
    pub fn set(&mut self, port: Port, value: u64) {
        self.values.set(port, value);
    }

    /// Sets a one-bit input.
    #[inline]
    pub fn set_bit(&mut self, port: Port, value: bool) {
        self.set(port, value.into());
    }

    /// Sets an input of any width, with bits 7:0 first and zeros above.
    #[inline]
    pub fn set_bytes(&mut self, port: Port, value: &[u8]) {
        self.values.set_bytes(port, value);
    }

    /// A port's low 64 bits.
    #[inline]
    pub fn get(&self, port: Port) -> u64 {
        self.values.get(port)
    }

    /// A port's lowest bit.
    #[inline]
    pub fn get_bit(&self, port: Port) -> bool {
        self.get(port) & 1 == 1
    }

    /// A port's low `N` bytes, with bits 7:0 first.
    #[inline]
    pub fn get_bytes<const N: usize>(&self, port: Port) -> [u8; N] {
        self.values.bytes(port)
    }

    /// Runs one clock cycle.
    #[inline]
    pub fn tick(&mut self) -> Result<(), Error> {
        self.step()?;
        if let Some(recording) = &mut self.recording {
            recording.add(&self.values);
        }
        self.cycles += 1;
        Ok(())
    }

    /// Runs `cycles` clock cycles with the inputs unchanged.
    pub fn run(&mut self, cycles: u64) -> Result<(), Error> {
        (0..cycles).try_for_each(|_| self.tick())
    }

    /// Counts so many `cycles` without running them, and adds one of `amounts` to each of the design's
    /// [`Counters`](crate::Counters), as the next tick sees them.
    pub fn skip(&mut self, cycles: u64, amounts: &[u64]) -> Result<(), Error> {
        let Ports { top_name, leads, .. } = &*self.ports;
        if self.cycles == 0 || self.recording.is_some() {
            return Err(Error::Usage("a bench cannot skip before its first tick, or while it records".into()));
        } else if amounts.len() != leads.len() {
            return Err(Error::Usage(format!("{top_name} has {} counters, not {}", leads.len(), amounts.len())));
        }
        for (&(_, lead), &amount) in leads.iter().zip(amounts) {
            self.values.set(lead, self.values.get(lead).wrapping_add(amount));
        }
        self.cycles += cycles;
        Ok(())
    }

    /// Holds the port `reset` high for one cycle.
    pub fn reset(&mut self) -> Result<(), Error> {
        let reset = self.port("reset")?;
        self.set(reset, 1);
        self.tick()?;
        self.set(reset, 0);
        Ok(())
    }

    /// A cycle's closing edge is given at the start of the next step, so that each cycle takes one evaluation.
    #[inline]
    fn step(&mut self) -> Result<(), Error> {
        let edge = self.cycles > 0;
        match &mut self.engine {
            Engine::Verilator(model) => Ok(model.step(edge, &mut self.values)?),
            Engine::Native(native) => native.step(edge, &mut self.values, self.cycles),
            Engine::Both(native, model) => {
                let mut verilated = self.values.clone();
                model.step(edge, &mut verilated)?;
                native.step(edge, &mut self.values, self.cycles)?;
                self.compare(&verilated)
            }
        }
    }

    fn compare(&self, verilated: &Values) -> Result<(), Error> {
        let ports = self.ports.top.iter().chain(&self.ports.nested);
        let differing = ports.filter(|(_, handle)| self.values.words(*handle) != verilated.words(*handle));
        let depth = |port: &weir_export::Port| (port.direction == Direction::Output, port.name.matches('.').count());
        let Some((port, handle)) = differing.rev().max_by_key(|(port, _)| depth(port)) else { return Ok(()) };
        Err(Error::Differs {
            cycle: self.cycles,
            port: port.name.clone(),
            native: format!("0x{}", hexadecimal(self.values.words(*handle))),
            verilator: format!("0x{}", hexadecimal(verilated.words(*handle))),
        })
    }
}

pub(crate) fn hexadecimal(words: &[u64]) -> String {
    let digits: String = words.iter().rev().map(|word| format!("{word:016x}")).collect();
    format!("{:0>1}", digits.trim_start_matches('0'))
}
