//! Weir's congestion control algorithms. Each is a folder, and an entry in [`built_in`].

mod dart;
mod dcqcn;
mod encc;
mod entry;
mod hpcc;
mod law;
mod sender;
mod timely;

use weir_law::laws;

pub use dart::Dart;
pub use dcqcn::Dcqcn;
pub use encc::Encc;
pub use entry::Entry;
pub use hpcc::Hpcc;
pub use timely::Timely;

/// The algorithm of a scenario that names none.
pub const DEFAULT: &str = Dcqcn::NAME;

/// The algorithms that every scenario can name.
pub fn built_in() -> Vec<Entry> {
    let [_, _, dctcp, swift, timely] = *laws::built_in();
    vec![
        Entry::of::<Dcqcn>(Dcqcn::NAME),
        Entry::of::<Encc>("encc"),
        Entry::of::<Dart>("dart"),
        Entry::of::<Hpcc>("hpcc"),
        Entry::of_traced::<laws::Timely>(timely).or_for_ns3::<Timely>(),
        Entry::of_traced::<laws::Dctcp>(dctcp),
        Entry::of_traced::<laws::Swift>(swift),
    ]
}
