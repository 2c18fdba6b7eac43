//! Cuts a circuit into stages, and lays out the registers between them.

use std::collections::HashMap;

use super::circuit::{Circuit, Outputs};
use super::ports::{Input, STATE_STAGE};
use crate::any::AnyLaw;
use crate::graph::{Graph, Node, Operand};
use crate::op::{Op, Range};
use crate::word::Word;

/// The pacer must know of a new pace this many cycles before it comes.
pub const PACE_LEAD: usize = 4;

/// Delays, in halves of a 4-input LUT with its wire. A stage holds two adders and a multiplexer.
const STAGE: u32 = 10;
const ADDER: u32 = 4;
const LUT: u32 = 2;
/// An adder of up to so many bits is one LUT deep, and one of over so many is slower than the rest.
const NARROW_BITS: u32 = 4;
const WIDE_BITS: u32 = 32;

/// The cycles from an event to each output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latencies {
    /// To the next state and the timer.
    pub state: usize,
    /// To the pace. The verdict comes [`PACE_LEAD`] cycles sooner.
    pub pace: usize,
}

/// The size of the pipeline of some laws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// Its stages.
    pub latencies: Latencies,
    /// What it keeps for each QP.
    pub state_bits: usize,
}

impl Shape {
    /// That of these laws, of which there is at least one.
    pub fn of(laws: &[AnyLaw]) -> Self {
        Netlist::of(laws).shape
    }
}

/// A wire or a register. An [`Operand`] is here a constant or the number of a net.
pub(super) struct Net {
    pub name: String,
    pub range: Range,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Input(usize),
    Logic(Op, [Operand; 3]),
    /// It takes `next` in each cycle in which `enable` holds.
    Register {
        next: Operand,
        enable: Operand,
    },
    /// The output of the table of this number.
    Table(usize),
}

/// A net's operands come before it.
pub(super) struct Netlist {
    pub nets: Vec<Net>,
    pub inputs: Vec<Input>,
    /// Each one's entries and address.
    pub tables: Vec<(&'static [u16], Operand)>,
    pub next_state: Vec<Operand>,
    pub alarm: [Operand; 2],
    pub verdict: [Operand; 2],
    pub paced: [Operand; 3],
    pub shape: Shape,
}

/// When a value is ready. One that follows from parameters alone has none, and serves in any stage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ready {
    stage: usize,
    delay: u32,
}

impl Ready {
    /// The first stage that has it from a register.
    fn registered(self) -> usize {
        self.stage + usize::from(self.delay > 0)
    }
}

/// Whether it only renames bits.
pub(super) fn is_wiring(op: Op) -> bool {
    matches!(op, Op::Shl(_) | Op::Shr(_) | Op::Wrap(..) | Op::Join(_) | Op::IsNegative | Op::Not)
}

fn delay_of(graph: &Graph, Node { op, operands, .. }: Node) -> u32 {
    let bits = graph.range(operands[0]).bits().max(graph.range(operands[1]).bits());
    let has_constant = |operands: &[Operand]| operands.iter().any(|operand| operand.known().is_some());
    let tree = |inputs: u32| LUT * (inputs.max(2) - 1).ilog(4) + LUT;
    match op {
        Op::Add | Op::Sub if bits <= NARROW_BITS => LUT,
        Op::Add | Op::Sub => ADDER + u32::from(bits > WIDE_BITS),
        Op::Equal => tree(if has_constant(&operands[..2]) { bits } else { 2 * bits }),
        Op::Log2 => LUT * (bits.max(3) - 1).ilog2(),
        Op::Select if !has_constant(&operands[1..]) => LUT,
        Op::Select | Op::And | Op::Or => LUT / 2,
        // The way to a block RAM is long.
        Op::Lookup(_) => LUT,
        _ => 0,
    }
}

/// Gives each node the earliest stage that has room for it.
fn schedule(graph: &Graph, inputs: &[Input]) -> Vec<Option<Ready>> {
    let mut all: Vec<Option<Ready>> = Vec::new();
    for &node in &graph.nodes {
        let latest = node.operands.into_iter().filter_map(|operand| all[operand.node()?]).max();
        let cost = delay_of(graph, node);
        let fitted = latest.map(|Ready { stage, delay }| match delay + cost {
            delay @ ..=STAGE => Ready { stage, delay },
            _ => Ready { stage: stage + 1, delay: cost },
        });
        all.push(match node.op {
            Op::Input(number) => inputs[number].stage.map(|stage| Ready { stage, delay: 0 }),
            Op::Mul => latest.map(|ready| Ready { stage: ready.registered(), delay: STAGE }),
            // A block RAM's output is slow, and leaves time for one multiplexer.
            Op::Lookup(_) => fitted.map(|ready| Ready { stage: ready.stage + 1, delay: STAGE - LUT }),
            _ => fitted,
        });
    }
    all
}

