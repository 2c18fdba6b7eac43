/* Made by `weir export`. Values in hexadecimal are the byte addresses of 32-bit registers. */
#ifndef WEIR_NIC_H
#define WEIR_NIC_H

/* What identity reads. */
#define WEIR_NIC_EXPORT_IDENTITY 1464729601u

/* The size of this export, which qp_capacity reads. */
#define WEIR_NIC_EXPORT_QPS 1024u

/* Its algorithms, a bit for each, which the register of that name reads. */
#define WEIR_NIC_EXPORT_ALGORITHMS 63u

/* The values of qp_algorithm. */
#define WEIR_NIC_ALGORITHM_CLOSED 0u
#define WEIR_NIC_ALGORITHM_NONE 1u
#define WEIR_NIC_ALGORITHM_FIXED 2u
#define WEIR_NIC_ALGORITHM_DCQCN 3u
#define WEIR_NIC_ALGORITHM_ENCC 4u
#define WEIR_NIC_ALGORITHM_DART 5u

/* Those that follow notices or counts, which need IPv4, and those that follow counts. */
#define WEIR_NIC_EXPORT_LISTED 48u
#define WEIR_NIC_EXPORT_COUNTED 32u

/* The kinds of report, for bits 4:1 of s_axis_report_tuser. */
#define WEIR_NIC_REPORT_ACKED 0u
#define WEIR_NIC_REPORT_REWIND 1u
#define WEIR_NIC_REPORT_TIMEOUT 2u
#define WEIR_NIC_REPORT_RESET 3u
#define WEIR_NIC_REPORT_UNUSED 4u
#define WEIR_NIC_REPORT_CANCEL 5u
#define WEIR_NIC_REPORT_VOID 6u
#define WEIR_NIC_REPORT_GAP 7u
#define WEIR_NIC_REPORT_EXPECT 8u

/* Reads 0x574e0001: "WN" and the register map's version. The in-line core has "WI", which is 0x57490001. */
#define WEIR_NIC_IDENTITY 0x000u

/* The number of QPs that this export holds. */
#define WEIR_NIC_QP_CAPACITY 0x004u

/* 1 once the tables are cleared after reset, and rebuilt after a write to a DCQCN register. */
#define WEIR_NIC_READY 0x008u

/* A bit for each priority that is paused now. */
#define WEIR_NIC_PAUSED 0x00cu

/* DCQCN's rate of QP `watch_qp`, in 1/16 Mb/s, as of that QP's last update. */
#define WEIR_NIC_WATCH_RATE 0x010u

/* DCQCN's alpha of QP `watch_qp`, in 1/65536. */
#define WEIR_NIC_WATCH_ALPHA 0x014u

/* The hosts in Dart's set of senders. */
#define WEIR_NIC_DART_SENDERS 0x018u

/* 0: no congestion. 1: congestion at this receiver. 2: congestion in the network. */
#define WEIR_NIC_DART_CONGESTION 0x01cu

/* A bit for each value of `qp_algorithm` that this export has. */
#define WEIR_NIC_ALGORITHMS 0x020u

/* A bit for each priority that gets no grant because its unanswered ones fill `grant_cap`. */
#define WEIR_NIC_CAPPED 0x024u

/* The bytes of requests of QP `watch_qp` that wait for a grant. */
#define WEIR_NIC_WATCH_BACKLOG 0x028u

/* Its bytes of READ responses that wait for a grant. */
#define WEIR_NIC_WATCH_RESPONSES 0x02cu

/* Its bytes of requests that are granted and not yet acknowledged. */
#define WEIR_NIC_WATCH_IN_FLIGHT 0x030u

/* Its window, which its law may have set; 0 for none. */
#define WEIR_NIC_WATCH_WINDOW 0x034u

/* Its grants that the transport has yet to answer. */
#define WEIR_NIC_WATCH_UNANSWERED 0x038u

/* The rate that it is paced at under any algorithm, in 1/16 Mb/s; 0 if it is closed. */
#define WEIR_NIC_WATCH_EFFECTIVE_RATE 0x03cu

/* The clock's period in 2^-32 us: 2^32 divided by the frequency in MHz, which is above 64 and at most 1000. */
#define WEIR_NIC_CLOCK_PERIOD 0x040u
#define WEIR_NIC_CLOCK_PERIOD_RESET_VALUE 13327414u
#define WEIR_NIC_CLOCK_PERIOD_LEAST 4294967u
#define WEIR_NIC_CLOCK_PERIOD_MOST 67108863u

/* The link's rate in Mb/s. */
#define WEIR_NIC_LINE_RATE 0x044u
#define WEIR_NIC_LINE_RATE_RESET_VALUE 100000u
#define WEIR_NIC_LINE_RATE_LEAST 1u
#define WEIR_NIC_LINE_RATE_MOST 131071u

/* The first two bytes of the MAC address. */
#define WEIR_NIC_MAC_HIGH 0x048u
#define WEIR_NIC_MAC_HIGH_RESET_VALUE 0u
#define WEIR_NIC_MAC_HIGH_LEAST 0u
#define WEIR_NIC_MAC_HIGH_MOST 65535u

