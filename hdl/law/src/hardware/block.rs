//! The rust-hdl block, whose signals are known only once the laws are.

use rust_hdl_core::prelude::*;
use rust_hdl_core::signal::get_signal_id;
use rust_hdl_widgets::prelude::{DFF, SyncROM};
use weir_derive::Module;

use super::netlist::{Net, Netlist, Shape, Source};
use super::ports::{Alarm, Events, LANE_BITS, Loaded, Paced, Sample, Verdict};
use crate::any::AnyLaw;
use crate::graph::Operand;
use crate::op::Op;
use crate::reciprocal::INDEX_BITS;

/// A core's laws, pipelined from their source. A name such as `sum_7_s3` is that value in the third stage.
///
/// It takes one QP's `events` in each cycle, and never stalls. `law`, `loaded` and `state` come two cycles after them.
/// `next_state` with `alarm`, then `verdict`, and four cycles later `paced` follow as its shape says.
#[derive(Module)]
pub struct LawPipeline {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// There are events.
    pub valid: Signal<In, bool>,
    /// The time, in 1/16 us.
    pub now: Signal<In, Bits<24>>,
    /// What has happened to the QP.
    pub events: Signal<In, Events>,
    /// Its `qp_algorithm`.
    pub law: Signal<In, Bits<4>>,
    /// Its settings, if it is being loaded.
    pub loaded: Signal<In, Loaded>,
    /// The registers of all the laws.
    pub parameters: Vec<Signal<In, Bits<32>>>,
    /// What is stored for the QP.
    pub state: Vec<Signal<In, Bits<LANE_BITS>>>,
    /// What is to be stored.
    pub next_state: Vec<Signal<Out, Bits<LANE_BITS>>>,
    /// The QP's timer, as that has it.
    pub alarm: Signal<Out, Alarm>,
    /// What the events mean for the blocks around.
    pub verdict: Signal<Out, Verdict>,
    /// How fast the QP may send.
    pub paced: Signal<Out, Paced>,
    tables: Vec<SyncROM<Bits<16>, { INDEX_BITS as usize }>>,
    nets: Nets,
}

/// The block's own signals and registers.
struct Nets {
    netlist: Netlist,
    values: Vec<i64>,
    /// Each net's signal, and its register's input.
    ids: Vec<[usize; 2]>,
    has_changed: bool,
    /// What each register is, but for its width.
    register: DFF<bool>,
}

fn signals<T: Default>(count: usize) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}

impl LawPipeline {
    /// That of these laws, of which there is at least one.
    pub fn new(laws: &[AnyLaw]) -> Self {
        let netlist = Netlist::of(laws);
        let table = |&(entries, _): &(&[u16], _)| entries.iter().map(|&entry| bits(entry.into())).into();
        let mut register = DFF::default();
        register.clock.connect();
        Self {
            clock: Signal::default(),
            valid: Signal::default(),
            now: Signal::default(),
            events: Signal::default(),
            law: Signal::default(),
            loaded: Signal::default(),
            parameters: signals(laws.iter().map(|law| law.parameters().len()).sum()),
            state: signals(netlist.next_state.len()),
            next_state: signals(netlist.next_state.len()),
            alarm: Signal::default(),
            verdict: Signal::default(),
            paced: Signal::default(),
            tables: netlist.tables.iter().map(table).collect(),
            nets: Nets {
                values: vec![0; netlist.nets.len()],
                ids: netlist.nets.iter().map(|_| [get_signal_id(), get_signal_id()]).collect(),
                netlist,
                has_changed: false,
                register,
            },
        }
    }

    /// Its stages, and what it keeps for each QP.
    pub fn shape(&self) -> Shape {
        self.nets.netlist.shape
    }
}