struct Builder<'a> {
    graph: &'a Graph,
    inputs: &'a [Input],
    ready: Vec<Option<Ready>>,
    valid: Operand,
    nets: Vec<Net>,
    tables: Vec<(&'static [u16], Operand)>,
    /// The net of each node in each stage.
    built: HashMap<(usize, Option<usize>), Operand>,
}

impl Netlist {
    pub(super) fn of(laws: &[AnyLaw]) -> Self {
        let Circuit { graph, inputs, outputs } = Circuit::of(laws);
        let Outputs { valid, state_bits, next_state, alarm, verdict, paced } = outputs;
        let ready = schedule(&graph, &inputs);
        let last = |words: &[Word], least: usize| {
            words.iter().filter_map(|word| ready[word.0.node()?]).map(Ready::registered).fold(least, usize::max)
        };
        let state = last(&next_state, STATE_STAGE + 1);
        let pace = last(&paced, last(&verdict, state) + PACE_LEAD);

        let (nets, tables, built) = Default::default();
        let mut builder = Builder { graph: &graph, inputs: &inputs, ready, valid: valid.0, nets, tables, built };
        Self {
            next_state: next_state.iter().map(|word| builder.net(word.0, Some(state))).collect(),
            alarm: alarm.map(|word| builder.net(word.0, Some(state))),
            verdict: verdict.map(|word| builder.net(word.0, Some(pace - PACE_LEAD))),
            paced: paced.map(|word| builder.net(word.0, Some(pace))),
            shape: Shape { latencies: Latencies { state, pace }, state_bits },
            nets: builder.nets,
            tables: builder.tables,
            inputs,
        }
    }

    pub(super) fn range(&self, operand: Operand) -> Range {
        operand.node().map_or(Range(operand.0.into(), operand.0.into()), |index| self.nets[index].range)
    }
}

impl Builder<'_> {
    /// The net that has this value in a stage. Only that of a valid event moves on, which spares power and simulators.
    fn net(&mut self, value: Operand, stage: Option<usize>) -> Operand {
        let Some(index) = value.node() else { return value };
        let (own, op) = (self.ready[index].map(|ready| ready.stage), self.graph.nodes[index].op);
        let stage = own.and(stage);
        if let Some(&net) = self.built.get(&(index, stage)) {
            return net;
        }
        let net = match stage {
            _ if is_wiring(op) => self.logic(index, stage),
            Some(stage) if Some(stage) == own => self.logic(index, own),
            Some(stage) => {
                let enable = if value == self.valid { Operand(1) } else { self.net(self.valid, Some(stage - 1)) };
                let next = self.net(value, Some(stage - 1));
                self.push(index, &format!("_s{stage}"), Source::Register { next, enable })
            }
            None => {
                let next = self.logic(index, None);
                self.push(index, "_held", Source::Register { next, enable: Operand(1) })
            }
        };
        self.built.insert((index, stage), net);
        net
    }

    fn logic(&mut self, index: usize, stage: Option<usize>) -> Operand {
        let Node { op, operands, .. } = self.graph.nodes[index];
        let source = match op {
            Op::Input(number) => Source::Input(number),
            Op::Lookup(entries) => {
                let address = self.net(operands[0], stage.map(|stage| stage - 1));
                self.tables.push((entries, address));
                Source::Table(self.tables.len() - 1)
            }
            _ => Source::Logic(op, operands.map(|operand| self.net(operand, stage))),
        };
        self.push(index, "", source)
    }

    fn push(&mut self, index: usize, suffix: &str, source: Source) -> Operand {
        let Node { op, range, .. } = self.graph.nodes[index];
        let stem = match op {
            Op::Input(number) => self.inputs[number].path.join("_").replace('$', "_"),
            _ => format!("{}_{index}", op.name()),
        };
        self.nets.push(Net { name: stem + suffix, range, source });
        Operand::of_node(self.nets.len() - 1)
    }
}
