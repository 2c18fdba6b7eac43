//! The registers that the in-line core has beside the NIC's.

use crate::describe_registers;
use crate::registers::{Group, Register};

/// What `identity` reads: "WI" and the register map's version.
pub const IDENTITY: u32 = 0x5749_0001;

/// The `qp_dscp` that leaves a frame's own.
pub const OWN_DSCP: u32 = 64;

/// Each of them, by address.
pub fn registers() -> impl Iterator<Item = &'static Register> {
    [InlineStatus::REGISTERS, InlineSettings::REGISTERS, InlineQpSettings::REGISTERS, InlineCounters::REGISTERS]
        .into_iter()
        .flatten()
}

#[doc(hidden)]
#[macro_export]
macro_rules! inline_status_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The buffer's state.
        status InlineStatus {
            /// The bytes of this export's buffer.
            buffer_size @ 0x400: 24,
            /// Those that hold frames, in whole cells of 256.
            buffer_used @ 0x404: 24,
        }
    } };
}
inline_status_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! inline_setting_registers {
    ($($then:tt)*) => { $($then)*! {
        /// How frames are held and changed.
        settings InlineSettings {
            /// A frame that has waited this long for its QP's rate or window is sent regardless, in us. Keep it under half of the engine's timeout.
            hold_limit @ 0x420: 19 = 16_000 in (32..=500_000),
            /// `m_axis_hold` asks the engine to hold a queue that has more than this many bytes on the wire.
            hold_threshold @ 0x424: 24 = 16_384,
            /// 1: a loaded QP's frames that are not ECN-capable become ECT(0).
            set_ect @ 0x428: 1 = 1,
            /// 1: CNPs, notices and counts do not reach the engine.
            filter_feedback @ 0x42c: 1 = 1,
            /// 1: the engine and its peers recover by go-back-N, so stale frames are discarded. Write 0 for selective repeat.
            go_back_n @ 0x430: 1 = 1,
        }
    } };
}
inline_setting_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! inline_qp_registers {
    ($($then:tt)*) => { $($then)*! {
        /// Staged for the next `qp_load` or `qp_update`, with the NIC's `qp_` registers.
        settings InlineQpSettings {
            /// The DSCP that the QP's frames are given; 64 leaves their own.
            qp_dscp @ 0x440: 7 = 64 in (0..=64),
        }
    } };
}
inline_qp_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! inline_counter_registers {
    ($($then:tt)*) => { $($then)*! {
        /// They wrap.
        counters InlineCounters {
            /// Frames from the engine, good or not.
            engine_frames @ 0x480,
            /// Those that passed untouched because they are no connection's RoCEv2, or are longer than 4224 bytes.
            engine_other @ 0x484,
            /// Those that passed untouched because they go to the peer of no loaded QP.
            engine_unknown_qp @ 0x488,
            /// Those that were dropped because the engine flagged them as bad, or they are longer than 16,320 bytes.
            engine_dropped @ 0x48c,
            /// The cycles in which the engine was stalled because the buffer was full.
            buffer_full_cycles @ 0x490,
            /// Frames that were sent because they had waited for `hold_limit`.
            held_too_long @ 0x494,
            /// CNPs, notices and counts that were kept from the engine.
            rx_filtered @ 0x498,
            /// ACKs, NAKs and gaps that were not heeded because too many came at once. The engine still got their frames.
            rx_unheeded @ 0x49c,
            /// Loads whose peer found no room in the table of outgoing frames, or is another QP's. Such a QP is not paced.
            lookup_overflows @ 0x4a0,
            /// Held frames that were discarded because the engine had gone back.
            stale_discarded @ 0x4a4,
        }
    } };
}
inline_counter_registers!(describe_registers);
