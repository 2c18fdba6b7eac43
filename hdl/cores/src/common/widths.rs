//! The quantities that blocks exchange: a width and a type for each.

use rust_hdl_core::prelude::{Bits, clog2};
use weir_model::frame::PRIORITIES;
use weir_model::inline::CELL;
use weir_model::nic::MAX_QPS;
use weir_model::switch::Capacity;

/// Declares each width, and the type that is so wide.
macro_rules! quantities {
    ($($(#[$doc:meta])* $name:ident: $width:ident = $bits:expr;)*) => {$(
        pub(crate) const $width: usize = $bits;
        $(#[$doc])*
        pub(crate) type $name = Bits<$width>;
    )*};
}
pub(crate) use quantities;

/// A number of beats is one of bytes without this many bits.
pub(crate) const BEAT_SHIFT: usize = clog2(BEAT_BYTES);

// The bus.
quantities! {
    /// A bit for each byte of a beat.
    Keep: BEAT_BYTES = 64;
    /// A beat's bytes, the first lowest.
    Data: DATA_BITS = 8 * BEAT_BYTES;
    /// How many bytes a beat keeps.
    KeptBytes: KEPT_BITS = BEAT_SHIFT + 1;
    /// The most that `max_frame` can be.
    MaxFrame: MAX_FRAME_BITS = 14;
    /// A frame's bytes, with room for one that is too long.
    Length: LENGTH_BITS = MAX_FRAME_BITS + 1;
    /// A beat's number in its frame.
    Beats: BEATS_BITS = MAX_FRAME_BITS - BEAT_SHIFT;
    /// A register's byte address.
    Address: ADDRESS_BITS = 20;
    /// A register's value.
    Register: REGISTER_BITS = 32;
}

// The fields of headers.
quantities! {
    Mac: MAC_BITS = 48;
    Priority: PRIORITY_BITS = clog2(PRIORITIES);
    /// A bit for each priority.
    Priorities: PRIORITIES_BITS = PRIORITIES;
    /// A pause, in 512 bit times.
    Quanta: QUANTA_BITS = 16;
    Ipv4: IPV4_BITS = 32;
    Ipv6: IPV6_BITS = 128;
    IpLength: IP_LENGTH_BITS = 16;
    Checksum: CHECKSUM_BITS = 16;
    BthOpcode: OPCODE_BITS = 8;
    /// A queue pair's number on the wire.
    Qpn: QPN_BITS = 24;
    /// A packet's sequence number.
    Psn: PSN_BITS = 24;
    Crc: CRC_BITS = 32;
    /// How busy a link is, in 1/1024.
    LinkLoad: LOAD_BITS = 16;
    /// The packets of a flow between two notices.
    Spacing: SPACING_BITS = 8;
}

// Tables, and the QPs that the NIC keeps in them.
quantities! {
    /// An entry's place in a table.
    Index: INDEX_BITS = 16;
    /// A QP's index, as the ports carry it.
    Qp: QP_BITS = INDEX_BITS;
    /// The same, as narrow as the largest core allows.
    StoredQp: STORED_QP_BITS = clog2(MAX_QPS);
    /// A number of QPs, up to all.
    QpCount: QP_COUNT_BITS = STORED_QP_BITS + 1;
    /// A value of `qp_algorithm`.
    LawNumber: LAW_BITS = 4;
    /// A bit for each of those.
    Laws: LAWS_BITS = 1 << LAW_BITS;
    /// The grants of a round.
    RoundPackets: ROUND_PACKETS_BITS = 9;
}

/// The bits of a [`Rate`] below 1 Mb/s.
pub(crate) const RATE_FRACTION: usize = 4;
/// 1 Mb/s as a [`Rate`], which is the lowest that a QP is paced at.
pub(crate) const LEAST_RATE: u64 = 1 << RATE_FRACTION;

// Rates.
quantities! {
    /// A rate in a register.
    Mbps: MBPS_BITS = 17;
    /// The rate that a QP starts at and never exceeds, in Mb/s.
    Ceiling: CEILING_BITS = 20;
    /// In 1/16 Mb/s.
    Rate: RATE_BITS = CEILING_BITS + RATE_FRACTION;
    /// A share of the line rate, in 1/16 Mb/s.
    Share: SHARE_BITS = MBPS_BITS + RATE_FRACTION;
    /// DCQCN's alpha, or another fraction in 1/65536.
    Alpha: ALPHA_BITS = 16;
}

/// The bits of [`Bytes`] that one packet's can have.
pub(crate) const PAYLOAD_MASK: u64 = (1 << PAYLOAD_BITS) - 1;

// Bytes.
quantities! {
    /// What waits or is in flight, of a QP or of a queue.
    Bytes: BYTES_BITS = 32;
    /// The most that a QP may have in flight.
    Window: WINDOW_BITS = 24;
    /// One packet's payload, up to the MTU.
    Payload: PAYLOAD_BITS = 13;
    /// That with the packet's overhead.
    WireBytes: WIRE_BYTES_BITS = PAYLOAD_BITS + 1;
    /// Of grants that the transport has yet to answer: their number, or their bytes on the wire.
    Outstanding: OUTSTANDING_BITS = 19;
    /// A WRITE's length in 2 KiB, or all ones if it is more.
    WriteLength: WRITE_LENGTH_BITS = 8;
    /// What a packet takes on the wire besides its payload.
    Overhead: OVERHEAD_BITS = 8;
}

/// The bits below a microsecond in each of the times.
pub(crate) const PERIOD_FRACTION: usize = 32;
pub(crate) const MOMENT_FRACTION: usize = 18;
pub(crate) const TICK_FRACTION: usize = 4;

// Times. Those that run on wrap, so two are compared by the top bit of their difference.
quantities! {
    /// In 2^-32 us.
    ClockPeriod: PERIOD_BITS = 26;
    /// The pacer's time, in 2^-18 us.
    Moment: MOMENT_BITS = 36;
    /// The laws' time, in 1/16 us.
    Tick: TICK_BITS = 24;
    /// In 1/16 us.
    RoundTrip: ROUND_TRIP_BITS = 14;
    /// The time of a byte is a mantissa, shifted left.
    Mantissa: MANTISSA_BITS = 16;
    Shift: SHIFT_BITS = clog2(RATE_BITS);
    /// The period of a timer.
    Microseconds: MICROSECONDS_BITS = 17;
}

/// A number of the in-line core's cells is one of bytes without this many bits.
pub(crate) const CELL_SHIFT: usize = clog2(CELL);

// The cell memory.
quantities! {
    /// A cell's number. That of its first cell stands for a frame.
    Cell: CELL_BITS = clog2(Capacity::MOST_CELLS);
    /// A number of cells, up to all.
    Cells: CELLS_BITS = CELL_BITS + 1;
}

// The switch.
quantities! {
    PortNumber: PORT_BITS = 5;
    /// A bit for each port.
    Ports: PORTS_BITS = 1 << PORT_BITS;
    /// 0 for control frames, and then the data classes.
    Class: CLASS_BITS = 3;
    /// A bit for each class.
    Classes: CLASSES_BITS = 1 << CLASS_BITS;
    /// A host's number in the forwarding table, which is the end of its IPv4 address.
    Lid: LID_BITS = 16;
    /// Bytes of the shared pool.
    PoolBytes: POOL_BITS = 29;
}