/* The last four bytes of the MAC address. */
#define WEIR_NIC_MAC_LOW 0x04cu
#define WEIR_NIC_MAC_LOW_RESET_VALUE 0u
#define WEIR_NIC_MAC_LOW_LEAST 0u
#define WEIR_NIC_MAC_LOW_MOST 4294967295u

/* The IPv4 address. CNPs, notices, counts and marks on frames to any other are not acted on. */
#define WEIR_NIC_IP_ADDRESS 0x050u
#define WEIR_NIC_IP_ADDRESS_RESET_VALUE 0u
#define WEIR_NIC_IP_ADDRESS_LEAST 0u
#define WEIR_NIC_IP_ADDRESS_MOST 4294967295u

/* A QP without `qp_local_qpn` has this plus its index as its number on the wire. */
#define WEIR_NIC_QPN_BASE 0x054u
#define WEIR_NIC_QPN_BASE_RESET_VALUE 0u
#define WEIR_NIC_QPN_BASE_LEAST 0u
#define WEIR_NIC_QPN_BASE_MOST 16777215u

/* QPs from 0 up to this count are in use. The fewer, the more often each one's timers are checked. */
#define WEIR_NIC_QP_COUNT 0x058u
#define WEIR_NIC_QP_COUNT_RESET_VALUE 0u
#define WEIR_NIC_QP_COUNT_LEAST 0u
#define WEIR_NIC_QP_COUNT_MOST 1024u

/* A received frame longer than this, without FCS, is oversized. */
#define WEIR_NIC_MAX_FRAME 0x05cu
#define WEIR_NIC_MAX_FRAME_RESET_VALUE 4224u
#define WEIR_NIC_MAX_FRAME_LEAST 60u
#define WEIR_NIC_MAX_FRAME_MOST 16320u

/* A bit for each priority that obeys PFC frames. `pause_req` is always obeyed. */
#define WEIR_NIC_PFC_ENABLE 0x060u
#define WEIR_NIC_PFC_ENABLE_RESET_VALUE 255u
#define WEIR_NIC_PFC_ENABLE_LEAST 0u
#define WEIR_NIC_PFC_ENABLE_MOST 255u

/* The QP that the `watch_` registers show. */
#define WEIR_NIC_WATCH_QP 0x064u
#define WEIR_NIC_WATCH_QP_RESET_VALUE 0u
#define WEIR_NIC_WATCH_QP_LEAST 0u
#define WEIR_NIC_WATCH_QP_MOST 1023u

/* 1: a PAUSE frame (802.3x) stops every priority. */
#define WEIR_NIC_GLOBAL_PAUSE_ENABLE 0x068u
#define WEIR_NIC_GLOBAL_PAUSE_ENABLE_RESET_VALUE 1u
#define WEIR_NIC_GLOBAL_PAUSE_ENABLE_LEAST 0u
#define WEIR_NIC_GLOBAL_PAUSE_ENABLE_MOST 1u

/* The first four bytes of the IPv6 address. It is to IPv6 frames what `ip_address` is to IPv4 ones. */
#define WEIR_NIC_IPV6_ADDRESS_0 0x070u
#define WEIR_NIC_IPV6_ADDRESS_0_RESET_VALUE 0u
#define WEIR_NIC_IPV6_ADDRESS_0_LEAST 0u
#define WEIR_NIC_IPV6_ADDRESS_0_MOST 4294967295u

/* Its next four. */
#define WEIR_NIC_IPV6_ADDRESS_1 0x074u
#define WEIR_NIC_IPV6_ADDRESS_1_RESET_VALUE 0u
#define WEIR_NIC_IPV6_ADDRESS_1_LEAST 0u
#define WEIR_NIC_IPV6_ADDRESS_1_MOST 4294967295u

/* Its next four. */
#define WEIR_NIC_IPV6_ADDRESS_2 0x078u
#define WEIR_NIC_IPV6_ADDRESS_2_RESET_VALUE 0u
#define WEIR_NIC_IPV6_ADDRESS_2_LEAST 0u
#define WEIR_NIC_IPV6_ADDRESS_2_MOST 4294967295u

/* Its last four. */
#define WEIR_NIC_IPV6_ADDRESS_3 0x07cu
#define WEIR_NIC_IPV6_ADDRESS_3_RESET_VALUE 0u
#define WEIR_NIC_IPV6_ADDRESS_3_LEAST 0u
#define WEIR_NIC_IPV6_ADDRESS_3_MOST 4294967295u

/* The bytes on the wire that an IPv4 packet adds to its payload: headers, ICRC, FCS, preamble and gap. */
#define WEIR_NIC_PACKET_OVERHEAD 0x080u
#define WEIR_NIC_PACKET_OVERHEAD_RESET_VALUE 82u
#define WEIR_NIC_PACKET_OVERHEAD_LEAST 0u
#define WEIR_NIC_PACKET_OVERHEAD_MOST 255u

/* A priority gets no grant while this much on the wire, in units of 256 bytes, is granted and not answered. */
#define WEIR_NIC_GRANT_CAP 0x084u
#define WEIR_NIC_GRANT_CAP_RESET_VALUE 128u
#define WEIR_NIC_GRANT_CAP_LEAST 1u
#define WEIR_NIC_GRANT_CAP_MOST 1023u

