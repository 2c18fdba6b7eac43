//! The algorithms that a QP can run.

use std::collections::BTreeMap;

use super::{DartSettings, DcqcnSettings, PacedRate, PortSettings, QpSettings};
use crate::registers::Register;

/// What `qp_algorithm` selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// The QP does not exist.
    #[default]
    Closed = 0,
    /// No control: the QP is paced at the line rate.
    None = 1,
    /// The QP is paced at `qp_rate`.
    Fixed = 2,
    /// DCQCN, up to `qp_rate`.
    Dcqcn = 3,
    /// ENCC, with DCQCN beside it, up to `qp_rate`. The law sets the window.
    Encc = 4,
    /// Dart, with DCQCN beside it, up to `qp_rate`. The share sets the window.
    Dart = 5,
    /// From this number on: another law of `weir-law`, up to `qp_rate`.
    Law = 6,
}

impl Algorithm {
    /// Those of the default export, by number.
    pub const ALL: [Self; 6] = [Self::Closed, Self::None, Self::Fixed, Self::Dcqcn, Self::Encc, Self::Dart];

    /// Its name in scenarios and on the command line.
    pub const fn name(self) -> &'static str {
        ["closed", "none", "fixed", "dcqcn", "encc", "dart", "law"][self as usize]
    }
}

/// The registers of the algorithms that a core can have.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AlgorithmSettings {
    /// The reaction point.
    pub dcqcn: DcqcnSettings,
    /// Dart's sender and receiver.
    pub dart: DartSettings,
    /// The laws' registers by name, where they are not to stay as reset.
    pub laws: BTreeMap<&'static str, u32>,
}

impl AlgorithmSettings {
    /// What a law's registers hold.
    pub fn values_of(&self, registers: &[Register]) -> Vec<u32> {
        registers.iter().map(|register| self.laws.get(register.name).copied().unwrap_or(register.reset)).collect()
    }
}

impl QpSettings {
    /// The value of `qp_algorithm` that holds.
    pub fn algorithm_number(&self) -> u8 {
        if self.qp_mtu == 0 { Algorithm::Closed as u8 } else { self.qp_algorithm as u8 }
    }

    /// What the QP runs.
    pub fn algorithm(&self) -> Algorithm {
        Algorithm::ALL.get(usize::from(self.algorithm_number())).copied().unwrap_or(Algorithm::Law)
    }

    /// The rate that it starts at.
    pub fn ceiling(&self, port: &PortSettings) -> PacedRate {
        let uncontrolled = self.qp_algorithm == Algorithm::None as u32 || self.qp_rate == 0;
        PacedRate::mbps(if uncontrolled { port.line_rate } else { self.qp_rate })
    }
}
