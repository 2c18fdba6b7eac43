//! The NIC's registers.

use super::pacer::least_slack;
use crate::describe_registers;
use crate::registers::{Group, Parameters, Register};

/// What `identity` reads: "WN" and the register map's version.
pub const IDENTITY: u32 = 0x574e_0001;

/// What the registers' ranges and reset values depend on, in an export with so many QPs and these bits in `algorithms`.
pub fn parameters(qps: usize, algorithms: u16) -> Parameters {
    let slack = least_slack(qps).max(PacerSettings::default().pacer_slack);
    Parameters::from_iter([("qp_capacity", qps as u32), ("algorithms", algorithms.into()), ("pacer_slack", slack)])
}

/// The address of the register `name`.
///
/// # Panics
///
/// If the NIC has none of that name.
pub fn address_of(name: &str) -> u32 {
    registers().find(|register| register.name == name).expect("the NIC has this register").offset
}

/// Every register of the NIC but its laws', by address.
pub fn registers() -> impl Iterator<Item = &'static Register> {
    [
        NicStatus::REGISTERS,
        PortSettings::REGISTERS,
        PacerSettings::REGISTERS,
        NotificationSettings::REGISTERS,
        DcqcnSettings::REGISTERS,
        LossySettings::REGISTERS,
        QpSettings::REGISTERS,
        DartSettings::REGISTERS,
        QpCommands::REGISTERS,
        NicCounters::REGISTERS,
    ]
    .into_iter()
    .flatten()
}

