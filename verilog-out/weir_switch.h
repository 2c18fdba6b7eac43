/* Made by `weir export`. Values in hexadecimal are the byte addresses of 32-bit registers. */
#ifndef WEIR_SWITCH_H
#define WEIR_SWITCH_H

/* The sizes of this export, which port_count, class_count, class_words and lid_capacity read. */
#define WEIR_SWITCH_EXPORT_PORTS 4u
#define WEIR_SWITCH_EXPORT_CLASSES 2u
#define WEIR_SWITCH_EXPORT_CLASS_WORDS 1920u
#define WEIR_SWITCH_EXPORT_LIDS 1024u

/* The members that all ECMP groups may have together. */
#define WEIR_SWITCH_EXPORT_MEMBERS 1024u

/* Reads 0x57530001: "WS" and the register map's version. */
#define WEIR_SWITCH_IDENTITY 0x000u

/* The number of ports. */
#define WEIR_SWITCH_PORT_COUNT 0x004u

/* The number of data classes. */
#define WEIR_SWITCH_CLASS_COUNT 0x008u

/* The 64-byte words that an input can store in each data class. */
#define WEIR_SWITCH_CLASS_WORDS 0x00cu

/* The number of entries in the forwarding table. */
#define WEIR_SWITCH_LID_CAPACITY 0x010u

/* The bytes of the pool that are in use. */
#define WEIR_SWITCH_POOL_USED 0x014u

/* The clock's period, in 2^-32 us. */
#define WEIR_SWITCH_CLOCK_PERIOD 0x100u
#define WEIR_SWITCH_CLOCK_PERIOD_RESET_VALUE 13327414u
#define WEIR_SWITCH_CLOCK_PERIOD_LEAST 4294967u
#define WEIR_SWITCH_CLOCK_PERIOD_MOST 67108863u

/* The longest frame accepted, in bytes without FCS. */
#define WEIR_SWITCH_MAX_FRAME 0x104u
#define WEIR_SWITCH_MAX_FRAME_RESET_VALUE 9216u
#define WEIR_SWITCH_MAX_FRAME_LEAST 60u
#define WEIR_SWITCH_MAX_FRAME_MOST 16320u

/* LIDs from this one up are unknown. Write every entry below it first. */
#define WEIR_SWITCH_LID_COUNT 0x108u
#define WEIR_SWITCH_LID_COUNT_RESET_VALUE 0u
#define WEIR_SWITCH_LID_COUNT_LEAST 0u
#define WEIR_SWITCH_LID_COUNT_MOST 1024u

/* The seed of the ECMP hash. */
#define WEIR_SWITCH_ECMP_SEED 0x10cu
#define WEIR_SWITCH_ECMP_SEED_RESET_VALUE 0u
#define WEIR_SWITCH_ECMP_SEED_LEAST 0u
#define WEIR_SWITCH_ECMP_SEED_MOST 4294967295u

/* The priority that goes first, and is never charged, marked or paused. */
#define WEIR_SWITCH_CONTROL_PRIORITY 0x110u
#define WEIR_SWITCH_CONTROL_PRIORITY_RESET_VALUE 6u
#define WEIR_SWITCH_CONTROL_PRIORITY_LEAST 0u
#define WEIR_SWITCH_CONTROL_PRIORITY_MOST 7u

/* A hex digit for each other priority, priority 0 lowest: its data class, from 1. 0 means 1. */
#define WEIR_SWITCH_CLASS_MAP 0x114u
#define WEIR_SWITCH_CLASS_MAP_RESET_VALUE 286335249u
/* It takes hex digits up to 2. */

/* The size of the shared pool in bytes: the buffer less every port's reserve and headroom. */
#define WEIR_SWITCH_POOL_SIZE 0x118u
#define WEIR_SWITCH_POOL_SIZE_RESET_VALUE 60336u
#define WEIR_SWITCH_POOL_SIZE_LEAST 0u
#define WEIR_SWITCH_POOL_SIZE_MOST 536870911u