/* How much lateness a QP may make up, in 1/16 us. Its reset value is higher in an export of over 4096 QPs. */
#define WEIR_NIC_PACER_SLACK 0x088u
#define WEIR_NIC_PACER_SLACK_RESET_VALUE 8u
#define WEIR_NIC_PACER_SLACK_LEAST 0u
#define WEIR_NIC_PACER_SLACK_MOST 1023u

/* The same as `packet_overhead`, for the QPs with `qp_ipv6`. */
#define WEIR_NIC_PACKET_OVERHEAD_IPV6 0x08cu
#define WEIR_NIC_PACKET_OVERHEAD_IPV6_RESET_VALUE 102u
#define WEIR_NIC_PACKET_OVERHEAD_IPV6_LEAST 0u
#define WEIR_NIC_PACKET_OVERHEAD_IPV6_MOST 255u

/* The least time between two CNPs for one QP, in us. */
#define WEIR_NIC_MIN_TIME_BETWEEN_CNPS 0x0c0u
#define WEIR_NIC_MIN_TIME_BETWEEN_CNPS_RESET_VALUE 4u
#define WEIR_NIC_MIN_TIME_BETWEEN_CNPS_LEAST 0u
#define WEIR_NIC_MIN_TIME_BETWEEN_CNPS_MOST 4095u

/* 1: a mark within that time draws a CNP at its end, as in the paper. 0: it draws none. */
#define WEIR_NIC_CNP_DEFERRED 0x0c4u
#define WEIR_NIC_CNP_DEFERRED_RESET_VALUE 0u
#define WEIR_NIC_CNP_DEFERRED_LEAST 0u
#define WEIR_NIC_CNP_DEFERRED_MOST 1u

/* The DSCP of CNPs and counts. */
#define WEIR_NIC_CNP_DSCP 0x0c8u
#define WEIR_NIC_CNP_DSCP_RESET_VALUE 48u
#define WEIR_NIC_CNP_DSCP_LEAST 0u
#define WEIR_NIC_CNP_DSCP_MOST 63u

/* The control priority: that of CNPs, counts and frames without a grant. It goes first, and PFC never pauses it. */
#define WEIR_NIC_CNP_802P_PRIO 0x0ccu
#define WEIR_NIC_CNP_802P_PRIO_RESET_VALUE 6u
#define WEIR_NIC_CNP_802P_PRIO_LEAST 0u
#define WEIR_NIC_CNP_802P_PRIO_MOST 7u

/* 1: CNPs and counts carry a VLAN tag. */
#define WEIR_NIC_CNP_TAGGED 0x0d0u
#define WEIR_NIC_CNP_TAGGED_RESET_VALUE 0u
#define WEIR_NIC_CNP_TAGGED_LEAST 0u
#define WEIR_NIC_CNP_TAGGED_MOST 1u

/* The VLAN in that tag. */
#define WEIR_NIC_CNP_VLAN 0x0d4u
#define WEIR_NIC_CNP_VLAN_RESET_VALUE 0u
#define WEIR_NIC_CNP_VLAN_LEAST 0u
#define WEIR_NIC_CNP_VLAN_MOST 4095u

/* 0: mlx5's variant. 1: the paper's. */
#define WEIR_NIC_DCQCN_PAPER 0x100u
#define WEIR_NIC_DCQCN_PAPER_RESET_VALUE 0u
#define WEIR_NIC_DCQCN_PAPER_LEAST 0u
#define WEIR_NIC_DCQCN_PAPER_MOST 1u

/* The time between rate increases, in us. */
#define WEIR_NIC_RPG_TIME_RESET 0x104u
#define WEIR_NIC_RPG_TIME_RESET_RESET_VALUE 300u
#define WEIR_NIC_RPG_TIME_RESET_LEAST 1u
#define WEIR_NIC_RPG_TIME_RESET_MOST 131071u

/* The payload between rate increases, in units of 64 bytes; 0 turns the byte counter off. */
#define WEIR_NIC_RPG_BYTE_RESET 0x108u
#define WEIR_NIC_RPG_BYTE_RESET_RESET_VALUE 32767u
#define WEIR_NIC_RPG_BYTE_RESET_LEAST 0u
#define WEIR_NIC_RPG_BYTE_RESET_MOST 1048575u

/* The number of fast-recovery steps. */
#define WEIR_NIC_RPG_THRESHOLD 0x10cu
#define WEIR_NIC_RPG_THRESHOLD_RESET_VALUE 1u
#define WEIR_NIC_RPG_THRESHOLD_LEAST 0u
#define WEIR_NIC_RPG_THRESHOLD_MOST 31u

/* The additive step, in Mb/s. */
#define WEIR_NIC_RPG_AI_RATE 0x110u
#define WEIR_NIC_RPG_AI_RATE_RESET_VALUE 5u
#define WEIR_NIC_RPG_AI_RATE_LEAST 0u
#define WEIR_NIC_RPG_AI_RATE_MOST 131071u