#[doc(hidden)]
#[macro_export]
macro_rules! nic_status_registers {
    ($($then:tt)*) => { $($then)*! {
        /// What the NIC says of itself.
        status NicStatus {
            /// Reads 0x574e0001: "WN" and the register map's version. The in-line core has "WI", which is 0x57490001.
            identity @ 0x000: 32,
            /// The number of QPs that this export holds.
            qp_capacity @ 0x004: 15,
            /// 1 once the tables are cleared after reset, and rebuilt after a write to a DCQCN register.
            ready @ 0x008: 1,
            /// A bit for each priority that is paused now.
            paused @ 0x00c: 8,
            /// DCQCN's rate of QP `watch_qp`, in 1/16 Mb/s, as of that QP's last update.
            watch_rate @ 0x010: 24,
            /// DCQCN's alpha of QP `watch_qp`, in 1/65536.
            watch_alpha @ 0x014: 16,
            /// The hosts in Dart's set of senders.
            dart_senders @ 0x018: 15,
            /// 0: no congestion. 1: congestion at this receiver. 2: congestion in the network.
            dart_congestion @ 0x01c: 2,
            /// A bit for each value of `qp_algorithm` that this export has.
            algorithms @ 0x020: 16,
            /// A bit for each priority that gets no grant because its unanswered ones fill `grant_cap`.
            capped @ 0x024: 8,
            /// The bytes of requests of QP `watch_qp` that wait for a grant.
            watch_backlog @ 0x028: 32,
            /// Its bytes of READ responses that wait for a grant.
            watch_responses @ 0x02c: 32,
            /// Its bytes of requests that are granted and not yet acknowledged.
            watch_in_flight @ 0x030: 32,
            /// Its window, which its law may have set; 0 for none.
            watch_window @ 0x034: 24,
            /// Its grants that the transport has yet to answer.
            watch_unanswered @ 0x038: 19,
            /// The rate that it is paced at under any algorithm, in 1/16 Mb/s; 0 if it is closed.
            watch_effective_rate @ 0x03c: 24,
        }
    } };
}
nic_status_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_port_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The clock, the link and the NIC's addresses.
        settings PortSettings {
            /// The clock's period in 2^-32 us: 2^32 divided by the frequency in MHz, which is above 64 and at most 1000.
            clock_period @ 0x040: 26 = 13_327_414 in (4_294_967..),
            /// The link's rate in Mb/s.
            line_rate @ 0x044: 17 = 100_000 in (1..),
            /// The first two bytes of the MAC address.
            mac_high @ 0x048: 16 = 0,
            /// The last four bytes of the MAC address.
            mac_low @ 0x04c: 32 = 0,
            /// The IPv4 address. CNPs, notices, counts and marks on frames to any other are not acted on.
            ip_address @ 0x050: 32 = 0,
            /// A QP without `qp_local_qpn` has this plus its index as its number on the wire.
            qpn_base @ 0x054: 24 = 0,
            /// QPs from 0 up to this count are in use. The fewer, the more often each one's timers are checked.
            qp_count @ 0x058: 15 = 0 in (0..=qp_capacity),
            /// A received frame longer than this, without FCS, is oversized.
            max_frame @ 0x05c: 14 = 4224 in (60..=16_320),
            /// A bit for each priority that obeys PFC frames. `pause_req` is always obeyed.
            pfc_enable @ 0x060: 8 = 0xff,
            /// The QP that the `watch_` registers show.
            watch_qp @ 0x064: 14 = 0 in (0..qp_capacity),
            /// 1: a PAUSE frame (802.3x) stops every priority.
            global_pause_enable @ 0x068: 1 = 1,
            /// The first four bytes of the IPv6 address. It is to IPv6 frames what `ip_address` is to IPv4 ones.
            ipv6_address_0 @ 0x070: 32 = 0,
            /// Its next four.
            ipv6_address_1 @ 0x074: 32 = 0,
            /// Its next four.
            ipv6_address_2 @ 0x078: 32 = 0,
            /// Its last four.
            ipv6_address_3 @ 0x07c: 32 = 0,
        }
    } };
}
nic_port_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_pacer_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The pacer.
        settings PacerSettings {
            /// The bytes on the wire that an IPv4 packet adds to its payload: headers, ICRC, FCS, preamble and gap.
            packet_overhead @ 0x080: 8 = 82,
            /// A priority gets no grant while this much on the wire, in units of 256 bytes, is granted and not answered.
            grant_cap @ 0x084: 10 = 128 in (1..),
            /// How much lateness a QP may make up, in 1/16 us. Its reset value is higher in an export of over 4096 QPs.
            pacer_slack @ 0x088: 10 = 8,
            /// The same as `packet_overhead`, for the QPs with `qp_ipv6`.
            packet_overhead_ipv6 @ 0x08c: 8 = 102,
        }
    } };
}
nic_pacer_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_notification_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The notification point: how marks become CNPs.
        settings NotificationSettings {
            /// The least time between two CNPs for one QP, in us.
            min_time_between_cnps @ 0x0c0: 12 = 4,
            /// 1: a mark within that time draws a CNP at its end, as in the paper. 0: it draws none.
            cnp_deferred @ 0x0c4: 1 = 0,
            /// The DSCP of CNPs and counts.
            cnp_dscp @ 0x0c8: 6 = 48,
            /// The control priority: that of CNPs, counts and frames without a grant. It goes first, and PFC never pauses it.
            cnp_802p_prio @ 0x0cc: 3 = 6,
            /// 1: CNPs and counts carry a VLAN tag.
            cnp_tagged @ 0x0d0: 1 = 0,
            /// The VLAN in that tag.
            cnp_vlan @ 0x0d4: 12 = 0,
        }
    } };
}
nic_notification_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_dcqcn_registers {
    ($($then:tt)*) => { $($then)*! {
        /// DCQCN's reaction point. The defaults are mlx5's.
        settings DcqcnSettings {
            /// 0: mlx5's variant. 1: the paper's.
            dcqcn_paper @ 0x100: 1 = 0,
            /// The time between rate increases, in us.
            rpg_time_reset @ 0x104: 17 = 300 in (1..),
            /// The payload between rate increases, in units of 64 bytes; 0 turns the byte counter off.
            rpg_byte_reset @ 0x108: 20 = 32_767,
            /// The number of fast-recovery steps.
            rpg_threshold @ 0x10c: 5 = 1,
            /// The additive step, in Mb/s.
            rpg_ai_rate @ 0x110: 17 = 5,
            /// The hyper-increase step, in Mb/s.
            rpg_hai_rate @ 0x114: 17 = 50,
            /// 11: a cut takes alpha/2 of the rate. 10: it takes alpha.
            rpg_gd @ 0x118: 4 = 11 in [10, 11],
            /// The percentage of the rate that one cut leaves at least.
            rpg_min_dec_fac @ 0x11c: 7 = 50 in (0..=100),
            /// The lowest rate that a cut leaves, in Mb/s.
            rpg_min_rate @ 0x120: 17 = 1 in (1..),
            /// The share of alpha that one period keeps, in 1/1024: the paper's 1 - g.
            dce_tcp_g @ 0x124: 10 = 1019,
            /// Alpha's period, in us.
            dce_tcp_rtt @ 0x128: 17 = 1 in (1..),
            /// Alpha at the first CNP, in 1/1024; 1023 stands for 1.
            initial_alpha_value @ 0x12c: 10 = 1023,
            /// mlx5's variant: the first CNP lowers the rate to this, in Mb/s; 0 leaves it.
            rate_to_set_on_first_cnp @ 0x130: 17 = 0,
            /// mlx5's variant: the period of cuts, in us.
            rate_reduce_monitor_period @ 0x134: 17 = 4 in (1..),
            /// mlx5's variant: 1 sets the target to the rate at every cut, and 0 only if an increase came before it.
            clamp_tgt_rate @ 0x138: 1 = 0,
            /// mlx5's variant: 1 counts the timer's increases for that, and 0 only the byte counter's.
            clamp_tgt_rate_after_time_inc @ 0x13c: 1 = 1,
            /// The time between the steps of a slow restart, in us.
            slow_restart_period @ 0x140: 17 = 16 in (1..),
        }
    } };
}
nic_dcqcn_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_lossy_registers {
    ($($then:tt)*) => { $($then)*! {
        /// What the NIC does about lost packets.
        settings LossySettings {
            /// 1: a rewind or a timeout slowly restarts a QP whose rate CNPs are cutting.
            roce_slow_restart_en @ 0x180: 1 = 0,
            /// 1: a report of a gap draws a CNP, as a mark does, if gaps come as thick as an overflow's.
            cnp_on_out_of_sequence @ 0x184: 1 = 0,
            /// 1: grants advise a retransmission timeout.
            roce_adp_retrans_en @ 0x188: 1 = 0,
            /// The shortest that they advise: 4.096 us times two to this power.
            adp_retrans_min @ 0x18c: 5 = 4,
            /// The longest, which should be the transport's own timeout.
            adp_retrans_max @ 0x190: 5 = 12,
        }
    } };
}
nic_lossy_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_dart_registers {
    ($($then:tt)*) => { $($then)*! {
        /// Dart's sender and receiver.
        settings DartSettings {
            /// The round trip of a QP without `qp_round_trip`, in 1/16 us. A QP's window is its round trip at its share.
            dart_round_trip @ 0x280: 14 = 80 in (1..),
            /// How long a sender's QP still counts after its message's last packet, in 1/16 us.
            dart_linger @ 0x284: 19 = 10,
            /// How long it counts after any other packet, or after it is expected, in 1/16 us.
            dart_ageing @ 0x288: 19 = 163840 in (1..),
            /// The least time between two counts for one QP, in 1/16 us.
            dart_spacing @ 0x28c: 19 = 40,
            /// A packet draws a count with a revised share after two of its QP's round trips, or after this long if that is more, in 1/16 us.
            dart_refresh @ 0x290: 19 = 0,
            /// Shares add up to the line rate, less that shifted right by this.
            dart_drain_shift @ 0x294: 5 = 6 in (1..),
            /// How long after a mark the link is watched, in 1/16 us.
            dart_probe @ 0x298: 19 = 23 in (1..),
            /// The link is full if so many bytes on the wire come in that time.
            dart_full_bytes @ 0x29c: 24 = 15722,
            /// How long after the last mark there is no congestion, in 1/16 us.
            dart_hold @ 0x2a0: 19 = 640,
            /// The time between two counts for one QP is also at least this, in 1/256 us, for each QP in the set.
            dart_spacing_per_qp @ 0x2a4: 14 = 23,
            /// A QP with little credit for counts hears of a change once no QP has joined or left for this long, in 1/16 us.
            dart_settling @ 0x2a8: 19 = 88,
        }
    } };
}
nic_dart_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_qp_registers {
    ($($then:tt)*) => { $($then)*! {
        /// One QP's set-up, which takes effect when `qp_load` or `qp_update` is written.
        settings QpSettings {
            /// 0: closed. 1: no control. 2: fixed rate. 3: DCQCN. 4: ENCC, and 5: Dart, each with DCQCN beside it. 6: DCTCP. 7: Swift. 8: TIMELY. 9 to 15: your own laws.
            qp_algorithm @ 0x200: 4 = 0 in (bits of algorithms),
            /// The fixed rate, or the law's highest, in Mb/s; 0 stands for the line rate.
            qp_rate @ 0x204: 17 = 0,
            /// Requests get no grant while this many bytes are in flight; 0 for no window. A law may set its own.
            qp_window @ 0x208: 24 = 0,
            /// The largest allowance in bytes; 0 closes the QP.
            qp_mtu @ 0x20c: 13 = 1024 in (0..=4096),
            /// The priority.
            qp_priority @ 0x210: 3 = 3,
            /// The first two bytes of the MAC address that the QP's CNPs and counts go to.
            qp_peer_mac_high @ 0x214: 16 = 0,
            /// Its last four bytes.
            qp_peer_mac_low @ 0x218: 32 = 0,
            /// The peer's IPv4 address. CNPs and marks from any other are not acted on, unless this is 0.
            qp_peer_ip @ 0x21c: 32 = 0,
            /// The peer's QP number.
            qp_peer_qpn @ 0x220: 24 = 0,
            /// Under Dart, a number for the peer's host: the same for all QPs to it, and for no others.
            qp_peer_index @ 0x224: 14 = 0 in (0..qp_capacity),
            /// 1: the QP's peer has an IPv6 address, and `qp_peer_ip` is not used.
            qp_ipv6 @ 0x228: 1 = 0,
            /// The time from a grant to its ACK on the QP's idle path, in 1/16 us; 0 stands for `encc_round_trip`, `dart_round_trip`, or under another law 5 us.
            qp_round_trip @ 0x22c: 14 = 0,
            /// The first four bytes of the peer's IPv6 address.
            qp_peer_ipv6_0 @ 0x230: 32 = 0,
            /// Its next four.
            qp_peer_ipv6_1 @ 0x234: 32 = 0,
            /// Its next four.
            qp_peer_ipv6_2 @ 0x238: 32 = 0,
            /// Its last four.
            qp_peer_ipv6_3 @ 0x23c: 32 = 0,
            /// The QP's own number on the wire; 0 stands for `qpn_base` plus its index.
            qp_local_qpn @ 0x240: 24 = 0,
            /// Writing a QP's index gives it the settings above. It restarts the law, unless only the MAC address changes, and flushes a QP that closes, opens or gets another peer or number.
            qp_load @ 0x27c: 16 = 0 in (0..qp_capacity),
        }
    } };
}
nic_qp_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_command_registers {
    ($($then:tt)*) => { $($then)*! {
        /// What software can do to a QP that is in use, by writing its index.
        settings QpCommands {
            /// As `qp_load`, for a connection that goes on: new addresses leave its law, its backlog and its grants alone.
            qp_update @ 0x2c0: 16 = 0 in (0..qp_capacity),
            /// Writing a QP's index forgets its backlog, its bytes in flight and its unanswered grants. Its law goes on.
            qp_flush @ 0x2c4: 16 = 0 in (0..qp_capacity),
        }
    } };
}
nic_command_registers!(describe_registers);

