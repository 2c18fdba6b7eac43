//! A compiled design, and its running instances.

use std::path::Path;
use std::sync::Arc;

use memmap2::MmapMut;
use verilator_bindgen::{Port, Values, WaveFormat};

use crate::Error;
use crate::code::Code;
use crate::graph::Slot;
use crate::state::Map;
use crate::waves::{Item, Waves};

pub(crate) struct Compiled {
    pub code: Code,
    pub map: Map,
    /// Each of the layout's leads, with its counters and their shadows.
    pub leads: Vec<(Port, Vec<Slot>)>,
    pub signals: Vec<Item>,
}

/// A design as machine code. Clones share the code.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Compiled>);

impl Program {
    /// A new instance in its initial state.
    pub fn model(&self) -> Result<Model, Error> {
        let (state, leads) = (self.0.map.state()?, vec![0; self.0.leads.len()]);
        Ok(Model { program: self.clone(), state, leads, waves: None })
    }

    /// The same, writing every signal but the memories to a file that is complete once the model is dropped. Cycles lie
    /// `period` picoseconds apart there. The program must have been [built](crate::Build::waves) for it.
    pub fn model_with_waves(&self, path: &Path, format: WaveFormat, period: u64) -> Result<Model, Error> {
        if self.0.signals.is_empty() {
            return Err(Error::Usage("this program was built without waves".into()));
        }
        Ok(Model { waves: Some(Box::new(Waves::create(path, format, period, &self.0.signals)?)), ..self.model()? })
    }
}

/// One instance of a design.
pub struct Model {
    program: Program,
    state: MmapMut,
    /// How much of each lead its counters have been given.
    leads: Vec<u64>,
    waves: Option<Box<Waves>>,
}

impl Model {
    /// Runs one cycle: applies the inputs in `values`, stores the outputs there, and gives the closing clock edge. An
    /// output is stored only when it may have changed, so every step must be given the same `values`.
    #[inline]
    pub fn step(&mut self, values: &mut Values) -> Result<(), Error> {
        let Compiled { code, map, leads, .. } = &*self.program.0;
        if values.as_words_mut().len() != code.port_words() {
            return Err(Error::Usage("these values belong to another layout".into()));
        }
        for ((port, counters), given) in leads.iter().zip(&mut self.leads) {
            let gain = values.get(*port).wrapping_sub(std::mem::replace(given, values.get(*port)));
            if gain != 0 {
                counters.iter().for_each(|&slot| map.add(&mut self.state, slot, gain));
                map.wake_all(&mut self.state);
            }
        }
        code.run(&mut self.state, values.as_words_mut());
        self.waves.as_mut().map_or(Ok(()), |waves| waves.cycle(|slot| map.get(&self.state, slot)))
    }

    /// Completes the waves. Dropping the model does so too, but cannot tell of a failure.
    pub fn finish(self) -> Result<(), Error> {
        self.waves.map_or(Ok(()), |waves| waves.finish())
    }
}
