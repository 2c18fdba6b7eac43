//! Groups sinks that are likely to change in the same cycles. Small tasks do less needless work, and large ones spend
//! less on being started.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Task;
use super::cones::{Walker, writers};
use super::guards::guarded;
use crate::graph::{Node, Word};
use crate::netlist::{Netlist, Place, Sink};

/// A sink's logic, or that of a group of them.
#[derive(Default)]
struct Cone {
    /// The sinks, or the groups, that it reads. The inputs count as one.
    sources: Vec<usize>,
    /// The operations that it takes.
    cost: usize,
}

const INPUTS: usize = usize::MAX;

// Costs are in operations.
const STORE_COST: usize = 4;
/// Of starting a task, and of having it at all, which takes a test in most cycles.
const START_COST: usize = 30;
const TASK_COST: usize = 300;
/// The least that is worth a branch round it.
const GUARDED_COST: usize = 50;

const STAGES_TOLD_APART: usize = 2;
/// How many groups one may be merged with, so that a large module takes no quadratic time.
const CANDIDATES: usize = 64;

pub(super) fn tasks(netlist: &mut Netlist, mut sinks: Vec<Sink>) -> Vec<Task> {
    let guards = choose_guards(netlist, &mut sinks);
    let (graph, writers, mut walker) = (&netlist.graph, writers(&sinks), Walker::new(&netlist.graph));
    let cones = sinks.iter().zip(&guards).enumerate().map(|(own, (sink, &guard))| {
        let mut cone = Cone { sources: Vec::new(), cost: STORE_COST * sink.stores.len() };
        walker.walk(graph, sink.operands().chain([guard]), |word| {
            let node = graph.node(word);
            cone.cost += usize::from(!matches!(node, Node::Constant(_)));
            cone.sources.extend(node.source().and_then(|source| writers.get(&source)).filter(|&&sink| sink != own));
            cone.sources.extend(matches!(node, Node::Input(_)).then_some(INPUTS));
            true
        });
        cone
    });
    let cones: Vec<_> = cones.collect();

    let is_memory = |sink: &Sink| matches!(sink.stores[0].place, Place::Entry { .. });
    let homes = sinks.iter().zip(&guards).enumerate();
    let homes = numbered(homes.map(|(own, (sink, guard))| (sink.instance, guard, is_memory(sink).then_some(own))));
    // The fields of a pipeline's stage read different registers, but those are all of the stage before.
    let mut groups = homes.clone();
    for _ in 0..STAGES_TOLD_APART {
        groups = numbered(cones.iter().zip(&groups).map(|(cone, own)| (own, sources_by_group(cone, &groups))));
    }
    let groups = numbered(merge_alike(&cones, &homes, &groups).into_iter());

    let mut tasks = Vec::new();
    for ((sink, guard), group) in sinks.into_iter().zip(guards).zip(groups) {
        if group == tasks.len() {
            tasks.push(Task { guard, ..Task::new(Vec::new()) });
        }
        tasks[group].stores.extend(sink.stores);
    }
    tasks
}

/// Gives equal keys equal numbers, from 0 in their order.
fn numbered<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    keys.map(number).collect()
}

fn sources_by_group(cone: &Cone, groups: &[usize]) -> Vec<usize> {
    let mut sources: Vec<_> = cone.sources.iter().map(|&sink| groups.get(sink).copied().unwrap_or(INPUTS)).collect();
    sources.sort_unstable();
    sources.dedup();
    sources
}

/// Puts each sink under its guard where that spares enough, and returns the guards.
fn choose_guards(netlist: &mut Netlist, sinks: &mut [Sink]) -> Vec<Word> {
    let splits: Vec<_> = sinks.iter().map(|sink| guarded(netlist, sink)).collect();
    let (mut spared, mut walker) = (FxHashMap::<_, usize>::default(), Walker::new(&netlist.graph));
    for (sink, (guard, stores)) in sinks.iter().zip(&splits) {
        let cost = spared.entry((sink.instance, *guard)).or_default();
        *cost += STORE_COST * stores.len();
        walker.walk(&netlist.graph, stores.iter().map(|store| store.value), |_| {
            *cost += 1;
            *cost < GUARDED_COST
        });
    }
    let choose = |(sink, (guard, stores)): (&mut Sink, (Word, Vec<_>))| {
        if spared[&(sink.instance, guard)] < GUARDED_COST && !matches!(sink.stores[0].place, Place::Entry { .. }) {
            return Word::ONE;
        }
        sink.stores = stores;
        guard
    };
    sinks.iter_mut().zip(splits).map(choose).collect()
}

/// Merges groups of one home while the starts that this saves outweigh the needless work, if every source changes
/// equally often.
fn merge_alike(cones: &[Cone], homes: &[usize], groups: &[usize]) -> Vec<usize> {
    let mut merged: Vec<Cone> = Vec::new();
    let mut by_home: Vec<Vec<usize>> = Vec::new();
    for ((cone, &home), &group) in cones.iter().zip(homes).zip(groups) {
        if group == merged.len() {
            merged.push(Cone::default());
            by_home.resize(by_home.len().max(home + 1), Vec::new());
            by_home[home].push(group);
        }
        merged[group].cost += cone.cost;
        merged[group].sources = union(&merged[group].sources, &sources_by_group(cone, groups));
    }
    let mut into: Vec<_> = (0..merged.len()).collect();
    for members in by_home {
        let mut kept: Vec<usize> = Vec::new();
        for group in members {
            let gain = |&other: &usize| {
                let (a, b) = (&merged[group], &merged[other]);
                let all = union(&a.sources, &b.sources).len();
                let (only_a, only_b) = (all - b.sources.len(), all - a.sources.len());
                let gain = (TASK_COST + START_COST * (all - only_a - only_b))
                    .checked_sub(a.cost * only_b + b.cost * only_a)?;
                Some((gain, other))
            };
            let Some((_, other)) = kept.iter().rev().take(CANDIDATES).filter_map(gain).max() else {
                kept.push(group);
                continue;
            };
            let sources = union(&merged[group].sources, &merged[other].sources);
            (merged[other], into[group]) = (Cone { sources, cost: merged[group].cost + merged[other].cost }, other);
        }
    }
    groups.iter().map(|&group| into[group]).collect()
}

pub(super) fn union(a: &[usize], b: &[usize]) -> Vec<usize> {
    let mut both = [a, b].concat();
    both.sort();
    both.dedup();
    both
}
