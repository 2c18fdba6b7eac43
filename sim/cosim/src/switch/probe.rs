//! Reads one port's commits.

use weir_bench::{Bench, Port};

use super::{Detour, Fate};
use crate::Error;

/// What became of a received frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decision {
    Forward { port: usize, class: usize },
    End(Fate),
    Undefined(u64),
}

/// What became of a notice that was due.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NoticeFate {
    Begun,
    Dropped,
    Both,
}

/// What an input begins to read out of its memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    Discard,
    Frame { port: usize, class: usize },
}

/// An input in one cycle.
#[derive(Clone, Copy)]
pub(super) struct Receiving {
    pub decision: Option<Decision>,
    /// That frame's detour, or a number that stands for none of them.
    pub detour: Result<Detour, u64>,
    pub notice: Option<NoticeFate>,
    pub moved: Option<Move>,
}

/// What an output chose to send.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Choice {
    Pfc,
    Notice,
    Frame { input: usize, class: usize },
}

/// An output in one cycle.
#[derive(Clone, Copy)]
pub(super) struct Sending {
    /// What it chose in the cycle before.
    pub choice: Option<Choice>,
    pub tvalid: bool,
    pub tready: bool,
}

pub(super) struct Probe {
    rx: [Port; 5],
    notice: [Port; 2],
    moves: [Port; 4],
    tx: [Port; 5],
    tvalid: Port,
}

impl Probe {
    pub(super) fn new(bench: &Bench, port: usize) -> Result<Self, Error> {
        let find = |name| bench.port(&format!("commit_{port}_{name}"));
        Ok(Self {
            rx: [find("rx_valid")?, find("rx_fate")?, find("rx_port")?, find("rx_class")?, find("rx_detour")?],
            notice: [find("notice_begun")?, find("notice_dropped")?],
            moves: [find("move_valid")?, find("move_discard")?, find("move_port")?, find("move_class")?],
            tx: [find("tx_valid")?, find("tx_pause")?, find("tx_notice")?, find("tx_input")?, find("tx_class")?],
            tvalid: bench.port(&format!("m_axis_tx_{port}_tvalid"))?,
        })
    }

    /// Whether the input commits nothing.
    #[inline]
    pub(super) fn is_input_silent(&self, bench: &Bench) -> bool {
        bench.get(self.rx[0]) | bench.get(self.notice[0]) | bench.get(self.notice[1]) | bench.get(self.moves[0]) == 0
    }

    /// Whether the output neither commits nor offers anything.
    #[inline]
    pub(super) fn is_output_silent(&self, bench: &Bench) -> bool {
        bench.get(self.tx[0]) | bench.get(self.tvalid) == 0
    }

    #[inline]
    pub(super) fn receiving(&self, bench: &Bench) -> Receiving {
        let [valid, fate, port, class, detour] = self.rx;
        let decision = bench.get_bit(valid).then(|| match Fate::try_from(bench.get(fate)) {
            Ok(Fate::Forwarded) => {
                Decision::Forward { port: bench.get(port) as usize, class: bench.get(class) as usize }
            }
            Ok(fate) => Decision::End(fate),
            Err(number) => Decision::Undefined(number),
        });
        let notice = match self.notice.map(|port| bench.get_bit(port)) {
            [false, false] => None,
            [true, false] => Some(NoticeFate::Begun),
            [false, true] => Some(NoticeFate::Dropped),
            [true, true] => Some(NoticeFate::Both),
        };
        let detour = decision.map_or(Ok(Detour::Untaken), |_| bench.get(detour).try_into());
        let [moves, discards, port, class] = self.moves;
        let moved = bench.get_bit(moves).then(|| match bench.get_bit(discards) {
            true => Move::Discard,
            false => Move::Frame { port: bench.get(port) as usize, class: bench.get(class) as usize },
        });
        Receiving { decision, detour, notice, moved }
    }

    #[inline]
    pub(super) fn sending(&self, bench: &Bench, tready: bool) -> Sending {
        let [valid, pause, notice, input, class] = self.tx;
        let choice = bench.get_bit(valid).then(|| match bench.get_bit(pause) {
            true => Choice::Pfc,
            false if bench.get_bit(notice) => Choice::Notice,
            false => Choice::Frame { input: bench.get(input) as usize, class: bench.get(class) as usize },
        });
        Sending { choice, tvalid: bench.get_bit(self.tvalid), tready }
    }
}
