//! Writes expressions and statements.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::{INDENT, range};
use crate::drivers::Drivers;
use crate::expr::{Expr, Node, Op, Read};
use crate::names::Names;
use crate::netlist::{Netlist, Statement};

/// The name that a block sets, and its assignment operator.
type Target<'a> = (&'a str, &'a str);

pub(super) struct Logic<'a> {
    netlist: &'a Netlist<'a>,
    drivers: &'a Drivers,
    pub names: BTreeMap<Read, String>,
    taken: Names,
    /// The named constants used so far: from label, value and width to Verilog name.
    parameters: BTreeMap<(String, BigUint, usize), String>,
}

impl<'a> Logic<'a> {
    pub(super) fn new(netlist: &'a Netlist, drivers: &'a Drivers, names: BTreeMap<Read, String>, taken: Names) -> Self {
        Self { netlist, drivers, names, taken, parameters: BTreeMap::new() }
    }

    pub(super) fn name(&self, read: Read) -> &str {
        &self.names[&self.drivers.version(read)]
    }

    pub(super) fn parameters(&self) -> Vec<String> {
        let declarations = self.parameters.iter().map(|((_, value, width), name)| {
            format!("localparam {}{name} = {};", range(*width), literal(&Expr::constant(*width, value.clone())))
        });
        declarations.collect()
    }

    /// `header`, followed by `block` as one statement.
    pub(super) fn guarded(&mut self, header: &str, block: &[Statement], target: Target) -> Vec<String> {
        let mut inner = block.iter().flat_map(|statement| self.statement(statement, target));
        match block {
            [] => vec![format!("{header} ;")],
            [Statement::Write { .. }] => vec![format!("{header} {}", inner.next().unwrap_or_default())],
            _ => [format!("{header} begin")].into_iter().chain(inner.map(indented)).chain(["end".into()]).collect(),
        }
    }

    fn statement(&mut self, statement: &Statement, target: Target) -> Vec<String> {
        match statement {
            Statement::Write { result, low, value } => {
                let whole = value.width == self.netlist.nets[result.net].width;
                let part = if whole { String::new() } else { bits(*low, value.width) };
                vec![format!("{}{part} {} {};", target.0, target.1, self.expression(value))]
            }
            Statement::Branch { subject: Some(subject), arms, otherwise } => {
                let mut lines = vec![format!("case ({})", self.expression(subject))];
                for (pattern, arm) in arms {
                    let label = format!("{}:", self.expression(pattern));
                    lines.extend(self.guarded(&label, arm, target).into_iter().map(indented));
                }
                lines.extend(self.guarded("default:", otherwise, target).into_iter().map(indented));
                lines.push("endcase".into());
                lines
            }
            Statement::Branch { subject: None, arms, otherwise } => {
                let (test, then, otherwise) = match &arms[0] {
                    (test, then) if then.is_empty() => (test.not(), otherwise, then),
                    (test, then) => (test.clone(), then, otherwise),
                };
                let header = format!("if ({})", self.expression(&test));
                let mut lines = self.guarded(&header, then, target);
                match otherwise.as_slice() {
                    [] => {}
                    [chained @ Statement::Branch { subject: None, .. }] => {
                        let mut rest = self.statement(chained, target);
                        rest[0].insert_str(0, "else ");
                        lines.extend(rest);
                    }
                    _ => lines.extend(self.guarded("else", otherwise, target)),
                }
                lines
            }
        }
    }

    pub(super) fn expression(&mut self, expr: &Expr) -> String {
        match &*expr.node {
            Node::Const(_, None) => literal(expr),
            Node::Const(value, Some(label)) => {
                let entry = self.parameters.entry((label.clone(), value.clone(), expr.width));
                entry.or_insert_with(|| self.taken.take_like(label)).clone()
            }
            Node::Read(read) => self.name(*read).into(),
            Node::Slice(base, low) => self.expression(base) + &bits(*low, expr.width),
            Node::Select(base, index) if expr.width == 1 => {
                format!("{}[{}]", self.expression(base), self.expression(index))
            }
            Node::Select(base, low) => format!("{}[{} +: {}]", self.expression(base), self.operand(low), expr.width),
            Node::Concat(parts) => {
                format!("{{{}}}", parts.iter().rev().map(|part| self.operand(part)).collect::<Vec<_>>().join(", "))
            }
            Node::Not(inner) => format!("{}{}", if expr.width == 1 { "!" } else { "~" }, self.primary(inner)),
            Node::Reduce(op, inner) => format!("{}{}", symbol(*op, inner.width), self.primary(inner)),
            Node::Binary(op, left, right) => {
                let chained = matches!(*left.node, Node::Binary(inner, ..) if inner == *op && !op.compares());
                let left = if chained { self.expression(left) } else { self.operand(left) };
                let right = match right.value() {
                    Some(count) if matches!(op, Op::Shl | Op::Shr) => count.to_string(),
                    _ => self.operand(right),
                };
                format!("{left} {} {right}", symbol(*op, expr.width))
            }
            Node::Mux(test, yes, no) => {
                format!("{} ? {} : {}", self.operand(test), self.operand(yes), self.operand(no))
            }
        }
    }

    /// Brackets every operator but negation, so that Verilog's precedence never decides.
    fn operand(&mut self, expr: &Expr) -> String {
        if matches!(*expr.node, Node::Not(_)) { self.expression(expr) } else { self.primary(expr) }
    }

    fn primary(&mut self, expr: &Expr) -> String {
        let text = self.expression(expr);
        match *expr.node {
            Node::Not(_) | Node::Reduce(..) | Node::Binary(..) | Node::Mux(..) => format!("({text})"),
            _ => text,
        }
    }
}

pub(super) fn literal(constant: &Expr) -> String {
    match (constant.width, constant.value().unwrap_or(&BigUint::ZERO)) {
        (1, value) => format!("1'b{value}"),
        (width, value) if value.bits() <= 7 => format!("{width}'d{value}"),
        (width, value) => format!("{width}'h{value:x}"),
    }
}

fn bits(low: usize, width: usize) -> String {
    if width == 1 { format!("[{low}]") } else { format!("[{}:{low}]", low + width - 1) }
}

fn indented(line: String) -> String {
    format!("{INDENT}{line}")
}

fn symbol(op: Op, width: usize) -> &'static str {
    match op {
        Op::And if width == 1 => "&&",
        Op::Or if width == 1 => "||",
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor => "^",
        Op::Shl => "<<",
        Op::Shr => ">>",
        Op::Eq => "==",
        Op::Ne => "!=",
        Op::Lt => "<",
        Op::Le => "<=",
        Op::Gt => ">",
        Op::Ge => ">=",
    }
}
