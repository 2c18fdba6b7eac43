//! Counts checks, and words the one that fails.

use std::fmt::{Debug, Display};

use weir_model::units::Cycles;

use crate::{Error, Mismatch};

/// One node's checks: it counts them, and words the first that fails.
#[derive(Debug)]
pub(crate) struct Checker {
    pub node: String,
    /// The cycle whose outputs are being checked.
    pub cycle: Cycles,
    pub checks: u64,
}

impl Checker {
    pub(crate) fn new(node: impl Into<String>) -> Self {
        Self { node: node.into(), cycle: Cycles(0), checks: 0 }
    }

    /// Checks that two values are equal.
    #[inline]
    pub(crate) fn same<T: PartialEq + Debug>(
        &mut self,
        subject: impl Display,
        expected: T,
        actual: T,
    ) -> Result<(), Error> {
        self.checks += 1;
        if expected == actual {
            Ok(())
        } else {
            Err(self.mismatch(subject, format!("{expected:?}"), format!("{actual:?}")))
        }
    }

    /// Checks a rule; `expected` and `actual` word its breach.
    #[inline]
    pub(crate) fn holds(
        &mut self,
        rule: bool,
        subject: impl Display,
        expected: impl Display,
        actual: impl Display,
    ) -> Result<(), Error> {
        self.checks += 1;
        if rule { Ok(()) } else { Err(self.mismatch(subject, expected, actual)) }
    }

    #[cold]
    pub(crate) fn mismatch(&self, subject: impl Display, expected: impl Display, actual: impl Display) -> Error {
        Error::Mismatch(Box::new(Mismatch {
            cycle: self.cycle,
            node: self.node.clone(),
            subject: subject.to_string(),
            expected: expected.to_string(),
            actual: actual.to_string(),
        }))
    }
}