/* The quanta after which a pause is sent again. */
#define WEIR_SWITCH_PAUSE_REFRESH 0x11cu
#define WEIR_SWITCH_PAUSE_REFRESH_RESET_VALUE 32767u
#define WEIR_SWITCH_PAUSE_REFRESH_LEAST 16u
#define WEIR_SWITCH_PAUSE_REFRESH_MOST 65535u

/* The first two bytes of the source address of PFC frames. */
#define WEIR_SWITCH_MAC_HIGH 0x120u
#define WEIR_SWITCH_MAC_HIGH_RESET_VALUE 512u
#define WEIR_SWITCH_MAC_HIGH_LEAST 0u
#define WEIR_SWITCH_MAC_HIGH_MOST 65535u

/* Its last four bytes. */
#define WEIR_SWITCH_MAC_LOW 0x124u
#define WEIR_SWITCH_MAC_LOW_RESET_VALUE 0u
#define WEIR_SWITCH_MAC_LOW_LEAST 0u
#define WEIR_SWITCH_MAC_LOW_MOST 4294967295u

/* A bit for each priority whose frames draw ENCC's notices. 0 turns ENCC off. */
#define WEIR_SWITCH_NOTICE_PRIORITIES 0x128u
#define WEIR_SWITCH_NOTICE_PRIORITIES_RESET_VALUE 0u
#define WEIR_SWITCH_NOTICE_PRIORITIES_LEAST 0u
#define WEIR_SWITCH_NOTICE_PRIORITIES_MOST 255u

/* An eighth of ENCC's round trip, in 1/16 us. */
#define WEIR_SWITCH_ENCC_STEP 0x12cu
#define WEIR_SWITCH_ENCC_STEP_RESET_VALUE 10u
#define WEIR_SWITCH_ENCC_STEP_LEAST 1u
#define WEIR_SWITCH_ENCC_STEP_MOST 2047u

/* The messages that an input may have under way on a detour. */
#define WEIR_SWITCH_DEFLECTION_ENTRIES 0x130u
#define WEIR_SWITCH_DEFLECTION_ENTRIES_RESET_VALUE 8u
#define WEIR_SWITCH_DEFLECTION_ENTRIES_LEAST 0u
#define WEIR_SWITCH_DEFLECTION_ENTRIES_MOST 8u

/* A period, in cycles. A detour is forgotten once a whole period has had no packet of its message. */
#define WEIR_SWITCH_DEFLECTION_AGEING 0x134u
#define WEIR_SWITCH_DEFLECTION_AGEING_RESET_VALUE 3222657u
#define WEIR_SWITCH_DEFLECTION_AGEING_LEAST 1u
#define WEIR_SWITCH_DEFLECTION_AGEING_MOST 4294967295u

/* The packets of a flow that draw one notice from a busy output. Make it a prime, and the NICs' the same. */
#define WEIR_SWITCH_ENCC_SPACING 0x138u
#define WEIR_SWITCH_ENCC_SPACING_RESET_VALUE 37u
#define WEIR_SWITCH_ENCC_SPACING_LEAST 7u
#define WEIR_SWITCH_ENCC_SPACING_MOST 255u

/* A hex digit for each of DSCP 0 to 7, 0 lowest: the priority of untagged frames. */
#define WEIR_SWITCH_DSCP_MAP_0 0x140u
#define WEIR_SWITCH_DSCP_MAP_0_RESET_VALUE 0u
/* It takes hex digits up to 7. */

/* The same for DSCP 8 to 15. */
#define WEIR_SWITCH_DSCP_MAP_1 0x144u
#define WEIR_SWITCH_DSCP_MAP_1_RESET_VALUE 286331153u
/* It takes hex digits up to 7. */

/* The same for DSCP 16 to 23. */
#define WEIR_SWITCH_DSCP_MAP_2 0x148u
#define WEIR_SWITCH_DSCP_MAP_2_RESET_VALUE 572662306u
/* It takes hex digits up to 7. */