#[doc(hidden)]
#[macro_export]
macro_rules! nic_counter_registers {
    ($($then:tt)*) => { $($then)*! {
        /// The NIC's counters.
        counters NicCounters {
            /// Frames received, good or not.
            rx_frames @ 0x300,
            /// Frames that the MAC flagged as bad.
            rx_errored @ 0x304,
            /// Frames under 60 bytes, or shorter than their headers say.
            rx_truncated @ 0x308,
            /// Frames longer than `max_frame`.
            rx_oversized @ 0x30c,
            /// Good frames that are neither RoCEv2, PFC nor PAUSE.
            rx_not_roce @ 0x310,
            /// RoCEv2 frames to another IP address.
            rx_unknown_destination @ 0x314,
            /// PFC and PAUSE frames.
            rx_pause @ 0x318,
            /// CNPs, notices and counts with a wrong ICRC or length.
            rx_icrc_errors @ 0x31c,
            /// CNPs and marked data packets whose number is that of no QP below `qp_count`.
            rx_unknown_qp @ 0x320,
            /// CNPs that DCQCN acted on.
            rp_cnp_handled @ 0x324,
            /// CNPs for a QP that is closed, not under DCQCN, or excused by a notice.
            rp_cnp_ignored @ 0x328,
            /// CNPs that came so close to another, or to their QP's loss, notice, reset or loading, that the two counted as one.
            rp_cnp_coalesced @ 0x32c,
            /// Marked data packets. Those for a closed QP draw no CNP.
            np_ecn_marked_roce_packets @ 0x330,
            /// CNPs made.
            np_cnp_sent @ 0x334,
            /// Grants given.
            grants @ 0x338,
            /// Doorbells and reports for a QP beyond `qp_count`, doorbells for a closed one, and unknown kinds of report.
            transport_unknown_qp @ 0x33c,
            /// Timeouts that the transport reported, other than those in `roce_adp_retrans`.
            local_ack_timeout_err @ 0x340,
            /// Rewinds that the transport reported.
            packet_seq_err @ 0x344,
            /// Frames sent to the MAC, CNPs and counts included.
            tx_frames @ 0x348,
            /// Frames from the transport that were dropped because it flagged them as bad.
            tx_errored @ 0x34c,
            /// Frames from the transport that were dropped because they are longer than 4224 bytes.
            tx_oversized @ 0x350,
            /// Gaps that the transport reported.
            out_of_sequence @ 0x354,
            /// Rewinds and timeouts that slow restart took to a QP under DCQCN. Those within 13 cycles count as one.
            roce_slow_restart @ 0x358,
            /// Those of them that cut its rate.
            roce_slow_restart_trans @ 0x35c,
            /// CNPs that a gap drew. They count in `np_cnp_sent` too.
            roce_slow_restart_cnps @ 0x360,
            /// Timeouts of requests while the advice was below `adp_retrans_max`.
            roce_adp_retrans @ 0x364,
            /// Timeouts of requests while the advice was `adp_retrans_max`.
            roce_adp_retrans_to @ 0x368,
            /// Notices that ENCC or another law acted on.
            encc_notices_obeyed @ 0x36c,
            /// Notices that name the peer of no QP under such a law.
            encc_notices_ignored @ 0x370,
            /// Loads that could not list the QP's number, or under ENCC or Dart its peer, as that was taken or its buckets were full.
            directory_overflows @ 0x374,
            /// Counts that gave a QP its share.
            dart_counts_obeyed @ 0x378,
            /// Counts that name the peer of no QP under Dart.
            dart_counts_ignored @ 0x37c,
            /// Counts made.
            dart_counts_sent @ 0x380,
            /// Marks that drew no CNP, because the congestion is at this receiver or the QP is long-haul.
            dart_marks_withheld @ 0x384,
            /// The times that `dart_congestion` has become 2.
            dart_fallbacks @ 0x388,
            /// CNPs and marked data packets from another address than their QP's peer.
            rx_not_from_peer @ 0x38c,
            /// Frames, cancels and voids for a QP without an unanswered grant, such as those that follow its reset or flush.
            transport_surplus_answers @ 0x390,
        }
    } };
}
nic_counter_registers!(describe_registers);

