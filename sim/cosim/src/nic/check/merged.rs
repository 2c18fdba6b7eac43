//! The events of one QP that go through its law together, merged as `weir_law::Event` says.

use weir_law::{Event, Kind};
use weir_model::frame::{Count, Notice};
use weir_model::nic::rounds::{MOST_PACKETS, Round};
use weir_model::nic::{QpSettings, Tick};

/// An event, with plain values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Reset,
    Timer,
    Round(Round),
    Ack { bytes: u32, in_flight: u32, round_trip: Option<Tick> },
    Cnp(u8),
    Loss { is_timeout: bool },
    Count(Count),
    Notice(Notice),
}

impl Input {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Reset => Kind::Start,
            Self::Timer => Kind::Timer,
            Self::Round(_) => Kind::Round,
            Self::Ack { .. } => Kind::Ack,
            Self::Cnp(_) => Kind::Cnp,
            Self::Loss { .. } => Kind::Loss,
            Self::Count(_) => Kind::Count,
            Self::Notice(_) => Kind::Notice,
        }
    }

    pub(super) fn event(self) -> Event {
        match self {
            Self::Reset => Event::Start,
            Self::Timer => Event::Timer,
            Self::Round(round) => round.into(),
            Self::Ack { bytes, in_flight, round_trip } => Event::ack(bytes, in_flight, round_trip),
            Self::Cnp(count) => Event::cnps(count),
            Self::Loss { is_timeout } => Event::Loss { is_timeout: is_timeout.into() },
            Self::Count(count) => count.into(),
            Self::Notice(notice) => notice.into(),
        }
    }

    /// What it and an `older` one of its kind become.
    fn after(self, older: Self) -> Self {
        match (older, self) {
            (Self::Round(older), Self::Round(newer)) => Self::Round(Round {
                packets: MOST_PACKETS.min(older.packets + newer.packets),
                is_whole: older.is_whole || newer.is_whole,
                ..newer
            }),
            (Self::Ack { bytes: before, round_trip: timed, .. }, Self::Ack { bytes, in_flight, round_trip }) => {
                Self::Ack { bytes: before.wrapping_add(bytes), in_flight, round_trip: round_trip.or(timed) }
            }
            (Self::Cnp(before), Self::Cnp(count)) => Self::Cnp(before + count),
            (Self::Loss { is_timeout: true }, _) => older,
            (Self::Notice(before), Self::Notice(notice)) if before.load > notice.load => older,
            _ => self,
        }
    }
}

#[derive(Default)]
pub(super) struct Merged {
    /// The start is that of this load.
    pub load: Option<QpSettings>,
    /// In the order of their kinds.
    pub inputs: [Option<Input>; Kind::ALL.len()],
    /// The cycle of the last beat of its first notice or count.
    pub noticed_at: Option<u64>,
}

impl Merged {
    pub(super) fn add(&mut self, input: Input) {
        if let Input::Reset = input {
            (self.inputs, self.noticed_at) = Default::default();
        }
        let place = &mut self.inputs[input.kind() as usize];
        *place = Some(place.map_or(input, |older| input.after(older)));
    }
}
