//! The algorithms that a QP can run, and those that a core is built with.

use super::{DartSettings, DcqcnSettings, EnccSettings, NicStatus, PacedRate, PortSettings, QpSettings};
use crate::frame::Opcode;
use crate::registers::{Group, OutOfRange};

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
}

impl Algorithm {
    /// Every one, by number.
    pub const ALL: [Self; 6] = [Self::Closed, Self::None, Self::Fixed, Self::Dcqcn, Self::Encc, Self::Dart];

    /// Its name in scenarios and on the command line.
    pub const fn name(self) -> &'static str {
        ["closed", "none", "fixed", "dcqcn", "encc", "dart"][self as usize]
    }

    /// The opcode of the control frames that set its rate, if it follows any.
    pub const fn control_opcode(self) -> Option<Opcode> {
        match self {
            Self::Closed | Self::None | Self::Fixed => None,
            Self::Dcqcn => Some(Opcode::CNP),
            Self::Encc => Some(Opcode::NOTICE),
            Self::Dart => Some(Opcode::COUNT),
        }
    }
}

/// The registers of the algorithms that a core can have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AlgorithmSettings {
    /// The reaction point.
    pub dcqcn: DcqcnSettings,
    /// ENCC's sender.
    pub encc: EnccSettings,
    /// Dart's sender and receiver.
    pub dart: DartSettings,
}

impl AlgorithmSettings {
    /// The writes that follow a reset, for the algorithms that set limits. One whose registers are as reset needs none.
    pub fn limit_writes(&self) -> Result<Vec<(u32, u32)>, OutOfRange> {
        fn changed<G: Group + Default + PartialEq>(group: &G) -> Result<Vec<(u32, u32)>, OutOfRange> {
            if *group == G::default() { Ok(Vec::new()) } else { group.writes() }
        }
        Ok([changed(&self.encc)?, changed(&self.dart)?].concat())
    }
}

impl QpSettings {
    /// What the QP runs.
    pub fn algorithm(&self) -> Algorithm {
        match Algorithm::ALL.get(self.qp_algorithm as usize).filter(|_| self.qp_mtu > 0) {
            Some(Algorithm::Encc | Algorithm::Dart) if self.qp_ipv6 == 1 => Algorithm::Dcqcn,
            algorithm => algorithm.copied().unwrap_or_default(),
        }
    }

    /// The round trip of its window under ENCC or Dart, in ticks.
    pub fn round_trip(&self, settings: &AlgorithmSettings) -> u32 {
        match (self.qp_round_trip, self.algorithm()) {
            (0, Algorithm::Dart) => settings.dart.dart_round_trip,
            (0, _) => settings.encc.encc_round_trip,
            (own, _) => own,
        }
    }

    /// The rate that it starts at.
    pub fn ceiling(&self, port: &PortSettings) -> PacedRate {
        let uncontrolled = self.qp_algorithm == Algorithm::None as u32 || self.qp_rate == 0;
        PacedRate::mbps(if uncontrolled { port.line_rate } else { self.qp_rate })
    }
}

/// The algorithms that a core is built with. By default, all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Algorithms(u8);

impl Algorithms {
    /// These, and the two that take no logic: no control and a fixed rate.
    pub fn of(algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        let all = algorithms.into_iter().chain([Algorithm::Closed, Algorithm::None, Algorithm::Fixed]);
        Self(all.fold(0, |mask, algorithm| mask | 1 << algorithm as u8))
    }

    /// Whether it is one of them.
    pub fn has(self, algorithm: Algorithm) -> bool {
        self.0 >> algorithm as u8 & 1 == 1
    }

    /// Whether one of them gives QPs a limit beside DCQCN's rate.
    pub fn has_limits(self) -> bool {
        self.has(Algorithm::Encc) || self.has(Algorithm::Dart)
    }

    /// What the register `algorithms` reads.
    pub fn mask(self) -> u8 {
        self.0
    }

    /// Those of a core with this `status`.
    pub fn in_core(status: &NicStatus) -> Self {
        Self(status.algorithms as u8)
    }
}

impl Default for Algorithms {
    fn default() -> Self {
        Self::of(Algorithm::ALL)
    }
}
