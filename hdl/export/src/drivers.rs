//! Regroups a kernel's statements by the net that they set.
//!
//! One `always` block for a whole kernel would make every output depend on every input, which simulators see as loops.
//! Apart, the blocks lose their order, so a net that others read between its writes is cut there into versions. A
//! version is named by the [`Read`] of its last write.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Refusal;
use crate::expr::{Expr, NetId, Node, Read};
use crate::netlist::{Netlist, Role, Statement, for_each_read};

pub(crate) struct Drivers {
    /// For each net, the numbers of writes at which a version ends.
    cuts: Vec<BTreeSet<usize>>,
    /// The statements of each version that reaches an output or a child.
    pub blocks: BTreeMap<Read, Vec<Statement>>,
    /// The versions that those statements read.
    pub read: BTreeSet<Read>,
}

impl Drivers {
    pub(crate) fn of(netlist: &Netlist, kernel: &[Statement]) -> Result<Self, Refusal> {
        let mut writes = vec![0; netlist.nets.len()];
        count_writes(kernel, &mut writes);
        let mut cuts = vec![BTreeSet::new(); netlist.nets.len()];
        for_each_read(kernel, &mut |read, result| {
            // `x = x + 1` needs no cut: the block that makes the write holds the value just before it.
            if read.writes < writes[read.net] && result != Some(Read { writes: read.writes + 1, ..read }) {
                cuts[read.net].insert(read.writes);
            }
        });
        let mut drivers = Self { cuts, blocks: BTreeMap::new(), read: BTreeSet::new() };
        let mut unvisited = drivers.split(kernel);
        let is_root = |net: &NetId| matches!(netlist.nets[*net].role, Role::Output | Role::ChildInput);
        let mut wanted: Vec<_> = (0..netlist.nets.len()).filter(is_root).map(Read::settled).collect();
        while let Some(version) = wanted.pop() {
            let Some(block) = unvisited.remove(&version) else { continue };
            let block = drivers.complete(version, netlist.nets[version.net].width, block);
            let mut reads = Vec::new();
            for_each_read(&block, &mut |read, _| reads.push(read));
            if reads.contains(&Read::settled(version.net)) {
                return Err(Refusal::Loop(netlist.rust_name(version.net)));
            }
            let first_new = wanted.len();
            wanted.extend(reads.into_iter().map(|read| drivers.version(read)));
            drivers.read.extend(&wanted[first_new..]);
            drivers.blocks.insert(version, block);
        }
        Ok(drivers)
    }

    /// The version that holds the value `read`.
    pub(crate) fn version(&self, read: Read) -> Read {
        self.cuts[read.net]
            .range(read.writes..)
            .next()
            .map_or(Read::settled(read.net), |&writes| Read { writes, ..read })
    }

    fn split(&self, statements: &[Statement]) -> BTreeMap<Read, Vec<Statement>> {
        let mut blocks = BTreeMap::<_, Vec<_>>::new();
        for statement in statements {
            match statement {
                Statement::Write { result, .. } => {
                    blocks.entry(self.version(*result)).or_default().push(statement.clone())
                }
                Statement::Branch { subject, arms, otherwise } => {
                    let mut arms: Vec<_> = arms.iter().map(|(test, arm)| (test, self.split(arm))).collect();
                    let mut otherwise = self.split(otherwise);
                    let set = arms.iter().flat_map(|(_, arm)| arm.keys()).chain(otherwise.keys());
                    for version in set.copied().collect::<BTreeSet<_>>() {
                        let otherwise = otherwise.remove(&version).unwrap_or_default();
                        let arms = arms
                            .iter_mut()
                            .map(|(test, arm)| ((*test).clone(), arm.remove(&version).unwrap_or_default()))
                            .filter(|(_, arm)| !(arm.is_empty() && otherwise.is_empty()))
                            .collect();
                        let branch = Statement::Branch { subject: subject.clone(), arms, otherwise };
                        blocks.entry(version).or_default().push(branch);
                    }
                }
            }
        }
        blocks
    }

    /// Drops the statements that a later one overrides, or else starts the block from the previous version.
    fn complete(&self, version: Read, width: usize, mut block: Vec<Statement>) -> Vec<Statement> {
        let overrides = |statement: &Statement| {
            let mut reads_itself = false;
            for_each_read(std::slice::from_ref(statement), &mut |read, _| {
                reads_itself |= self.version(read) == version
            });
            !reads_itself && always_sets(statement, width)
        };
        if let Some(last) = block.iter().rposition(overrides) {
            return block.split_off(last);
        }
        // With no previous version, lowering has shown that nothing reads the paths that are left unset.
        let value = match self.cuts[version.net].range(..version.writes).next_back() {
            Some(&writes) => Expr::new(width, Node::Read(Read { writes, ..version })),
            None => Expr::zero(width),
        };
        block.insert(0, Statement::Write { result: version, low: 0, value });
        block
    }

    /// The value of a version that one unconditional statement sets.
    pub(crate) fn expression(&self, version: Read) -> Option<&Expr> {
        match self.blocks.get(&version)?.as_slice() {
            [Statement::Write { value, .. }] => Some(value),
            _ => None,
        }
    }
}

fn count_writes(statements: &[Statement], writes: &mut [usize]) {
    for statement in statements {
        match statement {
            Statement::Write { result, .. } => writes[result.net] += 1,
            Statement::Branch { arms, otherwise, .. } => {
                arms.iter().map(|(_, arm)| arm).chain([otherwise]).for_each(|arm| count_writes(arm, writes));
            }
        }
    }
}

fn always_sets(statement: &Statement, width: usize) -> bool {
    match statement {
        Statement::Write { value, .. } => value.width == width,
        Statement::Branch { arms, otherwise, .. } => {
            let mut arms = arms.iter().map(|(_, arm)| arm).chain([otherwise]);
            arms.all(|arm| arm.iter().any(|statement| always_sets(statement, width)))
        }
    }
}
