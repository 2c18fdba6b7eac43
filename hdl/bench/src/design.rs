//! A block, exported once, from which benches are made.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

use rust_hdl_core::prelude::Block;
use verilator_bindgen::{Build, Layout, Library, Model, Port, WaveFormat};
use weir_export::{Direction, Export, Module, on_large_stack};
use weir_jit::{Op, Program};

use crate::backend::Engine;
use crate::inputs::{Inputs, Pass};
use crate::native::{Driven, Native};
use crate::ports::Ports;
use crate::{Backend, Bench, Error, Waves};

/// Registers of a block that only count time, and that a bench adds to when it [skips](Bench::skip) cycles.
pub struct Counters<B> {
    /// Their paths in the Verilog, such as `u_timer.count`.
    pub paths: Vec<String>,
    /// Adds to the one with this path in rust-hdl's simulator.
    pub add: fn(&mut B, &str, u64),
}

impl<B> Default for Counters<B> {
    fn default() -> Self {
        Self { paths: Vec::new(), add: |_, _, _| () }
    }
}

/// A block, exported once. Its benches share the export, the compiled code, and port handles.
pub struct Design {
    make: Box<dyn Fn() -> Box<dyn Driven> + Send + Sync>,
    export: Export,
    ports: Arc<Ports>,
    layout: Layout,
    /// `layout`, followed by the ports of nested blocks.
    nested_layout: Layout,
    sources: Vec<(Port, usize)>,
    /// By whether they bring out nested ports, and the waves that they write.
    libraries: Mutex<HashMap<(bool, Option<WaveFormat>), Library>>,
    programs: Mutex<HashMap<(bool, bool), Program>>,
    on_compile: fn(&str),
    edit: Box<dyn Fn(&str) -> String + Send + Sync>,
    fault: Option<(Op, Op)>,
}

