//! What the switch's blocks say to one another.

use crate::common::prelude::*;
use crate::common::{choice, record};
use weir_model::switch::{CELL_WORDS, WINDOW_WORDS};

/// Of a cell's place in an output's window of one class.
pub(super) const WINDOW_CELL_BITS: usize = clog2(WINDOW_WORDS / CELL_WORDS);

quantities! {
    /// The cells of one frame.
    FrameCells: FRAME_CELLS_BITS = WINDOW_CELL_BITS + 1;
}

choice! {
    /// What becomes of a received frame. The first cause that applies is given.
    pub enum Fate {
        /// It is queued for an output.
        Forwarded,
        /// It is a PFC or PAUSE frame, and ends here.
        Pause,
        /// The MAC flagged it.
        Errored,
        /// It is longer than `max_frame`.
        Oversized,
        /// It is under 60 bytes, or shorter than its headers say.
        Truncated,
        /// It is none of IPv4 without options, IPv6, ARP, PFC and PAUSE.
        NotIp,
        /// The table gives no port for its LID, or it is for many hosts, or it asks for its own sender.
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
    /// Where a received frame lies in its input's memory.
    pub(super) struct Extent {
        /// Some of it is there, and has to be freed.
        is_stored: bool,
        /// All of it is.
        is_whole: bool,
        cell: Cell,
        /// The number of the last beat that is there, from 0.
        final_beat: Beats,
    }

    /// A received frame on its way to a decision.
    pub(super) struct Job {
        valid: bool,
        fate: Fate,
        detour: Detour,
        port: PortNumber,
        class: Class,
        tagged: bool,
        is_ipv6: bool,
        /// It must not go back where it came from.
        is_query: bool,
        length: Length,
        extent: Extent,
    }

    /// What a frame may choose from.
    pub(super) struct Candidates {
        /// It is good, and its LID is known.
        valid: bool,
        class: Class,
        /// A bit for each port of its route, if that is a group.
        ports: Ports,
    }

    /// What an output must know of a frame, besides its bytes.
    pub(super) struct Label {
        /// Its length less one, so that the upper bits number its last beat and cell.
        last_byte: MaxFrame,
        tagged: bool,
        is_ipv6: bool,
        /// It is deflected, and so loses a token.
        is_deflected: bool,
    }

    /// What one port tells all others: that it has queued a frame for `port`, or begun to send one that came from
    /// `port`.
    pub(super) struct Transfer {
        valid: bool,
        port: PortNumber,
        class: Class,
        bytes: Length,
        /// The cells that a queued frame takes.
        cells: FrameCells,
    }

    /// A PFC frame to send.
    pub(super) struct Pfc {
        valid: bool,
        named: Priorities,
        /// The named priorities that pause; the others resume.
        paused: Priorities,
    }

    /// One beat on its way out.
    pub(super) struct Slot {
        valid: bool,
        first: bool,
        last: bool,
        input: PortNumber,
        class: Class,
        label: Label,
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
        index: Index,
        data: Register,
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
    pub rx_port: Signal<Out, PortNumber>,
    /// Its class, if it is forwarded.
    pub rx_class: Signal<Out, Class>,
    /// Whether it is deflected, forwarded or not.
    pub rx_detour: Signal<Out, Detour>,
    /// The frame whose fate was settled two cycles before draws a notice.
    pub notice_begun: Signal<Out, bool>,
    /// It would, but the notice is dropped.
    pub notice_dropped: Signal<Out, bool>,
    /// A received frame begins to leave this input's memory.
    pub move_valid: Signal<Out, bool>,
    /// That frame was not forwarded, and is only freed.
    pub move_discard: Signal<Out, bool>,
    /// Otherwise, the output that it moves to.
    pub move_port: Signal<Out, PortNumber>,
    /// And its class.
    pub move_class: Signal<Out, Class>,
    /// A frame is chosen to be sent.
    pub tx_valid: Signal<Out, bool>,
    /// It is a PFC frame.
    pub tx_pause: Signal<Out, bool>,
    /// It is a notice of this port's.
    pub tx_notice: Signal<Out, bool>,
    /// Otherwise, the port that it came from.
    pub tx_input: Signal<Out, PortNumber>,
    /// And its class.
    pub tx_class: Signal<Out, Class>,
}
