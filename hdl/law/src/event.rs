//! What a law is told.

use weir_model::frame::{Count, Notice};
use weir_model::nic::Tick;
use weir_model::nic::rounds::Round;

use crate::number::{Bit, Num};
use crate::word::Word;

/// The bits below the point of a rate in Mb/s, and of a time in us.
pub(crate) const FRACTION: u32 = 4;
/// Those of a load.
pub(crate) const LOAD_FRACTION: u32 = Notice::FULL_LOAD.ilog2();

/// Something that has happened to a QP. Rates are in Mb/s, and times in microseconds.
///
/// In the NIC, events that come while their QP's last is still in the pipeline are merged. Those of one kind become one,
/// as each says. The kinds are then applied in the order of this list.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The QP is loaded, or reset unless its law hears counts. Its state is as declared, and waiting events are dropped.
    Start,
    /// Its [timer](crate::Qp::set_timer) has run out.
    Timer,
    /// It has been granted another window of bytes, or another 128 KiB of a longer one.
    Round {
        /// The grants since the last such event, up to 511. They add up.
        packets: Num,
        /// The window. The latest holds.
        window: Num,
        /// The window has ended. Any holds.
        is_whole: Bit,
    },
    /// Bytes have been acknowledged.
    Ack {
        /// How many. They add up.
        bytes: Num,
        /// Those that are still unacknowledged. The latest holds.
        in_flight: Num,
        /// The one packet that is timed in each round trip is among them. Any holds.
        is_timed: Bit,
        /// If so, the time from its grant. The latest holds.
        round_trip: Num,
    },
    /// Congestion notification packets have come.
    Cnp {
        /// How many. They add up.
        count: Num,
    },
    /// The transport has found a packet lost.
    Loss {
        /// A timeout has shown it, and not a NAK. Any holds.
        is_timeout: Bit,
    },
    /// The receiver has counted its senders. The latest holds.
    Count {
        /// The hosts that send to it.
        senders: Num,
        /// The rate that this QP may have.
        share: Num,
    },
    /// A switch has sent a notice. That of the highest load holds, and among equals the latest.
    Notice {
        /// How busy its output is: 1 is full, and more is a queue.
        load: Num,
        /// The rate that is fair for one flow there.
        share: Num,
    },
}

/// An [`Event`] without its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the events describe them")]
pub enum Kind {
    Start,
    Timer,
    Round,
    Ack,
    Cnp,
    Loss,
    Count,
    Notice,
}

impl Kind {
    /// Every one, in order.
    pub const ALL: [Self; 8] =
        [Self::Start, Self::Timer, Self::Round, Self::Ack, Self::Cnp, Self::Loss, Self::Count, Self::Notice];
}

#[inline(always)]
pub(crate) fn known(integer: impl Into<i64>, fraction: u32) -> Num {
    Num::new(Word::new(integer.into()), fraction)
}

impl Event {
    /// An [`Event::Ack`] of these values.
    #[inline(always)]
    pub fn ack(bytes: u32, in_flight: u32, round_trip: Option<Tick>) -> Self {
        let (is_timed, round_trip) = (round_trip.is_some().into(), round_trip.unwrap_or_default().0 as i64);
        Self::Ack {
            bytes: known(bytes, 0),
            in_flight: known(in_flight, 0),
            is_timed,
            round_trip: known(round_trip, FRACTION),
        }
    }

    /// An [`Event::Cnp`] of so many.
    #[inline(always)]
    pub fn cnps(count: u8) -> Self {
        Self::Cnp { count: known(count, 0) }
    }
}

impl From<Round> for Event {
    #[inline(always)]
    fn from(Round { packets, window, is_whole }: Round) -> Self {
        Self::Round { packets: known(packets, 0), window: known(window, 0), is_whole: is_whole.into() }
    }
}

impl From<Count> for Event {
    #[inline(always)]
    fn from(count: Count) -> Self {
        Self::Count { senders: known(count.senders, 0), share: known(count.share.0, FRACTION) }
    }
}

impl From<Notice> for Event {
    #[inline(always)]
    fn from(notice: Notice) -> Self {
        Self::Notice { load: known(notice.load, LOAD_FRACTION), share: known(notice.share.0, FRACTION) }
    }
}
