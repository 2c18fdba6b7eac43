//! Resolves names. The syntax tree holds them as source text with `$` for each dot: `lanes[i+1]$stage$q$val()$qp`.

use num_bigint::BigUint;
use rust_hdl_core::ast::VerilogExpression;

use super::{Lowered, Lowering, Value};
use crate::error::{Refusal, unsupported};
use crate::expr::{Expr, NetId, Op};
use crate::names;
use crate::netlist::Source;
use crate::tree::{Leaf, width};

pub(super) enum Place {
    /// Some bits of one signal.
    Fixed { path: String, low: usize, width: usize },
    /// The element of a `Vec` that a signal picks.
    Indexed { index: Expr, elements: Vec<Place> },
}

impl Place {
    pub(super) fn narrow(self, offset: usize, width: usize) -> Self {
        match self {
            Self::Fixed { path, low, .. } => Self::Fixed { path, low: low + offset, width },
            Self::Indexed { index, elements } => Self::Indexed {
                index,
                elements: elements.into_iter().map(|place| place.narrow(offset, width)).collect(),
            },
        }
    }
}

/// The operators of a subscript, loosest first.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

impl Lowering<'_, '_> {
    pub(super) fn target(&self, target: &VerilogExpression) -> Lowered<Place> {
        match target {
            VerilogExpression::Signal(name) => self.place(name),
            _ => unsupported("an assignment to something other than a signal"),
        }
    }

    /// The value of a loop variable, a signal or an enum variant.
    pub(super) fn named(&self, name: &str) -> Lowered<Value> {
        if let Some(step) = self.loop_variable(name) {
            let is_also_signal = self.netlist.signals.contains_key(name);
            return if is_also_signal { Err(Refusal::NameClash(name.into())) } else { Ok(Value::Number(step)) };
        }
        self.variant(name).unwrap_or_else(|| self.load(&self.place(name)?)).map(Value::Sized)
    }

    fn loop_variable(&self, name: &str) -> Option<BigUint> {
        self.loop_variables.iter().rfind(|(variable, _)| variable == name).map(|&(_, step)| step.into())
    }

    pub(super) fn pattern(&self, pattern: &str) -> Lowered<Value> {
        match (pattern, integer(pattern)) {
            ("default", _) => unsupported("a `match` with `_` before its last arm, or a guard,"),
            ("true" | "false", _) => Ok(Value::Number((pattern == "true").into())),
            (_, Some(number)) => Ok(Value::Number(number)),
            _ => self.variant(pattern).unwrap_or_else(|| Err(Refusal::UnknownName(pattern.into()))).map(Value::Sized),
        }
    }

    fn variant(&self, path: &str) -> Option<Lowered<Expr>> {
        let mut parts = path.rsplit('$').map(str::trim);
        let (variant, name) = (parts.next()?, parts.next()?);
        let key = format!("{name}::{variant}");
        Some(match self.netlist.variants.get(key.as_str())?.as_slice() {
            [value] => Ok(value.clone()),
            _ => Err(Refusal::NameClash(key)),
        })
    }

    pub(super) fn place(&self, name: &str) -> Lowered<Place> {
        let name: String = name.split_whitespace().collect();
        let Some((vector, rest)) = name.split_once('[') else { return self.fixed_place(&name) };
        let close = outermost(rest).find(|&at| rest[at..].starts_with(']')).unwrap_or(rest.len() - 1);
        let element = |index: &BigUint| self.place(&format!("{vector}${index}{}", &rest[close + 1..]));
        let index = self.subscript(&rest[..close])?.natural();
        if let Some(index) = index.value() {
            return element(index);
        }
        let reachable = self.netlist.elements(vector).clamp(1, 1 << index.width.min(31));
        let elements = (0..reachable).map(|number| element(&number.into())).collect::<Lowered<_>>()?;
        Ok(Place::Indexed { index, elements })
    }

    /// Resolves a signal's path, followed by any fields of its value.
    fn fixed_place(&self, name: &str) -> Lowered<Place> {
        let unknown = || Refusal::UnknownName(names::rust(name.trim_end_matches("$next")));
        let mut ends = name.match_indices('$').map(|(at, _)| at).chain([name.len()]);
        let (path, signal) =
            ends.find_map(|end| self.netlist.signals.get_key_value(&name[..end])).ok_or_else(unknown)?;
        let mut leaf = Leaf { suffix: String::new(), low: 0, shape: signal.shape };
        // The first step is `next` or `val()`.
        for step in name[path.len()..].split('$').skip(2).filter(|&step| step != "index()") {
            let field = leaf.fields().into_iter().find(|(field, _)| *field == step);
            leaf = field.ok_or_else(|| Refusal::Unsupported(format!("`{}`", names::rust(name))))?.1;
        }
        Ok(Place::Fixed { path: path.clone(), low: leaf.low, width: width(leaf.shape) })
    }

