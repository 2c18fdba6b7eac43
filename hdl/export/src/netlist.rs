//! One module's nets, and the statements that set them.

use std::collections::BTreeMap;

use rust_hdl_core::prelude::{AtomKind, TypeDescriptor, TypeKind};

use crate::error::Refusal;
use crate::expr::{Expr, NetId, Node, Read};
use crate::names;
use crate::tree::{Declared, Scope, width};

/// One field of one signal.
pub(crate) struct Net {
    /// Its path in the Rust source.
    pub path: String,
    /// The Verilog name that it would like.
    pub name: String,
    pub width: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Input,
    Output,
    Local,
    ChildInput,
    ChildOutput,
    /// What a register holds.
    Stored,
}

#[derive(Clone)]
pub(crate) enum Statement {
    /// Sets bits from `low` up, and so gives the net the value `result`.
    Write { result: Read, low: usize, value: Expr },
    /// Runs the first arm whose expression equals `subject`, or with no subject is true.
    Branch { subject: Option<Expr>, arms: Vec<(Expr, Vec<Statement>)>, otherwise: Vec<Statement> },
}

/// Visits each read in `statements`, with the result of the write that holds it, if it is not in a condition.
pub(crate) fn for_each_read(statements: &[Statement], visit: &mut impl FnMut(Read, Option<Read>)) {
    for statement in statements {
        match statement {
            Statement::Write { result, value, .. } => value.for_each_read(&mut |read| visit(read, Some(*result))),
            Statement::Branch { subject, arms, otherwise } => {
                for test in subject.iter().chain(arms.iter().map(|(test, _)| test)) {
                    test.for_each_read(&mut |read| visit(read, None));
                }
                arms.iter().for_each(|(_, arm)| for_each_read(arm, visit));
                for_each_read(otherwise, visit);
            }
        }
    }
}

/// Something that a kernel can name.
pub(crate) struct Signal<'a> {
    pub shape: &'a TypeDescriptor,
    pub source: Source,
}

pub(crate) enum Source {
    Constant(Expr),
    /// Its fields, lowest bits first.
    Nets(Vec<NetId>),
}

/// One field of an inlined `DFF`.
pub(crate) struct Register {
    pub stored: NetId,
    pub next: NetId,
    pub clock: NetId,
    pub init: Expr,
}

/// A child that stays a module.
pub(crate) struct Instance<'a> {
    pub scope: &'a Scope,
    /// Each port's name in the child, and its nets here, lowest bits first. Only a primitive's port has several.
    pub connections: Vec<(String, Vec<NetId>)>,
}

#[derive(Default)]
pub(crate) struct Netlist<'a> {
    pub nets: Vec<Net>,
    pub signals: BTreeMap<String, Signal<'a>>,
    /// Each `Enum::Variant` that a signal can hold. Two enums of one name may give it two values.
    pub variants: BTreeMap<&'a str, Vec<Expr>>,
    pub registers: Vec<Register>,
    pub instances: Vec<Instance<'a>>,
}

impl<'a> Netlist<'a> {
    pub(crate) fn declare(scope: &'a Scope) -> Result<Self, Refusal> {
        let mut netlist = Self::default();
        for signal in &scope.signals {
            let role = match signal.kind {
                AtomKind::InputParameter => Role::Input,
                AtomKind::OutputParameter => Role::Output,
                _ => Role::Local,
            };
            netlist.add(signal.path.clone(), signal, role, scope.is_primitive())?;
        }
        for child in &scope.children {
            match child.register_init() {
                Some(init) => netlist.add_register(child, Expr::constant(width(&child.signals[0].shape), init))?,
                None => netlist.add_instance(child)?,
            }
        }
        Ok(netlist)
    }

    fn add(&mut self, path: String, signal: &'a Declared, role: Role, packed: bool) -> Result<Vec<NetId>, Refusal> {
        signal.check()?;
        signal.leaves(false).iter().for_each(|leaf| self.add_variants(leaf.shape));
        let first = self.nets.len();
        let source = if let Some(value) = &signal.value {
            Source::Constant(Expr::new(width(&signal.shape), Node::Const(value.clone(), Some(names::constant(&path)))))
        } else {
            self.nets.extend(signal.leaves(packed).iter().map(|leaf| {
                let path = format!("{path}{}", leaf.suffix);
                Net { name: names::verilog(&path), path, width: width(leaf.shape), role }
            }));
            Source::Nets((first..self.nets.len()).collect())
        };
        self.signals.insert(path, Signal { shape: &signal.shape, source });
        Ok((first..self.nets.len()).collect())
    }

    fn add_variants(&mut self, shape: &'a TypeDescriptor) {
        let TypeKind::Enum(variants) = &shape.kind else { return };
        for (number, variant) in variants.iter().enumerate() {
            let value = Expr::new(width(shape), Node::Const(number.into(), Some(names::constant(variant))));
            let values = self.variants.entry(variant).or_default();
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }

    fn add_register(&mut self, child: &'a Scope, init: Expr) -> Result<(), Refusal> {
        let mut add = |index: usize, role| {
            let port = &child.signals[index];
            self.add(format!("{}${}", child.path, port.path), port, role, false)
        };
        let (next, stored, clock) = (add(0, Role::ChildInput)?, add(1, Role::Stored)?, add(2, Role::ChildInput)?[0]);
        for (leaf, (next, stored)) in child.signals[0].leaves(false).iter().zip(next.into_iter().zip(stored)) {
            self.nets[stored].name = names::verilog(&format!("{}{}", child.path, leaf.suffix));
            self.nets[next].name = names::verilog(&format!("{}{}$next", child.path, leaf.suffix));
            self.registers.push(Register { stored, next, clock, init: init.slice(leaf.low, width(leaf.shape)) });
        }
        Ok(())
    }

    fn add_instance(&mut self, child: &'a Scope) -> Result<(), Refusal> {
        let mut connections = Vec::new();
        for port in child.ports() {
            let role = if port.kind == AtomKind::InputParameter { Role::ChildInput } else { Role::ChildOutput };
            let nets = self.add(format!("{}${}", child.path, port.path), port, role, false)?;
            if child.is_primitive() {
                connections.push((names::verilog(&port.path), nets));
            } else {
                let name = |net: NetId| names::verilog(&self.nets[net].path[child.path.len() + 1..]);
                connections.extend(nets.into_iter().map(|net| (name(net), vec![net])));
            }
        }
        self.instances.push(Instance { scope: child, connections });
        Ok(())
    }

    /// The length of the `Vec` or array at `path`.
    pub(crate) fn elements(&self, path: &str) -> usize {
        let exists = |element: String| {
            let inside = format!("{element}$");
            self.signals.contains_key(&element)
                || self.signals.range(inside.clone()..).next().is_some_and(|(path, _)| path.starts_with(&inside))
        };
        (0..).take_while(|index| exists(format!("{path}${index}"))).count()
    }

    pub(crate) fn rust_name(&self, net: NetId) -> String {
        names::rust(&self.nets[net].path)
    }
}