/* The hyper-increase step, in Mb/s. */
#define WEIR_NIC_RPG_HAI_RATE 0x114u
#define WEIR_NIC_RPG_HAI_RATE_RESET_VALUE 50u
#define WEIR_NIC_RPG_HAI_RATE_LEAST 0u
#define WEIR_NIC_RPG_HAI_RATE_MOST 131071u

/* 11: a cut takes alpha/2 of the rate. 10: it takes alpha. */
#define WEIR_NIC_RPG_GD 0x118u
#define WEIR_NIC_RPG_GD_RESET_VALUE 11u
#define WEIR_NIC_RPG_GD_LEAST 10u
#define WEIR_NIC_RPG_GD_MOST 11u
/* It takes 10 or 11. */

/* The percentage of the rate that one cut leaves at least. */
#define WEIR_NIC_RPG_MIN_DEC_FAC 0x11cu
#define WEIR_NIC_RPG_MIN_DEC_FAC_RESET_VALUE 50u
#define WEIR_NIC_RPG_MIN_DEC_FAC_LEAST 0u
#define WEIR_NIC_RPG_MIN_DEC_FAC_MOST 100u

/* The lowest rate that a cut leaves, in Mb/s. */
#define WEIR_NIC_RPG_MIN_RATE 0x120u
#define WEIR_NIC_RPG_MIN_RATE_RESET_VALUE 1u
#define WEIR_NIC_RPG_MIN_RATE_LEAST 1u
#define WEIR_NIC_RPG_MIN_RATE_MOST 131071u

/* The share of alpha that one period keeps, in 1/1024: the paper's 1 - g. */
#define WEIR_NIC_DCE_TCP_G 0x124u
#define WEIR_NIC_DCE_TCP_G_RESET_VALUE 1019u
#define WEIR_NIC_DCE_TCP_G_LEAST 0u
#define WEIR_NIC_DCE_TCP_G_MOST 1023u

/* Alpha's period, in us. */
#define WEIR_NIC_DCE_TCP_RTT 0x128u
#define WEIR_NIC_DCE_TCP_RTT_RESET_VALUE 1u
#define WEIR_NIC_DCE_TCP_RTT_LEAST 1u
#define WEIR_NIC_DCE_TCP_RTT_MOST 131071u

/* Alpha at the first CNP, in 1/1024; 1023 stands for 1. */
#define WEIR_NIC_INITIAL_ALPHA_VALUE 0x12cu
#define WEIR_NIC_INITIAL_ALPHA_VALUE_RESET_VALUE 1023u
#define WEIR_NIC_INITIAL_ALPHA_VALUE_LEAST 0u
#define WEIR_NIC_INITIAL_ALPHA_VALUE_MOST 1023u

/* mlx5's variant: the first CNP lowers the rate to this, in Mb/s; 0 leaves it. */
#define WEIR_NIC_RATE_TO_SET_ON_FIRST_CNP 0x130u
#define WEIR_NIC_RATE_TO_SET_ON_FIRST_CNP_RESET_VALUE 0u
#define WEIR_NIC_RATE_TO_SET_ON_FIRST_CNP_LEAST 0u
#define WEIR_NIC_RATE_TO_SET_ON_FIRST_CNP_MOST 131071u

/* mlx5's variant: the period of cuts, in us. */
#define WEIR_NIC_RATE_REDUCE_MONITOR_PERIOD 0x134u
#define WEIR_NIC_RATE_REDUCE_MONITOR_PERIOD_RESET_VALUE 4u
#define WEIR_NIC_RATE_REDUCE_MONITOR_PERIOD_LEAST 1u
#define WEIR_NIC_RATE_REDUCE_MONITOR_PERIOD_MOST 131071u

/* mlx5's variant: 1 sets the target to the rate at every cut, and 0 only if an increase came before it. */
#define WEIR_NIC_CLAMP_TGT_RATE 0x138u
#define WEIR_NIC_CLAMP_TGT_RATE_RESET_VALUE 0u
#define WEIR_NIC_CLAMP_TGT_RATE_LEAST 0u
#define WEIR_NIC_CLAMP_TGT_RATE_MOST 1u

/* mlx5's variant: 1 counts the timer's increases for that, and 0 only the byte counter's. */
#define WEIR_NIC_CLAMP_TGT_RATE_AFTER_TIME_INC 0x13cu
#define WEIR_NIC_CLAMP_TGT_RATE_AFTER_TIME_INC_RESET_VALUE 1u
#define WEIR_NIC_CLAMP_TGT_RATE_AFTER_TIME_INC_LEAST 0u
#define WEIR_NIC_CLAMP_TGT_RATE_AFTER_TIME_INC_MOST 1u

/* The time between the steps of a slow restart, in us. */
#define WEIR_NIC_SLOW_RESTART_PERIOD 0x140u
#define WEIR_NIC_SLOW_RESTART_PERIOD_RESET_VALUE 16u
#define WEIR_NIC_SLOW_RESTART_PERIOD_LEAST 1u
#define WEIR_NIC_SLOW_RESTART_PERIOD_MOST 131071u

