//! Gives each expression of the syntax tree the width that it has in Rust.

use num_bigint::BigUint;
use rust_hdl_core::ast::{VerilogExpression, VerilogOp, VerilogOpUnary};

use super::{Lowered, Lowering};
use crate::error::{Refusal, unsupported};
use crate::expr::{Expr, Op};
use crate::tree::literal_value;

/// Wide enough for `usize` arithmetic on any bit offset.
const OFFSET_WIDTH: usize = 32;

#[derive(Clone)]
pub(super) enum Value {
    /// A literal or a loop variable, which takes the width of its neighbour.
    Number(BigUint),
    Sized(Expr),
}

impl Value {
    pub(super) fn sized(self, width: usize) -> Lowered<Expr> {
        match self {
            Self::Number(number) if number.bits() <= width as u64 => Ok(Expr::constant(width, number)),
            Self::Sized(expr) if expr.width == width => Ok(expr),
            Self::Number(number) => Err(Refusal::Width(format!("{number} does not fit in {width} bits"))),
            Self::Sized(expr) => Err(Refusal::Width(format!("{} bits stand where {width} are needed", expr.width))),
        }
    }

    /// The value at its own width, for places where the width does not matter.
    pub(super) fn natural(self) -> Expr {
        match self {
            Self::Number(number) => Expr::constant(number.bits().max(1) as usize, number),
            Self::Sized(expr) => expr,
        }
    }

    /// The value, for places where the result depends on a width that a bare number lacks.
    fn with_own_width(self, operation: &str) -> Lowered<Expr> {
        match self {
            Self::Number(number) => Err(Refusal::Width(format!("{operation} is applied to the bare number {number}"))),
            Self::Sized(expr) => Ok(expr),
        }
    }

    pub(super) fn binary(self, op: Op, other: Self) -> Lowered<Self> {
        let (left, right) = match (self, other) {
            // Only `.index()` makes the sides differ, and that compares as unbounded numbers do.
            (left, right) if op.compares() => {
                let (left, right) = (left.natural(), right.natural());
                let width = left.width.max(right.width);
                (left.resize(width), right.resize(width))
            }
            (Self::Number(a), Self::Number(b)) => {
                let fault = || Refusal::Width(format!("arithmetic on the bare numbers {a} and {b} overflows"));
                return op.apply(&a, &b).map(Self::Number).ok_or_else(fault);
            }
            (left, right) if matches!(op, Op::Shl | Op::Shr) => (left.with_own_width("a shift")?, right.natural()),
            (Self::Sized(a), Self::Sized(b)) if op == Op::Mul && (a.width, b.width) == (16, 16) => {
                (a.resize(32), b.resize(32))
            }
            _ if op == Op::Mul => {
                return unsupported("multiplication other than of two `Bits<16>`, or in a bit offset,");
            }
            (Self::Sized(a), Self::Sized(carry)) if op == Op::Add && carry.width == 1 => {
                (a.clone(), carry.resize(a.width))
            }
            (Self::Sized(a), right) => (a.clone(), right.sized(a.width)?),
            (left, Self::Sized(b)) => (left.sized(b.width)?, b),
        };
        Ok(Self::Sized(left.binary(op, right)))
    }
}

impl Lowering<'_, '_> {
    pub(super) fn value(&self, expression: &VerilogExpression) -> Lowered<Value> {
        use VerilogExpression as Tree;
        Ok(Value::Sized(match expression {
            Tree::Signal(name) => return self.named(name),
            Tree::Paren(inner) => return self.value(inner),
            Tree::Literal(literal) => match literal_value(literal) {
                Some(flag) if literal.to_string().starts_with("1'") => Expr::constant(1, flag),
                Some(number) => return Ok(Value::Number(number)),
                None => return unsupported("a literal that overflows `i32` without a `_u64` suffix"),
            },
            Tree::Cast(inner, width) => self.value(inner)?.natural().resize(*width),
            Tree::Binary(left, op, right) => {
                let left = self.value(left)?;
                // Rust skips the right side too, which may then name an element that does not exist.
                return match (op, &left) {
                    (VerilogOp::LogicalAnd, Value::Sized(test)) if test.is_zero() => Ok(left),
                    (VerilogOp::LogicalOr, Value::Sized(test)) if test.not().is_zero() => Ok(left),
                    _ => left.binary(operator(op), self.value(right)?),
                };
            }
            Tree::Unary(op, inner) => {
                let inner = self.value(inner)?.with_own_width("`!`, `any`, `all` or `xor`")?;
                match op {
                    VerilogOpUnary::Not => inner.not(),
                    VerilogOpUnary::All => inner.reduce(Op::And),
                    VerilogOpUnary::Any => inner.reduce(Op::Or),
                    VerilogOpUnary::Xor => inner.reduce(Op::Xor),
                    VerilogOpUnary::Neg => return unsupported("negation"),
                }
            }
            Tree::Index(base, index) => self.bits(base, &self.offset(index)?, 1, true)?,
            Tree::Slice(base, width, offset) => self.bits(base, &self.offset(offset)?, *width, false)?,
            Tree::IndexReplace(base, index, bit) => {
                let (base, index) = (self.value(base)?.with_own_width("`replace_bit`")?, self.offset(index)?);
                check_offset(&index, base.width - 1)?;
                base.replace_bit(&index, self.value(bit)?.sized(1)?)
            }
            Tree::Signed(_) | Tree::Unsigned(_) => return unsupported("`Signed`"),
        }))
    }

