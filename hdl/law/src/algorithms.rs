//! The algorithms that a core is built with.

use weir_model::nic::{self, Algorithm, QpSettings};
use weir_model::registers::{Parameters, Register};

use crate::any::{AnyLaw, LAST_NUMBER};
use crate::event::Kind;
use crate::laws;

/// A closed QP, no control and a fixed rate.
const WITHOUT_LOGIC: u16 = (1 << Algorithm::Dcqcn as u8) - 1;

/// The algorithms that a core is built with. By default, DCQCN, ENCC and Dart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Algorithms {
    mask: u16,
    /// By number.
    laws: [Option<AnyLaw>; LAST_NUMBER as usize + 1],
}

impl Algorithms {
    /// These, and the two that take no logic: no control and a fixed rate.
    pub fn of(algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        let mask = algorithms.into_iter().filter(|it| *it != Algorithm::Law).fold(0, |mask, it| mask | 1 << it as u8);
        Self::with_mask(mask, &[])
    }

    /// Those of a core whose register `algorithms` reads `mask`: Weir's own, and any of the `other` laws.
    pub fn with_mask(mask: u16, others: &[AnyLaw]) -> Self {
        let none = Self { mask: WITHOUT_LOGIC | mask & 1 << Algorithm::Dcqcn as u8, laws: [None; _] };
        laws::built_in()
            .iter()
            .chain(others)
            .filter(|law| mask >> law.number() & 1 == 1)
            .fold(none, |all, law| all.with(*law))
    }

    /// The same and one more law, in the place of any with its number.
    pub fn with(mut self, law: AnyLaw) -> Self {
        self.laws[usize::from(law.number())] = Some(law);
        self.mask |= 1 << law.number();
        self
    }

    /// Whether it is one of them.
    #[inline]
    pub fn has(&self, algorithm: Algorithm) -> bool {
        self.mask >> algorithm as u8 & 1 == 1
    }

    /// The laws among them, by number. DCQCN has a block of its own.
    pub fn laws(&self) -> impl Iterator<Item = AnyLaw> + use<> {
        self.laws.into_iter().flatten()
    }

    /// Whether there is one.
    #[inline]
    pub fn has_laws(&self) -> bool {
        self.mask >> Algorithm::Encc as u8 != 0
    }

    /// The law that a QP is under, if it is under one.
    #[inline]
    pub fn law_of(&self, qp: &QpSettings) -> Option<AnyLaw> {
        *self.laws.get(usize::from(qp.algorithm_number()))?
    }

    /// Whether that is a law, and hears events of this kind.
    pub fn tells(&self, qp: &QpSettings, kind: Kind) -> bool {
        self.law_of(qp).is_some_and(|law| law.hears(kind))
    }

    /// Whether the QP has an entry in the directory.
    pub fn lists(&self, qp: &QpSettings) -> bool {
        self.tells(qp, Kind::Notice) || self.tells(qp, Kind::Count)
    }

    /// A bit for the number of each law that is so.
    pub fn mask_of(&self, is_so: impl Fn(AnyLaw) -> bool) -> u16 {
        self.laws().filter(|law| is_so(*law)).fold(0, |mask, law| mask | 1 << law.number())
    }

    /// Whether one of the laws hears events of this kind.
    pub fn hear(&self, kind: Kind) -> bool {
        self.laws().any(|law| law.hears(kind))
    }

    /// Whether marks draw CNPs.
    pub fn sends_cnps(&self) -> bool {
        self.has(Algorithm::Dcqcn) || self.hear(Kind::Cnp)
    }

    /// Whether QPs must be found by their peers, as notices and counts name them.
    pub fn has_directory(&self) -> bool {
        self.hear(Kind::Notice) || self.hear(Kind::Count)
    }

    /// Whether one of them acts on a mark, a CNP, a notice or a count. If none does, `weir_nic` passes those as data.
    pub fn hear_frames(&self) -> bool {
        self.sends_cnps() || self.has_directory()
    }

    /// What the register `algorithms` reads.
    pub fn mask(&self) -> u16 {
        self.mask
    }

    /// Every register of a NIC with these, by address.
    pub fn registers(&self) -> Vec<&'static Register> {
        let mut all: Vec<_> = nic::registers().chain(self.laws().flat_map(AnyLaw::registers)).collect();
        all.sort_by_key(|register| register.offset);
        all
    }

    /// What those registers' ranges and reset values depend on, with room for `qps` QPs.
    pub fn parameters(&self, qps: usize) -> Parameters {
        nic::parameters(qps, self.mask())
    }
}

impl Default for Algorithms {
    fn default() -> Self {
        Self::of(Algorithm::ALL)
    }
}