/* 1: a rewind or a timeout slowly restarts a QP whose rate CNPs are cutting. */
#define WEIR_NIC_ROCE_SLOW_RESTART_EN 0x180u
#define WEIR_NIC_ROCE_SLOW_RESTART_EN_RESET_VALUE 0u
#define WEIR_NIC_ROCE_SLOW_RESTART_EN_LEAST 0u
#define WEIR_NIC_ROCE_SLOW_RESTART_EN_MOST 1u

/* 1: a report of a gap draws a CNP, as a mark does, if gaps come as thick as an overflow's. */
#define WEIR_NIC_CNP_ON_OUT_OF_SEQUENCE 0x184u
#define WEIR_NIC_CNP_ON_OUT_OF_SEQUENCE_RESET_VALUE 0u
#define WEIR_NIC_CNP_ON_OUT_OF_SEQUENCE_LEAST 0u
#define WEIR_NIC_CNP_ON_OUT_OF_SEQUENCE_MOST 1u

/* 1: grants advise a retransmission timeout. */
#define WEIR_NIC_ROCE_ADP_RETRANS_EN 0x188u
#define WEIR_NIC_ROCE_ADP_RETRANS_EN_RESET_VALUE 0u
#define WEIR_NIC_ROCE_ADP_RETRANS_EN_LEAST 0u
#define WEIR_NIC_ROCE_ADP_RETRANS_EN_MOST 1u

/* The shortest that they advise: 4.096 us times two to this power. */
#define WEIR_NIC_ADP_RETRANS_MIN 0x18cu
#define WEIR_NIC_ADP_RETRANS_MIN_RESET_VALUE 4u
#define WEIR_NIC_ADP_RETRANS_MIN_LEAST 0u
#define WEIR_NIC_ADP_RETRANS_MIN_MOST 31u

/* The longest, which should be the transport's own timeout. */
#define WEIR_NIC_ADP_RETRANS_MAX 0x190u
#define WEIR_NIC_ADP_RETRANS_MAX_RESET_VALUE 12u
#define WEIR_NIC_ADP_RETRANS_MAX_LEAST 0u
#define WEIR_NIC_ADP_RETRANS_MAX_MOST 31u

/* The fabric's shortest round trip: eight times the switches' `encc_step`. A QP without `qp_round_trip` takes it as its own. In 1/16 us. */
#define WEIR_NIC_ENCC_ROUND_TRIP 0x1c0u
#define WEIR_NIC_ENCC_ROUND_TRIP_RESET_VALUE 80u
#define WEIR_NIC_ENCC_ROUND_TRIP_LEAST 1u
#define WEIR_NIC_ENCC_ROUND_TRIP_MOST 16383u

/* A notice moves the rate this power of a half of the way to the fair share. */
#define WEIR_NIC_ENCC_PULL_SHIFT 0x1c4u
#define WEIR_NIC_ENCC_PULL_SHIFT_RESET_VALUE 1u
#define WEIR_NIC_ENCC_PULL_SHIFT_LEAST 0u
#define WEIR_NIC_ENCC_PULL_SHIFT_MOST 7u

/* After so many whole rounds without a notice, each doubles the rate. */
#define WEIR_NIC_ENCC_QUIET_ROUNDS 0x1c8u
#define WEIR_NIC_ENCC_QUIET_ROUNDS_RESET_VALUE 3u
#define WEIR_NIC_ENCC_QUIET_ROUNDS_LEAST 1u
#define WEIR_NIC_ENCC_QUIET_ROUNDS_MOST 15u

/* The switches' `encc_spacing`. A round has more packets than this, so that each busy hop is heard in it. */
#define WEIR_NIC_ENCC_SPACING 0x1ccu
#define WEIR_NIC_ENCC_SPACING_RESET_VALUE 37u
#define WEIR_NIC_ENCC_SPACING_LEAST 7u
#define WEIR_NIC_ENCC_SPACING_MOST 255u

/* 0: closed. 1: no control. 2: fixed rate. 3: DCQCN. 4: ENCC, and 5: Dart, each with DCQCN beside it. 6: DCTCP. 7: Swift. 8: TIMELY. 9 to 15: your own laws. */
#define WEIR_NIC_QP_ALGORITHM 0x200u
#define WEIR_NIC_QP_ALGORITHM_RESET_VALUE 0u
#define WEIR_NIC_QP_ALGORITHM_LEAST 0u
#define WEIR_NIC_QP_ALGORITHM_MOST 5u
/* It takes 0, 1, 2, 3, 4 or 5. */

/* The fixed rate, or the law's highest, in Mb/s; 0 stands for the line rate. */
#define WEIR_NIC_QP_RATE 0x204u
#define WEIR_NIC_QP_RATE_RESET_VALUE 0u
#define WEIR_NIC_QP_RATE_LEAST 0u
#define WEIR_NIC_QP_RATE_MOST 131071u

/* Requests get no grant while this many bytes are in flight; 0 for no window. A law may set its own. */
#define WEIR_NIC_QP_WINDOW 0x208u
#define WEIR_NIC_QP_WINDOW_RESET_VALUE 0u
#define WEIR_NIC_QP_WINDOW_LEAST 0u
#define WEIR_NIC_QP_WINDOW_MOST 16777215u