/* The same for DSCP 24 to 31. */
#define WEIR_SWITCH_DSCP_MAP_3 0x14cu
#define WEIR_SWITCH_DSCP_MAP_3_RESET_VALUE 858993459u
/* It takes hex digits up to 7. */

/* The same for DSCP 32 to 39. */
#define WEIR_SWITCH_DSCP_MAP_4 0x150u
#define WEIR_SWITCH_DSCP_MAP_4_RESET_VALUE 1145324612u
/* It takes hex digits up to 7. */

/* The same for DSCP 40 to 47. */
#define WEIR_SWITCH_DSCP_MAP_5 0x154u
#define WEIR_SWITCH_DSCP_MAP_5_RESET_VALUE 1431655765u
/* It takes hex digits up to 7. */

/* The same for DSCP 48 to 55. */
#define WEIR_SWITCH_DSCP_MAP_6 0x158u
#define WEIR_SWITCH_DSCP_MAP_6_RESET_VALUE 1717986918u
/* It takes hex digits up to 7. */

/* The same for DSCP 56 to 63. */
#define WEIR_SWITCH_DSCP_MAP_7 0x15cu
#define WEIR_SWITCH_DSCP_MAP_7_RESET_VALUE 2004318071u
/* It takes hex digits up to 7. */

/* The link's rate in Mb/s, which sets the length of a pause quantum. */
#define WEIR_SWITCH_LINE_RATE(port) (0x1000u + 0x100u * (port))
#define WEIR_SWITCH_LINE_RATE_RESET_VALUE 100000u
#define WEIR_SWITCH_LINE_RATE_LEAST 1000u
#define WEIR_SWITCH_LINE_RATE_MOST 100000u

/* A bit for each priority on which PFC is sent and obeyed. A class with such a priority is lossless. */
#define WEIR_SWITCH_PFC_ENABLE(port) (0x1004u + 0x100u * (port))
#define WEIR_SWITCH_PFC_ENABLE_RESET_VALUE 8u
#define WEIR_SWITCH_PFC_ENABLE_LEAST 0u
#define WEIR_SWITCH_PFC_ENABLE_MOST 255u

/* The bytes that each class may hold without drawing on the pool. A queue for this port is short below that. */
#define WEIR_SWITCH_RESERVE(port) (0x1008u + 0x100u * (port))
#define WEIR_SWITCH_RESERVE_RESET_VALUE 4096u
#define WEIR_SWITCH_RESERVE_LEAST 0u
#define WEIR_SWITCH_RESERVE_MOST 122880u

/* The bytes that each lossless class may hold beyond the threshold. */
#define WEIR_SWITCH_HEADROOM(port) (0x100cu + 0x100u * (port))
#define WEIR_SWITCH_HEADROOM_RESET_VALUE 67034u
#define WEIR_SWITCH_HEADROOM_LEAST 0u
#define WEIR_SWITCH_HEADROOM_MOST 122880u

/* The threshold is the pool's free space shifted right by this. */
#define WEIR_SWITCH_THRESHOLD_SHIFT(port) (0x1010u + 0x100u * (port))
#define WEIR_SWITCH_THRESHOLD_SHIFT_RESET_VALUE 3u
#define WEIR_SWITCH_THRESHOLD_SHIFT_LEAST 0u
#define WEIR_SWITCH_THRESHOLD_SHIFT_MOST 7u

/* How many bytes under the threshold a paused class must drain. */
#define WEIR_SWITCH_RESUME_OFFSET(port) (0x1014u + 0x100u * (port))
#define WEIR_SWITCH_RESUME_OFFSET_RESET_VALUE 3072u
#define WEIR_SWITCH_RESUME_OFFSET_LEAST 0u
#define WEIR_SWITCH_RESUME_OFFSET_MOST 16777215u

/* No frame is marked while its output queue holds at most this many bytes. */
#define WEIR_SWITCH_ECN_KMIN(port) (0x1018u + 0x100u * (port))
#define WEIR_SWITCH_ECN_KMIN_RESET_VALUE 3352u
#define WEIR_SWITCH_ECN_KMIN_LEAST 0u
#define WEIR_SWITCH_ECN_KMIN_MOST 1073741823u

