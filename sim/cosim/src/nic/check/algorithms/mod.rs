//! The algorithms that set a limit beside DCQCN's rate. The other checks know them only through this file.

mod applied;
mod dart;
mod encc;

pub(super) use applied::Applied;
pub(in crate::nic) use dart::is_counted;
pub(super) use dart::{ReceiverCheck, note_withheld_mark, withholds_mark};
pub(super) use encc::{Offer, Progress, RoundCounter, round_counter};

use super::Cycle;
use crate::nic::NicSetup;
use weir_cores::nic::LimitsEvent;
use weir_model::frame::{Count, Notice};
use weir_model::nic::{Algorithm, PacedRate, QpSettings};

/// The port that shows [`Applied::follows_notices`].
pub(super) const FOLLOWS_NOTICES: &str = "commit_limits_encc";

/// The body of a control frame.
#[derive(Clone, Copy)]
pub(super) enum Told {
    Notice(Notice),
    Count(Count),
}

/// The state of a QP that has a limit.
#[derive(Clone, Copy)]
pub(super) enum Sender {
    Encc { state: encc::State, round_trip: u32 },
    Dart { ceiling: PacedRate, round_trip: u32 },
}

/// Whether a QP has a limit.
pub(in crate::nic) fn is_limited(qp: &QpSettings) -> bool {
    matches!(qp.algorithm(), Algorithm::Encc | Algorithm::Dart)
}

impl Sender {
    /// The state that a load gives, if the QP has a limit.
    pub(super) fn of(qp: &QpSettings, setup: &NicSetup) -> Option<Self> {
        let (ceiling, round_trip) = (qp.ceiling(&setup.port), qp.round_trip(&setup.algorithms));
        match qp.algorithm() {
            Algorithm::Encc => Some(Self::Encc { state: encc::State::new(ceiling), round_trip }),
            Algorithm::Dart => Some(Self::Dart { ceiling, round_trip }),
            _ => None,
        }
    }

    /// What the core works out for a notice ahead of its commit. It does so for any QP with a limit, as a load may come
    /// between the two.
    pub(super) fn offer(&self, cycle: &Cycle, told: Told) -> Option<Offer> {
        let Told::Notice(notice) = told else { return None };
        let state = match *self {
            Self::Encc { state, .. } => state,
            Self::Dart { ceiling, .. } => encc::State::new(ceiling),
        };
        Some(state.offer(&cycle.setup.algorithms.encc, notice))
    }

    /// Takes a control frame, or else `event`, unless that is another algorithm's.
    pub(super) fn apply(
        &mut self,
        cycle: &mut Cycle,
        index: u16,
        (event, progress): (LimitsEvent, Option<Progress>),
        told: Option<(Told, Option<Offer>)>,
    ) -> Option<Applied> {
        Some(match (self, told) {
            (Self::Encc { state, round_trip }, Some((Told::Notice(notice), Some(offer)))) => {
                encc::steer(cycle, index, (state, *round_trip), progress, Some((notice, offer)))
            }
            (Self::Encc { state, round_trip }, None) => encc::steer(cycle, index, (state, *round_trip), progress, None),
            (Self::Dart { ceiling, round_trip }, Some((Told::Count(count), _))) => {
                dart::share(cycle, index, (*ceiling, *round_trip), Some(count))
            }
            (Self::Dart { ceiling, round_trip }, None) if event == LimitsEvent::Load => {
                dart::share(cycle, index, (*ceiling, *round_trip), None)
            }
            _ => return None,
        })
    }
}

/// Counts an event that no QP's algorithm took.
pub(super) fn count_ignored(cycle: &mut Cycle, event: LimitsEvent) {
    cycle.counters.encc_notices_ignored += u32::from(event == LimitsEvent::Notice);
    cycle.counters.dart_counts_ignored += u32::from(event == LimitsEvent::Count);
}