/* The largest allowance in bytes; 0 closes the QP. */
#define WEIR_NIC_QP_MTU 0x20cu
#define WEIR_NIC_QP_MTU_RESET_VALUE 1024u
#define WEIR_NIC_QP_MTU_LEAST 0u
#define WEIR_NIC_QP_MTU_MOST 4096u

/* The priority. */
#define WEIR_NIC_QP_PRIORITY 0x210u
#define WEIR_NIC_QP_PRIORITY_RESET_VALUE 3u
#define WEIR_NIC_QP_PRIORITY_LEAST 0u
#define WEIR_NIC_QP_PRIORITY_MOST 7u

/* The first two bytes of the MAC address that the QP's CNPs and counts go to. */
#define WEIR_NIC_QP_PEER_MAC_HIGH 0x214u
#define WEIR_NIC_QP_PEER_MAC_HIGH_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_MAC_HIGH_LEAST 0u
#define WEIR_NIC_QP_PEER_MAC_HIGH_MOST 65535u

/* Its last four bytes. */
#define WEIR_NIC_QP_PEER_MAC_LOW 0x218u
#define WEIR_NIC_QP_PEER_MAC_LOW_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_MAC_LOW_LEAST 0u
#define WEIR_NIC_QP_PEER_MAC_LOW_MOST 4294967295u

/* The peer's IPv4 address. CNPs and marks from any other are not acted on, unless this is 0. */
#define WEIR_NIC_QP_PEER_IP 0x21cu
#define WEIR_NIC_QP_PEER_IP_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_IP_LEAST 0u
#define WEIR_NIC_QP_PEER_IP_MOST 4294967295u

/* The peer's QP number. */
#define WEIR_NIC_QP_PEER_QPN 0x220u
#define WEIR_NIC_QP_PEER_QPN_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_QPN_LEAST 0u
#define WEIR_NIC_QP_PEER_QPN_MOST 16777215u

/* Under Dart, a number for the peer's host: the same for all QPs to it, and for no others. */
#define WEIR_NIC_QP_PEER_INDEX 0x224u
#define WEIR_NIC_QP_PEER_INDEX_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_INDEX_LEAST 0u
#define WEIR_NIC_QP_PEER_INDEX_MOST 1023u

/* 1: the QP's peer has an IPv6 address, and `qp_peer_ip` is not used. */
#define WEIR_NIC_QP_IPV6 0x228u
#define WEIR_NIC_QP_IPV6_RESET_VALUE 0u
#define WEIR_NIC_QP_IPV6_LEAST 0u
#define WEIR_NIC_QP_IPV6_MOST 1u

/* The time from a grant to its ACK on the QP's idle path, in 1/16 us; 0 stands for `encc_round_trip`, `dart_round_trip`, or under another law 5 us. */
#define WEIR_NIC_QP_ROUND_TRIP 0x22cu
#define WEIR_NIC_QP_ROUND_TRIP_RESET_VALUE 0u
#define WEIR_NIC_QP_ROUND_TRIP_LEAST 0u
#define WEIR_NIC_QP_ROUND_TRIP_MOST 16383u

/* The first four bytes of the peer's IPv6 address. */
#define WEIR_NIC_QP_PEER_IPV6_0 0x230u
#define WEIR_NIC_QP_PEER_IPV6_0_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_IPV6_0_LEAST 0u
#define WEIR_NIC_QP_PEER_IPV6_0_MOST 4294967295u

/* Its next four. */
#define WEIR_NIC_QP_PEER_IPV6_1 0x234u
#define WEIR_NIC_QP_PEER_IPV6_1_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_IPV6_1_LEAST 0u
#define WEIR_NIC_QP_PEER_IPV6_1_MOST 4294967295u

/* Its next four. */
#define WEIR_NIC_QP_PEER_IPV6_2 0x238u
#define WEIR_NIC_QP_PEER_IPV6_2_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_IPV6_2_LEAST 0u
#define WEIR_NIC_QP_PEER_IPV6_2_MOST 4294967295u

/* Its last four. */
#define WEIR_NIC_QP_PEER_IPV6_3 0x23cu
#define WEIR_NIC_QP_PEER_IPV6_3_RESET_VALUE 0u
#define WEIR_NIC_QP_PEER_IPV6_3_LEAST 0u
#define WEIR_NIC_QP_PEER_IPV6_3_MOST 4294967295u

/* The QP's own number on the wire; 0 stands for `qpn_base` plus its index. */
#define WEIR_NIC_QP_LOCAL_QPN 0x240u
#define WEIR_NIC_QP_LOCAL_QPN_RESET_VALUE 0u
#define WEIR_NIC_QP_LOCAL_QPN_LEAST 0u
#define WEIR_NIC_QP_LOCAL_QPN_MOST 16777215u

/* Writing a QP's index gives it the settings above. It restarts the law, unless only the MAC address changes, and flushes a QP that closes, opens or gets another peer or number. */
#define WEIR_NIC_QP_LOAD 0x27cu
#define WEIR_NIC_QP_LOAD_RESET_VALUE 0u
#define WEIR_NIC_QP_LOAD_LEAST 0u
#define WEIR_NIC_QP_LOAD_MOST 1023u

