//! The order of the choices of a comparison or a sweep, and which have no place in it.

use itertools::Itertools;
use serde::Serialize;

use super::figures::GOODPUT;
use super::{Contender, Criteria, Figure};

pub(super) const SLOWDOWN: &str = "slowdown_mean";

/// Where a choice stands. In JSON it is its place, or the reason why it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rank {
    /// It lacks the figure that decides.
    NoFigure,
    /// It has under half of the greatest goodput. Starving some flows is an easy way to short queues and no pauses.
    LowGoodput,
    /// A run does not meet a requirement.
    Unmet,
    /// A run failed a check.
    Failed,
    /// Its place, from 1. Choices whose figure looks the same share one.
    #[serde(untagged)]
    Place(usize),
}

impl Rank {
    pub(crate) fn is_place(self) -> bool {
        matches!(self, Self::Place(_))
    }

    /// As the files have it.
    pub(crate) fn word(self) -> String {
        self.cell().to_lowercase().replace(' ', "_")
    }

    pub(crate) fn cell(self) -> String {
        match self {
            Self::Place(place) => place.to_string(),
            Self::NoFigure => "no figure".into(),
            Self::LowGoodput => "low goodput".into(),
            Self::Unmet => "unmet".into(),
            Self::Failed => "FAILED".into(),
        }
    }
}

/// The figure that decides.
pub(crate) fn measure<'a>(contenders: &[Contender], criteria: &'a Criteria) -> &'a str {
    let has_slowdown = contenders.iter().any(|contender| contender.mean(SLOWDOWN).is_some());
    criteria.rank_by.as_deref().unwrap_or(if has_slowdown { SLOWDOWN } else { GOODPUT })
}

/// Of the choices whose runs all passed, the first with the greatest goodput, and that goodput.
pub(super) fn fastest(contenders: &[Contender]) -> Option<(&Contender, f64)> {
    let sound = contenders.iter().filter(|contender| !contender.has_failed());
    sound.filter_map(|it| Some((it, it.mean(GOODPUT)?))).min_by(|a, b| b.1.total_cmp(&a.1))
}

/// Gives each choice its rank, and returns their indices, the best first.
pub(crate) fn rank(contenders: &mut [Contender], criteria: &Criteria) -> Vec<usize> {
    let (measure, greatest) = (measure(contenders, criteria), fastest(contenders).map_or(0.0, |fastest| fastest.1));
    let least = if criteria.has_least_goodput() { 0.0 } else { greatest / 2.0 };
    for contender in contenders.iter_mut() {
        contender.rank = match contender.mean(measure) {
            _ if contender.has_failed() => Rank::Failed,
            _ if !criteria.require.iter().all(|requirement| requirement.is_met_by(contender)) => Rank::Unmet,
            _ if contender.mean(GOODPUT).is_some_and(|own| own < least) => Rank::LowGoodput,
            None => Rank::NoFigure,
            Some(_) => Rank::Place(0),
        };
    }
    let key = |contender: &Contender| {
        let cost = |name| contender.figure(name).and_then(Figure::cost).unwrap_or(f64::MAX);
        (!contender.rank.is_place(), contender.rank, [measure, SLOWDOWN, GOODPUT].map(cost))
    };
    let mut order: Vec<_> = contenders.iter().map(key).enumerate().collect();
    order.sort_by(|a, b| a.1.partial_cmp(&b.1).expect("figures are numbers"));
    let order = order.into_iter().map(|(index, _)| index).collect_vec();

    let mut before = (0, None);
    for (place, &index) in (1..).zip(&order) {
        let contender = &mut contenders[index];
        let shown = contender.figure(measure).map(Figure::mean_cell);
        if shown != before.1 {
            before = (place, shown);
        }
        if contender.rank.is_place() {
            contender.rank = Rank::Place(before.0);
        }
    }
    order
}

/// The failed check, if there are requirements and no choice that meets them.
pub(crate) fn failure(contenders: &[Contender], criteria: &Criteria) -> Option<String> {
    let has = |is_so: fn(Rank) -> bool| contenders.iter().any(|contender| is_so(contender.rank));
    let proviso = if has(|rank| rank == Rank::LowGoodput) { " with at least half of the greatest goodput" } else { "" };
    (has(|rank| rank == Rank::Unmet) && !has(Rank::is_place))
        .then(|| format!("nothing meets {}{proviso}", criteria.require.iter().format(" and ")))
}