impl Logic for LawPipeline {
    fn update(&mut self) {
        let sample = Sample {
            valid: self.valid.val(),
            now: self.now.val(),
            events: self.events.val(),
            law: self.law.val(),
            loaded: self.loaded.val(),
            parameters: self.parameters.iter().map(|port| port.val()).collect(),
            state: self.state.iter().map(|port| port.val()).collect(),
        };
        let nets = &mut self.nets;
        nets.settle(&sample, |table| self.tables[table].data.val().to_u64() as i64);

        let value = |operand| nets.value(operand) as u64;
        for (table, &(_, address)) in self.tables.iter_mut().zip(&nets.netlist.tables) {
            (table.clock.next, table.address.next) = (self.clock.val(), bits(value(address)));
        }
        self.next_state
            .iter_mut()
            .zip(&nets.netlist.next_state)
            .for_each(|(port, &lane)| port.next = bits(value(lane)));
        let [is_armed, due] = nets.netlist.alarm.map(value);
        self.alarm.next = Alarm { is_armed: is_armed == 1, due: bits(due) };
        let [update, restarts_dcqcn] = nets.netlist.verdict.map(|flag| value(flag) == 1);
        self.verdict.next = Verdict { update, restarts_dcqcn };
        let [rate, window, is_excused] = nets.netlist.paced.map(value);
        self.paced.next = Paced { rate: bits(rate), window: bits(window), is_excused: is_excused == 1 };

        // The outputs show the edge a step later, as a `DFF`'s do, so the tables take the addresses from before it.
        nets.has_changed = self.clock.pos_edge();
        if nets.has_changed {
            nets.values = (0..nets.values.len()).map(|index| nets.next(index)).collect();
        }
    }

    fn connect(&mut self) {
        for table in &mut self.tables {
            table.clock.connect();
            table.address.connect();
        }
        self.next_state.iter_mut().for_each(Signal::connect);
        self.alarm.connect();
        self.verdict.connect();
        self.paced.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Combinatorial(self.nets.netlist.kernel())
    }
}

impl Nets {
    fn value(&self, operand: Operand) -> i64 {
        operand.node().map_or(operand.0, |index| self.values[index])
    }

    fn settle(&mut self, sample: &Sample, table: impl Fn(usize) -> i64) {
        for (index, Net { range, source, .. }) in self.netlist.nets.iter().enumerate() {
            let value = match *source {
                Source::Input(number) => (self.netlist.inputs[number].read)(sample),
                Source::Logic(op, operands) => op.apply(operands.map(|operand| self.value(operand))),
                Source::Table(number) => table(number),
                Source::Register { .. } => continue,
            };
            self.values[index] = Op::Wrap(range.bits(), range.is_signed()).apply([value, 0, 0]);
        }
    }

    /// A net's value after the clock's edge, before any logic follows.
    fn next(&self, index: usize) -> i64 {
        match self.netlist.nets[index].source {
            Source::Register { next, enable } if self.value(enable) == 1 => self.value(next),
            _ => self.values[index],
        }
    }
}

impl Logic for Nets {
    fn update(&mut self) {}
}

impl Block for Nets {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        self.has_changed
    }

    fn accept(&self, _: &str, probe: &mut dyn Probe) {
        for (index, (net, &[id, input_id])) in self.netlist.nets.iter().zip(&self.ids).enumerate() {
            let wire = |kind, id, value| Wire { bits: net.range.bits() as usize, kind, id, value };
            if net.is_local() {
                probe.visit_atom(&net.name, &wire(AtomKind::LocalSignal, id, self.values[index]));
            } else if let Source::Register { .. } = net.source {
                probe.visit_start_scope(&net.name, &self.register);
                probe.visit_atom("d", &wire(AtomKind::InputParameter, input_id, self.next(index)));
                probe.visit_atom("q", &wire(AtomKind::OutputParameter, id, self.values[index]));
                self.register.clock.accept("clock", probe);
                probe.visit_end_scope(&net.name, &self.register);
            }
        }
    }
}

/// A signal whose width is no part of its type.
struct Wire {
    bits: usize,
    kind: AtomKind,
    id: usize,
    value: i64,
}

impl Atom for Wire {
    fn bits(&self) -> usize {
        self.bits
    }

    fn connected(&self) -> bool {
        true
    }

    fn changed(&self) -> bool {
        false
    }

    fn kind(&self) -> AtomKind {
        self.kind
    }

    fn descriptor(&self) -> TypeDescriptor {
        TypeDescriptor { name: format!("Bits::<{}>", self.bits), kind: TypeKind::Bits(self.bits) }
    }

    fn vcd(&self) -> VCDValue {
        match Bits::<64>::from(self.value as u64).vcd() {
            _ if self.bits == 1 => (self.value != 0).into(),
            VCDValue::Vector(all) => VCDValue::Vector(all[64 - self.bits..].into()),
            other => other,
        }
    }

    fn id(&self) -> usize {
        self.id
    }

    fn verilog(&self) -> VerilogLiteral {
        (self.value as u64).into()
    }

    fn constraints(&self) -> Vec<PinConstraint> {
        Vec::new()
    }
}
