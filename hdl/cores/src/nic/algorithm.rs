//! From `qp_algorithm` to what the blocks do for a QP. The twin of `weir_model::nic::QpSettings::algorithm_number`.

use super::registers::QpSettings;
use crate::common::prelude::*;
use crate::common::{new_block, record};
use weir_law::{Algorithms, AnyLaw, Kind};
use weir_model::nic::Algorithm;
use weir_model::nic::dart::LONG_HAUL_BIT;

const UNCONTROLLED: u64 = Algorithm::None as u64;
const DCQCN: u64 = Algorithm::Dcqcn as u64;
const LONG_HAUL: u64 = LONG_HAUL_BIT as u64;

record! {
    /// A QP's algorithm, as the laws and mechanisms that it turns on.
    pub(super) struct QpAlgorithm {
        open: bool,
        /// DCQCN runs, alone or beside a law.
        dcqcn: bool,
        /// The law that sets its limit and its window, or 0.
        law: LawNumber,
        /// It has an entry in the directory.
        is_listed: bool,
        /// Dart's receiver counts its peer, and its marks draw CNPs only while the congestion is in the network.
        dart: bool,
        /// They draw none even then, as it is long-haul.
        withholds_all: bool,
        /// Each draws one, however soon after the last.
        answers_each_mark: bool,
        /// The pacer tells its law of each round, and of each ACK.
        counts_rounds: bool,
        tells_acks: bool,
    }
}

/// A bit for the number of each law that is so.
fn those(algorithms: &Algorithms, is_so: impl Fn(AnyLaw) -> bool) -> Constant<Laws> {
    Constant::new(algorithms.mask_of(is_so).to_bits())
}

new_block! {
    /// Decodes the staged algorithm, without a clock.
    pub(super) struct AlgorithmDecoder(algorithms: &Algorithms) {
        /// The registers that are staged for the next load.
        pub staged: Signal<In, QpSettings>,
        /// What a QP that is loaded now runs.
        pub algorithm: Signal<Out, QpAlgorithm>,
        /// It starts at the line rate, and not at `qp_rate`.
        pub at_line_rate: Signal<Out, bool>,
        number: Signal<Local, LawNumber>,
        laws: Constant<Laws> = those(algorithms, |_| true),
        beside_dcqcn: Constant<Laws> = those(algorithms, AnyLaw::is_beside_dcqcn),
        for_each_mark: Constant<Laws> = those(algorithms, AnyLaw::wants_each_mark),
        for_notices: Constant<Laws> = those(algorithms, |law| law.hears(Kind::Notice)),
        for_counts: Constant<Laws> = those(algorithms, |law| law.hears(Kind::Count)),
        for_rounds: Constant<Laws> = those(algorithms, |law| law.hears(Kind::Round)),
        for_acks: Constant<Laws> = those(algorithms, |law| law.hears(Kind::Ack)),
    }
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

        self.algorithm.next.open = self.number.val().any();
        self.algorithm.next.dcqcn =
            self.number.val() == DCQCN || self.beside_dcqcn.val().get_bit(self.number.val().index());
        self.algorithm.next.law = 0.into();
        if self.laws.val().get_bit(self.number.val().index()) {
            self.algorithm.next.law = self.number.val();
        }
        self.algorithm.next.dart = self.for_counts.val().get_bit(self.number.val().index());
        self.algorithm.next.is_listed =
            self.algorithm.val().dart || self.for_notices.val().get_bit(self.number.val().index());
        self.algorithm.next.withholds_all = self.algorithm.val().dart && (staged.qp_round_trip >> LONG_HAUL).any();
        self.algorithm.next.answers_each_mark = self.for_each_mark.val().get_bit(self.number.val().index());
        self.algorithm.next.counts_rounds = self.for_rounds.val().get_bit(self.number.val().index());
        self.algorithm.next.tells_acks = self.for_acks.val().get_bit(self.number.val().index());
    }
}
