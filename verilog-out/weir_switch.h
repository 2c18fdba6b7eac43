/* Made by `weir export`. */
#ifndef WEIR_SWITCH_H
#define WEIR_SWITCH_H

/* The address of port 0's registers. */
#define WEIR_SWITCH_PORT_BASE 0x1000u

/* The distance from one port's registers to the next's. */
#define WEIR_SWITCH_PORT_STRIDE 0x100u

/* The address of the ECMP groups' members, a word each. */
#define WEIR_SWITCH_MEMBER_BASE 0x4000u

/* The address of the groups' sets of ports, a word for each first member. */
#define WEIR_SWITCH_GROUP_BASE 0x5000u

/* The address of the forwarding table, a word for each LID. */
#define WEIR_SWITCH_ROUTE_BASE 0x40000u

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

/* The longest frame accepted, in bytes without FCS; at most 16,320. */
#define WEIR_SWITCH_MAX_FRAME 0x104u

/* LIDs from this one up are unknown. Write every entry below it first. */
#define WEIR_SWITCH_LID_COUNT 0x108u

/* The seed of the ECMP hash. */
#define WEIR_SWITCH_ECMP_SEED 0x10cu

/* The priority that goes first, and is never charged, marked or paused. */
#define WEIR_SWITCH_CONTROL_PRIORITY 0x110u

/* A hex digit for each other priority, priority 0 lowest: its data class, from 1. A class that does not exist means 1. */
#define WEIR_SWITCH_CLASS_MAP 0x114u

/* The size of the shared pool in bytes: the buffer less every port's reserve and headroom. */
#define WEIR_SWITCH_POOL_SIZE 0x118u

/* The quanta after which a pause is sent again. */
#define WEIR_SWITCH_PAUSE_REFRESH 0x11cu

/* Bytes 0 to 3 of the source address of PFC frames, byte 0 lowest. */
#define WEIR_SWITCH_MAC_LOW 0x120u

/* Bytes 4 and 5 of that address. */
#define WEIR_SWITCH_MAC_HIGH 0x124u

/* A bit for each priority whose frames draw ENCC's notices. 0 turns ENCC off. */
#define WEIR_SWITCH_NOTICE_PRIORITIES 0x128u

/* An eighth of ENCC's round trip, in 1/16 us. */
#define WEIR_SWITCH_ENCC_STEP 0x12cu

/* The messages that an input may have under way on a detour. More than 8 means 8. */
#define WEIR_SWITCH_DEFLECTION_ENTRIES 0x130u

/* A period, in cycles. A detour is forgotten once a whole period has had no packet of its message. */
#define WEIR_SWITCH_DEFLECTION_AGEING 0x134u

#endif

/* Made by `weir export`. */
#ifndef WEIR_SWITCH_PORT_H
#define WEIR_SWITCH_PORT_H

/* The link's rate in Mb/s, which sets the length of a pause quantum. */
#define WEIR_SWITCH_PORT_LINE_RATE 0x000u

/* A bit for each priority on which PFC is sent and obeyed. A class with such a priority is lossless. */
#define WEIR_SWITCH_PORT_PFC_ENABLE 0x004u

/* The bytes that each class may hold without drawing on the pool. A queue for this port is short below that. */
#define WEIR_SWITCH_PORT_RESERVE 0x008u

/* The bytes that each lossless class may hold beyond the threshold. */
#define WEIR_SWITCH_PORT_HEADROOM 0x00cu

/* The threshold is the pool's free space shifted right by this. */
#define WEIR_SWITCH_PORT_THRESHOLD_SHIFT 0x010u

/* How many bytes under the threshold a paused class must drain. */
#define WEIR_SWITCH_PORT_RESUME_OFFSET 0x014u

/* No frame is marked while its output queue holds at most this many bytes. */
#define WEIR_SWITCH_PORT_ECN_KMIN 0x018u

/* Every frame is marked above this many bytes. It must be at least `ecn_kmin`. */
#define WEIR_SWITCH_PORT_ECN_KMAX 0x01cu

/* The probability of a mark at `ecn_kmax`, in 65,536ths. */
#define WEIR_SWITCH_PORT_ECN_PMAX 0x020u

/* A new value restarts the random source from it. It must not be 0. */
#define WEIR_SWITCH_PORT_ECN_SEED 0x024u

/* The rate that this port's flows share, in 1/16 Mb/s. */
#define WEIR_SWITCH_PORT_ENCC_RATE 0x028u

/* The load of one byte: 2^34 over the bytes that the link carries in a round trip. */
#define WEIR_SWITCH_PORT_ENCC_BYTE_LOAD 0x02cu

/* Half the data frames that the link carries in a round trip. With more flows it measures over several. */
#define WEIR_SWITCH_PORT_ENCC_CROWD 0x030u

/* Messages are deflected round a queue for this port of more than this many bytes. All ones turns that off. */
#define WEIR_SWITCH_PORT_DEFLECTION_THRESHOLD 0x034u

/* A bit for each priority that the neighbour has paused. */
#define WEIR_SWITCH_PORT_PAUSED 0x040u

/* A bit for each priority that this port pauses. */
#define WEIR_SWITCH_PORT_PAUSING 0x044u

/* Frames received, whatever became of them. */
#define WEIR_SWITCH_PORT_RX_PACKETS_PHY 0x080u

/* PFC frames received. */
#define WEIR_SWITCH_PORT_RX_PAUSE_CTRL_PHY 0x084u

/* Frames dropped because the MAC flagged them. */
#define WEIR_SWITCH_PORT_RX_CRC_ERRORS_PHY 0x088u

/* Frames dropped as longer than `max_frame`. */
#define WEIR_SWITCH_PORT_RX_OVERSIZE_PKTS_PHY 0x08cu

/* Frames dropped as under 60 bytes, or shorter than their headers say. */
#define WEIR_SWITCH_PORT_RX_UNDERSIZE_PKTS_PHY 0x090u

/* Frames dropped as neither PFC nor IPv4 without options. */
#define WEIR_SWITCH_PORT_RX_NOT_IP 0x094u

/* Frames dropped because the table gives no port for their LID. */
#define WEIR_SWITCH_PORT_RX_UNROUTABLE 0x098u

/* Frames dropped because they fitted neither under the threshold nor in headroom. */
#define WEIR_SWITCH_PORT_RX_DISCARDS_PHY 0x09cu

/* Frames dropped because their class had no storage left. */
#define WEIR_SWITCH_PORT_RX_STORAGE_DISCARDS 0x0a0u

/* Frames sent, PFC frames and notices among them. */
#define WEIR_SWITCH_PORT_TX_PACKETS_PHY 0x0a4u

/* PFC frames sent. */
#define WEIR_SWITCH_PORT_TX_PAUSE_CTRL_PHY 0x0a8u

/* Frames whose ECN bits this port changed to CE. */
#define WEIR_SWITCH_PORT_TX_ECN_MARKED 0x0acu

/* Notices that this port made and sent. */
#define WEIR_SWITCH_PORT_TX_NOTICES 0x0b0u

/* Notices that it dropped, because it was building another or eight were waiting. */
#define WEIR_SWITCH_PORT_TX_NOTICE_DISCARDS 0x0b4u

/* Messages that came in by this port and were deflected. */
#define WEIR_SWITCH_PORT_RX_DEFLECTED_MESSAGES 0x0b8u

/* Their packets, whether admitted or not. */
#define WEIR_SWITCH_PORT_RX_DEFLECTED_PACKETS 0x0bcu

#endif
