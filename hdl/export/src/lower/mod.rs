//! Turns a kernel's syntax tree into statements over nets: loops are unrolled and constants folded.

mod place;
mod value;

use std::collections::{BTreeMap, HashMap};

use rust_hdl_core::ast::{VerilogBlockOrConditional, VerilogLink, VerilogMatch, VerilogStatement};

use self::place::Place;
use self::value::Value;
use crate::error::{Refusal, unsupported};
use crate::expr::{Expr, NetId, Node, Op, Read, placed};
use crate::names;
use crate::netlist::{Net, Netlist, Role, Statement};

type Lowered<T = ()> = Result<T, Refusal>;

/// What is known of a net at one point in the kernel.
#[derive(Clone, PartialEq)]
enum Known {
    /// Some path has not set it.
    Unset,
    Set,
    /// It equals a constant or another net, which readers use in its place.
    Equals(Expr),
}

/// The statements of one arm of a branch, and what they leave known of the nets that they set.
#[derive(Default)]
struct Arm {
    statements: Vec<Statement>,
    known: BTreeMap<NetId, Known>,
}

struct Lowering<'a, 'b> {
    netlist: &'b mut Netlist<'a>,
    writes: Vec<usize>,
    /// The arms that enclose the current statement, innermost last.
    enclosing: Vec<Arm>,
    current: Arm,
    loop_variables: Vec<(String, usize)>,
    temporaries: HashMap<Expr, Expr>,
    temporary_writes: Vec<Statement>,
}

pub(crate) fn lower(netlist: &mut Netlist, kernel: &[VerilogStatement]) -> Lowered<Vec<Statement>> {
    let mut lowering = Lowering {
        writes: vec![0; netlist.nets.len()],
        netlist,
        enclosing: Vec::new(),
        current: Arm::default(),
        loop_variables: Vec::new(),
        temporaries: HashMap::new(),
        temporary_writes: Vec::new(),
    };
    lowering.block(kernel)?;
    lowering.check_all_driven()?;
    lowering.temporary_writes.append(&mut lowering.current.statements);
    Ok(lowering.temporary_writes)
}

impl Lowering<'_, '_> {
    fn check_all_driven(&self) -> Lowered {
        for (id, net) in self.netlist.nets.iter().enumerate() {
            if matches!(net.role, Role::Output | Role::ChildInput) && self.known(id) == &Known::Unset {
                let refusal = if self.writes[id] == 0 { Refusal::Undriven } else { Refusal::Latch };
                return Err(refusal(self.netlist.rust_name(id)));
            }
        }
        Ok(())
    }

    fn block(&mut self, block: &[VerilogStatement]) -> Lowered {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &VerilogStatement) -> Lowered {
        match statement {
            VerilogStatement::Assignment(target, value) => {
                let (place, value) = (self.target(target)?, self.value(value)?);
                self.assign(&place, &value)
            }
            VerilogStatement::SliceAssignment { base, width, offset, replacement } => {
                let Some(low) = self.offset(offset)?.capped(usize::MAX) else {
                    return unsupported("an assignment to a variable slice");
                };
                let (place, value) = (self.target(base)?.narrow(low, *width), self.value(replacement)?);
                self.assign(&place, &value)
            }
            VerilogStatement::If(conditional) => {
                let test = self.value(&conditional.test)?.sized(1)?;
                let otherwise = match &conditional.otherwise {
                    VerilogBlockOrConditional::Block(block) => block.as_slice(),
                    VerilogBlockOrConditional::Conditional(next) => std::slice::from_ref(&**next),
                    VerilogBlockOrConditional::None => &[],
                };
                if test.value().is_some() {
                    return self.block(if test.is_zero() { otherwise } else { &conditional.then });
                }
                let then = self.arm(|this| this.block(&conditional.then))?;
                let otherwise = self.arm(|this| this.block(otherwise))?;
                self.branch(None, vec![(test, then)], otherwise);
                Ok(())
            }
            VerilogStatement::Match(choice) => self.choose(choice),
            VerilogStatement::Loop(repeat) => (repeat.from.as_usize()..repeat.to.as_usize()).try_for_each(|step| {
                self.loop_variables.push((repeat.index.clone(), step));
                self.block(&repeat.block)?;
                self.loop_variables.pop();
                Ok(())
            }),
            VerilogStatement::Link(links) => links.iter().try_for_each(|link| self.link(link)),
            VerilogStatement::Macro(block) => self.block(block),
            VerilogStatement::Comment(_) => Ok(()),
        }
    }