impl Design {
    /// Exports the block that `make` returns as the module `name`. `inputs` is written with [`inputs!`](crate::inputs).
    pub fn new<B: Block + Send + 'static>(
        name: &str,
        make: impl Fn() -> B + Send + Sync + 'static,
        inputs: fn(&mut B, &mut Inputs),
    ) -> Result<Self, Error> {
        Self::with_counters(name, make, inputs, Counters::default())
    }

    /// The same, for a block whose idle time is to be skipped. The export is unchanged.
    pub fn with_counters<B: Block + Send + 'static>(
        name: &str,
        make: impl Fn() -> B + Send + Sync + 'static,
        inputs: fn(&mut B, &mut Inputs),
        Counters { paths, add }: Counters<B>,
    ) -> Result<Self, Error> {
        let make = Box::new(move || {
            on_large_stack(|| Box::new((Box::new(make()), inputs, add)) as Box<dyn Driven>).expect("a thread starts")
        });
        let (driven, mut export) = (make(), Export::new());
        let (top, mut driven) = on_large_stack(|| (export.add(name, driven.block()), driven)).expect("a thread starts");
        let top = top?;

        let mut layout = Layout::new();
        let mut handles = Vec::new();
        for port in &top.ports {
            match port.direction {
                Direction::Clock => layout.clock(&port.name),
                Direction::Input => handles.push((port.clone(), layout.input(&port.name, port.width))),
                _ => handles.push((port.clone(), layout.output(&port.name, port.width))),
            }
        }
        let leads = paths.iter().map(|path| (path.clone(), layout.lead(&[path]))).collect();
        let mut nested_layout = layout.clone();
        let nested = top.nested_ports.into_iter().filter(|port| port.direction != Direction::Clock);
        let nested = nested.map(|port| (port.clone(), nested_layout.probe(&port.name, port.width))).collect();
        let clocks = top.ports.iter().filter(|port| port.direction == Direction::Clock).map(|port| port.name.clone());
        let ports = Ports { top_name: name.into(), clocks: clocks.collect(), top: handles, nested, leads };
        let sources = match_inputs(&mut *driven, &top.ports, &ports)?;
        Ok(Self {
            make,
            export,
            ports: Arc::new(ports),
            layout,
            nested_layout,
            sources,
            libraries: Mutex::default(),
            programs: Mutex::default(),
            on_compile: |_| (),
            edit: Box::new(str::to_owned),
            fault: None,
        })
    }

    /// Calls `notify` with the module's name whenever a new bench has to wait for Verilator to compile it.
    pub fn on_compile(self, notify: fn(&str)) -> Self {
        Self { on_compile: notify, ..self }
    }

    /// Passes each module's text through `edit` before it is compiled, so that a test can plant a fault.
    pub fn edit_verilog(self, edit: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        Self { edit: Box::new(edit), libraries: Mutex::default(), programs: Mutex::default(), ..self }
    }

    /// Has the compiled back end generate one operation as another, for a test of the tests.
    #[doc(hidden)]
    pub fn miscompile(self, right: Op, wrong: Op) -> Self {
        Self { fault: Some((right, wrong)), programs: Mutex::default(), ..self }
    }

    /// The design's Verilog.
    pub fn export(&self) -> &Export {
        &self.export
    }

    /// A new instance in its initial state, with all inputs zero.
    pub fn bench(&self, backend: Backend) -> Result<Bench, Error> {
        self.instantiate(&[backend], None)
    }

    /// As [`bench`](Self::bench), writing every signal to a file that is complete once the bench is dropped.
    pub fn bench_with_waves(&self, backend: Backend, waves: &Waves) -> Result<Bench, Error> {
        self.instantiate(&[backend], Some(waves))
    }

    /// A new instance on each of `backends`. A cycle fails if they differ on any port of the block, or of any block
    /// that is nested in it.
    pub fn side_by_side(&self, backends: &[Backend]) -> Result<Bench, Error> {
        self.instantiate(backends, None)
    }

    /// The last back end writes the waves.
    fn instantiate(&self, backends: &[Backend], mut waves: Option<&Waves>) -> Result<Bench, Error> {
        let (nested, mut engines) = (backends.len() > 1 || backends == [Backend::Both], Vec::new());
        for backend in backends.iter().rev() {
            if matches!(backend, Backend::Verilator | Backend::Both) {
                engines.push(Engine::Verilator(self.verilated(nested, waves.take())?));
            }
            if matches!(backend, Backend::Native | Backend::Both) {
                engines.push(Engine::Native(Box::new(self.native(nested, waves.take())?)));
            }
            if *backend == Backend::Compiled {
                engines.push(Engine::Compiled(self.compiled(nested, waves.take())?));
            }
        }
        let first = engines.pop().ok_or_else(|| Error::Usage("a bench needs a back end".into()))?;
        Ok(Bench::new(first, engines, self.layout(nested).values(), self.ports.clone()))
    }

    fn layout(&self, nested: bool) -> &Layout {
        if nested { &self.nested_layout } else { &self.layout }
    }

    fn native(&self, nested: bool, waves: Option<&Waves>) -> Result<Native, Error> {
        if waves.is_some_and(|waves| waves.format() == WaveFormat::Fst) {
            return Err(Error::Usage("rust-hdl's simulator writes VCD only; FST takes another back end".into()));
        }
        let outputs = self.ports.top.iter().filter(|(port, _)| port.direction == Direction::Output);
        let mut wanted = HashMap::<_, Vec<_>>::new();
        for (port, handle) in outputs.chain(self.ports.nested.iter().filter(|_| nested)) {
            wanted.entry(port.signal.as_str()).or_default().push((*handle, port.low));
        }
        Native::new((self.make)(), self.sources.clone(), &self.ports.leads, wanted, waves)
    }

    fn compiled(&self, nested: bool, waves: Option<&Waves>) -> Result<weir_jit::Model, Error> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let program = match programs.entry((nested, waves.is_some())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let texts: Vec<_> = self.export.modules().iter().map(|module| (self.edit)(&module.text)).collect();
                let build = weir_jit::Build::new(&self.ports.top_name, self.layout(nested)).plant(self.fault);
                let build = texts.iter().fold(build, |build, text| build.source(text));
                place.insert(if waves.is_some() { build.waves() } else { build }.compile()?)
            }
        };
        Ok(match waves {
            Some(waves) => program.model_with_waves(&waves.path, waves.format(), waves.period)?,
            None => program.model()?,
        })
    }

    fn verilated(&self, nested: bool, waves: Option<&Waves>) -> Result<Model, Error> {
        let format = waves.map(Waves::format);
        let mut libraries = self.libraries.lock().unwrap_or_else(PoisonError::into_inner);
        let library = match libraries.get(&(nested, format)) {
            Some(library) => library,
            None => {
                let build = Build::new(&self.ports.top_name, self.layout(nested)).on_compile(self.on_compile);
                // Verilator's messages and coverage then name the export's own files and lines.
                let text = |module: &Module| format!("`line 1 \"{}.v\" 0\n{}", module.name, (self.edit)(&module.text));
                let texts: Vec<_> = self.export.modules().iter().map(text).collect();
                let build = texts.iter().fold(build, |build, text| build.source(text));
                let library = format.into_iter().fold(build, Build::waves).load()?;
                libraries.entry((nested, format)).or_insert(library)
            }
        };
        let mut model = library.model(waves.map(|waves| waves.path.as_path()))?;
        waves.inspect(|waves| model.set_period(waves.period));
        Ok(model)
    }
}

/// The port and bit offset of each input that the block lists, clocks aside. The list must cover every input.
fn match_inputs(
    driven: &mut dyn Driven,
    all: &[weir_export::Port],
    ports: &Ports,
) -> Result<Vec<(Port, usize)>, Error> {
    let mut inputs = Inputs(Pass::List { path: Vec::new(), found: Vec::new() });
    driven.visit_inputs(&mut inputs);
    let Pass::List { found, .. } = inputs.0 else { unreachable!("a pass keeps its kind") };
    let usage = |fault: String| Error::Usage(format!("{}: `inputs!` {fault}", ports.top_name));

    let mut unlisted: HashMap<_, _> = all
        .iter()
        .filter(|port| port.direction != Direction::Output)
        .flat_map(|port| {
            port.fields.iter().map(move |field| (format!("{}{}", port.signal, field.path), (port, field.low)))
        })
        .collect();
    let mut sources = Vec::new();
    for path in found {
        let (port, low) =
            unlisted.remove(&path).ok_or_else(|| usage(format!("lists `{path}` twice, or it is no input")))?;
        if port.direction == Direction::Input {
            sources.push((ports.find(&port.name)?, low));
        }
    }
    let mut unlisted: Vec<_> = unlisted.into_keys().collect();
    unlisted.sort();
    if unlisted.is_empty() { Ok(sources) } else { Err(usage(format!("omits {}", unlisted.join(", ")))) }
}
