//! Runs a statement on symbols: every branch is taken, and the results are merged by their conditions.

use std::collections::BTreeMap;

use super::Elaborator;
use crate::evaluate::{Outcome, Scope};
use crate::graph::{Graph, Op, Word};
use crate::syntax::{Expr, Kind, NetId, Statement};
use crate::vector::Vector;

/// By net, and by whether the assignment blocks.
type Assigned = BTreeMap<(NetId, bool), Vector>;

pub(super) type NetValues = Vec<(NetId, Vector)>;

/// What a net holds where the statement has not set it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unset {
    Initial,
    Stored,
    Undefined,
}

pub(super) struct Write {
    pub memory: NetId,
    pub enable: Word,
    pub address: Vector,
    pub value: Vector,
}

pub(super) struct Execution<'e, 'a> {
    design: &'e mut Elaborator<'a>,
    instance: usize,
    unset: Unset,
    assigned: Assigned,
    /// Whether the current statement runs.
    is_reached: Word,
    writes: Vec<Write>,
}

impl<'e, 'a> Execution<'e, 'a> {
    pub(super) fn new(design: &'e mut Elaborator<'a>, instance: usize, unset: Unset) -> Self {
        Self { design, instance, unset, assigned: Assigned::new(), is_reached: Word::ONE, writes: Vec::new() }
    }

    /// The value of each net that was set, and the writes to memories in their order.
    pub(super) fn finish(self) -> Outcome<(NetValues, Vec<Write>)> {
        if let Some(&(net, _)) = self.assigned.keys().find(|key| key.1 && self.assigned.contains_key(&(key.0, false))) {
            return Err(format!("`{}` is set with both `=` and `<=`", self.design.declared(self.instance, net).name));
        }
        Ok((self.assigned.into_iter().map(|((net, _), value)| (net, value)).collect(), self.writes))
    }

    pub(super) fn run(&mut self, statement: &Statement) -> Outcome<()> {
        match statement {
            Statement::Block(statements) => statements.iter().try_for_each(|statement| self.run(statement)),
            Statement::Assign { target, value, is_blocking } => {
                let value = self.value(value, target.width)?;
                self.assign(target, value, *is_blocking)
            }
            Statement::Branch { arms, otherwise } => {
                let (was_reached, mut taken) = (self.is_reached, Vec::new());
                for (test, arm) in arms {
                    let (test, before, so_far) = (self.holds(test)?, self.assigned.clone(), self.is_reached);
                    self.is_reached = self.graph().binary(Op::And, so_far, test);
                    self.run(arm)?;
                    taken.push((test, std::mem::replace(&mut self.assigned, before)));
                    let passed = self.graph().not(test);
                    self.is_reached = self.graph().binary(Op::And, so_far, passed);
                }
                self.run(otherwise)?;
                self.is_reached = was_reached;
                taken.into_iter().rev().try_for_each(|(test, arm)| self.merge(test, arm))
            }
        }
    }

    fn merge(&mut self, test: Word, mut arm: Assigned) -> Outcome<()> {
        let mut keys: Vec<_> = arm.keys().chain(self.assigned.keys()).copied().collect();
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let yes = arm.remove(&key).map_or_else(|| self.before(key.0), Ok)?;
            let no = self.so_far(key)?;
            let merged = self.graph().choose(test, &yes, &no);
            self.assigned.insert(key, merged);
        }
        Ok(())
    }

    fn so_far(&mut self, key: (NetId, bool)) -> Outcome<Vector> {
        self.assigned.get(&key).cloned().map_or_else(|| self.before(key.0), Ok)
    }

    fn before(&mut self, net: NetId) -> Outcome<Vector> {
        match self.unset {
            Unset::Initial => Ok(self.design.initial(self.instance, net)),
            Unset::Stored => self.design.value(self.instance, net),
            Unset::Undefined => Ok(self.design.undefined(
                self.instance,
                net,
                "is not set as a whole on every path; give it a default first",
            )),
        }
    }

    /// `value` is as wide as `target`.
    pub(super) fn assign(&mut self, target: &Expr, value: Vector, is_blocking: bool) -> Outcome<()> {
        match &target.kind {
            Kind::Net(net) => drop(self.assigned.insert((*net, is_blocking), value)),
            Kind::Entry(memory, address) if !is_blocking || self.unset == Unset::Initial => {
                let address = self.own(address)?;
                self.writes.push(Write { memory: *memory, enable: self.is_reached, address, value });
            }
            Kind::Concat(parts) => {
                let mut low = 0;
                for part in parts {
                    self.assign(part, value.slice(low, part.width), is_blocking)?;
                    low += part.width;
                }
            }
            Kind::Part(operands) => {
                let Kind::Net(net) = operands[0].kind else { return Err("a memory is written in part".into()) };
                let (whole, offset) = (self.so_far((net, is_blocking))?, self.own(&operands[1])?);
                let whole = self.graph().insert(&whole, &offset, &value);
                self.assigned.insert((net, is_blocking), whole);
            }
            Kind::Entry(..) => return Err("a memory is written with `=`, and not `<=`".into()),
            _ => return Err("something is assigned that is no net".into()),
        }
        Ok(())
    }
}

impl Scope for Execution<'_, '_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.design.netlist.graph
    }

    fn net(&mut self, net: NetId) -> Outcome<Vector> {
        match self.assigned.get(&(net, true)) {
            Some(value) => Ok(value.clone()),
            None if self.unset == Unset::Initial => Err("an initial value is not constant".into()),
            None => self.design.value(self.instance, net),
        }
    }

    fn entry(&mut self, memory: NetId, address: &Vector) -> Outcome<Vector> {
        Ok(self.design.load(self.instance, memory, address))
    }
}
