//! Expressions, at the widths that Verilog's rules give them.

use num_bigint::BigUint;

use crate::graph::{Graph, Op, Word};
use crate::syntax::{Expr, Kind, NetId, Operator};
use crate::vector::Vector;

/// The error says what cannot be compiled.
pub(crate) type Outcome<T> = Result<T, String>;

/// What the names in an expression stand for.
pub(crate) trait Scope {
    fn graph(&mut self) -> &mut Graph;
    fn net(&mut self, net: NetId) -> Outcome<Vector>;
    fn entry(&mut self, memory: NetId, address: &Vector) -> Outcome<Vector>;

    /// The value at its own width.
    fn own(&mut self, expr: &Expr) -> Outcome<Vector> {
        self.value(expr, expr.width)
    }

    /// Whether it is not zero.
    fn holds(&mut self, expr: &Expr) -> Outcome<Word> {
        let value = self.own(expr)?;
        Ok(self.graph().any(&value))
    }

    /// What something of `width` bits gets when it is assigned `expr`.
    fn value(&mut self, expr: &Expr, width: usize) -> Outcome<Vector> {
        let wide = width.max(expr.width);
        let value = match &expr.kind {
            Kind::Number(number) => Vector::constant(self.graph(), number, expr.width),
            Kind::Net(net) => self.net(*net)?,
            Kind::Entry(memory, address) => {
                let address = self.own(address)?;
                self.entry(*memory, &address)?
            }
            Kind::Part(operands) => {
                let (base, offset) = (self.own(&operands[0])?, self.own(&operands[1])?);
                match offset.offset(self.graph()) {
                    Some(low) => base.slice(low, expr.width),
                    None => self.graph().shift(Op::Shr, &base, &offset).resize(expr.width),
                }
            }
            Kind::Concat(parts) => {
                let mut joined = Vector::default();
                parts.iter().try_for_each(|part| self.own(part).map(|part| joined.append(&part)))?;
                joined
            }
            Kind::Not(inner) => {
                let inner = self.value(inner, wide)?;
                self.graph().invert(&inner)
            }
            Kind::Reduce(operator, inner) => {
                let (inner, graph) = (self.own(inner)?, self.graph());
                Vector::bit(match operator {
                    Operator::Or => graph.any(&inner),
                    Operator::Xor => graph.is_odd(&inner),
                    _ => {
                        let full = graph.invert(&Vector::zero(inner.width()));
                        graph.equal(&inner, &full)
                    }
                })
            }
            Kind::Binary(operator, operands) => {
                let [left, right] = &**operands;
                let widths = match operator {
                    Operator::Eq | Operator::Lt => [left.width.max(right.width); 2],
                    Operator::Shl | Operator::Shr => [wide, right.width],
                    _ => [wide; 2],
                };
                let (left, right) = (self.value(left, widths[0])?, self.value(right, widths[1])?);
                binary(self.graph(), *operator, &left, &right)?
            }
            Kind::Choice(operands) => {
                let [test, yes, no] = &**operands;
                let (test, yes, no) = (self.holds(test)?, self.value(yes, wide)?, self.value(no, wide)?);
                self.graph().choose(test, &yes, &no)
            }
        };
        Ok(value.resize(width))
    }
}

fn binary(graph: &mut Graph, operator: Operator, a: &Vector, b: &Vector) -> Outcome<Vector> {
    Ok(match operator {
        Operator::Add => graph.sum(Op::Add, a, b),
        Operator::Sub => graph.sum(Op::Sub, a, b),
        Operator::Mul => graph.product(a, b),
        Operator::And => graph.bitwise(Op::And, a, b),
        Operator::Or => graph.bitwise(Op::Or, a, b),
        Operator::Xor => graph.bitwise(Op::Xor, a, b),
        Operator::Shl => graph.shift(Op::Shl, a, b),
        Operator::Shr => graph.shift(Op::Shr, a, b),
        Operator::Eq => Vector::bit(graph.equal(a, b)),
        Operator::Lt => Vector::bit(graph.less(a, b)),
        Operator::Div | Operator::Rem => {
            let (Some(x), Some(y)) = (a.value(graph), b.value(graph).filter(|y| *y != BigUint::ZERO)) else {
                return Err("both operands of `/` and `%` must be constants, and the second not 0".into());
            };
            Vector::constant(graph, &if operator == Operator::Div { x / y } else { x % y }, a.width())
        }
    })
}

/// A scope in which no name has a value.
#[derive(Default)]
pub(crate) struct Constants(Graph);

const NOT_CONSTANT: &str = "a constant is needed";

impl Constants {
    pub(crate) fn number(&mut self, expr: &Expr, width: usize) -> Outcome<BigUint> {
        self.value(expr, width)?.value(&self.0).ok_or_else(|| NOT_CONSTANT.into())
    }
}

impl Scope for Constants {
    fn graph(&mut self) -> &mut Graph {
        &mut self.0
    }

    fn net(&mut self, _: NetId) -> Outcome<Vector> {
        Err(NOT_CONSTANT.into())
    }

    fn entry(&mut self, _: NetId, _: &Vector) -> Outcome<Vector> {
        Err(NOT_CONSTANT.into())
    }
}
