//! Dart's sender (Xue et al., 2020).

use weir_model::nic::Algorithm;

use crate::prelude::*;

fields! {
    /// A QP's rate is the share that its receiver told it last, and its window is a round trip at that rate.
    pub struct Dart {}

    /// What Dart keeps for a QP.
    pub struct State {
        share: Rate,
    }
}

impl Law for Dart {
    const NAME: &str = "dart";
    const NUMBER: u8 = Algorithm::Dart as u8;
    const BESIDE_DCQCN: bool = true;
    type State = State;

    #[inline(always)]
    fn on(&self, qp: &mut Qp<State>, event: Event) {
        match event {
            Event::Start => qp.share = qp.path.line_rate.fit(),
            Event::Count { share, .. } => qp.share = share.max(1).min(qp.path.line_rate).fit(),
            _ => {}
        }
    }

    #[inline(always)]
    fn pace(&self, qp: &Qp<State>) -> Pace {
        Pace::at(qp.share).within(qp.path.bytes_at(qp.share))
    }
}
