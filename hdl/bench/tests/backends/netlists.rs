//! Random netlists of every operator, at every width from 1 to 512 bits.

use num_bigint::BigUint;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use rust_hdl_core::ast::VerilogExpression as Tree;
use rust_hdl_core::ast::{VerilogBlockOrConditional, VerilogConditional, VerilogOp, VerilogOpUnary, VerilogStatement};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_bench::{Backend, Design, Error, Stimulus, inputs};
use weir_jit::Op;

const WIDEST: usize = 512;
const INPUTS: usize = 4;
const REGISTERS: usize = 12;
/// Where a value fills its words, or just fails to.
const EDGES: [usize; 14] = [1, 2, 8, 9, 16, 32, 33, 63, 64, 65, 127, 128, 129, 512];

type Wide = Bits<WIDEST>;
type Function = Box<dyn Fn(&[BigUint]) -> BigUint + Send>;
type Binary = fn(BigUint, BigUint, usize) -> BigUint;

const BINARIES: [(VerilogOp, Binary); 11] = [
    (VerilogOp::Add, |a, b, _| a + b),
    (VerilogOp::Sub, |a, b, width| a + ones(width) + 1u8 - b),
    (VerilogOp::BitAnd, |a, b, _| a & b),
    (VerilogOp::BitOr, |a, b, _| a | b),
    (VerilogOp::BitXor, |a, b, _| a ^ b),
    (VerilogOp::Eq, |a, b, _| (a == b).into()),
    (VerilogOp::Ne, |a, b, _| (a != b).into()),
    (VerilogOp::Lt, |a, b, _| (a < b).into()),
    (VerilogOp::Le, |a, b, _| (a <= b).into()),
    (VerilogOp::Gt, |a, b, _| (a > b).into()),
    (VerilogOp::Ge, |a, b, _| (a >= b).into()),
];

fn ones(width: usize) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

fn small(number: BigUint) -> usize {
    number.try_into().unwrap()
}

/// An expression twice over: for the export, and as a function of the inputs, the registers and the earlier outputs.
struct Term {
    tree: Tree,
    value: Function,
}

impl Term {
    fn map(self, tree: impl FnOnce(Box<Tree>) -> Tree, value: impl Fn(BigUint) -> BigUint + Send + 'static) -> Self {
        Self { tree: tree(Box::new(self.tree)), value: Box::new(move |nets| value((self.value)(nets))) }
    }

    fn join(
        self,
        other: Self,
        tree: impl FnOnce(Box<Tree>, Box<Tree>) -> Tree,
        value: impl Fn(BigUint, BigUint) -> BigUint + Send + 'static,
    ) -> Self {
        let value = Box::new(move |nets: &[_]| value((self.value)(nets), (other.value)(nets)));
        Self { tree: tree(Box::new(self.tree), Box::new(other.tree)), value }
    }

    fn cast(self, width: usize) -> Self {
        self.map(|tree| Tree::Cast(tree, width), move |value| value & ones(width))
    }
}

struct Maker {
    random: Pcg64,
    nets: Vec<String>,
}

impl Maker {
    fn operand(&mut self, width: usize) -> Term {
        if self.random.random_ratio(1, 6) {
            let uniform = BigUint::new((0..WIDEST / 32).map(|_| self.random.random()).collect());
            let choices = [uniform, ones(WIDEST), BigUint::from(1u8) << self.random.random_range(0..width), 0u8.into()];
            let value = choices.choose(&mut self.random).unwrap().clone();
            let tree = Tree::Literal(Wide::from(value.clone()).into());
            return Term { tree, value: Box::new(move |_| value.clone()) }.cast(width);
        }
        // Outputs are mostly zeros above their widths, so half of the operands are inputs and registers.
        let among = if self.random.random() { INPUTS + REGISTERS } else { self.nets.len() };
        let net = self.random.random_range(0..among);
        let low = if net < INPUTS && self.random.random() { self.random.random_range(0..WIDEST) } else { 0 };
        let whole = Term { tree: Tree::Signal(self.nets[net].clone()), value: Box::new(move |nets| nets[net].clone()) };
        let offset = Box::new(Tree::Literal(low.into()));
        whole.map(|tree| Tree::Slice(tree, width, offset), move |value| value >> low & ones(width))
    }