/* Every frame is marked above this many bytes. Below `ecn_kmin`, it makes the curve a step. */
#define WEIR_SWITCH_ECN_KMAX(port) (0x101cu + 0x100u * (port))
#define WEIR_SWITCH_ECN_KMAX_RESET_VALUE 6704u
#define WEIR_SWITCH_ECN_KMAX_LEAST 0u
#define WEIR_SWITCH_ECN_KMAX_MOST 1073741823u

/* The probability of a mark at `ecn_kmax`, in 65,536ths. */
#define WEIR_SWITCH_ECN_PMAX(port) (0x1020u + 0x100u * (port))
#define WEIR_SWITCH_ECN_PMAX_RESET_VALUE 655u
#define WEIR_SWITCH_ECN_PMAX_LEAST 0u
#define WEIR_SWITCH_ECN_PMAX_MOST 65536u

/* A new value restarts the random source from it. */
#define WEIR_SWITCH_ECN_SEED(port) (0x1024u + 0x100u * (port))
#define WEIR_SWITCH_ECN_SEED_RESET_VALUE 1u
#define WEIR_SWITCH_ECN_SEED_LEAST 1u
#define WEIR_SWITCH_ECN_SEED_MOST 4294967295u

/* The rate that this port's flows share, in 1/16 Mb/s. */
#define WEIR_SWITCH_ENCC_RATE(port) (0x1028u + 0x100u * (port))
#define WEIR_SWITCH_ENCC_RATE_RESET_VALUE 1600000u
#define WEIR_SWITCH_ENCC_RATE_LEAST 1u
#define WEIR_SWITCH_ENCC_RATE_MOST 1600000u

/* The load of one byte: 2^34 over the bytes that the link carries in a round trip. */
#define WEIR_SWITCH_ENCC_BYTE_LOAD(port) (0x102cu + 0x100u * (port))
#define WEIR_SWITCH_ENCC_BYTE_LOAD_RESET_VALUE 274877u
#define WEIR_SWITCH_ENCC_BYTE_LOAD_LEAST 1u
#define WEIR_SWITCH_ENCC_BYTE_LOAD_MOST 67108863u

/* Half the data frames that the link carries in a round trip. With more flows it measures over several. */
#define WEIR_SWITCH_ENCC_CROWD(port) (0x1030u + 0x100u * (port))
#define WEIR_SWITCH_ENCC_CROWD_RESET_VALUE 28u
#define WEIR_SWITCH_ENCC_CROWD_LEAST 1u
#define WEIR_SWITCH_ENCC_CROWD_MOST 4095u

/* Messages are deflected round a queue for this port of more than this many bytes. Its largest value turns that off. */
#define WEIR_SWITCH_DEFLECTION_THRESHOLD(port) (0x1034u + 0x100u * (port))
#define WEIR_SWITCH_DEFLECTION_THRESHOLD_RESET_VALUE 1073741823u
#define WEIR_SWITCH_DEFLECTION_THRESHOLD_LEAST 0u
#define WEIR_SWITCH_DEFLECTION_THRESHOLD_MOST 1073741823u

/* The frames of `encc_crowd` have 2^this times 64 bytes: 4 for an MTU of 1024, and 6 for 4096. */
#define WEIR_SWITCH_ENCC_CROWD_SHIFT(port) (0x1038u + 0x100u * (port))
#define WEIR_SWITCH_ENCC_CROWD_SHIFT_RESET_VALUE 4u
#define WEIR_SWITCH_ENCC_CROWD_SHIFT_LEAST 0u
#define WEIR_SWITCH_ENCC_CROWD_SHIFT_MOST 7u

/* Bit 0: a PAUSE frame (802.3x) stops the port. Bit 1: the port sends PAUSE frames in the place of PFC. */
#define WEIR_SWITCH_GLOBAL_PAUSE(port) (0x103cu + 0x100u * (port))
#define WEIR_SWITCH_GLOBAL_PAUSE_RESET_VALUE 1u
#define WEIR_SWITCH_GLOBAL_PAUSE_LEAST 0u
#define WEIR_SWITCH_GLOBAL_PAUSE_MOST 3u