    fn link(&mut self, link: &VerilogLink) -> Lowered {
        let (field, from, to) = match link {
            VerilogLink::Forward(link) => (&link.my_name, &link.owner_name, &link.other_name),
            VerilogLink::Backward(link) => (&link.my_name, &link.other_name, &link.owner_name),
            VerilogLink::Bidirectional(_) => return unsupported("a link of InOut signals"),
        };
        let field = field.replace('.', "$");
        let (value, place) = (self.named(&format!("{from}{field}"))?, self.place(&format!("{to}{field}"))?);
        self.assign(&place, &value)
    }

    fn choose(&mut self, choice: &VerilogMatch) -> Lowered {
        let subject = self.value(&choice.test)?.natural();
        let mut cases: Vec<(Expr, &[VerilogStatement])> = Vec::new();
        // Rust's matches are exhaustive, so the last arm takes whatever is left.
        let Some((last, others)) = choice.cases.split_last() else { return Ok(()) };
        for case in others {
            let pattern = self.pattern(&case.condition)?;
            if pattern.clone().natural().value().is_some_and(|value| value.bits() > subject.width as u64) {
                continue;
            }
            let pattern = pattern.sized(subject.width)?;
            if cases.iter().any(|(earlier, _)| earlier.value() == pattern.value()) {
                return unsupported("a `match` with a repeated pattern or a guard");
            }
            cases.push((pattern, &case.block));
        }
        if subject.value().is_some() || cases.is_empty() {
            let chosen = cases.iter().find(|(pattern, _)| pattern.value() == subject.value());
            return self.block(chosen.map_or(&last.block, |(_, block)| block));
        }
        let mut arms = Vec::new();
        for (pattern, block) in cases {
            arms.push((pattern, self.arm(|this| this.block(block))?));
        }
        let otherwise = self.arm(|this| this.block(&last.block))?;
        self.branch(Some(subject), arms, otherwise);
        Ok(())
    }

    fn arm(&mut self, fill: impl FnOnce(&mut Self) -> Lowered) -> Lowered<Arm> {
        self.enclosing.push(std::mem::take(&mut self.current));
        fill(self)?;
        Ok(std::mem::replace(&mut self.current, self.enclosing.pop().unwrap_or_default()))
    }

    fn branch(&mut self, subject: Option<Expr>, arms: Vec<(Expr, Arm)>, otherwise: Arm) {
        let all = || arms.iter().map(|(_, arm)| arm).chain([&otherwise]);
        for &net in all().flat_map(|arm| arm.known.keys()) {
            let unset = all().any(|arm| arm.known.get(&net).unwrap_or_else(|| self.known(net)) == &Known::Unset);
            self.current.known.insert(net, if unset { Known::Unset } else { Known::Set });
        }
        let subject = subject.map(|subject| self.printable(&subject));
        let arms = arms.into_iter().map(|(test, arm)| (self.printable(&test), arm.statements)).collect();
        self.current.statements.push(Statement::Branch { subject, arms, otherwise: otherwise.statements });
    }

    fn known(&self, net: NetId) -> &Known {
        let mut outwards = std::iter::once(&self.current).chain(self.enclosing.iter().rev());
        outwards.find_map(|arm| arm.known.get(&net)).unwrap_or(&Known::Unset)
    }

