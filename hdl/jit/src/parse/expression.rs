//! Reads expressions. Operators that others can express are written with those.

use num_bigint::BigUint;

use super::{Parser, span, width};
use crate::evaluate::Outcome;
use crate::syntax::Operator::*;
use crate::syntax::{Expr, Kind};

type Join = fn(Expr, Expr) -> Expr;

/// How tightly a binary operator binds, and what it makes of its operands.
fn infix(token: &str) -> Option<(u8, Join)> {
    Some(match token {
        "||" => (1, |a, b| a.reduce(Or).binary(Or, b.reduce(Or))),
        "&&" => (2, |a, b| a.reduce(Or).binary(And, b.reduce(Or))),
        "|" => (3, |a, b| a.binary(Or, b)),
        "^" => (4, |a, b| a.binary(Xor, b)),
        "~^" | "^~" => (4, |a, b| a.binary(Xor, b).not()),
        "&" => (5, |a, b| a.binary(And, b)),
        "==" | "===" => (6, |a, b| a.binary(Eq, b)),
        "!=" | "!==" => (6, |a, b| a.binary(Eq, b).negate()),
        "<" => (7, |a, b| a.binary(Lt, b)),
        ">" => (7, |a, b| b.binary(Lt, a)),
        "<=" => (7, |a, b| b.binary(Lt, a).negate()),
        ">=" => (7, |a, b| a.binary(Lt, b).negate()),
        "<<" | "<<<" => (8, |a, b| a.binary(Shl, b)),
        ">>" | ">>>" => (8, |a, b| a.binary(Shr, b)),
        "+" => (9, |a, b| a.binary(Add, b)),
        "-" => (9, |a, b| a.binary(Sub, b)),
        "*" => (10, |a, b| a.binary(Mul, b)),
        "/" => (10, |a, b| a.binary(Div, b)),
        "%" => (10, |a, b| a.binary(Rem, b)),
        _ => return None,
    })
}