/* A bit for each priority that the neighbour has paused; all under a PAUSE frame. */
#define WEIR_SWITCH_PAUSED(port) (0x1040u + 0x100u * (port))

/* A bit for each priority that this port pauses. */
#define WEIR_SWITCH_PAUSING(port) (0x1044u + 0x100u * (port))

/* The cells of 128 bytes that hold frames in this input's memory. */
#define WEIR_SWITCH_CELLS_USED(port) (0x1048u + 0x100u * (port))

/* Frames received, whatever became of them. */
#define WEIR_SWITCH_RX_PACKETS_PHY(port) (0x1080u + 0x100u * (port))

/* PFC and PAUSE frames received. */
#define WEIR_SWITCH_RX_PAUSE_CTRL_PHY(port) (0x1084u + 0x100u * (port))

/* Frames dropped because the MAC flagged them. */
#define WEIR_SWITCH_RX_CRC_ERRORS_PHY(port) (0x1088u + 0x100u * (port))

/* Frames dropped as longer than `max_frame`. */
#define WEIR_SWITCH_RX_OVERSIZE_PKTS_PHY(port) (0x108cu + 0x100u * (port))

/* Frames dropped as under 60 bytes, or shorter than their headers say. */
#define WEIR_SWITCH_RX_UNDERSIZE_PKTS_PHY(port) (0x1090u + 0x100u * (port))

/* Frames dropped as none of IPv4 without options, IPv6, ARP, PFC and PAUSE. */
#define WEIR_SWITCH_RX_NOT_IP(port) (0x1094u + 0x100u * (port))

/* Frames dropped because the table gives no port for their LID, or as multicasts. */
#define WEIR_SWITCH_RX_UNROUTABLE(port) (0x1098u + 0x100u * (port))

/* Frames dropped because they fitted neither under the threshold nor in headroom. */
#define WEIR_SWITCH_RX_DISCARDS_PHY(port) (0x109cu + 0x100u * (port))

/* Frames dropped because their class had no storage left. */
#define WEIR_SWITCH_RX_STORAGE_DISCARDS(port) (0x10a0u + 0x100u * (port))

/* Frames sent, PFC frames and notices among them. */
#define WEIR_SWITCH_TX_PACKETS_PHY(port) (0x10a4u + 0x100u * (port))

/* PFC and PAUSE frames sent. */
#define WEIR_SWITCH_TX_PAUSE_CTRL_PHY(port) (0x10a8u + 0x100u * (port))

/* Frames whose ECN bits this port changed to CE. */
#define WEIR_SWITCH_TX_ECN_MARKED(port) (0x10acu + 0x100u * (port))

/* Notices that this port made and sent. */
#define WEIR_SWITCH_TX_NOTICES(port) (0x10b0u + 0x100u * (port))

/* Notices that it dropped, because it was building another or eight were waiting. */
#define WEIR_SWITCH_TX_NOTICE_DISCARDS(port) (0x10b4u + 0x100u * (port))

/* Messages that came in by this port and were deflected. */
#define WEIR_SWITCH_RX_DEFLECTED_MESSAGES(port) (0x10b8u + 0x100u * (port))

/* Their packets, whether admitted or not. */
#define WEIR_SWITCH_RX_DEFLECTED_PACKETS(port) (0x10bcu + 0x100u * (port))

/* A member of an ECMP group: a port. */
#define WEIR_SWITCH_MEMBER(index) (0x4000u + 0x4u * (index))

/* A bit for each port of the group that begins at this member. */
#define WEIR_SWITCH_GROUP(index) (0x5000u + 0x4u * (index))

/* A LID's route. Bits 21:16 count its ports. Bits 9:0 are the port, or a group's first member. */
#define WEIR_SWITCH_ROUTE(lid) (0x40000u + 0x4u * (lid))

#endif
