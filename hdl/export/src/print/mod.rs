//! Writes a module from its ports to `endmodule`.

mod logic;
mod wrapper;

use std::collections::{BTreeMap, HashSet};

use rust_hdl_core::prelude::Verilog;

use self::logic::{Logic, literal};
pub(crate) use self::wrapper::wrapper;
use crate::about::About;
use crate::drivers::Drivers;
use crate::error::{Refusal, unsupported};
use crate::expr::{Expr, NetId, Node, Read};
use crate::lower::lower;
use crate::names::{self, Names};
use crate::netlist::{Netlist, Register, Role, Source, Statement};
use crate::tree::Scope;

const INDENT: &str = "    ";
const LINE_WIDTH: usize = 120;

/// The text of a module after its name. `child_modules` names the module of each child that is not a register.
pub(crate) fn module(scope: &Scope, child_modules: &[String]) -> Result<String, Refusal> {
    let mut netlist = Netlist::declare(scope)?;
    let mut taken = Names::default();
    for (id, net) in netlist.nets.iter().enumerate() {
        if matches!(net.role, Role::Input | Role::Output) && !taken.take(&net.name) {
            return Err(Refusal::NameClash(format!("{}`, from `{}", net.name, netlist.rust_name(id))));
        }
    }
    match &scope.hdl {
        Verilog::Combinatorial(kernel) => {
            let kernel = lower(&mut netlist, kernel)?;
            let drivers = Drivers::of(&netlist, &kernel)?;
            Printer::new(&netlist, &drivers, taken)?.module(&scope.about, child_modules)
        }
        Verilog::Custom(body) if scope.children.is_empty() => primitive(&netlist, &scope.about, body),
        Verilog::Custom(_) => unsupported("a `Verilog::Custom` block with children"),
        _ => unsupported("a block with neither `#[hdl_gen]` nor `Verilog::Custom`"),
    }
}

fn primitive(netlist: &Netlist, about: &About, body: &str) -> Result<String, Refusal> {
    let mut declarations = Vec::new();
    for (path, signal) in &netlist.signals {
        let name = names::flat(path);
        if !names::is_identifier(&name) {
            return unsupported(format!("the reserved word `{name}` as a signal of a `Verilog::Custom` block"));
        }
        match &signal.source {
            Source::Constant(value) => {
                declarations.push(format!("localparam {}{name} = {};", range(value.width), literal(value)));
            }
            Source::Nets(nets) => {
                let locals = nets.iter().map(|&net| &netlist.nets[net]).filter(|net| net.role == Role::Local);
                declarations.extend(locals.map(|net| format!("reg {}{name};", range(net.width))));
            }
        }
    }
    let body = body.trim_end().lines().map(String::from).collect();
    Ok(assemble(&ports(netlist, about, |_| "reg "), &[declarations, body]))
}

fn ports(netlist: &Netlist, about: &About, output_kind: impl Fn(NetId) -> &'static str) -> Vec<String> {
    let ports = netlist.nets.iter().enumerate().filter(|(_, net)| matches!(net.role, Role::Input | Role::Output));
    let comments = about.port_comments(ports.clone().map(|(_, net)| net.path.as_str()));
    listed(ports.zip(&comments).map(|((id, net), comment)| {
        let (direction, kind) = if net.role == Role::Input { ("input ", "wire") } else { ("output", output_kind(id)) };
        commented(comment, format!("{direction} {kind} {}{}", range(net.width), net.name))
    }))
}

/// An item of a list, under its lines of comment.
fn commented(comment: &[String], item: String) -> String {
    [comment, &[item]].concat().join(&format!("\n{INDENT}"))
}

/// Indented lines with commas between them.
fn listed(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = items.map(|item| format!("{INDENT}{item},")).collect();
    lines.last_mut().map(String::pop);
    lines
}

fn range(width: usize) -> String {
    if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) }
}

fn assemble(ports: &[String], paragraphs: &[Vec<String>]) -> String {
    let mut text = format!("(\n{}\n);\n", ports.join("\n"));
    for paragraph in paragraphs.iter().filter(|paragraph| !paragraph.is_empty()) {
        text.push('\n');
        for line in paragraph {
            text += format!("{INDENT}{line}").trim_end();
            text.push('\n');
        }
    }
    text + "\nendmodule\n"
}

/// Breaks a line of generated logic at spaces.
fn wrapped(line: &str) -> Vec<String> {
    let indent = &line[..line.len() - line.trim_start().len()];
    let mut lines = Vec::new();
    let mut current = indent.to_string();
    for word in line.trim_start().split_inclusive(' ') {
        if INDENT.len() + current.len() + word.len() > LINE_WIDTH && !current.trim().is_empty() {
            lines.push(std::mem::replace(&mut current, format!("{indent}{INDENT}{INDENT}")));
        }
        current += word;
    }
    lines.push(current);
    lines
}

struct Printer<'a> {
    netlist: &'a Netlist<'a>,
    drivers: &'a Drivers,
    logic: Logic<'a>,
    /// Children's inputs that need no name, since their logic stands where it is used.
    inlined: HashSet<Read>,
}