    /// Operators, nested `depth` deep.
    fn term(&mut self, width: usize, depth: u32) -> Term {
        if depth == 0 {
            return self.operand(width);
        }
        let (a, index_bits) = (self.term(width, depth - 1), width.ilog2() as usize);
        let term = match self.random.random_range(0..BINARIES.len() + 9) {
            0 => a.map(|a| Tree::Unary(VerilogOpUnary::Not, a), move |a| a ^ ones(width)),
            1 => a.map(|a| Tree::Unary(VerilogOpUnary::Any, a), |a| (a.bits() > 0).into()),
            2 => a.map(|a| Tree::Unary(VerilogOpUnary::All, a), move |a| (a == ones(width)).into()),
            3 => a.map(|a| Tree::Unary(VerilogOpUnary::Xor, a), |a| (a.count_ones() % 2).into()),
            4 => a.join(self.operand(index_bits + 2), |a, b| Tree::Binary(a, VerilogOp::Shl, b), |a, b| a << small(b)),
            5 => a.join(self.operand(index_bits + 2), |a, b| Tree::Binary(a, VerilogOp::Shr, b), |a, b| a >> small(b)),
            6 if index_bits > 0 => {
                let part = self.random.random_range(1..=width);
                a.join(self.operand(index_bits), |a, b| Tree::Slice(a, part, b), move |a, b| a >> small(b) & ones(part))
            }
            7 if index_bits > 0 => {
                let bit: bool = self.random.random();
                let replace = move |mut a: BigUint, index| {
                    a.set_bit(small(index) as u64, bit);
                    a
                };
                a.join(
                    self.operand(index_bits),
                    |a, b| Tree::IndexReplace(a, b, Tree::Literal(bit.into()).into()),
                    replace,
                )
            }
            6..=8 => a.cast(16).join(self.operand(16), |a, b| Tree::Binary(a, VerilogOp::Mul, b), |a, b| a * b),
            other => {
                let (op, apply) = BINARIES[other - 9].clone();
                a.join(self.term(width, depth - 1), |a, b| Tree::Binary(a, op, b), move |a, b| apply(a, b, width))
            }
        };
        term.cast(width)
    }

    /// Gives `target` a value that depends on a condition. `otherwise` is the other.
    fn cell(&mut self, target: String, width: usize, otherwise: Term) -> Cell {
        let depth = self.random.random_range(1..=2);
        Cell { target, test: self.term(1, 1), values: [self.term(width, depth).cast(WIDEST), otherwise.cast(WIDEST)] }
    }
}

struct Cell {
    target: String,
    test: Term,
    values: [Term; 2],
}

impl Cell {
    fn value(&self, nets: &[BigUint]) -> BigUint {
        (self.values[usize::from((self.test.value)(nets).bits() == 0)].value)(nets)
    }

    fn statement(&self) -> VerilogStatement {
        let set =
            |term: &Term| vec![VerilogStatement::Assignment(Tree::Signal(self.target.clone()), term.tree.clone())];
        let (then, otherwise) = (set(&self.values[0]), VerilogBlockOrConditional::Block(set(&self.values[1])));
        VerilogStatement::If(VerilogConditional { test: self.test.tree.clone(), then, otherwise })
    }
}

#[derive(LogicBlock)]
struct Netlist {
    clock: Signal<In, Clock>,
    inputs: Vec<Signal<In, Wide>>,
    outputs: Vec<Signal<Out, Wide>>,
    registers: Vec<DFF<Wide>>,
    /// One for each output, and then one for each register.
    _cells: Vec<Cell>,
}

impl Netlist {
    fn new(seed: u64, widths: &[usize]) -> Self {
        let inputs = (0..INPUTS).map(|index| format!("inputs[{index}]"));
        let nets = inputs.chain((0..REGISTERS).map(|index| format!("registers[{index}]$q"))).collect();
        let (mut maker, mut cells) = (Maker { random: Pcg64::seed_from_u64(seed), nets }, Vec::new());
        for (index, &width) in widths.iter().enumerate() {
            let otherwise = maker.term(width, 1);
            cells.push(maker.cell(format!("outputs[{index}]$next"), width, otherwise));
            maker.nets.push(format!("outputs[{index}]"));
        }
        for index in 0..REGISTERS {
            let (tree, width) =
                (Tree::Signal(maker.nets[INPUTS + index].clone()), *widths.choose(&mut maker.random).unwrap());
            let held = Term { tree, value: Box::new(move |nets| nets[INPUTS + index].clone()) };
            let otherwise = if index % 2 == 0 { held } else { maker.operand(WIDEST) };
            cells.push(maker.cell(format!("registers[{index}]$d$next"), width, otherwise));
        }
        Self {
            clock: Signal::default(),
            inputs: (0..INPUTS).map(|_| Signal::default()).collect(),
            outputs: widths.iter().map(|_| Signal::default()).collect(),
            registers: (0..REGISTERS).map(|_| DFF::default()).collect(),
            _cells: cells,
        }
    }
}

