//! What the switch's blocks say to one another.

use crate::common::{choice, record};
use rust_hdl_core::prelude::*;

choice! {
    /// What becomes of a received frame. The first cause that applies is given.
    pub enum Fate {
        /// It is queued for an output.
        Forwarded,
        /// It is a PFC frame, and ends here.
        Pause,
        /// The MAC flagged it.
        Errored,
        /// It is longer than `max_frame`.
        Oversized,
        /// It is under 60 bytes, or shorter than its headers say.
        Truncated,
        /// It is neither PFC nor IPv4 without options.
        NotIp,
        /// The table gives no port for its LID.
        Unroutable,
        /// It fits neither under the threshold nor in headroom.
        BufferFull,
        /// Its class has no storage left.
        StorageFull,
    }

    /// Whether a received frame is deflected.
    pub enum Detour {
        /// It takes the port that the hash gives.
        Untaken,
        /// It is its message's first packet, and is sent another way.
        Begun,
        /// It follows such a packet.
        Followed,
    }
}

record! {
    /// Where a received frame lies in the staging ring.
    pub(super) struct Extent {
        /// The number of its last beat, from 0.
        final_beat: Bits<8>,
        /// The address after it.
        end: Bits<9>,
    }

    /// A received frame on its way to a decision.
    pub(super) struct Job {
        valid: bool,
        fate: Fate,
        detour: Detour,
        port: Bits<5>,
        class: Bits<3>,
        tagged: bool,
        length: Bits<15>,
        final_beat: Bits<8>,
        end: Bits<9>,
    }

    /// What a frame may choose from.
    pub(super) struct Prospect {
        /// It is good, and its LID is known.
        valid: bool,
        class: Bits<3>,
        /// A bit for each port of its route, if that is a group.
        ports: Bits<32>,
    }

    /// A beat in a store, with what the output must know of its frame.
    pub(super) struct Word {
        /// Wide fields come first, here and in other memories, where Verilator copies them without shifting.
        data: Bits<512>,
        final_beat: Bits<8>,
        length: Bits<15>,
        tagged: bool,
    }

    /// An access to the store that a port shares with `port`.
    pub(super) struct Place {
        valid: bool,
        port: Bits<5>,
        address: Bits<19>,
    }

    /// What one port tells all others: that it has queued a frame for `port`, or read a word that came from `port`.
    pub(super) struct Transfer {
        valid: bool,
        port: Bits<5>,
        class: Bits<3>,
        /// The frame's length; 0 for a word that is not its first.
        bytes: Bits<15>,
        /// A queued frame's beats: 1, 2, or 3 for more.
        beats: Bits<2>,
    }

    /// A PFC frame to send.
    pub(super) struct Pfc {
        valid: bool,
        named: Bits<8>,
        /// The named priorities that pause; the others resume.
        paused: Bits<8>,
    }

    /// One beat on its way out.
    pub(super) struct Slot {
        valid: bool,
        first: bool,
        last: bool,
        input: Bits<5>,
        class: Bits<3>,
        /// Valid if the beat is a PFC frame, not a stored word.
        pfc: Pfc,
        /// It is a notice's, not a stored word.
        notice: bool,
    }

    /// A write to every port's copy of the forwarding table, of the groups' members or of their sets of ports.
    pub(super) struct TableWrite {
        route: bool,
        member: bool,
        group: bool,
        index: Bits<16>,
        data: Bits<32>,
    }
}

/// Each decision of one port, in the cycle after it is taken. Leave it unconnected unless you check or trace the
/// switch.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct CommitPort {
    /// A received frame's fate is settled.
    pub rx_valid: Signal<Out, bool>,
    /// That fate.
    pub rx_fate: Signal<Out, Fate>,
    /// Its output, if it is forwarded.
    pub rx_port: Signal<Out, Bits<5>>,
    /// Its class, if it is forwarded.
    pub rx_class: Signal<Out, Bits<3>>,
    /// Whether it is deflected, forwarded or not.
    pub rx_detour: Signal<Out, Detour>,
    /// The frame whose fate was settled two cycles before draws a notice.
    pub notice_begun: Signal<Out, bool>,
    /// It would, but the notice is dropped.
    pub notice_dropped: Signal<Out, bool>,
    /// A frame is chosen to be sent.
    pub tx_valid: Signal<Out, bool>,
    /// It is a PFC frame.
    pub tx_pause: Signal<Out, bool>,
    /// It is a notice of this port's.
    pub tx_notice: Signal<Out, bool>,
    /// Otherwise, the port that it came from.
    pub tx_input: Signal<Out, Bits<5>>,
    /// And its class.
    pub tx_class: Signal<Out, Bits<3>>,
}
