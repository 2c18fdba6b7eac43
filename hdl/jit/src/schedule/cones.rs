//! What each word is computed from.

use rustc_hash::FxHashMap;

use crate::Error;
use crate::graph::{Graph, Node, Word};
use crate::netlist::{Netlist, Sink, Source};

/// Walks back from words to their operands, and meets each word once in a walk.
pub(super) struct Walker {
    /// The last walk that met each word.
    met: Vec<u32>,
    walks: u32,
    stack: Vec<Word>,
}

impl Walker {
    pub(super) fn new(graph: &Graph) -> Self {
        Self { met: vec![0; graph.len()], walks: 0, stack: Vec::new() }
    }

    /// Goes on to a word's operands if `visit` says so.
    pub(super) fn walk(
        &mut self,
        graph: &Graph,
        roots: impl IntoIterator<Item = Word>,
        visit: impl FnMut(Word) -> bool,
    ) {
        self.walks += 1;
        self.go_on(graph, roots, visit);
    }

    fn go_on(&mut self, graph: &Graph, roots: impl IntoIterator<Item = Word>, mut visit: impl FnMut(Word) -> bool) {
        self.stack.extend(roots);
        while let Some(word) = self.stack.pop() {
            if std::mem::replace(&mut self.met[word.index()], self.walks) != self.walks && visit(word) {
                self.stack.extend(graph.node(word).operands());
            }
        }
    }
}

impl Sink {
    pub(crate) fn operands(&self) -> impl Iterator<Item = Word> {
        self.stores.iter().flat_map(|store| store.operands())
    }
}

/// The sink that sets each source.
pub(super) fn writers(sinks: &[Sink]) -> FxHashMap<Source, usize> {
    let each = sinks.iter().enumerate();
    each.flat_map(|(index, sink)| sink.stores.iter().filter_map(move |store| Some((store.source()?, index)))).collect()
}

/// Takes the sinks that what is shown depends on, in the order of their instances.
pub(super) fn needed(netlist: &mut Netlist) -> Result<Vec<Sink>, Error> {
    let (sinks, graph) = (std::mem::take(&mut netlist.sinks), &netlist.graph);
    let (writers, mut walker) = (writers(&sinks), Walker { walks: 1, ..Walker::new(graph) });
    let mut is_needed: Vec<_> = sinks.iter().map(|sink| sink.is_shown).collect();
    let (mut pending, mut undefined): (Vec<_>, _) = ((0..sinks.len()).filter(|&sink| is_needed[sink]).collect(), None);
    while let Some(sink) = pending.pop() {
        walker.go_on(graph, sinks[sink].operands(), |word| {
            if let Node::Undefined(reason) = graph.node(word) {
                undefined = Some(reason);
            }
            let writer = graph.node(word).source().and_then(|source| writers.get(&source));
            pending.extend(writer.filter(|&&writer| !std::mem::replace(&mut is_needed[writer], true)));
            true
        });
    }
    if let Some(reason) = undefined {
        let (module, cause) = netlist.undefined.swap_remove(reason as usize);
        return Err(Error::Unsupported { module, cause });
    }
    let kept = sinks.into_iter().zip(is_needed).filter(|(sink, is_needed)| *is_needed && !sink.stores.is_empty());
    let mut kept: Vec<_> = kept.map(|(sink, _)| sink).collect();
    kept.sort_by_key(|sink| sink.instance);
    Ok(kept)
}