/* The round trip of a QP without `qp_round_trip`, in 1/16 us. A QP's window is its round trip at its share. */
#define WEIR_NIC_DART_ROUND_TRIP 0x280u
#define WEIR_NIC_DART_ROUND_TRIP_RESET_VALUE 80u
#define WEIR_NIC_DART_ROUND_TRIP_LEAST 1u
#define WEIR_NIC_DART_ROUND_TRIP_MOST 16383u

/* How long a sender's QP still counts after its message's last packet, in 1/16 us. */
#define WEIR_NIC_DART_LINGER 0x284u
#define WEIR_NIC_DART_LINGER_RESET_VALUE 10u
#define WEIR_NIC_DART_LINGER_LEAST 0u
#define WEIR_NIC_DART_LINGER_MOST 524287u

/* How long it counts after any other packet, or after it is expected, in 1/16 us. */
#define WEIR_NIC_DART_AGEING 0x288u
#define WEIR_NIC_DART_AGEING_RESET_VALUE 163840u
#define WEIR_NIC_DART_AGEING_LEAST 1u
#define WEIR_NIC_DART_AGEING_MOST 524287u

/* The least time between two counts for one QP, in 1/16 us. */
#define WEIR_NIC_DART_SPACING 0x28cu
#define WEIR_NIC_DART_SPACING_RESET_VALUE 40u
#define WEIR_NIC_DART_SPACING_LEAST 0u
#define WEIR_NIC_DART_SPACING_MOST 524287u

/* A packet draws a count with a revised share after two of its QP's round trips, or after this long if that is more, in 1/16 us. */
#define WEIR_NIC_DART_REFRESH 0x290u
#define WEIR_NIC_DART_REFRESH_RESET_VALUE 0u
#define WEIR_NIC_DART_REFRESH_LEAST 0u
#define WEIR_NIC_DART_REFRESH_MOST 524287u

/* Shares add up to the line rate, less that shifted right by this. */
#define WEIR_NIC_DART_DRAIN_SHIFT 0x294u
#define WEIR_NIC_DART_DRAIN_SHIFT_RESET_VALUE 6u
#define WEIR_NIC_DART_DRAIN_SHIFT_LEAST 1u
#define WEIR_NIC_DART_DRAIN_SHIFT_MOST 31u

/* How long after a mark the link is watched, in 1/16 us. */
#define WEIR_NIC_DART_PROBE 0x298u
#define WEIR_NIC_DART_PROBE_RESET_VALUE 23u
#define WEIR_NIC_DART_PROBE_LEAST 1u
#define WEIR_NIC_DART_PROBE_MOST 524287u

/* The link is full if so many bytes on the wire come in that time. */
#define WEIR_NIC_DART_FULL_BYTES 0x29cu
#define WEIR_NIC_DART_FULL_BYTES_RESET_VALUE 15722u
#define WEIR_NIC_DART_FULL_BYTES_LEAST 0u
#define WEIR_NIC_DART_FULL_BYTES_MOST 16777215u

/* How long after the last mark there is no congestion, in 1/16 us. */
#define WEIR_NIC_DART_HOLD 0x2a0u
#define WEIR_NIC_DART_HOLD_RESET_VALUE 640u
#define WEIR_NIC_DART_HOLD_LEAST 0u
#define WEIR_NIC_DART_HOLD_MOST 524287u

/* The time between two counts for one QP is also at least this, in 1/256 us, for each QP in the set. */
#define WEIR_NIC_DART_SPACING_PER_QP 0x2a4u
#define WEIR_NIC_DART_SPACING_PER_QP_RESET_VALUE 23u
#define WEIR_NIC_DART_SPACING_PER_QP_LEAST 0u
#define WEIR_NIC_DART_SPACING_PER_QP_MOST 16383u

/* A QP with little credit for counts hears of a change once no QP has joined or left for this long, in 1/16 us. */
#define WEIR_NIC_DART_SETTLING 0x2a8u
#define WEIR_NIC_DART_SETTLING_RESET_VALUE 88u
#define WEIR_NIC_DART_SETTLING_LEAST 0u
#define WEIR_NIC_DART_SETTLING_MOST 524287u

/* As `qp_load`, for a connection that goes on: new addresses leave its law, its backlog and its grants alone. */
#define WEIR_NIC_QP_UPDATE 0x2c0u
#define WEIR_NIC_QP_UPDATE_RESET_VALUE 0u
#define WEIR_NIC_QP_UPDATE_LEAST 0u
#define WEIR_NIC_QP_UPDATE_MOST 1023u

/* Writing a QP's index forgets its backlog, its bytes in flight and its unanswered grants. Its law goes on. */
#define WEIR_NIC_QP_FLUSH 0x2c4u
#define WEIR_NIC_QP_FLUSH_RESET_VALUE 0u
#define WEIR_NIC_QP_FLUSH_LEAST 0u
#define WEIR_NIC_QP_FLUSH_MOST 1023u