impl<'a> Printer<'a> {
    fn new(netlist: &'a Netlist, drivers: &'a Drivers, mut taken: Names) -> Result<Self, Refusal> {
        for instance in &netlist.instances {
            let name = names::instance(&instance.scope.path);
            if !taken.take(&name) {
                return Err(Refusal::NameClash(name));
            }
        }
        let connected = netlist.instances.iter().flat_map(|instance| &instance.connections).flat_map(|(_, nets)| nets);
        let clocks = netlist.registers.iter().map(|register| register.clock);
        let simple =
            connected.copied().chain(clocks).map(Read::settled).filter(|&net| drivers.expression(net).is_some());
        let next_values = netlist.registers.iter().map(|register| Read::settled(register.next));
        let inlined: HashSet<_> = simple.chain(next_values).filter(|net| !drivers.read.contains(net)).collect();

        let mut names = BTreeMap::new();
        for (id, net) in netlist.nets.iter().enumerate() {
            let version = Read::settled(id);
            let name = match net.role {
                Role::Input | Role::Output => net.name.clone(),
                Role::Local if !drivers.blocks.contains_key(&version) => continue,
                _ if inlined.contains(&version) => continue,
                _ => taken.take_like(&net.name),
            };
            names.insert(version, name);
        }
        for version in drivers.blocks.keys().filter(|version| **version != Read::settled(version.net)) {
            names.insert(*version, taken.take_like(&format!("{}_v{}", netlist.nets[version.net].name, version.writes)));
        }
        Ok(Self { netlist, drivers, logic: Logic::new(netlist, drivers, names, taken), inlined })
    }

    fn module(mut self, about: &About, child_modules: &[String]) -> Result<String, Refusal> {
        let mut paragraphs = self.combinational();
        for register in &self.netlist.registers {
            paragraphs.push(self.register(register)?);
        }
        for (instance, module) in self.netlist.instances.iter().zip(child_modules) {
            let connections =
                instance.connections.iter().map(|(port, nets)| format!(".{port}({})", self.connection(nets)));
            let mut lines = vec![format!("{module} {} (", names::instance(&instance.scope.path))];
            lines.extend(listed(connections));
            lines.push(");".into());
            paragraphs.push(lines);
        }
        paragraphs.push(self.initial_values());
        paragraphs.splice(0..0, [self.logic.parameters(), self.declarations()]);
        let wrap = |lines: &Vec<String>| lines.iter().flat_map(|line| wrapped(line)).collect();
        let ports = ports(self.netlist, about, |net| self.kind(Read::settled(net)));
        Ok(assemble(&ports, &paragraphs.iter().map(wrap).collect::<Vec<_>>()))
    }

    fn kind(&self, version: Read) -> &'static str {
        let procedural = self.drivers.blocks.contains_key(&version) && self.drivers.expression(version).is_none();
        if procedural { "reg " } else { "wire" }
    }

    fn declarations(&self) -> Vec<String> {
        let registers = self.netlist.registers.iter().map(|Register { stored, init, .. }| {
            format!("reg  {}{};", range(init.width), self.logic.name(Read::settled(*stored)))
        });
        let others = self.logic.names.iter().filter_map(|(&version, name)| {
            let net = &self.netlist.nets[version.net];
            let declared = matches!(net.role, Role::Input | Role::Output | Role::Stored);
            (!declared || version != Read::settled(version.net))
                .then(|| format!("{} {}{name};", self.kind(version), range(net.width)))
        });
        registers.chain(others).collect()
    }

    /// These stand last, and not in the declarations: SystemVerilog sets those before any `always @*` can see it.
    fn initial_values(&self) -> Vec<String> {
        let statements = self.netlist.registers.iter().map(|Register { stored, init, .. }| {
            format!("initial {} = {};", self.logic.name(Read::settled(*stored)), literal(init))
        });
        statements.collect()
    }

    /// One paragraph of `assign`s, then one for each `always` block.
    fn combinational(&mut self) -> Vec<Vec<String>> {
        let mut paragraphs = vec![Vec::new()];
        for (&version, block) in self.drivers.blocks.iter().filter(|(version, _)| !self.inlined.contains(version)) {
            let name = self.logic.name(version).to_string();
            match self.drivers.expression(version) {
                Some(value) => paragraphs[0].push(format!("assign {name} = {};", self.logic.expression(value))),
                None => paragraphs.push(self.logic.guarded("always @*", block, (&name, "="))),
            }
        }
        paragraphs
    }

    fn register(&mut self, register: &Register) -> Result<Vec<String>, Refusal> {
        let clock = self.drivers.expression(Read::settled(register.clock));
        let Some(clock) = clock.filter(|clock| matches!(*clock.node, Node::Read(_))) else {
            return unsupported(format!("a gated or constant clock, at `{}`,", self.netlist.rust_name(register.clock)));
        };
        let header = format!("always @(posedge {})", self.logic.expression(clock));
        let (stored, next) = (Read::settled(register.stored), Read::settled(register.next));
        let name = self.logic.name(stored).to_string();
        if !self.inlined.contains(&next) {
            return Ok(vec![format!("{header} {name} <= {};", self.logic.name(next))]);
        }
        // A register holds its value by itself, which spares a simulator the copy.
        let block = match self.drivers.blocks[&next].as_slice() {
            [Statement::Write { value, .. }, rest @ ..] if *value.node == Node::Read(stored) && !rest.is_empty() => {
                rest
            }
            block => block,
        };
        Ok(self.logic.guarded(&header, block, (&name, "<=")))
    }

    /// What a child's port connects to.
    fn connection(&mut self, nets: &[NetId]) -> String {
        let parts = nets.iter().map(|&net| match self.drivers.expression(Read::settled(net)) {
            Some(value) if self.inlined.contains(&Read::settled(net)) => value.clone(),
            _ => Expr::new(self.netlist.nets[net].width, Node::Read(Read::settled(net))),
        });
        self.logic.expression(&Expr::concat(parts))
    }
}
