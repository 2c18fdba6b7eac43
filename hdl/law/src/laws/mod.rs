//! Weir's own laws.

mod dart;
mod dctcp;
mod encc;
mod swift;
mod timely;

use std::sync::LazyLock;

pub use dart::Dart;
pub use dctcp::Dctcp;
pub use encc::Encc;
pub use swift::Swift;
pub use timely::Timely;

use crate::any::AnyLaw;

/// All of them, by number.
pub fn built_in() -> &'static [AnyLaw; 5] {
    static LAWS: LazyLock<[AnyLaw; 5]> = LazyLock::new(|| {
        [AnyLaw::of::<Encc>, AnyLaw::of::<Dart>, AnyLaw::of::<Dctcp>, AnyLaw::of::<Swift>, AnyLaw::of::<Timely>]
            .map(|of| of().expect("the tests build each"))
    });
    &LAWS
}
