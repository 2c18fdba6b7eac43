//! The switch's registers and tables.

use crate::describe_registers;
use crate::registers::{Group, Register};

/// Where the registers of port 0 start.
pub const PORT_BASE: u32 = 0x1000;
/// How far apart the ports' registers are.
pub const PORT_STRIDE: u32 = 0x100;
/// Where the members of ECMP groups start: a word each, which holds a port.
pub const MEMBER_BASE: u32 = 0x4000;
/// How many members all groups may have together.
pub const MEMBERS: usize = 1024;
/// Where the groups' sets of ports start, which detours keep to: a word at the index of each group's first member, with a
/// bit for each of its ports.
pub const GROUP_BASE: u32 = 0x5000;
/// Where the forwarding table starts: a word for each LID. Bits 21:16 count its ports, and bits 9:0 are the port itself
/// or, for a group, the index of the first member.
pub const ROUTE_BASE: u32 = 0x4_0000;

/// The address that a port's register offsets count from.
pub const fn port_base(port: usize) -> u32 {
    PORT_BASE + PORT_STRIDE * port as u32
}

/// The registers of the switch as a whole, by address.
pub fn registers() -> impl Iterator<Item = &'static Register> {
    SwitchStatus::REGISTERS.iter().chain(SwitchRegisters::REGISTERS)
}

/// The registers that each port has, by offset from [`port_base`].
pub fn port_registers() -> impl Iterator<Item = &'static Register> {
    [PortRegisters::REGISTERS, PortStatus::REGISTERS, PortCounters::REGISTERS].into_iter().flatten()
}