    fn subscript(&self, text: &str) -> Lowered<Value> {
        for operators in OPERATORS {
            let operator_at = |at: usize| Some((at, *operators.iter().find(|op| text[at..].starts_with(**op))?));
            let Some((at, operator)) = outermost(text).filter_map(operator_at).last() else { continue };
            let left = self.subscript(&text[..at])?.natural();
            let right = self.subscript(&text[at + operator.len()..])?.natural();
            let result = left.value().zip(right.value()).and_then(|(a, b)| arithmetic(operator, a, b));
            let fault = || format!("the subscript `{}`, which is negative or computes on a signal,", names::rust(text));
            return result.map(Value::Number).ok_or_else(|| Refusal::Unsupported(fault()));
        }
        if let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            return self.subscript(inner);
        }
        // A signal keeps its `val()` in a subscript, so a bare name here can only be a loop variable.
        let length =
            || text.strip_suffix("$len()").map(|vector| self.netlist.elements(vector)).filter(|&count| count > 0);
        let number = integer(text).or_else(|| self.loop_variable(text)).or_else(|| length().map(BigUint::from));
        number.map_or_else(|| self.named(text), |number| Ok(Value::Number(number)))
    }

    /// The nets that hold some bits of a signal, each with its offset in the signal. A constant has none.
    pub(super) fn nets_within(&self, path: &str, low: usize, width: usize) -> Option<Vec<(NetId, usize)>> {
        let Source::Nets(nets) = &self.netlist.signals[path].source else { return None };
        let mut end = 0;
        let overlapping = nets.iter().filter_map(|&net| {
            let start = end;
            end += self.netlist.nets[net].width;
            (start < low + width && low < end).then_some((net, start))
        });
        Some(overlapping.collect())
    }

    pub(super) fn load(&self, place: &Place) -> Lowered<Expr> {
        match place {
            Place::Fixed { path, low, width } => {
                if let Source::Constant(value) = &self.netlist.signals[path].source {
                    return Ok(value.slice(*low, *width));
                }
                let nets = self.nets_within(path, *low, *width).unwrap_or_default();
                let Some(&(_, start)) = nets.first() else { return Ok(Expr::zero(*width)) };
                let parts = nets.iter().map(|&(net, _)| self.read(net)).collect::<Lowered<Vec<_>>>()?;
                Ok(Expr::concat(parts).slice(low - start, *width))
            }
            // A balanced tree. Rust panics on an index past the end, so that case needs no value.
            Place::Indexed { index, elements } => {
                let mut level = elements.iter().map(|element| self.load(element)).collect::<Lowered<Vec<_>>>()?;
                for bit in 0..index.width {
                    let pick = |pair: &[Expr]| index.slice(bit, 1).mux(pair[pair.len() - 1].clone(), pair[0].clone());
                    level = level.chunks(2).map(pick).collect();
                }
                Ok(level.swap_remove(0))
            }
        }
    }
}

/// The offsets in `text` that no bracket encloses.
fn outermost(text: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    text.char_indices().filter_map(move |(at, letter)| {
        let outside = depth == 0;
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        outside.then_some(at)
    })
}

fn arithmetic(operator: &str, a: &BigUint, b: &BigUint) -> Option<BigUint> {
    match operator {
        "/" | "%" if *b == BigUint::ZERO => None,
        "/" => Some(a / b),
        "%" => Some(a % b),
        "|" => Op::Or.apply(a, b),
        "^" => Op::Xor.apply(a, b),
        "&" => Op::And.apply(a, b),
        "<<" => Op::Shl.apply(a, b),
        ">>" => Op::Shr.apply(a, b),
        "+" => Op::Add.apply(a, b),
        "-" => Op::Sub.apply(a, b),
        _ => Op::Mul.apply(a, b),
    }
}

/// The value of a Rust integer literal.
fn integer(text: &str) -> Option<BigUint> {
    let digits = text.split(['u', 'i']).next()?;
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter();
    let (digits, radix) =
        prefixed.chain([("", 10)]).find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)))?;
    BigUint::parse_bytes(digits.replace('_', "").as_bytes(), radix)
}