    /// What `.val()` gives here: a local's or an output's value so far, and any other net's final value.
    fn read(&self, net: NetId) -> Lowered<Expr> {
        let read = match (self.netlist.nets[net].role, self.known(net)) {
            (Role::Local | Role::Output, Known::Unset) => {
                return Err(Refusal::ReadBeforeWrite(self.netlist.rust_name(net)));
            }
            (Role::Local | Role::Output, Known::Equals(value)) => return Ok(value.clone()),
            (Role::Local | Role::Output, Known::Set) => Read { net, writes: self.writes[net] },
            _ => Read::settled(net),
        };
        Ok(Expr::new(self.netlist.nets[net].width, Node::Read(read)))
    }

    fn assign(&mut self, place: &Place, value: &Value) -> Lowered {
        match place {
            Place::Fixed { path, low, width } => {
                let value = value.clone().sized(*width).map_err(|refusal| match refusal {
                    Refusal::Width(fault) => Refusal::Width(format!("in setting `{}`, {fault}", names::rust(path))),
                    other => other,
                })?;
                let nets = self.nets_within(path, *low, *width).ok_or(Refusal::NotWritable(names::rust(path)))?;
                nets.into_iter().try_for_each(|(net, start)| {
                    self.write(net, value.slice(start - low, self.netlist.nets[net].width))
                })
            }
            Place::Indexed { index, elements } => elements.iter().enumerate().try_for_each(|(number, element)| {
                let test = Value::Sized(index.clone()).binary(Op::Eq, Value::Number(number.into()))?.sized(1)?;
                if !test.is_zero() {
                    let arm = self.arm(|this| this.assign(element, value))?;
                    self.branch(None, vec![(test, arm)], Arm::default());
                }
                Ok(())
            }),
        }
    }

    fn write(&mut self, net: NetId, value: Expr) -> Lowered {
        let Net { role, width, .. } = self.netlist.nets[net];
        if !matches!(role, Role::Local | Role::Output | Role::ChildInput) {
            return Err(Refusal::NotWritable(self.netlist.rust_name(net)));
        }
        // `x = x.replace_bit(..)` writes only the bits that change.
        let before = Expr::new(width, Node::Read(Read { net, writes: self.writes[net] }));
        let changes = |(at, part): &(usize, &Expr)| **part != before.slice(*at, part.width);
        let (low, value) = match placed(value.parts()).filter(changes).collect::<Vec<_>>()[..] {
            [] => return Ok(()),
            [(at, part)] => (at, part.clone()),
            _ => (0, value.clone()),
        };
        let is_alias = value.width == width && matches!(*value.node, Node::Const(..) | Node::Read(_));
        let known = if is_alias { Known::Equals(value.clone()) } else { Known::Set };
        self.current.known.insert(net, known);
        self.writes[net] += 1;
        let value = self.printable(&value);
        self.current.statements.push(Statement::Write { result: Read { net, writes: self.writes[net] }, low, value });
        Ok(())
    }

    /// Verilog-2005 takes bits only from names, so any other base moves to a wire of its own.
    fn printable(&mut self, expr: &Expr) -> Expr {
        let expr = expr.map(&mut |operand| self.printable(operand));
        match &*expr.node {
            Node::Slice(base, low) => Expr::new(expr.width, Node::Slice(self.temporary(base), *low)),
            Node::Select(base, offset) => Expr::new(expr.width, Node::Select(self.temporary(base), offset.clone())),
            _ => expr,
        }
    }

    fn temporary(&mut self, value: &Expr) -> Expr {
        if matches!(*value.node, Node::Read(_)) {
            return value.clone();
        }
        let declare = || {
            let result = Read { net: self.netlist.nets.len(), writes: 1 };
            let name = format!("term_{}", self.temporary_writes.len());
            self.netlist.nets.push(Net { path: name.clone(), name, width: value.width, role: Role::Local });
            self.writes.push(1);
            self.temporary_writes.push(Statement::Write { result, low: 0, value: value.clone() });
            Expr::new(value.width, Node::Read(result))
        };
        self.temporaries.entry(value.clone()).or_insert_with(declare).clone()
    }
}
