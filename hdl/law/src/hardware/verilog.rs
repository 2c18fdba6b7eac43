//! A netlist as rust-hdl's syntax tree, which the export prints.

use rust_hdl_core::ast::{
    VerilogBlockOrConditional, VerilogConditional, VerilogExpression as Expression, VerilogOp, VerilogOpUnary,
    VerilogStatement as Statement,
};

use super::netlist::{Net, Netlist, Source, is_wiring};
use super::ports::LANE_BITS;
use crate::graph::{LIMB_BITS, Operand};
use crate::op::Op;
use crate::reciprocal::INDEX_BITS;

fn read(path: &str) -> Expression {
    Expression::Signal(format!("{path}$val()"))
}

fn number(value: u64) -> Box<Expression> {
    Box::new(Expression::Literal(value.into()))
}

fn resized(value: Expression, bits: u32) -> Expression {
    Expression::Cast(Box::new(value), bits as usize)
}

fn binary(a: Expression, op: VerilogOp, b: Expression) -> Expression {
    Expression::Binary(Box::new(a), op, Box::new(b))
}

fn assign(target: String, value: Expression) -> Statement {
    Statement::Assignment(Expression::Signal(target), value)
}

fn branch(test: Expression, then: Statement) -> Statement {
    Statement::If(VerilogConditional { test, then: vec![then], otherwise: VerilogBlockOrConditional::None })
}

impl Net {
    /// Whether it is a signal of its own. Wiring is spelt out where it is used.
    pub(super) fn is_local(&self) -> bool {
        matches!(self.source, Source::Logic(op, _) if !is_wiring(op))
    }
}

impl Netlist {
    pub(super) fn kernel(&self) -> Vec<Statement> {
        let mut kernel: Vec<_> = self.nets.iter().flat_map(|net| self.statements(net)).collect();
        for (index, &(_, address)) in self.tables.iter().enumerate() {
            kernel.push(assign(format!("tables${index}$clock$next"), read("clock")));
            kernel.push(assign(format!("tables${index}$address$next"), self.sized(address, INDEX_BITS)));
        }
        for (index, &lane) in self.next_state.iter().enumerate() {
            kernel.push(assign(format!("next_state${index}$next"), self.sized(lane, LANE_BITS as u32)));
        }
        let fields = [
            ("alarm$next$is_armed", 1),
            ("alarm$next$due", 24),
            ("verdict$next$update", 1),
            ("verdict$next$restarts_dcqcn", 1),
            ("paced$next$rate", 24),
            ("paced$next$window", 24),
            ("paced$next$is_excused", 1),
        ];
        let values = self.alarm.iter().chain(&self.verdict).chain(&self.paced);
        kernel
            .extend(fields.iter().zip(values).map(|(&(to, bits), &value)| assign(to.into(), self.sized(value, bits))));
        kernel
    }

    fn statements(&self, net @ Net { name, range, source }: &Net) -> Vec<Statement> {
        let (bits, local) = (range.bits(), |value| assign(format!("{name}$next"), value));
        match *source {
            Source::Register { next, enable } => {
                let input = |value| assign(format!("{name}$d$next"), value);
                let takes = branch(self.sized(enable, 1), input(self.sized(next, bits)));
                vec![assign(format!("{name}$clock$next"), read("clock")), input(self.value(net)), takes]
            }
            Source::Logic(Op::Select, [condition, then, otherwise]) => {
                vec![
                    local(self.sized(otherwise, bits)),
                    branch(self.sized(condition, 1), local(self.sized(then, bits))),
                ]
            }
            Source::Logic(Op::Log2, [a, ..]) => {
                let place = |bit: u32| local(resized(*number(bit.into()), bits));
                let leading = (1..self.bits(a)).map(|bit| branch(self.slice(a, bit, 1), place(bit)));
                [place(0)].into_iter().chain(leading).collect()
            }
            Source::Logic(op, operands) if net.is_local() => vec![local(self.operation(op, operands, bits))],
            _ => Vec::new(),
        }
    }

    fn operation(&self, op: Op, [a, b, _]: [Operand; 3], bits: u32) -> Expression {
        let both = |op, bits| binary(self.sized(a, bits), op, self.sized(b, bits));
        let shifted = |count: u32| binary(self.sized(a, bits), VerilogOp::Shl, *number(count.into()));
        match op {
            Op::Add => both(VerilogOp::Add, bits),
            Op::Sub => both(VerilogOp::Sub, bits),
            Op::Mul => resized(both(VerilogOp::Mul, LIMB_BITS), bits),
            Op::Shl(count) => shifted(count),
            Op::Shr(count) => self.slice(a, count.min(self.bits(a)), bits),
            Op::Wrap(..) => self.sized(a, bits),
            Op::Join(count) => binary(shifted(count), VerilogOp::BitOr, self.sized(b, bits)),
            Op::IsNegative => self.slice(a, self.bits(a), 1),
            Op::Equal => both(VerilogOp::Eq, self.range(a).hull(self.range(b)).bits()),
            Op::Not => Expression::Unary(VerilogOpUnary::Not, Box::new(self.sized(a, 1))),
            Op::And => both(VerilogOp::BitAnd, 1),
            Op::Or => both(VerilogOp::BitOr, 1),
            Op::Input(_) | Op::Select | Op::Log2 | Op::Lookup(_) => unreachable!("{op:?} is no expression"),
        }
    }

    fn bits(&self, operand: Operand) -> u32 {
        self.range(operand).bits()
    }

    /// A net's value, at its own width.
    fn value(&self, net @ Net { name, range, source }: &Net) -> Expression {
        match *source {
            Source::Input(index) => {
                let mut path = self.inputs[index].path.clone();
                path.insert(1, "val()".into());
                resized(Expression::Signal(path.join("$")), range.bits())
            }
            Source::Register { .. } => read(&format!("{name}$q")),
            Source::Table(index) => resized(read(&format!("tables${index}$data")), range.bits()),
            Source::Logic(..) if net.is_local() => read(name),
            Source::Logic(op, operands) => self.operation(op, operands, range.bits()),
        }
    }

    /// The low `bits` of a value in two's complement.
    fn sized(&self, operand: Operand, bits: u32) -> Expression {
        let Some(index) = operand.node() else { return resized(*number(operand.0 as u64), bits) };
        let (range, value) = (self.nets[index].range, self.value(&self.nets[index]));
        let sign = Expression::Index(Box::new(value.clone()), number(u64::from(range.bits()) - 1));
        (range.bits()..bits).filter(|_| range.is_signed()).fold(resized(value, bits), |value, bit| {
            Expression::IndexReplace(Box::new(value), number(bit.into()), Box::new(sign.clone()))
        })
    }

    fn slice(&self, operand: Operand, low: u32, bits: u32) -> Expression {
        Expression::Slice(Box::new(self.sized(operand, low + bits)), bits as usize, number(low.into()))
    }
}
