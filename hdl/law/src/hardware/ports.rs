//! What passes between the shell and the laws' pipeline.

#![allow(missing_docs, reason = "`LogicStruct` derives public methods without docs")]

use rust_hdl_core::prelude::*;
use weir_derive::FieldDocs;

/// The stage in which the pipeline takes a QP's state, its law's number and its load.
pub const STATE_STAGE: usize = 2;
/// The state is kept in words of this many bits, which is the width of the smallest block RAM.
pub const LANE_BITS: usize = 18;

macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct, FieldDocs)]
        pub struct $name {
            $($(#[$doc])* pub $field: $kind,)*
        }
    )*};
}

records! {
    /// Which events there are, and their conditions. When events merge, any flag holds.
    struct Flags {
        /// The start is a load's, and not a reset's.
        loads: bool,
        start: bool,
        timer: bool,
        round: bool,
        is_whole: bool,
        ack: bool,
        is_timed: bool,
        cnp: bool,
        loss: bool,
        is_timeout: bool,
        count: bool,
        notice: bool,
    }

    /// What adds up when events merge.
    struct Sums {
        packets: Bits<9>,
        bytes: Bits<32>,
        cnps: Bits<6>,
    }

    /// What a notice or a count says.
    struct Told {
        /// The load in 1/1024, or the senders.
        number: Bits<16>,
        share: Bits<24>,
    }

    /// The events of one QP, at most one of each kind. A value means something only with its flag.
    struct Events {
        flags: Flags,
        sums: Sums,
        window: Bits<24>,
        in_flight: Bits<32>,
        round_trip: Bits<24>,
        count: Told,
        notice: Told,
    }

    /// What a QP is being loaded with.
    struct Loaded {
        /// In Mb/s.
        line_rate: Bits<20>,
        /// In 1/16 us.
        round_trip: Bits<14>,
        mtu: Bits<13>,
        window: Bits<24>,
    }

    /// A QP's timer.
    struct Alarm {
        is_armed: bool,
        /// In 1/16 us.
        due: Bits<24>,
    }

    /// What the events mean for the blocks around.
    struct Verdict {
        /// The pacer is to be told.
        update: bool,
        restarts_dcqcn: bool,
    }

    /// How fast a QP may send.
    struct Paced {
        /// In 1/16 Mb/s.
        rate: Bits<24>,
        /// 0 for none.
        window: Bits<24>,
        /// DCQCN is not to hear of its CNPs and losses.
        is_excused: bool,
    }
}

/// The pipeline's inputs at one moment, under the names of its ports.
pub(super) struct Sample {
    pub valid: bool,
    pub now: Bits<24>,
    pub events: Events,
    pub law: Bits<4>,
    pub loaded: Loaded,
    pub parameters: Vec<Bits<32>>,
    pub state: Vec<Bits<LANE_BITS>>,
}

/// A value without fields.
pub(super) trait Plain: Synth {
    fn integer(self) -> i64;
}

impl Plain for bool {
    fn integer(self) -> i64 {
        self.into()
    }
}

impl<const N: usize> Plain for Bits<N> {
    fn integer(self) -> i64 {
        self.to_u64() as i64
    }
}

/// One input of the graph.
pub(super) struct Input {
    /// The port, and the field of its value.
    pub path: Vec<String>,
    /// The stage in which it comes. A parameter stands still, and serves in any.
    pub stage: Option<usize>,
    pub read: Box<dyn Fn(&Sample) -> i64 + Send + Sync>,
}
