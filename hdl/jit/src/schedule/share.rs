//! Logic that several tasks need. It gets tasks of its own, which hand their results on in slots.

use rustc_hash::FxHashMap;

use super::Task;
use super::group::union;
use crate::graph::{Node, Op, Slot, Word, length};
use crate::netlist::{Netlist, Place, Store};

/// Repeating so many operations in each task that needs them costs less than handing their result on.
const REPEATED_COST: u32 = 2;

const INPUTS_A_TASK: usize = 16;

/// The slot of each word that one task hands to others, and that task.
pub(super) type Wires = FxHashMap<Word, (Slot, usize)>;

/// Sets of the sinks' tasks. The first ones hold one task each, and have its number.
struct Sets {
    members: Vec<Vec<usize>>,
    numbers: FxHashMap<Vec<usize>, usize>,
    unions: FxHashMap<(usize, usize), usize>,
}

impl Sets {
    fn number(&mut self, members: Vec<usize>) -> usize {
        *self.numbers.entry(members).or_insert_with_key(|members| {
            self.members.push(members.clone());
            self.members.len() - 1
        })
    }

    fn union(&mut self, a: usize, b: usize) -> usize {
        if a == b {
            return a;
        }
        let known = self.unions.get(&(a, b)).copied();
        let both = known.unwrap_or_else(|| self.number(union(&self.members[a], &self.members[b])));
        *self.unions.entry((a, b)).or_insert(both)
    }
}

/// Which tasks a word serves.
#[derive(Clone, Copy)]
struct Use {
    /// The set of all that depend on it.
    all: usize,
    /// That of the words that use it, unless theirs differ.
    users: Option<usize>,
}

/// Adds the tasks, and those that read the inputs. Words that serve the same set of sinks share a task, so a task
/// feeds only tasks with smaller sets, and there is no cycle among them.
pub(super) fn share(netlist: &mut Netlist, tasks: &mut Vec<Task>) -> Wires {
    let mut sets = Sets { members: Vec::new(), numbers: FxHashMap::default(), unions: FxHashMap::default() };
    (0..tasks.len()).for_each(|task| _ = sets.number(vec![task]));
    let mut uses: Vec<Option<Use>> = vec![None; netlist.graph.len()];
    let add = |sets: &mut Sets, known: &mut Option<Use>, Use { all, users }| {
        *known = Some(known.map_or(Use { all, users }, |known| Use {
            all: sets.union(known.all, all),
            users: users.filter(|_| users == known.users),
        }));
    };
    for (index, task) in tasks.iter().enumerate() {
        task.operands()
            .for_each(|word| add(&mut sets, &mut uses[word.index()], Use { all: index, users: Some(index) }));
    }

    let costs = costs(netlist);
    let (mut wires, mut inputs) = (Wires::default(), Vec::new());
    let mut numbers: FxHashMap<_, _> = (0..tasks.len()).map(|task| (task, task)).collect();
    for word in (0..netlist.graph.len() as u32).rev().map(Word) {
        let (Some(Use { mut all, users }), node) = (uses[word.index()], netlist.graph.node(word)) else { continue };
        match node {
            Node::Input(_) => {
                inputs.push(word);
                continue;
            }
            // A memory's readers all run before its writer, so no writer may be a reader.
            Node::Load { .. } if matches!(sets.members[all][..], [task] if tasks[task].writes_memory()) => {
                all = sets.number(vec![all, usize::MAX])
            }
            _ if costs[word.index()] <= REPEATED_COST => continue,
            _ => {}
        }
        if users != Some(all) {
            let task = *numbers.entry(all).or_insert_with(|| {
                tasks.push(Task::new(Vec::new()));
                tasks.len() - 1
            });
            hand_on(netlist, &mut wires, tasks, task, word);
        }
        node.operands().for_each(|word| add(&mut sets, &mut uses[word.index()], Use { all, users: Some(all) }));
    }
    inputs.reverse();
    inputs.chunks(INPUTS_A_TASK).for_each(|words| watch(netlist, &mut wires, tasks, words));
    wires
}

/// Adds a task that looks at these inputs in every cycle, and hands them on if one has changed.
fn watch(netlist: &mut Netlist, wires: &mut Wires, tasks: &mut Vec<Task>, inputs: &[Word]) {
    let (task, mut differences) = (tasks.len(), Word::ZERO);
    tasks.push(Task { reads_inputs: true, ..Task::new(Vec::new()) });
    for &input in inputs {
        let slot = hand_on(netlist, wires, tasks, task, input);
        let before = netlist.stored(slot);
        let difference = netlist.graph.binary(Op::Xor, before, input);
        differences = netlist.graph.binary(Op::Or, differences, difference);
    }
    tasks[task].guard = netlist.graph.binary(Op::Ne, differences, Word::ZERO);
}

fn hand_on(netlist: &mut Netlist, wires: &mut Wires, tasks: &mut [Task], task: usize, value: Word) -> Slot {
    let slot = netlist.add_slot(length(netlist.graph.mask(value)), 0);
    tasks[task].stores.push(Store { place: Place::Slot(slot), value });
    wires.insert(value, (slot, task));
    slot
}

/// How many operations each word takes from what is stored.
fn costs(netlist: &Netlist) -> Vec<u32> {
    let mut costs: Vec<u32> = Vec::with_capacity(netlist.graph.len());
    for node in (0..netlist.graph.len() as u32).map(|word| netlist.graph.node(Word(word))) {
        costs.push(match node {
            Node::Load { .. } | Node::Input(_) => u32::MAX,
            Node::Constant(_) | Node::Stored(_) => 0,
            _ => node.operands().fold(1, |cost, operand| cost.saturating_add(costs[operand.index()])),
        });
    }
    costs
}