fn prefix(token: &str) -> Option<fn(Expr) -> Expr> {
    Some(match token {
        "!" => Expr::negate,
        "~" => Expr::not,
        "+" => |a| a,
        "-" => |a| Expr { is_signed: true, ..Expr::number(1, 0u8) }.binary(Sub, a),
        "&" => |a| a.reduce(And),
        "|" => |a| a.reduce(Or),
        "^" => |a| a.reduce(Xor),
        "~&" => |a| a.reduce(And).negate(),
        "~|" => |a| a.reduce(Or).negate(),
        "~^" | "^~" => |a| a.reduce(Xor).negate(),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Outcome<Expr> {
        let test = self.operators(0)?;
        if !self.tokens.accept("?") {
            return Ok(test);
        }
        let (yes, (), no) = (self.value()?, self.tokens.expect(":")?, self.value()?);
        let (width, is_signed) = (yes.width.max(no.width), yes.is_signed && no.is_signed);
        Ok(Expr { width, is_signed, kind: Kind::Choice(Box::new([test, yes, no])) })
    }

    /// An expression, or a number with unknown digits where it is only passed on. Those are 0, as under Verilator.
    pub(super) fn value(&mut self) -> Outcome<Expr> {
        let is_unknown = self.tokens.next.contains('\'') && self.tokens.next.contains(['x', 'X']);
        let Some(number) = is_unknown.then(|| literal(&self.tokens.next.replace(['x', 'X'], "0"))).flatten() else {
            return self.expression();
        };
        self.tokens.take();
        Ok(number)
    }

    /// Everything runs unsigned, which is right for signed operands too while they are not negative.
    pub(super) fn require_natural(&mut self, signed: &Expr) -> Outcome<()> {
        let is_natural = self.constants.number(signed, signed.width).is_ok_and(|it| it.bits() < signed.width as u64);
        if is_natural {
            Ok(())
        } else {
            Err("plain decimals are signed, and these may be negative; give them a size".into())
        }
    }

    pub(super) fn bracketed(&mut self) -> Outcome<Expr> {
        let ((), inner, ()) = (self.tokens.expect("(")?, self.expression()?, self.tokens.expect(")")?);
        Ok(inner)
    }

    /// A constant expression, as an index or a size.
    pub(super) fn number(&mut self) -> Outcome<u64> {
        let expr = self.expression()?;
        self.small(&expr)
    }

    fn small(&mut self, expr: &Expr) -> Outcome<u64> {
        let number = self.constants.number(expr, expr.width)?;
        i32::try_from(&number).map(|number| number as u64).map_err(|_| format!("{number} is too large"))
    }

    /// Operands, joined by operators that bind more tightly than `level`.
    fn operators(&mut self, level: u8) -> Outcome<Expr> {
        let mut left = self.primary()?;
        while let Some((level, join)) = infix(self.tokens.next).filter(|(own, _)| *own > level) {
            let (operator, right) = (self.tokens.take(), self.operators(level)?);
            if left.is_signed && right.is_signed && ["<", ">", "<=", ">=", "/", "%"].contains(&operator) {
                self.require_natural(&left).and_then(|()| self.require_natural(&right))?;
            } else if left.is_signed && operator == ">>>" {
                self.require_natural(&left)?;
            }
            left = join(left, right);
        }
        Ok(left)
    }

    pub(super) fn primary(&mut self) -> Outcome<Expr> {
        let token = self.tokens.next;
        if token == "(" {
            self.bracketed()
        } else if token == "{" {
            self.concatenation()
        } else if let Some(apply) = prefix(token) {
            self.tokens.take();
            self.primary().map(apply)
        } else {
            let known = self.names.get(token).cloned().or_else(|| literal(token));
            let whole = known.ok_or_else(|| self.tokens.unknown())?;
            self.tokens.take();
            self.subscripts(whole)
        }
    }

    fn concatenation(&mut self) -> Outcome<Expr> {
        self.tokens.expect("{")?;
        let mut parts = vec![self.expression()?];
        if self.tokens.next == "{" {
            parts = vec![self.concatenation()?; width(self.small(&parts[0])?)?];
        }
        while self.tokens.accept(",") {
            parts.push(self.expression()?);
        }
        self.tokens.expect("}")?;
        parts.reverse();
        Ok(Expr::unsigned(width(parts.iter().map(|part| part.width as u64).sum())?, Kind::Concat(parts)))
    }

    fn subscripts(&mut self, mut whole: Expr) -> Outcome<Expr> {
        let mut first_bit = 0;
        if let Kind::Net(net) = whole.kind {
            first_bit = self.module.nets[net].first_bit;
            if let Some((first, _)) = self.module.nets[net].entries {
                let ((), address, ()) = (self.tokens.expect("[")?, self.expression()?, self.tokens.expect("]")?);
                whole.kind = Kind::Entry(net, Box::new(less(address, first)));
            }
        }
        if !self.tokens.accept("[") {
            return Ok(whole);
        }
        let index = self.expression()?;
        let (low, bits) = if self.tokens.accept(":") {
            let low = self.number()?;
            (Expr::number(32, low), span(self.small(&index)?, low)?)
        } else if self.tokens.accept("+:") {
            (index, width(self.number()?)?)
        } else if self.tokens.accept("-:") {
            let bits = width(self.number()?)?;
            (less(index, bits as u64 - 1), bits)
        } else {
            (index, 1)
        };
        self.tokens.expect("]").map(|()| whole.part(less(low, first_bit), bits))
    }
}

/// An index, which keeps its own width, less a constant.
fn less(index: Expr, amount: u64) -> Expr {
    if amount == 0 {
        return index;
    }
    Expr::unsigned(index.width, Kind::Concat(vec![index])).binary(Sub, Expr::number(64, amount))
}

fn literal(token: &str) -> Option<Expr> {
    let (size, radix, digits) = match token.split_once('\'') {
        None => ("", 10, token),
        Some((size, rest)) => {
            let (base, digits) = rest.split_at_checked(1)?;
            (size, [2, 8, 10, 16]["bodh".find(&base.to_ascii_lowercase())?], digits)
        }
    };
    let value = BigUint::parse_bytes(digits.as_bytes(), radix)?;
    let bits = if size.is_empty() { value.bits().max(32) } else { size.parse().ok()? };
    // Tools differ on a plain decimal that does not fit a signed integer.
    let is_signed = digits == token;
    (!is_signed || value.bits() < 32).then_some(Expr { is_signed, ..Expr::number(width(bits).ok()?, value) })
}
