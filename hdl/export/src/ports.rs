//! A top's ports, and where each comes from in Rust.

use rust_hdl_core::prelude::{AtomKind, TypeKind};

use crate::names;
use crate::tree::{Declared, Leaf, Scope, width};

/// A top-level module of an [`Export`](crate::Export).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Top {
    /// The module's name.
    pub name: String,
    /// Its ports, in order of declaration.
    pub ports: Vec<Port>,
    /// The ports of every module below it.
    pub nested_ports: Vec<Port>,
    /// The lines of comment above each of its own ports.
    pub(crate) port_comments: Vec<Vec<String>>,
}

/// A port of a module, and where it comes from in Rust.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Port {
    /// Its Verilog name, after the instances that lead to it if it is nested: `u_pacer.grant_qp`.
    pub name: String,
    /// The Rust signal that holds it, from the top: `pacer.grant`.
    pub signal: String,
    /// The offset of its lowest bit within that signal.
    pub low: usize,
    /// Its width in bits.
    pub width: usize,
    /// Which way it goes.
    pub direction: Direction,
    /// What it holds: one field, unless it is a primitive's port of a struct type.
    pub fields: Vec<Field>,
}

/// A part of a [`Port`] that is not a struct.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// The fields that lead to it within the Rust signal, each after a dot: `.qp`.
    pub path: String,
    /// The offset of its lowest bit within the port.
    pub low: usize,
    /// Its width in bits.
    pub width: usize,
    /// How many values are valid, if it is an enum.
    pub variants: Option<usize>,
}

/// Which way a port goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// An input of type `Clock`, or any such port of a nested module.
    Clock,
    /// Any other input.
    Input,
    /// An output.
    Output,
}

impl Top {
    pub(crate) fn of(name: &str, scope: &Scope) -> Self {
        let mut nested_ports = Vec::new();
        collect_nested_ports(scope, "", "", &mut nested_ports);
        let paths = leaves(scope).map(|(port, leaf)| format!("{}{}", port.path, leaf.suffix)).collect::<Vec<_>>();
        let port_comments = scope.about.port_comments(paths.iter().map(String::as_str));
        Self { name: name.into(), ports: ports(scope, "", ""), nested_ports, port_comments }
    }
}

fn collect_nested_ports(scope: &Scope, instances_above: &str, fields_above: &str, found: &mut Vec<Port>) {
    // rust-hdl's simulator never runs a stub, so its inputs stay 0 there.
    for child in scope.instances().filter(|child| !child.about.is_stub()) {
        let instances_above = format!("{instances_above}{}.", names::instance(&child.path));
        let fields_above = format!("{fields_above}{}$", child.path);
        found.extend(ports(child, &instances_above, &fields_above));
        collect_nested_ports(child, &instances_above, &fields_above, found);
    }
}

fn leaves(scope: &Scope) -> impl Iterator<Item = (&Declared, Leaf<'_>)> {
    scope.ports().flat_map(|port| port.leaves(scope.is_primitive()).into_iter().map(move |leaf| (port, leaf)))
}

fn ports(scope: &Scope, instances_above: &str, fields_above: &str) -> Vec<Port> {
    let ports = leaves(scope).map(|(port, leaf)| Port {
        name: format!("{instances_above}{}", names::verilog(&format!("{}{}", port.path, leaf.suffix))),
        signal: names::rust(&format!("{fields_above}{}", port.path)),
        low: leaf.low,
        width: width(leaf.shape),
        direction: match port.kind {
            AtomKind::InputParameter if leaf.shape.name == "clock" => Direction::Clock,
            _ if leaf.shape.name == "clock" && !instances_above.is_empty() => Direction::Clock,
            AtomKind::InputParameter => Direction::Input,
            _ => Direction::Output,
        },
        fields: fields(leaf),
    });
    ports.collect()
}

fn fields(port: Leaf) -> Vec<Field> {
    let fields = Leaf { low: 0, ..port }.split().into_iter().map(|leaf| Field {
        path: leaf.suffix.replace('$', "."),
        low: leaf.low,
        width: width(leaf.shape),
        variants: if let TypeKind::Enum(variants) = &leaf.shape.kind { Some(variants.len()) } else { None },
    });
    fields.collect()
}
