//! Machine code, and the calls into it. All `unsafe` is here. It rests on `generate.rs` touching only what the map and
//! the layout hold, and on `elaborate/memory.rs` keeping offsets within their memories.

use std::sync::Mutex;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use rayon::prelude::*;

use crate::Error;
use crate::generate::Generator;
use crate::state::BATCH;

/// The graph is already folded, and is written in an order that keeps few values alive, so nothing is optimised.
const SETTINGS: [(&str, &str); 5] = [
    ("opt_level", "none"),
    ("enable_verifier", "false"),
    ("unwind_info", "false"),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
];

type Batch = unsafe extern "C" fn(*mut u8, *mut u64);

pub(crate) struct Code {
    batches: Vec<Batch>,
    state_bytes: usize,
    port_words: usize,
    /// Keeps the batches valid. The mutex only lets threads share it.
    module: Mutex<Option<JITModule>>,
}

fn failed(cause: impl ToString) -> Error {
    Error::Cranelift(cause.to_string())
}

impl Code {
    /// `port_words` is the size of the layout that the design was elaborated with.
    pub(crate) fn compile(generator: &Generator, port_words: usize) -> Result<Self, Error> {
        let mut flags = settings::builder();
        SETTINGS.iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(failed)?;
        let isa = cranelift_native::builder().map_err(failed)?.finish(settings::Flags::new(flags)).map_err(failed)?;
        let signature = Signature { params: vec![AbiParam::new(I64); 2], ..Signature::new(isa.default_call_conv()) };
        let compile = |context: &mut Context, batch| {
            context.clear();
            context.func = generator.function(batch, signature.clone());
            let compiled = context.compile(&*isa, &mut ControlPlane::default()).map_err(|error| failed(error.inner))?;
            Ok(compiled.code_buffer().to_vec())
        };
        let batches = (0..generator.schedule.order.len().div_ceil(BATCH)).into_par_iter();
        let compiled = batches.map_init(Context::new, compile).collect::<Result<Vec<_>, Error>>()?;

        let (mut module, mut functions) =
            (JITModule::new(JITBuilder::with_isa(isa, default_libcall_names())), Vec::new());
        for bytes in &compiled {
            let function = module.declare_anonymous_function(&signature).map_err(failed)?;
            module.define_function_bytes(function, 64, bytes, &[]).map_err(failed)?;
            functions.push(function);
        }
        module.finalize_definitions().map_err(failed)?;
        // SAFETY: each was compiled for this signature in the platform's calling convention.
        let callable =
            |function| unsafe { std::mem::transmute::<*const u8, Batch>(module.get_finalized_function(function)) };
        let batches = functions.into_iter().map(callable).collect();
        Ok(Self { batches, state_bytes: generator.map.bytes(), port_words, module: Mutex::new(Some(module)) })
    }

    pub(crate) fn port_words(&self) -> usize {
        self.port_words
    }

    /// Runs the tasks that are due. `state` must have been made by the map, and changed only by it and by this.
    #[inline]
    pub(crate) fn run(&self, state: &mut [u8], ports: &mut [u64]) {
        assert!(state.len() == self.state_bytes && ports.len() == self.port_words);
        let (state, ports) = (state.as_mut_ptr(), ports.as_mut_ptr());
        for (index, batch) in self.batches.iter().enumerate() {
            // SAFETY: the state is aligned to a page and starts with a word for each batch. Both it and the ports are
            // borrowed exclusively, and are as large as the code expects.
            unsafe {
                if state.cast::<u32>().add(index).read() != 0 {
                    batch(state, ports);
                }
            }
        }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Ok(Some(module)) = self.module.get_mut().map(Option::take) {
            // SAFETY: the batches are called only through this, which nothing borrows any more.
            unsafe { module.free_memory() }
        }
    }
}