impl DcqcnSettings {
    /// The paper's variant with its published parameters. It gives no hyper-increase step; this is ten additive ones.
    pub fn paper() -> Self {
        Self {
            dcqcn_paper: 1,
            rpg_time_reset: 55,
            rpg_byte_reset: 10_000_000 / 64,
            rpg_threshold: 5,
            rpg_ai_rate: 40,
            rpg_hai_rate: 400,
            dce_tcp_g: 1020,
            dce_tcp_rtt: 55,
            // A CNP can put off a step only if CNPs may come more often than steps.
            slow_restart_period: 55,
            ..Self::default()
        }
    }
}

impl NotificationSettings {
    /// The paper's notification point.
    pub fn paper() -> Self {
        Self { min_time_between_cnps: 50, cnp_deferred: 1, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::Cycles;

    #[test]
    fn addresses_ascend_and_resets_fit() {
        let all: Vec<_> = registers().collect();
        assert!(all.windows(2).all(|pair| pair[0].offset + 4 <= pair[1].offset));
        assert!(all.iter().all(|register| register.reset <= register.max()));
    }

    #[test]
    fn the_default_period_is_the_mac_clocks() {
        let exact = (1u64 << 32) as f64 * 1e6 / Cycles::HERTZ as f64;
        assert_eq!(PortSettings::default().clock_period, exact.round() as u32);
    }
}