    fn bits(&self, base: &VerilogExpression, offset: &Expr, width: usize, single: bool) -> Lowered<Expr> {
        // One field of a struct may be read while the others are still unset.
        if let (VerilogExpression::Signal(name), Some(low)) = (base, offset.capped(usize::MAX))
            && let Err(Refusal::ReadBeforeWrite(_)) = self.named(name)
        {
            return self.load(&self.place(name)?.narrow(low, width));
        }
        let base = match self.value(base)? {
            Value::Number(number) => Expr::constant(u128::BITS as usize, number),
            Value::Sized(base) => base,
        };
        let limit = base.width - usize::from(single);
        check_offset(offset, limit)?;
        Ok(base.select(offset, width, limit))
    }

    /// A `usize`. The tree drops `.index()`, so only brackets tell `x.index() + 1` from `(x + 1).index()`, which wraps.
    pub(super) fn offset(&self, expression: &VerilogExpression) -> Lowered<Expr> {
        let VerilogExpression::Binary(left, op, right) = expression else {
            return Ok(self.value(expression)?.natural());
        };
        let (left, right) = (self.offset_operand(left)?, self.offset_operand(right)?);
        Ok(match (operator(op), right.capped(OFFSET_WIDTH)) {
            (Op::Shl, Some(count)) => left.binary(Op::Mul, Expr::constant(OFFSET_WIDTH, 1u64 << count)),
            (op, _) => left.binary(op, right),
        })
    }

    fn offset_operand(&self, operand: &VerilogExpression) -> Lowered<Expr> {
        let VerilogExpression::Paren(inner) = operand else { return Ok(self.offset(operand)?.resize(OFFSET_WIDTH)) };
        let value = self.offset(inner)?;
        let may_wrap =
            matches!(**inner, VerilogExpression::Binary(_, VerilogOp::Add | VerilogOp::Sub | VerilogOp::Shl, _));
        if may_wrap && !matches!(self.value(inner), Ok(Value::Number(_))) {
            return Err(Refusal::Width("a bracketed sum or shift inside a bit offset may or may not wrap".into()));
        }
        Ok(value.resize(OFFSET_WIDTH))
    }
}

fn check_offset(offset: &Expr, limit: usize) -> Lowered {
    match offset.capped(usize::MAX) {
        Some(offset) if offset > limit => unsupported(format!("the bit offset {offset}, where at most {limit} fits,")),
        _ => Ok(()),
    }
}

fn operator(op: &VerilogOp) -> Op {
    match op {
        VerilogOp::Add => Op::Add,
        VerilogOp::Sub => Op::Sub,
        VerilogOp::Mul => Op::Mul,
        VerilogOp::LogicalAnd | VerilogOp::BitAnd => Op::And,
        VerilogOp::LogicalOr | VerilogOp::BitOr => Op::Or,
        VerilogOp::BitXor => Op::Xor,
        VerilogOp::Shl => Op::Shl,
        VerilogOp::Shr => Op::Shr,
        VerilogOp::Eq => Op::Eq,
        VerilogOp::Ne => Op::Ne,
        VerilogOp::Lt => Op::Lt,
        VerilogOp::Le => Op::Le,
        VerilogOp::Gt => Op::Gt,
        VerilogOp::Ge => Op::Ge,
    }
}