impl Logic for Netlist {
    fn update(&mut self) {
        let known =
            self.inputs.iter().map(|input| input.val()).chain(self.registers.iter().map(|register| register.q.val()));
        let mut nets: Vec<_> = known.map(BigUint::from).collect();
        for (output, cell) in self.outputs.iter_mut().zip(&self._cells) {
            nets.push(cell.value(&nets));
            output.next = nets[nets.len() - 1].clone().into();
        }
        for (register, cell) in self.registers.iter_mut().zip(&self._cells[self.outputs.len()..]) {
            (register.clock.next, register.d.next) = (self.clock.val(), cell.value(&nets).into());
        }
    }

    fn hdl(&self) -> Verilog {
        let clock = |index| {
            let target = Tree::Signal(format!("registers[{index}]$clock$next"));
            VerilogStatement::Assignment(target, Tree::Signal("clock".into()))
        };
        Verilog::Combinatorial(self._cells.iter().map(Cell::statement).chain((0..REGISTERS).map(clock)).collect())
    }
}

fn design(seed: u64, widths: Vec<usize>) -> Design {
    Design::new("weir_netlist", move || Netlist::new(seed, &widths), inputs!(clock, inputs[])).unwrap()
}

/// One in `every` of the widths, from the seed's own, and then the edges.
fn widths(seed: u64, every: usize) -> Vec<usize> {
    (1 + seed as usize % every..=WIDEST).step_by(every).chain(EDGES).chain(EDGES).collect()
}

/// In most cycles one input changes or none, so that logic which has been passed over must wake.
fn compare(design: &Design, backends: &[Backend], seed: u64) -> Result<(), Error> {
    let (mut bench, mut stimulus) = (design.side_by_side(backends)?, Stimulus::new(seed));
    let inputs: Vec<_> = (0..INPUTS).map(|index| bench.port(&format!("inputs_{index}")).unwrap()).collect();
    for cycle in 0..60 {
        let before: Vec<[u8; 64]> = inputs.iter().map(|&port| bench.get_bytes(port)).collect();
        stimulus.drive(&mut bench)?;
        let held = inputs.iter().zip(before).enumerate().filter(|(index, _)| cycle % 2 > 0 && *index != cycle % 5);
        held.for_each(|(_, (&port, value))| bench.set_bytes(port, &value));
        bench.tick()?;
    }
    Ok(())
}

fn agree(backends: &[Backend], seeds: std::ops::Range<u64>, every: usize) {
    for seed in seeds {
        compare(&design(seed, widths(seed, every)), backends, seed)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn the_compiled_back_end_agrees_with_rust_hdls_simulator() {
    agree(&[Backend::Native, Backend::Compiled], 0..8, 8);
}

#[test]
#[ignore = "needs Verilator"]
fn all_three_back_ends_agree() {
    agree(&Backend::ALL, 8..9, 1);
}

#[test]
fn each_planted_fault_in_the_code_generator_is_found() {
    use Op::*;
    let mut design = design(0, widths(0, 32));
    let faults = [(Add, Xor), (Sub, Xor), (Mul, And), (And, Mul), (Or, Xor), (Xor, Or), (Shl, Shr), (Shr, Shl)];
    for (right, wrong) in faults.into_iter().chain([(Eq, Ge), (Ne, Lt), (Lt, Ne), (Ge, Eq)]) {
        design = design.miscompile(right, wrong);
        let found = compare(&design, &[Backend::Native, Backend::Compiled], 0);
        assert!(matches!(found, Err(Error::Differs { .. })), "{right:?} as {wrong:?}: {found:?}");
    }
}

mod long {
    use super::*;

    #[test]
    #[ignore = "is long, and needs Verilator"]
    fn many_netlists_agree() {
        agree(&Backend::ALL, 9..13, 4);
        agree(&[Backend::Native, Backend::Compiled], 13..300, 16);
    }
}