/* Frames received, good or not. */
#define WEIR_NIC_RX_FRAMES 0x300u

/* Frames that the MAC flagged as bad. */
#define WEIR_NIC_RX_ERRORED 0x304u

/* Frames under 60 bytes, or shorter than their headers say. */
#define WEIR_NIC_RX_TRUNCATED 0x308u

/* Frames longer than `max_frame`. */
#define WEIR_NIC_RX_OVERSIZED 0x30cu

/* Good frames that are neither RoCEv2, PFC nor PAUSE. */
#define WEIR_NIC_RX_NOT_ROCE 0x310u

/* RoCEv2 frames to another IP address. */
#define WEIR_NIC_RX_UNKNOWN_DESTINATION 0x314u

/* PFC and PAUSE frames. */
#define WEIR_NIC_RX_PAUSE 0x318u

/* CNPs, notices and counts with a wrong ICRC or length. */
#define WEIR_NIC_RX_ICRC_ERRORS 0x31cu

/* CNPs and marked data packets whose number is that of no QP below `qp_count`. */
#define WEIR_NIC_RX_UNKNOWN_QP 0x320u

/* CNPs that DCQCN acted on. */
#define WEIR_NIC_RP_CNP_HANDLED 0x324u

/* CNPs for a QP that is closed, not under DCQCN, or excused by a notice. */
#define WEIR_NIC_RP_CNP_IGNORED 0x328u

/* CNPs that came so close to another, or to their QP's loss, notice, reset or loading, that the two counted as one. */
#define WEIR_NIC_RP_CNP_COALESCED 0x32cu

/* Marked data packets. Those for a closed QP draw no CNP. */
#define WEIR_NIC_NP_ECN_MARKED_ROCE_PACKETS 0x330u

/* CNPs made. */
#define WEIR_NIC_NP_CNP_SENT 0x334u

/* Grants given. */
#define WEIR_NIC_GRANTS 0x338u

/* Doorbells and reports for a QP beyond `qp_count`, doorbells for a closed one, and unknown kinds of report. */
#define WEIR_NIC_TRANSPORT_UNKNOWN_QP 0x33cu

/* Timeouts that the transport reported, other than those in `roce_adp_retrans`. */
#define WEIR_NIC_LOCAL_ACK_TIMEOUT_ERR 0x340u

/* Rewinds that the transport reported. */
#define WEIR_NIC_PACKET_SEQ_ERR 0x344u

/* Frames sent to the MAC, CNPs and counts included. */
#define WEIR_NIC_TX_FRAMES 0x348u

/* Frames from the transport that were dropped because it flagged them as bad. */
#define WEIR_NIC_TX_ERRORED 0x34cu

/* Frames from the transport that were dropped because they are longer than 4224 bytes. */
#define WEIR_NIC_TX_OVERSIZED 0x350u

/* Gaps that the transport reported. */
#define WEIR_NIC_OUT_OF_SEQUENCE 0x354u

/* Rewinds and timeouts that slow restart took to a QP under DCQCN. Those within 13 cycles count as one. */
#define WEIR_NIC_ROCE_SLOW_RESTART 0x358u

/* Those of them that cut its rate. */
#define WEIR_NIC_ROCE_SLOW_RESTART_TRANS 0x35cu

/* CNPs that a gap drew. They count in `np_cnp_sent` too. */
#define WEIR_NIC_ROCE_SLOW_RESTART_CNPS 0x360u

/* Timeouts of requests while the advice was below `adp_retrans_max`. */
#define WEIR_NIC_ROCE_ADP_RETRANS 0x364u

/* Timeouts of requests while the advice was `adp_retrans_max`. */
#define WEIR_NIC_ROCE_ADP_RETRANS_TO 0x368u

/* Notices that ENCC or another law acted on. */
#define WEIR_NIC_ENCC_NOTICES_OBEYED 0x36cu

/* Notices that name the peer of no QP under such a law. */
#define WEIR_NIC_ENCC_NOTICES_IGNORED 0x370u

/* Loads that could not list the QP's number, or under ENCC or Dart its peer, as that was taken or its buckets were full. */
#define WEIR_NIC_DIRECTORY_OVERFLOWS 0x374u

/* Counts that gave a QP its share. */
#define WEIR_NIC_DART_COUNTS_OBEYED 0x378u

/* Counts that name the peer of no QP under Dart. */
#define WEIR_NIC_DART_COUNTS_IGNORED 0x37cu

/* Counts made. */
#define WEIR_NIC_DART_COUNTS_SENT 0x380u

/* Marks that drew no CNP, because the congestion is at this receiver or the QP is long-haul. */
#define WEIR_NIC_DART_MARKS_WITHHELD 0x384u

/* The times that `dart_congestion` has become 2. */
#define WEIR_NIC_DART_FALLBACKS 0x388u

/* CNPs and marked data packets from another address than their QP's peer. */
#define WEIR_NIC_RX_NOT_FROM_PEER 0x38cu

/* Frames, cancels and voids for a QP without an unanswered grant, such as those that follow its reset or flush. */
#define WEIR_NIC_TRANSPORT_SURPLUS_ANSWERS 0x390u

#endif
