//! One running instance of a design.

use std::sync::Arc;

use verilator_bindgen::{Port, Values};
use weir_export::Direction;

use crate::backend::Engine;
use crate::ports::{Ports, hexadecimal};
use crate::{Error, Recording};

/// One instance of a [`Design`](crate::Design).
///
/// Set the inputs, [`tick`](Self::tick), and read the outputs: all three concern the same cycle. Outputs are those that
/// the cycle's closing clock edge sees, so `valid && ready` after a tick means that a transfer took place. A
/// combinational output answers the inputs in the same tick, and a register shows them one tick later. Inputs keep
/// their values until they are set again.
pub struct Bench {
    engine: Engine,
    values: Values,
    /// Those that run beside it, and must agree with it.
    others: Vec<(Engine, Values)>,
    pub(crate) ports: Arc<Ports>,
    cycles: u64,
    recording: Option<Box<Recording>>,
}

impl Bench {
    pub(crate) fn new(engine: Engine, others: Vec<Engine>, values: Values, ports: Arc<Ports>) -> Self {
        let others = others.into_iter().map(|other| (other, values.clone())).collect();
        Self { engine, values, others, ports, cycles: 0, recording: None }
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

    /// Ends the run, and says if the compiled back end could not complete its waves.
    pub fn finish(self) -> Result<(), Error> {
        if let Engine::Compiled(model) = self.engine { Ok(model.finish()?) } else { Ok(()) }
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
        self.engine.step(self.cycles, &mut self.values)?;
        if !self.others.is_empty() {
            self.compare()?;
        }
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

    /// Runs the cycle on the other engines.
    fn compare(&mut self) -> Result<(), Error> {
        let Ports { top, nested, leads, .. } = &*self.ports;
        let inputs = top.iter().filter(|(port, _)| port.direction == Direction::Input).map(|(_, handle)| *handle);
        let inputs = inputs.chain(leads.iter().map(|(_, handle)| *handle));
        for (engine, values) in &mut self.others {
            inputs.clone().for_each(|input| values.set_words(input, self.values.words(input)));
            engine.step(self.cycles, values)?;
            let differing = top.iter().chain(nested).filter(|(_, it)| self.values.words(*it) != values.words(*it));
            let depth =
                |port: &weir_export::Port| (port.direction == Direction::Output, port.name.matches('.').count());
            if let Some((port, handle)) = differing.rev().max_by_key(|(port, _)| depth(port)) {
                let said =
                    |engine: &Engine, of: &Values| format!("0x{} {}", hexadecimal(of.words(*handle)), engine.place());
                let values = [said(&self.engine, &self.values), said(engine, values)];
                return Err(Error::Differs { cycle: self.cycles, port: port.name.clone(), values });
            }
        }
        Ok(())
    }
}