#[doc(hidden)]
#[macro_export]
macro_rules! switch_status_registers {
    ($($then:tt)*) => { $($then)*! {
        /// What the switch says of itself.
        status SwitchStatus {
            /// Reads 0x57530001: "WS" and the register map's version.
            identity @ 0x000: 32,
            /// The number of ports.
            port_count @ 0x004: 6,
            /// The number of data classes.
            class_count @ 0x008: 3,
            /// The 64-byte words that an input can store in each data class.
            class_words @ 0x00c: 20,
            /// The number of entries in the forwarding table.
            lid_capacity @ 0x010: 17,
            /// The bytes of the pool that are in use.
            pool_used @ 0x014: 32,
        }
    } };
}
switch_status_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! switch_setting_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The settings that all ports share.
        settings SwitchRegisters {
            /// The clock's period, in 2^-32 us.
            clock_period @ 0x100: 26 = 13327414 in (4_294_967..),
            /// The longest frame accepted, in bytes without FCS.
            max_frame @ 0x104: 14 = 9216 in (60..=16_320),
            /// LIDs from this one up are unknown. Write every entry below it first.
            lid_count @ 0x108: 17 = 0 in (0..=lid_capacity),
            /// The seed of the ECMP hash.
            ecmp_seed @ 0x10c: 32 = 0,
            /// The priority that goes first, and is never charged, marked or paused.
            control_priority @ 0x110: 3 = 6,
            /// A hex digit for each other priority, priority 0 lowest: its data class, from 1. 0 means 1.
            class_map @ 0x114: 32 = 0x11112111 in (digits to class_count),
            /// The size of the shared pool in bytes: the buffer less every port's reserve and headroom.
            pool_size @ 0x118: 29 = 60336,
            /// The quanta after which a pause is sent again.
            pause_refresh @ 0x11c: 16 = 32767 in (16..),
            /// The first two bytes of the source address of PFC frames.
            mac_high @ 0x120: 16 = 0x200,
            /// Its last four bytes.
            mac_low @ 0x124: 32 = 0,
            /// A bit for each priority whose frames draw ENCC's notices. 0 turns ENCC off.
            notice_priorities @ 0x128: 8 = 0,
            /// An eighth of ENCC's round trip, in 1/16 us.
            encc_step @ 0x12c: 11 = 10 in (1..),
            /// The messages that an input may have under way on a detour.
            deflection_entries @ 0x130: 4 = 8 in (0..=8),
            /// A period, in cycles. A detour is forgotten once a whole period has had no packet of its message.
            deflection_ageing @ 0x134: 32 = 3222657 in (1..),
            /// The packets of a flow that draw one notice from a busy output. Make it a prime, and the NICs' the same.
            encc_spacing @ 0x138: 8 = 37 in (7..),
            /// A hex digit for each of DSCP 0 to 7, 0 lowest: the priority of untagged frames.
            dscp_map_0 @ 0x140: 32 = 0 in (digits to last_priority),
            /// The same for DSCP 8 to 15.
            dscp_map_1 @ 0x144: 32 = 0x11111111 in (digits to last_priority),
            /// The same for DSCP 16 to 23.
            dscp_map_2 @ 0x148: 32 = 0x22222222 in (digits to last_priority),
            /// The same for DSCP 24 to 31.
            dscp_map_3 @ 0x14c: 32 = 0x33333333 in (digits to last_priority),
            /// The same for DSCP 32 to 39.
            dscp_map_4 @ 0x150: 32 = 0x44444444 in (digits to last_priority),
            /// The same for DSCP 40 to 47.
            dscp_map_5 @ 0x154: 32 = 0x55555555 in (digits to last_priority),
            /// The same for DSCP 48 to 55.
            dscp_map_6 @ 0x158: 32 = 0x66666666 in (digits to last_priority),
            /// The same for DSCP 56 to 63.
            dscp_map_7 @ 0x15c: 32 = 0x77777777 in (digits to last_priority),
        }
    } };
}
switch_setting_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! switch_port_setting_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The settings of one port.
        settings PortRegisters {
            /// The link's rate in Mb/s, which sets the length of a pause quantum.
            line_rate @ 0x00: 17 = 100000 in (1000..=100_000),
            /// A bit for each priority on which PFC is sent and obeyed. A class with such a priority is lossless.
            pfc_enable @ 0x04: 8 = 8,
            /// The bytes that each class may hold without drawing on the pool. A queue for this port is short below that.
            reserve @ 0x08: 24 = 4096 in (0..=class_bytes),
            /// The bytes that each lossless class may hold beyond the threshold.
            headroom @ 0x0c: 24 = 67034 in (0..=class_bytes),
            /// The threshold is the pool's free space shifted right by this.
            threshold_shift @ 0x10: 3 = 3,
            /// How many bytes under the threshold a paused class must drain.
            resume_offset @ 0x14: 24 = 3072,
            /// No frame is marked while its output queue holds at most this many bytes.
            ecn_kmin @ 0x18: 30 = 3352,
            /// Every frame is marked above this many bytes. Below `ecn_kmin`, it makes the curve a step.
            ecn_kmax @ 0x1c: 30 = 6704,
            /// The probability of a mark at `ecn_kmax`, in 65,536ths.
            ecn_pmax @ 0x20: 17 = 655 in (0..=65_536),
            /// A new value restarts the random source from it.
            ecn_seed @ 0x24: 32 = 1 in (1..),
            /// The rate that this port's flows share, in 1/16 Mb/s.
            encc_rate @ 0x28: 24 = 1600000 in (1..=1_600_000),
            /// The load of one byte: 2^34 over the bytes that the link carries in a round trip.
            encc_byte_load @ 0x2c: 26 = 274877 in (1..),
            /// Half the data frames that the link carries in a round trip. With more flows it measures over several.
            encc_crowd @ 0x30: 12 = 28 in (1..),
            /// Messages are deflected round a queue for this port of more than this many bytes. Its largest value turns that off.
            deflection_threshold @ 0x34: 30 = 0x3fffffff,
            /// The frames of `encc_crowd` have 2^this times 64 bytes: 4 for an MTU of 1024, and 6 for 4096.
            encc_crowd_shift @ 0x38: 3 = 4,
            /// Bit 0: a PAUSE frame (802.3x) stops the port. Bit 1: the port sends PAUSE frames in the place of PFC.
            global_pause @ 0x3c: 2 = 1,
        }
    } };
}
switch_port_setting_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! switch_port_status_registers {
    ($($then:tt)*) => { $($then)*! {
        /// What a port says of itself.
        status PortStatus {
            /// A bit for each priority that the neighbour has paused; all under a PAUSE frame.
            paused @ 0x40: 8,
            /// A bit for each priority that this port pauses.
            pausing @ 0x44: 8,
            /// The cells of 128 bytes that hold frames in this input's memory.
            cells_used @ 0x48: 19,
        }
    } };
}
switch_port_status_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! switch_port_counter_registers {
    ($($then:tt)*) => { $($then)*! {
        /// What one port has counted.
        counters PortCounters {
            /// Frames received, whatever became of them.
            rx_packets_phy @ 0x80,
            /// PFC and PAUSE frames received.
            rx_pause_ctrl_phy @ 0x84,
            /// Frames dropped because the MAC flagged them.
            rx_crc_errors_phy @ 0x88,
            /// Frames dropped as longer than `max_frame`.
            rx_oversize_pkts_phy @ 0x8c,
            /// Frames dropped as under 60 bytes, or shorter than their headers say.
            rx_undersize_pkts_phy @ 0x90,
            /// Frames dropped as none of IPv4 without options, IPv6, ARP, PFC and PAUSE.
            rx_not_ip @ 0x94,
            /// Frames dropped because the table gives no port for their LID, or as multicasts.
            rx_unroutable @ 0x98,
            /// Frames dropped because they fitted neither under the threshold nor in headroom.
            rx_discards_phy @ 0x9c,
            /// Frames dropped because their class had no storage left.
            rx_storage_discards @ 0xa0,
            /// Frames sent, PFC frames and notices among them.
            tx_packets_phy @ 0xa4,
            /// PFC and PAUSE frames sent.
            tx_pause_ctrl_phy @ 0xa8,
            /// Frames whose ECN bits this port changed to CE.
            tx_ecn_marked @ 0xac,
            /// Notices that this port made and sent.
            tx_notices @ 0xb0,
            /// Notices that it dropped, because it was building another or eight were waiting.
            tx_notice_discards @ 0xb4,
            /// Messages that came in by this port and were deflected.
            rx_deflected_messages @ 0xb8,
            /// Their packets, whether admitted or not.
            rx_deflected_packets @ 0xbc,
        }
    } };
}
switch_port_counter_registers!(describe_registers);

impl PortCounters {
    /// The frames dropped, for any cause.
    pub fn drops(&self) -> u64 {
        let damaged = [self.rx_crc_errors_phy, self.rx_oversize_pkts_phy, self.rx_undersize_pkts_phy];
        let refused = [self.rx_not_ip, self.rx_unroutable, self.rx_discards_phy, self.rx_storage_discards];
        damaged.into_iter().chain(refused).map(u64::from).sum()
    }
}
