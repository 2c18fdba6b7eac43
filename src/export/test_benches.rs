//! The self-checking test benches under `tb/`.

use anyhow::Context;
use weir_cosim::vectors;
use weir_export::Top;

use super::folder::{File, MARK};
use super::{Core, Sizes};

/// Where a core's bench and its vectors go.
pub(super) fn paths(top: &str) -> [String; 2] {
    [format!("tb/{top}_tb.v"), format!("tb/{top}.vectors")]
}

/// Records the cores side by side, which takes seconds.
pub(super) fn record(sizes: &Sizes, tops: &[Top]) -> anyhow::Result<Vec<File>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            sizes.cores().zip(tops).map(|(core, top)| scope.spawn(move || record_core(sizes, core, top))).collect();
        let mut files = Vec::new();
        for thread in threads {
            let recorded = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            files.extend(recorded.context("cannot record a test bench, which --no-tb leaves out")?);
        }
        Ok(files)
    })
}

fn record_core(sizes: &Sizes, core: Core, top: &Top) -> anyhow::Result<[File; 2]> {
    let recording = match core {
        Core::Nic => vectors::nic(sizes.qps, sizes.algorithms())?.recording,
        Core::Inline => vectors::inline(sizes.qps, sizes.algorithms(), sizes.buffer()?)?.recording,
        Core::Switch => vectors::switch(sizes.capacity()?)?.recording,
    };
    let (recording, [bench, vectors]) = (recording.for_top(top), paths(&top.name));
    let title = format!("// {MARK} For {} ({}).", top.name, sizes.of(core));
    Ok([
        File { path: bench, text: format!("{title}\n{}", recording.test_bench()) },
        File { path: vectors, text: recording.vectors(&title) },
    ])
}
