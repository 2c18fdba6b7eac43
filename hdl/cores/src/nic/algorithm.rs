//! From `qp_algorithm` to what the blocks do for a QP. The twin of `weir_model::nic::QpSettings::algorithm`.

use super::registers::QpSettings;
use crate::common::prelude::*;
use crate::common::record;
use weir_model::nic::Algorithm;
use weir_model::nic::dart::LONG_HAUL_BIT;

const UNCONTROLLED: u64 = Algorithm::None as u64;
const DCQCN: u64 = Algorithm::Dcqcn as u64;
const ENCC: u64 = Algorithm::Encc as u64;
const DART: u64 = Algorithm::Dart as u64;
const LONG_HAUL: u64 = LONG_HAUL_BIT as u64;

record! {
    /// A QP's algorithm, as the laws and mechanisms that it turns on.
    pub(super) struct QpAlgorithm {
        open: bool,
        /// DCQCN runs, alone or beside one of the next two.
        dcqcn: bool,
        encc: bool,
        dart: bool,
        /// It has a limit beside DCQCN's rate, which sets its window, and an entry in the directory.
        limited: bool,
        /// The pacer tells its limit of each window that it is granted.
        counts_rounds: bool,
        /// Its marks draw CNPs only while the congestion is in the network.
        withholds_marks: bool,
        /// They draw none even then, as it is long-haul.
        withholds_all: bool,
    }
}

/// Decodes the staged algorithm, without a clock.
#[derive(Module, Default)]
pub(super) struct AlgorithmDecoder {
    /// The registers that are staged for the next load.
    pub staged: Signal<In, QpSettings>,
    /// What a QP that is loaded now runs.
    pub algorithm: Signal<Out, QpAlgorithm>,
    /// It starts at the line rate, and not at `qp_rate`.
    pub at_line_rate: Signal<Out, bool>,
    /// Notices and counts are IPv4's alone, so over IPv6 DCQCN is what is left of the algorithm.
    pub falls_back: Signal<Out, bool>,
    number: Signal<Local, Bits<3>>,
}

#[kernel]
impl Logic for AlgorithmDecoder {
    fn update(&mut self) {
        let staged = self.staged.val();
        self.at_line_rate.next = staged.qp_algorithm == UNCONTROLLED || !staged.qp_rate.any();
        self.number.next = 0.into();
        if staged.qp_mtu.any() {
            self.number.next = staged.qp_algorithm;
        }
        self.falls_back.next = staged.qp_ipv6.any() && (self.number.val() == ENCC || self.number.val() == DART);
        if self.falls_back.val() {
            self.number.next = DCQCN.into();
        }

        self.algorithm.next.open = self.number.val().any();
        self.algorithm.next.encc = self.number.val() == ENCC;
        self.algorithm.next.dart = self.number.val() == DART;
        self.algorithm.next.limited = self.number.val() == ENCC || self.number.val() == DART;
        self.algorithm.next.dcqcn =
            self.number.val() == DCQCN || self.number.val() == ENCC || self.number.val() == DART;
        self.algorithm.next.counts_rounds = self.number.val() == ENCC;
        self.algorithm.next.withholds_marks = self.number.val() == DART;
        self.algorithm.next.withholds_all = self.number.val() == DART && (staged.qp_round_trip >> LONG_HAUL).any();
    }
}
