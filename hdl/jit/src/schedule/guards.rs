//! Finds when a register or a memory is written at all, so that its logic can be passed over in other cycles.

use rustc_hash::FxHashMap;

use crate::graph::{Graph, Node, Op, Word};
use crate::netlist::{Netlist, Place, Sink, Store};

/// The condition under which a sink's stores may change it, and stores that do the same under that condition.
pub(super) fn guarded(netlist: &mut Netlist, sink: &Sink) -> (Word, Vec<Store>) {
    let (mut guards, mut stores) = (Vec::new(), Vec::new());
    for &store in &sink.stores {
        let (guard, value) = match store.place {
            Place::Slot(slot) => {
                let held = netlist.stored(slot);
                split(&mut netlist.graph, store.value, held, &mut FxHashMap::default())
            }
            Place::Entry { memory, offset, .. } => {
                let spare = netlist.graph.constant(netlist.memories[memory as usize].spare());
                (split(&mut netlist.graph, offset, spare, &mut FxHashMap::default()).0, store.value)
            }
            Place::Port(_) => (Word::ONE, store.value),
        };
        guards.push(guard);
        stores.push(Store { value, ..store });
    }
    guards.sort_unstable();
    guards.dedup();
    match guards[..] {
        [guard] => (guard, stores),
        _ => {
            let any = guards.into_iter().fold(Word::ZERO, |any, guard| netlist.graph.binary(Op::Or, any, guard));
            (any, sink.stores.clone())
        }
    }
}

/// When a choice gives something other than `idle`, and what it gives then.
fn split(graph: &mut Graph, word: Word, idle: Word, known: &mut FxHashMap<Word, (Word, Word)>) -> (Word, Word) {
    let Node::Select(test, yes, no) = graph.node(word) else {
        return (if word == idle { Word::ZERO } else { Word::ONE }, word);
    };
    if let Some(&known) = known.get(&word) {
        return known;
    }
    let [(if_yes, yes), (if_no, no)] = [yes, no].map(|arm| split(graph, arm, idle, known));
    let value = match (if_yes, if_no) {
        (Word::ZERO, _) => no,
        (_, Word::ZERO) => yes,
        _ => graph.select(test, yes, no),
    };
    *known.entry(word).or_insert((graph.select(test, if_yes, if_no), value))
}
